"""A table of readings, one observation to a row, streamed from CSV or .npy.

A corrupted sensor may send anything, so a cell that is no number becomes NaN and its row is kept. What is
not a reading at all (a header, units, a column of text) is recognised from the first rows, in
`column_checks`. Where it could be either, the reader asks.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from numerics.arrays import Floats
from theory.errors import InputError
from theory.inputs.messages import quoted
from theory.inputs.tables import column_checks
from theory.inputs.tables.layout import WHOLE_LINE, Row, Table, is_number, is_text, numeric_table
from theory.inputs.tables.notation import plain_number, usual_decimal_mark, value_of
from theory.inputs.tables.totals import TOTALS

BLOCK_CELLS = 2**17
"""A megabyte of floats: enough to hide the cost of a block, and little memory."""
NO_ID = "none"
"""Among the `id_columns`, it says that every other column holds readings."""
TRUTH_VALUES = {"true": "1", "false": "0"}
"""As pandas, R and spreadsheets write them, whatever the case."""


@dataclass(frozen=True)
class Block:
    """Rows of readings, with NaN where a cell is no number, and the cells of each id column."""

    values: Floats
    ids: Sequence[Sequence[str]] = ()


@dataclass(frozen=True)
class Readings:
    """`blocks()` streams the rows.

    places:   where each column of readings stands in a row of the file, from 0
    settled:  whether the user has said that all these columns hold readings
    notes:    what was skipped, for the user to see
    """

    path: Path
    places: Sequence[int]
    blocks: Callable[[], Iterator[Block]]
    settled: bool
    header: tuple[str, ...] | None = None
    id_names: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def d(self) -> int:
        return len(self.places)

    def name(self, column: int) -> str:
        """Return what `--id-column` calls a column of readings: its name, if that will do, or its place."""
        name = self.header[column] if self.header else ""
        usable = name and name != NO_ID and not name.isdecimal() and (self.header or ()).count(name) == 1
        return quoted(name) if usable else str(self.places[column] + 1)

    def question(self, column: int, why: str, line: int | None = None) -> InputError:
        """Return the question whether a column holds readings."""
        name, also = self.name(column), " too" if self.id_names else ""
        remedy = (
            f"Give --id-column {name}{also} to set it aside, or --id-column {NO_ID} if it holds readings."
        )
        return InputError(f"Column {name} {why}.", remedy, str(self.path), line)


def read_readings(
    path: Path, *, header: bool | None = None, id_columns: Sequence[str] = (), encoding: str = "utf-8"
) -> Readings:
    """Return the readings in a file. An id column is a name or a position from 1; None is "not said"."""
    named, settled = [column for column in id_columns if column != NO_ID], NO_ID in id_columns
    if path.suffix.lower() == ".npy":
        return from_npy(path, named, settled)
    table = numeric_table(path, headless=header is False, encoding=encoding)
    return from_stream(Stream(table, header, named), settled, header is not None)


def from_stream(stream: "Stream", settled: bool, header_settled: bool) -> Readings:
    """Return the readings, after asking about any row or column on which the user has not spoken."""
    path, notes = stream.table.path, tuple(stream.notes())
    readings = Readings(path, stream.columns, stream.blocks, settled, stream.names, stream.id_names, notes)
    if not header_settled and stream.header and readings.d > 1:
        column_checks.refuse_units(stream.table, stream.sample[0])
    if not settled:
        _refuse_other_columns(stream, readings)
    return readings


class Stream:
    """Settles whether a table has a header and which of its places hold ids, and reads the rows below.

    `columns` and `ids` are places in a row, and `sample` holds the first rows' cells of readings. `words`
    gives the number for each word, in lower case, that stands for one.
    """

    def __init__(
        self, table: Table, header: bool | None, id_columns: Sequence[str], words: Mapping[str, str] = {}
    ) -> None:
        first = table.sample[0].cells
        self.table, self.width, self._words = table, len(first), words
        places = (
            place_of(table.path, c, self.width) if c.isdecimal() else table.column(c) for c in id_columns
        )
        self.ids = _once_each(places)
        if header is None:
            header = not all(map(str.isdecimal, id_columns)) or column_checks.has_header(table, self.ids)
        self.header, below = header, table.sample[header:]
        if not below:
            raise table.error("The table has a header and no readings.", "Add a row.", table.start)
        self.columns = self._columns_of_readings()
        self.names = tuple(first[index] for index in self.columns) if header else None
        self.id_names = tuple((header and first[index]) or "id" for index in self.ids)
        filled = [row for row in below if any(row.cells)] or below
        self.sample = [Row(row.line, [self._spelled(_cell(row, i)) for i in self.columns]) for row in filled]
        self.decimal = usual_decimal_mark(table, self.sample)

    def _columns_of_readings(self) -> list[int]:
        """Return the places that hold no id, without those that a delimiter at each line's end makes."""
        columns = [index for index in range(self.width) if index not in self.ids]
        while self.header and columns and not any(_cell(row, columns[-1]) for row in self.table.sample):
            columns.pop()
        if not columns:
            raise self.table.error("The table has no column of readings.", "Add one.", self.table.start)
        return columns

    def notes(self) -> Iterator[str]:
        line, cells = self.sample[0]
        if self.table.start > 1:
            yield f"The table starts at line {self.table.start}; what is above it was skipped."
        if any(map(is_text, cells)) and not any(map(is_number, cells)):
            yield f"Line {line} holds no number, and counts as a row."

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
        if self.decimal == ",":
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
        if self.decimal == ",":
            # Here a point may group digits, which `float` would take for a decimal mark.
            cells = [plain_number(cell, ",") if "." in cell else cell.replace(",", ".") for cell in cells]
        start, pending = len(values), map(float, cells)
        while len(values) < start + len(cells):
            try:
                values.extend(pending)
            except ValueError:
                cell = self._spelled(written[len(values) - start])
                values.append(value_of(plain_number(cell, self.decimal)))

    def _spelled(self, cell: str) -> str:
        return self._words.get(cell.strip().lower(), cell)


