"""The divided differences of the special functions (see `divided_differences`).

A chord's slope is the mean of the derivative along it. On a short chord a Gauss rule finds that mean, and on
a long one the ends can be subtracted. Short means short beside the function's *scale*: the distance over
which its derivative changes by a fair share. So at x = 1e8, where erfc has long underflowed, log erfc has the
slope -2e8 over a chord of length 1e-20.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special

from numerics.arrays import Floats, Function
from numerics.divided_differences import Chord
from numerics.running_error import ROUNDING, Numbers, Rounded, value_of

_RULES = [
    (longest, *np.polynomial.legendre.leggauss(nodes))
    for longest, nodes in ((1e-8, 1), (3e-4, 2), (8e-3, 3), (1 / 8, 5))
]
"""The longest chord, in scales, for each Gauss rule. With n nodes it errs by about (length/4)^(2n)."""

_ROUNDINGS = 8
"""The last places by which SciPy's erfcx, log_ndtr and kve may miss, as measured against Arb."""

_HUGE = 1e8
"""SciPy's kve gives up at about 1e9. From here on, four terms of its expansion do for an order of 500."""


def erf(u: Chord) -> Chord:
    return _integrated(u, special.erf, _erf_slope, _normal_scale, lambda x: 1 + 2 * x * x)


def atan(u: Chord) -> Chord:
    return _integrated(u, np.arctan, lambda x: np.hypot(1, x) ** -2, partial(np.hypot, 1))


def asinh(u: Chord) -> Chord:
    return _integrated(u, np.arcsinh, lambda x: 1 / np.hypot(1, x), partial(np.hypot, 1))


def log_erfc(u: Chord) -> Chord:
    """It goes through log(erfc/2), which keeps its digits on the left as well."""
    half = _integrated(
        u,
        lambda x: special.log_ndtr(-math.sqrt(2) * x),
        lambda x: -2 / (math.sqrt(math.pi) * special.erfcx(x)),
        lambda x: np.where(x > 0, 1 + x, _normal_scale(x)),
        lambda x: 1 + 2 * np.minimum(x, 0) ** 2,
    )
    return half._replace(start=half.start + math.log(2), end=half.end + math.log(2))


def log_matern(order: float, u: Chord) -> Chord:
    """log(x^v K_v(x)) for the order v."""

    def value(x: Floats) -> Floats:
        return np.log(_scaled_k(order, x)) + order * np.log(x) - x

    def terms(x: Floats) -> Floats:
        return 1 + order + 2 * order * abs(np.log(x))

    def slope(x: Floats) -> Floats:
        return -_scaled_k(abs(order - 1), x) / _scaled_k(order, x)

    return _integrated(u, value, slope, np.abs, lambda x: 2 + order + np.zeros_like(x), terms)


def _erf_slope(x: Floats) -> Floats:
    return 2 / math.sqrt(math.pi) * np.exp(-x * x)


def _normal_scale(x: Floats) -> Floats:
    """Beyond 30 the slope exp(-x^2) has underflowed, and stays 0 for a long way."""
    return np.where(abs(x) > 32, abs(x) / 2, 2 / (1 + abs(x)))


def _scaled_k(order: float, x: Floats) -> Floats:
    """Return exp(x) K(x), with NaN where that overflows."""
    if order in (0, 1):
        return (special.k1e if order else special.k0e)(x)
    series = np.ones_like(x)
    for k in (3, 2, 1):
        series = 1 + series * (4 * order**2 - (2 * k - 1) ** 2) / (8 * k * x)
    value = np.where(x > _HUGE, np.sqrt(math.pi / 2 / x) * series, special.kve(order, x))
    return np.where(np.isinf(value), math.nan, value)


def _integrated(
    u: Chord,
    function: Function,
    slope: Function,
    scale: Function,
    condition: Function = np.ones_like,
    cancelled: Function = np.zeros_like,
) -> Chord:
    """Return the chord of a function of u.

    The roundings of `slope` are magnified by `condition`. Those of `function` are relative to its size, plus
    that of the terms that have `cancelled` in it.
    """
    start, end = (_applied(function, slope, cancelled, x) for x in (u.start, u.end))
    first, rise = np.broadcast_arrays(value_of(u.start), value_of(u.rise))
    unit = scale(first)
    length = abs(rise) / unit
    mean, shortest = np.full(first.shape, math.nan), -1.0
    for longest, nodes, weights in _RULES:
        if (chosen := (shortest < length) & (length <= longest)).any():
            x, half = first[chosen], rise[chosen] / 2
            mean[chosen] = sum(w / 2 * slope(x + half * (1 + t)) for t, w in zip(nodes, weights, strict=True))
        shortest = longest
    short: Numbers = mean
    if isinstance(u.start, Rounded):
        # Over one scale the slope changes by a factor of at most e^4.
        moved = (u.start.error + getattr(u.rise, "error", 0.0)) / unit
        share = _ROUNDINGS * ROUNDING * condition(first) + np.where(moved < 0.1, 5 * moved, math.inf)
        short = Rounded.after(0, mean)
        short = type(u.start)(mean, short.error + np.where(mean == 0, 0 * share, share * abs(mean)))
    return Chord(start, end, np.where(length <= shortest, u.slope * short, (end - start) / u.h), u.h)


def _applied(function: Function, slope: Function, cancelled: Callable[..., Floats], x: Numbers) -> Numbers:
    points = np.asarray(value_of(x), dtype=float)
    value = function(points)
    if not isinstance(x, Rounded):
        return value
    # Each slope here is monotone on either side of 0, so it is steepest at an end or at the point nearest 0.
    low, high = points - x.error, points + x.error
    steepest = np.maximum(abs(slope(np.clip(0, low, high))), np.maximum(abs(slope(low)), abs(slope(high))))
    own = Rounded.after(_ROUNDINGS, abs(value) + cancelled(points)).error
    return type(x)(value, own + steepest * x.error)
