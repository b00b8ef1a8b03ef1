"""Cells for a density f0: equal bins on an interval B, and a tail cell for the rest of the line.

The change g = f - f0 is Hölder: |g(x) - g(y)| <= L |x - y|^s on the support. It can hide in two places.
Outside B it can move the tail's mass about. Inside a bin of width h it can swing about its mean, but only by
about L h^s. What remains of delta must show in the bins, and `Bins.shown` bounds its L2 length from below.
For each number of bins, B is the interval that makes this bound largest.

Plans are made against the bound, which no smooth density need attain. Three real densities stand beside it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import expit

from numerics.arrays import Floats
from numerics.noise import Noise
from numerics.private.fit.cells import Cells, dense, named, proportional, spike
from numerics.sampling import Sampler


@dataclass(frozen=True, eq=False)
class Shape:
    """A density in floating point. Positions are measured from `noise.centre`."""

    noise: Noise
    sampler: Sampler

    def graph(self, points: int = 4000, reach: float = 20) -> tuple[Floats, Floats]:
        """Return points that follow the mass, out to tails of about e^-reach, and the density at them."""
        shares = np.union1d(
            expit(np.linspace(-reach, reach, points // 4)), (np.arange(points) + 0.5) / points
        )
        x = np.unique(self.sampler.quantile(shares))
        x = np.union1d(x, (x[1:] + x[:-1]) / 2)
        x = x[np.append(True, np.diff(x) > 1e-9 * np.abs(x[1:]))]
        height = np.exp(self.noise.psi(x))
        return x, height * float(np.median(np.diff(self.sampler.cdf(x)) / np.diff(x) / _middles(height)))

    def holder_constant(self, smoothness: float) -> float:
        """Return the density's own Hölder constant on its support: inf if it grows as the grid is refined."""
        coarse, fine = (_steepest(*self.graph(*grid), smoothness) for grid in ((1000, 10), (8000, 20)))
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
        lower = np.where(left > 0, self.sampler.quantile(np.maximum(left, 1e-12)), self.noise.support[0])
        upper = np.where(
            right > 0, self.sampler.quantile(1 - np.maximum(right, 1e-12)), self.noise.support[1]
        )
        rows, best = np.arange(len(outside)), np.argmin(upper - lower, axis=1)
        lower, upper = lower[rows, best], upper[rows, best]
        usable = np.isfinite(upper - lower) & (upper > lower)
        return lower[usable], upper[usable], outside[usable, 0]


@dataclass(frozen=True)
class Wave:
    """A triangle wave from quarter-period `first` to `last`, zero elsewhere. It rises from 0 at `origin`."""

    origin: float
    quarter: float
    amplitude: float
    first: int
    last: int

    def primitive(self, x: Floats) -> Floats:
        t = np.clip((x - self.origin) / self.quarter, self.first, self.last) % 4
        area = np.where(t < 1, t**2 / 2, np.where(t < 3, 1 - (t - 2) ** 2 / 2, (4 - t) ** 2 / 2))
        return self.amplitude * self.quarter * area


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
        waves = [(name, text, np.diff(wave.primitive(edges))) for name, text, wave in _waves(self, delta)]
        real = [(name, text, np.append(d, -d.sum()) if tail else d) for name, text, d in waves]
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

    @cached_property
    def _graph(self) -> tuple[Floats, Floats]:
        return self.shape.graph()

    def wave(self, quarters: int, delta: float) -> Wave | None:
        """Return the steepest wave with this length and norm, where f0 is high enough to carry it.

        Two quarters are a lone dip, whose mass goes far into the tail and there counts again in L1.
        """
        s, span = self.smoothness, quarters * (2 if quarters == 2 and self.norm == 1 else 1)
        # From peak to trough the wave falls by 2A = L (2q)^s, and the mean of |wave|^r is A^r/(r + 1).
        slope, r = self.lipschitz * 2 ** (s - 1), self.norm
        quarter = ((r + 1) * (delta / slope) ** r / span) ** (1 / (r * s + 1))
        amplitude = slope * quarter**s
        x, height = self._graph
        high = np.diff(np.concatenate(([0], height >= amplitude, [0])))
        starts, ends = x[high[:-1] == 1], x[high[1:] == -1]
        if not len(starts) or (ends - starts).max() < quarters * quarter:
            return None
        longest, first = int(np.argmax(ends - starts)), 2 if quarters == 2 else 0
        origin = (starts[longest] + ends[longest]) / 2 - (first + quarters / 2) * quarter
        return Wave(origin, quarter, amplitude, first, first + quarters)


@lru_cache(maxsize=4)
def _waves(bins: Bins, delta: float) -> tuple[tuple[str, str, Wave], ...]:
    periods = np.unique(np.geomspace(1, 2**16, 64).round().astype(int))[::-1]
    fastest = next(filter(None, (bins.wave(4 * int(count), delta) for count in periods)), None)
    unbounded = not np.isfinite(bins.shape.noise.support).all()
    waves = (
        ("dense", "the fastest triangle wave that f0 can carry", fastest),
        ("spike", "one bump, and a dip beside it", bins.wave(4, delta)),
        ("tail", "one dip, whose mass goes far into the tail", bins.wave(2, delta) if unbounded else None),
    )
    return tuple((name, text, wave) for name, text, wave in waves if wave)


def _middles(values: Floats) -> Floats:
    return np.maximum((values[1:] + values[:-1]) / 2, 1e-300)


def _steepest(x: Floats, height: Floats, smoothness: float) -> float:
    lags = np.unique(np.geomspace(1, len(x) - 1, 60).astype(int))
    return max(float(np.max(np.abs(height[k:] - height[:-k]) / (x[k:] - x[:-k]) ** smoothness)) for k in lags)
