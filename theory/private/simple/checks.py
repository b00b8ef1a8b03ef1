"""What the three lessons share: a check along the ladder of n, the verdict, and how numbers are written."""

from collections.abc import Sequence
from typing import Literal

from flint import arb

from reports.record import Check, Prose, Step, Verdict
from theory.claims import settle
from theory.enclosure import Enclosure
from theory.private.proofs import prove
from theory.private.simple.separation import Number
from theory.private.simple.study import Study
from theory.private.wording import as_tex
from theory.rows import cell, count


def at_every_n(sides: Sequence[tuple[int, Enclosure, Enclosure]], what: Prose) -> Check:
    """Check that the first side is at most the second at each n. Equal sides overlap, and pass."""
    if broken := [side for side in sides if side[1].lower > side[2].upper]:
        n, left, right = broken[0]
        detail = f"It fails at n = {count(n)}: {cell(left)} is above {cell(right)}."
        return Check(kind="inequality", passed=False, detail=detail)
    n, left, right = sides[len(sides) // 2]
    detail = (
        f"{what} at {len(sides)} values of n from {count(sides[0][0])} to {count(sides[-1][0])}. At "
        f"n = {count(n)} the sides are {cell(left, 4)} and {cell(right, 4)}."
    )
    return Check(kind="inequality", passed=True, detail=detail)


def verdict(study: Study, steps: Sequence[Step], in_range: bool) -> Verdict:
    """A failed step counts whatever alpha is. Numbers that are only computed confirm, and never prove."""
    outcome = settle(step.check for step in steps)
    if outcome == "confirmed" and not in_range:
        return "not-applicable"
    return prove(steps) if study.separation.is_proved else outcome


def short(study: Study, number: Number | arb, digits: int = 4) -> str:
    """Write a number to a few right digits, with no trailing zeros."""
    text = cell(study.enclose(number), digits)
    return text.rstrip("0").rstrip(".") if "." in text and text.replace(".", "").isdigit() else text


def rounded(study: Study, number: Number | arb, side: Literal["down", "up"]) -> str:
    """Write a constant to four digits, erring on the side on which the statement stays true."""
    _, below, above = study.enclose(number).decimals(4)
    return below if side == "down" else above


def shown(study: Study, number: Number | arb, digits: int = 4) -> str:
    """Write it in LaTeX."""
    return as_tex(short(study, number, digits))
