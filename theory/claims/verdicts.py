"""The judge: the one place where the evidence for a claim's steps becomes its verdict.

Each step of a lesson carries one of four kinds of evidence:

    Proof      exact algebra or enclosures, covering all that the step states
    Cited      a known theorem, or the step's own argument; it may come with a `SpotCheck` of a few cases
    Computed   floating point, or a limit followed up a ladder
    Simulated  random draws

For instance, Hoeffding's inequality holds for every n, which no run can check. Its step is `Cited`, and the
exact risk is held to it at nine values of n. If one of those fails the claim is refuted; if all pass, it is
the citation that supports `proved`, and not the nine.

Guarantee: a claim is `proved` only if every step of its proof is a `Proof` that succeeded or is `Cited`, no
other check failed, and no spot check broke down. A comparison that is unknown, or meets a NaN, never passes.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from flint import arb
from pydantic import Field
from sympy import Expr, simplify

from numerics.estimates import Estimate, Tally
from reports.record import Check, Prose, Step, Verdict
from theory.claims.numbers import Result, cell
from theory.kernel.enclosure import Enclosure

FALSE_ALARM = 1e-3
"""The most that the chance of contradicting a true claim may be. Each claim shares it among its tests."""


class Proof(Check):
    kind: Literal["identity", "inequality", "enclosure"]


class Computed(Check):
    kind: Literal["identity", "inequality", "enclosure", "computation"] = "computation"


class Simulated(Check):
    kind: Literal["simulation"] = "simulation"


class Cited(Check):
    """Made by `cited`. `passed` is its spot check's outcome, and `stands` what that means for the step."""

    kind: Literal["cited"] = "cited"
    stands: bool | None = Field(exclude=True)


@dataclass(frozen=True)
class SpotCheck:
    """A few cases of an inequality, as its two sides. It can refute the inequality, and never prove it."""

    sides: Sequence[tuple[Any, Any]]
    detail: Prose


def cited(source: Prose, spot_check: SpotCheck | None = None) -> Check:
    """Return the evidence of a step that rests on a known result, or on the argument in its text."""
    if spot_check is None:
        return Cited(passed=None, stands=True, detail=source)
    outcomes = {at_most(left, right) for left, right in spot_check.sides}
    # Sides that are equal, or too close to order, neither pass nor fail. A NaN is a fault of ours.
    is_sound = all(_ends(side) for sides in spot_check.sides for side in sides)
    stands = False if False in outcomes else is_sound or None
    passed = stands and (True in outcomes or None)
    return Cited(passed=passed, stands=stands, detail=f"{source} Spot check: {spot_check.detail}")


def identity(differences: Iterable[Expr], detail: Prose) -> Proof:
    """Show that each difference, in the product's own symbols, vanishes."""
    return Proof(kind="identity", passed=all(simplify(part) == 0 for part in differences), detail=detail)


def agreement(pairs: Iterable[tuple[Tally, Result]], share: float = 1 / 4) -> Simulated:
    """Check each simulation against another route, spending this share of the false alarms on all of them."""
    known = [(tally, other) for tally, other in pairs if isinstance(other, Tally | Estimate)]
    if not known:
        return Simulated(passed=None, detail="No simulation could be compared.")
    confidence = 1 - share * FALSE_ALARM / (2 * len(known))
    apart = [
        f"{cell(tally)} against {cell(other)}"
        for tally, other in known
        if not tally.interval(confidence).overlaps(
            other.interval(confidence) if isinstance(other, Tally) else other
        )
    ]
    detail = f"Simulation agrees, up to sampling error, in {len(known) - len(apart)} of {len(known)} cases"
    return Simulated(passed=not apart, detail=": ".join([detail, *apart[:1]]) + ".")


def at_most(left: Any, right: Any) -> bool | None:
    """Whether left <= right, for balls, enclosures, estimates or numbers. None if that is not known."""
    first, second = _ends(left), _ends(right)
    if not (first and second):
        return None
    return True if first[1] <= second[0] else False if first[0] > second[1] else None


def _ends(number: Any) -> tuple[Any, Any] | None:
    if isinstance(number, arb):
        number = Enclosure.of(number)
    lower, upper = (number.lower, number.upper) if isinstance(number, Enclosure | Estimate) else (number,) * 2
    return (lower, upper) if lower <= upper and (-math.inf, math.inf) != (lower, upper) else None


def every(outcomes: Iterable[bool | None]) -> bool | None:
    """Three-valued `all`: False if one is, else None if one is or there are none."""
    found = set(outcomes)
    return False if False in found else None if None in found or not found else True


def outcome(steps: Sequence[Step]) -> bool | None:
    """Whether the evidence bears out every step. Citations alone, with nothing run, do not."""
    nothing_ran = all(isinstance(step.check, Cited) and step.check.passed is None for step in steps)
    return None if nothing_ran else every(_stands(step.check) for step in steps)


def judge(steps: Sequence[Step], hypotheses: bool | None = True) -> Verdict:
    """Return the verdict on a claim, given whether its hypotheses hold. None says that this is unknown."""
    if hypotheses is False:
        return "not-applicable"
    holds = outcome(steps)
    is_rigorous = all(isinstance(step.check, Proof | Cited) for step in steps)
    if holds:
        return "proved" if is_rigorous and hypotheses else "confirmed"
    # A claim whose hypotheses may be false cannot be shown wrong.
    if holds is None or hypotheses is None:
        return "undecided"
    return "refuted" if is_rigorous else "contradicted"


def judge_proof(proof: Sequence[Step], checks: Sequence[Step], hypotheses: bool | None) -> Verdict:
    """Return the verdict on a claim that has a proof, and beside it checks by floating point or simulation.

    A check that fails withdraws the proof, and one that is out of reach does not. Where the proof falls
    short, the checks decide alone. A complete proof has verified the hypotheses that it needs.
    """
    if hypotheses is False:
        return "not-applicable"
    steps, is_complete = (*proof, *checks), is_proof(proof)
    if titles(steps, False):
        return "contradicted" if hypotheses or is_complete else "undecided"
    if broke_down(steps):
        return "undecided"
    return "proved" if is_complete else "confirmed" if outcome(checks) else "undecided"


def is_proof(steps: Sequence[Step]) -> bool:
    """Whether every step stands, and on rigorous evidence."""
    return outcome(steps) is True and all(isinstance(step.check, Proof | Cited) for step in steps)


def broke_down(steps: Sequence[Step]) -> bool:
    """Whether a spot check met a NaN."""
    return any(isinstance(step.check, Cited) and step.check.stands is None for step in steps)


def upheld(decision: Verdict, steps: Sequence[Step]) -> Verdict:
    """Return a decision procedure's verdict, unless it is `proved` and a check fails or meets a NaN."""
    return "undecided" if decision == "proved" and (broke_down(steps) or titles(steps, False)) else decision


def titles(steps: Sequence[Step], stands: bool | None) -> list[str]:
    """Return the titles of the steps that failed (False), or that were not settled (None)."""
    return [step.title for step in steps if _stands(step.check) is stands]


def shortfall(steps: Sequence[Step]) -> str | None:
    """Name the steps that failed, or else those that could not be decided."""
    for stands, words in ((False, "Fails at"), (None, "Could not decide")):
        if found := titles(steps, stands):
            return f"{words} {', '.join(f'“{title}”' for title in found)}."
    return None


def _stands(check: Check) -> bool | None:
    if not isinstance(check, Proof | Cited | Computed | Simulated):
        raise TypeError(f"the check {check.detail!r} does not say what kind of evidence it is")
    return check.stands if isinstance(check, Cited) else check.passed
