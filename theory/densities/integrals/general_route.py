"""The integrals of q = exp(psi)/A for any formula.

A, the means, I, KL and Hellinger are integrated adaptively. The two with an absolute value telescope:

    E|score|    the sum of the rises and falls of q between its turns
    TV          P1 - P2 + P3 - ..., with Pi = P(ri < Z < ri + 2 mu) over the crossings ri of q and q(. + 2 mu)

Any choice of points gives a lower bound, and the slack of a sign search an upper one. Where the turns lie
over 4 mu apart no search is needed, as each has one crossing beside it. For a tiny mu, windows about the
turns give the lower bound, and TV <= mu E|score| the upper one.
The Laplace density, psi = -|z|, has one crossing, at -mu, so its TV is P(|Z| < mu) = 1 - exp(-mu).

Guarantee: a value that is `proved` contains the truth. Proof is always tried first; only if it yields under
three digits, and the integral is proved to converge quickly, do samples replace the bounds that are missing.
"""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial

from flint import arb, ctx
from sympy import Dummy, Expr, Rational, S, cos, log, sin

from numerics.estimates import OutOfReach
from theory.densities.analysis.smooth_cells import Cell
from theory.densities.integrals import divergences
from theory.densities.integrals.adaptive import Effort, Integral, integral
from theory.densities.integrals.charts import Chart, Curve, atlas, smooth_pieces
from theory.densities.integrals.convergence import (
    kl_converges,
    moment_converges,
    score_converges,
    weight_converges,
)
from theory.densities.integrals.modes import OCTAVES, Landscape
from theory.densities.integrals.panels import Function, Panel
from theory.densities.integrals.sign_changes import partition, sign_changes
from theory.densities.integrals.turning_points import TurningPoints
from theory.densities.integrals.value import Absent, Infinite, Value
from theory.densities.integrals.weights import NO_EXPECTATION, tilted, weight_cells
from theory.distributions import Density
from theory.kernel.balls import ball, exact, magnitude, power
from theory.kernel.intervals import INFINITY, ZERO
from theory.kernel.precision import SPARE_BITS
from theory.kernel.tail_bounds import Divergent

WORK_PER_BIT = 250
"""The evaluations allowed to one integral, for each bit wanted. It was only found to work."""

PLAIN_SIZE = 24
"""A formula with more operations gets fewer evaluations, down to a tenth, so as to take about as long."""

CONSTANT_ALLOWANCE, REPEATED_ALLOWANCE = 2, 1 / 3
"""Factors on the work. A run asks once for each constant, and for dozens of divergences and probabilities."""

DIVERGES = f"{NO_EXPECTATION}: the integral of |f| q is infinite."


def planned(layers: Iterable[Cell], bits: int, converges: Callable[[], bool]) -> tuple[Effort, int]:
    """Return the effort for these pieces, and a precision with room for their extreme numbers."""
    formulas = [part for piece in layers for part in (piece.psi, piece.lower, piece.upper)]
    # A number counts only by its logarithm where it stands in one, as the 499! of Gamma(500) does.
    masked = (f.xreplace({part: Dummy() for part in f.atoms(log) if part.is_number}) for f in formulas)
    sizes = [abs(n.p.bit_length() - n.q.bit_length()) for f in masked for n in f.atoms(Rational)]
    longest = max(formula.count_ops() for formula in formulas)
    work = WORK_PER_BIT * bits * PLAIN_SIZE // max(min(longest, 10 * PLAIN_SIZE), PLAIN_SIZE)
    oscillates = any(formula.has(sin, cos) for formula in formulas)
    return Effort(bits, work, converges, oscillates=oscillates), bits + SPARE_BITS + 2 * max(sizes, default=0)


