"""The labels under a figure's x axis: numbers, or the names of its categories, set so that none overlap."""

import math
from collections.abc import Callable
from typing import NamedTuple, Self

from reports.plots.scales import Scale
from reports.record import Frame
from reports.text import printable

_LETTER = 0.58
"""The mean width of a letter, as a share of the size of its type."""
_LONGEST = 24
"""Letters of a name. A longer one loses its middle, since names often differ only at one end."""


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
        """Label an axis of `width` points. Names that lack room are turned, then smaller, then thinned."""
        named = [(at, name) for at, name in enumerate(frame.categories, 1) if x.low <= at <= x.high]
        if x.log or not named:
            return cls(*x.ticks(), size)
        places, labels = [float(at) for at, _ in named], [_shortened(lettered(name)) for _, name in named]
        room = width / (x.high - x.low)
        if (fitting := room / (_LETTER * (max(map(len, labels)) + 1))) >= 0.8 * size:
            return cls(places, labels, min(size, fitting))
        size = min(size, max(room / 1.1, 0.55 * size))
        step = math.ceil(1.05 * size / room)
        return cls(places[::step], labels[::step], size, upright=True)

    @property
    def overhang(self) -> int:
        """Points that the labels need below one line of text."""
        return self.upright * math.ceil(1.1 * _LETTER * self.size * max(map(len, self.labels), default=0))


def _shortened(name: str) -> str:
    half = _LONGEST // 2
    return name if len(name) <= _LONGEST else f"{name[:half]}…{name[1 - half :]}"
