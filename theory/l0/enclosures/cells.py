"""The line cut into cells, on each of which the LLR L lies on one side of a level.

The cells form a tree that grows only where a question needs it. At the top are *stretches*: the panels of
`theory.densities.integrals`, with bounds on their mass and on L by interval arithmetic. Where psi and L are
analytic about a stretch, their Taylor polynomials take over, and cut it into *arcs* on which L does not turn.
An arc is cut where L passes a level, which leaves a sliver on which L is the level to 14 digits. So no root
has to be isolated, and an atom of L is merely a sliver with much mass.

An integral takes a crude bound if that will do, else one rule of `kernel.gauss` if that will do, else the
smaller cells. The nodes and the bounds are kept, since hundreds of integrals share them.

Guarantee: L lies in `span` throughout a cell, and an integral is within its `error`. Both depend on the
question alone, not on what was asked before.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, NamedTuple

from flint import arb, ctx

from numerics.estimates import OutOfReach
from theory.densities.integrals.panels import Panel
from theory.kernel import gauss
from theory.kernel.balls import magnitude
from theory.kernel.intervals import EVERYTHING, INFINITY, ONE, ZERO, Interval
from theory.kernel.points import Points
from theory.kernel.polynomial_roots import solve
from theory.l0.enclosures.allowance import TOO_INTRICATE
from theory.l0.enclosures.patches import SEARCH_BITS, SHARPNESS, Disc, Formulas, Patch
from theory.l0.enclosures.weights import Region, Weight

NODES = (2, 4, 7, 11, 16, 24, 36)
"""The sizes of the rules. They are few, so that different integrals share nodes."""
TAME = 2**10
"""An arc is cut at a level only if the density on its disc is at most this many times that at its centre.
The two parts then need few nodes, and those are the only ones that each new level costs.
"""
KEPT_CUTS = 64
"""On one arc. A level is asked about a dozen times and then seldom again, so older cuts are let go."""
STRETCH_COST = 16
"""A stretch takes about as long to bound as this many arcs. Work is counted in arcs."""


class Sum(NamedTuple):
    """A ball, or a polynomial of balls, with a further error in each."""

    value: Any
    error: arb

    @staticmethod
    def of(parts: Iterable["Sum"]) -> "Sum":
        value, error = ZERO, ZERO
        for part in parts:
            value, error = part.value + value, part.error + error
        return Sum(value, error)

    @property
    def ball(self) -> arb:
        return self.value + arb(0, self.error) if self.error.is_finite() else arb(0, INFINITY)


class Cell(ABC):
    """`span` is the range of L, and `most` an upper bound on the mass."""

    span: Interval
    most: arb
    is_sliver = False

    def __init__(self) -> None:
        self._known: dict[object, Any] = {}

    @property
    @abstractmethod
    def children(self) -> Sequence["Cell"]:
        """Smaller cells that make up this one, in order."""

    def parts(self, level: arb) -> Sequence["Cell"]:
        """Return smaller cells in order, cut at the level if that can be done."""
        return self.children

    @cached_property
    def is_flat(self) -> bool:
        """Whether L is known so well that no cut would help."""
        span = self.span
        return self.is_sliver or (
            span.is_finite() and span.high - span.low <= 16 * SHARPNESS * span.abs_upper()
        )

    def integral(self, weight: Weight | None, tolerance: arb) -> Sum:
        """Return the integral of weight(L) against the density, or with no weight the mass."""
        if not ZERO < tolerance.upper() < INFINITY:
            raise OutOfReach("The law of the log-likelihood ratio is too degenerate to set a tolerance.")
        # A few tolerances serve all askers.
        octave = 4 * (magnitude(tolerance) // 4)
        return self.remembered((weight, octave), partial(self._integral, weight, octave))

    def _integral(self, weight: Weight | None, octave: int) -> Sum:
        tolerance = arb(2) ** octave
        if weight is None and self.most <= tolerance:
            return Sum(self.most / 2, self.most / 2)
        if weight and (crude := self.most * weight.size(Region.of(self.span))) <= tolerance:
            return Sum(ZERO, crude)
        return self._ruled(weight, tolerance) or Sum.of(
            child.integral(weight, tolerance) for child in self.children
        )

    def _ruled(self, weight: Weight | None, tolerance: arb) -> Sum | None:
        return None

    def remembered(self, key: object, find: Callable[[], Any]) -> Any:
        if key not in self._known:
            self._known[key] = find()
        return self._known[key]


class Stretch(Cell):
    """A panel of a chart. `within` is what is known of L from a larger one."""

    def __init__(self, formulas: Formulas, panel: Panel, within: Interval = EVERYTHING) -> None:
        super().__init__()
        formulas.cells.spend(STRETCH_COST)
        self.formulas, self._panel, self._within = formulas, panel, within

    @cached_property
    def span(self) -> Interval:  # type: ignore[override, unused-ignore]
        return self._within & self.formulas.span(self._panel)

    @cached_property
    def most(self) -> arb:  # type: ignore[override, unused-ignore]
        # The density is not quite normalised, and 2 is surely more than all of it.
        return min(self._panel.integral(self.formulas.density).high, arb(2))

    @cached_property
    def children(self) -> Sequence[Cell]:
        if patch := Patch.on(self.formulas, self._panel):
            return [Arc(patch, *ends) for ends in pairwise([-ONE, *patch.turns(), ONE])]
        if self._panel.is_last:
            raise OutOfReach(TOO_INTRICATE)
        return [Stretch(self.formulas, half, self.span) for half in self._panel.halves()]


class Arc(Cell):
    """The part of a patch from `low` to `high`. One that was cut from another has that one's `disc`."""

    def __init__(self, patch: Patch, low: arb, high: arb, disc: Disc | None = None) -> None:
        super().__init__()
        self.patch, self.low, self.high = patch, low, high
        self.disc = disc or patch.disc(low, high)
        self._ends = patch.ratio.polynomial(low), patch.ratio.polynomial(high)
        self.span = Interval(
            self._ends[0].min(self._ends[1]) - patch.margin, self._ends[0].max(self._ends[1]) + patch.margin
        )
        self._cuts: dict[object, list[Arc]] = {}
        self.is_tame = bool(self.disc.growth < TAME)
        self.most = (self.disc.height_on(low.union(high)) * patch.jacobian(high) * (high - low)).upper()

    @cached_property
    def children(self) -> Sequence[Cell]:
        self.patch.formulas.cells.spend(2)
        middle = ((self.low + self.high) / 2).mid()
        return Arc(self.patch, self.low, middle), Arc(self.patch, middle, self.high)

    def parts(self, level: arb) -> Sequence[Cell]:
        if not self.is_tame:
            return self.children
        key = level.mid().man_exp(), level.rad().man_exp()
        if key not in self._cuts:
            if len(self._cuts) == KEPT_CUTS:
                del self._cuts[next(iter(self._cuts))]
            self._cuts[key] = self._cut(level)
        return self._cuts[key]

    def _cut(self, level: arb) -> list["Arc"]:
        ratio, (first, last), margin = self.patch.ratio, self._ends, 2 * self.patch.margin
        least, most = (self.low, self.high) if first.mid() < last.mid() else (self.high, self.low)

        def place(value: arb) -> arb:
            if not first.min(last) < value:
                return least
            if not value < first.max(last):
                return most
            with ctx.workprec(SEARCH_BITS):
                return min(
                    max(solve(ratio.polynomial - value, ratio.slope, least, most), self.low), self.high
                )

        ends = sorted(place(end.mid()) for end in (level.lower() - margin, level.upper() + margin))
        parts = [Arc(self.patch, a, b, self.disc) for a, b in pairwise([self.low, *ends, self.high]) if a < b]
        for part in parts:
            part.is_sliver = not (part.span.high <= level or part.span.low > level)
        return parts

    def _ruled(self, weight: Weight | None, tolerance: arb) -> Sum | None:
        self.patch.formulas.rules.spend(1)
        size = (
            self.disc.height * (self.high - self.low) / 2 * (weight.size(self.disc.ratios) if weight else 1)
        )
        for count in NODES:
            error = size * self.remembered(count, partial(gauss.error_factor, count, self._rho))
            if error <= tolerance:
                points, masses = self.remembered(("masses", count), partial(self._masses, count))
                if weight is None:
                    return Sum(sum(masses), error)
                ratios = self.remembered(("ratios", count), partial(self.patch.formulas.ratios, *points))
                return Sum(weight.sum(masses, ratios), error)
        return None

    @cached_property
    def _rho(self) -> arb:
        """The largest ellipse about this arc that stays in the disc."""
        disc = self.disc
        major = (2 * disc.radius - abs(self.low + self.high - 2 * disc.centre)) / (self.high - self.low)
        return (major + (major * major - 1).sqrt()).lower()

    def _masses(self, count: int) -> tuple[tuple[Points, Points], list[arb]]:
        """Return the nodes, as their t and the exponent there, and their masses."""
        patch, centre, half = self.patch, (self.high + self.low) / 2, (self.high - self.low) / 2
        nodes, shares = map(Points, zip(*gauss.rule(count, ctx.prec), strict=True))
        x = nodes * half + centre
        exponent = patch.formulas.exponent(t := patch.panel.point(x))
        return (t, exponent), (shares * half * patch.jacobian(x) * exponent.exp()).balls


def sides(cells: Iterable[Cell], level: arb, is_negligible: Callable[[Cell], bool]) -> dict[int, list[Cell]]:
    """Sort cells by L: above the level (1), at most the level (-1), and near it or negligible (0)."""
    found: dict[int, list[Cell]] = {1: [], 0: [], -1: []}
    pending = list(cells)
    while pending:
        cell = pending.pop()
        if cell.span.high <= level or cell.span.low > level:
            found[1 if cell.span.low > level else -1].append(cell)
        elif cell.is_flat or is_negligible(cell):
            found[0].append(cell)
        else:
            pending += cell.parts(level)
    return found
