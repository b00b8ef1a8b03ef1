"""The special functions keep their digits in floats, on any chord, and say so where they do not."""

from functools import partial

import mpmath
import numpy as np
import pytest
from flint import arb, ctx
from sympy import Rational

from numerics import special_chords
from numerics.divided_differences import Chord
from numerics.running_error import Rounded
from theory.distributions import z
from theory.kernel.balls import Formula
from theory.kernel.special.nodes import Hazard, LogMatern

SIZES = np.concatenate([np.geomspace(1e-3, 300, 23), [1e-30, 1e5, 1e10, 1e50]])
STEPS = (1e-25, 1e-6, 2e-3, 0.03, 0.1, -0.3, 5)


CASES = {
    "erf": (special_chords.erf, arb.erf),
    "atan": (special_chords.atan, arb.atan),
    "asinh": (special_chords.asinh, arb.asinh),
    "expm1": (special_chords.expm1, arb.expm1),
    "log1p": (special_chords.log1p, arb.log1p),
    "hazard": (special_chords.hazard, Formula(Hazard(z))),
    "log erfc": (special_chords.log_erfc, lambda x: x.erfc().log()),
    **{
        f"K {order}": (partial(special_chords.log_matern, order), Formula(LogMatern(Rational(order), z)))
        for order in (0, 0.3, 1, 2.5, 20.25)
    },
}


def chord(rule, x, h):
    with np.errstate(all="ignore"):
        return rule(Chord(x, x + h, np.float64(1), h))


@pytest.mark.parametrize("name", CASES)
def test_the_error_bounds_hold_and_are_small(name):
    rule, truth = CASES[name]
    points = SIZES if name.startswith(("K", "log1p")) else np.concatenate([SIZES, -SIZES])
    errors, bounds, sizes = [], [], []
    with ctx.workprec(500):
        starts = [truth(arb(x)) for x in points]
        for share in STEPS:
            h = share * abs(points)
            found = chord(rule, Rounded(points), h)
            for i, x in enumerate(points):
                slope = (truth(arb(x) + h[i]) - starts[i]) / h[i]
                for result, exact in ((found.slope, slope), (found.start, starts[i])):
                    errors.append(float(abs(exact - result.value[i]).lower()))
                    bounds.append(result.error[i])
                    sizes.append(abs(float(exact)) + 1 / (1 + abs(x)))
    errors, bounds, sizes = map(np.array, (errors, bounds, sizes))
    assert not np.any(errors > bounds)
    assert np.mean(bounds < 1e-12 * sizes) > 0.75


def test_the_normal_tail_has_its_slope_long_after_it_underflows():
    found = chord(special_chords.log_erfc, np.array([1e8]), np.float64(1e-20))
    assert found.slope == pytest.approx(-2e8, rel=1e-15)
    assert found.start == pytest.approx(float(mpmath.log(mpmath.erfc(10**8))), rel=1e-15)
