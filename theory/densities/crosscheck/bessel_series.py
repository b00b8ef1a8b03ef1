"""The Bessel function K in mpmath's numbers, from its power series.

mpmath's own takes milliseconds at a moderate argument, and a cross-check needs 60,000 values. So the series
gives K and its slope at a few points, and Taylor polynomials about these give the rest. Further out mpmath's
asymptotic series is quick. No code and no number is shared with the proved route.
"""

import math
from functools import lru_cache

import mpmath
from mpmath import mpf


def besselk(order: mpf, x: mpf, bits: int) -> mpf:
    """Return K at x > 0, to the working precision `bits`."""
    size, v = float(x), abs(float(order))
    if size > bits // 2 + 20:
        return mpmath.besselk(order, x)
    if 16 * size <= 1 + v:
        return _by_series(order, x, bits)
    # Within half a step of a centre, K changes by less than a factor of e.
    octave = min(math.frexp(size / (4 + v))[1] - 3, 0)
    centre, places = round(math.ldexp(size, -octave)), 64 * (bits // 64 + 2)
    value, coefficients = _polynomial(order, centre, octave, places)
    offset, total = int(mpmath.ldexp(x, places - octave)) - (centre << places), 0
    for coefficient in coefficients:
        total = (total * offset >> places) + coefficient
    return value * mpf((total, -places))


@lru_cache(maxsize=4096)
def _polynomial(order: mpf, centre: int, octave: int, places: int) -> tuple[mpf, list[int]]:
    """Return K at `centre` steps of 2^octave, and the series in steps of its ratio to that, highest first.

    The series is in integers, and comes from x^2 K'' + x K' = (x^2 + v^2) K.
    """
    with mpmath.workprec(places):
        x = mpmath.ldexp(centre, octave)
        value, lower = (_by_series(v, x, places) for v in (order, order - 1))
        slope = mpmath.ldexp(-lower / value - order / x, octave)
        c = [0, 0, 1 << places, int(mpmath.ldexp(slope, places))]
        square, n = int(mpmath.ldexp(order * order, places)), 0
    while max(map(abs, c[-3:])) >> (n + 32):
        shifted = (centre * centre * c[-2] + 2 * centre * c[-3] + c[-4]) >> -2 * octave
        right = shifted + (square * c[-2] >> places) - n * n * c[-2] - centre * (n + 1) * (2 * n + 1) * c[-1]
        c.append(right // (centre * centre * (n + 1) * (n + 2)))
        n += 1
    return value, c[:1:-1]


def _by_series(order: mpf, x: mpf, bits: int) -> mpf:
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
