"""A bound on the characteristic function of L that falls with the frequency.

Where L takes a value, its density is at least q/|L'|. So a staircase lies under that density, and its
horizontal slices are uniform laws, of masses a and widths w. The transform of a uniform law is sin(x)/x at
x = tau w/2, and |sin(x)/x| <= (1 + x^2/3)^(-1/2). The rest of the law has a transform no larger than its
mass. So at the frequency tau the modulus falls short of the whole mass by at least

    loss(tau) = sum of a (1 - (1 + tau^2 w^2/12)^(-1/2)).

The same holds for the law weighted by exp(-tilt L). For logistic noise and a small shift, L is nearly
uniform, and one slice holds most of the mass.

Guarantee: `loss` is a lower bound, for any law that agrees with L's between the two levels.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

from flint import arb, ctx

from theory.kernel.balls import magnitude, power
from theory.kernel.intervals import ONE, ZERO, Interval, shifted
from theory.l0.enclosures.cells import Arc, Cell
from theory.l0.enclosures.patches import SEARCH_BITS
from theory.l0.enclosures.ratio_law import RatioLaw
from theory.l0.enclosures.summands import Summand

SHORTEST = 2.0**-12
"""Of a stair, in a patch of length 2. It ends the halving where interval arithmetic is poor."""


class Stair(NamedTuple):
    """L runs from `start` to `end`, and has at least this density at every value between."""

    start: arb
    end: arb
    height: arb


class Envelope:
    """A cell with less than the tilted mass `light` is left out, and a stair may leave out as much."""

    def __init__(self, law: RatioLaw, band: Interval, tilt: float, light: arb) -> None:
        self._band, self._tilt, self._light, self._scale = band, tilt, light, law.scale
        masses: dict[int, arb] = defaultdict(arb)
        for run in _runs(self._along(law)):
            for width, height in _slices(run):
                # The loss is concave in w^2, so it only falls if a slice is shared out between powers of 2.
                key, mass = magnitude(width) - 1, width * height
                larger = Interval.of(((width * arb(2) ** -key) ** 2 - 1) / 3 * mass).low
                masses[key] += mass - larger
                masses[key + 1] += larger
        self._slices = [(mass * law.normaliser, arb(4) ** key / 12) for key, mass in masses.items()]
        self.mass = sum((mass for mass, _ in self._slices), ZERO)
        self.steepness = sum((mass / variance.sqrt() for mass, variance in self._slices), ZERO)
        """mass - loss(tau) is at most this over tau."""
        self.loss = cache(self._loss)

    def _loss(self, frequency: float) -> arb:
        square = arb(frequency) ** 2
        return sum((mass * (1 - (1 + square * variance).rsqrt()) for mass, variance in self._slices), ZERO)

    def _along(self, law: RatioLaw) -> Iterator[Stair | None]:
        """Yield the stairs from left to right, and None wherever L may jump or a stretch is left out."""
        previous = None
        for root in law.cells:
            chart = root.formulas.part.chart
            if chart.pieces != previous:
                yield None
            previous, stairs = chart.pieces, list(self._within([root]))
            if chart.direction < 0:
                stairs = [stair and Stair(stair.end, stair.start, stair.height) for stair in reversed(stairs)]
            yield from stairs

    def _within(self, cells: Iterable[Cell]) -> Iterator[Stair | None]:
        low, high = self._band.low, self._band.high
        for cell in cells:
            span = cell.span
            tilted = cell.most * (-self._tilt * max(span.low, low)).exp()
            if span.low >= high or span.high <= low or cell.is_flat or tilted < self._light:
                yield None
            elif isinstance(cell, Arc) and cell.is_tame and low <= span.low and span.high <= high:
                yield from cell.remembered((self._tilt, self._light), partial(self._on_arc, cell))
            else:
                yield from self._within(cell.parts(high if span.high > high else low))

    def _on_arc(self, cell: Arc) -> list[Stair]:
        """Halve the arc until no stair leaves out much of the mass, or of the variance."""
        ratio, jacobian, disc = cell.patch.ratio, cell.patch.jacobian, cell.disc

        def edge(x: arb) -> tuple[arb, arb]:
            return x, ratio.polynomial(x) + arb(0, ratio.error)

        with ctx.workprec(SEARCH_BITS):
            slope = shifted(ratio.slope, disc.centre)
            stairs, (left, start), pending = [], edge(cell.low), [edge(cell.high)]
            while pending:
                right, end = pending[-1]
                x, values = left.union(right), start.union(end)
                logarithm = disc.exponent(x - disc.centre) - self._tilt * values
                stretch, steepest = jacobian(x), slope(x - disc.centre).abs_upper() + ratio.slope_error
                height = Interval.of(logarithm.lower().exp() * stretch.lower() / steepest).low
                left_out = logarithm.upper().exp() * stretch.upper() * (right - left) - height * abs(
                    end - start
                )
                importance = (1 + values.abs_lower() / self._scale).min(arb(8))
                if left_out * importance > self._light and right - left > SHORTEST:
                    pending.append(edge(x.mid()))
                else:
                    stairs.append(Stair(start, end, height))
                    left, start = pending.pop()
        return stairs


@dataclass(frozen=True)
class Decay:
    """How the transform of a sum of n summands falls. `whole` is at least the tilted mass of one.

    A summand is with some chance drawn from one of the uniform laws. The outcomes that use none have the
    chance `rough`. The others have a density, whose transform is at most `modulus` less `rough`.
    """

    envelope: Envelope
    n: int
    whole: arb

    @staticmethod
    def of(summand: Summand, tilt: float, n: int, whole: arb, width: float) -> "Decay":
        # The slices may miss a share of the mass whose n-th power is under the width. With m stairs they miss
        # about 1/m, and each stair 1/m^2.
        light = magnitude(whole * 0.7) + math.floor(2 * math.log2(width) / max(n, 10)) - 6
        band = summand.untouched
        ends = -_rounded_down(-float(band.low)), _rounded_down(float(band.high))
        for finer in range(light, light - 16, -4):
            envelope = summand.law.remembered(_envelope, *ends, tilt, finer)
            # Where atoms hold most of the mass, the stairs are measured against the little that is left.
            if envelope.mass > arb(2) ** (finer + 5) or n * arb(2) ** finer < whole / 8:
                break
        return Decay(envelope, n, whole)

    @property
    def rough(self) -> arb:
        return power(1 - self.envelope.mass / self.whole, self.n)

    def modulus(self, frequency: float, fewer: int = 0) -> arb:
        return power(1 - self.envelope.loss(frequency) / self.whole, self.n - fewer)

    def soft_rest(self, step: float, count: int) -> arb:
        """Bound the sum of the modulus times step/(pi tau^2), over tau = (j + 1/2) step from j = count on."""
        starts = [count * quarters // 4 for quarters in (4, 5, 6, 8, 12)]
        # On each block the modulus is at most its first value, and 1/tau^2 is convex, so under its integral.
        blocks = pairwise([*(ONE / start for start in starts), ZERO])
        parts = (self.modulus(start * step) * (a - b) for start, (a, b) in zip(starts, blocks, strict=True))
        return sum(parts, ZERO) / (arb.pi() * step)

    def smooth_rest(self, frequency: float, small: arb) -> arb:
        """Bound the integral of the smooth part over pi tau, and its midpoint sums, from a frequency on.

        On each octave the transform is at most its first bound, and 1/tau is convex. Octaves are added until
        the rest is `small`.
        """
        total, factor = ZERO, self.n * self.envelope.steepness / (self.whole * arb.pi())
        while (beyond := factor * self.modulus(frequency, 1) / frequency) > (total + small) / 4:
            total += (self.modulus(frequency) - self.rough) * arb.const_log2() / arb.pi()
            frequency *= 2
        return total + beyond


def shortest(counts: list[int], width: float, rest: Callable[[int], arb]) -> int:
    """Return the fewest terms after which the rest is under `width`, or hardly falls any more."""
    enough = max(arb(width), 1.5 * rest(counts[-1]).upper())
    return next((count for count in counts if rest(count) <= enough), counts[-1])


def _envelope(law: RatioLaw, low: float, high: float, tilt: float, light: int) -> Envelope:
    return Envelope(law, Interval(arb(low), arb(high)), tilt, arb(2) ** light)


def _rounded_down(level: float) -> float:
    """Return a number of four bits that is surely under the level. Near levels then share an envelope."""
    mantissa, exponent = math.frexp(level)
    return math.ldexp(math.floor(16 * mantissa - 1e-9), exponent - 4) if level else 0.0


def _runs(stairs: Iterable[Stair | None]) -> Iterator[list[Stair]]:
    """Yield the unbroken stretches on which L keeps one direction."""
    run: list[Stair] = []
    for stair in stairs:
        if run and not (stair and _rises(stair) == _rises(run[-1])):
            yield run
            run = []
        if stair:
            run.append(stair)
    yield run


def _rises(stair: Stair) -> bool:
    return bool(stair.end.mid() > stair.start.mid())


def _slices(run: list[Stair]) -> Iterator[tuple[arb, arb]]:
    """Yield the width and the thickness of each horizontal slice of a staircase, from the top down."""
    open_: list[tuple[arb, arb]] = []
    for start, _, height in [*run, Stair(run[-1].end, ZERO, ZERO)] if run else ():
        left, height = start, max(height, ZERO)
        while open_ and open_[-1][1] > height:
            left, top = open_.pop()
            bottom = max(height, open_[-1][1]) if open_ else height
            if (width := (start - left).abs_lower()) > 0:
                yield width, top - bottom
        open_.append((left, height))