class GeneralRoute:
    """All integrals of one density, at one accuracy."""

    def __init__(self, density: Density, bits: int) -> None:
        self._density, self._pieces = density, smooth_pieces(density)
        self._charts = atlas(self._pieces)
        has_mass = partial(moment_converges, density, 0)
        self._planned, self._base_precision = planned(self._pieces, bits, has_mass)

    @cached_property
    def landscape(self) -> Landscape:
        with self._precision():
            ruled = _by_chart(self._integrands, self._mass)
            cuts = {cut for chart, panel, _ in ruled for cut in _cuts(chart, panel)}
            return replace(self._turning_points.landscape(), cuts=tuple(sorted(cuts)))

    def peak(self) -> Value:
        """Return the largest value of q. The bounds also hold at a kink that floats may take for the mode."""
        with self._precision():
            return self._normalised(self._turning_points.peak(arb(self.landscape.width) / 10**8))

    def log_normalizer(self) -> Value:
        with self._precision():
            return Value.of(self._mass.ball.log(), self._mass)

    def mean(self) -> Value:
        return self._mean

    @cached_property
    def _mean(self) -> Value:
        with self._precision():
            centre = ball(self.landscape.mode).mid()
            offset = self._moment(1, centre, "The mean does not exist: the tails are too heavy.")
            return Value.of(centre + offset.ball, offset)

    def variance(self) -> Value:
        with self._precision():
            centre = ball(self.landscape.mode).mid()
            square = self._moment(2, centre, "The variance does not exist: the tails are too heavy.")
            mean = self._mean
            return Value.of(square.ball - power(mean.ball - centre, 2), square, mean)

    def fisher(self) -> Value:
        """Return I = E psi'^2. It is integrated in `_information`."""
        with self._precision():
            return self._normalised(self._information)

    def fisher_beyond_cuts(self) -> Value:
        """Return the part of I that lies in details too light to have left a cut in the landscape."""
        with self._precision():
            weighed = _by_chart(self._integrands, self._mass)
            unweighed = [
                value
                for chart, panel, value in _by_chart(self._squared_scores, self._information)
                if not any(chart is other and _leads_to(known, panel) for other, known, _ in weighed)
            ]
            return self._normalised(Value.of(sum(unweighed, self._information.ball.rad()), self._information))

    def mean_abs_score(self) -> Value:
        with self._precision():
            return self._normalised(self._turning_points.variation())

    def expectation(self, weight: Expr) -> Value:
        """Return E weight(Z), on charts that are also cut where the weight is not smooth."""
        layer = weight_cells(weight, self._pieces)
        converges = partial(weight_converges, self._density, weight)
        own, precision = planned([*self._pieces, *layer], self._planned.bits, converges)
        effort = replace(own.times(CONSTANT_ALLOWANCE), bits=self._effort.bits, trust=self._effort.trust)
        with self._precision(), ctx.extraprec(precision - self._base_precision):
            integrands = []
            for chart in atlas(self._pieces, layer):
                piece, cell = chart.pieces
                if piece and cell and cell.psi != 0:
                    factor, psi = map(chart.curve, tilted(cell.psi, piece.psi))
                    integrands.append((chart, _times_density(factor.value, psi)))
            try:
                return self._whole(integrands, effort)
            except Divergent:
                raise Absent(DIVERGES) from None

    def probability(self, lower: Expr, upper: Expr) -> Value:
        with self._precision(*([upper - lower] if (upper - lower).is_finite else [])):
            return self._normalised(self._windows([(lower, upper, 1)]))

    def tv(self, mu: Expr) -> Value:
        with self._precision(mu):
            scale = self._mass.level * ball(mu).min(self._mass.length)
            return self._normalised(self._tv_from_turns(mu, scale) or self._tv_by_search(mu, scale))

    def kl(self, h: Expr) -> Value:
        """Return KL(q || q(. + h))."""
        with self._precision(h):
            effort = replace(self._repeated, converges=partial(kl_converges, self._density, self._density, h))
            try:
                return self._whole([(p.chart, p.kl()) for p in self._shifted(h)], effort)
            except Divergent:
                return Value.enclosed(INFINITY)

    def hellinger2(self, mu: Expr) -> Value:
        with self._precision(mu):
            return self._whole([(p.chart, p.hellinger2()) for p in self._shifted(2 * mu)], self._repeated)

    @property
    def _mass(self) -> Integral:
        if isinstance(self._weighing, Exception):
            raise self._weighing.with_traceback(None)
        return self._weighing

    @cached_property
    def _integrands(self) -> list[tuple[Chart, Function]]:
        return [(chart, _density(psi)) for chart, psi in self._curves()]

    @cached_property
    def _weighing(self) -> Integral | Absent | OutOfReach:
        """A, or why there is none. A failure is kept too, since it took all the work allowed."""
        try:
            with ctx.workprec(self._base_precision):
                mass = integral(_parts(self._integrands), self._planned.times(CONSTANT_ALLOWANCE))
        except Divergent:
            return Absent("The density has an infinite integral.")
        if not mass.has_bits(4):
            return OutOfReach("The density could not be normalised: its integral may be infinite.")
        return mass

    @cached_property
    def _effort(self) -> Effort:
        """Everything is divided by A, so aim no higher than A got."""
        effort = replace(self._planned, trust=self._mass.trust)
        if self._mass.converged:
            return effort
        return replace(effort, bits=min(self._mass.ball.rel_accuracy_bits() + 4, effort.bits))

    @cached_property
    def _repeated(self) -> Effort:
        """Where A is short of digits all else will be, and would use up any work that it was given."""
        return self._effort.times(1 if self._mass.converged else REPEATED_ALLOWANCE)

    @cached_property
    def _turning_points(self) -> TurningPoints:
        # Where the turns never end, finding more of them only slows all that is built on them.
        effort = self._effort.times(1 if self._effort.oscillates else CONSTANT_ALLOWANCE)
        with self._precision():
            return TurningPoints(self._density, self._charts, self._mass, effort)

    def _tv_from_turns(self, mu: Expr, scale: arb) -> Value | None:
        """Return A times TV, if the turns give it as closely as they give E|score|."""
        try:
            variation = self._turning_points.variation()
        except (Absent, OutOfReach):
            return None
        return self._tv_at_turns(mu, scale, variation) or self._tv_beside_turns(mu, scale)

    def _tv_at_turns(self, mu: Expr, scale: arb, variation: Value) -> Value | None:
        upper = ball(mu) * variation.ball
        allowance = 4 * upper.rad() + upper * arb(2) ** -self._effort.bits
        # At a smooth turn the gap is of second order in mu, and at a kink it is larger.
        if not (variation.has_bits(4) and upper * power(ball(mu) / self._mass.length, 2) < allowance):
            return None
        turns = enumerate(self._turning_points.turns)
        lower = self._windows([(turn - mu, turn + mu, (-1) ** i) for i, turn in turns], scale)
        if not upper.mid() - lower.ball.mid() < allowance + lower.ball.rad():
            return None
        return Value.of(lower.ball.union(upper), lower, variation)

    def _tv_beside_turns(self, mu: Expr, scale: arb) -> Value | None:
        if not (found := self._turning_points.crossings(2 * mu)):
            return None
        points, slack = found
        # At best the slack is 4 mu times that of the turns, which was held to 2^-bits of the level.
        if not (slack.proved and slack.ball < 8 * scale * arb(2) ** -self._effort.bits):
            return None
        return self._tv_between([(point, (-1) ** i) for i, point in enumerate(points)], slack, mu, scale)

    def _tv_by_search(self, mu: Expr, scale: arb) -> Value:
        found = partition([part.sign_problem() for part in self._shifted(2 * mu)], scale, self._effort)
        return self._tv_between(sign_changes(found.stretches), found.slack, mu, scale)

    def _tv_between(self, changes: list[tuple[Expr, int]], slack: Value, mu: Expr, scale: arb) -> Value:
        total = self._windows([(point, point + 2 * mu, sign) for point, sign in changes], scale)
        return Value.of(total.ball + slack.ball, slack, total)

    def _curves(self) -> list[tuple[Chart, Curve]]:
        return [(chart, chart.curve(piece.psi)) for chart in self._charts if (piece := chart.pieces[0])]

    def _shifted(self, h: Expr) -> list[divergences.Overlap | divergences.NoOverlap]:
        # Far apart, each density gets an anchor of its own.
        cuts = [S.Zero, -h] if abs(ball(h)) > 256 * self._mass.length else []
        return divergences.against_shift(self._pieces, h, cuts)

    def _whole(self, integrands: list[tuple[Chart, Function]], effort: Effort) -> Value:
        return self._normalised(integral(_parts(integrands), effort))

    def _windows(self, windows: list[tuple[Expr, Expr, int]], floor: arb = ZERO) -> Value:
        """Sum the masses between each lower and upper end, with its sign, on one allowance of work."""
        parts = [
            (_density(psi, sign), Panel(*map(ball, ends)))
            for chart, psi in self._curves()
            for lower, upper, sign in windows
            if (ends := chart.clip(lower, upper))
        ]
        effort = self._repeated
        return integral(parts, replace(effort, work=effort.work + 2 * effort.bits * len(parts)), floor)

    def _weighted(self, weight_on: Callable[[Chart, Curve], Function]) -> list[tuple[Chart, Function]]:
        return [(chart, _times_density(weight_on(chart, psi), psi)) for chart, psi in self._curves()]

    def _constant(self, integrands: list[tuple[Chart, Function]], converges: Callable[[], bool]) -> Integral:
        effort = replace(self._effort.times(CONSTANT_ALLOWANCE), converges=converges)
        return integral(_parts(integrands), effort)

    @cached_property
    def _squared_scores(self) -> list[tuple[Chart, Function]]:
        return self._weighted(lambda _, psi: lambda t: power(psi.derivative.value(t), 2))

    @cached_property
    def _information(self) -> Integral:
        """A times I: the integral of psi'^2 exp(psi)."""
        self._turning_points.require_continuity()
        try:
            return self._constant(self._squared_scores, partial(score_converges, self._density, 2))
        except Divergent:
            raise Infinite("The Fisher information is infinite.") from None

    def _moment(self, order: int, centre: arb, absence: str) -> Value:
        def weight_on(chart: Chart, _: Curve) -> Function:
            way, offset = arb(chart.direction), ball(chart.anchor) - centre
            return lambda t: power(t * way + offset, order)

        converges = partial(moment_converges, self._density, order)
        try:
            return self._normalised(self._constant(self._weighted(weight_on), converges))
        except Divergent:
            raise Absent(absence) from None

    def _normalised(self, value: Value) -> Value:
        return Value.of(value.ball / self._mass.ball, value, self._mass)

    def _precision(self, *steps: Expr) -> AbstractContextManager[None]:
        """Return a context with the bits that a difference over these steps, and its square, will cost."""
        with ctx.workprec(self._base_precision):
            lost = sum(2 * abs(magnitude(ball(step) / self._mass.length)) for step in steps)
        return ctx.workprec(self._base_precision * (1 if self._mass.proved else 3) + 64 * -(-lost // 64))


def _parts(integrands: list[tuple[Chart, Function]]) -> list[tuple[Function, Panel]]:
    return [(f, chart.whole) for chart, f in integrands]


def _by_chart(integrands: list[tuple[Chart, Function]], found: Integral) -> list[tuple[Chart, Panel, arb]]:
    """Return each panel that a Gauss rule settled, with its chart and its integral."""
    charts = {f: chart for chart, f in integrands}
    return [(charts[f], panel, value) for f, panel, value in found.ruled]


def _leads_to(known: Panel, panel: Panel) -> bool:
    """Say whether the known panel meets the other, and is no more than a few halvings longer."""
    meets = known.low < panel.high and panel.low < known.high
    return bool(meets and known.high - known.low < 16 * (panel.high - panel.low))


def _cuts(chart: Chart, panel: Panel) -> list[Fraction]:
    """Return the ends of a panel on the line. One that was integrated in log t is cut in four on that scale.

    Panels beyond the range of floats are left out: nobody could use them, and their ends are very long
    numbers.
    """
    places = [panel.point(arb(k) / 2) for k in (-1, 0, 1)] if panel.is_wide else []
    anchor = exact(ball(chart.anchor))
    ends = (panel.low, *places, panel.high)
    return [anchor + chart.direction * exact(t) for t in ends if abs(magnitude(t)) < OCTAVES]


def _times_density(weight: Function, psi: Curve) -> Function:
    return lambda t: weight(t) * psi.value(t).exp()


def _density(psi: Curve, sign: int = 1) -> Function:
    return (lambda t: psi.value(t).exp()) if sign > 0 else (lambda t: -psi.value(t).exp())
