"""report.md, in the Markdown that GitHub renders, with its figures as SVG files."""

import re
from collections.abc import Iterable, Iterator

from reports import formulas, notation, outline, typed
from reports.document import Heading, Listing, Part, Taught, body, opening, problem
from reports.plots import drawing
from reports.prose import Span, literal, spans
from reports.record import Claim, Equation, FigureRef, Lesson, Paragraph, Prose, Report, Step, Table, Tex
from reports.text import printable

_SPECIAL = re.compile(r"[\\`*_\[\]<>|~&#!@]|:(?=\S)|(?<=www)\.", re.IGNORECASE)
_OPENS_A_BLOCK = re.compile(r"^(\d*)((?<=\d)[.)](?= |$)|(?<!\d)[-+=])")


def render(report: Report, parent: outline.Parent | None = None) -> dict[str, bytes]:
    text = "\n\n".join(filter(None, _Writer(report).document(parent)))
    drawn = {outline.figure_path(figure, "svg"): drawing.file(figure, "svg") for figure in report.figures}
    return {"report.md": f"{text}\n".encode(), **drawn}


class _Writer:
    """Writes the parts of one report, in which the user's own words are never read as formulas."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self.own = typed.own_words(report)

    def document(self, parent: outline.Parent | None) -> Iterator[str]:
        summary = self.report.summary
        yield f"[← {parent.name}]({parent.path})" if parent else ""
        yield f"# {_text(self.report.name)}"
        yield _display(summary.formula) if summary.formula else ""
        if stated := list(self.parts(problem(self.report))):
            yield from (*stated, "## In brief")
        yield _line(self.plain(summary.sentence))
        yield f"The input was read as {_code(summary.read_as)}"
        yield "\n".join(f"- {_line(self.plain(answer))}" for answer in summary.answers)
        yield from self.parts(opening(self.report))
        links = [
            f"{n}. [{_text(point.name)}](points/{n}/report.md)"
            for n, point in enumerate(self.report.points, 1)
        ]
        yield from ("## The points", "\n".join(links)) if links else ()
        yield from self.parts(body(self.report))

    def lesson(self, claim: Claim, lesson: Lesson | None) -> Iterator[str]:
        yield f"## {_text(outline.title(claim.id))}" + (f": {self.plain(lesson.title)}" if lesson else "")
        if lesson:
            yield from self.terms(lesson)
            yield f"> {_line(self.prose(lesson.statement))}"
        mark = outline.VERDICTS[claim.verdict].mark
        yield f"**{mark} {claim.verdict.capitalize()}.** {self.plain(claim.reason)}"
        yield "\n".join(
            f"- {_line(self.plain(name))}: {self.plain(value)}" for name, value in claim.witness.items()
        )
        if lesson:
            yield f"**The idea.** {self.prose(lesson.idea)}"
            for number, step in enumerate(outline.proof(lesson), 1):
                yield from (f"#### Step {number}. {self.plain(step.title)}", *self.argued(step))
            checks = [part for number, step in outline.checks(lesson) for part in self.check(number, step)]
            yield from _folded("What the program checked", checks)
            yield "### What this run found" if lesson.evidence else ""
            yield from self.parts(lesson.evidence)
            yield f"**Where it fails.** {self.prose(lesson.failure)}" if lesson.failure else ""
            yield "### Exercises" if lesson.exercises else ""
            for number, exercise in enumerate(lesson.exercises, 1):
                yield f"**{number}.** {self.prose(exercise.question)}"
                yield from _folded("Answer", [_line(self.prose(exercise.answer))])

    def terms(self, lesson: Lesson) -> Iterator[str]:
        if shared := notation.shared_terms(self.report, lesson):
            names = (
                f"{_text(term.name)} {self.prose(outline.term_symbols(term))}".strip() for term in shared
            )
            yield f"From the [notation](#{outline.GLOSSARY.lower()}): {'; '.join(names)}."
        yield self.table(outline.terms_table(lesson.terms)) if lesson.terms else ""

    def argued(self, step: Step) -> Iterator[str]:
        yield _line(self.prose(step.text))
        yield _display(step.general) if step.general else ""
        yield from ("Here:", _display(step.specific)) if step.specific else ()
        yield f"Uses {_text(', '.join(map(outline.title, step.uses)))}." if step.uses else ""

    def check(self, number: int | None, step: Step) -> Iterator[str]:
        yield _strong(f"Step {number}. {step.title}" if number else step.title)
        yield from () if number else self.argued(step)
        result = outline.outcome(step.check)
        yield f"{result.mark} {result.promise}. {self.prose(step.check.detail)}"

    def parts(self, parts: Iterable[Part]) -> Iterator[str]:
        for part in parts:
            match part:
                case Heading(title):
                    yield f"## {_text(title)}"
                case Taught(claim, lesson):
                    yield from self.lesson(claim, lesson)
                case Listing(language, lines):
                    yield _fenced(language, lines)
                case list():
                    yield from _folded(
                        "Every number, by each route", [self.table(table, as_typed=True) for table in part]
                    )
                case str():
                    yield _text(part)
                case Paragraph():
                    yield _line(self.prose(part.text))
                case Equation():
                    yield _display(part.tex)
                case Table():
                    yield self.table(part)
                case FigureRef() if figure := outline.figure(self.report, part.figure):
                    yield f"![{_text(figure.title)}]({outline.figure_path(figure, 'svg')})"
                    yield f"{_strong(outline.still_title(figure))} {self.prose(figure.caption)}"

    def table(self, table: Table, as_typed: bool = False) -> str:
        rule = ["--:" if numeric else ":--" for numeric in outline.numeric_columns(table)]
        header, *rows = [
            [self.prose(cell, as_typed, in_table=True) for cell in row] for row in (table.header, *table.rows)
        ]
        grid = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
        return f"{_line(self.prose(table.caption))}\n\n{grid}".lstrip()

    def plain(self, text: str) -> str:
        return self.prose(literal(text))

    def prose(self, prose: Prose, as_typed: bool = False, in_table: bool = False) -> str:
        return _spans(spans(prose) if as_typed else typed.spans(prose, self.own), in_table)


def _folded(summary: str, parts: list[str]) -> list[str]:
    return [f"<details>\n<summary>{summary}</summary>", *parts, "</details>"] if parts else []


def _spans(found: Iterable[Span], in_table: bool) -> str:
    parts = []
    for kind, content in found:
        if kind == "math" and formulas.is_harmless(content):
            parts.append(f"$`{_formula(content)}`$")
        elif kind in ("math", "code"):
            parts.append(_code(content).replace("|", r"\|" if in_table else "|"))
        else:
            parts.append(_strong(content) if kind == "strong" else _text(content))
    return "".join(parts)


def _text(text: str) -> str:
    # GitHub looks for mathematics after it has removed backslashes, so a dollar sign needs an element.
    return _SPECIAL.sub(r"\\\g<0>", printable(text)).replace("$", "<span>$</span>")


def _line(markdown: str) -> str:
    """Keep the start of a line from opening a list, a rule or a block of code."""
    return _OPENS_A_BLOCK.sub(r"\1\\\2", markdown.strip())


def _strong(text: str) -> str:
    # Markdown's stars must touch the words.
    return re.sub(r"\S.*\S|\S", r"**\g<0>**", _text(text))


def _code(text: str) -> str:
    fence = _fence(text, 1)
    return f"{fence}{' ' * ('`' in text)}{printable(text) or ' '}{' ' * ('`' in text)}{fence}"


def _fenced(language: str, lines: list[str]) -> str:
    fence = _fence(" ".join(lines), 3)
    return "\n".join([fence + language, *lines, fence])


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def _display(tex: Tex) -> str:
    return _fenced("math", [_formula(tex)]) if formulas.is_harmless(tex) else _fenced("", [printable(tex)])


def _formula(tex: Tex) -> str:
    r"""Avoid what GitHub mistakes or refuses: bars (a table's), angle brackets (HTML's), `\operatorname`."""
    spelled = {"|": r"\vert ", r"\|": r"\Vert ", "<": r"\lt ", ">": r"\gt "}
    tex = "".join(spelled.get(token, token) for token in formulas.tokens(tex))
    return re.sub(r"\\operatorname\*?\{([^{}]*)\}", r"\\mathop{\\mathrm{\1}}\\nolimits ", tex).strip()
