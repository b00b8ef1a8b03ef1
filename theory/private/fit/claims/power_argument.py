"""The argument of the claim `power`: how much of a distance shows in the cells, and what each method sees.

A step that states an identity or a bound is spot-checked on the plan's own channel or alternative.
"""

import itertools
import math
from collections.abc import Iterator

import numpy as np
from sympy import Rational, Symbol, exp, simplify, sinh, tanh

from numerics.private.channels import KAry, Laplace, Unary
from numerics.private.fit import public_coins, statistics
from numerics.private.fit.bins import Bins
from numerics.private.fit.planning import Plan
from numerics.private.fit.procedures import PublicCoins, TwoRounds
from reports.record import Step, Term
from theory.claims.numbers import as_tex
from theory.claims.terms import term
from theory.claims.verdicts import Computed, SpotCheck, cited
from theory.private.fit.evidence import close
from theory.private.fit.study import Study
from theory.typeset import tex

_ARGUMENT = "The argument above, for every alternative."
_EVENLY = (
    r" By the Cauchy–Schwarz inequality $\|\Delta\|_1 \le \sqrt{k}\,\|\Delta\|_2$, with equality when the "
    "change is spread evenly over the cells."
)
_TERMS = (
    term(
        "error of a report",
        r"\xi; \Sigma; \mathrm{tr}",
        r"The vector $\xi_i = Z_i - p$, where $Z_i$ holds the noisy indicators of user $i$ on $B$. It has "
        r"the mean 0 and the covariance matrix $\Sigma$. The trace $\mathrm{tr}$ sums a diagonal.",
    ),
    term(
        "flips",
        "r; r'",
        "Unary encoding flips the indicator of the user's own cell with probability $r'$, "
        "and each other with $r$.",
    ),
    term(
        "law of a report",
        "q; q_0",
        "Under $p$ and under $p_0$: the chances of naming each cell, or the chance of sending a 1.",
    ),
    term(
        "Zelterman's statistic",
        "C; N; m",
        "$C$ compares the counts $N_j$ of the named cells with their null means $m_j = nq_0(j)$.",
    ),
    term("deviance", "G", "Under `public-coins`, how far the groups' counts are from their null means."),
)
_BIN_TERMS = (
    term(
        "smoothness",
        r"\varphi; L; s; y",
        r"The difference $\varphi = p - p_0$ of the densities is assumed to have $|\varphi(x) "
        r"- \varphi(y)| \le L|x - y|^s$ at all points $x$ and $y$ of the support.",
    ),
    term(
        "bins",
        "R; h; V",
        "$B$ is an interval of length $R$, cut into bins of width $h$. $V$ bounds the "
        r"variance of $\varphi$ within a bin.",
    ),
)
_PLANNING = Step(
    title="From means and variances to a number of users",
    text="This step is an approximation, and is why the claim is simulated. With the cells fixed and many "
    "users, the standardised totals of the reports are close to normal, by the central limit theorem. A "
    "one-round statistic is then close to a quadratic form in normal variables, and is approximated by a "
    "scaled chi-square variable. Given the guess $u$, $D_B$ is close to normal. That gives a formula for "
    "the power against any $p$. The plan searches numerically for the least favourable alternative, takes "
    "the users that it needs, and adds 2.5%. It does so for each size of $B$ that it tries, and keeps the "
    "one with the fewest users. With few users or little noise, simulation takes the place of the formula.",
    uses=("level",),
    check=cited("The central limit theorem, as an approximation."),
)


def steps(study: Study, best: Plan) -> tuple[Step, ...]:
    return _visible(study, best), *_statistics(study), _PLANNING


def terms(study: Study) -> tuple[Term, ...]:
    return *_BIN_TERMS * isinstance(study.layout, Bins), *_TERMS


