"""The symbols and words that the l0 lessons share, each defined by those before it."""

from theory.claims.terms import ENCLOSURE, term

GLOSSARY = (
    term("label", "y", "The hidden answer, $+1$ or $-1$."),
    term(
        "reading",
        "x_i; i; d",
        r"What one of the $d$ sensors reports: $x_i = y\mu + Z_i$ for $i = 1, \dots, d$.",
    ),
    term("signal", r"c; \mu", r"The label shifts each reading by $\pm\mu$, where $\mu = c/\sqrt{d}$."),
    term(
        "noise",
        r"Z; z; q; \psi; A",
        r"The $Z_i$ are independent copies of $Z$, whose density at $z$ is $q(z) = e^{\psi(z)}/A$. We call "
        r"$\psi$ the exponent. The constant $A$ makes $q$ integrate to 1, so $\psi = \log q + \log A$.",
    ),
    term("score", "s", r"The function $s = -\psi' = -q'/q$. Inside an expectation, $s$ stands for $s(Z)$."),
    term(
        "Fisher information",
        "I",
        r"The mean square of the score, $I = \mathbb{E}\,s^2$. It is positive, since $q$ is not constant.",
    ),
    term(
        "densities of a reading",
        "p_y",
        r"Under the label $y$ a reading has the density $p_y(x) = q(x - y\mu)$: $p_+$ or $p_-$ for short. "
        r"Likewise $\mathbb{P}_y$ and $\mathbb{E}_y$ are taken under that label.",
    ),
    term(
        "log-likelihood ratio",
        r"\ell; S",
        r"The evidence for $+1$ in one reading, $\ell(x) = \log(p_+(x)/p_-(x))$, or its ratio for short. "
        r"The sum over the readings, before any attack, is $S = \sum_i \ell(x_i)$.",
    ),
    term(
        "budget",
        "k",
        (
            "How many readings the adversary may rewrite. It may grow with $d$, and a formula for it is "
            "rounded down."
        ),
    ),
    term(
        "robust error",
        "L(k); L^*(k)",
        "For a given classifier, $L(k)$ is the probability that some rewriting of at most $k$ readings makes "
        "it wrong. The optimal error $L^*(k)$ is the infimum of this over all classifiers.",
    ),
    term("Bayes error", "", "The least error with no adversary, $L^*(0)$."),
    term(
        "truncated classifier",
        r"\mathrm{TSum}_k",
        r"The truncated sum $\mathrm{TSum}_k$ adds up $d > 2k$ numbers without the $k$ largest and the $k$ "
        "smallest. The classifier answers $+1$ if that sum of the ratios is positive, and $-1$ if not.",
    ),
    term(
        "clipped classifier",
        "",
        "It moves every ratio that lies outside two fixed levels to the nearer level, and answers by the "
        "sign of the sum. The levels are chosen for the budget.",
    ),
    term(
        "total variation",
        r"\mathrm{TV}",
        r"The mass that $p_+$ and $p_-$ do not share: "
        r"$\mathrm{TV} = 1 - \int \min(p_+, p_-) = \tfrac12 \int |p_+ - p_-|$.",
    ),
    term(
        "critical budget",
        r"\kappa^*",
        r"The budget $\kappa^*\sqrt{d}$, where $\kappa^* = c\,\mathbb{E}|s|/2$. For large $d$, a budget past "
        "it leaves nothing better than a guess.",
    ),
    term("the window", r"\kappa", r"The budgets $k = \kappa\sqrt{d}$, for a constant $\kappa > 0$."),
    term(
        "standard laws",
        r"\mathcal{N}; Q; \mathrm{Bin}",
        r"$\mathcal{N}$ is the normal law, given by its mean and variance, and $Q(x)$ is the chance that "
        r"$\mathcal{N}(0, 1)$ exceeds $x$. $\mathrm{Bin}$ is the binomial law.",
    ),
    term(
        "orders of size",
        "O; o",
        r"$O(x)$ is at most a constant times $x$ in size, and $o(x)/x$ tends to 0. Limits are for $d \to "
        r"\infty$ unless the text says otherwise. Logarithms are natural.",
    ),
    ENCLOSURE,
    term(
        "ladder",
        "",
        "The values of $d$, from $10^4$ to $10^{100}$, along which this program follows a limit.",
    ),
)
