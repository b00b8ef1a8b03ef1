"""Every zero of a continuous formula in an open interval, exactly. They are where a density may have kinks.

A formula is taken apart until it is a polynomial: a product vanishes where a factor does, and f(u) = c is
turned into u = f^-1(c). Each step is an equivalence, so no zero is lost. So exp(-z^2) - 2 exp(-2 z^2) becomes
z^2 - log 2, whose zeros are ±sqrt(log 2).

What resists is tried at -1, 0 and 1, and the rest of the interval is proved free of zeros by interval
bisection with a monotonicity test (Moore, Interval Analysis, 1966; not consulted). So exp(z) - 1 - z has only
the zero 0, since its slope has one sign on each side. Failing that, as for z - cos(z), the answer is
`Unknown`.
"""

from collections.abc import Iterator
from functools import cmp_to_key
from itertools import pairwise

import sympy
from flint import ctx
from sympy import Add, Expr, Integer, exp, log, oo, pi, sqrt

from theory.densities.analysis.oscillation import definite_sign, periodic
from theory.densities.analysis.parameter_signs import (
    compare,
    factored,
    only_sign,
    possible_signs,
    sign,
    strict_sign,
)
from theory.densities.analysis.ranges import between, enclose
from theory.distributions import z
from theory.kernel.signs import HYPERBOLIC, Unknown, exponential_numerator
from theory.kernel.special.nodes import erfc
from theory.kernel.special.registry import SPECIAL
from theory.typeset import plain

MOST_BOXES = 300
"""Bisection never ends at a zero that was not guessed. This leaves room for 150 halvings."""
MOST_PERIODS = 32
"""Each period of a sine has two zeros, and each zero costs the analysis of two more ends."""
PRECISION = 128
"""Bits for the intervals: twice the usual, as a formula cancels near a zero."""
SPREAD_DEPTH = 4
"""Four halvings give 15 points at which to look for a change of sign."""
HIGHEST_DERIVATIVE = 4
"""Enough to see a formula leave a zero of order four, such as that of cos(z) - 1 + z^2/2."""

_ROOT = sympy.Dummy("t")


def zeros(formula: Expr, lower: Expr, upper: Expr) -> list[Expr]:
    """Return the zeros strictly between the ends, ascending. A constant has none, even if it is 0."""
    with ctx.workprec(PRECISION):
        found = [root for root in _roots(formula, lower, upper) if _inside(root, lower, upper)]
    found.sort(key=cmp_to_key(compare))
    return found[:1] + [root for before, root in pairwise(found) if compare(before, root)]


def inner_point(lower: Expr, upper: Expr) -> Expr:
    """Return a point strictly between the ends. Repeated, it halves an interval or doubles a reach."""
    if lower == -oo:
        return Integer(0) if upper == oo else upper - _stride(upper)
    return lower + _stride(lower) if upper == oo else (lower + upper) / 2


def _stride(end: Expr) -> Expr:
    return abs(end) + 1 if end.is_Rational else Integer(1)


def _inside(point: Expr, lower: Expr, upper: Expr) -> bool:
    return compare(point, lower) > 0 and compare(point, upper) < 0


def _roots(formula: Expr, lower: Expr, upper: Expr) -> list[Expr]:
    """Return real points that include all the zeros in the interval and, in it, nothing else."""
    if z not in formula.free_symbols or 0 not in possible_signs(formula, between(lower, upper)):
        return []
    if _terms_agree(formula, lower, upper):
        return []
    for method in (_by_inversion, _by_coefficients, _by_factoring, _by_squaring):
        if (roots := method(formula, lower, upper)) is not None:
            return roots
    try:
        return _by_bisection(formula, lower, upper)
    except Unknown:
        if not formula.has(*HYPERBOLIC):
            raise
        # In tanh(z + 1) - tanh(z - 1) the limits cancel, which no interval shows and algebra does.
        return _roots(exponential_numerator(formula), lower, upper)


def _by_inversion(formula: Expr, lower: Expr, upper: Expr) -> list[Expr] | None:
    parts = _equivalents(formula, lower, upper)
    return None if parts is None else [root for part in parts for root in _roots(part, lower, upper)]


def _by_factoring(formula: Expr, lower: Expr, upper: Expr) -> list[Expr] | None:
    product = factored(formula)
    factors = [factor for factor in sympy.Mul.make_args(product) if z in factor.free_symbols]
    # Factoring may only have pulled out a constant, which would lead back here.
    if product.func not in (sympy.Mul, sympy.Pow) or (len(factors) == 1 and factors[0].is_Add):
        return None
    return [root for factor in factors for root in _roots(factor, lower, upper)]


