"""log erfc and the hazard -erfc'/erfc, in every arithmetic.

Laplace's continued fraction (DLMF 7.9) gives, for Re x > 0,

    sqrt(pi) exp(x^2) erfc(x) = 1/(x + g),    g = (1/2)/(x + 1/(x + (3/2)/(x + ...))).

Every tail of it has a positive real part, so g lies in the disc on the diameter from 0 to 1/(2 Re x). That is
a remainder for the whole half-plane: the hazard is 2 (x + g), and log erfc is -x^2 - log(sqrt(pi) (x + g)).
At x = 10 it puts the hazard between 20 and 20.1, and the true value is 20.099.

The left half-plane follows from erfc(x) = 2 - erfc(-x), as far as the zeros of erfc allow.

Guarantee: that of each arithmetic.
"""

from flint import acb, arb, arb_series, ctx

from theory.kernel.complex_boxes import Box
from theory.kernel.intervals import INFINITY, ONE, ZERO, Interval, Unbounded
from theory.kernel.special.monotone import Monotone, least_real_part, narrowest, positive
from theory.kernel.tail_bounds import Germ


class NormalHazard(Monotone):
    """It rises, because erfc is log-concave."""

    direction = 1

    def values(self) -> Interval:
        return Interval(ZERO, INFINITY)

    def at(self, x: arb) -> arb:
        if not x > 1:
            return _peak_slope() * (-x * x).exp() / x.erfc()
        if x * x > arb(2) ** ctx.prec:
            return 2 * x + ZERO.union(1 / x)
        # Both halves of the quotient magnify an error in x, which the hazard, with a slope under 2, does not.
        middle = x.mid()
        with ctx.extraprec(2 * int(float(middle.log_base(2))) + 8):
            value = _peak_slope() * (-middle * middle).exp() / middle.erfc()
        return value + arb(0, 2 * x.rad())

    def on_series(self, x: arb_series) -> arb_series:
        return _peak_slope() * (-x * x - LOG_ERFC.on_series(x)).exp()

    def on_box(self, x: Box) -> Box:
        if least_real_part(x) > 2:
            return _denominator(x) * arb(2)
        return (-(x**2) - LOG_ERFC.on_box(x)).exp() * _peak_slope()

    def on_germ(self, x: Germ, span: Interval) -> Germ | None:
        if span.low > 0 and not span.is_finite():
            return _denominator_beyond(x, span.low) * arb(2)
        if span.high < 0 and not span.is_finite():
            return (-(x**2) - x.constant(LOG_ERFC.on_interval(span))).exp() * _peak_slope()
        return None


class LogOfErfc(Monotone):
    direction = -1

    def values(self) -> Interval:
        return Interval(-INFINITY, arb.const_log2())

    def at(self, x: arb) -> arb:
        if x > 1:
            return -x * x - (HAZARD.at(x) / _peak_slope()).log()
        return (-x.erf()).log1p()

    def on_series(self, x: arb_series) -> arb_series:
        return positive(x.erfc()).log()

    def on_box(self, x: Box) -> Box:
        return narrowest(x, _on_right, _on_left, _near_axis)

    def on_germ(self, x: Germ, span: Interval) -> Germ | None:
        if span.low > 0 and not span.is_finite():
            return -(x**2) - (_denominator_beyond(x, span.low) * arb.pi().sqrt()).log()
        return None


HAZARD, LOG_ERFC = NormalHazard(), LogOfErfc()


def _peak_slope() -> arb:
    """Return -erfc'(0)."""
    return 2 / arb.pi().sqrt()


def _denominator(x: Box) -> Box:
    """Return x + g."""
    if not (least := least_real_part(x)) > 0:
        raise Unbounded
    radius = (1 / (4 * least)).upper()
    return x + Box(acb(arb(radius, radius), arb(0, radius)))


def _denominator_beyond(x: Germ, least: arb) -> Germ:
    return x + x.constant(Interval(ZERO, 1 / (2 * least)))


def _on_right(x: Box) -> Box:
    return -(x**2) - (_denominator(x) * arb.pi().sqrt()).log()


def _on_left(x: Box) -> Box:
    return (-_on_right(-x).exp() + arb(2)).log()


def _near_axis(x: Box) -> Box:
    """Integrating erfc' upwards from the real point a, |erfc(a + ib) - erfc(a)| <= exp(-a^2) erfi |b|."""
    if not x.plain.is_finite():
        raise Unbounded
    real = Interval.of(x.plain.real)
    share = (HAZARD.on_interval(real).high / _peak_slope() * x.plain.imag.abs_upper().erfi()).upper()
    if not share < ONE:
        raise Unbounded
    size = LOG_ERFC.on_interval(real) + Interval((-share).log1p(), share.log1p())
    return Box(acb(size.ball, arb(0, share.asin())))
