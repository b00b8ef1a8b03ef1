"""Samples of the noise, from a column of a CSV file or from an array. A missing one is NaN."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import dropwhile, islice
from pathlib import Path
from typing import Any

import numpy as np

from numerics.arrays import Floats
from theory.errors import InputError
from theory.inputs.messages import one_of, quoted
from theory.inputs.problems.linked_files import existing_file
from theory.inputs.problems.schema import L0Keys
from theory.inputs.problems.yaml_file import Document
from theory.inputs.tables.layout import (
    MISSING,
    Row,
    Table,
    Undecodable,
    is_number,
    is_text,
    named_table,
    numeric_table,
)
from theory.inputs.tables.notation import any_number, usual_decimal_mark
from theory.inputs.tables.totals import TOTALS

SAMPLE_KEYS = ("data", "column", "encoding")
"""They go when the fitted formula is written in."""

_ONE_COLUMN = "Give one column of numbers."


def read_samples(document: Document, keys: L0Keys, array: object) -> Floats:
    """`array` is the value of `data` in a mapping, if that was no path."""
    if not isinstance(keys.data, str):
        if keys.encoding:
            raise document.error(("encoding",), "Only data in a CSV file has this.", "Remove the key.")
        with document.at("data"):
            return _from_array(keys.data if array is None else array, keys.column)
    path = existing_file(document, ("data",), "a list of numbers")
    try:
        with document.at("encoding" if keys.encoding else "data"):
            table, place, has_header = _located(path, keys.column, keys.encoding or "utf-8")
        return np.fromiter(_column(table, place, has_header), float)
    except Undecodable as error:
        remedy = 'Save it as "CSV UTF-8", or add encoding: windows-1252 or utf-16 beside the key data.'
        raise InputError(error.cause, remedy, error.file, error.line) from None


def _from_array(array: Any, column: str | None) -> Floats:
    if column is not None:
        names = {str(name): name for name in getattr(array, "columns", ())}
        if column not in names:
            remedy = one_of(column, names) if names else "Remove the key column."
            raise InputError(f"No column is called {quoted(column)}.", remedy)
        array = array[names[column]]
    try:
        values = np.asanyarray(array)
    except ValueError:
        raise InputError("The rows differ in length.", _ONE_COLUMN) from None
    if values.dtype.kind not in "fiuOU" or values.ndim == 0:
        kind = values.dtype if values.ndim else type(array).__name__
        raise InputError(
            f"The type {kind} is not one of samples.", "Give a path, or a list or array of real numbers."
        )
    if values.size not in (0, *values.shape):
        remedy = "Give one column, or name it under the key column. If all have the same noise, flatten it."
        raise InputError(f"The array has the shape {values.shape}.", remedy)
    if values.dtype.kind in "OU":
        return np.array([_value(str(item).strip(), ".") for item in values.ravel()])
    samples = np.asarray(np.ma.filled(values.astype(float), np.nan)).ravel()
    if np.isinf(samples).any():
        raise InputError("A sample is infinite.", "Remove it, or make it NaN.")
    return samples


def _value(cell: str, decimal: str) -> float:
    # Most cells are plain, and `float` reads those ten times as fast.
    if "_" not in cell and (decimal == "." or "." not in cell):
        try:
            if math.isfinite(value := float(cell.replace(decimal, "."))):
                return value
        except ValueError:
            pass
    # pandas writes its missing value as <NA>.
    if math.isfinite(value := any_number(cell, decimal)) or cell.casefold().strip("<>") in MISSING:
        return value
    raise InputError(f"The sample {quoted(cell)} is no finite number.", "Correct it, or remove it.")


def _located(path: Path, column: str | None, encoding: str) -> tuple[Table, int, bool]:
    """Return the table, the place of the samples in a row, and whether the first row is a header."""
    if column and not column.isdecimal():
        table = named_table(path, column, encoding=encoding)
        return table, table.column(column), True
    table = _below_comments(path, encoding)
    first = table.sample[0]
    # pandas numbers the columns that have no name.
    is_numbered = first.filled == [str(index) for index in range(len(first.filled))]
    is_position = column is not None and column in map(str, range(1, len(first.cells) + 1))
    if (
        column
        and column in first.cells
        and (is_numbered or not is_position or any(map(is_text, first.cells)))
    ):
        return table, table.column(column), True
    if column and not is_position:
        remedy = f"Give its name, or its position from 1 to {len(first.cells)}."
        raise table.error(f"There is no column {quoted(column)}.", remedy, first.line)
    place = int(column) - 1 if column else _only_column(table)
    cell = first.cells[place]
    return table, place, is_numbered or (is_text(cell) and not is_number(cell.strip("'")))


def _below_comments(path: Path, encoding: str) -> Table:
    """In a single column a line such as # bench 4 has as many cells as the header, and is none."""
    try:
        table = numeric_table(path, encoding=encoding)
    except InputError as error:
        hint = " For one column with decimal commas, give its name under the key column." * bool(error.line)
        raise type(error)(error.cause, error.remedy + hint, error.file, error.line) from None
    rows = tuple(dropwhile(lambda row: not row.cells or row.cells[0].startswith("#"), table.sample))
    is_single = rows and len(rows[0].cells) == 1
    return replace(table, start=rows[0].line, sample=rows) if is_single else table


def _only_column(table: Table) -> int:
    """Return the one column that is filled and is not the unnamed index that pandas and R add."""
    (line, first), *below = table.sample
    used = sorted({index for row in table.sample for index, cell in enumerate(row.cells) if cell})
    if len(used) > 1 and used[0] == 0 and not first[0]:
        used = used[1:]
    if len(used) == 1 and used[0] < len(first):
        return used[0]
    if not below:
        remedy = "Put each sample on a line of its own."
    elif names := [
        name for name, cell in zip(first, below[-1].cells, strict=False) if is_text(name) and is_number(cell)
    ]:
        remedy = f"Name the one with the samples beside the key data, as in column: {quoted(names[-1])}."
    else:
        remedy = (
            "Give the position of the one with the samples beside the key data, as in column: 2. "
            "If the commas are decimal marks, add a header such as residual, and column: residual."
        )
    raise table.error(f"The table has {len(used)} columns.", remedy, line)


def _column(table: Table, place: int, has_header: bool) -> Iterator[float]:
    width = len(table.sample[0].cells)
    below = [Row(line, cells[place : place + 1]) for line, cells in table.sample[has_header:]]
    decimal = usual_decimal_mark(table, below)
    for line, cells in islice(table.records(), has_header, None):
        if len(cells) != width and not _fits(cells, place, width):
            if any(map(str.strip, cells)):
                raise table.ragged(Row(line, cells), width)
            continue
        if place and cells[0].strip().casefold() in TOTALS:
            raise table.error(f"The row is a total, by its label {quoted(cells[0])}.", "Remove it.", line)
        try:
            yield _value(cells[place].strip(), decimal)
        except InputError as error:
            raise table.error(error.cause, error.remedy, line) from None


def _fits(cells: Sequence[str], place: int, width: int) -> bool:
    """Whether a row differs from the header only by empty cells at its end."""
    return place < len(cells) and not any(map(str.strip, cells[width:]))
