"""The three ways to describe a distribution, all exact.

A symbol other than `z` or `j` is a user's parameter and carries its assumptions. It may have any name, so
the product's own symbols (mu, d, nu) are Dummies wherever they meet a user's formula.
"""

from dataclasses import dataclass, field
from typing import TypeAlias

from sympy import Expr, Symbol, oo

z = Symbol("z", real=True)
j = Symbol("j", real=True)


@dataclass(frozen=True)
class Density:
    """q(z) proportional to exp(psi) on `support`. Where q vanishes, psi is a Piecewise with the value -oo."""

    psi: Expr
    support: tuple[Expr, Expr] = (-oo, oo)

    @property
    def parameters(self) -> frozenset[Symbol]:
        return frozenset().union(*(part.free_symbols for part in (self.psi, *self.support))) - {z}

    @property
    def is_even(self) -> bool:
        """True if the formula and the support are seen to be symmetric about 0. False proves nothing."""
        lower, upper = self.support
        return bool(lower == -upper and self.psi.xreplace({z: -z}) == self.psi)

    @property
    def is_polynomial(self) -> bool:
        """Whether this is Theorem 5's form: a polynomial exponent on the whole line."""
        return self.support == (-oo, oo) and self.psi.is_polynomial(z) is True


@dataclass(frozen=True)
class MassFunction:
    """p(j) proportional to `weight` on the integers of `support`, ends included. The upper end may be oo.

    `support_given` is False where the file left the support to its default.
    """

    weight: Expr
    support: tuple[Expr, Expr]
    support_given: bool = field(default=True, compare=False)

    @property
    def parameters(self) -> frozenset[Symbol]:
        return frozenset().union(*(part.free_symbols for part in (self.weight, *self.support))) - {j}


@dataclass(frozen=True)
class Categories:
    """Labelled probabilities that sum to 1. A plain list has the labels "1", "2", ..."""

    labels: tuple[str, ...]
    probabilities: tuple[Expr, ...]

    @property
    def parameters(self) -> frozenset[Symbol]:
        return frozenset()


Distribution: TypeAlias = Density | MassFunction | Categories
