"""The rises and falls of a density given by any formula: its turns, its jumps, and E|score|.

E|score| is the integral of |q'|, which is the sum of the rises and falls of q. So it needs no quadrature:
it is twice the heights of the maxima less twice those of the minima. The normal density has one maximum, of
height 0.3989, and E|score| = 0.7979.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import reduce
from itertools import pairwise

from flint import arb
from sympy import Expr, Pow, Rational, log, oo

from numerics.estimates import OutOfReach
from theory.densities.analysis.ends import End
from theory.densities.analysis.pieces import try_analysis
from theory.densities.integrals.adaptive import Effort, Integral
from theory.densities.integrals.charts import Chart, Curve, order
from theory.densities.integrals.convergence import jump_at, require_no_jump, score_converges
from theory.densities.integrals.divergences import constant
from theory.densities.integrals.modes import Landscape, fall_width
from theory.densities.integrals.panels import Panel
from theory.densities.integrals.sign_changes import SignProblem, Stretch, partition, sign_changes
from theory.densities.integrals.value import UNBOUNDED, Infinite, Value
from theory.distributions import Density, z
from theory.kernel.balls import Formula, ball, exact
from theory.kernel.intervals import EVERYTHING, INFINITY, ZERO, Interval, Unbounded
from theory.kernel.polynomial_roots import solve
from theory.kernel.tail_bounds import Divergent, Germ


class TurningPoints:
    """The turns of exp(psi) on an atlas with one layer, whose integral is `mass`."""

    def __init__(self, density: Density, charts: list[Chart], mass: Integral, effort: Effort) -> None:
        self._density, self._charts, self._mass = density, charts, mass
        self._sides = [(left, right) for left, right in pairwise(charts) if left.direction < 0]
        self._limits = {
            left.anchor: (_limit(left, effort.bits), _limit(right, effort.bits))
            for left, right in self._sides
        }
        found = partition([_slope_problem(chart) for chart in charts], mass.level, effort)
        self._slack = found.slack
        self.turns = [point for point, _ in sign_changes(self._with_jumps(found.stretches))]

    def landscape(self) -> Landscape:
        if not self._slack.ball.is_finite():
            raise OutOfReach("The modes of the density could not be located.")
        mode = self._mode()
        peak, centre = self._height(mode).high, ball(mode)
        if peak.is_finite():
            minima = [ball(turn) - centre for turn in self.turns[1::2]]
            width = fall_width(lambda s: self._inside(centre + s) * arb.const_e() > peak, minima)
        else:
            width = float(self._mass.length)
        complete = self._slack.converged and self._slack.proved and self._mass.proved
        return Landscape(tuple(map(_fraction, self.turns)), _fraction(mode), width, complete)

    def peak(self, near: arb) -> Value:
        """Return bounds on exp(psi) at the mode and at any anchor `near` it, there from the higher side."""
        mode = self._mode()
        heights = [
            Interval(max(left.low, right.low), max(left.high, right.high)).ball
            for anchor, (left, right) in self._limits.items()
            if not abs(ball(mode - anchor)) > near
        ]
        if all(order(mode, anchor) for anchor in self._limits):
            heights.append(self._inside(ball(mode)))
        return Value.of(reduce(arb.union, heights), self._slack)

    def require_continuity(self) -> None:
        """Raise Absent at a jump, where the score is a point mass, and OutOfReach if there may be one.

        Bounds on the two limits can show a jump. That there is none takes exact arithmetic.
        """
        for point, (left, right) in self._limits.items():
            if not (left - right).ball.contains(0):
                raise jump_at(point)
            if not (left + right).is_finite():
                self._refuse_pole(point)
                raise OutOfReach(f"The density has no known bound near z = {float(point):.6g}.")
        if not all(map(_runs_through, self._sides)):
            require_no_jump(self._density)

    def variation(self) -> Value:
        """Return the integral of |q'|, before normalising."""
        self.require_continuity()
        try:
            if not (self._slack.proved or score_converges(self._density, 1)):
                raise OutOfReach(UNBOUNDED)
        except Divergent:
            raise Infinite("The mean of |score| is infinite.") from None
        heights = sum((-1) ** i * self._height(turn).ball for i, turn in enumerate(self.turns))
        return Value.of(2 * (heights + self._slack.ball), self._slack)

    def crossings(self, h: Expr) -> tuple[list[Expr], Value] | None:
        """Return a point near each sign change of D = q(. + h) - q, and a bound on what they miss of |D|.

        The turns must be more than 2h apart, and `variation` must have succeeded.

        Suppose first that q is monotone between its turns. Then D changes sign only where [x, x + h] holds a
        turn. On that window of length h one of its terms rises while the other falls, so D is monotone, and
        a point r in the window misses at most h |D(r)|. Now q' may have the wrong sign on a set where its
        integral is at most the slack. Taking that part away changes D by at most h times the slack in the
        mean, and the D(r), whose ranges [r, r + h] are disjoint, by at most the slack in all.
        """
        step, places = ball(h), list(map(ball, self.turns))
        if not (self._slack.converged and step > 0 and all(b - a > 2 * step for a, b in pairwise(places))):
            return None

        def gap(x: arb) -> arb:
            return self._anywhere(x + step, _height) - self._anywhere(x, _height)

        def slope(x: arb) -> arb:
            return self._anywhere(x + step, _rise) - self._anywhere(x, _rise)

        points, missed = [], 2 * self._slack.ball
        for i, place in enumerate(places):
            left, right = (place - step).upper(), place.lower()
            root = solve(gap, slope, *((left, right) if i % 2 else (right, left)))
            if not left <= root <= right:
                return None
            points.append(Rational(exact(root)))
            missed += abs(gap(root))
        return points, Value.of(Interval(ZERO, missed * step).ball, self._slack)

    def _refuse_pole(self, point: Expr) -> None:
        """If I were finite, the root of q would have a square-integrable slope, and so be bounded."""
        for chart in self._charts:
            piece = chart.pieces[0]
            if chart.anchor == point and piece and try_analysis(_is_pole, piece.psi, point, chart.direction):
                raise Infinite(
                    f"The density is unbounded at z = {float(point):.6g}, so its Fisher information and "
                    "the mean of |score| are infinite."
                )

    def _mode(self) -> Expr:
        return max(self.turns[::2], key=lambda turn: self._height(turn).high)

    def _with_jumps(self, stretches: list[Stretch]) -> list[Stretch]:
        """Add a stretch of no length for each jump, a rise from -oo and a fall to oo."""
        marked = [Stretch(stretches[0].problem, Panel(INFINITY, INFINITY), 1)]
        for stretch in stretches:
            chart = stretch.problem.chart
            if chart.direction > 0 and stretch.panel.low.is_zero():
                left, right = self._limits[chart.anchor]
                if sign := (right.low > left.high) - (right.high < left.low):
                    marked.append(Stretch(stretch.problem, Panel(ZERO, ZERO), sign))
            marked.append(stretch)
        return [*marked, Stretch(stretches[-1].problem, Panel(INFINITY, INFINITY), -1)]

    def _height(self, point: Expr) -> Interval:
        for anchor, (left, right) in self._limits.items():
            if order(point, anchor) == 0:
                return left | right
        return Interval.of(self._inside(ball(point)))

    def _inside(self, x: arb) -> arb:
        """Return exp(psi) at a point that is no anchor."""
        return next((_height(psi, t, way) for psi, t, way in self._charts_at(x) if psi), ZERO)

    def _anywhere(self, x: arb, quantity: Callable[[Curve, arb, int], arb]) -> arb:
        """Return a quantity that is 0 outside the support, at a point that may lie on several charts."""
        return reduce(
            arb.union, (quantity(psi, t, way) if psi else ZERO for psi, t, way in self._charts_at(x))
        )

    def _charts_at(self, x: arb) -> Iterator[tuple[Curve | None, arb, int]]:
        """Yield the curve, the t and the direction of each chart that may hold the point."""
        for chart in self._charts:
            t = chart.direction * (x - ball(chart.anchor))
            if not t < 0 and not t > ball(chart.length):
                piece = chart.pieces[0]
                yield chart.curve(piece.psi) if piece else None, t, chart.direction


