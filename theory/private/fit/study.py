"""One problem of fit, with its plans and simulations, each made once and only when asked for."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from numerics.estimates import Estimate
from numerics.private.fit import ladders, planning
from numerics.private.fit.bins import Bins
from numerics.private.fit.categories import GivenBins, Ranked
from numerics.private.fit.planning import Plan
from numerics.private.fit.procedures import METHODS, Procedure, procedure
from numerics.private.fit.simulation import Experiment, Rejections
from theory.distributions import Density
from theory.inputs.problems.kinds import PrivateFitProblem
from theory.kernel.absence import Missing, NotReached
from theory.private.fit.plans import Found, attempt, free_bins, goal, layout
from theory.private.rates.derivation import Derivation, derive
from theory.private.rates.supports import effective_support

NO_SIMULATION = NotReached("The file sets trials to 0.")
NO_NUMBERS = NotReached("A plan needs a number for each parameter.")
FULL_TRIALS_UP_TO = 150
"""A trial costs in proportion to its cells, so past this many the trials shrink, to keep the time level."""
LADDER_METHODS = {"noninteractive": "laplace", "interactive": "interactive-laplace"}
ONLY_IF_NAMED = ("laplace", "interactive-laplace", "unary")
"""Laplace noise is unsafe in floating point, and `unary` is among the channels that `optimised-unary` tries.
"""
FEW_USERS = 30
"""Too few for a normal approximation, which a valid p-value must not need."""
FEW_USERS_LEVEL = 0.05
"""The few trials that make every report could not see a fault at a smaller level."""
MOST_SIZES = 6
"""How many of the file's values of n are worked through. Each costs a search and a simulation."""


@dataclass(frozen=True, eq=False)
class Run:
    """A plan, simulated under p0 and under each of its alternatives."""

    plan: Plan
    size: Rejections
    powers: tuple[Rejections, ...]

    @property
    def power(self) -> Rejections:
        return min(self.powers, key=lambda power: power.rate)


@dataclass(frozen=True, eq=False)
class Sample:
    """What one of the file's n can do: its power at delta, and the plan for the least distance it detects."""

    users: int
    run: Run | Missing
    finest: Plan | Missing


class Study:
    def __init__(self, problem: PrivateFitProblem) -> None:
        self.problem, self.goal = problem, goal(problem)
        self.symbolic = bool(problem.p0.parameters)
        self.methods = METHODS if problem.method == "auto" else (problem.method,)
        self.size_ladder = cache(lambda setting: ladders.in_size(LADDER_METHODS[setting], problem.seed))
        self.layout: Ranked | Bins | GivenBins | Missing = (
            NO_NUMBERS if self.symbolic else attempt(lambda: layout(problem))
        )

    @property
    def derivation(self) -> Derivation:
        return derive(self.problem.p0, self.problem.smoothness)

    def support(self, setting: str, norm: int, users: int) -> int | Estimate | Missing:
        """Return the effective support with so many users."""
        nu = users if setting == "nonprivate" else users * self.problem.alpha**2
        return effective_support(self.problem.p0, setting, norm, float(nu), self.problem.smoothness)

    @cached_property
    def outcomes(self) -> Mapping[str, Plan | Missing]:
        """Each method's plan, or the reason why it has none."""
        return {method: self._on_cells(planning.plan, method, self.goal) for method in self.methods}

    @property
    def plans(self) -> tuple[Plan, ...]:
        return tuple(plan for plan in self.outcomes.values() if isinstance(plan, Plan))

    def best(self, rounds: int = 2) -> Plan | None:
        """Return the plan with the fewest users, in at most so many rounds.

        A method of `ONLY_IF_NAMED` is picked only if no other has a plan.
        """
        safe = [plan for plan in self.plans if plan.method not in ONLY_IF_NAMED] or self.plans
        return min((plan for plan in safe if len(plan.rounds) <= rounds), key=lambda p: p.users, default=None)

    @cached_property
    def runs(self) -> Mapping[str, Run | Missing]:
        """Each plan, simulated with the users that it asks for."""
        return {plan.method: self._run(plan, 1) for plan in self.plans}

    @cached_property
    def samples(self) -> tuple[Sample, ...]:
        """The best plan at the file's values of n, or at a few of them from the least to the greatest."""
        best, given = self.best(), sorted(set(self.problem.n))
        if best is None:
            return ()
        picks = np.linspace(0, len(given) - 1, min(len(given), MOST_SIZES)).round().astype(int)
        return tuple(self._sample(best, given[pick], len(picks)) for pick in picks)

    def distance_ladder(self, setting: str, spacing: float) -> tuple[ladders.Rung, ...] | Missing:
        """Return the slides' test of this setting, simulated on p0 at ever smaller distances."""
        cells, p0 = self.layout, self.problem.p0
        if isinstance(cells, Missing):
            return cells
        # A rate is that of the best bins at each distance.
        best = replace(free_bins(self.problem, p0), round_edges=False) if isinstance(p0, Density) else cells
        return attempt(lambda: ladders.in_distance(best, LADDER_METHODS[setting], spacing, self.problem.seed))

    def _on_cells(self, compute: Callable[..., Found], *arguments: object) -> Found | Missing:
        cells = self.layout
        return cells if isinstance(cells, Missing) else attempt(lambda: compute(cells, *arguments))

    def _sample(self, plan: Plan, users: int, among: int) -> Sample:
        finest = self._on_cells(planning.separation, plan.method, self.goal, users)
        return Sample(users, attempt(lambda: self._run(planning.with_users(plan, users), among)), finest)

    def _run(self, plan: Plan, among: int) -> Run | Missing:
        """Simulate, as one of `among` runs that share the trials. Easy alternatives get fewer of them."""
        wanted, cells, users = self.problem.trials, plan.cells, plan.users
        if not wanted:
            return NO_SIMULATION
        trials = max(int(wanted * min(1, FULL_TRIALS_UP_TO / len(cells.p0) / among)), wanted // 20)
        trials = max(trials, min(wanted, 1000))
        draws = min(max(2 * trials, 2000), 20_000_000 // max(len(cells.p0), 100))
        name = f"{plan.method} {users}"
        experiment = attempt(
            lambda: Experiment.prepare(plan.procedure, users, self.goal.level, draws, self.problem.seed, name)
        )
        if isinstance(experiment, Missing):
            return experiment
        expected = plan.powers()
        easy = 1 - (1 - expected[0]) / 2
        shares = [8 if power > easy and len(cells.p0) > 20 else 1 for power in expected]
        powers = tuple(
            experiment.rejections(p, max(trials // share, min(trials, 100)), f"alternative {rank}")
            for rank, (p, share) in enumerate(zip(plan.alternatives, shares, strict=True))
        )
        return Run(plan, experiment.rejections(cells.p0, trials, "p0"), powers)


def miniature(plan: Plan, cells: int = 12) -> Procedure:
    """Return the plan's test with neighbouring cells merged, so that every report can be made quickly."""
    size = plan.cells.size
    starts = np.unique(np.linspace(0, size, cells, endpoint=False).astype(int))
    p0 = np.append(np.add.reduceat(plan.cells.p0[:size], starts), plan.cells.p0[size:])
    return procedure(plan.method, p0, plan.goal.alpha, plan.cells.tail)


def separations(rungs: Sequence[ladders.Rung]) -> list[float]:
    """Return the distance that each rung's test detects with 1e8 users."""
    return [rung.plan.goal.delta * math.sqrt(rung.users / 1e8) for rung in rungs]
