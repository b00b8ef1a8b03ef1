"""From a formula's tree to an exact SymPy expression."""

import re
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import pairwise
from operator import ge, gt, le, lt, neg

import sympy
from lark import Token, Tree
from sympy import Basic, Expr, Integer, Piecewise, Rational, S, oo

from theory.errors import InputError
from theory.inputs import limits
from theory.inputs.formulas.arithmetic import (
    absolute,
    add,
    checked,
    compare,
    degree,
    exponential,
    extreme,
    floor,
    gamma_function,
    hyperbolic,
    multiply,
    of_low_degree,
    power,
)
from theory.inputs.formulas.grammar import Node, source
from theory.inputs.formulas.logarithms import logarithm
from theory.inputs.formulas.special_functions import SPECIAL_FUNCTIONS
from theory.inputs.messages import quoted


def _over(numerator: Expr, denominator: Expr) -> Expr:
    return multiply([numerator, power(denominator, S.NegativeOne)])


def _log(argument: Expr, base: Expr = S.Exp1) -> Expr:
    above = logarithm(argument) if degree(argument) > limits.DEGREE.most else sympy.log(argument)
    return _over(checked(above), checked(sympy.log(of_low_degree(base))))


def _ratio(above: Callable[[Expr], Expr] | None, below: Callable[[Expr], Expr]) -> Callable[[Expr], Expr]:
    return lambda x: _over(checked(above(x)) if above else S.One, checked(below(x)))


def _binomial(n: Expr, k: Expr) -> Expr:
    return _over(gamma_function(n + 1), multiply([gamma_function(k + 1), gamma_function(n - k + 1)]))


def _standardised(x: Expr, mean: Expr, deviation: Expr) -> Expr:
    if deviation.is_nonpositive:
        raise InputError("A normal's standard deviation is not positive.", "It is the third argument.")
    return _over(add([x, -mean]), deviation)


def _normpdf(x: Expr, mean: Expr = S.Zero, deviation: Expr = S.One) -> Expr:
    exponent = -power(_standardised(x, mean, deviation), Integer(2)) / 2
    return _over(exponential(of_low_degree(exponent)), deviation * sympy.sqrt(2 * sympy.pi))


def _normcdf(x: Expr, mean: Expr = S.Zero, deviation: Expr = S.One) -> Expr:
    return SPECIAL_FUNCTIONS["Phi"][0](_standardised(x, mean, deviation))


_FROM_PROGRAMS: dict[str, tuple[Callable[..., Expr], Sequence[int]]] = {
    "pow": (lambda base, exponent: power(base, of_low_degree(exponent)), [2]),
    "square": (lambda x: power(x, Integer(2)), [1]),
    "normpdf": (_normpdf, [1, 2, 3]),
    "normcdf": (_normcdf, [1, 2, 3]),
    "B": SPECIAL_FUNCTIONS["beta"],
}
_sinh, _cosh, _tanh = (partial(hyperbolic, kind) for kind in (sympy.sinh, sympy.cosh, sympy.tanh))
_ANY_NUMBER = range(2, limits.FORMULA_LENGTH.most)
_FUNCTIONS: dict[str, tuple[Callable[..., Expr], Sequence[int]]] = {
    "exp": (exponential, [1]),
    "log": (_log, [1, 2]),
    "ln": (_log, [1]),
    "log2": (lambda x: _log(x, Integer(2)), [1]),
    "log10": (lambda x: _log(x, Integer(10)), [1]),
    "sqrt": (lambda x: power(x, S.Half), [1]),
    "abs": (absolute, [1]),
    "sin": (sympy.sin, [1]),
    "cos": (sympy.cos, [1]),
    "tan": (_ratio(sympy.sin, sympy.cos), [1]),
    "sinh": (_sinh, [1]),
    "cosh": (_cosh, [1]),
    "tanh": (_tanh, [1]),
    "sech": (_ratio(None, _cosh), [1]),
    "csch": (_ratio(None, _sinh), [1]),
    "coth": (_ratio(None, _tanh), [1]),
    "min": (partial(extreme, sympy.Min), _ANY_NUMBER),
    "max": (partial(extreme, sympy.Max), _ANY_NUMBER),
    "gamma": (gamma_function, [1]),
    "factorial": (lambda x: gamma_function(x + 1), [1]),
    "binomial": (_binomial, [2]),
    "floor": (floor, [1]),
    "ceil": (lambda x: -floor(-x), [1]),
    **SPECIAL_FUNCTIONS,
    **_FROM_PROGRAMS,
}
FUNCTIONS = (*_FUNCTIONS, "piecewise", "where")
_HIDDEN_BY_A_PARAMETER = (*SPECIAL_FUNCTIONS, *_FROM_PROGRAMS, "where")
_OF_ANY_DEGREE = ("pow", "square", "sqrt", "log", "ln", "log2", "log10")
_CONSTANTS = {"pi": sympy.pi, "π": sympy.pi, "e": S.Exp1, "inf": oo, "oo": oo, "∞": oo}
_CONSTANTS |= {"math.pi": sympy.pi, "math.e": S.Exp1}
_RELATIONS = {"<": lt, ">": gt, "<=": le, "≤": le, ">=": ge, "≥": ge}
_CONDITIONS = ("either", "both", "comparison")


def functions_beside(names: Collection[str]) -> list[str]:
    """Return the functions that these names leave. With a parameter beta, beta(1 + z) is a product."""
    return [name for name in FUNCTIONS if not (name in names and name in _HIDDEN_BY_A_PARAMETER)]


