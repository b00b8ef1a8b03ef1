"""Interval arithmetic by endpoints, for ranges too wide for a ball.

A ball around [1e-200, 1e-50] includes zero, and its logarithm is undefined. A `Span` keeps the two ends
apart, and lets either be infinite. `Arithmetic` holds what the arithmetics that `Formula` runs on have in
common.

Guarantee: a result contains f(x) for every x in the span at which f is defined.
"""

from abc import ABC, abstractmethod
from functools import cache
from typing import Any, Self

from flint import arb, arb_poly, ctx

from theory.densities.quadrature.roots import shifted

ZERO, ONE, INFINITY = arb(0), arb(1), arb.pos_inf()


@cache
def _largest_exponent(precision: int) -> arb:
    """Return a number whose exponential Arb still evaluates. It gives up at about the square of this."""
    return arb(2) ** precision


class Unbounded(ArithmeticError):
    """An arithmetic can say nothing about this formula on this range."""


class Arithmetic(ABC):
    """A set of functions or numbers, closed under these operations. The second operand may be a ball."""

    @abstractmethod
    def constant(self, value: arb) -> Self: ...
    @abstractmethod
    def __add__(self, other: Any) -> Self: ...
    @abstractmethod
    def __mul__(self, other: Any) -> Self: ...
    @abstractmethod
    def __pow__(self, exponent: int) -> Self: ...
    @abstractmethod
    def exp(self) -> Self: ...
    @abstractmethod
    def log(self) -> Self: ...
    @abstractmethod
    def sin(self) -> Self: ...
    @abstractmethod
    def sgn(self) -> Self: ...
    @abstractmethod
    def abs_upper(self) -> arb: ...

    def __neg__(self) -> Self:
        return self * -ONE

    def __sub__(self, other: Any) -> Self:
        return self + -other

    def __abs__(self) -> Self:
        return self * self.sgn()

    def cos(self) -> Self:
        return (self + arb.pi() / 2).sin()

    def sinh(self) -> Self:
        return (self.exp() - (-self).exp()) * arb(0.5)

    def cosh(self) -> Self:
        return (self.exp() + (-self).exp()) * arb(0.5)

    def tanh(self) -> Self:
        return ((self * arb(2)).exp() + ONE) ** -1 * arb(-2) + ONE

    def polynomial(self, p: arb_poly) -> Self:
        terms = (self**k * c for k, c in enumerate(p.coeffs()) if k and not c.is_zero())
        return sum(terms, self.constant(p[0]))


class Span(Arithmetic):
    """The real numbers from `low` to `high`. The ends given are rounded outwards."""

    __slots__ = ("high", "low")

    def __init__(self, low: arb, high: arb) -> None:
        low, high = low.lower(), high.upper()
        self.low = low if low < INFINITY else -INFINITY
        self.high = high if high > -INFINITY else INFINITY

    @classmethod
    def of(cls, value: "arb | Span") -> "Span":
        return value if isinstance(value, Span) else Span(value, value)

    @property
    def ball(self) -> arb:
        return self.low.union(self.high)

    @property
    def sign(self) -> int | None:
        """0 if the span is {0}, else the sign of all its other members, or None if they differ."""
        return None if self.low < 0 < self.high else (self.high > 0) - (self.low < 0)

    def is_finite(self) -> bool:
        return bool(self.low.is_finite() and self.high.is_finite())

    def abs_upper(self) -> arb:
        return max(-self.low, self.high)

    def abs_lower(self) -> arb:
        return max(ZERO, self.low, -self.high)

    def constant(self, value: arb) -> "Span":
        return Span(value, value)

    def __add__(self, other: "arb | Span") -> "Span":
        other = Span.of(other)
        return Span(self.low + other.low, self.high + other.high)

    def __mul__(self, other: "arb | Span") -> "Span":
        other = Span.of(other)
        if self.low > 0 and other.low > 0:
            return Span(self.low * other.low, self.high * other.high)
        products = [
            ZERO if a.is_zero() or b.is_zero() else a * b
            for a in (self.low, self.high)
            for b in (other.low, other.high)
        ]
        return Span(min(map(arb.lower, products)), max(map(arb.upper, products)))

    def __neg__(self) -> "Span":
        return Span(-self.high, -self.low)

    def __abs__(self) -> "Span":
        return Span(self.abs_lower(), self.abs_upper())

    def __pow__(self, exponent: int) -> "Span":
        if exponent < 0:
            return (self**-exponent)._reciprocal()
        base = self if exponent % 2 else abs(self)
        return Span(*(end**exponent if end.is_finite() else end for end in (base.low, base.high)))

    def _reciprocal(self) -> "Span":
        if not self.sign:
            return EVERYTHING
        # 1/0 is not a number, which makes that end infinite.
        return Span(1 / self.high, 1 / self.low)

    def exp(self) -> "Span":
        largest = _largest_exponent(ctx.prec)
        low = min(self.low, largest).exp() if self.low > -largest else ZERO
        return Span(low, max(self.high, -largest).exp())

    def log(self) -> "Span":
        return Span(self.low.log(), self.high.log())

    def sin(self) -> "Span":
        if not self.high - self.low < 6:
            return Span(-ONE, ONE)
        ends = Span.of(self.low.sin()), Span.of(self.high.sin())
        turns = self.ball / (2 * arb.pi())
        return Span(
            -ONE if (turns + 0.25).contains_integer() else min(end.low for end in ends),
            ONE if (turns - 0.25).contains_integer() else max(end.high for end in ends),
        )

    def cosh(self) -> "Span":
        return Span(min(self.abs_lower(), _largest_exponent(ctx.prec)).cosh(), self.abs_upper().cosh())

    def sgn(self) -> "Span":
        return Span(ONE if self.low > 0 else -ONE, -ONE if self.high < 0 else ONE)

    def polynomial(self, p: arb_poly) -> "Span":
        """Intersect the plain bound with one about the middle, which suits a polynomial written expanded."""
        plain = super().polynomial(p)
        if p.degree() < 2 or not self.is_finite():
            return plain
        middle = self.ball.mid()
        centred = Arithmetic.polynomial(self - middle, shifted(p, middle))
        return Span(max(plain.low, centred.low), min(plain.high, centred.high))


EVERYTHING = Span(-INFINITY, INFINITY)
