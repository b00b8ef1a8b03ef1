"""The finite points at which a density stops being smooth, and how.

Where two cells meet, psi is three times continuously differentiable exactly if psi and its first three
derivatives have equal finite limits from both sides. So a removable singularity or a seamless join is no
flaw, and a kink is one even though each side looks smooth.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from flint import ctx
from sympy import Abs, Expr, Float, Rational, oo

from theory.densities.decide.cells import Cell, probes
from theory.densities.decide.ends import End
from theory.densities.decide.signs import compare, sign
from theory.densities.decide.spans import between, span
from theory.distributions import z

BISECTIONS = 60


class Flaw(NamedTuple):
    """The lowest derivative of psi that fails at a point. A zero or a pole of q has the order 0."""

    point: Expr
    order: int
    kind: Literal["zero", "pole", "jump", "unbounded", "oscillation"]


@dataclass(frozen=True)
class Joint:
    """A point with a cell on each side."""

    left: End
    right: End

    @property
    def point(self) -> Expr:
        return self.left.point

    @cached_property
    def flaw(self) -> Flaw | None:
        for order in range(4):
            limits = [end.limit(end.derivative(order)) for end in (self.left, self.right)]
            if order == 0 and (oo in limits or -oo in limits):
                return Flaw(self.point, 0, "pole" if oo in limits else "zero")
            if oo in limits or -oo in limits:
                return Flaw(self.point, order, "unbounded")
            if limits[0] is None or limits[1] is None:
                return Flaw(self.point, order, "oscillation")
            if sign(limits[0] - limits[1]):
                return Flaw(self.point, order, "jump")
        return None


def unlisted_kink(cell: Cell) -> Flaw | None:
    """Look for one kink of an |g| whose zeros could not be listed, and prove it.

    In a small box where g changes sign and g' does not, psi is one formula on each side of g's only zero.
    If a derivative of their difference avoids zero throughout the box, that derivative of psi jumps.
    """
    absolute, *others = cell.value.atoms(Abs)
    if others or (cell.value.free_symbols | cell.lower.free_symbols | cell.upper.free_symbols) != {z}:
        return None
    inner = absolute.args[0]
    with ctx.workprec(4 * BISECTIONS):
        for lower, upper in _crossings(inner, cell):
            gap = cell.value.xreplace({absolute: inner}) - cell.value.xreplace({absolute: -inner})
            for order in range(1, 4):
                gap = gap.diff(z)
                if _sign_on(inner.diff(z), lower, upper) and _sign_on(gap, lower, upper):
                    return Flaw(_named(inner, lower, upper), order, "jump")
    return None


def _crossings(inner: Expr, cell: Cell) -> Iterator[tuple[Expr, Expr]]:
    """Yield tiny intervals in which `inner` changes sign, those nearest the origin first."""
    signed = [(p, side) for p in sorted(probes(cell.lower, cell.upper)) if (side := _sign_on(inner, p, p))]
    brackets = [(a, b, left) for (a, left), (b, right) in pairwise(signed) if left != right]
    for lower, upper, left in sorted(brackets, key=lambda bracket: abs(bracket[0] + bracket[1]))[:4]:
        for _ in range(BISECTIONS):
            # An uneven cut does not land on a round zero.
            middle = lower + (upper - lower) * Rational(500, 1009)
            if not (side := _sign_on(inner, middle, middle)):
                break
            lower, upper = (middle, upper) if side == left else (lower, middle)
        else:
            yield lower, upper


def _named(inner: Expr, lower: Expr, upper: Expr) -> Expr:
    """Return the zero exactly if it is a short fraction, and otherwise to ten digits."""
    guess = lower.limit_denominator(1000)
    exact = compare(lower, guess) <= 0 <= compare(upper, guess) and inner.subs(z, guess) == 0
    return guess if exact else Float(lower, 10)


def _sign_on(formula: Expr, lower: Expr, upper: Expr) -> int:
    bounds = span(formula, {z: between(lower, upper)})
    return int(bounds.lower > 0) - int(bounds.upper < 0) if bounds.is_finite else 0
