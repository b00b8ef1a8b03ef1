"""Cells for a density f0: equal bins on an interval B, and a tail cell for the rest of the line.

The change g = f - f0 is Hölder: |g(x) - g(y)| <= L |x - y|^s on the support. It can hide in two places.
Outside B it can move the tail's mass about. Inside a bin of width h it can swing about its mean, but only by
about L h^s. What remains of delta must show in the bins, and `Bins.shown` bounds its L2 length from below.
For each number of bins, B is the interval that makes this bound largest.

Plans are made against the bound, which no smooth density need attain. Real densities stand beside it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from numerics.arrays import Floats
from numerics.private.fit.cells import Cells, dense, named, proportional, spike
from numerics.private.fit.mixtures import Mixture, mixtures
from numerics.private.fit.shapes import Shape


@dataclass(frozen=True, eq=False)
class Bins:
    """`open_ended` keeps a tail cell even when B is the whole support."""

    shape: Shape
    smoothness: float
    lipschitz: float
    norm: int
    open_ended: bool = False

    everything = None

    @property
    def farthest(self) -> float:
        return 2.0 if self.norm == 1 else float(self.blind_spot(np.ones(1))[0])

    def blind_spot(self, tail_mass: Floats) -> Floats:
        """Return the largest distance that moving the tail's mass about can cover."""
        if self.norm == 1:
            return 2 * tail_mass
        s = self.smoothness  # a Hölder function whose positive part has the mass m is at most this high
        height = (tail_mass * self.lipschitz ** (1 / s) * (s + 1) / s) ** (s / (s + 1))
        return np.sqrt(2 * tail_mass * height)

    def shown(self, size: int, length: Floats, tail_mass: Floats, delta: float) -> Floats:
        """Return the least L2 length of the change in the bins' probabilities, at distance delta from f0."""
        s, h = self.smoothness, length / size
        swing = self.lipschitz * h**s
        variance = swing**2 / ((2 * s + 1) * (2 * s + 2))  # of g within a bin, at most
        if self.norm == 2:
            mean_square = (delta**2 - self.blind_spot(tail_mass) ** 2) / length - variance
        else:
            height = np.maximum(delta - self.blind_spot(tail_mass), 0) / length  # the mean of |g| on B
            # A Lipschitz g hides the most when it is linear in each bin, and nothing if it keeps its sign.
            linear = np.where(height >= swing / 2, height**2, swing * height - swing**2 / 4)
            mean_square = linear if s == 1 else height**2 - variance
        return h * np.sqrt(size * np.maximum(mean_square, 0))

    def cells(self, size: int, delta: float) -> Cells | None:
        lower, upper, outside = self.shape.intervals
        shown = self.shown(size, upper - lower, outside, delta)
        # Where it costs next to nothing, the wider interval is the better one.
        best = int(np.flatnonzero(shown >= 0.999 * shown.max())[-1])
        if shown[best] == 0:
            return None
        edges = np.linspace(lower[best], upper[best], size + 1)
        inside = np.maximum(np.diff(self.shape.sampler.cdf(edges)), 0)
        tail = self.open_ended or bool(outside[best])
        p0 = np.append(inside, max(1 - inside.sum(), 0) if outside[best] else 0) if tail else inside
        bounds = list(self._bounds(inside, float(shown[best])))
        if all(change is None for _, _, change in bounds):
            return None
        inner = [
            (other.name, other.description, other.change(edges, delta)) for other in self.densities(delta)
        ]
        real = [(name, text, np.append(d, -d.sum()) if tail else d) for name, text, d in inner]
        blind_spot = float(self.blind_spot(p0[-1:])[0]) if tail else 0.0
        alternatives = named(p0, bounds + real)
        return Cells(p0 / p0.sum(), tail, blind_spot, alternatives, edges=edges + self.shape.noise.centre)

    def _bounds(self, masses: Floats, shown: float) -> Iterator[tuple[str, str, Floats | None]]:
        least = "the least change in the bins that a distance of delta leaves"
        yield "bound", f"{least}, spread evenly", dense(masses, shown, 2)
        if self.norm == 1:
            scaled = proportional(masses, shown * math.sqrt(len(masses)), 1)
            yield "bound-proportional", f"{least}, in proportion to their mass", scaled
        else:
            yield "bound-spike", f"{least}, in the largest bin", spike(masses, int(masses.argmax()), shown, 2)

    def densities(self, delta: float) -> tuple[Mixture, ...]:
        """Return the hardest feasible mixture of each name."""
        found: dict[str, Mixture] = {}
        for mixture in self._mixtures:
            if mixture.reach >= delta:
                found.setdefault(mixture.name, mixture)
        return tuple(found.values())

    @cached_property
    def _mixtures(self) -> tuple[Mixture, ...]:
        return mixtures(self.shape, self.smoothness, self.lipschitz, self.norm)
