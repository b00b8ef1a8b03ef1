"""Figures of the log-likelihood ratios and of their sum."""

import math
from typing import Any, Literal

import numpy as np

from numerics.arrays import Floats
from numerics.l0.coupling import Coupling
from numerics.l0.taylor import term_sizes
from reports.layers import GREY, dots, line
from reports.record import Axis, Figure, Frame, Layer
from theory.kernel.absence import Missing
from theory.l0.exhibits.sketching import where_possible
from theory.l0.setting import FULL_DIRECT_DIMENSION, Setting
from theory.typeset import count

_NEGLIGIBLE = 1e-7
"""A term under this is taken for the rounding error of a zero. The value was only found to work."""


@where_possible
def taylor_terms(setting: Setting) -> Figure | None:
    if setting.model.regularity.verdicts["assumption-1"] != "proved":
        return None
    points = setting.model.sampler.quantile((np.arange(4000) + 0.5) / 4000)
    dimensions = [round(10 ** (half / 2)) for half in range(13)]
    sizes = np.array([term_sizes(setting.model.noise, float(setting.c), d, points) for d in dimensions])
    styles: tuple[tuple[Literal["points", "line"], str, int, bool], ...] = (
        ("points", "T₁, its deviation", 0, False),
        ("line", "T₂, its mean", 1, False),
        ("line", "T₂, its deviation", 1, True),
        ("line", "|T₃|, its bound", 2, False),
    )
    layers = tuple(
        Layer(kind=kind, label=label, x=dimensions, y=column, colour=colour, dashed=dashed)
        for (kind, label, colour, dashed), column in zip(styles, sizes.T, strict=True)
        if column.min() > _NEGLIGIBLE
    )
    if not layers:
        return None
    exact = " For this noise the terms that are not drawn are zero." * (len(layers) < len(styles))
    return Figure(
        id="taylor-terms",
        title="The three Taylor terms part ways",
        caption=r"$T_1$ keeps its randomness, $T_2$ keeps its mean and loses its randomness, and $T_3$ fades "
        rf"like $1/\sqrt{{d}}$.{exact}",
        x=Axis(label="d", log=True),
        y=Axis(label="size", log=True),
        frames=(Frame(layers=layers),),
    )


@where_possible
def sum_histograms(setting: Setting) -> Figure | None:
    if isinstance(setting.signal, Missing):
        return None
    mean, deviation = 2 * float(setting.signal) ** 2, 2 * float(setting.signal)
    edges = np.linspace(-mean - 4 * deviation, mean + 4 * deviation, 49)
    fine = np.linspace(edges[0], edges[-1], 161)
    frames = []
    for d in (1, 10, FULL_DIRECT_DIMENSION):
        if not (run := setting.direct(d)):
            continue
        layers = []
        for colour, label in enumerate((1, -1)):
            normal = np.exp(-(((fine - label * mean) / deviation) ** 2) / 2) / (
                deviation * math.sqrt(2 * math.pi)
            )
            bars = _histogram("bars", _name(label), run.sums[label].sample, edges, colour)
            layers += [bars, line("", fine, normal, colour=colour)]
        frames.append(
            Frame(label=f"d = {count(d)}", layers=(*layers, Layer(kind="vline", x=[0], colour=GREY)))
        )
    if not frames:
        return None
    return Figure(
        id="sum-histograms",
        title="The summed ratio closes on its normal law",
        caption="Bars are samples of $S$ in which every reading was drawn; curves are the theorem's two "
        "normal laws. The classifier errs on whatever lies on the wrong side of 0.",
        x=Axis(label="S"),
        y=Axis(label="density"),
        frames=tuple(frames),
        slider="d",
        rest=len(frames) - 1,
    )


@where_possible
def sorted_ratios(setting: Setting) -> Figure | None:
    d = 60
    clean = np.sort(setting.ratios(d, "sorted"))
    if not np.isfinite(clean).all():
        return None
    rank, frames = np.arange(1, d + 1), []
    for k in (1, 3, 6):
        kept, dropped, moved = slice(d - 2 * k), slice(d - 2 * k, d - k), slice(d - k, d)
        layers = (
            Layer(kind="hline", y=[0], colour=GREY),
            dots(f"kept: sum {clean[kept].sum():.2f}", rank[kept], clean[kept]),
            dots("honest, but dropped", rank[dropped], clean[dropped], colour=4),
            dots("overwritten", rank[moved], clean[moved], colour=1),
            dots("their forgeries, dropped", rank[:k] - k, np.full(k, clean[0]), colour=3),
        )
        frames.append(Frame(label=f"k = {k}", layers=layers))
    return Figure(
        id="sorted-ratios",
        title="What the attack moves and what truncation drops",
        caption=f"The sorted ratios of one sample with $d = {d}$ and label $+1$; they add up to "
        f"{clean.sum():.2f}. The attack moves the top $k$ to the bottom. Truncation drops those forgeries, "
        f"and with them the next $k$ from the top.",
        x=Axis(label="rank before the attack (forgeries at the left)"),
        y=Axis(label="log-likelihood ratio"),
        frames=tuple(frames),
        slider="k",
        rest=1,
    )


def erased_label(run: Coupling, d: int, k: int) -> tuple[Figure, ...]:
    clean = np.concatenate(list(run.before.sums.values()))
    if np.abs(clean).max() > 1e6 or np.ptp(clean) == 0:
        return ()
    edges = np.linspace(np.quantile(clean, 0.001), np.quantile(clean, 0.999), 41)
    layers = [
        _histogram(kind, f"{_name(label)}, {state}", comparison.sums[label], edges, colour)
        for kind, state, comparison in (("line", "clean", run.before), ("bars", "attacked", run.after))
        for colour, label in enumerate((1, -1))
    ]
    figure = Figure(
        id="erased-label",
        title="The coupling erases the label",
        caption=f"The summed ratio $S$ with $d = {d}$. Clean samples of the two labels lie apart. After at "
        f"most $k = {k}$ readings are blanked they have one and the same law.",
        x=Axis(label="S"),
        y=Axis(label="density"),
        frames=(Frame(layers=tuple(layers)),),
    )
    return (figure,)


def _histogram(kind: Any, label: str, sample: Floats, edges: Floats, colour: int) -> Layer:
    heights = np.histogram(sample, edges)[0] / (max(sample.size, 1) * np.diff(edges))
    return Layer(kind=kind, label=label, x=(edges[1:] + edges[:-1]) / 2, y=heights, colour=colour)


def _name(label: int) -> str:
    return "label +1" if label > 0 else "label −1"
