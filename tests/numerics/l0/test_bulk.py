import joblib
import pytest

from numerics.l0 import laws
from numerics.l0.bulk import simulate_bulk
from tests.numerics.formula_noise import noise_of


@pytest.mark.parametrize("classifier", ["truncated", "clipped"])
@pytest.mark.parametrize(
    ("d", "k", "bias"), [(100, 1, 0.2), (10**6, 0, 2e-3), (10**6, 40, 2e-3), (10**40, 10**18, 1e-9)]
)
@pytest.mark.parametrize("psi", ["-z^4", "-z - exp(-z)", "-abs(z)"])
def test_the_interval_holds_the_exact_error(psi, d, k, bias, classifier):
    noise = noise_of(psi)
    tally = simulate_bulk(noise, 0.6, d, k, classifier, trials=200_000, seed=1)
    assert tally.trials == 200_000
    assert 0 < tally.bias < bias
    assert tally.interval(1 - 1e-5).overlaps(laws.robust_error(noise, 0.6, d, k, classifier))


@pytest.mark.parametrize("k", [0, 1, 3])
@pytest.mark.parametrize("family", [("0", "-1", "1"), ("-z^2/2", "-2", "3"), ("-z", "0")])
def test_infinite_ratios_are_drawn_too(family, k):
    noise, c, d = noise_of(*family), 0.02, 10**4
    tally = simulate_bulk(noise, c, d, k, "truncated", trials=200_000, seed=2)
    assert tally.bias < 0.02
    assert tally.interval(1 - 1e-5).overlaps(laws.truncated_error(noise, c, d, k))


def test_a_constant_classifier_errs_on_one_label():
    tally = simulate_bulk(noise_of("-z^2/2"), 1.0, 100, 20, "clipped", trials=50_000, seed=0)
    assert tally.bias == 0
    assert tally.interval().lower < 0.5 < tally.interval().upper


def test_the_seed_fixes_the_tally_whatever_the_workers():
    def run(seed):
        return simulate_bulk(noise_of("-z^4"), 0.5, 10**8, 100, "truncated", trials=200_000, seed=seed)

    with joblib.parallel_config(backend="threading", n_jobs=3):
        threaded = run(5)
    assert threaded == run(5) != run(6)
