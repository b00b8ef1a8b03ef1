"""The chance that a short sum is under a limit, by rounding each term to a grid.

This serves where atoms keep the transform from falling. L is clipped to two levels and rounded up to a grid
between them, which gives a stochastically larger law, and down, which gives a smaller one. The law of a sum
of n is the n-th power of a polynomial, taken here in integers. Each term moves by a step at most, so with
1,000 steps and n = 10 the two chances differ by about 0.002, apart from any atom at the limit.

Guarantee: the interval holds the chance, with the stated part of a tie.
"""

import math
from itertools import accumulate, pairwise

from flint import arb, ctx, fmpz_poly

from theory.kernel.balls import exact, magnitude
from theory.kernel.intervals import ONE, ZERO, Interval
from theory.l0.enclosures.sum_law import PROBABILITY
from theory.l0.enclosures.summands import Summand

ACCURACY = 2.0**-20
"""Of the chances, for all but the rounding to the grid."""
RAREST = 1e-25
"""The grid's masses are differences from 1, and the normalising constant has about 30 digits."""


class Grid:
    """So many `steps` between a summand's levels, for sums of up to d terms and chances up to `size`."""

    def __init__(self, summand: Summand, steps: int, d: int, size: arb) -> None:
        self._lower, self._step = summand.lower, (summand.upper - summand.lower) / steps
        self._bits, tolerance = 40 - magnitude(size), (size * ACCURACY / d).max(arb(RAREST))
        levels = (self._lower + j * self._step for j in range(steps + 1))
        self._tails = [summand.law.tail(level, tolerance) for level in levels]

    def place(self, total: arb, n: int) -> arb:
        """Return the sum of n terms' places on the grid, if their values sum to `total`."""
        return (total - n * self._lower) / self._step

    def chance(self, n: int, place: arb, tie: float, removed: arb = ZERO) -> Interval:
        """Bound the chance that n places sum to less than `place`, once the top mass `removed` is gone."""
        if not place.is_finite():
            return PROBABILITY
        tails = [Interval.of((tail - removed) / (1 - removed)) & PROBABILITY for tail in self._tails]
        raised = [max(tail.high, ZERO) for tail in tails[:-1]]
        lowered = [min(tail.low, ONE) for tail in tails[1:]]
        with ctx.extraprec(self._bits):
            under = self._chances(raised, n, place.lower(), tie)[0]
            return Interval(under, 1 - self._chances(lowered, n, place.upper(), tie)[1])

    def _chances(self, at_least: list[arb], n: int, place: arb, tie: float) -> tuple[arb, arb]:
        """Return lower bounds on the chance of an error and of none, for one rounding."""
        falling = [exact(chance) for chance in accumulate([ONE, *at_least, ZERO], min)]
        masses = _power([int((a - b) * 2**self._bits) for a, b in pairwise(falling)], n, self._bits)
        below, through = (
            min(max(end, 0), masses.length())
            for end in (math.ceil(exact(place)), math.floor(exact(place)) + 1)
        )
        parts = (
            masses.truncate(below),
            masses.truncate(through).right_shift(below),
            masses.right_shift(through),
        )
        under, at, over = (arb(part(1)) / arb(2) ** self._bits for part in parts)
        return under + tie * at, over + (1 - tie) * at


def _power(masses: list[int], n: int, bits: int) -> fmpz_poly:
    """Return the law of a sum of n, in units of 2^-bits. Every mass is rounded down."""
    law = total = fmpz_poly(masses)
    for digit in f"{n:b}"[1:]:
        total = total * total // 2**bits
        if digit == "1":
            total = total * law // 2**bits
    return total
