"""The constants of Theorems 2 to 4, against closed forms, mpmath's quadrature and exact errors."""

import math

import mpmath
import pytest
import sympy
from scipy.special import gammainc, gammaincc, ndtr
from scipy.stats import binom

import theory
from theory.densities.analysis.log_sums import weighted_derivatives
from theory.densities.integrals.score_moments import ScoreMoments
from theory.distributions import z
from theory.inputs.problems.loading import load
from theory.kernel.absence import NotReached
from theory.kernel.intervals import INFINITY
from theory.l0.explicit_bounds import converse_bound, normal_bound, truncation_bound
from theory.l0.study import Study

LINE = [-60, -20, -8, *(k / 2 for k in range(-8, 9)), 8, 20, 60]
"""Where mpmath's quadrature is cut. A mean over less than the line is still a lower bound."""


def study_of(**problem):
    return Study(load(problem))


def test_the_normal_constants_against_their_closed_forms():
    study = study_of(psi="-z^2/2")
    normal, truncation = normal_bound(study), truncation_bound(study)
    berry_esseen = 0.4748 * 2 * math.sqrt(2 / math.pi)
    assert normal.d0 == "10" and berry_esseen <= float(normal.constant) <= 1.15 * berry_esseen
    # W = |Z| + delta, and E exp(theta W^2) comes from completing the square.
    theta, delta = float(truncation.scale) ** -2, 2 / math.sqrt(10)
    rest = 1 - 2 * theta
    moment = 2 * math.exp(theta * delta**2 / rest) * ndtr(2 * theta * delta / rest**0.5) / rest**0.5
    assert truncation.gamma == sympy.Rational(1, 2)
    assert math.log(moment) <= float(truncation.log_moment) <= math.log(moment) + 0.15
    assert converse_bound(study.given).kappa == "0.3990"


@pytest.mark.parametrize(
    "problem",
    [
        {"psi": "-z^4 + 2*z^2 + z", "c": 0.4},
        {"family": "student-t", "parameters": {"df": 3, "loc": 1, "scale": 0.7}},
        {"family": "logistic", "c": 2},
        {"psi": "-z/3 - exp(-z/3)"},
        {"density": "exp(-z^2/2) + exp(-(z - 2)^2/18)/5"},
        {"psi": "-abs(z)^4.5"},
    ],
    ids=str,
)
def test_the_moments_against_quadrature(problem):
    study = study_of(**problem)
    normal, truncation = normal_bound(study), truncation_bound(study)
    psi = study.density.psi.rewrite(sympy.Piecewise)
    value, first, second = (sympy.lambdify(z, psi.diff(z, order), "math") for order in range(3))

    def mean(weight):
        return mpmath.fp.quad(lambda x: weight(x) * q if (q := math.exp(value(x))) else 0, LINE) / mass

    mass = mpmath.fp.quad(lambda x: math.exp(value(x)), LINE)
    fisher, c = mean(lambda x: first(x) ** 2), float(study.given.c)
    delta = 2 * c / math.sqrt(float(normal.d0))
    n = mean(lambda x: abs(first(x)) ** 3) ** (1 / 3)
    a = mean(lambda x: max(abs(second(x + h) + fisher) for h in (-delta, 0, delta)) ** 3) ** (1 / 3)
    assert n <= float(normal.n) <= 1.1 * n and a <= float(normal.a) <= 1.35 * a

    n, a, root = float(normal.n), float(normal.a), math.sqrt(fisher)
    sigma = root - a * delta / 2
    constant = 0.4748 * ((n + a * delta / 2 + a * root * delta**2 / 6) / sigma) ** 3
    constant += a * c * (2 * c * root / 3 + math.exp(-0.5)) / (sigma * math.sqrt(2 * math.pi))
    assert float(normal.constant) == pytest.approx(constant, rel=1e-3)

    scale = float(truncation.scale)
    assert float(truncation.slope) == pytest.approx(2 * scale / math.sqrt(2 * math.pi * fisher), rel=1e-3)
    if truncation.gamma == 0:
        largest = max(abs(first(k / 50)) for k in range(-2000, 2001))
        assert largest * (1 - 1e-12) <= scale <= 1.1 * largest
    else:
        power = 1 / float(truncation.gamma)
        moment = mean(lambda x: math.exp((max(abs(first(x + h)) for h in (-delta, delta)) / scale) ** power))
        assert math.log(moment) <= float(truncation.log_moment) <= math.log(moment) + 0.3


