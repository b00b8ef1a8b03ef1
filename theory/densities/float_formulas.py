"""From a SymPy expression to NumPy, by walking its tree: no text is generated and none is run.

Logarithms are pushed inwards, so that the exponentials under them are never formed: log(1 + exp(-z)),
log cosh z and the logarithm of a mixture stay finite and accurate however far out z is.
"""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np
import sympy
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from numerics import chords
from numerics.arrays import Bools, Floats
from numerics.chords import Chord, Formula, Numbers
from numerics.intervals import OutOfReach

_FUNCTIONS = {
    sympy.exp: chords.exp,
    sympy.Abs: chords.absolute,
    sympy.sin: chords.sin,
    sympy.cos: chords.cos,
    sympy.sinh: chords.sinh,
    sympy.cosh: chords.cosh,
    sympy.tanh: chords.tanh,
}
_FOLDS = {sympy.Max: chords.maximum, sympy.Min: chords.minimum}
_RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


@dataclass(frozen=True)
class Translator:
    """`leaf` may translate any subexpression itself, and must translate the variable."""

    leaf: Callable[[Expr], Formula | None]

    def formula(self, expr: Expr) -> Formula:
        if expr.is_number:
            return partial(_constant, np.float64(float(expr)))
        if (own := self.leaf(expr)) is not None:
            return own
        if isinstance(expr, sympy.log):
            return self._logarithm(expr.args[0])
        if isinstance(expr, sympy.Piecewise):
            return self._piecewise(expr.args)
        if expr.func in _FUNCTIONS:
            return _apply(_FUNCTIONS[expr.func], self.formula(expr.args[0]))
        if expr.is_Add:
            return _fold(chords.add, map(self.formula, _gathered(expr)))
        if expr.is_Pow and expr.exp.is_number and not _is_steep(expr):
            return _apply(partial(chords.power, p=float(expr.exp)), self.formula(expr.base))
        if expr.is_Pow and expr.base.is_negative:
            # An alternating sign in a mass function, whose exponents are integers.
            return self.formula(sympy.cos(sympy.pi * expr.exp) * (-expr.base) ** expr.exp)
        if _is_steep(expr):
            return _apply(chords.exp, self._logarithm(expr))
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
            product = _fold(chords.multiply, map(self.formula, sympy.Mul.make_args(rest)))
            return _apply(partial(chords.scale, factor=float(constant)), product)
        together = _apply(chords.exp, _fold(chords.add, map(self._logarithm, steep)))
        return _fold(chords.multiply, [together, *(self.formula(f) for f in expr.args if f not in steep)])

    def _logarithm(self, expr: Expr) -> Formula:
        """Translate log |expr|."""
        if expr.is_number:
            return self.formula(sympy.log(abs(expr).evalf(30)) if expr else -sympy.oo)
        if expr.is_Mul:
            return _fold(chords.add, map(self._logarithm, expr.args))
        if expr.is_Pow and expr.exp.is_number:
            return _apply(partial(chords.scale, factor=float(expr.exp)), self._logarithm(expr.base))
        if expr.is_Pow:
            return _apply(chords.multiply, self.formula(expr.exp), self._logarithm(expr.base))
        if _is_mixture(expr):
            return _fold(chords.log_add_exp, map(self._logarithm, expr.args))
        if expr.is_Add and expr.has(sympy.exp):
            return self._signed_mixture(expr.args)
        if isinstance(expr, sympy.exp):
            return self.formula(expr.args[0])
        if isinstance(expr, sympy.Abs):
            return self._logarithm(expr.args[0])
        if isinstance(expr, sympy.sinh):
            return self._logarithm(sympy.tanh(*expr.args) * sympy.cosh(*expr.args))
        if isinstance(expr, sympy.cosh):
            return _apply(chords.log_cosh, self.formula(expr.args[0]))
        if isinstance(expr, sympy.gamma):
            return _apply(chords.log_gamma, self.formula(expr.args[0]))
        return _apply(chords.log, self.formula(expr))

    def _signed_mixture(self, terms: tuple[Expr, ...]) -> Formula:
        """Translate log |sum of r exp(u)| as M + log |sum of r exp(u - M)|, with M = log sum of exp(u)."""
        splits = [sympy.sift(sympy.Mul.make_args(term), _is_steep, binary=True) for term in terms]
        exponents = [self._logarithm(sympy.Mul(*steep)) for steep, _ in splits]
        weights = [self.formula(sympy.Mul(*rest)) for _, rest in splits]

        def formula(z: Floats, h: Numbers) -> Chord:
            logs = [exponent(z, h) for exponent in exponents]
            envelope = reduce(chords.log_add_exp, logs)
            shares = (chords.exp(chords.add(u, chords.scale(envelope, -1))) for u in logs)
            parts = (chords.multiply(r(z, h), share) for r, share in zip(weights, shares, strict=True))
            return chords.add(envelope, chords.log(reduce(chords.add, parts)))

        return formula

    def _piecewise(self, branches: tuple[tuple[Expr, Boolean], ...]) -> Formula:
        if not branches:
            return self.formula(S.NaN)
        value, condition = branches[0]
        holds, then, otherwise = self._test(condition), self.formula(value), self._piecewise(branches[1:])
        return lambda z, h: chords.choose(holds(z), holds(z + h), then(z, h), otherwise(z, h))

    def _test(self, condition: Boolean) -> Callable[[Floats], Bools]:
        if condition in (S.true, S.false):
            return partial(np.full_like, fill_value=bool(condition), dtype=bool)
        if condition.is_Relational:
            relation = _RELATIONS[condition.rel_op]
            left, right = map(self.formula, condition.args)
            return lambda z: relation(left(z, 0.0).start, right(z, 0.0).start)
        if not isinstance(condition, sympy.And | sympy.Or):
            return self._test(condition.to_nnf())
        join = operator.and_ if isinstance(condition, sympy.And) else operator.or_
        tests = [self._test(part) for part in condition.args]
        return lambda z: reduce(join, (test(z) for test in tests))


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


def _constant(value: float, z: Floats, h: Numbers) -> Chord:
    return Chord(value, value, np.float64(0), h)


def _apply(rule: Callable[..., Chord], *parts: Formula) -> Formula:
    return lambda z, h: rule(*(part(z, h) for part in parts))


def _fold(rule: Callable[[Chord, Chord], Chord], formulas: Iterable[Formula]) -> Formula:
    parts = tuple(formulas)
    return lambda z, h: reduce(rule, (part(z, h) for part in parts))
