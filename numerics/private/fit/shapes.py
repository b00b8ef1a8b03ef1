"""What planning needs to know of a density: its graph, its roughness and its shortest intervals.

All three are read off a grid of quantiles, and so are estimates. For the standard normal the Lipschitz
constant comes out as 0.242, the slope at ±1.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from numerics.arrays import Floats
from numerics.noise import Noise
from numerics.private.fit.reproducible import DIGITS
from numerics.sampling import Sampler


@dataclass(frozen=True, eq=False)
class Shape:
    """A density in floating point. Positions are measured from `noise.centre`.

    Edges and `support` are the exception: they are the numbers that a user sees.
    """

    noise: Noise
    sampler: Sampler
    support: tuple[float, float]

    def masses(self, edges: Floats, *, tail: bool) -> Floats:
        """Return the mass of each bin, and last that outside them if there is any or `tail` asks for it."""
        # In whole units they add up exactly, and lose the digits that vary between libraries.
        units = 10**DIGITS
        below = np.maximum.accumulate(np.round(self.sampler.cdf(edges - self.noise.centre) * units))
        if edges[0] <= self.support[0] and self.support[1] <= edges[-1] and not tail:
            return np.diff(below) / (below[-1] - below[0])
        return np.append(np.diff(below), units - (below[-1] - below[0])) / units

    def graph(self, points: int = 4000, reach: float = 20) -> tuple[Floats, Floats]:
        """Return points that follow the mass, out to tails of about e^-reach, and the density at them."""
        tails, body = expit(np.linspace(-reach, reach, points // 4)), (np.arange(points) + 0.5) / points
        x = np.unique(self.sampler.quantile(np.union1d(tails, body)))
        x = np.union1d(x, (x[1:] + x[:-1]) / 2)
        x = x[np.append(True, np.diff(x) > 1e-9 * np.abs(x[1:]))]
        height = np.exp(self.noise.psi(x))
        middles = np.maximum((height[1:] + height[:-1]) / 2, 1e-300)
        return x, height * float(np.median(np.diff(self.sampler.cdf(x)) / np.diff(x) / middles))

    def holder_constant(self, smoothness: float) -> float:
        """Return the density's own Hölder constant on its support: inf if it grows as the grid is refined."""
        coarse, fine = (steepest(*self.graph(*grid), smoothness) for grid in ((1000, 10), (8000, 20)))
        return fine if fine <= 1.2 * coarse else math.inf

    @property
    def width(self) -> float:
        """Twice the interquartile range, which for a uniform density is its length."""
        return 2 * float(np.diff(self.sampler.quantile(np.array([0.25, 0.75])))[0])

    @cached_property
    def intervals(self) -> tuple[Floats, Floats, Floats]:
        """Return the ends of the shortest intervals that leave out various masses, and those masses."""
        outside = np.append(np.geomspace(0.9, 1e-9, 240), 0)[:, None]
        left = outside * np.linspace(0, 1, 41)
        right = outside - left
        quantile, (start, end) = self.sampler.quantile, self.noise.support
        lower = np.where(left > 0, quantile(np.maximum(left, 1e-12)), start)
        upper = np.where(right > 0, quantile(1 - np.maximum(right, 1e-12)), end)
        # Where the density is flat the lengths tie, and rounding errors must not choose among them.
        shortest = upper - lower <= (1 + 1e-7) * (upper - lower).min(axis=1, keepdims=True)
        rows, best = np.arange(len(outside)), np.argmax(shortest, axis=1)
        lower, upper = lower[rows, best], upper[rows, best]
        usable = np.isfinite(upper - lower) & (upper > lower)
        return lower[usable], upper[usable], outside[usable, 0]


def steepest(x: Floats, height: Floats, smoothness: float) -> float:
    """Return the Hölder constant of a graph. The Lipschitz constant is reached between neighbours."""
    lags = [1] if smoothness == 1 else np.unique(np.geomspace(1, len(x) - 1, 60).astype(int)).tolist()
    return max(float(np.max(np.abs(height[k:] - height[:-k]) / (x[k:] - x[:-k]) ** smoothness)) for k in lags)
