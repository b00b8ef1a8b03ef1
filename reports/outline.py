"""What the renderings share: the words for verdicts and checks, safe names, and the tables made from data."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from reports.prose import literal
from reports.record import (
    Basis,
    Check,
    Claim,
    Figure,
    FigureRef,
    Lesson,
    Prose,
    Quantity,
    Report,
    Section,
    Step,
    Table,
    Term,
    Verdict,
)
from reports.text import printable


class Meaning(NamedTuple):
    mark: str
    tone: str
    promise: str


class Parent(NamedTuple):
    """The sweep or the index that a page links back to. `path` is a relative URL."""

    name: str
    path: str


VERDICTS: dict[Verdict, Meaning] = {
    "proved": Meaning(
        "✓", "good", "True by exact algebra, proved enclosures and the argument shown, never by sampling."
    ),
    "confirmed": Meaning("≈", "good", "The numbers settle on the claim, by a rule that the report states."),
    "refuted": Meaning("✗", "bad", "False by exact algebra or proved enclosures, with a counterexample."),
    "contradicted": Meaning("≠", "bad", "The numbers settle away from the claim, by that same rule."),
    "undecided": Meaning("?", "open", "The run could not tell, and says why. This is never a pass."),
    "not-applicable": Meaning("–", "idle", "A hypothesis fails. The numbers are still shown."),
}
BASES: dict[Basis, str] = {
    "exact": "A formula or an integer.",
    "enclosed": "The true value is proved to lie between the bounds.",
    "computed": "A deterministic computation. The bounds are an estimate of its error, not a proof.",
    "simulated": "The bounds are a 99% confidence interval, widened by any bound on the simulator's bias.",
}
GLOSSARY = "Notation"
NO_PROOF_ASSISTANT = "Nothing here is formally verified: no proof assistant is involved."

_NUMERIC = re.compile(r"[-−+≈<>≤≥±\[\](),% \d.e—–]*(?:inf|∞)?[\])]?")


def title(id: str) -> str:
    """Write a claim's id as a heading: theorem-3 is Theorem 3."""
    words = id if id.startswith("self-") else id.replace("-", " ")
    return words[:1].upper() + words[1:]


def slug(id: str) -> str:
    """Return a name for `id` that is safe in a path, an anchor and a LaTeX label."""
    if re.fullmatch("[a-z0-9_-]{1,60}", id):
        return id
    return hashlib.sha256(ascii(id).encode()).hexdigest()[:12]


def outcome(check: Check) -> Meaning:
    """Return how a step's check is announced."""
    if check.kind == "cited" and check.passed is False:
        return Meaning("✗", "bad", "Cited, but a spot check failed")
    if check.kind == "cited":
        return Meaning(
            "§", "idle", "Cited, and a spot check passed" if check.passed else "Cited, not checked"
        )
    kind = check.kind.capitalize()
    if check.passed is None:
        return Meaning("?", "open", f"{kind} not settled")
    return Meaning("✓", "good", f"{kind} passed") if check.passed else Meaning("✗", "bad", f"{kind} failed")


def taught(report: Report) -> list[tuple[Claim, Lesson | None]]:
    """Pair each claim with its lesson."""
    lessons = {lesson.claim: lesson for lesson in report.lessons}
    return [(claim, lessons.get(claim.id)) for claim in report.claims]


def proof(lesson: Lesson) -> list[Step]:
    """Return the steps of the argument, which are numbered from 1."""
    return [step for step in lesson.steps if step.role == "proof"]


def checks(lesson: Lesson) -> list[tuple[int | None, Step]]:
    """Return what stands apart from the proof: each step's check with its number, then the others with None.

    A numbered entry shows only the step's `check`. Any other shows its text and formulas too.
    """
    return [*enumerate(proof(lesson), 1), *((None, step) for step in lesson.steps if step.role == "check")]


def rests_on(lesson: Lesson | None) -> list[str]:
    """Return the ids of the claims that a lesson uses."""
    return list(dict.fromkeys(used for step in (lesson.steps if lesson else ()) for used in step.uses))


def term_symbols(term: Term) -> Prose:
    return ", ".join(f"${symbol}$" for symbol in term.symbols)


def terms_table(terms: Iterable[Term]) -> Table:
    rows = tuple((term_symbols(term), literal(term.name), term.meaning) for term in terms)
    return Table(caption="", header=("Symbol", "Name", "Meaning"), rows=rows)


