"""The named families as models of the noise, and the mixture of two normals.

The exponential and the half-normal are here so that one-sided samples are known for what they are.

Each family is given in standard form, by its two tails and its Fisher information, and takes `loc` and
`scale` as in a problem file.
"""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.special import erf, expit, gamma, gammaincc, ndtr, stdtr

from numerics.arrays import Floats, Function
from numerics.fitting.grouping import Grouped
from numerics.fitting.likelihood import Model, Parameter

Tails: TypeAlias = Callable[..., tuple[Floats, Floats]]

_SCALES = (1e-9, 1e9)
"""In standard units, in which the deciles are about ±1.3."""


def _placed(suffix: str = "") -> tuple[Parameter, Parameter]:
    return Parameter(f"loc{suffix}", 1, is_location=True), Parameter(f"scale{suffix}", 1, _SCALES)


class LocationScale(Model):
    """A shape's bounds are where the family has become a simpler one, or is of no use as noise."""

    def __init__(
        self, name: str, tails: Tails, information: Callable[..., float], *shapes: Parameter
    ) -> None:
        self.name, self.parameters = name, (*_placed(), *shapes)
        self._tails, self._information = tails, information

    def fit(self, samples: Grouped) -> Floats | None:
        shapes = np.array([shape.bounds for shape in self.parameters[2:]]).reshape(-1, 2)
        low, median, high = samples.quantile(np.array([0.25, 0.5, 0.75]))
        theta = self.maximised(samples, [median, high - low, *np.sqrt(shapes.prod(axis=1))])
        is_inside = np.all((1.05 * shapes[:, 0] < theta[2:]) & (theta[2:] < 0.95 * shapes[:, 1]))
        return theta if is_inside else None

    def tails(self, u: Floats, theta: Floats) -> tuple[Floats, Floats]:
        return self._tails((u - theta[0]) / theta[1], *theta[2:])

    def information(self, theta: Floats) -> float:
        return float(self._information(*theta[2:]) / theta[1] ** 2)


class Edged(LocationScale):
    """A density that starts with a jump at `loc`, and so has no finite I.

    `spread` gives the scale of greatest likelihood, from the distances to the edge and their weights.
    """

    def __init__(self, name: str, above: Function, spread: Callable[[Floats, Floats], float]) -> None:
        super().__init__(name, lambda u: (1 - above(u.clip(0)), above(u.clip(0))), lambda: math.inf)
        self._spread = spread

    def fit(self, samples: Grouped) -> Floats:
        """Leave two mean spacings beyond an extreme: one on average is there, and rounding needs room."""
        spacing = 2 * (samples.quantile(np.array([0.5]))[0] - samples.values[0]) / samples.size
        margin = 2 * spacing + samples.step / 2
        distances = samples.values - samples.values[0] + margin
        return np.array([samples.values[0] - margin, self._spread(distances, samples.repeats / samples.size)])


class TwoNormals(Model):
    name = "two normals"
    parameters = (*_placed("1"), *_placed("2"), Parameter("weight2", bounds=(1e-9, 1)))

    def fit(self, samples: Grouped) -> Floats | None:
        """The likelihood has many maxima. Start from a wide part, a narrow one, a spike, and five splits."""
        median = samples.quantile(np.array([0.5]))[0]
        starts = [[median, 0.8, median, 3, 0.1], [median, 1.2, median, 0.3, 0.3]]
        densest = np.diff(samples.quantile(np.linspace(0, 1, 51))).argmin() / 50
        starts.append([median, 1, *_part(samples, densest, densest + 0.02), 0.05])
        for share in (0.02, 0.25, 0.5, 0.75, 0.98):
            starts.append([*_part(samples, 0, share), *_part(samples, share, 1), 1 - share])
        found = [theta for start in starts if _is_resolved(theta := self.maximised(samples, start), samples)]
        return max(found, key=lambda theta: self.log_likelihood(samples, theta), default=None)

    def tails(self, u: Floats, theta: Floats) -> tuple[Floats, Floats]:
        first, second, weight = (u - theta[0]) / theta[1], (u - theta[2]) / theta[3], theta[4]
        below, above = ((1 - weight) * ndtr(side * first) + weight * ndtr(side * second) for side in (1, -1))
        return below, above

    def information(self, theta: Floats) -> float:
        """Average the squared score over each part in turn, by the trapezoidal rule."""
        locs, scales, weights = theta[[0, 2], None], theta[[1, 3], None], np.array([1 - theta[4], theta[4]])
        nodes = np.linspace(-9, 9, 2001)
        u = np.unique(locs + scales * nodes)
        standard = (u - locs) / scales
        parts = weights[:, None] * np.exp(-(standard**2) / 2) / (scales * math.sqrt(2 * math.pi))
        slope, density = np.sum(parts * standard / scales, axis=0), parts.sum(axis=0)
        return float(np.trapezoid(slope**2 / density, u))