def _visible(study: Study, plan: Plan) -> Step:
    if isinstance(study.layout, Bins):
        return _visible_in_bins(study.layout, plan)
    cells, delta = plan.cells, plan.goal.delta
    factor, root = (math.sqrt(len(cells.p0)), r"\sqrt{k}\, ") if study.problem.norm == 1 else (1.0, "")
    least = float(np.linalg.norm(plan.least_favourable - cells.p0))
    bound = factor * least + cells.blind_spot
    detail = f"at the least favourable alternative of `{plan.method}`, {delta:.4g} ≤ {bound:.4g}."
    return Step(
        title="What the cells can see",
        text="Go from $p$ to $p_0$ in two moves. First give every cell its probability under $p_0$, by "
        "only adding mass to it or only removing mass from it. The norm of that move is at most that of "
        r"$\Delta$. What is left is to rearrange the mass within the tail cell, if there is one, and that "
        r"move has a norm of at most the blind spot $\beta$. Add the two norms, by the triangle inequality."
        + _EVENLY
        * (study.problem.norm == 1),
        general=rf"\delta \le \|p - p_0\|_{study.problem.norm} \le {root}\|\Delta\|_2 + \beta",
        specific=rf"k = {len(cells.p0)}, \quad \beta = {as_tex(cells.blind_spot)}",
        check=cited(_ARGUMENT, SpotCheck([(delta, bound * (1 + 1e-6))], detail)),
    )


def _visible_in_bins(bins: Bins, plan: Plan) -> Step:
    cells = plan.cells
    assert cells.edges is not None
    widths = np.diff(cells.edges)
    length = np.array(cells.size * widths.max())  # as if no bin were cut short
    p = plan.least_favourable
    # Mass that leaves B may hide too, so the bound is taken with the larger of the two tails.
    outside = np.array(max(cells.tail_mass, p[-1]) if cells.tail else 0.0)
    least = float(bins.shown(cells.size, length, outside, plan.goal.delta))
    if bins.norm == 2:
        least *= math.sqrt(widths.min() / widths.max())
    seen = float(np.linalg.norm((p - cells.p0)[: cells.size]))
    inside = r"\|\Delta_B\|_2^2/h + RV"
    bound = (
        rf"\|\varphi\|_1 \le \sqrt{{R({inside})}} + \int_{{B^{{\text{{c}}}}}} |\varphi|"
        if bins.norm == 1
        else rf"\|\varphi\|_2^2 \le {inside} + \int_{{B^{{\text{{c}}}}}} \varphi^2"
    )
    detail = (
        rf"the bound on $\|\Delta_B\|_2$ against its value at the least favourable alternative of "
        f"`{plan.method}` is {least:.3g} ≤ {seen:.3g}."
    )
    return Step(
        title="What the bins can see",
        text=r"Without smoothness, $\varphi$ could have the mean 0 in every bin, and no test would "
        r"see it. In bin $j$ its mean is $\Delta_j/h$. Its variance there is half the mean of "
        r"$(\varphi(x) - \varphi(y))^2$ over two uniform points of the bin, and so at most $V = "
        "L^2h^{2s}/((2s + 1)(2s + 2))$. A mean square is the squared mean plus the variance, so "
        r"$\int_B \varphi^2 \le \|\Delta_B\|_2^2/h + RV$. For $L_1$, the Cauchy–Schwarz inequality adds "
        r"$(\int_B |\varphi|)^2 \le R\int_B \varphi^2$. The norm of $\varphi$ outside $B$ is at most "
        r"the blind spot $\beta$, unless the tail cell gains mass, which the test can see. So with "
        r"narrow bins and a small tail, $\Delta$ cannot be short. The plan uses a sharper form of this "
        "bound, bin by bin.",
        general=bound,
        specific=rf"R = {as_tex(float(length))}, \quad h = {as_tex(float(length) / cells.size)}, \quad "
        rf"L = {as_tex(bins.lipschitz)}, \quad \beta = {as_tex(cells.blind_spot)}",
        check=cited(_ARGUMENT, SpotCheck([(least, seen * (1 + 1e-4))], detail)),
    )


