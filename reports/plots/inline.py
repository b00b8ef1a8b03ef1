"""Figures as SVG inside a page, which gives them its fonts and colours.

They are written directly, since loading matplotlib would take longer than all the rest of the page.
"""

from collections.abc import Iterator
from html import escape
from typing import NamedTuple

import numpy as np

from reports.plots import marks
from reports.plots.marks import DASHES, Entry, Mark, Points, Ramp
from reports.plots.names import Names
from reports.plots.scales import Scale, scales
from reports.record import Figure, Frame

_WIDTH, _HEIGHT = 520, 270
"""Points of a drawing on the page, which scales it. The shape was chosen by eye."""
_TOP, _BOTTOM, _RIGHT = 8, _HEIGHT - 26, 0.975 * _WIDTH
_TICK_SIZE = 13
"""Points. Large for a tick label, since a narrow screen shrinks it with the drawing."""
_FAR = 1e6
"""Points. A mark that runs further off the drawing stops there, since browsers draw in single precision."""


class Drawing(NamedTuple):
    """One frame for the page, which sets the axis labels and the legend itself, so that they can wrap."""

    svg: str
    legend: list[Entry]
    ramps: list[Ramp]


def drawings(figure: Figure) -> list[Drawing]:
    """Draw every frame, each with the same margins."""
    across, up = scales(figure.x, "x", figure.frames), scales(figure.y, "y", figure.frames)
    longest = max((len(label) for scale in up for label in scale.ticks()[1]), default=0)
    left = 14 + 0.56 * _TICK_SIZE * longest
    names = [
        Names.of(frame, x, 0.95 * (_WIDTH - left), _TICK_SIZE)
        for frame, x in zip(figure.frames, across, strict=True)
    ]
    height = _HEIGHT + max(each.overhang for each in names)
    return [
        Drawing(_Plot(x, y, left).svg(frame, named, height), marks.legend(frame), marks.ramps(frame))
        for frame, x, y, named in zip(figure.frames, across, up, names, strict=True)
    ]


class _Plot(NamedTuple):
    x: Scale
    y: Scale
    left: float

    def svg(self, frame: Frame, names: Names, height: int) -> str:
        left, (places, labels) = f"{self.left:.1f}", self.y.ticks()
        columns = _between(np.array(names.places), self.x, self.left, _RIGHT)
        rows = _between(np.array(places), self.y, _BOTTOM, _TOP)
        grid = "" if marks.is_shaded(frame) else "".join(f"M{left} {row:.1f}H{_RIGHT:g}" for row in rows)
        axes = f"M{left} {_TOP}V{_BOTTOM}H{_RIGHT:g}" + "".join(f"M{at:.1f} {_BOTTOM}v3.5" for at in columns)
        numbers = "".join(
            f'<text x="{self.left - 5.5:.1f}" y="{row + 0.38 * _TICK_SIZE:.1f}">{label}</text>'
            for row, label in zip(rows, labels, strict=True)
        )
        return (
            f'<svg class="plot" viewBox="0 0 {_WIDTH} {height}" aria-hidden="true">'
            f'<clipPath id="box"><path d="M{left} {_TOP}V{_BOTTOM}H{_RIGHT:g}V{_TOP}z"/></clipPath>'
            f'<path d="{grid}" style="{_stroke("rule", 0.6)}"/>'
            f'<path d="{axes}" style="{_stroke("grey", 0.8)}"/>'
            f'<g clip-path="url(#box)">{"".join(map(self._drawn, marks.of(frame, self.x, self.y)))}</g>'
            f'<g style="fill: var(--muted); text-anchor: end">{"".join(_named(names, columns))}{numbers}</g>'
            "</svg>"
        )

    def _drawn(self, mark: Mark) -> str:
        runs = [self._placed(run) for run in mark.runs]
        if mark.kind == "dots":
            circle = f'<circle cx="{{:.1f}}" cy="{{:.1f}}" r="{mark.weight / 2:g}"/>'
            circles = "".join(circle.format(*point) for run in runs for point in run)
            return f'<g style="fill: var(--{mark.colour})">{circles}</g>'
        path = "".join("M" + " ".join(f"{across:.1f} {up:.1f}" for across, up in run) for run in runs)
        if mark.kind == "area":
            return f'<path d="{path}" style="fill: var(--{mark.colour}); opacity: {mark.weight:g}"/>'
        dashes = "; stroke-dasharray: " + ",".join(f"{mark.weight * length:g}" for length in DASHES)
        return f'<path d="{path}" style="{_stroke(mark.colour, mark.weight)}{dashes * mark.dashed}"/>'

    def _placed(self, run: Points) -> Iterator[tuple[float, float]]:
        across, up = (
            _between(run[:, 0], self.x, self.left, _RIGHT),
            _between(run[:, 1], self.y, _BOTTOM, _TOP),
        )
        return zip(across, up, strict=True)


def _between(places: Points, scale: Scale, start: float, end: float) -> list[float]:
    """Return the places in points, on an axis that runs from `start` to `end`."""
    with np.errstate(over="ignore"):
        points = start + (places - scale.low) / (scale.high - scale.low) * (end - start)
    return list(np.clip(points, -_FAR, _FAR).tolist())


def _stroke(colour: str, width: float) -> str:
    return f"fill: none; stroke: var(--{colour}); stroke-width: {width:g}"


def _named(names: Names, columns: list[float]) -> Iterator[str]:
    size, top = "" if names.size == _TICK_SIZE else f"font-size: {names.size:.3g}px; ", _BOTTOM + 7
    for column, label in zip(columns, names.labels, strict=True):
        if names.upright:
            turned = f"translate({column + 0.3 * names.size:.1f} {top}) rotate(-90)"
            yield f'<text style="{size}text-anchor: end" transform="{turned}">{escape(label)}</text>'
            continue
        for number, line in enumerate(label.split("\n")):
            place = f'x="{column:.1f}" y="{top + names.size * (0.76 + 1.2 * number):.1f}"'
            yield f'<text style="{size}text-anchor: middle" {place}>{escape(line)}</text>'
