"""The exact-count bound: what a classifier can tell from the readings that survive exactly K erasures.

Under either label the adversary erases the flagged readings, and spends the rest of K on unflagged ones beyond
that label's level. With h survivors above the upper level, g below the lower one, and S the sum of all the
survivors' clipped LLRs, the log-odds of the labels are

    S + log R+(h) - log R-(g),    R(h) = P(Bin(h + K, rho) <= K) / P(Bin(h + K, rho) = K),

where rho is the share of the readings beyond a label's level that are flagged. Given h and g, S is a sum of
independent terms from between the levels. The counts are summed on a lattice, strided where they are large.
"""

import math
from dataclasses import dataclass

import numpy as np

from numerics.arrays import Floats
from numerics.intervals import Estimate
from numerics.l0.exact.counts import binomial_cdf, edgeworth, log_binomial_pmf, log_multinomial
from numerics.l0.exact.doubt import ROUNDING
from numerics.l0.exact.inversion import chance_of_error
from numerics.l0.exact.measure import Measure
from numerics.l0.exact.ratio import Law
from numerics.l0.exact.terms import Sums, Terms, whole
from numerics.l0.levels import Band

_MOST_POINTS = 150
"""On each side of a count's mean."""


@dataclass(frozen=True, eq=False)
class Survivors:
    """The outcomes under one label: their `weights`, the log-odds as `sums`, and their lattice `parities`."""

    weights: Floats
    sums: Sums
    parities: list[Floats]
    rounding: float

    def exact(self, tolerance: float) -> Estimate:
        chances, errors = chance_of_error(self.sums, self.weights, tolerance)
        terms = self.weights * chances
        striding = sum(abs(terms @ parity) for parity in self.parities)
        return Estimate.probability(terms.sum(), self.weights @ errors + striding + self.rounding)

    def expanded(self) -> float:
        return float(self.weights @ edgeworth(self.sums.scores, self.sums.skewness))


def survivors(own: Band, other: Band, rate: float, d: int, erased: int, fineness: float) -> Survivors:
    """Return the outcomes under the label of `own`, on a lattice of `fineness` standard deviations."""
    law, middle, n, K = own.erased_law(rate), _middle(own), float(d), float(erased)
    above, below, between = own.above, own.below, own.middle.mass
    mean, span, outside = middle.means[0], own.upper - own.lower, above + below

    steps, stride = _lattice(n * between * outside, fineness, 1.0)
    more_between = (round(n * between) - n * between + stride * steps)[:, None]
    variance = n * above * below / outside
    smoothing = middle.deviations[0] * math.sqrt(n * between) / span
    inner_steps, inner_stride = _lattice(
        variance, fineness, smoothing / math.hypot(smoothing, variance**0.5, 1e-300)
    )
    expected = n * above - round(n * above) - more_between * above / outside
    more_above = round(n * above) - n * above + np.round(expected) + inner_stride * inner_steps
    more_between = np.broadcast_to(more_between, more_above.shape)
    means, more = [n * above, n * below, n * between], [more_above, -more_above - more_between, more_between]
    high, low, count = (np.round(m + extra) for m, extra in zip(means, more, strict=True))

    weights = stride * inner_stride * np.exp(log_multinomial(n, means, more))
    kept = (high >= K) & (low >= 0) & (count >= 0) & (weights > 1e-17)
    within, own_odds = _flagged(K, high[kept], rate / above)
    _, other_odds = _flagged(K, low[kept] + K, rate / other.above)
    centres = n * law.mean + (n * rate - K) * own.upper + own_odds - other_odds
    centres += more[0][kept] * (own.upper - mean) + more[1][kept] * (own.lower - mean)
    slack = n * law.mean_doubt + ROUNDING * (K * span + 10 * (own_odds + other_odds + abs(centres)))
    signs = [(steps[:, None], stride), (inner_steps, inner_stride)]
    parities = [np.broadcast_to(1 - 2 * (j % 2), kept.shape)[kept] for j, size in signs if size > 1]
    sums = Sums(middle, count[kept], centres, slack, 0.5)
    return Survivors(weights[kept] * within, sums, parities, 1e-12 + ROUNDING * math.sqrt(K))


def _middle(band: Band) -> Terms:
    measure = band.middle if band.middle.mass else Measure.of(band.middle.panels, np.zeros(1), np.ones(1))
    return whole(Law(measure, band.doubt, measure.integral(lambda value: value), 0.0))


def _lattice(variance: float, fineness: float, sharpness: float) -> tuple[Floats, float]:
    """Return the steps that cover a count of this variance, and the stride of each."""
    reach = 7.2 * math.sqrt(variance) + 10
    stride = max(math.floor(fineness * sharpness * math.sqrt(variance)), math.ceil(reach / _MOST_POINTS))
    last = math.ceil(reach / stride)
    return np.arange(-last, last + 1.0), float(stride)


def _flagged(erased: float, beyond: Floats, share: float) -> tuple[Floats, Floats]:
    """Return the chance that at most K of the readings beyond a level are flagged, and log R."""
    counts, index = np.unique(beyond, return_inverse=True)
    within = binomial_cdf(erased, counts, share)
    odds = np.log(np.maximum(within, 1e-300)) - log_binomial_pmf(erased, counts, share)
    return within[index], np.where(within > 1e-300, odds, 0)[index]