def _statistics(study: Study) -> Iterator[Step]:
    one_round = [plan for plan in study.plans if len(plan.rounds) == 1]
    if any(plan.method not in ("k-ary", "public-coins") for plan in one_round):
        yield _squared_length(study.goal.alpha)
    yield from (_two_flips(plan) for plan in one_round if plan.method == "optimised-unary")
    yield from (_one_cell(plan) for plan in one_round if plan.method == "k-ary")
    yield from (_random_halves(plan) for plan in one_round if plan.method == "public-coins")
    if second := next((plan for plan in study.plans if len(plan.rounds) == 2), None):
        yield _one_direction(second)


def _squared_length(privacy: float) -> Step:
    alpha = Symbol("alpha", positive=True)
    flip = 1 / (1 + exp(alpha / 2))
    claimed = 1 / (4 * sinh(alpha / 4) ** 2)
    difference = flip * (1 - flip) / (1 - 2 * flip) ** 2 - claimed.rewrite(exp)
    # That is no `Proof` of the step, whose mean and variance of S_B are not checked.
    detail = "SymPy reduced the variance $r(1 - r)/(1 - 2r)^2$ of a debiased bit to that form."
    return Step(
        title="One round estimates the squared length",
        text=r"Write $Z_i - p_0 = \Delta_B + \xi_i$. Then $S_B$ is $\|\Delta_B\|_2^2$, plus twice the mean "
        r"of $\Delta_B \cdot \xi_i$ over users, plus the mean of $\xi_i \cdot \xi_{i'}$ over pairs. Users "
        "are independent, so all these products have the mean 0 and are uncorrelated, and their variances "
        "add up as shown. (Replacing $Z_{ij}^2$ under `laplace` adds a term of smaller order in $n$.) "
        r"Suppose that the noise outweighs the sampling error. Then $\Sigma$ is about $\sigma^2$ times the "
        r"identity, and $\mathrm{tr}\,\Sigma^2 \approx d\sigma^4$. By Chebyshev's inequality the test has "
        r"power once $\|\Delta_B\|_2^2$ is a large enough multiple of $\sqrt{d}\,\sigma^2/n$. So the users "
        r"grow in proportion to $\sigma^2$, which for flipped bits is at most half that of Laplace noise. "
        "(Unary encoding counts the tail cell in with $B$.)",
        general=r"\begin{aligned} \mathbb{E}\,S_B &= \|\Delta_B\|_2^2 \\ \operatorname{Var} S_B &= "
        r"\frac{4\,\Delta_B \cdot \Sigma\Delta_B}{n} + \frac{2\,\mathrm{tr}\,\Sigma^2}{n(n - 1)} "
        r"\end{aligned}",
        specific=rf"\begin{{aligned}} \sigma^2_{{\text{{Laplace}}}} &= 8/\alpha^2 = "
        rf"{as_tex(Laplace.at_level(privacy).noise)} \\ \sigma^2_{{\text{{bits}}}} &= {tex(claimed)} = "
        rf"{as_tex(float(claimed.subs(alpha, Rational(privacy))))} \end{{aligned}}",
        uses=("privacy",),
        check=Computed(kind="identity", passed=simplify(difference) == 0, detail=detail),
    )


