"""Samples in standard units, counted in a few hundred cells.

Models are compared by the likelihood of these counts. That costs the same for any number of samples, is
bounded, and is right for rounded samples, because each edge lies midway between two neighbouring values. The
two outermost cells are open, so a few wild values weigh no more than any other extreme ones.
"""

import math
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Self

import numpy as np

from numerics.arrays import Floats, Ints

EQUAL_CELLS = 256
"""With the finer cells in the tails, these keep over 99% of the information on a normal's scale."""
OUTERMOST = 5
"""The samples in each open cell, and so the wild values at each end that cannot move a fit."""
_FAR = 1e15
"""In standard units. A sample beyond it counts as there, so that no power of it overflows."""


@dataclass(frozen=True, eq=False)
class Grouped:
    """The distinct `values` of u = (z - centre)/unit, ascending, and how often each occurs.

    The centre is a short decimal, so that a formula can name it.
    """

    centre: Decimal
    unit: float
    values: Floats
    repeats: Ints

    @classmethod
    def of(cls, samples: Floats) -> Self:
        """Standardise by the first and last decile, which must differ."""
        low, high = map(float, np.quantile(samples, [0.1, 0.9]))
        unit = (high - low) / 2.56
        place = math.floor(math.log10(unit / 2))
        centre = Decimal(f"{round((low + high) / 2 / 10.0**place)}e{place}")
        # The decimal need not be a float, and far from 0 the difference shows.
        remainder = float(Fraction(centre) - Fraction(float(centre)))
        with np.errstate(over="ignore"):
            standard = np.clip((samples - float(centre) - remainder) / unit, -_FAR, _FAR)
        return cls(centre, unit, *np.unique(standard, return_counts=True))

    @cached_property
    def _ranks(self) -> Ints:
        return np.concatenate([[0], np.cumsum(self.repeats)])

    @property
    def size(self) -> int:
        return int(self._ranks[-1])

    def quantile(self, shares: Floats) -> Floats:
        return self.values[np.searchsorted(self._ranks[1:], shares.clip(0, 1) * self.size)]

    def below(self, points: Floats) -> Ints:
        """Return how many samples lie below each point."""
        return self._ranks[np.searchsorted(self.values, points)]

    def counted(self, edges: Floats) -> Ints:
        """Return the samples in each cell, the two open ones included."""
        return np.diff(self.below(edges), prepend=0, append=self.size)

    @cached_property
    def step(self) -> float:
        """The usual distance to the next value: the step of rounded samples, and otherwise almost 0."""
        gaps = np.diff(self.values, prepend=-np.inf, append=np.inf)
        nearest = np.minimum(gaps[:-1], gaps[1:])
        return float(np.quantile(nearest, 0.5, weights=self.repeats, method="inverted_cdf"))

    @cached_property
    def edges(self) -> Floats:
        outermost = min(OUTERMOST, self.size // 50)
        tail = np.geomspace(outermost, max(self.size / EQUAL_CELLS, outermost), 25)
        body = np.linspace(tail[-1], self.size - tail[-1], EQUAL_CELLS - 1)
        ranks = np.round(np.concatenate([tail, body, self.size - tail]))
        above = np.unique(np.searchsorted(self._ranks, ranks).clip(1, len(self.values) - 1))
        return (self.values[above - 1] + self.values[above]) / 2

    @cached_property
    def counts(self) -> Ints:
        return self.counted(self.edges)

    def snapped(self, points: Floats) -> Floats:
        """Move each point that lies beside a repeated value to where rounding parts that from the next."""
        values = np.concatenate([self.values[:1] - self.step, self.values, self.values[-1:] + self.step])
        is_repeated = np.pad(self.repeats > 1, 1)
        above = np.searchsorted(values, points).clip(1, len(values) - 1)
        left, right = values[above - 1], values[above]
        is_rounded = (is_repeated[above - 1] | is_repeated[above]) & (left < points) & (points <= right)
        return np.unique(np.where(is_rounded, (left + right) / 2, points))
