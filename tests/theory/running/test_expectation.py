"""`theory.expectation`, against closed forms that mpmath evaluates."""

import mpmath
import pytest
import sympy
from mpmath import mpf

import theory
from numerics import OutOfReach

NORMAL, CAUCHY = "exp(-z^2/2)", {"family": "cauchy"}
STUDENT = {"family": "student-t", "parameters": {"df": 3}}
EXPONENTIAL = {"psi": "-z", "support": [0, "inf"]}


@pytest.mark.parametrize(
    ("f", "q", "truth"),
    [
        ("z^4", NORMAL, lambda: 3),
        ("cos(x)", NORMAL, lambda: mpmath.exp(-0.5)),
        ("z > 30", NORMAL, lambda: mpmath.ncdf(-30)),
        ("max(z - 1, 0)", NORMAL, lambda: mpmath.npdf(1) - mpmath.ncdf(-1)),
        ("log(|z|)", NORMAL, lambda: -(mpmath.euler + mpmath.log(2)) / 2),
        ("exp(z^2/2 - |z|)", NORMAL, lambda: mpmath.sqrt(2 / mpmath.pi)),
        (
            "exp(-1e12*(z - 5)^2)",
            NORMAL,
            lambda: mpmath.exp(-mpf(25 * 10**12) / (2 * 10**12 + 1)) / mpmath.sqrt(2 * 10**12 + 1),
        ),
        ("sin(z)", "exp(-1e4*(z - 1e6)^2)", lambda: mpmath.sin(10**6) * mpmath.exp(mpf(-1) / 40000)),
        ("log(1 + z^2)", CAUCHY, lambda: mpmath.log(4)),
        (sympy.Symbol("t") ** 2, STUDENT, lambda: 3),
        ("log(z)", EXPONENTIAL, lambda: -mpmath.euler),
        ("1/sqrt(z)", EXPONENTIAL, lambda: mpmath.sqrt(mpmath.pi)),
    ],
)
def test_the_mean_is_enclosed_with_its_digits(f, q, truth):
    found = theory.expectation(f, q)
    with mpmath.workdps(200):
        assert found.basis == "enclosed" and found.lower <= truth() <= found.upper
        assert found.upper - found.lower < abs(truth()) * mpf(10) ** -30


def test_an_odd_function_of_an_even_density_has_mean_zero_only_if_it_has_one():
    assert str(theory.expectation("z", STUDENT)) == "0"
    with pytest.raises(OutOfReach, match="does not exist"):
        theory.expectation("z^3", STUDENT)


@pytest.mark.parametrize(
    ("f", "q", "why"),
    [
        ("z", CAUCHY, r"\|f\| q is infinite"),
        ("z*sin(z)", CAUCHY, r"\|f\| q is infinite"),
        ("1/z", NORMAL, r"\|f\| q is infinite"),
        ("z^4 - z", STUDENT, r"is \+inf"),
        ("-1/z^2", NORMAL, "is -inf"),
        ("1e-40*exp(z) + 1", EXPONENTIAL, r"is \+inf"),
        ("log(z)", NORMAL, "negative for z < 0"),
    ],
)
def test_a_mean_that_does_not_exist_is_said_to(f, q, why):
    with pytest.raises(OutOfReach, match=f"does not exist: .*{why}"):
        theory.expectation(f, q)


def test_poles_that_cannot_be_listed_leave_the_mean_unknown():
    with pytest.raises(OutOfReach, match="could not be listed"):
        theory.expectation("tan(z)", NORMAL)


@pytest.mark.parametrize(("f", "why"), [(abs, "as a formula"), ("z*x", "both z and x"), ("y^2", "not known")])
def test_what_is_no_formula_in_one_variable_is_refused(f, why):
    with pytest.raises(theory.InputError, match=why):
        theory.expectation(f, NORMAL)
