"""One l0 problem: its noise, the signals at which that is examined, and the planning questions."""

from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

import mpmath
from sympy import Expr, Rational

from numerics.estimates import Estimate
from numerics.l0 import planning
from numerics.l0.classifiers import Classifier
from theory.claims.numbers import cell, decimal, enclosed
from theory.densities.crosscheck.background import Definitions
from theory.errors import InputError
from theory.inputs.problems.budgets import Budget
from theory.inputs.problems.kinds import L0Problem
from theory.kernel.absence import DoesNotExist, Missing, NotReached
from theory.kernel.balls import ball
from theory.kernel.enclosure import Enclosure, derived
from theory.l0.enclosures.tolerable_budget import Tolerable, vouched
from theory.l0.noise_model import NoiseModel
from theory.l0.setting import Setting, answered
from theory.typeset import plain

T = TypeVar("T")

TELLING_SIGNALS = (Rational(1, 4), 3)
"""Outside this range of c sqrt(I) the limit is so near 1/2 or 0 that reaching it would confirm nothing."""
TARGET_MARGIN = Rational(1, 20)
"""How far the default target lies above the limit. Five points of error is a convention."""
WITHIN = 0.01
"""How near its limit an error has settled. One point of error is a convention."""
EVERYDAY_DIMENSIONS = tuple(10**power for power in range(2, 7))
"""From a few sensors to the pixels of a photograph."""


class Unsettled(NotReached):
    """The search for the settling dimension went to its end, d = 1e100, and found none."""


class Study(NoiseModel):
    """Adds what depends on the signal: the setting `given` in the file, and that of the `ladder`."""

    def __init__(self, problem: L0Problem) -> None:
        super().__init__(problem)
        self.given = Setting(self, problem.c, is_given=True)
        self.answers = self.given.answers
        self.definitions = Definitions(self.density, problem.digits)
        self.growing_budgets = [budget for budget in problem.budgets if not budget.formula.is_number]

    def prepare(self, ids: frozenset[str]) -> None:
        """Set mpmath to work on the integrals among `ids`, while this process does the rest."""
        if self.integrals:
            self.definitions.start(ids, [self.given.mu(d) for d in self.problem.dimensions])

    @cached_property
    def ladder(self) -> Setting:
        """The setting in which limits are checked: the file's own, if its signal is a telling one."""
        signal, (least, most) = self.given.signal, TELLING_SIGNALS
        if isinstance(signal, Missing) or isinstance(self.fisher, Missing) or least <= float(signal) <= most:
            return self.given
        return Setting(self, Rational(mpmath.nstr(1 / mpmath.sqrt(self.fisher.midpoint), 12)), is_given=False)

    @property
    def window_kappas(self) -> list[Expr]:
        """The kappa of each budget written as a multiple of sqrt(d), and round ones up to kappa*."""
        kappas = {budget.kappa for budget in self.problem.budgets if budget.kappa is not None}
        if isinstance(critical := self.given.critical_kappa, Enclosure) and 0 < float(critical) < 1e150:
            kappas |= {Rational(f"{float(critical) * eighths / 8:.1e}") for eighths in range(1, 10)}
        return sorted(kappas)

    @property
    def leading_dimensions(self) -> tuple[int, ...]:
        """Those whose budgets stand on the first screen: the file's first few, or else everyday ones."""
        own = self.problem.dimensions[: len(EVERYDAY_DIMENSIONS)]
        return own if "d" in self.problem.given else EVERYDAY_DIMENSIONS

    @property
    def planned_dimensions(self) -> list[int]:
        return sorted({*self.leading_dimensions, *self.problem.dimensions})

    @cached_property
    def target(self) -> Enclosure | Missing:
        """The error that a tolerable budget must keep under."""
        if self.problem.target_error is not None:
            return enclosed(self.problem.target_error)
        if isinstance(limit := self.given.limit, NotReached):
            return NotReached(
                "The default target rests on the limit, which was not reached. Set target_error."
            )
        # Without a finite Fisher information the Bayes error tends to 0.
        if isinstance(limit, DoesNotExist):
            return enclosed(TARGET_MARGIN)
        return derived(lambda value: value + ball(TARGET_MARGIN), limit)

    @property
    def target_error(self) -> float | NotReached:
        return NotReached(self.target.reason) if isinstance(self.target, Missing) else float(self.target)

    @property
    def target_text(self) -> str:
        """The target written exactly, since a budget may keep to it and not to its first digits."""
        if (given := self.problem.target_error) is not None:
            return decimal(given) if given.is_Rational and 10**15 % given.q == 0 else plain(given)
        margin = decimal(TARGET_MARGIN)
        return (
            margin if isinstance(self.given.limit, Missing) else f"Q(c√I) + {margin} ≈ {cell(self.target, 3)}"
        )

    @answered
    def largest_budget(self, classifier: Classifier, d: int) -> planning.Budget | Missing:
        """Return the largest k at which a classifier keeps under the target error."""
        if isinstance(target := self.target_error, NotReached):
            return self.floats if isinstance(self.floats, NotReached) else target
        if found := self.given.numeric(planning.largest_budget, d, target, classifier):
            return found
        if isinstance(error := self.given.error(classifier, d, 0), Estimate) and error.lower > target:
            return DoesNotExist("The error is above the target even with no adversary.")
        return NotReached("Even with no adversary the error is too near the target to tell the two apart.")

    @answered
    def enclosed_budget(self, classifier: Classifier, d: int) -> Tolerable | Missing:
        """Return proved bounds on what `largest_budget` finds."""
        found, errors = self.largest_budget(classifier, d), self.given.enclosures(d)
        if isinstance(found, Missing):
            return found
        if isinstance(errors, Missing):
            return errors
        if isinstance(self.target, Missing) or self.target.basis != "enclosed":
            return NotReached("The target is not enclosed.")
        return vouched(errors, classifier, d, self.target, found)

    @answered
    def settling(self, budget: Budget) -> planning.Settling | Missing:
        """Return the d from which the truncated classifier stays near the limit."""
        if isinstance(limit := self.given.limit, Missing):
            return limit
        try:
            found = self.given.numeric(planning.settling_dimension, budget.at, float(limit), WITHIN)
        except InputError:
            return NotReached("This budget is not defined at every d.")
        return found or Unsettled(f"The error is not within {WITHIN} of the limit by d = 1e100.")


def needs_values(function: Callable[[Study], T], otherwise: T) -> Callable[[Study], T]:
    """Leave a claim or a quantity out while the parameters are symbols."""
    return lambda study: otherwise if study.symbolic else function(study)
