"""The sign of a constant, and the signs that a formula may take.

A number is shown to be nonzero by Arb and to be zero by algebra, never by looking small. A constant with
parameters has a sign only if it has that sign for all their values.
"""

from functools import lru_cache

import sympy
from flint import arb, ctx
from sympy import Expr, oo
from sympy.polys.polyerrors import BasePolynomialError

from theory.densities.decide.spans import Box, Span, span
from theory.typeset import plain

PRECISIONS = (64, 512, 16384)
HIGHEST_DEGREE = 100
HYPERBOLIC = (sympy.sinh, sympy.cosh, sympy.tanh)


class Unknown(Exception):
    """No rule here decides the question. The message says what stood in the way, in words for the report."""


BEYOND_SYMPY = (BasePolynomialError, MemoryError, NotImplementedError, OverflowError, RecursionError)
"""The ways in which SymPy gives up on a formula that is too deep or too large."""


class Depends(Exception):
    """The answer turns on the sign of this expression in the parameters, so the family must be split."""

    def __init__(self, expression: Expr) -> None:
        super().__init__(expression)
        self.expression = expression


@lru_cache(maxsize=4096)
def sign(constant: Expr) -> int:
    """Return -1, 0 or 1, or raise `Unknown` or `Depends`."""
    if constant.is_Rational:
        return (constant.p > 0) - (constant.p < 0)
    if constant.free_symbols:
        return _sign_for_all_parameters(constant)
    for precision in PRECISIONS:
        with ctx.workprec(precision):
            lower, upper = span(constant, {})
        if lower > 0 or upper < 0:
            return 1 if lower > 0 else -1
        if precision == PRECISIONS[1] and _vanishes(constant):
            return 0
    raise Unknown(f"it could not be decided whether {plain(constant)} is zero")


def compare(first: Expr, second: Expr) -> int:
    """Return the sign of first - second. Either may be infinite."""
    if first == second:
        return 0
    if first in (oo, -oo) or second in (oo, -oo):
        return 1 if first == oo or second == -oo else -1
    return sign(first - second)


def factored(formula: Expr) -> Expr:
    """Factor, with steep exponentials and powers held whole: to SymPy exp(10^9 z) has the degree 10^9."""
    steep = {part: sympy.Dummy() for part in sympy.ordered(_steep_parts(formula))}
    return sympy.factor(formula.xreplace(steep)).xreplace({mask: part for part, mask in steep.items()})


def exponential_numerator(formula: Expr) -> Expr:
    """Return a formula with the same zeros, multiplied out and free of hyperbolic functions."""
    return sympy.expand(formula.rewrite(HYPERBOLIC, sympy.exp).as_numer_denom()[0])


def possible_signs(formula: Expr, box: Box) -> frozenset[int]:
    """Return signs that include all that the formula takes, where it is real, inside the open box."""
    lower, upper = span(formula, box)
    allowed = {-1: lower < 0, 0: lower <= 0 <= upper, 1: upper > 0}
    signs = frozenset(value for value, possible in allowed.items() if possible)
    return signs if len(signs) == 1 or 0 not in signs else signs - _excluded(formula, box, Span(lower, upper))


def _excluded(formula: Expr, box: Box, bounds: Span) -> set[int]:
    """Bounds are closed, so they cannot tell `positive` from `not negative`. The structure can."""

    def nonzero(part: Expr) -> bool:
        return 0 not in possible_signs(part, box)

    if formula in box:
        strict = bounds.lower >= arb(0) or bounds.upper <= arb(0)
    elif formula.is_Symbol:
        strict = bool(formula.is_nonzero)
    elif formula.is_Add:
        terms = [possible_signs(term, box) for term in formula.args]
        strict = not {-1, 1} <= frozenset().union(*terms) and any(0 not in signs for signs in terms)
    elif formula.is_Mul or isinstance(formula, sympy.sinh | sympy.tanh | sympy.Abs):
        strict = all(nonzero(part) for part in formula.args)
    elif formula.is_Pow:
        strict = possible_signs(formula.exp, box) == {-1} or nonzero(formula.base)
    elif isinstance(formula, sympy.log):
        strict = nonzero(formula.args[0] - 1)
    else:
        strict = isinstance(formula, sympy.exp)
    return {0} if strict else set()


def _sign_for_all_parameters(constant: Expr) -> int:
    for rewrite in (lambda same: same, factored, sympy.expand):
        with ctx.workprec(PRECISIONS[0]):
            signs = possible_signs(rewrite(constant), {})
        if len(signs) == 1:
            return min(signs)
    raise Depends(constant)


def _vanishes(number: Expr) -> bool:
    for root in number.atoms(sympy.CRootOf):
        # SymPy does not reduce the powers of a root by the polynomial that defines it.
        t = sympy.Dummy()
        numerator = number.xreplace({root: t}).as_numer_denom()[0].as_poly(t)
        if numerator is not None and numerator.rem(sympy.Poly(root.poly.all_coeffs(), t)).is_zero:
            return True
    if exponential_numerator(number) == 0:
        return True
    if _steep_parts(number):
        return False
    return sympy.simplify(number) == 0 or bool(
        number.is_algebraic and sympy.minimal_polynomial(number).is_Symbol
    )


def _steep_parts(formula: Expr) -> set[Expr]:
    def is_steep(exponent: Expr) -> bool:
        return any(abs(number.p) > HIGHEST_DEGREE for number in sympy.expand(exponent).atoms(sympy.Rational))

    return {part for part in formula.atoms(sympy.exp, sympy.Pow) if is_steep(part.exp)}
