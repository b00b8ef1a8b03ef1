"""Reading the keys of a document into the fields of a problem, with each fault blamed on its line."""

from collections.abc import Callable
from typing import Any, TypeVar, get_type_hints

from theory.inputs.problems.kinds import Problem
from theory.inputs.problems.written_claims import written_claims
from theory.inputs.problems.yaml_file import Document

Value = TypeVar("Value")


def read_fields(document: Document, kind: type[Problem]) -> dict[str, Any]:
    """Return the fields that every kind has, and those of this kind that are annotated with a reader."""
    hints = get_type_hints(kind, include_extras=True)
    fields = {
        "name": document.values["name"],
        "claims": written_claims(document),
        "given": document.values,
        "file": document.file and str(document.file),
        "lines": {key: document.lines[key,] for key in document.values if (key,) in document.lines},
    }
    for key, text in document.values.items():
        for read in getattr(hints.get(key), "__metadata__", ()):
            with document.at(key):
                fields[key] = read(text)
    return fields


def read_each(
    document: Document, key: str, texts: list[str], read: Callable[[str], Value]
) -> tuple[Value, ...]:
    """Return the distinct values of a list, in its order."""
    values = []
    for index, text in enumerate(texts):
        with document.at(key, index):
            values.append(read(text))
    return tuple(dict.fromkeys(values))
