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
from numerics.estimates import OutOfReach
from numerics.private.outlines import Outline
from theory.densities.analysis.pieces import pieces
from theory.densities.floats.conversion import to_function
from theory.inputs.formulas.arithmetic import floor
from theory.private.simple.separation import Intervals

_TAIL = np.geomspace(1e-10, 0.02, 400, endpoint=False) * math.sqrt(1.01)
_LEVELS = np.concatenate([_TAIL, np.linspace(0.02, 0.98, 1500) + math.sqrt(2) * 1e-4, 1 - _TAIL[::-1]])
"""Steps of 0.0006, and of 5% in the tails. The roots keep a quantile from being a short decimal itself."""
OFFSET = Fraction(137, 10_000)
"""Added before a rounding, so that a library's last bits cannot decide how a number such as 1/8 is rounded.
Any small, irregular number would do, but to change it would change the protocols that are planned.
"""
_KINK_PLACES = 9
"""A kink is placed to so many digits of the density's width. Floats know it to about 15."""


@dataclass(frozen=True, eq=False)
class Grid:
    """The cells between `edges`. `log_ratios` are log(p1/p0) plus a constant; NaN where both are 0."""

    edges: tuple[Decimal, ...]
    masses: tuple[Floats, Floats]
    log_ratios: Floats


def decimal_grid(region: Intervals) -> Grid:
    """Raises `OutOfReach` where floating point cannot follow a density at all."""
    laws = outlines(region)
    places = max(_KINK_PLACES + scale(law) for law in laws)
    first, last = hull(region, places)
    kinks = (rounded(Fraction(x) + law.centre, places) for law in laws for x in law.breaks)
    inner = {*kinks, *(edge for law in laws for edge in _between_quantiles(law))}
    edges = (first, *sorted(edge for edge in inner if first < edge < last), last)
    masses, heights = zip(*(_on_cells(law, edges) for law in laws), strict=True)
    with np.errstate(invalid="ignore"):
        return Grid(edges, masses, heights[1] - heights[0])


def outlines(region: Intervals) -> list[Outline]:
    try:
        return [*map(Outline.of, region.samplers, region.centres)]
    except OutOfReach:
        pass  # A density with a pole cannot be drawn from, but a rougher sum can still propose a set.
    crossings = [float(end) for interval in region.scheffe for end in interval]
    return [
        Outline.summed(
            to_function(density.psi),
            (float(density.support[0]), float(density.support[1])),
            [float(piece.lower) for piece in pieces(density) or ()],
            crossings,
        )
        for density in region.densities
    ]


def scale(law: Outline) -> int:
    """Return the decimal place of the density's width."""
    return leading_place(law.width)


def leading_place(size: float) -> int:
    """Return the decimal place of a positive number's first digit. It is 1 for 0.1, and for 0.0999."""
    return -math.floor(math.log10(float(1 + OFFSET) * size))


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
    return shortened(math.floor(number * Fraction(10) ** places + Fraction(1, 2) + OFFSET / 10), places)


def shortened(units: int, places: int) -> Decimal:
    """Return units/10^places exactly, with no trailing zeros."""
    while units and units % 10 == 0:
        units, places = units // 10, places - 1
    return Decimal(f"{units}e{-places if units else 0}")


def _between_quantiles(law: Outline) -> list[Decimal]:
    points = [law.centre + Fraction(x) for x in np.unique(law.quantile(_LEVELS))]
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


def _on_cells(law: Outline, edges: tuple[Decimal, ...]) -> tuple[Floats, Floats]:
    """Return each cell's mass, and psi at its middle. An endless cell is read at its finite end."""
    x = np.array([float(Fraction(edge) - law.centre if edge.is_finite() else edge) for edge in edges])
    middles = (x[:-1] + x[1:]) / 2
    inside = np.where(np.isinf(middles), middles.clip(x[1], x[-2]), middles)
    return np.diff(law.cdf(x)).clip(0), law.psi(inside)
