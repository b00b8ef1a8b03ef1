"""Values at many points hold the truth at each, and are as narrow as they would be one by one."""

import mpmath
import pytest
import sympy
from flint import arb

from tests.theory.kernel.random_formulas import as_ball, cases, precision  # noqa: F401
from theory.distributions import z
from theory.kernel.balls import Formula
from theory.kernel.points import Points
from theory.kernel.special.nodes import erfc


def test_formulas_are_contained_at_every_point():
    for rng, formula, truth in cases(60):
        places = [rng.uniform(-3, 3) for _ in range(4)]
        for x, value in zip(places, formula(Points(map(arb, places))).balls, strict=True):
            assert value.overlaps(as_ball(truth(mpmath.mpf(x)))) and value.rad() < 1e-25


@pytest.mark.parametrize(
    "expression",
    [sympy.S(3), abs(z) ** sympy.Rational(7, 2), z**-3 * sympy.sinh(z) / sympy.cosh(z), sympy.log(erfc(z))],
)
def test_other_operations_agree_with_sympy(expression):
    values = Formula(expression)(Points([arb(-2), arb(0.5)])).balls
    for x, value in zip((-2, sympy.S.Half), values, strict=True):
        assert value.overlaps(arb(str(expression.subs(z, x).evalf(60)))) and value.rel_accuracy_bits() > 100


def test_a_point_outside_the_domain_spoils_no_other():
    values = Formula(sympy.log(z) + 1 / (z - 2))(Points(map(arb, (-1, 1, 2)))).balls
    assert [value.is_finite() for value in values] == [False, True, False]
