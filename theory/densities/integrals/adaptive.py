"""Adaptive quadrature that holds a valid enclosure at every step.

Each panel has bounds on its integral: by interval arithmetic or, at an end, by a tail bound. The one with the
widest bounds is taken next. If the integrand is provably analytic around it, a Gauss rule settles it;
otherwise it is halved. A mode cannot hide, however narrow or far away: its panel's bounds stay wide until it
is integrated.

This is the algorithm of Petras (Self-validating integration and approximation of piecewise analytic
functions, J. Comput. Appl. Math. 145, 2002; not consulted), as FLINT's manual describes it for
`acb_calc_integrate`. That function needs finite ends and a bounded integrand, and this one needs neither.
For exp(-t) on (0, oo), asked for 100 bits, it gives 1 to within 1e-30.

Guarantee: a result that is `proved` contains the integral, also when the work runs out. Any other is an
estimate, and is made only of an integral that is proved to converge quickly at its ends.
"""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

from flint import acb, arb, ctx

from theory.densities.integrals.panels import Function, Panel, urgency
from theory.densities.integrals.sampled import Outcome, Trust, agreed_integral, escalating, guessed_bounds
from theory.densities.integrals.value import Value
from theory.kernel import gauss
from theory.kernel.complex_boxes import Box
from theory.kernel.intervals import INFINITY, ZERO, Interval, Unbounded
from theory.kernel.points import Points

BOUND_COST = 15
"""Work is counted in evaluations at a point. A bound over a panel costs about this many."""

FEW_NODES = 48
"""A rule with no more nodes is taken as it is: a bound on a larger ellipse would cost more than it saves."""

OVERTIMES = 4
"""How often the work is renewed while the bounds are finite but give no digit. It was only found to work."""

ELLIPSES = (arb(3), arb(8), arb(64))
"""The values of rho to try (see `kernel.gauss`). Each about halves the nodes, and risks a larger bound M."""

THIN_ELLIPSES = (arb(1.5), arb(4), arb(64))
"""Off the real axis a sine grows exponentially, so a thin ellipse with many nodes covers far more periods."""


@dataclass(frozen=True)
class Effort:
    """`converges` must say yes before any sample is trusted. It raises Divergent for an infinite integral."""

    bits: int
    work: int
    converges: Callable[[], bool]
    trust: Trust = Trust.NOWHERE
    oscillates: bool = False

    def times(self, factor: float) -> "Effort":
        return replace(self, work=int(self.work * factor))

    def spend(self, attempt: Callable[["Effort"], Outcome], error: Callable[[Outcome], arb]) -> Outcome:
        """Make the attempt, and fall back on samples if its relative `error` calls for that."""
        return escalating(
            lambda trust: attempt(replace(self, trust=trust)),
            error,
            start=self.trust,
            converges=self.converges,
            oscillates=self.oscillates,
            bits=self.bits,
        )


@dataclass(frozen=True)
class Integral(Value):
    """`scale`, `length` and `level` describe the heaviest panel: its integral, its extent and their ratio.

    `ruled` holds the panels that a Gauss rule settled, each with its integrand and its integral.
    """

    scale: arb
    length: arb
    trust: Trust
    ruled: tuple[tuple[Function, Panel, arb], ...]

    @property
    def level(self) -> arb:
        return (self.scale / self.length).mid()

    def relative_error(self) -> arb:
        error = ZERO if self.converged else self.ball.rad() / self.scale
        return error.mid() if error.is_finite() else INFINITY


def bound(f: Function, panel: Panel, effort: Effort) -> Interval:
    """Return bounds on the integral over one panel."""
    options = [panel.integral(f), *([guessed_bounds(f, panel)] if effort.trust.covers(panel) else [])]
    return min(options, key=Interval.abs_upper)


def integral(parts: Sequence[tuple[Function, Panel]], effort: Effort, floor: arb = ZERO) -> Integral:
    """Sum the integrals of functions over panels, to 2^-bits of the largest part or of `floor`.

    Raises Divergent if a part is infinite.
    """
    return effort.spend(lambda effort: _Quadrature(effort, floor).run(parts), Integral.relative_error)


