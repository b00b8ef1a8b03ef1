"""Integrate, differentiate and invert a function on [-1, 1], given its values at 17 Chebyshev points.

The values lie along an array's last axis, and stand for the polynomial through them. This is Chebyshev
interpolation with Clenshaw-Curtis quadrature (Trefethen, Approximation Theory and Approximation Practice,
2013; not consulted). The last coefficients show how well the polynomial fits.

For exp(x), `WEIGHTS` give the integral to 1e-15 and `remainder` is 2e-15. For |x| it is 0.02, which tells the
caller to halve the interval.
"""

import numpy as np
from numpy.polynomial import chebyshev

from numerics.arrays import Floats

DEGREE = 16
"""Enough for full precision on a smooth panel of moderate length, yet cheap. A working value, not derived."""
NODES = -np.cos(np.pi * np.arange(DEGREE + 1) / DEGREE)

_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(NODES, DEGREE)).astype(float)
_ANTIDERIVATIVE = chebyshev.chebint(_COEFFICIENTS, lbnd=-1)
_DERIVATIVE = chebyshev.chebvander(NODES, DEGREE - 1) @ chebyshev.chebder(_COEFFICIENTS)
WEIGHTS: Floats = _ANTIDERIVATIVE.sum(axis=0)
"""Of Clenshaw and Curtis: a sum of the values with these weights is the integral over [-1, 1]."""
# From values to the coefficients of the polynomial and of its first two derivatives.
_JETS = np.vstack([_COEFFICIENTS @ np.linalg.matrix_power(_DERIVATIVE, order) for order in range(3)])
_ORDERS = np.arange(DEGREE + 2.0)
_THIRD = np.prod([(_ORDERS[:-1] ** 2 - j**2) / (2 * j + 1) for j in range(3)], axis=0) / 6
"""The largest third derivative of each T_k, over 3!."""
_FEW = 70
"""For up to this many points, the number of calls to NumPy matters more than their arithmetic."""
_GRID = -np.cos(np.linspace(0, np.pi, 16 * DEGREE + 1))
"""So fine that one step from a chord's root nearly always settles the polynomial's."""
_TO_GRID = chebyshev.chebvander(_GRID, DEGREE) @ _COEFFICIENTS
_TO_GRID[::16] = np.eye(DEGREE + 1)


def _basis(x: Floats, degree: int = DEGREE) -> Floats:
    """Return T_0(x), T_1(x), ... along a new first axis. Each step doubles the degree reached."""
    if x.size <= _FEW:
        return np.cos(np.multiply.outer(_ORDERS[: degree + 1], np.arccos(np.minimum(np.maximum(x, -1), 1))))
    basis = np.empty((degree + 1, *np.shape(x)))
    basis[0], basis[1], known = 1, x, 1
    while more := min(known, degree - known):
        block = np.multiply(basis[1 : more + 1], 2 * basis[known], out=basis[known + 1 : known + more + 1])
        block -= basis[known - more : known][::-1]
        known += more
    return basis


def points(lower: Floats, upper: Floats) -> Floats:
    """Return the nodes of each interval."""
    return lower[:, None] + (upper - lower)[:, None] * ((1 + NODES) / 2)


def interpolation(x: Floats) -> Floats:
    """Return the weights that give a polynomial's value at each x."""
    return _basis(x).T @ _COEFFICIENTS


def integration(x: Floats) -> Floats:
    """Return the weights that give a polynomial's integral from -1 to each x."""
    return np.asarray(_basis(x, DEGREE + 1).T @ _ANTIDERIVATIVE, dtype=float)


def derivative(values: Floats) -> Floats:
    return (values - values[..., :1]) @ _DERIVATIVE.T


def evaluate(values: Floats, x: Floats) -> Floats:
    """Return polynomial i at the points x[i, :]. A constant comes back exactly."""
    first = values[..., :1]
    coefficients = (values - first) @ _COEFFICIENTS.T
    return first + (coefficients[..., None, :] @ _basis(x).transpose(1, 0, 2))[..., 0, :]


def remainder(values: Floats) -> Floats:
    """Estimate how far each polynomial is from the function that it interpolates, by its last terms."""
    return np.abs((values - values[..., :1]) @ _COEFFICIENTS[-3:].T).sum(axis=-1)


def reach(values: Floats, target: Floats) -> Floats:
    """Return where each polynomial first reaches its target, which must lie strictly between its ends."""
    misses, grid = values - target[:, None], NODES
    if target.size <= _FEW:
        misses, grid = misses @ _TO_GRID.T, _GRID
    after = (misses >= 0).argmax(axis=1)
    rows, before = np.arange(after.size), after - 1
    under, over, lower, upper = misses[rows, before], misses[rows, after], grid[before], grid[after]
    return solve(values, target, lower, upper, lower + (upper - lower) * (under / (under - over)))


def solve(values: Floats, target: Floats, lower: Floats, upper: Floats, start: Floats) -> Floats:
    """Return where each polynomial rises through its target, between `lower` and `upper`.

    A step goes to the root of the local parabola, which stays fast at the flat end of a monotone stretch. It
    is the last if the polynomial cannot part from that parabola by a tenth of its own rounding.
    """
    misses = np.ascontiguousarray(values.T) - target
    jets = (_JETS @ misses).reshape(3, DEGREE + 1, target.size)
    noise, third = 1e-15 * (misses.max(axis=0) - misses.min(axis=0)), _THIRD @ abs(jets[0])
    roots, live, x = np.empty(target.size), np.arange(target.size), start
    with np.errstate(all="ignore"):
        for _ in range(60):
            miss, slope, bend = np.einsum("jki,ki->ji", jets, _basis(x))
            step = -2 * miss / (slope + np.sqrt(slope * slope - 2 * miss * bend))
            ahead = x + step
            inside = (lower <= ahead) & (ahead <= upper)
            settled = inside & (10 * third * abs(step * step * step) <= noise)
            if settled.all():
                roots[live] = ahead
                break
            lower, upper = np.where(miss < 0, x, lower), np.where(miss < 0, upper, x)
            found = (abs(miss) <= noise) | (upper - lower < 1e-15)
            inside &= (lower <= ahead) & (ahead <= upper)
            roots[live] = x = np.where(found, x, np.where(inside, ahead, (lower + upper) / 2))
            if not (going := np.flatnonzero(~(found | (settled & inside)))).size:
                break
            x, lower, upper, noise, third = (each[going] for each in (x, lower, upper, noise, third))
            live, jets = live[going], jets.take(going, axis=2)
    return roots
