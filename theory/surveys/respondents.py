"""The rows of a table of answers, one for each person.

The header settles where the cells are, and a row is a person whatever its cells hold. Where one row could
change how another is read, the file is refused.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from operator import itemgetter
from typing import Protocol

from theory.errors import InputError
from theory.inputs.tables.layout import Row, Table, quoted_names
from theory.inputs.tables.totals import is_total

_BLOCK_ROWS = 500
"""Enough to hide the cost of a block, and too few to set off the garbage collector."""
_BLOCK_CHARACTERS = 2**20
"""A megabyte of text: enough to hide the cost of a block, and little memory."""
_MOST_EMPTY_ROWS = 10
"""So many people at the end of a table hardly ever all leave every cell empty."""


class People(Protocol):
    """A row of text for each person, from a file or from Python, and how a message speaks of them.

    `unit` is the word for a row's place, and `column` that for a column beside the answers and the ids.
    """

    unit: str
    column: str

    @property
    def answers(self) -> int:
        """The place of the answer in a row."""

    @property
    def semicolons(self) -> bool:
        """Whether semicolons part the cells, as they do where numbers have a decimal comma."""

    @property
    def header(self) -> Sequence[str]: ...

    @property
    def sample(self) -> Sequence[Sequence[str]]:
        """The first rows."""

    def blocks(self) -> Iterator[Sequence[Sequence[str]]]: ...

    def rows(self) -> Iterator[tuple[int, Sequence[str]]]: ...

    def error(self, cause: str, remedy: str, place: int | None = None) -> InputError: ...

    def option(self, name: str, value: str | None = None) -> str:
        """Return an option as the user would write it."""

    def naming_ids(self, column: str | None = None) -> str:
        """Return how the user would say that this column, or some other, holds the ids."""


@dataclass
class Respondents:
    """The `People` of a file. With `named`, they have ids, so a row of empty cells is nobody."""

    table: Table
    answers: int
    labels: Collection[str]
    named: bool

    unit, column = "line", "column"

    @property
    def semicolons(self) -> bool:
        return self.table.delimiter == ";"

    @property
    def header(self) -> list[str]:
        return self.table.sample[0].cells

    @property
    def sample(self) -> list[list[str]]:
        return [row.cells for row in self.table.sample[1:] if row.filled]

    def error(self, cause: str, remedy: str, place: int | None = None) -> InputError:
        return self.table.error(cause, remedy, place)

    def option(self, name: str, value: str | None = None) -> str:
        return f"--{name.replace('_', '-')} {value or ''}".strip()

    def naming_ids(self, column: str | None = None) -> str:
        return f"--id-column {column or 'with their ids'}"

    def blocks(self) -> Iterator[list[list[str]]]:
        """Yield the cells of all rows, some hundred at a time, and check the file on the way."""
        rows, last, empty = self.rows(), None, 0
        while block := list(islice(rows, _BLOCK_ROWS)):
            yield list(map(itemgetter(1), block))
            blanks = sum(1 for _ in takewhile(lambda row: not any(row[1]), reversed(block)))
            last, empty = (block[-1 - blanks], blanks) if blanks < len(block) else (last, empty + blanks)
        _refuse_stray_quotes(self.table)
        if last:
            self._refuse_footer(Row(*last), empty)

    def _refuse_footer(self, last: Row, empty: int) -> None:
        """Refuse what a spreadsheet puts below the people: a total, or many `empty` rows."""
        if self.answers and is_total(last.cells[0]):
            raise self.table.error("The row is a total, by its first cell.", "Remove it.", last.line)
        if empty > _MOST_EMPTY_ROWS and len(last.cells) > 1:
            remedy = "Remove them if they are nobody's, or write NA for each missing answer."
            raise self.table.error(f"Only {empty:,} rows of empty cells follow this line.", remedy, last.line)

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Yield each person's line and cells. An empty line is a row only in a table of one column."""
        table, index = self.table, self.answers
        header = table.sample[0].cells
        usual, name = len(header), header[index]
        needed = max(place for place, cell in enumerate(header) if cell or place == index) + 1
        # Below R's header a cell more means row names, so it cannot pass for padding.
        _, (first_line, *_) = next(table.lines(1, 1))
        may_be_padded = not quoted_names(first_line, table.delimiter)
        for record in islice(table.records(), 1, None):
            line, cells = record
            if len(cells) == usual and (answer := cells[index].strip()) and answer != name:
                yield record
                continue
            cells = [cell.strip() for cell in cells]
            if usual > 1 and not any(cells) and (self.named or len(cells) < 2):
                continue
            cells = cells or [""]
            if len(cells) != usual and (len(cells) < needed or any(cells[needed:]) or not may_be_padded):
                raise table.ragged(Row(line, cells), usual)
            if cells[:needed] == header[:needed] and (needed > 1 or name not in self.labels):
                raise table.error("The header is repeated here.", "Remove the line, or the title.", line)
            yield line, cells + [""] * (usual - len(cells))


def _refuse_stray_quotes(table: Table) -> None:
    """Refuse a quote such as that of 5", which would close one left open above, around the rows between.

    Quotes then come in pairs, so a row that leaves one open is always noticed.
    """
    mark = re.escape(table.delimiter)
    opens_within_a_cell = re.compile(f'[^{mark}\n" ] *"' if table.delimiter != " " else '[^\n" ]"')
    harmless_pair = re.compile(f'(?<!")"[^{mark}\n"]+"(?!")')
    row_name = re.compile(f'"[^"]*"{mark}')
    inside = False
    for first, lines in table.lines(table.start, _BLOCK_CHARACTERS):
        if table.row_names and len(table.sample[0].cells) == 2:
            # Else the rows would also read as those of a single column.
            for line, text in enumerate(lines, first):
                if line > table.start and not row_name.match(text):
                    raise table.error(
                        "The row has no name, as the first has.", "Remove it, or name it.", line
                    )
        whole = "".join(lines)
        if opens_within_a_cell.search(_outside(whole, inside)):
            for line, text in enumerate(lines, first):
                if opens_within_a_cell.search(_outside(harmless_pair.sub("", text), inside)):
                    remedy = "Remove it, or put the cell in quotes and double the one inside."
                    raise table.error("A lone quote stands inside a cell.", remedy, line)
                inside ^= text.count('"') % 2 == 1
        else:
            inside ^= whole.count('"') % 2 == 1


def _outside(text: str, inside: bool) -> str:
    """Return the text outside quotes, with each opening quote. `inside` says where it starts."""
    pieces = text.split('"')
    return '"'.join(pieces[inside::2]) + '"' * ((len(pieces) + inside) % 2 == 0)
