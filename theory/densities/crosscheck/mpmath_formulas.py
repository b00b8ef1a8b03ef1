"""A SymPy formula as a function of an mpmath number. Nothing is turned into source code on the way."""

import operator
from collections.abc import Callable
from functools import cache, reduce
from typing import TypeAlias

import mpmath
import sympy
from mpmath import mpf
from sympy import Expr

from numerics.estimates import OutOfReach
from theory.densities.crosscheck import bessel_series
from theory.distributions import z
from theory.kernel.balls import Side
from theory.kernel.special.nodes import besselk, erfc

Function: TypeAlias = Callable[[mpf], mpf]

_LARGEST_OCTAVE = 2**14
"""mpmath needs as many bits of log 2 as the argument of exp has before its point. This many are quick."""
_LARGEST_ROOT_OCTAVE = 500
"""The square of a number this large is still a float."""


def exp(x: mpf) -> mpf:
    if mpmath.mag(x) > _LARGEST_OCTAVE:
        return mpmath.inf if x > 0 else mpf(0)
    return mpmath.exp(x)


def _power(base: mpf, exponent: mpf | int) -> mpf:
    if not base and exponent < 0:
        raise OutOfReach("The formula divides by zero.")
    return base**exponent


def _guarded(function: Function) -> Function:
    return lambda x: function(mpmath.sign(x) * mpmath.inf if mpmath.mag(x) > _LARGEST_OCTAVE else x)


def _wave(function: Function) -> Function:
    """Once rounding has lost the phase, one value of the wave is as good as another."""
    return lambda x: function(x if mpmath.mag(x) < mpmath.mp.prec else mpf(1))


def _erfc(x: mpf) -> mpf:
    """mpmath's own makes a float of x. Long before that fails, two steps of a continued fraction will do."""
    if not x or mpmath.mag(x) < min(mpmath.mp.prec // 4 + 2, _LARGEST_ROOT_OCTAVE):
        return mpmath.erfc(x)
    return mpf(2) if x < 0 else exp(-x * x) / mpmath.sqrt(mpmath.pi) / (x + 1 / (2 * x))


def _besselk(order: mpf, x: mpf) -> mpf:
    if x <= 0 or mpmath.mag(x) > _LARGEST_OCTAVE:
        return mpmath.inf if x <= 0 else mpf(0)
    return bessel_series.besselk(order, x, mpmath.mp.prec)


_FUNCTIONS: dict[type, Callable[..., mpf]] = {
    erfc: _erfc,
    besselk: _besselk,
    sympy.erf: lambda x: mpmath.erf(x) if abs(x) < mpmath.mp.prec else mpmath.sign(x),
    sympy.atan: mpmath.atan,
    sympy.asinh: mpmath.asinh,
    sympy.exp: exp,
    sympy.log: lambda x: mpmath.log(max(x, 0)),
    Side: mpmath.sign,
    sympy.sin: _wave(mpmath.sin),
    sympy.cos: _wave(mpmath.cos),
    **{getattr(sympy, name): _guarded(getattr(mpmath, name)) for name in ("sinh", "cosh", "tanh")},
}


def number(value: Expr) -> mpf:
    """Return an exact number at the working precision."""
    return value.evalf(mpmath.mp.dps + 10)._to_mpmath(mpmath.mp.prec)


def compiled(expression: Expr, attempts: int = 0) -> Function:
    """Return the formula with its constants rounded to the present working precision.

    With `attempts`, a sum that cancels is evaluated up to so many times, each at four times the precision of
    the last. One that cancels in them all is 0.
    """

    def checked_sum(node: Expr, parts: list[Function]) -> Function:
        bits = mpmath.mp.prec
        again = cache(lambda: compiled(node, attempts - 1))

        def total(x: mpf) -> mpf:
            value = mpmath.fsum(terms := [part(x) for part in parts])
            if not max(map(mpmath.mag, terms)) - mpmath.mag(value) > bits // 3:
                return value
            with mpmath.workprec(4 * bits):
                return again()(x) if attempts > 1 else mpf(0)

        return total

    @cache
    def build(node: Expr) -> Function:
        if node == z:
            return lambda x: x
        if not node.has(z):
            value = number(node)
            return lambda _: value
        if node.is_Pow and node.exp.is_Integer:
            base, order = build(node.base), int(node.exp)
            return lambda x: _power(base(x), order)
        parts = [build(argument) for argument in node.args]
        if node.is_Pow:
            return lambda x: _power(max(parts[0](x), mpf(0)), parts[1](x))
        if node.is_Add and attempts and not node.is_polynomial(z):
            return checked_sum(node, parts)
        if node.is_Add:
            return lambda x: mpmath.fsum([part(x) for part in parts])
        if node.is_Mul:
            return lambda x: reduce(operator.mul, [part(x) for part in parts])
        if node.func not in _FUNCTIONS:
            raise OutOfReach(f"{node.func.__name__} is not evaluated here.")
        function = _FUNCTIONS[node.func]
        return lambda x: function(*[part(x) for part in parts])

    return build(expression)
