from fractions import Fraction

import mpmath
import pytest
from flint import ctx
from sympy import Abs, E, Rational, S, atan, besselk, cos, erf, erfc, exp, gamma, log, oo, pi, sqrt

from tests.theory.densities.families import FAMILIES, assert_holds, density, expected
from theory.densities.integrals import convergence, general_route, turning_points
from theory.densities.integrals.single import integrate
from theory.distributions import z
from theory.kernel.absence import DoesNotExist, Missing, NotReached

TINY = Rational(1, 10**50)
I4 = 12 * gamma(Rational(3, 4)) / gamma(Rational(1, 4))


def of(psi, *support, digits=30):
    return integrate(density(psi, *support), digits)


@pytest.mark.parametrize("name", FAMILIES)
def test_every_reference_family_is_enclosed_to_30_digits(name):
    integrals = of(FAMILIES[name]["psi"])
    for (quantity, mu), truth in expected(FAMILIES[name]).items():
        result = getattr(integrals, quantity) if mu is None else getattr(integrals, quantity)(mu)
        if truth is None:
            assert "does not exist" in result.reason
        else:
            assert_holds(result, truth)
    for x, truth in FAMILIES[name]["cdf"]:
        assert_holds(integrals.cdf(Rational(float(x))), truth, known=24)
    assert integrals.landscape.complete


@pytest.mark.parametrize(
    ("psi", "normalizer", "fisher"),
    [
        ("-z**4 + 2*z**2 + z", 7.85425122079420, 7.88298328476229),
        ("-(z**2 - 400)**2", 0.0886227964007036, 3199.99249996484),
        ("-z**4 - 200", 2 * gamma(Rational(5, 4)) * exp(-200), I4),
        ("-3*z**4", None, sqrt(3) * I4),
        ("-10**12*z**2/2", sqrt(2 * pi) / 10**6, 10**12),
        ("-log(1 + z**2)", pi, S.Half),
        ("-sqrt(1 + z**2)", 2 * besselk(1, 1), None),
        ("-z**2*(2 + sin(z))", 1.35650476639455, None),
        ("Piecewise((-z**2/2, Abs(z) <= 1), (1/2 - Abs(z), True))", None, 0.585180341136230),
        ("-Abs(z)", 2, 1),
    ],
)
def test_inputs_on_which_plain_quadrature_goes_wrong(psi, normalizer, fisher):
    known = 13 if float in (type(normalizer), type(fisher)) else None
    if normalizer:
        assert_holds(of(psi).log_normalizer, log(normalizer), known=known)
    if fisher:
        assert_holds(of(psi).fisher, fisher, known=known)


@pytest.mark.parametrize("mu", [S(40), S.Half, Rational(1, 10**9), sqrt(3) * TINY])
@pytest.mark.parametrize("psi", ["-z**2/2", "-(z - sqrt(2)*10**9)**2/2", "-sqrt(z**4 + 2*z**2 + 1)/2"])
def test_the_normal_at_every_distance(psi, mu):
    assert_holds(of(psi).tv(mu), erf(mu / sqrt(2)))
    assert_holds(of(psi).kl(mu), 2 * mu**2)
    assert_holds(of(psi).hellinger2(mu), 1 - exp(-(mu**2) / 2))


@pytest.mark.parametrize("mu", [S(10**6), TINY])
def test_a_heavy_tail_and_a_kink_at_extreme_distances(mu):
    assert_holds(of("-log(1 + z**2)").tv(mu), 2 * atan(mu) / pi)
    assert_holds(of("-log(1 + z**2)").kl(mu), log(1 + mu**2))
    assert_holds(of("-Abs(z - 1/3)").kl(mu), 2 * mu + exp(-2 * mu) - 1)
    assert_holds(of("-Abs(z - 1/3)").hellinger2(mu), 1 - (1 + mu) * exp(-mu))


@pytest.mark.parametrize("n", [S(100), S(3) / 2])
def test_a_power(n):
    integrals = of(-(Abs(z) ** n))
    assert_holds(integrals.log_normalizer, log(2 * gamma(1 + 1 / n)))
    assert_holds(integrals.fisher, n**2 * gamma(2 - 1 / n) / gamma(1 / n))


