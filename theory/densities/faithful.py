"""Holding the floating-point form of a density to ball arithmetic, before anything is computed from it.

A formula can be well behaved and still cancel in floats, as (1 - exp(-z^2))/z^2 does at 0. So psi and the
score are compared with Arb at points that close in on each turn and kink. It is a test, not a proof.
"""

from collections.abc import Sequence

import numpy as np
from flint import arb, ctx, fmpq
from sympy import Expr, Max, Min, Piecewise

from numerics.arrays import Floats
from numerics.intervals import OutOfReach
from numerics.noise import Noise
from theory.densities.balls import Formula
from theory.densities.float_polynomials import DIGITS

TOLERANCE = 1e-6
_MOST_MARKS = 12
_DISTANCES = np.array([side * 0.7 * 10.0**power for side in (-1, 1) for power in (-7, -5, -3, -1, 0, 0.5, 1)])


def require_faithful(noise: Noise, centre: fmpq, stretches: Sequence[tuple[float, float, Expr]]) -> None:
    """Raise `OutOfReach` unless the noise follows each stretch (lower, upper, psi), with centred ends."""
    marks = sorted({0.0, *noise.turns, *noise.kinks}, key=abs)[:_MOST_MARKS]
    probes = np.unique(np.add.outer(marks, noise.width * _DISTANCES))
    with ctx.workdps(DIGITS):
        for lower, upper, psi in stretches:
            inside = probes[(lower < probes) & (probes < upper)]
            if not inside.size or psi.has(Piecewise, Min, Max):
                continue
            if not _follows(noise, Formula(psi), centre, inside):
                raise OutOfReach("the formula loses its digits to cancellation in floating point")


def _follows(noise: Noise, psi: Formula, centre: fmpq, points: Floats) -> bool:
    step = arb(noise.width) / 10**40
    places = [arb(float(point)) + centre for point in points]
    values = [psi(place) for place in places]
    top = max(range(points.size), key=lambda index: values[index].mid())
    drops = np.array([float(value - values[top]) for value in values])
    slopes = np.array([float((psi(x + step) - at) / step) for x, at in zip(places, values, strict=True)])
    heights = noise.psi(points)
    with np.errstate(invalid="ignore"):
        wrong = abs(heights - heights[top] - drops) > TOLERANCE * (1 - drops)
        # Next to a removable singularity the score is allowed the error of a step aside.
        wrong |= abs(noise.score(points) + slopes) > 10 * TOLERANCE * (abs(slopes) + 1 / noise.width)
    return not np.any(wrong & (drops > -40) & (heights[top] > -40))
