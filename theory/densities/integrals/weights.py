"""The function f in a mean E f(Z), cut into the cells on which it is one smooth formula.

Only the places where the density is positive count. So log z is a weight for the exponential density, with
one cell, and none for the normal. The indicator of z > 1 has the cells 0 and 1, which meet at z = 1.

Guarantee: f is real, finite and continuous inside each cell that is returned.
"""

from collections.abc import Sequence

import sympy
from sympy import Abs, Add, Expr, Mul, exp, oo

from numerics.estimates import OutOfReach
from theory.densities.analysis.pieces import try_analysis
from theory.densities.analysis.smooth_cells import Cell, cells, describe
from theory.densities.integrals.value import Absent
from theory.distributions import Density, z
from theory.errors import NotADensity

NO_EXPECTATION = "The expectation does not exist"


def weight_cells(weight: Expr, pieces: Sequence[Cell]) -> list[Cell]:
    """Return the cells of the weight within these pieces of a density. Each has the weight as its `psi`."""
    try:
        found: list[Cell] | None = try_analysis(_cells, weight, tuple(pieces))
    except NotADensity as error:
        raise Absent(f"{NO_EXPECTATION}: {error.cause}") from None
    if found is None:
        raise OutOfReach("The points at which the function is not smooth, or not real, could not be listed.")
    for lower, upper, value in found:
        if value.has(oo, -oo, sympy.zoo, sympy.nan, sympy.I):
            raise Absent(f"{NO_EXPECTATION}: the function has no finite value {describe(lower, upper)}.")
    return found


def _cells(weight: Expr, pieces: Sequence[Cell]) -> list[Cell]:
    return [cell for piece in pieces for cell in cells(weight, piece.lower, piece.upper)]


def tilted(weight: Expr, psi: Expr) -> tuple[Expr, Expr]:
    """Move the weight's factors exp(g) into psi, where terms cancel exactly that would not in bounds."""
    exponentials, others = sympy.sift(Mul.make_args(weight), lambda part: isinstance(part, exp), binary=True)
    return Mul(*others), Add(psi, *(part.args[0] for part in exponentials))


def is_polynomial_by_sides(weight: Expr) -> bool:
    """Whether the weight is a polynomial in z and |z|."""
    return weight.xreplace({Abs(z): sympy.Dummy()}).is_polynomial() is True


def is_odd_about_zero(weight: Expr, density: Density) -> bool:
    """Whether the weight is seen to be odd and the density even, so that a mean that exists is 0."""
    return density.is_even and bool(weight.xreplace({z: -z}) == -weight)
