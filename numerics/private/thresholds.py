"""Which threshold on the likelihood ratio gives the bit that needs the fewest users, in floating point.

The cells are ranked by p1/p0, and a threshold puts the first few ranks in the set. Tied cells share a rank,
so they are tried on both sides. All thresholds are sized together by binomial tails, and those that fail
where another succeeds are dropped. Of the sets with the fewest users the simplest wins, so that rounding does
not decide between equals. The result is only a proposal, whose errors the caller encloses.

For (0, 0.5, 0.5) against (0.02, 0.48, 0.5) the ranks are 0, 2 and 1. The two sets have the same gap, and the
first cell alone is the better, as its bit hardly varies.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np
from scipy import special

from numerics.arrays import Bools, Floats, Ints
from numerics.binomial import binomial_cdf

_SLACK = 1 + 1e-11
"""Lets an error that equals its limit pass, however it was rounded."""
_NORMAL_COUNT = 1e9
"""From so many expected reports of the rarer kind, the normal approximation ranks the sets well enough."""
_FAR_BEHIND = 1e3
"""A set is dropped unseen if the normal approximation gives it so many times the users of another."""
_FINEST = 1e-13
"""The relative step in n at which a search stops, a little above that of floats."""
_MOST_STAIRS = 300
"""Limits the time spent on the sawtooth of the power."""
_RARE = 1e-4
"""1 - p loses the digits of a smaller p. The tail that needs no 1 - p takes several times as long."""
_TINY = 1e-300
"""Stands for 0 in a divisor."""


@dataclass(frozen=True)
class Regime:
    """The channel's chance of a flip and its 1 - 2 flip, and the share of outliers."""

    flip: float
    contraction: float
    epsilon: float


class Thresholds:
    """The sets {p1/p0 >= t}. A cell whose log ratio is NaN is in none.

    Log ratios within `tie` of each other are tied. `lengths` says what it costs to write an end of the set
    between each cell and the next.
    """

    def __init__(
        self,
        log_ratios: Floats,
        masses: tuple[Floats, Floats],
        differences: Floats,
        tie: float = 0.0,
        lengths: Floats | None = None,
    ) -> None:
        self._ranks = ranks = _ranks(log_ratios, tie)
        first, second, gains = (np.bincount(ranks, part).astype(float) for part in (*masses, differences))
        self._misses = np.cumsum(first)[:-1], _after(second)
        # Each gap is summed from the side on which nothing cancels.
        widest = np.cumsum(gains).argmax()
        steps = np.arange(len(gains) - 1)
        self._gaps = np.where(steps <= widest, np.cumsum(gains)[:-1], -_after(gains))
        self._order = np.lexsort((steps, _written(ranks, lengths)))

    def bits(self, rank: int) -> Bools:
        return self._ranks <= rank

    def best(self, regime: Regime, limits: tuple[float, float], *, summed: bool) -> int | None:
        """Return the last rank of the best set, or None if none has a gap.

        `limits` are those of the two errors. If `summed`, only their sum counts.
        """
        kept = 1 - regime.epsilon
        e0, e1 = (regime.flip + regime.contraction * (kept * miss + regime.epsilon) for miss in self._misses)
        gap = regime.contraction * (kept * self._gaps - regime.epsilon)
        first, second = (np.where(e0 <= e1, *np.clip(pair, _TINY, 1)) for pair in (limits, limits[::-1]))
        tests = _Tests(np.arange(len(gap)), np.minimum(e0, e1), gap, first, second)[self._order]
        tests = tests[tests.gap > 1e-100]
        if not len(tests.rank):
            return None
        sizes = tests.normal_users()
        if sizes.min() * tests.low[sizes.argmin()] > _NORMAL_COUNT:
            return int(tests.rank[np.argmax(sizes <= sizes.min() * (1 + 1e-9))])
        tests = tests[(sizes <= _FAR_BEHIND * sizes.min()) & (sizes * tests.low <= 10 * _NORMAL_COUNT)]
        n, leaders = _first_to_pass(
            tests, _Tests.meets_risk if summed else _Tests.meets_with_coin, sizes.min()
        )
        return int(leaders.rank[0]) if summed else _first_without_coin(tests, leaders, n)


def _ranks(log_ratios: Floats, tie: float) -> Ints:
    order = np.argsort(-log_ratios)
    falling = log_ratios[order]
    tied = np.isclose(falling[:-1], falling[1:], rtol=tie, atol=tie, equal_nan=True)
    ranks = np.empty(len(order), dtype=np.int64)
    ranks[order] = np.append(0, np.cumsum(~tied))
    return ranks


def _after(values: Floats) -> Floats:
    """Return the sum of those after each value but the last."""
    return np.cumsum(values[::-1])[::-1][1:]


def _written(ranks: Ints, lengths: Floats | None) -> Floats:
    """Return the length of each set's ends. An edge is an end while the set has just one of its cells."""
    size = ranks.max() + 1
    if lengths is None:
        return np.zeros(size - 1)
    enters, leaves = (
        np.bincount(pick(ranks[:-1], ranks[1:]), lengths, size) for pick in (np.minimum, np.maximum)
    )
    return np.cumsum(enters - leaves)[:-1]


