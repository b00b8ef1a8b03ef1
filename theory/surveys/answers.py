"""From a table of answers to the cells of the people whom a round asks."""

from array import array
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice
from operator import itemgetter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from theory.problems.notation import notation_of
from theory.problems.tables import TOTALS, Row, Table, is_number, named_table
from theory.problems.wording import quoted
from theory.surveys.client import Client, identity


def answer_cells(client: Client, path: Path, column: str, id_column: str | None) -> NDArray[np.int32]:
    """Return the cells in order. The file is streamed, and of the rest only a hash of each id is kept."""
    table = named_table(path, column)
    index = table.column(column)
    people = _people(table, index, client)
    if id_column is not None:
        if (id_index := table.column(id_column)) == index:
            raise table.error("The ids and the answers are the same column.", "Name the column of ids.")
        people = _asked(table, id_index, client, people)
    cell = lru_cache(maxsize=2**16)(_reading(table, index, client))
    return np.fromiter(map(cell, map(itemgetter(index), map(itemgetter(1), people))), np.int32)


def _reading(table: Table, index: int, client: Client) -> Callable[[str], int]:
    """Return the way from an answer to its cell. Numbers are read as the table writes them."""
    protocol = client.protocol
    if not protocol.edges and not any(map(is_number, protocol.labels)):
        return client.cell
    sample = [Row(line, cells[index : index + 1]) for line, cells in table.sample[1:]]
    notation = notation_of(table, [row for row in sample if {*row.cells}.isdisjoint(protocol.labels)])
    labels = {*protocol.labels}

    def cell(answer: str) -> int:
        plain = notation.plain(answer)
        return client.cell(plain if answer.strip() not in labels and is_number(plain) else answer)

    return cell


def _people(table: Table, index: int, client: Client) -> Iterator[tuple[int, list[str]]]:
    """Yield each person's line and cells. In a table of one column, a blank line is a missing answer."""
    header = table.sample[0].cells
    width = max(place for place, name in enumerate(header) if name or place == index) + 1
    usual, name = len(header), header[index]
    for record in islice(table.records(), 1, None):
        line, cells = record
        if len(cells) == usual and (answer := cells[index].strip()) and answer != name:
            yield record
            continue
        cells = [cell.strip() for cell in cells]
        if not any(cells):
            if width == 1:
                yield line, [""] * usual
        elif len(cells) != usual and (len(cells) < width or any(cells[width:])):
            raise table.ragged(Row(line, cells), usual)
        elif cells[:width] == header[:width] and (width > 1 or name not in client.protocol.labels):
            raise table.error("The header is repeated here.", "Remove the line.", line)
        else:
            yield record


def _asked(
    table: Table, index: int, client: Client, people: Iterator[tuple[int, list[str]]]
) -> Iterator[tuple[int, list[str]]]:
    """Yield the people of this round, and refuse anyone, of either round, who has no id of their own."""
    hashes = array("q", map(hash, ("", *TOTALS)))
    everyone = client.protocol.rounds == 1
    for record in people:
        person = identity(record[1][index])
        hashes.append(hash(person))
        if everyone or client.asks(person):
            yield record
    ordered = np.sort(hashes)
    if repeated := {*ordered[1:][ordered[1:] == ordered[:-1]].tolist()}:
        _refuse_bad_ids(table, index, repeated)


def _refuse_bad_ids(table: Table, index: int, hashes: set[int]) -> None:
    """Read the ids with these hashes again. Two that share a hash by chance pass."""
    seen: dict[str, tuple[int, str]] = {}
    for line, cells in islice(table.rows(), 1, None):
        if not any(cells) or hash(person := identity(id := cells[index])) not in hashes:
            continue
        if not person or person in TOTALS:
            cause = f"The row is a total, by its id {quoted(id)}." if person else "The row has no id."
            raise table.error(cause, "Remove it, or give it an id of its own.", line)
        first, spelling = seen.setdefault(person, (line, id))
        if first != line:
            raise table.error(
                f"The id {quoted(id)} is repeated: line {first} has {quoted(spelling)}.",
                "Keep one row for each person, as a second report would spend alpha again.",
                line,
            )
