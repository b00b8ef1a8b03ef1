"""A classifier made ready for real readings, some of which may be no number at all."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from numerics.arrays import Floats, Ints
from numerics.l0 import classifiers, radii
from numerics.l0.classifiers import Levels
from numerics.noise import Noise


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
        lost = ~np.isfinite(x)
        with np.errstate(over="ignore"):
            llr = self.noise.log_ratio(np.where(lost, self.noise.centre, x), self.mu).clip(*self.levels)
        llr[lost] = 0
        statistic = classifiers.tsum(llr, self.truncation)
        label = classifiers.label_of(statistic)
        radius = radii.radius(llr, label, self.truncation, self.levels, lost)
        return Decisions(label, statistic, radius, lost.sum(axis=1))
