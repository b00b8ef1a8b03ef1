"""The integrals of a density q = exp(psi)/A and of its shifts q+ = q(. - mu) and q- = q(. + mu).

A polynomial exponent takes the reduced formulas of `quadrature.polynomial`, any other the adaptive bounds of
`quadrature.general`. A result that is short of digits is tried again at a higher precision.

Guarantee: an `enclosed` result contains the true value, tails and all modes included. A `computed` one says in
its note what could not be ruled out. The work is bounded, and does not depend on the clock.
"""

import math
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import TypeAlias

from flint import arb
from sympy import Expr, S, oo

from numerics.intervals import OutOfReach
from theory.densities.landscape import Landscape
from theory.densities.quadrature.polynomial import PolynomialRoute
from theory.distributions import Density, z
from theory.enclosure import Enclosure, Missing

Result: TypeAlias = Enclosure | Missing

SPARE_BITS = 24
ATTEMPTS = 3


@lru_cache(maxsize=64)
def integrate(density: Density, digits: int = 30) -> "Integrals":
    """Return the integrals of a density without symbolic parameters. Each is computed when first read."""
    return Integrals(density, digits)


class Integrals:
    """Every number is exact on the way in (a SymPy number) and an `Enclosure` or `Missing` on the way out."""

    def __init__(self, density: Density, digits: int) -> None:
        self.density, self.digits = density, digits
        self._bits = math.ceil(digits * math.log2(10))
        self._routes: dict[int, PolynomialRoute] = {}
        self._results: dict[tuple[object, ...], Result] = {}

    @cached_property
    def landscape(self) -> Landscape:
        """The modes and the valleys between them. Raises OutOfReach if there is no telling where they are."""
        return self._route(0).landscape()

    @property
    def log_normalizer(self) -> Result:
        return self._result("log_normalizer")

    @property
    def mean(self) -> Result:
        return self._result("mean")

    @property
    def variance(self) -> Result:
        return self._result("variance")

    @property
    def fisher(self) -> Result:
        return self._result("fisher")

    @property
    def mean_abs_score(self) -> Result:
        return self._result("mean_abs_score")

    def tv(self, mu: Expr) -> Result:
        return self._result("tv", mu)

    def kl(self, mu: Expr) -> Result:
        """Return KL(q+ || q-)."""
        return self._result("kl", 2 * mu)

    def kl_reverse(self, mu: Expr) -> Result:
        """Return KL(q- || q+)."""
        return self._result("kl", -2 * mu)

    def hellinger2(self, mu: Expr) -> Result:
        """Return 1 minus the affinity of q+ and q-."""
        return self._result("hellinger2", mu)

    def cdf(self, x: Expr) -> Result:
        return self.probability(-oo, x)

    def probability(self, lower: Expr, upper: Expr) -> Result:
        """Return P(lower < Z < upper), to `digits` significant digits even far out in a tail."""
        return self._result("probability", lower, upper)

    def moment(self, order: int, about: Expr = S.Zero) -> Result:
        """Return E (Z - about)^order, for a polynomial exponent."""
        return self.expectation((z - about) ** order)

    def expectation(self, weight: Expr) -> Result:
        """Return the mean of a polynomial in z and |z|, for a polynomial exponent."""
        return self._result("expectation", weight)

    def _route(self, attempt: int) -> PolynomialRoute:
        if attempt not in self._routes:
            self._routes[attempt] = PolynomialRoute(self.density.psi, self._bits + SPARE_BITS * 4**attempt)
        return self._routes[attempt]

    def _result(self, name: str, *numbers: Expr) -> Result:
        key = (name, *numbers)
        if key not in self._results:
            arguments = [S.One * number for number in numbers]
            self._results[key] = self._sharpened(lambda route: getattr(route, name)(*arguments))
        return self._results[key]

    def _sharpened(self, compute: Callable[[PolynomialRoute], arb]) -> Result:
        try:
            for attempt in range(ATTEMPTS):
                value = compute(self._route(attempt))
                if value.rel_accuracy_bits() > self._bits + 4:
                    break
        except OutOfReach as obstacle:
            return Missing(str(obstacle))
        return Enclosure.of(value, self.digits)
