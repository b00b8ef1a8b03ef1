"""Taylor's theorem with Lagrange's remainder, for the range of a difference of nearly equal functions.

Plain interval arithmetic overestimates f - g by the variation of f and g themselves, however close the two are.
Here they cancel coefficient by coefficient, and only the remainder is overestimated.
"""

from collections.abc import Callable

from flint import arb, arb_poly, arb_series

from theory.densities.quadrature.spans import Arithmetic, Span, Unbounded

ORDER = 9


class Series(Arithmetic):
    """The Taylor coefficients of a function at every point of a ball."""

    def __init__(self, series: arb_series) -> None:
        self.series = series

    def abs_upper(self) -> arb:
        return self.series[0].abs_upper()

    def constant(self, value: arb) -> "Series":
        return Series(arb_series([value], prec=ORDER + 1))

    def __add__(self, other: "arb | Series") -> "Series":
        return Series(self.series + (other.series if isinstance(other, Series) else other))

    def __mul__(self, other: "arb | Series") -> "Series":
        return Series(self.series * (other.series if isinstance(other, Series) else other))

    def __pow__(self, exponent: int) -> "Series":
        if exponent < 0:
            return Series(self._nonzero().inv()) ** -exponent
        if exponent == 1:
            return self
        root = self ** (exponent // 2)
        return root * root * self if exponent % 2 else root * root

    def exp(self) -> "Series":
        return Series(self.series.exp())

    def log(self) -> "Series":
        return Series(self._nonzero().log())

    def sin(self) -> "Series":
        return Series(self.series.sin())

    def sgn(self) -> "Series":
        return self.constant(self._nonzero()[0].sgn())

    def _nonzero(self) -> arb_series:
        if self.series[0].contains(0):
            raise Unbounded
        return self.series


def taylor_span(f: Callable[[Series], Series], span: Span) -> Span:
    """Return the range of f over a finite span."""
    middle = span.ball.mid()
    at_middle, anywhere = (f(Series(arb_series([x, 1], prec=ORDER + 1))).series for x in (middle, span.ball))
    order = anywhere.prec - 1
    expansion = arb_poly([*(at_middle[k] for k in range(order)), anywhere[order]])
    return Arithmetic.polynomial(span - middle, expansion)
