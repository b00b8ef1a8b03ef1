"""Exact numbers and formulas, evaluated in ball arithmetic.

`ball` encloses a SymPy number. `Formula` compiles an expression in z to a straight-line program that runs on
Arb's real balls and on any arithmetic with the same methods, such as `Interval`, `Box` and `Germ`.

A ball is a midpoint with a radius that holds every rounding error (Johansson, Arb: efficient
arbitrary-precision midpoint-radius interval arithmetic, 2017; not consulted). Evaluated at 53 bits,
exp(1e-30) - 1 is a ball around zero. `ball` sees that, raises the precision, and returns 1e-30 to 15 digits.

Guarantee: a result contains the true value. Where that is undefined or not real, the ball is not finite.
"""

import operator
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from typing import Any, TypeVar

import sympy
from flint import arb, arb_poly, ctx, fmpq, fmpz_poly
from sympy import Expr

from numerics.estimates import OutOfReach
from theory.distributions import z
from theory.kernel.points import Points
from theory.kernel.special import nodes
from theory.kernel.special.registry import SPECIAL

Number = TypeVar("Number")
_EXTRA_BITS = (32, 256, 4096, 16384)
"""Tried in turn. The last absorbs a cancellation of 4,900 digits, more than a number in a file may have."""


class NoBallArithmetic(OutOfReach):
    """The formula has a function that is not enclosed here."""


class Side(sympy.Function):
    """The sign of a real formula. Its derivative is 0 away from the jump, and has no bound across it."""

    def fdiff(self, argindex: int = 1) -> Expr:
        return (self**2 - 1) / self.args[0]


def _same_names(names: str) -> dict[type, str]:
    return {getattr(sympy, name): name for name in names.split()}


_METHODS = _same_names("exp log sin cos sinh cosh tanh gamma") | {
    Side: "sgn",
    sympy.sign: "sgn",
    sympy.Abs: "__abs__",
}
_CONSTANT_METHODS = (
    _METHODS
    | _same_names("tan cot asin acos acosh atanh erfc zeta floor")
    | {nodes.erfc: "erfc", nodes.loggamma: "lgamma"}
    | {sympy.loggamma: "lgamma", sympy.ceiling: "ceil", sympy.factorial: "fac", sympy.LambertW: "lambertw"}
)
_FOLDS = {sympy.Add: operator.add, sympy.Mul: operator.mul, sympy.Min: arb.min, sympy.Max: arb.max}
_NAMED = {
    sympy.pi: arb.pi,
    sympy.E: arb.const_e,
    sympy.EulerGamma: arb.const_euler,
    sympy.oo: arb.pos_inf,
    -sympy.oo: arb.neg_inf,
}


def ball(number: Expr | Fraction | int) -> arb:
    """Enclose an exact real number, to the working precision even if its formula cancels."""
    if isinstance(number, Fraction | int | sympy.Rational):
        return arb(fmpq(number.numerator, number.denominator))
    if number in _NAMED:
        return _NAMED[number]()
    for extra in _EXTRA_BITS:
        with ctx.extraprec(extra):
            value = _evaluate(number)
        if value.rel_accuracy_bits() >= ctx.prec:
            break
    return +value


def exact(point: arb) -> Fraction:
    """Return the midpoint of a ball."""
    mantissa, exponent = point.mid().man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)


def magnitude(value: arb) -> int:
    """Return an integer just above log2 |value|, and 0 for an exact zero."""
    mantissa, exponent = value.abs_upper().man_exp()
    return int(exponent) + int(mantissa).bit_length()


def _evaluate(number: Expr) -> arb:
    if number.is_Rational or number.is_Float:
        return ball(sympy.Rational(number))
    if number in _NAMED:
        return _NAMED[number]()
    if isinstance(number, sympy.CRootOf) and number.is_real:
        roots = fmpz_poly([int(c) for c in reversed(number.poly.all_coeffs())]).complex_roots()
        return sorted((root.real for root, _ in roots if root.imag.is_zero()), key=arb.mid)[number.index]
    if number.is_Pow and number.exp.is_Integer:
        return power(_evaluate(number.base), int(number.exp))
    values = [_evaluate(argument) for argument in number.args]
    if number.is_Pow:
        return values[0] ** values[1]
    if number.func in _FOLDS:
        return reduce(_FOLDS[number.func], values)
    if number.func is sympy.besseli:
        return values[1].bessel_i(values[0])
    if number.func in (sympy.besselk, nodes.besselk):
        order = abs(number.args[0])
        return (_evaluate(nodes.LogMatern(order, number.args[1])) - ball(order) * values[1].log()).exp()
    if number.func in SPECIAL and (bounds := SPECIAL[number.func].bounds):
        return bounds(ball, *number.args[:-1])(values[-1])
    if number.func in _CONSTANT_METHODS and len(values) == 1:
        return getattr(values[0], _CONSTANT_METHODS[number.func])()
    raise NoBallArithmetic(f"{number.func.__name__} has no ball arithmetic here.")


