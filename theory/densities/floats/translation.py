"""From a SymPy expression to NumPy, by walking its tree: no text is generated and none is run.

Logarithms are pushed inwards, so that the exponentials under them are never formed: log(1 + exp(-z)),
log cosh z and the logarithm of a mixture stay finite and accurate however far out z is.

A formula is made of `partial`s of named functions, so that it can be pickled.
"""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np
import sympy
from sympy import Expr, S
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from numerics import divided_differences, special_chords
from numerics.arrays import Bools
from numerics.divided_differences import Chord, Formula
from numerics.estimates import OutOfReach
from numerics.running_error import Numbers, Rounded, value_of
from theory.kernel.special.nodes import in_logarithms
from theory.kernel.special.registry import SPECIAL

_FUNCTIONS = {
    sympy.exp: divided_differences.exp,
    sympy.Abs: divided_differences.absolute,
    sympy.sin: divided_differences.sin,
    sympy.cos: divided_differences.cos,
    sympy.sinh: divided_differences.sinh,
    sympy.cosh: divided_differences.cosh,
    sympy.tanh: divided_differences.tanh,
}
_FOLDS = {sympy.Max: divided_differences.maximum, sympy.Min: divided_differences.minimum}
_RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}

_Test = Callable[[Numbers], Bools]


@dataclass(frozen=True)
class Translator:
    """`leaf` may translate any subexpression itself, and must translate the variable."""

    leaf: Callable[[Expr], Formula | None]

    def formula(self, expr: Expr) -> Formula:
        if expr.is_number:
            return partial(_constant, np.float64(float(expr)))
        if (own := self.leaf(expr)) is not None:
            return own
        if (logarithmic := in_logarithms(expr)) != expr:
            return self.formula(logarithmic)
        if expr.func in SPECIAL and (name := SPECIAL[expr.func].chord):
            rule = partial(getattr(special_chords, name), *map(float, expr.args[:-1]))
            return _apply(rule, self.formula(expr.args[-1]))
        if isinstance(expr, sympy.log):
            return self._logarithm(expr.args[0])
        if isinstance(expr, sympy.Piecewise):
            return self._piecewise(expr.args)
        if expr.func in _FUNCTIONS:
            return _apply(_FUNCTIONS[expr.func], self.formula(expr.args[0]))
        if expr.is_Add:
            return _fold(divided_differences.add, map(self.formula, _gathered(expr)))
        if expr.is_Pow and expr.exp.is_number and not _is_steep(expr):
            return _apply(partial(divided_differences.power, p=float(expr.exp)), self.formula(expr.base))
        if expr.is_Pow and expr.base.is_negative:
            # An alternating sign in a mass function, whose exponents are integers.
            return self.formula(sympy.cos(sympy.pi * expr.exp) * (-expr.base) ** expr.exp)
        if _is_steep(expr):
            return _apply(divided_differences.exp, self._logarithm(expr))
        if expr.is_Mul:
            return self._product(expr)
        if expr.func in _FOLDS:
            return _fold(_FOLDS[expr.func], map(self.formula, expr.args))
        raise OutOfReach(f"{expr.func.__name__} has no floating-point form here")

    def _product(self, expr: Expr) -> Formula:
        """Multiply the factors that overflow one by one, as in 1000^j/j!, by adding their logarithms."""
        steep = [f for f in expr.args if _is_steep(f) or (f.is_number and f.is_positive)]
        if sum(map(_is_steep, steep)) < 2:
            constant, rest = expr.as_independent(*expr.free_symbols)
            product = _fold(divided_differences.multiply, map(self.formula, sympy.Mul.make_args(rest)))
            return _apply(partial(divided_differences.scale, factor=float(constant)), product)
        together = _apply(
            divided_differences.exp, _fold(divided_differences.add, map(self._logarithm, steep))
        )
        return _fold(
            divided_differences.multiply, [together, *(self.formula(f) for f in expr.args if f not in steep)]
        )

    def _logarithm(self, expr: Expr) -> Formula:
        """Translate log |expr|."""
        if expr.is_number:
            return self.formula(sympy.log(abs(expr).evalf(30)) if expr else -sympy.oo)
        if expr.is_Mul:
            return _fold(divided_differences.add, map(self._logarithm, expr.args))
        if expr.is_Pow and expr.exp.is_number:
            return _apply(
                partial(divided_differences.scale, factor=float(expr.exp)), self._logarithm(expr.base)
            )
        if expr.is_Pow:
            return _apply(divided_differences.multiply, self.formula(expr.exp), self._logarithm(expr.base))
        if _is_mixture(expr):
            return _fold(divided_differences.log_add_exp, map(self._logarithm, expr.args))
        if expr.is_Add and expr.has(sympy.exp):
            return self._signed_mixture(expr.args)
        if isinstance(expr, sympy.exp):
            return self.formula(expr.args[0])
        if isinstance(expr, sympy.Abs):
            return self._logarithm(expr.args[0])
        if isinstance(expr, sympy.sinh):
            return self._logarithm(sympy.tanh(*expr.args) * sympy.cosh(*expr.args))
        if isinstance(expr, sympy.cosh):
            return _apply(divided_differences.log_cosh, self.formula(expr.args[0]))
        if isinstance(expr, sympy.gamma):
            return _apply(divided_differences.log_gamma, self.formula(expr.args[0]))
        return _apply(divided_differences.log, self.formula(expr))

    def _signed_mixture(self, terms: tuple[Expr, ...]) -> Formula:
        """Translate log |sum of r exp(u)| as M + log |sum of r exp(u - M)|, with M = log sum of exp(u)."""
        splits = [sympy.sift(sympy.Mul.make_args(term), _is_steep, binary=True) for term in terms]
        exponents = [self._logarithm(sympy.Mul(*steep)) for steep, _ in splits]
        weights = [self.formula(sympy.Mul(*rest)) for _, rest in splits]
        return partial(_log_of_signed_sum, weights, exponents)

    def _piecewise(self, branches: tuple[tuple[Expr, Boolean], ...]) -> Formula:
        if not branches:
            return self.formula(S.NaN)
        value, condition = branches[0]
        holds, then, otherwise = self._test(condition), self.formula(value), self._piecewise(branches[1:])
        chosen: Formula = partial(_choose, holds, then, otherwise)
        for relation in condition.atoms(Relational):
            chosen = _apply(divided_differences.compared, *map(self.formula, relation.args), chosen)
        return chosen

    def _test(self, condition: Boolean) -> _Test:
        if condition in (S.true, S.false):
            return partial(_everywhere, bool(condition))
        if condition.is_Relational:
            return partial(_related, _RELATIONS[condition.rel_op], *map(self.formula, condition.args))
        if not isinstance(condition, sympy.And | sympy.Or):
            return self._test(condition.to_nnf())
        join = operator.and_ if isinstance(condition, sympy.And) else operator.or_
        return partial(_folded, join, tuple(map(self._test, condition.args)))


