import numpy as np
import pytest
from scipy.stats import binom, chisquare, multinomial

from numerics.private.fit.procedures import METHODS, procedure, rank
from numerics.private.fit.simulation import Experiment

P0 = np.array([0.9, 0.07, 0.0, 0.03])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("alpha", "users"), [(0.5, 1), (1, 5), (8, 40)])
def test_the_level_holds_for_few_users_who_each_report(method, alpha, users):
    experiment = Experiment.prepare(procedure(method, P0, alpha, True), users, 0.1, 5000, 0, "level")
    assert experiment.rejections(P0, 600, "p0", user_by_user=True).interval(0.9999).lower <= 0.1


@pytest.mark.parametrize("method", METHODS)
def test_both_simulators_give_the_same_power(method):
    users = 1000 if method == "public-coins" else 150
    experiment = Experiment.prepare(procedure(method, P0, 3, True), users, 0.05, 2000, 0, "routes")
    p = np.array([0.75, 0.1, 0.05, 0.1])
    fast = experiment.rejections(p, 20_000, "fast").rate
    assert 0.15 < fast < 0.995
    assert experiment.rejections(p, 1500, "slow", user_by_user=True).rate == pytest.approx(fast, abs=0.05)


@pytest.mark.parametrize("method", ["laplace", "interactive-laplace"])
def test_the_tail_statistic_sees_what_the_bulk_cannot(method):
    p0 = np.append(np.full(400, 0.99 / 400), 0.01)
    p = np.append(np.full(400, 0.89 / 400), 0.11)
    experiment = Experiment.prepare(procedure(method, p0, 1, True), 40_000, 0.05, 800, 0, "tail")
    assert experiment.rejections(p, 200, "into the tail").rate > 0.97


def test_the_monte_carlo_p_value_agrees_with_chi_square_for_many_users():
    test, counts = procedure("k-ary", np.array([0.5, 0.3, 0.2]), 1, False), np.array([3990, 3180, 2830])
    expected = 10_000 * (1 + (np.e - 1) * test.p0) / (np.e + 2)
    p_value = test.p_value(counts, 10_000, np.random.default_rng(0))
    assert p_value == pytest.approx(chisquare(counts, expected).pvalue, abs=0.015)


def test_the_mean_of_the_k_ary_statistic_grows_with_the_chi_square_distance():
    test, users = procedure("k-ary", np.array([0.9, 0.08, 0.02]), 5, False), 6
    q0, q = test.channel.mean(test.p0), test.channel.mean(np.array([1.0, 0, 0]))
    counts = np.array([(a, b, users - a - b) for a in range(users + 1) for b in range(users + 1 - a)])
    mean = multinomial(users, q).pmf(counts) @ test.statistic(counts, users)
    assert mean == pytest.approx((users - 1) * np.sum((q - q0) ** 2 / q0) - 1)


def test_ties_count_against_rejection():
    assert rank(np.array([0.0, 1, 2, 3]), np.array([1.0, 1, 2])) == pytest.approx([1, 1, 0.5, 0.25])


def test_an_interval_covers_the_power_of_the_exact_threshold():
    # With two cells the test is a two-sided binomial one. Few null draws make the threshold's error dominate.
    test, users, p = procedure("k-ary", np.full(2, 0.5), 1, False), 10**6, np.array([0.502, 0.498])
    low, q = binom.ppf(0.025, users, 0.5) - 1, test.channel.mean(p)[0]
    exact = binom.cdf(low, users, q) + binom.sf(users - low - 1, users, q)
    intervals = [
        Experiment.prepare(test, users, 0.05, 400, seed, "cover").rejections(p, 5000, "p").interval()
        for seed in range(40)
    ]
    assert np.std([interval.value for interval in intervals]) > 0.02
    assert all(interval.lower <= exact <= interval.upper for interval in intervals)


def test_an_unknown_method_is_refused():
    with pytest.raises(ValueError, match="unknown method 'rappor'"):
        procedure("rappor", P0, 1, True)
