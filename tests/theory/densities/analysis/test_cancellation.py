"""A density whose terms cancel in a tail is regrouped exactly, and then has its enclosures."""

import numpy as np
import pytest
from flint import arb, ctx
from sympy import Integer, Rational, gamma, log, pi, sqrt, zeta

import theory
from tests.theory.densities.families import assert_holds
from theory.densities.analysis.cancellation import tail_form
from theory.densities.crosscheck.definitions import from_definitions
from theory.densities.integrals.single import integrate
from theory.inputs.formulas.reader import read_density
from theory.kernel.balls import Formula

# A difference of shifted distribution functions has the shift as its mass. The rest are classical.
MASSES = {
    "1/(1 + exp(z - 4)) - 1/(1 + exp(z + 4))": Integer(8),
    "Phi((z + 1)/3) - Phi((z - 1)/3)": Integer(2),
    "atan(z + 1) - atan(z - 1)": 2 * pi,
    "1 - erf(z)^2": 2 * sqrt(2 / pi),
    "log(1 + exp(-z^2))": sqrt(pi) * (1 - 1 / sqrt(2)) * zeta(Rational(3, 2)),
    "log(z^2 + 4) - log(z^2 + 1)": 2 * pi,
    "sqrt(2 + z^4) - z^2": 2 ** Rational(3, 4) * gamma(Rational(1, 4)) ** 2 / (3 * sqrt(pi)),
}
OTHERS = (
    "1 - exp(-1/(1 + z^2))",
    "1 - (1 - exp(-1 - z^2))^(5/2)",
    "sqrt(2 + 3*(z - 1)^4) - sqrt(3)*(z - 1)^2",
    "(1 + (z - 5)/sqrt(12 + (z - 5)^2))^3*(1 - (z - 5)/sqrt(12 + (z - 5)^2))",
    "(pi/2 + atan(3*z))*(pi/2 - atan(z))",
    "atan(1 + z) + atan(1 - z)",
)


def density(formula):
    return read_density(formula, log=False)


@pytest.mark.parametrize("formula", [*MASSES, *OTHERS])
def test_a_form_equals_the_formula_on_the_whole_line(formula):
    psi = density(formula).psi
    forms = {tail_form(psi, side) for side in (-1, 1)} - {None}
    assert forms
    for form in map(Formula, forms):
        with ctx.workprec(400):
            assert all(abs(form(x) - Formula(psi)(x)) < 1e-60 for x in map(arb, (-7, -1, -0.3, 0, 1, 2.5, 8)))


@pytest.mark.parametrize(
    "formula",
    ["exp(-z)/(1 + exp(-z))^2", "1/(1 + z^2)", "exp(-z^2/3) + exp(-(z - 1)^2/3)", "Phi(z)*exp(-z^2)"],
)
def test_what_does_not_cancel_is_left_alone(formula):
    assert [tail_form(density(formula).psi, side) for side in (-1, 1)] == [None, None]


@pytest.mark.parametrize("formula", MASSES)
def test_the_mass_is_enclosed(formula):
    assert_holds(integrate(density(formula)).log_normalizer, log(MASSES[formula]))


def test_both_routes_agree_on_a_heavy_tail_that_cancels():
    q = density("1 - exp(-1/(1 + z^2))")
    first, second = integrate(q).fisher, from_definitions(q, {"fisher"}, [], digits=20)["fisher", None]
    assert first.basis == "enclosed" and first.overlaps(second) and second.upper - second.lower < 1e-18


def test_floats_are_right_in_both_tails():
    x = np.array([-1e100, -1e4, 1e4, 1e100])
    # Only the nearer edge of the window counts there, and the normal hazard at t is t + 1/t - ...
    edge = abs(x) - 1
    assert theory.noise("Phi(z + 1) - Phi(z - 1)").score(x) == pytest.approx(
        np.sign(x) * (edge + 1 / edge), rel=1e-12
    )
