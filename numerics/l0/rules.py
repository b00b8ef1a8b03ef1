"""A classifier made ready for real readings, some of which may be no number at all."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from numerics.arrays import Floats, Ints
from numerics.l0 import classifiers, radii
from numerics.l0.classifiers import Levels
from numerics.noise import Noise
from numerics.tables import Table

_NOTHING = 1e-12
"""An LLR below this share of a typical one is rounding."""


class Decisions(NamedTuple):
    """One entry for each row. `missing` counts its readings that are NaN or infinite."""

    label: Ints
    statistic: Floats
    radius: Ints
    missing: Ints


@dataclass(frozen=True)
class Rule:
    """The sign of TSum_`truncation` of the LLRs, each first clipped to `levels`.

    Both levels must be within the LLR's range, which `attacks.extremes` gives: they are then also the worst
    that a changed reading can add. The range itself clips nothing.
    """

    noise: Noise
    mu: float
    levels: Levels
    truncation: int = 0

    def decide(self, x: Floats) -> Decisions:
        """Classify rows of readings. One that is no number has the LLR 0."""
        llr, lost = self._log_ratios(x), ~np.isfinite(x)
        llr.clip(*self.levels, out=llr)
        # A reading midway between the labels has the LLR 0, whichever way the arithmetic rounds.
        llr[lost | (abs(llr) < _NOTHING * min(self.mu / self.noise.width, 1))] = 0
        statistic = classifiers.tsum(llr, self.truncation)
        label = classifiers.label_of(statistic)
        radius = radii.radius(llr, label, self.truncation, self.levels, lost)
        return Decisions(label, statistic, radius, np.count_nonzero(lost, axis=1))

    def _log_ratios(self, x: Floats) -> Floats:
        """Read most LLRs from a table, which is faster than parsing the readings, and compute the rest."""
        table, start, length = self._table
        with np.errstate(over="ignore"):
            llr = np.subtract(x, self.noise.centre).reshape(-1)
            llr -= start
            llr /= length
            np.fmin(np.fmax(llr, 0, out=llr), 1 - 2.0**-53, out=llr)
            places, _ = table.interpolate(llr)
            rest = np.nan_to_num(x.reshape(-1)[places], nan=0, posinf=0, neginf=0)
            llr[places] = self.noise.log_ratio(rest, self.mu)
        return llr.reshape(x.shape)

    @cached_property
    def _table(self) -> tuple[Table, float, float]:
        """The LLR to 12 digits where most centred readings fall, and where that starts and how long it is."""
        noise, margin = self.noise, self.mu + 8 * self.noise.width
        start, length = noise.turns[0] - margin, noise.turns[-1] - noise.turns[0] + 2 * margin
        secant = noise.secant(2 * self.mu)

        def llr(u: Floats) -> Floats:
            with np.errstate(over="ignore"):
                return classifiers.saturated(2 * self.mu * secant(start + length * u - self.mu))

        def rounding(u: Floats) -> Floats:
            return np.full_like(u, _NOTHING / 100 * min(self.mu / noise.width, 1))

        edges = np.array([-np.inf, np.inf, *noise.kinks, *noise.support]) + np.array([[-self.mu], [self.mu]])
        return Table(llr, rounding, (edges.ravel() - start) / length, tolerance=1e-10), start, length
