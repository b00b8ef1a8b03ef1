"""The first screen of a `private-test` report."""

from collections.abc import Iterator, Sequence

from reports.record import Claim, KeyNumber, Summary
from theory.enclosure import Missing
from theory.private.descriptions import describe
from theory.private.simple import bounds
from theory.private.simple.checks import short
from theory.private.simple.quantities import breakdown
from theory.private.simple.separation import listed
from theory.private.simple.study import Study
from theory.private.simple.tables import users_text
from theory.rows import cell, count


def read_as(study: Study) -> str:
    problem = study.problem
    return (
        f"p0: {describe(problem.p0)}; p1: {describe(problem.p1)}; "
        f"alpha = {short(study, problem.alpha, 10)}, epsilon = {short(study, problem.epsilon, 10)}"
    )


def summary(study: Study, claims: Sequence[Claim]) -> Summary:
    if isinstance(study.pair, Missing):
        return Summary(read_as=read_as(study), sentence=study.pair.reason)
    return Summary(
        read_as=read_as(study),
        sentence=_sentence(study, claims),
        numbers=tuple(_numbers(study)),
        answers=tuple(_answers(study)),
        figure=None if isinstance(study.sources, Missing) else "pair",
    )


def _sentence(study: Study, claims: Sequence[Claim]) -> str:
    def having(*verdicts: str) -> str:
        return listed([claim.id for claim in claims if claim.verdict in verdicts], "and")

    if failed := having("refuted", "contradicted"):
        return f"Trust no plan in this report: it fails {failed}."
    users = study.users("both")
    if isinstance(users, Missing):
        return users.reason
    rest = "Both bounds on the risk hold."
    if undecided := having("undecided"):
        rest = f"This run could not decide {undecided}."
    elif outside := having("not-applicable"):
        rest = f"At this α the constant of {outside} does not apply; the tables' bounds do."
    return (
        f"The private test reaches a risk of {short(study, study.problem.risk)} at n = {users_text(users)}. "
        f"{rest}"
    )


def _numbers(study: Study) -> Iterator[KeyNumber]:
    target, users = study.problem.risk, study.users("both")
    yield KeyNumber(
        label="Total variation", value=short(study, study.separation.tv, 10), note="between p0 and p1"
    )
    yield KeyNumber(
        label="Users", value=users_text(users), note=f"the Scheffé test, for a risk of {short(study, target)}"
    )
    needed = bounds.users_needed(study.test, target)
    if isinstance(needed, int):
        yield KeyNumber(
            label="Any test needs", value=count(needed), note="at least, on any private mechanism"
        )
    yield KeyNumber(
        label="Breakdown point",
        value=short(study, breakdown(study), 6),
        note="the ε from which no n is enough",
    )


def _answers(study: Study) -> Iterator[str]:
    users, clean = study.users("both"), study.users("classical")
    if not isinstance(users, Missing):
        yield (
            f"Each user notes 1 if {study.separation.region.text}, and else 0, and sends that bit flipped "
            f"with probability 1/(1 + e^α) ≈ {short(study, study.test.flip)}. Reject p0 if more than "
            f"{study.test.best_cutoff(users.enough)} of the {users.enough} reports are 1."
        )
    elif study.test.possible is False and study.separation.tv != 0:
        yield (
            f"ε = {short(study, study.problem.epsilon)} is at or past the breakdown point. With no outliers, "
            f"n = {users_text(study.users('private'))} would do."
        )
    if not isinstance(clean, Missing):
        likelihood = bounds.likelihood_users(study.test, study.problem.risk)
        fewer = (
            f", and the likelihood ratio at most {cell(likelihood)}"
            if isinstance(likelihood, int) and likelihood < clean.least
            else ""
        )
        yield f"With neither privacy nor outliers the Scheffé test needs {users_text(clean)}{fewer}."
    if not study.separation.is_proved:
        yield (
            "The distances are computed with an error estimate, not enclosed, so the bounds are confirmed at "
            "best."
        )
