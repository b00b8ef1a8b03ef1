"""How a table writes its numbers: with a decimal point or a decimal comma, and perhaps digits in groups."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from theory.problems.tables import Row, Table, is_number, signed
from theory.problems.wording import quoted

_THOUSANDS = re.compile(r"[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}%?")
"""A number that reads as well with its mark for a decimal as for thousands."""
_GROUPS = re.compile(r"[-+]?[1-9][0-9]{0,2}([.,' \xa0\u202f])[0-9]{3}(\1[0-9]{3})*(?![0-9])")
_TO_ASCII = str.maketrans("０１２３４５６７８９．，＋－−", "0123456789.,+--")


@dataclass(frozen=True)
class Notation:
    decimal: str = "."

    def plain(self, cell: str) -> str:
        """Return a number as Python writes it. Any other cell is left as it is, or at least no number."""
        cell = signed(cell.strip() if cell.isascii() else cell.strip().translate(_TO_ASCII))
        if (groups := _GROUPS.match(cell)) and groups[1] != self.decimal:
            cell = groups[0].replace(groups[1], "") + cell[groups.end() :]
        # A comma that groups no digits is a decimal mark, also where the first rows showed none.
        return cell.replace(",", ".") if "," in cell and is_number(cell) else cell


def notation_of(table: Table, rows: Sequence[Row]) -> Notation:
    """Return the notation that these cells show, and refuse a table in which 1,234 could be either."""
    marked = [
        (max(".,", key=cell.rfind), cell, row.line)
        for row in rows
        for cell in row.cells
        if ("." in cell or "," in cell) and is_number(cell)
    ]
    # A mark that comes twice in a number groups its digits, so the other one is the decimal.
    votes = [
        mark if cell.count(mark) == 1 else ".,".replace(mark, "")
        for mark, cell, _ in marked
        if not _THOUSANDS.fullmatch(signed(cell))
    ]
    usual = "," if table.delimiter == ";" else "."
    if votes:
        return Notation(max(".,", key=votes.count))
    for mark, cell, line in marked:
        if mark != usual:
            raise table.error(
                f"{quoted(cell)} has two readings: {cell.replace(mark, '')} and {cell.replace(mark, '.')}.",
                "Save it with commas between cells, decimal points and no thousands separators.",
                line,
            )
    return Notation(usual)
