"""A log-density at one exact point, in ball arithmetic, however far out the point is.

More precision cures a cancellation of polynomial size, as in sqrt(1 + z^2) - z. It cannot cure one of
exponential size: 1 + tanh(z) at -1e300 would need 1e300 digits. So that kind is taken out on paper:

- `without_saturation` puts such a sum over one denominator, where its leading terms cancel exactly;
- `PointFormula` takes the logarithm of a sum of exponentials from their exponents, and never forms them.

So log(1 + tanh(z)) at z = -1e300 comes out as -2e300, with 128 bits.

Guarantee: enough for floats, and not for a proof. A ball contains the value unless an exponent exceeds
2^2100, a logarithm has a negative argument, or a condition singles out the point.
"""

import operator
from functools import partial, reduce

import sympy
from flint import arb
from sympy import Expr
from sympy.logic.boolalg import Boolean

from theory.densities.analysis.cancellation import over_one_denominator
from theory.distributions import z
from theory.kernel.balls import Formula
from theory.kernel.signs import HYPERBOLIC
from theory.kernel.special.nodes import in_logarithms
from theory.kernel.special.through_zero import Expm1

_MOST_DENOMINATORS = 4
"""Each doubles the number of terms over the common denominator."""

_HIGHEST_EXPONENT = 2**2100
"""Above the square of any float. Arb cannot take the exponential of much more than this."""

_Term = tuple[arb, arb]
"""The weight w and the exponent u of w exp(u)."""


def without_saturation(psi: Expr) -> Expr:
    """Rewrite each sum under a logarithm or a power in which a tanh, say, can cancel its own limit."""

    def rewritten(part: Expr) -> Expr:
        inner = part.args[0].replace(_saturates, _over_one_denominator)
        return part if inner == part.args[0] else part.func(inner, *part.args[1:], evaluate=False)

    return psi.replace(lambda part: isinstance(part, sympy.log | sympy.Pow) and part.has(z), rewritten)


def _saturates(part: Expr) -> bool:
    if not part.is_Add or all(term.is_nonnegative for term in part.args):
        return False
    factors = [factor.as_base_exp() for term in part.args for factor in sympy.Mul.make_args(term)]
    curves = {
        base
        for base, exponent in factors
        if base.has(z)
        and exponent.is_Integer
        and (isinstance(base, sympy.tanh) or (exponent < 0 and base.has(sympy.exp, *HYPERBOLIC)))
    }
    return 0 < len(curves) <= _MOST_DENOMINATORS


def _over_one_denominator(total: Expr) -> Expr:
    if not (fraction := over_one_denominator(total)):
        return total
    weights, below = fraction
    return sympy.Add(*(weight * sympy.exp(exponent) for exponent, weight in weights.items())) / below


class _Towering(sympy.Function):
    """exp(u), but slowed down beyond `_HIGHEST_EXPONENT`, where floats show only which of two is larger."""


class PointFormula(Formula):
    """A `Formula` on real balls alone, which may also hold `Min`, `Max` and `Piecewise`."""

    def __init__(self, expression: Expr) -> None:
        super().__init__(_towering(in_logarithms(expression)))

    def _translate(self, node: Expr) -> int:
        if isinstance(node, sympy.Piecewise):
            value, condition = node.args[0]
            rest = sympy.Piecewise(*node.args[1:]) if len(node.args) > 1 else None
            otherwise = self._constant(arb.nan) if rest is None else self._compile(rest)
            return self._step(_chosen, self._holds(condition), self._pair(self._compile(value), otherwise))
        if not node.has(z):
            return self._constant(arb.neg_inf) if node == -sympy.oo else super()._translate(node)
        if isinstance(node, sympy.Min | sympy.Max):
            extreme = arb.min if node.func is sympy.Min else arb.max
            return self._fold(extreme, [*map(self._compile, node.args)])
        if isinstance(node, _Towering):
            return self._step(_slowed_exp, self._compile(node.args[0]))
        if isinstance(node, sympy.log):
            return self._logarithm(node.args[0])
        return super()._translate(node)

    def _logarithm(self, node: Expr) -> int:
        """Compile log |node|."""
        if node.is_Mul:
            return self._fold(operator.add, [*map(self._logarithm, node.args)])
        if node.is_Pow or isinstance(node, sympy.exp):
            base, exponent = node.as_base_exp()
            return self._step(operator.mul, self._compile(_towering(exponent)), self._logarithm(base))
        if isinstance(node, sympy.Abs):
            return self._logarithm(node.args[0])
        terms = [self._pair(self._compile(w), self._compile(_towering(u))) for w, u in _terms(node)]
        return self._step(_log_sum, reduce(partial(self._step, _appended), terms, self._constant(tuple)))

    def _pair(self, first: int, second: int) -> int:
        return self._step(lambda a, b: (a, b), first, second)

    def _holds(self, condition: Boolean) -> int:
        """Compile a ball that is positive where the condition holds and negative where it does not."""
        if condition in (sympy.true, sympy.false) or isinstance(condition, sympy.Eq | sympy.Ne):
            # Single points do not change the law.
            holds = condition == sympy.true or isinstance(condition, sympy.Ne)
            return self._constant(partial(arb, 1 if holds else -1))
        if condition.is_Relational:
            return self._compile(condition.gts - condition.lts)
        if not isinstance(condition, sympy.And | sympy.Or):
            return self._holds(condition.to_nnf())
        join = arb.min if isinstance(condition, sympy.And) else arb.max
        return self._fold(join, [*map(self._holds, condition.args)])


