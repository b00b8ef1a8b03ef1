"""Power by formula, when the totals of the reports are close to normal.

One round: the statistic is then a quadratic form in a normal vector, whose covariance is a diagonal matrix
less one of rank one. It is matched, by its mean, its variance and the skewness of its central part, to a
scaled non-central chi-square, which is exact if the covariance is a multiple of a projection.

Two rounds: given the weights, the second round's count is normal with a mean that is linear in them. The two
weights that matter most are integrated over, being far from normal once clipped. The rest add up to a normal
variable, corrected for its skewness by Edgeworth's first term.

Public coins: over the coins, what a half sees of a change is close to normal, and so is each group's count.
The statistic is then a multiple of a central chi-square. A change of few cells has lighter tails than that,
and a bit that is no fair coin has less noise, so the formula errs on the safe side.

`Approximation` is the power as a function of a few sums over the cells, quick enough to be minimised over all
alternatives. For one round it is the formula itself. For two it takes every weight's effect to be normal.

`is_reliable` says where this holds. Elsewhere the formula is only the starting point of a simulation.

The match is in the manner of Liu, Tang and Zhang (Computational Statistics and Data Analysis, 2009; not
consulted). Take 20,000 k-ary reports at alpha = 1, four equally likely cells, and a change of ±0.025 in each.
At the level 0.05 the formula gives the power 0.9598. The textbook chi-square, with 3 degrees of freedom and
the noncentrality 18.06, gives 0.9597.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.special import chdtrc, chdtri, chndtr, ndtr, ndtri

from numerics.arrays import Floats
from numerics.private.channels import KAry
from numerics.private.fit.procedures import OneRound, Procedure, PublicCoins, TwoRounds
from numerics.private.fit.public_coins import GROUPS
from numerics.private.response import RandomisedResponse

Curve: TypeAlias = Callable[[float], float]
"""Power as a function of the number of users."""

_TINY = 1e-30
"""Keeps a variance above 0 for an empty cell and a channel without noise. It is too small to show otherwise.
"""
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(16)
"""A Gauss rule for a normal density within 5 deviations. Its error is far below the formula's own."""


def power_curve(test: Procedure, p: Floats, level: float) -> Curve:
    """Return the power of the test against p."""
    share, change = level / test.parts, p - test.p0
    if isinstance(test, PublicCoins):
        return lambda users: float(_random_halves(test, change @ change, users, level))
    bulk = _quadratic(test, change, share) if isinstance(test, OneRound) else _two_rounds(test, p, share)
    if not test.tail_apart:
        return bulk
    return lambda users: float(_with_tail(test, np.array(bulk(users)), change[-1], users, share))


def variances(test: Procedure, p0: Floats) -> Floats:
    """Return, up to a factor, what the test's noncentrality divides the squared change of each cell by."""
    if isinstance(test.channel, KAry):
        return test.channel.mean(p0)
    if not isinstance(test, TwoRounds):
        return np.ones_like(p0)
    return np.sqrt(test.channel.noise + p0 * (1 - p0) + _TINY)  # a clipped weight's mean is about change/this


@dataclass(frozen=True, eq=False)
class Approximation:
    """The power at changes of p0, a row each. A column stands for `counts` cells that have the mass `p0`."""

    test: Procedure
    p0: Floats
    counts: Floats
    users: float
    level: float

    def __call__(self, changes: Floats) -> Floats:
        return self._of_sums(self._terms(changes) @ self.counts, changes[:, -1])

    def gradient(self, changes: Floats) -> Floats:
        """Return the derivative of the power in the change of one cell of each column."""
        # A smaller step would magnify the last digits of the power, which vary between libraries.
        step = 1e-3 * np.abs(changes).max(axis=1, keepdims=True)
        terms = self._terms(changes)
        sums = terms @ self.counts
        moved = sums[..., None] + self._terms(changes + step) - terms
        tails = changes[:, -1:] + step * (np.arange(len(self.p0)) == len(self.p0) - 1)
        return (self._of_sums(moved, tails) - self._of_sums(sums, changes[:, -1])[:, None]) / step

    def _terms(self, changes: Floats) -> Floats:
        if isinstance(self.test, PublicCoins):
            return changes[None] ** 2
        if isinstance(self.test, OneRound):
            terms = _terms(self.test, self.p0, changes)
        else:
            terms = _weight_terms(self.test, self.p0, changes, self.users)
        if self.test.tail_apart:
            terms[..., -1] = 0
        return terms

    def _of_sums(self, sums: Floats, tail_change: Floats) -> Floats:
        test, share = self.test, self.level / self.test.parts
        if isinstance(test, PublicCoins):
            return _random_halves(test, sums[0], self.users, share)
        if isinstance(test, OneRound):
            null = _form(test, self._terms(np.zeros_like(self.p0)) @ self.counts)
            bulk = _one_round(null, _form(test, sums), self.users, share)
        else:
            bulk = _normal_weights(test, sums, self.users, share)
        return _with_tail(test, bulk, tail_change, self.users, share) if test.tail_apart else bulk


