"""Whether measurements were rounded so coarsely that a true density would be rejected too often.

A recorded value stands for the stretch between the midpoints to its neighbours. Where an edge cuts that
stretch, all who gave the value fall on one side. With heights in whole centimetres, "182 or more" holds
everyone from 181.5 on, and so 7.5% of N(170, 8²) in place of 6.7%.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable

import numpy as np

from theory.inputs.tables.notation import any_number
from theory.surveys.protocol import BitProtocol, FitProtocol, bounds

ROUNDED = (
    "The answers look rounded, and rounding to the nearest moves so many across an edge that the test's "
    "errors may be larger than planned. Record more digits, or plan for the rounded values: by a table or a "
    "pmf, or in a test of fit by `edges` halfway between them."
)
_MOST_VALUES = 2**16
"""So many different answers are fine enough for any survey, and counting more would take memory."""
_HARMLESS = 0.25
"""A count that is off by this many deviations raises a one-sided level of 0.05 to 0.08."""


class Recorded:
    """Counts how often each answer is given to a protocol about a density."""

    def __init__(self, protocol: FitProtocol | BitProtocol) -> None:
        self._protocol = protocol
        self._counts: Counter[str] | None = Counter() if protocol.is_of_a_density else None

    def add(self, answers: Iterable[str]) -> None:
        if self._counts is not None:
            self._counts.update(answers)
            if len(self._counts) > _MOST_VALUES:
                self._counts = None

    def is_too_coarse(self, cell: Callable[[str], int], decimal: str) -> bool:
        """Whether rounding moves a count by much, beside its noise. `cell` is negative for no answer."""
        protocol, counts = self._protocol, self._counts
        if counts is None or len(counts) > counts.total() / 2:
            return False
        people: Counter[float] = Counter()
        found = np.zeros(protocol.cells)
        for answer, count in counts.items():
            if cell(answer) >= 0 and math.isfinite(number := any_number(answer, decimal)):
                people[number] += count
                found[cell(answer)] += count
        if len(people) < 2:
            return False
        values, times = np.array(sorted(people.items())).T
        stretches = np.r_[values[0], values[:-1] / 2 + values[1:] / 2, values[-1]]
        ends = protocol.edges if isinstance(protocol, FitProtocol) else list(map(bounds, protocol.intervals))
        unrounded = np.diff(np.interp(ends, stretches, np.r_[0, times.cumsum()]))
        moved = unrounded - found[:-1] if isinstance(protocol, FitProtocol) else unrounded.sum() - found[1]
        # The deviation of a count of fair bits, once their flips are undone.
        deviation = math.sqrt(counts.total()) / 2 / math.tanh(protocol.alpha / 2)
        return bool(np.abs(moved).max() > _HARMLESS * deviation)