def _terms_agree(formula: Expr, lower: Expr, upper: Expr) -> bool:
    """Whether this is a mixture whose terms have one sign. A weight such as 1 - p splits its family."""
    if not formula.is_Add or formula.free_symbols == {z} or formula.is_polynomial(z):
        return False
    terms = [term.as_independent(z, as_Add=False) for term in formula.args]
    shapes = [only_sign(shape, between(lower, upper)) or 0 for _, shape in terms]
    if not all(shapes) or any(z not in shape.free_symbols for _, shape in terms):
        return False
    return {sign(weight) * side for (weight, _), side in zip(terms, shapes, strict=True)} in ({1}, {-1})


def _equivalents(formula: Expr, lower: Expr, upper: Expr) -> list[Expr] | None:
    """Return simpler formulas, one of which vanishes exactly where this one does."""
    if formula.is_Mul:
        return list(formula.args) if sign(formula.as_independent(z)[0]) else []
    offset, varying = formula.as_independent(z, as_Add=True)
    if varying.is_Add:
        return _balanced(*varying.args) if offset == 0 and len(varying.args) == 2 else None
    factor, outer = varying.as_independent(z, as_Add=False)
    if not sign(factor):
        return []
    value = -offset / factor
    if outer.is_Pow:
        return _invert_power(outer.base, outer.exp, value)
    if isinstance(outer, sympy.sin | sympy.cos):
        return _invert_sinusoid(outer, value, lower, upper)
    preimages = _preimages(outer.func, value)
    return None if preimages is None else [outer.args[0] - point for point in preimages]


def _preimages(function: type, value: Expr) -> list[Expr] | None:
    if function is exp:
        return [log(value)] if sign(value) > 0 else []
    if function is log:
        return [exp(value)]
    if function is sympy.sinh:
        return [log(value + sqrt(value**2 + 1))]
    if function is sympy.cosh:
        return [side * log(value + sqrt(value**2 - 1)) for side in (-1, 1) if sign(value - 1) >= 0]
    if function is sympy.tanh:
        return [log((1 + value) / (1 - value)) / 2] if sign(1 - value**2) > 0 else []
    if function is sympy.asinh:
        return [sympy.sinh(value)]
    if function is sympy.atan:
        return [sympy.sin(value) / sympy.cos(value)] if sign(pi**2 / 4 - value**2) > 0 else []
    if function in (sympy.erf, erfc):
        level = value if function is sympy.erf else 1 - value
        return [] if sign(1 - level**2) <= 0 else None if sign(level) else [Integer(0)]
    return None


def _invert_power(base: Expr, exponent: Expr, value: Expr) -> list[Expr] | None:
    side = sign(value)
    if side == 0:
        return [] if exponent.is_Rational and exponent < 0 else [base]
    if z in exponent.free_symbols:
        return [exponent * log(base) - log(value)] if side > 0 else []
    if not sign(exponent):
        return []
    size = (side * value) ** (1 / exponent)
    if exponent.is_Integer and exponent % 2:
        return [base - side * size]
    if side < 0:
        return []
    return [base - size, base + size] if exponent.is_Integer else [base - size]


def _invert_sinusoid(wave: Expr, value: Expr, lower: Expr, upper: Expr) -> list[Expr] | None:
    if sign(1 - value**2) < 0:
        return []
    phase, angle = wave.args[0], sympy.acos(value)
    turns = enclose(phase / (2 * pi), between(lower, upper))
    if not turns.is_finite() or not turns.high - turns.low < MOST_PERIODS or angle.has(sympy.acos):
        return None
    first, last = (int(end.floor().unique_fmpz()) for end in (turns.low, turns.high))
    shift = pi / 2 if isinstance(wave, sympy.sin) else 0
    return [phase - shift - side * angle - 2 * pi * k for k in range(first - 1, last + 2) for side in (-1, 1)]


def _balanced(first: Expr, second: Expr) -> list[Expr] | None:
    """a exp(u) + b exp(v) vanishes where u - v = log(-b/a), and f(u) - f(v) where u = v, if f is monotone."""
    (a, left), (b, right) = (term.as_independent(z, as_Add=False) for term in (first, second))
    is_pair = left.func is right.func and left.func in (log, *SPECIAL) and left.args[:-1] == right.args[:-1]
    if is_pair and (a == -b or (a == b and left.func is not log and SPECIAL[left.func].is_odd)):
        return [sympy.expand(left.args[-1] + b / a * right.args[-1])] if sign(a) else []
    if not (isinstance(left, exp) and isinstance(right, exp)):
        return None
    return [sympy.expand(left.args[0] - right.args[0]) - log(-b / a)] if sign(a) * sign(b) < 0 else []


