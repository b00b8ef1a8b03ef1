"""The report for a paper: a fragment to input, a wrapper that compiles it alone, and its tables and figures.

A label runs `tab:double-well:errors`: the kind, the report's name, and the thing's own. So several reports
can share a document.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from importlib.resources import files

from reports import document, outline, typed
from reports.latex import longtables, tabulars
from reports.latex.escaping import cell, code, display, prose, text
from reports.plots import drawing
from reports.prose import PROPOSITION, literal, written
from reports.record import (
    Claim,
    Equation,
    Figure,
    FigureRef,
    Lesson,
    Paragraph,
    Prose,
    Report,
    Step,
    Table,
    Term,
)

_PROPOSITION = re.compile(rf"(?<!\\){re.escape(PROPOSITION)}")
"""Unless it is escaped, as in a user's own text."""


def render(report: Report) -> dict[str, bytes]:
    templates = files("reports").joinpath("templates")
    macros, wrapper = (templates.joinpath(name).read_text("utf-8") for name in ("macros.tex", "report.tex"))
    fragment = _Fragment(report)
    body = "\n\n".join(filter(None, fragment.parts()))
    texts = {"report.tex": wrapper, "report-body.tex": f"{macros}\n{body}\n", **fragment.tables}
    drawn = {outline.figure_path(figure, "pdf"): drawing.file(figure, "pdf") for figure in report.figures}
    return {path: latex.encode() for path, latex in texts.items()} | drawn


