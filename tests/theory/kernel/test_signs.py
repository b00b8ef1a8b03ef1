"""The one sign test, and the callers that must not take its silence for zero."""

import math

import pytest
import sympy
from sympy import CRootOf, Rational, cos, exp, log, oo, pi, sin, sqrt, tanh

import theory
from theory.densities.assumptions import decide
from theory.densities.integrals.charts import Chart
from theory.densities.integrals.single import integrate
from theory.distributions import Density, z
from theory.inputs.formulas.reader import read_density
from theory.kernel.signs import Unknown, sign, sympy_may_give_up, try_sign

TINY = Rational(1, 10**1500)
ROOT = CRootOf(z**5 - z - 1, 0)
ALPHA = Rational("0.123456")


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        (exp(pi * sqrt(163)) - 262537412640768744, -1),
        (sqrt(10**200 + 1) - 10**100, 1),
        (exp(TINY) - 1, 1),
        (cos(TINY) - 1, -1),
        (-oo, -1),
        (sqrt(3 + 2 * sqrt(2)) - 1 - sqrt(2), 0),
        (log(1000) / log(10) - 3, 0),
        (sin(1) ** 2 + cos(1) ** 2 - 1, 0),
        (ROOT**5 - ROOT - 1, 0),
        (tanh(ALPHA / 2) - 1 + 2 / (1 + exp(ALPHA)), 0),
    ],
    ids=range(10),
)
def test_a_sign_is_shown_by_a_ball_and_a_zero_by_algebra(number, expected):
    assert sign(number) == expected


def test_a_number_that_only_looks_small_has_no_sign():
    number = log(1 + exp(-(10**6))) / exp(-(10**6)) - 1
    assert try_sign(number) is None
    with pytest.raises(Unknown):
        sign(number)


def test_a_very_short_piece_keeps_its_mass():
    # The piece has the mass 1e2000 * 1e-1500, beside which the rest is nothing.
    density = read_density("piecewise(1e1000*1e1000, 1 < z < exp(1e-1000*1e-500), exp(-z^2))", log=False)
    assert float(integrate(density).log_normalizer) == pytest.approx(500 * math.log(10), rel=1e-15)


def test_a_very_small_gap_between_tables_is_kept():
    half = "exp(1e-1000*1e-500)/2"
    problem = {"problem": "private-test", "p0": ["1/2", "1/2"], "p1": [half, f"1 - {half}"], "alpha": 1}
    assert abs(Rational(theory.verify(problem, only="tv").quantity("tv").value) / TINY - 0.5) < 1e-20


def test_a_very_small_term_is_not_dropped_at_the_end_of_a_chart():
    chart = Chart(sympy.S.One, 1, oo, ())
    assert chart.curve(log(z + exp(TINY) - 2)).forms[0].subs(z, 0) == log(exp(TINY) - 1)


def test_only_sympy_may_give_up(monkeypatch):
    with pytest.raises(Unknown), sympy_may_give_up():
        sympy.solve(exp(z) + sin(z) + z, z)

    def unfinished(*_):
        raise NotImplementedError("planted")

    monkeypatch.setattr(decide, "decide_polynomial", unfinished)
    with pytest.raises(NotImplementedError, match="planted"):
        decide.examine(Density(-(z**4) + z / 977))


def test_a_coefficient_that_cancels_in_floats_has_its_sign():
    report = theory.verify({"psi": "-z^2*(exp(1e-200) - 1) - sqrt(1 + z^2)"}, only="assumption-4")
    assert report.claim("assumption-4").verdict == "proved"
