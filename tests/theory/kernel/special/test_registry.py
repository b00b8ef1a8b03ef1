"""Each special function, in each arithmetic, contains mpmath's values and stays near them."""

import random
from contextlib import suppress

import mpmath
import pytest
import sympy
from flint import acb, arb, ctx
from sympy import Rational

from tests.theory.kernel.random_formulas import as_ball, holds
from theory.distributions import z
from theory.kernel.balls import Formula
from theory.kernel.complex_boxes import Box
from theory.kernel.intervals import INFINITY, Interval, Unbounded
from theory.kernel.special import nodes
from theory.kernel.special.registry import SPECIAL
from theory.kernel.tail_bounds import Germ
from theory.kernel.taylor import taylor_polynomial

TRUTHS = {
    sympy.erf: mpmath.erf,
    sympy.atan: mpmath.atan,
    sympy.asinh: mpmath.asinh,
    nodes.erfc: mpmath.erfc,
    nodes.LogErfc: lambda x: mpmath.log(mpmath.erfc(x)),
    nodes.Hazard: lambda x: 2 * mpmath.exp(-x * x) / mpmath.sqrt(mpmath.pi) / mpmath.erfc(x),
    nodes.Expm1: mpmath.expm1,
    nodes.Log1p: mpmath.log1p,
    nodes.besselk: mpmath.besselk,
    nodes.LogMatern: lambda v, x: mpmath.log(mpmath.besselk(v, x)) + v * mpmath.log(x),
    nodes.BesselRatio: lambda v, x: mpmath.besselk(v - 1, x) / mpmath.besselk(v, x),
}
BESSELS = (nodes.besselk, nodes.LogMatern, nodes.BesselRatio)
ORDERS = (Rational(1, 4), Rational(3, 4), Rational(29, 4))
CALLS = [f(v, z) for f in BESSELS for v in ORDERS] + [f(z) for f in TRUTHS if f not in BESSELS]
each_call = pytest.mark.parametrize("call", CALLS, ids=str)


@pytest.fixture(autouse=True)
def precision():
    with ctx.workprec(64), mpmath.workprec(160):
        yield


def truth(call, x):
    return TRUTHS[call.func](*(mpmath.mpf(v.p) / v.q for v in call.args[:-1]), mpmath.mpmathify(x))


def sides(call):
    return (1,) if call.func in (*BESSELS, nodes.Log1p) else (1, -1)


def test_no_function_is_left_out():
    assert set(TRUTHS) == set(SPECIAL)


@each_call
def test_points_and_intervals(call):
    formula = Formula(call)
    for x in (side * size for side in sides(call) for size in (2.0**-20, 0.3, 1.5, 11.0, 1e4)):
        value = formula(arb(x))
        assert value.overlaps(as_ball(truth(call, x))) and value.rad() < 1e-9 * abs(value) + 1e-15
        ends = sorted([x, 3 * x])
        assert all(holds(formula(Interval(*map(arb, ends))), truth(call, y)) for y in (*ends, 2 * x))
        assert formula(arb(x, abs(x) / 2**20)).overlaps(as_ball(truth(call, x + x / 2**20)))


@pytest.mark.parametrize("order", [0, 1, 40])
def test_whole_orders(order):
    for x in (2.0**-20, 0.7, 9.0, 300.0):
        value = Formula(nodes.besselk(order, z))(arb(x))
        with ctx.workprec(400):
            assert value.overlaps(arb(x).bessel_k(order)) and value.rel_accuracy_bits() > 45


