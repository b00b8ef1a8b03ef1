"""The answers for which a user's bit is 1, as plain data. Any other answer has the bit 0."""

import math
from dataclasses import dataclass
from decimal import Decimal
from typing import TypeAlias

from theory.typeset import listed

MOST_NAMED = 12
"""More labels or intervals would swamp a sentence."""


@dataclass(frozen=True)
class LabelSet:
    labels: tuple[str, ...]

    @property
    def parts(self) -> list[str]:
        return [f"“{label}”" for label in self.labels]

    @property
    def text(self) -> str:
        return f"the answer is {_either(self.parts)}"


@dataclass(frozen=True)
class IntervalSet:
    """Closed intervals, ascending and apart, whose outer ends may be infinite; or the `integers` in them."""

    intervals: tuple[tuple[Decimal, Decimal], ...]
    integers: bool

    @property
    def parts(self) -> list[str]:
        return [stretch("j" if self.integers else "z", *ends, "{:f}") for ends in self.intervals]

    @property
    def text(self) -> str:
        return _either(self.parts)


BitSet: TypeAlias = LabelSet | IntervalSet


def _either(parts: list[str]) -> str:
    more = len(parts) - MOST_NAMED
    return listed([*parts[:MOST_NAMED], f"one of {more:,} more"] if more > 1 else parts, "or")


def stretch(variable: str, low: float | Decimal, high: float | Decimal, form: str) -> str:
    """Write a closed interval as a condition."""
    first, last = form.format(low), form.format(high)
    if low == high:
        return f"{variable} = {first}"
    if high == math.inf:
        return f"{variable} is anything" if low == -math.inf else f"{variable} ≥ {first}"
    return f"{variable} ≤ {last}" if low == -math.inf else f"{first} ≤ {variable} ≤ {last}"
