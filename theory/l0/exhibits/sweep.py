"""The page that compares the points of a sweep."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import mpmath
from sympy import Expr, Symbol

from reports.layers import dots, line
from reports.outline import literal_table
from reports.prose import literal
from reports.record import (
    Axis,
    Claim,
    Figure,
    FigureRef,
    Frame,
    Quantity,
    Report,
    Section,
    Summary,
    Table,
    Tex,
)
from theory.claims.numbers import cell, decimal
from theory.inputs.problems.kinds import Sweep
from theory.kernel.absence import NotReached
from theory.kernel.enclosure import Enclosure
from theory.l0.exhibits.opening import exponent_of
from theory.own_claims.finding import over_a_sweep, sentence
from theory.typeset import MOST_NAMES, listed, on_support, plain, tex

COMPARED = {
    "fisher": "Fisher information I",
    "limit_error": "limit error",
    "critical_kappa": "critical budget κ*",
}
_GRAVEST_FIRST = ("contradicted", "refuted", "undecided", "not-applicable", "confirmed", "proved")
_COORDINATES = ("d", "k", "kappa", "classifier", "budget", "order", "side")


def compare(sweep: Sweep, points: Sequence[Report]) -> dict[str, Any]:
    """Return the fields of the sweep's own report. Each claim has its gravest verdict at any point."""
    settings = [values for values, _ in sweep.points]
    names = [", ".join(f"{name} = {plain(value)}" for name, value in values.items()) for values in settings]
    ids = dict.fromkeys(claim.id for point in points for claim in point.claims)
    figures = tuple(figure for id in COMPARED if (figure := _figure(id, settings, points)))
    rows = [
        (name, *(cell(_result(point, id)) for id in COMPARED))
        for name, point in zip(names, points, strict=True)
    ]
    table = Table(
        caption=r"The constants at each point. From $k = \kappa^*\sqrt{d}$ on, no classifier beats a coin.",
        header=("point", *COMPARED.values(), "verdict"),
        rows=tuple(
            (*map(literal, row), literal(point.summary.sentence))
            for row, point in zip(rows, points, strict=True)
        ),
    )
    own, named = {claim.name for claim in sweep.claims}, dict(zip(names, points, strict=True))
    claims = tuple((over_a_sweep if id in own else _claim)(id, named) for id in ids)
    users = [claim for claim in claims if claim.id in own]
    sentences = {point.summary.sentence for point in points}
    return {
        "summary": Summary(
            read_as=_read_as(sweep, points),
            formula=exponent_of(sweep.family, _ranges(sweep)) if sweep.family else None,
            sentence=f"At every point: {sentences.pop()}"
            if len(sentences) == 1
            else f"The verdicts vary by point. {sentence(users) if users else ''}".strip(),
            tables=(literal_table(("point", *COMPARED.values()), rows, id="constants"),),
        ),
        "claims": claims,
        "quantities": tuple(
            _placed(row, values)
            for values, point in zip(settings, points, strict=True)
            for row in point.quantities
        ),
        "sections": (
            # Only the first paragraph of a point's opening is the same at all of them.
            *(s.model_copy(update={"blocks": s.blocks[:1]}) for s in points[0].sections if s.id == "problem"),
            Section(
                id="sweep",
                title="The points compared",
                blocks=(table, *(FigureRef(figure=f.id) for f in figures)),
            ),
        ),
        "figures": figures,
    }


def _axes(sweep: Sweep) -> dict[str, list[Expr]]:
    settings = [values for values, _ in sweep.points]
    return {name: list(dict.fromkeys(values[name] for values in settings)) for name in settings[0]}


def _ranges(sweep: Sweep) -> Iterator[Tex]:
    for name, values in _axes(sweep).items():
        shown = [tex(value) for value in values]
        shown = shown if len(shown) <= MOST_NAMES else [*shown[:2], r"\dots", shown[-1]]
        yield rf"{tex(Symbol(name))} \in \{{{', '.join(shown)}\}}"


def _read_as(sweep: Sweep, points: Sequence[Report]) -> str:
    if not sweep.family:
        return f"{len(points)} points, the first being {points[0].summary.read_as}"
    swept = "; ".join(f"{name} = {listed([*map(plain, values)])}" for name, values in _axes(sweep).items())
    psi = f"{plain(sweep.family.psi)}{on_support(*sweep.family.support)}"
    signals = {point.c for _, point in sweep.points}
    signal = f", c = {plain(signals.pop())}" if len(signals) == 1 else ""
    return f"psi(z) = {psi}{signal}, at {swept}"


def _claim(id: str, points: Mapping[str, Report]) -> Claim:
    claims = {name: claim for name, point in points.items() for claim in point.claims if claim.id == id}
    verdict = min((claim.verdict for claim in claims.values()), key=_GRAVEST_FIRST.index)
    where = [name for name, claim in claims.items() if claim.verdict == verdict]
    reason = "At every point." if len(where) == len(points) else f"At {'; '.join(where)}."
    return Claim(
        id=id, verdict=verdict, reason=reason, witness={name: claim.verdict for name, claim in claims.items()}
    )


def _placed(row: Quantity, values: Mapping[str, Expr]) -> Quantity:
    at = {
        f"parameter {name}" if name in _COORDINATES else name: decimal(value)
        for name, value in values.items()
    }
    return row.model_copy(update={"at": at | row.at})


def _result(point: Report, id: str) -> Enclosure | NotReached:
    """Read a quantity's bounds back from its first row that has a value."""
    for row in point.quantities:
        if row.id == id and row.lower and row.upper and row.value:
            with mpmath.workdps(30):
                return Enclosure(mpmath.mpf(row.lower), mpmath.mpf(row.upper))
    return NotReached("The point's report has no value for it.")


def _figure(id: str, settings: Sequence[Mapping[str, Expr]], points: Sequence[Report]) -> Figure | None:
    """Plot against the parameter with the most values, with a line for each combination of the others."""
    along = max(settings[0], key=lambda name: len({values[name] for values in settings}))
    lines: dict[str, list[tuple[float, float]]] = {}
    for values, point in zip(settings, points, strict=True):
        label = ", ".join(f"{name} = {plain(value)}" for name, value in values.items() if name != along)
        shown = (row.value for row in point.quantities if row.id == id and row.value)
        if math.isfinite(number := float(next(shown, math.nan))):
            lines.setdefault(label, []).append((float(values[along]), number))
    layers = []
    for colour, (label, pairs) in enumerate(lines.items()):
        x, y = zip(*sorted(pairs), strict=True)
        layers += [line(label, x, y, colour), dots(label, x, y, colour)]
    if not layers:
        return None
    return Figure(
        id=f"sweep-{id.replace('_', '-')}",
        title=f"The {COMPARED[id]}",
        caption="Dots are the points of the sweep; lines only join them.",
        x=Axis(label=along),
        y=Axis(label=COMPARED[id]),
        frames=(Frame(layers=tuple(layers)),),
    )
