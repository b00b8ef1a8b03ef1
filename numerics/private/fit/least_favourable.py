"""The least favourable alternative: of all distributions at distance delta, the one with the least power.

The distance is convex in the change of the cells, so its tangent plane at any change bounds a half-space of
changes that are all far enough. In L1 that plane is a sign pattern: it says which cells gain and which lose.
The test's noncentrality is a weighted sum of squares, so its least value over the half-space is a projection.
The search has three stages.

1. Project for many sign patterns: the largest cells lose or gain, cut at every rank, or one stands alone.
2. In the hardest of them, flip each sign in turn and project again.
3. Descend along the gradient of the approximate power, which also counts the variance under the alternative.

Every change returned is at distance delta. The problem is not convex, so that none is harder is not proved.
The approximation can misjudge a close race, so the search returns rivals of different shapes, for an accurate
formula or a simulation to rank.

Among many cells, those of nearly equal mass move together as a block, so their number costs little.

The projection is an active-set method and the descent is gradient projection (Bertsekas, Nonlinear
Programming, 1999; not consulted). For four equally likely cells and the L1 distance 0.2, it finds (0.2, 0.2,
0.3, 0.3): the change is spread evenly, which makes its sum of squares least.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from numerics.arrays import Bools, Floats, Ints
from numerics.private.fit.cells import Cells, Distance
from numerics.private.fit.power import Approximation, variances
from numerics.private.fit.procedures import Procedure
from numerics.private.fit.reproducible import ascending, coarse, short_mantissas

_SINGLE_CELLS = 40
"""Up to this many cells, each is a block of its own. More cells make about as many blocks. The search's time
grows faster than the square of their number; this is a working value, not derived.
"""
_FEW_CELLS = 6
"""Up to this many, every sign pattern counts as a shape: whole counts can set mirror images far apart."""
_FLIPPED, _DESCENDED = 4, 12
"""How many of the hardest changes enter stages 2 and 3. They are working values, not derived."""
_SETTLED = 1e-4
"""A fall in power that is not worth another step, being far below the formula's own error."""
_ROUNDING = 1e-9
"""The relative miss allowed in a change's distance and balance: above rounding, and too small to move a
power.
"""


@dataclass(frozen=True, eq=False)
class _Region:
    """The changes at distance delta, a row each. A column stands for `counts` cells that have the mass `p0`.

    A change's length is the sum of its squares over `scale`, in proportion to the noncentrality.
    """

    p0: Floats
    counts: Floats
    scale: Floats
    distance: Distance

    def lengths(self, changes: Floats) -> Floats:
        return changes**2 @ (self.counts / self.scale)

    def shortest(self, gains: Bools, *, evenly: bool = False) -> Floats:
        """Return the shortest change for each sign pattern that can reach delta.

        It starts from losses in proportion to mass, or `evenly` from equal ones. In L1 both end alike.
        """
        gains = gains[gains.any(axis=1) & ~gains.all(axis=1)]
        changes = self._moved(gains, 1.0)
        far = self._is_far(changes)
        gains, changes = gains[far], changes[far]
        if evenly:
            for loss in np.geomspace(self.p0.max(), self.distance.delta / self.counts.sum() / 4, 12):
                gentler = self._moved(gains, loss)
                changes = np.where(self._is_far(gentler)[:, None], gentler, changes)
        for _ in range(3):  # in L1 the first plane is the last; elsewhere each is a better one
            before, changes = changes, self.nearest(np.zeros_like(changes), changes)
            if np.array_equal(self.distance.shares(before)[1], self.distance.shares(changes)[1]):
                break
        return changes

    def nearest(self, targets: Floats, changes: Floats) -> Floats:
        """Return the changes at distance delta that are nearest the targets, by the planes at `changes`."""
        # Any tangent plane will do. At a rounded point, it does not pass noise on to the next step.
        touching = np.maximum(short_mantissas(changes), -self.p0)
        excess, slope = self._excess(touching)
        height = (slope * touching) @ self.counts - excess
        emptied = np.zeros(changes.shape, bool)
        # Two multipliers keep the total mass and stay on the plane. A cell that they overdraw is emptied.
        with np.errstate(divide="ignore", invalid="ignore"):
            while True:
                base, give = np.where(emptied, -self.p0, targets), np.where(emptied, 0, self.scale)
                total = give @ self.counts
                base = base - give * (base @ self.counts / total)[:, None]
                tilt = slope - ((give * slope) @ self.counts / total)[:, None]
                short = height - (slope * base) @ self.counts
                found = base + give * tilt * (short / ((give * tilt**2) @ self.counts))[:, None]
                overdrawn = found < -self.p0
                if not overdrawn.any():
                    break
                emptied |= overdrawn
            balanced = np.abs(found @ self.counts) <= _ROUNDING * (np.abs(found) @ self.counts)
            # The multipliers have no solution where the plane only touches a corner of the simplex.
            found = np.where((balanced & self._is_far(found))[:, None], found, changes)
        return self._drawn_in(found)

    def _moved(self, gains: Bools, loss: float) -> Floats:
        """Take `loss` from each cell that does not gain, or all that it has, and share it among the rest."""
        losses = np.minimum(self.p0, loss)
        freed, room = ~gains @ (losses * self.counts), gains @ (self.scale * self.counts)
        return np.where(gains, self.scale * (freed / room)[:, None], -losses)

    def _drawn_in(self, changes: Floats) -> Floats:
        """Shrink each change to distance delta. By convexity, Newton's method never goes below it."""
        for _ in range(60):
            excess, slope = self._excess(changes)
            step = np.maximum(excess, 0) / ((slope * changes) @ self.counts)
            if np.all(step < _ROUNDING):
                break
            changes = changes * (1 - step[:, None])
        return changes

    def _excess(self, changes: Floats) -> tuple[Floats, Floats]:
        share, slope = self.distance.shares(changes)
        return share @ self.counts - self.distance.delta**self.distance.norm, slope

    def _is_far(self, changes: Floats) -> Bools:
        return self._excess(changes)[0] >= -_ROUNDING * self.distance.delta**self.distance.norm


