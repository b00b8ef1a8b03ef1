"""The levels at which an LLR is clipped, and the law of what is left.

Each label's LLR is signed to favour that label, and each label has one level: B for +1, and -A for -1.
Huber's levels move a mass `rate` of either law until the likelihood ratio lies between e^A and e^B:

    integral of (p+ - e^B p-)+ = rate (1 + e^B).

The erasure levels remove that mass instead, which drops the factor 1 + e^B.

The levels are those of the least favourable pair for total variation in Huber (A robust version of the
probability ratio test, Annals of Mathematical Statistics, 1965; not consulted). For standard normal noise
with mu = 0.01 and the rate 0.002, B = -A = 0.009857. From the rate TV/2 = 0.00399 on there are no levels.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from numerics.arrays import Floats
from numerics.l0.finite_d.error_budget import ROUNDING, ErrorBudget
from numerics.l0.finite_d.measure import MET, Measure, descend
from numerics.l0.finite_d.ratio import Labels, Law, mean_of, tabulate_labels
from numerics.noise import Noise, require_noise


def huber_levels(noise: Noise, mu: float, rate: float) -> tuple[float, float] | None:
    """Return (A, B) in LLR units for the share `rate` = k/d, or None if the classifier is constant."""
    require_noise(noise)
    if rate == 0:
        return -math.inf, math.inf
    bands = huber_bands(tabulate_labels(noise, mu, max(1 / rate, 10.0)), rate)
    return None if bands is None else (bands[0].lower, bands[0].upper)


@dataclass(frozen=True, eq=False)
class Band:
    """One label's law, split at two levels."""

    law: Law
    lower: float
    upper: float

    @cached_property
    def _parts(self) -> tuple[float, Measure, float]:
        return self.law.finite.split(self.lower, self.upper)

    @property
    def below(self) -> float:
        return self._parts[0]

    @property
    def middle(self) -> Measure:
        return self._parts[1]

    @property
    def above(self) -> float:
        return self._parts[2] + self.law.infinite

    @cached_property
    def error_budget(self) -> ErrorBudget:
        """That of the clipped law. An error outside the band acts by moving the levels."""
        budget = self.law.error_budget
        value_error = budget.value_error * np.exp(np.minimum(self.upper - budget.lows, 0))
        outside = np.maximum(budget.highs - self.upper, self.lower - budget.lows).clip(0, 1)
        moved = budget.mass_error / budget.masses * outside
        return budget.clipped(self.lower, self.upper, value_error + moved)

    def clipped(self, erased: float = 0.0) -> Measure:
        """Return the law of the clipped LLR, less the mass `erased` at its top."""
        atoms = np.append(self.middle.atoms, [self.lower, self.upper])
        shares = np.append(self.middle.shares, [self.below, self.above - erased])
        return Measure.of(self.middle.panels, atoms, shares)

    def huber_law(self, rate: float) -> Law:
        """Return the law of the clipped LLR, which is an LLR's again once `rate` moves from top to bottom."""
        measure, missing = self.clipped(), rate * (math.expm1(-self.lower) - math.expm1(-self.upper))
        mean = mean_of(measure, self.error_budget, missing, ROUNDING * missing, 4 * MET * rate)
        return Law(measure, self.error_budget, *mean)

    def erased_law(self, rate: float) -> Law:
        """Return the law, of mass 1 - `rate`, of the LLR of a reading that is not erased."""
        measure = self.clipped(rate)
        return Law(measure, self.error_budget, *mean_of(measure, self.error_budget, 0.0, 0.0, 2 * MET * rate))


def huber_bands(labels: Labels, rate: float) -> tuple[Band, Band] | None:
    """Return each label's band, or None from rate = TV/2 on, where the two laws can be made equal."""
    if 2 * rate >= labels.total_variation * (1 - 1e-13):
        return None
    return _bands(labels, rate, moved=True)


def erasure_bands(labels: Labels, rate: float) -> tuple[Band, Band]:
    """Return each label's band, for a rate below TV and above the masses at infinity."""
    return _bands(labels, rate, moved=False)


def _bands(labels: Labels, rate: float, moved: bool) -> tuple[Band, Band]:
    upper = _level(labels.plus, rate, moved)
    if labels.symmetric:
        band = Band(labels.plus, -upper, upper)
        return band, band
    lower = -_level(labels.minus, rate, moved)
    return Band(labels.plus, lower, upper), Band(labels.minus, -upper, -lower)


def _level(law: Law, rate: float, moved: bool) -> float:
    def falling(levels: Floats, _: Floats) -> tuple[Floats, Floats]:
        excess, slope = law.excess(levels)
        if not moved:
            return excess, slope
        share = 1 / (1 + np.exp(levels))
        return excess * share, (slope + excess * (1 - share)) * share

    if law.finite.top <= 0:
        return math.log(law.infinite / rate - 1)
    top = law.finite.top
    if moved:
        top = -math.log(rate) if law.infinite else min(top, -math.log(rate))
    # For small LLRs the excess is the area under the tail.
    start = np.interp([(1 + moved) * rate - law.infinite], *law.finite.areas)
    return float(descend(falling, np.array([rate]), 0.0, top, start)[0])
