"""The law of one LLR under one label, with its mean and its error budget.

The label -1 is treated as the label +1 of the mirrored noise, so an error is always a sum at or below 0.

The mean is of order mu^2 where the values are of order mu, so summing them loses every digit at large d. But
a likelihood ratio has E exp(-L) = 1. So E L, the Kullback-Leibler divergence, is also the mean of
exp(-L) - 1 + L, a function that is never negative and whose values cannot cancel.

For standard normal noise and mu = 1e-50 the mean is 2 mu^2 = 2e-100. The identity gives it to 15 digits,
where summing the values gives rounding errors of about 1e-66.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from numerics.arrays import Floats
from numerics.estimates import OutOfReach
from numerics.l0.finite_d.audit import audited_tables
from numerics.l0.finite_d.error_budget import ROUNDING, ErrorBudget
from numerics.l0.finite_d.measure import Measure, Panels, from_panels
from numerics.l0.finite_d.remainders import exp_remainder
from numerics.l0.finite_d.tabulation import Cells
from numerics.noise import Noise


@dataclass(frozen=True, eq=False)
class Law:
    """The `finite` values, the mass at +infinity, and E[L; L finite], each with its error."""

    finite: Measure
    error_budget: ErrorBudget
    mean: float
    mean_error: float
    infinite: float = 0.0
    infinite_error: float = 0.0

    def excess(self, levels: Floats) -> tuple[Floats, Floats]:
        """Return the integral of (p+ - e^level p-)+, and the rate at which it falls with the level."""
        excess, rate = self.finite.beyond(levels, lambda gap: -np.expm1(-gap), lambda gap: np.exp(-gap))
        return excess + self.infinite, rate

    def capped(self, cap: float) -> "Law":
        """Return the law in which the values from `cap` on count as infinite."""
        finite, budget = self.finite.split(-math.inf, cap)[1], self.error_budget
        mass, excess = np.ravel(self.finite.beyond(np.array([cap]), np.ones_like, lambda gap: gap)).tolist()
        below = budget.clipped(-math.inf, cap, budget.value_error * (budget.lows < cap))
        mass_error = float(budget.mass_error @ (budget.highs > cap))
        summed = finite.total, below.in_sum()
        lost_error = float(budget.in_excess(np.array([cap]), np.ones(1))[0]) + cap * mass_error
        by_difference = self.mean - excess - cap * mass, self.mean_error + lost_error
        mean = min(summed, by_difference, key=lambda pair: pair[1])
        return Law(finite, below, *mean, self.infinite + mass, self.infinite_error + mass_error)

    def excess_error(self, level: float) -> float:
        budget = self.error_budget
        gap = np.maximum(budget.highs - level, 0)
        slope = np.exp(np.minimum(level - budget.lows, 0)) * (gap > 0)
        finite_error = budget.masses * budget.value_error @ slope - budget.mass_error @ np.expm1(-gap)
        return float(finite_error) + self.infinite_error


@dataclass(frozen=True, eq=False)
class Labels:
    """The law of the LLR under the label +1, and of its negative under -1: one object, if they are equal."""

    plus: Law
    minus: Law

    @property
    def symmetric(self) -> bool:
        return self.plus is self.minus

    @property
    def distinct(self) -> int:
        """How many labels need a computation of their own."""
        return 1 if self.symmetric else 2

    @cached_property
    def sketched(self) -> "Labels":
        """The same laws, but for an oscillating score, which is dear to follow, only their nodes."""
        laws = [self.plus, self.minus][: self.distinct]
        if len(self.plus.finite.panels) > 200:
            laws = [replace(law, finite=law.finite.discrete()) for law in laws]
        return Labels(laws[0], laws[-1])

    @cached_property
    def total_variation(self) -> float:
        return min(float(self.plus.excess(np.zeros(1))[0][0]), 1.0)


def labels_at(noise: Noise, c: float, d: int) -> Labels:
    return tabulate_labels(noise, c / math.sqrt(d), float(d))


@lru_cache(maxsize=128)
def tabulate_labels(noise: Noise, mu: float, d: float) -> Labels:
    """Return both laws at the shift mu, accurate enough for sums of d terms."""
    if not 1e-120 < mu / noise.width < 1e120:
        raise OutOfReach("the shift and the density's width are too far apart for floating point")
    plus, minus = audited_tables(noise, mu, d)
    if plus is minus:
        law = _law(plus, plus)
        return Labels(law, law)
    return Labels(_law(plus, minus), _law(minus, plus))


def _law(cells: Cells, other: Cells) -> Law:
    finite = cells[~cells.infinite]
    measure = from_panels(Panels(finite.values, finite.density), finite.value_error)
    infinite, infinite_error = _infinite_mass(cells)

    # The readings that only the other label can give are missing from E exp(-L).
    unseen, unseen_error = _infinite_mass(other)
    missing_error = 0.0 if other is cells else infinite_error + unseen_error
    mean = mean_of(measure, finite.error_budget, unseen - infinite, missing_error)
    return Law(measure, finite.error_budget, *mean, infinite, infinite_error)


def mean_of(
    measure: Measure, budget: ErrorBudget, missing: float, missing_error: float, residual: float = 0
) -> tuple[float, float]:
    """Return the integral of L and its error, given that the integral of 1 - exp(-L) is `missing`.

    That is so for the true law. The measure may miss it by `residual`, if it was made by solving for levels.
    """
    summed = measure.total, budget.in_sum() + residual
    divergence = measure.integral(lambda value: exp_remainder(-value))
    by_identity = divergence + missing, float(budget.in_divergence().sum()) + missing_error
    if summed[1] <= by_identity[1]:
        return summed
    # The identity fails when the labels are so far apart that these panels miss the other label's mass.
    gap = abs(by_identity[0] - summed[0])
    if gap <= 2 * summed[1] or max(measure.top, -measure.bottom) < 1e-3:
        return by_identity
    # A small gap may as well be the fault of the sum.
    return summed[0], max(summed[1], gap if gap <= 100 * summed[1] else 0)


def _infinite_mass(cells: Cells) -> tuple[float, float]:
    mass = float(cells.masses[cells.infinite].sum())
    return mass, float(cells.mass_error[cells.infinite].sum()) + ROUNDING * mass
