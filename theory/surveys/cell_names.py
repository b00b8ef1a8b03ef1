"""How a survey writes its cells for a reader."""

import math
from collections.abc import Sequence
from itertools import pairwise


def bin_names(edges: Sequence[float]) -> tuple[str, ...]:
    """Write the edges to four digits of the narrowest bin, or in full if two would then look alike."""
    places = 3 - math.floor(math.log10(min(upper - lower for lower, upper in pairwise(edges))))
    ends = [f"{round(edge, places) + 0.0:.15g}" for edge in edges]
    ends = ends if len({*ends}) == len(ends) else list(map(repr, edges))
    return (*(f"[{a}, {b})" for a, b in pairwise(ends[:-1])), f"[{ends[-2]}, {ends[-1]}]")


def interval_name(low: float, high: float) -> str:
    first, last = (repr(end).removesuffix(".0") for end in (low, high))
    if low == high:
        return first
    if high == math.inf:
        return f"{first} or more"
    return f"{last} or less" if low == -math.inf else f"{first} to {last}"


def few(names: Sequence[str]) -> str:
    """List the names, without the middle of a long list."""
    shown = names if len(names) < 5 or len("".join(names)) < 50 else (*names[:2], "…", names[-1])
    return ", ".join(map(short, shown))


def short(name: str) -> str:
    """Return a cell's name on one line, and cut to fit a table."""
    return " ".join(name.split()) if len(name) <= 40 else " ".join(name[:39].split()) + "…"
