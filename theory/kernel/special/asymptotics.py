"""The expansions of the special functions where Taylor's formula does not apply: at infinity, and K at 0.

Each is the first `count` terms of a series, and a formula of which the remainder is at most a multiple. For
erfc and K at infinity the series diverge, but on the real axis the remainder is of the order of the first
term left out (DLMF 7.12(i) and 10.40(ii)). With two terms,

    erfc(x) = exp(-x^2)/sqrt(pi) (1/x - 1/(2 x^3)) + O(exp(-x^2)/x^5).

Guarantee: that bound holds as the real x tends to the end in question.
"""

from typing import NamedTuple

import sympy
from sympy import Add, Expr, Integer, Rational, S, exp, factorial, log, pi, rf, sqrt


class Asymptotic(NamedTuple):
    """The function is `limit` + `factor` (`series` + O(`remainder`))."""

    limit: Expr
    factor: Expr
    series: Expr
    remainder: Expr


def of_erfc(x: Expr, side: int, count: int) -> Asymptotic:
    """Here and below x tends to `side` times infinity."""
    series = Add(*((-1) ** k * rf(S.Half, k) / x ** (2 * k + 1) for k in range(count)))
    return Asymptotic(Integer(1 - side), exp(-(x**2)) / sqrt(pi), series, x ** -(2 * count + 1))


def of_erf(x: Expr, side: int, count: int) -> Asymptotic:
    limit, factor, series, remainder = of_erfc(x, side, count)
    return Asymptotic(1 - limit, -factor, series, remainder)


def of_atan(x: Expr, side: int, count: int) -> Asymptotic:
    series = Add(*(Rational((-1) ** (k + 1), 2 * k + 1) / x ** (2 * k + 1) for k in range(count)))
    return Asymptotic(side * pi / 2, S.One, series, x ** -(2 * count + 1))


def of_asinh(x: Expr, side: int, count: int) -> Asymptotic:
    terms = ((-1) ** (k + 1) * rf(S.Half, k) / (2 * k * factorial(k) * x ** (2 * k)) for k in range(1, count))
    return Asymptotic(S.Zero, Integer(side), Add(log(2), log(side * x), *terms), x ** -(2 * count))


def of_besselk(order: Expr, x: Expr, side: int, count: int) -> Asymptotic:
    terms = (rf(S.Half - order, k) * rf(S.Half + order, k) / (factorial(k) * (-2) ** k) for k in range(count))
    series = Add(*(term / x**k for k, term in enumerate(terms)))
    return Asymptotic(S.Zero, sqrt(pi / 2) * exp(-x) / sqrt(x), series, x**-count)


def of_besselk_at_zero(order: Expr, x: Expr, count: int) -> Asymptotic:
    """The order is a rational that is not negative (DLMF 10.27.4 with 10.25.2, and 10.31.1)."""

    def term(v: Expr, k: int, weight: Expr) -> Expr:
        return weight / (factorial(k) * 2 ** (2 * k + v)) * x ** (2 * k + v)

    if order.is_Integer:
        poles = range(min(int(order), count))
        terms = [term(-order, k, (-1) ** k * factorial(order - k - 1) / 2) for k in poles]
        for k in range(count - int(order)):
            digammas = (sympy.harmonic(k) + sympy.harmonic(order + k)) / 2 - sympy.EulerGamma
            terms.append(term(order, k, (-1) ** order * (digammas + log(2) - log(x)) / factorial(order + k)))
    else:
        terms = [
            term(v, k, sympy.gamma(-v) / (2 * rf(1 + v, k))) for v in (-order, order) for k in range(count)
        ]
    return Asymptotic(S.Zero, S.One, Add(*terms), x ** (2 * count - order) * log(x))
