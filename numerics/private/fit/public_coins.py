"""A one-round test with public coins, whose users grow only in proportion to the number of cells.

A fair coin for each cell picks a *half* of the cells, and there are `GROUPS` such halves. Each user joins a
group at random, and says by randomised response whether their cell is in its half. Let s hold +1 on a half
and -1 off it. Whatever the change p - p0 is, (s . change)^2 has the mean |change|^2 over the coins, so a few
halves see as much of it as all the cells do, with far less noise.

Guarantees: the level holds for any number of users and *whatever the coins are*. The power holds against each
p *on average over the coins*. No more can be had: a few halves are blind to some change, once that is chosen
with the coins in hand, and halves enough to see every change need more users than unary encoding.

The idea is that of Acharya, Canonne, Freitag and Tyagi (Test without trust, 2019), and the bound on a
binomial tail is Zubkov and Serov's (Theory of Probability and Its Applications, 2013); neither was consulted.
For p - p0 = (-0.1, 0.1), half of the sign vectors see 0 and half see ±0.2. The mean square is 0.02, which is
the squared distance.
"""

import hashlib

import numpy as np
from scipy.special import chdtrc, xlog1py

from numerics.arrays import Bools, Floats, Ints
from numerics.private.response import RandomisedResponse

GROUPS = 12
"""One half may miss a change, and each one more takes users from the rest. For any power from 0.8 to 0.99,
this many need at most a tenth more users than the best number.
"""
MOST_POWER = 0.99
"""All the halves miss a change of two cells once in 2^GROUPS draws, so no users give a power close to 1."""


def toss(seed: int, cells: int) -> Bools:
    """Return a survey's coins: a row for each group, true on its half. They depend on no library."""
    size = GROUPS * cells
    drawn = hashlib.shake_256(f"public coins {seed} {cells}".encode()).digest(size)
    return (np.frombuffer(drawn, np.uint8) % 2 == 1).reshape(GROUPS, cells)


def chances(coins: Bools, p: Floats, bit: RandomisedResponse) -> Floats:
    """Return each group's chances of reporting 0 and 1, on a new last axis."""
    # Whole multiples of 2^-52 add up exactly, in whatever order the processor takes them.
    inside = np.clip(coins @ np.round(p * 2.0**52) / 2.0**52, 0, 1)
    return bit.mean(np.stack((1 - inside, inside), axis=-1))


def deviances(counts: Ints, null: Floats) -> Floats:
    """Return the deviance of each group's counts of 0 and 1, after moving one report towards the `null`.

    Under the null it is stochastically no larger than a chi-square of one degree of freedom, at any size:
    P(Bin(n, q) <= k) is at most the normal tail at the signed root of the deviance of k + 1.
    """
    expected = counts.sum(axis=-1, keepdims=True) * null
    excess = counts - expected
    excess = np.sign(excess) * np.maximum(np.abs(excess) - 1, 0)
    relative = np.divide(excess, expected, out=np.zeros_like(excess), where=excess != 0)
    return 2 * np.maximum(np.sum(xlog1py(expected + excess, relative) - excess, axis=-1), 0)


def p_values(counts: Ints, null: Floats) -> Floats:
    """Return the p-value of the groups' counts. Given the groups' sizes, these are independent binomials."""
    return chdtrc(counts.shape[-2], deviances(counts, null).sum(axis=-1))
