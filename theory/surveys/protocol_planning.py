"""From a `private-fit` problem to a protocol."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context
from os import PathLike
from typing import Any

from sympy import Expr

from numerics.private.fit.bins import Bins
from numerics.private.fit.planning import Plan
from theory.distributions import Categories, MassFunction
from theory.errors import InputError
from theory.inputs.formulas.arithmetic import floor
from theory.inputs.messages import folded
from theory.inputs.problems.kinds import PrivateFitProblem
from theory.inputs.problems.loading import load
from theory.inputs.problems.series import without_series
from theory.kernel.absence import Missing
from theory.locks import EXACT_ARITHMETIC
from theory.private.fit.plans import layout, plan
from theory.surveys.protocol import VERSION, Protocol, read_protocol

ONE_ROUND = ("k-ary", "unary")
TWO_ROUNDS = "interactive-unary"
NO_ANSWER = ("na", "n/a", "#n/a", "<na>", "nan", "null")
"""How programs write a missing value."""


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
        if not isinstance(problem, PrivateFitProblem):
            remedy = "Give one with problem: private-fit."
            raise InputError(f"This is a problem of the kind {problem.kind}.", remedy, problem.file)
        try:
            return _test_of_fit(problem)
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
    if isinstance(problem.p0, MassFunction) and not problem.p0.support_given:
        raise InputError(
            "A survey needs the support of the pmf: answers outside it would count against p0.",
            "Add support: [0, inf] beside pmf if 0 is a possible answer, or support: [1, inf] if it is not.",
            key="p0",
        )
    candidates = ONE_ROUND if problem.method == "auto" else (problem.method,)
    considered = (*candidates, TWO_ROUNDS) if problem.method == "auto" else candidates
    outcomes = {method: plan(problem, method, tail=True) for method in considered}
    plans = {method: found for method, found in outcomes.items() if isinstance(found, Plan)}
    if isinstance(failed := outcomes[candidates[-1]], Missing) and not plans.keys() & {*candidates}:
        raise InputError(
            f"There is no plan. {failed.reason}", "Try a larger delta, alpha or level.", key="delta"
        )
    best = min((plans[method] for method in candidates if method in plans), key=lambda found: found.users)
    return Planned(_protocol(problem, best), {method: found.users for method, found in plans.items()})


def _protocol(problem: PrivateFitProblem, chosen: Plan) -> Protocol:
    cells, goal = chosen.cells, chosen.goal
    labels = {*map(folded, problem.p0.labels)} if isinstance(problem.p0, Categories) else set()
    return read_protocol(
        {
            "format": "theory-check-protocol",
            "version": VERSION,
            "name": problem.name,
            "method": chosen.method,
            "alpha": _rounded_down(problem.alpha),
            "level": goal.level,
            "power": goal.power,
            "delta": goal.delta,
            "norm": problem.norm,
            "users": chosen.users,
            "blind_spot": float(cells.blind_spot),
            **_smoothness(problem),
            "labels": cells.labels,
            # JSON tools write -0.0 as 0, which would change the fingerprint.
            "edges": [] if cells.edges is None else (cells.edges + 0.0).tolist(),
            "missing": [word for word in NO_ANSWER if word not in labels],
            "p0": cells.p0.tolist(),
        }
    )


def _smoothness(problem: PrivateFitProblem) -> dict[str, float]:
    bins = layout(problem)
    return {"smoothness": bins.smoothness, "lipschitz": bins.lipschitz} if isinstance(bins, Bins) else {}


def _rounded_down(alpha: Expr) -> float:
    """Return alpha to 15 digits, which a float gives back exactly."""
    return float(Context(prec=15, rounding=ROUND_FLOOR).divide(int(floor(alpha * 10**30)), 10**30))
