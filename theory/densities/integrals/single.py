"""The integrals of a density q = exp(psi)/A and of its shifts q+ = q(. - mu) and q- = q(. + mu).

A polynomial exponent takes the reduced formulas of `polynomial_route`, any other the adaptive bounds of
`general_route`. A result that is short of digits is tried again at a higher precision.

Guarantee: an `enclosed` result contains the true value, tails and all modes included. A `computed` one says
in its note what could not be ruled out. The work is bounded, and does not depend on the clock.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache, wraps
from typing import TypeAlias

from mpmath import inf, mpf
from sympy import Expr, S, oo

from numerics.estimates import OutOfReach
from theory.densities.integrals.convergence import infinite_sign
from theory.densities.integrals.general_route import DIVERGES, GeneralRoute
from theory.densities.integrals.modes import Landscape
from theory.densities.integrals.polynomial_route import PolynomialRoute
from theory.densities.integrals.value import UNBOUNDED, Absent, Infinite, Value
from theory.densities.integrals.weights import is_odd_about_zero, is_polynomial_by_sides
from theory.distributions import Density, z
from theory.kernel.absence import DoesNotExist, Missing, NotReached
from theory.kernel.enclosure import Enclosure

Result: TypeAlias = Enclosure | Missing

Route: TypeAlias = PolynomialRoute | GeneralRoute

PILOT_BITS = 124
"""The first attempt: the 100 bits of the default 30 digits and the first extra ones, so often the last."""

EXTRA_BITS = (24, 96, 384)
"""Tried in turn, on top of the bits wanted. They quadruple, so that a bad cancellation takes few attempts."""


def integrate(density: Density, digits: int = 30) -> "Integrals":
    """Return the integrals of a density without symbolic parameters. Each is computed when first read."""
    return _shared(density, digits)


@lru_cache(maxsize=64)
def _shared(density: Density, digits: int) -> "Integrals":
    """One object for a density, whether or not the caller spells out the default digits."""
    return Integrals(density, digits)


@lru_cache(maxsize=128)
def route(density: Density, bits: int) -> Route:
    """Return the quantities at one accuracy. It is shared, so the pilot serves all who ask for any digits."""
    return PolynomialRoute(density.psi, bits) if density.is_polynomial else general_route(density, bits)


@lru_cache(maxsize=128)
def general_route(density: Density, bits: int) -> GeneralRoute:
    """A polynomial exponent takes this route too, for the mean of what is no polynomial."""
    return GeneralRoute(density, bits)


def _remembered(method: Callable[..., Result]) -> Callable[..., Result]:
    """Keep a method's results. Its arguments reach it as SymPy numbers."""

    @wraps(method)
    def remembering(self: "Integrals", *numbers: Expr) -> Result:
        key = (method, *numbers)
        if key not in self._results:
            self._results[key] = method(self, *(S.One * number for number in numbers))
        return self._results[key]

    return remembering


class Integrals:
    """Every number is exact on the way in (a SymPy number) and an `Enclosure` or `Missing` on the way out."""

    def __init__(self, density: Density, digits: int) -> None:
        self.density, self.digits = density, digits
        self._results: dict[tuple[object, ...], Result] = {}

    @cached_property
    def landscape(self) -> Landscape:
        """The modes and the valleys between them. Raises OutOfReach if there is no telling where they are."""
        try:
            return route(self.density, PILOT_BITS).landscape
        except Absent as absence:
            raise OutOfReach(str(absence)) from None

    @cached_property
    def log_normalizer(self) -> Result:
        return self._result(lambda route: route.log_normalizer())

    @cached_property
    def mean(self) -> Result:
        return self._result(lambda route: route.mean())

    @cached_property
    def variance(self) -> Result:
        return self._result(lambda route: route.variance())

    @cached_property
    def fisher(self) -> Result:
        return self._result(lambda route: route.fisher())

    @cached_property
    def fisher_beyond_cuts(self) -> Enclosure:
        """The part of an enclosed Fisher information to which the cuts of `landscape` do not lead."""
        return route(self.density, PILOT_BITS).fisher_beyond_cuts().enclosure(self.digits)

    @cached_property
    def mean_abs_score(self) -> Result:
        return self._result(lambda route: route.mean_abs_score())

    @_remembered
    def tv(self, mu: Expr) -> Result:
        return self._result(lambda route: route.tv(mu))

    @_remembered
    def kl(self, mu: Expr) -> Result:
        """Return KL(q+ || q-)."""
        return self._result(lambda route: route.kl(2 * mu))

    def kl_reverse(self, mu: Expr) -> Result:
        """Return KL(q- || q+)."""
        return self.kl(-mu)

    @_remembered
    def hellinger2(self, mu: Expr) -> Result:
        """Return 1 minus the affinity of q+ and q-."""
        return self._result(lambda route: route.hellinger2(mu))

    def cdf(self, x: Expr) -> Result:
        return self.probability(-oo, x)

    @_remembered
    def probability(self, lower: Expr, upper: Expr) -> Result:
        """Return P(lower < Z < upper), to `digits` significant digits even far out in a tail."""
        return self._result(lambda route: route.probability(lower, upper))

    def moment(self, order: int, about: Expr = S.Zero) -> Result:
        """Return E (Z - about)^order."""
        return self.expectation((z - about) ** order)

    @_remembered
    def expectation(self, weight: Expr) -> Result:
        """Return E weight(Z). It is ±inf if the weight's part of that sign alone has an infinite mean."""
        way = route if is_polynomial_by_sides(weight) else general_route
        found = sharpened(lambda bits: way(self.density, bits).expectation(weight), self.digits)
        if found == DoesNotExist(DIVERGES) and (side := infinite_sign(self.density, weight)):
            return Enclosure(side * inf, side * inf, digits=self.digits)
        is_finite = isinstance(found, Enclosure) and found.is_finite and found.basis == "enclosed"
        if is_finite and is_odd_about_zero(weight, self.density):
            return Enclosure(mpf(0), mpf(0), digits=self.digits)
        return found

    def _result(self, quantity: Callable[[Route], Value]) -> Result:
        return sharpened(lambda bits: quantity(route(self.density, bits)), self.digits)


def ladder(digits: int) -> list[int]:
    """Return the accuracies to try, in bits. A cheap pilot comes first, in case the work runs out."""
    wanted = math.ceil(digits * math.log2(10))
    return [PILOT_BITS, *(wanted + extra for extra in EXTRA_BITS if wanted + extra > PILOT_BITS)]


def sharpened(attempt: Callable[[int], Value], digits: int) -> Result:
    """Raise the accuracy until a value has its digits, or the work runs out."""
    wanted = math.ceil(digits * math.log2(10))
    best = None
    for bits in ladder(digits):
        try:
            value = attempt(bits)
        except Absent as absence:
            return DoesNotExist(str(absence), isinstance(absence, Infinite))
        except OutOfReach as obstacle:
            if best is None:
                return NotReached(str(obstacle))
            break
        if best is None or value.ball.rad() <= best.ball.rad():
            best = value
        # A ball that holds zero after a second try is most likely a zero, which has no digits to gain.
        is_zero = bits > max(wanted + EXTRA_BITS[0], PILOT_BITS) and value.ball.contains(0)
        if is_zero or value.has_bits(wanted + 4) or not value.converged:
            break
    assert best is not None
    if not best.has_bits(1) and not (best.ball.is_finite() and (best.proved or best.converged)):
        return NotReached(UNBOUNDED)
    return replace(best, converged=value.converged).enclosure(digits)
