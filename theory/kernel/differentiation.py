"""The derivative of a formula in z, as SymPy would write it, in a fraction of the time.

SymPy asks of every part whether it is zero, and builds the logarithm of every base. Neither is needed for the
sum, product, power and chain rules. What a function's own derivative is stays SymPy's affair.
"""

from functools import lru_cache

from sympy import Add, Expr, Function, Mul, S

from theory.distributions import z


@lru_cache(maxsize=4096)
def differentiated(formula: Expr) -> Expr:
    if formula == z or not formula.has(z):
        return S.One if formula == z else S.Zero
    parts = formula.args
    varying = [i for i, part in enumerate(parts) if part.has(z)]
    if formula.is_Add:
        return Add(*map(differentiated, parts))
    if formula.is_Mul:
        return Add(*(Mul(*parts[:i], differentiated(parts[i]), *parts[i + 1 :]) for i in varying))
    if formula.is_Pow and varying == [0]:
        return formula * (differentiated(formula.base) * formula.exp / formula.base)
    if isinstance(formula, Function) and type(formula)._eval_derivative is Function._eval_derivative:
        return Add(*(formula.fdiff(i + 1) * differentiated(parts[i]) for i in varying))
    return formula.diff(z)
