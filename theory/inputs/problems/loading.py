"""`load`: from a file or a mapping to an exact problem.

The steps are `yaml_file` (text and lines), `schema` (keys and shapes), and then the meaning of each value,
here and in `described`. Each fault is one `InputError` with its file, line, cause and remedy.
"""

import itertools
import math
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

from sympy import Expr

from theory.distributions import Categories, Density
from theory.errors import InputError
from theory.inputs import limits
from theory.inputs.formulas.arithmetic import sign
from theory.inputs.formulas.reader import read_formula, read_number
from theory.inputs.messages import folded, quoted
from theory.inputs.problems.budgets import Budget, d
from theory.inputs.problems.described import SYMBOLIC, Description, aligned
from theory.inputs.problems.kinds import L0Problem, PrivateFitProblem, PrivateTestProblem, Problem, Sweep
from theory.inputs.problems.schema import L0Keys, PrivateFitKeys, PrivateTestKeys, validated
from theory.inputs.problems.values import Whole, refuse_thousands
from theory.inputs.problems.weights import read_weights
from theory.inputs.problems.yaml_file import Document, from_file, from_mapping

Value = TypeVar("Value")

_FILE_KEYS = {"encoding": "windows-1252", "columns": "[label, weight]", "total": "none"}
"""The keys that say how to read a table's CSV file, each with an example. They go when it is written in."""


def load(
    source: Path | str | Mapping[str, Any],
) -> L0Problem | Sweep | PrivateTestProblem | PrivateFitProblem:
    """Return the problem in a YAML file, or in a mapping with the same keys."""
    if not isinstance(source, Mapping | str | os.PathLike):
        raise InputError(f"A {type(source).__name__} is not a problem.", "Give a file's path or a mapping.")
    document = from_mapping(source) if isinstance(source, Mapping) else from_file(Path(source))
    document = _self_contained(document)
    keys = validated(document)
    if isinstance(keys, PrivateTestKeys):
        return _private_test(document, keys)
    if isinstance(keys, PrivateFitKeys):
        return _private_fit(document, keys)
    swept = [
        name for name, values in document.values.get("parameters", {}).items() if isinstance(values, list)
    ]
    return _sweep(document, keys, swept) if swept else _l0(document, keys)


def table_files(source: Path) -> list[Path]:
    """Return the CSV files that a problem file reads, so that no output replaces one."""
    return list(_table_files(from_file(source)).values())


def _table_files(document: Document) -> dict[str, Path]:
    folder = document.file.parent if document.file else Path()
    described = {key: value for key in ("p0", "p1") if isinstance(value := document.values.get(key), dict)}
    return {
        key: folder / keys["table"] for key, keys in described.items() if isinstance(keys.get("table"), str)
    }


def _self_contained(document: Document) -> Document:
    """Write in what came from outside the text: the name, and the tables in CSV files."""
    values = {"name": document.file.stem if document.file else "problem", **document.values}
    for key, path in _table_files(document).items():
        with document.at(key, "table"):
            if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
                remedy = "Give a CSV file's path from the problem file's folder, or a mapping of weights."
                raise InputError(f"There is no file {quoted(str(path))}.", remedy)
        rest = {name: value for name, value in values[key].items() if name not in _FILE_KEYS}
        values[key] = rest | {"table": _table_in(path, document, key)}
    for key, name in itertools.product(("p0", "p1"), _FILE_KEYS):
        if isinstance(values.get(key), dict) and name in values[key]:
            raise document.error((key, name), "Only a table in a CSV file has this.", "Remove the key.")
    return replace(document, values=values)


def _table_in(path: Path, document: Document, key: str) -> dict[str, str]:
    given = document.values[key]
    encoding, columns = given.get("encoding", "utf-8"), given.get("columns", [])
    names = columns if isinstance(columns, list) and all(isinstance(c, str) for c in columns) else []
    sound = {
        "encoding": isinstance(encoding, str),
        "columns": len(names) == len({*map(folded, names)}) == 2,
        "total": given.get("total") == "none",
    }
    for name, example in _FILE_KEYS.items():
        if name in given and not sound[name]:
            remedy = f"Write {name}: {example}."
            raise document.error((key, name), "The value is not one that this key takes.", remedy)
    with document.at(key, "encoding" if "encoding" in given else "table"):
        return read_weights(path, encoding=encoding, columns=names, no_total="total" in given)


def _fields(document: Document, kind: type[Problem]) -> dict[str, Any]:
    """Return the fields that every kind has, and those of this kind that are annotated with a reader."""
    hints = get_type_hints(kind, include_extras=True)
    fields = {
        "name": document.values["name"],
        "given": document.values,
        "file": document.file and str(document.file),
        "lines": {key: document.lines[key,] for key in document.values if (key,) in document.lines},
    }
    for key, text in document.values.items():
        for read in getattr(hints.get(key), "__metadata__", ()):
            with document.at(key):
                fields[key] = read(text)
    return fields


def _each(document: Document, key: str, texts: list[str], read: Callable[[str], Value]) -> tuple[Value, ...]:
    """Return the distinct values of a list, in its order."""
    values = []
    for index, text in enumerate(texts):
        with document.at(key, index):
            values.append(read(text))
    return tuple(dict.fromkeys(values))


def _l0(document: Document, keys: L0Keys) -> L0Problem:
    _check_rows(document, keys, 1)
    problem = L0Problem(density=Description(document).density(keys), **_fields(document, L0Problem))
    if keys.d is not None:
        dimensions = _each(document, "d", keys.d, Whole(1, limits.DIMENSION))
        problem = replace(problem, dimensions=tuple(sorted(dimensions)))

    def budget(text: str) -> Budget:
        refuse_thousands(text)
        result = Budget(read_formula(text, {"d": d}))
        for dimension in problem.dimensions:
            result.at(dimension)
        return result

    return problem if keys.k is None else replace(problem, budgets=_each(document, "k", keys.k, budget))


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
    return Sweep(points=tuple(points), **_fields(document, Sweep))


def _axis(document: Document, name: str, texts: list[str]) -> dict[Any, str]:
    """Return the distinct values of one swept parameter, each with its text."""
    with document.at("parameters", name):
        if words := [text for text in texts if text in SYMBOLIC]:
            raise InputError(f"A list to sweep holds numbers, not {words[0]}.", "Write the word alone.")
        return {read_number(text): text for text in texts}


def _users(document: Document, texts: list[str] | None) -> tuple[int, ...]:
    return tuple(sorted(_each(document, "n", texts or [], Whole(1, limits.USERS))))


def _private_test(document: Document, keys: PrivateTestKeys) -> PrivateTestProblem:
    p0 = Description(document, ("p0",)).distribution(keys.p0)
    p1 = Description(document, ("p1",)).distribution(keys.p1)
    with document.at("p1"):
        p0, p1 = aligned(p0, p1, lists=isinstance(keys.p0, list) + isinstance(keys.p1, list))
    fields = _fields(document, PrivateTestProblem)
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


def _private_fit(document: Document, keys: PrivateFitKeys) -> PrivateFitProblem:
    p0 = Description(document, ("p0",)).distribution(keys.p0)
    users = _users(document, keys.n)
    problem = PrivateFitProblem(p0=p0, n=users, method=keys.method, **_fields(document, PrivateFitProblem))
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
    edges = _each(document, "edges", texts, read_number)
    rising = all(sign(right - left) > 0 for left, right in itertools.pairwise(edges))
    if not rising or len(edges) < max(len(texts), 2):
        raise document.error(("edges",), "These do not make bins.", "Give two or more rising numbers.")
    return edges