def test_a_thousand_digits():
    assert_holds(of("-z**2/2", digits=1000).mean_abs_score, sqrt(2 / pi), digits=1000)


@pytest.mark.parametrize("df", [S.Half, S(2), Rational(21, 10), S(30)])
def test_student_t_has_the_moments_that_exist(df):
    integrals = of(-(df + 1) / 2 * log(1 + z**2 / df))
    assert_holds(integrals.fisher, (df + 1) / (df + 3))
    assert_holds(integrals.log_normalizer, log(sqrt(df * pi) * gamma(df / 2) / gamma((df + 1) / 2)))
    assert isinstance(integrals.mean, Missing) == (df <= 1)
    if df > 2:
        assert_holds(integrals.variance, df / (df - 2))
    else:
        assert "does not exist" in integrals.variance.reason


def test_the_uniform_has_no_score_and_infinite_kl():
    uniform = of("0", 0, 1)
    assert "jumps" in uniform.fisher.reason and "jumps" in uniform.mean_abs_score.reason
    assert uniform.kl(TINY).lower == uniform.kl_reverse(TINY).lower == mpmath.inf
    assert_holds(uniform.tv(TINY), 2 * TINY)
    assert_holds(uniform.variance, Rational(1, 12))
    assert uniform.landscape.turns == (Fraction(1, 2),)


def test_on_a_half_line_one_kl_is_finite():
    exponential = of("-z", 0, oo)
    assert_holds(exponential.kl(TINY), 2 * TINY)
    assert exponential.kl_reverse(TINY).lower == mpmath.inf
    assert_holds(exponential.tv(S.One), 1 - exp(-2))


def test_densities_that_vanish_or_blow_up_at_an_end():
    assert_holds(of("-log(1 - z**2)/2", -1, 1).log_normalizer, log(pi))
    assert "infinite" in of("log(1 - z**2)", -1, 1).fisher.reason
    assert_holds(of("log(1 - z**2)", -1, 1).mean_abs_score, Rational(3, 2))
    assert_holds(of("log(1 + cos(z))", -pi, pi).fisher, 1)


def test_a_narrow_mode_far_away_is_found():
    integrals = of("log(exp(-z**2) + 10**6*exp(-10**12*(z - 10**6)**2))")
    assert_holds(integrals.log_normalizer, log(2 * sqrt(pi)))
    assert_holds(integrals.mean, 500_000)
    assert integrals.landscape.complete and abs(integrals.landscape.mode - 10**6) < 1e-20


def test_a_spike_too_light_to_weigh_still_carries_the_information():
    # Its weight is 1e-40 and its own information 1e60, and its exponent reaches 1e110.
    integrals = of("log(exp(-z**2/2) + exp(-10**60*(z - 10**25)**2/2)/10**10)")
    assert_holds(integrals.fisher, (1 + S(10) ** 20) / (1 + S(10) ** -40))


def test_formulas_that_cancel_at_zero_or_in_the_tails():
    assert_holds(of("log(tanh(z + 1) - tanh(z - 1))").log_normalizer, log(4))
    assert_holds(of("log((1 - exp(-z**2/2))/z**2)").log_normalizer, log(2 * pi) / 2, digits=15)
    assert of("-z/tanh(z)").landscape.width == pytest.approx(1.915, rel=0.05)


def test_squares_in_disguise():
    assert_holds(of("log(1 - tanh(z/2)**2)").fisher, Rational(1, 3))
    assert_holds(of("-sqrt(z**2 - 2*z + 1)").tv(S.Half), 1 - exp(-S.Half))


@pytest.mark.parametrize("decades", [14, 17, 19, 22, 36, 38])
def test_tv_is_right_where_the_turns_take_over_from_the_crossings(decades):
    mu = Rational(1, 10**decades)
    assert_holds(of("-log(1 + z**2)").tv(mu), 2 * atan(mu) / pi)
    assert_holds(of("-Abs(z - 1/3)").tv(mu), 1 - exp(-mu))
    # Far apart, two bumps change nothing.
    assert_holds(of("log(exp(-z**2/2) + 3*exp(-(z - 99)**2/2))").tv(mu), erf(mu / sqrt(2)))


