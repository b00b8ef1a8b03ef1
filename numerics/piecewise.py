"""A log-density put together from its smooth branches.

A chord that crosses a kink is cut there. Its parts are measured from z, never as differences of rounded
positions, so the secant stays accurate when h is far smaller than the spacing of floats.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from numerics.arrays import Bools, Floats, Function
from numerics.chords import Numbers

_IN_CACHE = 1 << 14


@dataclass(frozen=True)
class Branch:
    """One smooth stretch: psi, and its secant twice: with a step for each point, and fast for one step."""

    psi: Function
    fall: Callable[[Numbers, Floats], Floats]
    secant: Callable[[float], Function]


@dataclass(frozen=True, eq=False)
class Piecewise:
    """`branches[i]` rules from `edges[i - 1]` to `edges[i]`, and is None where the density vanishes.

    `jumps[i]` is the step of psi at `edges[i]`: exactly 0 where psi is continuous, and NaN if infinite.
    """

    edges: Floats
    branches: tuple[Branch | None, ...]
    jumps: Floats

    def psi(self, z: Floats) -> Floats:
        return _on_any_shape(self._psi, z)

    def secant(self, h: float) -> Function:
        h = float(h)
        inside = [branch.secant(h) if branch else np.zeros_like for branch in self.branches]
        return partial(_on_any_shape, partial(self._secant, inside, h))

    def _psi(self, z: Floats) -> Floats:
        return self._select([branch.psi if branch else _nowhere for branch in self.branches], z)

    def _select(self, functions: list[Function], z: Floats) -> Floats:
        if not self.edges.size:
            return functions[0](z)
        place, values = np.searchsorted(self.edges, z, side="right"), np.empty_like(z)
        for index, function in enumerate(functions):
            if (here := np.flatnonzero(place == index)).size:
                values[here] = function(z[here])
        return values

    def _secant(self, inside: list[Function], h: float, z: Floats) -> Floats:
        values = self._select(inside, z)
        if self.edges.size:
            ahead = self.edges[:, None] - z
            crossed = (ahead > min(h, 0)) & (ahead <= max(h, 0))
            if (cut := np.flatnonzero(crossed.any(axis=0))).size:
                values[cut] = self._across(z[cut], h, crossed[:, cut])
        return values

    def _across(self, z: Floats, h: float, crossed: Bools) -> Floats:
        slope = np.where(crossed, self.jumps[:, None], 0).sum(axis=0) / abs(h)
        ends = np.concatenate([[-np.inf], self.edges, [np.inf]])
        offsets = np.clip(ends[:, None] - z, min(h, 0), max(h, 0))
        for branch, edge, first, last in zip(self.branches, ends, offsets, offsets[1:], strict=False):
            if branch and (on := np.flatnonzero(last > first)).size:
                length = (last - first)[on]
                start = np.maximum(z[on] + first[on], edge)
                slope[on] -= branch.fall(length, start) * (length / abs(h))
        # Beside a zero of the density psi changes by so much that subtracting is safe.
        if (singular := np.flatnonzero(~np.isfinite(slope))).size:
            here, there = self._psi(z[singular]), self._psi(z[singular] + h)
            slope[singular] = np.where(here == there, 0.0, (there - here) / h)
        return -slope


def _nowhere(z: Floats) -> Floats:
    return np.full_like(z, -np.inf)


def _on_any_shape(function: Function, z: Floats) -> Floats:
    """Apply a function of flat arrays, in pieces small enough for its temporaries to stay in cache."""
    points, values = np.asarray(z, dtype=float).ravel(), np.empty(np.size(z))
    with np.errstate(all="ignore"):
        for start in range(0, points.size, _IN_CACHE):
            values[start : start + _IN_CACHE] = function(points[start : start + _IN_CACHE])
    return values.reshape(np.shape(z))
