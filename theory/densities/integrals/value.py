"""A ball together with how it was reached.

A `Value` has no default for being proved. It is made from proved bounds alone (`enclosed`), from other values
(`of`), or by a search that says whether it took samples.
"""

from dataclasses import dataclass

from flint import arb
from mpmath import inf

from theory.kernel.enclosure import Enclosure

DOUBT = "A narrow mode could not be ruled out: interval arithmetic does not bound this formula."
UNBOUNDED = "The integral could not be bounded, and may not exist."
SHORT = "The limit on work was reached before all the digits asked for."


class Absent(ArithmeticError):
    """It is shown that the quantity does not exist. Where it is only not found, `OutOfReach` is raised."""


class Infinite(Absent):
    """The integral of a function that is never negative diverges."""


@dataclass(frozen=True)
class Value:
    """`converged` is false if the work ran out, and `proved` if samples stood in for a bound."""

    ball: arb
    converged: bool
    proved: bool

    @staticmethod
    def enclosed(ball: arb) -> "Value":
        """Return a value that the caller has proved, and that rests on no other."""
        return Value(ball, converged=True, proved=True)

    @staticmethod
    def of(ball: arb, first: "Value", *others: "Value") -> "Value":
        """Return a value calculated from others. It is proved only if they all are."""
        sources = (first, *others)
        return Value(ball, all(s.converged for s in sources), all(s.proved for s in sources))

    def has_bits(self, bits: int) -> bool:
        return bool(self.ball.rel_accuracy_bits() > bits or self.ball == arb.pos_inf())

    def enclosure(self, digits: int) -> Enclosure:
        if self.ball == arb.pos_inf():
            return Enclosure(inf, inf, digits=digits)
        if not self.proved:
            return Enclosure.of(self.ball, digits, "computed", DOUBT)
        whole = self.converged or self.has_bits(10 * digits // 3)  # 10/3 is just over log2(10).
        return Enclosure.of(self.ball, digits, note="" if whole else SHORT)
