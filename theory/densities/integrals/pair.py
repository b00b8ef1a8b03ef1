"""How far apart two densities p0 and p1 are, and the Scheffé set {p0 > p1} that tells them apart.

The set is found by a search for the sign of log p1 - log p0, so it may have any number of intervals. TV is
P0 - P1 of it. KL and Hellinger are integrals of functions that are never negative. The supports may differ.
For N(0, 1) against N(1, 1) the set is z < 1/2, and TV = 0.6915 - 0.3085 = 0.3829.

Two densities that are a small gap apart have divergences of about its square, and the normalisers must be
known to that many more bits. The gap is measured first, at a few points of the formulas.

Guarantee: that of `single`, and no distance has a bound outside its range. Densities that agree to every
digit on a whole piece count as equal there.
"""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import TypeAlias

from flint import arb, ctx
from mpmath import mpf
from sympy import Add, Expr, Rational, S, oo

from theory.densities.integrals.adaptive import Effort, bound, integral
from theory.densities.integrals.charts import Chart, atlas, smooth_pieces
from theory.densities.integrals.convergence import kl_converges, moment_converges
from theory.densities.integrals.divergences import NoOverlap, Overlap, no_overlap
from theory.densities.integrals.general_route import planned
from theory.densities.integrals.panels import Function
from theory.densities.integrals.sign_changes import Partition, Stretch, partition, sign_changes
from theory.densities.integrals.single import PILOT_BITS, Result, ladder, route, sharpened
from theory.densities.integrals.value import Value
from theory.distributions import Density, z
from theory.kernel.balls import ball, magnitude
from theory.kernel.enclosure import Enclosure
from theory.kernel.intervals import INFINITY, ONE, ZERO, Interval
from theory.kernel.tail_bounds import Divergent

Intervals: TypeAlias = tuple[tuple[Expr, Expr], ...]

MARGIN_BITS = 24
"""The normalisers are this much sharper than the search, so that their error cannot pass for a difference."""

NEAR_BITS = range(64, 2400)
"""The bits that nearness may add. The ladder absorbs fewer, and more (a gap of 1e-360) would take minutes."""

_PROBES = tuple(Rational(n, 97) for n in (-211, -67, -13, 11, 59, 199))
"""Where the gap is measured, in widths from the mode. They are uneven, so that no symmetry hides it."""


def within(distance: Result, most: float) -> Result:
    """Return a distance with its bounds cut back to the range from 0 to `most`, in which it lies."""
    if not isinstance(distance, Enclosure):
        return distance
    lower, upper = (min(max(end, mpf(0)), mpf(most)) for end in (distance.lower, distance.upper))
    return replace(distance, lower=lower, upper=upper)


@lru_cache(maxsize=16)
def compare(first: Density, second: Density, digits: int = 30) -> "Pair":
    """Return the divergences of two densities without parameters. Each is computed when first read."""
    return Pair(first, second, digits)