def _two_flips(plan: Plan) -> Step:
    channel = plan.procedure.channel
    assert isinstance(channel, Unary)
    own, other = channel.own.flip, channel.other.flip
    debiased = channel.frequencies(np.array([0.0, 1.0]), 1)
    mean, variance = float(debiased @ (own, 1 - own)), float(debiased**2 @ (1 - other, other))
    detail = (
        f"the channel in use gives a debiased indicator the mean {mean:.6g} in the user's own cell, and the "
        f"variance {variance:.6g} in another."
    )
    gaps = [(abs(mean - 1), 1e-6), (abs(variance - channel.noise), 1e-6 * channel.noise)]
    return Step(
        title="Two flip probabilities lower the noise",
        text="A reported bit $z$ is 1 with probability $1 - r'$ in the user's own cell, and $r$ "
        "in another. So $(z - r)/(1 - r - r')$ is unbiased for the indicator, and in another cell has "
        "the variance below. All of a user's indicators but one are 0, so among many cells this is "
        "nearly all the noise. It pays to make $r$ small, at the price of a large $r'$. With $r' = "
        r"1/2$ and $r = 1/(1 + e^\alpha)$ it is $4e^\alpha/(e^\alpha - 1)^2$, which falls like "
        r"$e^{-\alpha}$, where equal flips give only $e^{-\alpha/2}$. A likely cell is often the user's "
        "own, and suffers from $r'$. So `optimised-unary` tries several pairs, and takes the one that "
        "gives $S_B$ the least variance under $p_0$.",
        general=r"\sigma^2 = \frac{r(1 - r)}{(1 - r - r')^2}",
        specific=rf"r = {as_tex(other)}, \quad r' = {as_tex(own)}, \quad \sigma^2 = {as_tex(channel.noise)}",
        uses=("privacy",),
        check=cited(_ARGUMENT, SpotCheck(gaps, detail)),
    )


def _random_halves(plan: Plan) -> Step:
    test = plan.procedure
    assert isinstance(test, PublicCoins)
    merged = np.arange(len(test.p0)) % 10  # few enough cells to list every half
    p0, p = (np.bincount(merged, law).astype(float) for law in (test.p0, plan.least_favourable))
    halves = np.array(list(itertools.product((False, True), repeat=len(p0))))
    q0, q = (public_coins.chances(halves, law, test.channel)[:, 1] for law in (p0, p))
    mean = float(np.mean((q - q0) ** 2))
    claimed = float(math.tanh(plan.goal.alpha / 2) ** 2 * np.sum((p - p0) ** 2) / 4)
    detail = (
        f"with the least favourable alternative merged into {len(p0)} cells, the mean over all their halves "
        f"is {mean:.4g}, and the formula gives {claimed:.4g}."
    )
    return Step(
        title="A random half keeps the squared length",
        text=r"A group's chance of a 1 changes by $q - q_0$, which is $\kappa$ times the sum of "
        r"$\Delta$ over its half. All the $\Delta_j$ sum to 0, so this is $\tfrac12\kappa\sum_j "
        r"\pm\Delta_j$, with $+$ for a cell in the half. The signs are independent and fair, so the "
        "cross terms of the square have the mean 0, which gives the formula. A share of ones has a "
        "variance of at most 1/4 divided by the group's size, however many cells there are. Take that "
        "variance, and take $q - q_0$ to be normal over the coins. Then $G$ is "
        rf"about a $\chi^2_{{{public_coins.GROUPS}}}$ variable times $1 + "
        rf"n\kappa^2\|\Delta\|_2^2/{public_coins.GROUPS}$, and the power 0.8 at the level 0.05 takes "
        r"$n\kappa^2\|\Delta\|_2^2 \approx 20$. This is an average over the coins, for a $\Delta$ that "
        r"does not depend on them. With the coins in hand and enough cells, one can find a $\Delta$ "
        "that sums to 0 on every half.",
        general=r"\mathbb{E}_{\text{coins}} (q - q_0)^2 = \tfrac14 \kappa^2 \|\Delta\|_2^2",
        uses=("privacy",),
        check=cited(_ARGUMENT, close(mean, claimed, 1e-3, 1e-15 * math.sqrt(claimed) + 1e-30, detail)),
    )


