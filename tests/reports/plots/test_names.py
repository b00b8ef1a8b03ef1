import html
import re

import pytest

from reports.plots import drawing, inline
from reports.record import Axis, Figure, Frame, Layer
from tests.reports.specimen import AWKWARD


def chart(names):
    bars = Layer(kind="bars", x=range(1, len(names) + 1), y=[1] * len(names))
    frame = Frame(layers=(bars,), categories=names)
    return Figure(id="x", title="", caption="", x=Axis(label="x"), y=Axis(label="y"), frames=(frame,))


def texts(svg):
    return [html.unescape(text) for text in re.findall(r"<text[^>]*>([^<]*)</text>", svg)]


@pytest.mark.parametrize(
    "names",
    [
        ("no", "yes"),
        ("#1f66b0", "a 0.12345 b", "font: big", AWKWARD[0], "$a^$"),
        [f"state {n}" for n in range(40)],
    ],
)
def test_categories_stand_under_their_bars_as_they_were_written(names):
    for svg in (inline.drawings(chart(names))[0].svg, drawing.file(chart(names), "svg").decode()):
        assert "".join(texts(svg)).replace(" ", "").startswith("".join(names).replace(" ", ""))
        assert "<b>" not in svg


def test_names_are_thinned_where_they_would_overlap():
    shown = [
        text for text in texts(inline.drawings(chart([f"n{n}" for n in range(200)]))[0].svg) if "n" in text
    ]
    assert shown[0] == "n0" and 30 < len(shown) < 70


def test_a_private_problem_names_its_categories(private_fit_report):
    (figure,) = (figure for figure in private_fit_report.figures if figure.id == "alternatives")
    for frame in figure.frames:
        heights = dict(zip(frame.categories, frame.layers[0].y, strict=True))
        assert heights == {"red": 0.5, "green": 0.3, "blue": 0.2}
