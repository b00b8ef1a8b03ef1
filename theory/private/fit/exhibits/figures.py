"""The figures in the lessons of a `private-fit` report."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from numerics.private.channels import Laplace
from numerics.private.fit import ladders
from numerics.private.fit.power import power_curve
from numerics.private.fit.procedures import METHODS
from numerics.private.fit.simulation import Rejections
from reports.layers import GREY, dots, line
from reports.record import Axis, Figure, Frame, Layer
from theory.kernel.absence import Missing
from theory.private.fit.study import LADDER_METHODS, Run, Study, separations
from theory.private.rates.derivation import Rate, cell_power
from theory.private.rates.rate_notation import NAMES


def one_coordinate(alpha: float) -> Figure:
    def frame(privacy: float) -> Frame:
        scale = Laplace.at_level(privacy).scale
        z = np.union1d(np.linspace(-3 * scale, 1 + 3 * scale, 160), [0, 1])
        laws = enumerate(("value in another cell", "value in this cell"))
        lines = (
            line(label, z, np.exp(-abs(z - bit) / scale) / (2 * scale), colour=bit) for bit, label in laws
        )
        return Frame(label=f"α = {privacy:.3g}", layers=tuple(lines))

    alphas = sorted({0.5, 2.0, 8.0, alpha})
    return Figure(
        id="one-coordinate",
        title="One coordinate of a Laplace report",
        caption=r"The two densities are within a factor $e^{\alpha/2}$ of each other everywhere. For a small "
        r"$\alpha$ one report says next to nothing, but the mean of many finds the cell's probability.",
        x=Axis(label="reported number"),
        y=Axis(label="density"),
        frames=tuple(map(frame, alphas)),
        slider="α",
        rest=alphas.index(alpha),
    )


def null_p_values(sizes: Mapping[str, Rejections], level: float) -> Figure:
    top = min(4 * level, 1.0)
    layers = [line("the most allowed", (0, top), (0, top), colour=GREY, dashed=True)]
    for method, rate in sizes.items():
        levels, shares = (series[::20] for series in rate.distribution())
        kept = levels <= top
        layers.append(line(method, levels[kept], shares[kept], _colour(method), dashed=method == "unary"))
    return Figure(
        id="null-p-values",
        title="P-values under p₀",
        caption="A valid test stays on or below the diagonal, up to the noise of the simulation.",
        x=Axis(label="level"),
        y=Axis(label="share of surveys that reject"),
        frames=(Frame(layers=tuple(layers)),),
    )


def power_curves(study: Study, simulated: bool = True) -> Figure:
    layers = [Layer(kind="hline", label="target", y=(study.goal.power,), colour=GREY, dashed=True)]
    for plan in study.plans:
        users = np.geomspace(max(plan.users / 30, 2), 4.0 * plan.users, 40)
        curve, hue = (
            power_curve(plan.procedure, plan.least_favourable, study.goal.level),
            _colour(plan.method),
        )
        layers.append(line(plan.method, users, map(curve, users), hue, dashed=plan.method == "unary"))
        if simulated and isinstance(run := study.runs[plan.method], Run):
            power = run.power.interval()
            y, lower, upper = (power.value,), (power.lower,), (power.upper,)
            layers.append(dots("", (plan.users,), y, lower=lower, upper=upper, colour=hue))
    points = " Points: the least simulated power at the planned users, with its 99% interval." * simulated
    return Figure(
        id="power-curves",
        title="Power against users, by method",
        caption=f"Lines: the approximate formula, at each method's least favourable alternative.{points}",
        x=Axis(label="users", log=True),
        y=Axis(label="power", limits=(0, 1)),
        frames=(Frame(layers=tuple(layers)),),
    )


def separation_in_n(
    study: Study, setting: str, rate: Rate | Missing, users: Sequence[float], distances: Sequence[float]
) -> Figure:
    hue = _colour(LADDER_METHODS[setting])
    layers = [dots("simulated", users, distances, colour=hue)]
    if isinstance(rate, Rate):
        shape = [n ** -float(rate.exponent) * math.log(n) ** float(rate.log_power) for n in users]
        derived = [distances[-1] * value / shape[-1] for value in shape]
        layers.append(line("derived rate", users, derived, colour=hue, dashed=True))
    return Figure(
        id=f"separation-in-n-{setting}",
        title=f"Separation against users, {NAMES[setting]}",
        caption="The derived rate has no constant, so its line is drawn through the last point.",
        x=Axis(label="users, at α = 1", log=True),
        y=Axis(label=f"least L{study.problem.norm} distance detected", log=True),
        frames=(Frame(layers=tuple(layers)),),
    )


def separation_in_d(study: Study) -> Figure:
    def layers(setting: str) -> Iterator[Layer]:
        sizes, hue, power = ladders.SIZES, _colour(LADDER_METHODS[setting]), cell_power(setting, 1)
        seen = separations(study.size_ladder(setting))
        derived = [seen[-1] * (size / sizes[-1]) ** float(power) for size in sizes]
        yield dots(NAMES[setting], sizes, seen, colour=hue)
        yield line(f"slope {power}", sizes, derived, colour=hue, dashed=True)

    return Figure(
        id="separation-in-d",
        title="What a second round gains",
        caption=r"The uniform distribution on $d$ cells, with $n\alpha^2 = 10^8$. The gap widens like "
        "$d^{1/4}$.",
        x=Axis(label="cells d", log=True),
        y=Axis(label="least L1 distance detected", log=True),
        frames=(Frame(layers=tuple(layer for setting in LADDER_METHODS for layer in layers(setting))),),
    )


def _colour(method: str) -> int:
    """The palette has six colours, so the two one-round unary methods share one, and `unary` is dashed."""
    return [name for name in METHODS if name != "optimised-unary"].index(method.removeprefix("optimised-"))
