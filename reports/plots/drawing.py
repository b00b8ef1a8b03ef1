"""Figures as files for Markdown and LaTeX.

Matplotlib runs on its default settings whatever the caller has chosen, and leaves those choices as they
were. It never reads a label as mathematics.
"""

import io
import textwrap
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import matplotlib
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm, ListedColormap, to_rgba
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path

from reports.plots import marks
from reports.plots.marks import COLOURS, DASHES, Mark, Ramp
from reports.plots.names import Names
from reports.plots.scales import Scale, scales
from reports.record import Figure, Frame
from reports.text import printable

_SETTINGS: dict[Any, object] = {
    "svg.hashsalt": "theory-check",
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "text.parse_math": False,
    "font.size": 9,
    "lines.dashed_pattern": DASHES,
    "axes.edgecolor": COLOURS["grey"],
    "axes.labelcolor": COLOURS["ink"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": COLOURS["rule"],
    "grid.linewidth": 0.6,
    "xtick.color": COLOURS["grey"],
    "xtick.labelcolor": COLOURS["muted"],
    "ytick.labelcolor": COLOURS["muted"],
    "ytick.left": False,
    "ytick.major.pad": 2,
}
_SETTINGS_LOCK = threading.RLock()
_FILE_WIDTH, _FILE_HEIGHT = 340, 190
"""Points of a figure in a file, without its legend. Shrunk to a column of a paper, its type is still 6 pt."""
_LINE = 68
"""Characters across such a figure."""


def file(figure: Figure, format: Literal["svg", "pdf"]) -> bytes:
    """Draw the frame at rest, whole, with its axis labels and legend."""
    frame = figure.frames[figure.rest]
    x, y = scales(figure.x, "x", [frame])[0], scales(figure.y, "y", [frame])[0]
    with _own_settings():
        lettered = _in_embedded_font if format == "pdf" else printable
        entries = marks.legend(frame)
        labels = [_wrapped(lettered(entry.label), _LINE - 7) for entry in entries]
        columns = min(max(_LINE // (max(map(len, labels), default=0) + 7), 1), 4)
        names = Names.of(frame, x, 0.8 * _FILE_WIDTH, 9, lettered)
        height = _FILE_HEIGHT + 14 * -(-len(labels) // columns) + names.overhang
        canvas = Canvas(figsize=(_FILE_WIDTH / 72, height / 72), layout="constrained")
        axes = canvas.add_subplot()
        _plot(axes, frame, x, y, names)
        axes.set_xlabel(_wrapped(lettered(figure.x.label), _LINE - 12))
        axes.set_ylabel(_wrapped(lettered(figure.y.label), _LINE // 2))
        if entries:
            handles: list[Any] = [
                tuple(_handle(*shape) for shape in entry.shapes.items()) for entry in entries
            ]
            canvas.legend(handles, labels, loc="outside upper center", ncols=columns, frameon=False)
        for shades in marks.ramps(frame):
            canvas.colorbar(_mappable(shades), ax=axes, label=_wrapped(lettered(shades.label), _LINE // 2))
        return _saved(canvas, format)


@contextmanager
def _own_settings() -> Iterator[None]:
    with _SETTINGS_LOCK, matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_SETTINGS)
        # In SVG the viewer's fonts draw the text; matplotlib's only measure it.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def _plot(axes: Axes, frame: Frame, x: Scale, y: Scale, names: Names) -> None:
    # Anchored at their ends, turned labels meet the axis in whichever font the page draws them.
    angle, across, up = (90, "right", "center") if names.upright else (0, "center", "top")
    turned: dict[str, Any] = {"rotation": angle, "ha": across, "va": up, "rotation_mode": "anchor"}
    axes.set_xticks(names.places, names.labels, fontsize=names.size, **turned)
    axes.set_yticks(*y.ticks())
    axes.set(xlim=(x.low, x.high), ylim=(y.low, y.high))
    axes.grid(not marks.is_shaded(frame), axis="y")
    for mark in marks.of(frame, x, y):
        _draw(axes, mark)


def _draw(axes: Axes, mark: Mark) -> None:
    paint = COLOURS[mark.colour]
    if mark.kind == "area":
        outline = Path.make_compound_path(*map(Path, mark.runs))
        axes.add_artist(PathPatch(outline, color=paint, alpha=mark.weight, linewidth=0))
        return
    for run in mark.runs:
        if mark.kind == "line":
            axes.plot(*run.T, "--" if mark.dashed else "-", color=paint, linewidth=mark.weight)
        else:
            axes.plot(*run.T, "o", color=paint, markersize=mark.weight, markeredgewidth=0, zorder=3)


def _saved(canvas: Canvas, format: str) -> bytes:
    undated = {"Creator": None, "Date" if format == "svg" else "CreationDate": None}
    buffer = io.BytesIO()
    canvas.savefig(buffer, format=format, metadata=undated)
    return buffer.getvalue()


def _handle(shape: str, colour: str) -> Artist:
    if shape == "area":
        return Patch(color=COLOURS[colour], alpha=0.35, linewidth=0)
    if shape == "points":
        return Line2D([], [], color=COLOURS[colour], marker="o", markersize=4, linestyle="")
    return Line2D([], [], color=COLOURS[colour], linestyle="--" if shape == "dashes" else "-")


def _mappable(shades: Ramp) -> ScalarMappable:
    paints = ListedColormap([to_rgba(COLOURS[shades.colour], opacity) for opacity in shades.opacities])
    return ScalarMappable(BoundaryNorm(shades.levels, paints.N), paints)


def _wrapped(label: str, width: int) -> str:
    return textwrap.fill(label, width, max_lines=3, placeholder=" …")


def _in_embedded_font(label: str) -> str:
    """Spell out, as the LaTeX text does, each character that the PDF's font lacks."""
    known = font_manager.get_font(font_manager.findfont("DejaVu Sans")).get_char_index
    return "".join(letter if known(ord(letter)) else f"[U+{ord(letter):04X}]" for letter in printable(label))
