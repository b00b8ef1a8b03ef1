import re

import matplotlib
import pytest

from reports.html import claim_map
from reports.plots import drawing
from reports.plots.scales import Scale, scales
from reports.record import Axis, Figure, Frame, Layer
from tests.reports.specimen import lesson, specimen


def figure(*layers, log=False, limits=None):
    axis = Axis(label="a", log=log, limits=limits)
    return Figure(id="f", title="", caption="", x=axis, y=axis, frames=[Frame(layers=(l,)) for l in layers])


@pytest.mark.parametrize(
    ("scale", "labels"),
    [
        (Scale(-1.1, 1.1, False), "−1 −0.5 0 0.5 1"),
        (Scale(0, 0.31, False), "0 0.05 0.1 0.15 0.2 0.25 0.3"),
        (Scale(0, 2.1e-7, False), "0 5×10⁻⁸ 10⁻⁷ 1.5×10⁻⁷ 2×10⁻⁷"),
        (Scale(999.9985, 1000.0015, False), "999.999 1000 1000.001"),
        (Scale(2, 100, True), "10²⁰ 10⁴⁰ 10⁶⁰ 10⁸⁰ 10¹⁰⁰"),
        (Scale(-2, -0.2, True), "0.01 0.02 0.05 0.1 0.2 0.5"),
    ],
)
def test_ticks_are_round_and_distinct(scale, labels):
    assert scale.ticks()[1] == labels.split()


def test_frames_share_a_scale_only_if_each_stays_legible():
    def highs(*tops):
        drawn = figure(*(Layer(kind="line", x=(0, 1), y=(0, top)) for top in tops))
        return [round(scale.high / 1.04) for scale in scales(drawn.y, "y", drawn.frames)]

    assert highs(2, 3) == [3, 3]
    assert highs(2, 300) == [2, 300]


def test_a_narrow_mode_far_from_the_origin_keeps_its_width():
    drawn = figure(Layer(kind="line", x=(1e6 - 1e-4, 1e6, 1e6 + 1e-4), y=(0, 1 / 3, 0)))
    assert drawn.frames[0].layers[0].y == (0, 0.333333333, 0)
    assert scales(drawn.x, "x", drawn.frames)[0].ticks()[1] == ["999999.9999", "1000000", "1000000.0001"]


def test_a_point_is_drawn_where_its_ticks_say():
    (frame,) = drawing.drawings(figure(Layer(kind="points", x=(1e6,), y=(1e6,)), log=True, limits=(1, 1e9)))
    tick = re.search(r'<text [^>]*middle[^>]* x="([\d.]+)"[^>]*>10⁶<', frame.svg)[1]
    assert re.search(r'<use [^>]* x="([\d.]+)"[^>]*fill: var\(--c0\)', frame.svg)[1] == tick


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("log", [False, True])
def test_degenerate_data_are_drawn_without_complaint(log):
    series = [(), (0,), (5, 5), (-1, float("nan")), (1e-320, 1.7e308), (1e6, 1e6 + 0.01)]
    layers = [Layer(kind=k, x=s, y=s, lower=s, upper=s) for k in ("points", "bars", "band") for s in series]
    layers += [Layer(kind="heatmap", x=s, y=s, grid=[s] * len(s)) for s in series]
    drawn = drawing.drawings(figure(*layers, log=log, limits=(0, 0)))
    assert len(drawn) == len(layers)
    assert not any("nan" in frame.svg for frame in drawn)


def test_matplotlib_is_left_as_it_was():
    with matplotlib.rc_context({"font.size": 31, "svg.fonttype": "path"}):
        before = matplotlib.rcParams.copy()
        drawing.file(specimen().figures[1], "svg")
        assert matplotlib.rcParams.copy() == before


def edges(report):
    rows = claim_map.rows(report)
    return {(c.rail.id, row.claim.id) for row in rows for c in row.crossings if c.used}


def test_the_map_shows_every_use():
    assert edges(specimen()) == {
        ("assumption-1", "theorem-2"),
        ("assumption-2", "theorem-2"),
        ("assumption-2", "theorem-3"),
        ("theorem-2", "theorem-3"),
        ("theorem-2", "theorem-1"),
        ("theorem-3", "theorem-1"),
    }


def test_the_map_survives_a_cycle_and_an_absent_claim():
    lessons = (
        lesson("theorem-1", "", (("theorem-2",), ("absent",))),
        lesson("theorem-2", "", ((), ("theorem-1",))),
    )
    report = specimen().model_copy(update={"lessons": lessons})
    assert len(claim_map.rows(report)) == len(report.claims)
    assert edges(report) == {("theorem-1", "theorem-2")}
