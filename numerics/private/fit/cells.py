"""The cells that users report on, and the named alternatives that a plan must detect.

A `Layout` knows p0 and offers, for each size of B, the best cells of that size together with the alternatives
at distance delta as those cells see them. The helpers here move mass between cells by a given distance, or
return None where that would take more from a cell than it has.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from numerics.arrays import Floats

MOST_CELLS = 2**14
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Alternative:
    """A distribution at distance delta from p0, by the probabilities `p` that it gives to the cells."""

    name: str
    description: str
    p: Floats


@dataclass(frozen=True, eq=False)
class Cells:
    """The null probabilities of B and then, if `tail`, of everything else.

    B is `labels`, or the bins between `edges`. `blind_spot` is the largest distance from p0 that a change
    outside B can reach without changing any cell's probability.
    """

    p0: Floats
    tail: bool
    blind_spot: float
    alternatives: tuple[Alternative, ...]
    labels: tuple[str, ...] = ()
    edges: Floats | None = None

    @property
    def size(self) -> int:
        """The number of cells in B."""
        return len(self.p0) - self.tail

    @property
    def tail_mass(self) -> float:
        return float(self.p0[-1]) if self.tail else 0.0


class Layout(Protocol):
    @property
    def everything(self) -> int | None:
        """The size of B that leaves nothing unseen, if there is one within `MOST_CELLS`."""

    @property
    def farthest(self) -> float:
        """A distance from p0 that no distribution exceeds."""

    def cells(self, size: int, delta: float) -> Cells | None:
        """Return the cells, or None if a change of size delta can hide from so few."""


def named(p0: Floats, changes: Iterable[tuple[str, str, Floats | None]]) -> tuple[Alternative, ...]:
    """Return the alternatives p0 + change that are feasible and new. A short change leaves the tail alone."""
    found: list[Alternative] = []
    for name, description, change in changes:
        if change is None:
            continue
        p = p0.copy()
        p[: len(change)] += change
        p = np.maximum(p, 0)
        p /= p.sum()
        if all(np.abs(p - other.p).max() > 1e-6 * np.abs(change).max() for other in found):
            found.append(Alternative(name, description, p))
    return tuple(found)


def along(direction: Floats, masses: Floats, distance: float, norm: int) -> Floats | None:
    """Return the change of this length in this direction."""
    length = np.linalg.norm(direction, norm)
    if length == 0:
        return None
    change = direction * (distance / length)
    return change if np.all(masses + change >= -_ROUNDING) else None


def spike(masses: Floats, cell: int, distance: float, norm: int) -> Floats | None:
    """Return the change in which one cell gains, and the others lose in proportion to their mass."""
    direction = -masses
    direction[cell] = 0
    direction[cell] = -direction.sum()
    return along(direction, masses, distance, norm)


def proportional(masses: Floats, distance: float, norm: int) -> Floats | None:
    """Return the change that scales down the largest cells, about half of the mass, and the others up."""
    order = np.argsort(-masses, kind="stable")
    shares = np.cumsum(masses[order])
    losers = order[: 1 + int(np.argmin(np.abs(shares - shares[-1] / 2)))]
    lost = np.zeros_like(masses)
    lost[losers] = masses[losers]
    gained = masses - lost
    return along(gained * lost.sum() - lost * gained.sum(), masses, distance, norm)


def dense(masses: Floats, distance: float, norm: int) -> Floats | None:
    """Return the most evenly spread change: the least L2 length for its L1 length."""
    movable = masses.sum() - masses.min()
    if movable <= 0:
        return None
    change = _even_change(masses, min(distance / 2, movable))
    if norm == 2:
        moved = np.abs(change).sum() / 2 * distance / np.linalg.norm(change)
        change = _even_change(masses, min(moved, movable))
    return along(change, masses, distance, norm)


def _even_change(masses: Floats, moved: float) -> Floats:
    """Move mass from the k largest cells to the others, with the k that gives the least L2 length.

    The others gain equally. The k lose equally, by `loss`, but for those that have less and are emptied.
    """
    order = np.argsort(-masses, kind="stable")
    falling, size = masses[order], len(masses)
    k = np.arange(1, size)
    after = np.append(np.cumsum(falling[::-1])[::-1], 0)  # after[i]: the mass of the cells from i on
    squares_after = np.append(np.cumsum(falling[::-1] ** 2)[::-1], 0)
    # If every cell gave min(mass, t), then t = falling[i] would raise `raised[i]`, linearly in between.
    raised = falling * np.arange(size) + after[:-1]
    loss = np.interp(moved + after[k], raised[::-1], falling[::-1])
    loss = np.where(moved / k <= falling[k - 1], moved / k, loss)
    whole = np.minimum(np.searchsorted(-falling, -loss, side="right"), k)
    length = whole * loss**2 + squares_after[whole] - squares_after[k] + moved**2 / (size - k)
    best = int(np.argmin(np.where(after[0] - after[k] >= moved - _ROUNDING, length, np.inf)))
    change = np.empty(size)
    change[order[: best + 1]] = -np.minimum(falling[: best + 1], loss[best])
    change[order[best + 1 :]] = moved / (size - best - 1)
    return change
