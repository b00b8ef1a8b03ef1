"""The numbers of one noise density at one signal c: enclosed, computed and simulated.

Every method returns a number or `Missing` with the reason, so nothing that is out of reach fails a run.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property, partial, wraps
from typing import Any, TypeVar, cast

from flint import arb
from sympy import Expr, Integer, sqrt

from numerics.arrays import Floats
from numerics.chunks import stream
from numerics.estimates import Estimate, OutOfReach, Tally
from numerics.l0 import bounds, bulk, direct, laws, levels
from numerics.l0.classifiers import Classifier
from numerics.noise import Noise
from numerics.sampling import Sampler
from theory.densities.integrals.single import Integrals
from theory.kernel.absence import Missing, NotReached
from theory.kernel.balls import ball
from theory.kernel.binomial import binomial_cdf
from theory.kernel.enclosure import Enclosure, derived
from theory.l0.enclosures.robust_errors import RobustErrors
from theory.l0.ladder import SMALL_EXPONENTS, power_budget
from theory.l0.noise_model import LADDER_DIGITS, NoiseModel, Number

T = TypeVar("T")
Method = TypeVar("Method", bound=Callable[..., Any])
Answers = dict[tuple[object, ...], Any]
"""By the name of a method and its arguments."""
Served = dict[Classifier, dict[int, Any]]
"""The budgets that one direct run serves; for the clipped classifier, with their levels."""

CLASSIFIERS: tuple[Classifier, ...] = ("truncated", "clipped")
DIVERGENCES: dict[str, Callable[[Integrals, Expr], Number]] = {
    "tv": Integrals.tv,
    "kl": Integrals.kl,
    "kl_reverse": Integrals.kl_reverse,
    "hellinger2": Integrals.hellinger2,
}
FULL_DIRECT_DIMENSION = 10**4
"""Above this d the direct simulator runs fewer trials, so that it draws no more coordinates."""
FEWEST_DIRECT_TRIALS = 1000
"""With fewer, the 99% interval of an error near 1/2 is wider than ± 0.04, and tests little."""
DRAW_OPERATIONS = 20
"""What a draw outside the tables costs, counted in operations of psi, beside those of psi itself."""


def answered(method: Method) -> Method:
    """Keep a method's results in its object's `answers`, which can be handed to another process."""

    @wraps(method)
    def once(self: Any, *arguments: object) -> Any:
        if (key := (method.__name__, *arguments)) not in self.answers:
            self.answers[key] = method(self, *arguments)
        return self.answers[key]

    return cast(Method, once)


class Setting:
    """`is_given` says that c is the file's own, whose numbers go into the tables."""

    def __init__(self, model: NoiseModel, c: Expr, *, is_given: bool) -> None:
        self.model, self.c, self.is_given = model, c, is_given
        self._derived = partial(derived, digits=model.problem.digits)
        # One cache for each setting, so that it goes when the run does.
        self.answers: Answers = {}
        self.numeric: Callable[..., Any] = cache(self._numeric)
        self.direct = cache(self._direct)
        self.enclosures = cache(self._enclosures)

    def mu(self, d: int) -> Expr:
        return self.c / sqrt(Integer(d))

    @cached_property
    def cells(self) -> list[tuple[int, int]]:
        """Each (d, k) of the tables, once."""
        dimensions, budgets = self.model.problem.dimensions, self.model.problem.budgets
        return [(d, k) for d in dimensions if self.is_given for k in sorted({each.at(d) for each in budgets})]

    @cached_property
    def signal(self) -> Number:
        """c sqrt(I)."""
        return self._derived(lambda fisher: ball(self.c) * fisher.sqrt(), self.model.fisher)

    @cached_property
    def limit(self) -> Number:
        """Q(c sqrt(I)), Theorem 2's limit."""
        if isinstance(self.signal, Missing):
            return type(self.signal)(f"The limit needs a finite Fisher information. {self.signal.reason}")
        source = self.model.tail_integrals if float(self.signal) > 10 else self.model.integrals
        assert source is not None
        return self._derived(lambda fisher: (ball(self.c) * (fisher / 2).sqrt()).erfc() / 2, source.fisher)

    @cached_property
    def critical_kappa(self) -> Number:
        """c E|score| / 2."""
        return self._derived(lambda mean: ball(self.c) * mean / 2, self.model.constant("mean_abs_score"))

    def divergence(self, id: str, d: int) -> Number:
        """Return tv, kl, kl_reverse or hellinger2 between the two labels' readings."""
        is_tabled = self.is_given and d in self.model.problem.dimensions
        integrals = self.model.integrals if is_tabled else self.model.ladder_integrals
        return DIVERGENCES[id](integrals, self.mu(d)) if integrals else self.model.obstacle

    def total(self, id: str, d: int) -> Number:
        """Return d times a divergence: for tv the coupling budget, for kl the mean of the summed ratios."""
        return self._derived(lambda value: d * value, self.divergence(id, d), infinite=True)

    def pinsker_budget(self, d: int) -> Number:
        return self._derived(lambda kl: d * (kl / 2).sqrt(), self.divergence("kl", d), infinite=True)

    def coupling_error(self, d: int, k: int, *, tabled: bool = False) -> Number:
        """Return P(Bin(d, TV) <= k)/2, the error that the paper's coupling attack forces."""
        source = self.model.tail_integrals if tabled else self.model.ladder_integrals
        digits = self.model.problem.digits if tabled else LADDER_DIGITS

        def half_tail(tv: arb) -> arb:
            return binomial_cdf(k, d, tv, digits).ball / 2

        return self._derived(half_tail, source.tv(self.mu(d)) if source else self.model.obstacle)

    @answered
    def error(self, classifier: Classifier, d: int, k: int) -> Estimate | Missing:
        """Return a classifier's robust error by the finite-d law. With k = 0 both are the Bayes rule."""
        return self.numeric(laws.robust_error, d, k, classifier if k else "truncated")

    @answered
    def lower_bound(self, d: int, k: int) -> tuple[Estimate | Missing, str | None]:
        """Return the best lower bound on the optimal robust error, and its name."""
        found = self.numeric(bounds.optimal_error_lower, d, k)
        return (found, None) if isinstance(found, Missing) else found

    @answered
    def enclosed_error(self, classifier: Classifier, d: int, k: int) -> Enclosure | Missing:
        """Return proved bounds on what `error` estimates."""
        errors = self.enclosures(d)
        return errors if isinstance(errors, Missing) else errors.error(classifier, k)

    @answered
    def enclosed_optimum(self, d: int, k: int) -> tuple[Enclosure | Missing, str | None]:
        """Return proved bounds on the optimal robust error, and the name of the lower one."""
        if isinstance(errors := self.enclosures(d), Missing):
            return errors, None
        rate = self.numeric(bounds.erasure_rate, d, k) if k else None
        return errors.optimal_error(k, None if isinstance(rate, Missing) else rate)

    def ratios(self, d: int, experiment: str) -> Floats:
        """Return the log-likelihood ratios of one sample with the label +1. It needs the model's floats."""
        model, shift = self.model, 2 * float(self.mu(d))
        return shift * model.noise.secant(shift)(
            model.sampler.draw(stream(model.problem.seed, experiment), d)
        )

    def simulated(self, classifier: Classifier, d: int, k: int) -> dict[str, Tally]:
        """Return the robust error by each simulator that reaches it."""
        problem, tallies = self.model.problem, {}
        classifier = classifier if k else "truncated"
        run = self.direct(d)
        if run and k in self._direct_budgets(d)[classifier]:
            tallies["direct"] = run.error(classifier, k)
        if problem.trials:
            tally = self.numeric(
                bulk.simulate_bulk, d, k, classifier, trials=problem.trials, seed=problem.seed
            )
            if isinstance(tally, Tally):
                tallies["bulk"] = tally
        return tallies

    def _enclosures(self, d: int) -> RobustErrors | Missing:
        integrals = self.model.ladder_integrals
        return RobustErrors(integrals, self.mu(d), d) if integrals else self.model.obstacle

    def _numeric(self, function: Callable[..., T], *arguments: object, **options: object) -> T | Missing:
        """Return function(noise, c, ...) of `numerics`, or why not."""
        if isinstance(self.model.floats, NotReached):
            return self.model.floats
        if not 1e-250 < self.c < 1e250:
            return NotReached("The signal c is beyond the range of double precision.")
        try:
            found = function(self.model.noise, float(self.c), *arguments, **options)
        except OutOfReach as error:
            return NotReached.because(error)
        is_nan = isinstance(found, Estimate) and math.isnan(found.lower + found.upper)
        return NotReached("Floating point gave no number.") if is_nan else found

    def direct_at(self, d: int, budgets: Sequence[int], trials: int) -> direct.Run | None:
        """Return a run of its own that draws every coordinate, for both classifiers at these budgets."""
        return self._simulate(d, self._served(d, budgets, budgets), trials) if trials else None

    def _direct_budgets(self, d: int) -> Served:
        listed = [k for dimension, k in self.cells if dimension == d]
        return self._served(
            d, [*listed, *(power_budget(d, exponent) for exponent in SMALL_EXPONENTS)], listed
        )

    def _served(self, d: int, truncated: Iterable[int], clipped: Iterable[int]) -> Served:
        found = {k: self.numeric(_levels, d, k) for k in clipped if 0 < k < d}
        return {
            "truncated": dict.fromkeys(sorted(k for k in {0, *truncated} if 2 * k < d)),
            "clipped": {k: ends for k, ends in found.items() if not isinstance(ends, Missing)},
        }

    def _direct(self, d: int) -> direct.Run | None:
        """Return the run that draws every coordinate at d, unless simulation is off or d is too large."""
        problem = self.model.problem
        trials = min(problem.trials, problem.trials * FULL_DIRECT_DIMENSION // d)
        fewest = max(min(problem.trials, FEWEST_DIRECT_TRIALS), 2)
        if not self.model.has_floats or trials < fewest:
            return None
        trials = min(trials, problem.trials * FULL_DIRECT_DIMENSION // (d * self._price_of_a_draw))
        return None if trials < fewest else self._simulate(d, self._direct_budgets(d), trials)

    def _simulate(self, d: int, budgets: Served, trials: int) -> direct.Run | None:
        run = self._numeric(
            direct.simulate,
            d,
            truncated=tuple(budgets["truncated"]),
            clipped=budgets["clipped"],
            trials=trials,
            seed=self.model.problem.seed,
            sampler=self.model.sampler,
        )
        return None if isinstance(run, Missing) else run

    @cached_property
    def _price_of_a_draw(self) -> int:
        """How many times dearer than usual a draw is: more than 1 where no table can follow the LLR."""
        share = self.numeric(_untabulated_share, self.model.sampler)
        operations = DRAW_OPERATIONS + self.model.density.psi.count_ops()
        return 1 if isinstance(share, Missing) else max(int(share * operations / 2), 1)


def _untabulated_share(_: Noise, c: float, sampler: Sampler) -> float:
    return direct.untabulated_share(sampler, c / FULL_DIRECT_DIMENSION**0.5)


def _levels(noise: Noise, c: float, d: int, k: int) -> tuple[float, float] | None:
    return levels.huber_levels(noise, c / d**0.5, k / d)
