"""The worst-case error of the truncated classifier, which errs when its d - r smallest LLRs sum to at most 0.

Here r = 2k. Rank the readings by L, and let U be the mass that lies above the last one dropped. Then
P(U > u) = P(Bin(d, u) < r). Given U = u, the d - r readings that are kept are independent, and have the law
of L without its top mass u. So the error is E g(U), where g(u) is the chance that such a sum is at most 0.

A larger u makes the kept readings smaller, so g rises. Bounds on g at a few values of u, the *rungs*, put it
between two staircases, whose means bound the error. On a short step g is also close to its chord in the odds
u/(1 - u) (see `chords`), and the mean of a chord is a binomial tail too. The steps that leave the most doubt
are split until the bounds are close. For standard normal noise with c = 1, d = 10,000 and k = 20, they end at
0.574 ± 0.001.

A value of u is reached by its level t, as u = P(L > t). Where L has an atom, or is so nearly constant that
the level hardly matters, u is chosen instead, and its level is known to lie between those of its neighbours.

Guarantee: the interval holds the error, also when the steps run out.
"""

import math
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise

from flint import arb

from theory.kernel.balls import power
from theory.kernel.intervals import ONE, ZERO, Interval
from theory.l0.enclosures.chords import chord_error
from theory.l0.enclosures.labels import SMALLEST, Label, Labels, at_most
from theory.l0.enclosures.ratio_law import FINEST, ROUGH, relatively
from theory.l0.enclosures.sum_law import PROBABILITY, Goal, Total
from theory.l0.enclosures.summands import Summand

MOST_STEPS = 400
"""A limit on time. A smooth density needs 20 to 80."""


@dataclass(eq=False)
class Rung:
    """A mass u with its `level`, P(U > u) as `beyond`, and g(u) as `chance`, once that is worth finding."""

    level: arb
    u: arb
    beyond: Interval
    chance: Interval | None = None
    total: Total | None = None
    odds_excess: arb | None = None


def error(labels: Labels, k: int, width: float, target: arb | None = None) -> Interval:
    """Return bounds within `width` and a factor of 2 of each other, or else on one side of a target."""
    staircases = [Staircase(labels, label, 2 * k, width) for label in labels.each]
    while True:
        bounds = [staircase.bounds() for staircase in staircases]
        found = labels.average(bounds)
        goal = max(min(width, float(found.high) / 2), SMALLEST)
        if found.high - found.low <= goal or (
            target is not None and (found.high <= target or found.low > target)
        ):
            return found
        by_doubt = sorted(
            zip(bounds, staircases, strict=True), key=lambda pair: float(pair[0].low - pair[0].high)
        )
        if not any(staircase.refine(goal, float(found.high - found.low)) for _, staircase in by_doubt):
            return found


