"""The law of one reading's LLR under one label.

Under the label +1 a reading is mu + Z, so its LLR is L = psi(Z) - psi(Z + 2 mu). Under -1 the LLR, signed to
favour that label, is the same with -mu. L is infinite where a reading rules the other label out. All that the
errors need is three kinds of integral:

    tail(t)            P(L > t)
    excess(t)          E (1 - exp(t - L))+, the mass by which this label's law exceeds e^t times the other's
    clipped(f, a, b)   E f(clip(L, a, b))

For standard normal noise, L is normal with mean 2 mu^2 and deviation 2 mu. At mu = 0.01 the excess over 0 is
the total variation, 0.0079787, and `level` finds that an excess of 0.002 (1 + e^t) is reached at t =
0.009857.

Guarantee: every ball contains the true value, for every level in the balls given.
"""

import heapq
from collections.abc import Callable
from functools import cache, cached_property, partial
from itertools import count

from flint import arb

from numerics.estimates import OutOfReach
from theory.densities.integrals.divergences import NoOverlap, Overlap
from theory.kernel.intervals import ONE, ZERO, Interval
from theory.l0.enclosures.allowance import Allowance
from theory.l0.enclosures.cells import Cell, Stretch, Sum, sides
from theory.l0.enclosures.patches import SHARPNESS, Formulas
from theory.l0.enclosures.weights import Defect, Power, Region, Weight

SHARE = 16
"""A cell may err by the tolerance over this: about the number of cells that come near their allowance."""
FINEST = 64 * SHARPNESS
"""The best relative accuracy that is asked of an integral up to a level."""
ROUGH = 2.0**-8
"""Enough to steer a search."""
HIGHEST_ERASURE = 30
"""An LLR of 30 means odds of 1e13, so erasing only beyond it would hide nothing, at a great cost in digits.
"""
MOST_RULES = 12_000
"""Gauss rules for one question, which take a few seconds. A mixture of a dozen normals needs up to 9,000."""
MOST_STEPS = 120
"""Of the search for a level. Bisection alone takes 50 from a fair start, and the rest allows a poor one."""


def relatively(integral: Callable[[arb], arb], accuracy: float, guess: arb, floor: arb) -> arb:
    """Ask an integral for smaller tolerances, until it has a relative accuracy or the tolerance is `floor`.

    `guess` should not be far below the value.
    """
    tolerance = (guess * accuracy).max(floor).upper()
    while True:
        value = integral(tolerance)
        wanted = (value.abs_upper() * accuracy).max(floor).upper()
        if not (value.rad() > wanted and 2 * wanted < tolerance):
            return value
        # Without a first digit there is no telling how small the value is, so the strides are longer.
        tolerance = (wanted / 2**16).max(floor).upper() if value.contains(0) and accuracy > 2**-16 else wanted


