"""Where a density keeps its mass: what a sampler or a quadrature must know so as to lose no mode."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from flint import arb

OCTAVES = 1000


@dataclass(frozen=True)
class Landscape:
    """The shape of a density.

    turns:     maximum, minimum, ..., maximum, ascending; a kink or an end of the support may be one
    mode:      the highest of them
    width:     the distance from the mode at which psi has fallen by 1, or met a minimum, on both sides
    complete:  whether it is proved that the density rises and falls nowhere else, beyond the last digit
    """

    turns: tuple[Fraction, ...]
    mode: Fraction
    width: float
    complete: bool


def fall_width(fall: Callable[[arb], arb], minima: list[arb]) -> float:
    """Return the width, given psi(mode + s) - psi(mode) and the offsets of the minima from the mode."""

    def has_fallen(s: arb) -> bool:
        return any(0 < minimum / s <= 1 for minimum in minima) or not fall(s) > -1

    low, high = float(-OCTAVES), float(OCTAVES)
    while high - low > 0.05:
        middle = (low + high) / 2
        distance = arb(2**middle)
        low, high = (low, middle) if has_fallen(distance) and has_fallen(-distance) else (middle, high)
    return 2**high
