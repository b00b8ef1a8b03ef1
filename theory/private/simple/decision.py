"""The decision of a survey on any number of reports, from the numbers that its protocol stores.

Under p0 a person holds 1 with a chance of at most `null`, whatever the outliers do, so the count of ones is
at most binomial. With `null` = 0.1 and one flip in four, a report is 1 with the chance 0.3, and three ones in
three reports have the p-value 0.027.
"""

import math
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property

from sympy import Rational, S, log

from theory.kernel.binomial import binomial_sf
from theory.kernel.enclosure import Enclosure
from theory.private.simple.cutoffs import cutoff_for
from theory.private.simple.one_bit import BitTest
from theory.private.simple.separation import Bit


@dataclass(frozen=True)
class Decision:
    """`flip` is the client's own chance of a flip, between 0 and 1/2.

    The chance of holding 1 is at most `null` under p0 and at least `alternative` under p1, outliers included.
    With a `level` the test keeps it at every n. Without one it has the least sum of the two errors.
    """

    flip: Fraction
    null: Decimal
    alternative: Decimal
    level: Decimal | None = None

    @cached_property
    def test(self) -> BitTest:
        null, alternative = (Rational(Fraction(share)) for share in (self.null, self.alternative))
        return BitTest(Bit.exact(null, 1 - alternative), log(Rational(1 / self.flip - 1)), S.Zero)

    def cutoff(self, reports: int) -> int:
        """Return the count of ones above which p0 is rejected, for one report or more."""
        return cutoff_for(self.test, reports, None if self.level is None else Rational(Fraction(self.level)))

    def errors(self, reports: int) -> tuple[float, float]:
        """Return upper bounds on the errors of type I and type II at that cutoff."""
        first, second = self.test.errors(reports, self.cutoff(reports))
        return _above(first), _above(second)

    def p_value(self, reports: int, ones: int) -> float:
        """Return the largest chance under p0 of so many ones or more."""
        return _above(binomial_sf(ones - 1, reports, self.test.error_rates[0]))


def _above(chance: Enclosure) -> float:
    """Round up to 12 digits, which no library's last bits can change. A chance is never rounded to 0."""
    return max(float(chance.decimals(12)[2]), math.ulp(0.0)) if chance.upper else 0.0
