"""How a kind of problem becomes a report.

A *study* holds one problem and computes its numbers on demand, each once. A claim is a function from the
study to a `Finding`, which carries the verdict and the lesson together, so the two cannot drift apart. A
`Catalogue` lists the claims and quantities of one kind.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from numerics.intervals import Estimate, Tally
from reports.record import Check, Claim, Figure, Lesson, Quantity, Section, Step, Summary, Verdict
from theory.rows import Result, cell

Study = TypeVar("Study")

FALSE_ALARM = 1e-3
"""The most that the chance of contradicting a true claim may be. Each claim shares it among its tests."""


@dataclass(frozen=True)
class Finding:
    """One claim's verdict and lesson, and the figures that the lesson refers to."""

    claim: Claim
    lesson: Lesson
    figures: tuple[Figure, ...] = ()


@dataclass(frozen=True)
class Exhibit:
    """Sections outside the lessons, and the figures that they refer to."""

    sections: tuple[Section, ...] = ()
    figures: tuple[Figure, ...] = ()


@dataclass(frozen=True)
class Catalogue(Generic[Study]):
    """All that a run can say about one kind of problem.

    study:       builds the study; raises `InputError` for a problem that makes no sense
    claims:      by id. A claim returns None where it is left out, as for symbolic parameters
    quantities:  by id, all the rows of that quantity
    comparisons: a step for each pair of routes behind the given claim and quantity ids, for `self-check`
    read_as:     the problem as it was understood, in plain text
    summary:     the first screen of a whole run, given its claims
    exhibits:    the other sections of a whole run
    prepare:     starts, beside the run, whatever slow work the given ids will need
    """

    study: Callable[[Any], Study]
    claims: Mapping[str, Callable[[Study], Finding | None]]
    quantities: Mapping[str, Callable[[Study], Iterable[Quantity]]]
    comparisons: Callable[[Study, frozenset[str]], Iterable[Step]]
    read_as: Callable[[Study], str]
    summary: Callable[[Study, Sequence[Claim]], Summary]
    exhibits: Sequence[Callable[[Study], Exhibit]]
    prepare: Callable[[Study, frozenset[str]], None] = lambda study, ids: None


def settle(checks: Iterable[Check]) -> Verdict:
    """Contradicted if a check failed; else undecided if one was inconclusive or none ran; else confirmed."""
    outcomes = [check.passed for check in checks if check.kind != "cited"]
    if any(outcome is False for outcome in outcomes):
        return "contradicted"
    return "confirmed" if outcomes and all(outcomes) else "undecided"


def cited(source: str) -> Check:
    """Mark a step that rests on a known result, which the run does not check."""
    return Check(kind="cited", passed=None, detail=source)


def every(outcomes: Iterable[bool | None]) -> bool | None:
    """Three-valued `all`: False if one is, else None if one is."""
    found = set(outcomes)
    return False if False in found else None if None in found else True


def agreement(pairs: Iterable[tuple[Tally, Result]], share: float = 1 / 4) -> Check:
    """Check each simulation against another route, spending this share of the false alarms on all of them."""
    known = [(tally, other) for tally, other in pairs if isinstance(other, Tally | Estimate)]
    if not known:
        return Check(kind="simulation", passed=None, detail="No simulation could be compared.")
    confidence = 1 - share * FALSE_ALARM / (2 * len(known))
    apart = [
        f"{cell(tally)} against {cell(other)}"
        for tally, other in known
        if not tally.interval(confidence).overlaps(
            other.interval(confidence) if isinstance(other, Tally) else other
        )
    ]
    detail = f"{len(known) - len(apart)} of {len(known)} pairs overlap at confidence {confidence:.7f}"
    return Check(kind="simulation", passed=not apart, detail=": ".join([detail, *apart[:1]]) + ".")
