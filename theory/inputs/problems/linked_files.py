"""The CSV files that a problem file names. A table of weights is written into the problem."""

import itertools
import os
from dataclasses import replace
from pathlib import Path

from theory.inputs.messages import folded, quoted
from theory.inputs.problems.weights import read_weights
from theory.inputs.problems.yaml_file import Document, Place

_FILE_KEYS = {"encoding": "windows-1252", "columns": "[label, weight]", "total": "none"}
"""The keys that say how to read a table's CSV file, each with an example. They go when it is written in."""


def linked_files(document: Document) -> dict[Place, Path]:
    """Return each file, by the place of the key that names it."""
    values, folder = document.values, document.file.parent if document.file else Path()
    names: dict[Place, object] = {("data",): values.get("data")}
    names |= {
        (key, "table"): values[key].get("table") for key in ("p0", "p1") if isinstance(values.get(key), dict)
    }
    return {place: folder / name for place, name in names.items() if isinstance(name, str)}


def existing_file(document: Document, place: Place, otherwise: str) -> Path:
    """Return the file named at a place. `otherwise` is what else may stand there."""
    path = linked_files(document)[place]
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
        remedy = f"Give a CSV file's path from the problem file's folder, or {otherwise}."
        raise document.error(place, f"There is no file {quoted(str(path))}.", remedy)
    return path


def self_contained(document: Document) -> Document:
    """Write in what came from outside the text: the name, and the tables of weights."""
    values = {"name": document.file.stem if document.file else "problem", **document.values}
    for key in ("p0", "p1"):
        if (key, "table") in linked_files(document):
            path = existing_file(document, (key, "table"), "a mapping of weights")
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
