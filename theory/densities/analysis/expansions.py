"""Asymptotic expansions with a proved remainder, which give a formula's limit and size at an end.

An expansion is c1 m1 + c2 m2 + ... + O(error), with monomials that fall in order of growth and
coefficients that are constant or bounded (see `waves`). Arithmetic carries the remainder along, and a
function is applied by splitting off what is large and using Taylor's formula on what is small. With three
terms, as x -> infinity,

    sqrt(x^2 + x) = x (1 + 1/x)^(1/2) = x + 1/2 - 1/(8 x) + O(1/x^2).

These are the multiseries of Richardson, Salvy, Shackell and van der Hoeven (Asymptotic expansions of exp-log
functions, 1996; not consulted), cut off at a fixed length. Their algorithm gets past infinitely many
cancelling terms, as in exp(1/x - exp(-x)) - exp(1/x). This one raises `TooFewTerms` there.

Guarantee: near the chosen end, a formula differs from the terms of its expansion by at most a constant times
`error`. When cancellation leaves no term, the expansion is repeated with more, and never guessed.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cmp_to_key, lru_cache, reduce
from typing import TypeAlias

import sympy
from sympy import Expr, Integer, Rational, factorial, pi

from theory.densities.analysis.growth import ONE, Monomial, compare_growth, largest
from theory.densities.analysis.oscillation import definite_sign, oscillates
from theory.densities.analysis.parameter_signs import sign
from theory.distributions import z
from theory.kernel.signs import Unknown
from theory.kernel.special.asymptotics import Asymptotic
from theory.kernel.special.registry import SPECIAL
from theory.typeset import plain

Term: TypeAlias = tuple[Monomial, Expr]

HIGHEST_PRODUCT = 128
"""Whole powers up to this one are multiplied out, which needs no knowledge of the base's sign.

