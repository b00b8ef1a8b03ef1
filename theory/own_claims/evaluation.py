"""Deciding a claim at one point: true, false or unknown.

Each side is enclosed, and the two are put in order by the judge's own comparison. Where they overlap, exact
algebra may still settle it: sqrt(d)*mu == c holds, and so does tv <= tv, whatever tv is.

Guarantee: unless `Evaluation.trusting`, an answer is proved. It is never given where a side has no value.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import sympy
from sympy import Add, Dummy, Expr, Integer, Symbol, expand, srepr

from theory.claims.verdicts import at_most, every
from theory.claims.vocabulary import Point
from theory.densities.analysis.pieces import try_analysis
from theory.distributions import z
from theory.errors import InputError
from theory.inputs.formulas.arithmetic import sign, substitute
from theory.inputs.formulas.functions_of_noise import read_function
from theory.inputs.formulas.statements import Cases, Comparison, Condition, Mean, Operation, Term
from theory.kernel.enclosure import Enclosure
from theory.kernel.intervals import Interval
from theory.kernel.signs import try_sign
from theory.own_claims.numbers import Known, Numbers
from theory.own_claims.ranges import NoValue, Range, as_enclosure, range_of
from theory.own_claims.reading import OwnClaim
from theory.typeset import plain

_SIGNS = {"<": {-1}, "<=": {-1, 0}, "==": {0}, "!=": {-1, 1}, ">=": {0, 1}, ">": {1}}
"""The signs of left - right for which a relation holds."""


class Side(NamedTuple):
    """A term's range, and its `form`: the term with a number or a symbol for each name, not yet built."""

    range: Range
    form: Operation


@dataclass
class Evaluation:
    """One attempt at one point. If `trusting`, a computed number stands in where the proved bounds are wide.

    It notes the `sides` that it enclosed, the numbers that it `used`, and each `obstacle` to a value.
    """

    claim: OwnClaim
    point: Point
    numbers: Numbers
    trusting: bool = False
    sides: dict[str, Enclosure] = field(default_factory=dict)
    used: list[Known] = field(default_factory=list)
    obstacles: list[str] = field(default_factory=list)

    def holds(self, condition: Condition) -> bool | None:
        if isinstance(condition, Comparison):
            sides = [self._noted(text, term) for text, term in condition.sides]
            return every(map(self._related, condition.relations, pairwise(sides)))
        decisive, outcomes = condition.word == "or", []
        for part in condition.parts:
            outcomes.append(self.holds(part))
            if outcomes[-1] is decisive:
                return decisive
        return None if None in outcomes else not decisive

    def _noted(self, text: str, term: Term) -> Side | None:
        try:
            side = self._side(term)
        except NoValue as obstacle:
            self.obstacles.append(str(obstacle))
            return None
        self.sides[text] = as_enclosure(side.range, self.numbers.digits)
        return side

    def _related(self, relation: str, pair: tuple[Side | None, Side | None]) -> bool | None:
        left, right = pair
        if left is None or right is None:
            return None
        first, second = (as_enclosure(side.range, self.numbers.digits) for side in (left, right))
        below, above = at_most(first, second), at_most(second, first)
        possible = {-1, 0, 1}
        for outcome, signs in ((below, {-1, 0}), (above, {0, 1})):
            possible = possible if outcome is None else possible & signs if outcome else possible - signs
        wanted = _SIGNS[relation]
        if possible & wanted and possible - wanted:
            difference = try_analysis(_difference, left.form, right.form) if self._all_finite() else None
            if difference is None or (exactly := try_sign(difference)) is None:
                return None
            possible = {exactly}
        return possible <= wanted

    def _all_finite(self) -> bool:
        """SymPy's rules are for real numbers."""
        return all(isinstance(known.enclosed or known.computed, Interval | None) for known in self.used)

    def _side(self, term: Term) -> Side:
        if isinstance(term, str):
            return self._named(term)
        if isinstance(term, Mean):
            return self._mean(term)
        if isinstance(term, Cases):
            for value, condition in term.cases:
                # What a condition compares is no side of the claim.
                if (chosen := replace(self, sides={}).holds(condition)) is None:
                    raise NoValue("A condition of piecewise was not decided.")
                if chosen:
                    return self._side(value)
            return self._side(term.otherwise)
        return _applied(term.formula, [(symbol, self._side(operand)) for symbol, operand in term.operands])

    def _named(self, name: str) -> Side:
        meaning = self.claim.meanings[name]
        if not isinstance(meaning, str):
            return self._taken(Known.exactly(meaning), name, name)
        symbol = self.numbers.words.synonym(meaning, self.point)
        return self._taken(self.numbers.known(meaning, self.point), name, symbol)

    def _taken(self, known: Known, text: str, symbol: str) -> Side:
        self.used.append(known)
        prefers_computed = self.trusting and known.computed and not known.is_sharp(self.numbers.digits)
        if (found := known.computed if prefers_computed else known.enclosed) is None:
            raise NoValue(f"There is no value for {text}. {known.reason}")
        return Side(found, Operation(Symbol(f"{symbol}′", real=True) if known.exact is None else known.exact))

    def _mean(self, mean: Mean) -> Side:
        """Take each number that is not exact out of the mean, which is linear."""
        names = {name: self._function(name) for name in self.claim.noise if name in mean.function}
        inexact: dict[Expr, Side] = {}
        for name, term in mean.operands:
            side = self._side(term)
            if not isinstance(side.range, Interval):
                raise NoValue(f"{mean.text} holds an infinite number.")
            is_exact = side.form.formula.is_number and not side.form.operands
            names[name] = side.form.formula if is_exact else Symbol(f"{name}′", real=True)
            inexact |= {} if is_exact else {names[name]: side}
        try:
            function = _function(mean.function, tuple(names.items()))
        except InputError as error:
            raise NoValue(f"There is no value for {mean.text}. {error.cause}") from None
        if not function.has(*inexact):
            return self._taken(self.numbers.expectation(function), mean.text, srepr(function))
        if (terms := try_analysis(_separated, function)) is None:
            raise NoValue(
                f"{mean.text} holds a quantity that is not known exactly, and cannot be taken out of the "
                "mean. Write a number in its place."
            )
        means = {
            Dummy(real=True): self._taken(
                self.numbers.expectation(part), f"expect({plain(part)})", srepr(part)
            )
            for _, part in terms
        }
        total = Add(*(factor * symbol for (factor, _), symbol in zip(terms, means, strict=True)))
        return _applied(total, (inexact | means).items())

    def _function(self, name: str) -> Expr:
        return self.numbers.words.function(self.numbers.study, name)