def _part(samples: Grouped, first: float, last: float) -> tuple[float, float]:
    """Return the median of the samples between two quantiles, and a normal's scale for their quartiles."""
    low, median, high = samples.quantile(np.linspace(first, last, 5)[1:4])
    return median, max(high - low, samples.step) / 1.35


def _is_resolved(theta: Floats, samples: Grouped) -> bool:
    """Whether each part spans several cells and samples. The width of any other, and so I, is arbitrary."""
    spanned = min(np.sum(abs(samples.edges - loc) < 2 * scale) for loc, scale in (theta[:2], theta[2:4]))
    return bool(spanned >= 4 and min(theta[4], 1 - theta[4]) * samples.size >= 10)


def _symmetric(beyond: Callable[..., Floats]) -> Tails:
    """Return both tails, given the chance of exceeding each u >= 0."""

    def tails(u: Floats, *shapes: float) -> tuple[Floats, Floats]:
        small = beyond(abs(u), *shapes)
        return np.where(u < 0, small, 1 - small), np.where(u < 0, 1 - small, small)

    return tails


def _gumbel(u: Floats) -> tuple[Floats, Floats]:
    return np.exp(-np.exp(-u)), -np.expm1(-np.exp(-u))


def _gennorm(u: Floats, beta: float) -> Floats:
    return gammaincc(1 / beta, u**beta) / 2


def _gennorm_information(beta: float) -> float:
    return beta**2 * gamma(2 - 1 / beta) / gamma(1 / beta) if beta > 0.5 else math.inf


def _huber_masses(corner: float) -> tuple[float, float]:
    """Return the integrals of exp(psi) between the corners and beyond them."""
    return math.sqrt(2 * math.pi) * erf(corner / math.sqrt(2)), 2 * math.exp(-(corner**2) / 2) / corner


def _huber(u: Floats, corner: float) -> Floats:
    inner = math.sqrt(2 * math.pi) * (ndtr(-np.minimum(u, corner)) - ndtr(-corner))
    outer = np.exp(corner**2 / 2 - corner * np.maximum(u, corner)) / corner
    return (inner + outer) / sum(_huber_masses(corner))


def _huber_information(corner: float) -> float:
    """I is the mean of -psi'', which is 1 between the corners and 0 beyond."""
    inner, outer = _huber_masses(corner)
    return inner / (inner + outer)


NAMED_MODELS: tuple[Model, ...] = (
    LocationScale("normal", _symmetric(lambda u: ndtr(-u)), lambda: 1),
    LocationScale("logistic", _symmetric(lambda u: expit(-u)), lambda: 1 / 3),
    LocationScale("hypsecant", _symmetric(lambda u: 2 / math.pi * np.arctan(np.exp(-u))), lambda: 1 / 2),
    LocationScale("cauchy", _symmetric(lambda u: np.arctan2(1, u) / math.pi), lambda: 1 / 2),
    LocationScale("quartic", _symmetric(lambda u: _gennorm(u, 4)), lambda: _gennorm_information(4)),
    LocationScale("laplace", _symmetric(lambda u: np.exp(-u) / 2), lambda: 1),
    LocationScale("gumbel", _gumbel, lambda: 1),
    LocationScale("mirrored gumbel", lambda u: _gumbel(-u)[::-1], lambda: 1),
    Edged("uniform", lambda u: (1 - u).clip(0), lambda distances, _: distances[0] + distances[-1]),
    Edged("exponential", lambda u: np.exp(-u), lambda distances, weights: np.sum(weights * distances)),
    Edged(
        "half-normal",
        lambda u: 2 * ndtr(-u),
        lambda distances, weights: np.sum(weights * distances**2) ** 0.5,
    ),
    LocationScale(
        "student-t",
        _symmetric(lambda u, df: stdtr(df, -u)),
        lambda df: (df + 1) / (df + 3),
        Parameter("df", bounds=(0.1, 300)),
    ),
    LocationScale(
        "gennorm", _symmetric(_gennorm), _gennorm_information, Parameter("beta", bounds=(0.15, 30))
    ),
    LocationScale("huber", _symmetric(_huber), _huber_information, Parameter("corner", bounds=(0.1, 3.5))),
    TwoNormals(),
)
"""Among those with as many parameters, the smoother and more usual come first."""
