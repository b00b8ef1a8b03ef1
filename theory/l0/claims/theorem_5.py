"""Theorem 5: every polynomial exponent meets the four assumptions.

Setting: psi is a polynomial of even degree with a negative leading coefficient.
Method:  every derivative of psi is a polynomial, and every polynomial has a finite expectation.
Claim:   Assumptions 1 to 4 hold.
Check:   the four rulings for this exponent. Any other exponent is outside the theorem.

For psi = -16 z^4 + 2 z^2 + z the witnesses are zeta = 1, gamma = 3/4 and any C4 above 8.
"""

from collections.abc import Sequence

from reports.prose import literal
from reports.record import Check, Claim, Lesson, Step
from theory.claims.findings import Finding
from theory.claims.numbers import cell
from theory.claims.terms import term
from theory.claims.verdicts import Proof, judge
from theory.densities.assumptions.rulings import ASSUMPTIONS, WINDOWS, Ruling
from theory.l0.claims import assumption_4, domination
from theory.l0.claims.assumption_1 import remarks_on_mean
from theory.l0.claims.hypotheses import equation, established, evidence
from theory.l0.exercises.on_assumptions import on_theorem_5
from theory.l0.exhibits.assumption_figures import beaten_polynomials
from theory.l0.study import Study

ID = "theorem-5"
TERMS = (
    term("leading term", "m; a_m", r"$\psi$ has the degree $m$, and the leading coefficient $-a_m$."),
    term(
        "coefficients",
        "b_j; j; t",
        r"A derivative of $\psi$ at the point $t$ is a polynomial $\sum_j b_j t^j$.",
    ),
    term("level", r"\gamma; C_4", r"The constants of Assumption 4's level, $C_4 (\log d)^{\gamma}$."),
    term("reach", r"r; \eta", r"No draw is likely to pass $\pm r$. Its slack $\eta$ is small and positive."),
)


def check(study: Study) -> Finding:
    rulings = study.regularity.rulings
    smooth, cubic, curvature, maxima = (rulings[id] for id in ASSUMPTIONS)
    polynomial = study.polynomial
    windows = (
        [domination.spot_check(polynomial, *window) for window in WINDOWS.values()] if polynomial else []
    )
    steps = (
        Step(
            title="Every polynomial has a finite expectation",
            text=(
                r"Far out, $\psi(z) \le -a_m z^m/2$, so $e^{\psi}$ times any polynomial is integrable. That "
                r"covers $A$, $I = \int \psi'^2 q$, $q' = \psi' q$ and $q'' = (\psi'' + \psi'^2)\,q$. As $q$ "
                r"and $q'$ tend to 0 at both ends, $\int q' = \int q'' = 0$. And $q$ is positive and smooth, "
                "so Assumption 1 holds."
            ),
            general=r"\psi(z) = -a_m z^m + \dots, \quad a_m > 0, \quad m \text{ even}",
            specific=equation(r"\psi(z)", study.density.psi) if study.density.is_polynomial else None,
            uses=("assumption-1",),
            check=_if_polynomial(study, established(smooth, "tails")),
        ),
        Step(
            title="A supremum over an interval is at most a polynomial",
            text=(
                r"If $t$ is within 1 of $z$, then $|t| \le |z| + 1$. So the suprema in Assumptions 2 and 3, "
                "over intervals of length 1, are at most polynomials in $|Z|$. By the first step these have "
                "finite expectations."
            ),
            general=r"\sup_{|t - z| \le 1} \left| \sum_j b_j t^j \right| \le \sum_j |b_j|\, (|z| + 1)^j",
            uses=("assumption-2", "assumption-3"),
            check=_if_polynomial(study, _concluded([cubic, curvature], windows)),
        ),
        Step(
            title="The largest draw bounds the largest score",
            text=(
                r"Far out, $\log \mathbb{P}(|Z| > r) = -(a_m + o(1))\, r^m$. At $r = ((1 + \eta) \log d / "
                r"a_m)^{1/m}$ that probability is $d^{-1 - \eta + o(1)}$, so all $d$ draws lie in $[-r, r]$ "
                r"with a probability that tends to 1. There $|s| \le (m a_m + o(1))\, r^{m-1}$. Put in $r$, "
                r"and take $\eta$ small: Assumption 4 holds with"
            ),
            general=r"\gamma = 1 - \frac{1}{m}, \quad \text{any } C_4 > m\, a_m^{1/m}",
            specific=equation(r"\gamma", maxima.conclusion.values.get("gamma"))
            if study.density.is_polynomial
            else None,
            uses=("assumption-4",),
            check=_if_polynomial(study, _concluded([maxima], [assumption_4.spot_check(study)])),
        ),
    )
    figures = beaten_polynomials(study.given)
    lesson = Lesson(
        claim=ID,
        title="Polynomial exponents qualify",
        statement=(
            r"If $\psi$ is a polynomial of even degree $m > 0$ with a negative leading coefficient, then "
            r"$q = e^{\psi}/A$ meets Assumptions 1 to 4."
        ),
        idea=(
            r"The assumptions ask that derivatives of $\psi$ be small against the decay of $q$. Here those "
            "derivatives are polynomials, while $q$ falls at least as fast as a Gaussian."
        ),
        terms=TERMS,
        steps=steps,
        exercises=on_theorem_5(study),
        evidence=evidence(Ruling(smooth.conclusion), figures, *remarks_on_mean(study)),
        failure=(
            r"For $\psi = z^3 - z^2$ the first step fails: an odd degree makes $e^{\psi}$ grow on one side, "
            r"so there is no density. For $\psi = -|z|^3$, a polynomial on each half-line only, $\psi'''$ "
            "jumps at 0."
        ),
    )
    return Finding(_claim(study, steps), lesson, figures)


