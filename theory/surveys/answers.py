"""From a table of answers to the cells of the people whom a round asks, streamed."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path

from theory.problems.notation import notation_of
from theory.problems.tables import Row, Table, named_table
from theory.problems.wording import quoted
from theory.surveys.client import Client, identity

BLOCK_BITS = 2**20


def answer_cells(client: Client, path: Path, column: str, id_column: str | None) -> Iterator[list[int]]:
    """Yield the cells in blocks. Only the ids are kept, to refuse one that is repeated."""
    table = named_table(path, column)
    index = table.column(column)
    rows = _people(table, index, client)
    if id_column is not None:
        if table.column(id_column) == index:
            raise table.error("The ids and the answers are the same column.", "Name the column of ids.")
        rows = _asked(table, rows, table.column(id_column), client)
    cell = _reading(table, index, client)
    size = max(BLOCK_BITS // max(client.protocol.cells, 16), 1)
    while block := [cell(row.cells[index]) for row in islice(rows, size)]:
        yield block


def _reading(table: Table, index: int, client: Client) -> Callable[[str], int]:
    if not client.protocol.edges:
        return lru_cache(maxsize=2**16)(client.cell)
    notation = notation_of(table, [Row(line, cells[index : index + 1]) for line, cells in table.sample[1:]])
    return lambda answer: client.cell(notation.plain(answer))


def _people(table: Table, index: int, client: Client) -> Iterator[Row]:
    """Yield the row of each person. In a table of one column, a blank line is a person with no answer."""
    rows = table.rows()
    header = next(rows)
    width = max(place for place, name in enumerate(header.cells) if name) + 1
    single, name = len(header.filled) == 1 and index == 0, header.cells[index]
    for row in rows:
        cells = row.cells
        if not any(cells):
            if single:
                yield Row(row.line, [""])
            continue
        if len(cells) != len(header.cells) and (len(cells) < width or any(cells[width:])):
            raise table.ragged(row, len(header.cells))
        if cells[index] == name and row.filled == header.filled and name not in client.protocol.labels:
            raise table.error("The header is repeated here.", "Remove the line.", row.line)
        yield row


def _asked(table: Table, rows: Iterator[Row], index: int, client: Client) -> Iterator[Row]:
    lines: dict[str, int] = {}
    for row in rows:
        person = identity(row.cells[index])
        if not person:
            raise table.error("The row has no id.", "Give every person one.", row.line)
        if lines.setdefault(person, row.line) != row.line:
            raise table.error(
                f"The id {quoted(row.cells[index])} is repeated: it is also on line {lines[person]}.",
                "Keep one row for each person, as a second report would spend alpha again.",
                row.line,
            )
        if client.asks(person):
            yield row
