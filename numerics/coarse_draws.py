"""Draws from a table in two stages, of which most trials need only the first.

The first 16 bits of a uniform choose one of 65,536 strips. The *coarse* value of the draw is the function's
mean over that strip, which costs one look-up. A strip that the table leaves to the function itself has no
coarse value, and its draws are completed at once. The other bits are drawn only for the rows that ask for
them, and do not depend on which rows do.

A coarse value is the conditional mean of the complete one, so a sum keeps its mean. `Strips.error` bounds
how far completing a row moves its values in all, and so any statistic that moves no faster than each value.

For 10,000 standard normal draws that error is 0.5, where their sum has the deviation 100. So the coarse sum
has the sign of the complete one in all but 0.4% of the rows, and shows which those are.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from numerics.arrays import Floats, Ints
from numerics.cubic_table import Table

_STRIPS = 1 << 16
_IN_CACHE = 1 << 15
"""Draws looked up at once, so that their indices and values stay in the cache beside the strips' means."""
_DEPTH = 70
"""`Strips.error` is passed with a chance under exp(-70), or 4e-31, for each row."""
_SKIP = 2000
"""Skipping to a row of the random stream costs about as much as drawing this many numbers."""


class Strips:
    """The `means` of a table's strips, NaN where it has no cubic, and how far a value can be from each."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.means, radii = table.strips(_STRIPS)
        radii = np.nan_to_num(radii)
        self._largest = float(radii.max())
        shares = radii / (self._largest or 1)
        self._mean_share, self._share_variance = float(shares.mean()), float(shares.var())

    def error(self, d: int) -> float:
        """Bound the total distance of d coarse values from the complete ones, by Bernstein's inequality."""
        excess = 2 * _DEPTH / 3 + math.sqrt(2 * _DEPTH * d * self._share_variance)
        return self._largest * min(d * self._mean_share + excess, d)

    def draw(self, rng: np.random.Generator, out: Floats) -> "Draws":
        """Fill a contiguous matrix with coarse values, and return what completes them."""
        flat = out.reshape(-1)
        # The byte order is fixed, so that a seed gives the same draws on every machine.
        words = rng.bit_generator.random_raw(-(-flat.size // 4)).astype("<u8", copy=False)
        strips, missed = words.view("<u2")[: flat.size], np.empty(flat.size, bool)
        for start in range(0, flat.size, _IN_CACHE):
            part = slice(start, start + _IN_CACHE)
            np.isnan(self.means.take(strips[part], out=flat[part], mode="wrap"), out=missed[part])
        places = np.flatnonzero(missed)
        # The function searches a sorted array, which is several times as fast for points in order.
        places = places[strips[places].argsort(kind="stable")]
        fractions = rng.random(places.size)
        flat[places] = values = self.table.function(_uniforms(strips[places], fractions))
        seed = int(rng.bit_generator.random_raw())
        return Draws(self.table, strips.reshape(out.shape), places, fractions, values, seed)


@dataclass(frozen=True, eq=False)
class Draws:
    """Each draw's strip. Those at the flat `places` have their `fractions` of it, and `values`, already.

    The other fractions come from `seed`.
    """

    table: Table
    strips: NDArray[np.uint16]
    places: Ints
    fractions: Floats
    values: Floats
    seed: int

    def completed(self, rows: Ints) -> Floats:
        """Return the complete values of some rows, which must ascend."""
        values = self.uniforms(rows)
        self.table.interpolate(values.reshape(-1))
        return self._with_known(values, rows, self.values)

    def uniforms(self, rows: Ints) -> Floats:
        """Return the complete uniforms of some rows, which must ascend."""
        bits, d = np.random.PCG64(self.seed), self.strips.shape[1]
        rng = np.random.Generator(bits)
        if rows.size * _SKIP > self.strips.size:
            fractions = rng.random(self.strips.shape)[rows]
        else:
            fractions = np.empty((rows.size, d))
            for row, skipped in zip(fractions, np.diff(rows, prepend=-1) - 1, strict=True):
                bits.advance(int(skipped) * d)
                rng.random(out=row)
        return _uniforms(self.strips[rows], self._with_known(fractions, rows, self.fractions))

    def _with_known(self, matrix: Floats, rows: Ints, known: Floats) -> Floats:
        """Write what is known at `places` into a matrix of some rows."""
        owners, columns = np.divmod(self.places, self.strips.shape[1])
        index = np.full(len(self.strips), -1)
        index[rows] = np.arange(rows.size)
        wanted = np.flatnonzero(index[owners] >= 0)
        matrix[index[owners[wanted]], columns[wanted]] = known[wanted]
        return matrix


def _uniforms(strips: NDArray[np.uint16], fractions: Floats) -> Floats:
    """A fraction keeps 37 bits, 53 with its strip, so that no rounding carries a draw into the next."""
    uniforms = fractions * 2.0**37
    np.floor(uniforms, out=uniforms)
    uniforms *= 2.0**-37
    uniforms += strips
    uniforms *= 1 / _STRIPS
    return uniforms