class RatioLaw:
    """`parts` set psi against its shift, chart by chart. `work` limits the cells that are made of them."""

    def __init__(self, parts: list[Overlap | NoOverlap], shift: arb, log_normalizer: arb, work: int) -> None:
        self._allowances = Allowance(work), Allowance(MOST_RULES)
        log_mass = log_normalizer.mid()
        # The cells integrate an exact multiple of the density, so the doubt in A is one common factor.
        self.normaliser = (log_mass - log_normalizer).exp()
        ours = [part for part in parts if isinstance(part, Overlap) or part.sign < 0]
        roots = [
            Stretch(Formulas(part, abs(shift), log_mass, *self._allowances), part.chart.whole)
            for part in ours
        ]
        self.cells = [cell for cell in roots if isinstance(cell.formulas.part, Overlap)]
        self._decisive: list[Cell] = [cell for cell in roots if cell not in self.cells]
        self.reach = cache(self._reach)
        self.remembered = cache(lambda function, *arguments: function(self, *arguments))

    def renew(self) -> None:
        for allowance in self._allowances:
            allowance.renew()

    @cached_property
    def infinite(self) -> arb:
        """P(L = oo)."""

        def mass(tolerance: arb) -> arb:
            return _mass(self._decisive, tolerance) * self.normaliser

        return relatively(mass, SHARPNESS**1.5, ONE, ZERO) if self._decisive else ZERO

    @cached_property
    def scale(self) -> arb:
        """Roughly the root mean square of L, or 1 if that is more."""
        square = relatively(
            lambda tolerance: self.clipped(Power(2), -ONE, ONE, tolerance).ball, 0.1, ONE, ZERO
        )
        return square.abs_upper().sqrt().mid()

    def tail(self, level: arb, tolerance: arb) -> arb:
        share = tolerance / SHARE
        found = sides(self.cells, level, lambda cell: cell.most <= share)
        near = Interval(ZERO, _mass(found[0], share)).ball
        return (_mass(found[1], share) + near) * self.normaliser + self.infinite

    def excess(self, level: arb, tolerance: arb) -> arb:
        """Return the excess over an exact level."""
        share = tolerance / SHARE

        def most(cell: Cell) -> arb:
            return cell.most * Interval(ZERO, cell.span.high - level).high.min(ONE)

        found = sides(self.cells, level, lambda cell: most(cell) <= share)
        near = Interval(ZERO, sum(map(most, found[0]), ZERO)).ball
        # 1 - exp(t - L) is a constant plus a multiple of a weight, whose integrals serve every level.
        constant, factor = -level.expm1(), level.exp()
        mass = _mass(found[1], share / constant.abs_upper().max(share))
        defect = Sum.of(cell.integral(Defect(), share / factor) for cell in found[1]).ball
        return (constant * mass + factor * defect + near) * self.normaliser + self.infinite

    def clipped(self, weight: Weight, lower: arb, upper: arb, tolerance: arb) -> Sum:
        """Return the mean of a weight of L, clipped to two levels."""
        share, band = tolerance / SHARE, Interval(lower, upper)

        def doubt(cell: Cell, level: arb) -> arb:
            """Bound what it costs to take the clipped L to be the level, throughout a cell."""
            values = (cell.span | Interval.of(level)) & band
            return cell.most * weight.slope(Region.of(values)) * (values.high - values.low)

        def lumped(cells: list[Cell], near: list[Cell], level: arb, more: arb) -> Sum:
            size = weight.size(Region.of(level)).upper().max(share)
            lump = atom(weight, level, _mass(cells + near, share / size) + more)
            return Sum(lump.value, lump.error + sum(doubt(cell, level) for cell in near))

        high = sides(self.cells, upper, lambda cell: doubt(cell, upper) <= share)
        low = sides(high[-1], lower, lambda cell: doubt(cell, lower) <= share)
        total = Sum.of(
            [
                lumped(high[1], high[0], upper, self.infinite / self.normaliser),
                lumped(low[-1], low[0], lower, ZERO),
                *(cell.integral(weight, share) for cell in low[1]),
            ]
        )
        return Sum(total.value * self.normaliser, total.error * self.normaliser)

    def _reach(self, rare: float, harmless: float) -> tuple[arb, arb]:
        """Return a level that a finite L passes about as seldom as `rare`, and a bound on how seldom.

        The level is not much higher than it must be, unless it is under `harmless`.
        """
        ticket, lost = count(), ZERO
        heap: list[tuple[arb, int, Cell]] = [(-cell.span.high, next(ticket), cell) for cell in self.cells]
        heapq.heapify(heap)
        while heap:
            cell = heapq.heappop(heap)[-1]
            low, high = cell.span.low, cell.span.high
            if cell.most <= rare / SHARE:
                lost += cell.most
            elif high <= harmless or (cell.span.is_finite() and 4 * (high - low) <= abs(high)):
                return high, (lost * self.normaliser).upper()
            else:
                for child in cell.children:
                    heapq.heappush(heap, (-child.span.high, next(ticket), child))
        return ZERO, (lost * self.normaliser).upper()

    def level(self, rate: arb, *, moved: bool) -> arb | None:
        """Return the positive level whose excess is `rate`, times 1 + e^level if that mass is `moved`.

        The first is the level of erasure, and the second is Huber's. Return None if it is shown that there is
        none, because the excess over 0 is no more than that.
        """

        def wanted(level: arb) -> arb:
            return rate * (1 + level.exp()) if moved else rate

        def excess(level: arb, accuracy: float) -> arb:
            goal = wanted(level)
            rough = relatively(partial(self.excess, level), ROUGH, self.scale, goal * ROUGH)
            return relatively(partial(self.excess, level), accuracy, rough.abs_upper(), goal * accuracy)

        def sign(level: arb) -> int:
            gaps = (excess(level, accuracy) - wanted(level) for accuracy in (ROUGH, FINEST / 16))
            return next((1 if gap > 0 else -1 for gap in gaps if not gap.contains(0)), 0)

        if (start := sign(ZERO)) < 0:
            return None
        if start and (moved or self.infinite < rate) and (centre := self._search(excess, wanted, moved)) > 0:
            for octaves in range(0, 48, 6):
                ends = [(centre * (1 + side * FINEST * 2**octaves)).mid() for side in (-1, 1)]
                # The excess falls as the level rises, and strictly so while it is above P(L = oo).
                if sign(ends[0]) > 0 > sign(ends[1]):
                    return Interval(*ends).ball
        raise OutOfReach("The level at which to clip could not be enclosed.")

    def _search(self, excess: Callable[[arb, float], arb], wanted: Callable[[arb], arb], moved: bool) -> arb:
        """Return a point near the level: Newton's method on the logarithm, held by bisection."""
        low, high, level, accuracy = ZERO, None, ZERO, ROUGH
        for _ in range(MOST_STEPS):
            found, goal = excess(level, accuracy), wanted(level)
            low, high = (level, high) if found > goal else (low, level) if found < goal else (low, high)
            tail = relatively(partial(self.tail, level), ROUGH, ONE, goal)
            slope = (tail - found) / found + (1 / (1 + (-level).exp()) if moved else 0)
            step = ((found / goal).log() / slope).mid()
            following = (level + step).mid()
            if high is None and not following < 4 * level.max(self.scale):
                following = (4 * level.max(self.scale)).mid()
                following = following if moved else min(following, arb(HIGHEST_ERASURE + 1))
            elif high is not None and not low < following < high:
                following = ((low + high) / 2).mid()
            if not moved and low > HIGHEST_ERASURE:
                return ZERO
            change = float(abs(following - level) / following) if following > 0 else 0.0
            if change < FINEST / 4 and accuracy <= FINEST:
                return following
            level, accuracy = following, min(max(change**2 / 16, FINEST / 16), accuracy)
        return level


def atom(weight: Weight, place: arb, mass: arb) -> Sum:
    """Return mass times the weight at any point of a ball. On the ball itself it would lose all digits."""
    value = weight.sum([ONE], [place.mid()]) * mass
    return Sum(value, weight.slope(Region.of(place)) * place.rad() * mass.abs_upper())


def _mass(cells: list[Cell], tolerance: arb) -> arb:
    return Sum.of(cell.integral(None, tolerance) for cell in cells).ball