@dataclass(frozen=True, eq=False)
class Search:
    """The search for one test on these cells. It returns alternatives as the probabilities of the cells."""

    test: Procedure
    cells: Cells
    level: float

    def least_visible(self) -> Floats | None:
        """Return the alternative of least noncentrality among the cuts, or None if none reaches delta."""
        if not len(self._cuts):
            return None
        return self._spread(self._cuts[ascending(np.log(self._blocks.lengths(self._cuts)))[:1]])[0]

    def hardest_cut(self, users: float) -> Floats:
        """Return the cut with the least power: a quick stand-in for the whole search."""
        return self._spread(self._cuts[ascending(self._power(users)(self._cuts))[:1]])[0]

    def rivals(self, users: float, most: int) -> Floats:
        """Return alternatives of different shapes, a row each. The first has the least approximate power."""
        blocks, power = self._blocks, self._power(users)
        alone = np.eye(len(blocks.p0), dtype=bool)
        alternate = np.arange(len(blocks.p0)) % 2 == 0
        patterns = np.vstack((self._cut_patterns, alone, ~alone, alternate, ~alternate))
        starts = blocks.shortest(patterns), blocks.shortest(patterns, evenly=True)
        found = self._distinct(np.vstack(starts), power)
        for _ in range(3):
            flipped = ((found[:_FLIPPED, None] > 0) ^ alone).reshape(-1, len(alone))
            found = self._distinct(np.vstack((found, blocks.shortest(flipped))), power)
        descended = self._distinct(np.vstack((found, self._descend(found[:_DESCENDED], power))), power)
        # Where a cell expects under one report, the descent can follow an error of the approximation, so the
        # changes that it started from stay in the field.
        return self._spread(without_repeats(np.vstack((descended[: most // 2 + 1], found[:most])))[:most])

    def _power(self, users: float) -> Approximation:
        return Approximation(self.test, self._blocks.p0, self._blocks.counts, users, self.level)

    def _descend(self, changes: Floats, power: Approximation) -> Floats:
        """Take projected gradient steps. A step of 1 is Newton's, for the noncentrality alone."""
        blocks, powers, steps = self._blocks, power(changes), np.ones(len(changes))
        weights = blocks.scale * blocks.counts
        for _ in range(30):
            gradient = power.gradient(changes)
            # Unrounded, the noise in the gradient would grow from step to step.
            uphill = blocks.scale * coarse(gradient - (gradient @ weights / weights.sum())[:, None])
            reach = steps * np.sqrt(blocks.lengths(changes) / np.maximum(blocks.lengths(uphill), 1e-200))
            tried = blocks.nearest(short_mantissas(changes - reach[:, None] * uphill), changes)
            fall = np.round(powers - power(tried), 7)  # less is noise, and must not choose the next step
            changes, powers = np.where(fall[:, None] > 0, tried, changes), powers - np.maximum(fall, 0)
            steps = np.where(fall > 0, 2 * steps, steps / 4)
            if np.all((fall < _SETTLED) & ((fall > -_SETTLED) | (steps < 0.01))):
                break
        return changes

    def _distinct(self, changes: Floats, power: Approximation) -> Floats:
        """Sort by power, and keep the hardest of each shape.

        A shape is the largest gain, the largest loss, and how large the cells are that gain and that lose.
        """
        blocks = self._blocks
        changes = changes[ascending(power(changes))]
        size = np.sqrt(blocks.p0 / blocks.p0.max()) * blocks.counts
        gain, loss = np.maximum(changes, 0), np.maximum(-changes, 0)
        shapes = np.column_stack((gain.max(axis=1), loss.max(axis=1), gain @ size, loss @ size))
        # The offset keeps a share such as 1/8 from lying halfway, where rounding errors would decide.
        rough = np.round(12 * shapes / (gain @ blocks.counts)[:, None] + 1e-4)
        if len(blocks.p0) <= _FEW_CELLS:
            rough = np.column_stack((rough, changes > 0))
        return changes[np.sort(np.unique(rough, axis=0, return_index=True)[1])]

    def _spread(self, changes: Floats) -> Floats:
        """Return the probabilities of the cells, given changes of the blocks."""
        p0, even = self.cells.p0, changes[:, self._block_of]
        if len(self._blocks.p0) < len(p0):
            # Losses in proportion to mass overdraw no cell, and by convexity are at least as far.
            relative = p0 / np.maximum(self._blocks.p0[self._block_of], 1e-300)
            singly = _Region(p0, np.ones(len(p0)), self._scale(p0), self.cells.distance)
            even = singly.nearest(even, np.where(even < 0, even * relative, even))
        p = np.maximum(p0 + even, 0)
        return p / p.sum(axis=1, keepdims=True)

    @cached_property
    def _cuts(self) -> Floats:
        return self._blocks.shortest(self._cut_patterns)

    @property
    def _cut_patterns(self) -> Bools:
        ranks = np.arange(len(self._blocks.p0))
        smaller = ranks >= ranks[1:, None]
        return np.vstack((smaller, ~smaller))

    @cached_property
    def _blocks(self) -> _Region:
        counts = np.bincount(self._block_of).astype(float)
        p0 = np.bincount(self._block_of, self.cells.p0) / counts
        return _Region(p0, counts, self._scale(p0), self.cells.distance)

    @cached_property
    def _block_of(self) -> Ints:
        """Each cell's block: those of B by falling mass, and then the tail cell alone."""
        inside = self.cells.p0[: self.cells.size]
        order = np.argsort(-inside, kind="stable")
        starts = _block_starts(inside[order])
        block = np.full(len(self.cells.p0), len(starts))
        block[order] = np.searchsorted(starts, np.arange(len(inside)), side="right") - 1
        return block

    def _scale(self, p0: Floats) -> Floats:
        scale = variances(self.test, p0)
        # A wider range would be lost in the projection's rounding.
        return np.maximum(scale / scale.max(), 1e-5)


def without_repeats(changes: Floats) -> Floats:
    """Drop each change that is within 2% of an earlier one, and so has the same power for every purpose."""
    kept = changes[:1]
    for change in changes[1:]:
        if np.abs(kept - change).sum(axis=1).min() > 0.02 * np.abs(change).sum():
            kept = np.vstack((kept, change))
    return kept


def _block_starts(falling: Floats) -> Ints:
    """Cut finely at both ends, at equal steps of rank and of mass, and where the mass drops most steeply."""
    size = len(falling)
    if size <= _SINGLE_CELLS:
        return np.arange(size)
    shares = np.arange(12) / 12
    cuts = (
        np.arange(6),
        np.geomspace(6, size, 12, endpoint=False),
        size - np.array([1, 2, 4, 8]),
        size * shares,
        np.searchsorted(np.cumsum(falling), shares * falling.sum()),
        1 + np.argsort(falling[1:] / np.maximum(falling[:-1], 1e-300), kind="stable")[:3],
    )
    return np.unique(np.concatenate(cuts).astype(int))