def literal(text: str) -> Rational:
    """Return the exact value of a decimal such as 0.1 or 1e40."""
    mantissa, *exponent = re.split("[eE]", text.replace("−", "-"))
    limits.NUMBER_LENGTH.check(len(text), quoted(text), "Write fewer digits.")
    shift = int(exponent[0]) if exponent else 0
    limits.LITERAL_EXPONENT.check(abs(shift), quoted(text), "Rescale the problem.")
    value = Fraction(mantissa) * Fraction(10) ** shift
    return checked(Rational(value.numerator, value.denominator))


@dataclass(frozen=True)
class Evaluation:
    """The values of the parts of one formula, given those of its names."""

    text: str
    names: Mapping[str, Expr]

    def value(self, node: Node) -> Expr:
        """Return the value of a node, which may be ±inf."""
        if isinstance(node, Token):
            return self._token(node)
        match node.data, node.children:
            case "brackets", [Tree(data=kind) as condition] if kind in _CONDITIONS:
                return Piecewise((1, self._condition(condition)), (0, True))
            case "brackets" | "adjacent", [inner]:
                return self.value(inner)
            case "signed", [mark, inner]:
                return self.value(inner) if mark == "+" else -self.value(inner)
            case "bars", [inner]:
                return absolute(self._low(inner))
            case "factorial", [inner]:
                return gamma_function(self._low(inner) + 1)
            case "power", [base, exponent]:
                return power(self._finite(base), self._low(exponent))
            case "sum", parts:
                return add(self._operands(parts, neg))
            case "product", parts:
                return multiply(self._operands(parts, lambda factor: power(factor, S.NegativeOne)))
            case "call", ["piecewise", *arguments]:
                return self._piecewise(arguments)
            case "call", ["where", condition, value, otherwise]:
                return self._piecewise([value, condition, otherwise])
            case "call", ["where", *_]:
                raise InputError("where takes 3 arguments.", "Write where(condition, value, otherwise).")
            case "call", [Token() as name, *arguments]:
                return self._call(name, arguments)
        raise InputError(
            f"{quoted(source(node, self.text))} is a condition, where a value belongs.",
            "A condition follows its value in piecewise(value, condition, ..., otherwise).",
        )

    def _token(self, token: Token) -> Expr:
        if token.type == "NUMBER":
            return literal(str(token))
        if token.type == "SUPERSCRIPT":
            return literal(unicodedata.normalize("NFKC", token))
        return self.names[token] if token in self.names else _CONSTANTS[token]

    def _finite(self, node: Node) -> Expr:
        value = self.value(node)
        if value in (oo, -oo):
            raise InputError(
                "The formula computes with inf.", "Write inf only in a support, or -inf as a piece of psi."
            )
        return value

    def _low(self, node: Node) -> Expr:
        return of_low_degree(self._finite(node))

    def _operands(self, parts: Sequence[Node], invert: Callable[[Expr], Expr]) -> list[Expr]:
        """Return the terms of a sum or the factors of a product, inverted after - or /."""
        operands, inverted = [], False
        for part in parts:
            if isinstance(part, Token) and part.type in ("SIGN", "TIMES", "OVER"):
                inverted = part.type != "TIMES" and part != "+"
            else:
                value = self._finite(part)
                operands.append(invert(value) if inverted else value)
                inverted = False
        return operands

    def _call(self, name: str, arguments: Sequence[Node]) -> Expr:
        function, counts = _FUNCTIONS[name]
        if len(arguments) not in counts:
            wanted = "2 or more" if counts is _ANY_NUMBER else " or ".join(map(str, counts))
            raise InputError(
                f"{name} has {len(arguments)} arguments here, and takes {wanted}.",
                "Write decimals with a point, and separate arguments with commas.",
            )
        return checked(function(*map(self._finite if name in _OF_ANY_DEGREE else self._low, arguments)))

    def _piecewise(self, arguments: Sequence[Node]) -> Expr:
        """A piece that the parameters rule out is not evaluated, so it may divide by one that is 0."""
        if len(arguments) % 2 == 0:
            if sympy.simplify_logic(sympy.Or(*map(self._condition, arguments[1::2]))) is not S.true:
                raise InputError(
                    "piecewise has no value for where every condition fails.",
                    "Write piecewise(value, condition, ..., otherwise), or end the cases with 'otherwise'.",
                )
            arguments = arguments[:-1]
        pieces = []
        for value, written in zip(arguments[:-1:2], arguments[1::2], strict=True):
            condition = self._condition(written)
            if condition is not S.false:
                pieces.append((self.value(value), condition))
            if condition is S.true:
                return checked(Piecewise(*pieces))
        return checked(Piecewise(*pieces, (self.value(arguments[-1]), True)))

    def _condition(self, node: Node) -> Basic:
        if isinstance(node, Tree) and node.data == "brackets":
            return self._condition(node.children[0])
        if isinstance(node, Token) or node.data not in _CONDITIONS:
            raise InputError(
                f"{quoted(source(node, self.text))} is a value, where a condition belongs.",
                "Write piecewise(value, condition, ..., otherwise), with conditions such as |z| <= 1.",
            )
        if node.data != "comparison":
            return (sympy.Or if node.data == "either" else sympy.And)(*map(self._condition, node.children))
        values = [of_low_degree(self.value(side)) for side in node.children[::2]]
        if any(value.has(Piecewise) for value in values):
            raise InputError("A condition holds a piecewise of its own.", "Write it out with 'and' and 'or'.")
        sides = pairwise(values)
        relations = (_RELATIONS[str(mark)] for mark in node.children[1::2])
        return sympy.And(*(compare(r, *pair) for r, pair in zip(relations, sides, strict=True)))
