import re

import matplotlib
import pytest

from reports.html import claim_map
from reports.plots import drawing, inline, marks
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
    (frame,) = inline.drawings(figure(Layer(kind="points", x=(1e6,), y=(1e6,)), log=True, limits=(1, 1e9)))
    tick = re.search(r'<text [^>]*middle[^>]* x="([\d.]+)"[^>]*>10⁶<', frame.svg)[1]
    assert re.search(r'fill: var\(--c0\)"><circle cx="([\d.]+)"', frame.svg)[1] == tick


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("log", [False, True])
def test_degenerate_data_are_drawn_without_complaint(log):
    series = [(), (0,), (5, 5), (-1, float("nan")), (1e-320, 1.7e308), (1e6, 1e6 + 0.01)]
    layers = [Layer(kind=k, x=s, y=s, lower=s, upper=s) for k in ("points", "bars", "band") for s in series]
    layers += [Layer(kind="heatmap", x=s, y=s, grid=[s] * len(s)) for s in series]
    drawn = inline.drawings(figure(*layers, log=log, limits=(0, 0)))
    assert len(drawn) == len(layers)
    assert not any("nan" in frame.svg or "inf" in frame.svg for frame in drawn)
    together = figure(layers[0], log=log).model_copy(update={"frames": (Frame(layers=layers[:-2]),)})
    assert b"nan" not in drawing.file(together, "svg")


def test_a_gap_breaks_a_line_and_a_band():
    x, y = (0, 1, 2, 3, 4), (1, 2, None, 2, 1)
    frame = Frame(layers=(Layer(kind="line", x=x, y=y), Layer(kind="band", x=x, lower=(0,) * 5, upper=y)))
    band, line = marks.of(frame, Scale(0, 4, False), Scale(0, 2, False))
    assert [run.tolist() for run in line.runs] == [[[0, 1], [1, 2]], [[3, 2], [4, 1]]]
    assert band.runs[1].tolist() == [[3, 0], [4, 0], [4, 1], [3, 2]]


def test_shades_cover_a_heatmap_once():
    """The grid has a flat floor at the lowest level, and a peak that leaves holes in the lower shades."""
    grid = [[float((row, column) == (2, 2)) for column in range(5)] for row in range(5)]
    frame = Frame(layers=(Layer(kind="heatmap", x=range(5), y=range(5), grid=grid),))
    rings = [run.T for mark in marks.of(frame, Scale(0, 4, False), Scale(0, 4, False)) for run in mark.runs]
    assert sum(x[:-1] @ y[1:] - x[1:] @ y[:-1] for x, y in rings) / 2 == pytest.approx(16)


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
