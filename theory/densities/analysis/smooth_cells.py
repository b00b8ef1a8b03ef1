"""Cut the line into cells: open intervals on which a formula is one analytic expression.

The formula is walked from the inside out. Sums, products and entire functions of analytic parts are
analytic. An absolute value, a maximum, a condition, a logarithm, a root, a quotient or a Bessel K is analytic
wherever one inner expression has no zero, so the cell is cut at that expression's zeros, and between them a
single point gives its sign. So -|z^2 - 1| has three cells: it is z^2 - 1 between -1 and 1, and 1 - z^2 on
each side.

This is a sign-invariant decomposition of the line, as in the first step of cylindrical algebraic
decomposition (Collins, 1975; not consulted).

Guarantee: inside each cell the expression is real and continuous, and it is analytic unless it still holds
an `Abs`, whose zeros could not be listed. Values at the cuts are ignored, as they do not change the law.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby, pairwise
from typing import NamedTuple

import sympy
from sympy import Abs, Expr, Piecewise, Rational, oo
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanFunction

from theory.densities.analysis.ends import End
from theory.densities.analysis.oscillation import definite_sign
from theory.densities.analysis.parameter_signs import compare, factored, possible_signs, sign
from theory.densities.analysis.ranges import between, enclose
from theory.densities.analysis.zeros import inner_point, zeros
from theory.distributions import Density, z
from theory.errors import NotADensity
from theory.kernel.signs import Unknown
from theory.kernel.special.registry import SPECIAL
from theory.typeset import plain

_ENTIRE = (sympy.Add, sympy.Mul, sympy.exp, sympy.sinh, sympy.cosh, sympy.tanh, sympy.sin, sympy.cos)
_PROBES = [Rational(k, 4) for k in sorted(range(-64, 65), key=abs)] + [
    Rational(side * 3**k) for k in range(3, 12) for side in (1, -1)
]
"""Quarters up to ±16, where most formulas have their features, and then powers of 3 to sample the tails."""


class Cell(NamedTuple):
    """An exponent, or a part of one, on an open interval with exact ends."""

    lower: Expr
    upper: Expr
    psi: Expr


def positive_cells(density: Density) -> list[Cell]:
    """Return the cells of psi on which q > 0, ascending."""
    if compare(*density.support) >= 0:
        raise NotADensity("The support is empty.", "Give the lower end first.")
    found = [cell for cell in cells(density.psi, *density.support) if cell.psi != -oo]
    if not found:
        raise NotADensity("The density is zero everywhere.", "Check the conditions of its pieces.")
    for lower, upper, value in found:
        if value.has(oo, -oo, sympy.zoo, sympy.nan, sympy.I):
            raise NotADensity(f"The formula has no finite real value {describe(lower, upper)}.")
    return found


def describe(lower: Expr, upper: Expr) -> str:
    """Name an open interval in words."""
    if lower == -oo:
        return "for any z" if upper == oo else f"for z < {_named(upper)}"
    return f"for z > {_named(lower)}" if upper == oo else f"for {_named(lower)} < z < {_named(upper)}"


def _named(point: Expr) -> str:
    """A root with no closed form is easier to find from its digits."""
    return f"about {point.evalf(6)}" if point.is_number and point.has(sympy.CRootOf) else plain(point)


def probes(lower: Expr, upper: Expr) -> Iterator[Expr]:
    """Yield points of the interval at which to look for a counterexample, simplest first."""
    return (point for point in _PROBES if compare(lower, point) < 0 < compare(upper, point))


def cells(formula: Expr, lower: Expr, upper: Expr) -> Iterator[Cell]:
    """Yield the cells of a formula, or of a condition, that fill the interval."""
    if not formula.free_symbols or formula.is_Symbol:
        yield Cell(lower, upper, formula)
    elif isinstance(formula, Piecewise):
        yield from _branches(formula.args, lower, upper)
    else:
        stretches: list[tuple[Expr, Expr, tuple[Expr, ...]]] = [(lower, upper, ())]
        for part in formula.args:
            stretches = [
                (a, b, (*done, value)) for *ends, done in stretches for a, b, value in cells(part, *ends)
            ]
        for a, b, parts in stretches:
            yield from _apply(formula.func, parts, a, b)


def _branches(branches: tuple[tuple[Expr, Expr], ...], lower: Expr, upper: Expr) -> Iterator[Cell]:
    if not branches:
        raise NotADensity(f"No piece of the formula applies {describe(lower, upper)}.", "Add a last value.")
    value, condition = branches[0]
    for holds, run in groupby(cells(condition, lower, upper), key=lambda cell: bool(cell.psi)):
        stretch = list(run)
        a, b = stretch[0].lower, stretch[-1].upper
        yield from cells(value, a, b) if holds else _branches(branches[1:], a, b)


def _apply(function: type, parts: tuple[Expr, ...], lower: Expr, upper: Expr) -> list[Cell]:
    """Return the cells of function(*parts), where each part is continuous on the interval."""
    if function is sympy.Add and -oo in parts:
        return [Cell(lower, upper, -oo)]
    if function is Abs:
        return _absolute(parts[0], lower, upper)
    if function in (sympy.Max, sympy.Min):
        finite = tuple(part for part in parts if part != -oo)
        if not finite or (function is sympy.Min and -oo in parts):
            return [Cell(lower, upper, -oo)]
        return _extreme(function, finite, lower, upper)
    if issubclass(function, Relational):
        return [Cell(a, b, function(side, 0)) for a, b, side in _signed(parts[0] - parts[1], lower, upper)]
    if function is sympy.log:
        positive = _not_negative(parts[0], lower, upper, "its logarithm")
        return [Cell(a, b, sympy.log(parts[0]) if side else -oo) for a, b, side in positive]
    if function is sympy.Pow:
        return _power(parts[0], parts[1], lower, upper)
    value = function(*parts)
    if function in SPECIAL and SPECIAL[function].at_zero:
        positive = _not_negative(parts[-1], lower, upper, f"its {function.__name__}")
        return [Cell(a, b, value if side else oo) for a, b, side in positive]
    is_analytic = function in _ENTIRE or function in SPECIAL
    if is_analytic or issubclass(function, BooleanFunction) or z not in value.free_symbols:
        return [Cell(lower, upper, value)]
    raise Unknown(f"no rule covers the function {function.__name__}")


def _signed(formula: Expr, lower: Expr, upper: Expr) -> list[tuple[Expr, Expr, int]]:
    """Cut the interval at the formula's zeros, and return each part with the formula's sign on it."""
    ends = pairwise([lower, *zeros(formula, lower, upper), upper])
    return [(a, b, sign(formula.xreplace({z: inner_point(a, b)}))) for a, b in ends]


def _absolute(inner: Expr, lower: Expr, upper: Expr) -> list[Cell]:
    try:
        return [Cell(a, b, side * inner) for a, b, side in _signed(inner, lower, upper)]
    except Unknown:
        return [Cell(lower, upper, Abs(inner, evaluate=False))]


def _extreme(function: type, parts: tuple[Expr, ...], lower: Expr, upper: Expr) -> list[Cell]:
    if len(parts) == 1:
        return [Cell(lower, upper, parts[0])]
    first, second, *others = parts
    direction = 1 if function is sympy.Max else -1
    try:
        signed = _signed(first - second, lower, upper)
        best = [Cell(a, b, first if side == direction else second) for a, b, side in signed]
    except Unknown:
        best = [Cell(lower, upper, (first + second + direction * Abs(first - second, evaluate=False)) / 2)]
    return [cell for a, b, value in best for cell in _extreme(function, (value, *others), a, b)]


def _power(base: Expr, exponent: Expr, lower: Expr, upper: Expr) -> list[Cell]:
    if exponent.is_Integer and exponent >= 0:
        signed = [(lower, upper, 1)]
    elif exponent.is_Integer:
        signed = _signed(base, lower, upper)
    else:
        try:
            signed = _not_negative(base, lower, upper, f"its power {plain(exponent)}")
        except NotADensity:
            if exponent.free_symbols - {z} and z not in exponent.free_symbols:
                raise Unknown(f"{plain(base**exponent)} is real only for some exponents") from None
            raise
    value = base**exponent
    if value.has(Abs) and not base.has(Abs) and not exponent.has(Abs):
        # SymPy writes the root of a square as an absolute value.
        return [cell for a, b, _ in signed for cell in cells(value, a, b)]
    return [Cell(a, b, value if side else _power_of_zero(exponent)) for a, b, side in signed]


def _power_of_zero(exponent: Expr) -> Expr:
    if z in exponent.free_symbols:
        raise Unknown("a power has the base 0 and an exponent that varies")
    return sympy.Integer(0) ** sign(exponent)


def _not_negative(formula: Expr, lower: Expr, upper: Expr, use: str) -> list[tuple[Expr, Expr, int]]:
    """Return `_signed`, or refuse a formula that is proved negative somewhere."""
    place = _negative_tail(formula, lower, upper)
    if place is None:
        try:
            signed = _signed(formula, lower, upper)
            place = next((describe(a, b) for a, b, side in signed if side < 0), None)
        except Unknown:
            if (place := _negative_point(formula, lower, upper)) is None:
                raise
    if place is not None:
        raise NotADensity(
            f"{plain(formula)} is negative {place}, so {use} is not a real number there.",
            "Use abs(), or a piecewise density that is 0 there.",
        )
    return signed


def _negative_tail(formula: Expr, lower: Expr, upper: Expr) -> str | None:
    """A mixture with a negative weight shows it in a tail, however far out or unsolvable its zeros are."""
    if formula.is_Add and not formula.is_polynomial(z) and -1 in possible_signs(formula, {}):
        for end, side, name in ((lower, 1, "−∞"), (upper, -1, "+∞")):
            with suppress(Unknown):
                if end.is_infinite and definite_sign(End(formula, end, side).leading(formula)[1]) == -1:
                    return f"as z → {name}"
    return None


def _negative_point(formula: Expr, lower: Expr, upper: Expr) -> str | None:
    def is_negative(point: Expr) -> bool:
        if formula.free_symbols == {z}:
            return bool(enclose(formula, between(point, point)).high < 0)
        return possible_signs(factored(formula.xreplace({z: point})), {}) == {-1}

    turns = [k * sympy.pi / 2 for k in (1, -1, 2, -2) if formula.has(sympy.sin, sympy.cos)]
    points = [*probes(lower, upper), *(p for p in turns if compare(lower, p) < 0 < compare(upper, p))]
    return next((f"at z = {plain(point)}" for point in points if is_negative(point)), None)
