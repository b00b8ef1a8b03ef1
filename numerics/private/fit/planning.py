"""The cells and the number of users that give a test its power against every distribution at distance delta.

More cells leave less unseen and add more noise, so the size of B is searched for, with the power formula. The
users are then those that the least favourable alternative needs. The formula's number is raised by `MARGIN`,
which covers its error where it is reliable. Where it is not, simulation picks the least favourable of the
search's rivals and finds the users, with random streams of its own: a plan never depends on the run that
checks it.

The rivals are raced by successive halving (Karnin, Koren and Somekh, Almost optimal exploration in
multi-armed bandits, 2013; not consulted). For k-ary reports on four equally likely cells, with alpha = 1 and
the L1 distance 0.1, the formula has the power 0.8 at 12,073 users. The plan asks for 12,375.
"""

import itertools
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, Context
from functools import cache

import numpy as np
from scipy.special import ndtri

from numerics.arrays import Floats
from numerics.estimates import Estimate, OutOfReach
from numerics.private.fit.cells import MOST_CELLS, Cells, Layout
from numerics.private.fit.least_favourable import Search, without_repeats
from numerics.private.fit.power import is_reliable, power_curve
from numerics.private.fit.procedures import Procedure, procedure
from numerics.private.fit.public_coins import MOST_POWER
from numerics.private.fit.reproducible import ascending
from numerics.private.fit.simulation import MOST_USERS, Experiment

MARGIN = 1.025
"""It lifts a power of 0.8 by about 0.01, to cover the formula's error. A working value, not derived."""
FEWEST_USERS = 2
"""S_B needs a pair of users, and a test of two rounds needs one for each."""
FINALISTS = 3
"""How many alternatives a plan keeps: the least favourable, and those that come closest to it. More than one,
since a close race can be misjudged, and few, since each is simulated.
"""
_RIVALS = 8, 64
"""How many alternatives the formula ranks, and the most that a simulation does. Both are limits on time."""
_FEW_USERS = 200
"""With fewer, one more user can move a threshold by a whole count, and make another alternative hardest."""
_LEAST_DELTA = 1e-12
"""A float that holds a probability keeps four digits of such a change."""
_UNREACHABLE = 1e40
"""A number of users far beyond any survey, at which the search for enough of them gives up."""
_MOST_PILOTED = min(MOST_USERS, int(np.iinfo(np.long).max)) // 4
"""A pilot needs room to overshoot, and `RandomState` counts in C's long integers."""
_ROUNDED_UP = Context(prec=5, rounding=ROUND_CEILING)
"""The formula's users are solved for to four digits, and those past the fifth vary between libraries."""
_ROUND_PRICE = 1.04
"""Rounder edges are taken if they need at most this many times the users. A working value, not derived."""
_PILOT_TOTALS = 600_000
"""Cells times trials in one pilot simulation. A plan runs dozens, so this is a limit on time."""
_ANALYSIS_TOTALS = 10**9
"""Cells times null draws that analysing the planned survey may take. It is done once, and so may take ten
times what a simulation may.
"""


@dataclass(frozen=True)
class Goal:
    """Detect a distance `delta` with this level and power, from alpha-private reports."""

    alpha: float
    delta: float
    level: float = 0.05
    power: float = 0.8


@dataclass(frozen=True, eq=False)
class Plan:
    """`users` counts all rounds. `piloted` says that it came from simulation and not from the formula.

    `alternatives` holds the probabilities of the cells, a row for each, with the least favourable first.
    """

    method: str
    goal: Goal
    cells: Cells
    users: int
    alternatives: Floats
    piloted: bool = False

    @property
    def procedure(self) -> Procedure:
        return procedure(self.method, self.cells.p0, self.goal.alpha, self.cells.tail)

    @property
    def rounds(self) -> tuple[int, ...]:
        return self.procedure.rounds(self.users)

    @property
    def least_favourable(self) -> Floats:
        return self.alternatives[0]

    def powers(self) -> tuple[float, ...]:
        """Return the formula's power at each alternative."""
        test = self.procedure
        return tuple(power_curve(test, p, self.goal.level)(self.users) for p in self.alternatives)