def sections(report: Report, place: str) -> list[Section]:
    """Return the sections of one place. Figures that nothing refers to join the results."""
    found = [section for section in report.sections if section.place == place]
    blocks = [block for section in report.sections for block in section.blocks]
    blocks += [block for lesson in report.lessons for block in lesson.evidence]
    shown = {report.summary.figure, *(block.figure for block in blocks if isinstance(block, FigureRef))}
    others = tuple(FigureRef(figure=figure.id) for figure in report.figures if figure.id not in shown)
    if others and place == "results":
        found.append(Section(id="further-figures", title="Further figures", blocks=others))
    return found


def figure(report: Report, id: str | None) -> Figure | None:
    """Return a figure, or None: a run with `--only` may lack one that a lesson mentions."""
    return next((figure for figure in report.figures if figure.id == id), None)


def frame_name(figure: Figure, index: int) -> str:
    """Name a position of the slider, as in `d = 100`."""
    label = figure.frames[index].label
    return f"{figure.slider} = {label}" if figure.slider and label and "=" not in label else label


def still_title(figure: Figure) -> str:
    """Return the title of a figure that has no slider, naming the frame that it shows."""
    frame = frame_name(figure, figure.rest) if len(figure.frames) > 1 else ""
    return figure.title.rstrip(".") + (f" ({frame})." if frame else ".")


def figure_path(figure: Figure, suffix: str) -> str:
    return f"figures/figure-{slug(figure.id)}.{suffix}"


def numeric_columns(table: Table) -> list[bool]:
    """Say of each column whether it holds mostly numbers, which are aligned on the right."""
    columns = [[row[i] for row in table.rows if row[i]] for i in range(len(table.header))]
    return [2 * sum(map(is_numeric, cells)) > len(cells) for cells in columns]


def is_numeric(cell: str) -> bool:
    return bool(_NUMERIC.fullmatch(cell.strip("$*")))


def input_lines(report: Report) -> list[str]:
    """Return the input as the lines of a YAML problem file."""
    return [printable(f"{_yaml(key)}: {_yaml(value)}") for key, value in report.input.items()]


def versions(report: Report) -> str:
    return ", ".join(f"{name} {version}" for name, version in report.versions.items())


def coordinate(value: str) -> str:
    """Write a long round integer with an exponent, exactly."""
    round_number = re.fullmatch(r"([1-9])([0-9]{0,3}?)0{6,}", value)
    if not round_number:
        return value
    return f"{round_number[1]}.{round_number[2]}".rstrip(".") + f"e{len(value) - 1}"


def quantity_name(quantity: Quantity) -> str:
    """Name a row, as in `tv(d = 1e20)`."""
    at = ", ".join(f"{name} = {coordinate(value)}" for name, value in quantity.at.items())
    return f"{quantity.id}({at})" if at else quantity.id


def needs_bounds(quantity: Quantity) -> bool:
    """Whether the value alone would mislead. Every digit of any other value is right."""
    return quantity.basis == "simulated" or (
        quantity.value in (None, "0") and quantity.lower != quantity.upper
    )


def quantity_tables(report: Report, brief: bool = False) -> Iterator[tuple[str, Table]]:
    """Yield each quantity's id and the table of all its rows, without the columns that would be empty.

    A `brief` table, for paper, gives bounds only where they are needed.
    """
    groups: dict[str, list[Quantity]] = {}
    for quantity in report.quantities:
        hidden = {"lower": None, "upper": None} if brief and not needs_bounds(quantity) else {}
        groups.setdefault(quantity.id, []).append(quantity.model_copy(update=hidden))
    for id, rows in groups.items():
        names = dict.fromkeys(name for row in rows for name in row.at)
        columns = [(name, [coordinate(row.at.get(name, "")) for row in rows]) for name in names]
        for field in ("value", "lower", "upper", "basis", "route", "formula", "reason"):
            columns.append((field, [getattr(row, field) or "" for row in rows]))
        header, cells = zip(*(column for column in columns if any(column[1])), strict=True)
        yield id, literal_table(header, zip(*cells, strict=True), f"`{literal(id) or ' '}`", f"quantity-{id}")


def literal_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], caption: str = "", id: str = ""
) -> Table:
    """Return a table whose header and cells are plain text."""
    cells = tuple(tuple(map(literal, row)) for row in rows)
    return Table(id=id, caption=caption, header=tuple(map(literal, header)), rows=cells)


def _yaml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_yaml(key)}: {_yaml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    word = isinstance(value, str) and re.fullmatch(r"(?!(?i:true|false|null)$)[A-Za-z][\w-]*", value)
    return str(value) if word else json.dumps(value, ensure_ascii=False)
