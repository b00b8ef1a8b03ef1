"""Proved bounds on the largest budget that keeps a classifier's error within a target.

The floats search for the budget, and the enclosures then vouch for it: the error is at most the target there,
and above it at the next budget. Where an enclosure is too wide to say so, the budget is moved away until one
can.

Guarantee: the error is within the target at the budget `lower`, and beyond it at `upper` + 1, if that is a
budget at all. The truncated classifier's error rises with k, so its largest budget lies between the two. For
the clipped classifier that is not proved, and a budget beyond `upper` + 1 might be within the target again.
"""

import math
from typing import NamedTuple

from numerics.l0.classifiers import Classifier
from numerics.l0.planning import BUDGETS, Budget
from theory.kernel.absence import Missing, NotReached
from theory.kernel.enclosure import Enclosure
from theory.l0.enclosures.robust_errors import RobustErrors

TRIES = 3
"""On each side. The second nearly always succeeds, since it is aimed by how far the first one missed."""


class Tolerable(NamedTuple):
    lower: int
    upper: int
    error: Enclosure
    """At `lower`."""


def vouched(
    errors: RobustErrors, classifier: Classifier, d: int, target: float, found: Budget
) -> Tolerable | NotReached:
    bayes, last = errors.error(classifier, 0), (d - 1) // 2
    if isinstance(bayes, Missing):
        return NotReached(bayes.reason)
    if not bayes.upper <= target:
        return NotReached("Even with no adversary the enclosure of the error reaches beyond the target.")

    def search(k: int, side: int) -> tuple[int, Enclosure] | None:
        """Move k down (side -1) or up (1) until its error is shown to be on that side of the target."""
        for _ in range(TRIES):
            if not 0 < k <= last or isinstance(error := errors.error(classifier, k, target), Missing):
                break
            if error.lower > target if side > 0 else error.upper <= target:
                return k, error
            # The error rises about in proportion to k.
            missed = float(
                (target - error.lower if side > 0 else error.upper - target) / (target - bayes.lower)
            )
            aim = max(k + side * max(math.ceil(1.5 * missed * k), 1), 0)
            k = BUDGETS[BUDGETS.index(aim) + (side > 0 and BUDGETS[BUDGETS.index(aim)] < aim)]
        return None

    (lower, error), beyond = search(found.k, -1) or (0, bayes), search(found.beyond, 1)
    return Tolerable(lower, beyond[0] - 1 if beyond else last, error)