class Pair:
    """p0 and p1. `a0` and `a1` are the probabilities that each gives to the complement of the Scheffé set."""

    def __init__(self, first: Density, second: Density, digits: int) -> None:
        self.digits, self._densities = digits, (first, second)
        self._attempt = lru_cache(lambda bits: _Comparison(first, second, bits))

    @cached_property
    def tv(self) -> Result:
        return within(self._distance(_Comparison.tv, order=1), 1)

    @cached_property
    def kl(self) -> Result:
        """KL(p0 || p1), which may be infinite."""
        return within(self._distance(_Comparison.kl, order=2), math.inf)

    @cached_property
    def hellinger2(self) -> Result:
        """1 minus the affinity."""
        return within(self._distance(_Comparison.hellinger2, order=2), 1)

    @cached_property
    def a0(self) -> Result:
        return self._result(lambda comparison: comparison.outside(0))

    @cached_property
    def a1(self) -> Result:
        return self._result(lambda comparison: comparison.outside(1))

    @cached_property
    def scheffe(self) -> Intervals:
        """The intervals on which p0 > p1, ascending. Raises OutOfReach if a density cannot be normalised."""
        pilot = self._attempt(PILOT_BITS)
        enough = next(bits for bits in ladder(self.digits) if bits > 3.4 * self.digits or bits > PILOT_BITS)
        return (self._attempt(enough) if pilot.search.slack.converged else pilot).scheffe

    def _result(self, quantity: Callable[["_Comparison"], Value]) -> Result:
        return sharpened(lambda bits: quantity(self._attempt(bits)), self.digits)

    def _distance(self, quantity: Callable[["_Comparison"], Value], order: int) -> Result:
        """Return a distance that shrinks like the gap to the power `order`."""

        def attempt(bits: int) -> Value:
            pilot = quantity(self._attempt(PILOT_BITS))
            lost = 0 if pilot.has_bits(PILOT_BITS - NEAR_BITS.start) else order * self._gap_bits
            if lost in NEAR_BITS and pilot.converged:
                return quantity(self._attempt(bits + lost))
            return pilot if bits == PILOT_BITS else quantity(self._attempt(bits))

        return sharpened(attempt, self.digits)

    @cached_property
    def _gap_bits(self) -> int:
        """About -log2 of how much log(p1/p0) varies and the supports differ. It only sets a precision."""
        first, second = self._densities
        landscape = route(first, PILOT_BITS + MARGIN_BITS).landscape
        width = Rational(landscape.width)
        points = (Rational(landscape.mode) + probe * width for probe in _PROBES)
        inside = [x for x in points if all(q.support[0] < x < q.support[1] for q in self._densities)]
        ratios = [second.psi.xreplace({z: x}) - first.psi.xreplace({z: x}) for x in inside]
        gaps = [right - left for left, right in pairwise(ratios)]
        gaps += [(a - b) / width for a, b in zip(first.support, second.support, strict=True) if a != b]
        sizes = (ball(gap) for gap in gaps if not gap.has(oo, -oo, S.NaN, S.ComplexInfinity))
        return -max((magnitude(size) for size in sizes if size.is_finite() and size != 0), default=0)


