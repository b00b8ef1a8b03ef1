"""Two log-densities u and v on one chart, and the integrands of the divergences between them.

With delta = v - u, these are never negative (the first in modulus), so their integrals do not cancel:

    difference    e^v - e^u                    = delta e^(u + theta delta)
    KL            e^v - e^u - e^u delta        = delta^2/2 e^(u + theta delta)
    Hellinger     (e^u + e^v)/2 - e^((u+v)/2)  = delta^2/8 e^(u + theta delta)

for some theta in [0, 1]. At a point the left side is evaluated. Over a panel the right side is the better
bound when delta is small, and for a shift by h delta itself is h psi'(t + theta h). So the bounds shrink with
h as the integrals do, and d = 1e100 needs no more nodes than d = 100.

The right sides are Taylor's theorem with Lagrange's remainder. At u = 0 and delta = 0.1 the KL integrand is
0.00517, and its bounds are 0.005 and 0.00553.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from flint import arb
from sympy import Expr

from theory.densities.analysis.smooth_cells import Cell
from theory.densities.integrals.charts import Chart, Curve, atlas
from theory.densities.integrals.panels import Function
from theory.densities.integrals.sign_changes import SignProblem
from theory.kernel.balls import ball
from theory.kernel.intervals import ONE, Unbounded
from theory.kernel.points import Points
from theory.kernel.tail_bounds import Divergent

_THETA, _HALF = arb(0.5, 0.5), arb(0.5)


@dataclass(frozen=True)
class Overlap:
    """Both densities are positive. The `forms` bound delta and its slope by the mean value theorem."""

    chart: Chart
    u: Function
    v: Function
    delta: Function
    slope: Function
    forms: tuple[Function, ...] = ()
    slope_forms: tuple[Function, ...] = ()

    def kl(self) -> Function:
        return self._integrand(lambda u, v, delta: v.exp() - u.exp() * (delta + ONE), 2, _HALF)

    def hellinger2(self) -> Function:
        def direct(u: Any, v: Any, _: Any) -> Any:
            return (u.exp() + v.exp()) * _HALF - ((u + v) * _HALF).exp()

        return self._integrand(direct, 2, arb(0.125))

    def sign_problem(self) -> SignProblem:
        """Ask for the sign of v - u."""
        difference = self._integrand(lambda u, v, _: v.exp() - u.exp(), 1, ONE)
        return SignProblem(self.chart, self.delta, self.slope, difference, self.forms, self.slope_forms)

    def _integrand(self, direct: Callable[[Any, Any, Any], Any], order: int, factor: arb) -> Function:
        def integrand(t: Any) -> Any:
            u = self.u(t)
            if isinstance(t, (arb, Points)):
                return direct(u, v := self.v(t), v - u)
            for form in self.forms:
                with suppress(Unbounded):
                    if (delta := form(t)).abs_upper() < 1:
                        break
            else:
                delta = self.delta(t)
            if delta.abs_upper() < 1:
                return delta**order * (u + delta * _THETA).exp() * factor
            return direct(u, self.v(t), delta)

        return integrand


@dataclass(frozen=True)
class NoOverlap:
    """At most one density is positive: the second if `sign` is 1, the first if -1, and neither if 0."""

    chart: Chart
    sign: int
    exponent: Function | None

    def density(self, t: Any) -> Any:
        return self.exponent(t).exp() if self.exponent else constant(0)(t)

    def kl(self) -> Function:
        if self.sign < 0:
            raise Divergent
        return self.density

    def hellinger2(self) -> Function:
        return lambda t: self.density(t) * _HALF

    def sign_problem(self) -> SignProblem:
        return SignProblem(self.chart, constant(self.sign), constant(0), self.density)


def constant(value: int) -> Function:
    return lambda t: arb(value) if isinstance(t, arb) else t.constant(arb(value))


def no_overlap(chart: Chart, u: Function | None, v: Function | None) -> NoOverlap:
    return NoOverlap(chart, -1 if u else 1 if v else 0, u or v)


def against_shift(pieces: Sequence[Cell], h: Expr, cuts: Iterable[Expr]) -> list[Overlap | NoOverlap]:
    """Set psi(z + h) against psi(z), chart by chart."""
    origins = {piece._replace(lower=piece.lower - h, upper=piece.upper - h): piece for piece in pieces}
    parts: list[Overlap | NoOverlap] = []
    for chart in atlas(pieces, list(origins), cuts=cuts):
        here, there = chart.pieces
        first = chart.curve(here.psi) if here else None
        second = chart.curve(there.psi, h) if there else None
        if there and first and second:
            step = chart.direction * ball(h) if origins[there] == here else None
            parts.append(_shift(chart, first, second, step))
        else:
            parts.append(no_overlap(chart, *(curve.value if curve else None for curve in (first, second))))
    return parts


def _shift(chart: Chart, first: Curve, second: Curve, step: arb | None) -> Overlap:
    """Compare two curves. If the second is the first moved by `step`, with no kink between, say so."""
    forms = (lambda t: first.derivative.value(t + _THETA * step) * step,)
    slope_forms = (lambda t: first.derivative.derivative.value(t + _THETA * step) * step,)
    return Overlap(
        chart,
        first.value,
        second.value,
        lambda t: second.value(t) - first.value(t),
        lambda t: second.derivative.value(t) - first.derivative.value(t),
        *(() if step is None else (forms, slope_forms)),
    )
