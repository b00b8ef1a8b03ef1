"""The tables of a `private-fit` report: those that a survey is planned from, and those of the lessons."""

from collections.abc import Iterator, Mapping, Sequence

from numerics.private.fit.ladders import Rung
from numerics.private.fit.planning import Plan
from numerics.private.fit.simulation import Rejections
from reports.prose import literal
from reports.record import Block, Paragraph, Section, Table
from theory.claims.findings import Exhibit
from theory.claims.numbers import observed
from theory.kernel.absence import Missing
from theory.private.fit.phrases import covered, over_the_coins, region
from theory.private.fit.study import FEW_USERS, FEW_USERS_LEVEL, Run, Sample, Study
from theory.typeset import count


def exhibit(study: Study) -> Exhibit:
    best = study.best()
    if best is None:
        return Exhibit()
    sections = [Section(id="users", title="How many users", blocks=tuple(_users(study)))]
    if study.samples:
        sections.append(Section(id="given-users", title="With your n", blocks=tuple(_samples(study, best))))
    return Exhibit(tuple(sections))


def _users(study: Study) -> Iterator[Block]:
    def cells(method: str, plan: Plan | Missing) -> tuple[str, ...]:
        if isinstance(plan, Missing):
            return method, "—", literal(plan.reason), "—", "—"
        run = study.runs[method]
        users = f"**{count(plan.users)}**" if plan is study.best() else count(plan.users)
        power = observed(run.power) if isinstance(run, Run) else "—"
        return method, users, region(plan), f"{plan.cells.blind_spot:.3g}", power

    yield Table(
        id="users",
        caption=f"The users, over all rounds, for power {study.goal.power:g} at level {study.goal.level:g} "
        f"against {covered(study)}.{over_the_coins(*study.plans)} Intervals are 99%.",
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
        power = observed(sample.run.power) if isinstance(sample.run, Run) else "—"
        size = observed(sample.run.size) if isinstance(sample.run, Run) else "—"
        if isinstance(sample.finest, Missing):
            return count(sample.users), size, power, "not found", "—"
        return count(sample.users), size, power, f"{sample.finest.goal.delta:.2g}", region(sample.finest)

    given = len(set(study.problem.n))
    some = f" These are {len(study.samples)} of your {given} values." if given > len(study.samples) else ""
    yield Table(
        id="your-sample-sizes",
        caption=rf"`{best.method}` with your $n$: simulated at $\delta = {study.goal.delta:g}$, and the "
        f"least distance that it detects with power {study.goal.power:g}, approximately.{some}",
        header=("$n$", "Rejects $p_0$", "Least power", "Detects", "$B$ chosen for this $n$"),
        rows=tuple(map(cells, study.samples)),
    )


def privacy_levels(sent: Mapping[str, Sequence[str]], levels: Mapping[str, str]) -> Table:
    return Table(
        caption="The privacy level of each method, from its channel's own parameters. These are rounded "
        "towards privacy. In a two-round method nobody answers twice, so the level is the larger of the two "
        "rounds'.",
        header=("Method", "What one user sends", "Level"),
        rows=tuple(
            (method, ", or ".join(title[0].lower() + title[1:] for title in titles), levels[method])
            for method, titles in sent.items()
        ),
    )


def sizes(
    study: Study, planned: Mapping[str, Rejections | Missing], few: Mapping[str, Rejections | Missing]
) -> Table:
    return Table(
        caption=f"How often each test rejected a true $p_0$, with 99% intervals: at level "
        f"{study.goal.level:g} with the planned users, and at {FEW_USERS_LEVEL} with {FEW_USERS}.",
        header=("Method", "Planned users", "Rejected", f"Rejected, with {FEW_USERS} users"),
        rows=tuple(
            (plan.method, count(plan.users), observed(planned[plan.method]), observed(few[plan.method]))
            for plan in study.plans
        ),
    )


def powers(runs: Sequence[Run]) -> Table:
    def cells(run: Run, rank: int, rate: Rejections) -> tuple[str, ...]:
        alternative = f"rival {rank}" if rank else "least favourable"
        return run.plan.method, count(run.plan.users), alternative, count(rate.trials), observed(rate)

    return Table(
        caption="Simulated power, with 99% intervals, at each method's least favourable alternative and at "
        "the closest rivals of another shape.",
        header=("Method", "Users", "Alternative", "Surveys", "Power"),
        rows=tuple(cells(run, rank, rate) for run in runs for rank, rate in enumerate(run.powers)),
    )


def ladder(rungs: Sequence[Rung], caption: str) -> Table:
    return Table(
        caption=f"{caption} Powers have 99% intervals.",
        header=(r"$\delta$", "$B$", "Users by formula", "Power at 2/3", "Power at 3/2", "Measured users"),
        rows=tuple(
            (
                f"{rung.plan.goal.delta:.3g}",
                region(rung.plan),
                count(rung.plan.users),
                observed(rung.fewer),
                observed(rung.more),
                count(round(float(f"{rung.users:.2g}"))),
            )
            for rung in rungs
        ),
    )
