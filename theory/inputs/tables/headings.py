"""The columns of a table of features, known before it is settled which of them hold readings."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from theory.errors import InputError
from theory.inputs.messages import quoted
from theory.inputs.tables import column_checks
from theory.inputs.tables.layout import Table, is_called, numeric_table
from theory.inputs.tables.observations import TRUTH_VALUES, Readings, Stream, from_npy, from_stream, place_of


@dataclass(frozen=True)
class Heading:
    """`names` is None without a header, and `table` is None for an array."""

    path: Path
    width: int
    names: Sequence[str] | None = None
    table: Table | None = None
    header_settled: bool = True

    def has(self, column: str) -> bool:
        return column in self._places or any(is_called(name, column) for name in self.names or ())

    def named(self, name: str) -> int:
        if not (self.table and self.names):
            cause = f"There is no header, so no column is called {quoted(name)}."
            raise InputError(cause, "Give its position, from 1.", str(self.path))
        return self._places[name] if name in self._places else self.table.column(name)

    @cached_property
    def _places(self) -> dict[str, int]:
        """Of the names that occur once. To search a wide header for each of them would take minutes."""
        counts = Counter(self.names)
        return {name: place for place, name in enumerate(self.names or ()) if counts[name] == 1}

    def place(self, column: str) -> int:
        """Return the place, from 0, of a column that the user gave by name or by position from 1."""
        return place_of(self.path, column, self.width) if column.isdecimal() else self.named(column)

    def first_cells(self, place: int) -> list[str]:
        rows = self.table.sample[bool(self.names) :] if self.table else ()
        return [cell for row in rows for cell in row.cells[place : place + 1]]

    def readings(self, ids: Sequence[int], settled: bool) -> Readings:
        """Return the readings in all other places than `ids`. True and false count as 1 and 0."""
        positions = [str(place + 1) for place in ids]
        if self.table is None:
            return from_npy(self.path, positions, settled)
        stream = Stream(self.table, bool(self.names), positions, TRUTH_VALUES)
        return from_stream(stream, settled, self.header_settled)


def read_heading(path: Path, header: bool | None, encoding: str, expected: Collection[str]) -> Heading:
    """A first row that has all the `expected` names is a header, even if they are numbers."""
    if path.suffix.lower() == ".npy":
        return Heading(path, from_npy(path, (), True).d)
    table = numeric_table(path, headless=header is False, encoding=encoding)
    first, settled = table.sample[0].cells, header is not None
    if header is None:
        header = (bool(expected) and {*expected} <= {*first}) or column_checks.has_header(table, ())
    width = len(first)
    # A delimiter at the end of each line makes no column.
    while header and width > 1 and not any(any(row.cells[width - 1 : width]) for row in table.sample):
        width -= 1
    return Heading(path, width, first[:width] if header else None, table, settled)
