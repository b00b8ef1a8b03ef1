"""Each feature's law under each label, on a few bins.

The bins are cut at quantiles, so a feature's unit, its offset and the size of its outliers do not matter.
Counts in single bins are too noisy to use as they are, above all for a rare label. So the log-odds of the
label over the bins get a normal prior of one of a few shapes: flat, a trend, a bend, or anything. The fits
are averaged, each weighted by its evidence in Laplace's approximation. A feature that says nothing thus gets
LLRs near 0, and one that separates the labels keeps its sharp edge.

Guarantees: every bin holds a training value, every probability is positive, and a reading that is no number
has a bin of its own, with the LLR 0.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_expit, ndtri, softmax

from numerics.arrays import Floats, Ints

BINS = 16
"""Bins of a normal shift then keep 98% of its information, and each further one costs time in every cell."""
_CANDIDATES = 2048
"""Cuts lie between so many of each label's values at most, which is far finer than a bin."""
_SHAPES = np.array([[0, 0, 0], [0.2, 0, 0], [2, 0, 0], [1, 0.5, 0], [3, 0.5, 1.5]])
"""The prior standard deviations of the log-odds' slope, of their bend, and of each bin's own departure."""
_LEVEL = 10.0
"""That of their level, which is as good as free."""
_NEWTON_STEPS = 12
"""Towards a bin that holds one label only, a step gains about 1, and log-odds beyond 12 are of no use."""
_SETTLED = 1e-3
"""Newton's method squares the error, so after a step this small there is none that matters."""


@dataclass(frozen=True, eq=False)
class Marginals:
    """Each array has a column for each feature. Bins that a feature does not need have no mass.

    cuts:         the upper ends of all bins but the last, padded with inf
    plus, minus:  the bins' probabilities under each label
    """

    cuts: Floats
    plus: Floats
    minus: Floats

    @property
    def llr(self) -> Floats:
        """The LLR of each bin, and in a last row that of a reading that is no number."""
        ratio = np.divide(self.plus, self.minus, out=np.ones_like(self.plus), where=self.minus > 0)
        return np.pad(np.log(ratio), ((0, 1), (0, 0)))

    @property
    def total_variation(self) -> Floats:
        return abs(self.plus - self.minus).sum(axis=0) / 2


def bin_of(x: Floats, cuts: Floats) -> NDArray[np.uint8]:
    """Return the bin of each reading, which is `BINS` for NaN and the infinities."""
    bins = np.zeros(x.shape, dtype=np.uint8)
    for cut in cuts:
        bins += (x > cut).view(np.uint8)
    bins[~np.isfinite(x)] = BINS
    return bins


def fit_marginals(x: Floats, labels: Ints) -> Marginals:
    pairs = zip(x[labels > 0].T, x[labels < 0].T, strict=True)
    cuts, plus, minus = map(np.array, zip(*map(_histograms, pairs), strict=True))
    # A feature that was never read under one of the labels cannot compare them: all its mass is in one bin.
    unread = (plus.sum(axis=1) == 0) | (minus.sum(axis=1) == 0)
    cuts[unread], plus[unread], minus[unread] = np.inf, np.eye(BINS)[0], np.eye(BINS)[0]
    odds = _log_odds(plus, minus)
    laws = ((plus + minus) * expit(side * odds) for side in (1, -1))
    return Marginals(np.ascontiguousarray(cuts.T), *(law.T / law.sum(axis=1) for law in laws))


def _histograms(columns: tuple[Floats, Floats]) -> tuple[Floats, Floats, Floats]:
    """Return one feature's cuts, and each label's counts in the bins."""
    samples = [ordered[np.isfinite(ordered)] for ordered in map(np.sort, columns)]
    thinned = [part for each in samples for part in (each[:: len(each) // _CANDIDATES + 1], each[-1:])]
    values = np.unique(np.concatenate(thinned))
    gaps = np.arange(len(values) - 1)
    if len(values) > BINS:
        # The labels weigh the same, so that a rare one gets its share of the bins.
        below = sum(np.searchsorted(each, values[:-1], "right") / max(2 * len(each), 1) for each in samples)
        gaps = np.unique(np.interp(np.arange(1, BINS) / BINS, below, gaps).round().astype(int))
    lower, upper = values[gaps], values[gaps + 1]
    middle = lower / 2 + upper / 2
    cuts = np.full(BINS - 1, np.inf)
    cuts[: len(gaps)] = np.where((lower <= middle) & (middle < upper), middle, lower)
    plus, minus = (np.diff(np.searchsorted(s, cuts, "right"), prepend=0, append=len(s)) for s in samples)
    return cuts, plus.astype(float), minus.astype(float)


def _log_odds(plus: Floats, minus: Floats) -> Floats:
    """Return the smoothed log-odds of the label in each bin, from counts with a row for each feature."""
    shares = np.mean([counts / counts.sum(axis=1, keepdims=True) for counts in (plus, minus)], axis=0)
    score = ndtri(np.clip(shares.cumsum(axis=1) - shares / 2, 1e-3, 1 - 1e-3))
    trend = score[:, :, None] * score[:, None, :]
    fits, evidence = zip(
        *(
            _posterior(
                plus, minus, _LEVEL**2 + slope**2 * trend + (bend * trend) ** 2 + own**2 * np.eye(BINS)
            )
            for slope, bend, own in _SHAPES
        ),
        strict=True,
    )
    return (softmax(evidence, axis=0)[..., None] * fits).sum(axis=0)


def _posterior(plus: Floats, minus: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """Return the likeliest log-odds under a normal prior about the overall ones, and the log-evidence."""
    overall = np.log(plus.sum(axis=1) / minus.sum(axis=1))[:, None]
    odds, dual = np.broadcast_to(overall, plus.shape), np.zeros_like(plus)
    for _ in range(_NEWTON_STEPS):
        curvature = (plus + minus) * expit(odds) * expit(-odds)
        gradient = plus * expit(-odds) - minus * expit(odds)
        system = np.eye(BINS) + curvature[..., None] * covariance
        step = np.linalg.solve(system, (gradient - dual)[..., None])[..., 0]
        move = np.matvec(covariance, step)
        # With a rare label, a whole step can overshoot to where the likelihood is flat.
        damping = 1 / np.maximum(abs(move).max(axis=1, keepdims=True) / 2, 1)
        odds, dual = odds + damping * move, dual + damping * step
        if abs(move).max() < _SETTLED:
            break
    fit = plus * log_expit(odds) + minus * log_expit(-odds) - dual * (odds - overall) / 2
    return odds, fit.sum(axis=1) - np.linalg.slogdet(system)[1] / 2
