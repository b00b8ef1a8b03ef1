"""Polynomial exponents as models of the noise: psi(u) = a1 u + ... + am u^m, of even degree m.

This is an exponential family, so minus the log-likelihood is convex, and Newton's method finds the member
whose first m moments are the samples'. It works on an interval three times as long as the samples' range. A
fit counts only if it falls away beyond that range, and is then the fit on the whole line too.
"""

import numpy as np
from numpy.polynomial import Legendre, Polynomial
from scipy import optimize, special

from numerics.arrays import Floats
from numerics.fitting.grouping import Grouped
from numerics.fitting.likelihood import Model, Parameter

DEGREES = (4, 6, 8, 10)
"""Degree 2 is the normal. Above 10 the highest moments rest on a handful of samples."""
_PANELS = 8192
"""Of the midpoint rule. A cell's chance is then right to about four digits."""
_WIDEST = 200
"""Of the samples' range, in standard units. Beyond it the panels would be too coarse for their bulk."""
_NO_MASS = -20
"""How far psi must have fallen at the ends of the interval."""


class PolynomialExponent(Model):
    def __init__(self, degree: int, samples: Grouped) -> None:
        self.name, self.degree = f"polynomial of degree {degree}", degree
        self.parameters = tuple(Parameter(str(power), -power) for power in range(1, degree + 1))
        # A wild value in an open cell would own the high moments.
        first, last = samples.edges[[0, -1]]
        self._is_kept = abs(samples.values - (first + last) / 2) < last - first
        self._range = low, high = samples.values[self._is_kept][[0, -1]]
        self._grid = np.linspace(2 * low - high, 2 * high - low, _PANELS + 1)
        self._nodes = (self._grid[:-1] + self._grid[1:]) / 2

    def fit(self, samples: Grouped) -> Floats | None:
        if np.ptp(self._range) > _WIDEST:
            return None
        basis = [Legendre.basis(n, self._range).convert(kind=Polynomial) for n in range(1, self.degree + 1)]
        moments = self._moments(samples)
        # Sheppard's correction takes off what rounding adds to a mean.
        corrected = (p - samples.step**2 / 24 * p.deriv(2) for p in basis)
        means = np.array([np.dot(p.coef, moments[: len(p.coef)]) for p in corrected])
        features = np.array([p(self._nodes) for p in basis]) - means[:, None]

        def loss(weights: Floats) -> tuple[float, Floats]:
            psi = weights @ features
            return special.logsumexp(psi), features @ special.softmax(psi)

        def curvature(weights: Floats) -> Floats:
            return np.cov(features, aweights=special.softmax(weights @ features), bias=True)

        start = np.zeros(self.degree)
        start[[1, -1]] = -3, -0.1
        options = {"gtol": 1e-7, "maxiter": 100}
        found = optimize.minimize(
            loss, start, jac=True, hess=curvature, method="trust-exact", options=options
        )
        theta = np.array(Legendre([0, *found.x], self._range).convert(kind=Polynomial).coef[1:], float)
        return theta if self.is_member(theta) else None

    def _moments(self, samples: Grouped) -> Floats:
        values, repeats = samples.values[self._is_kept], samples.repeats[self._is_kept]
        terms, moments = repeats / repeats.sum(), []
        for _ in range(self.degree + 1):
            moments.append(terms.sum())
            terms = terms * values
        return np.array(moments)

    def is_member(self, theta: Floats) -> bool:
        if len(theta) < self.degree or not theta[-1] < 0:
            return False
        psi = Polynomial([0, *theta])
        roots = psi.deriv().roots()
        turns = roots.real[roots.imag == 0]
        is_falling = np.all((self._range[0] < turns) & (turns < self._range[1]))
        return bool(is_falling and psi(self._grid[[0, -1]]).max() < psi(turns).max() + _NO_MASS)

    def _masses(self, theta: Floats) -> Floats:
        return special.softmax(Polynomial([0, *theta])(self._nodes))

    def tails(self, u: Floats, theta: Floats) -> tuple[Floats, Floats]:
        masses = self._masses(theta)
        below, above = np.cumsum(np.append(0, masses)), np.cumsum(np.append(0, masses[::-1]))[::-1]
        return np.interp(u, self._grid, below), np.interp(u, self._grid, above)

    def information(self, theta: Floats) -> float:
        return float(np.sum(self._masses(theta) * Polynomial([0, *theta]).deriv()(self._nodes) ** 2))
