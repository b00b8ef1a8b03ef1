"""From a table of answers to the cells of the people whom a round asks, streamed."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from theory.problems.notation import notation_of
from theory.problems.tables import TOTALS, Row, Table, named_table, numbered
from theory.problems.wording import quoted
from theory.surveys.client import Client, identity

BLOCK_BITS = 2**17


def answer_cells(client: Client, path: Path, column: str, id_column: str | None) -> Iterator[list[int]]:
    """Yield the cells in blocks. Only the ids are kept, to refuse one that is repeated."""
    table = named_table(path, column)
    index = table.column(column)
    roster = None if id_column is None else _Roster(table, table.column(id_column), client)
    if roster and roster.index == index:
        raise table.error("The ids and the answers are the same column.", "Name the column of ids.")
    cell = _reading(table, index, client)
    for line, records in table.records(table.start + 1, BLOCK_BITS // max(client.protocol.cells, 64)):
        if roster or not _is_regular(table, index, records):
            people = _people(table, index, client, numbered(line, records))
            records = [row.cells for row in people if not roster or roster.asks(row)]
        if records:
            yield [cell(record[index]) for record in records]


def _reading(table: Table, index: int, client: Client) -> Callable[[str], int]:
    if not client.protocol.edges:
        return lru_cache(maxsize=2**16)(client.cell)
    notation = notation_of(table, [Row(line, cells[index : index + 1]) for line, cells in table.sample[1:]])
    return lambda answer: client.cell(notation.plain(answer))


def _is_regular(table: Table, index: int, records: list[list[str]]) -> bool:
    """Whether each record is plainly a person, so that none needs a look of its own."""
    header = table.sample[0].cells
    if {*map(len, records)} != {len(header)}:
        return False
    answers = {record[index] for record in records}
    return {"", header[index]}.isdisjoint(map(str.strip, answers))


def _people(table: Table, index: int, client: Client, rows: Iterable[Row]) -> Iterator[Row]:
    """Yield the row of each person. In a table of one column, a blank line is a person with no answer."""
    header = table.sample[0]
    width = max(place for place, name in enumerate(header.cells) if name or place == index) + 1
    name = header.cells[index]
    for row in rows:
        cells = row.cells
        if not any(cells):
            if width == 1:
                yield Row(row.line, [""] * len(header.cells))
            continue
        if len(cells) != len(header.cells) and (len(cells) < width or any(cells[width:])):
            raise table.ragged(row, len(header.cells))
        if cells[index] == name and row.filled == header.filled and name not in client.protocol.labels:
            raise table.error("The header is repeated here.", "Remove the line.", row.line)
        yield row


class _Roster:
    """The people seen so far, each with their line."""

    def __init__(self, table: Table, index: int, client: Client) -> None:
        self.index = index
        self._table, self._client = table, client
        self._lines: dict[str, int] = {}

    def asks(self, row: Row) -> bool:
        """Whether this round asks the row's person, who must be new."""
        id = row.cells[self.index]
        person = identity(id)
        if not person or person in TOTALS:
            cause = f"The row is a total, by its id {quoted(id)}." if person else "The row has no id."
            raise self._table.error(cause, "Remove it, or give it an id of its own.", row.line)
        if (first := self._lines.setdefault(person, row.line)) != row.line:
            raise self._table.error(
                f"The id {quoted(id)} is repeated: it is also on line {first}.",
                "Keep one row for each person, as a second report would spend alpha again.",
                row.line,
            )
        return self._client.asks(person)
