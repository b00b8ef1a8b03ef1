import math

import pytest
from scipy import special

from numerics.l0 import laws
from numerics.l0.planning import largest_budget, settling_dimension
from tests.numerics.formula_noise import noise_of

LIMIT = special.ndtr(-1)


@pytest.mark.parametrize("classifier", ["truncated", "clipped"])
@pytest.mark.parametrize(("psi", "d"), [("-z^2/2", 100), ("-z - exp(-z)", 10**4), ("-abs(z)", 1000)])
def test_the_largest_budget_is_what_a_scan_finds(psi, d, classifier):
    noise, k = noise_of(psi), 0
    while laws.robust_error(noise, 1.0, d, k + 1, classifier).value <= 0.36:
        k += 1
    found = largest_budget(noise, 1.0, d, 0.36, classifier)
    assert (found.k, found.beyond) == (k, k + 1)
    assert found.error == laws.robust_error(noise, 1.0, d, k, classifier)


def test_a_huge_budget_has_six_digits():
    # Laplace's error tends to Q(c - 2 kappa) for both classifiers.
    kappa = (1 + special.ndtri(0.25)) / 2
    for classifier in ("truncated", "clipped"):
        found = largest_budget(noise_of("-abs(z)"), 1.0, 10**100, 0.25, classifier)
        assert (found.k, found.beyond - found.k) == (int(kappa * 10**6) * 10**44, 10**44)


def test_targets_that_no_budget_or_every_budget_meets():
    noise = noise_of("-z^2/2")
    assert largest_budget(noise, 1.0, 1000, 0.15, "truncated") is None
    assert largest_budget(noise, 1.0, 1000, 0.6, "clipped").k == 499
    assert largest_budget(noise, 1e6, 1000, 0.1, "truncated").k == 499


@pytest.mark.parametrize(("power", "digits"), [(0.25, 9.7), (0.4, 26.0), (0.45, 55.1)])
def test_the_settling_dimension_of_the_normal(power, digits):
    # The digits are from a separate program's Edgeworth expansion.
    noise = noise_of("-z^2/2")
    found = settling_dimension(noise, 1.0, lambda d: int(d**power), LIMIT)
    assert math.log10(found.d) == pytest.approx(digits, abs=0.08)
    earlier = found.d * 9 // 10
    assert (
        found.error.upper
        <= LIMIT + 0.01
        < laws.truncated_error(noise, 1.0, earlier, int(earlier**power)).lower
    )


def test_an_error_that_dips_and_rises_again_settles_only_the_last_time():
    def budget(d):
        return d // 10**22

    noise = noise_of("-z^2/2")
    assert settling_dimension(noise, 1.0, budget, LIMIT) is None
    assert settling_dimension(noise, 1.0, lambda d: min(budget(d), 10**28), LIMIT).d > 10**60


def test_a_step_of_the_budget_just_after_settling_is_seen():
    noise = noise_of("-z^2/2")
    first = settling_dimension(noise, 1.0, lambda d: 5, LIMIT).d
    assert settling_dimension(noise, 1.0, lambda d: 5 + (d > 1.1 * first), LIMIT).d > 1.3 * first


def test_budgets_that_never_or_always_settle():
    noise = noise_of("-z^2/2")
    assert settling_dimension(noise, 1.0, math.isqrt, LIMIT) is None
    assert settling_dimension(noise, 1.0, lambda d: d, LIMIT) is None
    assert settling_dimension(noise, 1.0, lambda d: 0, LIMIT).d == 10
