"""Three ways for a user to report, privately, which of several cells holds their value.

Cells are numbered from 0. The tests read the reports only through their *totals*, one for each cell, so each
channel has two samplers: `respond` makes every user's report, and `draw_totals` draws the totals from their
exact law at a cost that does not depend on the number of users. Parameters are rounded towards privacy.

These are the seeded channels of the simulations, and no way to protect a real answer.

The Laplace channel is that of Berrett's slides (Hypothesis testing under local differential privacy, 2022).
Unary encoding is from Erlingsson, Pihur and Korolova (RAPPOR, 2014), its two flip probabilities from Wang,
Blocki, Li and Jha (Locally differentially private protocols for frequency estimation, 2017), and k-ary
randomised response from Kairouz, Oh and Viswanath (Extremal mechanisms for local differential privacy, 2014);
none was consulted.

At alpha = 1, Laplace noise adds the variance 8 to each indicator, and unary encoding 3.92. Among four cells,
a k-ary report is a random one with the probability 0.70.
"""

import math
import sys
from dataclasses import dataclass
from functools import partial
from typing import Self, TypeAlias

import numpy as np

from numerics.arrays import Bools, Floats, Function, Ints
from numerics.estimates import Estimate, Tally
from numerics.private.response import RandomisedResponse

Totals: TypeAlias = Floats | Ints

_OWN_SHARES = tuple(step / 32 for step in range(17))
"""Binary fractions, which a file holds exactly. Finer steps would save under 1% of the users."""


@dataclass(frozen=True)
class Laplace:
    """Each user sends the indicators of all cells, each plus `scale` times a standard Laplace variable."""

    scale: float

    @classmethod
    def at_level(cls, alpha: float) -> Self:
        return cls(2 / alpha * (1 + 4 * sys.float_info.epsilon))

    @property
    def noise(self) -> float:
        """The variance that the channel adds to one user's indicator."""
        return 2 * self.scale**2

    @property
    def slope(self) -> float:
        """A noisy indicator Z has the same mean square as noise + slope Z has mean."""
        return 1.0

    def respond(self, rng: np.random.Generator, values: Ints, cells: int) -> Floats:
        return _one_hot(values, cells) + rng.laplace(scale=self.scale, size=(len(values), cells))

    def totals(self, reports: Floats) -> Floats:
        return reports.sum(axis=0)

    def draw_totals(self, rng: np.random.Generator, p: Floats, users: int, trials: int) -> Floats:
        # A Laplace variable is a difference of exponentials, and a sum of exponentials is a gamma variable.
        size = (trials, len(p))
        noise = rng.standard_gamma(users, size) - rng.standard_gamma(users, size)
        return rng.multinomial(users, p, trials) + self.scale * noise

    def frequencies(self, totals: Totals, users: int) -> Floats:
        return totals / users


@dataclass(frozen=True)
class Unary:
    """Each user sends the indicators of all cells, each by randomised response.

    That of their own cell goes through `own`, and the rest through `other`. The two levels add up.
    """

    own: RandomisedResponse
    other: RandomisedResponse

    @classmethod
    def at_level(cls, alpha: float, own_share: float = 0.5) -> Self:
        """Spend `own_share` of alpha on the user's own indicator. At 0 that is a fair coin."""
        own, other = (RandomisedResponse.at_level(alpha * share) for share in (own_share, 1 - own_share))
        return cls(own, other)

    @property
    def contraction(self) -> float:
        """How much likelier an indicator is reported as 1 in the user's own cell than in another."""
        return (self.own.contraction + self.other.contraction) / 2

    @property
    def noise(self) -> float:
        """The variance of one user's debiased indicator of a cell that is not theirs."""
        return self.other.flip * (1 - self.other.flip) / self.contraction**2

    @property
    def slope(self) -> float:
        """A debiased indicator Z takes two values, and at both Z^2 = noise + slope Z."""
        return self.other.contraction / self.contraction

    def respond(self, rng: np.random.Generator, values: Ints, cells: int) -> Bools:
        bits = _one_hot(values, cells)
        return bits ^ (rng.random(bits.shape) < np.where(bits, self.own.flip, self.other.flip))

    def totals(self, reports: Bools) -> Ints:
        return reports.sum(axis=0)

    def draw_totals(self, rng: np.random.Generator, p: Floats, users: int, trials: int) -> Ints:
        # A bit is 1 with probability `other.flip`, unless the user's own cell forces it to 1. Counting the
        # forced bits first takes two draws for each cell, where flipping ones and zeros apart takes three.
        forcing = self.contraction / (1 - self.other.flip)
        forced = rng.multinomial(users, np.append(forcing * p, 1 - forcing), trials)[:, :-1]
        return forced + rng.binomial(users - forced, self.other.flip)

    def frequencies(self, totals: Totals, users: int) -> Floats:
        return (totals / users - self.other.flip) / self.contraction

    def intervals(self, totals: Ints, users: int, confidence: float) -> tuple[Estimate, ...]:
        """Return each cell's unbiased frequency, with an interval in [0, 1] that never under-covers."""
        return _intervals(self, totals, users, confidence)


