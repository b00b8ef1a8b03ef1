import pickle
import random

import mpmath
import pytest
from sympy import Rational, S, exp, log, oo, pi, sin, sqrt

from tests.theory.densities.families import FAMILIES, FIXED, SHIFTED, assert_holds, density, expected
from theory.densities.crosscheck.definitions import from_definitions
from theory.densities.crosscheck.mpmath_formulas import compiled
from theory.densities.crosscheck.tanh_sinh import integrals
from theory.densities.integrals.single import integrate
from theory.distributions import z
from theory.kernel.absence import Missing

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


def test_a_pole_of_psi_costs_the_normaliser_nothing():
    found = from_definitions(density("-z**2 - 1/z**2"), ["log_normalizer"], [], 10)
    assert_holds(found["log_normalizer", None], log(pi) / 2 - 2, 8, basis="computed")


def test_a_narrow_bump_that_makes_no_turn_is_weighed():
    bumped = density("log(exp(-z**2/2) + exp(-(z - 1)**2*10**6)/2000)")
    found = from_definitions(bumped, ["log_normalizer"], [], 20)
    assert_holds(
        found["log_normalizer", None], log(sqrt(2 * pi) + sqrt(pi) / 2_000_000), 18, basis="computed"
    )


def test_the_steep_sides_of_a_very_narrow_plateau_are_seen():
    plateau = density("-z**2/2 + exp(-(10**11*(z - 2))**4)/100")
    found = from_definitions(plateau, ["fisher"], [], 15)["fisher", None]
    assert found.overlaps(integrate(plateau).fisher) and found.upper < 1.001 * found.lower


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


def test_a_polynomial_is_right_to_the_last_place_of_its_largest_term():
    rng = random.Random(0)
    for _ in range(60):
        factors = [Rational(rng.randint(-9, 9), 7) * Rational(10) ** rng.randint(-30, 30) for _ in range(20)]
        terms = [factor * z**k for k, factor in enumerate(factors[: rng.randint(2, 20)])]
        x = rng.choice([0, rng.uniform(-2, 2), rng.uniform(-2, 2) * 10.0 ** rng.randint(-40, 40)])
        values = [term.subs(z, Rational(x)) for term in terms]
        with mpmath.workprec(100):
            sign, mantissa, exponent, _ = compiled(sum(terms))(x)._mpf_
        error = (-1) ** sign * int(mantissa) * Rational(2) ** exponent - sum(values)
        assert abs(error) <= max(map(abs, values)) / 2**96
