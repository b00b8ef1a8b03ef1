"""An adversary's budget k as a formula in d."""

from dataclasses import dataclass

from sympy import Expr, Integer, Rational, Symbol, floor, sqrt

d = Symbol("d", positive=True)


@dataclass(frozen=True)
class Budget:
    formula: Expr

    def at(self, dimension: int) -> int:
        """Return the budget at this dimension, rounded down exactly."""
        return int(floor(self.formula.subs(d, dimension)))

    @property
    def kappa(self) -> Expr | None:
        """The kappa of a budget written as kappa*sqrt(d), if this is one."""
        ratio = self.formula / sqrt(d)
        return ratio if ratio.is_number and ratio.is_positive else None

    def __str__(self) -> str:
        return str(self.formula).replace("**", "^")


DEFAULT_BUDGETS = (Budget(Integer(0)), Budget(d ** Rational(1, 4)), Budget(sqrt(d) / 5))
