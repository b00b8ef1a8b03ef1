"""What the simulated claims share: the rule that judges a rate of rejection."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from numerics.estimates import Estimate
from numerics.private.fit.simulation import Rejections
from reports.record import Paragraph, Prose, Step
from theory.claims.verdicts import FALSE_ALARM, SpotCheck, shortfall
from theory.kernel.absence import Missing
from theory.private.fit.study import Study

RESOLUTION = 0.15
"""A simulation whose 99% intervals reach further past their target confirms nothing. It is a convention."""

Side: TypeAlias = Literal["at most", "at least"]


def strict(tests: int) -> float:
    """Return the confidence at which so many intervals all hold, but for the chance of a false alarm."""
    return 1 - FALSE_ALARM / max(tests, 1)


def resolution(side: Side, target: float) -> float:
    """Return how sharp the intervals must be. A few trials with no rejection say nothing of a tiny level."""
    return min(RESOLUTION, 10 * target) if side == "at most" else RESOLUTION


def meets(rates: Sequence[Rejections | Missing], side: Side, target: float, tests: int) -> bool | None:
    """Whether every rate is on that side of the target: None if one is missing or too coarse to tell."""
    found = [rate for rate in rates if isinstance(rate, Rejections)]

    def beyond(estimate: Estimate) -> tuple[float, float]:
        """The least and the most by which the rate may be on the wrong side."""
        if side == "at most":
            return estimate.lower - target, estimate.upper - target
        return target - estimate.upper, target - estimate.lower

    def resolved(estimate: Estimate) -> bool:
        return min(estimate.error, beyond(estimate)[1]) <= resolution(side, target)

    if any(beyond(rate.interval(strict(tests)))[0] > 0 for rate in found):
        return False
    return (len(found) == len(rates) > 0 and all(resolved(rate.interval()) for rate in found)) or None


def rule(study: Study) -> tuple[Paragraph, ...]:
    """Say how each claim is judged."""
    level, power = study.goal.level, study.goal.power
    texts = (
        "**Privacy** is proved: the largest ratio of each channel in use is computed in "
        "exact arithmetic. The other claims rest on arguments that no program checks, most with a spot "
        "check on one case, and on simulation. They are at best **confirmed**.",
        "**Level and power.** Each is contradicted if the interval of a simulated rate of "
        f"rejection lies wholly above {level:g} under $p_0$, or wholly below {power:g} under an "
        "alternative, at a confidence that makes this happen to a true claim in under 1 run in 1,000. "
        "It is undecided if a 99% interval reaches too far past both that target and its own rate: "
        f"more than {resolution('at most', level):g} for the level, or "
        f"{resolution('at least', power):g} for the power. Otherwise it is confirmed. The intervals "
        "also allow for the error of a simulated threshold.",
        "**Rates.** A test is simulated on a **ladder**: a row of ever smaller distances, or "
        "of ever more cells. Each rung is run with 2/3 and 3/2 of the users that the power formula "
        "asks for, and the measured users are read off between the two. A rate is contradicted if the "
        "target power lies significantly outside them, if the power of $d$ is off, or if the "
        "simulation and the masses of $p_0$ agree on a smaller exponent than the derived one. It is "
        "confirmed if every step passes.",
    )
    return tuple(Paragraph(text=text) for text in texts)


def why_undecided(study: Study, argument: Sequence[Step] = ()) -> str:
    """Say what kept a claim from a verdict: a step of its argument, or else the simulations."""
    if unsettled := shortfall(argument):
        return unsettled
    for method, run in (study.runs or study.outcomes).items():
        if isinstance(run, Missing):
            if not study.plans:
                return f"There is no plan to simulate. {run.reason}"
            return f"Not simulated{f' for {method}' if study.problem.trials else ''}. {run.reason}"
    return "There are too few trials to tell. More would decide it."


def close(first: float, second: float, relative: float, absolute: float, detail: Prose) -> SpotCheck:
    """Return the spot check that two numbers agree within either tolerance."""
    return SpotCheck([(abs(first - second), max(relative * abs(second), absolute))], detail)
