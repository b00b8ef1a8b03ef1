"""From a `private-fit` or `private-test` problem to a protocol.

A protocol is known by a digest of its numbers, so none of them may show the last bits of a library.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from os import PathLike
from typing import Any

import numpy as np
from sympy import Expr

from numerics.arrays import Floats
from numerics.private.channels import best_own_share
from numerics.private.fit.bins import Bins
from numerics.private.fit.planning import Plan
from numerics.private.fit.public_coins import toss
from theory.distributions import Categories, Density, Distribution, MassFunction
from theory.errors import InputError
from theory.inputs.formulas.arithmetic import floor
from theory.inputs.messages import folded
from theory.inputs.problems.kinds import PrivateFitProblem, PrivateTestProblem
from theory.inputs.problems.loading import load
from theory.inputs.problems.series import without_series
from theory.kernel.absence import Missing
from theory.locks import EXACT_ARITHMETIC
from theory.private.fit.plans import layout, plan, shape_of
from theory.private.simple.bit_plan import BitPlan, plan_bit
from theory.private.simple.bit_sets import LabelSet
from theory.private.simple.decimal_grid import OFFSET
from theory.surveys.protocol import ALPHA_RANGE, VERSION, Protocol, read_protocol
from theory.surveys.randomness import flip_chance

ONE_ROUND = ("k-ary", "optimised-unary", "public-coins")
"""What `auto` chooses from. `unary` is among the channels that `optimised-unary` tries."""
TWO_ROUNDS = "interactive-unary"
NO_ANSWER = ("na", "n/a", "#n/a", "<na>", "nan", "null")
"""How programs write a missing value."""
_PLACES = 10
"""Decimals kept of a probability that was computed in floating point. Libraries differ from about the
fifteenth on, and a survey would need 1e20 users to see the tenth.
"""


@dataclass(frozen=True)
class Planned:
    """The protocol, and the users that each method considered would need."""

    protocol: Protocol
    users: Mapping[str, int]


def plan_survey(problem: str | PathLike[str] | Mapping[str, Any]) -> Protocol:
    """Return the protocol for a problem, given as a path or as a dict with the keys of a file.

    Its `users` is the number of people to ask. Bad input raises `InputError`.
    """
    return planned(problem).protocol


def planned(source: str | PathLike[str] | Mapping[str, Any]) -> Planned:
    with EXACT_ARITHMETIC:
        given: Any = without_series(source) if isinstance(source, Mapping) else source
        problem = load(given)
        if not isinstance(problem, PrivateFitProblem | PrivateTestProblem):
            remedy = "Give one with problem: private-fit or private-test."
            raise InputError(f"This is a problem of the kind {problem.kind}.", remedy, problem.file)
        try:
            return _test_of_fit(problem) if isinstance(problem, PrivateFitProblem) else _one_bit(problem)
        except InputError as error:
            raise problem.locate(error) from None


def _test_of_fit(problem: PrivateFitProblem) -> Planned:
    """Plan the problem's method. `auto` takes the one-round method that needs the fewest users."""
    if problem.method.endswith("laplace"):
        raise InputError(
            f"A survey cannot use {problem.method}: Laplace noise in floating point gives away its input.",
            f"Use {problem.method.replace('laplace', 'unary')} or auto, which send bits or integers.",
            key="method",
        )
    _require_support(problem.p0, "p0")
    candidates = ONE_ROUND if problem.method == "auto" else (problem.method,)
    considered = (*candidates, TWO_ROUNDS) if problem.method == "auto" else candidates
    outcomes = {method: plan(problem, method, tail=True) for method in considered}
    plans = {method: found for method, found in outcomes.items() if isinstance(found, Plan)}
    if isinstance(failed := outcomes[candidates[0]], Missing) and not plans.keys() & {*candidates}:
        raise InputError(
            f"There is no plan. {failed.reason}", "Try a larger delta, alpha or level.", key="delta"
        )
    best = min((plans[method] for method in candidates if method in plans), key=lambda found: found.users)
    protocol = _protocol(problem, best.method, best.users, _fit_keys(problem, best))
    return Planned(protocol, {method: found.users for method, found in plans.items()})


def _fit_keys(problem: PrivateFitProblem, chosen: Plan) -> dict[str, Any]:
    cells, goal = chosen.cells, chosen.goal
    keys = {
        "level": goal.level,
        "power": goal.power,
        "delta": goal.delta,
        "norm": problem.norm,
        "blind_spot": _settled(float(cells.blind_spot)) / 10**_PLACES,
        "labels": cells.labels,
        # JSON tools write -0.0 as 0, which would change the fingerprint.
        "edges": [] if cells.edges is None else (cells.edges + 0.0).tolist(),
        "p0": cells.p0.tolist() if isinstance(problem.p0, Categories) else _settled_masses(cells.p0),
    }
    if isinstance(problem.p0, Density) and cells.edges is not None:
        keys["support"] = _density_support(problem.p0, cells.edges)
    if isinstance(bins := layout(problem), Bins):
        keys |= {"smoothness": bins.smoothness, "lipschitz": bins.lipschitz}
    if chosen.method == "optimised-unary":
        keys["own_share"] = best_own_share(cells.p0, goal.alpha)
    if chosen.method == "public-coins":
        keys["coins"] = ["".join(np.where(half, "1", "0")) for half in toss(problem.seed, len(cells.p0))]
    return keys


