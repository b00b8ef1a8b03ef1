"""The quantities as CSV, in cells that no spreadsheet takes for a formula."""

import csv
import io
import re

from reports.record import Report
from reports.text import printable

_NUMBER = re.compile(r"[-+]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|inf)")
_FIELDS = ("basis", "route", "value", "lower", "upper", "formula", "reason")


def safe_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run. A number stays a number."""
    text = printable(text)
    runs = text.lstrip().startswith(tuple("=+-@＝＋－＠")) and not _NUMBER.fullmatch(text)
    return f"'{text}" if runs else text


def render(report: Report) -> dict[str, bytes]:
    """Return one row for each quantity, with a column for each coordinate of `at`."""
    coordinates = list(dict.fromkeys(name for quantity in report.quantities for name in quantity.at))
    rows = [["id", *coordinates, *_FIELDS]]
    for quantity in report.quantities:
        where = [quantity.at.get(name, "") for name in coordinates]
        rows.append([quantity.id, *where, *(getattr(quantity, field) or "" for field in _FIELDS)])
    table = io.StringIO()
    csv.writer(table).writerows([safe_cell(cell) for cell in row] for row in rows)
    return {"report.csv": table.getvalue().encode()}
