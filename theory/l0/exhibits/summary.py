"""The first screen of an l0 report."""

from collections.abc import Iterator, Sequence

from reports.record import Claim, KeyNumber, Summary
from theory.claims.numbers import cell
from theory.densities.derivatives import derivative
from theory.kernel.absence import DoesNotExist, Missing
from theory.kernel.enclosure import Enclosure
from theory.l0.exhibits import opening, planning_tables
from theory.l0.ladder import TOP, TOP_TWO
from theory.l0.limit_rule import reaches
from theory.l0.study import Study
from theory.typeset import brief, listed, on_support, plain


def read_as(study: Study) -> str:
    support = on_support(*study.density.support)
    return f"psi(z) = {brief(plain(study.density.psi))}{support}, c = {plain(study.problem.c)}"


def summary(study: Study, claims: Sequence[Claim]) -> Summary:
    return Summary(
        read_as=read_as(study),
        formula=opening.exponent(study),
        sentence=_sentence(study, claims),
        numbers=tuple(_formulas(study) if study.symbolic else _numbers(study)),
        answers=(*_beyond_the_paper(study, claims), *_answers(study)),
        tables=() if study.symbolic else tuple(planning_tables.budgets(study)),
        figure="density" if study.has_floats else None,
    )


def _sentence(study: Study, claims: Sequence[Claim]) -> str:
    def having(verdict: str) -> str:
        ids = [claim.id for claim in claims if claim.verdict == verdict]
        groups = (
            _group(word, [id.removeprefix(f"{word.lower()}-") for id in ids if id.startswith(word.lower())])
            for word in ("Assumption", "Theorem")
        )
        return listed([*filter(None, groups), *(["the window's limit"] if "window" in ids else [])])

    if any(claim.id == "self-check" and claim.verdict == "contradicted" for claim in claims):
        return "The program's own routes disagree: trust no number in this report."
    if having("contradicted"):
        return f"The numbers contradict {having('contradicted')}."
    if having("refuted"):
        return f"The paper does not cover this noise: it fails {having('refuted')}."
    if study.symbolic and all(
        "condition" in claim.witness for claim in claims if claim.verdict == "undecided"
    ):
        if having("undecided") or study.regularity.condition:
            return "The paper applies to some members of this family, under the conditions below."
        return f"The paper applies to every member of this family, for {opening.ranges_in_words(study)}."
    if having("undecided"):
        return f"Nothing fails, but this run could not decide {having('undecided')}."
    return "The paper applies to this noise, and its limits show in the numbers."


def _group(word: str, numbers: Sequence[str]) -> str:
    return f"{word}{'s' * (len(numbers) > 1)} {listed(numbers)}" if numbers else ""


def _numbers(study: Study) -> Iterator[KeyNumber]:
    numbers = (
        ("Fisher information I", study.fisher, "the variance of the score"),
        ("Limit error Q(c√I)", study.given.limit, "with no adversary, or with k ≪ √d"),
        ("Critical budget κ*", study.given.critical_kappa, "for large d, k ≥ κ*√d erases the label"),
    )
    for label, value, note in numbers:
        if isinstance(value, Missing):
            word = "none" if isinstance(value, DoesNotExist) else "unknown"
            yield KeyNumber(label=label, value=word, note=value.reason)
        else:
            yield KeyNumber(label=label, value=cell(value, 10), note=note)


def _formulas(study: Study) -> Iterator[KeyNumber]:
    """What stands in for the numbers when the parameters are symbols. A long formula waits for the page."""
    forms, moments = study.closed_forms, study.moment_forms
    candidates = (
        ("Score −ψ′", -derivative(study.density, 1), ""),
        ("log A", forms.log_normalizer, ""),
        ("Fisher information I", forms.fisher, ""),
        ("I in the moments", moments and moments.fisher, "m2, m4, … are the moments"),
    )
    for label, formula, note in candidates:
        if formula is not None:
            if len(text := plain(formula)) > 50:
                text, note = "a long formula", "under “The noise and its constants”"
            yield KeyNumber(label=label, value=text, note=note)


def _beyond_the_paper(study: Study, claims: Sequence[Claim]) -> Iterator[str]:
    """Say what becomes of Theorem 2's limit when the theorem does not apply."""
    if not any(claim.id == "theorem-2" and claim.verdict == "not-applicable" for claim in claims):
        return
    setting = study.ladder
    errors = {d: setting.error("truncated", d, 0) for d in TOP_TWO}
    if isinstance(errors[TOP], Missing):
        return
    found = f"at d = 1e100 the error with no adversary is {cell(errors[TOP])}"
    found += "" if setting.is_given else f" (at c = {float(setting.c):.6g}, where the limits are checked)"
    if isinstance(setting.limit, DoesNotExist):
        yield f"The limit Q(c√I) does not describe this noise: {found}."
    elif isinstance(setting.limit, Missing):
        yield f"The limit Q(c√I) could not be computed; {found}."
    elif reaches(errors, setting.limit, setting):
        yield f"The limit Q(c√I) holds anyway: {found}."


def _answers(study: Study) -> Iterator[str]:
    if study.symbolic:
        if study.regularity.condition:
            yield f"It is a density where {study.regularity.condition}."
        yield "Theorems 1 to 4 and the window need numbers, and are left out until parameters have values."
        return
    yield from planning_tables.answers(study)
    yield "Every error here takes the d readings to be independent, given the label."
    if mean := study.nonzero_mean:
        yield f"The mean is {cell(mean)}, not 0 as the paper asks. A shift changes no error."
    if isinstance(fisher := study.fisher, Enclosure) and fisher.basis == "computed":
        yield f"The constants are computed, not enclosed. {fisher.note}"
    if not study.ladder.is_given:
        yield (
            f"c√I = {cell(study.given.signal, 3)} is outside [1/4, 3], so the limits were checked at "
            f"c = 1/√I = {float(study.ladder.c):.4g}."
        )
