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
from theory.claims.terms import term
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
from theory.l0.exercises.on_theorems import on_theorem_1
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

TERMS = (
    term("exponent of the budget", r"\alpha", r"A constant: the budget is $k = d^{\alpha}$, rounded down."),
    term(
        "constants of the rates",
        r"C; \gamma; \kappa",
        r"Those of Theorems 2, 3 and 4, in that order. Here $\kappa$ is $\kappa^*$, rounded up.",
    ),
)


def check(study: Study) -> Finding:
    setting = study.ladder
    brackets = {exponent: {d: _bracket(setting, d, exponent) for d in TOP_TWO} for exponent in EXPONENTS}
    below = {exponent: values for exponent, values in brackets.items() if exponent < THRESHOLD}
    above = {exponent: values for exponent, values in brackets.items() if exponent > THRESHOLD}
    growth = _growth(setting)
    steps = (
        Step(
            title="The limit below the threshold",
            role="check",
            text="The computed Bayes error and truncated error bracket $L^*(k)$ at the top of the ladder.",
            specific=None if isinstance(setting.limit, Missing) else rf"L^*(k) \to {cell(setting.limit)}",
            uses=("theorem-2", "theorem-3"),
            check=_side(below, setting.limit, setting),
        ),
        Step(
            title="The limit above it",
            role="check",
            text="There the error that Theorem 4's blanking forces is enclosed.",
            uses=("theorem-4",),
            check=_side(above, 0.5, setting),
        ),
        Step(
            title="Locate the threshold",
            role="check",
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
            r"Under Assumptions 1 to 4, let the budget be $k = d^{\alpha}$. If $\alpha < 1/2$, the adversary "
            r"gains nothing in the limit: $L^*(k) - L^*(0) \to 0$. If $\alpha > 1/2$, no classifier beats a "
            r"coin: $L^*(k) \to 1/2$."
        ),
        idea=(
            r"The evidence for the label is spread thinly. One reading moves the sum $S$ by about "
            r"$1/\sqrt{d}$, so it takes about $\sqrt{d}$ of them to tip the balance. An adversary with far "
            "fewer changes nothing, and one with far more erases the label. Theorems 2 to 4 do the work, and "
            "this lesson puts them together."
        ),
        terms=TERMS,
        steps=steps,
        exercises=on_theorem_1(study),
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
        title="The rates carry over",
        text=(
            "Put the bounds that end the lessons of Theorems 2 to 4 into the two steps above. The first line "
            r"holds for all large $d$ and $k < d/2$, and the second for $k > \kappa\sqrt{d}$."
        ),
        general=r"\begin{gathered} -\frac{C}{\sqrt{d}} \le L^*(k) - Q(c\sqrt{I}) \le "
        r"O\left( \frac{1 + k (\log d)^{\gamma}}{\sqrt{d}} \right) \\ L^*(k) \ge \tfrac12 - \tfrac12 "
        r"\exp\left( -\frac{3(k - \kappa\sqrt{d})^2}{k + 2\kappa\sqrt{d}} \right) \end{gathered}",
        uses=("theorem-2", "theorem-3", "theorem-4"),
        check=enclosed(wording, "The constants of all three were enclosed."),
    )
    below = Step(
        title="Below the threshold nothing is lost",
        text=(
            "The adversary may leave the readings alone, so $L^*(k)$ is at least the Bayes error. It is at "
            r"most the robust error $L(k)$ of the truncated classifier. For $\alpha < 1/2$ both ends tend to "
            r"$Q(c\sqrt{I})$, the left by Theorem 2 and the right by Theorem 3."
        ),
        general=r"L^*(0) \le L^*(k) \le L(k)",
        uses=("theorem-2", "theorem-3"),
        check=held(
            "Theorems 2 and 3.",
            bayes_sides(study, normal_bound(study), (LADDER[0], TOP)) + truncation_sides(study, upper, tops),
            "the computed errors against their bounds",
        ),
    )
    above = Step(
        title="Above it the label is lost",
        text=(
            "A constant answer errs half the time, whatever the attack. Blanking, in Theorem 4, gives the "
            r"lower bound, which tends to 1/2 for $\alpha > 1/2$."
        ),
        general=r"\tfrac12 - \frac{\kappa^*\sqrt{d}}{k} \le L^*(k) \le \tfrac12",
        uses=("theorem-4",),
        check=held("Theorem 4.", budget_sides(study, TOP_TWO), r"$\kappa$ against the total variation"),
    )
    credit = "The two limits are the paper's (Theorem 1). The bounds at a finite $d$ are derived here."
    return Proposition((below, above, constants), wording, credit)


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