def _by_squaring(formula: Expr, lower: Expr, upper: Expr) -> list[Expr] | None:
    """A + B sqrt(C) vanishes only where the polynomial A^2 - B^2 C does, though not at all its zeros."""
    roots = [p for p in formula.atoms(sympy.Pow) if p.exp == sympy.S.Half and z in p.free_symbols]
    linear = formula.xreplace({roots[0]: _ROOT}).as_poly(_ROOT) if len(roots) == 1 else None
    if linear is None or linear.degree() != 1:
        return None
    b, a = linear.all_coeffs()
    squared = sympy.expand(a**2 - b**2 * roots[0].base)
    if squared == 0 or not squared.is_polynomial(z):
        return None
    candidates = (root for root in _roots(squared, lower, upper) if _inside(root, lower, upper))
    return [root for root in candidates if not sign(formula.xreplace({z: root}))]


def _by_coefficients(formula: Expr, *_interval: Expr) -> list[Expr] | None:
    """Solve a polynomial of degree two at most, or one with rational coefficients."""
    if not formula.is_polynomial(z):
        return None
    coefficients = sympy.Poly(formula, z).all_coeffs()
    while coefficients and not sign(coefficients[0]):
        coefficients.pop(0)
    if len(coefficients) <= 2:
        return [factored(-coefficients[1] / coefficients[0])] if len(coefficients) == 2 else []
    if len(coefficients) == 3:
        a, b, c = coefficients
        discriminant = factored(b**2 - 4 * a * c)
        sides = (-1, 1) if sign(discriminant) >= 0 else ()
        return [sympy.expand((-b + side * sqrt(discriminant)) / (2 * a)) for side in sides]
    if all(coefficient.is_Rational for coefficient in coefficients):
        return list(sympy.Poly(coefficients, _ROOT).real_roots())
    return None


def _by_bisection(formula: Expr, lower: Expr, upper: Expr) -> list[Expr]:
    if periodic(formula) and definite_sign(formula):
        return []
    guesses = [point for point in map(Integer, (-1, 0, 1)) if formula.subs(z, point) == 0]
    roots = [point for point in guesses if _inside(point, lower, upper)]
    if not all(_keeps_sign(formula, *ends) for ends in pairwise([lower, *roots, upper])):
        raise Unknown(f"the zeros of {plain(formula)} could not all be found exactly")
    return roots


def _keeps_sign(formula: Expr, lower: Expr, upper: Expr) -> bool:
    """Prove by bisection that the formula has no zero in the open interval."""
    side = _sign_at(formula, inner_point(lower, upper))
    # A few points usually expose a change of sign at far less cost than a failed proof.
    if any(_sign_at(formula, point) == -(side or 0) for point in _spread(lower, upper, SPREAD_DEPTH)):
        return False
    boxes = [(lower, upper)]
    for a, b in boxes:
        if only_sign(formula, between(a, b)) or ((a == lower or b == upper) and _leaves_zero(formula, a, b)):
            continue
        middle = inner_point(a, b)
        if len(boxes) > MOST_BOXES or not side or _sign_at(formula, middle) != side:
            return False
        boxes += [(a, middle), (middle, b)]
    return True


def _spread(lower: Expr, upper: Expr, depth: int) -> list[Expr]:
    middle = inner_point(lower, upper)
    return [middle, *_spread(lower, middle, depth - 1), *_spread(middle, upper, depth - 1)] if depth else []


def _sign_at(formula: Expr, point: Expr) -> int | None:
    """Return the sign at a point, provided that the formula is continuous up to it."""
    box = between(point, point)
    if not all(enclose(part, box).is_finite() for part in sympy.preorder_traversal(formula)):
        return None
    return strict_sign(formula, point, point) or (0 if formula.subs(z, point) == 0 else None)


def _leaves_zero(formula: Expr, lower: Expr, upper: Expr) -> bool:
    """Near a zero or infinity bisection never ends, but the formula may be seen to move away from zero."""
    return any(_monotone_sign(scaled, lower, upper) for scaled in _rescaled(formula, lower, upper))


def _rescaled(formula: Expr, lower: Expr, upper: Expr) -> Iterator[Expr]:
    """Yield the formula, and its quotients by those of its parts that have no zero, as one may dominate."""
    yield formula
    terms = Add.make_args(formula)
    for divisor in (*terms, *sorted(formula.atoms(exp), key=sympy.default_sort_key)):
        if z in divisor.free_symbols and only_sign(divisor, between(lower, upper)):
            yield Add(*(sympy.powsimp(term / divisor) for term in terms))


def _monotone_sign(formula: Expr, lower: Expr, upper: Expr, depth: int = HIGHEST_DERIVATIVE) -> int | None:
    """A formula that rises from a value >= 0, or falls to one, is positive. Likewise for its slope."""
    if (side := only_sign(formula, between(lower, upper))) or depth == 0:
        return side
    left, right = _sign_at(formula, lower), _sign_at(formula, upper)
    if (left is None and right is None) or formula.has(sympy.Abs):
        return None
    slope = _monotone_sign(formula.diff(z), lower, upper, depth - 1)
    if not slope:
        return None
    return slope if left in (0, slope) else -slope if right in (0, -slope) else None
