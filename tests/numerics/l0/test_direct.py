import math
import tracemalloc

import joblib
import pytest
from scipy.special import bdtr, ndtr

from numerics.coarse_draws import Strips
from numerics.l0 import classifiers
from numerics.l0.direct import simulate
from numerics.l0.sums import KEPT
from numerics.sampling import Sampler
from tests.numerics.formula_noise import noise_of

pytestmark = pytest.mark.filterwarnings("error")


def covers(tally, probability):
    interval = tally.interval(0.9999)
    return interval.lower <= probability <= interval.upper


@pytest.mark.parametrize(
    ("psi", "c", "bayes", "truncated", "levels", "clipped"),
    [
        ("-z^2/2", 1, 0.158655, 0.595092, (-0.0980966, 0.0980966), 0.334942),
        ("-z^4 + 2*z^2", 0.4, 0.164804, 0.753413, (-0.0598147, 0.0598147), 0.392248),
        ("-z^4 + z^3 + z/2", 0.5, 0.148894, 0.709803, (-0.0379088, 0.1102422), 0.382023),
        ("-z - exp(-z)", 1, 0.158924, 0.577475, (-0.1207877, 0.0584634), 0.353910),
    ],
)
def test_errors_at_d_100(psi, c, bayes, truncated, levels, clipped):
    """The expected values come from inverting characteristic functions, by an independent program."""
    run = simulate(
        noise_of(psi), c, 100, truncated=[3], clipped={2: levels, 40: None}, trials=100_000, seed=0
    )
    assert covers(run.error("truncated", 0), bayes)
    assert covers(run.error("truncated", 3), truncated)
    assert covers(run.error("clipped", 2), clipped)
    assert [run.error("clipped", 40, label).hits for label in (1, -1)] == [50_000, 0]
    assert (run.replayed, run.disagreed) == (256, 0)


def test_the_normal_sum_has_its_exact_law():
    run = simulate(noise_of("-(z - 10^9)^2/2"), 1.5, 30, trials=200_000, seed=0)
    for label, sums in run.sums.items():
        assert (sums.count, len(sums.sample)) == (100_000, KEPT)
        assert sums.mean == pytest.approx(label * 4.5, abs=0.04)
        assert sums.variance == pytest.approx(9, abs=0.17)
        assert (sums.skewness, sums.kurtosis) == pytest.approx((0, 0), abs=0.06)
    assert run.disagreed == 0


def test_the_moments_are_those_of_the_sums():
    sums = simulate(noise_of("-z - exp(-z)"), 1, 3000, trials=2000, seed=0).sums[1]
    scores = (sums.sample - sums.sample.mean()) / sums.sample.std()
    expected = sums.sample.mean(), sums.sample.var(ddof=1), (scores**3).mean(), (scores**4).mean() - 3
    assert (sums.mean, sums.variance, sums.skewness, sums.kurtosis) == pytest.approx(expected)


def test_ties_go_to_minus_one():
    """Clipped this tightly the LLRs are votes, and with k = 1 of 10 forged, 6 right votes make a tie."""
    run = simulate(noise_of("-z^2/2"), 1, 10, clipped={1: (-1e-9, 1e-9)}, trials=40_000, seed=0)
    right = ndtr(1 / math.sqrt(10))
    assert covers(run.error("clipped", 1, label=1), bdtr(6, 10, right))
    assert covers(run.error("clipped", 1, label=-1), bdtr(5, 10, right))
    assert run.disagreed == 0


def test_laplace_ties_are_exact():
    """At d = 2 the sum is 0 when one reading is above mu and the other below -mu."""
    run = simulate(noise_of("-abs(z)"), 0.1 * math.sqrt(2), 2, trials=8000, seed=0)
    for sums in run.sums.values():
        assert (sums.sample == 0).mean() == pytest.approx(math.exp(-0.2) / 2, abs=0.03)
    assert run.disagreed == 0


def test_the_uniform_errs_only_when_no_reading_is_decisive():
    run = simulate(noise_of("0", 0, 1), 0.1, 100, truncated=[1], trials=20_000, seed=0)
    for k in (0, 1):
        assert covers(run.error("truncated", k, label=1), bdtr(2 * k, 100, 0.02))
        assert run.error("truncated", k, label=-1).hits == 0
    assert (run.sums[1].mean, run.sums[-1].mean, run.disagreed) == (math.inf, -math.inf, 0)


def test_the_numbers_depend_neither_on_the_jobs_nor_on_the_other_budgets():
    def run(jobs, budgets):
        with joblib.parallel_config(backend="threading", n_jobs=jobs):
            return simulate(noise_of("-z^4"), 0.5, 1000, truncated=budgets, trials=10_000, seed=3)

    one, three = run(1, [5]), run(3, [5])
    assert one.tallies == three.tallies
    assert one.sums[1].variance == three.sums[1].variance
    assert one.error("truncated", 5) == run(1, [2, 5, 9]).error("truncated", 5)


def test_memory_does_not_grow_with_trials():
    def peak(trials):
        tracemalloc.start()
        simulate(noise_of("-z^4"), 0.5, 10, trials=trials, seed=0)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(10**6) < 1.2 * peak(10**5)


@pytest.mark.parametrize("psi", ["-z^4", "-z - 2*log(1 + exp(-z))"])
def test_the_replay_catches_a_classifier_that_does_not_truncate(monkeypatch, psi):
    tsum = classifiers.tsum
    monkeypatch.setattr(classifiers, "tsum", lambda u, k: tsum(u, 0))
    assert simulate(noise_of(psi), 1, 1000, truncated=[5], trials=20, seed=0).disagreed == 20


def test_a_sampler_that_loses_a_mode_reaches_the_sums(monkeypatch):
    noise, quantile = noise_of("-z^4 + 2*z^2"), Sampler.quantile
    honest = simulate(noise, 0.4, 10_000, trials=200, seed=0).sums[1]
    monkeypatch.setattr(Sampler, "quantile", lambda self, u: quantile(self, u / 2))
    faulty = simulate(noise, 0.4, 10_000, trials=200, seed=0).sums[1]
    assert abs(faulty.mean - honest.mean) > 5 * math.sqrt(honest.variance)


def test_a_budget_that_leaves_nothing_to_sum_is_refused():
    with pytest.raises(ValueError, match="budget 5 at d = 10"):
        simulate(noise_of("-z^4"), 1, 10, truncated=[5], trials=10, seed=0)


@pytest.mark.parametrize(("psi", "d"), [("-z^4 + z", 2001), ("-abs(z)", 11), ("-log(1 + z^2)", 101)])
def test_the_errors_are_those_of_complete_draws(monkeypatch, psi, d):
    """The median and tight clipping leave the smallest statistics, which coarse draws settle least."""

    def run():
        cases = {"truncated": [1, d // 2], "clipped": {1: (-1e-7, 1e-7), 2: (-0.001, 0.002)}}
        return simulate(noise_of(psi), 0.1, d, **cases, trials=10**6 // d, seed=0)

    found = run()
    monkeypatch.setattr(Strips, "error", lambda self, d: 1e300)
    assert (found.tallies, found.disagreed) == (run().tallies, 0)


def test_the_replay_catches_coarse_draws_taken_for_complete_ones(monkeypatch):
    monkeypatch.setattr(Strips, "error", lambda self, d: 0.0)
    assert simulate(noise_of("-z^4"), 1, 10, trials=64, seed=0).disagreed > 50
