"""The Bessel function K, as log(x^v K_v(x)) and the ratio K_(v - 1)/K_v, in every arithmetic.

For v >= 0, with p = v - 1/2 and T a gamma variable of shape v + 1/2 (DLMF 10.32.8),

    K_v(x) = sqrt(pi/(2x)) exp(-x) S(x),    S(x) = E (1 + T/(2x))^p.

All bounds are read off that mean. S is monotone and tends to 1, so S(a) and 1 bound it on the whole tail
beyond a: for v = 1 and x >= 10 it lies between 1 and 1.037. log S changes by at most |p| times what log x
does. And for |arg x| <= t the terms of the mean lie in a sector of opening |p| t, so they cannot cancel while
that is under pi.

Arb's own K takes up to a tenth of a second at moderate x, where its series cancels. There S comes from Taylor
polynomials of its differential equation, which are kept.

Guarantee: that of each arithmetic.
"""

import math
from collections.abc import Callable
from functools import cache

from flint import acb, arb, arb_poly, arb_series, ctx

from theory.kernel.complex_boxes import Box, Polar
from theory.kernel.intervals import INFINITY, ONE, ZERO, Interval, Unbounded
from theory.kernel.special.monotone import Monotone, positive
from theory.kernel.tail_bounds import Germ

_SMALL = 2.0**-8
"""Below this Arb's series has few terms, and the polynomials would each serve few points."""
_EXTRA_BITS = (16, 128, 1024, 8192)
"""Tried in turn, for an order that is large or nearly whole."""


