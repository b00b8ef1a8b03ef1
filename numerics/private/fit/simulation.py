"""How often a test rejects, by simulation.

All the surveys of one experiment rank their statistic among the same null draws. Their rejections are then
independent only given those draws, whose threshold is itself a little off. `Rejections.interval` allows for
both sources of error, and so covers the rejection rate of the test with its exact threshold.

The threshold is bracketed by order statistics, as any quantile can be (David and Nagaraja, Order Statistics,
2003; not consulted). At the level 0.05, 1,000 of 20,000 null draws lie beyond the exact threshold, give or
take 31. So the level in effect is off by about 0.0015, however many surveys are run.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import bdtrik

from numerics.arrays import Floats, Ints
from numerics.chunks import run_chunks
from numerics.estimates import CONFIDENCE, Estimate, OutOfReach, Tally
from numerics.private.fit.procedures import BLOCK, Null, Procedure
from numerics.private.fit.reproducible import FrozenGenerator, on_grid

MOST_USERS = 10**14
"""Beyond this, rounding distorts the binomial and gamma generators."""
MOST_NULL_TOTALS = 10**8
"""Cells times draws in one null sample: some seconds of work, and a report has many such samples."""

_STEPS = 500
"""P-values are counted in steps of 0.2% of the level, which is finer than the threshold's own error."""
_MULTIPLES = np.arange(4 * _STEPS + 1) / _STEPS
"""Up to four times the level, which covers that error even with only 20 null draws beyond the threshold."""


@dataclass(frozen=True, eq=False)
class Rejections:
    """`at_most[i]` of the p-values were at most i/500 times the level.

    The level is shared by `parts` statistics, which were ranked among `draws` null draws, or none.
    """

    at_most: Ints
    trials: int
    level: float
    parts: int
    draws: int

    @property
    def rate(self) -> float:
        return int(self.at_most[_STEPS]) / self.trials

    def distribution(self) -> tuple[Floats, Floats]:
        """Return levels from 0 to four times the test's, and the share of p-values at or below each."""
        return self.level * _MULTIPLES, self.at_most / self.trials

    def interval(self, confidence: float = CONFIDENCE) -> Estimate:
        if not self.draws:
            return Tally(int(self.at_most[_STEPS]), self.trials).interval(confidence)
        # The number of null draws beyond the exact threshold is binomial, and so lies between these ranks.
        risk, share = (1 - confidence) / 2, self.level / self.parts
        fewest, most = (float(bdtrik(q, self.draws, share)) for q in (risk / 2, 1 - risk / 2))
        unit = share * (self.draws + 1) / _STEPS
        low, high = math.floor(fewest / unit), math.ceil((most + 2) / unit)
        lower = Tally(int(self.at_most[low]), self.trials).interval(1 - risk).lower
        hits = int(self.at_most[high]) if high < len(self.at_most) else self.trials
        return Estimate(self.rate, lower, Tally(hits, self.trials).interval(1 - risk).upper)


@dataclass(frozen=True, eq=False)
class Experiment:
    """One test with a given number of users, ready to be run against any distribution.

    A `pilot` makes the same draws of totals on every version of NumPy.
    """

    test: Procedure
    users: int
    level: float
    null: Null
    seed: int
    name: str
    pilot: bool

    @classmethod
    def prepare(
        cls,
        test: Procedure,
        users: int,
        level: float,
        draws: int,
        seed: int,
        name: str,
        *,
        pilot: bool = False,
    ) -> "Experiment":
        """Draw the null sample: about `draws`, or more if the level needs it. Raises `OutOfReach`."""
        if users > MOST_USERS:
            raise OutOfReach("more than 1e14 users are beyond the random number generators")
        null = Null(np.empty(0), np.empty(0))
        if test.null_cost:
            # With a whole number of draws beyond the threshold, none of the level is rounded away.
            beyond = max(round(draws * level / test.parts), 20)
            draws = math.ceil(beyond * test.parts / level) - 1
            if draws * test.null_cost > MOST_NULL_TOTALS:
                raise OutOfReach(f"a Monte Carlo p-value as small as {level:g} takes too many null draws")
            parts = run_chunks(
                lambda rng, size: test.null(FrozenGenerator(rng) if pilot else rng, users, size),
                seed=seed,
                name=f"{name} null",
                trials=draws,
                chunk=max(BLOCK // test.null_cost, 1),
            )
            null = Null.joined(parts)
        return cls(test, users, level, null, seed, name, pilot)

    def rejections(self, p: Floats, trials: int, name: str, *, user_by_user: bool = False) -> Rejections:
        """Run `trials` surveys of users drawn from p: by their totals, or making every user's report."""
        work = partial(self._one_by_one if user_by_user else self._by_totals, p)
        chunk = max(self.test.block // self.users, 25) if user_by_user else self.test.block
        counts = run_chunks(work, seed=self.seed, name=f"{self.name} {name}", trials=trials, chunk=chunk)
        at_most = sum(counts, np.zeros(1, np.int64))
        return Rejections(at_most, trials, self.level, self.test.parts, self.null.draws)

    def _by_totals(self, p: Floats, rng: np.random.Generator, trials: int) -> Ints:
        if self.pilot:
            rng, p = FrozenGenerator(rng), on_grid(p, self.test.p0)
        return self._count(self.test.draw(rng, p, self.users, trials, self.null))

    def _one_by_one(self, p: Floats, rng: np.random.Generator, trials: int) -> Ints:
        surveys = rng.choice(len(p), (trials, self.users), p=p)
        return self._count(np.array([self.test.run(rng, values, self.null) for values in surveys]))

    def _count(self, p_values: Floats) -> Ints:
        return np.searchsorted(np.sort(p_values), self.level * _MULTIPLES, side="right")
