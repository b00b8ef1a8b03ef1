"""The chance that Y, an offset plus n independent summands, is not positive.

Write M(r) = E exp(r Y). Four bounds are tried, the cheapest first, until one is narrow enough: the range of
Y, Chernoff's, Berry and Esseen's, and an inversion of M.

**The inversion.** Take a period T, the step h = 2 pi/T, a tilt theta >= 0, and G(x) = P(Y <= x). Poisson's
summation formula at the rates r = -theta + i (j + 1/2) h gives

    sum over all m of (-1)^m exp(-theta m T) G(m T) = (h/pi) sum over j >= 0 of Re M(r)/(-r).

The term m = 0 is wanted. Those with m > 0 sum to -1/(1 + exp(theta T)) but for P(Y > T), and those with m < 0
are small, both by Chernoff's bound. A tilt at the saddle point makes all errors relative to a tiny chance.

**The terms left out** are bounded by `envelope`. For the outcomes that it shows to have a density, it
bounds them one by one. The other outcomes cost at most their chance times the largest partial sum.

**The soft form** is E min(1, exp(-Y)), which for a sum of LLRs is twice the Bayes error. It is the chance
that Y is under an independent exponential, so the terms are divided by 1 + r. With theta = 1/2 they fall like
1/tau^2 whatever the law, and the terms with m < 0 sum to -M(-1)/(1 + exp(T/2)) but for a Chernoff bound.

For standard normal noise with c = 10, the soft form gives the Bayes error 7.61985e-24.

Guarantee: the interval holds the chance, whatever part of a tie counts. It need not be as narrow as was
asked.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

from flint import acb, arb

from numerics.estimates import OutOfReach
from theory.kernel.balls import power
from theory.kernel.intervals import ONE, ZERO, Interval
from theory.l0.enclosures.envelope import Decay, shortest
from theory.l0.enclosures.summands import Summand
from theory.l0.enclosures.weights import Waves

PROBABILITY = Interval(ZERO, ONE)
BERRY_ESSEEN = "0.4748"
"""For independent terms of one law (Shevtsova, arXiv:1111.6554, 2011; not consulted)."""
FAR = 2.5
"""From this many deviations between the mean and 0, the tilt is worth its search."""
COUNTS = (4, 6, 9, 12, 16, 20, 25, 36, 49, 64, 81, 121, 169, 256, 400, 625, 900, 1296, 1849)
"""The lengths of series to choose from. They are few, so that different sums share integrals."""
RUNGS = 4
"""Steps and rates are rounded to this many values in an octave, for the same reason."""


class Goal(NamedTuple):
    """The width to aim at: `absolute`, and `relative` of a small chance, but never under `floor`."""

    absolute: float
    relative: float
    floor: float
    terms: int = 625

    def at(self, chance: float) -> float:
        return max(min(self.absolute, self.relative * chance), self.floor)

    def is_met(self, found: Interval) -> bool:
        return bool(found.high - found.low <= self.at(float(found.high)))


@dataclass(frozen=True, eq=False)
class Total:
    """Y. `tie` is the part of P(Y = 0) that counts.

    `guides` are two sums whose summands are stochastically larger and smaller than this one. If they are
    near, their transforms at real rates stand in for its own, which saves most of the work.
    """

    summand: Summand
    n: int
    offset: arb
    goal: Goal
    soft: bool = False
    tie: float = 0.5
    guides: "tuple[Total, Total] | None" = None

    def chance(self) -> Interval:
        found = PROBABILITY
        # What was found before the work ran out still holds.
        with suppress(OutOfReach):
            for bounds in self._bounds():
                found &= bounds
                if self.goal.is_met(found):
                    return found
            found &= self._inverted(float(found.high - found.low))
        return found

    def _bounds(self) -> Iterator[Interval]:
        yield self._by_range()
        if not (self.deviation > 0 and math.isfinite(self._score)):
            return
        if self._score < -FAR:
            yield Interval(1 - self._moment(self._saddle), ONE)
        yield Interval(ZERO, self._moment(-self._tilt))
        yield self._normal()

    def _by_range(self) -> Interval:
        span = self.summand.span * arb(self.n) + self.offset
        if self.soft:
            return Interval((-max(span.high, ZERO)).exp(), (-max(span.low, ZERO)).exp())
        below = ONE if span.high < 0 else arb(self.tie) if span.high <= 0 else ZERO
        return Interval(below, ZERO if span.low > 0 else arb(self.tie) if span.low >= 0 else ONE)

    def _gaussian(self, accuracy: float) -> tuple[arb, arb]:
        """Return the mean and the variance of a summand."""
        square = self.summand.moment(2, accuracy)
        mean = self.summand.mean(accuracy * (square.abs_upper() / self.n).sqrt())
        return mean, square - mean * mean

    @cached_property
    def moments(self) -> tuple[arb, arb]:
        """The mean and the variance of a summand to a few digits, or those of its larger guide."""
        return self.guides[0].moments if self.guides else self._gaussian(2.0**-6)

    @cached_property
    def deviation(self) -> float:
        return float((self.n * self.moments[1].abs_upper()).sqrt())

    @cached_property
    def _score(self) -> float:
        return float(self.n * self.moments[0] + self.offset) / self.deviation

    def _normal(self) -> Interval:
        """Return Berry and Esseen's bounds. They hold at every point, and so for the soft form too."""
        if self.n < 30 or (self.guides and self.n * self.goal.absolute**2 < 1):
            return PROBABILITY
        mean, variance = self._gaussian(min(max(self.goal.absolute, self.n**-0.5) / 16, 2.0**-6))
        cube = (self.summand.moment(2, 2.0**-6) * self.summand.moment(4, 2.0**-4)).abs_upper().sqrt()
        deviation, centre = (self.n * variance).sqrt(), self.n * mean + self.offset
        error = arb(BERRY_ESSEEN) * self.n * ((cube.root(3) + mean.abs_upper()) / deviation) ** 3
        value = _normal_tail(centre / deviation)
        if self.soft:
            value += (deviation**2 / 2 - centre).exp() * _normal_tail(deviation - centre / deviation)
        return Interval(value - error, value + error)

    def _moment(self, rate: float) -> arb:
        """Return an upper bound on M(rate)."""
        return (self._transform(rate).log() * self.n + rate * self.offset).upper().exp()

    def _transform(self, rate: float) -> arb:
        """Return an upper bound on a summand's transform."""
        if self.guides:
            return self.guides[rate < 0]._transform(rate)
        if rate not in self._transforms:
            self._transforms[rate] = self.summand.transform(rate, 0.05 / self.n).abs_upper()
        return self._transforms[rate]

    @cached_property
    def _transforms(self) -> dict[float, arb]:
        return {0.0: ONE}

    def is_near(self, other: "Total") -> bool:
        """Say whether the two are alike enough to guide the sums between them."""
        with suppress(OutOfReach, ZeroDivisionError):
            far = max(abs(self._score), FAR)
            return abs(self._score - other._score) * far < 2 and other.deviation > self.deviation / 1.5
        return False

    def _steepest(self, side: int) -> float:
        """Return the largest useful rate. Beyond it, the transform is ruled by the rarest values."""
        span = self.summand.span
        end = float(span.high if side > 0 else -span.low)
        return math.log(100 * self.n / self.goal.absolute) / end if end > 0 else math.inf

    @cached_property
    def _saddle(self) -> float:
        """Return about the rate at which M is least."""
        side = -1 if self._score > 0 else 1
        # Next to 1 only the first digits count, and next to 0 those of a tiny chance.
        enough = self.goal.absolute / 4 if side > 0 else self.goal.floor / 4
        most = min(self._steepest(side), 1e3 * abs(self._score) / self.deviation) + (side < 0)
        rung = _rung(min(abs(self._score) / self.deviation, most))
        for way in (-1, 1):
            while _rate(rung + way) <= most and (
                2 * self._moment(side * _rate(rung + way)) < self._moment(side * _rate(rung)) > enough
            ):
                rung += way
        return side * _rate(rung)

    @cached_property
    def _tilt(self) -> float:
        return 0.5 if self.soft else -self._saddle if self._score > FAR else 0.0

    def _aliases(self, side: int, width: float) -> tuple[float, float]:
        """Return a short period at which Chernoff's bound on one side is under `width`, and its rate."""
        pole = 0.0 if side > 0 else -1.0 if self.soft else -self._tilt

        def period(rate: float) -> float:
            found = float((self._moment(rate) / width).log()) / abs(rate + self._tilt)
            return found if math.isfinite(found) else math.inf

        depth = math.log(2 + float(self._moment(-self._tilt)) / width)
        first = _rung(min(math.sqrt(2 * depth) / self.deviation, self._steepest(side)))
        best = (period(pole), pole) if pole + self._tilt else (math.inf, pole)
        last = math.inf
        for rung in range(first, first - 8 * RUNGS, -RUNGS // 2):
            found = period(rate := pole + side * _rate(rung))
            best = min(best, (found, rate))
            if found > 0.9 * last:
                break
            last = found
        return best

    def _inverted(self, known: float) -> Interval:
        """Return the bounds of the series, unless they would be wider than `known`."""
        if not (self.deviation > 0 and math.isfinite(self._score)):
            return PROBABILITY
        tilt, height = self._tilt, self._moment(-self._tilt)
        width = self.goal.at(float(height) / (1 + 3 * tilt * self.deviation))
        for _ in range(2):
            (right, up), (left, down) = (self._aliases(side, width / 16) for side in (1, -1))
            if not math.isfinite(period := max(right, left, self.deviation)):
                return PROBABILITY
            step = rounded_rate(2 * math.pi / period)
            waves, rest = self._series(step, width / 4 / float(height), self.goal.terms)
            if not 2 * rest * height > 4 * width:
                break
            # The series is too short for this width, and a looser one allows longer steps.
            width = float(rest * height)
        if not 2 * rest * height < known:
            return PROBABILITY
        tolerance = self._transform(-tilt) * (width / 16 / height / self.n)
        total = ZERO
        for rate, value in zip(waves.rates(), self.summand.spectrum(waves, tolerance), strict=True):
            term = _power(value, self.n) * (rate * self.offset).exp() / -rate
            total += (term / (1 + rate) if self.soft else term).real
        period_ = 2 * arb.pi() / step
        ends = 1 + (power(1 - self.summand.defect, self.n) * (-self.offset).exp() if self.soft else 0)
        value = total * step / arb.pi() + ends / (1 + (tilt * period_).exp())
        error = rest * height + sum(
            self._moment(r) / (abs(r + arb(tilt)) * period_).expm1() for r in (up, down)
        )
        return Interval(value - error, value + error)

    def _series(self, step: float, width: float, most: int) -> tuple[Waves, arb]:
        """Choose the terms, and bound those left out, as a share of M(-tilt)."""
        summand, tilt = self.summand, self._tilt
        decay = Decay.of(
            summand, tilt, self.n, self._transform(-tilt) * summand.mass.abs_upper(), self.goal.absolute
        )
        counts = [count for count in COUNTS if count <= most]
        if self.soft:
            count = shortest(counts, width, partial(decay.soft_rest, step))
            return Waves(tilt, step, count), decay.soft_rest(step, count)
        count = shortest(counts, width, lambda count: decay.modulus(count * step))
        # A partial sum is at most the sum of the moduli of its terms. With no tilt it is that of a square
        # wave, and so at most 2/pi.
        rough = decay.rough * (1 + (2 + arb(count).log()) / arb.pi() if tilt else 0.5 + 2 / arb.pi())
        return Waves(tilt, step, count), rough + decay.smooth_rest(count * step, rough + width)


def rounded_rate(rate: float) -> float:
    return _rate(_rung(rate))


def _rung(rate: float) -> int:
    if not 0 < rate < math.inf:
        raise OutOfReach("The law of the sum is not known well enough to choose a rate.")
    mantissa, exponent = math.frexp(rate)
    return RUNGS * (exponent - 2) + math.floor(2 * RUNGS * mantissa)


def _rate(rung: int) -> float:
    return math.ldexp(RUNGS + rung % RUNGS, rung // RUNGS) / RUNGS


def _normal_tail(x: arb) -> arb:
    return (x / arb(2).sqrt()).erfc() / 2


def _power(value: acb, n: int) -> acb:
    found = value**n
    size = power(value.abs_upper(), n).upper()
    return found if found.rad() < size else acb(arb(0, size), arb(0, size))
