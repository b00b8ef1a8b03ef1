"""Answers that are held in Python, as the rows of a table, so that they pass the checks that a file does.

Each value becomes the text that a CSV file would hold. The columns are the answers, the ids if any are given,
and the levels of a pandas index, which may name people too. pandas is recognised by its attributes, and
never imported.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from functools import lru_cache
from itertools import islice
from typing import Any

from theory.errors import InputError
from theory.inputs.tables.layout import SAMPLE_LINES
from theory.surveys.client import Client, answer_text, id_text

_BLOCK_ROWS = 500
"""Enough to hide the cost of a block, and too few to set off the garbage collector."""


class Listed:
    """The `People` of a sequence. A row's place is its position, counted from 0."""

    answers = 0
    semicolons = False
    unit, column = "position", "index level"

    def __init__(self, client: Client, answers: Iterable[object], ids: Iterable[object] | None) -> None:
        self.header = ["answers"]
        self._columns = [_texts(answers, "answers", lambda value: answer_text(client, value))]
        if ids is not None:
            self.header.append("ids")
            self._columns.append(_texts(ids, "ids", id_text))
            _check_paired(answers, ids, *map(len, self._columns))
        for level in _index_levels(answers):
            self.header.append(str(level.name or "index"))
            self._columns.append(
                ["" if absent else str(id) for id, absent in zip(level, level.isna(), strict=True)]
            )
        self.sample = list(islice(zip(*self._columns, strict=True), SAMPLE_LINES))

    def blocks(self) -> Iterator[Sequence[Sequence[str]]]:
        rows = zip(*self._columns, strict=True)
        while block := list(islice(rows, _BLOCK_ROWS)):
            yield block

    def rows(self) -> Iterator[tuple[int, Sequence[str]]]:
        return enumerate(zip(*self._columns, strict=True))

    def error(self, cause: str, remedy: str, place: int | None = None) -> InputError:
        return InputError(cause if place is None else f"Position {place}: {cause}", remedy)

    def option(self, name: str, value: str | None = None) -> str:
        return f"{name}={value or True!r}"

    def naming_ids(self, column: str | None = None) -> str:
        return f"the values of {column} as `ids`" if column else "their own `ids`"


def _texts(values: Iterable[object], name: str, text: Callable[[object], str]) -> list[str]:
    # True, 1 and 1.0 are equal, and are written differently.
    remembered = lru_cache(maxsize=2**12, typed=True)(text)
    listed = _values(values, name)
    try:
        return list(map(remembered, listed))
    except TypeError:
        # A value that cannot be hashed is a list or the like, of which `text` gives the better account.
        return list(map(text, listed))


def _values(values: Any, name: str) -> list[object]:
    """Return a value for each person. A table, a mapping or a text would iterate over something else."""
    several = isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping | Set)
    if not several or len(getattr(values, "shape", [0])) != 1:
        raise TypeError(
            f"`{name}` is a sequence with one value for each person, such as a list or one column of a "
            f"table, and this {type(values).__name__} is not."
        )
    dtype = getattr(values, "dtype", None)
    kind = getattr(dtype, "kind", None)
    if kind == "f" and getattr(dtype, "itemsize", 8) < 8:
        # As a Python float, the 0.1 of a float32 would be 0.10000000149.
        return list(getattr(values, "array", values))
    return values.tolist() if hasattr(values, "tolist") and kind not in ("M", "m") else list(values)


def _index_levels(answers: object) -> list[Any]:
    """Return the levels of a Series' index, but for row numbers, which repeat wherever tables were joined."""
    index: Any = getattr(answers, "index", None)
    levels = map(index.get_level_values, range(index.nlevels)) if hasattr(index, "nlevels") else ()
    return [level for level in levels if level.name is not None or level.dtype.kind == "O"]


def _check_paired(answers: object, ids: object, answered: int, named: int) -> None:
    if answered != named:
        raise InputError(f"There are {answered:,} answers and {named:,} ids.", "Give an id for each answer.")
    indexes: list[Any] = [getattr(values, "index", None) for values in (answers, ids)]
    if all(hasattr(index, "equals") for index in indexes) and not indexes[0].equals(indexes[1]):
        cause = "The answers and the ids have different indexes, and are paired by position."
        raise InputError(cause, "Take both from one table, or give the ids as a list in the answers' order.")