@dataclass(frozen=True, eq=False)
class _Tests:
    """Each counts the rarer report, of chance `low` under one hypothesis and `low + gap` under the other.

    `above` limits the chance of a count above the cutoff under the first, and `below` the other error.
    """

    rank: Ints
    low: Floats
    gap: Floats
    above: Floats
    below: Floats

    def __getitem__(self, which: Bools | Ints | slice) -> "_Tests":
        return _Tests(*(getattr(self, field.name)[which] for field in fields(self)))

    @property
    def high(self) -> Floats:
        return np.minimum(self.low + self.gap, 1)

    def normal_users(self) -> Floats:
        """The users by the normal approximation, taken at a quarter of a deviation or more."""
        first, second = (np.maximum(-special.ndtri(limit), 0.25) for limit in (self.above, self.below))
        spread = first * np.sqrt(self.low * (1 - self.low)) + second * np.sqrt(self.high * (1 - self.high))
        return np.maximum((spread / self.gap) ** 2, 1)

    def too_many(self, n: Floats | float, cutoff: Floats) -> Floats:
        return _above(cutoff, n, self.low)

    def too_few(self, n: Floats | float, cutoff: Floats) -> Floats:
        if self.high.min(initial=1) < _RARE:
            return binomial_cdf(cutoff, n, self.high)
        return _above(n - cutoff - 1, n, 1 - self.high)

    def meets_risk(self, n: float) -> Bools:
        towards, against = (np.log1p(self.gap / np.maximum(x, _TINY)) for x in (self.low, 1 - self.high))
        cutoff = np.floor(n * against / (against + towards))
        return self.too_many(n, cutoff) + self.too_few(n, cutoff) <= (self.above + self.below) * _SLACK

    def cutoff(self, n: Floats | float) -> Floats:
        """Return the least cutoff that keeps to `above`."""
        guess = n * self.low - special.ndtri(self.above) * np.sqrt(n * self.low * (1 - self.low))
        return _least(lambda cutoff: self.too_many(n, cutoff) <= self.above * _SLACK, np.floor(guess))

    def meets_with_coin(self, n: float) -> Bools:
        """Whether both limits are met if a coin may be tossed at the cutoff. Then more users meet them."""
        cutoff = self.cutoff(n)
        used, beyond = self.too_many(n, cutoff), self.too_many(n, cutoff - 1)
        coin = np.clip((self.above - used) / np.maximum(beyond - used, _TINY), 0, 1)
        missed = (1 - coin) * self.too_few(n, cutoff) + coin * self.too_few(n, cutoff - 1)
        return missed <= self.below * _SLACK

    def stair(self, n: Floats) -> Floats:
        """Return the least size from n on that meets `below` at the cutoff of n. None before meets both."""
        cutoff = self.cutoff(n)
        return _least(lambda users: (users >= n) & (self.too_few(users, cutoff) <= self.below * _SLACK), n)


def _above(cutoff: Floats, n: Floats | float, p: Floats) -> Floats:
    tail = special.betainc(np.maximum(cutoff + 1, 1), np.maximum(n - cutoff, 1), p)
    return np.where(cutoff < 0, 1.0, np.where(cutoff >= n, 0.0, tail))


def _first_to_pass(
    tests: _Tests, meets: Callable[[_Tests, float], Bools], guess: float
) -> tuple[float, _Tests]:
    """Return the least n at which any test meets a condition that more users keep, and those that do."""
    low, high = 0.0, float(np.ceil(1.02 * guess))
    while not (passed := meets(tests, high)).any():
        if high > 1e200:
            return high, tests
        low, high = high, float(np.ceil(1.2 * high))
    tests = tests[passed]
    while high - low > max(1, _FINEST * high):
        middle = float(np.floor((low + high) / 2))
        if (passed := meets(tests, middle)).any():
            high, tests = middle, tests[passed]
        else:
            low = middle
    return high, tests


def _first_without_coin(tests: _Tests, leaders: _Tests, n: float) -> int:
    """Return the rank of the test that first meets both limits with no coin. `leaders` do with one at n."""
    enough = _climbed(leaders[:1], n)[0]
    rivals = tests[tests.meets_with_coin(enough)]
    sizes = _climbed(rivals, n)
    return int(rivals.rank[sizes.argmin()] if len(sizes) else leaders.rank[0])


def _climbed(tests: _Tests, n: float) -> Floats:
    """Raise each test's size from n until it meets both limits, or has passed that of one which does."""
    sizes, rising, enough = np.full(len(tests.rank), n), np.arange(len(tests.rank)), np.inf
    for _ in range(_MOST_STAIRS):
        if not len(rising):
            break
        following = tests[rising].stair(sizes[rising])
        met = following == sizes[rising]
        enough = min(enough, following[met].min(initial=np.inf))
        sizes[rising] = following
        rising = rising[~met & (following <= enough)]
    return sizes


def _least(holds: Callable[[Floats], Bools], guess: Floats) -> Floats:
    """Return the whole numbers from which on conditions hold, by widening round guesses and then halving."""
    step = np.ceil(np.maximum(_FINEST * guess, 1))
    low, high = guess - step, guess
    while (short := ~holds(high) & (high < 1e200)).any():
        low, high, step = np.where(short, high, low), np.where(short, high + step, high), 2 * step
    step = np.ceil(np.maximum(_FINEST * guess, 1))
    while (over := holds(low) & (low >= 0)).any():
        low, high, step = np.where(over, low - step, low), np.where(over, low, high), 2 * step
    while (high - low > np.ceil(np.maximum(_FINEST * high, 1))).any():
        middle = np.ceil((low + high) / 2)
        met = holds(middle)
        low, high = np.where(met, low, middle), np.where(met, middle, high)
    return high
