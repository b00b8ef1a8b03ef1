"""The Bessel function K in mpmath's numbers, from its power series.

mpmath's own takes a hundred times as long at a moderate argument. Its asymptotic series serves further out.
Neither shares any step with the proved route, which follows K's differential equation in Arb.
"""

import math
from functools import lru_cache

import mpmath
from mpmath import mpf


@lru_cache(maxsize=8)
def besselk(order: mpf, x: mpf, bits: int) -> mpf:
    """Return K at x > 0, to the working precision `bits`. A formula and its slope ask for the same values."""
    if x > bits // 2 + 20:
        return mpmath.besselk(order, x)
    order, whole = abs(order), mpmath.nint(abs(order))
    # About 3x bits cancel, and as many as the order shares with a whole number.
    shared = 0 if order == whole else -mpmath.mag(order - whole)
    with mpmath.workprec(32 * ((bits + shared + int(3 * x)) // 32 + 2)):
        half = mpf(x) / 2
        value = _of_whole_order(int(whole), half) if order == whole else _of_fraction(order, half)
    return +value


def _of_fraction(order: mpf, half: mpf) -> mpf:
    """Take K from the two I of opposite orders (DLMF 10.27.4)."""
    falling, rising = (
        _gamma(v, mpmath.mp.prec) * mpmath.mp.hypsum(0, 1, ("R",), [1 - v], half * half)
        for v in (order, -order)
    )
    power = half**order
    return (falling / power + rising * power) / 2


def _of_whole_order(n: int, half: mpf) -> mpf:
    """Sum DLMF 10.31.1 in integers that count units of the last place."""
    bits = mpmath.mp.prec
    one, square = 1 << bits, int(mpmath.ldexp(half * half, bits))
    term, harmonics = one, sum(one // k for k in range(1, n + 1))
    plain = weighted = k = 0
    while term:
        plain, weighted, k = plain + term, weighted + term * harmonics, k + 1
        term = (term * square >> bits) // (k * (n + k))
        harmonics += one // k + one // (n + k)
    series = mpmath.ldexp(weighted, -2 * bits - 1) - (mpmath.log(half) + mpmath.euler) * mpf((plain, -bits))
    poles = sum(math.factorial(n - j - 1) * (-half * half) ** j / math.factorial(j) for j in range(n))
    return poles / (2 * half**n) + (-half) ** n * series / math.factorial(n)


@lru_cache(maxsize=256)
def _gamma(x: mpf, bits: int) -> mpf:
    return mpmath.gamma(x, prec=bits)
