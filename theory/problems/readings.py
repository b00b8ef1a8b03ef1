"""A table of readings, one observation to a row, streamed from CSV or .npy.

A corrupted sensor may send anything, so a cell that is no number becomes NaN and its row is kept. What is
not a reading at all (a header, an index, a column of text) is recognised from the first rows, in `suspects`.
Where it could be either, the reader asks.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from numerics.arrays import Floats
from theory.errors import InputError
from theory.problems import suspects
from theory.problems.notation import Notation, notation_of
from theory.problems.suspects import value_of
from theory.problems.tables import TOTALS, WHOLE_LINE, Row, Table, is_number, is_text, numeric_table
from theory.problems.wording import quoted

BLOCK_CELLS = 2**17
NO_ID = "none"
"""Among the `id_columns`, it says that every other column holds readings."""


@dataclass(frozen=True)
class Block:
    """Rows of readings, with NaN where a cell is no number, and the cells of each id column."""

    values: Floats
    ids: Sequence[Sequence[str]] = ()


@dataclass(frozen=True)
class Readings:
    """`blocks()` streams the rows. `notes` says what was skipped, for the user to see."""

    d: int
    blocks: Callable[[], Iterator[Block]]
    header: tuple[str, ...] | None = None
    id_names: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def read_readings(path: Path, *, header: bool | None = None, id_columns: Sequence[str] = ()) -> Readings:
    """Return the readings in a file. An id column is a name or a position from 1; None is "not said"."""
    named = [column for column in id_columns if column != NO_ID]
    if path.suffix.lower() == ".npy":
        return _from_npy(path, named)
    table = numeric_table(path, headless=header is False)
    first = table.sample[0]
    ids = list(dict.fromkeys(_position(table, column) for column in named))
    said = header is not None
    if header is None:
        header = not all(map(str.isdecimal, named)) or suspects.has_header(table, ids)
    if not (rows := [row for row in table.sample[header:] if any(row.cells)] or table.sample[header:]):
        raise table.error("The table has a header and no readings.", "Add a row.", first.line)
    columns = [index for index in range(len(first.cells)) if index not in ids]
    while header and columns and not any(_cell(row, columns[-1]) for row in table.sample):
        columns.pop()
    if not columns:
        raise table.error("The table has no column of readings.", "Add one.", first.line)
    sample = [Row(row.line, [_cell(row, index) for index in columns]) for row in rows]
    names = tuple(first.cells[index] for index in columns) if header else None
    if header and not said and len(columns) > 1:
        suspects.refuse_units(table, sample[0])
    stream = _Stream(table, header, columns, ids, notation_of(table, sample))
    if NO_ID not in id_columns:
        _refuse_other_columns(stream, sample, names)
    id_names = tuple((header and first.cells[index]) or "id" for index in ids)
    return Readings(len(columns), stream.blocks, names, id_names, tuple(_notes(table, sample[0])))


def _notes(table: Table, first: Row) -> Iterator[str]:
    if table.start > 1:
        yield f"The table starts at line {table.start}; what is above it was skipped."
    if any(map(is_text, first.cells)) and not any(map(is_number, first.cells)):
        yield f"Line {first.line} holds no number, and counts as a row."


@dataclass(frozen=True)
class _Stream:
    """The rows below the header, if there is one. `columns` and `ids` are places in a row."""

    table: Table
    header: bool
    columns: Sequence[int]
    ids: Sequence[int]
    notation: Notation

    @property
    def width(self) -> int:
        return len(self.table.sample[0].cells)

    def blocks(self) -> Iterator[Block]:
        for number, lines in self.table.lines(self.table.start + self.header, 8 * BLOCK_CELLS):
            block = self._clean(lines) or self._cell_by_cell(number, lines)
            if len(block.values):
                yield block

    def _clean(self, lines: list[str]) -> Block | None:
        """Return the block if it holds only plain numbers and empty cells, which NumPy reads fastest."""
        delimiter, gaps = self.table.delimiter, self.width - 1
        if self.width > len(self.columns) + len(self.ids) or not lines[0].strip() or not gaps:
            return None
        if self.ids and (delimiter == " " or any(ln.count(delimiter) != gaps or '"' in ln for ln in lines)):
            return None
        ids = [[line.split(delimiter, index + 1)[index].strip() for line in lines] for index in self.ids]
        if ids and not {"", *TOTALS}.isdisjoint(map(str.lower, ids[0])):
            return None
        if self.notation.decimal == ",":
            if delimiter == "," or any("." in line for line in lines):
                return None
            lines = [line.replace(",", ".") for line in lines]
        parse = partial(
            np.loadtxt,
            delimiter=delimiter.strip(" ") or None,
            comments=None,
            usecols=self.columns if ids else None,
            ndmin=2,
        )
        for attempt in lines, (_with_nan(line, delimiter) for line in lines):
            with suppress(ValueError):
                values = parse(attempt)
                return Block(values, ids) if values.shape[1] == len(self.columns) else None
        return None

    def _cell_by_cell(self, number: int, lines: list[str]) -> Block:
        values: list[float] = []
        ids: list[list[str]] = []
        last = max([self.columns[-1], *self.ids]) + 1
        heading = self.table.sample[0].cells if self.header else None
        for line, text in enumerate(lines, number):
            # In a single column, a blank line is an empty cell.
            cells = self.table.cells(text) or [""] * (self.table.delimiter == WHOLE_LINE)
            if not cells or (self.ids and not any(map(str.strip, cells))):
                continue
            if not last <= len(cells) <= self.width or any(map(str.strip, cells[last:])):
                raise self.table.ragged(Row(line, cells), last)
            if cells == heading and any(map(is_text, cells)):
                raise self.table.error("The header is repeated here.", "Remove the line.", line)
            del cells[last:]
            if self.ids:
                ids.append([cells[index].strip() for index in self.ids])
                for index in sorted(self.ids, reverse=True):
                    del cells[index]
                self._require_an_observation(ids[-1][0], Row(line, cells))
            self._append(values, cells)
        return Block(np.array(values).reshape(-1, len(self.columns)), list(zip(*ids, strict=True)))

    def _require_an_observation(self, id: str, row: Row) -> None:
        if id.lower() in TOTALS or not (id or any(is_number(cell.strip()) for cell in row.cells)):
            what = f"is a total, by its id {quoted(id)}" if id else "has no id and no number"
            raise self.table.error(f"The row {what}.", "Remove it, or give it an id of its own.", row.line)

    def _append(self, values: list[float], written: list[str]) -> None:
        """Append a row's numbers, at the speed of `float` between the cells that it does not take."""
        cells = written
        if self.notation.decimal == ",":
            # Here a point may group digits, which `float` would take for a decimal mark.
            cells = [self.notation.plain(cell) if "." in cell else cell.replace(",", ".") for cell in cells]
        start, pending = len(values), map(float, cells)
        while len(values) < start + len(cells):
            try:
                values.extend(pending)
            except ValueError:
                values.append(value_of(self.notation.plain(written[len(values) - start])))


