"""Columns that keep the books and hold no readings: a time, an index, a run number, the true labels.

Such a column departs from the model, but so does a broken sensor, which the budget is there for. What tells
them apart is a pattern over the whole file: a sensor sticks, dies, drifts or goes wild, and does not count
upwards or send only whole numbers. A column with such a pattern is asked about, and never set aside.
"""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from numerics.arrays import Bools, Floats
from theory.inputs.messages import folded
from theory.inputs.tables.observations import Readings

_ENOUGH = 12
"""So many readings are in order under once in 100,000 times, whatever the order of the labels."""
_FEW = 3
"""The fewest rows that show a pattern, and then only at the table's edge, where such columns are put."""
_COINCIDENCE = 1e-4
"""A pattern that noise shows more often than this, in some column, is no reason to ask."""
_CODES = 10
"""Labels and other codes lie from -1 to this."""
_IDS = 2.0**64
"""Ids and counts lie below this. Larger floats are whole only for lack of digits."""
USUAL_NAMES = re.compile(
    r"#|unnamed: ?\d+|(\w+[ _])?(id|index|label)|idx|row|no\.?|nr\.?|class|target|time|timestamp|date|name"
    r"|notes?|comments?|remarks?"
)
"""These count only where the values cannot tell: in a short file, or in a column that never changes."""


@dataclass(frozen=True)
class Pattern:
    """What a column does over the rows.

    corrupted:  the share of it that is shown not to be the model's
    numbers:    how many of its cells are numbers
    whole:      whether all of those are whole
    """

    column: int
    corrupted: float
    numbers: int
    rises: int
    falls: int
    whole: bool
    least: float
    greatest: float

    @property
    def changes(self) -> int:
        return self.rises + self.falls

    @property
    def against_trend(self) -> int:
        return min(self.rises, self.falls)