def _one_cell(plan: Plan) -> Step:
    channel, p0 = plan.procedure.channel, plan.cells.p0
    assert isinstance(channel, KAry)
    p = plan.least_favourable
    shrunk = float(np.abs(channel.mean(p) - channel.mean(p0)).sum() / np.abs(p - p0).sum())
    odds = math.exp(-plan.goal.alpha)
    claimed = -math.expm1(-plan.goal.alpha) / (1 + (len(p0) - 1) * odds)
    detail = f"the channel in use shrinks the least favourable change by {shrunk:.4g}."
    return Step(
        title="Naming one cell shrinks the change",
        text="Under `k-ary` the reports are again a sample on $k$ cells. Their law $q$ is a mixture of $p$ "
        "and the uniform law. The uniform part is the same under $p_0$, so the change is multiplied by the "
        "weight of $p$ in the mixture: the first line. Each $N_j$ is binomial, so $(N_j - m_j)^2 - N_j$ "
        r"has the mean $n^2(q(j) - q_0(j))^2 - nq(j)^2$. Divide by $m_j$ and sum. As $\sum_j q(j)^2/q_0(j)$ "
        "is 1 more than the sum in the second line, that line follows. The mean is least at $q = q_0$. "
        "Pearson's statistic lacks the term $-N_j$, and its mean can fall when rare cells empty. The "
        r"weight falls like $1/k$, so this method wins with few cells or a large $\alpha$, and loses badly "
        "otherwise.",
        general=r"\begin{aligned} q - q_0 &= \frac{e^\alpha - 1}{e^\alpha + k - 1}\, \Delta \\ "
        r"\mathbb{E}\,C &= (n - 1)\sum_j \frac{(q(j) - q_0(j))^2}{q_0(j)} - 1 \end{aligned}",
        specific=rf"k = {len(p0)}: \quad q - q_0 = {as_tex(claimed)}\, \Delta",
        uses=("privacy",),
        check=cited(_ARGUMENT, close(shrunk, claimed, 1e-3, 1e-14 / np.abs(p - p0).sum(), detail)),
    )


def _one_direction(plan: Plan) -> Step:
    test = plan.procedure
    assert isinstance(test, TwoRounds)
    p = plan.least_favourable
    w = np.sign(p - test.p0)
    q, q0 = (float(statistics.plus_probability(w, law, test.second)) for law in (p, test.p0))
    mean, claimed = 2 * (q - q0) / float(tanh(plan.goal.alpha / 2)), float(w @ (p - test.p0))
    tau = statistics.clipping_level(plan.rounds[0], plan.goal.alpha)
    detail = (
        r"with $u = \tau \operatorname{sign} \Delta$ at the least favourable alternative, the channel gives "
        rf"$\mathbb{{E}} D_B/\tau$ = {mean:.4g}, and the formula {claimed:.4g}."
    )
    return Step(
        title="Two rounds estimate one direction",
        text="Condition on the first round, and so on the guess $u$. A second-round user in cell "
        r"$j$ sends $Y_i = \pm\tau/\kappa$ with the mean $u_j$. Over the cells that mean is $\sum_j "
        "p(j)u_j$, and $D_B$ subtracts the same sum for $p_0$. The $Y_i$ are independent and $Y_i^2 = "
        r"\tau^2/\kappa^2$, which bounds the variance. For small $\alpha$ the standard deviation is of "
        r"the order of $\tau^2$, however many cells there are. As $u$ leans the way of $\Delta$, the "
        r"mean is of the order of $\|\Delta_B\|_2^2$ for a small change. So a length of a few times "
        r"$\tau$ is detected. The lesson on the interactive rate proves this for Laplace noise.",
        general=r"\mathbb{E}[D_B \mid u] = \Delta \cdot u, \qquad \operatorname{Var}[D_B \mid u] \le "
        r"\frac{\tau^2}{\kappa^2 n_2}",
        specific=rf"\tau = (n_1\alpha^2)^{{-1/2}} = {as_tex(tau)}",
        uses=("privacy",),
        check=cited(_ARGUMENT, close(mean, claimed, 1e-3, 1e-14 / plan.goal.alpha, detail)),
    )
