"""The cells that users report on, and how far from p0 a distribution can be, given what the cells see of it.

A test sees a distribution only through the *change* that it makes in the cells' probabilities. A `Layout`
knows p0, and offers for each size of B the best cells of that size, with their `Distance`: the changes that
some distribution at distance delta can make.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from numerics.arrays import Floats

MOST_CELLS = 2**14
"""A limit on time, as every simulated survey draws a total for each cell. A working value, not derived."""
MOST_HIDDEN = 1 - 1e-6
"""The largest share of delta that cells may let hide. What is left of more is lost in rounding."""

Share: TypeAlias = Callable[[Floats], tuple[Floats, Floats]]
"""From the change in a cell to the most that the cell adds to distance^norm, and the slope of that."""


@dataclass(frozen=True, eq=False)
class Distance:
    """Every distribution at distance `delta` or more makes a change whose shares sum to delta^norm or more.

    `inside` is the share of a cell of B, and `outside` that of the tail cell, if any. Both are convex.
    """

    delta: float
    norm: int
    inside: Share
    outside: Share | None

    def shares(self, change: Floats) -> tuple[Floats, Floats]:
        """Return each cell's share and its slope. The cells are on the last axis."""
        share, slope = self.inside(change)
        if self.outside:
            share[..., -1], slope[..., -1] = self.outside(change[..., -1])
        return share, slope

    def of(self, change: Floats) -> float:
        """Return a distance from p0 that no distribution with this change exceeds."""
        return float(self.shares(change)[0].sum() ** (1 / self.norm))


@dataclass(frozen=True, eq=False)
class Cells:
    """The null probabilities of B and then, if `tail`, of everything else.

    B is `labels`, or the bins between `edges`. `blind_spot` is the largest distance from p0 that a change
    outside B can reach without changing any cell's probability.
    """

    p0: Floats
    blind_spot: float
    distance: Distance
    labels: tuple[str, ...] = ()
    edges: Floats | None = None

    @property
    def tail(self) -> bool:
        return self.distance.outside is not None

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

    def rounded(self, cells: Cells) -> Iterable[Cells]:
        """Return cells much like these, with round edges if they have edges. The roundest come first."""
