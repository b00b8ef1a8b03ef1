"""What every model of the noise offers, and what follows from its likelihood.

A model works in the standard units of `Grouped`. Its parameters are rounded to the fewest digits that leave
the log-likelihood almost as it was, and the interval for the Fisher information I is the delta method's, on
log I.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from decimal import Context, Decimal
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from numerics.arrays import Floats
from numerics.estimates import CONFIDENCE, Estimate
from numerics.fitting.grouping import Grouped

ROUNDING_LOSS = 0.125
"""Of expected log-likelihood, by all rounding together. No estimate moves by over half a standard error."""
_LEAST_CHANCE = 1e-300
"""Keeps the logarithm finite where a model puts no mass."""


class Parameter(NamedTuple):
    """In the samples' own units its value is multiplied by unit^`power`, and a location is also shifted."""

    name: str
    power: int = 0
    bounds: tuple[float, float] = (-math.inf, math.inf)
    is_location: bool = False


class Model(ABC):
    name: str
    parameters: tuple[Parameter, ...]

    @abstractmethod
    def fit(self, samples: Grouped) -> Floats | None:
        """Return the parameters of greatest likelihood, or None if the model has no such member."""

    @abstractmethod
    def tails(self, u: Floats, theta: Floats) -> tuple[Floats, Floats]:
        """Return the chances below and above each point, each accurate where it is small."""

    @abstractmethod
    def information(self, theta: Floats) -> float:
        """Return the Fisher information of the location, which may be infinite."""

    def is_member(self, theta: Floats) -> bool:
        return all(p.bounds[0] < value < p.bounds[1] for p, value in zip(self.parameters, theta, strict=True))

    def chances(self, edges: Floats, theta: Floats) -> Floats:
        """Return the chance of each cell, the two open ones included."""
        with np.errstate(over="ignore"):
            below, above = self.tails(edges, theta)
        from_below, from_above = np.diff(below, prepend=0, append=1), -np.diff(above, prepend=1, append=0)
        return np.maximum(np.where(np.append(below, 1) < 0.5, from_below, from_above), _LEAST_CHANCE)

    def log_likelihood(self, samples: Grouped, theta: Floats) -> float:
        return float(np.sum(samples.counts * np.log(self.chances(samples.edges, theta))))

    def maximised(self, samples: Grouped, start: Sequence[float]) -> Floats:
        """Climb from a start. The deviance is a sum of squares, on which Gauss-Newton is Fisher's scoring."""
        bounds = np.array([parameter.bounds for parameter in self.parameters]).T
        is_positive = bounds[0] > 0

        def logged(theta: Floats) -> Floats:
            return np.log(theta, where=is_positive, out=theta.copy())

        def natural(free: Floats) -> Floats:
            return np.exp(free, where=is_positive, out=free.copy())

        def residuals(free: Floats) -> Floats:
            expected = samples.size * self.chances(samples.edges, natural(free))
            deviances = 2 * special.kl_div(samples.counts, expected)
            return np.sign(samples.counts - expected) * np.sqrt(np.maximum(deviances, 0))

        first, limits = logged(np.clip(start, *bounds)), (logged(bounds[0]), logged(bounds[1]))
        found = optimize.least_squares(residuals, first, bounds=limits, ftol=1e-6, max_nfev=60)
        return natural(found.x)


def rounded(model: Model, samples: Grouped, theta: Floats) -> tuple[dict[str, Decimal], Floats]:
    """Return the parameters as short decimals in the samples' own units, and those in standard units."""
    # With the extremes as edges, no rounding moves the end of a support past a sample.
    edges = np.concatenate([samples.values[:1], samples.edges, samples.values[-1:]])
    unrounded, theta, decimals = model.chances(edges, theta), theta.copy(), {}

    def loss() -> float:
        return samples.size * float(special.kl_div(unrounded, model.chances(edges, theta)).sum())

    for index, parameter in enumerate(model.parameters):
        origin = Fraction(samples.centre) * parameter.is_location
        factor = Fraction(samples.unit) ** parameter.power
        exact = origin + factor * Fraction(theta[index])
        allowed = ROUNDING_LOSS * (index + 1) / len(theta)
        # From no digit at all, up to more than a far centre and a float together can hold.
        for digits in range(40):
            short = Context(prec=digits).divide(exact.numerator, exact.denominator) if digits else Decimal(0)
            theta[index] = (Fraction(short) - origin) / factor
            if model.is_member(theta) and loss() <= allowed:
                break
        decimals[parameter.name] = short
    return decimals, theta


def information_interval(model: Model, samples: Grouped, theta: Floats) -> Estimate:
    """Return I in standard units, with its interval. For an infinite I both ends are infinite."""
    information = model.information(theta)
    if math.isinf(information):
        return Estimate(math.inf, math.inf, math.inf)
    steps = 1e-6 * np.where([p.is_location for p in model.parameters] | (theta == 0), 1, abs(theta))
    scores = _derivatives(lambda at: np.log(model.chances(samples.edges, at)), theta, steps)
    slope = _derivatives(lambda at: np.log([model.information(at)]), theta, steps)[0]
    expected = samples.size * model.chances(samples.edges, theta)
    weighted = scores * np.sqrt(expected)[:, None]
    lengths = np.linalg.norm(weighted, axis=0) + _LEAST_CHANCE
    inverse = np.linalg.pinv(weighted / lengths) / lengths[:, None]
    direction = inverse @ (inverse.T @ slope)
    # One sample's influence on log I. The model's variance of it is exact if the model is true, and the
    # samples' own (the sandwich) if it is not.
    influence = scores @ direction
    variance = max(np.sum(expected * influence**2), np.sum(samples.counts * influence**2))
    reach = float(special.ndtri((1 + CONFIDENCE) / 2)) * math.sqrt(variance)
    if not reach < math.log(1e100):
        return Estimate(information, 0.0, math.inf)
    farthest = theta + direction * reach / variance
    is_unbounded = model.is_member(farthest) and math.isinf(model.information(farthest))
    upper = math.inf if is_unbounded else information * math.exp(reach)
    return Estimate(information, information * math.exp(-reach), upper)


def _derivatives(function: Callable[[Floats], Floats], theta: Floats, steps: Floats) -> Floats:
    """Return central differences, with a column for each parameter."""
    return np.transpose([function(theta + h) - function(theta - h) for h in np.diag(steps)]) / (2 * steps)
