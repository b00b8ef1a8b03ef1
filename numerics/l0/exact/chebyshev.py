"""Polynomials on [-1, 1], held as their values at 17 Chebyshev points along the last axis."""

import numpy as np
from numpy.polynomial import chebyshev

from numerics.arrays import Floats

DEGREE = 16
NODES = -np.cos(np.pi * np.arange(DEGREE + 1) / DEGREE)
SHARES = (1 + NODES) / 2

_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(NODES, DEGREE)).astype(float)
_ANTIDERIVATIVE = chebyshev.chebint(_COEFFICIENTS, lbnd=-1)
_DERIVATIVE = chebyshev.chebvander(NODES, DEGREE - 1) @ chebyshev.chebder(_COEFFICIENTS)
WEIGHTS: Floats = _ANTIDERIVATIVE.sum(axis=0)


def points(lower: Floats, upper: Floats) -> Floats:
    """Return the nodes of each interval."""
    return lower[:, None] + (upper - lower)[:, None] * SHARES


def interpolation(x: Floats) -> Floats:
    """Return the weights that give a polynomial's value at each x."""
    return chebyshev.chebvander(x, DEGREE) @ _COEFFICIENTS


def integration(x: Floats) -> Floats:
    """Return the weights that give a polynomial's integral from -1 to each x."""
    return np.asarray(chebyshev.chebvander(x, DEGREE + 1) @ _ANTIDERIVATIVE, dtype=float)


def derivative(values: Floats) -> Floats:
    return (values - values[..., :1]) @ _DERIVATIVE.T


def evaluate(values: Floats, x: Floats) -> Floats:
    """Return polynomial i at the points x[i, :]. A constant comes back exactly."""
    first = values[..., :1]
    coefficients = np.moveaxis((values - first) @ _COEFFICIENTS.T, -1, 0)
    return first + chebyshev.chebval(x, coefficients[..., None], tensor=False)


def remainder(values: Floats) -> Floats:
    """Estimate how far each polynomial is from the function that it interpolates, by its last terms."""
    return np.abs((values - values[..., :1]) @ _COEFFICIENTS[-3:].T).sum(axis=-1)


def solve(values: Floats, target: Floats, lower: Floats, upper: Floats) -> Floats:
    """Return where each polynomial rises through its target, between `lower` and `upper`.

    A step goes to the root of the local parabola, which stays fast at the flat end of a monotone stretch.
    """
    slopes = derivative(values)
    jets = np.stack([values - target[:, None], slopes, derivative(slopes)], axis=1) @ _COEFFICIENTS.T
    noise = 1e-15 * np.ptp(values, axis=1)
    roots = (lower + upper) / 2
    live, x = np.arange(roots.size), roots.copy()
    for _ in range(60):
        if not live.size:
            break
        miss, slope, bend = np.einsum("ijk,ik->ji", jets, chebyshev.chebvander(x, DEGREE))
        lower, upper = np.where(miss < 0, x, lower), np.where(miss < 0, upper, x)
        with np.errstate(all="ignore"):
            step = -2 * miss / (slope + np.sqrt(np.maximum(slope**2 - 2 * miss * bend, 0)))
        found = (abs(miss) <= noise) | (upper - lower < 1e-15)
        inside = (lower <= x + step) & (x + step <= upper)
        roots[live] = x = np.where(found, x, np.where(inside, x + step, (lower + upper) / 2))
        going = ~found & ~(inside & (abs(step) < 1e-6 * (1 - abs(x))))
        live, x, lower, upper, jets, noise = (array[going] for array in (live, x, lower, upper, jets, noise))
    return roots