def is_reliable(test: Procedure, users: int) -> bool:
    """Whether every total is large, and the channel's noise hides the correlation between the cells."""
    first = test.rounds(users)[0]
    if isinstance(test.channel, KAry):
        return users >= 10_000 and first * test.channel.mean(test.p0).min() >= 30
    if isinstance(test, PublicCoins):
        return users >= 2000 and _is_nearly_fair(test.channel, test.p0)  # its formula allows for whole counts
    if isinstance(test, TwoRounds) and not _is_nearly_fair(test.second, test.p0):
        return False
    noise = test.channel.noise
    return users >= 10_000 and first * noise >= 30 and test.p0.max() <= max(noise, 0.05)


def _is_nearly_fair(bit: RandomisedResponse, p0: Floats) -> bool:
    """The formulas take a user's one bit to be a fair coin. Past this bound, that wastes 8% of the users."""
    return bool(bit.contraction**2 * (p0 @ p0) <= 0.1)


class _Form(NamedTuple):
    """n times the statistic is about `offset` + n `signal`, with the variance 2 a^2 nu + 4 n `cross`."""

    offset: Floats
    a: Floats
    nu: Floats
    signal: Floats
    cross: Floats


def _terms(test: OneRound, p0: Floats, change: Floats) -> Floats:
    """Return what each cell adds to the sums of `_form`, which are on the first axis.

    One user's standardised report has the mean `shift`, and the covariance diag(`diagonal`) - v v'.
    """
    if isinstance(test.channel, KAry):
        q0, q = test.channel.mean(p0), test.channel.mean(np.maximum(p0 + change, 0))
        diagonal, v, shift = q / q0, q / np.sqrt(q0), (1 - test.channel.blur) * change / np.sqrt(q0)
    else:
        v, shift = p0 + change, change
        diagonal = test.channel.slope * v + test.channel.noise
    d2, v2, s2 = diagonal**2, v**2, shift**2
    return np.stack((d2, d2 * diagonal, v2, diagonal * v2, d2 * v2, s2, diagonal * s2, v * shift))


def _form(test: OneRound, sums: Floats) -> _Form:
    d2, d3, length, once, twice, signal, weighted, along = sums
    squares = np.maximum(d2 - 2 * once + length**2, _TINY)
    cubes = np.maximum(d3 - 3 * twice + 3 * length * once - length**3, _TINY**1.5)
    offset = -length if isinstance(test.channel, KAry) else np.zeros_like(length)
    a = cubes / squares
    return _Form(offset, a, squares / a**2, signal, np.maximum(weighted - along**2, 0))


def _one_round(null: _Form, form: _Form, users: float, level: float) -> Floats:
    critical = null.offset + null.a * (chdtri(null.nu, level) - null.nu)
    centrality = users * form.cross / form.a**2
    excess = (critical - form.offset - users * form.signal) / form.a
    normal = form.nu + centrality > 1e6  # the series of the chi-square would be slow, and add nothing
    x, nu = np.maximum(excess + form.nu + centrality, 0), form.nu
    skewed = 1 - chndtr(*(np.where(normal, 1, argument) for argument in (x, nu, centrality)))
    return np.where(normal, ndtr(-excess / np.sqrt(2 * nu + 4 * centrality)), skewed)


def _quadratic(test: OneRound, change: Floats, level: float) -> Curve:
    sums = (_terms(test, test.p0, d)[:, test.bulk].sum(axis=1) for d in (0 * change, change))
    null, form = (_form(test, each) for each in sums)
    return lambda users: float(_one_round(null, form, users, level))


def _random_halves(test: PublicCoins, square: Floats, users: float, level: float) -> Floats:
    """Return the power against a change of this squared length."""
    size = users / GROUPS
    variance = 1 + size * test.channel.contraction**2 * square  # of a group's standardised count
    # The test takes one report off each group's deviation, and so up to this off their length.
    critical = (math.sqrt(chdtri(GROUPS, level)) + 2 * math.sqrt(GROUPS / size)) ** 2
    return chdtrc(GROUPS, critical / variance)


