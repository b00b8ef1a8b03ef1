"""Deciding the sign of an exact number."""

from flint import ctx
from sympy import Dummy, E, Expr, cancel, exp

from theory.densities.balls import ball


def sign(number: Expr) -> int | None:
    """Return -1, 0 or 1, or None if enclosures cannot tell the number from 0 and algebra cannot either."""
    with ctx.workprec(64):
        value = ball(number)
    if value > 0 or value < 0:
        return 1 if value > 0 else -1
    return 0 if value.is_zero() or cancel(_without_exponentials(number)) == 0 else None


def _without_exponentials(number: Expr) -> Expr:
    """Write exponentials as small powers of symbols. SymPy would take exp(0.123456) to the degree 1929."""
    symbols: dict[Expr, Dummy] = {}
    powers = {}
    for power in sorted(number.atoms(exp) | ({E} if number.has(E) else set()), key=str):
        argument = power.as_base_exp()[1]
        related = (
            base for base in symbols if (ratio := 12 * argument / base).is_Integer and abs(ratio) <= 144
        )
        base = next(related, argument)
        powers[power] = symbols.setdefault(base, Dummy(positive=True)) ** (12 * argument / base)
    return number.xreplace(powers)
