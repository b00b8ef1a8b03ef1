"""How an exercise writes its numbers, and is left out if it has none to write."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast

from flint import arb, ctx
from sympy import Expr, count_ops

from numerics.estimates import OutOfReach
from reports.record import Exercise, Tex
from theory.claims.numbers import Result, as_tex, cell, enclosed
from theory.kernel.enclosure import Enclosure
from theory.kernel.precision import bits_for
from theory.typeset import tex

T = TypeVar("T")
Study = TypeVar("Study")

MOST_EXERCISES = 3
"""In one lesson. It is a choice, to keep a handout short."""
LONGEST_FORMULA = 200
"""In characters of LaTeX: an answer stands in a line of text."""


def posed(study: Study, *exercises: Callable[[Study], Exercise]) -> tuple[Exercise, ...]:
    """Return the first few of these that have an answer for this problem."""
    found: list[Exercise] = []
    for exercise in exercises:
        with suppress(OutOfReach), ctx.workprec(bits_for(30)):
            found += [exercise(study)] if len(found) < MOST_EXERCISES else []
    return tuple(found)


def require(condition: object) -> None:
    """Leave the exercise out unless its premise holds."""
    if not condition:
        raise OutOfReach("The exercise does not suit this problem.")


def given(value: object, kind: type[T]) -> T:
    """Return a value that is of this kind, and so not missing."""
    require(isinstance(value, kind))
    return cast(T, value)


def finite(value: object) -> arb:
    """Return the ball of an enclosure that is finite."""
    enclosure = given(value, Enclosure)
    require(enclosure.is_finite)
    return enclosure.ball


def number(value: Result | arb, digits: int = 4) -> Tex:
    """Write a number of which at least one digit is known."""
    text = cell(enclosed(value) if isinstance(value, arb) else value, digits)
    require(text[-1].isdigit() and text[0] != "<")
    return as_tex(text)


def formula(expression: object) -> Tex:
    """Write a formula that is known, and short enough."""
    require(isinstance(expression, Expr) and count_ops(expression) <= LONGEST_FORMULA)
    require(len(text := tex(expression)) <= LONGEST_FORMULA)
    return text
