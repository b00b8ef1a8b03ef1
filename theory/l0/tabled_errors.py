"""The finite-d numbers of the tables, cut into parts that two processes can share.

Different dimensions have no work in common, so a part is a few of them.
"""

from theory.l0.enclosures.robust_errors import forget_cells
from theory.l0.setting import CLASSIFIERS, Answers
from theory.l0.study import Study

MOST_PARTS = 8
"""Enough for two processes to end at about the same time."""


def parts(study: Study) -> list[tuple[int, ...]]:
    dimensions = [] if study.symbolic else study.planned_dimensions
    return [tuple(dimensions[first::MOST_PARTS]) for first in range(min(len(dimensions), MOST_PARTS))]


def answers(study: Study, dimensions: tuple[int, ...]) -> Answers:
    """Return the computed and the enclosed errors and budgets at these dimensions."""
    forget_cells()
    setting = study.given
    for d in dimensions:
        budgets = [k for each, k in setting.cells if each == d]
        # The truncated errors cost the most, and one that exhausts the work ends it for this d.
        for classifier in reversed(CLASSIFIERS):
            for k in (0, *budgets) if budgets else ():
                setting.enclosed_error(classifier, d, k)
                setting.error(classifier, d, k)
        for k in budgets:
            setting.enclosed_optimum(d, k)
            setting.lower_bound(d, k)
        for classifier in CLASSIFIERS:
            study.enclosed_budget(classifier, d)
    return study.answers
