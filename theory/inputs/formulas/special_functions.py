"""The special functions that a formula may call.

Most are written through others, exactly: Phi through erfc, softplus through log and exp. No digit is lost by
that, since each evaluator looks out for such sums as 1 + exp(x) however they were written.
"""

from collections.abc import Callable, Sequence

import sympy
from sympy import Expr, Integer, Piecewise, S

from theory.distributions import z
from theory.errors import InputError
from theory.inputs.formulas.arithmetic import (
    absolute,
    add,
    checked,
    exponential,
    gamma_function,
    multiply,
    power,
    sign,
)
from theory.kernel.special.nodes import besselk, erfc, loggamma

HIGHEST_ORDER = 500
"""Of a Bessel function. The work grows with the order, and at this one K(1) already has 1,282 digits."""

_LARGEST_EXACT_GAMMA = 1000
"""Up to here lgamma is the logarithm of an exact gamma, which may cancel against another."""


def _log1p(x: Expr) -> Expr:
    return sympy.log(add([S.One, x]))


def _sign(x: Expr) -> Expr:
    if x.is_number:
        return Integer(sign(x))
    if x.has(Piecewise):
        raise InputError("sign is taken of a piecewise formula, or of a sign.", "Write it as one piecewise.")
    return Piecewise((1, x > 0), (-1, x < 0), (0, True))


def _beta(a: Expr, b: Expr) -> Expr:
    return multiply([gamma_function(a), gamma_function(b), power(gamma_function(a + b), S.NegativeOne)])


def _lgamma(x: Expr) -> Expr:
    if x.is_number and sign(x - _LARGEST_EXACT_GAMMA) > 0:
        return loggamma(x)
    return sympy.log(gamma_function(x) if x.is_positive else absolute(gamma_function(x)))


def _checked_order(order: Expr) -> Expr:
    if order.has(z):
        raise InputError("The order of a Bessel function holds the variable.", "Write the order first.")
    if order.is_number and sign(absolute(order) - HIGHEST_ORDER) > 0:
        raise InputError(f"The order of a Bessel function is above {HIGHEST_ORDER}.", "Use a lower one.")
    return order


def _besselk(order: Expr, x: Expr) -> Expr:
    if x.is_nonpositive or (x.is_number and sign(x) <= 0):
        raise InputError("besselk(order, x) is real and finite only for x > 0.", "Check its second argument.")
    return besselk(_checked_order(order), x)


def _besseli(order: Expr, x: Expr) -> Expr:
    if x.has(z):
        raise InputError("A density cannot take besseli of its variable.", "Use it only in a constant.")
    return sympy.besseli(_checked_order(order), x)


def with_normal_tails(formula: Expr) -> Expr:
    """Write each 1 ± erf(x) and 1 - Phi(x) as the erfc that it is, which keeps its digits far out."""

    def folded(total: Expr) -> Expr:
        constant, rest = total.as_independent(z, as_Add=True)
        factor, call = rest.as_independent(z, as_Add=False)
        if isinstance(call, sympy.erf) and constant in (factor, -factor):
            return constant * erfc(-constant / factor * call.args[0])
        return -factor * erfc(-call.args[0]) if isinstance(call, erfc) and constant == -2 * factor else total

    return formula.replace(lambda part: part.is_Add, folded) if formula.has(sympy.erf, erfc) else formula


SPECIAL_FUNCTIONS: dict[str, tuple[Callable[..., Expr], Sequence[int]]] = {
    "erf": (sympy.erf, [1]),
    "erfc": (erfc, [1]),
    "Phi": (lambda x: checked(erfc(-x / sympy.sqrt(2))) / 2, [1]),
    "atan": (sympy.atan, [1]),
    "asinh": (sympy.asinh, [1]),
    "sign": (_sign, [1]),
    "log1p": (_log1p, [1]),
    "expm1": (lambda x: exponential(x) - 1, [1]),
    "sigmoid": (lambda x: power(1 + exponential(-x), S.NegativeOne), [1]),
    "softplus": (lambda x: _log1p(exponential(x)), [1]),
    "besselk": (_besselk, [2]),
    "besseli": (_besseli, [2]),
    "beta": (_beta, [2]),
    "lgamma": (_lgamma, [1]),
}
"""Each name with what builds it, and its numbers of arguments. A parameter of the same name hides it."""
