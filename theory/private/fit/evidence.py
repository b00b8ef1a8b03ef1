"""What the simulated claims share: the rule that judges a rate, and how numbers and methods are written."""

from collections.abc import Sequence
from typing import Literal

from numerics.intervals import Estimate
from numerics.private.fit.planning import Plan
from numerics.private.fit.procedures import METHODS
from numerics.private.fit.simulation import Rejections
from theory.claims import FALSE_ALARM
from theory.enclosure import Missing
from theory.private.fit.study import Study
from theory.rows import count, row

RESOLUTION = 0.15
"""A simulation whose 99% intervals reach further than this from their rates confirms nothing."""


def strict(tests: int) -> float:
    """Return the confidence at which so many intervals all hold, but for the chance of a false alarm."""
    return 1 - FALSE_ALARM / max(tests, 1)


def judge(
    rates: Sequence[Rejections | Missing], side: Literal["at most", "at least"], target: float, tests: int
) -> bool | None:
    """Whether every rate is on that side of the target: None if one is missing or too coarse to tell."""
    found = [rate for rate in rates if isinstance(rate, Rejections)]

    def beyond(estimate: Estimate) -> tuple[float, float]:
        """The least and the most by which the rate may be on the wrong side."""
        if side == "at most":
            return estimate.lower - target, estimate.upper - target
        return target - estimate.upper, target - estimate.lower

    def resolved(estimate: Estimate) -> bool:
        return estimate.error <= RESOLUTION or beyond(estimate)[1] <= RESOLUTION

    if any(beyond(rate.interval(strict(tests)))[0] > 0 for rate in found):
        return False
    return (len(found) == len(rates) > 0 and all(resolved(rate.interval()) for rate in found)) or None


def why_undecided(study: Study) -> str:
    """Say what kept the simulations from a verdict."""
    for method, run in (study.runs or study.outcomes).items():
        if isinstance(run, Missing):
            cause = run.reason.replace("`", "")
            if not study.plans:
                return f"There is no plan to simulate: {cause}."
            return f"Not simulated{f' for {method}' if study.problem.trials else ''}: {cause}."
    return "There are too few trials to tell. More would decide it."


def shown(rate: Rejections | Missing) -> str:
    """Write a simulated rate with its 99% interval."""
    if isinstance(rate, Missing):
        return "—"
    written = row("rate", rate.interval(), basis="simulated")
    return f"{written.value} [{written.lower}, {written.upper}]"


def tex_float(value: float) -> str:
    mantissa, _, exponent = f"{value:.4g}".partition("e")
    return rf"{mantissa} \cdot 10^{{{int(exponent)}}}" if exponent else mantissa


def people(users: int) -> str:
    return f"{users:,}" if users < 10**12 else count(users)


def region(plan: Plan) -> str:
    """Say in plain text what B is."""
    cells = plan.cells
    if cells.edges is not None:
        # Enough digits to tell the ends apart, however far they are from 0.
        lower, upper = cells.edges[0], cells.edges[-1]
        digits = 3 + len(str(int(max(abs(lower), abs(upper)) / (upper - lower))))
        return f"{cells.size:,} bins on [{lower:.{digits}g}, {upper:.{digits}g}]"
    if cells.size == 1:
        return "the largest category"
    return f"the {cells.size:,} largest categories" if cells.tail else f"all {cells.size:,} categories"


def colour(method: str) -> int:
    return METHODS.index(method)
