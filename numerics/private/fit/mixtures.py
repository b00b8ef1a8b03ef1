"""Real densities at a given distance from f0, as mixtures (1 - t) f0 + t k with another density k.

The change is g = t (k - f0). Its distance and its Hölder constant both grow in proportion to t, so each k is
measured once, on a fine grid, and then reaches every distance up to the one at which t = 1 or g gets too
steep.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from numerics.arrays import Floats
from numerics.private.fit.shapes import Shape, steepest

_POINTS = 8001
_DESCRIPTIONS = {
    "dense": "the density times the fastest ripple that is smooth enough",
    "spike": "the narrowest bump at the mode that is smooth enough gains from everywhere",
    "tail": "mass from everywhere goes far into the tail, spread thin",
}


@dataclass(frozen=True, eq=False)
class Mixture:
    """The change g at distance 1, by its integral up to each x. It is feasible up to the distance `reach`."""

    name: str
    x: Floats
    primitive: Floats
    reach: float

    @property
    def description(self) -> str:
        return _DESCRIPTIONS[self.name]

    def change(self, edges: Floats, distance: float) -> Floats:
        """Return the change in the probabilities of the bins between these edges."""
        return distance * np.diff(np.interp(edges, self.x, self.primitive))


def mixtures(shape: Shape, smoothness: float, lipschitz: float, norm: int) -> tuple[Mixture, ...]:
    """Return the candidates of each name, the hardest to see first."""
    x, f0 = _grid(shape)
    found = []
    for name, k in _others(shape, x, f0):
        mass = np.trapezoid(k, x)
        if mass == 0 and name != "tail":
            continue
        g = k * (np.trapezoid(f0, x) / mass) - f0 if mass else -f0
        # Mass that has left the grid counts again in L1, and in L2 is too thin to count.
        distance = float(np.trapezoid(np.abs(g) ** norm, x)) ** (1 / norm) + (not mass and norm == 1)
        primitive = np.append(0, np.cumsum(np.diff(x) * (g[1:] + g[:-1]) / 2)) / distance
        share = lipschitz / max(steepest(x, g, smoothness), lipschitz)
        found.append(Mixture(name, x, primitive, share * distance))
    return tuple(found)


def _grid(shape: Shape) -> tuple[Floats, Floats]:
    """Return points that follow the mass and are also close together about the mode, and f0 at them."""
    sparse, height = shape.graph()
    lower, upper = np.where(np.isfinite(shape.noise.support), sparse[[0, -1]], shape.noise.support)
    x = np.union1d(sparse, np.clip(np.linspace(-2, 2, _POINTS) * shape.width, lower, upper))
    x = x[np.append(True, np.diff(x) > 1e-7 * shape.width)]
    peak = int(np.argmax(height))
    return x, height[peak] * np.exp(shape.noise.psi(x) - shape.noise.psi(sparse[peak]))


def _others(shape: Shape, x: Floats, f0: Floats) -> Iterator[tuple[str, Floats]]:
    """Yield densities k, up to a factor. That of the tail is 0 on the grid."""
    median = shape.sampler.quantile(np.array([0.5]))[0]
    for period in np.geomspace(0.01, 4, 24) * shape.width:
        yield "dense", f0 * (1 + np.sin(2 * np.pi * (x - median) / period))
    for half_width in np.geomspace(0.01, 1, 18) * shape.width:
        yield "spike", np.maximum(half_width - np.abs(x), 0)
    if not np.isfinite(shape.noise.support).all():
        yield "tail", np.zeros_like(x)