def plan(layout: Layout, method: str, goal: Goal) -> Plan:
    """Return the plan with the fewest users. Raises `OutOfReach`, with the reason, if there is none."""
    draft = by_formula(layout, method, goal)
    test = draft.procedure
    if test.null_draws(goal.level) * test.null_cost > _ANALYSIS_TOTALS:
        raise OutOfReach(f"a Monte Carlo p-value as small as {goal.level:g} takes too many null draws")
    if is_reliable(test, draft.users) or draft.users > _MOST_PILOTED:
        return replace(draft, users=int(_ROUNDED_UP.create_decimal(math.ceil(draft.users * MARGIN))))
    return _by_simulation(draft)


def by_formula(layout: Layout, method: str, goal: Goal) -> Plan:
    """Return the best cells, and the users at which the formula's least power is exactly the goal's."""
    if goal.delta < _LEAST_DELTA:
        raise OutOfReach(f"a change below {_LEAST_DELTA:g} is lost in rounding; try a larger delta")
    if method == "public-coins" and goal.power > MOST_POWER:
        raise OutOfReach(f"public coins miss some changes too often for a power above {MOST_POWER:g}")

    @cache
    def sketch(size: int) -> Plan | None:
        cells = layout.cells(size, goal.delta)
        return None if cells is None else _sketch(method, cells, goal)

    def cost(size: int) -> float:
        return found.users if (found := sketch(size)) else math.inf

    draft = sketch(_best_size(cost, layout.everything))
    if draft is None:
        raise OutOfReach(
            f"a change of size {goal.delta:g} can hide from {MOST_CELLS:,} cells; try a larger delta"
        )
    draft = _rounded(draft, layout)
    # Which alternative is least favourable depends a little on the users, so the two are found in turn.
    for _ in range(4):
        searched = _ranked_by_formula(draft, draft.users)
        draft = replace(searched, users=math.ceil(_users(searched.procedure, searched.alternatives, goal)))
        if draft.users <= 1.1 * searched.users:
            break
    return draft


def with_users(found: Plan, users: int) -> Plan:
    """Return the same cells with this many users, and the alternatives that are then least favourable."""
    if is_reliable(found.procedure, users):
        return _ranked_by_formula(found, users)
    return _ranked_by_simulation(replace(found, users=users), 0)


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
                trials = _pilot_trials(draft) // 4
                power = _least_power(_ranked_by_formula(draft, draft.users), users, trials, 0)
                ratio = _shortfall(power.value, goal.power, goal.level)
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


def _rounded(draft: Plan, layout: Layout) -> Plan:
    """Return the sketch on the roundest cells that cost next to nothing, or else on the cheapest."""
    tried: list[Plan] = []
    for cells in layout.rounded(draft.cells):
        if found := _sketch(draft.method, cells, draft.goal):
            if found.users <= _ROUND_PRICE * draft.users:
                return found
            tried.append(found)
    return min(tried, key=lambda found: found.users, default=draft)


def _sketch(method: str, cells: Cells, goal: Goal) -> Plan | None:
    """Return a plan from the first stage of the search alone, which is enough to compare sizes of B."""
    test = procedure(method, cells.p0, goal.alpha, cells.tail)
    search = Search(test, cells, goal.level)
    faintest = search.least_visible()
    if faintest is None or math.isinf(users := _users(test, [faintest], goal)):
        return None
    hardest = search.hardest_cut(users)
    if math.isinf(users := _users(test, [hardest], goal, users)):
        return None
    return Plan(method, goal, cells, math.ceil(users), np.array([hardest, faintest]))


def _users(test: Procedure, alternatives: Iterable[Floats], goal: Goal, users: float = FEWEST_USERS) -> float:
    """Return the fewest users, from `users` up, for whom the formula has the power at each alternative."""
    from scipy.optimize import brentq

    for p in alternatives:
        curve = cache(power_curve(test, p, goal.level))
        enough = users
        while not curve(enough) >= goal.power:  # a power that is NaN is not enough
            users, enough = enough, max(4 * enough, (goal.alpha * goal.delta) ** -2)
            if enough > _UNREACHABLE:
                return math.inf
        if enough > users:
            users = brentq(lambda n, curve=curve: curve(n) - goal.power, users, enough, rtol=1e-4)
    return users


def _rivals(draft: Plan, users: int, most: int) -> Floats:
    """Return the search's alternatives at this many users, and those of the draft that differ from them."""
    found = Search(draft.procedure, draft.cells, draft.goal.level).rivals(users, most)
    p0 = draft.cells.p0
    return np.maximum(p0 + without_repeats(np.vstack((found, draft.alternatives)) - p0), 0)


