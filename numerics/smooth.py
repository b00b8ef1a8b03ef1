"""One smooth branch of a log-density, from the chords of its formula.

A formula can fail where its function is well: z/sinh(z) at 0, and sqrt(1 + z^2) at 1e200. Such a point gets
the value of a neighbour at which the formula works, so that no number is ever answered with NaN.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from numerics.arrays import Floats, Function
from numerics.chords import Formula, Numbers

HOLE = 1e-8
"""How near, in widths, a removable singularity may be approached: nearer, rounding costs more than moving."""

_UNDERFLOW = -np.finfo(float).max
"""Stands for psi = -inf, the one infinity that needs no mending."""


@dataclass(frozen=True, eq=False)
class Smooth:
    """psi is `heights` at `bases` and monotone between them. `holes` are its removable singularities."""

    formula: Formula
    bases: Floats
    heights: Floats
    holes: tuple[float, ...]
    unit: float

    def psi(self, points: Floats) -> Floats:
        values = self._mended(self._descent, np.float64(0), points)
        return np.where(values == _UNDERFLOW, -np.inf, values)

    def fall(self, h: Numbers, points: Floats) -> Floats:
        """Return (psi(z) - psi(z + h))/h."""
        radius = HOLE * self.unit
        for hole in self.holes:
            inside = (abs(points - hole) < 2 * radius) & (abs(h) < radius)
            points = np.where(inside, hole + np.copysign(2 * radius, points - hole), points)
        return self._mended(lambda h, z: np.zeros_like(z) - self.formula(z, h).slope, h, points)

    def secant(self, h: float) -> Function:
        return partial(self.fall, np.float64(h))

    def _descent(self, _: Numbers, points: Floats) -> Floats:
        """Follow the chord down from the higher of the two bases beside each point."""
        right = np.searchsorted(self.bases, points)
        left, right = np.maximum(right - 1, 0), np.minimum(right, len(self.bases) - 1)
        higher = np.where(self.heights[left] >= self.heights[right], left, right)
        step = points - self.bases[higher]
        rise = np.where(step == 0, 0, self.formula(self.bases[higher], step).rise)
        return np.maximum(self.heights[higher] + rise, _UNDERFLOW)

    def _mended(self, function: Callable[[Numbers, Floats], Floats], h: Numbers, points: Floats) -> Floats:
        """Where the formula gives 0/0, step aside; where a part of it overflows, move inwards."""
        values = function(h, points)
        bad = np.flatnonzero(~np.isfinite(values) & ~np.isnan(points))
        moved, far = np.nan_to_num(points[bad]), abs(self.bases).max() + 8 * self.unit
        for attempt in range(100):
            if not bad.size:
                break
            inwards = np.sign(moved) * abs(moved) ** 0.9 * self.unit**0.1
            aside = moved - 1e-15 * 1.3**attempt * (moved + np.copysign(self.unit, moved))
            moved = np.where((abs(moved) > far) & (attempt > 0), inwards, aside)
            values[bad] = function(h[bad] if np.ndim(h) else h, moved)
            still = ~np.isfinite(values[bad])
            bad, moved = bad[still], moved[still]
        return values
