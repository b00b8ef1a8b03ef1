"""The best bit as a survey runs it: a set, a number of users, and a decision that rests on stored numbers.

The set's two chances are rounded towards each other, and the users are found again from those decimals and
the client's own flips. So the stated errors hold for exactly the test that is run.
"""

import math
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from sympy import Expr, Rational, log

from theory.inputs.formulas.arithmetic import floor
from theory.inputs.problems.kinds import PrivateTestProblem
from theory.kernel.absence import Missing
from theory.kernel.balls import ball, exact
from theory.private.simple.bit_sets import BitSet
from theory.private.simple.decimal_grid import OFFSET, leading_place, rounded, shortened
from theory.private.simple.decision import Decision
from theory.private.simple.one_bit import BitTest
from theory.private.simple.separation import as_ball
from theory.private.simple.study import Study
from theory.private.simple.targets import Target
from theory.private.simple.users import least_users

_PLACES = {"enclosed": 10, "computed": 6}
"""The digits of the gap that are kept. Sums in floating point agree between libraries to about ten."""


@dataclass(frozen=True)
class BitPlan:
    """`shares` are the chances that an honest answer lies in the set, under p0 and p1, to the nearest."""

    answers: BitSet
    users: int
    decision: Decision
    shares: tuple[Decimal, Decimal]


def plan_bit(problem: PrivateTestProblem, flip: Fraction) -> BitPlan | Missing:
    """Plan for a client that flips with this chance. Raises `InputError` if p0 or p1 is no distribution."""
    study = Study(problem)
    best = study.pair if isinstance(study.pair, Missing) else study.best("both")
    if isinstance(best, Missing):
        return best
    test, level = best.test, study.target.level
    places = _PLACES[test.pair.basis] + leading_place(float(test.gap))
    null, miss = (_held(test, hypothesis, places) for hypothesis in (0, 1))
    stored = None if level is None else _rounded_down(level)
    decision = Decision(flip, shortened(null, places), shortened(10**places - miss, places), stored)
    target = study.target
    if stored is not None:
        target = Target.of_power(Rational(Fraction(stored)), 1 - target.errors[1])
    users = least_users(decision.test, target)
    if isinstance(users, Missing):
        return users
    first, second = (rounded(exact(share.mid()), places) for share in test.shares)
    return BitPlan(best.choice.answers, users.enough, decision, (first, second))


def _held(test: BitTest, hypothesis: int, places: int) -> int:
    """Return, in units of the last place and rounded up, the largest chance that the bit misleads."""
    miss = test.pair.misses[hypothesis]
    if isinstance(miss, Expr):
        return -int(floor(-((1 - test.epsilon) * miss + test.epsilon) * 10**places))
    with test.precise():
        held = exact((ball(1 - test.epsilon) * as_ball(miss) + ball(test.epsilon)).upper())
    # A round number then goes up by one unit, whether or not its enclosure has any width.
    return math.ceil(held * 10**places + OFFSET)


def _rounded_down(level: Expr) -> Decimal:
    """Return the level to 15 digits, which a float gives back exactly."""
    places = 14 - int(floor(log(level, 10)))
    return shortened(int(floor(level * 10**places)), places)
