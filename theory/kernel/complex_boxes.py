"""Bounds on a formula over a complex region, which also prove it analytic there.

Every region is symmetric about the real axis, on which the formula is real. A `Box` holds a rectangle that
contains its values and, where they stay away from zero, a rectangle for their logarithm, continued from the
real axis. The second is what keeps 1 + z^2 or a sum of two exponentials away from zero over many octaves.

This joins rectangular and polar complex interval arithmetic (Petkovic and Petkovic, Complex Interval
Arithmetic and Its Applications, 1998; not consulted). On the square ±1/2 ± i/2, 1/(1 + z^2) gets a finite
bound. On ±2 ± 2i, which holds its poles, it gets none.

Guarantee: a finite result means that the formula continues analytically to the whole region. This is the only
place where that is decided: a logarithm, root, reciprocal or sign that might meet zero raises `Unbounded`.
"""

from collections.abc import Callable
from typing import NamedTuple

from flint import acb, arb, arb_poly

from theory.kernel.intervals import Arithmetic, Unbounded, shifted

_NARROW = arb(0.5)
"""A sum whose rectangle gives its logarithm this closely has little to gain from its terms' polar forms."""
_LONGEST_CHAIN = 24
"""Of polar forms that wait for each other. A long sum would otherwise pass Python's limit on recursion."""


class Polar(NamedTuple):
    """The values sign * exp(w) for w in the rectangle `log`."""

    sign: int
    log: acb

    @classmethod
    def between(cls, sign: int, low: arb, high: arb, angle: arb) -> "Polar":
        return cls(sign, acb(low.log().union(high.log()), arb(0, angle)))

    @property
    def low(self) -> arb:
        return self.log.real.lower().exp()

    @property
    def high(self) -> arb:
        return self.log.real.upper().exp()

    @property
    def angle(self) -> arb:
        return self.log.imag.abs_upper()


class Box(Arithmetic):
    """Most polar forms are never asked for, so each is worked out when it first is."""

    __slots__ = ("_depth", "_find", "_found", "plain")

    def __init__(self, plain: acb, polar: Polar | None = None) -> None:
        self.plain, self._found, self._depth = plain, polar, 0
        self._find: Callable[[], Polar | None] | None = None if polar else lambda: _polar(plain)

    @property
    def polar(self) -> Polar | None:
        if self._find:
            self._found, self._find, self._depth = self._find(), None, 0
        return self._found

    @classmethod
    def of_polar(cls, polar: Polar) -> "Box":
        high, angle = polar.high, polar.angle
        if not angle < 1.5:
            return cls(acb(arb(0, high), arb(0, high)), polar)
        real = (polar.low * angle.cos()).union(high)
        return cls(acb(polar.sign * real, arb(0, high * angle.sin())), polar)

    def abs_upper(self) -> arb:
        return self.plain.abs_upper()

    def constant(self, value: arb) -> "Box":
        return Box(acb(value))

    def __add__(self, other: "arb | Box") -> "Box":
        term = self.constant(other) if isinstance(other, arb) else other
        plain = self.plain + term.plain

        def polar() -> Polar | None:
            if (direct := _polar(plain)) and direct.log.rad() < _NARROW:
                return direct
            options = (direct, _aligned(self, term), _dominated(self, term) or _dominated(term, self))
            finite = [polar for polar in options if polar and polar.log.is_finite()]
            return min(finite, key=lambda polar: polar.log.rad(), default=direct)

        return self._followed_by(plain, polar, term)

    def __mul__(self, other: "arb | Box") -> "Box":
        if not isinstance(other, arb):
            polar = _product(self, other)
            return Box.of_polar(polar) if polar else Box(self.plain * other.plain)
        factor = self.constant(other)
        plain = self.plain * factor.plain
        return self._followed_by(plain, lambda: _product(self, factor) or _polar(plain), factor)

    def _followed_by(self, plain: acb, polar: Callable[[], Polar | None], other: "Box") -> "Box":
        """Return the result of an operation on this box and the other, with its polar form put off."""
        depth = 1 + max(self._depth, other._depth)
        if depth > _LONGEST_CHAIN:
            return Box(plain, polar())
        box = Box(plain)
        box._find, box._depth = polar, depth
        return box

    def __pow__(self, exponent: int) -> "Box":
        if exponent == 1:
            return self
        if self.polar or exponent < 0:
            sign, log = self._nonzero()
            return Box.of_polar(Polar(sign ** abs(exponent), log * exponent))
        disc = arb(0, self.abs_upper() ** exponent)
        return Box(min(self.plain**exponent, acb(disc, disc), key=_size))

    def exp(self) -> "Box":
        return Box.of_polar(Polar(1, self.plain))

    def log(self) -> "Box":
        sign, log = self._nonzero()
        if sign < 0:
            raise Unbounded
        return Box(log)

    def sin(self) -> "Box":
        return Box(self.plain.sin())

    def sgn(self) -> "Box":
        return self.constant(arb(self._nonzero().sign))

    def polynomial(self, p: arb_poly) -> "Box":
        plain = super().polynomial(p)
        if p.degree() < 2 or (plain.polar and plain.polar.angle < 1):
            return plain
        middle = self.plain.real.mid()
        centred = Arithmetic.polynomial(Box(self.plain - middle), shifted(p, middle))
        return Box(min(plain.plain, centred.plain, key=_size), centred.polar or plain.polar)

    def _nonzero(self) -> Polar:
        if not (self.polar and self.polar.log.is_finite()):
            raise Unbounded
        return self.polar


def _size(rectangle: acb) -> arb:
    return rectangle.rad() if rectangle.is_finite() else arb.pos_inf()


def _polar(plain: acb) -> Polar | None:
    real = plain.real
    if not plain.is_finite() or real.contains(0):
        return None
    nearest = real.abs_lower()
    angle = (plain.imag.abs_upper() / nearest).atan()
    return Polar.between(1 if real > 0 else -1, nearest, plain.abs_upper(), angle)


def _product(first: Box, second: Box) -> Polar | None:
    if (a := first.polar) and (b := second.polar):
        return Polar(a.sign * b.sign, a.log + b.log)
    return None


def _aligned(first: Box, second: Box) -> Polar | None:
    """Two terms less than pi apart cannot cancel: |a + b| >= (|a| + |b|) cos(half the angle between them)."""
    a, b = first.polar, second.polar
    if not (a and b and a.sign == b.sign and (alpha := a.angle) + (beta := b.angle) < 3):
        return None
    low = (a.low + b.low) * ((alpha + beta) / 2).cos()
    return Polar.between(a.sign, low, a.high + b.high, max(alpha, beta))


def _dominated(large: Box, small: Box) -> Polar | None:
    """a + b = a (1 + b/a), where |b/a| < 1."""
    if not large.polar:
        return None
    if small.polar:
        ratio = (small.polar.log.real.upper() - large.polar.log.real.lower()).exp()
    else:
        ratio = small.abs_upper() / large.polar.low
    if not ratio < 0.9:
        return None
    ratio = ratio.abs_upper()
    return Polar(large.polar.sign, large.polar.log + Polar.between(1, 1 - ratio, 1 + ratio, ratio.asin()).log)