def test_a_chirp_under_a_normal_tail_has_all_its_digits():
    # The integral of exp(-z^2/2 + i b z^2) is sqrt(pi/(1/2 - i b)).
    wave = sqrt(pi) * (Rational(1, 4) + 9) ** Rational(-1, 4) * cos(atan(6) / 2)
    assert_holds(of("log(3 + cos(3*z**2)) - z**2/2").log_normalizer, log(3 * sqrt(2 * pi) + wave))


@pytest.mark.parametrize(
    ("psi", "turns", "width"),
    [
        ("-(z**2 - 9)**2", [-3, 0, 3], 0.172),
        ("-3*z**4 + 4*z**3", [1], 1),
        ("-Abs(z - 1/3)**(5/2)", [1 / 3], 1),
        ("-(z - 10**6)/3 - exp(-(z - 10**6)/3)", [10**6], 5.52),
        ("Piecewise((-z**2, Abs(z) > 1), (-oo, True))", [-1, 0, 1], 0.414),
    ],
)
def test_the_landscape(psi, turns, width):
    landscape = of(psi).landscape
    assert [float(turn) for turn in landscape.turns] == pytest.approx(turns, abs=1e-15)
    assert landscape.width == pytest.approx(width, rel=0.05)


def test_a_formula_that_cancels_is_computed_and_says_so():
    # The logistic factor is odd about 1/2, so it halves the integral of an even density.
    result = of("z - log(1 + exp(z)) - 2*log(1 + z**2)").log_normalizer
    assert_holds(result, log(pi / 4), basis="computed")
    assert "could not be ruled out" in result.note


@pytest.mark.parametrize(
    ("psi", "support"),
    [
        ("log(exp(-z**2/2) + Piecewise((exp(-(z - 20)**2/2), z > 0), (0, True)))", ()),
        ("-z**2/2 + Piecewise((exp(-3000), z > 1), (0, True))", ()),
        ("-z**2/2 + tanh(1/z)/10**100", ()),
        ("z - exp(z)", (-oo, 1000)),
    ],
)
def test_a_jump_of_any_size_leaves_no_score(psi, support):
    integrals = of(psi, *support)
    assert "jumps" in integrals.fisher.reason and "jumps" in integrals.mean_abs_score.reason


def test_only_what_is_shown_absent_is_said_not_to_exist():
    assert isinstance(of("0", 0, 1).fisher, DoesNotExist)
    assert isinstance(of("-log(1 + z**2)").mean, DoesNotExist)
    unbounded = of("-log(z)/2 - z", 0, oo, digits=10).mean_abs_score
    assert isinstance(unbounded, DoesNotExist) and "unbounded at z = 0" in unbounded.reason


def test_a_jump_that_cannot_be_ruled_out_is_not_called_one(monkeypatch):
    monkeypatch.setattr(convergence, "try_analysis", lambda *_: None)
    assert isinstance(of("-Abs(z - 1/7)", digits=10).fisher, NotReached)


def test_pieces_that_meet_in_disguise_have_a_score():
    assert_holds(of("-Abs(z) + Piecewise((sqrt(3 + 2*sqrt(2)), z > 0), (1 + sqrt(2), True))").fisher, 1)


def test_an_integral_that_diverges_slowly_is_not_guessed():
    assert "infinite" in of("log(z/log(E + 1/z)) - (z - 8)**2", 0, oo).fisher.reason
    assert "does not exist" in of("log(exp(-z**2/2) + 1e-9/((1 + z**2)**1.5*log(2 + z**2)))").variance.reason
    assert "does not exist" in of("log(exp(-z**2/2) + 1e-30/((1 + z**2)*log(2 + z**2)))").mean.reason


def test_an_integral_that_converges_too_slowly_to_sample_has_no_value():
    # The mass is 1000, of which 98% lies beyond 2^(2^20).
    assert isinstance(of("-log(z) - 1.001*log(log(z))", E, oo).log_normalizer, Missing)


def test_an_endless_oscillation_gives_few_digits_and_says_so():
    result = of("log(2 + cos(z**2)) - 3*log(1 + z**2)").log_normalizer
    with mpmath.workdps(20):
        wave = mpmath.quadosc(
            lambda x: mpmath.cos(x * x) / (1 + x * x) ** 3,
            [0, mpmath.inf],
            zeros=lambda n: mpmath.sqrt(mpmath.pi * n),
        )
        assert_holds(result, str(mpmath.log(3 * mpmath.pi / 4 + 2 * wave)), digits=4, known=15)
    assert "limit on work" in result.note


