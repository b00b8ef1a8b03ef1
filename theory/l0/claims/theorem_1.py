"""Theorem 1: a phase transition at k = d^(1/2).

Setting: that of Theorems 3 and 4.
Method:  the two together; Theorem 3 bounds the optimal robust error from above and Theorem 4 from below.
Claim:   with k = d^alpha it tends to Q(c sqrt(I)) for alpha below the threshold, and to 1/2 above it.
Check:   the bracket on the optimal error, at two exponents on each side, against the limit that the threshold
         predicts; and the exponent of the budget at which the coupling attack begins to work.

For normal noise with c = 1 the two limits are Q(1) = 0.1587 and 1/2.
"""

import math
from collections.abc import Sequence

from sympy import Rational

from numerics.estimates import Estimate
from reports.record import Check, Lesson, Step
from theory.claims.findings import Finding
from theory.claims.numbers import cell, phrase
from theory.claims.verdicts import Computed, every
from theory.kernel.absence import Missing, NotReached
from theory.l0.claims.conclusions import conclude
from theory.l0.claims.propositions import (
    Proposition,
    Wording,
    bayes_sides,
    budget_sides,
    converse_wording,
    enclosed,
    held,
    normal_wording,
    truncation_sides,
    truncation_wording,
)
from theory.l0.exhibits.error_figures import error_against_budget, phase_diagram, transition
from theory.l0.exhibits.lesson_tables import phases_table
from theory.l0.explicit_bounds import converse_bound, normal_bound, truncation_bound
from theory.l0.ladder import LADDER, LARGE_EXPONENTS, SMALL_EXPONENTS, TOP, TOP_TWO, power_budget
from theory.l0.limit_rule import TOLERANCE, Value, reaches
from theory.l0.setting import Setting
from theory.l0.study import Study

THRESHOLD = Rational(1, 2)
"""The paper's exponent, which this claim puts to the test."""
EXPONENTS = (*SMALL_EXPONENTS, *LARGE_EXPONENTS)


def check(study: Study) -> Finding:
    setting = study.ladder
    brackets = {exponent: {d: _bracket(setting, d, exponent) for d in TOP_TWO} for exponent in EXPONENTS}
    below = {exponent: values for exponent, values in brackets.items() if exponent < THRESHOLD}
    above = {exponent: values for exponent, values in brackets.items() if exponent > THRESHOLD}
    growth = _growth(setting)
    steps = (
        Step(
            title="Check: the limit below the threshold",
            text="The computed Bayes error and truncated error bracket $L^*(k)$ at the top of the ladder.",
            specific=None if isinstance(setting.limit, Missing) else rf"L^*(k) \to {cell(setting.limit)}",
            uses=("theorem-2", "theorem-3"),
            check=_side(below, setting.limit, setting),
        ),
        Step(
            title="Check: the limit above it",
            text="There the error that the coupling attack forces is enclosed.",
            uses=("theorem-4",),
            check=_side(above, 0.5, setting),
        ),
        Step(
            title="Check: locate the threshold",
            text=(
                r"Both proofs turn on the same size. One reading moves the sum by about $1/\sqrt{d}$, and it "
                r"tells the labels apart with a chance of about $1/\sqrt{d}$."
            ),
            general=rf"\frac{{\log (d\, \mathrm{{TV}})}}{{\log d}} \to {THRESHOLD}",
            check=Computed(
                kind="enclosure",
                passed=None if isinstance(growth, Missing) else abs(growth - float(THRESHOLD)) <= TOLERANCE,
                detail=rf"From $d = 10^{{80}}$ to $10^{{100}}$, $d\,\mathrm{{TV}}$ grows with exponent "
                rf"{phrase(growth)}.",
            ),
        ),
    )
    tops = {exponent: values[TOP] for exponent, values in brackets.items()}
    last, first = SMALL_EXPONENTS[-1], LARGE_EXPONENTS[0]
    found = (
        f"At d = 1e100 the optimal error is {cell(tops[last], 4)} for k = d^({last}) and "
        f"{cell(tops[first], 4)} for k = d^({first})."
    )
    figures = (*error_against_budget(setting), *phase_diagram(setting), *transition(setting))
    lesson = Lesson(
        claim="theorem-1",
        title="The phase transition",
        statement=(
            r"Take $d$ readings that are independent given the label. "
            r"Let $L^*(k)$ be the least error of any classifier when an adversary, who sees the readings and "
            r"the label, rewrites $k$ of them. Under Assumptions 1 to 4, with $k = d^{\alpha}$: if "
            r"$\alpha < 1/2$ then $L^*(k) - L^*(0) \to 0$, and if $\alpha > 1/2$ then $L^*(k) \to 1/2$."
        ),
        idea=(
            r"The evidence for the label is spread thinly, and about $\sqrt{d}$ readings hold enough of it "
            r"to tip the balance. An adversary with many fewer changes nothing; one with many more erases "
            r"the label."
        ),
        steps=steps,
        evidence=(phases_table(tops, setting.limit, THRESHOLD),),
        failure=(
            r"For $\psi = -|z|^{1/4}$ the cusp makes the Fisher information infinite. The error with no "
            r"adversary then tends to 0, and there is no level $Q(c\sqrt{I})$ to hold on to."
        ),
    )
    witness = {"threshold": str(THRESHOLD), "measured exponent": phrase(growth)}
    holds = "For k = d^α, the limit jumps at α = 1/2."
    return conclude(study, lesson, figures, holds, found, witness, _proposition(study))


