"""The signs that a formula may take, over a range or over all values of its parameters.

Interval bounds leave some signs possible, and the formula's structure may then rule out zero: exp(z) has the
bounds [0, oo], but an exponential never vanishes.

A constant with parameters has a sign only if it has that sign for all their values. For a > 0,
a/(1 + a) - 1 factors as -1/(1 + a) and is negative, while a - 1 raises `Depends`. A constant without
parameters goes to `theory.kernel.signs`.
"""

from functools import lru_cache

import sympy
from flint import ctx
from sympy import Expr

from theory.densities.analysis.ranges import Box, between, enclose
from theory.kernel import signs as numbers
from theory.kernel.signs import QUICK_BITS, difference, steep_parts
from theory.kernel.special.registry import SPECIAL


class Depends(Exception):
    """The answer turns on the sign of this expression in the parameters, so the family must be split."""

    def __init__(self, expression: Expr) -> None:
        super().__init__(expression)
        self.expression = expression


@lru_cache(maxsize=4096)
def sign(constant: Expr) -> int:
    """Return -1, 0 or 1, or raise `Unknown` or `Depends`."""
    return _sign_for_all_parameters(constant) if constant.free_symbols else numbers.sign(constant)


def compare(first: Expr, second: Expr) -> int:
    """Return the sign of first - second. Either may be infinite."""
    return sign(difference(first, second))


def factored(formula: Expr) -> Expr:
    """Factor, with steep exponentials and powers held whole: to SymPy exp(10^9 z) has the degree 10^9."""
    steep = {part: sympy.Dummy() for part in sympy.ordered(steep_parts(formula))}
    return sympy.factor(formula.xreplace(steep)).xreplace({mask: part for part, mask in steep.items()})


def strict_sign(formula: Expr, lower: Expr, upper: Expr) -> int:
    """Return 1 or -1 if finite bounds show that sign on [lower, upper], and else 0, which says nothing."""
    bounds = enclose(formula, between(lower, upper))
    return (bounds.low > 0) - (bounds.high < 0) if bounds.is_finite() else 0


def possible_signs(formula: Expr, box: Box) -> frozenset[int]:
    """Return signs that include all that the formula takes, where it is real, inside the open box."""
    bounds = enclose(formula, box)
    allowed = {-1: bounds.low < 0, 0: bounds.low <= 0 <= bounds.high, 1: bounds.high > 0}
    signs = frozenset(value for value, possible in allowed.items() if possible)
    return signs - {0} if len(signs) > 1 and _never_vanishes(formula, box) else signs


def only_sign(formula: Expr, box: Box) -> int | None:
    """Return the sign that the formula keeps in the open box, or None if several are possible."""
    signs = possible_signs(formula, box)
    return min(signs) if len(signs) == 1 else None


def _never_vanishes(formula: Expr, box: Box) -> bool:
    """Bounds are closed, so they cannot tell `positive` from `not negative`. The structure can."""

    def nonzero(part: Expr) -> bool:
        return 0 not in possible_signs(part, box)

    if formula in box:
        return box[formula].sign is not None
    if formula.is_Symbol:
        return bool(formula.is_nonzero)
    if formula.is_Add:
        terms = [possible_signs(term, box) for term in formula.args]
        return not {-1, 1} <= frozenset().union(*terms) and any(0 not in signs for signs in terms)
    if formula.is_Mul or isinstance(formula, sympy.sinh | sympy.tanh | sympy.Abs):
        return all(nonzero(part) for part in formula.args)
    if formula.is_Pow:
        return possible_signs(formula.exp, box) == {-1} or nonzero(formula.base)
    if isinstance(formula, sympy.log):
        return nonzero(formula.args[0] - 1)
    if formula.func in SPECIAL:
        return nonzero(formula.args[0]) if SPECIAL[formula.func].is_odd else bool(formula.is_positive)
    return isinstance(formula, sympy.exp)


def _sign_for_all_parameters(constant: Expr) -> int:
    for rewrite in (lambda same: same, factored, sympy.expand):
        with ctx.workprec(QUICK_BITS):
            if (side := only_sign(rewrite(constant), {})) is not None:
                return side
    raise Depends(constant)
