"""The chance that an offset and the d - r smallest of d LLRs sum to at most 0.

With r = 2k and no offset, that is the worst-case error of the truncated classifier. Rank the readings by L,
and let U be the mass that lies above the last one dropped. Then P(U > u) = P(Bin(d, u) < r). Given U = u, the
d - r readings that are kept are independent, and have the law of L without its top mass u. So the error is E
g(U), where g(u) is the chance that such a sum is at most 0.

A larger u makes the kept readings smaller, so g rises. Bounds on g at a few values of u, the *rungs*, put it
between two staircases, whose means bound the error. On a short step g is also close to its chord in the odds
u/(1 - u) (see `chords`), and the mean of a chord is a binomial tail too. The steps that leave the most doubt
are split until the bounds are close. For standard normal noise with c = 1, d = 10,000 and k = 20, they end at
0.574 ± 0.001.

A value of u is reached by its level t, as u = P(L > t). Where L has an atom, or is so nearly constant that
the level hardly matters, u is chosen instead, and its level is known to lie between those of its neighbours.

Guarantee: the interval holds the error, also when the steps run out.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import accumulate, pairwise
from typing import NamedTuple

from flint import arb

from theory.kernel.balls import power
from theory.kernel.intervals import ONE, ZERO, Interval
from theory.l0.enclosures.chords import chord_error
from theory.l0.enclosures.grids import Grid
from theory.l0.enclosures.labels import SMALLEST, Labels, Window, at_most, average
from theory.l0.enclosures.ratio_law import FINEST, ROUGH, relatively
from theory.l0.enclosures.sum_law import PROBABILITY, Goal, Total
from theory.l0.enclosures.summands import Summand

MOST_STEPS = 400
"""A limit on time. A smooth density needs 20 to 80."""
GRID_STEPS, MOST_ON_GRID, ROUGH_CHANCE = 256, 100, 0.02
"""Where the inversion leaves g rougher than this, a grid of so many steps does better, up to this d."""
STEP_RATIO = 100
"""About the most by which P(U > u) falls over one step, once the steps are short enough."""
STRIDE = 1e-8
"""How far under the present bound the next rung may lie. Found to work."""
FEWEST_KEPT, FEW_TERMS = 8, 121
"""With fewer readings kept, even the longest series is too short, so little time is spent on one."""


class Step(NamedTuple):
    """The mean of g(U) takes a `share` of the rise of g over a step, and errs by a further `bend`."""

    share: Interval
    bend: arb


@dataclass(eq=False)
class Rung:
    """A mass u with its `level`, P(U > u) as `beyond`, and g(u) as `chance`, once that is worth finding."""

    level: arb
    u: arb
    beyond: Interval
    chance: Interval | None = None
    is_chosen: bool = False
    total: Total | None = None
    odds_excess: arb | None = None


def settle(staircases: list["Staircase"], width: float, target: arb | None = None) -> Interval:
    """Return bounds on the mean over the labels, within `width` and a factor of 2 of each other.

    With a target, it is enough that they lie on one side of it.
    """
    while True:
        bounds = {staircase: staircase.bounds() for staircase in staircases}
        found = average(list(bounds.values()))
        goal, reached = max(min(width, float(found.high) / 2), SMALLEST), float(found.high - found.low)
        if reached <= goal or (target is not None and (found.high <= target or found.low > target)):
            return found
        widest_first = sorted(staircases, key=lambda each: float(bounds[each].low - bounds[each].high))
        if not any(staircase.refine(goal, reached) for staircase in widest_first):
            return found


class Staircase:
    """One label's rungs, in the order of u. The LLRs are clipped to a `window`, and r of them `dropped`."""

    def __init__(
        self, labels: Labels, tie: float, window: Window, dropped: int, offset: arb, width: float
    ) -> None:
        self._d, self._window, self._dropped, self._width = labels.d, window, dropped, width
        whole, self._law = window.summand, window.summand.law
        goal = Goal(width / 4, 0.1, max(1e-6 * labels.smallness * width, SMALLEST / 4))
        self._goal = goal if labels.d - dropped >= FEWEST_KEPT else goal._replace(terms=FEW_TERMS)
        self._total = partial(Total, n=labels.d - dropped, offset=offset, goal=self._goal, tie=tie)
        # With a small error and few readings, one reading's transform is small too, and needs more digits.
        self._accuracy = width / 256 * max(labels.smallness, SMALLEST) ** (1 / labels.d)
        self._deviation = self._law.scale.min(whole.span.abs_upper()) * arb(labels.d).sqrt()
        self._smallness = labels.smallness
        self._chords: dict[tuple[Rung, Rung], Step] = {}
        tops = [ZERO] if window.infinite.is_zero() else [ZERO, window.infinite]
        self._rungs = [self._rung(whole.upper, u) for u in tops]
        self._rungs.append(Rung(whole.lower, ONE, Interval(ZERO, ZERO), PROBABILITY))

    def bounds(self) -> Interval:
        lows, highs = self._stairs()
        found = Interval(lows[0] - self._window.lost, highs[0] + self._window.lost)
        for i, ends in enumerate(pairwise(self._rungs)):
            share, bend = self._step(*ends)
            found += Interval(
                (lows[i + 1] - lows[i]) * share.low - bend, (highs[i + 1] - highs[i]) * share.high + bend
            )
        return found & PROBABILITY

    def refine(self, goal: float, width: float) -> bool:
        """Work on the steps with the most doubt. Return False if little of the present `width` is in them."""
        lows, highs = ([float(x) for x in stairs] for stairs in self._stairs())
        doubts = {}
        for i, (left, right) in enumerate(pairwise(self._rungs)):
            share, bend = self._step(left, right)
            # No new rung removes the doubt that its neighbours have about themselves.
            own = [float(end.chance.high - end.chance.low) if end.chance else 0.0 for end in (left, right)]
            rise = highs[i + 1] - lows[i] - (min(own) if right.u != 1 else 0.0)
            doubts[i] = float(share.high - share.low) * rise + 2 * float(bend)
        worst = max(doubts.values())
        if self._smallness < goal:
            # On the way down to a tiny error, rungs a little beyond the present bound would be idle.
            goal = min(goal, max(float(self.bounds().low), goal * STRIDE, self._smallness, SMALLEST))
        if len(self._rungs) > MOST_STEPS or not sum(doubts.values()) > width / 4:
            return False
        chosen = [i for i, doubt in doubts.items() if doubt > worst / 2]
        # A list, so that every step is worked on. From the right, so that the places stay good.
        return any([self._improve(i, goal) for i in reversed(chosen)])  # noqa: C419

    def _step(self, left: Rung, right: Rung) -> Step:
        stair = Step(Interval(right.beyond.low, left.beyond.high), ZERO)
        if not (left.total and right.total and left.chance and right.chance):
            return stair
        if (left, right) not in self._chords:
            strip, share = left.level.union(right.level), (right.u - left.u) / (1 - right.u)
            bend = chord_error(left.total, right.total, strip, share)
            is_straight = 2 * bend < right.chance.high - left.chance.low
            self._chords[left, right] = self._chord(left, right, stair.share, bend) if is_straight else stair
        return self._chords[left, right]

    def _chord(self, left: Rung, right: Rung, beyond: Interval, bend: arb) -> Step:
        """The share is how far along the step U is on average, in odds. The bend counts only on the step."""
        along = (self._odds_excess(left) - self._odds_excess(right)) / (_odds(right.u) - _odds(left.u))
        return Step(beyond & Interval.of(along), (bend * (beyond.high - beyond.low)).upper())

    def _odds_excess(self, rung: Rung) -> arb:
        """Return E (odds(U) - odds(u))+. Its slope in odds(u) is at most 1, which spares a cancellation."""
        d, r, u = self._d, self._dropped, rung.u.mid()
        if rung.odds_excess is None:
            # The two terms cancel to a share of about 1/sqrt(r).
            with_one_more, beyond = (at_most(count, d, u, 10 + len(str(r)) // 2).ball for count in (r, r - 1))
            doubt = (_odds(rung.u) - _odds(u)).abs_upper()
            rung.odds_excess = r * with_one_more / (d - r) - _odds(u) * beyond + arb(0, doubt)
        return rung.odds_excess

    def _stairs(self) -> tuple[list[arb], list[arb]]:
        """Return rising bounds on g at every rung."""
        chances = [rung.chance or PROBABILITY for rung in self._rungs]
        highs = list(accumulate((chance.high for chance in reversed(chances)), min))
        return list(accumulate((chance.low for chance in chances), max)), highs[::-1]

    def _improve(self, i: int, goal: float) -> bool:
        """Find g at the ends of a step if that is worth it, and else split the step."""
        left, right = self._rungs[i : i + 2]
        shift = self._d * (right.u - left.u) * abs(left.level).max(abs(right.level))
        is_short = shift <= 2 * self._deviation * self._width
        unknown = [end for end in (left, right) if end.chance is None]
        # A rung that U is sure to pass, or sure not to, only marks the way to those that matter.
        due = [
            end
            for end in unknown
            if is_short or (end.beyond.high > goal / 64 and end.beyond.low < 1 - self._width / 64)
        ]
        middle = None if due else self._between(left, right)
        if middle:
            self._rungs.insert(i + 1, middle)
            return True
        for end in due or unknown:
            end.chance = self._chance(end)
        return bool(unknown)

    def _between(self, left: Rung, right: Rung) -> Rung | None:
        law, levels = self._law, left.level.union(right.level)
        level, size = _halfway(left.level, right.level, law.scale), abs(levels).upper()
        # A doubt in the level moves the sum by about r times as much.
        harmless = (
            (self._deviation * self._width / (128 * (self._dropped + 10))).min(size / 64).max(FINEST * size)
        )
        # Beside a rung whose u was chosen, a new level might give a u that is out of order.
        if (
            left.is_chosen
            or right.is_chosen
            or levels.rad() <= harmless
            or not right.level < level < left.level
        ):
            centre, spread = arb(self._dropped) / self._d, arb(self._dropped).sqrt() / self._d
            u = (centre + _halfway(left.u.upper() - centre, right.u.lower() - centre, spread)).mid()
            return replace(self._rung(levels, u), is_chosen=True) if left.u < u < right.u else None
        tail, floor = partial(law.tail, level), arb(self._accuracy) / self._d
        guess = relatively(tail, ROUGH, right.u, floor).abs_upper()
        return self._rung(level, relatively(tail, max(self._accuracy, FINEST), guess, floor))

    def _rung(self, level: arb, u: arb) -> Rung:
        return Rung(level, u, at_most(self._dropped - 1, self._d, u))

    def _chance(self, rung: Rung) -> Interval:
        whole = self._window.summand
        if rung.u is self._window.infinite or rung.u <= self._window.infinite:
            # What is kept may still be infinite, and then there is no error.
            finite = Interval.of(power(whole.mass / (1 - rung.u), self._d - self._dropped)) & PROBABILITY
            return finite * self._total(whole).chance()
        upper, defect = whole.upper, whole.clipped_defect
        if rung.level.upper() < upper:
            upper = rung.level.upper()
            tolerance = self._deviation.min(ONE) * self._accuracy / self._d * upper.exp()
            defect = self._window.other_excess - (-upper).exp() * self._law.excess(upper, tolerance)
        summand = Summand(self._law, whole.lower, upper, defect, ((rung.level, -rung.u),), 1 - rung.u)
        # Where U seldom comes, g counts for little.
        weight = min(max(float(rung.beyond.high) * STEP_RATIO, self._goal.floor / self._goal.absolute), 1)
        goal = self._goal._replace(floor=self._goal.floor / weight)
        rung.total = self._total(summand, goal=goal, guides=self._guides(rung))
        found = rung.total.chance()
        if found.high - found.low > ROUGH_CHANCE and self._d <= MOST_ON_GRID:
            n = rung.total.n
            found &= self._grid.chance(n, self._grid.place(-rung.total.offset, n), rung.total.tie, rung.u)
        return found

    @cached_property
    def _grid(self) -> Grid:
        return Grid(self._window.summand, GRID_STEPS, self._d, ONE)

    def _guides(self, rung: Rung) -> tuple[Total, Total] | None:
        """Return the nearest sums on either side that stand on their own, if they are near."""
        place = self._rungs.index(rung)
        own = [each.total if each.total and not each.total.guides else None for each in self._rungs]
        larger, smaller = (next(filter(None, side), None) for side in (own[place::-1], own[place:]))
        return (larger, smaller) if larger and smaller and larger.is_near(smaller) else None


def _odds(u: arb) -> arb:
    return u / (1 - u)


def _halfway(first: arb, second: arb, unit: arb) -> arb:
    """Return a point between two: halfway if they are within a few units of 0, and geometrically beyond."""
    return (unit * (((first / unit).asinh() + (second / unit).asinh()) / 2).sinh()).mid()
