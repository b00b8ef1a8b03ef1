"""Deciding a claim at every point, with the best evidence that will do.

Enclosures come first. A tie is tried again with more digits, as long as digits are all that it lacks. What is
still open then goes to the computed numbers, which can confirm and never prove.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from flint import ctx

from theory.claims.vocabulary import Point
from theory.inputs import limits
from theory.kernel.enclosure import Enclosure
from theory.kernel.precision import bits_for
from theory.own_claims.evaluation import Evaluation
from theory.own_claims.numbers import Numbers
from theory.own_claims.reading import OwnClaim

LEAST_DIGITS = 30
"""Fewer would cost no less, and would leave ties that a file with the default digits does not have."""
TIE_DIGITS = 120
"""Tells apart two sides whose ratio is 1 + 1/d at the largest d. A file with over 60 gets twice its own."""
SPARE_BITS = 400
"""Room to hold d = 1e100 exactly."""


@dataclass(frozen=True)
class Outcome:
    """A claim at one point. `obstacle` says why a side has no value; an open point without one is a tie.

    `is_sharp` says that all the numbers behind it have the `digits` that were asked for.
    """

    point: Point
    holds: bool | None
    is_computed: bool
    sides: Mapping[str, Enclosure]
    obstacle: str | None
    digits: int
    is_sharp: bool


def outcomes(claim: OwnClaim, numbers: Numbers) -> list[Outcome]:
    """Return the claim's outcome at each of its points."""
    digits = max(numbers.digits, LEAST_DIGITS)
    first, most = numbers.at_digits(digits), min(max(TIE_DIGITS, 2 * digits), limits.DIGITS.most)
    with ctx.workprec(bits_for(digits, SPARE_BITS)):
        points = first.points(claim.ids)
    found = [_attempt(claim, point, first) for point in points]
    # One counterexample is enough, and more digits are dear.
    while digits < most and all(outcome.holds is not False for outcome in found):
        digits = min(2 * digits, most)
        found = [_sharpened(claim, outcome, numbers, digits) for outcome in found]
    return [
        outcome
        if outcome.holds is not None or outcome.is_sharp
        else _attempt(claim, outcome.point, first, True)
        for outcome in found
    ]


def _sharpened(claim: OwnClaim, outcome: Outcome, numbers: Numbers, digits: int) -> Outcome:
    if outcome.holds is not None or not outcome.is_sharp or outcome.digits < digits // 2:
        return outcome
    sharper = _attempt(claim, outcome.point, numbers.at_digits(digits))
    # Where the work ran out, what was known before still stands.
    return outcome if sharper.holds is None and sharper.obstacle else replace(sharper, is_sharp=True)


def _attempt(claim: OwnClaim, point: Point, numbers: Numbers, trusting: bool = False) -> Outcome:
    evaluation = Evaluation(claim, point, numbers, trusting)
    with ctx.workprec(bits_for(numbers.digits, SPARE_BITS)):
        holds = evaluation.holds(claim.statement.condition)
        blunt = [known for known in evaluation.used if not known.is_sharp(numbers.digits)]
    is_computed = trusting and any(known.computed for known in blunt)
    sides = {
        text: replace(side, basis="computed") if is_computed and side.lower != side.upper else side
        for text, side in evaluation.sides.items()
    }
    obstacle = next(iter(evaluation.obstacles), None) if holds is None else None
    return Outcome(point, holds, is_computed, sides, obstacle, numbers.digits, not blunt)
