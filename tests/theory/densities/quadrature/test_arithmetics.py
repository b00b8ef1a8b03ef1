"""Each arithmetic contains what mpmath finds at points, on seeded random formulas."""

import random
from contextlib import suppress

import mpmath
import pytest
import sympy
from flint import acb, arb, ctx

from theory.densities.balls import Formula
from theory.densities.quadrature.boxes import Box
from theory.densities.quadrature.cells import Cell
from theory.densities.quadrature.germs import Divergent, Germ
from theory.densities.quadrature.series import taylor_span
from theory.densities.quadrature.spans import INFINITY, Span, Unbounded
from theory.distributions import z

UNARY = [
    lambda f: sympy.log(1 + f**2),
    lambda f: sympy.exp(-(f**2) / 3),
    lambda f: (2 + f**2) ** sympy.Rational(-2, 3),
    lambda f: 1 / (1 + f**4),
    lambda f: f**3 - 2 * f + 1,
    sympy.sin,
    sympy.cos,
    sympy.tanh,
]


@pytest.fixture(autouse=True)
def precision():
    with ctx.workprec(128), mpmath.workprec(600):
        yield


def random_formula(rng, depth):
    if depth == 0:
        return z * rng.choice([1, -2, sympy.Rational(1, 3)]) + rng.randint(-2, 2)
    first = rng.choice(UNARY)(random_formula(rng, depth - 1))
    second = random_formula(rng, rng.randrange(depth))
    return rng.choice([first, first + second, first - second, first * second])


def cases(count):
    rng = random.Random(0)
    for _ in range(count):
        expression = random_formula(rng, rng.randint(1, 2))
        yield rng, Formula(expression), sympy.lambdify(z, expression, "mpmath")


def as_ball(value):
    return arb(mpmath.nstr(value, 60))


def holds(span, value):
    return not (as_ball(value) < span.low or as_ball(value) > span.high)


def test_spans_and_taylor_spans():
    for rng, formula, truth in cases(120):
        low = 2 ** rng.uniform(-8, 4)
        high = low * (1 + 2 ** rng.uniform(-6, 2))
        cell = Cell(arb(low), arb(high))
        spans = formula(Span(cell.low, cell.high)), taylor_span(formula, cell)
        for x in (low, high, *(rng.uniform(low, high) for _ in range(6))):
            assert all(holds(span, truth(mpmath.mpf(x))) for span in spans)


def test_germs_at_both_ends():
    finite = 0
    for _, formula, truth in cases(120):
        for edge in (mpmath.mpf(16), mpmath.mpf(1) / 16):
            with suppress(Unbounded):
                span = formula(Germ.beyond(as_ball(edge))).span()
                finite += span.is_finite()
                assert all(holds(span, truth(edge**power)) for power in (1, 1.01, 1.5, 3))
    assert finite > 100


def test_boxes():
    finite = 0
    for rng, formula, truth in cases(200):
        centre, radius = rng.uniform(-3, 3), 2 ** rng.uniform(-7, -1)
        with suppress(Unbounded):
            box = formula(Box(acb(arb(centre, radius), arb(0, radius))).exp())
            finite += box.plain.is_finite()
            for a, b in ((1, 1), (-1, 1), (0, -1), (1, 0), (-1, 0)):
                value = truth(mpmath.exp(mpmath.mpc(centre + a * radius * 0.999, b * radius)))
                # Past a branch cut the continuation and mpmath's principal value part ways.
                if not box.polar or box.polar.angle < 1:
                    assert box.plain.overlaps(acb(as_ball(value.real), as_ball(value.imag)))
    assert finite > 100


@pytest.mark.parametrize("expression", [sympy.sqrt(1 + z**2), sympy.log(1 + z**2), 1 / (1 + z**2), abs(z)])
def test_a_box_around_a_singularity_is_refused(expression):
    with pytest.raises(Unbounded):
        Formula(expression)(Box(acb(arb(0, 0.5), arb(0, 1.5))))


def test_the_integral_of_a_tail():
    tail = Cell(arb(2) ** 20, INFINITY)
    bounds = tail.integral(Formula(1 / (1 + z**2)))
    assert bounds.low <= arb(2) ** -20 / 1.0001 < bounds.high < arb(2) ** -19
    with pytest.raises(Divergent):
        tail.integral(Formula(z / (1 + z**2)))
    assert not tail.integral(Formula(sympy.sin(z) ** 2 / z)).is_finite()
