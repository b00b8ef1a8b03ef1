"""Figures of the robust error against the dimension and the budget."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from sympy import Rational

from numerics.estimates import Estimate
from numerics.l0 import expansion, window
from numerics.l0.classifiers import Classifier
from reports.layers import GREY, dots, line
from reports.record import Axis, Figure, Frame, Layer
from theory.kernel.absence import Missing
from theory.l0.exhibits.sketching import where_possible
from theory.l0.ladder import LADDER, SHOWN_RUNGS, Bracket, power_budget
from theory.l0.setting import CLASSIFIERS, Setting
from theory.typeset import count

_CHEAP = "by an approximation for large $d$, which has no error estimate"
_POWERS, _CUTS = range(2, 43, 2), (6, 20, 40)
"""The values of log10 d in the phase diagram, and those at which it is cut."""
_EXPONENTS = np.arange(10, 71, 2.5) / 100
SIMULATED_DIMENSION = 1000
"""Large enough for a budget of about ten, and small enough to draw every reading cheaply."""
_MOST_BUDGETS, _MOST_TRIALS = 10, 4000
"""Enough for a smooth curve, and for 99% intervals of at most ± 0.02."""
Laws = Mapping[int, Estimate | Missing]


@where_possible
def error_against_dimension(setting: Setting, errors: Mapping[Rational, Laws]) -> Figure:
    powers = [*range(2, 20), *range(20, 50, 2), *range(50, 101, 5)]
    layers = list(_limit_line(setting))
    for colour, (exponent, laws) in enumerate(errors.items()):
        curve = [
            _cheap(setting, "truncated", 10**power, power_budget(10**power, exponent)) for power in powers
        ]
        exact = [_value(laws[d]) for d in LADDER]
        layers += [
            line(f"α = {exponent}", powers, curve, colour=colour, dashed=bool(colour)),
            dots("", [math.log10(d) for d in LADDER], exact, colour=colour),
        ]
    return Figure(
        id="error-against-d",
        title="The error as d grows",
        caption=r"The truncated classifier under the worst attack on $k = d^{\alpha}$ readings. Dots are "
        f"computed in full, and lines {_CHEAP}. An error above 1/2 is possible, since the adversary knows "
        "the label.",
        x=Axis(label="log₁₀ d"),
        y=Axis(label="robust error", limits=(0, 1.02)),
        frames=(Frame(layers=tuple(layers)),),
    )


@where_possible
def error_against_budget(setting: Setting) -> Figure | None:
    """The transition at a d that people have, by drawing every reading, beside the finite-d law."""
    d, tv = SIMULATED_DIMENSION, setting.divergence("tv", SIMULATED_DIMENSION)
    if isinstance(tv, Missing):
        return None
    erasing = d * float(tv) / 2
    last = min(max(math.ceil(1.4 * erasing), 4), (d - 1) // 2)
    budgets = range(0, last + 1, math.ceil(last / _MOST_BUDGETS))
    run = setting.direct_at(d, budgets, min(setting.model.problem.trials, _MOST_TRIALS))
    layers = list(_limit_line(setting))
    for colour, name in enumerate(reversed(CLASSIFIERS)):
        computed = [_value(setting.error(name, d, k)) for k in budgets]
        layers.append(line(f"{name}, computed", budgets, computed, colour, dashed=bool(colour)))
        # With no adversary both classifiers are the Bayes rule, which is drawn once.
        seen = {k: run.error(name, k).interval() for k in budgets if run and (name, k, 1) in run.tallies}
        if seen:
            values, lower, upper = zip(*((e.value, e.lower, e.upper) for e in seen.values()), strict=True)
            layers.append(dots(f"{name}, simulated", list(seen), values, colour, lower, upper))
    layers += [Layer(kind="vline", label="k = d TV/2", x=[erasing], colour=GREY)] * (erasing <= last)
    simulated = (
        f" Each dot is the share of errors in {count(run.error('truncated', 0).trials)} samples, with its "
        "99% interval: every reading was drawn, and the worst attack applied."
        if run
        else " Nothing was simulated."
    )
    figure = Figure(
        id="error-against-k",
        title=f"The transition at d = {count(d)}",
        caption=f"The error of the two classifiers with $c$ = {float(setting.c):.4g}. Lines are computed "
        rf"without sampling.{simulated} From $k = d\,\mathrm{{TV}}/2$ on, here {erasing:.3g}, the clipped "
        "classifier only guesses. The truncated one can do worse, since the adversary knows the label.",
        x=Axis(label="readings rewritten, k"),
        y=Axis(label="robust error", limits=(0, 1.02)),
        frames=(Frame(layers=tuple(layers)),),
    )
    return figure if run or np.isfinite(computed).any() else None


@where_possible
def phase_diagram(setting: Setting) -> Figure | None:
    grid = [[_best(setting, power, exponent) for power in _POWERS] for exponent in _EXPONENTS]
    layers = (
        Layer(kind="heatmap", label="robust error", x=_POWERS, y=_EXPONENTS, grid=tuple(grid)),
        Layer(kind="hline", label="k = √d", y=[0.5], colour=GREY, dashed=True),
        Layer(kind="vline", label="three cuts", x=_CUTS, colour=1),
    )
    border = (
        r" The border between the two phases sharpens, and climbs to $\alpha = 1/2$, only as fast as "
        r"$1/\log d$ falls."
    ) * (not isinstance(setting.limit, Missing))
    figure = Figure(
        id="phase-diagram",
        title="The phase diagram",
        caption=rf"The error of the clipped classifier with $k = d^{{\alpha}}$, {_CHEAP}.{border}",
        x=Axis(label="log₁₀ d"),
        y=Axis(label="α = log k / log d"),
        frames=(Frame(layers=layers),),
    )
    return figure if np.isfinite(grid).any() else None


@where_possible
def transition(setting: Setting) -> Figure:
    exponents = np.concatenate([np.arange(10, 40, 2.5), np.arange(40, 53, 0.5), [55, 60, 70]]) / 100
    curves = (
        line(
            f"log₁₀ d = {power}",
            exponents,
            [_best(setting, power, exponent) for exponent in exponents],
            colour=colour,
        )
        for colour, power in enumerate(_CUTS)
    )
    return Figure(
        id="transition",
        title="The transition at three values of d",
        caption=f"The three vertical cuts through the phase diagram, {_CHEAP}.",
        x=Axis(label="α = log k / log d"),
        y=Axis(label="robust error", limits=(0, 0.55)),
        frames=(Frame(layers=(*_limit_line(setting), Layer(kind="vline", x=[0.5], colour=GREY), *curves)),),
    )


@where_possible
def window_curve(setting: Setting, brackets: Sequence[Bracket] = ()) -> Figure | None:
    if isinstance(critical := setting.critical_kappa, Missing):
        return None
    grid = float(critical) * np.array([0, 0.01, 0.03, *np.arange(1, 17) / 16, 1.3])
    optimal, truncated = (
        [_value(setting.numeric(limit, float(kappa))) for kappa in grid]
        for limit in (window.window_error, window.truncated_window_error)
    )
    limits = (
        line("optimal, in the limit", grid, optimal),
        # The curve jumps at 0 where the score is unbounded.
        line("truncated, in the limit", grid[1:], truncated[1:], colour=1, dashed=True),
        Layer(kind="vline", label="κ*", x=[float(critical)], colour=GREY, dashed=True),
    )

    def frame(d: int) -> Frame:
        low, high = np.array([(_value(each.lower[d]), _value(each.upper[d])) for each in brackets]).T
        kappas, ends = [each.kappa for each in brackets], (np.minimum(low, high), np.maximum(low, high))
        found = dots(f"bounds at d = {count(d)}", kappas, (low + high) / 2, 2, *ends)
        return Frame(label=f"d = {count(d)}", layers=(*limits, found))

    finite = " Each dot spans the bounds on it at a finite $d$, where $k$ is rounded down." * bool(brackets)
    return Figure(
        id="window",
        title="The error at budgets of the order of √d",
        caption=rf"The limit of the optimal error at $k = \kappa\sqrt{{d}}$.{finite}",
        x=Axis(label="κ = k/√d"),
        y=Axis(label="robust error", limits=(0, 1.02)),
        frames=tuple(map(frame, SHOWN_RUNGS)) if brackets else (Frame(layers=limits),),
        slider="d",
    )


def _limit_line(setting: Setting) -> tuple[Layer, ...]:
    if isinstance(setting.limit, Missing):
        return ()
    return (Layer(kind="hline", label="Q(c√I)", y=[float(setting.limit)], colour=GREY, dashed=True),)


def _best(setting: Setting, power: int, exponent: float) -> float:
    return _cheap(setting, "clipped", 10**power, int(10 ** (power * float(exponent)) + 1e-9))


def _cheap(setting: Setting, classifier: Classifier, d: int, k: int) -> float:
    return _value(setting.numeric(expansion.robust_error, d, k, classifier))


def _value(result: Estimate | float | Missing) -> float:
    return math.nan if isinstance(result, Missing) else float(result)