def by_side(left: Formula, right: Formula) -> Formula:
    """Join two forms of one function. A chord takes the one for the side of 0 on which its middle lies."""
    return partial(_by_side, left, right)


def _by_side(left: Formula, right: Formula, z: Numbers, h: Numbers) -> Chord:
    is_left = value_of(z) + value_of(h) / 2 < 0
    if isinstance(z, Rounded) or isinstance(h, Rounded):
        both = zip(left(z, h)[:3], right(z, h)[:3], strict=True)
        start, end, slope = (np.where(is_left, a, b) for a, b in both)
        return Chord(start, end, slope, h)
    # Plain floats are the many draws of a simulation, so each meets only its own form.
    start, end, slope = (np.empty(np.shape(is_left)) for _ in range(3))
    for form, chosen in ((left, is_left), (right, ~is_left)):
        points, steps = (np.broadcast_to(x, start.shape)[chosen] for x in (z, h))
        start[chosen], end[chosen], slope[chosen], _ = form(points, steps if np.ndim(h) else h)
    return Chord(start, end, slope, h)


def _is_steep(expr: Expr) -> bool:
    """Whether a factor is positive and may leave the range of floats at a moderate argument."""
    if expr.is_number:
        return False
    if expr.is_Pow:
        return _is_steep(expr.base) if expr.exp.is_number else not expr.base.is_negative
    return isinstance(expr, sympy.exp | sympy.cosh | sympy.gamma) or _is_mixture(expr)


def _is_mixture(expr: Expr) -> bool:
    return expr.is_Add and expr.has(sympy.exp, sympy.cosh) and all(term.is_nonnegative for term in expr.args)


def _gathered(total: Expr) -> list[Expr]:
    """Return the terms of a sum with its polynomial part as one, since that part may cancel inside."""
    polynomial = [term for term in total.args if term.is_polynomial()]
    if not 1 < len(polynomial) < len(total.args):
        return list(total.args)
    return [sympy.Add(*polynomial), *(term for term in total.args if term not in polynomial)]


def _constant(value: float, z: Numbers, h: Numbers) -> Chord:
    if isinstance(z, Rounded):
        rounded = type(z).after(1, value)
        return Chord(rounded, rounded, type(z)(np.float64(0)), h)
    return Chord(value, value, np.float64(0), h)


def _log_of_signed_sum(weights: list[Formula], exponents: list[Formula], z: Numbers, h: Numbers) -> Chord:
    logs = [exponent(z, h) for exponent in exponents]
    envelope = reduce(divided_differences.log_add_exp, logs)
    shares = (
        divided_differences.exp(divided_differences.add(u, divided_differences.scale(envelope, -1)))
        for u in logs
    )
    parts = (divided_differences.multiply(r(z, h), share) for r, share in zip(weights, shares, strict=True))
    return divided_differences.add(envelope, divided_differences.log(reduce(divided_differences.add, parts)))


def _choose(holds: _Test, then: Formula, otherwise: Formula, z: Numbers, h: Numbers) -> Chord:
    return divided_differences.choose(holds(z), holds(z + h), then(z, h), otherwise(z, h))


def _everywhere(holds: bool, z: Numbers) -> Bools:
    return np.full(np.shape(value_of(z)), holds)


def _related(
    relation: Callable[[Numbers, Numbers], Bools], left: Formula, right: Formula, z: Numbers
) -> Bools:
    return relation(left(z, 0.0).start, right(z, 0.0).start)


def _apply(rule: Callable[..., Chord], *parts: Formula) -> Formula:
    return partial(_applied, rule, parts)


def _applied(rule: Callable[..., Chord], parts: tuple[Formula, ...], z: Numbers, h: Numbers) -> Chord:
    return rule(*(part(z, h) for part in parts))


def _fold(rule: Callable[[Chord, Chord], Chord], formulas: Iterable[Formula]) -> Formula:
    return partial(_folded, rule, tuple(formulas))


def _folded(
    rule: Callable[[Any, Any], Any], parts: tuple[Callable[..., Any], ...], *arguments: Numbers
) -> Any:
    return reduce(rule, (part(*arguments) for part in parts))
