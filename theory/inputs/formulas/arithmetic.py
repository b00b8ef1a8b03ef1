"""SymPy's arithmetic, with the size of each result bounded before it is built.

SymPy evaluates as it constructs, so `9^9^9` or `exp(10^9*log(2))` would take the machine with it. Every
operation here first bounds what it is about to make, and then checks what it made.

A product of powers may have any degree, as z^499*exp(-z) has, since its logarithm has a low one. It must
pass `of_low_degree` before anything else is made of it.

Guarantee: every other part of a result is within the limit on degree, every number is within the limit on
length, and every constant is real and finite.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

import sympy
from flint import arb, ctx
from sympy import (
    Abs,
    Add,
    Basic,
    Expr,
    Integer,
    Max,
    Min,
    Mul,
    Piecewise,
    Pow,
    Rational,
    S,
    exp,
    gamma,
    log,
    oo,
)
from sympy.functions.elementary.piecewise import ExprCondPair

from theory.errors import InputError
from theory.inputs import limits
from theory.inputs.messages import quoted
from theory.kernel.balls import ball, exact
from theory.kernel.signs import try_sign
from theory.typeset import plain

_SMALLER = "Use smaller numbers or exponents."
_CHECK = "Check it, and the values of its parameters."
_LOWER = "Lower the exponents. Only a factor of a whole density may have a higher one, as in z^499*exp(-z)."


def add(terms: Sequence[Expr]) -> Expr:
    return _in_halves(Add, terms)


def multiply(factors: Sequence[Expr]) -> Expr:
    return _in_halves(Mul, factors)


def _in_halves(operation: Callable[..., Expr], parts: Sequence[Expr]) -> Expr:
    """Combine two at a time, so that a long chain is stopped as soon as its numbers outgrow the limit."""
    if len(parts) == 1:
        return parts[0]
    middle = len(parts) // 2
    return checked(operation(_in_halves(operation, parts[:middle]), _in_halves(operation, parts[middle:])))


def power(base: Expr, exponent: Expr) -> Expr:
    if base is S.Exp1:
        return exponential(exponent)
    if base.is_zero and exponent.is_negative:
        raise InputError("The formula divides by zero.", _CHECK)
    _bound_power(base, exponent)
    coefficient, rest = base.as_coeff_Mul()
    if (
        exponent.is_Rational
        and exponent.q > 100
        and coefficient.is_Rational
        and coefficient not in (0, 1, -1)
    ):
        # SymPy writes 24^(p/q) as the q-th root of an integer of about q digits. It leaves primes alone.
        primes = sympy.factorrat(abs(coefficient), limit=1000)
        roots = [Pow(prime, count * exponent) for prime, count in primes.items()]
        return checked(Mul(*roots, Pow(sympy.sign(coefficient) * rest, exponent)))
    return checked(Pow(base, exponent))


def exponential(argument: Expr) -> Expr:
    """Return exp(argument). SymPy turns exp(n*log(b)) into b^n, so that is bounded as a power."""
    logarithms, others = sympy.sift(Add.make_args(argument), _is_logarithm, binary=True)
    powers = [power(rest.args[0], factor) for factor, rest in (term.as_coeff_Mul() for term in logarithms)]
    _bound_logarithms(Add(*others))
    return multiply([checked(exp(Add(*others))), *powers])


def _is_logarithm(term: Expr) -> bool:
    return isinstance(term.as_coeff_Mul()[1], log)


def absolute(argument: Expr) -> Expr:
    """Return |argument| for a real argument. SymPy, unsure of that, would bring in real parts and angles."""
    if argument.is_number:
        return argument if sign(argument) >= 0 else -argument
    return Abs(argument, evaluate=bool(argument.is_polynomial()) or isinstance(argument, Abs))


def gamma_function(argument: Expr) -> Expr:
    if argument.is_number:
        size = _size(argument)
        limits.NUMBER_LENGTH.check(size * math.log10(size + 1), "The factorial or gamma function", _SMALLER)
    return checked(gamma(argument))


def hyperbolic(kind: Callable[[Expr], Expr], argument: Expr) -> Expr:
    """Return sinh, cosh or tanh. To find its sign, SymPy makes z^(p/q) a polynomial of degree p."""
    exponents = (part.exp for part in argument.atoms(Pow) if part.exp.is_Rational)
    size = max((abs(exponent.p) for exponent in exponents), default=0)
    limits.HYPERBOLIC_EXPONENT.check(size, "An exponent", "Round it, or write the function with exp.")
    return checked(kind(argument))


def extreme(kind: type[Min | Max], *values: Expr) -> Expr:
    """Return the least or the greatest. SymPy would compare every pair, and in floating point."""
    numbers, others = sympy.sift(values, lambda value: bool(value.is_number), binary=True)
    best = numbers[:1]
    for number in numbers[1:]:
        best = [number] if (sign(number - best[0]) > 0) == (kind is Max) else best
    return kind(*best, *others, evaluate=False)


def compare(relation: Callable[[Expr, Expr], Basic], left: Expr, right: Expr) -> Basic:
    """Return a condition, decided exactly if both sides are numbers."""
    if left.is_number and right.is_number and left != right:
        return relation(Integer(sign(left - right)), S.Zero)
    return relation(left, right)


def floor(number: Expr) -> Expr:
    """Round down, exactly. SymPy's own floor trusts a floating-point value near an integer."""
    if not number.is_number:
        return sympy.floor(number, evaluate=False)
    if number.is_Rational:
        return Integer(number.p // number.q)
    for value in _sharpening(number):
        if value.rad() < 0.25:
            nearest = Integer(round(exact(value)))
            return nearest if sign(number - nearest) >= 0 else nearest - 1
    raise _too_close(number)


def sign(number: Expr) -> int:
    """Return -1, 0 or 1, proved."""
    if (found := try_sign(number)) is None:
        raise _too_close(number)
    return found


def _too_close(number: Expr) -> InputError:
    return InputError(f"{quoted(plain(number))} is too close to call.", "Write it in a simpler form.")


def _sharpening(number: Expr) -> Iterator[arb]:
    """Yield ever narrower enclosures."""
    for bits in (64, 1024, 16384):
        with ctx.workprec(bits):
            value = ball(number)
        yield value


def substitute(formula: Basic, symbol: Basic, value: Expr) -> Expr:
    """Return the formula with a number in place of a symbol, built with the same care."""
    if not formula.has(symbol):
        return formula
    if formula == symbol:
        return value
    if isinstance(formula, Piecewise):
        chosen = (piece for piece, condition in formula.args if substitute(condition, symbol, value))
        return substitute(next(chosen), symbol, value)
    parts = [substitute(part, symbol, value) for part in formula.args]
    if formula.is_Add or formula.is_Mul:
        return _in_halves(formula.func, parts)
    if formula.is_Relational:
        return compare(formula.func, *parts)
    if isinstance(formula, Min | Max):
        return extreme(formula.func, *parts)
    careful: dict[type, Callable[..., Expr]] = {
        Pow: power,
        exp: exponential,
        Abs: absolute,
        gamma: gamma_function,
        sympy.floor: floor,
    }
    return checked(careful.get(formula.func, formula.func)(*parts))


def checked(result: Expr) -> Expr:
    """Return a result that is within the limits, and refuse any other."""
    _degrees(result)
    return result


def degree(part: Basic) -> float:
    """Return the highest degree in any symbol."""
    return max(_degrees(part).values(), default=0)


def of_low_degree(part: Expr) -> Expr:
    """Return an expression that is within the limit on degree, and refuse any other."""
    limits.DEGREE.check(degree(part), "The formula", _LOWER)
    return part


@lru_cache(maxsize=2**14)
def _degrees(part: Basic) -> dict[Basic, float]:
    """Check an expression from its leaves up, and return its degree in each symbol.

    A function such as sin counts as one factor, and a quotient as the larger of its two halves.
    """
    if part.is_Symbol:
        return {part: 1}
    inner = [_degrees(argument) for argument in part.args]
    if isinstance(part, Expr) and part.is_number:
        _check_constant(part)
    in_pieces = isinstance(part, Piecewise | ExprCondPair)
    if not (part.is_Mul or (part.is_Pow and part.exp.is_number) or in_pieces):
        for argument in part.args:
            of_low_degree(argument)
    degrees: dict[Basic, float] = {}
    for symbol in {symbol for counts in inner for symbol in counts}:
        counts = [argument.get(symbol, 0) for argument in inner]
        if part.is_Mul:
            below = sum(n for n, f in zip(counts, part.args, strict=True) if f.is_Pow and f.exp.is_negative)
            degrees[symbol] = max(below, sum(counts) - below)
        elif part.is_Pow and part.exp.is_number:
            degrees[symbol] = counts[0] * _size(part.exp)
        elif part.is_Add or isinstance(part, Abs) or (in_pieces and max(counts) > limits.DEGREE.most):
            degrees[symbol] = max(counts)
        else:
            degrees[symbol] = 1
    return degrees


def _check_constant(number: Expr) -> None:
    if number in (oo, -oo):
        return
    if number.is_Rational:
        limits.NUMBER_LENGTH.check(_length(number), "A number", _SMALLER)
        return
    if number in (S.ComplexInfinity, S.NaN):
        raise InputError("The formula has no value: it divides by 0, or takes log(0) or the like.", _CHECK)
    balls = () if number is S.ImaginaryUnit else _sharpening(number)
    value = next((value for value in balls if value.is_finite()), None)
    if value is None:
        raise InputError("The formula is not real: it takes a root or log of a negative number.", _CHECK)
    if not value.contains(0):
        limits.NUMBER_LENGTH.check(abs(float(abs(value).log())) / math.log(10), "A number", _SMALLER)


def _bound_power(base: Expr, exponent: Expr) -> None:
    """Refuse a power whose constant factor, which SymPy would write out, is too long."""
    for factor in Mul.make_args(base):
        root, inner = factor.as_base_exp()
        if root is S.Exp1:
            _bound_logarithms(inner * exponent)
        if root.is_number:
            constant = Add(*(term for term in Add.make_args(inner * exponent) if term.is_number))
            length = max(map(_length, root.atoms(Rational)), default=0) or (0 if root.is_Rational else 0.4)
            limits.NUMBER_LENGTH.check(length * _size(constant), "The power", _SMALLER)


def _bound_logarithms(argument: Expr) -> None:
    """Inside exp, SymPy tries n*log(b) as log(b^n), however deep it lies."""
    for product in argument.atoms(Mul):
        logarithms, others = sympy.sift(product.args, lambda part: isinstance(part, log), binary=True)
        for logarithm in logarithms:
            _bound_power(logarithm.args[0], Mul(*others))


def _length(number: Rational) -> float:
    return math.log10(max(abs(number.p), number.q))


def _size(number: Expr) -> float:
    """Return |number|, capped where floats end."""
    if number.is_Rational:
        return float(min(abs(number), 10**300))
    return min(float(abs(next(value for value in _sharpening(checked(number)) if value.is_finite()))), 1e300)
