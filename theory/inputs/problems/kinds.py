"""The problems, as read: every number exact and every default filled in.

A field that holds one number is annotated with its reader, which checks its range. `loading` calls that
reader on the key of the same name.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple

from sympy import Expr, Integer, Rational, S

from numerics.fitting.fits import NoiseFit
from theory.distributions import Density, Distribution
from theory.errors import InputError
from theory.inputs import limits
from theory.inputs.problems.budgets import DEFAULT_BUDGETS, Budget
from theory.inputs.problems.values import Between, Whole, read_norm

Positive = Annotated[Expr, Between()]
Probability = Annotated[Expr, Between(upper=S.One)]


class WrittenClaim(NamedTuple):
    """One of the user's own claims, as the file has it."""

    name: str
    text: str
    line: int | None


@dataclass(frozen=True, kw_only=True)
class Problem:
    """What every kind has. `given` is the input as plain JSON values, complete enough to be read again.

    `tables` are the CSV files that it was read from, which no output may replace.
    """

    kind: ClassVar[str]

    name: str = "problem"
    digits: Annotated[int, Whole(1, limits.DIGITS)] = 30
    trials: Annotated[int, Whole(0, limits.TRIALS)] = 20_000
    seed: Annotated[int, Whole(0)] = 0
    claims: tuple[WrittenClaim, ...] = ()
    given: Mapping[str, Any] = field(default_factory=dict)
    file: str | None = None
    lines: Mapping[str, int] = field(default_factory=dict)
    tables: tuple[Path, ...] = field(default=(), compare=False)

    def locate(self, error: InputError) -> InputError:
        """Return the error with this problem's file and the line of its key, by default the distribution."""
        keys = (error.key or "", "psi", "density", "coefficients", "family", "p0")
        line = error.line or next((self.lines[key] for key in keys if key in self.lines), None)
        return type(error)(error.cause, error.remedy, error.file or self.file, line, error.key)


@dataclass(frozen=True, kw_only=True)
class L0Problem(Problem):
    """Labels ±1 seen through d independent readings ±c/sqrt(d) + Z, of which an adversary rewrites k.

    `mu` is None unless it was given, and then c is mu*sqrt(d) at the one d. If the density was fitted to
    samples, `fit` says how, `skipped` counts the missing ones, and `given` holds the formula in their place.
    """

    kind = "l0"

    density: Density
    parameters: Mapping[str, Expr] = field(default_factory=dict, compare=False)
    c: Positive = Integer(1)
    mu: Annotated[Expr | None, Between()] = None
    dimensions: tuple[int, ...] = (100, 10**4, 10**6, 10**20)
    budgets: tuple[Budget, ...] = DEFAULT_BUDGETS
    target_error: Annotated[Expr | None, Between(upper=S.Half)] = None
    fit: NoiseFit | None = field(default=None, compare=False)
    skipped: int = field(default=0, compare=False)


@dataclass(frozen=True, kw_only=True)
class PrivateTestProblem(Problem):
    """p0 against p1, from n alpha-private reports of which a share epsilon is contaminated.

    Two `Categories` have the same labels in the same order. An empty `n` leaves the choice to the run.
    `level` and `power` are both None, or both given, and then they stand in place of `risk`.
    """

    kind = "private-test"

    p0: Distribution
    p1: Distribution
    alpha: Positive
    epsilon: Annotated[Expr, Between(upper=S.One, ends="[)")] = Integer(0)
    n: tuple[int, ...] = ()
    risk: Probability = Rational(1, 10)
    level: Annotated[Expr | None, Between(upper=S.One)] = None
    power: Annotated[Expr | None, Between(upper=S.One)] = None


@dataclass(frozen=True, kw_only=True)
class PrivateFitProblem(Problem):
    """p0 against everything at distance delta or more, from alpha-private reports."""

    kind = "private-fit"

    p0: Distribution
    alpha: Positive
    delta: Positive
    norm: Annotated[int, read_norm] = 1
    level: Probability = Rational(1, 20)
    power: Probability = Rational(4, 5)
    n: tuple[int, ...] = ()
    method: str = "auto"
    smoothness: Annotated[Expr, Between(upper=S.One, ends="(]")] = Integer(1)
    lipschitz: Annotated[Expr | None, Between()] = None
    edges: tuple[Expr, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Sweep(Problem):
    """One l0 problem for each combination of the values that were given as lists: parameters, and c or mu.

    `family` is the density with those parameters as symbols, unless its form needs them to be numbers.
    """

    kind = "l0"

    points: tuple[tuple[Mapping[str, Expr], L0Problem], ...]
    family: Density | None = None