def _density_support(density: Density, edges: Floats) -> list[float | None]:
    """Return the support. A formula may vanish without saying so, and it then ends at the outer edge."""
    shape = shape_of(density)
    below, within = shape.sampler.cdf(edges[[0, -1]] - shape.noise.centre)
    low, high = shape.support
    return _as_stored(
        low if _settled(below) else max(low, edges[0]), high if _settled(1 - within) else min(high, edges[-1])
    )


def _as_stored(low: float, high: float) -> list[float | None]:
    return [float(end) + 0.0 if math.isfinite(end) else None for end in (low, high)]


def _settled(number: float) -> int:
    """Return a number in units of the last place that is kept.

    It is rounded up from 0.4863 and not from a half, at which a round number such as 2^-11 would lie.
    """
    return math.floor(number * 10**_PLACES + float(Fraction(1, 2) + OFFSET))


def _settled_masses(masses: Floats) -> list[float]:
    """Round the running sums, so that the masses still add up to 1."""
    sums = np.cumsum(masses)
    return (np.diff([0, *map(_settled, sums / sums[-1])]) / 10**_PLACES).tolist()


def _one_bit(problem: PrivateTestProblem) -> Planned:
    for key in ("p0", "p1"):
        _require_support(getattr(problem, key), key)
    found = plan_bit(problem, flip_chance(Fraction(repr(_alpha(problem.alpha)))))
    if isinstance(found, Missing):
        remedy = "Give hypotheses that are further apart, or a smaller epsilon."
        raise InputError(f"There is no plan. {found.reason}", remedy, key="p1")
    decision = found.decision
    keys = {
        "epsilon": float(problem.epsilon),
        "cutoff": decision.cutoff(found.users),
        "null": f"{decision.null.normalize(Context(prec=200)):f}",
        "alternative": f"{decision.alternative.normalize(Context(prec=200)):f}",
        **_set_keys(problem, found),
    }
    if decision.level is None or problem.power is None:
        keys["risk"] = float(problem.risk)
    else:
        keys |= {"level": float(decision.level), "power": float(problem.power)}
    return Planned(_protocol(problem, "one-bit", found.users, keys), {})


def _set_keys(problem: PrivateTestProblem, found: BitPlan) -> dict[str, Any]:
    """Return the cells, and which of them hold 1."""
    answers, p0 = found.answers, problem.p0
    if isinstance(answers, LabelSet):
        assert isinstance(p0, Categories)
        return {"labels": p0.labels, "ones": answers.labels, "p0": [*map(float, p0.probabilities), 0.0]}
    ends = [float(end) for law in (p0, problem.p1) for end in _support(law)]
    return {
        "intervals": [(_end(low), _end(high)) for low, high in answers.intervals],
        "support": _as_stored(min(ends), max(ends)),
        "integers": answers.integers,
        "p0": [float(1 - found.shares[0]), float(found.shares[0]), 0.0],
    }


def _support(law: Distribution) -> Iterable[Expr | str]:
    """A table that stands against a pmf has integers for labels."""
    return law.labels if isinstance(law, Categories) else law.support


def _end(end: Decimal) -> float | None:
    if end.is_infinite():
        return None
    if Decimal(repr(float(end))) != end:
        cause = f"The bit changes at {end}, and a client reads only 15 digits of an answer."
        raise InputError(cause, "Measure the answers from a nearer origin.", key="p0")
    return float(end) + 0.0


def _require_support(law: Distribution, key: str) -> None:
    if isinstance(law, MassFunction) and not law.support_given:
        raise InputError(
            "A survey needs the support of the pmf: answers outside it would be taken for impossible.",
            "Add support: [0, inf] beside pmf if 0 is a possible answer, or support: [1, inf] if it is not.",
            key=key,
        )


def _protocol(
    problem: PrivateFitProblem | PrivateTestProblem, method: str, users: int, keys: Mapping[str, Any]
) -> Protocol:
    labels = {*map(folded, problem.p0.labels)} if isinstance(problem.p0, Categories) else set()
    return read_protocol(
        {
            "format": "theory-check-protocol",
            "version": VERSION,
            "name": problem.name,
            "method": method,
            "alpha": _alpha(problem.alpha),
            "users": users,
            "missing": [word for word in NO_ANSWER if word not in labels],
            **keys,
        }
    )


def _alpha(alpha: Expr) -> float:
    """Return alpha rounded down to 15 digits, which a float gives back exactly."""
    if not ALPHA_RANGE[0] <= float(alpha) <= ALPHA_RANGE[1]:
        cause = f"alpha = {alpha.evalf(3)} is outside the limits of a survey, 1e-6 to 1e6."
        raise InputError(cause, "Surveys use an alpha between about 0.1 and 10.", key="alpha")
    return float(Context(prec=15, rounding=ROUND_FLOOR).divide(int(floor(alpha * 10**30)), 10**30))
