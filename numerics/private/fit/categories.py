"""Cells for a discrete p0: B is its largest categories, and the rest share the tail cell.

The tests see the tail cell's mass and nothing of how it is spread. Piling all of it onto the rarest category
is the largest change that they miss, so the alternatives that involve the tail make that change first, and
only what remains of delta shows in the cells.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from numerics.arrays import Floats
from numerics.private.fit.cells import Cells, along, dense, named, proportional, spike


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
        if blind_spot >= delta or (size + 1 == self.everything and not self.open_ended):
            return None  # a tail cell of one category is that category without its name
        inside = self.probabilities[:size]
        p0 = np.append(inside, self._beyond[size]) if tail else inside
        changes = list(self._inside(inside, delta))
        if tail:
            changes += self._outside(inside, delta, blind_spot)
        alternatives = named(p0, changes)
        return (
            Cells(p0 / p0.sum(), tail, blind_spot, alternatives, self.labels[:size]) if alternatives else None
        )

    def _inside(self, masses: Floats, delta: float) -> Iterator[tuple[str, str, Floats | None]]:
        size, norm = len(masses), self.norm
        yield "dense", "the change is spread over B as evenly as p0 allows", dense(masses, delta, norm)
        yield "spike", "the smallest cell of B gains from all the others", spike(masses, -1, delta, norm)
        yield "peak", "the largest cell gains from all the others", spike(masses, 0, delta, norm)
        dip = np.append(1 - size, np.ones(size - 1))
        yield "dip", "the largest cell loses to all the others", along(dip, masses, delta, norm)
        scaled = proportional(masses, delta, norm)
        yield "proportional", "the large cells are scaled down and the small ones up", scaled

    def _outside(
        self, masses: Floats, delta: float, hidden: float
    ) -> Iterator[tuple[str, str, Floats | None]]:
        shown = delta - hidden if self.norm == 1 else math.sqrt(delta**2 - hidden**2)
        piled = "the tail's mass is piled on its rarest value"
        yield "hidden", f"{piled}, and the rest of the change is dense in B", dense(masses, shown, self.norm)
        shares = masses / masses.sum()
        if self.norm == 1:
            gain = shown / 2
            everywhere = dense(np.append(masses, 0), shown, 1)
            yield "hidden-dense", f"{piled}, and the rest is dense over B and that value", everywhere
        else:  # the gain lands on the pile, so the two add before they are squared
            pile, curve = self._beyond[len(masses)] - self._rarest, 1 + shares @ shares
            gain = shown**2 / (pile + math.sqrt(pile**2 + curve * shown**2))
        drained = along(np.append(-shares, 1), np.append(masses, 0), 2 * gain, 1)
        yield "tail", f"{piled}, which also gains from all of B", drained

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


def uniform(size: int) -> Ranked:
    """Return `size` equally likely categories, with distances in L1."""
    return Ranked(tuple(map(str, range(1, size + 1))), np.full(size, 1 / size), 0.0, True, 1)
