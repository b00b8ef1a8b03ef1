"""Bounds on a SymPy formula over a range of z and of its parameters, which may reach to infinity.

This is the natural interval extension: walk the formula, and apply each operation to intervals (Moore,
Interval Analysis, 1966; not consulted). Over the whole line 1/(1 + exp(z)) gets [0, 1], which is its range.
A variable that occurs twice is treated as two, so z^2 - z on [0, 1] gets [-1, 1], not [-1/4, 0].

Guarantee: `enclose(f, box)` contains f at every point of the box where all of f's parts are real and finite.
"""

import operator
from collections.abc import Callable, Mapping
from functools import reduce
from typing import TypeAlias

import sympy
from flint import arb
from sympy import Expr, Symbol

from theory.distributions import z
from theory.kernel.balls import NoBallArithmetic, ball
from theory.kernel.intervals import EVERYTHING, INFINITY, UNIT_BALL, ZERO, Interval
from theory.kernel.special.nodes import in_logarithms
from theory.kernel.special.registry import SPECIAL

Box: TypeAlias = Mapping[Expr, Interval]
"""The range of each variable. A parameter that is left out ranges over all that its declaration allows."""

_GAMMA_OF_POSITIVE = Interval(arb(0.875), INFINITY)
"""The least value of gamma on the positive numbers is 0.8856..., and 7/8 is exact in binary."""

_RULES: dict[type, Callable[..., Interval]] = {
    sympy.Add: lambda *terms: reduce(operator.add, terms),
    sympy.Mul: lambda *factors: reduce(operator.mul, factors),
    sympy.Pow: Interval.real_power,
    sympy.Abs: abs,
    sympy.sign: lambda _: UNIT_BALL,
    sympy.exp: Interval.exp,
    sympy.log: Interval.log,
    sympy.sin: Interval.sin,
    sympy.cos: Interval.cos,
    sympy.sinh: Interval.sinh,
    sympy.cosh: Interval.cosh,
    sympy.tanh: Interval.tanh,
}


def between(lower: Expr, upper: Expr) -> Box:
    """Return the box in which z lies between these ends."""
    return {z: Interval(enclose(lower, {}).low, enclose(upper, {}).high)}


def enclose(formula: Expr, box: Box) -> Interval:
    """Return bounds on the formula over the box."""
    if formula in box:
        return box[formula]
    if isinstance(formula, Symbol):
        low = ZERO if formula.is_nonnegative else -INFINITY
        return Interval(low, ZERO if formula.is_nonpositive else INFINITY)
    if isinstance(formula, sympy.gamma) and formula.free_symbols:
        return _GAMMA_OF_POSITIVE if enclose(formula.args[0], box).low >= 0 else EVERYTHING
    if formula.func in _RULES:
        return _RULES[formula.func](*(enclose(part, box) for part in formula.args))
    if formula.func in SPECIAL and formula.free_symbols:
        return _special(formula, box)
    if formula.free_symbols or formula.has(sympy.oo, -sympy.oo, sympy.zoo, sympy.nan, sympy.I):
        return EVERYTHING
    try:
        return Interval.of(ball(formula))
    except NoBallArithmetic:
        return EVERYTHING


def _special(call: Expr, box: Box) -> Interval:
    *constants, argument = call.args
    if not all(constant.is_number for constant in constants):
        return Interval(ZERO, INFINITY) if call.is_positive else EVERYTHING
    if (bounds := SPECIAL[call.func].bounds) is None:
        return enclose(in_logarithms(call), box)
    return bounds(ball, *constants).on_interval(enclose(argument, box))
