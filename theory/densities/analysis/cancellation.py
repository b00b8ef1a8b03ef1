"""Other ways to write a log-density, for a tail in which its terms cancel.

Intervals cannot show that sqrt(2 + z^4) - z^2 or Phi(z + 1) - Phi(z - 1) stays positive, so its logarithm has
no bound. Such a sum is regrouped. Each function in it is written as its limit plus an exact remainder,

    sqrt(2 + z^4) = z^2 + 2/(sqrt(2 + z^4) + z^2),    erfc(-z) = 2 - erfc(z),    exp(-1/z) = 1 + expm1(-1/z),

and the whole is multiplied out over one denominator, so that the limits cancel on paper. Where the remainders
cancel in turn, no form is found.

Guarantee: a form equals the formula wherever that is real and finite. Tail bounds only choose among
identities, each of which holds on the whole line.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from itertools import combinations
from typing import TypeVar

import sympy
from flint import arb, ctx
from sympy import Add, Expr, Mul, Poly, atan, exp, log, pi, sqrt

from numerics.estimates import OutOfReach
from theory.distributions import z
from theory.kernel.balls import Formula
from theory.kernel.intervals import EVERYTHING, Interval, Unbounded
from theory.kernel.signs import try_sign
from theory.kernel.special.nodes import Expm1, Hazard, Log1p, erfc, split_logarithm
from theory.kernel.tail_bounds import Germ

Answer = TypeVar("Answer")

MOST_TERMS = 400
"""In a numerator that is multiplied out. It keeps the work to about a second."""

_FAR_OCTAVE = 2**16
"""Beyond every number that a formula may hold."""

_IN_EXPONENTIALS: dict[type, Callable[[Expr], Expr]] = {
    sympy.exp: lambda e: e,
    sympy.cosh: lambda e: (e + 1 / e) / 2,
    sympy.sinh: lambda e: (e - 1 / e) / 2,
    sympy.tanh: lambda e: (e**2 - 1) / (e**2 + 1),
}


@lru_cache(maxsize=256)
def tail_form(psi: Expr, side: int) -> Expr | None:
    """Return a form that suits z -> side * oo, or None if psi needs none or none is found."""

    def regrouped(part: Expr) -> Expr:
        if (inner := _sharpened(part.args[0])) == part.args[0]:
            return part
        return split_logarithm(inner) if isinstance(part, log) else inner**part.exp

    def needs_sign(part: Expr) -> bool:
        return isinstance(part, log) or (part.is_Pow and not (part.exp.is_Integer and part.exp > 0))

    turned = psi.xreplace({z: side * z})
    form = turned.replace(needs_sign, regrouped)
    return None if form == turned else form.xreplace({z: side * z})


def over_one_denominator(total: Expr) -> tuple[dict[Expr, Expr], Expr] | None:
    """Write a sum as that of w exp(u) over a denominator. Return the w by their u, unless they are many."""
    exponents: dict[Expr, Expr] = {}
    others: dict[Expr, Expr] = {}

    def algebraic(part: Expr) -> Expr:
        """Put a symbol for each function, so that SymPy does not split exp(-(z - 5)^2) into three."""
        if part == z or not part.has(z):
            return part
        if part.func in _IN_EXPONENTIALS:
            return _IN_EXPONENTIALS[part.func](exponents.setdefault(part.args[0], sympy.Dummy(positive=True)))
        if _is_arithmetic(part):
            return part.func(*map(algebraic, part.args))
        return others.setdefault(part, sympy.Dummy())

    above, below = algebraic(total).as_numer_denom()
    if _term_count(above) > MOST_TERMS:
        return None
    meanings = {symbol: part for part, symbol in others.items()}
    weights: dict[Expr, Expr] = {}
    for powers, weight in Poly(above, *exponents.values(), sympy.Dummy()).terms():
        exponent = Add(*(power * u for power, u in zip(powers, exponents, strict=False)))
        constant, varying = sympy.expand_mul(exponent).as_independent(z, as_Add=True)
        weights[varying] = weights.get(varying, 0) + weight.xreplace(meanings) * exp(constant)
    return weights, below.xreplace(meanings | {symbol: exp(u) for u, symbol in exponents.items()})


def _is_arithmetic(part: Expr) -> bool:
    return bool(part.is_Add or part.is_Mul or (part.is_Pow and part.exp.is_Integer))


def _term_count(polynomial: Expr) -> int:
    """Bound the number of terms that it has when multiplied out."""
    if polynomial.is_Pow and polynomial.exp.is_Integer and polynomial.exp > 0:
        return math.comb(_term_count(polynomial.base) + int(polynomial.exp) - 1, int(polynomial.exp))
    counts = map(_term_count, polynomial.args)
    return sum(counts) if polynomial.is_Add else math.prod(counts) if polynomial.is_Mul else 1


def _sharpened(formula: Expr) -> Expr:
    """Return the formula, in a form whose size at +oo a tail bound shows, if one is found."""
    if not formula.has(z):
        return formula
    if formula.is_Mul:
        return Mul(*map(_sharpened, formula.args))
    if formula.is_Pow and formula.exp.is_Integer:
        return _sharpened(formula.base) ** formula.exp
    if not (_cancels(formula) and (fraction := over_one_denominator(_about_limits(formula)))):
        return formula
    weights: dict[Expr, Expr] = {}
    for exponent, weight in fraction[0].items():
        constant, varying = _multiplied_out(exponent).as_independent(z, as_Add=True)
        weights[varying] = weights.get(varying, 0) + weight * exp(constant)
    top = None
    for exponent in (u for u, weight in weights.items() if weight != 0):
        top = exponent if top is None or _span(exponent - top).low > 0 else top
    if top is None:
        return formula
    form = exp(top) * Add(*(w * exp(u - top) for u, w in weights.items())) / fraction[1]
    return form if _is_sharp(form) else formula


def _cancels(formula: Expr) -> bool:
    """A tail bound may see constants cancel exactly, as in 1 - erf(z), where an interval would not."""
    if formula.is_nonnegative and formula.is_Add:
        return False
    terms = formula.args if formula.is_Add and not formula.is_polynomial(z) else ()
    return not (_is_sharp(formula) and all(_span(term / formula).is_finite() for term in terms))


def _multiplied_out(exponent: Expr) -> Expr:
    terms = Add.make_args(exponent)
    return Add(*(t.expand() if t.is_polynomial(z) and _term_count(t) <= MOST_TERMS else t for t in terms))


def _about_limits(part: Expr) -> Expr:
    """Write each function of a rational expression as what it tends to at +oo, plus the rest."""
    if part == z or not part.has(z):
        return part
    if part.is_Add and (joined := _joined_pair(part)) is not None:
        return _about_limits(joined)
    if _is_arithmetic(part):
        return part.func(*map(_about_limits, part.args))
    if part.is_Pow:
        return (
            _power_about_limit(part) if not part.exp.has(z) else _about_limits(exp(part.exp * log(part.base)))
        )
    u = part.args[-1]
    if isinstance(part, exp):
        level, rest = u.as_independent(z, as_Add=True)
        return exp(level) * (1 + Expm1(rest)) if _is_small(rest) else part
    if isinstance(part, log):
        return Log1p(_sharpened(u - 1)) if _is_small(u - 1) else part
    span = _span(u)
    if span.is_finite() or not (side := span.sign):
        return part
    if isinstance(part, sympy.erf | erfc):
        tail = 1 - side + 2 * side * exp(-(u**2)) / (sqrt(pi) * Hazard(side * u))
        return tail if isinstance(part, erfc) else 1 - tail
    if isinstance(part, atan):
        return side * (pi / 2 - 2 * atan(1 / (sqrt(1 + u**2) + side * u)))
    return part


def _joined_pair(total: Expr) -> Expr | None:
    """Write a difference of two logarithms, or of two arctangents, as one."""
    for first, second in combinations(total.args, 2):
        (a, f), (b, g) = (term.as_independent(z, as_Add=False) for term in (first, second))
        if f.func is g.func and f.func in (log, atan) and a in (b, -b):
            rest, (u,), (v,) = total - first - second, f.args, g.args
            if f.func is log and a == -b:
                return rest + a * Log1p(_sharpened(_multiplied_out(u - v)) / v)
            v = v if a == -b else -v
            if f.func is atan and _span(u).sign == _span(v).sign:
                below = sqrt(1 + u**2) * sqrt(1 + v**2) + 1 + u * v
                return rest + 2 * a * atan(_sharpened(_multiplied_out(u - v)) / below)
    return None


def _power_about_limit(power: Expr) -> Expr:
    base, exponent = power.args
    if _is_small(base - 1):
        return 1 + Expm1(exponent * Log1p(_sharpened(base - 1)))
    if not ((2 * exponent).is_Integer and base.is_polynomial(z) and _term_count(base) <= MOST_TERMS):
        return power
    square = Poly(base, z, field=True)
    if square.degree() % 2 or try_sign(square.LC()) != 1:
        return power
    # Heron's iteration finds the polynomial part of the root.
    monic, whole = square.monic(), Poly(z ** (square.degree() // 2), z, domain=square.domain)
    for _ in range(whole.degree().bit_length()):
        whole = (whole + monic.quo(whole)).quo_ground(2)
    root, rest = sqrt(square.LC()) * whole.as_expr(), (square - whole**2 * square.LC()).as_expr()
    # The denominator below vanishes only where the rest does, at a negative `root`.
    if not (root.is_nonnegative or (rest.is_number and try_sign(rest))):
        return power
    return (root + rest / (sqrt(base) + root)) ** (2 * exponent)


def _is_small(formula: Expr) -> bool:
    return bool(_span(formula).abs_upper() < 0.5)


def _span(formula: Expr) -> Interval:
    return _asked(formula, Germ.span, EVERYTHING)


def _is_sharp(formula: Expr) -> bool:
    return not formula.has(z) or _asked(formula, Germ.is_sharp, False)


def _asked(formula: Expr, question: Callable[[Germ], Answer], otherwise: Answer) -> Answer:
    """Put a question to the formula's tail bound at +oo."""
    with ctx.workprec(128):
        try:
            return question(Formula(formula)(Germ.beyond(arb(2) ** _FAR_OCTAVE)))
        except (Unbounded, OutOfReach):
            return otherwise