class Patterns:
    """Follows the columns a block at a time, and drops those that have shown themselves to be noise."""

    def __init__(self, readings: Readings) -> None:
        self._readings, self._rows, d = readings, 0, readings.d
        self._first = np.empty((0, d))
        self._followed = np.arange(d)
        self._numbers, self._rises, self._falls = np.zeros((3, d), dtype=np.int64)
        self._whole = np.ones(d, dtype=bool)
        self._least, self._greatest, self._last = np.full((3, d), np.nan)

    def add(self, x: Floats) -> None:
        if len(self._first) < _ENOUGH:
            self._first = np.vstack([self._first, x[: _ENOUGH - len(self._first)]])
        self._rows += len(x)
        at = self._followed
        self._numbers[at] += np.isfinite(x[:, at]).sum(axis=0)
        values = _carried_forward(np.vstack([self._last[at], x[:, at]]))
        self._rises[at] += (values[1:] > values[:-1]).sum(axis=0)
        self._falls[at] += (values[1:] < values[:-1]).sum(axis=0)
        self._whole[at] &= ~_is_fraction(values).any(axis=0)
        self._least[at] = np.fmin(self._least[at], np.fmin.reduce(values))
        self._greatest[at] = np.fmax(self._greatest[at], np.fmax.reduce(values))
        self._last[at] = values[-1]
        rises, falls = self._rises[at], self._falls[at]
        aimless = np.minimum(rises, falls) > _ENOUGH + (rises + falls) / 4
        self._followed = at[(self._whole[at] & (self._least[at] >= -1)) | ~aimless]

    def suspect(self, corrupted: Floats) -> tuple[int, str] | None:
        """Return the first column to ask about, and why, given the share of each that is not the model's."""
        # Where the model is wrong for all columns alike, that says nothing about any one of them.
        corrupted = np.where(corrupted > 2 * np.quantile(corrupted, 1 / 2, method="lower"), corrupted, 0)
        fields = corrupted, self._numbers, self._rises, self._falls, self._whole, self._least, self._greatest
        at = self._followed
        for pattern in map(Pattern, at.tolist(), *(field[at].tolist() for field in fields)):
            if why := self._why(pattern):
                return pattern.column, why
        return None

    def _why(self, pattern: Pattern) -> str | None:
        if self._keeps_time(pattern):
            trend = "rises" if pattern.rises > pattern.falls else "falls"
            how = "nearly always" if pattern.against_trend else "only"
            return f"could be a time, an index or a run number: it {how} {trend}, {_between(pattern)}"
        if self._holds_codes(pattern):
            return f"could be an index or a label: it holds only whole numbers, {_between(pattern)}"
        header = self._readings.header
        shows_nothing = self._rows < _ENOUGH or not pattern.changes
        if shows_nothing and header and USUAL_NAMES.fullmatch(folded(header[pattern.column])):
            return "is named like an index or a note, and its values do not show that it is a sensor"
        return None

    def _keeps_time(self, pattern: Pattern) -> bool:
        unlike = pattern.corrupted > 0 and 2 * pattern.numbers > self._rows
        if pattern.against_trend:
            # A clock may start again with each run. Noise rises about as often as it falls.
            return unlike and pattern.changes >= max(2 * _ENOUGH, 5 * pattern.against_trend)
        if pattern.changes >= _ENOUGH - 1:
            return True
        # One change is a sensor that fails, and a few wild readings are in order by chance.
        if unlike and pattern.changes > 1 and 2 * pattern.numbers > _ENOUGH:
            return True
        return pattern.column == 0 and 0 < pattern.rises == self._rows - 1 and self._starts_like_a_clock()

    def _starts_like_a_clock(self) -> bool:
        """Whether the rising first column of a short file takes equal steps, or is far beyond the others."""
        times, others = self._first[:, 0], abs(self._first[:, 1:])
        after_an_id = self._readings.places[0] > 0
        if len(times) < _FEW + after_an_id:
            return not after_an_id and times[0] >= 0 and times[0] + 1 == times[1] == round(times[1])
        steps, others = np.diff(times / 2), others[np.isfinite(others)]
        far = others.size and times[0] >= 0 and times[-1] / 20 > np.quantile(others, 0.75, method="lower")
        return bool(far or np.ptp(steps) <= 1e-3 * steps[0])

    def _holds_codes(self, pattern: Pattern) -> bool:
        if not (pattern.whole and pattern.changes and pattern.least >= -1 and pattern.greatest < _IDS):
            return False
        if pattern.corrupted > 1 / 2 and pattern.greatest <= _CODES and pattern.numbers >= _ENOUGH:
            return True
        d, chance = self._readings.d, self._chance_of_whole
        at_an_edge = pattern.column in (0, d - 1) and pattern.numbers >= _FEW and chance <= 1 / 4
        # In a short file, a single change is as likely to be a stuck sensor's.
        telling = pattern.changes > 1 or pattern.numbers >= _ENOUGH
        return at_an_edge or (telling and d * chance**pattern.numbers <= _COINCIDENCE)

    @cached_property
    def _chance_of_whole(self) -> float:
        """How often a reading is a whole number, by Laplace's rule on the columns that hold fractions."""
        fractions = _is_fraction(self._first).sum()
        # So few fractions may be corrupted readings. There are more even if half the columns keep the books.
        if 3 * fractions <= np.isfinite(self._first).sum():
            return 1.0
        return float(1 - (fractions + 1) / (np.isfinite(self._first[:, ~self._whole]).sum() + 2))


def _carried_forward(x: Floats) -> Floats:
    """Return the rows with each cell that is no number replaced by the last number above it, or by NaN."""
    known = np.isfinite(x)
    if known.all():
        return x
    above = np.maximum.accumulate(np.where(known, np.arange(len(x))[:, None], 0), axis=0)
    return np.take_along_axis(x, above, axis=0)


def _is_fraction(x: Floats) -> Bools:
    return np.floor(x) < x


def _between(pattern: Pattern) -> str:
    return f"between {pattern.least:.12g} and {pattern.greatest:.12g}"
