"""The separation of two distributions on the integers, whose supports may be infinite.

The cells that hold the mass are added on balls. What is left is enclosed too if there is nothing left, or if
the ratio of successive weights is a rational function that stays below 1, as for the Poisson, geometric and
negative binomial laws. Otherwise it is summed in floating point, and the result is `computed`.

The bound on the rest is d'Alembert's ratio test. For the Poisson laws with means 1 and 2, A = {0, 1}, and TV
is enclosed as 2/e - 3/e^2 = 0.32975.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress

import numpy as np
from flint import arb, ctx
from sympy import Dummy, Expr, Integer, Piecewise, Poly, Rational, fraction, hypersimp

from numerics.arrays import Bools, Floats
from numerics.estimates import OutOfReach
from numerics.private.blocks import Sums, block_sums, cut
from theory.distributions import Categories, MassFunction, j, z
from theory.errors import InputError
from theory.kernel.balls import Formula, NoBallArithmetic, ball
from theory.kernel.enclosure import Enclosure
from theory.kernel.precision import bits_for
from theory.private.masses import Weight
from theory.private.simple.bit_sets import stretch
from theory.private.simple.separation import Bit, Cells, Separation
from theory.timelimit import TimeUp, limited
from theory.typeset import listed

MOST_CELLS = 2**14
"""How many cells are added on balls. It limits the time, and covers a Poisson mean of about 10,000."""
RATIO = 1 - Rational(1, 2**20)
"""The ratio of the geometric series that bounds a tail. Being near 1 admits slow ones, and costs 20 bits."""
_MOST_CROSSINGS = 64
"""Crossings of p0 and p1 inside blocks that are located. The mass of any others counts as doubt."""
_NAMED_UP_TO = 1e100
"""Further out a weight may underflow, which would pass for a crossing."""
IN_FLOATS = "The far cells are summed in floating point."
SPARE_BITS = 96
"""The usual 64, and 32 for the roundings in a sum of `MOST_CELLS` terms."""


class Table:
    """Listed probabilities, with as much of `Weight` as a comparison uses."""

    endless, height = False, 0.0

    def __init__(self, table: Categories, other: MassFunction) -> None:
        try:
            self.exact = dict(sorted(zip(map(int, table.labels), table.probabilities, strict=True)))
        except ValueError:
            cause = "One distribution is a formula in j, and the other has labels that are not integers."
            raise InputError(cause, "Label its rows with the values of j.", key="p1") from None
        if list(self.exact) == list(range(1, len(self.exact) + 1)) and other.support[0] < 1:
            cause = (
                f"The list counts from 1 and the pmf from {other.support[0]}, so their cells may not match."
            )
            raise InputError(cause, f"Write it as a table with a row for j = {other.support[0]}.", key="p1")
        self.cells = np.array(list(self.exact), dtype=float)
        self.masses = np.array([float(p) for p in self.exact.values()])
        self.lower, self.mode, self.upper = self.cells[[0, int(np.argmax(self.masses)), -1]]

    def __call__(self, cells: Floats) -> Floats:
        index = np.searchsorted(self.cells, cells).clip(max=len(self.cells) - 1)
        with np.errstate(divide="ignore"):
            return np.log(np.where(self.cells[index] == cells, self.masses[index], 0.0))

    def sums(self, edges: Floats) -> Sums:
        return Sums(np.exp(self(edges[:-1])), np.zeros(len(edges) - 1), 0.0, 0.0)


_Law = Weight | Table


@dataclass(frozen=True)
class _Split:
    """One law's probabilities: of each cell added on balls, and of the rest in A and outside it."""

    cells: list[arb]
    rest: tuple[arb, arb]
    scale: arb
    proved: bool


class Summed:
    """One law's weights on balls, from which the probability of any choice of blocks follows."""

    def __init__(self, law: _Law, sums: Sums, starts: Floats, added: Bools) -> None:
        self._sums, self._added = sums, added
        self._weights = weights_at(law, [int(cell) for cell in starts[added]])
        self._left = left = ~added & (starts >= law.lower) & (starts <= law.upper)
        is_whole = isinstance(law, Table) and not sums.blocks[left].any()
        self._bound = arb(0) if is_whole else _bound(law, starts[left])
        self._unit = arb(law.height).exp()

    def split(self, bits: Bools, mixed: Bools) -> _Split:
        """`mixed` are the blocks whose cells do not all have the block's bit."""
        rest = self._far(bits, mixed) if self._bound is None else [self._bound.union(arb(0))] * 2
        total = sum(self._weights, rest[0] + rest[1])
        return _Split(
            [weight / total for weight in self._weights],
            (rest[0] / total, rest[1] / total),
            self._unit / total,
            self._bound is not None,
        )

    @cached_property
    def _relative_error(self) -> float:
        """The cells that were added both ways show how far floating point can be trusted."""
        exact = np.array([float(weight / self._unit) for weight in self._weights])
        if not exact.any():
            return 1e-6
        return float(1e-12 + 10 * abs(self._sums.blocks[self._added] - exact).sum() / exact.sum())

    def _far(self, bits: Bools, mixed: Bools) -> list[arb]:
        sums, left = self._sums, self._left
        doubt = sums.errors[left].sum() + sums.beyond_error + sums.blocks[left & mixed].sum()
        parts = [
            sums.blocks[left & (bits == bit)].sum() + sums.beyond * (bits[-1] == bit) for bit in (False, True)
        ]
        return [
            self._unit * arb(float(part), float(part * self._relative_error + doubt + 1e-300))
            for part in parts
        ]


