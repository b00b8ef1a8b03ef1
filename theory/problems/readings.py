"""A table of readings, one observation to a row, streamed from CSV or .npy.

A corrupted sensor may send anything, so a cell that is no number becomes NaN and its row is kept. What is
not a reading at all (a header, an index, a column of text) is recognised from the first rows. Where it could
be either, the reader asks.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from numerics.arrays import Floats
from theory.errors import InputError
from theory.problems.notation import Notation, notation_of
from theory.problems.tables import TOTALS, WHOLE_LINE, Row, Table, is_number, is_text, numeric_table
from theory.problems.wording import folded, quoted

BLOCK_CELLS = 2**17
NO_ID = "none"
"""The `id_column` that says that every column holds readings."""

_NOT_READINGS = re.compile(
    r"|#|unnamed: ?\d+|(\w+[ _])?id|idx|index|row|no\.?|nr\.?|label|class|target|time|timestamp|date|name"
)


@dataclass(frozen=True)
class Block:
    """Rows of readings, with NaN where a cell is no number."""

    values: Floats
    ids: list[str] | None = None


@dataclass(frozen=True)
class Readings:
    """`blocks()` streams the rows. `notes` says what was skipped, for the user to see."""

    d: int
    blocks: Callable[[], Iterator[Block]]
    header: tuple[str, ...] | None = None
    id_name: str | None = None
    notes: tuple[str, ...] = ()


def read_readings(path: Path, *, header: bool | None = None, id_column: str | None = None) -> Readings:
    """Return the readings in a file. `id_column` is a name or a position from 1; None is "not said"."""
    if path.suffix.lower() == ".npy":
        return _from_npy(path, id_column)
    table = numeric_table(path)
    first = table.sample[0]
    id_index = _id_index(table, id_column)
    if header is None:
        header = (id_index is not None and _is_name(table, id_column)) or _has_header(table, id_index)
    rows = table.sample[header:]
    if not rows:
        raise table.error("The table has a header and no readings.", "Add a row.", first.line)
    columns = [index for index in range(len(first.cells)) if index != id_index]
    while header and columns and not any(_cell(row, columns[-1]) for row in table.sample):
        columns.pop()
    if not columns:
        raise table.error("The table has no column of readings.", "Add one.", first.line)
    notation = notation_of(table, [Row(row.line, [_cell(row, index) for index in columns]) for row in rows])
    stream = _Stream(table, first.line + header, columns, id_index, notation)
    if id_column != NO_ID:
        _refuse_other_columns(stream, rows, first.cells if header else None)
    return Readings(
        d=len(columns),
        blocks=stream.blocks,
        header=tuple(first.cells[index] for index in columns) if header else None,
        id_name=None if id_index is None else (header and first.cells[id_index]) or "id",
        notes=tuple(_notes(table, rows[0])),
    )


def _notes(table: Table, first: Row) -> Iterator[str]:
    if table.start > 1:
        yield f"The table starts at line {table.start}; what is above it was skipped."
    if sum(map(is_text, first.cells)) > 1 and not any(map(is_number, first.cells)):
        yield f"Line {first.line} holds no number, and counts as a row. Remove it if it holds units."


@dataclass(frozen=True)
class _Stream:
    table: Table
    first_line: int
    columns: Sequence[int]
    id_index: int | None
    notation: Notation

    @property
    def width(self) -> int:
        return len(self.table.sample[0].cells)

    def blocks(self) -> Iterator[Block]:
        for number, lines in self.table.lines(self.first_line, 8 * BLOCK_CELLS):
            block = self._clean(lines) or self._cell_by_cell(number, lines)
            if len(block.values):
                yield block

    def _clean(self, lines: list[str]) -> Block | None:
        """Return the block if it holds nothing but plain numbers, which NumPy reads fastest."""
        delimiter, gaps = self.table.delimiter, self.width - 1
        if self.width > len(self.columns) + (self.id_index is not None) or not lines[0].strip() or not gaps:
            return None
        ids = None
        if self.id_index is not None:
            if delimiter == " " or any(line.count(delimiter) != gaps or '"' in line for line in lines):
                return None
            ids = [line.split(delimiter, self.id_index + 1)[self.id_index].strip() for line in lines]
            if not TOTALS.isdisjoint(map(str.lower, ids)):
                return None
        if self.notation.decimal == ",":
            if delimiter == "," or any("." in line for line in lines):
                return None
            lines = [line.replace(",", ".") for line in lines]
        try:
            columns = None if ids is None else self.columns
            values = np.loadtxt(
                lines, delimiter=delimiter.strip(" ") or None, comments=None, usecols=columns, ndmin=2
            )
        except ValueError:
            return None
        return Block(values, ids) if values.shape[1] == len(self.columns) else None

    def _cell_by_cell(self, number: int, lines: list[str]) -> Block:
        values: list[float] = []
        ids: list[str] = []
        last = max(self.columns[-1], self.id_index or 0) + 1
        for line, text in enumerate(lines, number):
            # In a single column, a blank line is an empty cell.
            cells = self.table.cells(text) or [""] * (self.table.delimiter == WHOLE_LINE)
            if not cells:
                continue
            if not last <= len(cells) <= self.width or any(map(str.strip, cells[last:])):
                raise self.table.ragged(Row(line, cells), last)
            del cells[last:]
            if self.id_index is not None:
                id = cells.pop(self.id_index).strip()
                if not id and not any(map(str.strip, cells)):
                    continue
                if id.lower() in TOTALS or not (id or any(is_number(cell.strip()) for cell in cells)):
                    what = f"is a total, by its id {quoted(id)}" if id else "has no id and no number"
                    raise self.table.error(
                        f"The row {what}.", "Remove it, or give it an id of its own.", line
                    )
                ids.append(id)
            self._append(values, cells)
        return Block(np.array(values).reshape(-1, len(self.columns)), None if self.id_index is None else ids)

    def _append(self, values: list[float], cells: list[str]) -> None:
        """Append a row's numbers, at the speed of `float` between the cells that it does not take."""
        start = len(values)
        pending = map(float, map(self.notation.plain, cells) if self.notation.decimal == "," else cells)
        while len(values) < start + len(cells):
            try:
                values.extend(pending)
            except ValueError:
                values.append(_value(self.notation.plain(cells[len(values) - start])))


