"""The errors of the likelihood, truncated and clipped classifiers at a finite d, without sampling.

Under its worst attack each classifier errs when a sum of its smallest LLRs, signed to favour the true label,
is not positive. The truncated classifier keeps the d - 2k smallest. The clipped one keeps the d - k smallest,
and gets k copies of the lower level. Errors are averaged over the labels, and ties go to the label -1.

The accuracy is absolute, and `Estimate.error` is an estimate, not a proved bound.

`finite_d` has the method. For standard normal noise with c = 1 and d = 10,000 the Bayes error is Q(1) =
0.158655, Q being the normal tail. With k = 20 the truncated classifier's error is 0.574451 and the clipped
one's 0.335359.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

from numerics.estimates import Estimate, OutOfReach
from numerics.l0.classifiers import Classifier
from numerics.l0.finite_d.ratio import Labels, Law, labels_at, tabulate_labels
from numerics.l0.finite_d.tabulation import tolerance_at
from numerics.l0.finite_d.terms import Sums, whole
from numerics.l0.finite_d.trimmed import Trimmed
from numerics.l0.levels import huber_bands
from numerics.noise import Noise, require_noise

USELESS = 0.02
"""An estimate this far off leaves an error barely one digit, so it is reported as a failure, not a number."""


def bayes_error(noise: Noise, c: float, d: int) -> Estimate:
    """Return the error of the likelihood classifier when nothing is attacked."""
    return robust_error(noise, c, d, 0, "truncated")


def truncated_error(noise: Noise, c: float, d: int, k: int) -> Estimate:
    """Return the worst-case error of the classifier that drops the k largest and k smallest LLRs."""
    return robust_error(noise, c, d, k, "truncated")


def clipped_error(noise: Noise, c: float, d: int, k: int) -> Estimate:
    """Return the worst-case error of the LLRs clipped at Huber's levels: exactly 1/2 from k = d TV/2 on."""
    return robust_error(noise, c, d, k, "clipped")


@lru_cache(maxsize=1024)
def robust_error(noise: Noise, c: float, d: int, k: int, classifier: Classifier) -> Estimate:
    require_noise(noise)
    sums = worst_sums(labels_at(noise, c, d), d, k, classifier)
    if not sums:
        return Estimate(0.5, 0.5, 0.5)
    tolerance = tolerance_at(d)
    error = average(each.estimate(tolerance) for each in sums)
    if k == 0 and error.error > tolerance:
        # The Bayes error is also P(S <= E)/2 under one label, and an exponential E smooths near-ties away.
        twice = replace(sums[0], softened=True).estimate(tolerance)
        softened = Estimate.probability(twice.value / 2, twice.error / 2)
        error = min(error, softened, key=lambda each: each.error)
    return vouched(error)


def worst_sums(labels: Labels, d: int, k: int, classifier: Classifier) -> list[Trimmed]:
    """Return the attacked statistic for each label: one if they are alike, none for a constant classifier."""
    # How much of an error a tie is, for each label that needs a computation of its own.
    ties = (0.5,) if labels.symmetric else (1.0, 0.0)
    if classifier == "truncated" or k == 0:
        if 2 * k >= d:
            raise OutOfReach("dropping k values from each end leaves nothing unless 2k < d")
        laws = zip((labels.plus, labels.minus), ties, strict=False)
        return [Trimmed(law, d, 2 * k, 0.0, tie).capped() for law, tie in laws]
    bands = zip(huber_bands(labels, k / d) or (), ties, strict=False)
    return [Trimmed(band.huber_law(k / d), d, k, k * band.lower, tie) for band, tie in bands]


def average(estimates: Iterable[Estimate]) -> Estimate:
    parts = [(estimate.value, estimate.lower, estimate.upper) for estimate in estimates]
    return Estimate(*(sum(column) / len(parts) for column in zip(*parts, strict=True)))


def vouched(estimate: Estimate) -> Estimate:
    if not estimate.error <= USELESS:
        raise OutOfReach("floating point cannot resolve the law of the sum near 0 for this density and d")
    return estimate


def total_variation(noise: Noise, mu: float) -> float:
    """Return the total variation between the noise shifted by mu and by -mu."""
    return tabulate_labels(noise, mu, max(noise.width / mu, 10.0)).total_variation


@dataclass(frozen=True)
class Moments:
    """Of the sum of d LLRs. `berry_esseen` bounds its distance from the normal law of the same moments.

    If an LLR can be infinite, as it is when a reading rules a label out, so is the mean, and the rest is NaN.
    """

    mean: float
    variance: float
    skewness: float
    berry_esseen: float


def sum_moments(noise: Noise, c: float, d: int) -> tuple[Moments, Moments]:
    """Return the moments under the labels +1 and -1."""
    labels = labels_at(noise, c, d)
    return _moments(labels.plus, d, 1), _moments(labels.minus, d, -1)


def _moments(law: Law, d: int, label: int) -> Moments:
    if law.infinite:
        return Moments(label * math.inf, math.nan, math.nan, math.nan)
    sums = Sums.of(whole(law), float(d), 0.0, 0.5)
    row = label * sums.centres, sums.deviations**2, label * sums.skewness, sums.berry_esseen
    return Moments(*(float(array[0]) for array in row))