def _towering(node: Expr) -> Expr:
    """Mark the exponentials that stand under no logarithm, which could undo them."""
    if not node.has(z) or node.is_Atom or isinstance(node, sympy.log | sympy.Piecewise):
        return node
    parts = tuple(map(_towering, node.args))
    if isinstance(node, sympy.exp):
        return _Towering(*parts)
    return node if parts == node.args else node.func(*parts, evaluate=False)


def _terms(node: Expr) -> list[tuple[Expr, Expr]]:
    """Return a sum as its terms w exp(u), with one weight w for each exponent u, and its constant last."""
    constant, node = node.as_independent(z, as_Add=True)
    weights: dict[Expr, Expr] = {}
    for term in sympy.Add.make_args(node):
        parts = [(sympy.S.One, sympy.S.Zero)]
        for factor in sympy.Mul.make_args(term):
            parts = [(w * v, u + t) for w, u in parts for v, t in _factor_terms(factor)]
        for weight, exponent in parts:
            weights[exponent] = weights.get(exponent, 0) + weight
    terms = [(weight, exponent) for exponent, weight in weights.items() if weight != 0]
    return terms if terms and constant == 0 else [*terms, (constant, sympy.S.Zero)]


def _factor_terms(factor: Expr) -> list[tuple[Expr, Expr]]:
    base, exponent = factor.as_base_exp()
    if exponent.has(z):
        return [(sympy.S.One, exponent * sympy.log(base))]
    if isinstance(factor, sympy.cosh | sympy.sinh):
        half = sympy.S.Half
        return [(half, factor.args[0]), (half if factor.func is sympy.cosh else -half, -factor.args[0])]
    return [(factor, sympy.S.Zero)]


def _appended(terms: tuple[_Term, ...], term: _Term) -> tuple[_Term, ...]:
    return (*terms, term)


def _log_sum(terms: tuple[_Term, ...], _: arb) -> arb:
    """Return log |sum of w exp(u)|, accurate also for log(1 + tiny) and for log(1 - exp(tiny))."""
    *others, (weight, top) = sorted(terms, key=lambda term: term[1].mid())
    rest = sum((w * (u - top).exp() for w, u in others), arb(0))
    if 2 * abs(rest) < abs(weight):
        return top + abs(weight).log() + (rest / weight).log1p()
    # The weights of the terms near the top are added first, because they may cancel exactly.
    rest = arb(0)
    for w, u in others:
        if (gap := u - top) > -1:
            weight, rest = weight + w, rest + w * Expm1().at(gap)
        else:
            rest += w * gap.exp()
    return top + abs(weight + rest).log()


def _slowed_exp(u: arb, _: arb) -> arb:
    return (_HIGHEST_EXPONENT + u.log() if u > _HIGHEST_EXPONENT else u).exp()


def _chosen(holds: arb, values: tuple[arb, arb]) -> arb:
    return values[0] if holds > 0 else values[1] if holds < 0 else arb.union(*values)
