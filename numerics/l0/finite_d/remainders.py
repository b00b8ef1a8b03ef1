"""What is left of elementary functions after their linear term, to full relative accuracy near 0.

A sum of d terms multiplies these by d, so at d = 1e100 they are all that there is.

Near 0 they are summed from their Taylor series. At x = 1e-50, expm1(x) - x gives 0, and `exp_remainder` gives
5e-101.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from numerics.arrays import Floats

_EXP = [1 / math.factorial(j) for j in range(2, 13)]
"""For |x| <= 0.2, the first term left out is under 1e-17 of the result."""
_SIN = [(-1) ** j / math.factorial(2 * j + 1) for j in range(1, 7)]
"""For |x| <= 0.3, the first term left out is under 1e-17 of the result."""
_LOG = [(-1) ** (j + 1) / j for j in range(2, 10)]
"""For |z| < 0.01, the first term left out is about 2e-17 of the result, at most."""


def exp_remainder(x: ArrayLike) -> Floats:
    """Return exp(x) - 1 - x."""
    x = np.minimum(x, 700.0)
    small = np.minimum(np.maximum(x, -0.2), 0.2)
    return np.where(x == small, small**2 * _polynomial(small, _EXP), np.expm1(x) - x)


def sin_remainder(x: Floats) -> Floats:
    """Return sin(x) - x."""
    small = np.clip(x, -0.3, 0.3)
    square = small * small
    return np.where(x == small, small * square * _polynomial(square, _SIN), np.sin(x) - x)


def log_remainder(z: NDArray[np.inexact]) -> NDArray:
    """Return log(1 + z) - z, for real or complex z. NumPy's complex log1p would drop a tiny real part."""
    small = np.abs(z) < 0.01
    if small.all():
        return np.asarray(z * z * _polynomial(z, _LOG))
    result = np.asarray(_log1p(z) - z)
    near = z[small]
    result[small] = near * near * _polynomial(near, _LOG)
    return result


def _log1p(z: NDArray[np.inexact]) -> NDArray:
    """Return log(1 + z) by real functions, which are many times as fast. Where |z| >= 0.01 none cancels."""
    with np.errstate(all="ignore"):
        if not np.iscomplexobj(z):
            return np.log1p(z)
        x, y, result = z.real.copy(), z.imag.copy(), np.empty_like(z)
        excess = x * (2 + x) + y * y
        result.real = np.where(excess > -0.5, np.log1p(excess), np.log((1 + x) ** 2 + y * y)) / 2
        result.imag = np.arctan2(y, 1 + x)
    return result


def _polynomial(x: NDArray[np.inexact], coefficients: list[float]) -> NDArray:
    """Horner's rule in place, in half the time of NumPy's."""
    total = x * coefficients[-1]
    for coefficient in coefficients[-2:0:-1]:
        total += coefficient
        total *= x
    return total + coefficients[0]
