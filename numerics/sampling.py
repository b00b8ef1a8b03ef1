"""Drawing from any density by inverting its distribution function.

The line is cut at every turn, kink and narrow detail, so that no mode or bump can hide inside a panel. The
tails are followed outwards, in panels of doubling length, until what is left is below the 2^-53 that a
uniform float resolves. Panels are then split until a polynomial in the probability gives z on each.

`Sampler.error` estimates the largest error of the distribution function that is drawn from. It is near 1e-11
for a smooth density. It includes any mass by which the panels miss the enclosed normaliser, and the
constructor raises `OutOfReach` rather than let it pass `_WORST`.

This is polynomial inversion, or PINV, of Derflinger, Hörmann and Leydold (ACM Transactions on Modeling and
Computer Simulation, 2010; only SciPy's description was consulted), with the first cuts chosen as above. For
the standard normal, `quantile` at 0.975 is 1.95996398454005, and `error` is 3e-12.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from numerics.arrays import Floats, Function
from numerics.binomial import at_least
from numerics.cubic_table import Table
from numerics.details import detail_edges
from numerics.estimates import OutOfReach
from numerics.features import distance
from numerics.noise import Noise, require_noise

_TOLERANCE = 1e-13
"""The error in probability allowed to one panel, so that a few hundred of them stay near 1e-11 in all."""
_TABLE_TOLERANCE = 1e-7
"""A share of one cell, so about 1e-11 in probability."""
_WORST = 1e-6
"""A distribution function that is off by this much would take about 1e12 draws to notice."""
_MOST_PANELS = 30_000
"""A limit on time and memory, which a tail that oscillates for ever reaches. A working value, not derived."""
_POINTS = (1 - np.cos(np.linspace(0, np.pi, 13)))[:, None] / 2
"""Chebyshev points of a panel. The even ones are interpolated and the odd ones check the result."""


class Sampler:
    """Draws of the centred noise, all of which come from `quantile`.

    `mass` is the integral of exp(psi), and `details` are points about its narrow bumps and steps.
    """

    def __init__(self, noise: Noise) -> None:
        require_noise(noise)
        self.noise = noise
        edges = _first_edges(noise)
        self.details = detail_edges(noise, edges)[0]
        panels = _refined(noise.psi, np.union1d(edges, self.details))
        cumulative = np.concatenate([[0], np.cumsum(panels.mass)])
        self._panels, self.mass = panels, float(cumulative[-1])
        self._below = cumulative / self.mass
        self.error = float(panels.error.sum() / self.mass)
        if enclosures := noise.features.enclosures:
            self.error += distance(1 / self.mass, enclosures.peak())
        if not self.error <= _WORST:
            raise OutOfReach("the density varies too quickly, too far out, for the sampler to follow")

    def draw(self, rng: np.random.Generator, size: int | tuple[int, ...]) -> Floats:
        return self.table.overwrite(rng.random(size))

    def quantile(self, u: Floats) -> Floats:
        """Return the points below which the probabilities u lie."""
        u = np.clip(u, 2.0**-54, 1 - 2.0**-53)
        index = np.searchsorted(self._below, u, side="right") - 1
        share = (u - self._below[index]) / (self._below[index + 1] - self._below[index])
        panels = self._panels
        along = _newton(panels.shares.take(index, axis=1), panels.differences.take(index, axis=1), share)
        lower, upper = panels.lower[index], panels.upper[index]
        return np.clip(lower + along * (upper - lower), lower, upper)

    def cdf(self, x: Floats) -> Floats:
        panels = self._panels
        x = np.clip(x, panels.lower[0], panels.upper[-1])
        index = np.searchsorted(panels.lower, x, side="right") - 1
        part = _mass(self.noise.psi, panels.lower[index], x, order=16) / self.mass
        return np.minimum(self._below[index] + part, self._below[index + 1])

    @cached_property
    def table(self) -> Table:
        """`quantile`, but fast."""
        return self.tabulate(np.asarray)

    def tabulate(self, function: Function, rough: Iterable[float] = ()) -> Table:
        """Return the map from uniforms to draws of function(Z), given where that is not smooth."""

        def rounding(u: Floats) -> Floats:
            z = self.quantile(u)
            return abs(function(z + np.spacing(z)) - function(z))

        points = np.array([*self.noise.kinks, *self.details, *rough])
        return Table(lambda u: function(self.quantile(u)), rounding, self.cdf(points), _TABLE_TOLERANCE)


@dataclass(frozen=True)
class Fit:
    """`distance` is the largest gap between the frequencies of the draws and the given probabilities."""

    p_value: float
    distance: float


def goodness_of_fit(
    sampler: Sampler,
    points: Sequence[float],
    cdf: Sequence[float],
    rng: np.random.Generator,
    draws: int = 1_000_000,
) -> Fit:
    """Test draws against the true P(Z <= point) at some centred points.

    Each count is exactly binomial, and the least p-value is multiplied by the number of tests. So the p-value
    is valid, and a lost mode or a thinned tail shows once it would have held a few dozen draws.
    """
    p, counts, block = np.clip(cdf, 0, 1), np.zeros(len(points)), 1 << 17
    for start in range(0, draws, block):
        counts += np.searchsorted(np.sort(sampler.draw(rng, min(block, draws - start))), points, side="right")
    least = float(np.minimum(at_least(counts, draws, p), at_least(draws - counts, draws, 1 - p)).min())
    return Fit(min(1.0, 2 * len(points) * least), float(abs(counts / draws - p).max()))


class _Panels(NamedTuple):
    """Along the last axis, panels. On each, position is a polynomial in the share of its mass passed."""

    lower: Floats
    upper: Floats
    mass: Floats
    error: Floats
    shares: Floats
    differences: Floats


def _first_edges(noise: Noise) -> Floats:
    marks = noise.marks(landmarks=False)
    sides = zip(marks[[0, -1]], (-1, 1), noise.support, strict=True)
    tails = [_tail(noise, start, side) for start, side, end in sides if np.isinf(end)]
    return np.unique(np.concatenate([marks, *tails]))


def _tail(noise: Noise, start: float, side: int) -> Floats:
    """Return edges at doubling distances, as far as there is mass."""
    steps = noise.width * 2.0 ** np.arange(-1, min(480, 1000 - np.log2(noise.width)))
    edges = start + side * steps
    # Beyond the last turn psi only falls, whatever underflowed coefficients make of it very far out.
    weights = np.exp(np.minimum.accumulate(noise.psi(edges))) * (steps / noise.width)
    last = np.flatnonzero(weights > 1e-19).max(initial=0)
    if weights[-1] > _TOLERANCE:
        raise OutOfReach("the density's tails are so heavy that draws would leave the range of floats")
    return edges[: last + 2]


def _refined(psi: Function, edges: Floats) -> _Panels:
    """Quarter the panels that miss the tolerance, the worst first, while there is room."""
    panels = _fit(psi, edges[:-1], edges[1:])
    while (room := (_MOST_PANELS - len(panels.mass)) // 12) > 50:
        splittable = panels.upper - panels.lower > 64 * np.spacing(abs(panels.upper))
        rough = np.flatnonzero((panels.error > _TOLERANCE * panels.mass.sum()) & splittable)
        if not rough.size:
            break
        rough = rough[np.argsort(-panels.error[rough], kind="stable")[:room]]
        cuts = np.linspace(panels.lower[rough], panels.upper[rough], 5)
        finer = _fit(psi, cuts[:-1].ravel(), cuts[1:].ravel())
        kept = (np.delete(field, rough, axis=-1) for field in panels)
        panels = _Panels(*(np.concatenate(pair, axis=-1) for pair in zip(kept, finer, strict=True)))
    order = np.argsort(panels.lower)
    return _Panels(*(field.take(order, axis=-1) for field in panels))


def _fit(psi: Function, lower: Floats, upper: Floats) -> _Panels:
    length = upper - lower
    points = lower + _POINTS * length
    passed = np.cumsum(_mass(psi, points[:-1], points[1:], order=4), axis=0)
    # The ends are read from just inside, because psi may jump there.
    heights = psi(np.clip(points, np.nextafter(lower, upper), np.nextafter(upper, lower)))
    most, mass = length * np.exp(heights.max(axis=0)), passed[-1]
    with np.errstate(all="ignore"):
        shares = np.vstack([np.zeros_like(mass), passed / mass])
        differences = _divided_differences(shares[::2], _POINTS[::2] + np.zeros_like(mass))
        miss = abs(_newton(shares[::2], differences, shares[1::2]) - _POINTS[1::2]).max(axis=0)
        resolved = (np.ptp(heights, axis=0) < 4) & (miss < 0.01)
    # No table can place a draw more finely than the floats lie.
    miss = np.maximum(miss - 8 * np.spacing(np.maximum(abs(lower), abs(upper))) / length, 0)
    straight = np.eye(len(differences))[:, 1:2]
    return _Panels(
        lower,
        upper,
        mass,
        error=most * np.where(resolved, miss, 1),
        shares=np.where(resolved, shares[::2], 0),
        differences=np.where(resolved, differences, straight),
    )


def _mass(psi: Function, lower: Floats, upper: Floats, order: int) -> Floats:
    nodes, weights = np.polynomial.legendre.leggauss(order)
    half = np.asarray(upper - lower) / 2
    return half * (np.exp(psi(np.asarray(lower)[..., None] + half[..., None] * (1 + nodes))) @ weights)


def _divided_differences(nodes: Floats, values: Floats) -> Floats:
    table = values.copy()
    for order in range(1, len(nodes)):
        table[order:] = (table[order:] - table[order - 1 : -1]) / (nodes[order:] - nodes[:-order])
    return table


def _newton(nodes: Floats, differences: Floats, x: Floats) -> Floats:
    total = differences[-1]
    for node, difference in zip(nodes[-2::-1], differences[-2::-1], strict=True):
        total = total * (x - node) + difference
    return total
