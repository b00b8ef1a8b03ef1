"""The cells and the number of users that give a test its power at every named alternative.

More cells leave less unseen and add more noise, so the size of B is searched for, with the power formula. The
formula's number of users is raised by `MARGIN`, which covers its error where it is reliable. Where it is not,
it is found by simulation, with random streams of its own: a plan never depends on the run that checks it.
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

from scipy.special import ndtri

from numerics.intervals import Estimate, OutOfReach
from numerics.private.fit.cells import MOST_CELLS, Alternative, Cells, Layout
from numerics.private.fit.power import is_reliable, power_curve
from numerics.private.fit.procedures import Procedure, procedure
from numerics.private.fit.simulation import Experiment

MARGIN = 1.025
FEWEST_USERS = 2
_UNREACHABLE = 1e40
_PILOT_TOTALS = 600_000
_ANALYSIS_TOTALS = 10**9


@dataclass(frozen=True)
class Goal:
    """Detect a distance `delta` with this level and power, from alpha-private reports."""

    alpha: float
    delta: float
    level: float = 0.05
    power: float = 0.8


@dataclass(frozen=True, eq=False)
class Plan:
    """`users` counts all rounds. `piloted` says that it came from simulation and not from the formula."""

    method: str
    goal: Goal
    cells: Cells
    users: int
    piloted: bool = False

    @property
    def procedure(self) -> Procedure:
        return procedure(self.method, self.cells.p0, self.goal.alpha, self.cells.tail)

    @property
    def rounds(self) -> tuple[int, ...]:
        return self.procedure.rounds(self.users)

    def powers(self, users: float) -> tuple[float, ...]:
        """Return the formula's power at each alternative."""
        test = self.procedure
        return tuple(power_curve(test, other.p, self.goal.level)(users) for other in self.cells.alternatives)

    def hardest(self, users: float) -> int:
        """Return the index of the alternative with the least power by the formula."""
        powers = self.powers(users)
        return powers.index(min(powers))


def plan(layout: Layout, method: str, goal: Goal) -> Plan:
    """Return the plan with the fewest users. Raises `OutOfReach`, with the reason, if there is none."""
    draft = by_formula(layout, method, goal)
    test = draft.procedure
    if test.null_draws(goal.level) * test.null_cost > _ANALYSIS_TOTALS:
        raise OutOfReach(f"a Monte Carlo p-value as small as {goal.level:g} takes too many null draws")
    if is_reliable(test, draft.users):
        return replace(draft, users=math.ceil(draft.users * MARGIN))
    return replace(draft, users=_by_simulation(draft), piloted=True)


def by_formula(layout: Layout, method: str, goal: Goal) -> Plan:
    """Return the best cells, and the users at which the formula gives exactly the power."""

    @cache
    def cost(size: int) -> float:
        cells = layout.cells(size, goal.delta)
        return math.inf if cells is None else _users(method, cells, goal)

    size = _best_size(cost, layout.everything)
    cells = layout.cells(size, goal.delta)
    if cells is None or math.isinf(cost(size)):
        raise OutOfReach(
            f"a change of size {goal.delta:g} can hide from {MOST_CELLS:,} cells; try a larger delta"
        )
    return Plan(method, goal, cells, math.ceil(cost(size)))


