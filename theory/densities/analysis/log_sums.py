"""Derivatives of a logarithm of exponentials, in a form that interval arithmetic can bound.

The plain derivative of log(e^A + e^B) is a quotient of exponentials. Far out, its numerator and denominator
each range over many orders of magnitude, and the bounds on their ratio are useless. Here it is

    A' w(A - B) + B' w(B - A),    w(x) = 1/(1 + exp(-x)),    w'(x) = 1/(4 cosh(x/2)^2),

whose weights lie between 0 and 1 on any interval. That serves mixtures, and log cosh u as well.

Guarantee: the formulas equal the plain derivatives. Only what is shown positive is taken apart.
"""

from sympy import Add, Expr, Function, Pow, cosh, exp, log

from theory.distributions import z
from theory.kernel.balls import Formula
from theory.kernel.differentiation import differentiated
from theory.kernel.intervals import EVERYTHING, Interval


class LogSum(Function):
    """log(exp(A) + exp(B))."""

    def fdiff(self, argindex: int = 1) -> Expr:
        excess = self.args[argindex - 1] - self.args[2 - argindex]
        return Weight(excess.expand() if excess.is_polynomial(z) else excess)


class Weight(Function):
    """1/(1 + exp(-x))."""

    def fdiff(self, argindex: int = 1) -> Expr:
        return 1 / (4 * cosh(self.args[0] / 2) ** 2)


class RealPower(Function):
    """x^p. SymPy's own derivative of (-z)^p is p (-z)^p / z, which has no bound near 0."""

    def fdiff(self, argindex: int = 1) -> Expr:
        base, exponent = self.args
        return exponent * RealPower(base, exponent - 1)


def weighted_derivatives(psi: Expr) -> tuple[Expr, Expr]:
    """Return the first and the second derivative of a smooth formula."""
    gathered = psi.replace(log, lambda inside: _logarithm(inside) if _is_positive(inside) else log(inside))
    first = differentiated(gathered.replace(_is_real_power, lambda power: RealPower(*power.args)))
    return _written_out(first), _written_out(differentiated(first))


def _is_real_power(part: Expr) -> bool:
    return bool(part.is_Pow and part.base.has(z) and not part.exp.has(z) and not part.exp.is_Integer)


def _logarithm(positive: Expr) -> Expr:
    if isinstance(positive, exp):
        return positive.args[0]
    if isinstance(positive, cosh):
        return LogSum(positive.args[0], -positive.args[0]) - log(2)
    if positive.is_Pow and _is_positive(positive.base):
        return positive.exp * _logarithm(positive.base)
    if positive.has(z) and positive.has(exp, cosh) and all(map(_is_positive, positive.args)):
        if positive.is_Mul:
            return Add(*map(_logarithm, positive.args))
        if positive.is_Add:
            half = len(positive.args) // 2
            return LogSum(_logarithm(Add(*positive.args[:half])), _logarithm(Add(*positive.args[half:])))
    return log(positive)


def _is_positive(formula: Expr) -> bool:
    """Whether a formula is shown to be positive on the whole line, wherever it is defined."""
    if isinstance(formula, exp | cosh) or (formula.is_Pow and _is_positive(formula.base)):
        return True
    if (formula.is_Add or formula.is_Mul) and all(map(_is_positive, formula.args)):
        return True
    return not formula.has(LogSum) and bool(Interval.of(Formula(formula)(EVERYTHING)).low > 0)


def _written_out(formula: Expr) -> Expr:
    formula = formula.replace(RealPower, Pow).replace(Weight, lambda x: 1 / (1 + exp(-x)))
    return formula.replace(LogSum, lambda first, second: log(exp(first) + exp(second)))
