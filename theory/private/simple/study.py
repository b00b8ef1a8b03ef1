"""One `private-test` problem, with each of its numbers computed once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from sympy import S, oo

from numerics.estimates import Estimate, OutOfReach, Tally
from numerics.private import simple
from numerics.private.response import RandomisedResponse
from theory.inputs.problems.kinds import PrivateTestProblem
from theory.kernel.absence import Missing, NotReached
from theory.private.simple import bounds
from theory.private.simple.best_bit import Best, Search
from theory.private.simple.one_bit import MOST_USERS, BitTest
from theory.private.simple.pairs import require_distribution, separate
from theory.private.simple.scheffe import Scheffe
from theory.private.simple.separation import Separation
from theory.private.simple.targets import Target
from theory.private.simple.users import Users, least_users

REGIMES = {
    "classical": "no constraint",
    "huber": "outliers only",
    "private": "privacy only",
    "both": "privacy and outliers",
}
USERS_PER_TRIAL = 200
"""The direct simulation draws at most this many users for each trial in each row, to limit its time."""
USERS_PER_BEST_TRIAL = 50
"""Fewer for the best bit: it shares the simulator, and its set is also held to draws of its own."""
LEAST_TRIALS = 40
"""With fewer, a 99% interval can reach over 0.2 to either side, and would catch nothing."""


@dataclass(frozen=True)
class Simulation:
    """The errors of type I and type II that one simulator counted."""

    route: str
    n: int
    cutoff: int
    errors: tuple[Tally, Tally]

    @property
    def risk(self) -> Estimate:
        """The two counts together vary less than one binomial, so its interval covers their sum."""
        pooled = Tally(sum(e.hits for e in self.errors), sum(e.trials for e in self.errors)).interval()
        return Estimate(2 * pooled.value, 2 * pooled.lower, 2 * pooled.upper)


class Study:
    def __init__(self, problem: PrivateTestProblem) -> None:
        require_distribution(problem.p0, "p0")
        require_distribution(problem.p1, "p1")
        self.problem = problem
        self.target = (
            Target(problem.risk)
            if problem.level is None or problem.power is None
            else Target.of_power(problem.level, problem.power)
        )
        self.channel = RandomisedResponse.at_level(float(problem.alpha))
        self.risk = cache(lambda n: self.test.risk(n))
        self.best_risk = cache(lambda n: self.test.best_risk(n))
        self._regime = cache(lambda alpha, epsilon: Scheffe(self.separation, alpha, epsilon, problem.digits))
        self._users = cache(lambda test: least_users(test, self.target))
        self._best = cache(lambda test: self._search.best(test))

    @cached_property
    def pair(self) -> Separation | Missing:
        """The separation, with the digits that the largest n will use up."""
        problem = self.problem

        def digits(n: int) -> int:
            return max(problem.digits, 20) + max(3 * len(str(min(n, MOST_USERS))) // 2, 12)

        first = digits(max(problem.n, default=1))
        pair = separate(problem.p0, problem.p1, first)
        if isinstance(pair, Missing) or pair.is_exact or not pair.is_proved:
            return pair
        needs = [
            bounds.hoeffding_users(Scheffe(pair, problem.alpha, e), self.target)
            for e in (S.Zero, problem.epsilon)
        ]
        second = max((digits(n) for n in needs if isinstance(n, int)), default=first)
        finer = separate(problem.p0, problem.p1, second) if second > first else pair
        return finer if isinstance(finer, Separation) and finer.is_proved else pair

    @property
    def separation(self) -> Separation:
        """`pair`, for callers that have seen that it is not missing."""
        assert isinstance(self.pair, Separation)
        return self.pair

    @property
    def test(self) -> Scheffe:
        """The test at the file's own alpha and epsilon."""
        return self.regime("both")

    def regime(self, name: str) -> Scheffe:
        alpha = self.problem.alpha if name in ("private", "both") else oo
        return self._regime(alpha, self.problem.epsilon if name in ("huber", "both") else S.Zero)

    def users(self, regime: str) -> Users | Missing:
        return self._users(self.regime(regime))

    def best(self, regime: str) -> Best | Missing:
        return self._best(self.regime(regime))

    @cached_property
    def _search(self) -> Search:
        return Search(self.separation, self.target, self._users)

    def best_users(self, regime: str) -> Users | Missing:
        best = self.best(regime)
        return best if isinstance(best, Missing) else best.users

    def needed(self, regime: str) -> int | Missing:
        """Return an n below which no test of this regime reaches the target."""
        return bounds.users_needed(self.regime(regime), self.target)

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """The rows of the table: the file's n, or round numbers about the n that is needed."""
        if self.problem.n:
            return self.problem.n
        users = self.pair if isinstance(self.pair, Missing) else self.users("both")
        if isinstance(users, Missing):
            return (100, 1000, 10_000)
        around = (_rounded(users.enough * times // 10) for times in (1, 3, 30))
        return tuple(sorted({users.enough, *(min(n, MOST_USERS) for n in around if n)}))

    @cached_property
    def ladder(self) -> tuple[int, ...]:
        """The n at which the bounds are checked: on to where a wrong exponent must show, and the table's."""
        needed = bounds.hoeffding_users(self.test, Target(S.One / 10))
        top = needed if isinstance(needed, int) else 10**4
        steps = (min(max(_rounded(top * 4**i // 64), 1), MOST_USERS) for i in range(8))
        return tuple(sorted({1, *steps, *self.problem.n}))

    @cached_property
    def sources(self) -> tuple[simple.Source, ...] | Missing:
        return _drawn(self.separation.region.source)

    @cached_property
    def best_sources(self) -> tuple[simple.Source, ...] | Missing:
        best = self.best("both")
        return best if isinstance(best, Missing) else _drawn(best.choice.source)

    @cached_property
    def simulations(self) -> tuple[Simulation, ...]:
        """Run the Scheffé test at its midpoint, at each n."""
        return tuple(
            self._simulate(route, self.test, self.sources, (n, self.test.midpoint(n)[1]), trials)
            for n in (self.sizes if self.problem.trials else ())
            for route, trials in self._routes(n, self.sources, USERS_PER_TRIAL)
        )

    @cached_property
    def best_simulations(self) -> tuple[Simulation, ...]:
        """Run the test that a survey would, with its users and its cutoff."""
        best = self.best("both")
        if isinstance(best, Missing) or not self.problem.trials:
            return ()
        n, sources = best.users.enough, self.best_sources
        return tuple(
            self._simulate(route, best.test, sources, (n, best.cutoff), trials, prefix="best ")
            for route, trials in self._routes(n, sources, USERS_PER_BEST_TRIAL)
        )

    def _routes(
        self, n: int, sources: tuple[simple.Source, ...] | Missing, users_per_trial: int
    ) -> Iterator[tuple[str, int]]:
        """Yield the simulators that can run n users, by counts and user by user, each with its trials."""
        trials = self.problem.trials
        if n <= simple.MOST_USERS:
            yield "counts", trials
        direct = min(trials, users_per_trial * trials // n)
        if direct >= min(trials, LEAST_TRIALS) and n <= 10**6 and not isinstance(sources, Missing):
            yield "direct", direct

    def _simulate(
        self,
        route: str,
        exact: BitTest,
        sources: tuple[simple.Source, ...] | Missing,
        rule: tuple[int, int],
        trials: int,
        prefix: str = "",
    ) -> Simulation:
        """Run a test against the worst outliers. `rule` holds its users and its cutoff."""
        test = simple.CountingTest(self.channel, *rule)
        error = min(float(exact.outlier_error), 1.0)

        def rejections(hypothesis: int) -> int:
            outliers = simple.Contamination(float(self.problem.epsilon), 1 - error if hypothesis else error)
            share = min(max(float(exact.shares[hypothesis]), 0.0), 1.0)
            seed, name = self.problem.seed, f"{prefix}{route} {test.users} p{hypothesis}"
            if route == "counts":
                return simple.simulate_counts(test, share, outliers, trials=trials, seed=seed, name=name).hits
            assert not isinstance(sources, Missing)
            return simple.simulate_users(
                test, sources[hypothesis], outliers, trials=trials, seed=seed, name=name
            ).hits

        return Simulation(route, *rule, (Tally(rejections(0), trials), Tally(trials - rejections(1), trials)))


def _drawn(source: Callable[[int], simple.Source]) -> tuple[simple.Source, ...] | Missing:
    try:
        return source(0), source(1)
    except OutOfReach as cause:
        return NotReached(f"No values could be drawn: {cause}.")


def _rounded(n: int) -> int:
    """Round to one significant digit."""
    return round(n, 1 - len(str(n)))