def _weight_terms(test: TwoRounds, p0: Floats, change: Floats, users: float) -> Floats:
    """Return what each cell adds to the mean and the variance of w . change, w . p0 and w . p."""
    p = np.clip(p0 + change, 0, 1)
    spread = test.alpha * np.sqrt(test.channel.noise + p * (1 - p) + _TINY)
    mean, variance = _clipped_moments(test.alpha * math.sqrt(users / 2) * change, spread)
    return np.stack([term for x in (change, p0, p) for term in (x * mean, x**2 * variance)])


def _normal_weights(test: TwoRounds, sums: Floats, users: float, level: float) -> Floats:
    contraction, root = test.second.contraction, math.sqrt(users / 2)
    # The variance of a second-round sign, under p0 and under p.
    null, other = (np.maximum(1 - contraction**2 * (sums[i] ** 2 + sums[i + 1]), 1e-3) for i in (2, 4))
    excess = contraction * root * sums[0] + ndtri(level) * np.sqrt(null) - 1 / root
    return ndtr(excess / np.sqrt(other + (contraction * root) ** 2 * sums[1]))


def _two_rounds(test: TwoRounds, p: Floats, level: float) -> Curve:
    shift, inside = (p - test.p0)[test.bulk], p[test.bulk]
    spread = test.alpha * np.sqrt(test.channel.noise + inside * (1 - inside) + _TINY)
    z = -float(ndtri(level))

    def power(users: float) -> float:
        root = math.sqrt(users / 2)
        centre = test.alpha * root * shift  # of each weight before it is clipped
        pull = test.second.contraction * root * shift  # of each weight on the standardised count
        mean, variance = _clipped_moments(centre, spread)
        order = np.argsort(-(pull**2) * variance, kind="stable")
        leading, rest = order[:32], order[2:]
        values, chances = _clipped_law(centre[leading], spread[leading])
        values *= pull[leading, None]
        third = np.sum(chances[2:] * (values[2:] - (pull * mean)[leading[2:], None]) ** 3)
        scale = math.sqrt(1 + pull[rest] ** 2 @ variance[rest])
        # The threshold is a whole count, which wastes half a count on average.
        x = (reduce(np.add.outer, values[:2]) + pull[rest] @ mean[rest] - z - 1 / root) / scale
        given = ndtr(x) + third / scale**3 / 6 * (x**2 - 1) * _normal(x)
        return min(max(float(np.sum(reduce(np.multiply.outer, chances[:2]) * given)), 0.0), 1.0)

    return power


def _normal(x: Floats) -> Floats:
    return np.exp(-(x**2) / 2) / math.sqrt(2 * math.pi)


def _clipped_law(centre: Floats, spread: Floats) -> tuple[Floats, Floats]:
    """Return a row of values and one of chances for each normal variable clipped to [-1, 1]."""
    low, high = (np.clip((end - centre) / spread, -5, 5)[:, None] for end in (-1, 1))
    nodes = (high + low) / 2 + (high - low) / 2 * _NODES
    values = centre[:, None] + spread[:, None] * np.hstack((low, nodes, high))
    chances = np.hstack((ndtr(low), (high - low) / 2 * _NODE_WEIGHTS * _normal(nodes), ndtr(-high)))
    return np.clip(values, -1, 1), chances / chances.sum(axis=1, keepdims=True)


def _clipped_moments(centre: Floats, spread: Floats) -> tuple[Floats, Floats]:
    """Return the mean and variance of a normal variable clipped to [-1, 1]."""
    low, high = np.clip((-1 - centre) / spread, -40, 40), np.clip((1 - centre) / spread, -40, 40)
    below, above = ndtr(low), ndtr(-high)
    at_low, at_high = _normal(low), _normal(high)
    inside = np.maximum(1 - below - above, 0)
    mean = above - below + centre * inside + spread * (at_low - at_high)
    edges = (centre - 1) * at_low - (centre + 1) * at_high
    square = above + below + (centre**2 + spread**2) * inside + spread * edges
    return mean, np.clip(square - mean**2, 0, 1)


def _with_tail(
    test: OneRound | TwoRounds, bulk: Floats, change: Floats, users: float, level: float
) -> Floats:
    """Return the power of the whole test, given that on B and the change in the tail cell."""
    assert not isinstance(test.channel, KAry)
    masses = test.p0[-1], np.clip(test.p0[-1] + change, 0, 1)
    null, other = (np.sqrt(test.channel.noise + mass * (1 - mass) + _TINY) for mass in masses)
    asked = users if isinstance(test, OneRound) else users / 2
    return 1 - (1 - bulk) * ndtr(-(change * math.sqrt(asked) + ndtri(level) * null) / other)
