"""A function on the unit interval, tabulated so that a value costs a few nanoseconds whatever it is.

The interval is cut into equal cells, so finding a cell needs no search. A cell holds a cubic if that
matches the function at three further points. Any other cell (in a tail, at a kink, between two modes) is
left to the function itself, so tails are as heavy and jumps as sharp as they really are.

This is piecewise cubic interpolation on a uniform grid. For the normal quantile function, 8,128 of the 8,192
cells hold a cubic, and the 32 at each end do not.
"""

import numpy as np

from numerics.arrays import Floats, Function, Ints

_CELLS = 1 << 13
"""A power of 2, so that scaling to a cell is exact. The coefficients take 256 kB, and stay in the cache."""
_IN_CACHE = 1 << 15
"""Points handled at once, so that the scratch arrays of 256 kB each stay in the cache."""
_NODES = np.array([0, 1 / 4, 3 / 4, 1])
"""Chebyshev's points for a cubic. They include the ends, so neighbouring cubics meet."""
_CHECKS = np.array([0.1, 0.5, 0.9])
"""About where the error of a cubic through those nodes peaks."""


class Table:
    """`function` on [0, 1), whose own rounding error is `rounding`.

    The cells that hold the points `rough` are never interpolated. `tolerance` is the error allowed in the
    others, as a share of the function's range over the cell.
    """

    def __init__(self, function: Function, rounding: Function, rough: Floats, tolerance: float) -> None:
        values = function((np.arange(_CELLS) + np.concatenate([_NODES, _CHECKS])[:, None]) / _CELLS)
        with np.errstate(all="ignore"):
            # Fitting the rise from the cell's start keeps a constant exactly constant.
            rises = values - values[0]
            cubics = np.linalg.inv(np.vander(_NODES[1:], 4)[:, :3]) @ rises[1:4]
            errors = abs(np.vander(_CHECKS, 4)[:, :3] @ cubics - rises[4:]).max(axis=0)
            floor = rounding((np.arange(_CELLS) + 0.5) / _CELLS) + np.spacing(abs(values[0]))
            smooth = errors <= tolerance * np.ptp(rises, axis=0) + 16 * floor
        smooth[np.clip(rough * _CELLS, 0, _CELLS - 1).astype(int)] = False
        self.function = function
        self._coefficients = np.where(smooth, np.vstack([cubics, values[0]]), np.nan)

    def __call__(self, uniforms: Floats) -> Floats:
        return self.overwrite(np.array(uniforms, dtype=float, order="C"))

    def strips(self, count: int) -> tuple[Floats, Floats]:
        """Return the mean over each of `count` equal strips, and how far the values there stray from it.

        The second is an upper bound, from the cubic's steepest slope. Both are NaN where there is no cubic.
        """
        each, powers = count // _CELLS, np.arange(4, 0, -1)
        averages = np.diff(np.linspace(0, 1, each + 1)[:, None] ** powers, axis=0) * each / powers
        slopes = (powers - 1) @ abs(self._coefficients)
        return (averages @ self._coefficients).T.ravel(), np.repeat(slopes / (2 * each), each)

    def overwrite(self, uniforms: Floats) -> Floats:
        """Turn a contiguous array of uniforms into the function's values."""
        flat = uniforms.reshape(-1)
        places, left = self.interpolate(flat)
        flat[places] = self.function(left)
        return uniforms

    def interpolate(self, flat: Floats) -> tuple[Ints, Floats]:
        """Overwrite the points whose cells hold a cubic. Return where the others are, and what."""
        room = min(flat.size, _IN_CACHE)
        scratch = np.empty(room), np.empty(room, np.intp), np.empty(room)
        places, left = [np.empty(0, np.intp)], [np.empty(0)]
        for start in range(0, flat.size, _IN_CACHE):
            part = flat[start : start + _IN_CACHE]
            within, cells, term = (array[: part.size] for array in scratch)
            np.multiply(part, _CELLS, out=within)
            cells[:] = np.floor(within, out=term)
            within -= term
            self._coefficients[0].take(cells, out=part, mode="wrap")
            for row in self._coefficients[1:]:
                part *= within
                part += row.take(cells, out=term, mode="wrap")
            missed = np.flatnonzero(np.isnan(part))
            places.append(start + missed)
            left.append((cells[missed] + within[missed]) / _CELLS)
        return np.concatenate(places), np.concatenate(left)
