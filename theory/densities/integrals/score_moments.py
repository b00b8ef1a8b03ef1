"""Upper bounds on the moments of the score s = -psi', when its argument may be moved a little.

An explicit rate needs numbers such as E sup |s'(Z + h) - I|^3, with the supremum over a window |h| <= delta.
Interval arithmetic gives that supremum for nothing: evaluate s' on the panel widened by delta. The
integrand is then not analytic, so `adaptive` only halves its panels, and bounds the two tails as ever.
Such a sum errs by a few per cent, always upwards.

For psi = -z^2/2 the 3-norm of the score is 1.1686, and that of s' - I is 0 for every window.

Guarantee: each result is at least the true value, and is infinite where no bound was found. The caller must
know that psi is twice continuously differentiable on the whole line. The work is bounded.
"""

import heapq
from collections.abc import Sequence
from functools import reduce
from itertools import count
from typing import Any, TypeAlias

from flint import arb, ctx
from sympy import Add, Expr, Integer, Pow, Rational, cosh, exp, oo, sinh

from theory.densities.analysis.log_sums import weighted_derivatives
from theory.densities.analysis.smooth_cells import Cell
from theory.densities.integrals.adaptive import BOUND_COST, Effort, integral
from theory.densities.integrals.charts import Chart, smooth_pieces
from theory.densities.integrals.general_route import planned
from theory.densities.integrals.panels import Function, Panel, urgency
from theory.densities.integrals.single import Integrals
from theory.distributions import z
from theory.kernel.balls import Formula, ball, magnitude, monomial_degree
from theory.kernel.enclosure import Enclosure
from theory.kernel.equal_forms import sharpest
from theory.kernel.intervals import EVERYTHING, INFINITY, ZERO, Interval, Unbounded
from theory.kernel.tail_bounds import Divergent, Germ

Real: TypeAlias = Interval | Germ

BITS = 4
"""The accuracy at which a sum stops. The constants of a rate gain nothing from more."""
SPLITS = (30, 120)
"""The halvings in each of the five rounds of `adaptive`: at first, and for a density that proves hard."""
LOOSE = 2
"""A sum whose upper end is more than this many times its lower end marks the density as hard."""
NEAR = 256
"""In widths of the mode. Eight halvings find one that is this far away."""
MOST_SPLITS = 400
"""For the largest score. Forty or so reach the end of a tail that has no bound."""

_HALF_LINE = Panel(ZERO, INFINITY)


class ScoreMoments:
    """Inside, z is measured from the mode, in a unit near 1/sqrt(I). Arguments and results are in z's own."""

    def __init__(self, integrals: Integrals, fisher: Enclosure, log_normalizer: Enclosure) -> None:
        pieces = smooth_pieces(integrals.density)
        unit = _unit(pieces, fisher)
        centre = unit * round(_centre(integrals) / unit)
        chart = Chart(centre, 1, oo, ())
        forms = [[form.xreplace({z: unit * z}) for form in chart.curve(piece.psi).forms] for piece in pieces]
        cells = [
            Cell((lower - centre) / unit, (upper - centre) / unit, psis[0])
            for (lower, upper, _), psis in zip(pieces, forms, strict=True)
        ]
        self._precision = planned(cells, BITS, lambda: False)[1] + max(magnitude(log_normalizer.ball), 0)
        self._splits = SPLITS[0]
        with ctx.workprec(self._precision):
            self._unit = ball(unit)
            self._fisher = fisher.ball * self._unit**2
            self._log_mass = log_normalizer.ball - self._unit.log()
            spans = [Interval(ball(cell.lower), ball(cell.upper)) for cell in cells]
        formulas = zip(*map(_with_derivatives, forms), strict=True)
        self._psi, self._first, self._second = (_joined(spans, each) for each in formulas)

    def score_norm(self) -> arb:
        """Bound the 3-norm of s(Z)."""
        with ctx.workprec(self._precision):
            return _upper(self._mean(lambda x: abs(self._first(x)) ** 3, ZERO), 3, self._unit)

    def slope_norm(self, window: arb) -> arb:
        """Bound the 3-norm of the supremum of |s'(Z + h) - I| over |h| <= window."""
        with ctx.workprec(self._precision):
            mean = self._mean(lambda x: abs(self._second(x) + self._fisher) ** 3, window)
            return _upper(mean, 3, self._unit**2)

    def exponential_moment(self, scale: arb, gamma: Rational, window: arb) -> arb:
        """Bound E exp((W/scale)^(1/gamma)), for the supremum W of |s(Z + h)| over |h| <= window."""
        with ctx.workprec(self._precision):
            factor = 1 / (scale * self._unit)

            def weight(x: Real) -> Real:
                size = abs(self._first(x)) * factor
                return (size if gamma == 1 else (size.log() * arb(gamma.q) / gamma.p).exp()).exp()

            return self._mean(weight, window)

    def largest_score(self) -> arb:
        """Bound the supremum of |s| over the line, by halving the panel with the highest bound."""
        ticket, seen = count(), ZERO

        def entry(way: int, panel: Panel) -> tuple[Any, ...]:
            is_tail = not panel.high.is_finite() and not panel.low.is_zero()
            t = Germ.beyond(panel.low) if is_tail else Interval(panel.low, panel.high)
            try:
                size = self._first(t * arb(way)).abs_upper()
            except Unbounded:
                size = INFINITY
            return urgency(size, panel)[0], -size, not panel.is_end, next(ticket), way, panel

        with ctx.workprec(self._precision):
            panels = sorted(entry(way, _HALF_LINE) for way in (-1, 1))
            for _ in range(MOST_SPLITS):
                _, negated, *_, way, panel = panels[0]
                seen = seen.max(self._first(Interval.of(panel.low * way)).abs_lower())
                if -negated <= seen * (1 + arb(2) ** -BITS) or panel.is_last:
                    break
                heapq.heappop(panels)
                for half in panel.halves():
                    heapq.heappush(panels, entry(way, half))
            return _upper(-panels[0][1], 1, self._unit)

    def _mean(self, weight: Function, window: arb) -> arb:
        """Bound the mean of the supremum of a positive weight over the window about Z."""
        shifts = Interval(-window / self._unit, window / self._unit)

        def integrand(way: int) -> Function:
            def bounds(t: Any) -> Any:
                if isinstance(t, arb):
                    # Only a Gauss rule would use the value at a point, and the next line rules that out.
                    return arb(0, INFINITY)
                if not isinstance(t, Real):
                    raise Unbounded
                x = t if way > 0 else -t
                return weight(x if window.is_zero() else x + shifts) * (self._psi(x) - self._log_mass).exp()

            return bounds

        # A halving costs two bounds and one refusal of Gauss's rule. No sample may stand in for a bound.
        effort = Effort(BITS, 3 * BOUND_COST * self._splits, converges=lambda: False)
        try:
            mean = integral([(integrand(way), _HALF_LINE) for way in (-1, 1)], effort)
        except Divergent:
            return INFINITY
        if not (mean.proved and mean.ball.is_finite()):
            return INFINITY
        is_loose = not mean.ball.upper() <= LOOSE * mean.ball.lower() + arb(2) ** (-3 * BITS)
        if is_loose and window.is_zero() and self._splits < SPLITS[-1]:
            self._splits = SPLITS[-1]
            return self._mean(weight, window)
        return mean.ball.upper()


