"""A SymPy formula as a function of an mpmath number. Nothing is turned into source code on the way.

Inside a formula the numbers are mpmath's raw tuples (sign, mantissa, exponent, length of the mantissa), since
wrapping each one in an `mpf` costs as much as the arithmetic.
"""

from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import TypeAlias

import mpmath
import sympy
from mpmath import libmp, mpf
from sympy import Add, Expr

from numerics.estimates import OutOfReach
from theory.densities.crosscheck import bessel_series
from theory.distributions import z
from theory.kernel.balls import Side
from theory.kernel.special.nodes import besselk, erfc

Function: TypeAlias = Callable[[mpf], mpf]
Raw: TypeAlias = tuple[int, int, int, int]
RawFunction: TypeAlias = Callable[[Raw], Raw]

_NEAREST = libmp.round_nearest
_HORNER_DEGREE = 16
"""Higher powers are taken by squaring, as a polynomial that has them seldom has many terms."""
_LARGEST_OCTAVE = 2**14
"""mpmath needs as many bits of log 2 as the argument of exp has before its point. This many are quick."""
_LARGEST_ROOT_OCTAVE = 500
"""The square of a number this large is still a float."""


def exp(x: mpf) -> mpf:
    return mpmath.make_mpf(_exp(x._mpf_, mpmath.mp.prec))


def _exp(x: Raw, bits: int) -> Raw:
    is_negative, _, exponent, length = x
    if exponent + length > _LARGEST_OCTAVE:
        return libmp.fzero if is_negative else libmp.finf
    return libmp.mpf_exp(x, bits, _NEAREST)


def _whole_power(base: Raw, exponent: int, bits: int) -> Raw:
    if exponent < 0 and base == libmp.fzero:
        raise OutOfReach("The formula divides by zero.")
    return libmp.mpf_pow_int(base, exponent, bits, _NEAREST)


def _power(base: mpf, exponent: mpf) -> mpf:
    if base <= 0 and exponent < 0:
        raise OutOfReach("The formula divides by zero.")
    return max(base, mpf(0)) ** exponent


def _guarded(function: Function) -> Function:
    return lambda x: function(mpmath.sign(x) * mpmath.inf if mpmath.mag(x) > _LARGEST_OCTAVE else x)


def _wave(function: Function) -> Function:
    """Once rounding has lost the phase, one value of the wave is as good as another."""
    return lambda x: function(x if mpmath.mag(x) < mpmath.mp.prec else mpf(1))


