"""What a user's own claim may speak of, in one kind of problem."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeAlias

from sympy import Expr

from theory.kernel.absence import Missing
from theory.kernel.enclosure import Enclosure

Point: TypeAlias = Mapping[str, str]
"""Coordinates, written as in the `at` of a row."""


class Vocabulary:
    """By default the numbers in the file and every quantity. A kind of problem adds to that in a subclass.

    not_numbers:  the quantities that are formulas, or have no bounds that a claim could rest on
    coordinates:  the names that vary from point to point, such as d
    noise:        the names that count inside expect(...); none if there is no noise to take a mean over
    yielding:     the names that a parameter hides. Any other name that a parameter shares has two readings
    """

    not_numbers: tuple[str, ...] = ()
    coordinates: tuple[str, ...] = ()
    noise: tuple[str, ...] = ()
    yielding: tuple[str, ...] = ()

    def constants(self, problem: Any) -> dict[str, Expr]:
        """Return the file's own numbers, such as alpha."""
        values = {field.name: getattr(problem, field.name) for field in fields(problem)}
        return {name: value for name, value in values.items() if isinstance(value, Expr)}

    def parameters(self, problem: Any) -> Mapping[str, Expr]:
        return {}

    def values(self, study: Any, coordinate: str) -> list[tuple[Mapping[str, object], Expr]]:
        """Return each value of one of the `coordinates`, after the place where it has that value."""
        raise NotImplementedError

    def function(self, study: Any, name: str) -> Expr:
        """Return what a name in `noise` stands for."""
        raise NotImplementedError

    def expectation(self, study: Any, function: Expr) -> Enclosure | Missing:
        raise NotImplementedError

    def exact_value(self, study: Any, id: str) -> Expr | None:
        """Return a quantity that is proved to be infinite or 0, where its row cannot say so."""
        return None

    def synonym(self, id: str, point: Point) -> str:
        """Return one id for all the quantities that are the same number, by definition, at this point."""
        return id
