"""The section that defines the tests, in the symbols that the lessons use."""

from numerics.private.fit.public_coins import GROUPS
from reports.record import Equation, Paragraph, Section
from theory.claims.findings import Exhibit
from theory.private.fit.study import Study
from theory.private.wording import SOURCE

_BLOCKS = (
    Paragraph(
        text=r"Each of $n$ users holds a value $X_i$ from an unknown $p$, and sends only an $\alpha$-private "
        "report of it. $B$ is a set of $d$ cells: the likeliest categories of $p_0$, or bins for a "
        f"density. The methods `laplace` and `interactive-laplace` are from {SOURCE}."
    ),
    Paragraph(
        text="**One round.** User $i$ sends a vector $Z_i$ that estimates the indicator of each cell without "
        r"bias, adding noise of variance $\sigma^2$. That is Laplace noise for `laplace`; for `unary` each "
        "indicator is flipped at random and then debiased. `optimised-unary` flips the user's own indicator "
        "more often and the others less, in the proportion that gives $S_B$ the least variance under $p_0$. "
        "The test rejects when $S_B$, an unbiased estimate of the squared $L_2$ distance from $p_0$ on $B$, "
        "is large:"
    ),
    Equation(
        tex=r"S_B = \frac{1}{n(n - 1)} \sum_{j \in B} \sum_{i \ne k} \{Z_{ij} - p_0(j)\}\{Z_{kj} - p_0(j)\}"
    ),
    Paragraph(
        text="**Two rounds.** The mean report of the first $n_1$ users, less $p_0$ and clipped to "
        r"$[-\tau, \tau]$ with $\tau = (n_1\alpha^2)^{-1/2}$, is a guess $u$ at $p - p_0$. It is 0 outside "
        r"$B$. The weights $w = u/\tau$ are published. Each of the other $n_2$ users sends one private bit, "
        "scaled to a number $Y_i$ whose mean is $u$ at their own cell. The test rejects when $D_B$ is large:"
    ),
    Equation(tex=r"D_B = \frac{1}{n_2} \sum_i Y_i - \sum_{j \in B} p_0(j)\, u_j"),
    Paragraph(
        text="**Outside B.** The Laplace methods also reject when $T_B$ is large: the mean of the noisy "
        "indicators of lying outside $B$, less $p_0(B^c)$. The others count all that lies outside $B$ as one "
        "more cell."
    ),
    Paragraph(
        text="**One cell.** Under `k-ary` each user names one cell, perhaps a random one. The test compares "
        "the counts $N_j$ with their null means $e_j$, and rejects when $C$ is large. This is Zelterman's "
        "form of Pearson's statistic. Without the term $-N_j$, the mean would fall when rare cells empty, "
        "and hide the change."
    ),
    Equation(tex=r"C = \sum_j \frac{(N_j - e_j)^2 - N_j}{e_j}"),
    Paragraph(
        text=f"**One bit.** Under `public-coins` a fair coin for each cell picks a *half* of the cells, "
        f"{GROUPS} times over. Each user joins one of the {GROUPS} groups at random, and says by randomised "
        "response whether their cell is in its half. Group $g$ sends the bit $b$ a number of times, which "
        "is moved by 1 towards its null mean $e_{gb}$ to give $N_{gb}$. The test rejects when the deviance "
        "$G$ is large:"
    ),
    Equation(tex=r"G = 2 \sum_g \sum_{b = 0, 1} N_{gb} \log \frac{N_{gb}}{e_{gb}}"),
    Paragraph(
        text="**Two changes to the slides.** They give $T_B$ half of the users. Its indicator costs no extra "
        "privacy, so here all first-round users send it. And when $S_B$ is expanded into sums over single "
        r"users, each $Z_{ij}^2$ is replaced by $Z_{ij} + \sigma^2$. That keeps its mean and changes nothing "
        "for flipped bits. It makes $S_B$ a function of the totals of the reports, whose null law can be "
        "drawn exactly at any $n$."
    ),
)


def exhibit(study: Study) -> Exhibit:
    return Exhibit((Section(id="tests", title="The tests", blocks=_BLOCKS),))