class Staircase:
    """One label's rungs, in the order of u."""

    def __init__(self, labels: Labels, label: Label, dropped: int, width: float) -> None:
        self._label, self._d, self._dropped, self._width = label, labels.d, dropped, width
        # With a small error and few readings, one reading's transform is small too, and needs more digits.
        self._accuracy = width / 256 * max(labels.smallness, SMALLEST) ** (1 / labels.d)
        self._goal = Goal(width / 4, 0.1, max(1e-6 * labels.smallness * width, SMALLEST / 4))
        self._chords: dict[tuple[Rung, Rung], tuple[Interval, arb]] = {}
        self._window = labels.window(label, width / 100)
        whole, law = self._window.summand, label.law
        self._deviation = law.scale * arb(labels.d).sqrt()
        self._rungs = [
            self._rung(whole.upper, law.infinite),
            Rung(whole.lower, ONE, Interval(ZERO, ZERO), PROBABILITY),
        ]
        if not law.infinite.is_zero():
            self._rungs.insert(0, self._rung(whole.upper, ZERO))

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
        if len(self._rungs) > MOST_STEPS or not sum(doubts.values()) > width / 4:
            return False
        chosen = [i for i, doubt in doubts.items() if doubt > worst / 2]
        # A list, so that every step is worked on. From the right, so that the places stay good.
        return any([self._improve(i, goal) for i in reversed(chosen)])  # noqa: C419

    def _step(self, left: Rung, right: Rung) -> tuple[Interval, arb]:
        """Return the share of the step's rise that the mean of g(U) takes, and a further error."""
        stair = Interval(right.beyond.low, left.beyond.high), ZERO
        if not (left.total and right.total and left.chance and right.chance):
            return stair
        if (left, right) not in self._chords:
            chance = left.beyond.high - right.beyond.low
            bend = chord_error(
                left.total, right.total, left.level.union(right.level), (right.u - left.u) / (1 - right.u)
            )
            self._chords[left, right] = stair
            if 2 * bend < right.chance.high - left.chance.low:
                share = (self._odds_excess(left) - self._odds_excess(right)) / (
                    _odds(right.u) - _odds(left.u)
                )
                self._chords[left, right] = stair[0] & Interval.of(share), (bend * chance).upper()
        return self._chords[left, right]

    def _odds_excess(self, rung: Rung) -> arb:
        """Return E (odds(U) - odds(u))+. Its slope in odds(u) is at most 1, which spares a cancellation."""
        d, r, u = self._d, self._dropped, rung.u.mid()
        if rung.odds_excess is None:
            with_one_more, beyond = (at_most(count, d, u, 10 + len(str(r)) // 2).ball for count in (r, r - 1))
            rung.odds_excess = (
                r * with_one_more / (d - r)
                - _odds(u) * beyond
                + arb(0, (_odds(rung.u) - _odds(u)).abs_upper())
            )
        return rung.odds_excess

    def _stairs(self) -> tuple[list[arb], list[arb]]:
        """Return rising bounds on g at every rung."""
        chances = [rung.chance or PROBABILITY for rung in self._rungs]
        highs = list(accumulate((chance.high for chance in reversed(chances)), min))
        return list(accumulate((chance.low for chance in chances), max)), highs[::-1]

    def _improve(self, i: int, goal: float) -> bool:
        """Find g at the ends of a step if that is worth it, and else split the step."""
        left, right = self._rungs[i : i + 2]
        width = self._width
        harmless = self._deviation * width
        is_short = self._d * (right.u - left.u) * abs(left.level).max(abs(right.level)) <= 2 * harmless
        due = [
            end
            for end in (left, right)
            if end.chance is None
            and (is_short or (end.beyond.high > goal / 64 and end.beyond.low < 1 - width / 64))
        ]
        middle = None if due else self._between(left, right)
        if middle:
            self._rungs.insert(i + 1, middle)
            return True
        due = due or [end for end in (left, right) if end.chance is None]
        for end in due:
            end.chance = self._chance(end)
        return bool(due)

    def _between(self, left: Rung, right: Rung) -> Rung | None:
        law, width, levels = self._label.law, self._width, left.level.union(right.level)
        size = abs(levels).upper()
        harmless = (self._deviation * width / (128 * (self._dropped + 10))).min(size / 64).max(FINEST * size)
        if right.u.overlaps(law.infinite) or levels.rad() <= harmless:
            centre, spread = arb(self._dropped) / self._d, arb(self._dropped).sqrt() / self._d
            u = centre + _halfway(left.u.upper() - centre, right.u.lower() - centre, spread)
            return self._rung(levels, u.mid()) if left.u < u.mid() < right.u else None
        level = _halfway(left.level, right.level, law.scale)
        floor = arb(self._accuracy) / self._d
        guess = relatively(partial(law.tail, level), ROUGH, right.u, floor).abs_upper()
        accuracy = max(self._accuracy, FINEST)
        return self._rung(level, relatively(partial(law.tail, level), accuracy, guess, floor))

    def _rung(self, level: arb, u: arb) -> Rung:
        return Rung(level, u, at_most(self._dropped - 1, self._d, u))

    def _chance(self, rung: Rung) -> Interval:
        law, kept, window = self._label.law, self._d - self._dropped, self._window
        goal = self._goal
        if rung.u.upper() <= law.infinite.upper() and rung.level.contains(window.summand.upper):
            finite = Interval.of(power(window.summand.mass / (1 - rung.u), kept)) & PROBABILITY
            return finite * Total(window.summand, kept, ZERO, goal, tie=self._label.tie).chance()
        upper = min(rung.level.upper(), window.summand.upper)
        excess = law.excess(upper, self._deviation.min(ONE) * self._accuracy / self._d * upper.exp())
        defect = window.other_excess - (-upper).exp() * excess
        summand = Summand(law, window.summand.lower, upper, defect, ((rung.level, -rung.u),), 1 - rung.u)
        rung.total = Total(summand, kept, ZERO, goal, tie=self._label.tie, guides=self._guides(rung))
        return rung.total.chance()

    def _guides(self, rung: Rung) -> tuple[Total, Total] | None:
        """Return the nearest sums on either side that stand on their own, if they are near."""
        place = self._rungs.index(rung)
        sides = reversed(self._rungs[:place]), self._rungs[place + 1 :]
        larger, smaller = (
            next((r.total for r in side if r.total and not r.total.guides), None) for side in sides
        )
        return (larger, smaller) if larger and smaller and larger.is_near(smaller) else None


def _odds(u: arb) -> arb:
    return u / (1 - u)


def _halfway(first: arb, second: arb, unit: arb) -> arb:
    """Return a point between two: halfway if they are within a few units of 0, and geometrically beyond."""
    return (unit * (((first / unit).asinh() + (second / unit).asinh()) / 2).sinh()).mid()


def width_at(d: int) -> float:
    """Return the width to aim at. The doubt in U falls about as d^(-1/4), so this takes ever fewer steps."""
    return 4e-3 * min(math.pow(100 / d, 0.2), 1)
