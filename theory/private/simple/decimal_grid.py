"""Two densities as a few thousand cells whose edges are short decimals.

An edge is the shortest decimal between two neighbouring quantiles, or a kink or an end of a support. So the
edges do not depend on the last bits of floating point, and a set of cells can be written down exactly.
Between the quantiles 0.2481 and 0.2513 the edge is 0.25.
"""

import math
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise

import numpy as np
from sympy import Expr

from numerics.arrays import Floats
from numerics.sampling import Sampler
from theory.inputs.formulas.arithmetic import floor
from theory.private.simple.separation import Intervals

_TAIL = np.geomspace(1e-10, 0.02, 400, endpoint=False) * math.sqrt(1.01)
_LEVELS = np.concatenate([_TAIL, np.linspace(0.02, 0.98, 1500) + math.sqrt(2) * 1e-4, 1 - _TAIL[::-1]])
"""Steps of 0.0006, and of 5% in the tails. The roots keep a quantile from being a short decimal itself."""
_KINK_PLACES = 9
"""A kink is placed to so many digits of the density's width. Floats know it to about 15."""


@dataclass(frozen=True, eq=False)
class Grid:
    """The cells between `edges`. `log_ratios` are log(p1/p0) plus a constant; NaN where both are 0."""

    edges: tuple[Decimal, ...]
    masses: tuple[Floats, Floats]
    log_ratios: Floats


def decimal_grid(region: Intervals) -> Grid:
    """Raises `OutOfReach` where floating point cannot follow a density."""
    samplers = region.samplers
    places = max(_KINK_PLACES - math.floor(math.log10(1.01 * sampler.noise.width)) for sampler in samplers)
    first, last = hull(region, places)
    kinks = (
        rounded(Fraction(x) + Fraction(s.noise.centre), places) for s in samplers for x in s.noise.breaks()
    )
    inner = {*kinks, *(edge for sampler in samplers for edge in _between_quantiles(sampler))}
    edges = (first, *sorted(edge for edge in inner if first < edge < last), last)
    masses, heights = zip(*(_on_cells(sampler, edges) for sampler in samplers), strict=True)
    with np.errstate(invalid="ignore"):
        return Grid(edges, masses, heights[1] - heights[0])


def hull(region: Intervals, places: int) -> tuple[Decimal, Decimal]:
    """Return the ends of the two supports together, rounded outwards."""
    first, last = (pick(q.support[i] for q in region.densities) for i, pick in enumerate((min, max)))

    def down(end: Expr) -> Decimal:
        return (
            shortened(int(floor(end * Fraction(10) ** places)), places) if end.is_finite else Decimal("-inf")
        )

    return down(first), down(-last).copy_negate() or Decimal(0)


def rounded(number: Fraction, places: int) -> Decimal:
    """Round to the nearest, but turn a little below the half, where no simple number lies."""
    return shortened(math.floor(number * Fraction(10) ** places + Fraction(50_137, 100_000)), places)


def shortened(units: int, places: int) -> Decimal:
    """Return units/10^places exactly, with no trailing zeros."""
    while units and units % 10 == 0:
        units, places = units // 10, places - 1
    return Decimal(f"{units}e{-places if units else 0}")


def _between_quantiles(sampler: Sampler) -> list[Decimal]:
    centre = Fraction(sampler.noise.centre)
    points = [centre + Fraction(x) for x in np.unique(sampler.quantile(_LEVELS))]
    return [_shortest(low, high) for low, high in pairwise(points)]


def _shortest(low: Fraction, high: Fraction) -> Decimal:
    """Return a decimal above `low` and at most `high`, with the fewest places."""
    # At first the step is wider than the interval, so a shorter decimal in it is found as well.
    places = -math.floor(math.log10(high - low)) - 1
    while True:
        up, down = 10 ** max(places, 0), 10 ** max(-places, 0)
        units = high.numerator * up // (high.denominator * down)
        if units * down * low.denominator > low.numerator * up:
            return shortened(units, places)
        places += 1


def _on_cells(sampler: Sampler, edges: tuple[Decimal, ...]) -> tuple[Floats, Floats]:
    """Return each cell's mass, and psi at its middle. An endless cell is read at its finite end."""
    centre = Decimal(sampler.noise.centre)
    x = np.array([float(edge - centre) for edge in edges])
    middles = (x[:-1] + x[1:]) / 2
    return np.diff(sampler.cdf(x)).clip(0), sampler.noise.psi(
        np.where(np.isinf(middles), middles.clip(x[1], x[-2]), middles)
    )
