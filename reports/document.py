"""The order of a report that is read from top to bottom, shared by Markdown and LaTeX."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from reports import outline
from reports.outline import literal_table, title
from reports.record import Block, Claim, FigureRef, Lesson, Paragraph, Report, Section, Table
from reports.text import printable


class Heading(NamedTuple):
    text: str
    id: str = ""


class Taught(NamedTuple):
    claim: Claim
    lesson: Lesson | None


class Listing(NamedTuple):
    language: str
    lines: list[str]


Part: TypeAlias = Block | Heading | Taught | Listing | list[Table] | str
"""A list of tables is for reference, and is folded where the format can. A string is a plain sentence."""


def problem(report: Report) -> Iterator[Part]:
    """Yield the first of the opening sections, which states the problem and comes before any answer."""
    yield from _sections(outline.sections(report, "opening")[:1])


def opening(report: Report) -> Iterator[Block]:
    """Yield the summary's tables and numbers, the claims and the first figure."""
    yield from report.summary.tables
    if numbers := report.summary.numbers:
        rows = ((n.label, n.value, n.note) for n in numbers)
        yield literal_table(("Quantity", "Value", "Note"), rows, "The key numbers.", "key-numbers")
    yield _claims_table(report)
    if report.summary.figure:
        yield FigureRef(figure=report.summary.figure)


def body(report: Report) -> Iterator[Part]:
    """Yield all that follows the opening."""
    yield from _sections(outline.sections(report, "opening")[1:])
    if report.glossary:
        yield from (Heading(outline.GLOSSARY), outline.terms_table(report.glossary))
    yield from _sections(outline.sections(report, "results"))
    yield from (Taught(claim, lesson) for claim, lesson in outline.taught(report))
    yield from _sections(outline.sections(report, "notes"))
    if report.quantities:
        yield Heading("All quantities")
        yield [table for _, table in outline.quantity_tables(report, brief=True)]
    yield from (Heading("What the words promise"), *_promises(), Heading("Reproducing this report"))
    yield from (Listing("yaml", outline.input_lines(report)), Listing("sh", [printable(report.command)]))
    yield f"Seed {report.seed}. Made with {outline.versions(report)}."


def _sections(sections: Iterable[Section]) -> Iterator[Part]:
    for section in sections:
        yield from (Heading(section.title, section.id), *section.blocks)


def _claims_table(report: Report) -> Table:
    rows = []
    for claim, lesson in outline.taught(report):
        uses = ", ".join(map(title, outline.rests_on(lesson)))
        rows.append((title(claim.id), claim.verdict, claim.reason, uses))
    width = 4 if any(row[3] for row in rows) else 3
    header = ("Claim", "Verdict", "Why", "Rests on")[:width]
    return literal_table(header, (row[:width] for row in rows), "The verdict on each claim.", "claims")


def _promises() -> tuple[Block, ...]:
    """Say what each verdict and each basis promises."""
    verdicts = [(verdict, meaning.promise) for verdict, meaning in outline.VERDICTS.items()]
    return (
        literal_table(("Verdict", "What it promises"), verdicts, id="meaning-of-verdicts"),
        literal_table(("Basis", "What a number's bounds mean"), outline.BASES.items(), id="meaning-of-bases"),
        Paragraph(text=outline.NO_PROOF_ASSISTANT),
    )
