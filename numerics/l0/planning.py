"""The planning questions: how large a budget can be borne, and from which d the limit shows.

The expansion finds the neighbourhood of an answer, and a search on `laws` then walks to the place where the
answer holds and its neighbour does not. An error counts as within a target only if its whole interval is.

The first search is Brent's root finder, and the walk doubles its steps and then bisects. For standard normal
noise with c = 1 and d = 10,000, the truncated error is 0.196 at k = 2 and 0.215 at k = 3. So the largest
budget for the target 0.2 is 2.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import ndtri

from numerics.estimates import Estimate
from numerics.l0 import expansion, laws
from numerics.l0.classifiers import Classifier
from numerics.l0.finite_d.ratio import labels_at
from numerics.noise import Noise

_EXPONENTS = (100, 85, 70, 57, 46, 37, 30, 24, 19, 15, 12, 10, 8, 7, 6, 5, 4, 3.5, 3, 2.5, 2, 1.5, 1)
"""The dimensions, as powers of 10, at which the error is looked at on the way down from 1e100. They crowd at
small d, where the error changes fastest; their number is a limit on time.
"""


@dataclass(frozen=True)
class Budget:
    """The largest budget `k` within the target, its `error`, and the next one tried, which is not.

    `beyond` is k + 1 up to a million, and from there on the next number with six significant digits.
    """

    k: int
    error: Estimate
    beyond: int


@dataclass(frozen=True)
class Settling:
    """The dimension `d`, rounded up to two significant digits, and the truncated `error` there."""

    d: int
    error: Estimate


@dataclass(frozen=True)
class _Ladder:
    """The whole numbers with at most `digits` significant digits, numbered in order from 0."""

    digits: int

    def __getitem__(self, index: int) -> int:
        first = 10 ** (self.digits - 1)
        zeros, lead = divmod(index - first, 9 * first)
        return index if index < first else (first + lead) * 10**zeros

    def index(self, number: float) -> int:
        """Return the place of the last rung at or below a number."""
        zeros = max(len(str(int(number))) - self.digits, 0)
        return int(number) // 10**zeros + 9 * 10 ** (self.digits - 1) * zeros


BUDGETS = _Ladder(6)
"""The budgets that a search tells apart."""


def largest_budget(noise: Noise, c: float, d: int, target: float, classifier: Classifier) -> Budget | None:
    """Return the largest k < d/2 whose error is at most `target`, or None if even k = 0 misses it."""

    def error(index: int) -> Estimate:
        return laws.robust_error(noise, c, d, BUDGETS[index], classifier)

    def excess(log_k: float) -> float:
        k = min(round(math.expm1(log_k)), BUDGETS[last])
        return _probit(expansion.robust_error(noise, c, d, k, classifier)) - _probit(target)

    def computed_excess(log_k: float) -> float:
        return error(BUDGETS.index(math.exp(log_k))).upper - target

    if error(0).upper > target:
        return None
    last = BUDGETS.index((d - 1) // 2)
    top = BUDGETS[last]
    if classifier == "clipped" and target < 0.5:
        top = min(top, math.ceil(d * labels_at(noise, c, d).total_variation / 2))
    guess = math.expm1(_crossing(excess, 0.0, math.log1p(top), lambda x: max(math.exp(-x), 3e-7)))
    if 1e3 < guess < top / 2 and error(BUDGETS.index(guess)).error * min(guess, 1e6) > 10:
        # So wide an interval moves the answer by many rungs, and a secant is quicker there than the walk.
        start, end = math.log(guess) - 0.3, math.log(guess) + 0.1
        guess = math.exp(_crossing(computed_excess, start, end, lambda x: max(math.exp(-x), 1e-6)))
    index = _last(lambda index: error(index).upper <= target, min(BUDGETS.index(guess), last), 0, last)
    return Budget(BUDGETS[index], error(index), BUDGETS[index + 1])


def settling_dimension(
    noise: Noise, c: float, budget: Callable[[int], int], limit: float, within: float = 0.01
) -> Settling | None:
    """Return the d from which the truncated error stays `within` the limit, or None if 1e100 is too soon.

    The error need not fall as d grows, so the search comes down from 1e100 to the last d that misses. It also
    looks at the next steps of the budget, where the error jumps. Between those places it cannot see.
    """
    ladder = _Ladder(2)
    first, last = ladder.index(10), ladder.index(10**100)

    @cache
    def excess(d: int) -> float:
        k = budget(d)
        distance = abs(expansion.truncated_error(noise, c, d, k) - limit) if 2 * k < d else 1.0
        return math.log(max(distance / within, 1e-30))

    def misses(d: int) -> bool:
        if 2 * budget(d) >= d:
            return True
        error = laws.truncated_error(noise, c, d, budget(d))
        return max(error.upper - limit, limit - error.lower) > within

    rungs = [ladder.index(10**exponent) for exponent in _EXPONENTS]
    place = next(
        (i for i, rung in enumerate(rungs) if excess(ladder[rung]) > -0.1 and misses(ladder[rung])), None
    )
    if place == 0:
        return None
    missed = first - 1
    if place is not None:
        low, high = (math.log(ladder[rungs[i]]) for i in (place, place - 1))
        guess = _crossing(lambda x: -excess(ladder[ladder.index(math.exp(x))]), low, high, lambda _: 0.05)
        start = min(max(ladder.index(math.exp(guess)), rungs[place]), rungs[place - 1])
        missed = _last(lambda index: misses(ladder[index]), start, rungs[place], last)
    while later := [d for d in _steps(budget, ladder[missed + 1]) if excess(d) > -0.1 and misses(d)]:
        start = ladder.index(later[-1])
        missed = _last(lambda index: misses(ladder[index]), start, start, last)
    if missed == last:
        return None
    d = ladder[missed + 1]
    return Settling(d, laws.truncated_error(noise, c, d, budget(d)))


def _steps(budget: Callable[[int], int], d: int, count: int = 3) -> list[int]:
    """Return the next dimensions at which a budget goes up, while it is so small that a step shows."""
    steps: list[int] = []
    while len(steps) < count and (k := budget(d)) < 10**4 and budget(10**100) > k:
        low, high = d, 10**100
        while high - low > max(low // 10**6, 1):
            middle = math.isqrt(low * high) + 1 if high > 4 * low else (low + high) // 2
            low, high = (low, middle) if budget(middle) > k else (middle, high)
        steps.append(d := high)
    return steps


def _probit(chance: float) -> float:
    return float(ndtri(np.clip(chance, 1e-15, 1 - 1e-15)))


def _crossing(
    rising: Callable[[float], float], low: float, high: float, close: Callable[[float], float]
) -> float:
    """Return roughly where a rising function passes 0, to within `close(x)`, or else the nearer end."""
    from scipy.optimize import brentq

    rising = cache(rising)
    if rising(low) >= 0 or rising(high) <= 0:
        return low if rising(low) >= 0 else high
    rough = brentq(rising, low, high, xtol=0.05)
    if close(rough) >= 0.05:
        return float(rough)
    near = max(rough - 0.06, low), min(rough + 0.06, high)
    return float(brentq(rising, *near, xtol=close(rough)) if rising(near[0]) < 0 < rising(near[1]) else rough)


def _last(holds: Callable[[int], bool], guess: int, first: int, last: int) -> int:
    """Return an index at which `holds`, and not at the next, searching outwards from a guess.

    It is taken to hold at `first`, and to fail after `last`.
    """
    low, high, probe, step = first, last + 1, guess, 1
    while high - low > 1:
        probe = min(max(probe, low + 1), high - 1)
        low, high = (probe, high) if holds(probe) else (low, probe)
        probe = probe + step if probe == low else probe - step
        step *= 2
        if not low < probe < high:
            probe = (low + high) // 2
    return low
