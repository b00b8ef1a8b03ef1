"""The log-density of a density that is written up to a factor.

log(a*b) = log(a) + log(b) is false where both are negative, as in (z - 1)*(z - 2). So a factor is split off
only if its sign is known, and the others stay together under one log.

Guarantee: wherever the density is real and not negative, exp of the result equals it.
"""

from sympy import Add, Expr, Max, Mul, Piecewise, S, log, oo, piecewise_fold

from theory.errors import NotADensity
from theory.inputs import limits
from theory.inputs.formulas.arithmetic import degree


def logarithm(density: Expr) -> Expr:
    """Return log(density), with the value -oo on the pieces where the density is 0."""
    if density.is_zero:
        return -oo
    if isinstance(density, Piecewise):
        return Piecewise(*[(logarithm(value), condition) for value, condition in density.args])
    if _is_positive_part(density):
        rest = Max(*[value for value in density.args if value != 0], evaluate=False)
        return Piecewise((log(rest), rest > 0), (-oo, True))
    factors = Mul.make_args(density)
    unsigned = [factor for factor in factors if not _is_never_negative(factor)]
    terms = [_of_factor(factor) for factor in factors if factor not in unsigned]
    return Add(*terms, _of_rest(Mul(*unsigned)))


def _is_positive_part(formula: Expr) -> bool:
    return isinstance(formula, Max) and S.Zero in formula.args


def _is_never_negative(factor: Expr) -> bool:
    """A power whose exponent is no integer is real only on a base that is not negative."""
    base, exponent = factor.as_base_exp()
    if isinstance(base, Piecewise):
        return all(all(map(_is_never_negative, Mul.make_args(value))) for value, _ in base.args)
    return bool(factor.is_nonnegative or base.is_nonnegative or exponent.is_even or not exponent.is_Integer)


def _of_factor(factor: Expr) -> Expr:
    base, exponent = (factor, S.One) if factor.is_Rational else factor.as_base_exp()
    if base is S.Exp1:
        return exponent
    if exponent.is_even and not base.is_nonnegative and not isinstance(base, Piecewise):
        return exponent / 2 * log(base**2)
    if isinstance(base, Piecewise) and exponent != 1:
        return logarithm(Piecewise(*[(value**exponent, condition) for value, condition in base.args]))
    in_pieces = isinstance(base, Piecewise) or _is_positive_part(base)
    return exponent * (logarithm(base) if in_pieces else log(base))


def _of_rest(product: Expr) -> Expr:
    """Return the log of the factors of unknown sign."""
    if any(isinstance(factor, Piecewise) for factor in Mul.make_args(product)):
        return logarithm(piecewise_fold(product))
    if product.is_number and product.is_negative:
        raise NotADensity("The density is negative.", "Change its sign, or write a log-density as psi.")
    base, exponent = product.as_base_exp()
    if degree(base) <= limits.DEGREE.most:
        return exponent * log(base)
    # All these powers are odd. Each keeps one factor under the common log, for its sign.
    powers = [factor.as_base_exp() if factor.is_Pow else (factor, S.One) for factor in Mul.make_args(product)]
    return Add(*((n - 1) / 2 * log(b**2) for b, n in powers), log(Mul(*(b for b, _ in powers))))
