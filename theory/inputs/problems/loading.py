"""`load`: from a file or a mapping to an exact problem.

The steps are `yaml_file` (text and lines), `schema` (keys and shapes), and then the meaning of each value, in
`l0_problems` or `private_problems`. Each fault is one `InputError` with its file, line, cause and remedy.
"""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from theory.errors import InputError
from theory.inputs.problems.kinds import L0Problem, PrivateFitProblem, PrivateTestProblem, Sweep
from theory.inputs.problems.l0_problems import l0_problem
from theory.inputs.problems.linked_files import linked_files, self_contained
from theory.inputs.problems.private_problems import private_fit, private_test
from theory.inputs.problems.schema import PrivateFitKeys, PrivateTestKeys, validated
from theory.inputs.problems.scipy_objects import is_scipy, scipy_keys, without_scipy
from theory.inputs.problems.series import without_series
from theory.inputs.problems.yaml_file import Document, from_file, from_mapping

AnyProblem: TypeAlias = L0Problem | Sweep | PrivateTestProblem | PrivateFitProblem


def load(source: os.PathLike[str] | str | Mapping[str, Any]) -> AnyProblem:
    """Return the problem in a YAML file, or in a mapping with the same keys."""
    if is_scipy(source):
        source = scipy_keys(source)
    if not isinstance(source, Mapping | str | os.PathLike):
        remedy = 'Give a file\'s path or a mapping. Samples of the noise go in as {"data": samples}.'
        raise InputError(f"A {type(source).__name__} is not a problem.", remedy)
    array = None
    if isinstance(source, Mapping) and not isinstance(source.get("data"), str | Path | None):
        # Samples stay numbers, and do not count towards the size of the document.
        array, source = source["data"], {**source, "data": []}
    if isinstance(source, Mapping):
        document = from_mapping(without_series(without_scipy(source)))
    else:
        document = from_file(Path(source))
    return _read(document, array)


def load_for_readings(path: Path) -> AnyProblem:
    """Return a file's problem where d is that of some readings, so that `mu` needs no d beside it."""
    document = from_file(path)
    if "mu" not in document.values or "d" in document.values:
        return _read(document)
    # Any d will do, since neither c nor the budgets are used.
    problem = _read(replace(document, values={**document.values, "d": str(L0Problem.dimensions[-1])}))
    return replace(problem, given={key: value for key, value in problem.given.items() if key != "d"})


def _read(document: Document, array: object = None) -> AnyProblem:
    return replace(_problem(self_contained(document), array), tables=tuple(linked_files(document).values()))


def _problem(document: Document, array: object) -> AnyProblem:
    keys = validated(document)
    if isinstance(keys, PrivateTestKeys):
        return private_test(document, keys)
    if isinstance(keys, PrivateFitKeys):
        return private_fit(document, keys)
    return l0_problem(document, keys, array)


def table_files(source: Path) -> list[Path]:
    """Return the CSV files that a problem file reads, so that no output replaces one."""
    return list(linked_files(from_file(source)).values())
