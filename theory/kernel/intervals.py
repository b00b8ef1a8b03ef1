"""Interval arithmetic by endpoints, for ranges too wide for one of Arb's balls.

A ball around [1e-200, 1e-50] includes zero, so its logarithm is undefined. An `Interval` keeps the two ends
apart, and its logarithm is about [-460.5, -115.1]. Either end may be infinite.

The method is Moore's (Interval Analysis, 1966; not consulted): a function is evaluated at the ends of the
stretches on which it is monotone, and rounded outwards, here by Arb at the working precision. As in IEEE
1788-2015 (not consulted), points outside a function's domain are ignored: log [-1, 1] is [-oo, 0], and
1/[0, 2] is [1/2, oo]. So a result does not show that a formula is defined throughout.

`Arithmetic` holds what intervals share with the other number types on which a `Formula` runs.

Guarantee: a result contains f(x) for every x in the interval at which f is real and finite.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache
from typing import Any, Self

from flint import arb, arb_poly, ctx

ZERO, ONE, INFINITY = arb(0), arb(1), arb.pos_inf()

_NEARLY_A_TURN = 6
"""Just under 2 pi. Over a longer stretch a sine fills [-1, 1] to within 0.011, so its ends are not asked."""


@cache
def _largest_exponent(precision: int) -> arb:
    """Return a number whose exponential Arb still evaluates. It gives up at about the square of this."""
    return arb(2) ** precision


def shifted(f: arb_poly, origin: arb | int) -> arb_poly:
    """Return s -> f(origin + s)."""
    return f(arb_poly([origin, 1]))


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

    def by_squaring(self, exponent: int) -> Self:
        """Return a power, for an exponent that is not negative, by multiplications alone."""
        if exponent <= 1:
            return self if exponent else self.constant(ONE)
        root = self.by_squaring(exponent // 2)
        return root * root * self if exponent % 2 else root * root

    def polynomial(self, p: arb_poly) -> Self:
        terms = (self**k * c for k, c in enumerate(p.coeffs()) if k and not c.is_zero())
        return sum(terms, self.constant(p[0]))


class Interval(Arithmetic):
    """The real numbers from `low` to `high`. The ends given are rounded outwards."""

    __slots__ = ("high", "low")

    def __init__(self, low: arb, high: arb) -> None:
        low, high = low.lower(), high.upper()
        # An end that is not a number fails its comparison, and so becomes infinite.
        self.low = low if low < INFINITY else -INFINITY
        self.high = high if high > -INFINITY else INFINITY

    @classmethod
    def of(cls, value: "arb | Interval") -> "Interval":
        return Interval(value, value) if isinstance(value, arb) else value

    @property
    def ball(self) -> arb:
        return self.low.union(self.high)

    @property
    def sign(self) -> int | None:
        """0 if the interval is {0}, else the sign of all its other members, or None if they differ."""
        return None if self.low < ZERO < self.high else (self.high > ZERO) - (self.low < ZERO)

    def is_finite(self) -> bool:
        return bool(self.low.is_finite() and self.high.is_finite())

    def abs_upper(self) -> arb:
        return max(-self.low, self.high)

    def abs_lower(self) -> arb:
        return max(ZERO, self.low, -self.high)

    def constant(self, value: arb) -> "Interval":
        return Interval(value, value)

    def __and__(self, other: "Interval") -> "Interval":
        """Return the intersection of two bounds on the same values."""
        return Interval(max(self.low, other.low), min(self.high, other.high))

    def __or__(self, other: "Interval") -> "Interval":
        """Return the least interval that contains both."""
        return Interval(min(self.low, other.low), max(self.high, other.high))

    def __add__(self, other: "arb | Interval") -> "Interval":
        low, high = _ends(other)
        return Interval(self.low + low, self.high + high)

    def __mul__(self, other: "arb | Interval") -> "Interval":
        a, b, (c, d) = self.low, self.high, _ends(other)
        if not (c > ZERO or d < ZERO):
            a, b, c, d = c, d, a, b
        # Where one factor keeps its sign, the signs say which ends meet. A zero meets a finite one.
        if c > ZERO:
            return Interval(a * (d if a < ZERO else c), b * (d if b > ZERO else c))
        if d < ZERO:
            return Interval(b * (c if b > ZERO else d), a * (c if a < ZERO else d))
        # An infinite end is never reached, so zero times it is zero.
        products = [ZERO if x.is_zero() or y.is_zero() else x * y for x in (a, b) for y in (c, d)]
        return Interval(min(map(arb.lower, products)), max(map(arb.upper, products)))

    def __truediv__(self, divisor: int) -> "Interval":
        """Divide by a positive integer. 12/3 is exactly 4, which 12 times a ball around 1/3 is not."""
        return Interval(self.low / divisor, self.high / divisor)

    def __neg__(self) -> "Interval":
        return Interval(-self.high, -self.low)

    def __abs__(self) -> "Interval":
        return Interval(self.abs_lower(), self.abs_upper())

    def __pow__(self, exponent: int) -> "Interval":
        if exponent <= 0:
            return (self**-exponent)._reciprocal() if exponent else Interval(ONE, ONE)
        if exponent == 1:
            return self
        base = self if exponent % 2 or self.low > ZERO else abs(self)
        return Interval(*(end**exponent if end.is_finite() else end for end in (base.low, base.high)))

    def real_power(self, exponent: "Interval") -> "Interval":
        """Return x^y for y in `exponent`. A negative x has a real power only where y is an integer."""
        if exponent.low == exponent.high and exponent.low.is_integer():
            return self ** int(exponent.low.unique_fmpz())
        if self.low < 0 and (not exponent.is_finite() or exponent.ball.contains_integer()):
            return EVERYTHING
        return (self.log() * exponent).exp()

    def _reciprocal(self) -> "Interval":
        if not self.sign:
            return EVERYTHING
        # 1/0 is not a number, which makes that end infinite.
        return Interval(1 / self.high, 1 / self.low)

    def exp(self) -> "Interval":
        largest = _largest_exponent(ctx.prec)
        low = min(self.low, largest).exp() if self.low > -largest else ZERO
        return Interval(low, max(self.high, -largest).exp())

    def log(self) -> "Interval":
        return Interval(self.low.log(), self.high.log())

    def sin(self) -> "Interval":
        return self._sinusoid(arb.sin, peak=0.25)

    def cos(self) -> "Interval":
        return self._sinusoid(arb.cos, peak=0)

    def _sinusoid(self, function: Callable[[arb], arb], peak: float) -> "Interval":
        """The function is 1 at `peak` turns of 2 pi, is -1 half a turn later, and is monotone in between."""
        if not self.high - self.low < _NEARLY_A_TURN:
            return UNIT_BALL
        ends = Interval.of(function(self.low)) | Interval.of(function(self.high))
        turns = self.ball / (2 * arb.pi()) - peak
        low = -ONE if (turns + 0.5).contains_integer() else ends.low
        return Interval(low, ONE if turns.contains_integer() else ends.high) & UNIT_BALL

    def sinh(self) -> "Interval":
        largest = _largest_exponent(ctx.prec)
        return Interval(min(self.low, largest).sinh(), max(self.high, -largest).sinh())

    def cosh(self) -> "Interval":
        least = min(self.abs_lower(), _largest_exponent(ctx.prec))
        return Interval(least.cosh(), self.abs_upper().cosh()) & Interval(ONE, INFINITY)

    def tanh(self) -> "Interval":
        return Interval(self.low.tanh(), self.high.tanh()) & UNIT_BALL

    def sgn(self) -> "Interval":
        return Interval(ONE if self.low > 0 else -ONE, -ONE if self.high < 0 else ONE)

    def polynomial(self, p: arb_poly) -> "Interval":
        """Intersect the plain bound with one about the middle, which suits a polynomial written expanded."""
        plain = super().polynomial(p)
        if p.degree() < 2 or not self.is_finite():
            return plain
        middle = self.ball.mid()
        local, radius = shifted(p, middle), (self - middle).abs_upper()
        return plain & Interval(-_highest(-local, radius), _highest(local, radius))


def _ends(value: "arb | Interval") -> tuple[arb, arb]:
    if isinstance(value, arb) and value.is_finite():
        return value.lower(), value.upper()
    span = Interval(value, value) if isinstance(value, arb) else value
    return span.low, span.high


def _highest(p: arb_poly, radius: arb) -> arb:
    """Bound p from above on [-radius, radius], term by term. A negative even term adds nothing."""
    gains = [abs(c) if k % 2 else c.max(ZERO) for k, c in enumerate(p.coeffs())]
    return arb_poly([p[0], *gains[1:]])(radius)


EVERYTHING = Interval(-INFINITY, INFINITY)
UNIT_BALL = Interval(-ONE, ONE)
