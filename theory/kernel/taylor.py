"""Taylor's theorem with Cauchy's remainder, for the range of a difference of nearly equal functions.

Plain interval arithmetic overestimates f - g by the variation of f and g themselves, however close the two
are. Here they cancel coefficient by coefficient. If |f - g| <= M on the disc of radius R, the terms from
order n on add at most M R^-n R/(R - 1) on [-1, 1].

A polynomial with a bounded remainder is a Taylor model (Makino and Berz, Taylor models and other validated
functional inclusion methods, 2003; not consulted). For exp(x + 1e-6) - exp(x) on [-1, 1], plain intervals
give ±2.35. Here the bounds lie within ±3e-6, and the true range is 0.37e-6 to 2.72e-6.

Guarantee: the result contains the range. It is the whole line if f is not shown analytic on the disc.
"""

from collections.abc import Callable
from typing import Any

from flint import acb, arb, arb_poly, arb_series, ctx

from theory.kernel.complex_boxes import Box
from theory.kernel.intervals import EVERYTHING, ONE, UNIT_BALL, Arithmetic, Interval, Unbounded
from theory.kernel.polynomial_roots import majorant

RADIUS = arb(3)
"""Each order then gains a factor of 3. A larger disc would gain more, and meet more singularities."""

ORDERS = (12, 48, 96, 192)
"""Tried in turn, since the cost grows with the order. They shrink the remainder to between 1e-5 and 1e-91."""


class TaylorSeries(Arithmetic):
    """The Taylor coefficients of a function at a point."""

    def __init__(self, series: arb_series) -> None:
        self.series = series

    def abs_upper(self) -> arb:
        return self.series[0].abs_upper()

    def constant(self, value: arb) -> "TaylorSeries":
        return TaylorSeries(arb_series([value]))

    def __add__(self, other: "arb | TaylorSeries") -> "TaylorSeries":
        return TaylorSeries(self.series + (other.series if isinstance(other, TaylorSeries) else other))

    def __mul__(self, other: "arb | TaylorSeries") -> "TaylorSeries":
        return TaylorSeries(self.series * (other.series if isinstance(other, TaylorSeries) else other))

    def __pow__(self, exponent: int) -> "TaylorSeries":
        if exponent < 0:
            return TaylorSeries(self._nonzero().inv()) ** -exponent
        return self.by_squaring(exponent)

    def exp(self) -> "TaylorSeries":
        return TaylorSeries(self.series.exp())

    def log(self) -> "TaylorSeries":
        return TaylorSeries(self._nonzero().log())

    def sin(self) -> "TaylorSeries":
        return TaylorSeries(self.series.sin())

    def sgn(self) -> "TaylorSeries":
        return self.constant(self._nonzero()[0].sgn())

    def composed(self, function: Callable[[arb_series], arb_series]) -> "TaylorSeries":
        return TaylorSeries(function(self.series))

    def _nonzero(self) -> arb_series:
        if self.series[0].contains(0):
            raise Unbounded
        return self.series


def taylor_span(f: Callable[[Any], Any]) -> Interval:
    """Return the range of f over [-1, 1], to an order at which the remainder no longer matters."""
    try:
        size = f(Box(acb(arb(0, RADIUS), arb(0, RADIUS)))).abs_upper()
        for order in ORDERS if size < 2**20 else ():
            expansion = taylor_polynomial(f, order)
            remainder = size * RADIUS ** (1 - order) / (RADIUS - 1)
            if 16 * remainder < majorant(expansion, ONE) or order == ORDERS[-1]:
                return Arithmetic.polynomial(UNIT_BALL, expansion) + arb(0, remainder)
    except Unbounded:
        pass
    return EVERYTHING


def taylor_polynomial(f: Callable[[Any], Any], order: int) -> arb_poly:
    """Return the terms of the series of f at 0, below this order."""
    cap, ctx.cap = ctx.cap, order
    try:
        return arb_poly(f(TaylorSeries(arb_series([0, 1]))).series.coeffs())
    finally:
        ctx.cap = cap
