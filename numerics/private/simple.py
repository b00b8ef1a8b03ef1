"""A private test of one bit from each user, and two simulations of it.

Each user holds one bit, whether their value lies in a given set, and sends it by randomised response.
`simulate_users` draws every value and every flip. `simulate_counts` draws only how many users fall in each
case, which has the same law at a cost that does not grow with n.

The test is that of Berrett's slides (Hypothesis testing under local differential privacy, 2022). Let three
users all hold a 0, and flip it one time in four. A test that rejects on two or more ones then does so with
the chance 10/64.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from numerics.arrays import Bools, Floats
from numerics.chunks import run_chunks
from numerics.estimates import Tally
from numerics.private.response import RandomisedResponse
from numerics.sampling import Sampler

Source: TypeAlias = Callable[[np.random.Generator, tuple[int, ...]], Bools]
"""Draws users' values, and returns their bits."""

MOST_USERS = 10**15
"""Beyond this a float no longer holds every count."""
_CHUNK = 2**18
"""Draws in one task: 2 MB of floats. Each chunk has its own random stream, so another size gives other draws.
"""


@dataclass(frozen=True)
class CountingTest:
    """Rejects p0 when more than `cutoff` of the `users` report 1."""

    channel: RandomisedResponse
    users: int
    cutoff: int

    def rejects(self, reports: Bools) -> Bools:
        """Decide on reports whose last axis is the users."""
        return np.count_nonzero(reports, axis=-1) > self.cutoff


@dataclass(frozen=True)
class Contamination:
    """Each user is, with probability `epsilon`, an outlier whose bit is 1 with probability `ones`."""

    epsilon: float
    ones: float


def cell_source(probabilities: Floats, bits: Bools) -> Source:
    """Draw cells with these probabilities; `bits` is the bit of each cell."""
    cumulative = np.cumsum(probabilities)
    edges = cumulative[:-1] / cumulative[-1]
    return lambda rng, shape: bits[np.searchsorted(edges, rng.random(shape), side="right")]


def density_source(sampler: Sampler, ends: Floats) -> Source:
    """Draw from a density. The bit is 0 within the intervals whose centred `ends` are given, ascending."""
    return lambda rng, shape: np.searchsorted(ends, sampler.draw(rng, shape)) % 2 == 0


def simulate_users(
    test: CountingTest, source: Source, outliers: Contamination, *, trials: int, seed: int, name: str
) -> Tally:
    """Count the rejections, running the mechanism for each user."""

    def rejections(rng: np.random.Generator, size: int) -> int:
        shape = (size, test.users)
        bits = source(rng, shape)
        if outliers.epsilon:
            replaced = rng.random(shape) < outliers.epsilon
            bits[replaced] = rng.random(np.count_nonzero(replaced)) < outliers.ones
        return int(np.count_nonzero(test.rejects(test.channel.respond(rng, bits))))

    chunk = max(_CHUNK // test.users, 1)
    return Tally(sum(run_chunks(rejections, seed=seed, name=name, trials=trials, chunk=chunk)), trials)


def simulate_counts(
    test: CountingTest, share: float, outliers: Contamination, *, trials: int, seed: int, name: str
) -> Tally:
    """Count the rejections, when an honest user's bit is 1 with probability `share`."""

    def rejections(rng: np.random.Generator, size: int) -> int:
        replaced = rng.binomial(test.users, outliers.epsilon, size)
        ones = rng.binomial(test.users - replaced, share) + rng.binomial(replaced, outliers.ones)
        return int(np.count_nonzero(test.channel.count(rng, ones, test.users) > test.cutoff))

    return Tally(sum(run_chunks(rejections, seed=seed, name=name, trials=trials, chunk=_CHUNK)), trials)
