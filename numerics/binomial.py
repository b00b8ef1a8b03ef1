"""Binomial tails in floating point, for up to 1e100 trials. `theory.kernel.binomial` has the proved ones.

A tail is an incomplete beta function, except where the variance is so large that Edgeworth's expansion does
better (Feller, An Introduction to Probability Theory and Its Applications II, 1971; not consulted).

For example, P(Bin(1e100, 2e-100) <= 3) comes out as 0.857123460498547, which is Poisson's value.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from numerics.arrays import Floats, Ints
from numerics.estimates import Estimate

NORMAL_VARIANCE = 1e10
"""From this variance on, one Edgeworth term gives a binomial tail to 1e-11."""


def edgeworth(x: ArrayLike, skewness: ArrayLike) -> Floats:
    """Return the distribution function of a standardised sum, to first order in its skewness."""
    x = np.minimum(np.maximum(x, -40.0), 40.0)
    bell = np.exp(-x * x / 2) / math.sqrt(2 * math.pi)
    return np.clip(special.ndtr(x) - np.multiply(skewness, x * x - 1) * bell / 6, 0, 1)


def binomial_cdf(k: ArrayLike, n: ArrayLike, p: ArrayLike) -> Floats:
    """Return P(Bin(n, p) <= k), for whole k."""
    k, n, p = np.asarray(k, dtype=float), np.asarray(n, dtype=float), np.minimum(np.maximum(p, 0.0), 1.0)
    proper, excess, spread = (k >= 0) & (k < n), k - n * p, np.sqrt(n * p * (1 - p))
    near = proper & ~(abs(excess) > 50 * (spread + 20))
    wide = near & (spread**2 > NORMAL_VARIANCE)
    result = np.where(proper, excess > 0, k >= n).astype(float)
    if wide.any():
        scale = np.where(wide, spread, 1)
        np.copyto(result, edgeworth((excess + 0.5) / scale, (1 - 2 * p) / scale), where=wide)
    # NaN spares SciPy the work at the other places.
    usual = near & ~wide
    return np.where(usual, special.betaincc(k + 1, n - k, np.where(usual, p, np.nan)), result)


def binomial_estimate(k: int, n: int, p: float, error: float) -> Estimate:
    """Return P(Bin(n, p) <= k) when p is known to within `error`."""
    error += 2e-15 * p
    value, lower, upper = binomial_cdf(float(k), float(n), [p, p + error, p - error])
    return Estimate.probability(value, max(upper - value, value - lower) + 1e-13)


def at_least(hits: Ints | Floats | int, trials: int, p: Floats | float) -> Floats:
    """Return P(Bin(trials, p) >= hits), with the relative accuracy that a small p-value needs."""
    possible = np.clip(hits, 1, max(trials, 1))
    tail = special.betainc(possible, max(trials, 1) - possible + 1, p)
    return np.where(np.less_equal(hits, 0), 1.0, np.where(np.greater(hits, trials), 0.0, tail))
