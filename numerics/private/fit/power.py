"""Power by formula, when the totals of the reports are close to normal.

One round: the statistic is then a quadratic form in a normal vector, whose covariance is a diagonal matrix
less one of rank one. It is matched, by its mean, its variance and the skewness of its central part, to a
scaled non-central chi-square, which is exact if the covariance is a multiple of a projection.

Two rounds: given the weights, the second round's count is normal with a mean that is linear in them. The two
weights that matter most are integrated over, being far from normal once clipped. The rest add up to a normal
variable, corrected for its skewness by Edgeworth's first term.

`is_reliable` says where this holds. Elsewhere the formula is only the starting point of a simulation.
"""

import math
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.special import chdtri, chndtr, ndtr, ndtri

from numerics.arrays import Floats
from numerics.private.channels import KAry
from numerics.private.fit.procedures import OneRound, Procedure, TwoRounds

Curve: TypeAlias = Callable[[float], float]
"""Power as a function of the number of users."""

_TINY = 1e-30
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(16)


def power_curve(test: Procedure, p: Floats, level: float) -> Curve:
    """Return the power of the test against p."""
    share = level / test.parts
    bulk = _one_round(test, p, share) if isinstance(test, OneRound) else _two_rounds(test, p, share)
    if not test.tail_apart:
        return bulk
    tail = _tail(test, p, share)
    return lambda users: 1 - (1 - bulk(users)) * (1 - tail(users))


def is_reliable(test: Procedure, users: int) -> bool:
    """Whether every total is large, and the channel's noise hides the correlation between the cells."""
    first = test.rounds(users)[0]
    if isinstance(test.channel, KAry):
        return users >= 10_000 and first * test.channel.mean(test.p0).min() >= 30
    noise = test.channel.noise
    return users >= 10_000 and first * noise >= 30 and test.p0.max() <= max(noise, 0.05)


class _Form(NamedTuple):
    """n times the statistic is about `offset` + n `signal`, with the variance 2 a^2 nu + 4 n `cross`."""

    offset: float
    a: float
    nu: float
    signal: float
    cross: float


def _form(test: OneRound, p: Floats) -> _Form:
    if isinstance(test.channel, KAry):
        q0, q = test.channel.mean(test.p0), test.channel.mean(p)
        diagonal, v, shift = q / q0, q / np.sqrt(q0), (1 - test.channel.blur) * (p - test.p0) / np.sqrt(q0)
        offset = diagonal.sum() - v @ v
    else:
        v, shift = p[test.bulk], (p - test.p0)[test.bulk]
        diagonal, offset = v + test.channel.noise, 0.0
    length, once, twice = v @ v, diagonal @ v**2, diagonal**2 @ v**2
    squares = max(float(diagonal @ diagonal - 2 * once + length**2), _TINY)
    cubes = max(float(diagonal**2 @ diagonal - 3 * twice + 3 * length * once - length**3), _TINY**1.5)
    a, cross = cubes / squares, float(diagonal @ shift**2 - (v @ shift) ** 2)
    return _Form(offset, a, squares / a**2, float(shift @ shift), max(cross, 0))


def _one_round(test: OneRound, p: Floats, level: float) -> Curve:
    null, form = _form(test, test.p0), _form(test, p)
    critical = null.offset + null.a * (chdtri(null.nu, level) - null.nu)

    def power(users: float) -> float:
        centrality = users * form.cross / form.a**2
        excess = (critical - form.offset - users * form.signal) / form.a
        if form.nu + centrality > 1e6:
            return float(ndtr(-excess / math.sqrt(2 * form.nu + 4 * centrality)))
        return 1 - float(chndtr(max(excess + form.nu + centrality, 0), form.nu, centrality))

    return power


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


def _tail(test: Procedure, p: Floats, level: float) -> Curve:
    assert not isinstance(test.channel, KAry)
    null, other = (math.sqrt(test.channel.noise + mass * (1 - mass) + _TINY) for mass in (test.p0[-1], p[-1]))
    share, excess = 1 if isinstance(test, OneRound) else 1 / 2, p[-1] - test.p0[-1]
    return lambda users: float(ndtr((excess * math.sqrt(share * users) + ndtri(level) * null) / other))
