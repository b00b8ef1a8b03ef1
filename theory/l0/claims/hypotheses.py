"""From a ruling on an assumption to its claim and lesson.

The checks that a lesson shows are the facts from which `theory.densities.assumptions.decide` drew its
verdict. Enclosures only illustrate a proof, but one that disagrees with it withdraws the verdict.
"""

from collections.abc import Iterable, Mapping

from sympy import Expr, count_ops

from reports.prose import literal
from reports.record import Block, Check, Claim, Figure, FigureRef, Lesson, Paragraph, Step
from theory.claims.findings import Finding
from theory.claims.numbers import cell
from theory.claims.verdicts import Proof, titles, upheld
from theory.densities.assumptions.rulings import Ruling, Topic
from theory.kernel.enclosure import Enclosure
from theory.l0.exhibits.lesson_tables import cases_table
from theory.l0.study import Study
from theory.typeset import tex

LONGEST_FORMULA = 400
"""In characters of LaTeX: about what a step can show in a few lines."""
MOST_FACTS = 6
"""A check that listed more would not be read."""


def established(ruling: Ruling, topic: Topic) -> Check:
    """Return what the decision found about one topic, or its conclusion if it never came to that."""
    facts = [fact for fact in ruling.facts if fact.topic == topic]
    if ruling.facts and not facts and topic == "tails":
        return Proof(kind="inequality", passed=None, detail="Not run: the verdict was reached without it.")
    facts = facts or [ruling.conclusion]
    verdicts = {fact.verdict for fact in facts}
    telling = [fact for fact in facts if fact.verdict != "proved"] or facts
    texts = list(dict.fromkeys(fact.text for fact in telling))
    more = f" And {len(texts) - MOST_FACTS} more." * (len(texts) > MOST_FACTS)
    return Proof(
        kind="identity" if topic == "points" else "inequality",
        passed=False if "refuted" in verdicts else True if verdicts == {"proved"} else None,
        detail=literal(" ".join(texts[:MOST_FACTS]) + more),
    )


def equation(left: str, right: object, relation: str = "=") -> str | None:
    """Return this family's formula, unless there is none or it is too long to read."""
    if (
        not isinstance(right, Expr)
        or count_ops(right) > LONGEST_FORMULA
        or len(text := tex(right)) > LONGEST_FORMULA
    ):
        return None
    return f"{left} {relation} {text}"


def decided(
    study: Study, lesson: Lesson, figures: tuple[Figure, ...], numbers: Mapping[str, object] | None = None
) -> Finding:
    """Return the ruling as a finding, with those of `numbers` whose digits are known added to its witness."""
    ruling = study.regularity.rulings[lesson.claim]
    verdict, reason = upheld(ruling.verdict, lesson.steps), ruling.reason
    witness = ruling.witness | {
        name: cell(value, 12)
        for name, value in (numbers or {}).items()
        if isinstance(value, Enclosure) and (0 not in value or value.lower == value.upper)
    }
    if verdict != ruling.verdict:
        step, witness = (titles(lesson.steps, False) or titles(lesson.steps, None))[0], {}
        reason = f"An enclosure disagrees with the proof at the step “{step}”, so neither is trusted."
    lesson = lesson.model_copy(update={"steps": _annotated(study, ruling, lesson.steps)})
    return Finding(Claim(id=lesson.claim, verdict=verdict, reason=reason, witness=witness), lesson, figures)


def _annotated(study: Study, ruling: Ruling, steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """Say in the argument itself where this noise leaves it, since a handout shows no checks."""
    notes = [""] * len(steps)
    outcomes = [step.check.passed if isinstance(step.check, Proof) else True for step in steps]
    if ruling.verdict in ("refuted", "not-applicable") and not all(outcomes):
        stop = outcomes.index(False if False in outcomes else None)
        notes[stop] = f" **For this noise the argument stops here.** {literal(ruling.reason)}"
    # The first step shows a derivative, whose formula knows nothing of kinks and edges.
    if steps[0].specific and study.regularity.verdicts["assumption-1"] != "proved":
        notes[0] += " This noise's formula, below, holds only where $q$ is positive and smooth."
    return tuple(
        step.model_copy(update={"text": step.text + note}) for step, note in zip(steps, notes, strict=True)
    )


def evidence(ruling: Ruling, figures: Iterable[Figure], *remarks: str) -> tuple[Block, ...]:
    shown = (FigureRef(figure=figure.id) for figure in figures)
    return (*shown, *cases_table(ruling), *(Paragraph(text=text) for text in remarks))
