"""The summary, and a lesson, in a terminal. Text reaches Rich as `Text`, never as markup."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import starmap

from rich import box
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from reports import notation, outline, unicode_math
from reports.prose import spans
from reports.record import (
    Block,
    Claim,
    Equation,
    Lesson,
    Paragraph,
    Prose,
    Quantity,
    Report,
    Step,
    Table,
    Term,
)
from reports.text import printable

_COLOURS = {"good": "green", "bad": "bold red", "open": "yellow", "idle": "dim"}
_WIDEST = 110
"""Columns. Longer lines are hard to read, however wide the terminal is."""
_NARROWEST = 40
"""Columns for a reason beside its verdict. With fewer it stands below."""


def summary(report: Report, console: Console) -> None:
    """Print the input as it was read, the verdicts and the key numbers; with `--only`, the quantities."""
    first = report.summary
    _print(console, [_plain(report.name, "bold"), _plain(first.read_as), "", _plain(first.sentence, "bold")])
    if first.numbers:
        rows = [(_plain(n.label), _plain(n.value, "bold"), _plain(n.note, "dim")) for n in first.numbers]
        _print(console, ["", _indented(_columns(rows))])
    elif report.quantities and not report.points:
        console.print()
        for quantity in report.quantities:
            # Unwrapped, so that a long number can be copied whole.
            console.print(_quantity(quantity), soft_wrap=True)
    if report.claims:
        _print(console, ["", *map(_indented, _claims(report.claims, console.width - 2))])
    for table in first.tables:
        caption: list[RenderableType] = [_prose(table.caption), ""] if table.caption else []
        _print(console, ["", *caption, _indented(_table(table))])
    if first.answers:
        _print(console, ["", _columns([(Text("•"), _plain(answer)) for answer in first.answers], gap=1)])


def verdicts(claims: Sequence[Claim]) -> RenderableType:
    """Return the verdicts of a run in progress, each cut to one line."""
    lines = Text("\n").join(
        _plain(f"  {claim.id:18} ") + _verdict(claim) + _plain(f"  {claim.reason}", "dim") for claim in claims
    )
    lines.no_wrap, lines.overflow = True, "ellipsis"
    return lines


def lesson(report: Report, claim_id: str, console: Console) -> None:
    """Print one claim's lesson. Raises `KeyError` if the report has no such claim."""
    claim = report.claim(claim_id)
    taught = next((found for found in report.lessons if found.claim == claim_id), None)
    heading = outline.title(claim.id) + (f": {taught.title}" if taught else "")
    _print(console, [_plain(heading, "bold underline"), _plain(report.summary.read_as, "dim"), ""])
    _print(console, [_columns([(_verdict(claim), _plain(claim.reason))])])
    if claim.witness:
        rows = [(_plain(name, "dim"), _plain(value)) for name, value in claim.witness.items()]
        _print(console, _part("Witness", [_columns(rows)]))
    if taught:
        _print(console, _lesson(report, taught))


def _print(console: Console, parts: Iterable[RenderableType]) -> None:
    options = console.options.update_width(min(console.width, _WIDEST))
    for part in parts:
        for segments in console.render_lines(part, options, pad=False):
            line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
            line.rstrip()
            console.print(line, soft_wrap=True)


def _plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style, overflow="fold")


def _prose(prose: Prose) -> Text:
    text = Text(overflow="fold")
    for kind, content in spans(prose):
        style = {"strong": "bold", "math": "cyan"}.get(kind)
        text.append(unicode_math.line(content) if kind == "math" else printable(content), style)
    return text


def _formula(tex: str) -> Text:
    return Text("\n".join(unicode_math.lines(tex)), "cyan", overflow="fold")


def _indented(part: RenderableType, by: int = 2) -> Padding:
    return Padding(part, (0, 0, 0, by), expand=False)


def _columns(rows: Iterable[tuple[Text, ...]], gap: int = 2) -> Grid:
    grid = Grid.grid(padding=(0, gap))
    for row in rows:
        grid.add_row(*row)
    for column in grid.columns:
        column.overflow = "fold"
    return grid


def _verdict(claim: Claim) -> Text:
    meaning = outline.VERDICTS[claim.verdict]
    return Text(f"{meaning.mark} {claim.verdict}", _COLOURS[meaning.tone])


