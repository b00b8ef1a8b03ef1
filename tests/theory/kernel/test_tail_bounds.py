"""Bounds that reach to infinity, or into 0, contain the formula and close in on its limit."""

import random
from contextlib import suppress

import mpmath
import pytest
import sympy
from flint import arb

from tests.theory.kernel.random_formulas import as_ball, cases, holds, precision, width  # noqa: F401
from theory.distributions import z
from theory.kernel.balls import Formula
from theory.kernel.intervals import Unbounded
from theory.kernel.tail_bounds import Divergent, Germ


def integral(expression, edge):
    """Bound the integral beyond the edge. A germ integrates over log t, and dt = t d(log t)."""
    t = Germ.beyond(arb(edge))
    return (Formula(expression)(t) * t).integral()


def test_formulas_are_contained_at_both_ends():
    finite = 0
    for _, formula, truth in cases(80):
        for edge in (mpmath.mpf(16), mpmath.mpf(1) / 16):
            with suppress(Unbounded):
                bounds = formula(Germ.beyond(as_ball(edge))).span()
                finite += bounds.is_finite()
                assert all(holds(bounds, truth(edge**power)) for power in (1, 1.01, 1.5, 3))
    assert finite > 80


def test_the_bounds_close_in_on_the_limit_at_0():
    rng, odd = random.Random(0), (sympy.sin, sympy.sinh, sympy.tanh, sympy.Id)
    for _ in range(20):
        a, b, above, below = rng.randint(1, 9), rng.randint(1, 9), rng.choice(odd), rng.choice(odd)
        ratio = above(a * z) / (below(b * z) + z**2 * sympy.log(z))
        bounds = Formula(ratio)(Germ.beyond(arb(2) ** -80)).span()
        assert holds(bounds, mpmath.mpf(a) / b)
        assert width(bounds) < 1e-10


def test_the_bounds_close_in_on_the_limit_at_infinity():
    rng = random.Random(0)
    for _ in range(20):
        a, b, n = rng.randint(1, 9), rng.randint(1, 9), rng.randint(1, 4)
        lower_order = rng.choice([sympy.sin(z), sympy.log(z), sympy.sqrt(z), sympy.exp(-z)])
        growth = rng.choice([z**n, sympy.exp(n * z)])
        bounds = Formula((a * growth + lower_order) / (b * growth - 3))(Germ.beyond(arb(2) ** 80)).span()
        assert holds(bounds, mpmath.mpf(a) / b)
        assert width(bounds) < 1e-10


def test_the_integral_of_a_power_is_bounded_sharply_from_above():
    rng = random.Random(0)
    for _ in range(20):
        excess, octaves = sympy.Rational(rng.randint(1, 40), 8), rng.choice([1, -1]) * rng.randint(2, 60)
        power = -excess if octaves > 0 else excess
        bounds, truth = integral(z ** (power - 1), 2.0**octaves), 2 ** mpmath.mpf(octaves * power) / excess
        assert holds(bounds, mpmath.mpf(truth))
        assert bounds.low >= 0 and bounds.high < 1.001 * float(truth)


def test_the_integral_of_a_normal_tail_is_exponentially_small():
    bounds = integral(sympy.exp(-(z**2) / 2), 16)
    truth = mpmath.sqrt(mpmath.pi / 2) * mpmath.erfc(16 / mpmath.sqrt(2))
    assert holds(bounds, truth)
    assert bounds.high < 10 * float(truth)


def test_divergence_is_reported_only_on_proof():
    with pytest.raises(Divergent):
        integral(z / (1 + z**2), 2**20)
    with pytest.raises(Unbounded):
        integral(sympy.sin(z) ** 2 / z, 2**20)


def test_division_keeps_a_power_exact():
    # Times a ball around 1/3, the cube root of t^12 might outgrow t^4.
    t = Germ.beyond(arb(4))
    ratio = (((t**12).log() / 3).exp() * t**-4).span()
    assert ratio.low <= 1 <= ratio.high < 1.001