class _Quadrature:
    def __init__(self, effort: Effort, floor: arb) -> None:
        self._effort, self._work = effort, effort.work
        self._accuracy, self._scale = arb(2) ** -effort.bits, floor
        self._heaviest = Panel(ZERO, INFINITY)
        self._open: list[tuple[tuple[float, bool], int, Function, Panel, Interval]] = []
        self._ticket = count()
        self._settled = ZERO
        self._ruled: list[tuple[Function, Panel, arb]] = []

    def run(self, parts: Sequence[tuple[Function, Panel]]) -> Integral:
        for f, panel in parts:
            self._add(f, panel)
        self._refine()
        for _ in range(OVERTIMES):
            total = self._total()
            if self._converged() or not total.is_finite() or 32 * total.rad() < self._scale.max(abs(total)):
                break
            self._work += self._effort.work
            self._refine()
        length = (self._heaviest.high - self._heaviest.low).mid()
        trust, ruled = self._effort.trust, tuple(self._ruled)
        return Integral(self._total(), self._converged(), trust.proves, self._scale, length, trust, ruled)

    def _refine(self) -> None:
        while not self._converged() and self._work > 0:
            *_, f, panel, _ = self._open[0]
            if panel.is_last:
                break
            heapq.heappop(self._open)
            if (value := self._gauss(f, panel)) is not None:
                self._settle(value, panel)
                self._ruled.append((f, panel, value))
            else:
                for half in panel.halves():
                    self._add(f, half)

    def _total(self) -> arb:
        return self._settled + sum(span.ball for *_, span in self._open)

    def _converged(self) -> bool:
        if not self._open:
            return True
        worst = self._open[0][-1]
        return bool((worst.high - worst.low) * len(self._open) <= self._scale * self._accuracy)

    def _add(self, f: Function, panel: Panel) -> None:
        self._work -= BOUND_COST
        span = bound(f, panel, self._effort)
        error = span.high - span.low
        if error.is_finite() and error <= span.abs_lower() * self._accuracy:
            self._settle(span.ball, panel)
        else:
            self._weigh(span.abs_lower(), panel)
            heapq.heappush(self._open, (urgency(error, panel), next(self._ticket), f, panel, span))

    def _settle(self, value: arb, panel: Panel) -> None:
        self._settled += value
        self._weigh(value.abs_lower(), panel)

    def _weigh(self, size: arb, panel: Panel) -> None:
        if size > self._scale:
            self._scale, self._heaviest = size, panel

    def _gauss(self, f: Function, panel: Panel) -> arb | None:
        """Return the integral over the panel, if one rule of moderate size reaches the tolerance."""
        if not panel.high.is_finite():
            return None
        g = panel.pulled_back(f)
        tolerance = max(self._scale, g(ZERO).abs_lower()) * self._accuracy / 16
        most = max(self._effort.bits // 2, 48)
        nodes, error = self._plan(g, tolerance)
        if nodes <= most * (3 if self._effort.oscillates else 1):
            value = self._apply(g, int(nodes)) + arb(0, error)
            return value if value.is_finite() else None
        if self._effort.trust.covers(panel) and not panel.is_end:
            return agreed_integral(partial(self._apply, g), most, tolerance)
        return None

    def _plan(self, g: Function, tolerance: arb) -> tuple[float, arb]:
        """Return the fewest nodes that some ellipse proves enough, and their error."""
        best = float("inf"), INFINITY
        for rho in THIN_ELLIPSES if self._effort.oscillates else ELLIPSES:
            self._work -= BOUND_COST
            try:
                size = g(Box(acb(arb(0, (rho + 1 / rho) / 2), arb(0, (rho - 1 / rho) / 2)))).abs_upper()
            except Unbounded:
                break
            nodes = gauss.nodes_needed(size.max(tolerance) / tolerance, rho)
            if nodes >= best[0]:
                break
            best = nodes, size * gauss.error_factor(int(nodes), rho)
            if not FEW_NODES < nodes < max(self._effort.bits, 96):
                break
        return best

    def _apply(self, g: Function, nodes: int) -> arb:
        self._work -= nodes
        places, weights = map(Points, zip(*gauss.rule(nodes, ctx.prec), strict=True))
        return sum((g(places) * weights).balls)
