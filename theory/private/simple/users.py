"""The least number of users with which a test of one bit reaches its target.

The risk at the best cutoff never rises with n, so a search over its enclosures finds the least n exactly. It
takes a few dozen of them, whether n is 40 or 1e60.

The search is the secant method, kept inside a bracket that is bisected when it stalls. For (0.9, 0.1) against
(0.7, 0.3), alpha = 1 and epsilon = 0.05, the best risk is above 0.1 with 599 users and below it with 600.

The power at a given level is a sawtooth in n. That of the test which tosses a coin at the cutoff never falls,
so the same search gives an n below which none will do. `_climb` goes on from there to the first that does.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial

from flint import arb
from sympy import Expr, Rational

from theory.kernel.absence import DoesNotExist, Missing, NotReached
from theory.kernel.balls import ball, exact
from theory.kernel.enclosure import Enclosure
from theory.private.simple.cutoffs import MOST_EXACT, critical_count, is_within, least_integer
from theory.private.simple.one_bit import MOST_USERS, BitTest
from theory.private.simple.targets import Target

_MOST_STAIRS = 300
"""Limits the time of `_climb`. It takes some n^(1/4) stairs, and n^(1/2) if reports are nearly fair coins."""
_MOST_COUNT = 10**9
"""With more of both ones and zeros the stairs would seldom end, and could save under 0.01% of the users."""
_FAR_BELOW = Fraction(-(10**6))
"""Stands for log 0. Any negative number keeps the search right, and a large one keeps its secants apt."""
_TOO_MANY = NotReached("More than 1e100 users are needed.")
_NO_GAP = NotReached("No n is shown to be enough: the distance that is left cannot be told from 0.")


@dataclass(frozen=True)
class Users:
    """The least n lies from `least` to `enough`. They differ if the sizes between could not be ruled out."""

    least: int
    enough: int


def least_users(test: BitTest, target: Target, slack: float = 0.0) -> Users | Missing:
    """Return the least n at which some cutoff meets the target, or an n within a share `slack` above it."""
    if test.pair.tv == 0:
        return DoesNotExist("No n is enough: p0 equals p1.")
    if test.possible is False:
        return DoesNotExist(
            "No n is enough: contamination can make the two hypotheses the same distribution."
        )
    return _for_risk(test, target.risk, slack) if target.level is None else _for_errors(test, target, slack)


def _for_risk(test: BitTest, target: Expr, slack: float) -> Users | Missing:
    @cache
    def excess(n: int) -> tuple[Fraction, Fraction]:
        low, high = _log_ratio(test, test.best_risk(n, 8 if slack else 12 + len(str(n))), target)
        if slack or not low <= 0 < high:
            return low, high
        if _ties(test, n, target):
            return Fraction(0), Fraction(0)
        return _log_ratio(test, test.best_risk(n, 60 + len(str(n))), target)

    enough = _first(lambda n: excess(n)[1], slack)
    if enough is None and test.possible and excess(MOST_USERS)[0] > 0:
        return _TOO_MANY
    if enough is None:
        return _NO_GAP
    if slack or enough == 1 or excess(enough - 1)[0] > 0:
        return Users(enough, enough)
    return Users(_first(lambda n: excess(n)[0], 0.0) or enough, enough)


def _for_errors(test: BitTest, target: Target, slack: float) -> Users | Missing:
    if not test.possible:
        return _NO_GAP
    level, miss = target.errors
    least = _first(cache(lambda n: _log_ratio(test, _least_miss(test, n, level), miss)[0]), slack)
    if least is None:
        return _TOO_MANY
    enough = least = least if slack else _climb(test, target, least)
    step = math.isqrt(least) // 16 + 1
    while not is_within(test, 1, enough, enough + 1 - critical_count(test, 0, enough, level), miss):
        enough, step = enough + step, 2 * step
        if enough > MOST_USERS:
            return _NO_GAP
    return Users(enough if slack else least, enough)


def _least_miss(test: BitTest, n: int, level: Expr) -> Enclosure:
    """Bound from below the type II error of every test of this level on the n reports, with a coin or not.

    By the Neyman-Pearson lemma a cutoff minimises type II + r type I, with r the likelihood ratio there.
    """
    cutoff = critical_count(test, 0, n, level) - 1
    first, second = test.errors(n, cutoff, 12 + len(str(n)))
    with test.precise():
        e0, e1 = test.error_rates
        ratio = (e1 / (1 - e0)) ** (n - cutoff) * (((1 - e1) / e0) ** cutoff if cutoff else 1)
        bound = second.ball - ratio * (ball(level) - first.ball)
        return Enclosure.of(bound.lower().max(0) if bound.is_finite() else arb(0))


def _climb(test: BitTest, target: Target, n: int) -> int:
    """From a size below which none meets both errors, go up as far as that stays true.

    A test is a race: it rejects on `ones` reports of 1, accepts on `zeros` of 0, and has ones + zeros - 1
    users. Raising either number lowers its own error and raises the other. So raising each in turn, just as
    far as its own error demands, never passes a pair that meets both, and ends at the least such pair.
    """
    counts = [critical_count(test, side, n, limit, surely=False) for side, limit in enumerate(target.errors)]

    def may_do(side: int, count: int) -> bool:
        users = count + counts[1 - side] - 1
        return count >= counts[side] and is_within(test, side, users, count, target.errors[side]) is not False

    for _ in range(_MOST_STAIRS if min(counts) < _MOST_COUNT else 0):
        before = counts.copy()
        for side in (0, 1):
            counts[side] = least_integer(partial(may_do, side), counts[side])
        if counts == before:
            break
    return max(n, sum(counts) - 1)


def _log_ratio(test: BitTest, risk: Enclosure, target: Expr) -> tuple[Fraction, Fraction]:
    """Return the bounds of log(risk/target), whose signs are proved. It is nearly linear in n."""
    with test.precise():
        ratio = risk.ball / ball(target)
        low, high = (exact(end.log()) if end > 0 else _FAR_BELOW for end in (ratio.lower(), ratio.upper()))
    return low, high


def _ties(test: BitTest, n: int, target: Expr) -> bool:
    """Whether the best risk is exactly the target, as it can be for rational e0 and e1 and a small n."""
    if not (test.pair.is_exact and n <= MOST_EXACT and all(e.is_Rational for e in test.exact_error_rates)):
        return False
    e0, e1 = (Fraction(e.p, e.q) for e in test.exact_error_rates)
    overlap = sum(
        math.comb(n, k) * min(q**k * (1 - q) ** (n - k) for q in (e0, 1 - e1)) for k in range(n + 1)
    )
    return bool(Rational(overlap) == target)


def _first(excess: Callable[[int], Fraction], slack: float) -> int | None:
    """Return the least n at which a falling function is at most 0, by secants inside a shrinking bracket."""
    low, high = 0, 1
    while excess(high) > 0:
        if high == MOST_USERS:
            return None
        low, high = high, min(max(high * high, 16), MOST_USERS)
    while high > 4 * low > 0:
        middle = math.isqrt(low * high)
        low, high = (middle, high) if excess(middle) > 0 else (low, middle)
    previous, last, stalled = low, high, 0
    while high - low > max(1, slack * high):
        width, rise = high - low, excess(last) - excess(previous)
        guess = math.ceil(last - excess(last) * (last - previous) / rise) if rise and stalled < 3 else low - 1
        step = max(1, int(slack * high / 2))
        guess = min(max(guess, low + step), high - step) if low <= guess <= high else (low + high) // 2
        low, high = (guess, high) if excess(guess) > 0 else (low, guess)
        previous, last, stalled = last, guess, stalled + 1 if 2 * (high - low) > width + 1 else 0
    return high
