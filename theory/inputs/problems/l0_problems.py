"""From the keys of `l0` to its problem, or to a sweep of them."""

import itertools
import math
from dataclasses import replace
from typing import Any

from sympy import Expr, sqrt

from theory.distributions import Density
from theory.errors import InputError
from theory.inputs import limits
from theory.inputs.formulas.reader import read_formula, read_number
from theory.inputs.problems.budgets import Budget, d
from theory.inputs.problems.described import SYMBOLIC, Description
from theory.inputs.problems.fields import read_each, read_fields
from theory.inputs.problems.fitted_noise import fitted, formula
from theory.inputs.problems.kinds import L0Problem, Sweep
from theory.inputs.problems.samples import SAMPLE_KEYS, read_samples
from theory.inputs.problems.schema import DensityKeys, L0Keys
from theory.inputs.problems.values import Whole, refuse_thousands
from theory.inputs.problems.yaml_file import Document


def l0_problem(document: Document, keys: L0Keys, array: object = None) -> L0Problem | Sweep:
    """`array` holds the samples if they came in a mapping, and so are not in the document."""
    if keys.data is not None:
        return _from_samples(document, keys, array)
    for key in sorted(keys.model_fields_set & {*SAMPLE_KEYS}):
        raise document.error((key,), "Only a problem with data has this.", "Remove the key.")
    swept = [
        name for name, values in document.values.get("parameters", {}).items() if isinstance(values, list)
    ]
    return _sweep(document, keys, swept) if swept else _l0(document, keys)


def _from_samples(document: Document, keys: L0Keys, array: object) -> L0Problem:
    """Put the fitted formula where the data stood, so that the problem can be stored without them."""
    for key in sorted(keys.model_fields_set & {*DensityKeys.model_fields}):
        raise document.error(
            (key,), "The noise is fitted to data, which takes no formula.", "Remove one key."
        )
    samples = read_samples(document, keys, array)
    with document.at("data"):
        fit = fitted(samples)
    values = {"name": keys.name, "psi": formula(fit.chosen, fit.centre)}
    values |= {key: value for key, value in document.values.items() if key not in SAMPLE_KEYS}
    lines = {**document.lines, ("psi",): document.lines["data",]} if document.file else {}
    problem = _l0(Document(values, document.file, lines), L0Keys.model_validate(values))
    return replace(problem, fit=fit, skipped=samples.size - fit.size)


def _l0(document: Document, keys: L0Keys) -> L0Problem:
    _check_rows(document, keys, 1)
    problem = L0Problem(density=Description(document).density(keys), **read_fields(document, L0Problem))
    if keys.d is not None:
        dimensions = read_each(document, "d", keys.d, Whole(1, limits.DIMENSION))
        problem = replace(problem, dimensions=tuple(sorted(dimensions)))
    if problem.mu is not None:
        problem = replace(problem, c=_signal(document, problem.mu, problem.dimensions))

    def budget(text: str) -> Budget:
        refuse_thousands(text)
        result = Budget(read_formula(text, {"d": d}))
        for dimension in problem.dimensions:
            result.at(dimension)
        return result

    return problem if keys.k is None else replace(problem, budgets=read_each(document, "k", keys.k, budget))


def _signal(document: Document, mu: Expr, dimensions: tuple[int, ...]) -> Expr:
    """Return the c for which each reading is shifted by mu."""
    if "c" in document.values:
        raise document.error(("mu",), "The signal is also given by c.", "Keep one of them.")
    if len(dimensions) > 1:
        cause = "It needs a single d, since c = mu*sqrt(d)."
        raise document.error(("mu",), cause, "Give one d, such as d: 100, or give c in place of mu.")
    return mu * sqrt(dimensions[0])


def _check_rows(document: Document, keys: L0Keys, points: int) -> None:
    rows = points * len(keys.d or L0Problem.dimensions) * len(keys.k or L0Problem.budgets)
    with document.at("parameters" if points > 1 else "k" if keys.k else "d"):
        what = "A row for each d and k" + " at each point of the sweep" * (points > 1)
        limits.TABLE_ROWS.check(rows, what, "Shorten the lists.")


def _sweep(document: Document, keys: L0Keys, swept: list[str]) -> Sweep:
    _check_rows(document, keys, math.prod(len(keys.parameters[name]) for name in swept))
    axes = [_axis(document, name, keys.parameters[name]) for name in swept]
    points: list[tuple[dict[str, Any], L0Problem]] = []
    for choice in itertools.product(*axes):
        texts = {name: axis[value] for name, axis, value in zip(swept, axes, choice, strict=True)}
        title = ", ".join(f"{name} = {text}" for name, text in texts.items())
        changes = {"name": f"{keys.name} ({title})", "parameters": document.values["parameters"] | texts}
        point = replace(document, values=document.values | changes)
        try:
            problem = _l0(point, L0Keys.model_validate(point.values))
        except InputError as error:
            cause = f"{error.cause[:-1]} (at {title})."
            raise type(error)(cause, error.remedy, error.file, error.line, error.key) from None
        if problem.density.parameters:
            cause = "A sweep compares numbers, and a symbolic parameter leaves none."
            raise document.error(("parameters",), cause, "Give every parameter a value, or sweep none.")
        points.append((dict(zip(swept, choice, strict=True)), problem))
    family = _family(document, dict(zip(swept, axes, strict=True)))
    return Sweep(points=tuple(points), family=family, **read_fields(document, Sweep))


def _family(document: Document, axes: dict[str, dict[Any, str]]) -> Density | None:
    signs = {name: "positive" if all(v.is_positive for v in axis) else "real" for name, axis in axes.items()}
    family = replace(document, values=document.values | {"parameters": document.values["parameters"] | signs})
    try:
        return Description(family).density(L0Keys.model_validate(family.values))
    except InputError:
        return None


def _axis(document: Document, name: str, texts: list[str]) -> dict[Any, str]:
    """Return the distinct values of one swept parameter, each with its text."""
    with document.at("parameters", name):
        if words := [text for text in texts if text in SYMBOLIC]:
            raise InputError(f"A list to sweep holds numbers, not {words[0]}.", "Write the word alone.")
        return {read_number(text): text for text in texts}
