"""The first screen of a `private-test` report."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations

from reports.record import Claim, KeyNumber, Summary
from theory.claims.numbers import short
from theory.inputs.messages import quoted
from theory.kernel.absence import Missing
from theory.private.simple import bounds
from theory.private.simple.exhibits.tables import users_text
from theory.private.simple.quantities import breakdown
from theory.private.simple.study import REGIMES, Study
from theory.private.wording import MOST_LABELS, describe, distrust, having
from theory.typeset import count, listed


def read_as(study: Study) -> str:
    problem = study.problem
    return (
        f"p0: {describe(problem.p0)}; p1: {describe(problem.p1)}; "
        f"alpha = {short(problem.alpha, 10)}, epsilon = {short(problem.epsilon, 10)}"
    )


def summary(study: Study, claims: Sequence[Claim]) -> Summary:
    if isinstance(study.pair, Missing):
        return Summary(read_as=read_as(study), sentence=study.pair.reason)
    return Summary(
        read_as=read_as(study),
        sentence=_sentence(study, claims),
        numbers=tuple(_numbers(study)),
        answers=(*_unshared_labels(study), *_answers(study)),
        figure=None if isinstance(study.sources, Missing) else "pair",
    )


def _unshared_labels(study: Study) -> Iterator[str]:
    """Name the labels that one table lacks: a misspelt one looks like a perfect way to tell the two apart."""
    tables = {key: _written_labels(study.problem.given.get(key)) for key in ("p0", "p1")}
    if not all(tables.values()):
        return
    sentences = []
    for key, other in permutations(tables):
        if alone := [label for label in tables[key] if label not in tables[other]]:
            names = [*map(quoted, alone[:MOST_LABELS])]
            more = [f"{len(alone) - len(names):,} more"] * (len(alone) > len(names))
            sentences.append(f"Only {key} has {listed(names + more, 'and')}.")
    if sentences:
        yield f"{' '.join(sentences)} A label has weight 0 in a table that lacks it, so check the spelling."


def _written_labels(described: object) -> Mapping[str, object]:
    return described.get("table", {}) if isinstance(described, Mapping) else {}


def _sentence(study: Study, claims: Sequence[Claim]) -> str:
    if warning := distrust(claims):
        return warning
    users = study.best_users("both")
    if isinstance(users, Missing):
        return users.reason
    rest = "Both bounds on the risk hold."
    if undecided := having(claims, "undecided"):
        rest = f"This run could not decide {undecided}."
    elif outside := having(claims, "not-applicable"):
        rest = f"This α is outside the range of {outside}; the bounds in the tables hold for every α."
    return f"One private bit from each user reaches {study.target.text} at n = {users_text(users)}. {rest}"


def _numbers(study: Study) -> Iterator[KeyNumber]:
    for regime, words in REGIMES.items():
        users, needed = study.best_users(regime), study.needed(regime)
        note = f"any test ≥ {count(needed)}" if isinstance(needed, int) else needed.reason
        if not isinstance(scheffe := study.users(regime), Missing):
            note = f"Scheffé {users_text(scheffe)}; {note}"
        yield KeyNumber(label=f"Least n, {words}", value=users_text(users), note=note)


def _answers(study: Study) -> Iterator[str]:
    best, clean = study.best("both"), study.best_users("classical")
    if not isinstance(best, Missing):
        first, second = (short(error, 3) for error in best.errors)
        yield (
            f"{best.rule} Each bit is sent flipped with probability 1/(1 + e^α) ≈ {short(study.test.flip)}. "
            f"The type I error is {first} and the type II error {second}."
        )
    yield (
        f"The total variation distance TV is {short(study.separation.tv, 10)}, and the bounds are in "
        f"t = TV − ε/(1−ε). No n is enough from the breakdown point ε = {short(breakdown(study), 6)} "
        f"on."
    )
    likelihood = bounds.likelihood_users(study.test, study.target)
    if isinstance(likelihood, int) and not isinstance(clean, Missing) and likelihood < clean.least:
        yield f"With no constraint the likelihood ratio does better: n = {count(likelihood)} is enough."
    if not study.separation.is_proved:
        yield (
            "The distances are computed with an error estimate, not enclosed, so the bounds are confirmed at "
            "best."
        )
