"""The symbols and words that the `private-fit` lessons share. `exhibits.opening` defines the tests."""

from theory.claims.terms import term
from theory.private.teaching import PRIVACY_TERMS

GLOSSARY = (
    term(
        "users", "n; i; X", "There are $n$, and user $i$ holds the value $X_i$, independently of the others."
    ),
    term(
        "distributions",
        "p; p_0",
        "The values follow the unknown $p$. The null hypothesis says that $p$ is the given "
        "$p_0$. Any other $p$ is an alternative.",
    ),
    term(
        "cells",
        "B; d; j",
        r"The $d$ categories or bins that make up the set $B$, and the **tail cell** $B^{\text{c}}$ if "
        "anything is left outside. Cell $j$ has the probability $p(j)$.",
    ),
    term("cell count", "k", "There are $k$ cells in all: $d + 1$ if there is a tail cell, and $d$ if not."),
    term(
        "change",
        r"\Delta",
        r"The vector of the differences $\Delta_j = p(j) - p_0(j)$ over the cells. $\Delta_B$ "
        "is its part on $B$.",
    ),
    term(
        "distance",
        r"\|\cdot\|; L_1; L_2; \delta",
        r"The $L_1$ norm $\|\cdot\|_1$ sums, or integrates, absolute values. The $L_2$ norm "
        r"$\|\cdot\|_2$, or length, is the root of the sum of squares. A test should detect $\|p - "
        r"p_0\| \ge \delta$.",
    ),
    term(
        "blind spot",
        r"\beta",
        "The largest distance that $p$ can get from $p_0$ by moving mass within the tail "
        r"cell, where no test on these cells sees it. In $L_1$ it is at most $2p_0(B^{\text{c}})$.",
    ),
    term(
        "level and power",
        r"\gamma",
        r"A test of level $\gamma$ rejects a true $p_0$ with probability at most $\gamma$. "
        "Its power is the probability that it rejects under an alternative.",
    ),
    term(
        "least favourable alternative",
        "",
        r"Of the alternatives at distance $\delta$ or more, the one against which a test has "
        "the least power.",
    ),
    *PRIVACY_TERMS,
    term(
        "noisy indicators",
        r"\mathbf{1}; Z; \sigma",
        r"The indicator $\mathbf{1}\{X_i = j\}$ is 1 if user $i$ is in cell $j$, and 0 if "
        "not. $Z_{ij}$ is an unbiased estimate of it from the user's report, with noise of variance "
        r"$\sigma^2$.",
    ),
    term(
        "statistics",
        "S_B; D_B; T_B",
        r"$S_B$ estimates $\|\Delta_B\|_2^2$ in one round, $D_B$ estimates $\Delta \cdot u$ "
        "in two, and $T_B$ estimates the change in the tail cell.",
    ),
    term(
        "two rounds",
        r"u; \tau; w; Y",
        r"The first $n_1$ users give the guess $u$ at $\Delta$, whose entries are clipped to "
        r"$[-\tau, \tau]$, and the weights $w = u/\tau$. Each of the other $n_2$ then sends one bit, "
        "scaled to a number $Y_i$.",
    ),
    term(
        "standard laws",
        r"\mathrm{Bin}; \chi^2",
        "The binomial law, and the chi-square law, whose subscript gives its degrees of freedom.",
    ),
)