def _proposition(study: Study) -> Proposition:
    upper, lower = truncation_bound(study), converse_bound(study.given)
    parts = (
        normal_wording(study, normal_bound(study)),
        truncation_wording(study, upper),
        converse_wording(lower),
    )
    wording = next((part for part in parts if isinstance(part, NotReached)), None) or _joined(parts)
    tops = [(TOP, power_budget(TOP, exponent)) for exponent in SMALL_EXPONENTS]
    constants = Step(
        title="Take the bounds of Theorems 2 to 4",
        text=(
            r"Their lessons prove them. Below, $Q$ is the upper tail of the standard normal law, and "
            r"$C$, $\gamma$ and $\kappa$ are their constants."
        ),
        uses=("theorem-2", "theorem-3", "theorem-4"),
        check=enclosed(wording, "The constants of all three were enclosed."),
    )
    below = Step(
        title="Below the threshold nothing is lost",
        text=(
            "An adversary cannot lower the error, so $L^*(k)$ is at least the Bayes error. It is at most "
            r"the error of the truncated classifier. For $\alpha < 1/2$ both ends tend to $Q(c\sqrt{I})$."
        ),
        general=r"-\frac{C}{\sqrt{d}} \le L^*(k) - Q(c\sqrt{I}) \le "
        r"O\left( \frac{1 + k (\log d)^{\gamma}}{\sqrt{d}} \right)",
        uses=("theorem-2", "theorem-3"),
        check=held(
            "Theorems 2 and 3.",
            bayes_sides(study, normal_bound(study), (LADDER[0], TOP)) + truncation_sides(study, upper, tops),
            "the computed errors against their bounds",
        ),
    )
    above = Step(
        title="Above it the label is lost",
        text=r"A constant answer errs half the time. For $\alpha > 1/2$ the exponent below grows like $3k$.",
        general=r"\tfrac12 \ge L^*(k) \ge \tfrac12 - \tfrac12 \exp\left( -\frac{3(k - \kappa\sqrt{d})^2}"
        r"{k + 2\kappa\sqrt{d}} \right)",
        uses=("theorem-4",),
        check=held("Theorem 4.", budget_sides(study, TOP_TWO), r"$\kappa$ against the total variation"),
    )
    credit = "The two limits are the paper's (Theorem 1). The bounds at a finite $d$ are derived here."
    return Proposition((constants, below, above), wording, credit)


def _joined(parts: Sequence[Wording | NotReached]) -> Wording:
    known = [part for part in parts if isinstance(part, Wording)]
    return Wording(
        " ".join(part.statement for part in known),
        "For k = d^α the optimal error tends to Q(c√I) if α < 1/2 and to 1/2 if α > 1/2, at the rates of "
        "Theorems 2 to 4.",
        {key: value for part in known for key, value in part.witness.items()},
    )


def _bracket(setting: Setting, d: int, exponent: Rational) -> Estimate | Missing:
    """Bound L*(k) by the two proofs' own devices, without asking which side of the threshold k is on."""
    k = power_budget(d, exponent)
    lowers = [setting.error("truncated", d, 0), setting.coupling_error(d, k)]
    lower = max((float(bound.lower) for bound in lowers if not isinstance(bound, Missing)), default=0.0)
    upper = 0.5
    if lower < 0.5 - 1e-12 and not isinstance(error := setting.error("truncated", d, k), Missing):
        upper = min(error.upper, upper)
    if lower == 0 and upper == 0.5:
        return NotReached("Neither bound could be computed.")
    return Estimate((lower + upper) / 2, min(lower, upper), max(lower, upper))


def _side(brackets: dict[Rational, dict[int, Estimate | Missing]], limit: Value, setting: Setting) -> Check:
    found = "; ".join(
        f"{phrase(values[TOP])} at $k = d^{{{exponent}}}$" for exponent, values in brackets.items()
    )
    return Computed(
        passed=every(reaches(values, limit, setting) for values in brackets.values()),
        detail=f"At $d = 10^{{100}}$ the bounds put $L^*(k)$ at {found}. The limit is {phrase(limit)}.",
    )


def _growth(setting: Setting) -> float | Missing:
    before, top = (setting.total("tv", d) for d in TOP_TWO)
    if isinstance(before, Missing) or isinstance(top, Missing):
        return NotReached("TV could not be computed.")
    return math.log(float(top) / float(before)) / math.log(TOP_TWO[1] / TOP_TWO[0])
