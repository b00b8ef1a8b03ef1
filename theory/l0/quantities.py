"""The rows of an l0 report, by quantity: one for each route to a number, the best-founded first."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import product

from sympy import Expr, erfc, sqrt

from numerics.l0 import window
from numerics.l0.classifiers import Classifier
from reports.record import Quantity
from theory.claims.numbers import bracket, bracketed_row, cell, row
from theory.densities.derivatives import derivative
from theory.distributions import z
from theory.kernel.absence import Missing
from theory.kernel.enclosure import Enclosure
from theory.l0 import taylor_terms
from theory.l0.enclosures.tolerable_budget import Tolerable
from theory.l0.noise_model import CONSTANTS
from theory.l0.setting import CLASSIFIERS, DIVERGENCES
from theory.l0.study import Study, needs_values
from theory.typeset import sympy_text

Rows = Callable[[Study], Iterable[Quantity]]


def _formula(id: str, expression: Expr | None, reason: str | None = None) -> Iterator[Quantity]:
    if expression is not None:
        yield Quantity(id=id, basis="exact", route="sympy", formula=sympy_text(expression), reason=reason)


def _moment_form(id: str, study: Study) -> Iterator[Quantity]:
    if forms := study.moment_forms:
        formula = forms.fisher if id == "fisher_moments" else forms.kl
        yield from _formula(id, formula, f"m_r is the mean of ({z - forms.centre})**r.")


def _integral(id: str, study: Study, d: int | None = None, formula: Expr | None = None) -> Iterator[Quantity]:
    at, mu = ({"d": d}, study.given.mu(d)) if d else (None, None)
    first = study.given.divergence(id, d) if d else study.constant(id)
    yield row(id, first, at, route="arb", formula=formula)
    if isinstance(second := study.definitions.beside(first, id, mu), Enclosure):
        yield row(id, second, at, route="mpmath")


def _constant(id: str, study: Study) -> Iterator[Quantity]:
    formula = study.closed_form(id)
    return _formula(id, formula) if study.symbolic else _integral(id, study, formula=formula)


def _limit_error(study: Study) -> Iterator[Quantity]:
    fisher = study.closed_forms.fisher
    formula = None if fisher is None else erfc(study.problem.c * sqrt(fisher / 2), evaluate=False) / 2
    if study.symbolic:
        return _formula("limit_error", formula)
    limit = study.given.limit
    return iter([row("limit_error", limit, formula=None if isinstance(limit, Missing) else formula)])


def _divergence(id: str, study: Study) -> Iterator[Quantity]:
    for d in study.problem.dimensions:
        yield from _integral(id, study, d)


def _why_alone(proved: object) -> str | None:
    return f"Not enclosed. {proved.reason}" if isinstance(proved, Missing) else None


def _errors(id: str, classifier: Classifier, study: Study, d: int, k: int | None) -> Iterator[Quantity]:
    at = {"d": d} if k is None else {"d": d, "k": k}
    proved, estimate = (
        study.given.enclosed_error(classifier, d, k or 0),
        study.given.error(classifier, d, k or 0),
    )
    if isinstance(proved, Enclosure):
        yield bracketed_row(id, proved, estimate, at, "arb")
    yield row(id, estimate, at, route="law", reason=_why_alone(proved))
    for route, tally in study.given.simulated(classifier, d, k or 0).items():
        yield row(id, tally, at, route=route)


def _bayes_error(study: Study) -> Iterator[Quantity]:
    for d in study.problem.dimensions:
        yield from _errors("bayes_error", "truncated", study, d, None)


def _robust_error(classifier: Classifier, study: Study) -> Iterator[Quantity]:
    for d, k in study.given.cells:
        yield from _errors(f"{classifier}_error", classifier, study, d, k)


def _optimal_error_lower(study: Study) -> Iterator[Quantity]:
    for d, k in study.given.cells:
        (optimum, name), (estimate, other_name) = (
            study.given.enclosed_optimum(d, k),
            study.given.lower_bound(d, k),
        )
        if isinstance(optimum, Enclosure):
            found = bracketed_row("optimal_error_lower", optimum, estimate, {"d": d, "k": k}, name)
            if k and found.reason is None:
                # The middle of these bounds would be no lower bound.
                lower, upper = bracket(optimum)
                found = found.model_copy(update={"value": lower, "lower": lower, "upper": upper})
            yield found
        yield row(
            "optimal_error_lower", estimate, {"d": d, "k": k}, route=other_name, reason=_why_alone(optimum)
        )


def _window_error(study: Study) -> Iterator[Quantity]:
    for kappa in study.window_kappas:
        yield row("window_error", study.given.numeric(window.window_error, float(kappa)), {"kappa": kappa})


def _largest_budget(study: Study) -> Iterator[Quantity]:
    for d, classifier in product(study.planned_dimensions, CLASSIFIERS):
        found, at = study.largest_budget(classifier, d), {"d": d, "classifier": classifier}
        if isinstance(found, Missing):
            yield row("largest_budget", found, at)
            continue
        proved, target = study.enclosed_budget(classifier, d), f"the target is {study.target_text}."
        if isinstance(proved, Tolerable):
            reason = f"The error at the lower bound is at most {bracket(proved.error)[1]}; {target}"
            value = row(
                "largest_budget",
                min(max(found.k, proved.lower), proved.upper),
                at,
                basis="enclosed",
                route="arb",
                reason=reason,
            )
            yield value.model_copy(update={"lower": str(proved.lower), "upper": str(proved.upper)})
        reason = f"The error at this k is {cell(found.error)}; {target}"
        if found.beyond > found.k + 1:
            reason += " It is rounded down, and the largest lies between the bounds."
        reason = " ".join(filter(None, [reason, _why_alone(proved)]))
        safe = row("largest_budget", found.k, at, basis="computed", reason=reason)
        yield safe.model_copy(update={"upper": str(max(found.beyond - 1, found.k))})


def _settling_dimension(study: Study) -> Iterator[Quantity]:
    for budget in study.growing_budgets:
        found, at = study.settling(budget), {"budget": budget}
        if isinstance(found, Missing):
            yield row("settling_dimension", found, at)
        else:
            reason = f"Rounded up to two digits. The error there is {cell(found.error)}."
            yield row("settling_dimension", found.d, at, basis="computed", reason=reason)


_NUMERIC: dict[str, Rows] = {
    "critical_kappa": lambda study: [row("critical_kappa", study.given.critical_kappa)],
    **{id: partial(_divergence, id) for id in DIVERGENCES},
    "coupling_budget": lambda study: (
        row("coupling_budget", study.given.total("tv", d), {"d": d}) for d in study.problem.dimensions
    ),
    "pinsker_budget": lambda study: (
        row("pinsker_budget", study.given.pinsker_budget(d), {"d": d}) for d in study.problem.dimensions
    ),
    "bayes_error": _bayes_error,
    "truncated_error": partial(_robust_error, "truncated"),
    "clipped_error": partial(_robust_error, "clipped"),
    "coupling_error": lambda study: (
        row("coupling_error", study.given.coupling_error(d, k, tabled=True), {"d": d, "k": k})
        for d, k in study.given.cells
    ),
    "optimal_error_lower": _optimal_error_lower,
    "window_error": _window_error,
    "largest_budget": _largest_budget,
    "settling_dimension": _settling_dimension,
}

QUANTITIES: dict[str, Rows] = {
    "score": lambda study: _formula("score", -derivative(study.density, 1)),
    "psi2": lambda study: _formula("psi2", derivative(study.density, 2)),
    "psi3": lambda study: _formula("psi3", derivative(study.density, 3)),
    "taylor_terms": lambda study: (
        found.model_copy(update={"at": {"order": str(order)}})
        for order in (1, 2, 3)
        for found in _formula("taylor_terms", taylor_terms.term(study.density, order))
    ),
    **{id: partial(_moment_form, id) for id in ("fisher_moments", "kl_polynomial")},
    **{id: partial(_constant, id) for id in CONSTANTS},
    "limit_error": _limit_error,
    **{id: needs_values(rows, ()) for id, rows in _NUMERIC.items()},
}