def _height(psi: Curve, t: arb, _: int) -> arb:
    return psi.value(t).exp()


def _rise(psi: Curve, t: arb, direction: int) -> arb:
    return psi.derivative.value(t) * psi.value(t).exp() * direction


def _is_pole(psi: Expr, point: Expr, side: int) -> bool:
    return End(psi, point, side).limit(psi) == oo


def _fraction(point: Expr) -> Fraction:
    return Fraction(point.p, point.q) if point.is_Rational else exact(ball(point))


def _runs_through(sides: tuple[Chart, Chart]) -> bool:
    """Say whether one formula holds on both sides of an anchor and is finite at it, and so continuous."""
    left, right = (chart.pieces[0] for chart in sides)
    if not (left and right and left.psi == right.psi):
        return False
    # A bounded function such as tanh could hide the pole of its argument, so each part is looked at.
    return all(
        Formula(part)(ball(sides[0].anchor)).is_finite() for part in left.psi.atoms(Pow, log) if part.has(z)
    )


def _limit(chart: Chart, bits: int) -> Interval:
    """Return bounds on the limit of exp(psi) at the anchor."""
    if not (piece := chart.pieces[0]):
        return Interval(ZERO, ZERO)
    try:
        return chart.curve(piece.psi).value(Germ.beyond(arb(2) ** (-256 * bits))).exp().span()
    except Unbounded:
        return EVERYTHING


def _slope_problem(chart: Chart) -> SignProblem:
    if not (piece := chart.pieces[0]):
        return SignProblem(chart, constant(0), constant(0), constant(0))
    psi, way = chart.curve(piece.psi), arb(chart.direction)
    return SignProblem(
        chart,
        lambda t: psi.derivative.value(t) * way,
        lambda t: psi.derivative.derivative.value(t) * way,
        lambda t: psi.derivative.value(t) * psi.value(t).exp(),
    )
