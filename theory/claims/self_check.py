"""The claim that every run makes about itself: its independent routes to a number agree."""

from collections.abc import Iterable

from reports.record import Claim, Lesson, Step
from theory.claims.findings import Finding
from theory.claims.verdicts import judge, titles


def check(comparisons: Iterable[Step]) -> Finding:
    """Judge the comparisons that could be made. One that could not is shown, and counts neither way."""
    steps = tuple(step.model_copy(update={"role": "check"}) for step in comparisons)
    made = [step for step in steps if step.check.passed is not None]
    verdict = judge(made, hypotheses=bool(made))
    failed = titles(made, False)
    if failed:
        reason = f"The program's own routes disagree, so trust none of its numbers: {'; '.join(failed)}."
    elif made:
        reason = f"Independent routes agree in {len(made)} of {len(made)} comparisons."
    else:
        reason = "Nothing in this run was reached by two routes."
    witness = {step.title: "not compared" for step in steps if step.check.passed is None}
    witness |= dict.fromkeys(failed, "disagree")
    lesson = Lesson(
        claim="self-check",
        title="The routes agree",
        statement="Wherever this run reached one number by two routes, the two agree within their bounds.",
        idea=(
            "A fault in a program rarely moves two unrelated computations by the same amount. So numbers are "
            "reached in ways that share as little as possible, and then compared. This says nothing about "
            "the source; it is the reason to believe the rest of the report."
        ),
        steps=steps,
    )
    return Finding(Claim(id="self-check", verdict=verdict, reason=reason, witness=witness), lesson)
