"""The worst-case error of the classifier that sums F = clip(L, A, B), with Huber's levels A < 0 < B.

The worst attack turns the k largest values of F into A. If N >= k of them equal B, the classifier therefore
errs exactly when

    sum of F <= k (B - A),

and if N < k that is still necessary. It is then enough that the d - N other values sum to less than
-k A (d - N)/(d - k), since the largest of them are at least their mean. So the error is one chance of a sum,
less a doubt that matters only at a small d.

Where few values lie between the levels, the sum is nearly a lattice and its transform hardly falls. At a
small d, F is then rounded down and up to a grid, and each of the two laws is raised to the power d.

For standard normal noise with c = 1, d = 10,000 and k = 20 the error is 0.335359304.

Guarantee: the interval holds the error of the classifier with exactly Huber's levels.
"""

import math
from itertools import accumulate, pairwise

from flint import arb, ctx, fmpz_poly

from theory.kernel.balls import exact, magnitude, power
from theory.kernel.intervals import ONE, ZERO, Interval
from theory.l0.enclosures.labels import Label, Labels, at_most
from theory.l0.enclosures.ratio_law import FINEST, relatively
from theory.l0.enclosures.sum_law import PROBABILITY, Goal, Total
from theory.l0.enclosures.summands import Summand

LATTICE_WIDTH = 1.5e-3
"""What the grid aims at. It is used only where the other bounds are wider."""
LATTICE_POINTS = 100_000
"""The most points in the law of the sum, as a limit on time. The grid has at least 16 steps."""
RAREST = 1e-25
"""The grid's masses are differences from 1, and the normalising constant has about 30 digits."""
MOST_FEW = 8
"""The largest k at which each N < k is looked at. Beyond it, N < k is rare unless L has atoms."""


def error(labels: Labels, k: int, goal: Goal) -> Interval:
    rate = arb(k) / labels.d
    levels = [label.law.level(rate, moved=True) for label in labels.each]
    if any(level is None for level in levels):
        return Interval(arb(0.5), arb(0.5))
    bounds = []
    for label, upper, opposite in zip(labels.each, levels, levels[::-1], strict=True):
        assert upper is not None and opposite is not None
        summand = Summand(label.law, -opposite, upper, rate * (opposite.expm1() - (-upper).expm1()))
        bounds.append(_for_label(labels, label, summand, k, goal))
    return labels.average(bounds)


def _for_label(labels: Labels, label: Label, summand: Summand, k: int, goal: Goal) -> Interval:
    d = labels.d
    found = Total(summand, d, -k * (summand.upper - summand.lower), goal, tie=label.tie).chance()
    is_loose = found.high - found.low > min(arb(LATTICE_WIDTH), found.high / 2) and found.high > goal.floor
    if is_loose and 16 * d <= LATTICE_POINTS:
        found &= _on_lattice(label, summand, d, k, max(found.high, arb(goal.floor)))
    few = at_most(k - 1, d, _least_clipped(labels, label, summand.upper, k)).high
    if k <= MOST_FEW and few > max(found.high - found.low, arb(1e-6)):
        few = min(few, _doubt_with_few(summand, d, k))
    return Interval(found.low - few, found.high) & PROBABILITY


def _least_clipped(labels: Labels, label: Label, level: arb, k: int) -> arb:
    """Return a lower bound on P(L > level), where the excess is Huber's."""
    law, rate, window = label.law, arb(k) / labels.d, labels.window(label)
    direct = relatively(
        lambda tolerance: law.tail(level, tolerance), 2.0**-16, rate / law.scale, rate / 2**16
    )
    # Next to the largest value of L the level's ball may hold no mass for sure, yet the excess needs some.
    within = rate * (1 + level.exp()) - law.infinite - window.lost / labels.d
    by_excess = within / (window.summand.upper - level).abs_upper()
    return max(Interval.of(direct).low, Interval.of(by_excess).low, ZERO)


def _doubt_with_few(clipped: Summand, d: int, k: int) -> arb:
    """Bound the chance that N < k, the sum is at most k (B - A), and the classifier is right."""
    law, lower, upper = clipped.law, clipped.lower, clipped.upper
    above = law.tail(upper, arb(FINEST))
    rest = Summand(law, lower, upper, clipped.clipped_defect, ((upper, -above),), 1 - above)
    goal, doubt = Goal(1e-2, 1.0, 1e-2, 64), ZERO
    for count in range(k):
        limits = (k - count) * upper - k * lower, -k * lower * (d - count) / (d - k)
        may, must = (Total(rest, d - count, -limit, goal, tie=0.0).chance() for limit in limits)
        doubt += (
            math.comb(d, count) * power(above, count) * power(1 - above, d - count) * (may.high - must.low)
        )
    return Interval.of(doubt).high


def _on_lattice(label: Label, summand: Summand, d: int, k: int, size: arb) -> Interval:
    """Bound the chance that the sum is at most k (B - A), which is under `size`, by rounding F to a grid."""
    law, lower, upper = summand.law, summand.lower, summand.upper
    tolerance = (size * LATTICE_WIDTH / 1024 / d).max(arb(RAREST))
    middle = float(Interval.of(law.tail(lower, tolerance) - law.tail(upper, tolerance)).high.min(ONE))
    # Rounding moves the sum by a step for each value between the levels, and its density is about 1/sqrt(d).
    steps = 2 * max(min(math.ceil(middle * math.sqrt(d) / LATTICE_WIDTH / 2), LATTICE_POINTS // d // 2), 8)
    tails = [
        Interval.of(law.tail(lower + (upper - lower) * j / steps, tolerance)) & PROBABILITY
        for j in range(steps + 1)
    ]
    # With one label for both, A = -B exactly, so the limit is a point of the grid and ties are known.
    limit = (
        arb(k * steps + d * steps // 2)
        if label.law is label.other
        else steps * (k - d * lower / (upper - lower))
    )

    bits = 40 - magnitude(size)

    def chances(at_least: list[arb], limit: arb) -> tuple[arb, arb]:
        """Return lower bounds on the chance of an error and of none, for one rounding of F."""
        falling = [*accumulate([ONE, *at_least], min), ZERO]
        masses = _power([int((exact(a) - exact(b)) * 2**bits) for a, b in pairwise(falling)], d, bits)
        below, through = math.ceil(exact(limit)), math.floor(exact(limit)) + 1
        under, at, over = (
            arb(part(1)) / arb(2) ** bits
            for part in (
                masses.truncate(below),
                masses.truncate(through).right_shift(below),
                masses.right_shift(through),
            )
        )
        return under + label.tie * at, over + (1 - label.tie) * at

    raised, lowered = [tail.high for tail in tails[:-1]], [tail.low for tail in tails[1:]]
    with ctx.extraprec(bits):
        return Interval(chances(raised, limit.lower())[0], 1 - chances(lowered, limit.upper())[1])


def _power(masses: list[int], n: int, bits: int) -> fmpz_poly:
    """Return the law of a sum of n, in units of 2^-bits. Every mass is rounded down."""
    law = total = fmpz_poly(masses)
    for digit in f"{n:b}"[1:]:
        total = total * total // 2**bits
        if digit == "1":
            total = total * law // 2**bits
    return total