def separate_series(p0: Categories | MassFunction, p1: Categories | MassFunction, digits: int) -> Separation:
    formula = next(law for law in (p0, p1) if isinstance(law, MassFunction))
    laws = [Weight(law) if isinstance(law, MassFunction) else Table(law, formula) for law in (p0, p1)]
    edges, log_ratio = cut_into_blocks(laws)
    starts, sizes = edges[:-1], np.diff(edges)
    sums = [law.sums(edges) for law in laws]
    bits = ~(log_ratio(starts) > 0)
    mixed = bits != ~(log_ratio(edges[1:] - 1) > 0)
    added = added_blocks(laws, starts, sizes, digits)
    with ctx.workprec(bits_for(digits, SPARE_BITS)):
        summed = [Summed(law, own, starts, added) for law, own in zip(laws, sums, strict=True)]
        first, second = (law.split(bits, mixed) for law in summed)
        pairs = list(zip(first.cells, second.cells, strict=True))
        # Masses that the balls cannot tell apart are a tie, which lies outside A.
        bits[added] = [not p > q for p, q in pairs]
        misses = _misses(first, second, bits[added])
        tv = sum((p - q).nonnegative_part() for p, q in [*pairs, (first.rest[0], second.rest[0])])
        gaps = (p.nonnegative_part().sqrt() - q.nonnegative_part().sqrt() for p, q in pairs)
        hellinger2 = sum(gap * gap for gap in gaps) / 2 + _rest_of_hellinger(
            laws, edges, added, first, second
        )
        miss0, miss1, distance, affinity = _enclosed((*misses, tv, hellinger2), first, second, digits)
    masses = [np.append(own.blocks[:-1], own.blocks[-1] + own.beyond) / own.total for own in sums]
    cells = Cells(
        starts,
        sizes,
        (masses[0], masses[1]),
        bits,
        _text(laws, edges, bits),
        -log_ratio(starts),
        masses[1] - masses[0],
        partial(_weigh, summed, added, digits),
        endless=any(law.endless for law in laws),
    )
    return Separation((miss0, miss1), distance, affinity, cells)


def _weigh(summed: Sequence[Summed], added: Bools, digits: int, bits: Bools) -> Bit:
    with ctx.workprec(bits_for(digits, SPARE_BITS)):
        first, second = (law.split(bits, np.zeros_like(bits)) for law in summed)
        misses = _misses(first, second, bits[added])
        miss0, miss1, tv = _enclosed((*misses, 1 - misses[0] - misses[1]), first, second, digits)
    return Bit((miss0, miss1), tv)


def _misses(first: _Split, second: _Split, bits: Bools) -> tuple[arb, arb]:
    return sum(compress(first.cells, bits), first.rest[1]), sum(compress(second.cells, ~bits), second.rest[0])


def _enclosed(numbers: Sequence[arb], first: _Split, second: _Split, digits: int) -> list[Enclosure]:
    proved = first.proved and second.proved
    note = "" if proved else IN_FLOATS
    return [Enclosure.of(number, digits, "enclosed" if proved else "computed", note) for number in numbers]


