"""From the keys of `l0` to its problem, or to a sweep of them."""

import itertools
import math
from dataclasses import replace
from functools import partial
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
from theory.inputs.problems.yaml_file import Document, Place

SIGNALS = ("c", "mu")


def l0_problem(document: Document, keys: L0Keys, array: object = None) -> L0Problem | Sweep:
    """`array` holds the samples if they came in a mapping, and so are not in the document."""
    if keys.data is not None:
        return _from_samples(document, keys, array)
    for key in sorted(keys.model_fields_set & {*SAMPLE_KEYS}):
        raise document.error((key,), "Only a problem with data has this.", "Remove the key.")
    return _swept_or_single(document, keys)


def _swept_or_single(document: Document, keys: L0Keys) -> L0Problem | Sweep:
    signals = {key: document.values[key] for key in SIGNALS if isinstance(document.values.get(key), list)}
    parameters = document.values.get("parameters", {})
    lists: dict[str, tuple[Place, list[str]]] = {
        f"parameter {name}" if name in signals else name: (("parameters", name), values)
        for name, values in parameters.items()
        if isinstance(values, list)
    }
    lists |= {key: ((key,), values) for key, values in signals.items()}
    return _sweep(document, keys, lists) if lists else _l0(document, keys)


def _from_samples(document: Document, keys: L0Keys, array: object) -> L0Problem | Sweep:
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
    found = _swept_or_single(Document(values, document.file, lines), L0Keys.model_validate(values))
    with_fit = partial(replace, fit=fit, skipped=samples.size - fit.size)
    if isinstance(found, Sweep):
        return replace(found, points=tuple((setting, with_fit(point)) for setting, point in found.points))
    return with_fit(found)


def _l0(document: Document, keys: L0Keys) -> L0Problem:
    _check_rows(document, keys, 1)
    described = Description(document)
    density, parameters = described.density(keys), described.parameters(keys)
    problem = L0Problem(density=density, parameters=parameters, **read_fields(document, L0Problem))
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
    swept = next((key for key in SIGNALS if len(getattr(keys, key) or ()) > 1), "parameters")
    with document.at(swept if points > 1 else "k" if keys.k else "d"):
        what = "A row for each d and k" + " at each point of the sweep" * (points > 1)
        limits.TABLE_ROWS.check(rows, what, "Shorten the lists.")


def _sweep(document: Document, keys: L0Keys, lists: dict[str, tuple[Place, list[str]]]) -> Sweep:
    """`lists` has, by the name of each thing that is swept, its place in the document and its values."""
    _check_rows(document, keys, math.prod(len(texts) for _, texts in lists.values()))
    axes = [_axis(document, place, texts) for place, texts in lists.values()]
    points: list[tuple[dict[str, Any], L0Problem]] = []
    for choice in itertools.product(*axes):
        texts = {name: axis[value] for name, axis, value in zip(lists, axes, choice, strict=True)}
        title = ", ".join(f"{name} = {text}" for name, text in texts.items())
        changes: dict[str, Any] = {"name": f"{keys.name} ({title})"}
        for name, (place, _) in lists.items():
            if place[0] == "parameters":
                parameters = changes.setdefault("parameters", dict(document.values["parameters"]))
                parameters[place[1]] = texts[name]
            else:
                changes[name] = texts[name]
        point = replace(document, values=document.values | changes)
        try:
            problem = _l0(point, L0Keys.model_validate(point.values))
        except InputError as error:
            cause = f"{error.cause[:-1]} (at {title})."
            raise type(error)(cause, error.remedy, error.file, error.line, error.key) from None
        if problem.density.parameters:
            cause = "A sweep compares numbers, and a symbolic parameter leaves none."
            raise document.error(("parameters",), cause, "Give every parameter a value, or sweep none.")
        points.append((dict(zip(lists, choice, strict=True)), problem))
    places = (place for place, _ in lists.values())
    swept = {
        str(place[1]): axis for place, axis in zip(places, axes, strict=True) if place[0] == "parameters"
    }
    family = _family(document, swept)
    return Sweep(points=tuple(points), family=family, **read_fields(document, Sweep))


def _family(document: Document, axes: dict[str, dict[Any, str]]) -> Density | None:
    signs = {name: "positive" if all(v.is_positive for v in axis) else "real" for name, axis in axes.items()}
    family = replace(
        document, values=document.values | {"parameters": document.values.get("parameters", {}) | signs}
    )
    try:
        return Description(family).density(L0Keys.model_validate(family.values))
    except InputError:
        return None


def _axis(document: Document, place: Place, texts: list[str]) -> dict[Any, str]:
    """Return the distinct values of one list, each with its text."""
    with document.at(*place):
        if words := [text for text in texts if text in SYMBOLIC]:
            remedy = "Write the word alone." if place[0] == "parameters" else "Remove the word."
            raise InputError(f"A list to sweep holds numbers, not {words[0]}.", remedy)
        return {read_number(text): text for text in texts}