def _claims(claims: Sequence[Claim], width: int) -> Iterator[RenderableType]:
    names, verdicts = max(len(claim.id) for claim in claims), max(len(_verdict(claim)) for claim in claims)
    if width - names - verdicts - 4 >= min(max(len(claim.reason) for claim in claims), _NARROWEST):
        yield _columns((_plain(claim.id), _verdict(claim), _plain(claim.reason)) for claim in claims)
        return
    for claim in claims:
        yield _plain(claim.id.ljust(names + 2)) + _verdict(claim)
        yield _indented(_plain(claim.reason))


def _quantity(quantity: Quantity) -> Text:
    text = Text("  ") + _plain(outline.quantity_name(quantity))
    if quantity.value is not None:
        text += Text(" = ") + _plain(quantity.value, "bold")
    if quantity.lower is not None and outline.needs_bounds(quantity):
        text += _plain(f" in [{quantity.lower}, {quantity.upper}]")
    if quantity.formula:
        text += _plain(f" = {quantity.formula}")
    origin = ", ".join(filter(None, (quantity.basis, quantity.route)))
    return text + _plain(f"  ({origin}) {quantity.reason or ''}".rstrip(), "dim")


def _part(heading: str, body: Iterable[RenderableType]) -> Iterator[RenderableType]:
    for part in body:
        yield ""
        if heading:
            yield Text(heading, "bold")
            heading = ""
        yield _indented(part)


def _lesson(report: Report, taught: Lesson) -> Iterator[RenderableType]:
    terms = (*notation.shared_terms(report, taught), *taught.terms)
    yield from _part(outline.GLOSSARY, [_columns(map(_term, terms), gap=1)] if terms else [])
    yield from _part("Statement", [_prose(taught.statement)])
    yield from _part("Idea", [_prose(taught.idea)])
    for number, step in enumerate(outline.proof(taught), 1):
        yield from ("", _plain(f"Step {number}. {step.title}", "bold"))
        yield from map(_indented, _argued(step))
    yield from _part("What the program checked", starmap(_check, outline.checks(taught)))
    yield from _part("What this run found", (part for b in taught.evidence for part in _block(report, b)))
    if taught.failure:
        yield from _part("Where it fails", [_prose(taught.failure)])
    numbered = [(Text(f"{number}."), exercise) for number, exercise in enumerate(taught.exercises, 1)]
    yield from _part("Exercises", (_columns([(n, _prose(each.question))], gap=1) for n, each in numbered))
    yield from _part("Answers", (_columns([(n, _prose(each.answer))], gap=1) for n, each in numbered))


def _term(term: Term) -> tuple[Text, Text]:
    symbols = f" ({outline.term_symbols(term)})" if term.symbols else ""
    return Text("•"), Text.assemble((printable(term.name), "bold"), _prose(f"{symbols}: {term.meaning}"))


def _argued(step: Step) -> Iterator[RenderableType]:
    yield _prose(step.text)
    formulas = (("in general", step.general), ("here", step.specific))
    rows = [(name, _formula(tex)) for name, tex in formulas if tex]
    if step.uses:
        rows.append(("uses", _plain(", ".join(map(outline.title, step.uses)))))
    if rows:
        yield _indented(_columns((Text(name.ljust(10), "dim"), shown) for name, shown in rows))


def _check(number: int | None, step: Step) -> Group:
    result = outline.outcome(step.check)
    announced = Text.assemble((f"{result.mark} {result.promise}. ", _COLOURS[result.tone]))
    title = _plain(f"Step {number}. {step.title}" if number else step.title)
    body = [*(() if number else _argued(step)), announced + _prose(step.check.detail)]
    return Group(title, *map(_indented, body))


def _block(report: Report, block: Block) -> Iterator[RenderableType]:
    if isinstance(block, Paragraph):
        yield _prose(block.text)
    elif isinstance(block, Equation):
        yield _indented(_formula(block.tex))
    elif isinstance(block, Table):
        yield from filter(None, (_prose(block.caption), _table(block)))
    elif figure := outline.figure(report, block.figure):
        yield _plain(f"Figure in report.html: {figure.title}", "dim")


def _table(table: Table) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading, numeric in zip(table.header, outline.numeric_columns(table), strict=True):
        grid.add_column(_prose(heading), justify="right" if numeric else "left", overflow="fold")
    for row in table.rows:
        grid.add_row(*map(_prose, row))
    return grid
