"""The functions f of which the mean E f(L) is taken.

Each is entire and vanishes at 0, so a bound on its slope also bounds its size. Most vanish to the second
order, and that is what keeps the work from growing with d. At d = 1e100 the LLR is about ±1e-50 and its mean
2e-100, so a quadrature of L itself would need 60 digits. One of exp(-L) - 1 + L, which has the same mean
because E exp(-L) = 1, needs ten.

Guarantee: `slope(box)` bounds |f'| on every segment from 0 to a point of the box.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, repeat
from operator import mul
from typing import Any, NamedTuple

from flint import acb, acb_mat, acb_poly, arb

from theory.kernel.balls import power
from theory.kernel.intervals import ONE, ZERO, Interval


class Region(NamedTuple):
    """The complex numbers with a real part from `low` to `high`, and an imaginary part of at most `imag`."""

    low: arb
    high: arb
    imag: arb = ZERO

    @staticmethod
    def of(values: acb | arb | Interval) -> "Region":
        if isinstance(values, Interval):
            return Region(values.low, values.high)
        return Region(values.real.lower(), values.real.upper(), values.imag.abs_upper())

    @property
    def radius(self) -> arb:
        return max(-self.low, self.high) + self.imag


class Weight(ABC):
    @abstractmethod
    def sum(self, masses: Sequence[arb], ratios: Sequence[arb]) -> Any:
        """Return the sum of mass times f(ratio)."""

    @abstractmethod
    def slope(self, box: Region) -> arb: ...

    def size(self, box: Region) -> arb:
        return box.radius * self.slope(box)


@dataclass(frozen=True)
class Power(Weight):
    """x^order."""

    order: int

    def sum(self, masses: Sequence[arb], ratios: Sequence[arb]) -> arb:
        return sum((mass * power(x, self.order) for mass, x in zip(masses, ratios, strict=True)), ZERO)

    def slope(self, box: Region) -> arb:
        return self.order * power(box.radius, self.order - 1)


@dataclass(frozen=True)
class Defect(Weight):
    """1 - exp(-x). Its integral is the mass of a set under this label, less that under the other."""

    def sum(self, masses: Sequence[arb], ratios: Sequence[arb]) -> arb:
        return -sum((mass * (-x).expm1() for mass, x in zip(masses, ratios, strict=True)), ZERO)

    def slope(self, box: Region) -> arb:
        return _most(-box.low)

    def size(self, box: Region) -> arb:
        return min(box.radius.upper(), arb(2)) * self.slope(box)


@dataclass(frozen=True)
class Drift(Weight):
    """x less its `Defect`: what the mean has beyond the defect."""

    def sum(self, masses: Sequence[arb], ratios: Sequence[arb]) -> arb:
        return Power(1).sum(masses, ratios) - Defect().sum(masses, ratios)

    def slope(self, box: Region) -> arb:
        return box.radius * _most(-box.low)


@dataclass(frozen=True)
class Growth(Weight):
    """exp(rate x) - 1, less `rate` times the `Defect` of x."""

    rate: float

    def sum(self, masses: Sequence[arb], ratios: Sequence[arb]) -> arb:
        rate = arb(self.rate)
        grown = sum((mass * (rate * x).expm1() for mass, x in zip(masses, ratios, strict=True)), ZERO)
        return grown - rate * Defect().sum(masses, ratios)

    def slope(self, box: Region) -> arb:
        return _growth_slope(abs(arb(self.rate)), self.rate * (box.high if self.rate > 0 else box.low), box)


@dataclass(frozen=True)
class Waves(Weight):
    """`Growth` at `count` complex rates at once. The sums are the coefficients of a polynomial."""

    tilt: float
    step: float
    count: int

    def rates(self) -> list[acb]:
        """Return -tilt + i (j + 1/2) step, for j below `count`."""
        return [acb(-self.tilt, arb(self.step) * (j + 0.5)) for j in range(self.count)]

    def sum(self, masses: Sequence[arb], ratios: Sequence[arb]) -> acb_poly:
        # Two short tables of powers make the double sum one product of matrices, and keep the balls narrow.
        side, step = math.isqrt(self.count - 1) + 1, arb(self.step)
        first, turn = acb(-self.tilt, step / 2), acb(0, step)
        coarse, fine = [], []
        for mass, x in zip(masses, ratios, strict=True):
            *powers, leap = accumulate(repeat((turn * x).exp(), side), mul, initial=acb(1))
            fine.append(powers)
            coarse.append(list(accumulate(repeat(leap, side - 1), mul, initial=mass * (first * x).exp())))
        waves = (acb_mat(coarse).transpose() * acb_mat(fine)).entries()[: self.count]
        defect = Defect().sum(masses, ratios)
        linear = accumulate(repeat(turn * defect, self.count - 1), initial=sum(masses) + first * defect)
        return acb_poly(waves) - acb_poly(list(linear))

    def slope(self, box: Region) -> arb:
        highest = arb(self.step) * self.count
        exponent = highest * box.imag - self.tilt * box.low
        return _growth_slope(highest + self.tilt, exponent, box)


def _growth_slope(rate: arb, exponent: arb, box: Region) -> arb:
    """The slope is rate (exp(rate x) - exp(-x)). It is 0 at 0, so the second derivative bounds it too."""
    wave, fall = _most(exponent), _most(-box.low)
    return rate * min((box.radius * (rate * wave + fall)).upper(), (wave + fall).upper())


def _most(exponent: arb) -> arb:
    """Bound exp along a segment on which the exponent runs linearly from 0."""
    return exponent.upper().exp().max(ONE)
