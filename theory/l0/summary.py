"""The first screen of an l0 report."""

from collections.abc import Iterator, Sequence

from sympy import oo

from reports.record import Claim, KeyNumber, Summary
from theory.enclosure import Enclosure, Missing
from theory.l0 import planning
from theory.l0.study import Study
from theory.rows import cell
from theory.typeset import plain, tex

_NAMES = {"window": "the window's limit"}


def read_as(study: Study) -> str:
    lower, upper = study.density.support
    support = "" if (lower, upper) == (-oo, oo) else f" on [{plain(lower)}, {plain(upper)}]"
    return f"psi(z) = {plain(study.density.psi)}{support}, c = {plain(study.problem.c)}"


def summary(study: Study, claims: Sequence[Claim]) -> Summary:
    lower, upper = study.density.support
    support = "" if (lower, upper) == (-oo, oo) else rf", \quad {tex(lower)} < z < {tex(upper)}"
    return Summary(
        read_as=read_as(study),
        formula=rf"\psi(z) = {tex(study.density.psi)}{support}",
        sentence=_sentence(study, claims),
        numbers=() if study.symbolic else tuple(_numbers(study)),
        answers=tuple(_answers(study)),
        figure="density" if study.noise else None,
    )


def _sentence(study: Study, claims: Sequence[Claim]) -> str:
    def having(verdict: str) -> str:
        return _listed(
            [
                _NAMES.get(claim.id, claim.id.replace("-", " ").capitalize())
                for claim in claims
                if claim.verdict == verdict
            ]
        )

    if any(claim.id == "self-check" and claim.verdict == "contradicted" for claim in claims):
        return "The program's own routes disagree: trust no number in this report."
    if having("contradicted"):
        return f"The numbers contradict {having('contradicted')}."
    if having("refuted"):
        return f"The paper does not cover this noise: it fails {having('refuted')}."
    if having("undecided"):
        return f"Nothing fails, but this run could not decide {having('undecided')}."
    if study.symbolic:
        condition = study.regularity.condition
        conditional = condition not in (None, True) or any("condition" in claim.witness for claim in claims)
        return "The paper applies to this family" + (", on conditions." if conditional else ", all of it.")
    return "The paper applies to this noise, and its limits show in the numbers."


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def _numbers(study: Study) -> Iterator[KeyNumber]:
    numbers = (
        ("Fisher information I", study.constant("fisher"), "the variance of the score"),
        ("Limit error Q(c√I)", study.given.limit, "with no adversary, or with k ≪ √d"),
        ("Critical budget κ*", study.given.critical_kappa, "from k = κ*√d on, nothing beats a coin"),
    )
    for label, value, note in numbers:
        if isinstance(value, Missing):
            yield KeyNumber(label=label, value="none", note=value.reason)
        else:
            yield KeyNumber(label=label, value=cell(value, 10), note=note)


def _answers(study: Study) -> Iterator[str]:
    if study.symbolic:
        if study.regularity.condition not in (None, True):
            yield f"It is a density where {plain(study.regularity.condition)}."
        if study.closed_forms.fisher is not None and len(form := plain(study.closed_forms.fisher)) < 100:
            yield f"I = {form}"
        elif study.moment_forms:
            yield f"I = {plain(study.moment_forms.fisher)}, where m_r is the r-th moment."
        yield "Theorems 1 to 4 and the window need numbers, and are left out until parameters have values."
        return
    yield from planning.answers(study)
    mean, fisher = study.constant("mean"), study.constant("fisher")
    if isinstance(mean, Enclosure) and 0 not in mean:
        yield f"The mean is {cell(mean)}, not 0 as the paper asks. A shift changes no error."
    if isinstance(fisher, Enclosure) and fisher.basis == "computed":
        yield f"The constants are computed, not enclosed. {fisher.note}"
    if study.ladder is not study.given:
        yield (
            f"c√I = {cell(study.given.signal, 3)} is outside [1/4, 3], so the limits were checked at "
            f"c = 1/√I = {float(study.ladder.c):.4g}."
        )
