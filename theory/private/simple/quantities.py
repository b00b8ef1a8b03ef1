"""The rows of report.json."""

from collections.abc import Callable, Iterable, Iterator

from sympy import Expr

from reports.record import Quantity
from theory.claims.numbers import enclosed, row
from theory.kernel.absence import Missing
from theory.kernel.enclosure import Enclosure
from theory.private.simple import bounds
from theory.private.simple.separation import Number
from theory.private.simple.study import REGIMES, Study

Rows = Callable[[Study], Iterable[Quantity]]


def breakdown(study: Study) -> Number:
    """Return TV/(1 + TV), the contamination from which no n is enough."""
    tv = study.separation.tv
    if isinstance(tv, Expr):
        return tv / (1 + tv)
    with study.test.precise():
        return Enclosure.of(tv.ball / (1 + tv.ball), study.problem.digits, study.separation.basis)


def _number(study: Study, id: str, number: Number | Missing) -> list[Quantity]:
    if isinstance(number, Missing):
        return [row(id, number)]
    value = enclosed(number, study.problem.digits)
    if isinstance(number, Enclosure):
        return [row(id, value)]
    return [row(id, value, formula=number if len(str(number)) < 200 else None, basis="exact")]


def _risk(study: Study) -> Iterator[Quantity]:
    erased = "Outliers can make the hypotheses identical, and then every test has risk 1."
    reason = erased if study.test.possible is False else None
    for n in study.sizes:
        yield row("risk", study.risk(n), {"n": n}, route="binomial", reason=reason)
    for run in study.simulations:
        yield row("risk", run.risk, {"n": run.n}, route=run.route, basis="simulated")


def _sample_size(study: Study) -> Iterator[Quantity]:
    for regime in REGIMES:
        users, at = study.users(regime), {"regime": regime}
        if isinstance(users, Missing):
            yield row("sample_size", users, at, basis="exact")
        elif users.least == users.enough:
            yield _count(study, "sample_size", users.enough, at)
        else:
            reason = (
                "This n is enough. At the smaller ones down to `lower`, the risk cannot be told from the "
                "target."
            )
            found = row("sample_size", users.enough, at, basis=study.separation.basis, reason=reason)
            yield found.model_copy(update={"lower": str(users.least)})


def _sample_size_lower(study: Study) -> Iterator[Quantity]:
    for regime in REGIMES:
        yield _count(study, "sample_size_lower", study.needed(regime), {"regime": regime})


def _count(study: Study, id: str, users: int | Missing, at: dict[str, str] | None = None) -> Quantity:
    return row(id, users, at, basis="exact" if study.separation.is_proved else "computed")


def _guarded(id: str, rows: Rows) -> Rows:
    return lambda study: [row(id, study.pair)] if isinstance(study.pair, Missing) else rows(study)


_ROWS: dict[str, Rows] = {
    "tv": lambda study: _number(study, "tv", study.separation.tv),
    "hellinger2": lambda study: _number(study, "hellinger2", study.separation.hellinger2),
    "breakdown": lambda study: _number(study, "breakdown", breakdown(study)),
    "risk": _risk,
    "best_risk": lambda study: [row("best_risk", study.best_risk(n), {"n": n}) for n in study.sizes],
    "risk_lower": lambda study: [
        row("risk_lower", bounds.lower(study.test, n), {"n": n}) for n in study.sizes
    ],
    "sample_size": _sample_size,
    "sample_size_lower": _sample_size_lower,
    "likelihood_sample_size": lambda study: [
        _count(study, "likelihood_sample_size", bounds.likelihood_users(study.test, study.target))
    ],
}
QUANTITIES = {id: _guarded(id, rows) for id, rows in _ROWS.items()}