class _Fragment:
    """Writes the parts in order, and remembers which figures it has placed, and each table's own file."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self.own = typed.own_words(report)
        self.placed: set[str] = set()
        self.tables: dict[str, str] = {}
        self.heading = document.Heading("In brief", "summary")
        self.names: Counter[tuple[str, str]] = Counter()

    def parts(self) -> Iterator[str]:
        report, summary, brief = self.report, self.report.summary, self.heading
        yield r"\tcbegin"
        yield rf"\section{{{text(report.name, 24)}}}\label{{sec:{_word(report.name)}}}"
        yield display(summary.formula) if summary.formula else ""
        if stated := list(document.problem(report)):
            yield from self.blocks([*stated, brief])
        yield self.plain(summary.sentence)
        yield f"The input was read as {code(summary.read_as)}"
        yield _list("itemize", [rf"\item {self.plain(answer)}" for answer in summary.answers])
        yield from self.blocks(document.opening(report))
        yield from self.blocks(document.body(report))
        yield r"\tcend"

    def typeset(self, markup: Prose) -> Prose:
        """Turn the formulas that stand in prose as one would type them into mathematics."""
        return written(typed.spans(markup, self.own))

    def prose(self, markup: Prose) -> str:
        return prose(self.typeset(markup))

    def plain(self, words: str) -> str:
        return cell(self.typeset(literal(words)))

    def label(self, kind: str, id: str) -> str:
        """Return a new label. The second of one name ends in -2."""
        name = stem = _word(id)
        while self.names[kind, name]:
            self.names[kind, stem] += 1
            name = f"{stem}-{self.names[kind, stem]}"
        self.names[kind, name] = 1
        return f"{kind}:{_word(self.report.name)}:{name}"

    def subsection(self, heading: document.Heading) -> str:
        self.heading = heading
        label = self.label("sec", heading.id or heading.text)
        return rf"\subsection{{{text(heading.text, 30)}}}\label{{{label}}}"

    def lesson(self, claim: Claim, lesson: Lesson | None) -> Iterator[str]:
        title = outline.title(claim.id) + (f": {lesson.title}" if lesson else "")
        yield self.subsection(document.Heading(title, claim.id))
        if lesson:
            yield _list("itemize", [*map(self.term, lesson.terms)])
            statement, *propositions = _PROPOSITION.split(lesson.statement)
            yield _led("Statement", self.prose(statement))
            for proposition in propositions:
                label, bound = self.label("prop", claim.id), proposition.strip()
                stop = " " if bound.startswith("(") else r"\textbf{.} "
                yield rf"\tcproposition\label{{{label}}}{stop}{self.prose(bound)}"
        yield _led(claim.verdict.capitalize(), self.plain(claim.reason))
        witnesses = [
            rf"\item[] {self.plain(name)}: {self.plain(value)}" for name, value in claim.witness.items()
        ]
        yield _list("itemize", [r"\raggedright\parskip=0pt \itemsep=0pt", *witnesses] if witnesses else [])
        if lesson:
            yield _led("The idea", self.prose(lesson.idea))
            yield _list("enumerate", [_item(step.title, self.argued(step)) for step in outline.proof(lesson)])
            checks = [self.check(number, step) for number, step in outline.checks(lesson)]
            yield from _part("What the program checked", [_list("itemize", checks)])
            yield from _part("What this run found", self.blocks(lesson.evidence))
            yield _led("Where it fails", self.prose(lesson.failure)) if lesson.failure else ""
            exercises = [
                rf"\item{{}} {self.prose(each.question)}\par\emph{{Answer.}} {self.prose(each.answer)}"
                for each in lesson.exercises
            ]
            yield from _part("Exercises", [_list("enumerate", exercises)])

    def term(self, term: Term) -> str:
        symbols = self.prose(outline.term_symbols(term))
        name = rf"\textbf{{{text(term.name)}}}" + f" ({symbols})" * bool(symbols)
        return rf"\item {name}: {self.prose(term.meaning)}"

    def argued(self, step: Step) -> Iterator[str]:
        yield self.prose(step.text)
        if step.general:
            yield display(step.general)
        if step.specific:
            yield display(step.specific, r"\emph{Here:}\quad ")
        if step.uses:
            yield f"Uses {text(', '.join(map(outline.title, step.uses)))}."

    def check(self, number: int | None, step: Step) -> str:
        result = rf"\emph{{{outline.outcome(step.check).promise}.}} {self.prose(step.check.detail)}"
        return (
            _item(f"Step {number}", [result]) if number else _item(step.title, [*self.argued(step), result])
        )

    def blocks(self, parts: Iterable[document.Part]) -> Iterator[str]:
        for part in parts:
            match part:
                case document.Heading():
                    yield self.subsection(part)
                case document.Taught(claim, lesson):
                    yield from self.lesson(claim, lesson)
                case document.Listing(_, lines):
                    yield _list("flushleft", [rf"{code(line)}\par" for line in lines])
                case list():
                    yield from map(self.table, part)
                case str():
                    yield text(part)
                case Paragraph():
                    yield self.prose(part.text)
                case Equation():
                    yield display(part.tex)
                case Table():
                    yield self.table(self.typeset_table(part))
                case FigureRef() if figure := outline.figure(self.report, part.figure):
                    yield self.figure(figure)

    def typeset_table(self, table: Table) -> Table:
        header, *rows = (tuple(map(self.typeset, row)) for row in (table.header, *table.rows))
        return Table(id=table.id, caption=self.typeset(table.caption), header=header, rows=tuple(rows))

    def table(self, table: Table) -> str:
        """Set a table, and keep its file. The heading above it stands in for a missing name or caption."""
        table = table.model_copy(update={"caption": table.caption or f"{literal(self.heading.text)}."})
        label = self.label("tab", table.id or self.heading.id or self.heading.text)
        path = f"tables/{label.rpartition(':')[2]}.tex"
        self.tables[path] = tabulars.file(table, path, label)
        return longtables.table(table, label)

    def figure(self, figure: Figure) -> str:
        if figure.id in self.placed:
            return f"See the figure ``{text(figure.title)}'' above."
        self.placed.add(figure.id)
        caption = rf"\textbf{{{text(outline.still_title(figure))}}} {self.prose(figure.caption)}"
        label = rf"\label{{{self.label('fig', figure.id)}}}"
        return rf"\tcfigure{{{outline.figure_path(figure, 'pdf')}}}{{{caption}}}{{{label}}}"


def _word(name: str) -> str:
    """Write a name as one word that is safe in a label and a path, and readable if it can be."""
    letters = unicodedata.normalize("NFKD", name.lower()).encode("ascii", "ignore").decode()
    # A minus sign is kept, so that the points a = 1 and a = -1 of a sweep stay apart.
    word = "-".join(re.findall(r"(?:(?<= )-)?[a-z0-9]+", letters))
    return outline.slug(word or name)


def _item(title: str, lines: Iterable[str]) -> str:
    return "\n".join([rf"\item \textbf{{{text(title.rstrip('.'))}.}}", *filter(None, lines)])


def _part(heading: str, parts: Iterable[str]) -> list[str]:
    body = list(filter(None, parts))
    return [rf"\subsubsection*{{{heading}}}", *body] if body else []


def _led(lead: str, latex: str) -> str:
    return rf"\smallskip\noindent\textbf{{{lead}.}} {latex}"


def _list(environment: str, items: list[str]) -> str:
    return "\n".join([rf"\begin{{{environment}}}", *items, rf"\end{{{environment}}}"]) if items else ""
