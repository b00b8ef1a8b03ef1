"""Characteristic functions of weighted nodes at the frequencies step, 2 step, ..., count step.

Both functions leave out the constant and the linear term, so that for one node at 1e-50 the frequency 1 gives
-5e-101, and not 0. `summed_remainder` adds up every node at every frequency. `gridded_remainder` is quicker
for many of both: it is the unequally spaced FFT of Beylkin (On the fast Fourier transform of functions with
singularities, 1995; not consulted).
"""

import math
from itertools import pairwise

import numpy as np

from numerics.arrays import Complexes, Floats, row_blocks
from numerics.l0.finite_d.remainders import sin_remainder

_SPLINE_ORDER = 10
"""Aliasing is then 4e-9 at half the last frequency, and 2e-5 at the last, where the series has faded out."""
_BLOCK = 2**16
"""Numbers in an array of intermediate results. Whole, those can take 50 MB."""
_TAYLOR = np.array([0, 0, *(1j**k / math.factorial(k) for k in range(2, 20))])
"""Of exp(iy) - 1 - iy. For |y| < 1 the first term left out is under 1e-18 of the result."""


def summed_remainder(values: Floats, weights: Floats, step: float, count: int) -> Complexes:
    """Return the sum of weights (exp(iy) - 1 - iy), y = frequency times value, without cancellation."""
    j, largest = np.arange(1, count + 1), values * (step * count)
    # In a long sum nearly every y is small, and a few moments then serve all the frequencies.
    near = abs(largest) < 1
    moments = weights @ _powers(largest * near).T * _TAYLOR
    real, imaginary = (np.hstack([part, weights[:, ~near]]) for part in (moments.real, moments.imag))
    rest = np.empty((len(weights), count), complex)
    for some in row_blocks(count, real.shape[1], _BLOCK):
        powers, y = _powers(j[some] / count), np.outer(values[~near], step * j[some])
        rest.real[:, some] = real @ np.vstack([powers, -2 * np.sin(y / 2) ** 2])
        rest.imag[:, some] = imaginary @ np.vstack([powers, sin_remainder(y)])
    return rest


def _powers(x: Floats) -> Floats:
    """Return a row for each power in `_TAYLOR`. For many points this is quicker than `np.vander`."""
    powers = np.ones((_TAYLOR.size, x.size))
    for before, row in pairwise(powers):
        np.multiply(before, x, out=row)
    return powers


def gridded_remainder(values: Floats, weights: Floats, step: float, count: int) -> Complexes:
    """Return the same sum by one FFT for each row, after spreading the nodes on a grid by B-splines.

    Aliasing is at most (j/(4 count - j))^10 at the j-th frequency, and rounding is absolute, about 1e-15.
    """
    from scipy.fft import next_fast_len
    from scipy.sparse import csr_array

    size, order = next_fast_len(4 * count, real=True), _SPLINE_ORDER
    cells, fractions = np.divmod(values * (step * size / (2 * np.pi)), 1)
    columns = (np.fmod(cells, size).astype(int)[:, None] + order // 2 - np.arange(order)) % size
    starts = order * np.arange(values.size + 1)
    spreading = csr_array((_splines(fractions).T.ravel(), columns.ravel(), starts), shape=(values.size, size))
    j = np.arange(1, count + 1)
    unspread, rest = np.sinc(j / size) ** -order, np.empty((len(weights), count), complex)
    masses, means = weights.sum(axis=1), weights @ values
    for rows in row_blocks(len(weights), size, _BLOCK):
        transform = np.fft.rfft(np.ascontiguousarray(weights[rows] @ spreading))[:, 1 : count + 1]
        np.subtract(transform.real * unspread, masses[rows, None], out=rest.real[rows])
        np.subtract(transform.imag * -unspread, np.outer(means[rows], step * j), out=rest.imag[rows])
    return rest


def _splines(fractions: Floats) -> Floats:
    """Return the cardinal B-spline at fractions + 0, 1, 2, ..., by the Cox-de Boor recurrence."""
    x = fractions + np.arange(_SPLINE_ORDER)[:, None]
    heights = np.zeros_like(x)
    heights[0] = 1
    for degree in range(1, _SPLINE_ORDER):
        falling = (degree + 1 - x[1 : degree + 1]) * heights[:degree]
        heights[:degree] *= x[:degree]
        heights[1 : degree + 1] += falling
        heights[: degree + 1] /= degree
    return heights
