"""The tests of fit, from the totals of the reports to a p-value.

    laplace               the slides' S_B and T_B on Laplace reports; every user serves both
    interactive-laplace   the slides' D_B and T_B; T_B comes from the first round
    unary                 S_B on unary encoding
    optimised-unary       the same, with the two flip probabilities that suit p0
    interactive-unary     D_B after a first round of unary encoding
    k-ary                 Zelterman's form of the chi-square statistic, on k-ary randomised response
    public-coins          one bit from each user, about one of a few random halves of the cells

All but the first two treat everything outside B as one more cell, and so need no T_B.

Guarantee: P(p-value <= level) <= level under p0, for any number of users. That of D_B is a binomial tail, and
that of public coins rests on a bound for such tails. The others rank the statistic among exact draws from its
null law, and two are combined by Bonferroni.

The slides are Berrett's slides (Hypothesis testing under local differential privacy, 2022). The ranking is
the Monte Carlo test of Dwass (Annals of Mathematical Statistics, 1957; not consulted). If 9 of 999 null draws
are at least the observed statistic, the p-value is (1 + 9)/(1 + 999) = 0.01.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np

from numerics.arrays import Bools, Floats, Ints
from numerics.estimates import Estimate
from numerics.private.channels import KAry, Laplace, Totals, Unary, best_own_share, debiased
from numerics.private.fit import public_coins, statistics
from numerics.private.response import RandomisedResponse

Channel: TypeAlias = Laplace | Unary | KAry

METHODS = (
    "laplace",
    "unary",
    "k-ary",
    "interactive-laplace",
    "interactive-unary",
    "optimised-unary",
    "public-coins",
)
BLOCK = 2**17
"""How many totals are drawn at a time: 1 MB, which stays in the cache. Another size gives other draws."""


@dataclass(frozen=True, eq=False)
class Null:
    """Ascending draws under p0 of the statistic on B, and of the tail cell's total, where they are needed."""

    bulk: Floats
    tail: Floats

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        bulks, tails = zip(*((part.bulk, part.tail) for part in parts), strict=True)
        return cls(np.sort(np.concatenate(bulks)), np.sort(np.concatenate(tails)))

    @property
    def draws(self) -> int:
        """The size of the smallest sample in use; 0 if the p-value needs none."""
        return len(self.bulk) or len(self.tail)


