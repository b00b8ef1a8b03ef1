"""Arithmetic on what is known of a number: an interval that holds it, or that it is exactly ±inf.

So 1/inf is 0 and inf + [1, 2] is inf, while inf - inf and 1/[-1, 1] have no value.

Guarantee: a result holds the true value, and the formula is defined and real for all the values of its
operands. `Interval` alone would not promise that, since it ignores the points outside a function's domain.
"""

import operator
from collections.abc import Mapping
from functools import reduce
from typing import TypeAlias

import mpmath
import sympy
from flint import arb
from sympy import Dummy, Expr, oo

from theory.distributions import z
from theory.kernel.balls import Formula, NoBallArithmetic, ball
from theory.kernel.enclosure import Enclosure
from theory.kernel.intervals import ZERO, Interval

Range: TypeAlias = Interval | Expr
"""An expression here is oo or -oo."""

SMALL_POWER, LARGEST_POWER = 1000, 10**101
"""A whole power is multiplied out, which keeps 2^10 exact. Past the first that is done only for (-1)^d."""


class NoValue(ArithmeticError):
    """A side of a claim is not shown to have a value. The message says why, as a sentence."""


def range_of(formula: Expr, operands: Mapping[Dummy, Range]) -> Range:
    """Return the range of a formula, given those of its symbols."""
    if formula in operands:
        return operands[formula]
    if formula in (oo, -oo):
        return formula
    if not formula.free_symbols:
        return Interval.of(ball(formula))
    parts = [range_of(argument, operands) for argument in formula.args]
    finite = [part for part in parts if isinstance(part, Interval)]
    if len(finite) < len(parts):
        return _at_infinity(formula, parts)
    found = _applied(formula, finite)
    if found is None or not found.is_finite():
        what = "A power or a quotient" if formula.is_Pow else f"The function {formula.func.__name__}"
        raise NoValue(f"{what} is not shown to have a finite real value there.")
    return found


def _applied(formula: Expr, parts: list[Interval]) -> Interval | None:
    last = parts[-1]
    match type(formula):
        case sympy.Add | sympy.Mul:
            return reduce(operator.add if formula.is_Add else operator.mul, parts)
        case sympy.Min | sympy.Max:
            pick = min if isinstance(formula, sympy.Min) else max
            return Interval(pick(part.low for part in parts), pick(part.high for part in parts))
        case sympy.Pow:
            return _power(*parts)
        case sympy.floor:
            return Interval(last.low.floor(), last.high.floor())
        case sympy.sign:
            return Interval(last.low.sgn(), last.high.sgn())
        case sympy.log:
            return last.log() if last.low > 0 else None
        case sympy.Abs | sympy.exp:
            return abs(last) if isinstance(formula, sympy.Abs) else last.exp()
    # Outside its domain, a function gives a ball no finite value.
    orders = formula.args[:-1]
    if any(order.free_symbols for order in orders):
        raise NoValue(f"The order of {formula.func.__name__} is not written as a number.")
    try:
        return Interval.of(Formula(formula.func(*orders, z))(last.ball))
    except NoBallArithmetic as obstacle:
        raise NoValue(str(obstacle)) from None


def _power(base: Interval, exponent: Interval) -> Interval | None:
    is_whole = exponent.low == exponent.high and exponent.low.is_integer()
    if is_whole and abs(exponent.low) <= (SMALL_POWER if base.low > 0 else LARGEST_POWER):
        return base.real_power(exponent) if exponent.low >= 0 or base.abs_lower() > 0 else None
    if base.low > 0:
        return (base.log() * exponent).exp()
    if base.low == 0 and exponent.low > 0:
        return Interval(ZERO, (Interval.of(base.high).log() * exponent).exp().high if base.high > 0 else ZERO)
    return None


def _at_infinity(formula: Expr, parts: list[Range]) -> Range:
    """Ask SymPy, with a symbol of the right sign in place of each finite operand."""
    # SymPy goes through the complex plane, and so has log(-oo) = oo and 1/sqrt(-oo) = 0.
    if parts[0] == -oo and (
        isinstance(formula, sympy.log) or (formula.is_Pow and not formula.exp.is_Integer)
    ):
        raise NoValue("It takes a root or the logarithm of -inf.")
    finite: dict[Dummy, Range] = {}
    arguments = []
    for argument, part in zip(formula.args, parts, strict=True):
        if isinstance(part, Interval) and argument.free_symbols:
            kind = "positive" if part.low > 0 else "negative" if part.high < 0 else "real"
            finite[argument := Dummy(**{kind: True})] = part
        arguments.append(argument if isinstance(part, Interval) else part)
    value = formula.func(*arguments)
    if value not in (oo, -oo) and value.has(oo, -oo, sympy.zoo, sympy.nan, sympy.AccumBounds, sympy.I):
        raise NoValue("It computes with an infinite number in a way that has no value, as in inf - inf.")
    return range_of(value, finite)


def as_range(number: Enclosure) -> Range:
    if number.is_finite:
        lower, upper = (Enclosure(end, end).ball for end in (number.lower, number.upper))
        return Interval(lower, upper)
    if number.lower != number.upper:
        raise NoValue("Its bounds are not finite.")
    return oo if number.lower > 0 else -oo


def as_enclosure(known: Range, digits: int) -> Enclosure:
    if isinstance(known, Interval):
        return Enclosure(Enclosure.of(known.low).lower, Enclosure.of(known.high).upper, digits=digits)
    end = mpmath.inf if known == oo else -mpmath.inf
    return Enclosure(end, end, digits=digits)


def between(lower: str, upper: str) -> Range | None:
    """Return what a row's two decimal bounds say, if anything."""
    if "inf" in lower + upper:
        return {"inf": oo, "-inf": -oo}[lower] if lower == upper else None
    return Interval(arb(lower), arb(upper))
