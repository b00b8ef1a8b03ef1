"""The best bit: the threshold on the likelihood ratio with which a target takes the fewest users.

The Scheffé set, the threshold 1, has the widest gap. Another may have a bit that varies far less. For
(0, 0.5, 0.5) against (0.02, 0.48, 0.5) at alpha = 3, the Scheffé bit is 1 on the first and last cells, and a
risk of 0.1 takes 8,252 users. With the first cell alone it takes 1,750.

Floating point only proposes a set, written with labels, integers or short decimals. The masses of exactly
that set are enclosed, and the users follow from those. If the Scheffé set needs fewer, it is taken instead.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cache, cached_property, partial
from itertools import compress

import numpy as np
from flint import arb, ctx
from mpmath import mpf
from sympy import Expr, Rational, oo

from numerics.arrays import Bools
from numerics.estimates import OutOfReach
from numerics.private.simple import Source
from numerics.private.thresholds import Regime, Thresholds
from theory.densities.integrals.single import integrate
from theory.distributions import Density
from theory.kernel.absence import Missing, NotReached
from theory.kernel.balls import ball, exact
from theory.kernel.enclosure import Enclosure, derived
from theory.kernel.precision import bits_for
from theory.private.simple.bit_sets import BitSet, IntervalSet, LabelSet
from theory.private.simple.cutoffs import cutoff_for
from theory.private.simple.decimal_grid import Grid, decimal_grid, hull, outlines, rounded, scale
from theory.private.simple.one_bit import BitTest
from theory.private.simple.scheffe import Scheffe
from theory.private.simple.separation import Bit, Cells, Intervals, Separation
from theory.private.simple.targets import Target
from theory.private.simple.users import Users

_TIE = 1e-11
"""Log ratios from formulas that are this close count as tied. Their rounding is a thousand times smaller."""
_NEGLIGIBLE = 1e-30
"""A block with this share of TV goes with its neighbour: so far out, its own ratio may be rounding alone."""
_VANISHING = mpf("1e-100000")
"""A smaller error is only bounded. Writing the digits of one like exp(-1e500) takes seconds."""
_PLACES = (2, 4, 6, 9, 12, 15, 20, 30, 50, 80)
"""The decimal places, beyond the scale of the Scheffé set, to which its ends are rounded in turn."""


@dataclass(frozen=True, eq=False)
class Choice:
    """A set, the two laws of its bit, and the way to draw that bit under a hypothesis."""

    answers: BitSet
    bit: Bit
    source: Callable[[int], Source]


@dataclass(frozen=True, eq=False)
class Best:
    """The best bit of one regime. It rejects p0 if more than `cutoff` of `users.enough` reports are 1."""

    choice: Choice
    test: BitTest
    users: Users
    cutoff: int

    @cached_property
    def errors(self) -> tuple[Enclosure, ...]:
        errors = self.test.errors(self.users.enough, self.cutoff)
        ends = ((mpf(0), _VANISHING) if 0 < e.upper < _VANISHING else (e.lower, e.upper) for e in errors)
        return tuple(self.test.labelled(*pair) for pair in ends)

    @property
    def power(self) -> Enclosure | Missing:
        return derived(lambda missed: 1 - missed, self.errors[1])

    @property
    def rule(self) -> str:
        return (
            f"A user's bit is 1 if {self.choice.answers.text}. Reject p0 if more than {self.cutoff:,} of the "
            f"{self.users.enough:,} reports are 1."
        )


class Search:
    """Finds the best bit of one pair at any regime. `sized` gives the users that a test needs."""

    def __init__(self, pair: Separation, target: Target, sized: Callable[[BitTest], Users | Missing]) -> None:
        region = pair.region
        self._sets = _CellSets(region) if isinstance(region, Cells) else _IntervalSets(region, pair)
        self._target, self._sized = target, sized
        self._choice = cache(lambda rank: self._sets.choice(self._sets.thresholds.bits(rank)))

    def best(self, scheffe: Scheffe) -> Best | Missing:
        # No set has a wider gap, so none outlasts the Scheffé set as the contamination grows.
        if not scheffe.possible:
            return self._missing(scheffe)
        usual, found = self._sized(scheffe), []
        for choice in self._choices(scheffe):
            bit = choice.bit
            same = bit.misses == scheffe.pair.misses
            test = scheffe if same else BitTest(bit, scheffe.alpha, scheffe.epsilon, scheffe.digits)
            if isinstance(users := self._sized(test), Users):
                found.append(Best(choice, test, users, cutoff_for(test, users.enough, self._target.level)))
            if isinstance(usual, Missing) or (found and found[-1].users.enough <= usual.enough):
                break
        return min(found, key=lambda best: best.users.enough) if found else self._missing(scheffe)

    def _missing(self, scheffe: Scheffe) -> Missing:
        usual = self._sized(scheffe)
        return (
            usual if isinstance(usual, Missing) else NotReached("No set with decimal ends could be weighed.")
        )

    def _choices(self, test: Scheffe) -> Iterator[Choice]:
        """Yield the proposed set, and then the Scheffé set."""
        with test.precise():
            regime = Regime(float(ball(test.flip)), float(test.kappa), float(test.epsilon))
        first, second = map(float, self._target.errors)
        try:
            rank = self._sets.thresholds.best(regime, (first, second), summed=self._target.level is None)
            if rank is not None:
                yield self._choice(rank)
        except OutOfReach:
            pass  # The Scheffé set needs no floating point.
        yield from self._sets.scheffe()


class _CellSets:
    def __init__(self, cells: Cells) -> None:
        self._cells = cells

    @cached_property
    def thresholds(self) -> Thresholds:
        cells = self._cells
        if cells.labels:
            return Thresholds(cells.log_ratios, cells.masses, cells.differences)
        weighty = sum(cells.masses) > _NEGLIGIBLE * abs(cells.differences).sum()
        nearest = np.maximum.accumulate(np.where(weighty, np.arange(len(weighty)), weighty.argmax()))
        log_ratios = np.where(self._reached, cells.log_ratios[nearest], np.nan)
        return Thresholds(log_ratios, cells.masses, cells.differences, _TIE, np.ones(len(weighty) - 1))

    @cached_property
    def _reached(self) -> Bools:
        """The cells of either support. Far along an endless one, both weights may only have underflowed."""
        cells = self._cells
        reached = ~np.isnan(cells.log_ratios)
        reached[np.flatnonzero(reached)[-1] :] |= cells.endless
        return reached

    def scheffe(self) -> Iterator[Choice]:
        yield self.choice(self._cells.bits & self._reached)

    def choice(self, bits: Bools) -> Choice:
        cells = self._cells
        return Choice(self._answers(bits), cells.weigh(bits), replace(cells, bits=bits).source)

    def _answers(self, bits: Bools) -> BitSet:
        cells = self._cells
        if cells.labels:
            return LabelSet(tuple(compress(cells.labels, bits)))
        beyond = math.inf if cells.endless else cells.positions[-1] + cells.sizes[-1]
        edges = np.append(cells.positions, beyond)
        ranges = (
            (Decimal(int(edges[start])), Decimal(int(edges[stop]) - 1 if edges[stop] < math.inf else "inf"))
            for start, stop in _runs(bits)
        )
        return IntervalSet(tuple(ranges), integers=True)


class _IntervalSets:
    def __init__(self, region: Intervals, pair: Separation) -> None:
        self._region = region
        self._digits = max((miss.digits for miss in pair.misses if isinstance(miss, Enclosure)), default=30)
        self._weighed = cache(self._weigh)

    @cached_property
    def _grid(self) -> Grid:
        return decimal_grid(self._region)

    @cached_property
    def thresholds(self) -> Thresholds:
        grid = self._grid
        lengths = np.array([len(edge.as_tuple().digits) for edge in grid.edges[1:-1]], dtype=float)
        return Thresholds(grid.log_ratios, grid.masses, grid.masses[1] - grid.masses[0], _TIE, lengths)

    def choice(self, bits: Bools) -> Choice:
        edges = self._grid.edges
        return self._weighed(tuple((edges[start], edges[stop]) for start, stop in _runs(bits)))

    def scheffe(self) -> Iterator[Choice]:
        """Yield the Scheffé set with ever longer ends."""
        region = self._region
        ends = [end for interval in region.scheffe for end in interval]
        with ctx.workprec(bits_for(self._digits)):
            points = [exact(ball(end).mid()) if end.is_finite else end for end in ends]
        try:
            coarsest = max(map(scale, outlines(region)))
        except OutOfReach:
            coarsest = 0
        for places in (coarsest + more for more in _PLACES):
            first, last = hull(region, places)
            cuts = [rounded(x, places) if isinstance(x, Fraction) else Decimal(float(x)) for x in points]
            cuts = [first, *(min(max(cut, first), last) for cut in cuts), last]
            # An end that two intervals share cancels, and so does an empty interval.
            cuts = [cut for cut in dict.fromkeys(cuts) if cuts.count(cut) % 2]
            try:
                yield self._weighed(tuple(zip(cuts[::2], cuts[1::2], strict=True)))
            except OutOfReach:
                return

    def _weigh(self, intervals: tuple[tuple[Decimal, Decimal], ...]) -> Choice:
        ends = [_exactly(end) for interval in intervals for end in interval]
        p0, p1 = self._region.densities
        parts = [self._masses(p0, ends), self._masses(p1, [-oo, *ends, oo])]
        proved = all(mass.basis == "enclosed" for part in parts for mass in part)
        with ctx.workprec(bits_for(self._digits)):
            first, second = (sum((mass.ball for mass in part), arb(0)) for part in parts)
            miss0, miss1, tv = (
                Enclosure.of(x, self._digits, "enclosed" if proved else "computed")
                for x in (first, second, 1 - first - second)
            )
        answers = IntervalSet(intervals, integers=False)
        return Choice(answers, Bit((miss0, miss1), tv), partial(self._region.source, zeros=[-oo, *ends, oo]))

    def _masses(self, density: Density, ends: list[Expr]) -> list[Enclosure]:
        masses = []
        for low, high in zip(ends[::2], ends[1::2], strict=True):
            if low != high:
                mass = integrate(density, self._digits).probability(low, high)
                if isinstance(mass, Missing):
                    raise OutOfReach(mass.reason)
                masses.append(mass)
        return masses


def _exactly(end: Decimal) -> Expr:
    return Rational(*end.as_integer_ratio()) if end.is_finite() else oo if end > 0 else -oo


def _runs(bits: Bools) -> list[list[int]]:
    """Return where each run of ones starts and stops."""
    return np.flatnonzero(np.diff(bits, prepend=False, append=False)).reshape(-1, 2).tolist()
