"""erf, atan, asinh, expm1 and log1p, in every arithmetic. Each rises through 0, with an elementary slope.

Near 0, f(x) is x times a mean of f' between 0 and x, so it keeps the relative accuracy of x: for |x| <= 1/2,
atan(x) is x times a number between 0.8 and 1. Near the real axis f(a + ib) is f(a) plus ib times such a mean.
Far out each has an identity of its own, such as atan(x) = pi/2 - atan(1/x).

Guarantee: that of each arithmetic. A bound on f' over a rectangle shows f' analytic there, and with it f, so
no box reaches the branch points ±i or crosses a cut.
"""

from abc import abstractmethod
from typing import Any, TypeVar

from flint import acb, arb, arb_series, ctx

from theory.kernel.complex_boxes import Box
from theory.kernel.intervals import EVERYTHING, INFINITY, ONE, UNIT_BALL, Interval, Unbounded
from theory.kernel.special.monotone import Monotone, least_real_part, narrowest, positive
from theory.kernel.special.normal_tail import LOG_ERFC
from theory.kernel.tail_bounds import Germ

Bounds = TypeVar("Bounds", Box, Germ)


class ThroughZero(Monotone):
    direction = 1

    @abstractmethod
    def slope(self, x: Any) -> Any: ...

    @abstractmethod
    def far(self, x: Bounds) -> Bounds:
        """Return f(x), in a form that suits a large x."""

    def on_box(self, x: Box) -> Box:
        return narrowest(x, self._near_zero, self._near_axis, self.far)

    def on_germ(self, x: Germ, span: Interval) -> Germ | None:
        if span.abs_upper() < 1 and not 2 * span.abs_lower() > span.abs_upper():
            return x * self.slope(span | -span)
        return None if span.is_finite() or not span.abs_lower() > 1 else self.far(x)

    def _near_zero(self, x: Box) -> Box:
        if not x.abs_upper() < 1:
            raise Unbounded
        return x * Box(self.slope(Box(x.plain.union(acb(0)))).plain)

    def _near_axis(self, x: Box) -> Box:
        if not x.plain.is_finite():
            raise Unbounded
        height = arb(0, x.plain.imag.abs_upper())
        slope = self.slope(Box(acb(x.plain.real, height))).plain
        return Box(self.on_interval(Interval.of(x.plain.real)).ball + acb(0, height) * slope)


class Expm1(ThroughZero):
    def values(self) -> Interval:
        return Interval(-ONE, INFINITY)

    def at(self, x: arb) -> arb:
        """Arb's own has only 30 bits where x is far below the working precision."""
        return x * arb(1, x.abs_upper()) if abs(x) * 2**ctx.prec < 1 else x.expm1()

    def on_series(self, x: arb_series) -> arb_series:
        return arb_series([self.at(x[0]), *x.exp().coeffs()[1:]])

    def slope(self, x: Any) -> Any:
        return x.exp()

    def far(self, x: Bounds) -> Bounds:
        return x.exp() - ONE


class Log1p(ThroughZero):
    def values(self) -> Interval:
        return EVERYTHING

    def at(self, x: arb) -> arb:
        return x.log1p()

    def on_series(self, x: arb_series) -> arb_series:
        return arb_series([self.at(x[0]), *positive(x + 1).log().coeffs()[1:]])

    def slope(self, x: Any) -> Any:
        return (x + ONE) ** -1

    def far(self, x: Bounds) -> Bounds:
        return (x + ONE).log()


class Odd(ThroughZero):
    @abstractmethod
    def far_right(self, x: Bounds) -> Bounds:
        """Return f(x) for Re x > 0."""

    def far(self, x: Bounds) -> Bounds:
        if least_real_part(x) > 0:
            return self.far_right(x)
        if least_real_part(-x) > 0:
            return -self.far_right(-x)
        raise Unbounded


class Erf(Odd):
    def values(self) -> Interval:
        return UNIT_BALL

    def at(self, x: arb) -> arb:
        return x.erf()

    def on_series(self, x: arb_series) -> arb_series:
        return x.erf()

    def slope(self, x: Any) -> Any:
        return (-(x**2)).exp() * (2 / arb.pi().sqrt())

    def far_right(self, x: Bounds) -> Bounds:
        return -LOG_ERFC(x).exp() + ONE


class Atan(Odd):
    def values(self) -> Interval:
        return UNIT_BALL * (arb.pi() / 2)

    def at(self, x: arb) -> arb:
        return x.atan()

    def on_series(self, x: arb_series) -> arb_series:
        return x.atan()

    def slope(self, x: Any) -> Any:
        return (x**2 + ONE) ** -1

    def far_right(self, x: Bounds) -> Bounds:
        inverse = x**-1
        return -(self._near_zero(inverse) if isinstance(inverse, Box) else self(inverse)) + arb.pi() / 2


class Asinh(Odd):
    def values(self) -> Interval:
        return EVERYTHING

    def at(self, x: arb) -> arb:
        return x.asinh()

    def on_series(self, x: arb_series) -> arb_series:
        return ((x * x + 1).rsqrt() * x.derivative()).integral() + x[0].asinh()

    def slope(self, x: Any) -> Any:
        return ((x**2 + ONE).log() * arb(-0.5)).exp()

    def far_right(self, x: Bounds) -> Bounds:
        return x.log() + (((x**-2 + ONE).log() * arb(0.5)).exp() + ONE).log()