def _centre(integrals: Integrals) -> Expr:
    """Return the mode, or 0 if that is near it and a shift would fill in a polynomial such as z - z^50."""
    psi, landscape = integrals.density.psi, integrals.landscape
    terms = len(Add.make_args(psi))
    is_sparse = any((monomial_degree(power) or 0) >= 2 * terms for power in psi.atoms(Pow))
    is_near = abs(landscape.mode) < NEAR * landscape.width
    return Integer(0) if is_sparse and is_near else Rational(landscape.mode)


def _unit(pieces: Sequence[Cell], fisher: Enclosure) -> Expr:
    """Return a length near 1/sqrt(I) in which an exp(a z) of the formula has a power of two for its a.

    A tail bound can compare two such exponentials only if their rates are exact.
    """
    growing = set().union(*(piece.psi.atoms(exp, cosh, sinh) for piece in pieces))
    rates = (function.args[0].diff(z) for function in sorted(growing, key=str))
    rate = next((abs(rate) for rate in rates if rate.is_Rational and rate != 0), Integer(1))
    return Integer(2) ** magnitude(ball(rate) / fisher.ball.sqrt()) / rate


def _with_derivatives(forms: Sequence[Expr]) -> list[Function]:
    """Return psi and its first two derivatives, from equal forms of psi."""
    orders = zip(*((psi, *weighted_derivatives(psi)) for psi in forms), strict=True)
    return [sharpest([Formula(form) for form in order]) for order in orders]


def _joined(spans: Sequence[Interval], formulas: Sequence[Function]) -> Function:
    """Return the function that has each formula on its span."""

    def bounds(x: Real) -> Real:
        if len(formulas) == 1:
            return formulas[0](x)
        reach = x if isinstance(x, Interval) else x.span()
        parts = [(formula, span & reach) for formula, span in zip(formulas, spans, strict=True)]
        # The function is continuous, so a span that only touches adds no value.
        met = [(formula, part) for formula, part in parts if part.low < part.high]
        if len(met) == 1:
            return met[0][0](x)
        values = reduce(Interval.__or__, (formula(part) for formula, part in met)) if met else EVERYTHING
        return values if isinstance(x, Interval) else x.constant(values)

    return bounds


def _upper(mean: arb, order: int, unit: arb) -> arb:
    """Return an upper bound on a root of the mean, in z's own unit."""
    if mean.is_zero() or not mean.is_finite():
        return mean
    return (mean.root(order) / unit).upper()
