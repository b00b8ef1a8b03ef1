"""From the hypotheses of a limit theorem, its proof and the checks of its lesson, to its verdict."""

from collections.abc import Iterable, Sequence

from reports.record import Check, Claim, Figure, FigureRef, Lesson, Paragraph, Step
from theory.claims.findings import Finding
from theory.claims.numbers import phrase
from theory.claims.verdicts import broke_down, judge, judge_proof, outcome, titles
from theory.densities.assumptions.rulings import ASSUMPTIONS
from theory.kernel.absence import Missing, NotReached
from theory.l0.claims.propositions import Proposition, Wording, heading
from theory.l0.study import Study
from theory.typeset import listed, plain

HYPOTHESES = {
    "theorem-1": ASSUMPTIONS,
    "theorem-2": ASSUMPTIONS[:2],
    "theorem-3": ASSUMPTIONS,
    "theorem-4": ASSUMPTIONS,
    "window": ASSUMPTIONS[:1],
}


def conclude(
    study: Study,
    lesson: Lesson,
    figures: tuple[Figure, ...],
    holds: str,
    found: str,
    witness: dict[str, str],
    proposition: Proposition | None = None,
) -> Finding:
    """Judge a theorem by its hypotheses, the proof of its proposition if it has one, and its lesson's checks.

    `holds` is its conclusion in a few words, said only if the checks bear it out; `found` is what was seen.
    The proposition's steps go between the lesson's argument and its checks. The figures open its evidence.
    """
    failed, undecided = (_assumptions_that(state, [lesson.claim], study) for state in (False, None))
    hypotheses = False if failed else None if undecided else True
    argument, checks = ([step for step in lesson.steps if step.role == role] for role in ("proof", "check"))
    rate = proposition.steps if proposition else ()
    proof, steps = (*argument, *rate), (*argument, *rate, *checks)
    verdict = judge_proof(proof, checks, hypotheses) if proposition else judge(steps, hypotheses)
    wording = proposition.wording if proposition else None
    witness = {"c": f"{float(study.ladder.c):.12g}"} | witness
    statement = lesson.statement
    if isinstance(wording, Wording) and judge_proof(proof, checks, True) == "proved":
        aside = f"{_assumptions(failed, 'fails', 'fail')}, yet the conclusion is proved. " if failed else ""
        reason = aside + wording.sentence
        statement += f" {heading(study)} {wording.statement}"
        own = {} if study.ladder.is_given else {"proved at c": plain(study.given.c)}
        witness = wording.witness | own | witness
        # The proposition has verified all that it needs, and the argument for the limit may need more.
        steps = (*(_under_its_hypotheses(step, study) for step in argument), *rate, *checks)
    else:
        if not study.ladder.is_given:
            found += f" These numbers are for c = {float(study.ladder.c):.6g}, where the limits are checked."
        borne_out = outcome(checks) and not (titles(proof, False) or broke_down(proof))
        if failed:
            aside = ", yet the conclusion holds" if borne_out else ""
            reason = f"{_assumptions(failed, 'fails', 'fail')}{aside}. {found}"
        else:
            reason = f"{holds} {found}" if borne_out else _shortfall(study, steps, found)
            reason += f" {_assumptions(undecided, 'is', 'are')} undecided." if undecided else ""
            reason += f" Not proved. {wording.reason}" if isinstance(wording, NotReached) else ""
        steps = tuple(_under_its_hypotheses(step, study) for step in steps)
    claim = Claim(id=lesson.claim, verdict=verdict, reason=reason, witness=witness)
    credit = [Paragraph(text=f"**Whose result this is.** {proposition.credit}")] if proposition else []
    shown = (FigureRef(figure=figure.id) for figure in figures)
    evidence = (*_other_signal(study), *shown, *lesson.evidence, *credit)
    update = {"statement": statement, "steps": steps, "evidence": evidence}
    update["hypotheses"] = HYPOTHESES[lesson.claim]
    return Finding(claim, lesson.model_copy(update=update), figures)


def _other_signal(study: Study) -> list[Paragraph]:
    if study.ladder.is_given:
        return []
    text = (
        r"At the problem's own $c$ the limit is too near 0 or 1/2 to show anything. So this lesson's "
        rf"figures, tables and values at $d = 10^{{100}}$ are for $c = 1/\sqrt{{I}}$ = "
        f"{phrase(float(study.ladder.c))}."
    )
    return [Paragraph(text=text)]


def _assumptions_that(hold: bool | None, claims: Iterable[str], study: Study) -> list[str]:
    """Return the numbers of the assumptions behind these claims that fail (False) or are undecided (None)."""
    needed = sorted({id for claim in claims for id in HYPOTHESES.get(claim, (claim,))})
    # An assumption that does not apply rests on another that fails, which is the one to name.
    for verdict in ("undecided",) if hold is None else ("refuted", "not-applicable"):
        if found := [id for id in needed if study.regularity.verdicts[id] == verdict]:
            return [id.removeprefix("assumption-") for id in found]
    return []


def _under_its_hypotheses(step: Step, study: Study) -> Step:
    """Mark a step whose argument needs an assumption that fails. It never passes, whatever the numbers do."""
    if not (failed := _assumptions_that(False, step.uses, study)):
        return step
    detail = f"{_assumptions(failed, 'fails', 'fail')}, so this step is not shown for this noise."
    if step.check.kind in ("enclosure", "computation"):
        detail += f" The numbers alone: {step.check.detail}"
    check = Check(kind=step.check.kind, passed=False if step.check.passed is False else None, detail=detail)
    return step.model_copy(
        update={"title": f"{step.title} (hypothesis fails)", "specific": None, "check": check}
    )


def _shortfall(study: Study, steps: Sequence[Step], found: str) -> str:
    if failed := titles(steps, False):
        return f"A check failed: {'; '.join(failed)}. {found}"
    if broke_down(steps):
        return f"A check met a value that is not a number. {found}"
    if isinstance(study.floats, Missing):
        return f"There are no finite-d numbers to decide it by. {study.floats.reason}"
    unsettled = "; ".join(titles(steps, None))
    return f"Not settled: {unsettled}. {found} A longer ladder or a sharper law would decide it."


def _assumptions(numbers: Sequence[str], singular: str, plural: str) -> str:
    if len(numbers) == 1:
        return f"Assumption {numbers[0]} {singular}"
    return f"Assumptions {listed(numbers)} {plural}"
