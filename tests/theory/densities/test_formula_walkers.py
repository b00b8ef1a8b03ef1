"""Every function of the grammar is known to every piece of code that walks a formula.

The walkers do different jobs, and some are kept apart as independent witnesses. Each is asked here for one
value, which is compared with SymPy's.
"""

import pytest
import sympy
from flint import arb
from sympy import Rational

from theory.densities.analysis.ends import End
from theory.densities.analysis.ranges import between, enclose
from theory.densities.analysis.smooth_cells import cells
from theory.densities.crosscheck.mpmath_formulas import compiled
from theory.densities.floats.conversion import to_function
from theory.distributions import z
from theory.errors import InputError
from theory.inputs.formulas.arithmetic import substitute
from theory.inputs.formulas.builder import FUNCTIONS
from theory.inputs.formulas.reader import read_psi
from theory.kernel.balls import Formula, ball

POINT, RADIUS = Rational(3, 4), Rational(1, 8)
ARGUMENTS = {"min": "z, 1", "max": "z, 0", "binomial": "z, 1/2", "piecewise": "z, z < 1, 0"}
ARGUMENTS |= {"besselk": "1/3, z", "besseli": "1, z", "beta": "z, 2", "B": "z, 2"}
ARGUMENTS |= {"pow": "z, 1/3", "where": "z < 1, z, 0"}
ONLY_OF_NUMBERS = {"gamma", "factorial", "binomial", "floor", "ceil", "besseli", "beta", "B", "lgamma"}


def call(name):
    return f"{name}({ARGUMENTS.get(name, 'z')})"


@pytest.mark.parametrize("name", sorted(set(FUNCTIONS) - ONLY_OF_NUMBERS))
def test_a_function_of_z(name):
    formula = read_psi(call(name), {}, log=True)
    # The exact walkers are given one cell at a time, and so never meet a minimum or a condition.
    (cell,) = cells(formula, POINT - RADIUS, POINT + RADIUS)
    bounds = enclose(cell.psi, between(POINT, POINT))
    found = {
        "substitution": substitute(formula, z, POINT),
        "floats": to_function(formula)(float(POINT)),
        "cells": cell.psi.subs(z, POINT),
        "constant balls": ball(formula.subs(z, POINT)),
        "compiled balls": Formula(cell.psi)(arb(float(POINT))),
        "lower bound": bounds.low,
        "upper bound": bounds.high,
        "expansion": End(cell.psi, POINT, 1).limit(cell.psi),
        "mpmath": compiled(cell.psi)(float(POINT)),
    }
    expected = dict.fromkeys(found, float(formula.subs(z, POINT)))
    assert {walker: float(value) for walker, value in found.items()} == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("name", sorted(ONLY_OF_NUMBERS))
def test_a_function_of_numbers_only(name):
    with pytest.raises(InputError):
        read_psi(call(name), {}, log=True)
    formula = read_psi(f"z*{call(name).replace('z', '7/4')}", {}, log=True)
    found = (
        Formula(formula)(arb(1)),
        enclose(formula, between(sympy.S.One, sympy.S.One)).high,
        to_function(formula)(1.0),
        compiled(formula)(1.0),
    )
    assert list(map(float, found)) == pytest.approx([float(formula.subs(z, 1))] * len(found), rel=1e-13)
