"""Nobody answers twice, as far as the answers' table and a protocol can show it.

Of each id only a hash is kept. No message quotes one, since a column of answers may be named by mistake.
"""

import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from theory.inputs.messages import quoted
from theory.inputs.tables.layout import MISSING
from theory.inputs.tables.totals import TOTALS
from theory.surveys.client import Client, identity
from theory.surveys.respondents import People

_PERSON = "(respondent|participant|person|user|subject|student|patient|customer|employee|member|worker)"
_NAMES_PEOPLE = re.compile(f"u?u?id|pid|{_PERSON} ?(id|no|nr|number|code)")
"""A column so called holds ids, however often they repeat."""
_MAY_NAME_PEOPLE = re.compile(
    f"{_PERSON}|(.* )?(id|ids|guid|uuid|e ?mail|phone|login|user ?name)( address| number)?"
)
"""A column so called may as well hold a school's id, or a yes or no. Ids show by being mostly distinct."""
_E_MAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_AGAIN = "Keep one row for each person, as a second report would spend alpha again."


class IdColumn:
    """The column that the user named. With `exact`, ids that are spelled differently are different people."""

    def __init__(self, people: People, index: int, client: Client, exact: bool) -> None:
        self._people, self._index, self._client, self._exact = people, index, client, exact
        self._hashes = array("q", map(hash, ("", *TOTALS)))
        self._asked = bytearray()

    def add(self, rows: Sequence[Sequence[str]]) -> None:
        ids = list(map(itemgetter(self._index), rows))
        persons = list(map(identity, ids))
        self._hashes.extend(map(hash, map(str.strip, ids) if self._exact else persons))
        if self._client.protocol.rounds == 2:
            self._asked.extend(map(self._client.asks, persons))

    def asked(self, cells: NDArray[np.int32]) -> NDArray[np.int32]:
        """Return the cells of this round's people."""
        return cells[np.frombuffer(self._asked, bool)] if self._client.protocol.rounds == 2 else cells

    def check(self) -> None:
        """Refuse anyone, of either round, with no id of their own, and ids that are not round 1's."""
        people, key = self._people, str.strip if self._exact else identity
        error, unit = people.error, people.unit
        for line, first, alike in _repeats(people, self._index, key, self._hashes, ("", *TOTALS)):
            if first is None:
                raise error("The row has no id, or is a total.", "Remove it, or give it its own id.", line)
            if alike:
                raise error(f"The id is repeated: {unit} {first} has it too.", _AGAIN, line)
            cause = f"The id differs from that of {unit} {first} only in case, spaces or zeros."
            raise error(cause, f"{_AGAIN} If they are two people, give {people.option('exact_ids')}.", line)
        first_round = self._client.first_round
        if first_round and self._asked.count(False) != first_round.users:
            self._refuse_other_ids(first_round.users)

    def _refuse_other_ids(self, users: int) -> None:
        """Look for the column that deals exactly the first round's number of people into it."""
        people = self._people
        counts = {index: 0 for index, cells in _columns(self._people) if len({*cells}) == len(cells)}
        for _, cells in self._people.rows() if counts.keys() - {self._index} else ():
            for index in counts:
                counts[index] += not self._client.asks(identity(cells[index]))
        for index in (index for index, count in counts.items() if count == users):
            name = quoted(people.header[index])
            raise people.error(
                f"Round 1 had {users:,} people, as many as the {people.column} {name} puts in it. By other "
                "ids, about half of them would answer again.",
                f"Give {people.naming_ids(name)}. If round 1 did not use that {people.column}, remove it.",
            )


class LikelyIds:
    """A column that nobody named, and that looks like ids by its name or its e-mail addresses."""

    def __init__(self, people: People, index: int, certain: bool) -> None:
        self._people, self._index, self._certain = people, index, certain
        self._hashes = array("q")

    def add(self, rows: Sequence[Sequence[str]]) -> None:
        self._hashes.extend(map(hash, map(str.lower, map(str.strip, map(itemgetter(self._index), rows)))))

    def check(self) -> None:
        hashes = np.frombuffer(self._hashes, np.int64)
        given = np.sort(hashes[~np.isin(hashes, list(map(hash, MISSING)))])
        repeats = np.count_nonzero(given[1:] == given[:-1])
        if 2 * repeats > len(given) and not self._certain:
            return
        people = self._people
        options = f"{people.naming_ids()}, or {people.option('no_ids')}"
        for line, first, _ in _repeats(self._people, self._index, lambda id: id.strip().lower(), given):
            raise people.error(
                f"The {people.column} {quoted(people.header[self._index])} seems to name people, and "
                f"{people.unit} {first} has the same one.",
                f"{_AGAIN} If the rows are different people, give {options}.",
                line,
            )


def likely_ids(people: People) -> Iterator[LikelyIds]:
    header = people.header
    for index, cells in _columns(people):
        words = " ".join(re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", header[index])).lower()
        certain = _NAMES_PEOPLE.fullmatch(words) is not None
        addresses = any(_E_MAIL.fullmatch(cell[:320]) for cell in cells)
        if header[index] and (certain or addresses or _MAY_NAME_PEOPLE.fullmatch(words)):
            yield LikelyIds(people, index, certain)


def _columns(people: People) -> Iterator[tuple[int, list[str]]]:
    """Yield the place and the first cells of each column but that of the answers."""
    rows = people.sample
    for index in range(len(people.header)):
        if index != people.answers:
            yield index, [row[index] for row in rows if index < len(row)]


def _repeats(
    people: People,
    index: int,
    key: Callable[[str], str],
    hashes: Sequence[int] | NDArray[np.int64],
    nobody: Sequence[str] = (),
) -> Iterator[tuple[int, int | None, bool]]:
    """Yield each repeated id's line, its first line (None for `nobody`), and whether they agree exactly.

    The ids whose hashes repeat are read again, so two that share a hash by chance pass.
    """
    ordered = np.sort(hashes)
    repeated = {*ordered[1:][ordered[1:] == ordered[:-1]].tolist()}
    seen: dict[str, tuple[int | None, str]] = dict.fromkeys(nobody, (None, ""))
    for line, cells in people.rows() if repeated else ():
        if hash(person := key(id := cells[index].strip())) in repeated:
            first, spelling = seen.setdefault(person, (line, id))
            if first != line:
                yield line, first, spelling == id
