"""Cells for a discrete p0: B is its largest categories, and the rest share the tail cell.

The tests see the tail cell's mass and nothing of how it is spread. Whatever that mass is, the distribution is
farthest from p0 when all of it lies on the rarest category. The cells' `Distance` is therefore exact.

The split into B and a tail is that of Berrett and Butucea (Locally private non-asymptotic testing of discrete
distributions is faster using interactive mechanisms, 2020; not consulted). For p0 = (0.6, 0.3, 0.06, 0.04)
with the first two in B, the distribution (0.6, 0.3, 0, 0.1) changes no cell. So the blind spot is its L1
distance, 0.12.
"""

import math
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from numerics.arrays import Floats
from numerics.private.fit.cells import MOST_HIDDEN, Cells, Distance
from numerics.private.fit.reproducible import significant


@dataclass(frozen=True, eq=False)
class Ranked:
    """The largest categories, in falling order, and the mass `rest` of the others if the list is not `whole`.

    `open_ended` allows for values on no list, which have probability 0 and go to the tail cell.
    """

    labels: tuple[str, ...]
    probabilities: Floats
    rest: float
    whole: bool
    norm: int
    open_ended: bool = False

    @property
    def everything(self) -> int | None:
        return len(self.labels) if self.whole else None

    @property
    def farthest(self) -> float:
        """The distance to the point mass on the rarest category."""
        return self._piled(0, float(self.probabilities[-1]) if self.whole else 0.0)

    def cells(self, size: int, delta: float) -> Cells | None:
        if size > len(self.labels):
            return None
        tail = self.open_ended or size != self.everything
        blind_spot = self._piled(size, self._rarest) if tail else 0.0
        if blind_spot > MOST_HIDDEN * delta or (size + 1 == self.everything and not self.open_ended):
            return None  # a tail cell of one category is that category without its name
        inside = self.probabilities[:size]
        p0 = np.append(inside, self._beyond[size]) if tail else inside
        outside = partial(self._tail_share, p0[-1] - self._rarest, blind_spot) if tail else None
        distance = Distance(delta, self.norm, partial(_share, self.norm), outside)
        return Cells(p0 / math.fsum(p0), significant(blind_spot), distance, self.labels[:size])

    def rounded(self, cells: Cells) -> tuple[()]:
        return ()

    def _tail_share(self, pile: float, blind_spot: float, change: Floats) -> tuple[Floats, Floats]:
        """The rarest category gains `pile` from the rest of the tail, and the change on top of that."""
        share, slope = _share(self.norm, np.maximum(pile + change, -self._rarest))
        return share + (blind_spot**self.norm - pile**self.norm), slope

    def _piled(self, size: int, rarest: float) -> float:
        """Return the distance covered by piling all mass after the first `size` categories on the rarest."""
        mass = float(self._beyond[size])
        if self.norm == 1:
            return 2 * max(mass - rarest, 0)
        others = self.probabilities[size:]
        squares = float(others @ others + self.rest * self.probabilities[-1])
        return math.sqrt(max(squares + mass**2 - 2 * mass * rarest, 0))

    @property
    def _rarest(self) -> float:
        return float(self.probabilities[-1]) if self.whole and not self.open_ended else 0.0

    @cached_property
    def _beyond(self) -> Floats:
        """At index i, the mass outside the i largest categories."""
        return np.append(np.cumsum(self.probabilities[::-1])[::-1], 0) + self.rest


@dataclass(frozen=True, eq=False)
class GivenBins:
    """Bins that were chosen for a density, taken as categories: a distance is that between their masses.

    `masses` has one for each bin, and then that outside them all if there is a tail cell.
    """

    edges: Floats
    masses: Floats
    norm: int

    @property
    def everything(self) -> int:
        return len(self.edges) - 1

    @property
    def farthest(self) -> float:
        """The distance to the point mass on the rarest cell."""
        rarest = np.arange(len(self.masses)) == np.argmin(self.masses)
        return float(np.linalg.norm(rarest - self.masses, self.norm))

    def cells(self, size: int, delta: float) -> Cells | None:
        if size != self.everything:
            return None
        share = partial(_share, self.norm)
        distance = Distance(delta, self.norm, share, share if len(self.masses) > size else None)
        return Cells(self.masses, 0.0, distance, edges=self.edges)

    def rounded(self, cells: Cells) -> tuple[()]:
        return ()


def _share(norm: int, change: Floats) -> tuple[Floats, Floats]:
    if norm == 2:
        return change**2, 2 * change
    return np.abs(change), np.where(change < 0, -1.0, 1.0)


def uniform(size: int) -> Ranked:
    """Return `size` equally likely categories, with distances in L1."""
    return Ranked(tuple(map(str, range(1, size + 1))), np.full(size, 1 / size), 0.0, True, 1)