def _ranked_by_formula(draft: Plan, users: int) -> Plan:
    field = replace(draft, users=users, alternatives=_rivals(draft, users, _RIVALS[0]))
    hardest = ascending(np.array(field.powers()))[:FINALISTS]
    return replace(field, alternatives=field.alternatives[hardest])


def _ranked_by_simulation(draft: Plan, step: int) -> Plan:
    """Race the rivals: each heat simulates those that are left, and drops the half with the most power."""
    trials = _pilot_trials(draft)
    field = _rivals(draft, draft.users, min(max(trials // 300, _RIVALS[0]), _RIVALS[1]))
    experiment = Experiment.prepare(
        draft.procedure, draft.users, draft.goal.level, trials, 0, f"race {step}", pilot=True
    )
    left, rejected = np.arange(len(field)), np.zeros(len(field))
    while len(left) > FINALISTS:
        each = max(trials // len(left), 100)
        for rival in left:
            heat = experiment.rejections(field[rival], each, f"{rival} of {len(left)}")
            rejected[rival] += each * heat.rate
        left = left[np.argsort(rejected[left], kind="stable")[: max(len(left) // 2, FINALISTS)]]
    return replace(draft, alternatives=field[left])


def _by_simulation(draft: Plan) -> Plan:
    """Find the users roughly with short simulations, then add more until a long one vouches for the power."""
    goal, steps, trials = draft.goal, itertools.count(), _pilot_trials(draft)
    # A little above the target, as the first success is a lucky one, but no more than the trials can show.
    aim = min(1 - 0.98 * (1 - goal.power), 1 - 10 / trials)

    def roughly(field: Plan, users: int) -> int:
        for _ in range(40):
            factor = _shortfall(_least_power(field, users, trials // 4, next(steps)).value, aim, goal.level)
            users = max(round(users * factor), FEWEST_USERS)
            if 0.8 < factor < 1.25 or (factor < 1 and users == FEWEST_USERS):
                break
        return users

    users = roughly(replace(draft, alternatives=draft.alternatives[:1]), draft.users)
    found = _ranked_by_simulation(replace(draft, users=users, piloted=True), next(steps))
    while True:
        power = _least_power(found, users, trials, next(steps), aim).lower
        if power < aim:
            factor = _shortfall(power, aim, goal.level)
            # Where the race found a far harder rival, one long step could overshoot, and none leads back.
            wanted = users * factor if factor < 1.25 else roughly(found, math.ceil(users * factor))
            users = math.ceil(max(wanted, 1.02 * users))
        elif users == found.users or _FEW_USERS < users < 1.15 * found.users:
            return replace(found, users=users)
        else:
            found = _ranked_by_simulation(replace(found, users=users), next(steps))


def _pilot_trials(draft: Plan) -> int:
    # The groups of public coins cost about as much as a hundred cells.
    totals = max(len(draft.cells.p0), 100 * (draft.method == "public-coins"))
    affordable = min(max(_PILOT_TOTALS // totals, 400), 20_000)
    return min(max(affordable, math.ceil(20 / (1 - draft.goal.power))), 10 * affordable)


def _least_power(draft: Plan, users: int, trials: int, step: int, aim: float = 0.0) -> Estimate:
    """Simulate the alternatives in turn, and stop at one whose power may be below the aim."""
    experiment = Experiment.prepare(
        draft.procedure, users, draft.goal.level, 2 * trials, 0, f"pilot {step}", pilot=True
    )
    powers: list[Estimate] = []
    for rank, p in enumerate(draft.alternatives):
        glance = experiment.rejections(p, max(trials // 10, 40), f"glance at {rank}").interval()
        easy = glance.lower > max(aim, draft.goal.power)
        powers.append(glance if easy else experiment.rejections(p, trials, str(rank)).interval(0.95))
        if powers[-1].lower < aim:
            break
    return Estimate(min(p.value for p in powers), min(p.lower for p in powers), min(p.upper for p in powers))


def _shortfall(power: float, aim: float, level: float) -> float:
    """Return the factor by which to scale the users, were the power that of a normal shift."""
    has = max(float(ndtri(min(max(power, 1e-4), 1 - 1e-5)) - ndtri(level)), 1e-3)
    return min(max((float(ndtri(aim) - ndtri(level)) / has) ** 1.5, 0.5), 2.0)