def cut_into_blocks(laws: Sequence[_Law]) -> tuple[Floats, Callable[[Floats], Floats]]:
    """Return edges that break at every end of a support and wherever p0 crosses p1, and log(p0/p1)."""
    lower, finite = min(law.lower for law in laws), [law.upper for law in laws if not law.endless]
    upper = min([law.upper for law in laws if law.endless] or [max(finite)])
    if upper < max(finite, default=upper):
        raise OutOfReach("one support ends beyond the reach of the other's formula")
    marks = [*(mark for law in laws for mark in (law.lower, law.mode)), *(end + 1 for end in finite)]
    listed_cells = [law.cells + side for law in laws if isinstance(law, Table) for side in (0, 1)]
    edges = np.unique(np.concatenate([cut(lower, upper, marks, MOST_CELLS), *listed_cells]))
    shift = math.log(laws[1].sums(edges).total / laws[0].sums(edges).total)

    def log_ratio(cells: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            return laws[0](cells) - laws[1](cells) + shift

    above = log_ratio(edges) > 0
    crossed = np.flatnonzero((above[:-1] != above[1:]) & (np.diff(edges) > 1))[:_MOST_CROSSINGS]
    left, right = edges[crossed], edges[crossed + 1]
    for _ in range(53 if len(crossed) else 0):
        middle = np.floor((left + right) / 2)
        before = (log_ratio(middle) > 0) == above[crossed]
        left, right = np.where(before, middle, left), np.where(before, right, middle)
    return np.union1d(edges, right), log_ratio


def added_blocks(laws: Sequence[_Law], starts: Floats, sizes: Floats, digits: int) -> Bools:
    """Choose the cells to add on balls: all from the first to the last that matters, or else the heaviest."""
    height = np.where(sizes == 1, np.maximum(laws[0](starts), laws[1](starts)), -np.inf)
    if len(starts) <= MOST_CELLS and np.all(sizes == 1):
        return np.ones(len(starts), dtype=bool)
    matters = height > -(digits + 20) * math.log(10)
    if (last := starts[matters][-1]) - starts[0] < MOST_CELLS - 1:
        return starts <= last + 1
    return matters & (np.argsort(np.argsort(-height, kind="stable")) < MOST_CELLS)


def weights_at(law: _Law, cells: Sequence[int]) -> list[arb]:
    if isinstance(law, Table):
        return [ball(law.exact.get(cell, 0)) for cell in cells]
    weight = law.distribution.weight
    try:
        formula = Formula(weight.xreplace({j: z}))
    except NoBallArithmetic:
        formula = None

    def at(cell: int) -> arb:
        if not law.lower <= cell <= law.upper:
            return arb(0)
        value = arb.nan() if formula is None else formula(arb(cell))
        # Cases, signs such as (-1)^j and the poles of gamma are settled by putting the integer in.
        return value if value.is_finite() else ball(weight.xreplace({j: Integer(cell)}))

    return [at(cell) for cell in cells]


def _bound(law: _Law, left: Floats) -> arb | None:
    """Bound the weight of the blocks that are `left`, if they are one tail that is proved to be geometric."""
    if not len(left):
        return arb(0)
    start = int(left[0])
    if isinstance(law, Table) or start <= law.mode:
        return None
    try:
        falls = limited(falls_geometrically, law.distribution.weight, start, seconds=10)
    except TimeUp:
        falls = False
    (first,) = weights_at(law, [start])
    negligible = first < arb(law.height - 70).exp()
    return first / ball(1 - RATIO) if falls and negligible else None


def falls_geometrically(weight: Expr, start: int) -> bool:
    """Whether w(j + 1)/w(j) is a rational function, proved to stay in (0, `RATIO`] from `start` on."""
    t = Dummy(integer=True)
    onwards = start + Dummy(nonnegative=True)
    cases = weight.rewrite(Piecewise)
    weight = cases.replace(lambda part: part.is_Relational, lambda part: part.xreplace({j: onwards}))
    # Of cases that remain, hypersimp would silently keep the last.
    ratio = None if weight.has(Piecewise) else hypersimp(weight.xreplace({j: t}), t)
    if ratio is None:
        return False
    top, bottom = (Poly(part.xreplace({t: t + start}), t) for part in fraction(ratio))
    if bottom.LC().is_negative:
        top, bottom = -top, -bottom
    sides = (top, bottom, bottom * RATIO - top)
    return all(side.TC().is_positive and all(c.is_nonnegative for c in side.coeffs()) for side in sides)


def _rest_of_hellinger(
    laws: Sequence[_Law], edges: Floats, added: Bools, first: _Split, second: _Split
) -> arb:
    mass = sum((*first.rest, *second.rest), arb(0)) / 2
    if first.proved and second.proved:
        return mass.union(arb(0))
    shared = block_sums(lambda x: (laws[0](x) + laws[1](x)) / 2, edges, all(law.endless for law in laws))
    affinity = shared.blocks[~added].sum() + shared.beyond
    return (
        mass
        - arb(float(affinity), shared.error + 1e-9 * float(affinity)) * (first.scale * second.scale).sqrt()
    )


def _text(laws: Sequence[_Law], edges: Floats, bits: Bools) -> str:
    """Name the runs of cells outside A, passing over those that neither law reaches."""
    starts = edges[:-1]
    reached = np.flatnonzero(
        (np.maximum(laws[0](starts), laws[1](starts)) > -np.inf) & (starts < _NAMED_UP_TO)
    )
    runs = np.split(reached, np.flatnonzero(np.diff(bits[reached])) + 1)
    endless = any(law.endless for law in laws) and edges[reached[-1]] > 2**30
    ends = [
        (edges[run[0]], math.inf if endless and run is runs[-1] else edges[run[-1] + 1] - 1)
        for run in runs
        if bits[run[0]]
    ]
    return listed([stretch("j", low, high, "{:.15g}") for low, high in ends], "or")
