"""An l0 problem whose noise was fitted to samples: the other models' answers, and the fit's quantities."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from functools import cached_property

from numerics.estimates import Estimate
from numerics.fitting.fits import Fitted
from numerics.l0 import planning
from numerics.l0.classifiers import Classifier
from reports.record import Quantity
from theory.claims.numbers import row
from theory.inputs.formulas.reader import read_density
from theory.inputs.problems.fitted_noise import LEAST_P_VALUE, formula, is_tiny
from theory.inputs.problems.kinds import L0Problem
from theory.kernel.absence import DoesNotExist, Missing, NotReached
from theory.l0.noise_model import NoiseModel
from theory.l0.setting import CLASSIFIERS, Setting
from theory.l0.study import Study

FEWEST_COMPARED, MOST_COMPARED = 3, 6
"""Models whose budgets are sought, beside the normal. Each takes up to about a second."""
TELLING_DIMENSION = 10**4
"""The models are compared at the listed d nearest to this one, where a budget is neither 0 nor huge."""


class FittedStudy(Study):
    def __init__(self, problem: L0Problem) -> None:
        super().__init__(problem)
        assert problem.fit is not None
        self.fit = problem.fit
        self.compared_at = min(problem.dimensions, key=lambda d: abs(math.log(d / TELLING_DIMENSION)))

    @cached_property
    def listed(self) -> list[Fitted]:
        """The plausible models, at least the best few, and the normal, which a user would otherwise take."""
        ranked = enumerate(self.fit.models)
        return [m for rank, m in ranked if m.is_plausible or rank < FEWEST_COMPARED or m.name == "normal"]

    @cached_property
    def budgets(self) -> dict[tuple[str, Classifier], int | Missing]:
        """The largest budgets by model and classifier, all for the chosen model's target."""
        budgets: dict[tuple[str, Classifier], int | Missing] = {}
        for rank, model in enumerate(self.listed):
            if rank < MOST_COMPARED or model.name == "normal":
                setting = self._setting(model) if rank else self.given
                budgets |= {(model.name, name): self._budget(setting, name) for name in CLASSIFIERS}
        return budgets

    def _setting(self, model: Fitted) -> Setting:
        density = read_density(formula(model, self.fit.centre), log=True)
        noise = NoiseModel(replace(self.problem, density=density, digits=15))
        return Setting(noise, self.problem.c, is_given=False)

    def _budget(self, setting: Setting, classifier: Classifier) -> int | Missing:
        if isinstance(target := self.target_error, NotReached):
            return target
        found = setting.numeric(planning.largest_budget, self.compared_at, target, classifier)
        if found is None:
            return DoesNotExist("Even with no adversary the error is not shown to meet the target.")
        return found if isinstance(found, Missing) else found.k


def sampled(fisher: Estimate) -> tuple[str, str, str]:
    """Write an estimate and its interval, rounded outwards, to about two digits of the interval's width."""
    is_narrow = fisher.upper < 2 * fisher.lower
    digits = 2 - math.floor(math.log10(fisher.upper / fisher.lower - 1)) if is_narrow else 2
    ways = ((fisher.value, ROUND_HALF_EVEN), (fisher.lower, ROUND_FLOOR), (fisher.upper, ROUND_CEILING))
    value, lower, upper = (_written(Context(digits, way).create_decimal(number)) for number, way in ways)
    return value, lower, upper


def _written(number: Decimal) -> str:
    if number.is_infinite():
        return "inf"
    return f"{number:f}" if -5 < number.adjusted() < 6 else f"{number:e}".replace("+", "")


def _interval(id: str, fisher: Estimate, at: dict[str, str], reason: str) -> Quantity:
    if math.isinf(fisher.lower):
        return row(id, DoesNotExist("The fitted density has no finite I."), at, basis="simulated")
    value, lower, upper = sampled(fisher)
    return Quantity(id=id, at=at, basis="simulated", value=value, lower=lower, upper=upper, reason=reason)


def _fisher_interval(study: FittedStudy) -> Iterator[Quantity]:
    reason = "The sampling interval for the noise's I, if one of the plausible models is true."
    doubt = "" if study.fit.chosen.goodness.passed else " None passes the test of fit."
    yield _interval("fisher_interval", study.fit.fisher, {}, reason + doubt)


def _model_bic(study: FittedStudy) -> Iterator[Quantity]:
    for model in study.listed:
        yield Quantity(
            id="model_bic", at={"model": model.name}, basis="computed", value=f"{model.excess:.1f}"
        )


def _model_p_value(study: FittedStudy) -> Iterator[Quantity]:
    for model in study.listed:
        chance = model.goodness.p_value
        found = Quantity(
            id="model_p_value", at={"model": model.name}, basis="computed", value=f"{chance:.2g}"
        )
        tiny = {"value": "0", "lower": "0", "upper": LEAST_P_VALUE}
        yield found.model_copy(update=tiny) if is_tiny(chance) else found


def _model_fisher(study: FittedStudy) -> Iterator[Quantity]:
    for model in study.listed:
        reason = f"If this model is true: psi = {formula(model, study.fit.centre)}"
        yield _interval("model_fisher", model.fisher, {"model": model.name}, reason)


def _model_budget(study: FittedStudy) -> Iterator[Quantity]:
    for (name, classifier), budget in study.budgets.items():
        at = {"model": name, "d": study.compared_at, "classifier": classifier}
        yield row("model_budget", budget, at, basis="computed")


FIT_QUANTITIES: dict[str, Callable[[FittedStudy], Iterable[Quantity]]] = {
    "sample_size": lambda study: [row("sample_size", study.fit.size)],
    "fisher_interval": _fisher_interval,
    "model_bic": _model_bic,
    "model_p_value": _model_p_value,
    "model_fisher": _model_fisher,
    "model_budget": _model_budget,
}
