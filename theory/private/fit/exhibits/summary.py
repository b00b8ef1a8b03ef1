"""The first screen of a problem of fit: how many users, by which method, and what they cannot see."""

from collections.abc import Iterator, Sequence

from numerics.private.fit.bins import Bins
from numerics.private.fit.planning import Plan
from reports.record import Claim, KeyNumber, Summary, Table
from theory.claims.numbers import observed
from theory.distributions import Density
from theory.kernel.absence import Missing
from theory.private.fit.phrases import covered, over_the_coins, region
from theory.private.fit.plans import default_lipschitz
from theory.private.fit.study import Run, Sample, Study
from theory.private.rates.derivation import Rate
from theory.private.rates.rate_notation import NAMES
from theory.private.wording import describe, distrust, having
from theory.typeset import count, plain, tex


def read_as(study: Study) -> str:
    problem = study.problem
    text = (
        f"p0 = {describe(problem.p0)}; alpha = {plain(problem.alpha)}, delta = {study.goal.delta:g} in "
        f"L{problem.norm}, level {study.goal.level:g}, power {study.goal.power:g}"
    )
    if problem.edges:
        text += f", with delta measured on the {len(problem.edges) - 1:,} bins between the given edges"
    if isinstance(study.layout, Bins) and isinstance(problem.p0, Density):
        text += f", smoothness {plain(problem.smoothness)}, lipschitz {study.layout.lipschitz:g}"
        if problem.lipschitz is None:
            text += f" ({default_lipschitz(problem.p0, problem.smoothness)[1]})"
    return text


def summary(study: Study, claims: Sequence[Claim]) -> Summary:
    best, problem = study.best(), study.problem
    return Summary(
        read_as=read_as(study),
        formula=rf"H_0: p = p_0 \quad \text{{against}} \quad \|p - p_0\|_{problem.norm} \ge "
        f"{tex(problem.delta)}",
        sentence=_sentence(study, claims),
        numbers=(*(_plan_numbers(study, best) if best else ()), *_exponents(study))[:4],
        answers=tuple(_answers(study, best)) if best else _caveats(study),
        tables=(_users(study),) if len(study.plans) > 1 else (),
        figure="power-curves" if best else None,
    )


def _sentence(study: Study, claims: Sequence[Claim]) -> str:
    # A plan does not rest on the rates.
    warning = distrust([claim for claim in claims if not claim.id.startswith("rate")])
    return warning or f"{_finding(study)} {_standing(claims)}"


def _finding(study: Study) -> str:
    if study.symbolic:
        names = ", ".join(sorted(map(str, study.problem.p0.parameters)))
        return (
            f"With {names} symbolic only the rates are derived: privacy, level, power and users need numbers."
        )
    if best := study.best():
        return (
            f"Plan for {count(best.users)} users, by {best.method}, to detect a distance of "
            f"{study.goal.delta:g} with power {study.goal.power:g}."
        )
    missing = next(plan for plan in study.outcomes.values() if isinstance(plan, Missing))
    return f"There is no plan. {missing.reason}"


def _standing(claims: Sequence[Claim]) -> str:
    named = ((verdict, having(claims, verdict)) for verdict in ("contradicted", "undecided"))
    open_claims = " ".join(f"{verdict.capitalize()}: {ids}." for verdict, ids in named if ids)
    return open_claims or "Every claim that applies is proved or confirmed."


def _plan_numbers(study: Study, best: Plan) -> Iterator[KeyNumber]:
    yield KeyNumber(label="Users", value=count(best.users), note=best.method)
    if (single := study.best(rounds=1)) and single is not best:
        yield KeyNumber(label="Users in one round", value=count(single.users), note=single.method)
    if isinstance(run := study.runs[best.method], Run):
        yield KeyNumber(label="Least power", value=observed(run.power).split()[0], note="simulated")
    yield KeyNumber(label="Blind spot", value=f"{best.cells.blind_spot:.3g}", note=f"B is {region(best)}")


def _exponents(study: Study) -> Iterator[KeyNumber]:
    for setting, name in NAMES.items():
        if isinstance(rate := study.derivation.rate(setting, study.problem.norm), Rate):
            yield KeyNumber(
                label=f"Exponent, {name}", value=plain(rate.exponent), note="of the separation in n"
            )


def _users(study: Study) -> Table:
    ranked = sorted(study.plans, key=lambda plan: plan.users)
    return Table(
        id="users-by-method",
        caption="The users that each method needs for this power.",
        header=("Method", "Users"),
        rows=tuple((plan.method, count(plan.users)) for plan in ranked),
    )


def _caveats(study: Study) -> tuple[str, ...]:
    rate = study.derivation.rate("noninteractive", study.problem.norm)
    return (rate.caveat,) if isinstance(rate, Rate) and rate.caveat else ()


def _answers(study: Study, best: Plan) -> Iterator[str]:
    if len(study.plans) > 1:
        ranked = sorted(study.plans, key=lambda plan: plan.users)
        single = study.best(rounds=1)
        other = (
            f", or {single.method} if there can be only one round" if single and single is not best else ""
        )
        unsafe = " Laplace noise is not safe for real answers." * ranked[0].method.endswith("laplace")
        yield f"Pick {best.method}{other}.{unsafe}"
    yield from map(_with_sample, study.samples[:3])
    if best.cells.blind_spot:
        yield f"At any n, a change of up to {best.cells.blind_spot:.3g} can hide outside {region(best)}."
    rougher = " A rougher change can hide inside the bins." * isinstance(study.layout, Bins)
    unseen = " A change within a bin, or outside them all, can hide." * bool(study.problem.edges)
    coins = over_the_coins(best, study.best(rounds=1))
    yield f"The power holds against {covered(study)}.{rougher}{unseen}{coins}"
    if best.method.endswith("laplace"):
        yield "Laplace noise is private only in exact arithmetic: use another method for real answers."


def _with_sample(sample: Sample) -> str:
    power = f"the least power is {observed(sample.run.power)}, and " if isinstance(sample.run, Run) else ""
    if isinstance(sample.finest, Missing):
        return (
            f"With n = {count(sample.users)}, {power}no distance was found at which it has the target power."
        )
    return (
        f"With n = {count(sample.users)}, {power}a distance of about {sample.finest.goal.delta:.2g} is "
        f"detected, on {region(sample.finest)}."
    )
