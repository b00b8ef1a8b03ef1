"""What in a table of readings may be no reading: a header of numbers, a row of units, an index, text.

Noise is in no order and seldom whole, and a sensor that is stuck sends the same thing in every row. A pattern
that is neither makes a row or a column suspect, and the user is asked. Nothing here sets anything aside.
"""

import math
import re
from collections.abc import Callable, Sequence
from itertools import pairwise, zip_longest

from theory.problems.notation import Notation
from theory.problems.tables import MISSING, Row, Table, is_number, is_text
from theory.problems.wording import folded, quoted

_ENOUGH = 12
"""So many noisy readings are in order once in 2e8 times."""
_STARTS_WITH_A_NUMBER = re.compile(r"[-+−]?([0-9]*[.,]?[0-9]+(?![0-9/])|inf$)", re.I)
_NOT_READINGS = re.compile(
    r"#|unnamed: ?\d+|(\w+[ _])?(id|index|label)|idx|row|no\.?|nr\.?|class|target|time|timestamp|date|name"
    r"|notes?|comments?|remarks?"
)


def value_of(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return math.nan


def has_header(table: Table, ids: Sequence[int]) -> bool:
    """Names make a header and numbers a row, unless they run in order, as positions or wavelengths do."""
    first, *below = ([c for i, c in enumerate(row.cells) if i not in ids] for row in table.sample[:4])
    names, numbers = [*filter(is_text, first)], [*filter(is_number, first)]
    used = sum(map(any, zip_longest(first, *below)))
    if not numbers and len({*names}) == len(names) >= max(used - 1, min(used, 2), 1):
        return True
    # Text that goes on below belongs to a column of text, which is then the fault to name.
    places = [index for index, cell in enumerate(first) if is_text(cell)]
    goes_on = below and all(index < len(row) and is_text(row[index]) for row in below for index in places)
    if _may_be_names(numbers, below) or (names and len(names) >= len(numbers) and not goes_on):
        line, cells = table.sample[0]
        raise table.error(
            f"The first row, {quoted(', '.join(cells[:6]))}, could be a header or readings.",
            "Say which, with --header or --no-header. If it is a title, remove it.",
            line,
        )
    return False


def _may_be_names(numbers: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    values = [value_of(cell.replace(",", ".")) for cell in numbers]
    steps = [round(b - a, 9) for a, b in pairwise(values)]
    if not steps or not (all(step > 0 for step in steps) or all(step < 0 for step in steps)):
        return False
    whole, even = all(map(str.isdecimal, numbers)), len({*steps}) == 1
    if (
        (even and len(values) > 3)
        or len(values) >= _ENOUGH
        or (whole and even and 0 < steps[0] <= 2 - values[0])
    ):
        return True
    others = [cell for row in below for cell in row if is_number(cell)]
    largest = max((abs(value_of(cell.replace(",", "."))) for cell in others), default=math.inf)
    return len(values) > 2 and ((whole and _are_fractions(others)) or 20 * largest < min(values) <= 1e6)


def refuse_units(table: Table, first: Row) -> None:
    """Refuse a row of words right below the header."""
    if 2 * sum(map(is_text, first.cells)) > len(first.cells) and not any(
        map(_STARTS_WITH_A_NUMBER.match, first.cells)
    ):
        raise table.error(
            f"The row {quoted(', '.join(first.cells[:6]))} could be units, or readings that all failed.",
            "Remove a row of units. Give --header if the header is one line, and this row counts.",
            first.line,
        )


def odd_column(
    rows: Sequence[Sequence[str]],
    names: Sequence[str] | None,
    notation: Notation,
    never_a_number: Callable[[int], bool],
) -> tuple[int, str] | None:
    """Return the first suspect column of these first rows, and why. `never_a_number` reads all of one."""
    width = len(rows[0])
    fractions = _are_fractions([cell for row in rows[:_ENOUGH] for cell in row[:100] if is_number(cell)])
    for position, cells in enumerate(zip(*rows, strict=True)):
        outer = position in (0, width - 1)
        words = [] if len(cells) == 1 and position else _words(cells, notation)
        # Names differ from row to row. A sensor that is stuck on a word shows a number sooner or later.
        mostly = 2 * len(words) > len(cells)
        telling = mostly or (words and len(cells) >= _ENOUGH)
        if (mostly and len({*words}) > 5) or (telling and never_a_number(position)):
            return position, f"holds text, such as {quoted(words[0])}"
        if names and not names[position]:
            return position, "has no name, as an index has none"
        if names and _NOT_READINGS.fullmatch(folded(names[position])):
            return position, "is named like an index or a note"
        if _is_index(cells, notation, position, outer, fractions):
            return position, f"could be an index or a label: it runs {quoted(', '.join(cells[:3]))}"
        if not names and len(rows) > 2 and position == width - 1 and not any(cells):
            return position, "is empty, so it could be a dead sensor or a delimiter that ends each line"
    return None


def _words(cells: Sequence[str], notation: Notation) -> list[str]:
    """Return the cells that are filled and cannot be read, unless the column starts and ends with numbers."""

    def is_read(cell: str) -> bool:
        return not math.isnan(value_of(notation.plain(cell)))

    if is_read(cells[0]) and is_read(cells[-1]):
        return []
    return [cell for cell in cells if cell.casefold().lstrip("+-") not in MISSING and not is_read(cell)]


def _is_index(cells: Sequence[str], notation: Notation, position: int, outer: bool, fractions: bool) -> bool:
    """A few rows tell only at the table's edge, as integers that all differ."""
    kinds = {*cells} - {""}
    if len(kinds) < 2:
        return False
    counts = all(map(str.isdecimal, kinds))
    if len(cells) >= _ENOUGH:
        return (fractions and (counts or kinds <= {"-1", "0", "1", "+1"})) or _is_ordered(cells, notation)
    if not (outer and counts and len(kinds) == len(cells)):
        return False
    by_ones = all(float(b) - float(a) == 1 for a, b in pairwise(cells))
    return (position == 0 and by_ones) or (len(cells) > 2 and fractions)


def _is_ordered(cells: Sequence[str], notation: Notation) -> bool:
    """Whether the values only rise or only fall, as times do. They may repeat."""
    rises = falls = 0
    for before, after in pairwise(filter(math.isfinite, map(value_of, map(notation.plain, cells)))):
        rises, falls = rises + (after > before), falls + (after < before)
        if rises and falls:
            return False
    return rises + falls >= _ENOUGH - 1


def _are_fractions(numbers: Sequence[str]) -> bool:
    """Whether many of these numbers are not whole, even if half of them are an index."""
    return 3 * sum(not cell.lstrip("+-").isdecimal() for cell in numbers) > len(numbers)
