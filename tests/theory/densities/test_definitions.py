import pickle

import mpmath
import pytest
from sympy import Rational, S, exp, log, oo, pi, sin

from tests.theory.densities.families import FAMILIES, FIXED, SHIFTED, assert_holds, density, expected
from theory.densities.definitions import from_definitions
from theory.densities.definitions.evaluation import compiled
from theory.densities.definitions.tanh_sinh import integrals
from theory.distributions import z
from theory.enclosure import Missing

MUS = [Rational(1, 10), Rational(1, 10**20)]


@pytest.mark.parametrize(
    "name", ["double_well_tilted", "far_second_mode", "random_deg12", "cauchy", "gumbel", "laplace"]
)
def test_the_estimate_covers_the_reference(name):
    found = from_definitions(density(FAMILIES[name]["psi"]), FIXED + SHIFTED, MUS, 30)
    truths = expected(FAMILIES[name])
    assert len(found) == 13
    for key, result in found.items():
        if truths[key] is None:
            assert isinstance(result, Missing)
        else:
            assert_holds(result, truths[key], digits=28, basis="computed")


def test_only_what_is_asked_for_comes_back_and_it_pickles():
    before = mpmath.mp.prec
    found = from_definitions(density("-log(1 - z**2)/2", -1, 1), ["log_normalizer"], MUS, 30)
    assert list(found) == [("log_normalizer", None)] and mpmath.mp.prec == before
    assert_holds(pickle.loads(pickle.dumps(found))["log_normalizer", None], log(pi), 28, basis="computed")


def test_kl_is_infinite_only_where_a_support_is_left():
    found = from_definitions(density("-z", 0, oo), SHIFTED, [S.One], 30)
    assert found["kl_reverse", 1].lower == mpmath.inf
    assert_holds(found["kl", 1], 2, 28, basis="computed")
    assert_holds(found["tv", 1], 1 - exp(-2), 28, basis="computed")


def test_no_finite_kl_is_claimed_across_a_pole_of_psi():
    # KL is infinite, but the pole is weighed by exp(-250000).
    mu = Rational(1, 1000)
    found = from_definitions(density("-z**2 - 1/z**2"), ["log_normalizer", "kl"], [mu], 10)
    assert isinstance(found["kl", mu], Missing)
    assert_holds(found["log_normalizer", None], log(pi) / 2 - 2, 8, basis="computed")


def test_a_wave_whose_phase_is_lost_is_still_a_number():
    assert abs(compiled(sin(exp(z)))(mpmath.mpf(10) ** 9)) <= 1


def test_a_top_so_flat_that_no_crossing_shows():
    mu = Rational(1, 10**50)
    found = from_definitions(density("-log(1 + z**4)"), ["kl"], [mu], 30)
    assert_holds(found["kl", mu], 3 * mu**2, 28, known=45, basis="computed")


def test_a_kink_that_no_cut_announces_is_within_the_error():
    with mpmath.workprec(150):
        third = mpmath.mpf(1) / 3
        ((value, error),) = integrals(lambda x: [abs(x - third)], [mpmath.mpf(0), mpmath.mpf(1)], 1, 100)
        assert abs(value - mpmath.mpf(5) / 18) <= error < 1e-8