def _erfc(x: mpf) -> mpf:
    """mpmath's own makes a float of x. Long before that fails, two steps of a continued fraction will do."""
    if not x or mpmath.mag(x) < min(mpmath.mp.prec // 4 + 2, _LARGEST_ROOT_OCTAVE):
        return mpmath.erfc(x)
    return mpf(2) if x < 0 else exp(-x * x) / mpmath.sqrt(mpmath.pi) / (x + 1 / (2 * x))


def _besselk(order: mpf, x: mpf) -> mpf:
    if x <= 0 or mpmath.mag(x) > _LARGEST_OCTAVE:
        return mpmath.inf if x <= 0 else mpf(0)
    return bessel_series.besselk(order, x, mpmath.mp.prec)


_FUNCTIONS: dict[type, Callable[..., mpf]] = {
    sympy.Pow: _power,
    erfc: _erfc,
    besselk: _besselk,
    sympy.erf: lambda x: mpmath.erf(x) if abs(x) < mpmath.mp.prec else mpmath.sign(x),
    sympy.atan: mpmath.atan,
    sympy.asinh: mpmath.asinh,
    sympy.log: lambda x: mpmath.log(max(x, 0)),
    Side: mpmath.sign,
    sympy.sin: _wave(mpmath.sin),
    sympy.cos: _wave(mpmath.cos),
    **{getattr(sympy, name): _guarded(getattr(mpmath, name)) for name in ("sinh", "cosh", "tanh")},
}


def number(value: Expr) -> mpf:
    """Return an exact number at the working precision."""
    return value.evalf(mpmath.mp.dps + 10)._to_mpmath(mpmath.mp.prec, allow_ints=False)


def compiled(expression: Expr, attempts: int = 0) -> Function:
    """Return the formula with its constants rounded to the present working precision.

    With `attempts`, a sum that cancels is evaluated up to so many times, each at four times the precision of
    the last. One that cancels in them all is 0.
    """
    function = _built(attempts, mpmath.mp.prec, expression)
    return lambda x: mpmath.make_mpf(function(mpmath.convert(x)._mpf_))


@lru_cache(maxsize=4096)
def _built(attempts: int, bits: int, node: Expr) -> RawFunction:
    """Each function remembers its last value, which a formula and its slope ask for again and again."""
    if node == z:
        return lambda x: x
    if not node.has(z):
        value = number(node)._mpf_
        return lambda _: value
    build = partial(_built, attempts, bits)
    if node.is_Pow and node.exp.is_Integer:
        base, order = build(node.base), int(node.exp)
        return lambda x: _whole_power(base(x), order, bits)
    if node.is_Add and attempts and not node.is_polynomial(z):
        return _checked_sum(node, list(map(build, node.args)), attempts, bits)
    if node.is_Add:
        monomials, others = sympy.sift(node.args, lambda term: _degree(term) is not None, binary=True)
        terms = [*([_polynomial(monomials, bits)] if monomials else []), *map(build, others)]
        return (lambda x: libmp.mpf_sum([term(x) for term in terms], bits, _NEAREST)) if others else terms[0]
    if node.is_Mul:
        first, rest = build(node.args[0]), build(sympy.Mul(*node.args[1:], evaluate=False))
        return lambda x: libmp.mpf_mul(first(x), rest(x), bits, _NEAREST)
    parts = list(map(build, node.args))
    if node.func is sympy.exp:
        return lru_cache(maxsize=1)(lambda x: _exp(parts[0](x), bits))
    if node.func not in _FUNCTIONS:
        raise OutOfReach(f"{node.func.__name__} is not evaluated here.")
    function = _FUNCTIONS[node.func]
    return lru_cache(maxsize=1)(
        lambda x: mpmath.convert(function(*[mpmath.make_mpf(part(x)) for part in parts]))._mpf_
    )


def _checked_sum(node: Expr, parts: list[RawFunction], attempts: int, bits: int) -> RawFunction:
    again = cache(lambda: _built(attempts - 1, 4 * bits, node))

    def total(x: Raw) -> Raw:
        value = mpmath.fsum(terms := [mpmath.make_mpf(part(x)) for part in parts])
        if not max(map(mpmath.mag, terms)) - mpmath.mag(value) > bits // 3:
            return value._mpf_
        with mpmath.workprec(4 * bits):
            return again()(x) if attempts > 1 else libmp.fzero

    return total


def _degree(term: Expr) -> int | None:
    """Return k if the term is a finite constant times a low power z^k."""
    factor, power = term.as_independent(z, as_Add=False)
    base, k = (z, sympy.S.Zero) if power == 1 else power.as_base_exp()
    return int(k) if factor.is_finite and base == z and k.is_Integer and 0 <= k <= _HORNER_DEGREE else None


def _polynomial(monomials: list[Expr], bits: int) -> RawFunction:
    """Apply Horner's rule to integers, whose unit lies below the last place of the largest term."""
    by_degree = sympy.sift(monomials, _degree)
    factors = [number(Add(*by_degree[k]).subs(z, 1)) for k in range(max(by_degree) + 1)]
    rows = [(k, abs(c.man) * (-1) ** (c < 0), c.exp) for k, c in enumerate(factors)][::-1]
    sizes = [(k, mpmath.mag(c)) for k, c in enumerate(factors) if c]
    # A power of a mantissa in [1/2, 1) is at most one octave smaller for each degree.
    places = bits + len(rows) + 8

    def value(x: Raw) -> Raw:
        is_negative, mantissa, exponent, length = x
        if not (mantissa and sizes):
            return factors[0]._mpf_
        mantissa, octave = -mantissa if is_negative else mantissa, exponent + length
        total, unit = 0, max([size + k * octave for k, size in sizes]) - places
        for k, digits, scale in rows:
            total = total * mantissa >> length
            if digits:
                shift = scale + k * octave - unit
                total += digits << shift if shift >= 0 else digits >> -shift
        return libmp.from_man_exp(total, unit, bits, _NEAREST)

    return value