def _value(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return math.nan


def _cell(row: Row, index: int) -> str:
    return row.cells[index] if index < len(row.cells) else ""


def _is_name(table: Table, id_column: str | None) -> bool:
    return id_column is not None and not id_column.isdecimal() and id_column != NO_ID


def _id_index(table: Table, id_column: str | None) -> int | None:
    if id_column is None or id_column == NO_ID:
        return None
    if _is_name(table, id_column):
        return table.column(id_column)
    width = len(table.sample[0].cells)
    if not 1 <= int(id_column) <= width:
        raise table.error(
            f"There is no column {id_column}.", f"Give a name, or a position from 1 to {width}."
        )
    return int(id_column) - 1


def _has_header(table: Table, id_index: int | None) -> bool:
    """Names make a header and numbers a row, unless they count up as column numbers do."""
    line, first = table.sample[0]
    cells = [cell for index, cell in enumerate(first) if index != id_index]
    names = [cell for cell in cells if is_text(cell)]
    numbers = [_value(cell.replace(",", ".")) for cell in cells if is_number(cell)]
    if not numbers and names and len({*names}) == len(names) >= min(len(cells) - 1, 2):
        return True
    below = [cell for row in table.sample[1:4] for cell in row.cells if is_number(cell)]
    steps = {round(b - a, 9) for a, b in pairwise(numbers)}
    whole = all(cell.isdecimal() for cell in cells if is_number(cell))
    counts = (
        len(steps) == 1 and min(steps) > 0 and (len(numbers) > 3 or (whole and numbers[0] + min(steps) <= 2))
    )
    fractions_below = 2 * sum(cell.lstrip("-").isdecimal() for cell in below) < len(below)
    unlike = whole and len(numbers) > 2 and min(steps) > 0 and fractions_below
    if counts or unlike or (names and len(names) >= len(numbers) and not _has_text_below(table)):
        raise table.error(
            f"The first row, {quoted(', '.join(first[:6]))}, could be a header or readings.",
            "Say which, with --header or --no-header.",
            line,
        )
    return False


def _has_text_below(table: Table) -> bool:
    """Whether the text in the first row belongs to columns of text, which are then the fault to name."""
    first, *below = table.sample[:4]
    places = [index for index, cell in enumerate(first.cells) if is_text(cell)]
    return bool(below) and all(is_text(_cell(row, index)) for row in below for index in places)


def _refuse_other_columns(stream: _Stream, rows: Sequence[Row], header: Sequence[str] | None) -> None:
    """Refuse a column that is, or could be, something other than readings."""
    for position, index in enumerate(stream.columns):
        cells = [_cell(row, index) for row in rows]
        outer = position in (0, len(stream.columns) - 1)
        if _is_text_column(stream, position, cells):
            what = f"holds text, such as {quoted(next(filter(is_text, cells)))}"
        elif header and _NOT_READINGS.fullmatch(folded(header[index])):
            what = "is named like an index" if header[index] else "has no name, as an index has none"
        elif _is_index(stream, rows, index, outer):
            what = f"could be an index: it runs {quoted(', '.join(cells[:3]))}"
        elif not header and len(rows) > 2 and index == stream.width - 1 and not any(cells):
            what = "is empty, so it could be a dead sensor or a delimiter that ends each line"
        else:
            continue
        name = quoted(header[index]) if header and header[index] else str(index + 1)
        aside = "Remove it" if stream.id_index is not None else f"Give --id-column {name}"
        remedy = f"{aside}, or give --id-column {NO_ID} if every column holds readings."
        raise stream.table.error(f"Column {name} {what}.", remedy, rows[0].line)


def _is_text_column(stream: _Stream, position: int, cells: Sequence[str]) -> bool:
    """Names differ from row to row. A sensor that is stuck on one word shows a number sooner or later."""
    if is_number(cells[0]) and is_number(cells[-1]):
        return False
    texts = [cell for cell in cells if is_text(cell)]
    if 2 * len(texts) <= len(cells) or (len(cells) == 1 and position > 0):
        return False
    return len({*texts}) > 5 or all(np.isnan(block.values[:, position]).all() for block in stream.blocks())


def _is_index(stream: _Stream, rows: Sequence[Row], index: int, outer: bool) -> bool:
    """Twelve noisy readings are in order once in 2e8 times. Fewer count only at the edge, as integers."""
    cells = [_cell(row, index) for row in rows[:50]]
    if len(cells) < 2 or not (outer or len(cells) >= 12):
        return False
    steps = np.diff([min(_value(stream.notation.plain(cell)), 1e300) for cell in cells if "inf" not in cell])
    if len(cells) >= 12 and len(steps) >= 11 and ((steps > 0).all() or (steps < 0).all()):
        return True
    if not outer or not all(map(str.isdecimal, cells)) or len({*cells}) < len(cells):
        return False
    others = [_cell(row, other) for row in rows[:12] for other in stream.columns[:12] if other != index]
    fractions = sum(stream.notation.decimal in cell for cell in others)
    return bool(index == 0 and (steps == 1).all()) or (len(cells) > 2 and 2 * fractions > len(others))


def _from_npy(path: Path, id_column: str | None) -> Readings:
    if id_column not in (None, NO_ID):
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
