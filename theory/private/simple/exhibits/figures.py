"""The figures of a `private-test` report."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
from sympy import Expr, Rational

from numerics.arrays import Floats
from numerics.private.response import RandomisedResponse
from reports.layers import GREY, band, dots, line
from reports.prose import literal
from reports.record import Axis, Figure, Frame, Layer
from theory.kernel.absence import Missing
from theory.kernel.enclosure import Enclosure
from theory.private.simple import bounds
from theory.private.simple.separation import Cells, Intervals
from theory.private.simple.study import Study
from theory.private.simple.targets import Target
from theory.private.simple.users import Users, least_users

_ALPHAS = (Rational(1, 4), Rational(1, 2), Rational(1), Rational(2), Rational(4))
"""The levels that surveys use, evenly spaced on a logarithmic axis."""
_MOST_BARS = 30
"""More pairs of bars are too thin to read, and are drawn as lines."""
_MOST_POINTS = 200
"""More would be closer than a few pixels."""


def pair(study: Study) -> Figure | None:
    """The two distributions, and the values that a user answers with 1."""
    if isinstance(study.pair, Missing) or isinstance(study.sources, Missing):
        return None
    region = study.pair.region
    x, y, frame = _cells(region) if isinstance(region, Cells) else _densities(region)
    return Figure(
        id="pair",
        title="The two hypotheses",
        caption=rf"The Scheffé bit is 1 where $p_1 \ge p_0$, that is, if {literal(region.text)}. The mass by "
        "which $p_1$ exceeds $p_0$ there is the total variation distance.",
        x=x,
        y=y,
        frames=(frame,),
    )


def _cells(cells: Cells) -> tuple[Axis, Axis, Frame]:
    both = np.cumsum(sum(cells.masses)) / 2
    first, last = (0, len(both) - 1) if cells.labels else np.searchsorted(both, [0.001, 0.99])
    shown = np.unique(np.linspace(first, last, _MOST_POINTS).round().astype(int))
    x = cells.positions[shown]
    few, spread = len(shown) <= _MOST_BARS, bool(x[0] > 0 and x[-1] > 100 * x[0] and not cells.labels)
    if spread:
        wanted = np.geomspace(x[0], x[-1], _MOST_POINTS)
        shown = np.unique(np.searchsorted(cells.positions, wanted).clip(first, last))
    layers = [
        Layer(
            kind="bars" if few else "line",
            label=name,
            x=cells.positions[shown],
            y=(p / cells.sizes)[shown],
            colour=i,
        )
        for i, (name, p) in enumerate(zip(("p₀", "p₁"), cells.masses, strict=True))
    ]
    return (
        Axis(label="category" if cells.labels else "j", log=spread),
        Axis(label="probability", log=spread),
        Frame(layers=tuple(layers), categories=cells.labels if len(cells.labels) <= _MOST_POINTS else ()),
    )


def _densities(region: Intervals) -> tuple[Axis, Axis, Frame]:
    def ends(share: float) -> Floats:
        return np.array([s.quantile(np.array([share, 1 - share])) + s.noise.centre for s in region.samplers])

    # Heavy tails would leave the two peaks a few pixels wide.
    core, wide = ends(0.1), ends(0.001)
    reach = 1.5 * (core[:, 1] - core[:, 0])
    low, high = np.maximum(wide[:, 0], core[:, 0] - reach), np.minimum(wide[:, 1], core[:, 1] + reach)
    margin = (high - low) / 20
    edges = np.unique(np.linspace(low - margin, high + margin, 100))
    x = (edges[:-1] + edges[1:]) / 2
    q0, q1 = (np.diff(s.cdf(edges - s.noise.centre)) / np.diff(edges) for s in region.samplers)
    layers = [
        band("total variation", x, np.minimum(q0, q1), q1, colour=1),
        line("p₀", x, q0),
        line("p₁", x, q1, colour=1),
    ]
    return Axis(label="z"), Axis(label="density"), Frame(layers=tuple(layers))


def shrinking(study: Study) -> Figure:
    """Randomised response as a line flatter than the diagonal, with a slider over alpha."""
    a0, a1 = (
        (0.25, 0.75)
        if isinstance(study.pair, Missing)
        else np.clip([*map(float, study.test.shares)], 0, 1).tolist()
    )
    alphas = _around(study.problem.alpha)

    def frame(alpha: Expr) -> Frame:
        channel = RandomisedResponse.at_level(float(alpha))
        q0, q1, left = channel.mean(a0), channel.mean(a1), math.tanh(float(alpha) / 2) * (a1 - a0)
        layers = (
            band(f"gap after: {left:.3g}", (0, a0, a1), (q0, q0, q1), (q1,) * 3, colour=1),
            band(f"gap before: {a1 - a0:.3g}", (a0, a1), (0, 0), (q0, q1)),
            line("no privacy", (0, 1), (0, 1), colour=GREY, dashed=True),
            line("randomised response", (0, 1), (channel.mean(0.0), channel.mean(1.0)), colour=2),
            dots("", (a0, a1), (q0, q1), colour=2),
        )
        return Frame(label=f"α = {float(alpha):.3g}", layers=layers)

    return Figure(
        id="shrinking",
        title="Randomised response shrinks the distance",
        caption=r"The channel is a line of slope $\kappa = \tanh(\alpha/2)$. The gap between the two "
        r"hypotheses enters from below and leaves to the left, $\kappa$ times as wide.",
        x=Axis(label="chance of holding 1", limits=(0, 1)),
        y=Axis(label="chance of reporting 1", limits=(0, 1)),
        frames=tuple(map(frame, alphas)),
        slider="α",
        rest=alphas.index(study.problem.alpha),
    )


def risks(study: Study) -> Figure:
    """The exact risk against n, between its bounds."""
    test, target = study.test, float(study.target.risk)
    needed = bounds.hoeffding_users(test, Target(study.target.risk / 10))
    top = min(max(needed if isinstance(needed, int) else study.sizes[-1], 10), 10**100)
    sizes = sorted({int(n) for n in np.geomspace(max(top / 1000, 1), float(top), 30)})

    def curve(label: str, values: Iterable[Enclosure], colour: int, dashed: bool = False) -> Layer:
        return line(label, map(float, sizes), map(float, values), colour=colour, dashed=dashed)

    layers = [
        curve("upper bound", (bounds.upper(test, n) for n in sizes), 1, dashed=True),
        curve("Scheffé test, exact", (test.risk(n, digits=4) for n in sizes), 0),
        curve("lower bound for any test", (bounds.lower(test, n) for n in sizes), 2, dashed=True),
        curve("the slides' lower bound", (bounds.printed_lower(test, n) for n in sizes), 3, dashed=True),
        Layer(
            kind="hline",
            label="target" if study.target.level is None else "level + 1 − power",
            y=(target,),
            colour=GREY,
        ),
    ]
    if runs := [run for run in study.simulations if run.route == "counts" and sizes[0] <= run.n <= sizes[-1]]:
        x, seen = [run.n for run in runs], [run.risk for run in runs]
        lower, upper = [risk.lower for risk in seen], [risk.upper for risk in seen]
        layers.append(dots("simulated", x, map(float, seen), lower=lower, upper=upper))
    return Figure(
        id="risk",
        title="The risk between its bounds",
        caption="Type I plus type II error of the Scheffé test at the midpoint, against the worst outliers. "
        "No test on any private mechanism can enter the region under the lower bound.",
        x=Axis(label="users n", log=True),
        y=Axis(label="risk", log=True, limits=(max(target, 1e-290) / 300, 2.5)),
        frames=(Frame(layers=tuple(layers)),),
    )


def users_by_alpha(study: Study) -> Figure | None:
    """What the Scheffé test needs and what any test needs, as privacy is relaxed."""
    target, own = study.target, study.problem.alpha
    grid = [Rational(1, 10), *_ALPHAS, Rational(8)]
    alphas = sorted({*grid, *[own] * bool(Rational(1, 1000) <= own <= 100)})
    tests = [replace(study.test, alpha=alpha) for alpha in alphas]
    found = [least_users(test, target, slack=0.01) for test in tests]
    enough = [users.enough if isinstance(users, Users) else None for users in found]
    if not any(enough):
        return None
    needed = [n if isinstance(n := bounds.users_needed(test, target), int) else None for test in tests]
    x = [float(alpha) for alpha in alphas]
    layers = [
        line("enough for the Scheffé test", x, enough),
        line("needed by any test", x, needed, colour=2, dashed=True),
        *([Layer(kind="vline", label="your α", x=(float(own),), colour=GREY)] if own in alphas else []),
    ]
    return Figure(
        id="users",
        title="The price of privacy",
        caption=r"Users for the target. For small $\alpha$ both grow like $1/\alpha^2$ and stay a "
        "constant factor apart, so no mechanism can do much better than randomised response.",
        x=Axis(label="privacy level α", log=True),
        y=Axis(label="users n", log=True),
        frames=(Frame(layers=tuple(layers)),),
    )


def _around(alpha: Expr) -> list[Expr]:
    """Return the usual levels, with the nearest replaced by this one."""
    nearest = min(_ALPHAS, key=lambda usual: max(usual / alpha, alpha / usual))
    return [alpha if usual == nearest else usual for usual in _ALPHAS]


def _if_drawn(draw: Callable[[Study], Figure | None]) -> Callable[[Study], Iterable[Figure]]:
    return lambda study: () if isinstance(study.pair, Missing) else filter(None, [draw(study)])


OF_QUANTITIES = {
    "tv": _if_drawn(pair),
    **dict.fromkeys(("risk", "risk_lower"), _if_drawn(risks)),
    **dict.fromkeys(("sample_size", "sample_size_lower"), _if_drawn(users_by_alpha)),
}
"""The figure that plots each quantity, for a run that asks for the quantity alone."""
