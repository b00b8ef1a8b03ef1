"""The planning questions: the largest tolerable budget, and the d from which the limit is a good guide."""

from collections.abc import Iterator

from numerics.l0 import planning
from numerics.l0.classifiers import Classifier
from reports.prose import literal
from reports.record import Block, Paragraph, Section, Table
from theory.claims.findings import Exhibit
from theory.claims.numbers import cell, decimal
from theory.kernel.absence import DoesNotExist, Missing, NotReached
from theory.l0.enclosures.tolerable_budget import Tolerable
from theory.l0.setting import CLASSIFIERS
from theory.l0.study import TARGET_MARGIN, WITHIN, Study, Unsettled
from theory.typeset import count

_PROVED = "An enclosure has proved that each $k$ keeps to the target, unless it is marked as computed."
_NONE = "“None” means that the target is missed even with no adversary."


def budgets(study: Study) -> Iterator[Table]:
    """The largest budgets, for the first screen."""
    dimensions = study.leading_dimensions
    found = [study.largest_budget(name, d) for name in CLASSIFIERS for d in dimensions]
    if all(isinstance(budget, NotReached) for budget in found):
        return
    rows = tuple((_in_full(d), *(_cells(study, name, d)[0] for name in CLASSIFIERS)) for d in dimensions)
    notes = f" {_NONE}" * any(isinstance(budget, DoesNotExist) for budget in found)
    notes += " After “≥” a larger $k$ may keep to it too." * any("≥" in text for row in rows for text in row)
    yield Table(
        id="budgets",
        caption="The most readings $k$, of $d$, that an adversary may rewrite before a classifier's error "
        f"passes the target. {_target(study)} {_PROVED}{notes}",
        header=("$d$", *(f"$k$, {name}" for name in CLASSIFIERS)),
        rows=rows,
    )


def answers(study: Study) -> Iterator[str]:
    """Say for the first screen from which d the limit is a good guide."""
    settled = [f"{_from(study.settling(budget))} for k = {budget}" for budget in study.growing_budgets[:3]]
    if settled and not isinstance(study.given.limit, Missing):
        yield f"Truncation is within {WITHIN} of the limit: {'; '.join(settled)}."


def _in_full(d: int) -> str:
    return f"{d:,}" if d < 10**8 else count(d)


def _target(study: Study) -> str:
    """Say what the target error is, and where it comes from."""
    if study.problem.target_error is not None:
        return f"The target is your `target_error`, {literal(study.target_text)}."
    margin, other = decimal(TARGET_MARGIN), "Set `target_error` for another."
    if isinstance(limit := study.given.limit, Missing):
        return f"The target is {margin} by default, since this noise has no limit error to add it to. {other}"
    return (
        f"The target, about {cell(study.target, 3)}, is the limit error with no adversary, {cell(limit, 3)}, "
        f"plus a margin of {margin}. {other}"
    )


def exhibit(study: Study) -> Exhibit:
    if not study.has_floats:
        return Exhibit()
    return Exhibit((Section(id="planning", title="Planning", blocks=tuple(_blocks(study))),))


def _blocks(study: Study) -> Iterator[Block]:
    if isinstance(study.target, Missing):
        yield Paragraph(text=literal(study.target.reason))
        return
    yield Table(
        id="budgets-and-errors",
        caption="The largest budget $k$ that keeps the error at or under the target, with the error there. "
        f"{_target(study)} {_PROVED} {_NONE}",
        header=("$d$", *(heading for name in CLASSIFIERS for heading in (f"$k$, {name}", "error"))),
        rows=tuple(
            (count(d), *(text for name in CLASSIFIERS for text in _cells(study, name, d)))
            for d in study.planned_dimensions
        ),
    )
    if study.growing_budgets and not isinstance(study.given.limit, Missing):
        yield Table(
            id="settling",
            caption=f"When the truncated classifier stays within {WITHIN} of the limit, in floating point.",
            header=("$k$", "within reach"),
            rows=tuple((literal(str(k)), _from(study.settling(k))) for k in study.growing_budgets),
        )


def _cells(study: Study, classifier: Classifier, d: int) -> tuple[str, str]:
    found, proved = study.largest_budget(classifier, d), study.enclosed_budget(classifier, d)
    if isinstance(found, Missing):
        return _tolerated(study, classifier, d), ""
    if isinstance(proved, Tolerable) and proved.lower != found.k:
        error = study.given.error(classifier, d, proved.lower)
        return f"{_tolerated(study, classifier, d)} ({count(found.k)} computed)", cell(error, 4)
    return _tolerated(study, classifier, d), cell(found.error, 4)


def _tolerated(study: Study, classifier: Classifier, d: int) -> str:
    found, proved = study.largest_budget(classifier, d), study.enclosed_budget(classifier, d)
    if isinstance(found, Missing):
        return "none" if isinstance(found, DoesNotExist) else "unknown"
    k = proved.lower if isinstance(proved, Tolerable) else found.k
    # Among very large budgets the law tells only the leading digits apart.
    return f"{'≥ ' * (found.beyond > k + 1)}{count(k)}{' (computed)' * isinstance(proved, Missing)}"


def _from(found: planning.Settling | Missing) -> str:
    if isinstance(found, Missing):
        return "not by d = 1e100" if isinstance(found, Unsettled) else "unknown"
    return f"from d = {count(found.d)}"
