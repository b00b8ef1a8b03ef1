"""Edges that a person would write, close to given equal bins.

The roundest are multiples of a width such as 0.5 or 20. Next come those of a width such as 0.15, and last the
given edges cut to a few decimals. An end of the support stays as it is, so the bin there may be narrower.
Fourteen bins from -2.354 to 2.354 give, among others, the twelve of width 0.4 from -2.4 to 2.4.
"""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from numerics.arrays import Floats

_WIDTHS = (("1", "2", "5"), ("2.5", "4"), ("1.2", "1.5", "3", "6", "8"), ("1.8", "3.5", "4.5", "7", "9"))
"""The leading digits of a width, from the roundest down. Neighbours are at most a quarter apart."""
_NEAR = 1.45
"""A width that is further than this factor from the best costs too many users to be worth a try."""


def round_edges(lower: float, upper: float, size: int, support: tuple[float, float]) -> Iterator[Floats]:
    """Yield edges for about `size` bins from about `lower` to `upper`, the roundest first."""
    width = (upper - lower) / size
    decade = Fraction(10) ** math.floor(math.log10(width * _NEAR))
    for digits in _WIDTHS:
        steps = sorted(Fraction(leading) * decade / shift for leading in digits for shift in (1, 10))
        for step in steps:
            if 1 / _NEAR < step / width < _NEAR:
                yield from _multiples(lower, upper, step, support)
    for shift in (10, 100, 10_000):
        unit = decade / shift
        cuts = [float(round(cut / unit) * unit) for cut in np.linspace(lower, upper, size + 1).tolist()]
        cuts[0], cuts[-1] = (
            (lower if lower in support else cuts[0]),
            (upper if upper in support else cuts[-1]),
        )
        yield np.unique(np.clip(cuts, *support))


def _multiples(lower: float, upper: float, step: Fraction, support: tuple[float, float]) -> Iterator[Floats]:
    """Yield the multiples between those nearest the two ends, and then those that reach past the ends."""
    outward = math.floor(lower / step), math.ceil(upper / step)
    first = outward[0] if lower in support else round(lower / step)
    last = outward[1] if upper in support else round(upper / step)
    for start, stop in dict.fromkeys(((first, last), outward)):
        yield np.unique(np.clip([float(k * step) for k in range(start, stop + 1)], *support))
