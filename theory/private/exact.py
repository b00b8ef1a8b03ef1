"""Deciding the sign of an exact number."""

from flint import ctx
from sympy import Expr, cancel, expand

from theory.densities.balls import ball


def sign(number: Expr) -> int | None:
    """Return -1, 0 or 1, or None if enclosures cannot tell the number from 0 and algebra cannot either."""
    with ctx.workprec(64):
        value = ball(number)
    if value > 0 or value < 0:
        return 1 if value > 0 else -1
    return 0 if value.is_zero() or cancel(expand(number)) == 0 else None
