"""A classifier made ready for real readings, some of which may be no number at all."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from numerics.arrays import Bools, Floats, Ints
from numerics.cubic_table import Table
from numerics.l0 import classifiers, radii
from numerics.l0.classifiers import CERTAIN, Levels
from numerics.noise import Noise

_NOTHING = 1e-12
"""An LLR below this share of a typical one is rounding: LLRs are computed to about 12 digits."""

_HUGE = 1e6
"""Where LLRs of this size cancel, a rest of 1e-5 is taken for a tie, so such rows are summed exactly."""

_OUTWEIGHED = 1e-10 * CERTAIN
"""No row has so many LLRs of this size that they add up to `CERTAIN`."""


class Decisions(NamedTuple):
    """One entry for each row. `missing` counts its readings that are NaN or infinite, or of unknown LLR."""

    label: Ints
    statistic: Floats
    radius: Ints
    missing: Ints

    def survives(self, k: int, d: int) -> Bools:
        """Say which labels no k changes can alter. One that survives all d of them survives any budget."""
        return self.radius >= min(k, d)


@dataclass(frozen=True)
class Rule:
    """The sign of TSum_`truncation` of the LLRs, each first clipped to `levels`.

    The levels are taken as the worst that a changed reading can add. The radii are exact if both are within
    the LLR's range, and lower bounds otherwise. The range itself clips nothing.
    """

    noise: Noise
    mu: float
    levels: Levels
    truncation: int = 0

    def decide(self, x: Floats) -> Decisions:
        """Classify rows of readings. One that is no number has the LLR 0."""
        llr = self._log_ratios(x)
        lost = ~np.isfinite(x) | np.isnan(llr)
        llr.clip(*self.levels, out=llr)
        # A reading midway between the labels has the LLR 0, whichever way the arithmetic rounds.
        llr[lost | (abs(llr) < _NOTHING * min(self.mu / self.noise.width, 1))] = 0
        statistic = classifiers.tsum(llr, self.truncation)
        if self.levels == (-CERTAIN, CERTAIN):
            self._settle_opposites(x, llr, statistic)
        label = classifiers.label_of(statistic)
        if max(map(abs, self.levels)) == CERTAIN:
            self._discount_capped(x, llr, label)
        radius = radii.radius(llr, label, self.truncation, self.levels, lost)
        missing = np.count_nonzero(lost, axis=1)
        return Decisions(label, statistic, np.where(missing, radius, np.maximum(radius, 0)), missing)

    def _settle_opposites(self, x: Floats, llr: Floats, statistic: Floats) -> None:
        """Sum exactly each row in which huge LLRs of both signs were capped or left a tie."""
        if self.noise.ratios is None or llr.max(initial=0) < _HUGE or llr.min(initial=0) > -_HUGE:
            return

        def keeps_both(size: float) -> Bools:
            return np.minimum((llr >= size).sum(axis=1), (llr <= -size).sum(axis=1)) > self.truncation

        for row in np.flatnonzero(keeps_both(CERTAIN) | (keeps_both(_HUGE) & (statistic == 0))):
            huge = abs(llr[row]) >= _HUGE
            part = self.noise.ratios.tsum(x[row, huge], self.noise.centre, self.mu, self.truncation)
            if not np.isnan(part):
                statistic[row] = classifiers.tsum(np.append(llr[row, ~huge], part), 0)

    def _discount_capped(self, x: Floats, llr: Floats, label: Ints) -> None:
        """Let no LLRs in the label's favour outweigh a capped one against it, whose size is unknown.

        A reading that only one label's support holds stays as it is, since nothing outweighs that.
        """
        if max(llr.max(initial=0), -llr.min(initial=0)) <= _OUTWEIGHED:
            return
        lower, upper = self.noise.centre + np.array(self.noise.support)
        possible = (lower + self.mu <= x) & (x <= upper - self.mu)
        np.copyto(llr, label[:, None] * _OUTWEIGHED, where=possible & (label[:, None] * llr > _OUTWEIGHED))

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

        def llr(u: Floats) -> Floats:
            return classifiers.saturated(noise.centred.log_ratio(start + length * u, self.mu))

        def rounding(u: Floats) -> Floats:
            return np.full_like(u, _NOTHING / 100 * min(self.mu / noise.width, 1))

        # A detail that is finer than a cell could pass between the points at which a cell is checked.
        details = np.array(noise.features.points)
        fine = np.flatnonzero(np.diff(details) < 1e-4 * length)
        marks = [-np.inf, np.inf, *noise.marks(), *details[fine], *details[fine + 1]]
        edges = np.array(marks) + np.array([[-self.mu], [self.mu]])
        # A mark on the border of two cells may show in both.
        rough = np.add.outer((edges.ravel() - start) / length, [-1e-5, 1e-5]).ravel()
        return Table(llr, rounding, rough, tolerance=1e-10), start, length
