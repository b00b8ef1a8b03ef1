"""From labelled rows to a rule: the features' laws, Huber's bands, and the offset.

For independent features the offset is the log of the prior odds. Features of real tables repeat each other,
which makes the sum overconfident, and with a rare label such a rule does worse than never giving that label.
So the offset comes from held-out rows, under the worst attack: it puts the threshold where a logistic curve
through their sums gives even odds. That uses every row, and so varies less than the offset that gets the
most rows right, which is taken only if it is clearly better. The rule is made constant unless those rows show
that it beats the constant one.

Nothing here bears on the certificate, which is exact for whichever rule comes out.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from numerics.arrays import Bools, Floats, Ints
from numerics.l0.fitted.binned_rule import BinnedRule
from numerics.l0.fitted.common_width import huber_width
from numerics.l0.fitted.marginals import fit_marginals
from numerics.l0.rules import Decisions

FOLDS = 5
"""The usual number: each rule then sees most of the rows."""
_TO_MOVE = 2.0
"""The standard errors by which another offset must win, since it is the best of many on the same rows."""
_TO_BEAT_CONSTANT = 1.5
"""Those by which the rule must beat a constant one that is nearly always right. With equal priors the
constant rule is worthless, and any lead will do.
"""
_MOST_BUDGET = 0.9
"""As a share of the budget at which the bands close. Features that agree with each other can withstand more
than that, so the bands are kept open, and the held-out rows decide.
"""


def train(x: Floats, labels: Ints, k: int, prior: float | None = None) -> BinnedRule:
    """Return the rule for a budget of k. The labels are ±1, and `prior` is the chance of +1."""
    share = float(np.mean(labels > 0))
    prior = share if prior is None else prior
    laws, log_odds = fit_marginals(x, labels), math.log(prior / (1 - prior))
    # With half of the readings, an adversary can move any two rows to the same point.
    if 2 * k >= x.shape[1]:
        return BinnedRule.clipped(laws, 0, log_odds)
    if not can_hold_out(labels):
        return BinnedRule.clipped(laws, huber_width(laws, k), log_odds)

    width = huber_width(laws, min(k, _MOST_BUDGET * float(laws.total_variation.sum()) / 2))
    sums = np.empty(len(x))
    for held in _folds(labels):
        rule = BinnedRule.clipped(fit_marginals(x[~held], labels[~held]), width, 0)
        sums[held] = rule.attacked_sums(x[held], labels[held], k)
    weights = np.where(labels > 0, prior / share, (1 - prior) / (1 - share))

    def right(offset: float) -> Bools:
        return (sums + offset > 0) == (labels > 0)

    slope, intercept = _logistic_curve(sums, labels)
    even = (intercept + log_odds - math.log(share / (1 - share))) / slope if slope > 0 else log_odds
    best = _best_offset(sums, np.copysign(weights, labels))
    offset = best if _is_better(right(best), right(even), weights, _TO_MOVE) else even
    constant = (labels > 0) == (prior > 1 / 2)
    if _is_better(right(offset), constant, weights, _TO_BEAT_CONSTANT * (2 * prior - 1) ** 2):
        return BinnedRule.clipped(laws, width, offset)
    return BinnedRule.clipped(laws, 0, log_odds)


def cross_validate(x: Floats, labels: Ints, k: int) -> Decisions:
    """Return the decision on each row by a rule whose whole training went without it."""
    folds = list(_folds(labels))
    parts = [train(x[~held], labels[~held], k).decide(x[held]) for held in folds]
    order = np.argsort(np.concatenate([np.flatnonzero(held) for held in folds]))
    return Decisions(*(np.concatenate(column)[order] for column in zip(*parts, strict=True)))


def can_hold_out(labels: Ints) -> bool:
    """Whether both labels remain when any one row is held out."""
    return 1 < int(np.count_nonzero(labels > 0)) < len(labels) - 1


def _folds(labels: Ints) -> Iterator[Bools]:
    """Deal each label's rows out evenly, in a shuffled order that is the same in every run."""
    shuffled = np.random.default_rng(0).permutation(len(labels))
    # The first row's label is dealt first, so that the folds do not depend on which label is called +1.
    dealt = shuffled[np.argsort(labels[shuffled] != labels[0], kind="stable")]
    fold = np.argsort(dealt) % FOLDS
    return (fold == each for each in range(min(FOLDS, len(labels))))


def _logistic_curve(sums: Floats, labels: Ints) -> tuple[float, float]:
    """Return the slope and the intercept of the label's log-odds, as a line in the sum.

    Each label is given half a row of the other, so that the slope is finite where the sums separate them.
    """
    if not np.ptp(sums):
        return 0.0, 0.0
    plus, minus = np.count_nonzero(labels > 0), np.count_nonzero(labels < 0)
    targets = np.where(labels > 0, 1 - 0.5 / (plus + 1), 0.5 / (minus + 1))
    centre, spread = float(sums.mean()), float(sums.std())
    design = np.array([(sums - centre) / spread, np.ones_like(sums)])

    def loss(line: Floats) -> tuple[float, Floats]:
        odds = line @ design
        return float(np.sum(np.logaddexp(0, odds) - targets * odds)), design @ (expit(odds) - targets)

    slope, level = map(float, minimize(loss, np.zeros(2), jac=True).x)
    return slope / spread, level - slope * centre / spread


def _best_offset(sums: Floats, signed_weights: Floats) -> float:
    """Return the offset that gets the most weight right, halfway between two of the sums or beyond all."""
    values, place = np.unique(sums, return_inverse=True)
    lost = np.append(0, np.bincount(place, signed_weights).cumsum())
    ends = np.concatenate([values[:1] - 1, values, values[-1:] + 1])
    # The tolerance is far below any row's weight, and keeps ties tied however the weights add up.
    ties = np.flatnonzero(lost <= lost.min() + 1e-6 * abs(signed_weights).min())
    best = ties[len(ties) // 2]
    return -float(ends[best] + ends[best + 1]) / 2


def _is_better(right: Bools, rival: Bools, weights: Floats, standard_errors: float) -> bool:
    """McNemar's test, with weights: only the rows on which the two differ count."""
    gains = weights * (right.astype(float) - rival)
    return bool(gains.sum() > standard_errors * math.sqrt(np.square(gains).sum()))
