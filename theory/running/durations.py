"""How long a run will take, roughly, from the problem alone: enough to tell a minute from an hour.

The costs were measured on one machine, for distributions of ordinary difficulty. A short loop, timed
there and here, carries them over.
"""

import timeit
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

from theory.distributions import Categories
from theory.inputs.problems.kinds import L0Problem, PrivateFitProblem, PrivateTestProblem, Problem, Sweep

LONG_RUN = 60
"""From this many seconds on, people want to be told."""
EXTRA_CORE = 0.7
"""What each core after the first adds to the speed of simulation, and the second to all of an l0 run."""


@dataclass(frozen=True)
class Cost:
    """The seconds of a run without simulation, of each row of its tables, and of one trial in one row."""

    run: float
    row: float
    trial: float


L0 = Cost(run=23, row=1, trial=3e-7)
PRIVATE_TEST = Cost(run=2, row=0.05, trial=4.5e-6)
PRIVATE_FIT = Cost(run=10, row=1, trial=7.5e-5)
"""Processor seconds, as measured. A test of fit had `MEASURED_CELLS` cells, and fewer cost less."""
MEASURED_CELLS = 100
"""About as many as a test of fit simulates in full."""
READING = 3.1e-8
"""Of drawing one reading in the direct simulator, with the sums of all budgets."""
LOOP = 2e-3
"""Of the loop in `_slowness`, on the same machine."""
DEFAULT_SIZES = 6
"""About how many values of n a private run chooses when the file has none."""

_L0_SIMULATED = frozenset(
    ("theorem-2", "theorem-3", "window", "self-check", "bayes_error", "truncated_error", "clipped_error")
)
_PRIVATE_SIMULATED = frozenset(
    ("self-check", "level", "power", "rate-noninteractive", "rate-interactive", "risk")
)


def expected_seconds(problem: Problem, wanted: Collection[str], cores: int) -> float:
    """Return the time of a run that computes the claims and quantities `wanted`, or all if there are none."""
    if isinstance(problem, Sweep):
        return sum(expected_seconds(point, wanted, cores) for _, point in problem.points)
    if isinstance(problem, L0Problem):
        if problem.density.parameters:
            return 0
        cost, simulated, draws = L0, _L0_SIMULATED, READING * _readings(problem)
        rows = len(problem.dimensions) * len(problem.budgets)
    else:
        assert isinstance(problem, PrivateTestProblem | PrivateFitProblem)
        cost = PRIVATE_TEST if isinstance(problem, PrivateTestProblem) else PRIVATE_FIT
        simulated, draws, rows = _PRIVATE_SIMULATED, 0.0, max(len(problem.n), DEFAULT_SIZES)
    if wanted and simulated.isdisjoint(wanted):
        return 0
    simulation = draws + cost.trial * problem.trials * rows
    if isinstance(problem, PrivateFitProblem) and isinstance(problem.p0, Categories):
        simulation *= min(len(problem.p0.labels) / MEASURED_CELLS, 1)
    rest = (cost.run + cost.row * rows) / (1 + EXTRA_CORE * (cost is L0 and cores > 1))
    return _slowness() * (rest + simulation / (1 + EXTRA_CORE * (cores - 1)))


@cache
def _slowness() -> float:
    """Return how many times as long this machine takes as the one that the costs were measured on."""
    return min(timeit.repeat(lambda: sum(i * i for i in range(20_000)), number=1, repeat=5)) / LOOP


def in_words(seconds: float) -> str:
    """Return a time to the accuracy that an estimate has, as in "4 minutes"."""
    units = (("day", 86400), ("hour", 3600), ("minute", 60))
    name, length = next(((name, length) for name, length in units if seconds >= 2 * length), units[-1])
    count = float(f"{seconds / length:.2g}") if seconds >= 10 * length else round(seconds / length)
    return f"{count:,.0f} {name}{'s' * (count != 1)}"


def _readings(problem: L0Problem) -> int:
    """Count what the direct simulator draws. Beyond its full dimension it runs fewer trials, or none."""
    from theory.l0.setting import FEWEST_DIRECT_TRIALS, FULL_DIRECT_DIMENSION

    most = problem.trials * FULL_DIRECT_DIMENSION
    drawn = (d for d in {*problem.dimensions, FULL_DIRECT_DIMENSION} if most >= d * FEWEST_DIRECT_TRIALS)
    return sum(min(d * problem.trials, most) for d in drawn)
