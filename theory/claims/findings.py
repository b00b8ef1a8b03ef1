"""How a kind of problem becomes a report.

A *study* holds one problem and computes its numbers on demand, each once. A claim is a function from the
study to a `Finding`, which carries the verdict and the lesson together, so the two cannot drift apart. A
`Catalogue` lists the claims and quantities of one kind.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from reports.record import Claim, Figure, Lesson, Quantity, Section, Step, Summary, Term
from theory.claims.vocabulary import Vocabulary

Study = TypeVar("Study")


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
    opening:     the problem in plain words, and what else the lessons take for granted
    glossary:    the symbols and words that the lessons share
    figures:     by the id of a quantity, those that plot it, for a run that asks for only some
    prepare:     starts, beside the run, whatever slow work the given ids will need
    parts:       the slow numbers of a whole run that no claim needs, named in independent parts
    apart:       one part's numbers, from a study of its own. Another process may compute them while this
                 one checks the claims
    adopt:       gives those numbers to the run's study
    vocabulary:  what the user's own claims may speak of
    """

    study: Callable[[Any], Study]
    claims: Mapping[str, Callable[[Study], Finding | None]]
    quantities: Mapping[str, Callable[[Study], Iterable[Quantity]]]
    comparisons: Callable[[Study, frozenset[str]], Iterable[Step]]
    read_as: Callable[[Study], str]
    summary: Callable[[Study, Sequence[Claim]], Summary]
    exhibits: Sequence[Callable[[Study], Exhibit]]
    opening: Callable[[Study], Exhibit] = lambda study: Exhibit()
    glossary: Sequence[Term] = ()
    figures: Mapping[str, Callable[[Study], Iterable[Figure]]] = field(default_factory=dict)
    prepare: Callable[[Study, frozenset[str]], None] = lambda study, ids: None
    parts: Callable[[Study], Sequence[Any]] = lambda study: ()
    apart: Callable[[Study, Any], Any] = lambda study, part: None
    adopt: Callable[[Study, Any], None] = lambda study, numbers: None
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
