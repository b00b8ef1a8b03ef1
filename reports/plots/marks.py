"""The lines, areas and dots that each kind of layer is drawn with, and what it adds to the legend."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from contourpy import contour_generator
from numpy.typing import NDArray

from reports.plots.scales import Scale, number, round_values, spacing
from reports.record import Frame, Layer

Points: TypeAlias = NDArray[np.float64]

# Colours that stay apart under colour blindness. The page maps each to a variable with a dark twin.
COLOURS = {
    "c0": "#1f66b0",
    "c1": "#d1511a",
    "c2": "#1d8a5b",
    "c3": "#9451a8",
    "c4": "#b58500",
    "c5": "#1597ad",
    "grey": "#7c8088",
    "ink": "#1d2026",
    "muted": "#5c616b",
    "rule": "#e3e1db",
}
OPACITY = {"band": 0.2, "bars": 0.45}
"""Light enough to show what lies below. The values were chosen by eye."""
DASHES = (4, 2.5)
"""A dash and its gap, in widths of the line."""
_FEW_BARS = 12
"""Up to so many bars stand apart, as categories, and more make a histogram. The value is a choice."""


class Mark(NamedTuple):
    """Each of the `runs` has rows of x and y: a line's corners, an area's outline or hole, or dots.

    `weight` is a line's width or a dot's diameter, in points, or an area's opacity.
    """

    kind: Literal["area", "line", "dots"]
    runs: list[Points]
    colour: str
    weight: float
    dashed: bool = False


class Entry(NamedTuple):
    """One line of a legend. `shapes` holds `area`, `line`, `dashes` and `points`, each with its colour."""

    label: str
    shapes: dict[str, str]


class Ramp(NamedTuple):
    """A heatmap's colour scale: `levels` bound its shades."""

    label: str
    colour: str
    levels: list[float]

    @property
    def opacities(self) -> list[float]:
        return [round(float(share), 2) for share in np.linspace(0.05, 0.72, len(self.levels) - 1)]

    @property
    def labels(self) -> list[str]:
        return [number(level) for level in self.levels]


def colour(layer: Layer, shaded: bool = False) -> str:
    """Name a layer's colour. Over a heatmap's shading, grey would vanish."""
    return f"c{layer.colour % 6}" if layer.colour >= 0 else "ink" if shaded else "grey"


def is_shaded(frame: Frame) -> bool:
    return any(layer.kind == "heatmap" for layer in frame.layers)


def legend(frame: Frame) -> list[Entry]:
    """Return an entry for each label. Layers that share a label share its entry."""
    entries: dict[str, dict[str, str]] = {}
    for layer in frame.layers:
        if layer.label and layer.kind != "heatmap":
            stroke = "dashes" if layer.dashed else "line"
            shape = "area" if layer.kind in OPACITY else "points" if layer.kind == "points" else stroke
            entries.setdefault(layer.label, {}).setdefault(shape, colour(layer, is_shaded(frame)))
    return [Entry(label, shapes) for label, shapes in entries.items()]


def ramp(layer: Layer) -> Ramp | None:
    """Return the colour scale of a heatmap, or None if the layer is not one or has nothing to shade."""
    values = [value for row in layer.grid for value in row if value is not None and abs(value) < 1e150]
    if layer.kind != "heatmap" or not values or min(len(layer.x), len(layer.y)) < 2:
        return None
    low, high = min(values), max(values)
    high = max(high, low + 1e-6 * (abs(low) or 1), low + 1e-150)
    levels = round_values(low, high, 10, (1, 2, 5))
    step = levels[1] - levels[0]
    below, above = [levels[0] - step] * (low < levels[0]), [levels[-1] + step] * (high > levels[-1])
    return Ramp(layer.label, colour(layer), [*below, *levels, *above])


def ramps(frame: Frame) -> list[Ramp]:
    return [shades for shades in map(ramp, frame.layers) if shades]