def _with_nan(line: str, delimiter: str) -> str:
    """Return a line with nan in its empty cells."""
    if delimiter == " " or delimiter not in line:
        return line
    gap, filled = delimiter * 2, f"{delimiter}nan{delimiter}"
    return (delimiter + line.rstrip("\n") + delimiter).replace(gap, filled).replace(gap, filled)[1:-1]


def _cell(row: Row, index: int) -> str:
    return row.cells[index] if index < len(row.cells) else ""


def _position(table: Table, column: str) -> int:
    if not column.isdecimal():
        return table.column(column)
    width = len(table.sample[0].cells)
    if not 1 <= int(column) <= width:
        raise table.error(f"There is no column {column}.", f"Give a name, or a position from 1 to {width}.")
    return int(column) - 1


def _refuse_other_columns(stream: _Stream, sample: Sequence[Row], names: Sequence[str] | None) -> None:
    """Refuse a column that is, or could be, something other than readings."""

    def never_a_number(position: int) -> bool:
        return all(np.isnan(block.values[:, position]).all() for block in stream.blocks())

    cells = [row.cells for row in sample]
    if found := suspects.odd_column(cells, names, stream.notation, never_a_number):
        position, what = found
        name = quoted(names[position]) if names and names[position] else str(stream.columns[position] + 1)
        also = " too" if stream.ids else ""
        remedy = (
            f"Give --id-column {name}{also} to set it aside, or --id-column {NO_ID} if it holds readings."
        )
        raise stream.table.error(f"Column {name} {what}.", remedy, sample[0].line)


def _from_npy(path: Path, id_columns: Sequence[str]) -> Readings:
    if id_columns:
        raise InputError("A .npy file has no id column.", "Leave --id-column out.", str(path))
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, EOFError):
        raise InputError(
            "The file is no whole array of numbers.", "Write it with numpy.save.", str(path)
        ) from None
    if array.ndim not in (1, 2) or array.dtype.kind not in "fiu" or array.size == 0:
        cause = f"The array has the shape {array.shape} and the type {array.dtype}."
        raise InputError(cause, "Save real numbers, one observation to a row.", str(path))
    rows, d = np.atleast_2d(array).shape
    step = max(BLOCK_CELLS // d, 1)

    def blocks() -> Iterator[Block]:
        for start in range(0, rows, step):
            # A mapping keeps every page that it has touched, so each block gets its own.
            mapped = np.atleast_2d(np.lib.format.open_memmap(path, mode="r"))
            yield Block(np.array(mapped[start : start + step], dtype=float, order="C"))

    return Readings(d, blocks)
