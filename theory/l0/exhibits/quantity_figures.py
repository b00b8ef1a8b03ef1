"""The figure that plots each quantity, for a run that asks for the quantity alone."""

from collections.abc import Callable, Iterable

from reports.record import Figure
from theory.l0.exhibits.density_figures import overlap
from theory.l0.exhibits.error_figures import error_against_budget, window_curve
from theory.l0.exhibits.ratio_figures import taylor_terms
from theory.l0.setting import Setting
from theory.l0.study import Study, needs_values


def _at_the_given_signal(draw: Callable[[Setting], Iterable[Figure]]) -> Callable[[Study], Iterable[Figure]]:
    return needs_values(lambda study: draw(study.given), ())


FIGURES = {
    **dict.fromkeys(("tv", "coupling_budget"), _at_the_given_signal(overlap)),
    **dict.fromkeys(("truncated_error", "clipped_error"), _at_the_given_signal(error_against_budget)),
    "window_error": _at_the_given_signal(window_curve),
    "taylor_terms": _at_the_given_signal(taylor_terms),
}