def _with_nan(line: str, delimiter: str) -> str:
    """Return a line with nan in its empty cells."""
    if delimiter == " " or delimiter not in line:
        return line
    gap, filled = delimiter * 2, f"{delimiter}nan{delimiter}"
    return (delimiter + line.rstrip("\n") + delimiter).replace(gap, filled).replace(gap, filled)[1:-1]


def _cell(row: Row, index: int) -> str:
    return row.cells[index] if index < len(row.cells) else ""


def _once_each(places: Iterable[int]) -> list[int]:
    """A column that is named twice stands where it was named last."""
    return list(dict.fromkeys(reversed([*places])))[::-1]


def place_of(path: Path, position: str, width: int) -> int:
    if not (position.isdecimal() and 1 <= int(position) <= width):
        raise InputError(
            f"There is no column {quoted(position)}.", f"Give a position from 1 to {width}.", str(path)
        )
    return int(position) - 1


def _refuse_other_columns(stream: Stream, readings: Readings) -> None:
    """Refuse a column that is, or could be, something other than readings."""

    def never_a_number(position: int) -> bool:
        return all(np.isnan(block.values[:, position]).all() for block in stream.blocks())

    if not stream.header and not stream.ids:
        column_checks.refuse_decimal_commas(stream.table, stream.sample, f"--id-column {NO_ID}")
    cells = [row.cells for row in stream.sample]
    if found := column_checks.odd_column(cells, stream.names, stream.decimal, never_a_number):
        raise readings.question(*found, stream.sample[0].line)


def from_npy(path: Path, id_columns: Sequence[str], settled: bool) -> Readings:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, EOFError):
        raise InputError(
            "The file is no whole array of numbers.", "Write it with numpy.save.", str(path)
        ) from None
    if array.ndim not in (1, 2) or array.dtype.kind not in "fiu" or array.size == 0:
        cause = f"The array has the shape {array.shape} and the type {array.dtype}."
        raise InputError(cause, "Save real numbers, one observation to a row.", str(path))
    rows, width = np.atleast_2d(array).shape
    ids = _once_each(place_of(path, column, width) for column in id_columns)
    columns = np.delete(np.arange(width), ids)
    if not columns.size:
        raise InputError("The array has no column of readings.", "Add one.", str(path))
    step = max(BLOCK_CELLS // width, 1)

    def blocks() -> Iterator[Block]:
        for start in range(0, rows, step):
            # A mapping keeps every page that it has touched, so each block gets its own.
            mapped = np.atleast_2d(np.lib.format.open_memmap(path, mode="r"))[start : start + step]
            values = np.array(mapped[:, columns] if ids else mapped, dtype=float, order="C")
            yield Block(values, [[str(id).removesuffix(".0") for id in mapped[:, index]] for index in ids])

    return Readings(path, columns.tolist(), blocks, settled, id_names=("id",) * len(ids))