def _applied(formula: Expr, operands: Iterable[tuple[Dummy, Side]]) -> Side:
    sides = dict(operands)
    found = range_of(formula, {symbol: side.range for symbol, side in sides.items()})
    return Side(found, Operation(formula, tuple((symbol, side.form) for symbol, side in sides.items())))


@lru_cache(maxsize=256)
def _function(text: str, names: tuple[tuple[str, Expr], ...]) -> Expr:
    return read_function(text, dict(names))


def _separated(function: Expr) -> list[tuple[Expr, Expr]] | None:
    """Write a function as a sum of products, each of a factor without z and a part with nothing else."""
    parts: dict[Expr, Expr] = {}
    for term in Add.make_args(expand(function)):
        factor, part = term.as_independent(z, as_Add=False)
        parts[part] = parts.get(part, 0) + factor
    return None if any(part.free_symbols - {z} for part in parts) else [(f, p) for p, f in parts.items()]


def _difference(left: Operation, right: Operation) -> Expr | None:
    """Return left - right if the quantities cancel from it."""
    try:
        difference = _built(left) - _built(right)
    except InputError:
        return None
    difference = difference if difference.is_number else expand(difference)
    return difference if difference.is_number else None


def _built(form: Term) -> Expr:
    assert isinstance(form, Operation)
    # A symbol of this step may also be the form of an operand, so all are renamed before any is replaced.
    fresh = {symbol: Dummy(real=True) for symbol, _ in form.operands}
    formula = form.formula.xreplace(fresh)
    for symbol, operand in form.operands:
        value = _built(operand)
        if formula == sympy.sign(fresh[symbol]) and value.is_number:
            # SymPy would go by a floating-point value.
            return Integer(sign(value))
        formula = substitute(formula, fresh[symbol], value)
    return formula
