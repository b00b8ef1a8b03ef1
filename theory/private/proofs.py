"""From the steps of a proof to its verdict."""

from collections.abc import Iterable, Sequence

from sympy import Expr, simplify

from reports.record import Check, Prose, Step, Verdict
from theory.claims import settle


def identity(differences: Iterable[Expr], detail: Prose) -> Check:
    """Check that each difference, in the product's own symbols, vanishes."""
    return Check(kind="identity", passed=all(simplify(part) == 0 for part in differences), detail=detail)


def prove(steps: Sequence[Step]) -> Verdict:
    """Return the verdict of steps that were all checked by exact algebra or on enclosures."""
    outcome = settle(step.check for step in steps)
    return "proved" if outcome == "confirmed" else "refuted" if outcome == "contradicted" else outcome


def failure(steps: Sequence[Step]) -> str | None:
    """Name the steps that failed, or else those that could not be decided."""
    for outcome, words in ((False, "Fails at"), (None, "Could not decide")):
        found = [step for step in steps if step.check.kind != "cited" and step.check.passed is outcome]
        if found:
            return f"{words} {', '.join(f'“{step.title}”' for step in found)}."
    return None
