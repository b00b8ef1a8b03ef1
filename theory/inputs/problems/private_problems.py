"""From the keys of `private-test` and `private-fit` to their problems."""

import itertools
from dataclasses import replace

from sympy import Expr

from theory.distributions import Categories, Density
from theory.inputs import limits
from theory.inputs.formulas.arithmetic import sign
from theory.inputs.formulas.reader import read_number
from theory.inputs.messages import quoted
from theory.inputs.problems.described import Description, aligned
from theory.inputs.problems.families import require_one_period
from theory.inputs.problems.fields import read_each, read_fields
from theory.inputs.problems.kinds import PrivateFitProblem, PrivateTestProblem
from theory.inputs.problems.schema import PrivateFitKeys, PrivateTestKeys
from theory.inputs.problems.values import Whole
from theory.inputs.problems.yaml_file import Document


def _users(document: Document, texts: list[str] | None) -> tuple[int, ...]:
    return tuple(sorted(read_each(document, "n", texts or [], Whole(1, limits.USERS))))


def private_test(document: Document, keys: PrivateTestKeys) -> PrivateTestProblem:
    p0 = Description(document, ("p0",)).distribution(keys.p0)
    p1 = Description(document, ("p1",)).distribution(keys.p1)
    with document.at("p1"):
        p0, p1 = aligned(p0, p1, lists=isinstance(keys.p0, list) + isinstance(keys.p1, list))
        if all(getattr(law, "family", None) == "vonmises" for law in (keys.p0, keys.p1)):
            require_one_period(p0, p1)
    fields = read_fields(document, PrivateTestProblem)
    if keys.level or keys.power:
        if keys.risk:
            raise document.error(("risk",), "The target is given twice.", "Keep risk, or level and power.")
        fields = {"level": PrivateFitProblem.level, "power": PrivateFitProblem.power} | fields
        _check_power(document, keys, fields["level"], fields["power"])
    return PrivateTestProblem(p0=p0, p1=p1, n=_users(document, keys.n), **fields)


def _check_power(
    document: Document, keys: PrivateTestKeys | PrivateFitKeys, level: Expr, power: Expr
) -> None:
    if power <= level:
        cause = "The power does not exceed the level, so a coin would do."
        raise document.error(("power" if keys.power else "level",), cause, "Ask for more power.")


def private_fit(document: Document, keys: PrivateFitKeys) -> PrivateFitProblem:
    p0 = Description(document, ("p0",)).distribution(keys.p0)
    users = _users(document, keys.n)
    problem = PrivateFitProblem(
        p0=p0, n=users, method=keys.method, **read_fields(document, PrivateFitProblem)
    )
    if isinstance(p0, Categories) and len(p0.labels) < 2:
        cause = "With one category there is nothing to test."
        raise document.error(("p0",), cause, "Add another, of weight 0 if need be.")
    for key in ("smoothness", "lipschitz", "edges"):
        if key in document.values and not isinstance(p0, Density):
            raise document.error((key,), "Only a density has this.", "Remove the key.")
    if (problem.norm == 1 or not isinstance(p0, Density)) and problem.delta**problem.norm > 2:
        cause = f"No two distributions are {quoted(keys.delta)} apart in this norm."
        raise document.error(("delta",), cause, f"Give at most {'2' if problem.norm == 1 else 'sqrt(2)'}.")
    _check_power(document, keys, problem.level, problem.power)
    return replace(problem, edges=_edges(document, keys.edges)) if keys.edges else problem


def _edges(document: Document, texts: list[str]) -> tuple[Expr, ...]:
    edges = read_each(document, "edges", texts, read_number)
    rising = all(sign(right - left) > 0 for left, right in itertools.pairwise(edges))
    if not rising or len(edges) < max(len(texts), 2):
        raise document.error(("edges",), "These do not make bins.", "Give two or more rising numbers.")
    return edges
