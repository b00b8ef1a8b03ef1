"""How many readings can be changed, in any way, without changing a label.

Orient the LLRs so that positive ones support the label, and sort them. The worst r changes (see `attacks`)
drop the r largest and put r copies of the least possible LLR in front, so TSum_k becomes the sum of a window
that has slid r places. That sum only falls as r grows, and a bisection finds the last r that keeps the label.

Coordinates with unequal ranges are first shifted, each by its own least value, and the shifts move to a
constant term. The plain sum stays the same, and the largest terms are those that have the most to lose.

For example, if no LLR can be below -1, the sum of 1, 1, 1, 1, 0.5 has the radius 2: two changes bring it down
to 0.5, and three to -1.5.
"""

import numpy as np
from numpy.typing import ArrayLike

from numerics.arrays import Bools, Floats, Ints
from numerics.l0.classifiers import label_of, saturated, settled


def radius(
    llr: Floats, labels: Ints, k: int, reach: ArrayLike, lost: Bools | None = None, offset: float = 0.0
) -> Ints:
    """Return the radius of each row's label under `offset` + TSum_k; k = 0 serves the plain and clipped sums.

    `reach` holds the least and the greatest LLR that a reading can have, or for k = 0 those of each
    coordinate. Readings marked `lost` are first set against the label and do not count as changes. If they
    alone change it, the radius is -1.
    """
    (rows, d), (least, greatest) = llr.shape, saturated(reach)
    support = saturated(llr)
    support *= labels[:, None]
    constant = labels * offset
    if np.ndim(least):
        if k:
            raise ValueError(f"a shift would change which terms TSum_{k} drops, so it needs one range")
        floors = np.where(labels[:, None] > 0, least, -greatest)
        support -= floors
        constant, least, greatest = constant + floors.sum(axis=1), 0.0, 0.0
    worst = np.where(labels > 0, least, -greatest)
    free = np.full(rows, d)
    if lost is not None and lost.any():
        np.copyto(support, worst[:, None], where=lost)
        free -= lost.sum(axis=1)
    support.sort(axis=1)
    worst = np.minimum(worst, support[:, 0])

    # Both running sums start from the small terms, so a window never subtracts a term larger than its own.
    gains, losses = np.zeros((2, rows, d + 1))
    np.maximum(support, 0, out=gains[:, 1:])
    np.minimum(support, 0, out=losses[:, :-1])
    for terms in gains, losses[:, ::-1]:
        terms.cumsum(axis=1, out=terms)
    row = np.arange(rows)

    def keeps_label(changes: Ints) -> Bools:
        first, last = np.maximum(k - changes, 0), np.maximum(d - k - changes, 0)
        gain = gains[row, last] - gains[row, first]
        loss = losses[row, first] - losses[row, last] + np.clip(changes - k, 0, d - 2 * k) * worst
        return label_of(labels * settled(gain + loss + constant, gain - loss + abs(constant))) == labels

    found = np.full(rows, -1)
    for bit in reversed(range((d + 1).bit_length())):
        more = np.minimum(found + (1 << bit), free)
        found = np.where(keeps_label(more), more, found)
    return found
