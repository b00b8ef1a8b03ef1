"""The labels under a figure's x axis: numbers, or the names of its categories, set so that none overlap."""

import math
import textwrap
from collections.abc import Callable
from typing import NamedTuple, Self

from reports.plots.scales import Scale
from reports.record import Frame
from reports.text import printable

_LETTER = 0.58
"""The mean width of a letter, as a share of the size of its type."""
_ENLARGED = 1.6
"""A narrow page enlarges labels of the usual size up to so much, and leaves any other size alone."""
_LINES = 4
"""Of a wrapped name. One that needs more is turned instead."""
_LONGEST = 24
"""Letters of a name that is turned. A longer one loses its middle, since names often differ at an end."""


class Names(NamedTuple):
    """`size` is that of the type, in points. `upright` labels are turned to run up the page."""

    places: list[float]
    labels: list[str]
    size: float
    upright: bool = False

    @classmethod
    def of(
        cls, frame: Frame, x: Scale, width: float, size: float, lettered: Callable[[str], str] = printable
    ) -> Self:
        """Label an axis of `width` points. Crowded names are wrapped, or turned, shrunk and thinned."""
        named = [(at, name) for at, name in enumerate(frame.categories, 1) if x.low <= at <= x.high]
        if x.log or not named:
            return cls(*x.ticks(), size)
        places, labels = [float(at) for at, _ in named], [lettered(name) for _, name in named]
        room = width / (x.high - x.low)
        if _ENLARGED * size * _LETTER * max(map(len, labels)) <= room:
            return cls(places, labels, size)
        size *= 0.95
        for smaller in (size, 0.85 * size):
            letters = max(int(room / (_LETTER * smaller)) - 1, 1)
            wrapped = [textwrap.wrap(label, letters, break_long_words=False) for label in labels]
            if all(len(lines) <= _LINES and all(len(line) <= letters for line in lines) for lines in wrapped):
                return cls(places, ["\n".join(lines) for lines in wrapped], smaller)
        size = min(size, max(room / 1.1, 0.55 * size))
        step = math.ceil(1.05 * size / room)
        return cls(places[::step], [*map(_shortened, labels[::step])], size, upright=True)

    @property
    def overhang(self) -> int:
        """Points that the labels need below one line of text."""
        ems = (1.1 * _LETTER * len(name) if self.upright else 1.25 * name.count("\n") for name in self.labels)
        return math.ceil(self.size * max(ems, default=0))


def _shortened(name: str) -> str:
    half = _LONGEST // 2
    return name if len(name) <= _LONGEST else f"{name[:half]}…{name[1 - half :]}"
