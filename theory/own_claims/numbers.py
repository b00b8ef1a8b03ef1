"""The numbers that a claim speaks of, read from the rows of the report, and the points at which they exist.

A claim is checked wherever the coordinates of its names agree. So tv <= truncated_error is checked at every d
and k, tv <= 1 at every d, and fisher > 1 once.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, TypeAlias

from flint import arb
from sympy import Expr, Rational

from reports.record import Quantity
from theory.claims.findings import Catalogue
from theory.claims.numbers import decimal
from theory.claims.vocabulary import Point
from theory.errors import InputError
from theory.inputs.formulas.reader import read_number
from theory.inputs.problems.kinds import Problem
from theory.kernel.absence import Missing
from theory.kernel.intervals import Interval
from theory.own_claims.ranges import NoValue, Range, as_range, between, range_of

Place: TypeAlias = tuple[tuple[str, str], ...]

SHARP_SHARE = 0.6
"""A number with this share of the digits asked for will gain from asking for more. No finite-d error has."""
SYMBOLS = "The parameters have no values."


@dataclass(frozen=True)
class Known:
    """What is known of one number. With neither range, `reason` says why."""

    enclosed: Range | None = None
    computed: Range | None = None
    exact: Expr | None = None
    reason: str = ""

    @staticmethod
    def exactly(value: Expr) -> "Known":
        return Known(reason=SYMBOLS) if value.free_symbols else Known(range_of(value, {}), exact=value)

    def is_sharp(self, digits: int) -> bool:
        """Whether its proved bounds are held back by nothing but the digits that were asked for."""
        if not isinstance(span := self.enclosed, Interval):
            return span is not None
        size = arb(1) if span.sign is None else span.abs_lower()
        return bool(span.high - span.low <= size * arb(10) ** -int(SHARP_SHARE * digits))


class Numbers:
    """Those of one problem at its own digits. `rows` holds the quantities that the run has already listed."""

    def __init__(
        self, problem: Problem, catalogue: Catalogue[Any], study: Any, rows: Mapping[str, Sequence[Quantity]]
    ) -> None:
        self._problem, self._catalogue, self.study, self._rows = problem, catalogue, study, rows
        self.words, self.digits = catalogue.vocabulary, problem.digits
        self._table = lru_cache(maxsize=None)(self._read)
        self.expectation = lru_cache(maxsize=None)(self._expectation)
        self.at_digits = lru_cache(maxsize=None)(self._at_digits)

    def points(self, ids: Iterable[str]) -> list[Point]:
        """Return every combination of coordinates at which all these have a row."""
        points: list[dict[str, str]] = [{}]
        for id in ids:
            places = [dict(place) for place in self._table(id)]
            shared = [name for name in places[0] if points and name in points[0]]
            fitting: dict[tuple[str, ...], list[dict[str, str]]] = {}
            for place in places:
                fitting.setdefault(tuple(place[name] for name in shared), []).append(place)
            points = [p | place for p in points for place in fitting.get(tuple(p[n] for n in shared), ())]
        return [*points]

    def known(self, id: str, point: Point) -> Known:
        table = self._table(id)
        place = tuple((name, point[name]) for name, _ in next(iter(table)))
        return table.get(place, Known(reason="It was not computed there."))

    def _at_digits(self, digits: int) -> "Numbers":
        if digits == self.digits:
            return self
        problem = replace(self._problem, digits=digits, trials=0)
        return Numbers(problem, self._catalogue, self._catalogue.study(problem), {})

    def _expectation(self, function: Expr) -> Known:
        found = self.words.expectation(self.study, function)
        if isinstance(found, Missing):
            return Known(reason=found.reason)
        try:
            span = as_range(found)
        except NoValue as obstacle:
            return Known(reason=str(obstacle))
        if found.basis == "computed":
            return Known(computed=span)
        return Known(span, exact=Rational(0) if found.lower == found.upper == 0 else None)

    def _read(self, id: str) -> dict[Place, Known]:
        if id in self.words.coordinates:
            values = self.words.values(self.study, id)
            table = {tuple((n, decimal(at[n])) for n in at): Known.exactly(value) for at, value in values}
        elif (value := self.words.exact_value(self.study, id)) is not None:
            table = {(): Known.exactly(value)}
        else:
            routes: dict[Place, list[Quantity]] = {}
            for row in self._rows[id] if id in self._rows else self._catalogue.quantities[id](self.study):
                routes.setdefault(tuple(row.at.items()), []).append(row)
            table = {place: _best(rows, self._silence) for place, rows in routes.items()}
        return table or {(): Known(reason=self._silence)}

    @cached_property
    def _silence(self) -> str:
        """Why a quantity has no row with a number."""
        is_symbolic = any(value.free_symbols for value in self.words.parameters(self._problem).values())
        return SYMBOLS if is_symbolic else "This problem has no such number."


def _best(rows: Sequence[Quantity], silence: str) -> Known:
    """Keep the first proved row and the first computed one. A simulation decides no claim."""
    found: dict[str, Range] = {}
    for row in rows:
        if row.lower is None or row.upper is None or (span := between(row.lower, row.upper)) is None:
            continue
        if row.basis == "exact":
            # SymPy may have written what the grammar lacks, and then the bounds serve.
            with suppress(InputError):
                return Known.exactly(read_number(row.lower if row.lower == row.upper else row.formula or ""))
        found.setdefault("enclosed" if row.basis == "exact" else row.basis, span)
    reason = next((row.reason for row in rows if row.reason), silence)
    return Known(found.get("enclosed"), found.get("computed"), reason=reason)
