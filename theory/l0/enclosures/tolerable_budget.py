"""Proved bounds on the largest budget that keeps a classifier's error within a target.

The floats search for the budget, and the enclosures then vouch for it. The error must be within the target
there. From the next budget on it must be beyond: the truncated classifier's error rises with k, so one
enclosure shows that. The clipped classifier's is not known to rise, so the bound on every classifier's error
stands in for it, which does. Where an enclosure is too wide, the budget is moved away until one is not.

Guarantee: the error is within the target at the budget `lower`, and at no budget above `upper` and under d/2.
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
    errors: RobustErrors, classifier: Classifier, d: int, target: Enclosure, found: Budget
) -> Tolerable | NotReached:
    bayes, last = errors.error(classifier, 0), (d - 1) // 2
    if isinstance(bayes, Missing):
        return NotReached(bayes.reason)
    if not bayes.upper < target.lower:
        return NotReached("Even with no adversary the enclosure of the error reaches the target.")

    def bounds(k: int, side: int) -> Enclosure | NotReached:
        if side > 0 and classifier == "clipped":
            return errors.optimal_error(k, None)[0]
        return errors.error(classifier, k, float(target))

    def search(k: int, side: int) -> tuple[int, Enclosure] | None:
        """Move k down (side -1) or up (1) until its error is shown to be on that side of the target."""
        for _ in range(TRIES):
            if not 0 < k <= last or isinstance(error := bounds(k, side), Missing):
                break
            if error.lower > target.upper if side > 0 else error.upper <= target.lower:
                return k, error
            # The error rises about in proportion to k.
            missed = target.upper - error.lower if side > 0 else error.upper - target.lower
            aim = max(k + side * max(math.ceil(2 * float(missed / (target.lower - bayes.lower)) * k), 1), 0)
            rung = BUDGETS.index(aim)
            k = BUDGETS[rung + (side > 0 and BUDGETS[rung] < aim)]
        return None

    (lower, error), beyond = search(found.k, -1) or (0, bayes), search(found.beyond, 1)
    return Tolerable(lower, beyond[0] - 1 if beyond else last, error)
