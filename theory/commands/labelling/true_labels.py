"""A column of true labels, as people type them: 1 is 1.0 and TRUE, and `Yes` is `yes`."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from numerics.arrays import Ints
from theory.errors import InputError
from theory.inputs.messages import first_few, folded, quoted
from theory.inputs.tables.layout import MISSING
from theory.inputs.tables.notation import any_number
from theory.inputs.tables.observations import TRUTH_VALUES

Names: TypeAlias = tuple[str, str]
"""What the labels -1 and +1 are called."""
SIGNS: Names = ("-1", "1")

_UNKNOWN = MISSING - {"none", "-"}
"""Those two are as likely to be a label, beside `leak` or `+`."""
_LISTED = 4
"""Enough to show a typing error, or that the column is the wrong one."""


class TrueLabels:
    """Turns cells into signs. Without `names`, +1 is written 1, and -1 is written -1 or 0 throughout."""

    def __init__(self, path: Path, names: Names | None = None) -> None:
        self._path, self._names = path, names
        self._signs = {_meaning(names[0]): -1, _meaning(names[1]): 1} if names else {_meaning("1"): 1}

    def signs(self, cells: Sequence[str]) -> Ints:
        """Return ±1 for each cell, or 0 where the label is not known."""
        signs = {cell: self._sign(cell) for cell in dict.fromkeys(cells)}
        return np.array([signs[cell] for cell in cells], dtype=np.int64)

    def _sign(self, cell: str) -> int:
        meaning = _meaning(cell)
        if meaning is None:
            return 0
        if len(self._signs) == 1 and meaning in (-1, 0):
            self._signs[meaning] = -1
        if meaning in self._signs:
            return self._signs[meaning]
        if self._names:
            remedy = f"Write {' or '.join(map(quoted, self._names))}, as in the training table"
        else:
            remedy = "Write 1 for the shift +mu, and either -1 or 0 throughout for -mu"
        cause = f"The column of true labels holds {quoted(cell)}."
        raise InputError(cause, f"{remedy}, and nothing where the label is not known.", str(self._path))


def two_names(cells: Iterable[str], path: Path) -> Names:
    """Return the two labels as they are first written, sorted as scikit-learn sorts them."""
    found: dict[float | str, str] = {}
    for cell in dict.fromkeys(cells):
        if (meaning := _meaning(cell)) is not None:
            found.setdefault(meaning, cell)
    if len(found) != 2:
        listed = first_few([*map(quoted, found.values())], _LISTED)
        cause = f"Two labels are needed, and the column has {len(found):,}{': ' * bool(found)}{listed}."
        raise InputError(cause, "Check --label-column, and how the labels are spelled.", str(path))
    numbers = all(isinstance(meaning, float) for meaning in found)
    first, second = (found[meaning] for meaning in sorted(found)) if numbers else sorted(found.values())
    return first, second


def _meaning(cell: str) -> float | str | None:
    text = folded(cell)
    if text in _UNKNOWN:
        return None
    number = any_number(TRUTH_VALUES.get(text, text), ".")
    return text if math.isnan(number) else number