It is above the highest degree that a formula may have.
"""


class TooFewTerms(Unknown):
    """The expansion has too few terms for the question."""

    def __init__(self, why: str = "no expansion of manageable length shows its leading term") -> None:
        super().__init__(why)


@dataclass(frozen=True)
class Expansion:
    """`error` is None if the terms are the whole function."""

    terms: tuple[Term, ...] = ()
    error: Monomial | None = None

    @property
    def bound(self) -> Monomial | None:
        """A monomial of which the function is at most a multiple, or None if the function is zero."""
        return self.terms[0][0] if self.terms else self.error

    def trimmed(self) -> "Expansion":
        """Return the series from its first term that is not a zero in disguise."""
        for index, (_, coefficient) in enumerate(self.terms):
            if oscillates(coefficient) or sign(coefficient):
                return Expansion(self.terms[index:], self.error)
        return Expansion((), self.error)

    def leading(self) -> Term:
        """Return the first term, which for the zero function is (1, 0)."""
        series = self.trimmed()
        if not series.terms and series.error is not None:
            raise TooFewTerms
        return series.terms[0] if series.terms else (ONE, Integer(0))

    def times(self, monomial: Monomial, factor: Expr) -> "Expansion":
        terms = tuple((m * monomial, _tidy(c * factor)) for m, c in self.terms)
        return Expansion(terms, self.error and self.error * monomial)

    def split(self) -> tuple[tuple[Term, ...], Expr, "Expansion"]:
        """Return the terms that grow, the coefficient of 1, and the part that tends to zero."""
        if self.error is not None and compare_growth(self.error, ONE) >= 0:
            raise TooFewTerms
        large, level, small = (
            tuple(term for term in self.terms if compare_growth(term[0], ONE) == side) for side in (1, 0, -1)
        )
        return large, level[0][1] if level else Integer(0), Expansion(small, self.error)


def constant(value: Expr) -> Expansion:
    return Expansion(((ONE, value),) if value != 0 else ())


class Expander:
    """Expands formulas in z, where z is itself a series in x, keeping `length` terms."""

    def __init__(self, variable: Expansion, length: int) -> None:
        self.length = length
        self._known = {z: variable}

    def __call__(self, formula: Expr) -> Expansion:
        if formula not in self._known:
            self._known[formula] = self._expand(formula) if z in formula.free_symbols else constant(formula)
        return self._known[formula]

    def _expand(self, formula: Expr) -> Expansion:
        if formula.is_Add:
            return self._sum(map(self, formula.args))
        if formula.is_Mul:
            return reduce(self._product, map(self, formula.args))
        if formula.is_Pow:
            base, exponent = formula.args
            if z in exponent.free_symbols:
                return self._exp(self._product(self(exponent), self._log(self(base))))
            return self._power(self(base), exponent)
        if isinstance(formula, sympy.exp):
            return self._exp(self(formula.args[0]))
        if isinstance(formula, sympy.log):
            return self._log(self(formula.args[0]))
        if isinstance(formula, sympy.sinh | sympy.cosh | sympy.tanh):
            return self._hyperbolic(formula)
        if isinstance(formula, sympy.sin | sympy.cos):
            return self._sinusoid(formula)
        if isinstance(formula, sympy.Abs | sympy.sign):
            return self._absolute(formula)
        if formula.func in SPECIAL:
            return self._special(formula)
        raise Unknown(f"no rule gives the growth of {plain(formula)}")

    def _collect(self, terms: Iterable[Term], errors: Iterable[Monomial | None]) -> Expansion:
        """Sort and merge the terms, and let the remainder swallow those that are not needed."""
        known = [error for error in errors if error is not None]
        error = largest(*known) if known else None
        kept = _merged([term for term in terms if error is None or compare_growth(term[0], error) > 0])
        # An exact sum is cheap to keep, and an exponential needs all of its growing terms.
        room = self.length**2 + 1 if error is None else self.length
        return Expansion(tuple(kept[:room]), kept[room][0] if len(kept) > room else error)

    def _sum(self, parts: Iterable[Expansion]) -> Expansion:
        series = list(parts)
        return self._collect((term for part in series for term in part.terms), (s.error for s in series))

    def _product(self, first: Expansion, second: Expansion) -> Expansion:
        terms = ((m * n, a * b) for m, a in first.terms for n, b in second.terms)
        pairs = ((first.error, second.bound), (second.error, first.bound))
        return self._collect(terms, (error and bound and error * bound for error, bound in pairs))

    def _taylor(self, coefficient: Callable[[int], Expr], small: Expansion) -> Expansion:
        """Return the sum of coefficient(k) small^k."""
        powers = [constant(Integer(1))]
        rest = Expansion((), small.bound and small.bound**self.length)
        while small.bound and len(powers) < self.length:
            powers.append(self._sum([self._product(powers[-1], small), rest]))
        return self._sum([rest, *(power.times(ONE, coefficient(k)) for k, power in enumerate(powers))])

    def _factored(self, series: Expansion, positive: bool) -> tuple[Monomial, Expr, Expansion]:
        """Write the series as c m (1 + small), with c away from zero, and return m, c and small."""
        series = series.trimmed()
        monomial, coefficient = series.leading()
        if definite_sign(coefficient) not in ((1,) if positive else (1, -1)):
            raise Unknown(f"the factor {plain(coefficient)} may come arbitrarily near zero")
        rest = Expansion(series.terms[1:], series.error)
        return monomial, coefficient, rest.times(monomial**-1, 1 / coefficient)

    def _power(self, base: Expansion, exponent: Expr) -> Expansion:
        if exponent.is_Integer and 0 < exponent <= HIGHEST_PRODUCT:
            return reduce(self._product, [base] * int(exponent))
        monomial, coefficient, small = self._factored(base, positive=not exponent.is_Integer)
        binomial = self._taylor(lambda k: sympy.ff(exponent, k) / factorial(k), small)
        return binomial.times(monomial**exponent, coefficient**exponent)

    def _log(self, argument: Expansion) -> Expansion:
        monomial, coefficient, small = self._factored(argument, positive=True)
        rest = self._taylor(lambda k: Rational((-1) ** (k + 1), k) if k else sympy.log(coefficient), small)
        return self._sum([Expansion(tuple(monomial.logarithm)), rest])

    def _exp(self, argument: Expansion) -> Expansion:
        large, level, small = argument.split()
        if any(oscillates(coefficient) for _, coefficient in large):
            raise Unknown("an exponent oscillates with a growing amplitude")
        return self._taylor(lambda k: 1 / factorial(k), small).times(Monomial(large), sympy.exp(level))

    def _hyperbolic(self, formula: Expr) -> Expansion:
        argument, half = self(formula.args[0]), Rational(1, 2)
        up, down = (self._exp(argument.times(ONE, Integer(side))).times(ONE, half) for side in (1, -1))
        sinh, cosh = self._sum([up, down.times(ONE, Integer(-1))]), self._sum([up, down])
        if isinstance(formula, sympy.tanh):
            return self._product(sinh, self._power(cosh, Integer(-1)))
        return sinh if isinstance(formula, sympy.sinh) else cosh

    def _sinusoid(self, formula: Expr) -> Expansion:
        phase = self(formula.args[0]).trimmed()
        if phase.terms and compare_growth(phase.terms[0][0], ONE) > 0:
            return constant(formula)
        _, level, small = phase.split()
        return self._taylor(lambda k: formula.func(level + k * pi / 2) / factorial(k), small)

    def _special(self, call: Expr) -> Expansion:
        *constants, argument = call.args
        special, inner = SPECIAL[call.func], self(argument).trimmed()
        if inner.terms and compare_growth(inner.terms[0][0], ONE) > 0:
            if not (special.at_infinity and (side := definite_sign(inner.terms[0][1]))):
                raise Unknown(f"the argument of {plain(call)} oscillates with a growing amplitude")
            return self._asymptotic(special.at_infinity(*constants, z, side, self.length), inner)
        _, level, small = inner.split()
        if not special.at_zero or definite_sign(level) == 1:
            function = call.func(*constants, z)
            return self._taylor(lambda k: _coefficient(function, k).xreplace({z: level}), small)
        is_zero = not oscillates(level) and not sign(level)
        if not (is_zero and all(constant.is_Rational for constant in constants)):
            raise Unknown(f"no rule gives the growth of {plain(call)} where its argument nears zero")
        return self._asymptotic(special.at_zero(*constants, z, self.length), small)

    def _asymptotic(self, form: Asymptotic, argument: Expansion) -> Expansion:
        """Expand a form in which z stands for this series."""
        limit, factor, series, remainder = map(Expander(argument, self.length), form)
        bracket = self._sum([series, Expansion((), remainder.bound)])
        return self._sum([limit, self._product(factor, bracket)])

    def _absolute(self, formula: Expr) -> Expansion:
        inner = self(formula.args[0]).trimmed()
        monomial, coefficient = inner.leading()
        side = definite_sign(coefficient)
        if isinstance(formula, sympy.sign):
            return constant(formula if side is None else Integer(side))
        if side is not None:
            return inner.times(ONE, Integer(side))
        absolute = sympy.Abs(coefficient, evaluate=False)
        return Expansion(((monomial, absolute),), Expansion(inner.terms[1:], inner.error).bound)


@lru_cache(maxsize=256)
def _coefficient(function: Expr, order: int) -> Expr:
    """Return a Taylor coefficient at z."""
    return sympy.expand_mul(_coefficient(function, order - 1).diff(z) / order) if order else function


def _merged(terms: list[Term]) -> list[Term]:
    """Return the terms from the largest down, with like terms added and zeros left out."""
    size = cmp_to_key(compare_growth)
    merged: list[Term] = []
    for monomial, coefficient in sorted(terms, key=lambda term: size(term[0]), reverse=True):
        same = merged and compare_growth(merged[-1][0], monomial) == 0
        merged.append((monomial, merged.pop()[1] + coefficient if same else coefficient))
    return [(m, tidied) for m, c in merged if (tidied := _tidy(c)) != 0]


def _tidy(coefficient: Expr) -> Expr:
    """Multiply out, so that terms which cancel are seen to, unless sums in denominators would swell."""
    if coefficient.is_Atom or any(p.base.is_Add and p.exp.is_negative for p in coefficient.atoms(sympy.Pow)):
        return coefficient
    return sympy.expand_mul(coefficient, deep=False) if oscillates(coefficient) else sympy.expand(coefficient)