def power(base: Any, exponent: int) -> Any:
    """Return base^exponent, also on a ball around zero, where Arb's own power is undefined."""
    if isinstance(base, arb) and exponent > 0 and base.contains(0):
        return arb(0, base.abs_upper() ** exponent) if not base.is_zero() else base
    return base**exponent


def _real_power(base: Any, exponent: arb) -> Any:
    if isinstance(base, Points):
        return base.paired(operator.pow, exponent)
    return base**exponent if isinstance(base, arb) else (base.log() * exponent).exp()


def _polynomial(x: Any, polynomial: arb_poly) -> Any:
    return polynomial(x) if isinstance(x, arb) else x.polynomial(polynomial)


class Formula:
    """A function of z. Shared subexpressions are evaluated once, and constants once for each precision."""

    def __init__(self, expression: Expr) -> None:
        self._steps: list[tuple[Callable[[Any, Any], Any], int, int, int]] = []
        self._constants: dict[int, Callable[[], Any]] = {}
        self._registers: dict[int, list[Any]] = {}
        self._places: dict[Expr, int] = {z: 0}
        self._size = 1
        self._result = self._compile(nodes.in_logarithms(expression))

    def __call__(self, x: Number) -> Number:
        if ctx.prec not in self._registers:
            constants = self._constants
            self._registers[ctx.prec] = [
                constants[i]() if i in constants else None for i in range(self._size)
            ]
        registers = self._registers[ctx.prec].copy()
        registers[0] = x
        for operation, first, second, target in self._steps:
            registers[target] = operation(registers[first], registers[second])
        return registers[self._result]

    def _constant(self, make: Callable[[], Any]) -> int:
        self._constants[self._size] = make
        self._size += 1
        return self._size - 1

    def _step(self, operation: Callable[[Any, Any], Any], first: int, second: int = 0) -> int:
        self._steps.append((operation, first, second, self._size))
        self._size += 1
        return self._size - 1

    def _compile(self, node: Expr) -> int:
        if node not in self._places:
            self._places[node] = self._translate(node)
        return self._places[node]

    def _translate(self, node: Expr) -> int:
        if not node.has(z):
            return self._monomials([node])
        if node.is_Add:
            monomials = [term for term in node.args if monomial_degree(term) is not None]
            if sum(term.has(z) for term in monomials) > 1:
                rest = [self._compile(term) for term in node.args if term not in monomials]
                return self._fold(operator.add, [self._monomials(monomials), *rest])
        if node.is_Add or node.is_Mul:
            fixed = [part for part in node.args if not part.has(z)]
            places = [self._compile(part) for part in node.args if part.has(z)]
            if fixed:
                places.append(self._constant(lambda: ball(node.func(*fixed))))
            return self._fold(_FOLDS[node.func], places)
        if node.is_Pow:
            return self._raised(node.base, node.exp)
        if node.func in SPECIAL:
            return self._special(node)
        if node.func in _METHODS:
            method = operator.methodcaller(_METHODS[node.func])
            return self._step(lambda x, _: method(x), self._compile(node.args[0]))
        raise NoBallArithmetic(f"{node.func.__name__} has no ball arithmetic here.")

    def _special(self, node: Expr) -> int:
        if (bounds := SPECIAL[node.func].bounds) is None:
            return self._compile(nodes.in_logarithms(node))
        function = self._constant(lambda: bounds(ball, *node.args[:-1]))
        return self._step(operator.call, function, self._compile(node.args[-1]))

    def _fold(self, operation: Callable[[Any, Any], Any], places: list[int]) -> int:
        return reduce(lambda first, second: self._step(operation, first, second), places)

    def _raised(self, base: Expr, exponent: Expr) -> int:
        if exponent.is_Integer:
            return self._step(power, self._compile(base), self._constant(lambda: int(exponent)))
        if exponent.has(z):
            return self._compile(sympy.exp(exponent * sympy.log(base), evaluate=False))
        return self._step(_real_power, self._compile(base), self._constant(lambda: ball(exponent)))

    def _monomials(self, terms: list[Expr]) -> int:
        """Compile a sum of monomials as one step, which an arithmetic can protect from cancellation."""
        coefficients = [sympy.S.Zero] * (1 + max(monomial_degree(term) or 0 for term in terms))
        for term in terms:
            coefficients[monomial_degree(term) or 0] += term.as_independent(z, as_Add=False)[0]
        return self._step(_polynomial, 0, self._constant(lambda: arb_poly([ball(c) for c in coefficients])))


def monomial_degree(term: Expr) -> int | None:
    """Return k if the term is a constant times z^k for a natural number k of at most 1,000."""
    if not term.has(z):
        return 0
    base, exponent = term.as_independent(z, as_Add=False)[1].as_base_exp()
    return int(exponent) if base == z and exponent.is_Integer and 0 < exponent <= 1000 else None
