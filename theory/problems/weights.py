"""A CSV file of labels and their weights."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from sympy import Expr

from theory.errors import InputError
from theory.problems import limits
from theory.problems.described import read_weight
from theory.problems.notation import notation_of
from theory.problems.tables import TOTALS, Row, Table, is_number, is_text, numeric_table
from theory.problems.wording import folded, quoted

_HEADINGS = ("", "label", "category", "name", "answer", "value", "item")
_YEAR = re.compile(r"(19|20)(?!00)[0-9]{2}")
_IN_PLACE_OF_A_NUMBER = re.compile(
    r"zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|hundred"
    r"|(a )?(half|third|quarter)|tb[acd]|todo|unknown|missing|pending|few|many|lots|some|err|error"
    r"|#\S+[!?]|\?+|[-–—.*]+|\W+[0-9][0-9.,]*"
)
"""What people and spreadsheets put where a weight belongs. No column is called so."""
_TWO_COLUMNS = "Keep two columns: the labels, and then their weights."


def read_weights(path: Path) -> dict[str, str]:
    """Return each label's weight as exact text, in the file's order."""
    table = numeric_table(path)
    rows = list(islice((row for row in table.rows() if row.filled), limits.TABLE_ROWS.most + 2))
    rows = _without_header(table, _two_columns(table, rows))
    notation = notation_of(table, [Row(line, cells[1:]) for line, cells in rows])
    texts: dict[str, str] = {}
    weights: list[Expr] = []
    for line, (label, cell) in rows:
        try:
            limits.TABLE_ROWS.check(len(texts) + 1, "The table", "Merge its rarest labels.")
            if not label or label in texts:
                cause = f"The label {quoted(label)} is repeated." if label else "The row has no label."
                raise InputError(cause, "Give each label one row.")
            texts[label] = _exact(label, notation.plain(cell))
            weights.append(read_weight(texts[label]))
        except InputError as error:
            raise table.error(error.cause, error.remedy, line) from None
    if (
        folded(label) in {*TOTALS, "all"}
        and len(weights) > 2
        and abs(sum(weights[:-1]) - weights[-1]) <= weights[-1] / 50
    ):
        raise table.error(f"{quoted(label)} is the sum of the rows above it.", "Remove the row.", line)
    return texts


def _two_columns(table: Table, rows: Sequence[Row]) -> list[Row]:
    """Return label and weight, without the empty columns and the unnamed index that programs add."""
    if not rows:
        raise table.error("The table has no rows.", _TWO_COLUMNS)
    width = len(rows[0].cells)
    for row in rows:
        if len(row.cells) < min(width, 2) or any(row.cells[width:]):
            raise table.ragged(row, width)
    used = sorted({index for row in rows for index, cell in enumerate(row.cells) if cell})
    if (
        len(used) == 3
        and used[0] == 0
        and not rows[0].cells[0]
        and all(r.cells[0].isdigit() for r in rows[1:])
    ):
        used = used[1:]
    if len(used) != 2:
        raise table.error(
            f"The table has {len(used)} column{'s' * (len(used) > 1)}.", _TWO_COLUMNS, rows[0].line
        )
    return [Row(line, [cells[index] if index < len(cells) else "" for index in used]) for line, cells in rows]


def _without_header(table: Table, rows: list[Row]) -> list[Row]:
    line, (label, weight) = rows[0]
    headed = not label or _is_a_name(weight)
    if not headed and (folded(label) in _HEADINGS or _YEAR.fullmatch(weight) or _has_title(table)):
        raise table.error(
            f"The row {quoted(label)}, {quoted(weight)} could be a header, or what is above it a row.",
            "Put a header of two words, such as label,weight, above the first label.",
            line,
        )
    rows = rows[headed:]
    if not rows:
        raise table.error("The table has a header and no rows.", "Add the labels and their weights.", line)
    if headed and len(rows) == 1 and is_number(rows[0].cells[0]):
        raise table.error("The labels seem to run along the first row.", _TWO_COLUMNS, line)
    if all(is_number(label) and not any(map(str.isdigit, weight)) for _, (label, weight) in rows):
        raise table.error("The first column holds numbers and the second none.", _TWO_COLUMNS, rows[0].line)
    return rows


def _has_title(table: Table) -> bool:
    above = next(row for row in replace(table, start=1).rows() if row.filled)
    return above.line < table.start and not above.filled[0].startswith(("#", "sep="))


def _is_a_name(cell: str) -> bool:
    """Whether a cell names the column of weights. If not, its row is a label's, and is checked as one."""
    if not is_text(cell) or _IN_PLACE_OF_A_NUMBER.fullmatch(folded(cell)):
        return False
    return bool(_YEAR.match(cell) and cell[-1].isalpha()) or not _is_weight(cell)


def _is_weight(cell: str) -> bool:
    """Whether a cell is meant for a weight, such as 1/3 or a mistyped 5O, and so names no column."""
    try:
        return cell[0].isdigit() or (read_weight(cell) is not None and not cell.isalpha())
    except InputError:
        return False


def _exact(label: str, cell: str) -> str:
    if not is_number(cell) and not (is_text(cell) and _is_weight(cell)):
        raise InputError(f"The weight of {quoted(label)} is {quoted(cell)}, which is no number.", "Give one.")
    return f"{cell[:-1].strip()}/100" if cell.endswith("%") else cell
