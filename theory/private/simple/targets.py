"""What a test must achieve: a risk, or a level and a power."""

from dataclasses import dataclass

from sympy import Expr

from theory.claims.numbers import short


@dataclass(frozen=True)
class Target:
    """The two errors add up to at most `risk`. With a `level`, type I gets that and type II the rest."""

    risk: Expr
    level: Expr | None = None

    @classmethod
    def of_power(cls, level: Expr, power: Expr) -> "Target":
        return cls(level + 1 - power, level)

    @property
    def errors(self) -> tuple[Expr, Expr]:
        """The limits on the two errors. Without a level they are one split of the risk, the even one."""
        first = self.risk / 2 if self.level is None else self.level
        return first, self.risk - first

    @property
    def text(self) -> str:
        if self.level is None:
            return f"a risk of {short(self.risk)}"
        return f"a power of {short(1 - self.errors[1], 10)} at level {short(self.level)}"
