"""Figures as SVG for the page, and as files for Markdown and LaTeX.

Matplotlib runs on its default settings whatever the caller has chosen, and leaves those choices as they
were. It never reads a label as mathematics.
"""

import io
import re
import textwrap
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

import matplotlib
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm, ListedColormap, to_rgba
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from reports.plots import marks
from reports.plots.marks import COLOURS, Entry, Ramp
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
    "lines.dashed_pattern": (4, 2.5),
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
_WIDTH, _HEIGHT = 520, 270
"""Points of a drawing on the page, which scales it. The shape was chosen by eye."""
_TICK_SIZE = 13
"""Points. Large for a tick label, since a narrow screen shrinks it with the drawing."""
_FILE_WIDTH, _FILE_HEIGHT = 340, 190
"""Points of a figure in a file, without its legend. Shrunk to a column of a paper, its type is still 6 pt."""
_LINE = 68
"""Characters across such a figure."""


class Drawing(NamedTuple):
    """One frame for the page, which sets the axis labels and the legend itself, so that they can wrap."""

    svg: str
    legend: list[Entry]
    ramps: list[Ramp]


def drawings(figure: Figure) -> list[Drawing]:
    """Draw every frame, as SVG that takes its fonts and colours from the page's style sheet."""
    across, up = scales(figure.x, "x", figure.frames), scales(figure.y, "y", figure.frames)
    longest = max((len(label) for scale in up for label in scale.ticks()[1]), default=0)
    left = (14 + 0.56 * _TICK_SIZE * longest) / _WIDTH
    names = [
        Names.of(frame, x, 0.95 * (1 - left) * _WIDTH, _TICK_SIZE)
        for frame, x in zip(figure.frames, across, strict=True)
    ]
    below = max(each.overhang for each in names)
    height, drawn = _HEIGHT + below, []
    with _own_settings():
        canvas = Canvas(figsize=(_WIDTH / 72, height / 72), frameon=False)
        axes = canvas.add_axes((left, (26 + below) / height, 0.975 - left, (_HEIGHT - 34) / height))
        axes.patch.set_visible(False)
        axes.tick_params(labelsize=_TICK_SIZE)
        for frame, x, y, named in zip(figure.frames, across, up, names, strict=True):
            _plot(axes, frame, x, y, named)
            svg = _for_page(_saved(canvas, "svg").decode(), height)
            drawn.append(Drawing(svg, marks.legend(frame), _ramps(frame)))
            # Clearing the axes would cost as much as making them.
            for artist in [*axes.lines, *axes.collections, *axes.patches]:
                artist.remove()
    return drawn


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
        for shades in _ramps(frame):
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
    marks.draw(axes, frame, x, y)


def _ramps(frame: Frame) -> list[Ramp]:
    return [shades for shades in map(marks.ramp, frame.layers) if shades]


def _saved(canvas: Canvas, format: str) -> bytes:
    undated = {"Creator": None, "Date" if format == "svg" else "CreationDate": None}
    buffer = io.BytesIO()
    canvas.savefig(buffer, format=format, metadata=undated)
    return buffer.getvalue()


def _for_page(svg: str, height: int) -> str:
    """Keep the marks and the tick labels, to a tenth of a point, with colours as CSS variables."""
    rewrites: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
        (r'(?<=<g) id="[^"]*"| transform="rotate\(-?0 [^"]*"|xlink:', ""),
        (r'font(?:-size|-family)?: ([\d.]+px)?[^;"]*;? ?', _unusual_size),
        (r'(?<=[ "])-?\d+\.\d{3,}(?=[ "])', lambda match: f"{float(match[0]):.1f}"),
        (r"\s+", " "),
        *((paint, f"var(--{name})") for name, paint in COLOURS.items()),
    ]
    # Only the tags are rewritten: the text between them may be a user's name for a category.
    parts = re.split(r"(?<=>)([^<]*)(?=<)", svg[svg.index('<g id="figure_1">') :].rstrip())
    tags = "\0".join(parts[::2])
    for pattern, replacement in rewrites:
        tags = re.sub(pattern, replacement, tags)
    body = "".join(tag + text.strip() for tag, text in zip(tags.split("\0"), [*parts[1::2], ""], strict=True))
    return f'<svg class="plot" viewBox="0 0 {_WIDTH} {height}" aria-hidden="true">{body}'


def _unusual_size(font: re.Match[str]) -> str:
    return "" if font[1] in (None, f"{_TICK_SIZE}px") else f"font-size: {font[1]}; "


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
