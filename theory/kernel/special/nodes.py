"""The special functions as parts of a SymPy formula.

A user's formula holds `erfc` and `besselk`. Both fall exponentially, so a quotient such as erfc'/erfc is one
of two tiny numbers, which no interval bounds well. `in_logarithms` therefore writes each as the exponential
of a function whose derivative has a node of its own:

    erfc(x) = exp(LogErfc(x))                        LogErfc' = -Hazard
    besselk(v, x) = exp(LogMatern(v, x)) / x^v       LogMatern' = -BesselRatio

Guarantee: `in_logarithms` does not change the value of a formula where that is real.
"""

import sympy
from sympy import Add, Expr, Function, Mul, S, exp, log, pi, sqrt


class _Real(Function):
    def _eval_is_real(self) -> bool:
        return True


class _Positive(_Real):
    def _eval_is_extended_positive(self) -> bool:
        return True


class erfc(_Positive):
    """SymPy's own writes erfc(-x) as 2 - erfc(x), which cancels. The name selects its printers and evalf."""

    @classmethod
    def eval(cls, x: Expr) -> Expr | None:
        return sympy.erfc(x) if x in (S.Zero, S.Infinity, S.NegativeInfinity) else None

    def fdiff(self, argindex: int = 1) -> Expr:
        return -2 * exp(-(self.args[0] ** 2)) / sqrt(pi)


class besselk(_Positive):
    """K of a constant order, at a positive argument."""

    # SymPy's printer asks for these two.
    order = property(lambda self: self.args[0])
    argument = property(lambda self: self.args[1])

    @classmethod
    def eval(cls, order: Expr, x: Expr) -> Expr | None:
        if x in (S.Zero, S.Infinity):
            return S.Zero if x else S.ComplexInfinity
        return cls(-order, x) if order.is_negative else None

    def fdiff(self, argindex: int = 2) -> Expr:
        order, x = self.args
        return -(besselk(order - 1, x) + besselk(order + 1, x)) / 2


class loggamma(_Real):
    """Of a positive number. SymPy's own would work out the factorial of a whole one, however large."""


class LogErfc(_Real):
    def fdiff(self, argindex: int = 1) -> Expr:
        return -Hazard(*self.args)

    def _eval_evalf(self, prec: int) -> Expr:
        return log(erfc(*self.args))._eval_evalf(prec)


class Hazard(_Positive):
    """-erfc'(x)/erfc(x)."""

    def fdiff(self, argindex: int = 1) -> Expr:
        return self * (self - 2 * self.args[0])


class LogMatern(_Real):
    """log(x^v K_v(x)) for v >= 0. Unlike K it is finite at 0, if v > 0."""

    def fdiff(self, argindex: int = 2) -> Expr:
        return -BesselRatio(*self.args)

    def _eval_evalf(self, prec: int) -> Expr:
        order, x = self.args
        return log(x**order * besselk(order, x))._eval_evalf(prec)


class BesselRatio(_Positive):
    """K_(v - 1)(x)/K_v(x) for v >= 0."""

    def fdiff(self, argindex: int = 2) -> Expr:
        order, x = self.args
        return self**2 + (2 * order - 1) * self / x - 1


class Expm1(_Real):
    """exp(x) - 1. A user's is spelt out. This one and `Log1p` serve where such a sum is seen to cancel."""

    def fdiff(self, argindex: int = 1) -> Expr:
        return exp(*self.args)


class Log1p(_Real):
    """log(1 + x)."""

    def fdiff(self, argindex: int = 1) -> Expr:
        return 1 / (1 + self.args[0])


def in_logarithms(formula: Expr) -> Expr:
    """Return the formula without erfc and besselk of its variable. An order must be a number."""
    if not (formula.free_symbols and formula.has(erfc, besselk)):
        return formula
    if isinstance(formula, log):
        return split_logarithm(formula.args[0])
    if isinstance(formula, erfc | besselk):
        return exp(split_logarithm(formula))
    return formula.func(*map(in_logarithms, formula.args))


def split_logarithm(product: Expr) -> Expr:
    """Return the logarithm of a product, with a term for each factor that is known to be positive."""
    positive, others = sympy.sift(Mul.make_args(product), lambda part: bool(part.is_positive), binary=True)
    return Add(*map(_of_positive, positive), log(Mul(*map(in_logarithms, others))))


def _of_positive(factor: Expr) -> Expr:
    if not factor.free_symbols:
        return log(factor)
    if isinstance(factor, erfc):
        return LogErfc(in_logarithms(factor.args[0]))
    if isinstance(factor, besselk):
        order, x = factor.args
        order = abs(order)
        return LogMatern(order, in_logarithms(x)) - order * split_logarithm(x)
    base, exponent = factor.as_base_exp()
    if exponent != 1 and base.is_positive:
        return in_logarithms(exponent) * split_logarithm(base)
    return log(in_logarithms(factor))
