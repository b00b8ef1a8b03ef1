"""What a decision returns: the facts that were established, and the verdicts that follow from them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self, TypeAlias

from sympy import Basic, Expr

from reports.record import Verdict
from theory.typeset import plain

ASSUMPTIONS = ("assumption-1", "assumption-2", "assumption-3", "assumption-4")
DERIVATIVES = ("ψ", "ψ′", "ψ″", "ψ‴")
WINDOWS = {"assumption-2": (3, 1), "assumption-3": (2, 2)}
"""The derivative of psi whose supremum over a window must have a finite moment, and that moment's order."""

MOST_POINTS = 8

Topic: TypeAlias = Literal["points", "tails", "whole"]

_PHRASES = ("why", "where")
_WORST_FIRST: tuple[Verdict, ...] = ("refuted", "not-applicable", "undecided", "proved")


@dataclass(frozen=True)
class Fact:
    """One finding, about the finite points, the tails or the whole. `wording` may name any of `values`."""

    topic: Topic
    verdict: Verdict
    wording: str
    values: Mapping[str, Basic | str] = field(default_factory=dict)

    @property
    def witness(self) -> dict[str, str]:
        return {key: value if isinstance(value, str) else plain(value) for key, value in self.values.items()}

    @property
    def text(self) -> str:
        return self.wording.format(**self.witness)


@dataclass(frozen=True)
class Ruling:
    """The decision on one assumption. `cases` splits a symbolic family whose members differ."""

    conclusion: Fact
    facts: tuple[Fact, ...] = ()
    cases: tuple[tuple[str, Fact], ...] = ()

    @classmethod
    def weigh(cls, facts: Iterable[Fact], success: Fact | None) -> Self:
        """Conclude `success` if every fact is proved, and otherwise with the worst of them."""
        facts = tuple(facts)
        worst = min(facts, key=lambda fact: _WORST_FIRST.index(fact.verdict))
        if worst.verdict == "proved" and success:
            return cls(success, facts)
        alike = [fact for fact in facts if fact.wording == worst.wording and "point" in fact.values]
        points = list(dict.fromkeys(fact.witness["point"] for fact in alike))
        if len(points) > 1:
            values = {
                **worst.values,
                "points": ", ".join(points[:MOST_POINTS]) + ", …" * (len(points) > MOST_POINTS),
            }
            worst = replace(worst, wording=worst.wording.replace("{point}", "{points}"), values=values)
        return cls(worst, facts)

    @property
    def verdict(self) -> Verdict:
        return self.conclusion.verdict

    @property
    def reason(self) -> str:
        return self.conclusion.text

    @property
    def witness(self) -> dict[str, str]:
        return {key: value for key, value in self.conclusion.witness.items() if key not in _PHRASES}


@dataclass(frozen=True)
class Regularity:
    """What is proved about a density. None stands for not known, or for not the same across a family.

    moments:        by order, whether E|Z|^order is finite
    finite_fisher:  false too where q jumps, as the uniform does
    condition:      for symbolic parameters, when the formula is proved to be a density, if not always
    """

    rulings: Mapping[str, Ruling]
    normalisable: Literal[True] | None = None
    moments: Mapping[int, bool | None] = field(default_factory=lambda: {1: None, 2: None})
    finite_fisher: bool | None = None
    condition: str | None = None

    @classmethod
    def unknown(cls, why: str) -> Self:
        """A formula that is not known to be a density proves nothing."""
        wording = "The formula is not known to be a density: {why}. A simpler form of it may decide."
        return cls(dict.fromkeys(ASSUMPTIONS, Ruling(Fact("whole", "undecided", wording, {"why": why}))))

    @property
    def verdicts(self) -> dict[str, Verdict]:
        return {id: ruling.verdict for id, ruling in self.rulings.items()}


def power_law(gamma: Expr, least: Expr, sharp: bool = True, attained: bool | None = None) -> Fact:
    """Conclude Assumption 4 from an exponent, and a constant above which every C4 works."""
    bound = "C4 infimum" if sharp else "C4 above"
    values: dict[str, Basic | str] = {"gamma": gamma, "C4": 2 * least, bound: least}
    wording = "The largest of d scores stays below C4 (log d)^γ with γ = {gamma} and C4 = {C4}. " + (
        "No smaller γ works; any C4 above {C4 infimum} does."
        if sharp
        else "These come from an envelope, so smaller constants may work too."
    )
    if attained is not None:
        values["infimum attained"] = "yes" if attained else "no"
        wording += " So does that value itself." if attained else " That value itself does not."
    return Fact("whole", "proved", wording, values)
