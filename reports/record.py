"""The `Report`: everything that a rendering needs, and the content of report.json.

A field's type says how it is read. `str` is plain text, shown as it stands; `Prose` is the markup of
`reports.prose`; `Tex` is a LaTeX formula without delimiters.
"""

import math
import re
from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeAlias

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    field_validator,
    model_validator,
)

Prose: TypeAlias = str
Tex: TypeAlias = str
Verdict: TypeAlias = Literal["proved", "refuted", "confirmed", "contradicted", "undecided", "not-applicable"]
Basis: TypeAlias = Literal["exact", "enclosed", "computed", "simulated"]
ONLY = r""" --only ([\w@%+=:,./-]+|'([^']|'"'"')*')$"""
"""How the command of a partial run ends. The names of a user's own claims may need a shell's quotes."""


def _plottable(values: Iterable[float | None]) -> tuple[float | None, ...]:
    """Keep the digits that a plot can show. What is not finite becomes a gap, which JSON can hold."""
    try:
        series = [None if v is None or not math.isfinite(v) else float(v) for v in values]
    except (TypeError, OverflowError):
        raise ValueError("plotted data must be a list of numbers") from None
    finite = [v for v in series if v is not None]
    # A narrow mode far from the origin needs them all.
    crowded = finite and max(finite) - min(finite) < 1e-4 * abs(finite[0])
    return tuple(v if v is None or crowded else float(f"{v:.9g}") for v in series)


if TYPE_CHECKING:
    # Any iterable of numbers goes in, arrays too; a tuple comes out.
    Series: TypeAlias = Any
else:
    Series = Annotated[tuple[float | None, ...], BeforeValidator(_plottable)]


class Record(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", validate_by_name=True, serialize_by_alias=True, defer_build=True
    )


class Claim(Record):
    """The verdict on one statement, with the constants or the counterexample as witness."""

    id: str
    verdict: Verdict
    reason: str
    witness: dict[str, str] = {}


class Quantity(Record):
    """One number, reached by one route. `basis` says what `lower` and `upper` mean.

    Numbers are decimal strings. A quantity that does not exist or was out of reach has no value, and a
    `reason`. `formula` is SymPy's text.
    """

    id: str
    at: dict[str, str] = {}
    basis: Basis
    route: str | None = None
    value: str | None = None
    lower: str | None = None
    upper: str | None = None
    formula: str | None = None
    reason: str | None = None


class Check(Record):
    """What was run on one step of a proof. `passed` is None if nothing was run, or it was inconclusive.

    A cited step is not checked as a whole: its `passed` is that of a spot check.
    """

    kind: Literal["identity", "inequality", "enclosure", "computation", "simulation", "cited"]
    passed: bool | None
    detail: Prose


class Step(Record):
    """One step of a proof: in general, for this family, and checked. `uses` names the claims it rests on.

    A step whose `role` is `check` is no part of the argument: it holds the claim to this run's numbers.
    """

    title: str
    role: Literal["proof", "check"] = "proof"
    text: Prose
    general: Tex | None = None
    specific: Tex | None = None
    uses: tuple[str, ...] = ()
    check: Check


class Paragraph(Record):
    kind: Literal["paragraph"] = "paragraph"
    text: Prose


class Equation(Record):
    kind: Literal["equation"] = "equation"
    tex: Tex


class Table(Record):
    """`id` names the table's file and label in LaTeX. Without one it is named after its section or lesson."""

    kind: Literal["table"] = "table"
    id: str = ""
    caption: Prose
    header: tuple[Prose, ...]
    rows: tuple[tuple[Prose, ...], ...]

    @model_validator(mode="after")
    def _rectangular(self) -> Self:
        if not self.header or any(len(row) != len(self.header) for row in self.rows):
            raise ValueError("a table needs a header, and a cell under each heading in every row")
        return self


class FigureRef(Record):
    kind: Literal["figure"] = "figure"
    figure: str


Block: TypeAlias = Annotated[Paragraph | Equation | Table | FigureRef, Field(discriminator="kind")]


class Term(Record):
    """The definition of some `symbols`, or of a word if there are none. `name` is how the text calls it."""

    name: str
    symbols: tuple[Tex, ...] = ()
    meaning: Prose


class Exercise(Record):
    """A question about this problem, and the answer that the run computed."""

    question: Prose
    answer: Prose


class Lesson(Record):
    """How one claim is proved.

    `terms` are the symbols and words of this lesson alone. `evidence` is what this run found, with the
    figure. `failure` gives a distribution for which a step fails. `hypotheses` are the claims that the
    statement assumes, whether or not a step uses them.
    """

    claim: str
    title: str
    statement: Prose
    idea: Prose
    steps: tuple[Step, ...]
    evidence: tuple[Block, ...] = ()
    failure: Prose | None = None
    terms: tuple[Term, ...] = ()
    exercises: tuple[Exercise, ...] = ()
    hypotheses: tuple[str, ...] = ()


class Premise(Record):
    """A claim that was not asked for, but that a lesson rests on. A handout states it, with its verdict."""

    claim: Claim
    lesson: Lesson