@pytest.mark.parametrize("d", [1000, 10**4, 10**6])
def test_the_bound_holds_for_the_exact_gumbel_error(d):
    # The summed ratio is a function of the sum of exp(-x), which has a gamma law under each label.
    study, mu = study_of(family="gumbel"), 1 / math.sqrt(d)
    edge = d * mu / math.sinh(mu)
    error = (gammaincc(d, edge * math.exp(mu)) + gammainc(d, edge * math.exp(-mu))) / 2
    assert normal_bound(study).covers(study.given, d)
    assert 0 < abs(error - ndtr(-1)) <= float(normal_bound(study).gap(study.given, d))


@pytest.mark.parametrize("k", [40, 42, 45, 50, 60])
def test_the_converse_is_under_the_exact_normal_one_and_near_it(k):
    bound = float(converse_bound(study_of(psi="-z^2/2").given).least_error(10**4, k))
    exact = binom.cdf(2 * k, 10**4, 2 * ndtr(0.01) - 1) / 2
    assert 0 < bound <= exact and (k < 60 or exact - bound < 1e-4)


@pytest.mark.parametrize(
    ("problem", "gamma"),
    [
        ({"psi": "-(z - 1e10)^6 + (z - 1e10)^3"}, "5/6"),
        ({"psi": "-1e40*z^4 + 1e20*z^2", "c": "1e-10"}, "3/4"),
        ({"psi": "-z^30 + z", "c": "1e-9"}, "29/30"),
        ({"psi": "-(z - 3)^40", "c": "1e-9"}, "39/40"),
        ({"psi": "-(z^2 - 400)^2", "c": 1000}, "3/4"),
        ({"family": "student-t", "parameters": {"df": 0.2, "loc": 1e6, "scale": 1e-3}}, "0"),
        ({"family": "gumbel", "parameters": {"loc": -7.3, "scale": 0.3}}, "1"),
    ],
    ids=str,
)
def test_other_families_get_their_constants(problem, gamma):
    study = study_of(**problem)
    bound = truncation_bound(study)
    assert str(bound.gamma) == gamma
    # No third moment is under the cube of the deviation, and the natural size of C is c^2 I.
    assert 0.4748 < float(bound.normal.constant) < 100 * (1 + float(study.given.signal) ** 2)


def test_a_heavy_score_gets_no_constant():
    # psi'' grows like 4 z^2 and q falls like z^-6, so the third moment is infinite.
    assert isinstance(normal_bound(study_of(psi="sin(z^2) - 3*log(1 + z^2)")), NotReached)


def test_without_a_constant_the_checks_decide_and_the_reason_says_why(monkeypatch):
    monkeypatch.setattr(ScoreMoments, "exponential_moment", lambda *_: INFINITY)
    report = theory.verify({"psi": "-z^2/2", "d": 100, "trials": 0}, only="theorem-1,theorem-2,theorem-3")
    assert [claim.verdict for claim in report.claims[:3]] == ["confirmed", "proved", "confirmed"]
    assert "exponential moment" in report.claim("theorem-3").reason
    assert "B" not in report.claim("theorem-3").witness


def test_the_converse_needs_no_smoothness():
    claim = theory.verify({"family": "laplace", "d": 100, "trials": 0}, only="theorem-4").claim("theorem-4")
    assert claim.verdict == "not-applicable" and "conclusion is proved" in claim.reason
    assert 0.5 <= float(claim.witness["kappa"]) < 0.5002


def test_the_report_states_its_propositions(l0_report):
    witness = l0_report.claim("theorem-2").witness
    lessons = {lesson.claim: lesson for lesson in l0_report.lessons}
    assert math.log10(float(witness["d0"])).is_integer() and witness["C"] in lessons["theorem-2"].statement
    assert all("Proposition" in lessons[f"theorem-{n}"].statement for n in range(1, 5))


@pytest.mark.parametrize(
    "formula",
    [
        "log(exp(-z**2) + 3*exp(-(z - 1)**2/4) + 1/(1 + z**2))",
        "-2*log(cosh(z/3)) - sqrt(1 + z**2)",
        "log(2*exp(-z**2) - exp(-2*z**2)) + log(z**2*exp(z) + 1)",
        "log((exp(z) + cosh(2*z))**(-3)*exp(-z))",
    ],
)
def test_the_weighted_derivatives_are_the_plain_ones(formula):
    psi = sympy.sympify(formula, {"z": z})
    for order, found in enumerate(weighted_derivatives(psi), 1):
        for point in (-1.3, 0.2, 2.5):
            assert float(found.subs(z, point)) == pytest.approx(float(psi.diff(z, order).subs(z, point)))