@dataclass(frozen=True)
class KAry:
    """Each user sends one cell: with probability `blur` one drawn uniformly, and otherwise their own."""

    blur: float
    cells: int

    @classmethod
    def at_level(cls, alpha: float, cells: int) -> Self:
        alpha = min(alpha, 100.0)  # no survey has e^100 users, and a chi-square statistic divides by the blur
        margin = (8 + alpha) * sys.float_info.epsilon
        return cls(min(cells / (math.expm1(alpha) + cells) * (1 + margin), 1.0), cells)

    def mean(self, p: Floats) -> Floats:
        """Return the law of a report, given that of the value."""
        return self.blur / self.cells + (1 - self.blur) * p

    def respond(self, rng: np.random.Generator, values: Ints, cells: int) -> Ints:
        return np.where(rng.random(len(values)) < self.blur, rng.integers(cells, size=len(values)), values)

    def totals(self, reports: Ints) -> Ints:
        return np.bincount(reports, minlength=self.cells)

    def draw_totals(self, rng: np.random.Generator, p: Floats, users: int, trials: int) -> Ints:
        return rng.multinomial(users, self.mean(p), trials)

    def frequencies(self, totals: Totals, users: int) -> Floats:
        return (totals / users - self.blur / self.cells) / (1 - self.blur)

    def intervals(self, totals: Ints, users: int, confidence: float) -> tuple[Estimate, ...]:
        """Return each cell's unbiased frequency, with an interval in [0, 1] that never under-covers."""
        return _intervals(self, totals, users, confidence)


def best_own_share(p0: Floats, alpha: float) -> float:
    """Return the share of alpha for a user's own indicator that gives S_B the least variance under p0.

    Among many small cells it is 0, as for estimation. A large cell suffers from that coin, and raises it.
    """

    def variance(share: float) -> float:
        channel = Unary.at_level(alpha, share)
        square = channel.noise + channel.slope * p0
        # The covariance of a report is diag(square) - p0 p0', and this is the trace of its square.
        return float(np.sum((square - p0**2) ** 2) + (p0 @ p0) ** 2 - np.sum(p0**4))

    variances = {share: variance(share) for share in _OWN_SHARES}
    # Without noise the shares tie, and rounding must not choose among them.
    return max(share for share in variances if variances[share] <= 1.001 * min(variances.values()) + 1e-12)


def _one_hot(values: Ints, cells: int) -> Bools:
    return values[:, None] == np.arange(cells)


def debiased(total: int, users: int, debias: Function, confidence: float) -> Estimate:
    """A total is binomial, with a chance that rises linearly in p: debias its Clopper-Pearson interval."""
    share = Tally(total, users).interval(confidence)
    found = debias(np.array([share.value, share.lower, share.upper]))
    return Estimate(float(found[0]), *found[1:].clip(0, 1).tolist())


def _intervals(channel: Unary | KAry, totals: Ints, users: int, confidence: float) -> tuple[Estimate, ...]:
    debias = partial(channel.frequencies, users=1)
    return tuple(debiased(total, users, debias, confidence) for total in totals.tolist())