class Section(Record):
    """A part outside the lessons. The `opening` states the problem, then come `results`, and `notes` last."""

    id: str
    title: str
    place: Literal["opening", "results", "notes"] = "results"
    blocks: tuple[Block, ...]


class Layer(Record):
    """One set of marks, in the legend if it has a label. Layers with one `colour` belong together.

    `line`, `points` and `bars` take x and y, and `points` may add `lower` and `upper` as error bars; `band`
    takes x, lower and upper; `hline` takes y and `vline` x; `heatmap` takes x, y and grid[row of y][x].
    """

    kind: Literal["line", "points", "bars", "band", "hline", "vline", "heatmap"]
    label: str = ""
    x: Series = ()
    y: Series = ()
    lower: Series = ()
    upper: Series = ()
    grid: tuple[Series, ...] = ()
    colour: int = Field(default=0, description="An index into the palette; -1 is the neutral grey.")
    dashed: bool = False

    @model_validator(mode="after")
    def _matching(self) -> Self:
        if self.kind == "heatmap":
            matching = [len(row) for row in self.grid] == [len(self.x)] * len(self.y)
        elif self.kind == "band" or self.lower or self.upper:
            matching = len(self.x) == len(self.lower) == len(self.upper)
        else:
            matching = True
        if not matching or (self.kind in ("line", "points", "bars") and len(self.x) != len(self.y)):
            raise ValueError(f"the series of a {self.kind} layer differ in length")
        return self


class Frame(Record):
    """One position of a figure's slider. `categories` names the places 1, 2, ... of the x axis."""

    label: str = ""
    layers: tuple[Layer, ...]
    categories: tuple[str, ...] = ()


class Axis(Record):
    label: str
    log: bool = False
    limits: tuple[float, float] | None = None

    @field_validator("limits")
    @classmethod
    def _finite(cls, limits: tuple[float, float] | None) -> tuple[float, float] | None:
        return limits if limits and all(map(math.isfinite, limits)) else None


class Figure(Record):
    """Plotted data. Several frames make a slider, named `slider`; frame `rest` makes the point alone."""

    id: str
    title: str
    caption: Prose
    x: Axis
    y: Axis
    frames: tuple[Frame, ...]
    slider: str = ""
    rest: int = 0

    @model_validator(mode="after")
    def _rests_on_a_frame(self) -> Self:
        if not -len(self.frames) <= self.rest < len(self.frames):
            raise ValueError("a figure's `rest` must be one of its frames")
        return self


class KeyNumber(Record):
    label: str
    value: str
    note: str = ""


class Summary(Record):
    """The first screen, of the terminal and of the page.

    `read_as` echoes the input as it was understood and `formula` typesets it. `answers` holds a few lines
    that a user plans with, and cautions; `tables` holds those that take a row each.
    """

    read_as: str
    formula: Tex | None = None
    sentence: str
    numbers: tuple[KeyNumber, ...] = ()
    answers: tuple[str, ...] = ()
    tables: tuple[Table, ...] = ()
    figure: str | None = None


class Report(Record):
    """The record of one run. `input` is a whole problem file, and `command` reproduces the run.

    `glossary` defines the symbols and words that the lessons share. The report of a sweep compares its
    `points`, each of which is a whole report.
    """

    schema_version: Literal[1] = Field(default=1, alias="schema")
    name: str
    problem: str
    input: dict[str, JsonValue]
    versions: dict[str, str]
    seed: str
    command: str
    summary: Summary
    claims: tuple[Claim, ...]
    quantities: tuple[Quantity, ...]
    glossary: tuple[Term, ...] = ()
    lessons: tuple[Lesson, ...] = ()
    premises: tuple[Premise, ...] = ()
    sections: tuple[Section, ...] = ()
    figures: tuple[Figure, ...] = ()
    points: tuple["Report", ...] = ()

    @property
    def exit_status(self) -> int:
        """1 if a claim is refuted or contradicted, else 3 if one is undecided, else 0."""
        verdicts = {claim.verdict for claim in self.claims}
        return 1 if verdicts & {"refuted", "contradicted"} else 3 if "undecided" in verdicts else 0

    @property
    def is_whole(self) -> bool:
        """False if the run was asked for only some claims or quantities."""
        return not re.search(ONLY, self.command)

    def __repr__(self) -> str:
        return f"<Report {self.name!r}: {self.summary.sentence}>"

    def _repr_html_(self) -> str:
        # Renderers import the record, so the record finds them by name, as `reports.formats` does.
        return str(import_module("reports.html.notebook").summary_html(self))

    def claim(self, id: str) -> Claim:
        """Return the claim with this id."""
        for claim in self.claims:
            if claim.id == id:
                return claim
        raise KeyError(f"no claim {id!r} in this report")

    def quantity(self, id: str, *, route: str | None = None, **at: object) -> Quantity:
        """Return the best-founded row of a quantity, as in `report.quantity("tv", d=100)`."""
        wanted = {name: str(value) for name, value in at.items()}
        rows = [q for q in self.quantities if q.id == id and q.at == wanted and route in (None, q.route)]
        if not rows:
            raise KeyError(f"no quantity {id!r} at {wanted} in this report")
        order = ("exact", "enclosed", "computed", "simulated")
        return min(rows, key=lambda row: (row.value is None, order.index(row.basis)))