def separation(layout: Layout, method: str, goal: Goal, users: int) -> Plan:
    """Return the cells for about the least distance that this many users detect. Raises `OutOfReach`.

    The search starts at `goal.delta`. It uses the formula where that is reliable, and short simulations
    elsewhere.
    """
    enough: Plan | None = None
    too_small, delta = 0.0, goal.delta
    for _ in range(24):
        try:
            draft = by_formula(layout, method, replace(goal, delta=delta))
            ratio = draft.users / users
            if not is_reliable(draft.procedure, users):
                power = _least_power(draft, users, _pilot_trials(draft) // 4, 0).value
                ratio = _shortfall(power, goal.power, goal.level)
        except OutOfReach:
            ratio = 16
        if ratio <= 1:
            enough = replace(draft, users=users)
        else:
            too_small = delta
        ceiling = enough.goal.delta if enough else layout.farthest
        if 0.96 <= ratio <= 1 or ceiling <= 1.02 * too_small:
            break
        delta *= (ratio / 0.98) ** 0.35  # the users grow like delta^-2 for fixed cells, and faster otherwise
        if not too_small < delta < ceiling:
            delta = math.sqrt(too_small * ceiling)
    if enough is None:
        raise OutOfReach(f"{users:,} users are too few for this power at any distance")
    return enough


def _best_size(cost: Callable[[int], float], everything: int | None) -> int:
    """Double the size until the cost stops falling, then close in on the least cost."""
    most = everything or MOST_CELLS
    sizes = [min(2, most)]
    while sizes[-1] < most:
        sizes.append(min(2 * sizes[-1], most))
        if len(sizes) > 3 and math.isfinite(cost(sizes[-3])) and cost(sizes[-1]) > 0.99 * cost(sizes[-3]):
            break
    while True:
        best = min(sizes, key=cost)
        at = sizes.index(best)
        beside = sizes[max(at - 1, 0) : at + 2]
        finer = {(best + other) // 2 for other in beside if abs(best - other) > 0.05 * best} - set(sizes)
        if not finer or math.isinf(cost(best)):
            break
        sizes = sorted({*sizes, *finer})
    # A few more users are a fair price for having no blind spot, or else for shorter reports.
    preferred = [everything, *sizes] if everything else sizes
    return next(size for size in preferred if cost(size) <= 1.01 * cost(best))


def _users(method: str, cells: Cells, goal: Goal) -> float:
    from scipy.optimize import brentq

    test = procedure(method, cells.p0, goal.alpha, cells.tail)
    users = float(FEWEST_USERS)
    for alternative in cells.alternatives:
        curve = power_curve(test, alternative.p, goal.level)
        enough = users
        while curve(enough) < goal.power:
            users, enough = enough, max(4 * enough, (goal.alpha * goal.delta) ** -2)
            if enough > _UNREACHABLE:
                return math.inf
        if enough > users:
            users = brentq(lambda n, curve=curve: curve(n) - goal.power, users, enough, rtol=1e-4)
    return users


def _by_simulation(draft: Plan) -> int:
    """Find the users roughly with short simulations, then add more until a long one vouches for the power."""
    goal, steps, trials = draft.goal, itertools.count(), _pilot_trials(draft)
    # A little above the target, as the first success is a lucky one, but no more than the trials can show.
    aim = min(1 - 0.98 * (1 - goal.power), 1 - 10 / trials)
    users = draft.users
    for _ in range(40):
        factor = _shortfall(_least_power(draft, users, trials // 4, next(steps)).value, aim, goal.level)
        users = max(round(users * factor), FEWEST_USERS)
        if 0.8 < factor < 1.25 or (factor < 1 and users == FEWEST_USERS):
            break
    while (power := _least_power(draft, users, trials, next(steps)).lower) < aim:
        users = math.ceil(users * max(_shortfall(power, aim, goal.level), 1.02))
    return users


def _pilot_trials(draft: Plan) -> int:
    affordable = min(max(_PILOT_TOTALS // len(draft.cells.p0), 400), 20_000)
    return min(max(affordable, math.ceil(20 / (1 - draft.goal.power))), 10 * affordable)


def _least_power(draft: Plan, users: int, trials: int, step: int) -> Estimate:
    experiment = Experiment.prepare(draft.procedure, users, draft.goal.level, 2 * trials, 0, f"pilot {step}")

    def power(other: Alternative) -> Estimate:
        glance = experiment.rejections(other.p, max(trials // 10, 40), f"glance at {other.name}").interval()
        if glance.lower > draft.goal.power:
            return glance
        return experiment.rejections(other.p, trials, other.name).interval(0.95)

    powers = [power(other) for other in draft.cells.alternatives]
    return Estimate(min(p.value for p in powers), min(p.lower for p in powers), min(p.upper for p in powers))


def _shortfall(power: float, aim: float, level: float) -> float:
    """Return the factor by which to scale the users, were the power that of a normal shift."""
    has = max(float(ndtri(min(max(power, 1e-4), 1 - 1e-5)) - ndtri(level)), 1e-3)
    return min(max((float(ndtri(aim) - ndtri(level)) / has) ** 1.5, 0.5), 2.0)