@each_call
def test_boxes(call):
    rng, finite = random.Random(0), 0
    for _ in range(12):
        side, centre, radius = rng.choice(sides(call)), rng.uniform(-3, 2.5), 2 ** rng.uniform(-6, 0)
        with suppress(Unbounded):
            box = Formula(call)(Box(acb(arb(centre, radius), arb(0, radius))).exp() * arb(side))
            finite += box.plain.is_finite()
            for a in (-1, 1):
                value = truth(call, side * mpmath.exp(mpmath.mpc(centre + a * radius, radius)))
                # mpmath's logarithm is the principal one, and the box's is continued from the real axis.
                turns = range(-20, 21) if call.func in (nodes.LogErfc, nodes.LogMatern) else [0]
                point = acb(as_ball(value.real), as_ball(value.imag))
                assert any(box.plain.overlaps(point + acb(0, 2 * k * arb.pi())) for k in turns)
    assert finite >= 7


@pytest.mark.parametrize(
    "call", [sympy.atan(z), sympy.asinh(z), nodes.LogErfc(z / 2), nodes.besselk(1, z + 1)]
)
def test_a_box_with_a_singularity_is_refused(call):
    with pytest.raises(Unbounded):
        Formula(call)(Box(acb(arb(0, 4), arb(0, 4))))


@each_call
def test_series(call):
    for centre in (side * size for side in sides(call) for size in (0.5, 6.0)):
        series = taylor_polynomial(lambda x, centre=centre: Formula(call)(x * arb(1 / 64) + arb(centre)), 14)
        for x in (-1, 1):
            expected = as_ball(truth(call, centre + x / 64))
            assert abs(series(arb(x)) - expected) < 1e-13 * (1 + abs(expected))


@each_call
def test_tail_bounds(call):
    """Dividing by the function's known growth shows the bound's own shape, which a range would hide."""
    for side in sides(call):
        for edge, points in ((8, (8, 50, 1e4)), (1 / 8, (1 / 8, 1e-3, 1e-9))):
            germ = Formula(call)(Germ.beyond(arb(edge)) * arb(side))
            for t in points:
                assert holds(evaluated(germ.terms, abs(arb(t).log())), truth(call, side * t))


def evaluated(terms, log):
    total = Interval.of(arb(0))
    for c, k, e in terms:
        total += c * log**k * (evaluated([e], log).exp() if e else arb(1))
    return total


def test_the_bounds_on_a_normal_and_a_bessel_tail_are_close():
    for call, mass in (
        (nodes.erfc(z), mpmath.exp(-64) / mpmath.sqrt(mpmath.pi) - 8 * mpmath.erfc(8)),
        (nodes.besselk(1, z), mpmath.besselk(0, 8)),
    ):
        t = Germ.beyond(arb(8))
        bounds = (Formula(call)(t) * t).integral()
        assert holds(bounds, mass) and bounds.high < as_ball(mass ** (1 / 3))
    assert Formula(nodes.LogErfc(z))(Interval(arb(8), INFINITY)).high < -66


@each_call
def test_derivatives(call):
    slope = mpmath.diff(lambda x: truth(call, x), 0.75, h=mpmath.mpf(2) ** -40)
    assert float(Formula(call.diff(z))(arb(0.75))) == pytest.approx(float(slope), rel=1e-12)


@pytest.mark.parametrize("call", [call for call in CALLS if SPECIAL[call.func].at_infinity], ids=str)
def test_a_remainder_at_infinity_has_the_stated_order(call):
    for side in sides(call):
        form = SPECIAL[call.func].at_infinity(*call.args, side, 3)
        near, far = (remainder_share(call, form, side * x) for x in (6, 9))
        assert 0.3 < far / near < 2


@pytest.mark.parametrize("order", [*map(sympy.Integer, (0, 1, 2, 5)), *ORDERS])
def test_a_remainder_of_k_at_zero_has_at_most_the_stated_order(order):
    call = nodes.besselk(order, z)
    form = SPECIAL[nodes.besselk].at_zero(order, z, 3)
    near, nearer = (remainder_share(call, form, Rational(1, x)) for x in (16, 1024))
    assert abs(nearer) < abs(near)


def remainder_share(call, form, x):
    limit, factor, series, remainder = (mpmath.mpf(str(part.subs(z, x).evalf(50))) for part in form)
    return ((truth(call, float(x)) - limit) / factor - series) / remainder
