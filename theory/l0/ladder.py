"""The dimensions and budgets at which limits are checked, whatever the file lists.

The ladder ends where the product's range does. That is not extravagant: for exp(-z^4) and k = d^(2/5) the
error comes within 0.001 of its limit only near d = 1e43, and other families are slower.
"""

from sympy import Rational, integer_nthroot

LADDER = tuple(10**power for power in (4, 6, 10, 20, 40, 80, 100))
TOP_TWO = LADDER[-2:]
TOP = LADDER[-1]
SMALL_EXPONENTS = (Rational(1, 4), Rational(2, 5))
LARGE_EXPONENTS = (Rational(3, 5), Rational(3, 4))


def power_budget(d: int, exponent: Rational) -> int:
    """Return d^exponent, rounded down exactly."""
    return int(integer_nthroot(d**exponent.p, exponent.q)[0])
