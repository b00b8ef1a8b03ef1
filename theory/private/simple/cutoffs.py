"""The cutoff on the count of ones, for a risk or for a level.

For a risk it is where the likelihood ratio of the reports passes 1. For a level it is the least whose type I
error is proved to be within that level. With ten fair coins, nine or more heads have the chance 11/1024 and
eight or more 56/1024, so at the level 0.05 the critical count is 9 and the cutoff 8.
"""

import math
from collections.abc import Callable
from fractions import Fraction

from sympy import Expr, Rational

from theory.kernel.balls import ball
from theory.kernel.binomial import binomial_sf
from theory.private.simple.one_bit import BitTest, floor

MOST_EXACT = 200
"""The largest n at which a tie is looked for in fractions, whose cost grows faster than n^2."""


def cutoff_for(test: BitTest, n: int, level: Expr | None) -> int:
    """Return the count of ones above which p0 is rejected."""
    return test.best_cutoff(n) if level is None else critical_count(test, 0, n, level) - 1


def critical_count(test: BitTest, hypothesis: int, n: int, limit: Expr, *, surely: bool = True) -> int:
    """Return the least count that the misleading reports reach with a chance of at most `limit`.

    A chance that cannot be told from the limit counts as above it if `surely`, and otherwise as within it.
    """
    with test.precise():
        e, z = test.error_rates[hypothesis].mid().max(0).min(1), (2 * ball(limit)).erfcinv() * ball(2).sqrt()
        # The Cornish-Fisher expansion, which is seldom off by more than one.
        guess = n * e + z * (n * e * (1 - e)).nonnegative_part().sqrt() + (z * z - 1) * (1 - 2 * e) / 6 + 1.5
        start = min(max(floor(guess.mid()), 1), n + 1) if guess.is_finite() else 1
    accepted = (True,) if surely else (True, None)
    return least_integer(lambda count: is_within(test, hypothesis, n, count, limit) in accepted, start)


def is_within(test: BitTest, hypothesis: int, n: int, count: int, limit: Expr) -> bool | None:
    """Whether `count` or more of n reports mislead with a chance of at most `limit`; None if undecided."""
    for digits in (4 + len(str(n)) // 2, 40 + len(str(n))):
        chance = binomial_sf(count - 1, n, test.error_rates[hypothesis], digits)
        with test.precise():
            excess = chance.ball - ball(limit)
        if excess <= 0 or excess > 0:
            return bool(excess <= 0)
    if not (
        test.pair.is_exact and n <= MOST_EXACT and (rate := test.exact_error_rates[hypothesis]).is_Rational
    ):
        return None
    e = Fraction(rate.p, rate.q)
    return bool(
        Rational(sum(math.comb(n, k) * e**k * (1 - e) ** (n - k) for k in range(count, n + 1))) <= limit
    )


def least_integer(holds: Callable[[int], bool], guess: int) -> int:
    """Return the integer from which on a condition holds, by doubling steps from a guess and then halving."""
    low, high, step = guess - 1, guess, 1
    while not holds(high):
        low, high, step = high, high + step, 2 * step
    while high <= guess and holds(low):
        low, high, step = low - step, low, 2 * step
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high
