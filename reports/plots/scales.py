"""The range and the ticks of a figure's axis.

A logarithmic axis is drawn as a linear axis of exponents, with labels such as 10⁴⁰ in plain text. That
spares matplotlib its slowest parts, the logarithmic locators and the typesetting of their labels.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from reports.record import Axis, Frame, Series

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_LARGEST = 1e150
"""The square of this is still a float, so the arithmetic of drawing does not overflow."""
_FINEST = 1e-12
"""The narrowest range, relative to its ends, that the 16 digits of a float divide well into ticks."""
_MARGIN = 0.04
"""The share of the range that is added at each end, so that no mark is cut. Chosen by eye."""
_MOST_TICKS = 7
"""Enough to read a value off, and few enough to leave the grid light. Chosen by eye."""
_ROOM = 56
"""Characters of tick labels, with their gaps, that fit across a drawing at its size of type."""


@dataclass(frozen=True)
class Scale:
    """An axis from `low` to `high`: exponents if it is logarithmic, and with whole ticks if `counted`."""

    low: float
    high: float
    log: bool
    counted: bool = False

    def place(self, values: Series) -> NDArray[np.float64]:
        """Return positions on the axis, with NaN for a value that has none."""
        return _positions(values, self.log)

    def place_bound(self, values: Series) -> NDArray[np.float64]:
        """As `place`, but a bound that reaches zero on a logarithmic axis runs off its end."""
        below = [self.log and value is not None and value <= 0 for value in values]
        return np.where(below, min(self.low, self.high) - 1, self.place(values))

    def ticks(self) -> tuple[list[float], list[str]]:
        """Return round positions and their labels, as many as have room."""
        low, high = sorted((self.low, self.high))
        if self.counted and high - low <= 3 * _MOST_TICKS:
            step = 1 if high - low <= 2 * _MOST_TICKS else 5
            whole = [float(at) for at in range(math.ceil(low), math.floor(high) + 1) if at % step == 0]
            return whole, [number(place) for place in whole]
        for most in range(_MOST_TICKS, 2, -1):
            places, labels = _log_ticks(low, high, most) if self.log else _linear_ticks(low, high, most)
            if sum(len(label) + 3 for label in labels) <= _ROOM:
                break
        return places, labels


def scales(axis: Axis, name: Literal["x", "y"], frames: Sequence[Frame]) -> list[Scale]:
    """Return each frame's scale. Frames of similar extent share one, so that the slider moves only data."""
    if axis.limits:
        low, high = _positions(axis.limits, axis.log)
        if abs(high - low) > _FINEST * max(abs(low), abs(high), 1 / _LARGEST):
            return [Scale(float(low), float(high), axis.log)] * len(frames)
    own = [_fitted(axis, name, [frame]) for frame in frames]
    shared = _fitted(axis, name, frames)
    similar = all(scale.high - scale.low > 0.4 * (shared.high - shared.low) for scale in own)
    return [shared] * len(frames) if similar else own


def spacing(positions: NDArray[np.float64]) -> float:
    """Return the room that each of the bars at these positions has."""
    gaps = np.diff(np.unique(positions[np.isfinite(positions)]))
    return float(gaps.min()) if gaps.size else 1.0


def number(value: float, digits: int = 3) -> str:
    """Write a number as a figure does, with a true minus sign and a raised exponent."""
    text = f"{value:.{max(digits, 5) if 1 <= abs(value) < 1e5 and value % 1 == 0 else digits}g}"
    mantissa, _, exponent = text.partition("e")
    if exponent:
        power = "10" + str(int(exponent)).translate(_RAISED)
        mantissa = {"1": power, "-1": f"-{power}"}.get(mantissa, f"{mantissa}×{power}")
    return mantissa.replace("-", "−")


def round_values(low: float, high: float, most: int, steps: Iterable[float] = (1, 2, 2.5, 5)) -> list[float]:
    """Return at most `most` evenly spaced round numbers from `low` to `high`."""
    decade = 10.0 ** math.floor(math.log10((high - low) / most))
    for step in (decade * factor for factor in (*steps, 10, 20)):
        multiples = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
        if len(multiples) <= most:
            break
    return [multiple * step for multiple in multiples]


def _positions(values: Series, log: bool) -> NDArray[np.float64]:
    array = np.array(values, dtype=float)
    if log:
        return np.log10(np.where(array > 0, array, np.nan))
    return np.where(abs(array) < _LARGEST, array, np.nan)


def _fitted(axis: Axis, name: Literal["x", "y"], frames: Sequence[Frame]) -> Scale:
    layers = [layer for frame in frames for layer in frame.layers]
    parts = [np.empty(0)]
    for layer in layers:
        places = _positions(layer.x if name == "x" else layer.y + layer.lower + layer.upper, axis.log)
        parts.append(places)
        if layer.kind == "bars" and name == "x":
            parts += [places - spacing(places) / 2, places + spacing(places) / 2]
        elif layer.kind == "bars":
            parts.append(_positions((0,), axis.log))
    values = np.concatenate(parts)
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 1.0)
    if high - low <= _FINEST * max(abs(low), abs(high), 1 / _LARGEST):
        pad = 0.5 if axis.log or abs(low) < 1 / _LARGEST else abs(low) / 10
        return Scale(low - pad, high + pad, axis.log)
    pad = 0 if any(layer.kind == "heatmap" for layer in layers) else _MARGIN * (high - low)
    grounded = name == "y" and not axis.log and 0 <= low <= pad
    marked = [x for layer in layers if layer.kind in ("bars", "points") for x in layer.x]
    whole = bool(marked) and all(x is not None and x % 1 == 0 for x in marked)
    counted = name == "x" and not axis.log and whole and high - low >= 1
    return Scale(0.0 if grounded else low - pad, high + pad, axis.log, counted)


def _linear_ticks(low: float, high: float, most: int) -> tuple[list[float], list[str]]:
    places = round_values(low, high, most)
    digits = 3 + math.ceil(math.log10(max(abs(low), abs(high)) / (high - low)))
    return places, [number(place, digits) for place in places]


def _log_ticks(low: float, high: float, most: int) -> tuple[list[float], list[str]]:
    if high - low >= 2.3:
        places = [place for place in round_values(low, high, most, (1, 2, 5)) if place % 1 == 0]
        if low > -4 and high < 5:
            return places, [number(10.0**place) for place in places]
        return places, ["10" + str(int(place)).translate(_RAISED) for place in places]
    if high > 300 or low < -300:
        return [], []
    if high - low < 0.9:
        values, labels = _linear_ticks(10**low, 10**high, most)
        return [math.log10(value) for value in values], labels
    values = [
        lead * 10.0**power for power in range(math.floor(low), math.ceil(high) + 1) for lead in (1, 2, 5)
    ]
    values = [value for value in values if low - 1e-9 <= math.log10(value) <= high + 1e-9]
    return [math.log10(value) for value in values], [number(value) for value in values]
