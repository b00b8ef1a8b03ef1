"""From many people's answers, in a file or in Python, to their reports.

A person's cell depends on their own answer, the protocol and the options. The other rows can only have the
whole table refused, and a refusal gives counts and places, never an answer.
"""

import warnings
from array import array
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from theory.errors import InputError
from theory.inputs.messages import first_few, quoted
from theory.inputs.tables.layout import named_table
from theory.inputs.tables.notation import decimal_mark
from theory.surveys import MAX_ALPHA, DecimalMark, Impossible
from theory.surveys.client import MISSING, Client, answer_text, label_finder
from theory.surveys.collected import Reports
from theory.surveys.ids import IdColumn, LikelyIds, likely_ids
from theory.surveys.protocol import BitProtocol, Protocol, ProtocolSource, read_protocol
from theory.surveys.randomness import shuffled
from theory.surveys.respondents import People, Respondents
from theory.surveys.rounding import ROUNDED, Recorded
from theory.surveys.sequences import Listed
from theory.surveys.stored import Block, numbered

_UNMATCHED = "Most answers are missing or in no cell. Check the column and its labels."
_IMPOSSIBLE = MISSING - 1
"""Marks an answer that p0 rules out. Like `MISSING`, it is the place of no cell."""
_MOST_SHOWN = 5
"""Enough places or labels for the user to see a pattern, in a message that stays short."""
_BLOCK_BITS = 2**17
"""Bits of reports that are made at a time: enough to hide the cost of a block, and little memory."""


@dataclass(frozen=True)
class Options:
    """How to read the table: the options of `respond` with these names."""

    column: str
    id_column: str | None = None
    encoding: str = "utf-8"
    decimal: DecimalMark | None = None
    missing: tuple[str, ...] = ()
    impossible: Impossible | None = None
    exact_ids: bool = False
    no_ids: bool = False


class Answered(NamedTuple):
    """The cells of the people whom this round asks, in order, and what to tell whoever holds the answers."""

    cells: NDArray[np.int32]
    cautions: list[str]


def respond_all(
    protocol: ProtocolSource,
    answers: Iterable[object],
    *,
    ids: Iterable[object] | None = None,
    missing: object = (),
    impossible: Impossible | None = None,
    decimal: DecimalMark | None = None,
    exact_ids: bool = False,
    no_ids: bool = False,
    max_alpha: float = MAX_ALPHA,
) -> Reports:
    """Return a private report for each answer, in random order.

    `answers` is any sequence of labels, numbers or booleans, in which None, NaN and NA are no answer. `ids`
    names each person, and two rounds need it. The other options are those of the command `respond`. The
    randomness is the operating system's. Each call spends alpha: save the reports, and do not call again.
    """
    client = Client(read_protocol(protocol), max_alpha)
    for name, value, choices in (("impossible", impossible, Impossible), ("decimal", decimal, DecimalMark)):
        if value not in (None, *get_args(choices)):
            raise InputError(
                f"`{name}` has no such value.", f"Give {' or '.join(map(repr, get_args(choices)))}."
            )
    if client.protocol.rounds == 2 and ids is None:
        cause = "The protocol has two rounds, and a person's id decides which of them asks."
        raise InputError(cause, "Give `ids`, the same in both rounds.")
    codes = missing if isinstance(missing, Iterable) and not isinstance(missing, str) else [missing]
    words = tuple(answer_text(client, code) for code in codes)
    options = Options("answers", None, "utf-8", decimal, words, impossible, exact_ids, no_ids)
    cells, cautions = _cells(client, Listed(client, answers, ids), None if ids is None else 1, options)
    for caution in cautions:
        warnings.warn(caution, stacklevel=2)
    return Reports(private_blocks(client, cells))


def answer_cells(client: Client, path: Path, options: Options) -> Answered:
    """Return the cells of the people in a file, which is streamed."""
    id_names = [] if options.id_column is None else [options.id_column]
    table = named_table(path, options.column, *id_names, encoding=options.encoding)
    people = Respondents(table, table.column(options.column), client.protocol.labels, bool(id_names))
    id_place = next(map(table.column, id_names), None)
    if people.answers == id_place:
        raise table.error("The ids and the answers are the same column.", "Name the column of ids.")
    return _cells(client, people, id_place, options)