class ScaledK:
    """S. `order` and `lower` enclose v and |v - 1| at the working precision."""

    def __init__(self, order: Callable[[], arb], lower: Callable[[], arb]) -> None:
        self._order, self._lower = order, lower
        self._orders: dict[int, arb] = {}
        self._polynomial = cache(self._polynomial_about)
        # Across a polynomial's range S changes by a factor of up to 2^(|p|/5), and so much may cancel.
        self._cancelled_bits = int(float(self.order)) // 4

    @property
    def order(self) -> arb:
        if ctx.prec not in self._orders:
            self._orders[ctx.prec] = self._order()
        return self._orders[ctx.prec]

    @property
    def power(self) -> arb:
        return self.order - 0.5

    def at(self, x: arb) -> arb:
        if not (x > 0 and x.is_finite()):
            return arb.nan()
        middle = x.mid()
        if _SMALL < middle < _asymptotic_from() + _EXTRA_BITS[0]:
            mantissa, exponent = math.frexp(float(middle))
            centre = math.ldexp(round(16 * mantissa), exponent - 4)
            with ctx.extraprec(self._cancelled_bits):
                value = self._polynomial(centre, 128 * -(-ctx.prec // 128))(middle - centre)
        else:
            value = _by_arb(self._order, middle)
        return value if x.is_exact() else value * arb(0, self.power.abs_upper() * x.rad() / x.lower()).exp()

    def log_between(self, low: arb, high: arb) -> Interval:
        """Return the range of log S, for 0 < low <= high <= oo."""
        last = self.at(high).log() if high.is_finite() else ZERO
        return Interval.of(self.at(low).log()) | Interval.of(last)

    def on_series(self, x: arb_series) -> arb_series:
        centre = positive(x)[0]
        with ctx.extraprec(32):
            middle = centre.mid()
            lower = _by_arb(self._lower, middle)
        # S of the order |v - 1| has a power of at most |p| + 1.
        lower *= arb(0, (self.power.abs_upper() + 1) * centre.rad() / centre.lower()).exp()
        outer = arb_series(self._coefficients(centre, self.at(centre), lower, ctx.cap))
        step = arb_series([0, *x.coeffs()[1:]])
        return outer(step) if step.length() else arb_series([outer[0]])

    def turned(self, polar: Polar, real: Interval) -> acb:
        """Return the logarithm of a mean of p-th powers in a sector, given its range at the moduli."""
        opening = self.power.abs_upper() * polar.angle
        if not opening < 3:
            raise Unbounded
        # |1 + w| is between cos(t/2) (1 + |w|) and 1 + |w|, for |arg w| <= t.
        shortened = Interval((polar.angle / 2).cos().log(), ZERO) * self.power
        return acb((real + shortened + Interval((opening / 2).cos().log(), ZERO)).ball, arb(0, opening))

    def _coefficients(self, x: arb, value: arb, lower: arb, count: int) -> list[arb]:
        """Return the Taylor coefficients at x, from x^2 (S'' - 2 S') = (v^2 - 1/4) S."""
        series = [value, value * (1 - self.power / x) - lower]
        weight, square = self.power * (self.power + 1), x * x
        before = last = ZERO
        for n in range(count - 2):
            before, last = last, (weight * series[n] - 2 * x * last - before) / square
            series.append((last / (n + 1) + 2 * series[n + 1]) / (n + 2))
        return series

    def _polynomial_about(self, centre: float, bits: int) -> arb_poly:
        """Return S(centre + h) for |h| <= centre/15, with the remainder in the constant.

        On the disc of radius centre/2, |S| <= 2^(|p| + 1) S(centre). So by Cauchy's estimate the terms from
        the order n on add at most twice that times 7^-n.
        """
        growth = math.ceil(float(self.power.abs_upper())) + 2
        count = math.ceil((bits + growth) / math.log2(7))
        # The equation's other solution grows like exp(2x), and magnifies the roundings.
        with ctx.workprec(bits + growth + int(centre / 4) + 32):
            x = arb(centre)
            series = self._coefficients(x, _by_arb(self._order, x), _by_arb(self._lower, x), count)
            return arb_poly(series) + arb(0, series[0].abs_upper() * arb(2) ** growth / arb(7) ** count)


def _asymptotic_from() -> int:
    """Return an x from which Arb takes the asymptotic series at the working precision."""
    return ctx.prec // 2 + 8


def _by_arb(order: Callable[[], arb], x: arb) -> arb:
    """Return S at an exact point.

    Where Arb sums a series, about 3x bits cancel. If that is half of all, it turns to a slow quadrature.
    """
    for extra in _EXTRA_BITS:
        cancelled = int(7 * float(x)) if x < _asymptotic_from() + extra // 2 else 0
        with ctx.extraprec(cancelled + extra):
            value = acb(x).bessel_k(order(), scaled=True).real * (2 * x / arb.pi()).sqrt()
        if value.rel_accuracy_bits() >= ctx.prec:
            break
    return +value


class LogOfMatern(Monotone):
    """log(x^v K_v(x)). It falls, since its slope is minus a ratio of two K."""

    direction = -1

    def __init__(self, scaled: ScaledK) -> None:
        self._scaled = scaled

    def values(self) -> Interval:
        order = self._scaled.order
        return Interval(-INFINITY, order.lgamma() + (order - 1) * arb.const_log2() if order > 0 else INFINITY)

    def at(self, x: arb) -> arb:
        return self._without_decay(x) - x + _log_factor()

    def on_series(self, x: arb_series) -> arb_series:
        return positive(self._scaled.on_series(x)).log() + self._scaled.power * x.log() - x + _log_factor()

    def on_box(self, x: Box) -> Box:
        polar, low, high = _sector(x)
        real = Interval.of(self._without_decay(low)) | Interval.of(self._without_decay(high))
        return Box(self._scaled.turned(polar, real) + _log_factor()) - x

    def on_germ(self, x: Germ, span: Interval) -> Germ | None:
        if span.low > 0 and not span.is_finite():
            rest = x.constant(self._scaled.log_between(span.low, INFINITY) + _log_factor())
            return x.log() * self._scaled.power - x + rest
        if self._scaled.order.is_zero() and not span.low > 0 and span.high < 1:
            # K_0(x) + log x rises from log 2 - Euler's constant, because x K_1(x) < 1.
            rest = x.constant(
                Interval(arb.const_log2() - arb.const_euler(), self.at(span.high).exp() + span.high.log())
            )
            return (rest - x.log()).log()
        return None

    def _without_decay(self, x: arb) -> arb:
        """Return log E (x + T/2)^p, which is monotone."""
        return self._scaled.at(x).log() + self._scaled.power * x.log()


class RatioOfK(Monotone):
    """K_(v - 1)/K_v. It tends to 1, from below if v > 1/2 and from above if v < 1/2.

    K_v(x) is the integral of cosh(vt) exp(-x cosh t). So the ratio is a mean of cosh((v - 1) t)/cosh(vt),
    which is monotone in t, under a weight that moves towards t = 0 as x grows.
    """

    def __init__(self, scaled: ScaledK, lower: ScaledK) -> None:
        self._scaled, self._lower = scaled, lower
        self.direction = 1 if scaled.power > 0 else -1

    def values(self) -> Interval:
        power = self._scaled.power
        return Interval(ONE if power <= 0 else ZERO, ONE if power >= 0 else INFINITY)

    def on_interval(self, x: Interval) -> Interval:
        return super().on_interval(x) if self._scaled.power * self.direction > 0 else self.values()

    def at(self, x: arb) -> arb:
        return self._lower.at(x) / self._scaled.at(x)

    def on_series(self, x: arb_series) -> arb_series:
        return self._lower.on_series(x) / positive(self._scaled.on_series(x))

    def on_box(self, x: Box) -> Box:
        polar, low, high = _sector(x)
        above = self._lower.turned(polar, self.on_interval(Interval(low, high)).log())
        return Box(above - self._scaled.turned(polar, Interval(ZERO, ZERO))).exp()

    def on_germ(self, x: Germ, span: Interval) -> Germ | None:
        if span.low > 0 or not span.high < 1:
            return None
        order = self._scaled.order
        excess = ONE if order >= 1 else order - self._lower.order
        return (LogOfMatern(self._lower)(x) - LogOfMatern(self._scaled)(x) + x.log() * excess).exp()


def _log_factor() -> arb:
    return (arb.pi() / 2).log() / 2


def _sector(x: Box) -> tuple[Polar, arb, arb]:
    """Return the polar form with its least and greatest modulus, if it keeps clear of the cut x <= 0."""
    if not (x.polar and x.polar.sign > 0 and x.polar.log.is_finite() and x.polar.angle < 3):
        raise Unbounded
    return x.polar, x.polar.low.lower(), x.polar.high.upper()
