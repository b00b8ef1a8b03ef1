"""Randomised response on the operating system's randomness, with exact probabilities.

Randomised response is Warner's (Randomized Response: A Survey Technique for Eliminating Evasive Answer Bias,
JASA, 1965; not consulted). Its form for k values is that of Kairouz, Oh and Viswanath (Extremal Mechanisms
for Local Differential Privacy, NeurIPS, 2014; not consulted).

Among k values, each wrong one is reported with the probability m/2^64, where m = ceil(2^64/(e^alpha + k - 1))
is computed with e^alpha rounded down. The true one gets the rest, which is at most e^alpha times that.
At alpha = 1 and k = 4, each wrong value has the probability 0.1749 and the true one 0.4754.

Guarantee: the privacy level is at most alpha, and each probability is within k/2^63 of the ideal one.
"""

import math
import os
from decimal import ROUND_FLOOR, Context
from fractions import Fraction
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

RANGE = 2**64
"""How many values one draw has: eight random bytes fill NumPy's largest integer."""


@lru_cache(maxsize=64)
def wrong_share(alpha: Fraction, values: int) -> int:
    """Return m: how many of the 2^64 equally likely draws report one given wrong value."""
    context = Context(prec=50, rounding=ROUND_FLOOR)
    level = context.divide(*min(alpha, Fraction(64)).as_integer_ratio())
    # Decimal's exp is correctly rounded, so the number before it is a lower bound. From 64 on, m is 1.
    odds = max(Fraction(context.next_minus(context.exp(level))), Fraction(1))
    return math.ceil(RANGE / (odds + values - 1))


def flip_chance(alpha: Fraction) -> Fraction:
    """Return the exact chance with which `flipped` flips a bit."""
    return Fraction(wrong_share(alpha, 2), RANGE)


def randomised(truth: NDArray[np.int64], values: int, alpha: Fraction) -> NDArray[np.int64]:
    """Return k-ary randomised response to each of these integers below `values`."""
    drawn = _words(len(truth)) // np.uint64(wrong_share(alpha, values))
    return np.where(drawn < values, drawn.astype(np.int64), truth)


def flipped(bits: NDArray[np.bool_], alpha: Fraction) -> NDArray[np.bool_]:
    """Return randomised response to each bit: it flips if a uniform 64-bit integer is below m.

    The integer's first byte nearly always settles that, so the other seven are drawn only on a tie.
    """
    head, rest = divmod(wrong_share(alpha, 2), 2**56)
    first = np.frombuffer(os.urandom(bits.size), np.uint8)
    flips = first < head
    ties = np.flatnonzero(first == head)
    flips[ties] = _words(len(ties)) >> np.uint64(8) < rest
    return bits ^ flips.reshape(bits.shape)


def unary_encoded(
    truth: NDArray[np.int64], cells: int, alpha: Fraction, own_share: Fraction
) -> NDArray[np.bool_]:
    """Return a bit for each cell: a 1 for the true one and a 0 for the rest, each by randomised response.

    The 1 is sent at the level `own_share` alpha, and each 0 at the rest of alpha. Between two answers only
    two bits change their law, one each way, so a report's odds change by the sum of the two levels at most.
    """
    if not 0 <= own_share <= 1:
        raise ValueError(f"own_share = {own_share} is no share of alpha")
    bits = flipped(np.zeros((len(truth), cells), bool), (1 - own_share) * alpha)
    bits[np.arange(len(truth)), truth] = flipped(np.ones(len(truth), bool), own_share * alpha)
    return bits


def integers(values: int, size: int) -> NDArray[np.int64]:
    """Return exactly uniform integers below `values`. A draw in the last, partial share is made again."""
    drawn = (_words(size) >> np.uint64(1)) // np.uint64(RANGE // 2 // values)
    if (again := drawn >= values).any():
        drawn[again] = integers(values, int(again.sum()))
    return drawn.astype(np.int64)


def shuffled(values: NDArray[np.int32]) -> NDArray[np.int32]:
    """Return the values in a uniformly random order."""
    return values[np.argsort(_words(len(values)))]


def uniform(size: int) -> NDArray[np.float64]:
    """Return uniform numbers in [0, 1). They only ever choose a channel's input, never its noise."""
    return (_words(size) >> np.uint64(11)) * 2.0**-53


def _words(size: int) -> NDArray[np.uint64]:
    return np.frombuffer(os.urandom(8 * size), "<u8")