def private_blocks(client: Client, cells: NDArray[np.int32]) -> Iterator[Block]:
    """Yield the reports of people with these cells, in random order."""
    # In the order of a table that is sorted by its answers, one changed answer would move many reports.
    cells, step = shuffled(cells), max(_BLOCK_BITS // (client.protocol.bits or 8), 1)
    return numbered(
        client.protocol, (client.reports(cells[at : at + step]) for at in range(0, len(cells), step))
    )


def _mostly_unmatched(protocol: Protocol, cells: NDArray[np.int32]) -> bool:
    """Whether so few answers have a cell of their own that the wrong column may have been given."""
    unmatched = np.count_nonzero((cells == MISSING) | (cells == protocol.cells - 1))
    return len(cells) >= 20 and bool(unmatched > len(cells) * (1 + protocol.p0[-1]) / 2)


def _cells(client: Client, people: People, id_place: int | None, options: Options) -> Answered:
    named = [] if id_place is None else [IdColumn(people, id_place, client, options.exact_ids)]
    ids: list[IdColumn | LikelyIds] = [*named] if named or options.no_ids else [*likely_ids(people)]
    reader, found, recorded = _Reader(client, options), array("i"), Recorded(client.protocol)
    for rows in people.blocks():
        answers = list(map(itemgetter(people.answers), rows))
        found.extend(map(reader.cell, answers))
        recorded.add(answers)
        for column in ids:
            column.add(rows)
    for column in ids:
        column.check()
    cells = np.frombuffer(found, np.int32)
    reader.check(people, cells)
    if not len(asked := named[0].asked(cells) if named else cells):
        whom = "person whom this round asks" if client.protocol.rounds == 2 else "row"
        raise people.error(f"The answers have no {whom}.", "Add some.")
    cautions = {
        _UNMATCHED: _mostly_unmatched(client.protocol, asked),
        ROUNDED: recorded.is_too_coarse(reader.cell, reader.decimal),
    }
    return Answered(asked, [caution for caution, applies in cautions.items() if applies])


class _Reader:
    """Finds the cell of each answer by itself, and notes what may have the file refused."""

    def __init__(self, client: Client, options: Options) -> None:
        self._client, self._options = client, options
        self.decimal = "," if options.decimal == "comma" else "."
        self._tail = client.protocol.cells - 1
        self._missing = label_finder(list(dict.fromkeys(options.missing)))
        self._decimals: set[str | None] = set()
        self._ambiguous: set[str] = set()
        self.cell = lru_cache(maxsize=2**16)(self._cell)

    def _cell(self, answer: str) -> int:
        client, answer = self._client, answer.strip()
        if self._options.missing and self._missing(answer, self.decimal) is not None:
            return MISSING
        if self._options.decimal is None:
            if self._may_show_a_new_mark(answer):
                self._decimals.add(decimal_mark(answer))
            if client.is_ambiguous(answer):
                self._ambiguous.add("," if "," in answer else ".")
        cell = client.cell(answer, self.decimal)
        if cell == self._tail and client.is_impossible(answer, self.decimal):
            return {None: _IMPOSSIBLE, "missing": MISSING}.get(self._options.impossible, cell)
        return cell

    def _may_show_a_new_mark(self, answer: str) -> bool:
        """A decimal comma settles the matter, and a second decimal point adds nothing."""
        seen = self._decimals
        return "," not in seen and ("." not in seen or "," in answer or answer.count(".") > 1)

    def check(self, people: People, cells: NDArray[np.int32]) -> None:
        option = people.option
        # 1.234 is read with a decimal point, unless the file gives reason to ask.
        commas = "," in self._decimals or (people.semicolons and "." not in self._decimals)
        if "," in self._ambiguous or (self._ambiguous and commas):
            marks = (option("decimal", mark) for mark in get_args(DecimalMark))
            raise _refusal(
                people,
                lambda answer: (commas or "," in answer) and self._client.is_ambiguous(answer.strip()),
                "written with a mark that may be a decimal or part thousands",
                f"Say which is the decimal mark: {' or '.join(marks)}.",
            )
        if (cells == _IMPOSSIBLE).any():
            protocol = self._client.protocol
            labels, versus = protocol.labels, isinstance(protocol, BitProtocol)
            raise _refusal(
                people,
                lambda answer: self.cell(answer) == _IMPOSSIBLE,
                "impossible under p0" + " and p1" * versus,
                f"The labels are {first_few(list(map(quoted, labels)), _MOST_SHOWN)}. "
                * bool(labels)
                + "Mend misspelt labels, and remove rows that are no person's. For the rest give "
                f"{option('impossible', 'missing')} if they stand for no answer, or "
                f"{option('impossible', 'real')} to count them {'as outliers' if versus else 'against p0'}.",
            )


def _refusal(people: People, is_faulty: Callable[[str], bool], what: str, remedy: str) -> InputError:
    places = array("q", (place for place, cells in people.rows() if is_faulty(cells[people.answers])))
    if len(places) == 1:
        return people.error(f"The answer is {what}.", remedy, places[0])
    cause = f"{len(places):,} answers are {what} ({people.unit}s {first_few(places, _MOST_SHOWN)})."
    return people.error(cause, remedy, places[0])
