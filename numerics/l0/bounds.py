"""Lower bounds on L*(k), the least error that any classifier can have under attack.

Two samples, one of each label, that differ in at most K = 2k places can both be moved to one point, where a
classifier is wrong about one of them. So any way of hiding K coordinates gives a bound: the Bayes error of
what is left. The bounds differ in what they hide.

bayes        nothing
midpoint     every coordinate at which the maximal coupling differs, when there are at most K
erasure      the excess of each law over e^level times the other, when there are at most K
exact-count  the same, made up to exactly K, so that the number hidden gives nothing away

The last two hold at any rate of erasure. An expansion picks the rate, and `finite_d` gives the value.

The argument is the transport bound of Bhagoji, Cullina and Mittal (Lower bounds on adversarial robustness
from optimal transport, 2019; not consulted). The three ways of hiding are derived here.

For standard normal noise with c = 1, d = 10,000 and k = 20, the four bounds are 0.1587, 3e-7, 0.2829 and
0.3321. The clipped classifier's error is 0.3354, so the least error lies between those last two numbers.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from statistics import fmean

import numpy as np

from numerics.binomial import binomial_estimate, edgeworth
from numerics.estimates import Estimate, OutOfReach
from numerics.l0.finite_d.inversion import chance_of_error
from numerics.l0.finite_d.ratio import Labels, labels_at
from numerics.l0.finite_d.tabulation import tolerance_at
from numerics.l0.finite_d.terms import Sums, whole
from numerics.l0.laws import USELESS, average, bayes_error, vouched
from numerics.l0.levels import erasure_bands
from numerics.l0.survivors import Erasure, Survivors
from numerics.noise import Noise

_MOST_COUNTED = 10**11
"""Beyond this K, rounding would show in the exact count, which is then within 1e-5 of the erasure bound."""

_HIGHEST_LEVEL = 30.0
"""A larger LLR means odds beyond 1e13, which settle the label. So a useful bound erases all such readings."""


@lru_cache(maxsize=256)
def optimal_error_lower(noise: Noise, c: float, d: int, k: int) -> tuple[Estimate, str]:
    """Return the best of the four bounds, and its name."""
    if k == 0:
        return bayes_error(noise, c, d), "bayes"
    labels = labels_at(noise, c, d)
    bounds = {"midpoint": midpoint_bound(labels, d, k)}
    with suppress(OutOfReach):
        bounds = {"bayes": bayes_error(noise, c, d), **bounds}
    if bounds["midpoint"].lower < 0.5 - 1e-12:
        if rate := erasure_rate(noise, c, d, k):
            bounds["erasure"] = erasure_bound(labels, d, k, rate)
        counted = 2 * k <= _MOST_COUNTED
        if counted and (rate := _best_rate(labels, d, k, lambda rate: _count_guess(labels, d, k, rate))):
            bounds["exact-count"] = exact_count_bound(labels, d, k, rate)
    usable = [name for name in bounds if bounds[name].error <= USELESS]
    name = max(usable, key=lambda name: bounds[name].lower, default="midpoint")
    return vouched(bounds[name]), name


@lru_cache(maxsize=256)
def erasure_rate(noise: Noise, c: float, d: int, k: int) -> float | None:
    """Return about the best rate for the erasure bound, or None if no rate beats the midpoint bound."""
    labels = labels_at(noise, c, d)
    return _best_rate(labels, d, k, lambda rate: _erasure_guess(labels, d, k, rate))


def midpoint_bound(labels: Labels, d: int, k: int) -> Estimate:
    """Return P(Bin(d, TV) <= 2k)/2."""
    within = binomial_estimate(2 * k, d, labels.total_variation, labels.plus.excess_error(0.0))
    return Estimate(within.value / 2, within.lower / 2, within.upper / 2)


def erasure_bound(labels: Labels, d: int, k: int, rate: float) -> Estimate:
    """Return P(Bin(d, rate) <= 2k) times the Bayes error of d readings that were not erased."""
    within = binomial_estimate(2 * k, d, rate, 0.0)
    results = (chance_of_error(sums, np.ones(1), tolerance_at(d)) for sums in _unerased(labels, d, rate))
    bayes = average(Estimate.probability(chance[0], error[0]) for chance, error in results)
    return Estimate(within.value * bayes.value, within.lower * bayes.lower, within.upper * bayes.upper)


def exact_count_bound(labels: Labels, d: int, k: int, rate: float) -> Estimate:
    """Return the Bayes error of the d - 2k survivors, counting nothing when 2k cannot be hidden."""
    estimates = [each.estimate(5 * tolerance_at(d)) for each in _survivors(labels, d, k, rate, 0.45)]
    return average(estimates) if estimates else Estimate(0.0, 0.0, 0.0)


def _unerased(labels: Labels, d: int, rate: float) -> list[Sums]:
    bands = erasure_bands(labels, rate)[: labels.distinct]
    return [Sums.of(whole(band.erased_law(rate)), float(d), 0.0, 0.5) for band in bands]


def _survivors(labels: Labels, d: int, k: int, rate: float, fineness: float) -> list[Survivors]:
    """Return each label's outcomes, or none if a level leaves nothing unflagged to spend the budget on."""
    bands = erasure_bands(labels, rate)[: labels.distinct]
    if any(band.above <= rate * (1 + 1e-9) or k * (band.upper - band.lower) < 1e-11 for band in bands):
        return []
    return [Erasure(band, rate, float(d), 2.0 * k).survivors(fineness) for band in bands]


def _erasure_guess(labels: Labels, d: int, k: int, rate: float) -> float:
    bayes = fmean(edgeworth(sums.scores, sums.skewness)[0] for sums in _unerased(labels, d, rate))
    return binomial_estimate(2 * k, d, rate, 0.0).lower * bayes


def _count_guess(labels: Labels, d: int, k: int, rate: float) -> float:
    return sum(each.expanded() for each in _survivors(labels, d, k, rate, 1.2)) / labels.distinct


def _best_rate(labels: Labels, d: int, k: int, bound: Callable[[float], float]) -> float | None:
    """Return the rate that makes `bound` largest, among those some standard deviations under 2k/d."""
    from scipy.optimize import minimize_scalar

    # For a huge k one deviation is lost in rounding, and a rate just under 2k/d is as good as any.
    unit, huge = max(1 / math.sqrt(2 * k), 1e-13), k > 10**26
    highest = min(2 * k / d * math.exp(-10 * unit if huge else unit), labels.total_variation * (1 - 1e-9))
    decisive = max(law.excess(np.array([_HIGHEST_LEVEL]))[0][0] for law in (labels.plus, labels.minus))
    lowest = max(highest * math.exp(-20 * unit), decisive * (1 + 1e-9))
    if lowest >= highest:
        return None
    if huge:
        return highest

    def rate(root: float) -> float:
        return highest * math.exp(-unit * root**2)

    span = 0, math.sqrt(math.log(highest / lowest) / unit)
    root = minimize_scalar(lambda x: -bound(rate(x)), bounds=span, options={"xatol": 0.01}).x
    # Either bound becomes the midpoint bound as the rate reaches TV.
    return None if root < 0.05 and highest > labels.total_variation * (1 - 1e-8) else rate(root)