def of(frame: Frame, x: Scale, y: Scale) -> list[Mark]:
    """Return a frame's marks, the lowest first: shading, other areas, lines and then dots."""
    layers = sorted(frame.layers, key=lambda layer: layer.kind != "heatmap")
    found = [mark for layer in layers for mark in _marks(layer, frame, x, y) if mark.runs]
    return sorted(found, key=lambda mark: ("area", "line", "dots").index(mark.kind))


def _marks(layer: Layer, frame: Frame, x: Scale, y: Scale) -> Iterator[Mark]:
    paint, across, up = colour(layer, is_shaded(frame)), x.place(layer.x), y.place(layer.y)
    lower, upper = y.place_bound(layer.lower), y.place_bound(layer.upper)
    if layer.kind == "line":
        yield Mark("line", _unbroken(across, up), paint, 1.6, layer.dashed)
    elif layer.kind == "hline":
        yield Mark("line", _segments(x.low, up, x.high, up), paint, 1, layer.dashed)
    elif layer.kind == "vline":
        yield Mark("line", _segments(across, y.low, across, y.high), paint, 1, layer.dashed)
    elif layer.kind == "band":
        outlines = [np.vstack((run[:, :2], run[::-1, ::2])) for run in _unbroken(across, lower, upper)]
        yield Mark("area", outlines, paint, OPACITY["band"])
    elif layer.kind == "points":
        if layer.lower:
            yield Mark("line", _segments(across, lower, across, upper), paint, 1)
        yield Mark("dots", _unbroken(across, up), paint, 5 if len(across) <= 40 else 3.2)
    elif layer.kind == "bars":
        yield Mark("area", _bars(layer, frame, across, up, y), colour(layer), OPACITY["bars"])
    elif shades := ramp(layer):
        yield from _shading(layer, shades, np.nan_to_num(across, nan=x.low), np.nan_to_num(up, nan=y.low))


def _unbroken(*columns: Points) -> list[Points]:
    """Return the stretches of rows that have a place in every column."""
    rows = np.column_stack(columns)
    edges = np.flatnonzero(np.diff(np.isfinite(rows).all(axis=1), prepend=False, append=False))
    return [rows[start:end] for start, end in edges.reshape(-1, 2)]


def _segments(*ends: Points | float) -> list[Points]:
    """Return a segment for each x, y, x and y of the two ends."""
    rows = np.column_stack(np.broadcast_arrays(*ends))
    return list(rows[np.isfinite(rows).all(axis=1)].reshape(-1, 2, 2))


def _bars(layer: Layer, frame: Frame, centres: Points, heights: Points, y: Scale) -> list[Points]:
    """Outline the bars as one. Histograms overlap; a few bars at the same places stand side by side."""
    width = spacing(centres)
    if len(centres) <= _FEW_BARS:
        group = [other for other in frame.layers if other.kind == "bars" and other.x == layer.x]
        width *= 0.8 / len(group)
        centres = centres + width * (group.index(layer) - (len(group) - 1) / 2)
    shown = np.isfinite(centres + heights)
    base = y.low if y.log else 0.0
    across = (centres[shown, None] + width / 2 * np.array([-1, -1, 1, 1])).ravel()
    return _unbroken(across, np.where([False, True, True, False], heights[shown, None], base).ravel())


def _shading(layer: Layer, shades: Ramp, across: Points, up: Points) -> Iterator[Mark]:
    grid = np.ma.masked_invalid(np.array(layer.grid, dtype=float))
    contours = contour_generator(across, up, grid, fill_type="OuterOffset")
    # A shade leaves out its lower level, and the lowest must not.
    levels = pairwise((2 * shades.levels[0] - shades.levels[1], *shades.levels[1:]))
    for (low, high), opacity in zip(levels, shades.opacities, strict=True):
        regions: Any = zip(*contours.filled(low, high), strict=True)
        rings = [ring for points, offsets in regions for ring in np.split(points, offsets[1:-1])]
        yield Mark("area", rings, shades.colour, opacity)
