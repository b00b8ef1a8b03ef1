"""handout.html: some lessons to print, with the model and the claims that they use, and no checks."""

from collections.abc import Sequence

from reports import notation, outline
from reports.excerpts import excerpt, taken_as_given
from reports.html.page import filled
from reports.record import Equation, Lesson, Paragraph, Prose, Report, Term


def render(report: Report, parent: outline.Parent | None = None) -> dict[str, bytes]:
    shown = excerpt(report, _chosen(report))
    stated = [_stated(premise.lesson) for premise in shown.premises]
    used = {id for lesson in (*shown.lessons, *stated) for id in taken_as_given(lesson)}
    texts = [*_opening(shown), *(text for lesson in stated for text in _statement(lesson))]
    texts += [text for lesson in shown.lessons for text in notation.argument(lesson)]
    page = filled(
        "handout.html",
        shown,
        parent=parent,
        glossary=_needed(shown.glossary, texts),
        premises=list(zip((premise.claim for premise in shown.premises), stated, strict=True)),
        stated=[premise.claim for premise in shown.premises],
        absent=sorted(used - {lesson.claim for lesson in (*shown.lessons, *stated)}),
        doubt=next((c for c in report.claims if c.id == "self-check" and c.verdict == "contradicted"), None),
        command=report.command,
    )
    return {"handout.html": page}


def _chosen(report: Report) -> list[str]:
    """Return the claims that a run was asked for. Of a whole run take the theorems, if it has any."""
    ids = [claim.id for claim in report.claims if claim.id != "self-check"]
    theorems = [id for id in ids if id.startswith("theorem-")]
    return theorems if theorems and report.is_whole else ids


def _opening(report: Report) -> list[Prose]:
    blocks = (block for section in outline.sections(report, "opening") for block in section.blocks)
    return [
        block.text if isinstance(block, Paragraph) else f"${block.tex}$"
        for block in blocks
        if isinstance(block, Paragraph | Equation)
    ]


def _stated(lesson: Lesson) -> Lesson:
    """Drop the terms that only the proof needs."""
    return lesson.model_copy(update={"terms": tuple(_needed(lesson.terms, [lesson.statement]))})


def _statement(lesson: Lesson) -> list[Prose]:
    return [lesson.statement, *(term.meaning for term in lesson.terms)]


def _needed(glossary: Sequence[Term], texts: list[Prose]) -> list[Term]:
    """Return the terms that these texts use, and those that their definitions use in turn."""
    terms: list[Term] = []
    while (more := notation.terms_in(glossary, [*texts, *(term.meaning for term in terms)])) != terms:
        terms = more
    return terms
