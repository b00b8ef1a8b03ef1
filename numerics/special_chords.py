"""The divided differences of the special functions (see `divided_differences`).

A chord's slope is the mean of the derivative along it. On a short chord a Gauss rule finds that mean, and on
a long one the ends can be subtracted. Short means short beside the function's *scale*: the distance over
which its derivative changes by a fair share. So at x = 1e8, where erfc has long underflowed, log erfc has the
slope -2e8 over a chord of length 1e-20.
"""

import math
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
from scipy import special

from numerics import divided_differences
from numerics.arrays import Floats, Function
from numerics.cubic_table import Table
from numerics.divided_differences import Chord
from numerics.running_error import ROUNDING, Numbers, Rounded, relative, value_of

_RULES = [
    (longest, *np.polynomial.legendre.leggauss(nodes))
    for longest, nodes in ((1e-8, 1), (3e-4, 2), (8e-3, 3), (1 / 12, 5))
]
"""The longest chord, in scales, for each Gauss rule. With n nodes it errs by about (length/4)^(2n)."""

_ROUNDINGS = 8
"""The last places by which SciPy's erfcx, log_ndtr and kve may miss, as measured against Arb."""

_FLAT = 1e4
"""From here on, two terms give the slope of the normal hazard."""

_TABLE_SPAN = 11
"""In log x, about x = 1. Over a longer range the table's cubics would miss the last places."""

_HUGE = 1e8
"""SciPy's kve gives up at about 1e9. From here on, two terms of its expansion do."""

_STEP = 1 / 6
"""Of the trapezoid rule for K, which then errs by about exp(-50) up to x = 2."""


def erf(u: Chord) -> Chord:
    return _integrated(u, special.erf, _erf_slope, _normal_scale, lambda x: 1 + 2 * x * x)


def atan(u: Chord) -> Chord:
    return _integrated(u, np.arctan, lambda x: 1 / (1 + x * x), partial(np.hypot, 1))


def asinh(u: Chord) -> Chord:
    return _integrated(u, np.arcsinh, lambda x: 1 / np.hypot(1, x), partial(np.hypot, 1))


def expm1(u: Chord) -> Chord:
    return divided_differences.exp(u)._replace(start=np.expm1(u.start), end=np.expm1(u.end))


def log1p(u: Chord) -> Chord:
    growth = u.rise / (1 + u.start)
    start, end = np.log1p(u.start), np.log1p(u.end)
    short = u.slope / (1 + u.start) * relative(np.log1p, growth)
    return Chord(start, end, np.where(abs(growth) < 0.5, short, (end - start) / u.h), u.h)


def hazard(u: Chord) -> Chord:
    """-erfc'/erfc."""

    def slope(x: Floats) -> Floats:
        value = _hazard(x)
        return np.where(x > _FLAT, 2 - 1 / (x * x), value * (value - 2 * x))

    return _integrated(
        u,
        _hazard,
        slope,
        _tail_scale,
        lambda x: np.where(x > 2 * _FLAT, 1, 2 + 3 * x * x),
        lambda x: np.minimum(x, 0) ** 2 * _hazard(x),
    )


def log_erfc(u: Chord) -> Chord:
    """It goes through log(erfc/2), which keeps its digits on the left as well."""
    half = _integrated(
        u,
        lambda x: special.log_ndtr(-math.sqrt(2) * x),
        lambda x: -_hazard(x),
        _tail_scale,
        lambda x: 2 + 2 * np.minimum(x, 0) ** 2,
        lambda x: np.where(x < 0, x * x * special.erfc(-x), 0),
    )
    return half._replace(start=half.start + math.log(2), end=half.end + math.log(2))


def log_matern(order: float, u: Chord) -> Chord:
    """log(x^v K_v(x)) for the order v."""
    undamped, ratio = _bessel_tables(order)
    return _integrated(
        u,
        lambda x: undamped(x) - x,
        lambda x: -ratio(x),
        np.abs,
        lambda x: np.full_like(x, 8 + order),
        lambda x: 8 + order + 2 * order * abs(np.log(x)),
    )


@lru_cache(maxsize=16)
def _bessel_tables(order: float) -> tuple[Function, Function]:
    """Return log(x^v exp(x) K_v(x)) and K_(v - 1)/K_v. SciPy takes half a microsecond for such a ratio."""
    return _tabulated(lambda x: _climbed(order, x)[0]), _tabulated(lambda x: _climbed(order, x)[1])


def _climbed(order: float, x: Floats) -> tuple[Floats, Floats]:
    """Raise the order from below 1 by K_(v + 1) = K_(v - 1) + 2v/x K_v, in a form that cannot overflow."""
    whole, first = divmod(order, 1)
    lowest = _scaled_k(first, x)
    undamped, ratio = np.log(lowest) + first * np.log(x), _scaled_k(1 - first, x) / lowest
    for step in range(int(whole)):
        growth = x * ratio + 2 * (first + step)
        undamped, ratio = undamped + np.log(growth), x / growth
    return undamped, ratio


def _tabulated(function: Function) -> Function:
    """Return the function of x > 0, read from a table in log x wherever that is right to the last places."""

    def on_unit(u: Floats) -> Floats:
        return function(np.exp((u - 0.5) * _TABLE_SPAN))

    table = Table(on_unit, lambda u: ROUNDING * abs(on_unit(u)), np.array([0, 1]), 0)

    def tabulated(x: Floats) -> Floats:
        points = np.ravel(x)
        # The first and the last cell hold no cubic, and so take all that is out of range.
        values = np.fmin(np.fmax(np.log(points) / _TABLE_SPAN + 0.5, 0), 1 - ROUNDING)
        missed, _ = table.interpolate(values)
        values[missed] = function(points[missed])
        return values.reshape(np.shape(x))

    return tabulated


def _erf_slope(x: Floats) -> Floats:
    return 2 / math.sqrt(math.pi) * np.exp(-x * x)


def _hazard(x: Floats) -> Floats:
    return 2 / (math.sqrt(math.pi) * special.erfcx(x))


def _tail_scale(x: Floats) -> Floats:
    return np.where(x > 0, 1 + x, _normal_scale(x))


def _normal_scale(x: Floats) -> Floats:
    """Beyond 30 the slope exp(-x^2) has underflowed, and stays 0 for a long way."""
    return np.where(abs(x) > 32, abs(x) / 2, 2 / (1 + abs(x)))


def _scaled_k(order: float, x: Floats) -> Floats:
    """Return exp(x) K(x) for an order from 0 to 1."""
    if order in (0, 1):
        return (special.k1e if order else special.k0e)(x)
    far = np.sqrt(math.pi / 2 / x) * (1 + (4 * order**2 - 1) / (8 * x))
    value = np.where(x > _HUGE, far, special.kve(order, x))
    # Here kve misses by up to 300 last places. The trapezoid rule on DLMF 10.32.9 sums positive terms.
    rough = (x > 0.05) & (x <= 2)
    t = _STEP * np.arange(1, 48)
    terms = np.cosh(order * t) * np.exp(-2 * np.sinh(t / 2) ** 2 * x[rough, None])
    value[rough] = _STEP * (0.5 + terms.sum(axis=1))
    return value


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
