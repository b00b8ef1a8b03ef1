"""A report as files. A format is a module whose `render(report)` returns their names and contents."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from importlib import import_module
from typing import Any

from reports.outline import Parent
from reports.record import Report
from reports.stored import read_report

__all__ = ["FORMATS", "chief_file", "read_report", "render"]

_RENDERERS = {
    "html": "reports.html.page",
    "json": "reports.stored",
    "md": "reports.markdown",
    "tex": "reports.latex.fragment",
    "csv": "reports.spreadsheet",
    "handout": "reports.html.handout",
}
FORMATS = tuple(_RENDERERS)
_LINKING = ("html", "md", "handout")
"""The formats whose `render` also takes the page to link back to."""
Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]


def chief_file(format: str) -> str:
    """Return the name of the file that a reader opens."""
    return "handout.html" if format == "handout" else f"report.{format}"


def render(
    report: Report, formats: Iterable[str], index: str | None = None, each: Mapper = map
) -> dict[str, bytes]:
    """Return each file's contents by its relative path. Point i of a sweep goes under `points/i/`.

    `index` is the relative URL of a page that lists this report. The same report gives the same bytes, and
    no text in it can make a path leave the folder. `each` maps a function over the points.
    """
    files: dict[str, bytes] = {}
    for name in formats:
        if name not in _RENDERERS:
            raise ValueError(f"There is no format {name!r}. Choose from: {', '.join(FORMATS)}.")
        parent = Parent("All problems", index) if index and name == "html" else None
        files |= _files(report, name, parent, each)
    return files


def _files(report: Report, format: str, parent: Parent | None, each: Mapper = map) -> dict[str, bytes]:
    renderer = import_module(_RENDERERS[format]).render
    files: dict[str, bytes] = renderer(report, parent) if format in _LINKING else renderer(report)
    sweep = Parent("All points", f"../../{chief_file(format)}")
    for number, point in enumerate(each(partial(_files, format=format, parent=sweep), report.points), 1):
        files |= {f"points/{number}/{path}": data for path, data in point.items()}
    return files