class _Comparison:
    """All that is known of two densities at one accuracy."""

    def __init__(self, first: Density, second: Density, bits: int) -> None:
        self._densities, self._bits = (first, second), bits
        layers = smooth_pieces(first), smooth_pieces(second)
        self._charts = atlas(*layers)
        self._logs = [route(density, bits + MARGIN_BITS).log_normalizer() for density in self._densities]
        self._effort, self._working_bits = planned(
            [*layers[0], *layers[1]], bits, lambda: moment_converges(first, 0) and moment_converges(second, 0)
        )
        self._kl_effort = replace(self._effort, converges=lambda: kl_converges(first, second))
        self._parts = [self._compared(chart) for chart in self._charts]

    def tv(self) -> Value:
        if self._identical or self._disjoint:
            return Value.enclosed(arb(self._disjoint))
        with self._precision():
            first, second = (self._probability(which, self.scheffe) for which in (0, 1))
            slack = self.search.slack
            return Value.of(first.ball - second.ball + slack.ball, first, second, slack, *self._logs)

    def kl(self) -> Value:
        if self._identical:
            return Value.enclosed(ZERO)
        try:
            return self._sum([part.kl() for part in self._parts], self._kl_effort)
        except Divergent:
            return Value.enclosed(INFINITY)

    def hellinger2(self) -> Value:
        if self._identical or self._disjoint:
            return Value.enclosed(arb(self._disjoint))
        return self._sum([part.hellinger2() for part in self._parts], self._effort)

    def outside(self, which: int) -> Value:
        """Return the probability that one of the densities gives to the complement of the Scheffé set."""
        ends = [-oo, *(end for interval in self.scheffe for end in interval), oo]
        complement = tuple((a, b) for a, b in zip(ends[::2], ends[1::2], strict=True) if a != b)
        with self._precision():
            inside, outside = self._probability(which, self.scheffe), self._probability(which, complement)
            # The smaller of the two keeps its digits, and is exact if it is zero.
            value = outside.ball if outside.ball < inside.ball else 1 - inside.ball
            doubt = sum((self._mass(which, s) for s in self._doubtful), ZERO)
            span = Interval(max(ZERO, (value - doubt).lower()), min(ONE, (value + doubt).upper()))
            return Value.of(span.ball, inside, outside, self.search.slack, *self._logs)

    @cached_property
    def search(self) -> Partition:
        if self._identical:
            return Partition([], Value.enclosed(ZERO))
        with self._precision():
            tie = arb(2) ** -self._bits
            found = partition(
                [replace(part.sign_problem(), tie=tie) for part in self._parts], ONE, self._effort
            )
            # Where the logarithms differ by less than `tie`, so do the probabilities.
            if any(s.sign == 0 and all(s.problem.chart.pieces) for s in found.stretches):
                return replace(found, slack=Value.of(found.slack.ball + arb(tie, tie), found.slack))
            return found

    @cached_property
    def scheffe(self) -> Intervals:
        with self._precision():
            changes = [point for point, _ in sign_changes(self._stretches)]
        starts_inside = next((s.sign < 0 for s in self._stretches if s.sign), False)
        return tuple(pairwise([-oo, *changes, oo]))[0 if starts_inside else 1 :: 2]

    @cached_property
    def _stretches(self) -> list[Stretch]:
        """The sign of p1 - p0, with ties counted as positive since they lie outside the set."""
        return [s._replace(sign=1) if s.sign == 0 else s for s in self.search.stretches]

    @cached_property
    def _doubtful(self) -> list[Stretch]:
        """Where the true set may differ from `scheffe`: a tie counts too, unless its whole chart is one."""
        contested = {s.problem.chart for s in self.search.stretches if s.sign}
        return [
            s
            for s in self.search.stretches
            if s.sign is None or (s.sign == 0 and s.problem.chart in contested)
        ]

    @cached_property
    def _identical(self) -> bool:
        if any((chart.pieces[0] is None) != (chart.pieces[1] is None) for chart in self._charts):
            return False
        ratios = {_difference(*(p.psi for p in c.pieces if p)) for c in self._charts if c.pieces[0]}
        return len(ratios) == 1 and not ratios.pop().has(z)

    @property
    def _disjoint(self) -> bool:
        return not any(all(chart.pieces) for chart in self._charts)

    def _log_density(self, which: int, chart: Chart) -> Function | None:
        if not (piece := chart.pieces[which]):
            return None
        psi, log_normalizer = chart.curve(piece.psi), self._logs[which].ball
        return lambda t: psi.value(t) - log_normalizer

    def _compared(self, chart: Chart) -> Overlap | NoOverlap:
        u, v = self._log_density(0, chart), self._log_density(1, chart)
        if not (u and v):
            return no_overlap(chart, u, v)
        ratio = chart.curve(_difference(*(piece.psi for piece in chart.pieces if piece)))
        with self._precision():
            offset = self._logs[0].ball - self._logs[1].ball
        return Overlap(chart, u, v, lambda t: ratio.value(t) + offset, lambda t: ratio.derivative.value(t))

    def _mass(self, which: int, stretch: Stretch) -> arb:
        log_density = self._log_density(which, stretch.problem.chart)
        if not log_density:
            return ZERO
        return min(ONE, bound(lambda t: log_density(t).exp(), stretch.panel, self._effort).abs_upper())

    def _probability(self, which: int, intervals: Intervals) -> Value:
        parts = [route(self._densities[which], self._bits).probability(*ends) for ends in intervals]
        return Value.of(sum((part.ball for part in parts), ZERO), self._logs[which], *parts)

    def _sum(self, integrands: list[Function], effort: Effort) -> Value:
        with self._precision():
            parts = [(f, chart.whole) for f, chart in zip(integrands, self._charts, strict=True)]
            total = integral(parts, effort, arb(2) ** -MARGIN_BITS)
            return Value.of(total.ball, total, *self._logs)

    def _precision(self) -> AbstractContextManager[None]:
        return ctx.workprec(self._working_bits + MARGIN_BITS)


def _difference(first: Expr, second: Expr) -> Expr:
    """Return second - first with its polynomial part multiplied out, where leading terms may cancel."""
    terms = Add.make_args(second - first)
    return Add(*(term.expand() if term.is_polynomial(z) else term for term in terms))
