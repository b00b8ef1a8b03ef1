"""The section on the cells of a plan, and on its least favourable alternative."""

from collections.abc import Iterator

import numpy as np

from numerics.arrays import Bools
from numerics.private.fit.cells import Cells
from numerics.private.fit.planning import Plan
from reports.layers import GREY, dots
from reports.prose import literal
from reports.record import Axis, Block, Figure, FigureRef, Frame, Layer, Paragraph, Section, Table
from theory.claims.findings import Exhibit
from theory.claims.numbers import distinct_ends
from theory.private.fit.phrases import region
from theory.private.fit.study import Study

_MOST_ROWS = 30
"""So many rows fit on a page. The other cells are summed."""
_MOST_POINTS = 200
"""More bars would be thinner than a few pixels."""


def exhibit(study: Study) -> Exhibit:
    best = study.best()
    if best is None:
        return Exhibit()
    figure = _figure([best, *(plan for plan in study.plans if plan is not best)])
    blocks = (*_described(best, bool(study.problem.edges)), _table(best), FigureRef(figure=figure.id))
    section = Section(id="cells", title="The cells and the least favourable alternative", blocks=blocks)
    return Exhibit((section,), (figure,))


def _described(plan: Plan, given_edges: bool) -> Iterator[Block]:
    cells = plan.cells
    outside = f"The mass outside it is {cells.tail_mass:.3g}." if cells.tail else "Nothing lies outside it."
    yield Paragraph(
        text=f"For `{plan.method}`, $B$ is {region(plan)}. {outside} "
        + (
            r"The edges are the file's, and $\delta$ is a distance between the masses of these cells."
            if given_edges
            else "It was chosen from $p_0$ alone, before any data."
        )
    )
    if cells.edges is None or given_edges:
        piled = " All of its mass outside $B$ lies on the rarest value, where it is farthest from $p_0$."
        yield Paragraph(
            text=r"The **least favourable alternative** is the distribution at distance $\delta$ against "
            "which the test has the least power. It was found by numerical optimisation over all of them, "
            f"and the users are planned for it.{piled * (cells.tail and not given_edges)}"
        )
        return
    yield Paragraph(
        text="A binned test cannot see inside a bin, so a rough enough density at any distance escapes it. "
        "A change that is as smooth as `smoothness` and `lipschitz` say can hide a distance of at most "
        f"{cells.distance.of(np.zeros_like(cells.p0)):.3g} inside the bins and outside $B$. The **least "
        "favourable alternative** is the change in the bins that makes up the rest of the distance and "
        "leaves the test the least power. It was found by numerical optimisation over all such changes, and "
        "the users are planned for it. No smooth density need attain it, so the plan errs on the safe side."
    )


def _table(plan: Plan) -> Table:
    cells, p = plan.cells, plan.least_favourable
    index = np.arange(len(p))
    listed = np.sort(np.argsort(-cells.p0[: cells.size], kind="stable")[:_MOST_ROWS])
    others = (index < cells.size) & ~np.isin(index, listed)
    groups: list[tuple[str, Bools]] = [(_name(cells, cell), index == cell) for cell in listed]
    for verb, moved in (("gain", p > cells.p0), ("lose or stay", p <= cells.p0)):
        groups.append((f"Other cells that {verb} ({np.sum(others & moved):,})", others & moved))
    groups.append(("Outside $B$", index == cells.size))
    return Table(
        id="least-favourable",
        caption=f"The least favourable alternative for `{plan.method}`.",
        header=("Cell", "$p_0$", "$p$", "Change"),
        rows=tuple(
            (name, f"{cells.p0[its].sum():.4g}", f"{p[its].sum():.4g}", f"{(p - cells.p0)[its].sum():+.3g}")
            for name, its in groups
            if its.any()
        ),
    )


def _name(cells: Cells, cell: int) -> str:
    if cells.edges is None:
        return literal(cells.labels[cell])
    return " to ".join(distinct_ends(cells.edges[cell], cells.edges[cell + 1], 2))


def _figure(plans: list[Plan]) -> Figure:
    binned = plans[0].cells.edges is not None
    sampled = f" At most {_MOST_POINTS} are drawn, evenly spaced." * any(
        plan.cells.size > _MOST_POINTS for plan in plans
    )
    return Figure(
        id="alternatives",
        title="p₀ and the least favourable alternative, as the cells see them",
        caption=f"The cells of $B$ for each method.{sampled}",
        x=Axis(label="z" if binned else "category, largest first"),
        y=Axis(label="mean density in the bin" if binned else "probability"),
        frames=tuple(map(_frame, plans)),
        slider="method",
    )


def _frame(plan: Plan) -> Frame:
    cells, p = plan.cells, plan.least_favourable
    drawn = slice(0, cells.size, -(-cells.size // _MOST_POINTS))
    if cells.edges is None:
        x, width = np.arange(1.0, cells.size + 1), np.ones(cells.size)
    else:
        x, width = (cells.edges[1:] + cells.edges[:-1]) / 2, np.diff(cells.edges)
    layers = (
        Layer(kind="bars", label="p₀", x=x[drawn], y=cells.p0[drawn] / width[drawn], colour=GREY),
        dots("least favourable", x[drawn], p[drawn] / width[drawn], colour=1),
    )
    named = cells.edges is None and cells.size <= _MOST_POINTS
    return Frame(label=plan.method, layers=layers, categories=cells.labels if named else ())
