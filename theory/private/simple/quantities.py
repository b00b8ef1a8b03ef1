"""The rows of report.json."""

from collections.abc import Callable, Iterable, Iterator

from sympy import Expr

from reports.record import Basis, Quantity
from theory.claims.numbers import enclosed, row
from theory.kernel.absence import Missing
from theory.kernel.enclosure import Enclosure
from theory.private.simple import bounds
from theory.private.simple.best_bit import Best
from theory.private.simple.cutoffs import cutoff_for
from theory.private.simple.separation import Number
from theory.private.simple.study import REGIMES, Study
from theory.private.simple.users import Users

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


def _size(id: str, users: Users | Missing, regime: str, basis: Basis) -> Quantity:
    at = {"regime": regime}
    if isinstance(users, Missing):
        return row(id, users, at, basis="exact")
    if users.least == users.enough:
        return row(id, users.enough, at, basis="exact" if basis == "enclosed" else basis)
    reason = "This n is enough. The smaller ones down to `lower` could not be ruled out."
    return row(id, users.enough, at, basis=basis, reason=reason).model_copy(
        update={"lower": str(users.least)}
    )


def _sample_size(study: Study) -> Iterator[Quantity]:
    for regime in REGIMES:
        yield _size("sample_size", study.users(regime), regime, study.separation.basis)


def _cutoff(study: Study) -> Iterator[Quantity]:
    for regime in REGIMES:
        users, test = study.users(regime), study.regime(regime)
        cutoff = users if isinstance(users, Missing) else cutoff_for(test, users.enough, study.target.level)
        yield _count(study, "cutoff", cutoff, {"regime": regime})


def _of_the_best(id: str, describe: Callable[[str, Best, str], Quantity]) -> Rows:
    def rows(study: Study) -> Iterator[Quantity]:
        for regime in REGIMES:
            best = study.best(regime)
            yield (
                _size(id, best, regime, "exact") if isinstance(best, Missing) else describe(id, best, regime)
            )

    return rows


def _best_sample_size(id: str, best: Best, regime: str) -> Quantity:
    return _size(id, best.users, regime, best.test.pair.basis)


def _best_cutoff(id: str, best: Best, regime: str) -> Quantity:
    basis: Basis = "exact" if best.test.pair.is_proved else "computed"
    return row(id, best.cutoff, {"regime": regime}, basis=basis, reason=best.rule)


def _best_level(id: str, best: Best, regime: str) -> Quantity:
    return row(id, best.errors[0], {"regime": regime})


def _best_power(id: str, best: Best, regime: str) -> Quantity:
    return row(id, best.power, {"regime": regime})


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
    "cutoff": _cutoff,
    "best_sample_size": _of_the_best("best_sample_size", _best_sample_size),
    "best_cutoff": _of_the_best("best_cutoff", _best_cutoff),
    "best_level": _of_the_best("best_level", _best_level),
    "best_power": _of_the_best("best_power", _best_power),
    "sample_size_lower": _sample_size_lower,
    "likelihood_sample_size": lambda study: [
        _count(study, "likelihood_sample_size", bounds.likelihood_users(study.test, study.target))
    ],
}
QUANTITIES = {id: _guarded(id, rows) for id, rows in _ROWS.items()}
