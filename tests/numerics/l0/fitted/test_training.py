"""Fitted rules against the enumeration of every row, and against the laws that the rows were drawn from."""

from itertools import product

import numpy as np
import pytest
from scipy.special import ndtr

from numerics.l0.fitted.binned_rule import BinnedRule
from numerics.l0.fitted.marginals import BINS, Marginals, bin_of, fit_marginals
from numerics.l0.fitted.training import cross_validate, train

pytestmark = pytest.mark.filterwarnings("error")


def sensors(rows, shifts, share=0.5, correlation=0.0, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.where(np.arange(rows) < share * rows, 1, -1)
    own, common = rng.normal(size=(rows, len(shifts))), rng.normal(size=(rows, 1))
    return np.sqrt(1 - correlation) * own + np.sqrt(correlation) * common + np.outer(labels, shifts), labels


def certified(found, labels, k):
    return np.mean((found.label == labels) & (found.radius >= k))


def assert_exact(rule, letters):
    """The radius is one less than the distance to the nearest row with the other label."""
    d = rule.terms.shape[1]
    words = np.array(list(product(range(len(letters)), repeat=d)))
    x, distance = np.array(letters)[words], (words[:, None] != words).sum(axis=2)
    found = rule.decide(x)
    assert (np.sign(found.statistic) == found.label).all()
    assert (
        found.radius == np.where(found.label[:, None] != found.label, distance, d + 1).min(axis=1) - 1
    ).all()
    least = np.where(distance <= 2, found.statistic, np.inf).min(axis=1)
    most = np.where(distance <= 2, found.statistic, -np.inf).max(axis=1)
    for label, worst in (1, least), (-1, most):
        assert (rule.attacked_sums(x, np.full(len(x), label), 2) + rule.offset == worst).all()
    return found


@pytest.mark.parametrize(("k", "prior"), [(0, None), (1, None), (1, 0.2), (0, 0.9)])
def test_the_radius_and_the_attack_are_those_of_enumeration(k, prior):
    x, labels = sensors(400, [0.3, 1, 1.5, -2, 2.5], seed=k)
    rule = train(np.digitize(x, [-0.7, 0.4]).astype(float), labels, k, prior)
    assert len(set(assert_exact(rule, [-1e308, 1, 1e308, np.nan]).radius)) > 1


@pytest.mark.parametrize("width", [0.1, 0.3, 1 / 3, 1e-7])
def test_a_vote_that_ties_has_an_exact_radius(width):
    plus = np.tile(np.pad([0.1, 0.9], (0, BINS - 2))[:, None], 6)
    cuts = np.tile(np.append(0, [np.inf] * (BINS - 2))[:, None], 6)
    rule = BinnedRule.clipped(Marginals(cuts, plus, plus[[1, 0, *range(2, BINS)]]), width, 0)
    assert abs(assert_exact(rule, [-1, 1, np.inf]).statistic).min() == rule.step / 2


def test_the_laws_of_a_normal_shift_are_found():
    shifts = np.array([0, 0.5, 1.5])
    laws = fit_marginals(*sensors(20_000, shifts, share=0.2))
    edges = np.pad(laws.cuts, ((1, 1), (0, 0)), constant_values=(-np.inf, np.inf))
    assert laws.plus == pytest.approx(np.diff(ndtr(edges - shifts), axis=0), abs=0.012)
    assert laws.minus == pytest.approx(np.diff(ndtr(edges + shifts), axis=0), abs=0.012)
    assert abs(laws.llr[:, 0]).max() < 0.02


def test_a_feature_may_tell_by_its_spread_or_its_category():
    x, labels = sensors(2000, [0, 0])
    x[:, 0] *= np.where(labels > 0, 10, 1)
    x[:, 1] = 2 * (np.arange(2000) % 6) + (labels > 0)
    # The Bayes rule for these spreads errs 10.1% of the time.
    assert certified(train(x[:, :1], labels, 0).decide(x[:, :1]), labels, 0) > 0.88
    assert certified(train(x[:, 1:], labels, 0).decide(x[:, 1:]), labels, 0) == 1


def test_every_bin_holds_a_training_value_and_any_value_is_legal():
    extremes = [-np.finfo(float).max, -5e-324, 0, 5e-324, 1, np.nextafter(1, 2), 1e308, 1.7e308]
    x = np.random.default_rng(0).choice([*extremes, np.nan, np.inf], (200, 4))
    x[:, 1], x[:, 2], x[::2, 3] = 7, np.nan, np.nan
    laws = fit_marginals(x, np.tile([1, -1], 100))
    assert bin_of(np.array(extremes)[:, None], laws.cuts[:, :1]).ravel().tolist() == list(range(8))
    assert np.isfinite(laws.llr).all() and not laws.llr[:, 1:].any()


def test_units_do_not_matter():
    x, labels = sensors(300, np.linspace(0, 1.5, 8))
    scaled = x * 10.0 ** np.linspace(-300, 300, 8)
    assert (
        train(x, labels, 1).decide(x).statistic == train(scaled, labels, 1).decide(scaled).statistic
    ).all()


@pytest.mark.parametrize(("correlation", "k", "least"), [(0, 1, 0.975), (0.4, 0, 0.948), (0.4, 2, 0.948)])
def test_a_rare_label_does_no_worse_than_never_giving_it(correlation, k, least):
    shifts = np.linspace(0, 0.8, 30)
    rule = train(*sensors(2000, shifts, 0.05, correlation), k)
    x, labels = sensors(20_000, shifts, 0.05, correlation, seed=1)
    assert certified(rule.decide(x), labels, k) >= least


def test_the_threshold_for_repeated_features_is_near_the_bayes_rules():
    """For 20 copies of one sensor it is at log(19)/2.6. The prior odds alone would put it at a twentieth."""
    readings = np.linspace(-2, 3, 501)
    rules = (train(*sensors(200, [1.3] * 20, 0.05, 0.999, seed), 0) for seed in range(12))
    thresholds = [
        readings[rule.decide(np.outer(readings, np.ones(20))).label.argmax()] for rule in rules if rule.width
    ]
    assert len(thresholds) >= 6 and thresholds == pytest.approx([np.log(19) / 2.6] * len(thresholds), abs=0.5)


def test_features_that_agree_withstand_more_than_independent_ones():
    """The total variations add up to 6.6, which is less than 2k. One feature alone gets 77% right."""
    x, labels = sensors(2000, [0.75] * 12, correlation=0.999)
    assert certified(train(x, labels, 4).decide(x), labels, 4) > 0.7


@pytest.mark.parametrize("k", [3, 6, 10**30])
def test_a_hopeless_budget_leaves_the_likelier_label(k):
    x, labels = sensors(100, [5] * 6, share=0.7)
    found = train(x, labels, k).decide(x)
    assert (found.label == 1).all() and (found.radius == 6).all()


def test_cross_validation_does_not_see_the_rows_it_judges():
    x, labels = sensors(120, [0] * 40)
    assert certified(cross_validate(x, labels, 0), labels, 0) < 0.62
    x[:, 0] = labels
    assert certified(cross_validate(x[:, :2], labels, 0), labels, 0) == 1