@pytest.mark.parametrize("psi", ["-log(1 + z**2)/2", "-z**2*(1 + sin(z))"])
def test_what_cannot_be_normalised_has_no_normaliser(psi):
    assert isinstance(of(psi).log_normalizer, Missing)


def test_a_failure_to_normalise_is_paid_for_once(monkeypatch):
    integrals = of("-z**2*(1 + cos(z))")
    failure = integrals.log_normalizer
    monkeypatch.delattr(general_route, "integral")
    assert isinstance(failure, Missing) and integrals.fisher == integrals.tv(S.One) == failure


def test_moments_and_far_tails_of_a_polynomial():
    normal = of("-z**2/2")
    assert_holds(normal.moment(4, S.One), 10)
    assert_holds(normal.moment(60), gamma(61) / (2**30 * gamma(31)))
    assert_holds(normal.expectation((Abs(z) + 1) ** 3), 4 + 5 * sqrt(2 / pi))
    assert_holds(normal.cdf(S(-100)), erfc(100 / sqrt(2)) / 2)


def test_an_exponent_beyond_all_precision_is_declined():
    assert "orders of magnitude" in of("-z**100 + 10**1000*z**99").fisher.reason


def test_the_precision_is_left_as_it_was():
    before = ctx.prec, ctx.cap, mpmath.mp.prec
    assert of("-2*log(cosh(z/7)) + sin(z)/9").tv(S.Half).basis == "enclosed"
    assert (ctx.prec, ctx.cap, mpmath.mp.prec) == before


def test_a_far_centre_costs_the_fisher_information_no_digit():
    eighth = Rational(1, 8)
    assert_holds(of("-(z - 10**15)**8").fisher, 64 * gamma(2 - eighth) / gamma(eighth))


@pytest.mark.parametrize("mu", [Rational(1, 7), Rational(1, 10**9)])
@pytest.mark.parametrize(
    "arguments",
    [
        ("-z - exp(-z)",),
        ("log(exp(-z**2) + exp(-(z - 4)**2)/3)",),
        ("-Abs(z - 1/3) + atan(z)/2",),
        ("3*log(z) - 20*z", 0, oo),
    ],
)
def test_the_crossings_beside_the_turns_give_the_tv_of_a_full_search(arguments, mu, monkeypatch):
    route = general_route.GeneralRoute(density(*arguments), 124)
    with monkeypatch.context() as patch:
        patch.setattr(route, "_tv_from_turns", lambda *_: None)
        searched = route.tv(mu)
    monkeypatch.setattr(route, "_tv_by_search", lambda *_: pytest.fail("The turns did not suffice."))
    found = route.tv(mu)
    assert found.proved and found.has_bits(110) and found.ball.overlaps(searched.ball)


def test_a_badly_placed_crossing_costs_digits_and_not_the_truth(monkeypatch):
    monkeypatch.setattr(turning_points, "solve", lambda f, slope, a, b: ((3 * a + b) / 4).mid())
    with ctx.workprec(200):
        turns = general_route.GeneralRoute(density("-Abs(z)"), 124)._turning_points
        (point,), slack = turns.crossings(S.One)
        # The window about the true crossing has the mass 2 - 2 exp(-1/2).
        missed = exp(point) + exp(-point - 1) - 2 * exp(-S.Half)
        assert 0.01 < float(missed) < slack.ball.upper() < 1


def test_a_special_function_at_a_kink_keeps_the_digits_of_the_mean_score():
    # The one turn is the kink, so E|score| is twice the density there.
    integrals = of("-Abs(z - 1/3) + atan(z)/2")
    with mpmath.workdps(60):
        third = mpmath.mpf(1) / 3
        ends = [-200, -50, -10, -2, third, 2, 10, 50, 200]
        mass = mpmath.quad(
            lambda x: mpmath.exp((mpmath.atan(x) - mpmath.atan(third)) / 2 - abs(x - third)), ends
        )
        assert_holds(integrals.mean_abs_score, str(2 / mass))
