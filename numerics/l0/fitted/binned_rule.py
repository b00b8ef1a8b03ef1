"""A clipped classifier whose features each look up their term in a table.

Clipped terms often tie, and a certificate must not depend on how a tie rounds. So the terms are whole
multiples of one power of two, and the offset lies halfway between two multiples. Every sum is then exact in
floats, in any order, and none is 0. Each term is that of some reading, so the radius is exact too.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from numerics.arrays import Bools, Floats, Ints, row_blocks
from numerics.l0 import classifiers, radii
from numerics.l0.attacks import Extreme, worst_attack
from numerics.l0.fitted.common_width import lower_levels
from numerics.l0.fitted.marginals import BINS, Marginals, bin_of
from numerics.l0.rules import Decisions

_STEPS = 0.05 / classifiers.TIE
"""The most steps in all the bands together. Half a step is then never so small that it is taken for a tie."""
_BLOCK_CELLS = 2**16
"""The arrays of a block then stay in the processor's cache."""


@dataclass(frozen=True, eq=False)
class BinnedRule:
    """The sign of `offset` plus a term for each feature.

    `terms` has a row for each bin, as `bin_of` numbers them for `cuts`, and a column for each feature.
    """

    cuts: Floats
    terms: Floats
    step: float
    offset: float

    @classmethod
    def clipped(cls, laws: Marginals, width: float, offset: float) -> Self:
        """Return the rule that clips the LLRs to bands of this width. With width 0 it is constant."""
        d = laws.cuts.shape[1]
        step = 2.0 ** math.ceil(math.log2(max(d * width, 1) / _STEPS))
        llr, lower, steps = (np.rint(v / step) for v in (laws.llr, lower_levels(laws, width), width))
        return cls(
            laws.cuts, step * llr.clip(lower, lower + steps), step, step * (math.ceil(offset / step) - 0.5)
        )

    @property
    def reach(self) -> Floats:
        """Each feature's least term, and in a second row its greatest."""
        return np.array([self.terms.min(axis=0), self.terms.max(axis=0)])

    @property
    def width(self) -> float:
        """The most that one changed reading can move the sum."""
        return float(np.ptp(self.terms, axis=0).max())

    def decide(self, x: np.ndarray) -> Decisions:
        """Classify rows of any real type. A reading that is no number has the term 0, like any other."""
        label, radius, missing = np.empty((3, len(x)), dtype=np.int64)
        statistic, reach = np.empty(len(x)), self.reach
        for rows in self._blocks(len(x)):
            terms, lost = self._look_up(x[rows])
            statistic[rows], missing[rows] = terms.sum(axis=1) + self.offset, lost.sum(axis=1)
            label[rows] = classifiers.label_of(statistic[rows])
            radius[rows] = radii.radius(terms, label[rows], 0, reach, offset=self.offset)
        return Decisions(label, statistic, radius, missing)

    def attacked_sums(self, x: Floats, labels: Ints, k: int) -> Floats:
        """Return each row's sum of terms after the worst k changes against its true label."""
        sums = np.empty(len(x))
        for label, floor in zip((1, -1), self.reach, strict=True):
            places = np.flatnonzero(labels == label)
            for rows in self._blocks(len(places)):
                terms, _ = self._look_up(x[places[rows]])
                sums[places[rows]] = worst_attack(terms, terms, label, k, Extreme(floor, floor)).sum(axis=1)
        return sums

    def _blocks(self, rows: int) -> list[slice]:
        return row_blocks(rows, self.terms.shape[1], _BLOCK_CELLS)

    def _look_up(self, x: np.ndarray) -> tuple[Floats, Bools]:
        bins, d = bin_of(np.ascontiguousarray(x, dtype=float), self.cuts), self.terms.shape[1]
        return self.terms.take(bins * np.intp(d) + np.arange(d)), bins == BINS
