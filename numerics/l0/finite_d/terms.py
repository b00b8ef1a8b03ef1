"""The terms that are left when the largest of d LLRs are dropped, and sums of them.

Given that a mass u lies above the smallest value dropped, the others are independent draws from the lowest
1 - u of the law. If t is the level there, their total is E L - u t - E(L - t)+. That is stationary in t, so
a level known only to rounding does no harm, and an atom at t needs no special case.

This conditioning on an order statistic is how Stigler treats the trimmed mean (Annals of Statistics, 1973;
not consulted). For a normal L of mean 0.0002 and deviation 0.02, and u = 0.1, the level is t = 0.02583 and
E(L - t)+ = 0.00095. The terms that are left then have the mean -0.00333/0.9 = -0.0037.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from numerics.arrays import Floats, Ints
from numerics.l0.finite_d.error_budget import ROUNDING
from numerics.l0.finite_d.measure import Measure
from numerics.l0.finite_d.ratio import Law


@dataclass(frozen=True, eq=False)
class Terms:
    """Several laws, one in each row: `law` below a level, and `rests` at it, making up `masses` in all."""

    law: Law
    levels: Floats
    rests: Floats
    masses: Floats
    means: Floats
    mean_errors: Floats

    @cached_property
    def panel_weights(self) -> Floats:
        return self.law.finite.panels.weights_below(self.levels) / self.masses[:, None, None]

    @cached_property
    def atoms(self) -> tuple[Floats, Floats]:
        """The values of the atoms, the levels among them, and their probabilities in each row."""
        finite = self.law.finite
        count = np.searchsorted(finite.atoms, self.levels.max())
        levels = np.unique(self.levels)
        places = np.searchsorted(finite.atoms[:count], levels)
        new = np.searchsorted(finite.atoms[:count], levels, "right") == places
        values = np.concatenate([finite.atoms[:count], levels[new]])
        shares = np.concatenate([finite.shares[:count], np.zeros(values.size - count)])
        level = self.levels[:, None]
        weights = np.where(values == level, self.rests[:, None], shares * (values < level))
        return values, weights / self.masses[:, None]

    @cached_property
    def rule(self) -> tuple[Floats, Floats]:
        """All the nodes less each row's mean, and their weights in each row."""
        values = np.concatenate([self.law.finite.panels.values.ravel(), self.atoms[0]])
        weights = np.concatenate([self.panel_weights.reshape(self.levels.size, -1), self.atoms[1]], axis=1)
        return values - self.means[:, None], weights

    @cached_property
    def deviations(self) -> Floats:
        centred, weights = self.rule
        variances = np.vecdot(weights * centred, centred)
        return np.where(variances > (1e-13 * self.means) ** 2, np.sqrt(abs(variances)), 0)

    @cached_property
    def units(self) -> Floats:
        """What to divide by to standardise: the deviation, or infinity for a constant."""
        return np.where(self.deviations, self.deviations, np.inf)

    def shape_errors(self, count: float) -> Floats:
        """How far the table's errors can move a probability for a sum of `count` terms."""
        return self.law.error_budget.in_shape(self.levels, self.means, self.units, count) / self.masses

    @cached_property
    def third_moments(self) -> tuple[Floats, Floats]:
        """The standardised third moments, signed and absolute, and 0 for a constant."""
        centred, weights = self.rule
        standard = centred * (1 / self.units[:, None])
        squares = weights * standard * standard
        return np.vecdot(squares, standard), np.vecdot(squares, np.abs(standard, out=standard))


@lru_cache(maxsize=8)
def whole(law: Law) -> Terms:
    """Return the finite part of a law: one object, so that its moments are found once."""
    finite = law.finite
    rest = finite.shares[finite.atoms == finite.top].sum()
    row = finite.top, rest, finite.mass, law.mean / finite.mass, law.mean_error / finite.mass
    return Terms(law, *(np.array([value]) for value in row))


def lowest(law: Law, above: Floats, below: Floats) -> Terms:
    """Return the parts of mass `below` that lie under the masses `above`. The smaller sets the level."""
    slack = ROUNDING + min(whole(law).shape_errors(np.inf)[0] / 100, 1e-7)
    if 2 * np.count_nonzero(above <= 0.5) > above.size:
        above = np.maximum(above - law.infinite, 0)
        levels, reached, excess = _tail(law.finite, above, slack)
        totals = law.mean - above * levels - excess
        errors = law.mean_error + law.error_budget.in_excess(levels, above) + slack * above * abs(levels)
        rests = reached - above
    else:
        depths, reached, shortfall = _tail(law.finite.reflected, below, slack)
        levels, totals = -depths, -below * depths - shortfall
        errors = law.error_budget.reflected().in_excess(depths, below) + slack * below * abs(levels)
        rests = below - reached + (law.finite.atoms == levels[:, None]) @ law.finite.shares
    return Terms(law, levels, rests, below, totals / below, errors / below)


def _tail(measure: Measure, masses: Floats, slack: float) -> tuple[Floats, Floats, Floats]:
    """Return the level under each mass, the mass from that level on, and the mean excess over it."""
    levels = measure.level_under(masses, slack)
    reached, excess = measure.beyond(levels, np.ones_like, lambda gap: gap)
    # In a light panel that is not resolved, rounding can put far more mass above a level than was asked for.
    return levels, reached, np.minimum(excess, 2 * masses * (measure.top - levels))


@dataclass(frozen=True, eq=False)
class Sums:
    """Several sums: each of `counts` independent terms and a constant, with the mean `centres` ± `slack`.

    `terms` has a row for each sum, or one for all. A sum of exactly 0 counts as `tie` of an error.
    The inversion takes a standard exponential variable off a sum that is `softened`.
    """

    terms: Terms
    counts: Floats
    centres: Floats
    slack: Floats
    tie: float
    softened: bool = False

    @classmethod
    def of(cls, terms: Terms, count: float, offset: float, tie: float) -> "Sums":
        totals = count * terms.means
        slack = count * terms.mean_errors + ROUNDING * (abs(totals) + abs(offset))
        return cls(terms, np.full(totals.size, count), totals + offset, slack, tie)

    def __getitem__(self, rows: Ints) -> "Sums":
        """Return some of the sums, which must share one row of terms."""
        return Sums(self.terms, self.counts[rows], self.centres[rows], self.slack[rows], self.tie)

    @cached_property
    def deviations(self) -> Floats:
        return self.terms.deviations * np.sqrt(self.counts)

    @cached_property
    def scores(self) -> Floats:
        """How many standard deviations 0 lies above each mean. Infinite for a constant other than 0."""
        with np.errstate(all="ignore"):
            scores = -self.centres / self.deviations
        return np.where((self.deviations == 0) & (abs(self.centres) <= self.slack), 0, scores)

    @property
    def skewness(self) -> Floats:
        return self.terms.third_moments[0] / np.sqrt(np.maximum(self.counts, 1))

    @property
    def berry_esseen(self) -> Floats:
        """A bound on the distance from the normal distribution function, with Shevtsova's constant."""
        return np.minimum(0.4748 * self.terms.third_moments[1] / np.sqrt(np.maximum(self.counts, 1)), 1)
