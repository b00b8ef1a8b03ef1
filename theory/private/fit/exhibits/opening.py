"""What the lessons take for granted: the problem, the tests, and the rule by which verdicts are given."""

from numerics.private.fit.public_coins import GROUPS
from reports.prose import literal
from reports.record import Block, Equation, Paragraph, Section
from theory.claims.findings import Exhibit
from theory.claims.numbers import short_tex
from theory.private.fit.evidence import rule
from theory.private.fit.study import Study
from theory.private.teaching import PRIVACY
from theory.private.wording import SOURCE, describe, how_to_read

_TESTS = (
    Paragraph(
        text="Each method is a channel and a statistic, and rejects $p_0$ when the statistic is "
        "large. In a **non-interactive** test all users answer at once, in one round. In an "
        "**interactive** test the answers of a first round decide what a second round of new users is "
        "asked."
    ),
    Paragraph(
        text="**Noisy indicators, in one round.** User $i$ has an indicator for each cell $j$: 1 "
        "for their own cell, and 0 for the others. Under `laplace` they add Laplace noise to each. "
        "Under `unary` (unary encoding) they flip each at random, and the analyst removes the bias. "
        "`optimised-unary` flips the user's own indicator more often and the others less. Each way "
        "gives an unbiased estimate $Z_{ij}$ of the indicator. The statistic averages over pairs of "
        "different users $i$ and $i'$, and estimates the squared $L_2$ distance from $p_0$ on $B$:"
    ),
    Equation(
        tex=r"S_B = \frac{1}{n(n - 1)} \sum_{j \in B} \sum_{i \ne i'} \{Z_{ij} - p_0(j)\}\{Z_{i'j} - p_0(j)\}"
    ),
    Paragraph(
        text="**Two rounds.** Under `interactive-laplace` and `interactive-unary`, half of the users, "
        r"$n_1$, send noisy indicators. Their mean less $p_0$, with each entry clipped to $[-\tau, \tau]$ "
        r"for $\tau = (n_1\alpha^2)^{-1/2}$, is a guess $u$ at $p - p_0$. Under `interactive-laplace` it is "
        r"0 for the tail cell. The weights $w = u/\tau$ are published. Each of the other $n_2$ users, if in "
        "cell $j$, draws a bit that is 1 with probability $(1 + w_j)/2$, and sends it by randomised "
        r"response. With $\kappa = \tanh(\alpha/2)$, a reported 1 counts as $Y_i = \tau/\kappa$ and a 0 as "
        r"$-\tau/\kappa$, so that $Y_i$ has the mean $u_j$:"
    ),
    Equation(tex=r"D_B = \frac{1}{n_2} \sum_i Y_i - \sum_j p_0(j)\, u_j"),
    Paragraph(
        text="**The tail cell.** The two Laplace methods test it separately, by $T_B$: the mean of its "
        r"noisy indicators, less $p_0(B^{\text{c}})$. The other methods treat it like any cell of $B$."
    ),
    Paragraph(
        text="**Naming one cell.** Under `k-ary` each user names their own cell or, with a set "
        "probability, a random one. Cell $j$ is named $N_j$ times, where $p_0$ expects $m_j$. The "
        "statistic is Zelterman's form of Pearson's chi-square:"
    ),
    Equation(tex=r"C = \sum_j \frac{(N_j - m_j)^2 - N_j}{m_j}"),
    Paragraph(
        text="**Public coins.** Under `public-coins` the analyst tosses a fair coin for each "
        f"cell, and calls the cells with heads a **half**. This is done {GROUPS} times, once for each of "
        f"{GROUPS} groups, and published. Each user joins a group $g$ at random, and says by randomised "
        "response whether their cell is in its half. Let $m_{g0}$ and $m_{g1}$ be the numbers of zeros "
        "and ones that $p_0$ expects in the group, and $N_{g0}$ and $N_{g1}$ those seen, each moved by "
        "1 towards its $m$ but not past it. The statistic adds up the groups' **deviances**:"
    ),
    Equation(
        tex=r"G = \sum_g G_g, \qquad G_g = 2N_{g0} \log \frac{N_{g0}}{m_{g0}} "
        r"+ 2N_{g1} \log \frac{N_{g1}}{m_{g1}}"
    ),
    Paragraph(
        text="The two Laplace methods are those of the slides, with two changes. The slides give "
        "$T_B$ users of its own, and here all first-round users serve it, at no cost in privacy. And "
        "when $S_B$ is expanded into sums over single users, each $Z_{ij}^2$ is replaced by $Z_{ij} + "
        r"\sigma^2$, where $\sigma^2$ is the variance of the noise. That keeps its mean, and makes it a "
        "function of the cells' totals, which are quick to simulate."
    ),
)


def exhibit(study: Study) -> Exhibit:
    return Exhibit(
        (
            Section(id="problem", title="The problem", place="opening", blocks=_problem(study)),
            Section(id="tests", title="The tests", place="opening", blocks=_TESTS),
            Section(id="rule", title="How the verdicts are reached", place="notes", blocks=rule(study)),
        )
    )


def _problem(study: Study) -> tuple[Block, ...]:
    problem, goal = study.problem, study.goal
    given = "The bins are given, and count as categories: a distance is that between their probabilities."
    return (
        Paragraph(
            text="You ask $n$ people a sensitive question, to learn whether their answers still "
            "follow a known distribution. Each of them blurs their answer before sending it. How many "
            f"people do you need, and does it help to ask in two rounds? The answer is in {SOURCE}: privacy "
            "costs most when there are many possible answers, and a second round wins some of that back."
        ),
        Paragraph(
            text=r"**The model.** The users' values $X_1, \dots, X_n$ are independent draws from an unknown "
            "distribution $p$. A test of fit must seldom reject the given $p_0$ if $p = p_0$, and must "
            r"usually reject it if $p$ is at a distance of $\delta$ or more. The **level** bounds the "
            "chance of a rejection in the first case, and the **power** is that chance in the second. The "
            "$L_1$ distance is the sum, or the integral, of $|p - p_0|$, and the $L_2$ distance is the "
            "root of that of $(p - p_0)^2$."
        ),
        *PRIVACY,
        Paragraph(
            text="**Cells.** Values are grouped into **cells**, and a report depends only on the user's "
            "cell. The likeliest $d$ categories of $p_0$, or $d$ bins if it is a density, are a cell each, "
            r"and make up the set $B$. Whatever is left is one more, the **tail cell** $B^{\text{c}}$. A "
            "**plan** is the choice of $B$ and $n$ for one method of testing."
        ),
        Paragraph(
            text=rf"**This run.** The privacy level is $\alpha = {short_tex(problem.alpha)}$. The goal "
            rf"is the power {goal.power:g} at the level {goal.level:g}, for $\delta = "
            f"{short_tex(problem.delta)}$ in $L_{problem.norm}$. The null hypothesis $p_0$ is: "
            f"{literal(describe(problem.p0))}.{how_to_read(problem.p0)}" + f" {given}" * bool(problem.edges)
        ),
    )
