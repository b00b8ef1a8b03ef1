"""Adaptive quadrature that holds a valid enclosure at every step.

Each cell has bounds on its integral: by interval arithmetic or, at an end, by a germ. The cell with the widest
bounds is taken next. If the integrand is provably analytic around it, a Gauss rule settles it; otherwise it is
halved. A mode cannot hide, however narrow or far away: its cell's bounds stay wide until it is integrated.

Guarantee: unless `trusting`, the result contains the integral, also when the work runs out. When `trusting`,
samples stand in for bounds that interval arithmetic cannot give, and the result is an estimate.
"""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

from flint import acb, arb, ctx

from theory.densities.quadrature import gauss
from theory.densities.quadrature.boxes import Box
from theory.densities.quadrature.cells import Cell, Function, urgency
from theory.densities.quadrature.spans import INFINITY, ZERO, Span, Unbounded
from theory.densities.quadrature.value import Value

# Work is counted in evaluations at a point. A bound over a cell costs about this many.
BOUND_COST = 15
POOR = arb(2) ** -20
ELLIPSES = (arb(3), arb(8), arb(64))


@dataclass(frozen=True)
class Effort:
    bits: int
    work: int
    trusting: bool = False


@dataclass(frozen=True)
class Integral(Value):
    """`level` and `length` describe the heaviest cell: the integrand's mean there, and its extent."""

    level: arb = ZERO
    length: arb = ZERO


def bound(f: Function, cell: Cell, effort: Effort) -> Span:
    """Return bounds on the integral over one cell."""
    options = [cell.integral(f), *([cell.guess(f)] if effort.trusting else [])]
    return min(options, key=Span.abs_upper)


def integral(parts: Sequence[tuple[Function, Cell]], effort: Effort, floor: arb = ZERO) -> Integral:
    """Sum the integrals of functions over cells, to 2^-bits of the largest part or of `floor`.

    Samples are trusted only if proof yields under six digits. Raises Divergent if a part is infinite.
    """
    result = _Quadrature(effort, floor).run(parts)
    if result.converged or effort.trusting or result.ball.rad() < result.level * result.length * POOR:
        return result
    # Bounds fail where a formula cancels, and there its values need more precision too.
    with ctx.workprec(3 * ctx.prec):
        estimate = _Quadrature(replace(effort, trusting=True), floor).run(parts)
    return (
        estimate if estimate.ball.rad() < result.ball.rad() * POOR or not result.ball.is_finite() else result
    )


class _Quadrature:
    def __init__(self, effort: Effort, floor: arb) -> None:
        self._effort, self._work = effort, effort.work
        self._accuracy, self._scale = arb(2) ** -effort.bits, floor
        self._heaviest = Cell(ZERO, INFINITY)
        self._open: list[tuple[tuple[float, bool], int, Function, Cell, Span]] = []
        self._ticket = count()
        self._settled = ZERO

    def run(self, parts: Sequence[tuple[Function, Cell]]) -> Integral:
        for f, cell in parts:
            self._add(f, cell)
        while not self._converged() and self._work > 0:
            *_, f, cell, _ = self._open[0]
            if cell.is_last:
                break
            heapq.heappop(self._open)
            if (value := self._gauss(f, cell)) is not None:
                self._settle(value, cell)
            else:
                for half in cell.halves():
                    self._add(f, half)
        value = self._settled + sum(span.ball for *_, span in self._open)
        length = (self._heaviest.high - self._heaviest.low).mid()
        proved = not self._effort.trusting
        return Integral(value, self._converged(), proved, (self._scale / length).mid(), length)

    def _converged(self) -> bool:
        if not self._open:
            return True
        worst = self._open[0][-1]
        return bool((worst.high - worst.low) * len(self._open) <= self._scale * self._accuracy)

    def _add(self, f: Function, cell: Cell) -> None:
        self._work -= BOUND_COST
        span = bound(f, cell, self._effort)
        error = span.high - span.low
        if error.is_finite() and error <= span.abs_lower() * self._accuracy:
            self._settle(span.ball, cell)
        else:
            self._weigh(span.abs_lower(), cell)
            heapq.heappush(self._open, (urgency(error, cell), next(self._ticket), f, cell, span))

    def _settle(self, value: arb, cell: Cell) -> None:
        self._settled += value
        self._weigh(value.abs_lower(), cell)

    def _weigh(self, size: arb, cell: Cell) -> None:
        if size > self._scale:
            self._scale, self._heaviest = size, cell

    def _gauss(self, f: Function, cell: Cell) -> arb | None:
        """Return the integral over the cell, if one rule of moderate size reaches the tolerance."""
        if not cell.high.is_finite():
            return None
        g = _on_unit_interval(f, cell)
        tolerance = max(self._scale, g(ZERO).abs_lower()) * self._accuracy / 16
        most = self._effort.bits // 2
        nodes, error = self._plan(g, tolerance)
        if nodes <= most:
            value = self._apply(g, int(nodes)) + arb(0, error)
            return value if value.is_finite() else None
        if self._effort.trusting and not cell.is_end and cell.guess(f).is_finite():
            coarse, fine = self._apply(g, most // 3), self._apply(g, most // 2)
            return fine + arb(0, tolerance) if abs(fine - coarse) < tolerance else None
        return None

    def _plan(self, g: Function, tolerance: arb) -> tuple[float, arb]:
        """Return the fewest nodes that some ellipse proves enough, and their error."""
        best = float("inf"), INFINITY
        for rho in ELLIPSES:
            self._work -= BOUND_COST
            try:
                size = g(Box(acb(arb(0, (rho + 1 / rho) / 2), arb(0, (rho - 1 / rho) / 2)))).abs_upper()
            except Unbounded:
                break
            nodes = gauss.nodes_needed(size.max(tolerance) / tolerance, rho)
            if nodes >= best[0]:
                break
            best = nodes, size * gauss.error_factor(int(nodes), rho)
            if not BOUND_COST < nodes < self._effort.bits:
                break
        return best

    def _apply(self, g: Function, nodes: int) -> arb:
        self._work -= nodes
        return sum(weight * g(node) for node, weight in gauss.rule(nodes, ctx.prec))


def _on_unit_interval(f: Function, cell: Cell) -> Function:
    """Change the variable, to log t in a wide cell, so that the integral runs from -1 to 1."""
    low, high = (cell.low.log(), cell.high.log()) if cell.is_wide else (cell.low, cell.high)
    middle, half = (low + high) / 2, (high - low) / 2
    if cell.is_wide:
        return lambda x: f(t := (x * half + middle).exp()) * t * half
    return lambda x: f(x * half + middle) * half
