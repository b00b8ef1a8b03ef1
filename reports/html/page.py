"""report.html: one file that opens offline and reads without JavaScript."""

import base64
import re
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from itertools import accumulate

from markupsafe import Markup

from reports.html import claim_map
from reports.html.markup import environment
from reports.outline import Parent
from reports.plots.inline import Drawing, drawings
from reports.record import Figure, Report, Table
from reports.typed import own_words

_FONTS = {
    "stix-two-math": 'font-family: "Report Math"',
    "stix-two-text-400": 'font-family: "Report Text"',
    "stix-two-text-600": 'font-family: "Report Text"; font-weight: 600',
    "stix-two-radical": 'font-family: "Report Radical"; size-adjust: 74%',
}
_TABLE_BYTES = 40_000
"""Room for some hundred rows, which keeps a page of many tables quick to open. The value is a choice."""
_CELL_BYTES = 24
"""About what the tags around a cell take."""


@dataclass
class _Gallery:
    """Numbers the figures in the order of their first showing, and draws each once."""

    drawn: dict[str, list[Drawing]] = field(default_factory=dict)
    showings: int = 0

    def show(self, figure: Figure) -> tuple[int, list[Drawing]]:
        if figure.id not in self.drawn:
            self.drawn[figure.id] = drawings(figure)
        return list(self.drawn).index(figure.id) + 1, [self._placed(frame) for frame in self.drawn[figure.id]]

    def _placed(self, frame: Drawing) -> Drawing:
        # All drawings share the page's ids, and a clip path inside a hidden frame clips nothing.
        self.showings += 1
        svg = re.sub(r'(?<= id=")|(?<=url\(#)', f"f{self.showings}", frame.svg)
        return frame._replace(svg=Markup(svg))


def render(report: Report, parent: Parent | None = None) -> dict[str, bytes]:
    return {
        "report.html": filled(
            "report.html", report, parent=parent, stated=[], map_rows=claim_map.rows(report)
        )
    }


def filled(template: str, report: Report, **values: object) -> bytes:
    """Return a page about a report, whose template may show any of its blocks."""
    shared = {"own": own_words(report), "gallery": _Gallery(), "fitting": _fitting, "fonts": fonts()}
    return f"{environment().get_template(template).render(report=report, **shared, **values)}\n".encode()


@cache
def fonts() -> Markup:
    """Return the style rules that embed the fonts."""
    rules = []
    for name, face in _FONTS.items():
        data = base64.b64encode(files("reports").joinpath(f"fonts/{name}.woff2").read_bytes()).decode()
        rules.append(f'@font-face {{ {face}; src: url(data:font/woff2;base64,{data}) format("woff2") }}')
    return Markup("\n".join(rules))


def _fitting(table: Table) -> int:
    """Return how many of a table's rows the page has room for. A problem may ask for 10,000."""
    sizes = accumulate(sum(len(cell) + _CELL_BYTES for cell in row) for row in table.rows)
    return max(sum(size <= _TABLE_BYTES for size in sizes), 1)
