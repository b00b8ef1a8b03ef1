"""Lower bounds on the least error that any classifier can have under attack.

Two samples that differ in at most K = 2k places can be moved to one point. So the Bayes error of what is left
when K readings are hidden is such a bound; `numerics.l0.bounds` has the idea. Let A < 0 < B be the levels at
which each label's excess is a rate eta, and flag that excess. A reading that is not flagged has the LLR
clip(L, A, B).

midpoint       P(Bin(d, TV) <= K)/2
erasure        P(Bin(d, eta) <= K) times the Bayes error of d readings that were not flagged
linear-count   the exact-count bound, made one chance of a sum, as follows

Erasure hides the flagged readings, if they number at most K. Fewer than d are then left, and fewer readings
never have a smaller Bayes error.

The exact count hides K readings from beyond the true label's level: from H = {L > B} for +1, and from
G = {L < A} for -1. It takes the flagged ones first, so that the survivors in H, and those in G, have one law
under both labels, and only their numbers tell. Let h survive in H and g in G, let S be the sum of the other
LLRs, and u(x) = log((x + K)!/x!). Leave aside that the flagged readings might not fit in K, which costs each
label P(Bin(d, eta) > K). Twice the bound is then E[min(1, exp(-Y)); h >= 0] under +1, where

    Y = S + (h + K) log(P+(H)/P-(H)) + g log(P+(G)/P-(G)) + K log(P-(H)/P-(G)) - u(h) + u(g).

With u replaced by its tangents at the means h0 and g0, Y is a sum of d independent terms. As u is concave,
the tangent at g0 only raises Y. That at h0 lowers it by at most K (h - h0)^2/(2 (h0 + 1)(h1 + 1)) while h >=
h1, because y - 1 - log y <= (y - 1)^2/(2 min(y, 1)). And min(1, exp(-Y)) has a slope of at most 1.

For standard normal noise with c = 1, d = 10,000 and k = 20, the three are 3e-7, 0.283 and 0.32.

Guarantee: each value is under the least error, whatever the rate.
"""

from flint import arb

from theory.kernel.intervals import ONE, ZERO, Interval
from theory.l0.enclosures.labels import Labels, at_most
from theory.l0.enclosures.ratio_law import FINEST, relatively
from theory.l0.enclosures.sum_law import Goal, Total
from theory.l0.enclosures.summands import Summand


def midpoint(labels: Labels, k: int) -> arb:
    law = labels.each[0].law
    variation = relatively(lambda tolerance: law.excess(ZERO, tolerance), FINEST, law.scale, ZERO)
    return at_most(2 * k, labels.d, variation).low / 2


def erasure(labels: Labels, k: int, rate: arb, goal: Goal) -> arb:
    if not (levels := _levels(labels, rate)):
        return ZERO
    lower, upper = levels
    kept = Summand(
        labels.each[0].law, lower, upper, -rate * (-upper).expm1(), ((upper, -rate),), 1 - rate, ZERO
    )
    return at_most(2 * k, labels.d, rate).low * Total(kept, labels.d, ZERO, goal, soft=True).chance().low / 2


def linear_count(labels: Labels, k: int, rate: arb, goal: Goal) -> arb:
    if not (levels := _levels(labels, rate)):
        return ZERO
    (lower, upper), (law, other, _), d, hidden = levels, labels.each[0], labels.d, 2 * k
    high, low_other = law.tail(upper, rate * FINEST), other.tail(-lower, rate * FINEST)
    high_other, low = (high - rate) * (-upper).exp(), (low_other - rate) * lower.exp()
    h0, g0 = (d * high - hidden).mid(), (d * low).mid()
    if not (h0 > 0 and high_other > 0 and low > 0):
        return ZERO

    def u(x: arb) -> arb:
        return (x + hidden + 1).lgamma() - (x + 1).lgamma()

    def slope(x: arb) -> arb:
        return (x + hidden + 1).digamma() - (x + 1).digamma()

    offset = (
        hidden * (high_other / low_other).log() - u(h0) + slope(h0) * (hidden + h0) + u(g0) - slope(g0) * g0
    )
    top, bottom = upper - (-rate / high).log1p() - slope(h0), lower + (-rate / low_other).log1p() + slope(g0)
    atoms = (upper, -high), (top, high), (lower, -low), (bottom, low)
    summand = Summand(law, lower, upper, -rate * (-upper).expm1(), atoms)
    square = d * high * (1 - high) + (d * high - hidden - h0).abs_upper() ** 2

    def loss(deviations: float) -> arb:
        h1 = int(max(h0 - deviations * square.sqrt().mid(), ZERO).lower().floor().max(ZERO).unique_fmpz())
        return (at_most(h1 + hidden - 1, d, high).high + hidden * square / (2 * (h0 + 1) * (h1 + 1))).upper()

    overflow = 1 - at_most(hidden, d, rate).low
    found = Total(summand, d, offset, goal, soft=True).chance().low
    return Interval.of((found - min(map(loss, (2, 3, 4, 6))) - 2 * overflow) / 2).low.max(ZERO)


def _levels(labels: Labels, rate: arb) -> tuple[arb, arb] | None:
    if not ZERO < rate < ONE:
        return None
    levels = [label.law.level(rate, moved=False) for label in labels.each]
    return None if levels[0] is None or levels[-1] is None else (-levels[-1], levels[0])
