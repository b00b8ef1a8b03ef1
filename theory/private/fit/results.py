"""The sections that a survey is planned from: the users for each method, the cells, and the file's own n."""

from collections.abc import Iterator

import numpy as np

from numerics.private.fit.cells import Alternative, Cells
from numerics.private.fit.planning import Plan
from reports.prose import literal
from reports.record import Axis, Block, Figure, FigureRef, Frame, Layer, Paragraph, Quantity, Section, Table
from theory.claims import Exhibit
from theory.enclosure import Missing
from theory.private.fit.evidence import region, shown
from theory.private.fit.study import Run, Sample, Study
from theory.rows import count, row

_MOST_LABELS = 12
_MOST_POINTS = 200


def users_rows(study: Study) -> Iterator[Quantity]:
    for method, plan in study.outcomes.items():
        if isinstance(plan, Missing):
            yield row("users", Missing(f"There is no plan. {plan.reason}"), {"method": method})
            continue
        note = f"B is {region(plan)}, and the blind spot is {plan.cells.blind_spot:.3g}."
        route = "pilot simulation" if plan.piloted else "power formula"
        yield row("users", plan.users, {"method": method}, basis="computed", route=route, reason=note)


def exhibit(study: Study) -> Exhibit:
    best = study.best()
    if best is None:
        return Exhibit()
    figure = _figure(best)
    sections = [
        Section(id="users", title="How many users", blocks=tuple(_users(study))),
        Section(
            id="cells",
            title="The cells and the alternatives",
            blocks=(*_cells(best), FigureRef(figure=figure.id)),
        ),
    ]
    if study.samples:
        sections.insert(
            1, Section(id="given-users", title="With your n", blocks=tuple(_samples(study, best)))
        )
    return Exhibit(tuple(sections), (figure,))


def _users(study: Study) -> Iterator[Block]:
    def cells(method: str, plan: Plan | Missing) -> tuple[str, ...]:
        if isinstance(plan, Missing):
            return method, "—", literal(plan.reason), "—", "—"
        run = study.runs[method]
        users = f"**{count(plan.users)}**" if plan is study.best() else count(plan.users)
        power = f"{shown(run.power)} at {run.hardest}" if isinstance(run, Run) else "—"
        return method, users, region(plan), f"{plan.cells.blind_spot:.3g}", power

    yield Table(
        caption=f"The users, over all rounds, for power {study.goal.power:g} at level {study.goal.level:g} "
        "against every named alternative. Others at the same distance may be harder. Intervals are 99%.",
        header=("Method", "Users", "$B$", "Blind spot", "Least simulated power"),
        rows=tuple(cells(method, plan) for method, plan in study.outcomes.items()),
    )
    yield Paragraph(
        text="Users report on the cells of a set $B$, and on one more cell for everything else. The **blind "
        "spot** is the largest distance from $p_0$ that a change within that last cell can reach: no number "
        "of users reveals it. The methods are defined under “The tests”. The two with Laplace noise are "
        "private only in exact arithmetic."
    )


def _samples(study: Study, best: Plan) -> Iterator[Block]:
    def cells(sample: Sample) -> tuple[str, ...]:
        power = shown(sample.run.power) if isinstance(sample.run, Run) else "—"
        size = shown(sample.run.size) if isinstance(sample.run, Run) else "—"
        if isinstance(sample.finest, Missing):
            return count(sample.users), size, power, "none", "—"
        return count(sample.users), size, power, f"{sample.finest.goal.delta:.2g}", region(sample.finest)

    given = len(set(study.problem.n))
    some = f" These are {len(study.samples)} of your {given} values." if given > len(study.samples) else ""
    yield Table(
        caption=rf"`{best.method}` with your $n$: simulated at $\delta = {study.goal.delta:g}$, and the "
        f"least distance that it detects with power {study.goal.power:g}, approximately.{some}",
        header=("$n$", "Rejects $p_0$", "Least power", "Detects", "$B$ chosen for this $n$"),
        rows=tuple(map(cells, study.samples)),
    )


def _cells(plan: Plan) -> Iterator[Block]:
    cells = plan.cells
    labels = ", ".join(map(literal, cells.labels[:_MOST_LABELS])) + (
        ", …" * (len(cells.labels) > _MOST_LABELS)
    )
    outside = f"The mass outside it is {cells.tail_mass:.3g}." if cells.tail else "Nothing lies outside it."
    yield Paragraph(
        text=f"For `{plan.method}`, $B$ is {region(plan)}{f': {labels}' if labels else ''}. {outside} It was "
        "chosen from $p_0$ alone, before any data."
    )
    bounds = ""
    if cells.edges is not None:
        bounds = (
            " Those called bounds are changes in the bins that no smooth density need attain, and the plan "
            "is made against them. The others are densities, listed if they are smooth enough."
        )
    yield Table(
        caption=rf"The named alternatives that are feasible at distance $\delta$.{bounds}",
        header=("Name", "What changes", "$L_2$ length in the cells"),
        rows=tuple(
            (other.name, other.description, f"{np.linalg.norm(other.p - cells.p0):.3g}")
            for other in cells.alternatives
        ),
    )


def _figure(plan: Plan) -> Figure:
    cells, powers = plan.cells, plan.powers(plan.users)
    hardest_first = sorted(range(len(powers)), key=powers.__getitem__)[:5]
    binned = cells.edges is not None
    sampled = f" One cell in {-(-cells.size // _MOST_POINTS)} is drawn." if cells.size > _MOST_POINTS else ""
    return Figure(
        id="alternatives",
        title="p₀ and the alternatives, as the cells see them",
        caption=f"The cells of $B$ for `{plan.method}`, with the hardest alternative first.{sampled}",
        x=Axis(label="z" if binned else "category, largest first"),
        y=Axis(label="mean density in the bin" if binned else "probability"),
        frames=tuple(_frame(cells, cells.alternatives[index]) for index in hardest_first),
        slider="alternative",
    )


def _frame(cells: Cells, other: Alternative) -> Frame:
    drawn = slice(0, cells.size, -(-cells.size // _MOST_POINTS))
    if cells.edges is None:
        x, width = np.arange(1.0, cells.size + 1), 1.0
    else:
        x, width = (cells.edges[1:] + cells.edges[:-1]) / 2, cells.edges[1] - cells.edges[0]
    layers = (
        Layer(kind="bars", label="p₀", x=x[drawn], y=cells.p0[drawn] / width, colour=-1),
        Layer(kind="points", label="alternative", x=x[drawn], y=other.p[drawn] / width, colour=1),
    )
    return Frame(label=other.name, layers=layers)
