"""The rule by which a limit is checked.

The rule is fixed here, before any number is seen. A value has *reached* its limit if, at the top of the
ladder, all of its error interval lies within 0.1% of the limit. It has *missed* if it lies outside that band,
has stopped moving, and the family has entered its asymptotic regime. Anything else is undecided, so a family
that is merely slow cannot contradict a true theorem. None of this is random. Simulations are compared with
the finite-d law at the same d, at a confidence that keeps false alarms under `FALSE_ALARM`.

For instance, with the limit 0.2, values of 0.3 and 0.2001 on the last two rungs have reached it, 0.21 and
0.21 have missed it, and 0.3 and 0.21 are undecided.
"""

from collections.abc import Iterable, Mapping

from numerics.estimates import Estimate
from reports.record import Check, Paragraph, Step
from theory.claims.numbers import cell, phrase
from theory.claims.verdicts import Computed, SpotCheck, agreement, cited, every
from theory.kernel.absence import Missing
from theory.kernel.enclosure import Enclosure
from theory.l0.ladder import TOP, TOP_TWO
from theory.l0.setting import Setting
from theory.l0.study import Study

TOLERANCE = 1e-3
"""A convention: wide enough for the error bars of the laws, and far under the effect of a wrong constant."""

Value = Enclosure | Estimate | float | Missing

_RULE = (
    "**An assumption** is proved or refuted by exact algebra and interval arithmetic alone. No figure, scan "
    "or numerical integral counts towards its verdict.",
    "**A limit** is proved if the run encloses the constants of a bound that holds at every large $d$, which "
    "its lesson then states as a proposition. Otherwise it can only be confirmed, by computing the error "
    "along a ladder of dimensions from $10^4$ to $10^{100}$. The limit is reached if at $d = 10^{100}$ the "
    "value, with all its uncertainty, is within 0.1% of it. It is missed if the value is outside that band "
    "and has not moved since $d = 10^{80}$. Anything else is undecided.",
    "**The checks** of a lesson are no part of its proof. They hold it to numbers that were found by other "
    "means, and one that fails withdraws the proof. Simulations must agree with the computed errors, and "
    "raise a false alarm in under 1 run in 1,000.",
)


def reaches(values: Mapping[int, Value], limit: Value, setting: Setting) -> bool | None:
    """Apply the rule to values on the ladder."""
    before, top = (values[d] for d in TOP_TWO)
    if isinstance(top, Missing) or isinstance(limit, Missing):
        return None
    band = TOLERANCE * abs(float(limit))
    (lower, upper), (least, most) = (
        (value, value) if isinstance(value, float) else (float(value.lower), float(value.upper))
        for value in (top, limit)
    )
    if most - band <= lower and upper <= least + band:
        return True
    outside = upper < least - band or most + band < lower
    still = not isinstance(before, Missing) and abs(float(before) - float(top)) <= band / 10
    return False if outside and still and _asymptotic(setting) else None


def _asymptotic(setting: Setting) -> bool:
    """Whether KL = 4 Hellinger^2 at the top, as it is once the shift is small against every feature of q."""
    kl, hellinger2 = (setting.total(id, TOP) for id in ("kl", "hellinger2"))
    if isinstance(kl, Missing) or isinstance(hellinger2, Missing):
        return False
    return abs(float(kl) - 4 * float(hellinger2)) <= TOLERANCE / 10 * float(kl) < float("inf")


def limit_check(series: Mapping[str, Mapping[int, Value]], limit: Value, setting: Setting) -> Check:
    """Check that each named series of values reaches the limit."""
    tops = {name: values[TOP] for name, values in series.items()}
    found = "; ".join(f"{name} is {phrase(value)}" for name, value in tops.items())
    enclosed = all(isinstance(value, Enclosure) and value.basis == "enclosed" for value in tops.values())
    return Computed(
        kind="enclosure" if enclosed else "computation",
        passed=every(reaches(values, limit, setting) for values in series.values()),
        detail=f"At $d = 10^{{100}}$, {found}. The limit is {phrase(limit)}.",
    )


def spot_checked(source: str, pairs: Iterable[tuple[Value, Value]], detail: str) -> Check:
    """Hold a cited inequality to the pairs of sides that were computed. With none, the step is unsettled."""
    if sides := [pair for pair in pairs if not any(isinstance(side, Missing) for side in pair)]:
        return cited(source, SpotCheck(sides, detail))
    return Computed(kind="inequality", passed=None, detail="The two sides could not both be computed.")


def simulation_steps(setting: Setting, cells: Iterable[tuple[int, int]]) -> tuple[Step, ...]:
    """Return the step that holds the truncated classifier's law to the simulators, if any of them ran."""
    check = agreement(
        (tally, setting.error("truncated", d, k))
        for d, k in cells
        for tally in setting.simulated("truncated", d, k).values()
    )
    text = (
        "The errors above are computed, with no random draws. One simulator draws every reading, and tests "
        "them at $d = 10^4$. Another draws the truncated sum at once, and carries the test up the ladder."
    )
    step = Step(title="Simulation agrees", role="check", text=text, check=check)
    return () if check.passed is None else (step,)


def rule(study: Study) -> tuple[Paragraph, ...]:
    """Return the rule, and the signal at which it was applied."""
    texts = [*_RULE]
    if not study.ladder.is_given:
        texts.append(
            rf"With the file's $c$, $c\sqrt{{I}}$ = {cell(study.given.signal)} puts the limit too near 0 or "
            rf"1/2 to confirm anything, so the ladder runs at $c = 1/\sqrt{{I}}$ = "
            f"{phrase(float(study.ladder.c))}. A proposition is always for the file's own $c$."
        )
    return tuple(Paragraph(text=text) for text in texts)
