"""The masses of a discrete distribution in floating point: its largest cells, and all that lies outside them.

A formula is summed by `numerics.private.blocks`, so its support may be infinite and its mode far out.

For the weight 1/j^2, the three largest cells have the masses 0.608, 0.152 and 0.068, and leave out 0.173.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from sympy import gamma, log, oo

from numerics.arrays import Floats
from numerics.estimates import OutOfReach
from numerics.private.blocks import Sums, block_sums, cut, find_mode
from theory.densities.floats.conversion import to_function
from theory.distributions import Categories, MassFunction, j
from theory.errors import NotADensity
from theory.private.tails import KEPT_DISTRIBUTIONS, tail_of

SINGLES = 2**18
"""The cells each side of the mode that are summed one by one: far more than a plan uses, in 2 MB."""
TOLERANCE = 1e-2
"""The largest share of the total mass that may be in doubt. It only tells sums that settle from others."""


@dataclass(frozen=True, eq=False)
class Head:
    """The largest cells, in decreasing order, and the mass of the rest."""

    labels: tuple[str, ...]
    probabilities: Floats
    tail: float


class Weight:
    """The logarithm of a formula's weight as a function of arrays: 0 at the mode, -inf off the support."""

    def __init__(self, distribution: MassFunction) -> None:
        self.distribution = distribution
        self.endless = distribution.support[1] == oo
        # A difference of log-gammas in floats is noise beyond about 2^32.
        reach = 2.0**32 if any(g.has(j) for g in distribution.weight.atoms(gamma)) else 2.0**900
        self.lower = float(distribution.support[0])
        self.upper = max(self.lower, 0) + reach if self.endless else float(distribution.support[1])
        if abs(self.lower) > 2**52 or self.upper > 2.0**901:
            raise OutOfReach("the support lies beyond the integers that floating point holds")
        self._log = to_function(log(distribution.weight, evaluate=False))
        self.mode = find_mode(self._log, self.lower, self.upper)
        self._require_masses()
        self.height = float(self._log(np.array(self.mode)))
        if self.height == -math.inf:
            raise NotADensity("The pmf is 0 on all of its support.", "Check the formula and `support`.")

    def __call__(self, cells: Floats) -> Floats:
        inside = (cells >= self.lower) & (cells <= self.upper)
        return np.where(inside, self._log(cells) - self.height, -np.inf)

    def sums(self, edges: Floats) -> Sums:
        """Sum the weight over blocks that cover its support and break at its ends."""
        stop = int(np.searchsorted(edges, self.upper + 1)) + 1
        own = block_sums(self, edges[:stop], self.endless)
        if not own.error <= TOLERANCE * own.total < math.inf or own.beyond > 1e-6 * own.total:
            tail_of(self.distribution)  # It raises if the sum diverges.
        if not own.error <= TOLERANCE * own.total < math.inf:
            raise OutOfReach("the sum of the pmf does not settle: bound its support, or give a table")
        rest = (0, max(len(edges) - stop, 0))
        return Sums(np.pad(own.blocks, rest), np.pad(own.errors, rest), own.beyond, own.beyond_error)

    def require_summable(self) -> None:
        self.sums(cut(self.lower, self.upper, [self.lower, self.mode], 4096))

    def _require_masses(self) -> None:
        cells = cut(self.lower, min(self.upper, 2.0**52), [self.lower, self.mode, 0.0], 4096)[:-1]
        suspect = ~(self._log(cells) < np.inf) | np.signbit(to_function(self.distribution.weight)(cells))
        # Floats only point at a cell: the exact value decides.
        for cell in map(int, cells[suspect & (abs(cells) < 10**4)][:3]):
            weight = self.distribution.weight.subs(j, cell)
            if not (weight.is_finite and weight.is_nonnegative):
                fault = "negative" if weight.is_negative else "not a finite real number"
                raise NotADensity(f"The pmf is {fault} at j = {cell}.", "Check the formula and `support`.")
        if (far := cells[to_function(self.distribution.weight)(cells) < -1e-9]).size:
            raise NotADensity(f"The pmf is negative at j = {far[0]:.0f}.", "Check the formula and `support`.")


@dataclass(frozen=True, eq=False)
class Masses:
    """Blocks of cells in decreasing order of their cells' mass. `size` is None for an infinite support.

    `error` estimates the relative error of a tail that is summed in blocks.
    """

    source: Categories | MassFunction
    size: int | None
    starts: Floats
    sizes: Floats
    blocks: Floats
    beyond: float = 0.0
    error: float = 0.0

    def largest(self, count: int) -> Head:
        """Return the `count` largest cells, or all of them if there are fewer."""
        if isinstance(self.source, MassFunction) and np.any(self.sizes[:count] > 1):
            finer = _summed(self.source, count + 1)
            if np.any(finer.sizes[:count] > 1):
                raise OutOfReach("the largest cells of the pmf do not lie together")
            return finer.largest(count)
        cells = self.starts[:count].astype(int).tolist()
        names: Sequence[str] = self.source.labels if isinstance(self.source, Categories) else ()
        labels = tuple(names[cell] if names else str(cell) for cell in cells)
        return Head(labels, self.blocks[:count], float(self.profile[1][len(cells)]))

    @cached_property
    def profile(self) -> tuple[Floats, Floats]:
        """The number of cells up to each block, from 0, and the mass outside them."""
        outside = np.append(np.cumsum(self.blocks[::-1])[::-1], 0.0) + self.beyond
        return np.append(0.0, np.cumsum(self.sizes)), outside


@lru_cache(maxsize=KEPT_DISTRIBUTIONS)
def masses(distribution: Categories | MassFunction) -> Masses:
    """Return the sorted masses. Raises `NotADensity`, or `OutOfReach` if a formula cannot be summed."""
    if isinstance(distribution, MassFunction):
        return _summed(distribution, SINGLES)
    p = np.array([float(probability) for probability in distribution.probabilities])
    order = np.argsort(-p, kind="stable")
    return Masses(distribution, len(p), order.astype(float), np.ones(len(p)), p[order])


def _summed(distribution: MassFunction, singles: int) -> Masses:
    weight = Weight(distribution)
    edges = cut(weight.lower, weight.upper, [weight.lower, weight.mode], singles)
    sums, sizes = weight.sums(edges), np.diff(edges)
    # Masses that differ by round-off alone keep their order, with single cells first.
    with np.errstate(divide="ignore"):
        order = np.lexsort((sizes > 1, -np.round(np.log(sums.blocks) - np.log(sizes), 10)))
    lower, upper = distribution.support
    return Masses(
        distribution,
        size=None if weight.endless else int(upper - lower + 1),
        starts=edges[order],
        sizes=sizes[order],
        blocks=sums.blocks[order] / sums.total,
        beyond=sums.beyond / sums.total,
        error=sums.error / (sums.blocks[sizes > 1].sum() + sums.beyond or 1.0),
    )
