"""Cells for a density f0: equal bins on an interval B, and a tail cell for the rest of the line.

A binned test is blind to what happens inside a bin, so it can promise power only against smooth changes:
those g = f - f0 with |g(x) - g(y)| <= L |x - y|^s on the support. Such a change can still hide in two places.
Outside B it can move the tail's mass about. Inside a bin of width h it can swing about its mean, but only by
about L h^s. The cells' `Distance` grants it both in full, so it covers every smooth change at distance delta,
and some changes of the bins that no smooth density makes.

`Bins.shown` bounds from below the L2 length of what is left to show in the bins. For each number of bins, B
is the interval that makes this bound largest. The best of those are then moved to round numbers.

Binning a Hölder density is the method of Dubois, Berrett and Butucea (Goodness-of-fit testing for Hölder
continuous densities under local differential privacy, 2022; not consulted). Take the uniform density on [0,
1], L = s = 1, and the L1 distance 0.1. Two bins can hide all of it. Ten must show a change of length 0.0316,
such as 0.01 in each.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from numerics.arrays import Floats
from numerics.private.fit.cells import MOST_CELLS, MOST_HIDDEN, Cells, Distance
from numerics.private.fit.reproducible import significant
from numerics.private.fit.round_edges import round_edges
from numerics.private.fit.shapes import Shape

Width = TypeVar("Width", float, Floats)


@dataclass(frozen=True, eq=False)
class Bins:
    """`open_ended` keeps a tail cell even when B is the whole support.

    A ladder turns `round_edges` off, since their uneven cost would blur its slope.
    """

    shape: Shape
    smoothness: float
    lipschitz: float
    norm: int
    open_ended: bool = False
    round_edges: bool = True

    everything = None

    @property
    def farthest(self) -> float:
        return 2.0 if self.norm == 1 else float(self.blind_spot(np.ones(1))[0])

    def blind_spot(self, tail_mass: Floats) -> Floats:
        """Return the largest distance that moving the tail's mass about can cover."""
        if self.norm == 1:
            return 2 * tail_mass
        return np.sqrt(2 * tail_mass * self._height(tail_mass))

    def shown(self, size: int, length: Floats, tail_mass: Floats, delta: float) -> Floats:
        """Return the least L2 length of the change in the bins' probabilities, at distance delta from f0."""
        s, h = self.smoothness, length / size
        swing, variance = self.lipschitz * h**s, self._variance(h)
        if self.norm == 2:
            mean_square = (delta**2 - self.blind_spot(tail_mass) ** 2) / length - variance
        else:
            height = np.maximum(delta - self.blind_spot(tail_mass), 0) / length  # the mean of |g| on B
            # A Lipschitz g hides the most when it is linear in each bin, and nothing if it keeps its sign.
            linear = np.where(height >= swing / 2, height**2, swing * height - swing**2 / 4)
            mean_square = linear if s == 1 else height**2 - variance
        return h * np.sqrt(size * np.maximum(mean_square, 0))

    def cells(self, size: int, delta: float) -> Cells | None:
        lower, upper, outside = self._intervals(delta)
        shown = self.shown(size, upper - lower, outside, delta)
        # Where it costs next to nothing, the wider interval is the better one.
        best = int(np.flatnonzero(shown >= 0.999 * shown.max())[-1])
        if shown[best] == 0:
            return None
        (start, end), centre = self.shape.noise.support, self.shape.noise.centre
        first = self.shape.support[0] if lower[best] == start else lower[best] + centre
        last = self.shape.support[1] if upper[best] == end else upper[best] + centre
        return self._between(np.linspace(first, last, size + 1), delta)

    def rounded(self, cells: Cells) -> Iterator[Cells]:
        assert cells.edges is not None
        if not self.round_edges:
            return
        (start, end), delta = self.shape.support, cells.distance.delta
        for edges in round_edges(float(cells.edges[0]), float(cells.edges[-1]), cells.size, (start, end)):
            roomy = all(gap == 0 or gap >= self._room(delta) for gap in (edges[0] - start, end - edges[-1]))
            if roomy and 1 <= len(edges) - 1 <= MOST_CELLS and (found := self._between(edges, delta)):
                yield found

    def _between(self, edges: Floats, delta: float) -> Cells | None:
        """Return the cells with these edges, or None if a change of size delta can hide from them."""
        widths = np.diff(edges)
        if widths.min() <= 0:
            return None  # so far from 0, floats cannot keep the edges apart
        p0 = self.shape.masses(edges, tail=self.open_ended)
        tail = len(p0) > len(widths)
        blind_spot = significant(self.blind_spot(p0[-1:])[0]) if tail else 0.0
        in_bin = partial(self._bin_share, float(widths.min()), float(widths.max()))
        distance = Distance(delta, self.norm, in_bin, partial(self._tail_share, p0[-1]) if tail else None)
        if distance.of(np.zeros_like(p0)) > MOST_HIDDEN * delta:
            return None
        return Cells(p0, blind_spot, distance, edges=edges)

    def _intervals(self, delta: float) -> tuple[Floats, Floats, Floats]:
        """Return the candidates for B, and the mass outside each. B takes in an end that has no `_room`."""
        lower, upper, outside = self.shape.intervals
        if self.norm == 1:
            return lower, upper, outside
        (start, end), cdf, room = self.shape.noise.support, self.shape.sampler.cdf, self._room(delta)
        left, right = lower - start < room, end - upper < room
        outside = np.where(left, 0, cdf(lower)) + np.where(right, 0, 1 - cdf(upper))
        return np.where(left, start, lower), np.where(right, end, upper), outside

    def _room(self, delta: float) -> float:
        """Return the length outside B that `_height` needs, in L2, for a peak worth delta to fall to 0."""
        s = self.smoothness
        return 0.0 if self.norm == 1 else ((delta / self.lipschitz) ** 2 * (s + 1) / s) ** (1 / (2 * s + 1))

    def _bin_share(self, narrowest: float, h: float, change: Floats) -> tuple[Floats, Floats]:
        """Bound the integral of |g|^norm over a bin of width `narrowest` to h, given that of g."""
        if self.norm == 2:
            return change**2 / narrowest + h * self._variance(h), 2 * change / narrowest
        if self.smoothness < 1:
            share = np.sqrt(change**2 + h**2 * self._variance(h))
            return share, change / share
        one_sign = self.lipschitz * h**2 / 2  # from this change on, even the steepest g keeps its sign
        slope = np.clip(change / one_sign, -1, 1)
        return np.where(np.abs(slope) < 1, (slope * change + one_sign) / 2, np.abs(change)), slope

    def _tail_share(self, tail_mass: float, change: Floats) -> tuple[Floats, Floats]:
        """Outside B, g takes away at most all the mass of f0, and adds at most all that of f."""
        mass = np.maximum(tail_mass + change, 0)
        if self.norm == 1:
            return mass + tail_mass, np.ones_like(mass)
        s, height = self.smoothness, self._height(mass)
        return mass * height + tail_mass * self._height(np.array(tail_mass)), height * (2 * s + 1) / (s + 1)

    def _variance(self, h: Width) -> Width:
        """Bound the variance of g within a bin of width h."""
        s = self.smoothness
        return (self.lipschitz * h**s) ** 2 / ((2 * s + 1) * (2 * s + 2))

    def _height(self, mass: Floats) -> Floats:
        """Bound the height of a Hölder function whose positive part has this mass."""
        s = self.smoothness
        return (mass * (s + 1) / s) ** (s / (s + 1)) * self.lipschitz ** (1 / (s + 1))
