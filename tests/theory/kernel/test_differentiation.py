import random

import sympy

from tests.theory.kernel.random_formulas import random_formula
from theory.distributions import z
from theory.kernel.balls import Side
from theory.kernel.differentiation import differentiated
from theory.kernel.special.nodes import LogErfc, LogMatern


def test_the_derivative_is_written_as_sympy_writes_it():
    rng = random.Random(1)
    unusual = [2**z * z, (1 + z**2) ** z, abs(z - 1), z * Side(z), LogErfc(-3 * z), LogMatern(2, 1 + z**2)]
    for formula in [sympy.pi, *unusual, *(random_formula(rng, rng.randint(1, 2)) for _ in range(30))]:
        assert differentiated(formula) == formula.diff(z)
