"""The worst-case error of the classifier that sums F = clip(L, A, B), with Huber's levels A < 0 < B.

The worst attack turns the k largest values of F into A. If N >= k of them equal B, the classifier therefore
errs exactly when

    sum of F <= k (B - A),

and if N < k that is still necessary. So the error is one chance of a sum, less a doubt of at most P(N < k).
At a small d that can matter, and `staircases` then follows the k-th largest value instead.

Where few values lie between the levels, the sum is nearly a lattice and its transform hardly falls. At a
small d, `grids` then takes over.

For standard normal noise with c = 1, d = 10,000 and k = 20 the error is 0.335359304.

Guarantee: the interval holds the error of the classifier with exactly Huber's levels.
"""

import math

from flint import arb

from theory.kernel.intervals import ONE, ZERO, Interval
from theory.l0.enclosures.grids import Grid
from theory.l0.enclosures.labels import Label, Labels, Window, at_most, average
from theory.l0.enclosures.ratio_law import relatively
from theory.l0.enclosures.staircases import Staircase, settle
from theory.l0.enclosures.sum_law import PROBABILITY, Goal, Total
from theory.l0.enclosures.summands import Summand

WIDTH = 1.5e-3
"""What the grid and the staircase aim at. They are used only where the other bounds are wider."""
GRID_POINTS = 100_000
"""The most points in the law of the sum, as a limit on time. The grid has at least 16 steps."""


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
    return average(bounds)


def _for_label(labels: Labels, label: Label, summand: Summand, k: int, goal: Goal) -> Interval:
    d = labels.d
    found = Total(summand, d, -k * (summand.upper - summand.lower), goal, tie=label.tie).chance()
    is_loose = found.high - found.low > min(arb(WIDTH), found.high / 2) and found.high > goal.floor
    if is_loose and 16 * d <= GRID_POINTS:
        found &= _on_grid(label, summand, d, k, max(found.high, arb(goal.floor)))
    few = at_most(k - 1, d, _least_clipped(labels, label, summand.upper, k)).high
    found = Interval(found.low - few, found.high) & PROBABILITY
    if few > WIDTH / 8 and found.high - found.low > WIDTH:
        other_excess = arb(k) / d * (1 + (-summand.lower).exp())
        window = Window(summand, ZERO, other_excess, ZERO)
        found &= settle([Staircase(labels, label.tie, window, k, k * summand.lower, WIDTH)], WIDTH)
    return found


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


def _on_grid(label: Label, summand: Summand, d: int, k: int, size: arb) -> Interval:
    """Bound the chance that the sum is at most k (B - A), which is known to be under `size`."""
    law, lower, upper = summand.law, summand.lower, summand.upper
    middle = float(Interval.of(law.tail(lower, arb(WIDTH)) - law.tail(upper, arb(WIDTH))).high.min(ONE))
    # Rounding moves the sum by a step for each value between the levels, and its density is about 1/sqrt(d).
    steps = 2 * max(min(math.ceil(middle * math.sqrt(d) / WIDTH / 2), GRID_POINTS // d // 2), 8)
    grid = Grid(summand, steps, d, size)
    # With one label for both, A = -B exactly, so the limit is a point of the grid and ties are known.
    place = (
        arb(k * steps + d * steps // 2) if label.law is label.other else grid.place(k * (upper - lower), d)
    )
    return grid.chance(d, place, label.tie)
