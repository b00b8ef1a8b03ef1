"""A table of labelled rows: which of its columns are features, and where those stand in the readings.

An id that is taken for a feature leaks the label, since tables are often sorted by it, and cross-validation
does not show that. So a column that is named as an id is set aside, and one that acts as one is asked about.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from numerics.arrays import Floats, Ints
from theory.commands.labelling.bookkeeping import USUAL_NAMES
from theory.commands.labelling.true_labels import Names, TrueLabels, two_names
from theory.errors import InputError
from theory.inputs.messages import folded, quoted
from theory.inputs.tables.headings import Heading
from theory.inputs.tables.notation import any_number
from theory.inputs.tables.observations import Readings

_INDEX = re.compile(r"|Unnamed: ?\d+(\.\d+)?|level_\d+|\.\.\.\d+")
"""What pandas and R call an index."""
_ID = re.compile(r"(?i:#|index|idx|row|(.*[ _.-])?id|id[ _.-].*)|.*[a-z](Id|ID)")
_IN_ORDER = 8
"""So many different values are in order by chance once in 20,000 times."""
_COLLISIONS = 9
"""Where so many pairs of whole numbers should be equal, none is once in 8,000 times."""


@dataclass(frozen=True)
class TrainingTable:
    """The rows that have a label. `columns` says where the features stand, and `label` is a place too."""

    heading: Heading
    columns: Readings
    label: int
    x: Floats
    labels: Ints
    names: Names
    unlabelled: int

    def places_in(self, other: Heading) -> tuple[list[int], int | None]:
        """Return where another table has each feature, and the true label if it has that."""
        features, names = list(self.columns.places), self.heading.names
        if names and other.names:
            label = names[self.label]
            places = [_feature(other, names[place]) for place in features]
            if len({*places}) < len(places):
                raise InputError("One column stands for two features.", "Give each its own.", str(other.path))
            place = other.named(label) if other.has(label) else None
            return places, None if place in places else place
        if other.width == self.heading.width:
            return features, self.label
        if other.width == self.heading.width - 1:
            return [place - (place > self.label) for place in features], None
        if other.width == len(features):
            return list(range(other.width)), None
        cause = f"The table has {other.width} columns, and the training table {len(features)} features."
        raise InputError(cause, "Give both a header, or the same columns in the same order.", str(other.path))


def read_training(heading: Heading, label: int, ids: Sequence[int], settled: bool) -> TrainingTable:
    """With `settled`, the user has said that no further column needs asking about."""
    aside = [place for place in range(heading.width) if place in ids or _is_named_as_an_id(heading, place)]
    columns = heading.readings([*aside, label], settled)
    # Columns are found again by name, so no two may share one.
    for name in columns.header or ():
        heading.named(name)
    blocks = list(columns.blocks())
    cells = [cell for block in blocks for cell in block.ids[-1]]
    names = two_names(cells, heading.path)
    labels = TrueLabels(heading.path, names).signs(cells)
    x = np.vstack([block.values for block in blocks])[labels != 0]
    for column in () if settled else range(columns.d):
        if why := _why_no_feature(x[:, column], columns.header[column] if columns.header else ""):
            raise columns.question(column, why)
    return TrainingTable(heading, columns, label, x, labels[labels != 0], names, len(labels) - len(x))


def _feature(heading: Heading, name: str) -> int:
    if not heading.has(name):
        raise InputError(
            f"No column is called {quoted(name)}, which is a feature of the training table.",
            f"Add it, or give --id-column {quoted(name)} to train without it.",
            str(heading.path),
        )
    return heading.named(name)


def _is_named_as_an_id(heading: Heading, place: int) -> bool:
    """A column of fractions is no id: `Id` may be a current, and `ID` a diameter."""
    if not heading.names:
        return False
    name, values = heading.names[place], (any_number(cell, ".") for cell in heading.first_cells(place))
    return bool(_INDEX.fullmatch(name) or (_ID.fullmatch(name) and not any(v % 1 > 0 for v in values)))


def _why_no_feature(column: Floats, name: str) -> str | None:
    values = column[np.isfinite(column)]
    distinct = np.unique(values)
    if len(distinct) < 2:
        return None
    rises, falls = (values[1:] > values[:-1]).sum(), (values[1:] < values[:-1]).sum()
    # A count starts again where two tables were joined.
    if max(rises, falls) >= _IN_ORDER * (1 + min(rises, falls)) and len(distinct) >= _IN_ORDER:
        trend = "rises" if rises > falls else "falls"
        return f"could be a time or an index, which would leak the label: it {trend} from row to row"
    never_repeats = len(distinct) == len(values) and (np.floor(distinct) == distinct).all()
    if never_repeats and len(values) ** 2 / 2 > _COLLISIONS * (float(distinct[-1]) - float(distinct[0])):
        return "could be an id, which would leak the label: its whole numbers never repeat"
    if USUAL_NAMES.fullmatch(folded(name)):
        return "is named like an index, a time or a label, any of which would leak the label"
    return None