@dataclass(frozen=True, eq=False)
class _Test:
    """`p0` holds every cell. If `tail_apart`, the last is outside B and T_B tests it."""

    p0: Floats
    tail_apart: bool

    @property
    def bulk(self) -> slice:
        return slice(len(self.p0) - self.tail_apart)

    @property
    def parts(self) -> int:
        """The number of statistics that share the level."""
        return 1 + self.tail_apart

    @property
    def block(self) -> int:
        """The number of trials to draw at a time."""
        return max(BLOCK // len(self.p0), 1)

    def null_draws(self, level: float) -> int:
        """Return enough draws that ranking among them costs next to no power."""
        return max(min(20_000, 20_000_000 // len(self.p0)), math.ceil(50 * self.parts / level)) - 1

    def _ask(self, rng: np.random.Generator, channel: Channel, values: Ints) -> Totals:
        reports: Any = channel.respond(rng, values, len(self.p0))  # each channel has its own kind
        return channel.totals(reports)

    def _tail_null(self, rng: np.random.Generator, channel: Channel, users: int, draws: int) -> Floats:
        if not self.tail_apart:
            return np.empty(0)
        sides = np.array([1 - self.p0[-1], self.p0[-1]])
        return np.sort(channel.draw_totals(rng, sides, users, draws)[:, 1]).astype(float)

    def _with_tail(self, bulk: Floats, totals: Totals, null: Null) -> Floats:
        if not self.tail_apart:
            return bulk
        return np.minimum(2 * np.minimum(bulk, rank(totals[..., -1], null.tail)), 1)


@dataclass(frozen=True, eq=False)
class OneRound(_Test):
    """Every user answers at once, through the same channel. `chi_square` is for k-ary reports."""

    channel: Channel
    chi_square: Callable[[Totals, Floats], Floats] = statistics.zelterman

    @property
    def null_cost(self) -> int:
        """The work of one null draw, in totals; sorting it costs about 20."""
        return max(len(self.p0), 20)

    def rounds(self, users: int) -> tuple[int, ...]:
        return (users,)

    def statistic(self, totals: Totals, users: int) -> Floats:
        if isinstance(self.channel, KAry):
            return self.chi_square(totals, users * self.channel.mean(self.p0))
        frequencies = self.channel.frequencies(totals[..., self.bulk], users)
        return statistics.s_b_from_frequencies(frequencies, users, self.p0[self.bulk], self.channel)

    def null(self, rng: np.random.Generator, users: int, draws: int) -> Null:
        sizes = (min(self.block, draws - start) for start in range(0, draws, self.block))
        bulk = [self.statistic(self.channel.draw_totals(rng, self.p0, users, size), users) for size in sizes]
        return Null(np.sort(np.concatenate(bulk)), self._tail_null(rng, self.channel, users, draws))

    def p_values(self, totals: Totals, users: int, null: Null) -> Floats:
        return self._with_tail(rank(self.statistic(totals, users), null.bulk), totals, null)

    def p_value(self, totals: Totals, users: int, rng: np.random.Generator, level: float = 0.05) -> float:
        """Return the p-value of one survey. `level` only sets how finely it is resolved."""
        return float(self.p_values(totals, users, self.null(rng, users, self.null_draws(level))))

    def run(self, rng: np.random.Generator, values: Ints, null: Null) -> float:
        """Return the p-value of a survey of users with these values, making every report."""
        return float(self.p_values(self._ask(rng, self.channel, values), len(values), null))

    def draw(self, rng: np.random.Generator, p: Floats, users: int, trials: int, null: Null) -> Floats:
        """Return the p-values of `trials` surveys under p, at a cost that is free of `users`."""
        return self.p_values(self.channel.draw_totals(rng, p, users, trials), users, null)


@dataclass(frozen=True, eq=False)
class TwoRounds(_Test):
    """Half the users estimate p - p0, and each of the others sends one bit about their cell's estimate."""

    channel: Laplace | Unary
    second: RandomisedResponse
    alpha: float

    @property
    def null_cost(self) -> int:
        """The work of one null draw, in totals. Only T_B needs any."""
        return 20 * self.tail_apart

    def rounds(self, users: int) -> tuple[int, ...]:
        return users - users // 2, users // 2

    def weights(self, totals: Totals, first_users: int) -> Floats:
        """Return u/tau for every cell, from the first round."""
        tau = statistics.clipping_level(first_users, self.alpha)
        w = statistics.weights(self.channel.frequencies(totals, first_users), self.p0, tau)
        w[..., self.bulk.stop :] = 0
        return w

    def second_p_value(self, w: Floats, plus: Ints | int, second_users: int) -> Floats:
        """Return the exact p-value of D_B, when `plus` of the second round's bits are 1."""
        return statistics.d_b_p_value(plus, second_users, w, self.p0, self.second)

    def null(self, rng: np.random.Generator, users: int, draws: int) -> Null:
        return Null(np.empty(0), self._tail_null(rng, self.channel, self.rounds(users)[0], draws))

    def run(self, rng: np.random.Generator, values: Ints, null: Null) -> float:
        """Return the p-value of a survey of users with these values, making every report."""
        first, second = self.rounds(len(values))
        totals = self._ask(rng, self.channel, values[:first])
        w = self.weights(totals, first)
        plus = int(statistics.second_round(rng, values[first:], w, self.second).sum())
        return float(self._with_tail(self.second_p_value(w, plus, second), totals, null))

    def draw(self, rng: np.random.Generator, p: Floats, users: int, trials: int, null: Null) -> Floats:
        """Return the p-values of `trials` surveys under p, at a cost that is free of `users`."""
        first, second = self.rounds(users)
        totals = self.channel.draw_totals(rng, p, first, trials)
        w = self.weights(totals, first)
        plus = rng.binomial(second, statistics.plus_probability(w, p, self.second))
        return self._with_tail(self.second_p_value(w, plus, second), totals, null)


@dataclass(frozen=True, eq=False)
class PublicCoins(_Test):
    """Each user sends a random group, and whether their cell is in its half. A simulated survey tosses coins
    of its own, so a rate of rejection is an average over them.
    """

    channel: RandomisedResponse

    null_cost = 0

    def rounds(self, users: int) -> tuple[int, ...]:
        return (users,)

    def null(self, rng: np.random.Generator, users: int, draws: int) -> Null:
        return Null(np.empty(0), np.empty(0))

    def p_values(self, totals: Ints, coins: Bools) -> Floats:
        """Return the p-values of surveys with these coins. A report is 2 group + bit, and has a total."""
        counts = totals.reshape(*coins.shape[:-1], 2)
        return public_coins.p_values(counts, public_coins.chances(coins, self.p0, self.channel))

    def intervals(self, totals: Ints, confidence: float) -> tuple[Estimate | None, ...]:
        """Return the unbiased frequency of each group's half, or None for a group that nobody joined."""
        return tuple(
            debiased(ones, zeros + ones, self.channel.debias, confidence) if zeros + ones else None
            for zeros, ones in totals.reshape(-1, 2).tolist()
        )

    def run(self, rng: np.random.Generator, values: Ints, null: Null) -> float:
        """Return the p-value of a survey of users with these values, making every report."""
        coins = self._coins(rng, 1)[0]
        groups = rng.integers(len(coins), size=len(values))
        reports = 2 * groups + self.channel.respond(rng, coins[groups, values])
        return float(self.p_values(np.bincount(reports, minlength=2 * len(coins)), coins))

    def draw(self, rng: np.random.Generator, p: Floats, users: int, trials: int, null: Null) -> Floats:
        """Return the p-values of `trials` surveys under p, at a cost that is free of `users`."""
        coins = self._coins(rng, trials)
        sizes = rng.multinomial(users, np.full(public_coins.GROUPS, 1 / public_coins.GROUPS), trials)
        ones = rng.binomial(sizes, public_coins.chances(coins, p, self.channel)[..., 1])
        return self.p_values(np.stack((sizes - ones, ones), axis=-1), coins)

    def _coins(self, rng: np.random.Generator, surveys: int) -> Bools:
        count = surveys * public_coins.GROUPS * len(self.p0)
        words = np.asarray(rng.bit_generator.random_raw(count // 64 + 1), "<u8")  # the same on every NumPy
        return (
            np.unpackbits(words.view(np.uint8), count=count).view(np.bool_).reshape(surveys, -1, len(self.p0))
        )


Procedure: TypeAlias = OneRound | TwoRounds | PublicCoins


def procedure(method: str, p0: Floats, alpha: float, tail: bool) -> Procedure:
    """Return the test `method` of p0, whose last cell is everything outside B if `tail`."""
    if method not in METHODS:
        raise ValueError(f"unknown method {method!r}: choose from {', '.join(METHODS)}")
    if method == "k-ary":
        return OneRound(p0, False, KAry.at_level(alpha, len(p0)))
    if method == "optimised-unary":
        return OneRound(p0, False, Unary.at_level(alpha, best_own_share(p0, alpha)))
    if method == "public-coins":
        return PublicCoins(p0, False, RandomisedResponse.at_level(alpha))
    channel = Laplace.at_level(alpha) if method.endswith("laplace") else Unary.at_level(alpha)
    apart = tail and isinstance(channel, Laplace)
    if method.startswith("interactive"):
        return TwoRounds(p0, apart, channel, RandomisedResponse.at_level(alpha), alpha)
    return OneRound(p0, apart, channel)


def rank(observed: Totals, ascending: Floats) -> Floats:
    """Return the Monte Carlo p-value (1 + draws at least as large)/(1 + draws). Near ties count as ties."""
    below = np.searchsorted(ascending, observed - 1e-13 * np.abs(observed))
    return (1 + len(ascending) - below) / (1 + len(ascending))
