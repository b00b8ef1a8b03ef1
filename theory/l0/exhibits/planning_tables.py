"""The planning questions: the largest tolerable budget, and the d from which the limit is a good guide."""

from collections.abc import Iterator

from numerics.l0 import planning
from numerics.l0.classifiers import Classifier
from reports.prose import literal
from reports.record import Block, Paragraph, Section, Table
from theory.claims.findings import Exhibit
from theory.claims.numbers import cell
from theory.kernel.absence import DoesNotExist, Missing
from theory.l0.enclosures.tolerable_budget import Tolerable
from theory.l0.setting import CLASSIFIERS
from theory.l0.study import WITHIN, Study, Unsettled
from theory.typeset import count

_PROVED = "At each k not marked as computed, an enclosure has proved that the error keeps to this target."


def answers(study: Study) -> Iterator[str]:
    """Answer them in a few lines, for the first screen."""
    dimensions = study.problem.dimensions[:4]
    for classifier in CLASSIFIERS:
        if not all(isinstance(study.largest_budget(classifier, d), Missing) for d in dimensions):
            budgets = ", ".join(f"{_tolerated(study, classifier, d)} at d = {count(d)}" for d in dimensions)
            yield f"Largest k with error ≤ {study.target_text}, {classifier}: {budgets}."
    proved = [study.enclosed_budget(classifier, d) for classifier in CLASSIFIERS for d in dimensions]
    if any(isinstance(budget, Tolerable) for budget in proved):
        yield _PROVED
    settled = [f"{_from(study.settling(budget))} for k = {budget}" for budget in study.growing_budgets[:3]]
    if settled and not isinstance(study.given.limit, Missing):
        yield f"Truncation is within {WITHIN} of the limit: {'; '.join(settled)}."


def exhibit(study: Study) -> Exhibit:
    if not study.has_floats:
        return Exhibit()
    return Exhibit((Section(id="planning", title="Planning", blocks=tuple(_blocks(study))),))


def _blocks(study: Study) -> Iterator[Block]:
    if isinstance(study.target, Missing):
        yield Paragraph(text=literal(study.target.reason))
        return
    yield Table(
        caption=f"The largest budget $k$ that keeps the error at or under {literal(study.target_text)}, with "
        f"the error there. {_PROVED} “None” means that the target is missed even with no adversary.",
        header=("$d$", *(heading for name in CLASSIFIERS for heading in (f"$k$, {name}", "error"))),
        rows=tuple(
            (count(d), *(text for name in CLASSIFIERS for text in _cells(study, name, d)))
            for d in study.problem.dimensions
        ),
    )
    if study.growing_budgets and not isinstance(study.given.limit, Missing):
        yield Table(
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
