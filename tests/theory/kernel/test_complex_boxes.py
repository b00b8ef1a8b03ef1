"""A box contains a formula's values on a complex region, stays near them, and refuses a singularity."""

from contextlib import suppress

import mpmath
import pytest
import sympy
from flint import acb, arb

from tests.theory.kernel.random_formulas import as_ball, cases, precision  # noqa: F401
from theory.distributions import z
from theory.kernel.balls import Formula
from theory.kernel.complex_boxes import Box
from theory.kernel.intervals import Unbounded


def square(centre, radius):
    return Box(acb(arb(centre, radius), arb(0, radius)))


def test_formulas_are_contained():
    finite = 0
    for rng, formula, truth in cases(120):
        centre, radius = rng.uniform(-3, 3), 2 ** rng.uniform(-7, -1)
        with suppress(Unbounded):
            box = formula(square(centre, radius).exp())
            finite += box.plain.is_finite()
            for a, b in ((1, 1), (-1, 1), (0, -1), (1, 0), (-1, 0)):
                value = truth(mpmath.exp(mpmath.mpc(centre + a * radius * 0.999, b * radius)))
                # Past a branch cut the continuation and mpmath's principal value part ways.
                if not box.polar or box.polar.angle < 1:
                    assert box.plain.overlaps(acb(as_ball(value.real), as_ball(value.imag)))
    assert finite > 60


def test_a_small_region_gives_a_small_box():
    for rng, formula, truth in cases(120):
        centre = rng.uniform(-3, 3)
        box, value = formula(square(centre, 1e-9)), truth(mpmath.mpf(centre))
        assert box.plain.overlaps(acb(as_ball(value)))
        assert box.plain.rad() < 1e-4 * (1 + abs(float(value)))


def test_a_sum_stays_away_from_zero_over_many_octaves():
    # On |arg t| <= 1/2 and |log |t|| <= 20, |1/(1 + t^2)| is at most 1, and nearly that where t is small.
    bound = Formula(1 / (1 + z**2))(Box(acb(arb(0, 20), arb(0, 0.5))).exp()).abs_upper()
    assert 0.999 < bound < 2


@pytest.mark.parametrize("expression", [sympy.sqrt(1 + z**2), sympy.log(1 + z**2), 1 / (1 + z**2), abs(z)])
def test_a_box_around_a_singularity_is_refused(expression):
    with pytest.raises(Unbounded):
        Formula(expression)(Box(acb(arb(0, 0.5), arb(0, 1.5))))


def test_the_polar_form_of_a_very_long_sum_is_found():
    total = sum((square(2, 0.1) * arb(k) for k in range(1, 2001)), square(2, 0.1))
    assert total.log().plain.overlaps(acb(2 * 2_001_001).log())