def _claim(study: Study, steps: tuple[Step, ...]) -> Claim:
    rulings, verdict = study.regularity.rulings, judge(steps, study.density.is_polynomial)
    if verdict == "not-applicable":
        reason = "ψ is not a polynomial on the whole line, so each assumption is decided on its own."
        return Claim(id=ID, verdict=verdict, reason=reason)
    if verdict != "proved":
        unproved = (ruling.reason for ruling in rulings.values() if ruling.verdict != "proved")
        reason = next(unproved, "An enclosure disagrees with the proof, so neither is trusted.")
        return Claim(id=ID, verdict=verdict, reason=reason)
    found = rulings["assumption-2"].witness | rulings["assumption-4"].witness
    witness: dict[str, str] = {
        key: found[key] for key in ("zeta", "gamma", "C4", "condition") if key in found
    }
    reason = "Assumptions 1 to 4 hold: ψ is a polynomial of even degree with a negative leading coefficient"
    reason += f" if {witness['condition']}." if "condition" in witness else "."
    if mean := study.nonzero_mean:
        witness["mean"] = cell(mean, 12)
        reason += f" The mean is {cell(mean)}, not 0, which changes no error."
    return Claim(id=ID, verdict=verdict, reason=reason, witness=witness)


def _concluded(rulings: Sequence[Ruling], spot_checks: Sequence[Check | None]) -> Check:
    """The rulings are the proof, unless a spot check that withdraws one of them fails."""
    is_withdrawn = any(check and check.passed is False for check in spot_checks)
    passed = (all(ruling.verdict == "proved" for ruling in rulings) and not is_withdrawn) or None
    return Proof(kind="inequality", passed=passed, detail=literal(" ".join(r.reason for r in rulings)))


def _if_polynomial(study: Study, check: Check) -> Check:
    skipped = Proof(kind="inequality", passed=None, detail=r"Not run: this $\psi$ is not a polynomial.")
    return check if study.density.is_polynomial else skipped
