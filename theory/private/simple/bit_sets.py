"""The answers for which a user's bit is 1, as plain data. Any other answer has the bit 0."""

import math
from dataclasses import dataclass
from decimal import Decimal
from typing import TypeAlias

from theory.typeset import listed


@dataclass(frozen=True)
class LabelSet:
    labels: tuple[str, ...]

    @property
    def parts(self) -> list[str]:
        return [f"“{label}”" for label in self.labels]

    @property
    def text(self) -> str:
        return f"the answer is {listed(self.parts, 'or')}"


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
        return listed(self.parts, "or")


BitSet: TypeAlias = LabelSet | IntervalSet


def stretch(variable: str, low: float | Decimal, high: float | Decimal, form: str) -> str:
    """Write a closed interval as a condition."""
    first, last = form.format(low), form.format(high)
    if low == high:
        return f"{variable} = {first}"
    if high == math.inf:
        return f"{variable} is anything" if low == -math.inf else f"{variable} ≥ {first}"
    return f"{variable} ≤ {last}" if low == -math.inf else f"{first} ≤ {variable} ≤ {last}"
