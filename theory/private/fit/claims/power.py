"""The claim `power`: with its planned users, each test detects every alternative at distance delta."""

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
from numerics.private.fit.simulation import Rejections
from reports.record import Claim, FigureRef, Lesson, Step
from theory.claims.findings import Finding
from theory.claims.numbers import as_tex, observed
from theory.claims.verdicts import Computed, Simulated, SpotCheck, cited, judge, titles
from theory.kernel.absence import Missing
from theory.private.fit.evidence import close, meets, rule, why_undecided
from theory.private.fit.exhibits import figures, tables
from theory.private.fit.phrases import covered, over_the_coins
from theory.private.fit.study import Run, Study
from theory.typeset import tex

CAUTION = "That alternative comes from a numerical search over all of them, which is no proof."
_ARGUMENT = "The argument above, for every alternative."


def check(study: Study) -> Finding | None:
    if study.symbolic:
        return None
    target, best = study.goal.power, study.best()
    runs = [run for run in study.runs.values() if isinstance(run, Run)]
    steps = (*([_visible(study, best), *_statistics(study)] if best else []), _simulated(study))
    verdict = judge(steps)
    if verdict == "undecided" or titles(steps[:-1], False):
        reason = why_undecided(study, steps[:-1])
    else:
        weakest = min(runs, key=lambda run: run.power.rate)
        article = "No" if verdict == "confirmed" else "A"
        reason = (
            f"{article} power is significantly below {target:g}. The least is {observed(weakest.power)}, for "
            f"{weakest.plan.method} at the hardest alternative that was simulated. {CAUTION}"
        )
    drawn = (figures.power_curves(study),) if best else ()
    table = [tables.powers(runs)] if runs else []
    lesson = Lesson(
        claim="power",
        title="The planned users are enough",
        statement=f"With the users planned for it, each test rejects with probability at least {target:g} "
        f"against {covered(study)}, in $L_{study.problem.norm}$. It is simulated at the least favourable "
        f"alternative. {CAUTION}{over_the_coins(*study.plans)}",
        idea=r"Write $\Delta = p - p_0$. The noise of a report has mean zero, so the reports estimate "
        r"$\Delta$ on the cells without bias. A one-round test looks at the squared length of that estimate, "
        "to which every cell adds noise. A two-round test uses the first round only to guess the direction "
        r"of $\Delta$, and spends the second on that single direction, so its noise does not grow with the "
        "number of cells.",
        steps=steps,
        evidence=(rule("at least", target), *table, *(FigureRef(figure=figure.id) for figure in drawn)),
        failure="Take a $p_0$ with mass 0.1 outside $B$, and move all of it to one far value. The $L_1$ "
        "distance is nearly 0.2, yet every cell keeps its probability, so the power equals the level for any "
        r"number of users. This is the blind spot, and $B$ is chosen to keep it below $\delta$.",
    )
    witness = {run.plan.method: observed(run.power) for run in runs}
    return Finding(Claim(id="power", verdict=verdict, reason=reason, witness=witness), lesson, drawn)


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
        text="The users report on $k$ cells: those of $B$, and one for all the rest, if there is "
        r"any. The blind spot $\beta$ is the farthest that $p$ can get by moving mass within that last cell; "
        "in $L_1$ it is at most $2p_0(B^c)$. What remains must show in the cells. In $L_1$ it shows least "
        "when spread evenly, by Cauchy–Schwarz.",
        general=rf"\|\Delta\|_{study.problem.norm} \le {root}\|\Delta_{{\mathrm{{cells}}}}\|_2 + \beta",
        specific=rf"k = {len(cells.p0)}, \quad \beta = {as_tex(cells.blind_spot)}, \quad "
        rf"\|\Delta_{{\mathrm{{cells}}}}\|_2 \ge {as_tex(least)}",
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
    left = r"(\|g\|_1 - \beta)^2 \le R\Big(" if bins.norm == 1 else r"\|g\|_2^2 - \beta^2 \le \Big("
    detail = (
        rf"the bound on $\|\Delta_B\|_2$ against its value at the least favourable alternative of "
        f"`{plan.method}` is {least:.3g} ≤ {seen:.3g}."
    )
    return Step(
        title="What the bins can see",
        text=r"Let $g = f - f_0$ satisfy $|g(x) - g(y)| \le L|x - y|^s$, and cut $B$, of length $R$, into "
        r"bins of width $h$. Outside $B$, a distance $\beta$ can hide. Inside a bin, $g$ is its mean plus a "
        r"part whose variance is at most $V = L^2h^{2s}/((2s + 1)(2s + 2))$, and the means are what $\Delta$ "
        "records. The plan applies this to each bin, and for $s = 1$ in $L_1$ in its sharp form, in which "
        "$g$ is linear in the bin. Without such smoothness, $g$ could have the mean 0 in every bin.",
        general=left + r"\|\Delta_B\|_2^2/h + RV\Big)",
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
        text=r"$S_B$ averages $(Z_i - p_0) \cdot (Z_k - p_0)$ over pairs of different users, whose noises "
        "are independent and so cancel in the mean. Under $p_0$, each of the $d$ cells of $B$ adds the "
        r"square of the noise variance $\sigma^2$ to its variance. Flipped bits have at most half the "
        r"$\sigma^2$ of Laplace noise, and so need about half the users. The test detects a change once the "
        r"mean is a few standard deviations, at $\|\Delta_B\|_2^2 \approx \sqrt{d}\,\sigma^2/n$.",
        general=r"E S_B = \|\Delta_B\|_2^2, \qquad \operatorname{Var}_0 S_B \approx \frac{2d\sigma^4}{n^2}",
        specific=rf"\begin{{aligned}} \sigma^2_{{\mathrm{{Laplace}}}} &= 8/\alpha^2 = "
        rf"{as_tex(Laplace.at_level(privacy).noise)} \\ \sigma^2_{{\mathrm{{bits}}}} &= {tex(claimed)} = "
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
        text="All of a user's indicators but one are 0, so their flip probability $r$ makes most of the "
        "noise. It falls if they get more of the privacy level, and the user's own indicator, flipped with "
        r"probability $r'$, gets less. Among many cells $r'$ is close to $1/2$, and $\sigma^2$ falls like "
        r"$e^{-\alpha}$ in place of $e^{-\alpha/2}$. A large cell of $p_0$ suffers from $r'$, and lowers it.",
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
        text=r"A group's bit is 1 with a chance $q$ that differs from $q_0$ by $\kappa = \tanh(\alpha/2)$ "
        r"times the sum of $\Delta$ over its half. The coins are independent, so the cross terms of the "
        f"square cancel in the mean. Only {public_coins.GROUPS} counts add noise, however many cells there "
        r"are, and a length with $\|\Delta\|_2^2 \approx 20/(n\kappa^2)$ is detected four times in five. "
        r"This holds for each $\Delta$ that is fixed before the coins are tossed, and each simulated survey "
        r"tosses its own. With the coins in hand, one can find a $\Delta$ that sums to 0 on every half.",
        general=r"E_{\mathrm{coins}} (q - q_0)^2 = \tfrac14 \kappa^2 \|\Delta\|_2^2",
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
        text="Under $k$-ary randomised response the reports are again a sample on $k$ cells, from a law $q$ "
        "that the statistic $C$ compares with $q_0$. The change shrinks by a factor that falls like $1/k$, "
        r"so this method wins with few cells or a large $\alpha$, and loses badly otherwise.",
        general=r"q - q_0 = \frac{e^\alpha - 1}{e^\alpha + k - 1}\, \Delta",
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
        rf"$E D_B/\tau$ = {mean:.4g}, and the formula {claimed:.4g}."
    )
    return Step(
        title="Two rounds estimate one direction",
        text=r"The first $n_1$ users give an estimate of $\Delta$, clipped to $u_j \in [-\tau, \tau]$. Each "
        r"of the other $n_2$ sends $\pm c_\alpha\tau$ with mean $u_X$, where $c_\alpha = (e^\alpha + "
        r"1)/(e^\alpha - 1)$, and $D_B$ is their average less its null value. Since $u$ leans the way of "
        r"$\Delta$, the mean of $D_B$ is of the order of $\sum_j \min(\Delta_j^2, \tau|\Delta_j|)$, which is "
        r"at least $\min(\|\Delta_B\|_2^2, \tau\|\Delta_B\|_2)$. Its standard deviation is of the order of "
        r"$\tau^2$ however many cells there are, so a length of a few times $\tau$ is detected.",
        general=r"E[D_B \mid u] = \Delta \cdot u, \qquad \operatorname{Var}[D_B \mid u] \le "
        r"c_\alpha^2\tau^2/n_2",
        specific=rf"\tau = (n_1\alpha^2)^{{-1/2}} = {as_tex(tau)}",
        uses=("privacy",),
        check=cited(_ARGUMENT, close(mean, claimed, 1e-3, 1e-14 / plan.goal.alpha, detail)),
    )


def _simulated(study: Study) -> Step:
    rates: list[Rejections | Missing] = []
    for run in study.runs.values():
        rates.extend(run.powers if isinstance(run, Run) else [run])
    passed = meets(rates, "at least", study.goal.power, len(rates))
    detail = {
        True: f"None of the {len(rates)} simulated powers is significantly below the target.",
        False: "A simulated power is significantly below the target.",
        None: why_undecided(study),
    }[passed]
    return Step(
        title="Find the least favourable alternative, then simulate",
        text="With many users the statistics are close to normal or chi-square, which gives the power "
        "against any $p$. Once it is fixed which cells gain and which lose, the $L_1$ distance is linear in "
        "$p$ and the noncentrality convex, so the least noncentrality is a projection. The plan searches "
        "over these patterns, and then lowers the power further along its gradient, since a larger variance "
        "under $p$ also costs power. It takes the users that this alternative needs, adds 2.5%, and picks "
        "the $B$ that makes them fewest. With few users or little noise, simulation ranks the alternatives "
        "and finds the users. Fresh simulations then run each test as it stands.",
        uses=("level",),
        check=Simulated(passed=passed, detail=detail),
    )
