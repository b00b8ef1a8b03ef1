"""Assumption 4: the largest of d scores grows no faster than a power of log d.

Setting: Z_1, ..., Z_d are independent with the density q, and the score is -psi'.
Method:  at each end compare the score with T, where exp(-T) is the mass beyond. d draws reach T ~ log d.
Claim:   P(max |psi'(Z_i)| > C4 (log d)^gamma) tends to 0, for some gamma > 0 and C4 > 0.
Check:   exact, with the best gamma unless the leading term oscillates. For a polynomial the constants
         are spot-checked as well.

For psi = -z^4 the score is 4 z^3 and T is about z^4, so gamma = 3/4 and every C4 above 4 works.
"""

from flint import arb, arb_poly, ctx
from sympy import Expr

from reports.record import Check, Lesson, Step
from theory.claims.findings import Finding
from theory.claims.terms import term
from theory.claims.verdicts import SpotCheck, cited
from theory.kernel.balls import ball
from theory.kernel.precision import bits_for
from theory.l0.claims.hypotheses import decided, equation, established, evidence
from theory.l0.exercises.on_assumptions import on_assumption_4
from theory.l0.exhibits.assumption_figures import largest_score
from theory.l0.noise_model import differentiated
from theory.l0.study import Study
from theory.typeset import tex

ID = "assumption-4"
FAR = 10**30
"""So many times beyond the roots of psi, only its leading term counts, and a gamma 1% too small shows."""

TERMS = (
    term(
        "level",
        r"\gamma; C_4; \theta",
        r"The level is $C_4 (\log d)^{\gamma}$, and one score passes it with probability $\theta$.",
    ),
    term(
        "depth in a tail",
        "T(z)",
        "The mass of $q$ beyond $z$ is $e^{-T(z)}$. Of $d$ draws, the farthest has $T$ near $\\log d$.",
    ),
    term("growth of the score", r"\lambda", r"Far out, $|s|$ is at most about $\lambda T^{\gamma}$."),
    term("slack", r"\eta", "A small positive number."),
)


def check(study: Study) -> Finding:
    ruling = study.regularity.rulings[ID]
    gamma, constant = (ruling.conclusion.values.get(name) for name in ("gamma", "C4"))
    level = equation("C_4", constant) if isinstance(gamma, Expr) else None
    steps = (
        Step(
            title="One draw decides",
            text=(
                r"Each of the $d$ independent scores passes the level with the same probability $\theta$. "
                r"None does with probability $(1 - \theta)^d$, which tends to 1 exactly when the product "
                r"$\theta d$ tends to 0. So we must show that"
            ),
            general=r"d\, \mathbb{P}\left(|s(Z)| > C_4 (\log d)^{\gamma}\right) \to 0",
            specific=equation(r"-s(z) = \psi'(z)", differentiated(study.density.psi, 1)),
            check=cited("The argument above."),
        ),
        Step(
            title="The score near finite points",
            text=(
                "The level grows without bound, so scores pass it only in the tails, or near a point at "
                "which the score is unbounded. Each side of such a point is treated as one more tail, with "
                "the mass between $z$ and the point as the mass beyond $z$."
            ),
            check=established(ruling, "points"),
        ),
        Step(
            title="The score against the tail's mass",
            text=(
                r"In each tail, write the mass beyond $z$ as $e^{-T(z)}$, and find $\gamma$ and $\lambda$ "
                r"for which the bound below holds as $z$ moves out. For instance, for $\psi = -z^4$, $T$ is "
                r"about $z^4$ and $|s| = 4|z|^3$, so $\gamma = 3/4$ and $\lambda = 4$. A bounded score has "
                r"$\lambda = 0$, for every $\gamma$."
            ),
            general=r"|s(z)| \le (\lambda + o(1))\, T(z)^{\gamma}",
            check=established(ruling, "tails"),
        ),
        Step(
            title="Any larger constant will do",
            text=(
                r"If $C_4 > \lambda$, then for large $d$ the score passes the level only where $T > (1 + "
                r"\eta) \log d$, for some $\eta > 0$. By the definition of $T$, that part of each tail has "
                r"a mass of at most $d^{-1 - \eta}$. So the product in the first step is $O(d^{-\eta})$, "
                "and with a probability that tends to 1,"
            ),
            general=r"\max_i |s(Z_i)| \le C_4 (\log d)^{\gamma}",
            specific=level and rf"\gamma = {tex(gamma)}, \quad {level}",
            check=spot_check(study) or established(ruling, "whole"),
        ),
    )
    figures = largest_score(study.given, ruling)
    lesson = Lesson(
        claim=ID,
        title="The largest score grows slowly",
        statement=(
            r"For some $\gamma > 0$ and $C_4 > 0$, the largest of $d$ independent scores $|s(Z_i)|$, where "
            r"$s = -\psi'$, exceeds $C_4 (\log d)^{\gamma}$ with a probability that tends to 0."
        ),
        idea=(
            r"The truncated classifier drops the $2k$ most extreme log-likelihood ratios, each about $2\mu$ "
            r"times a score. If the largest score is only a power of $\log d$, then what is dropped is at "
            r"most about $k/\sqrt{d}$ times that power. This tends to 0 for a budget such as $k = d^{0.49}$."
        ),
        terms=TERMS,
        steps=steps,
        exercises=on_assumption_4(study),
        evidence=evidence(ruling, figures),
        failure=(
            r"For $\psi = \sin(z^2) - 3\log(1 + z^2)$ the score is of order $z$ and the mass beyond $z$ of "
            r"order $z^{-5}$. The largest score grows like $d^{1/5}$, faster than any power of $\log d$. "
            "Heavy tails alone do no harm: the Cauchy score is bounded."
        ),
    )
    return decided(study, lesson, figures)


def spot_check(study: Study) -> Check | None:
    """For a polynomial, hold the score to C4 T^gamma at a far point of each tail, where T is about -psi."""
    ruling, polynomial = study.regularity.rulings[ID], study.polynomial
    if not polynomial or ruling.verdict != "proved":
        return None
    with ctx.workprec(bits_for(16)):
        gamma, constant = (ball(ruling.conclusion.values[name]) for name in ("gamma", "C4"))
        psi = arb_poly([ball(coefficient) for coefficient in polynomial.coefficients])
        far = FAR * sum(map(abs, psi.coeffs()), arb(0)).upper() / ball(polynomial.leading)
        sides = [(abs(psi.derivative()(end)), constant * (-psi(end)) ** gamma) for end in (-far, far)]
    detail = r"the score against $C_4 (-\psi)^{\gamma}$, at one point far out in each tail."
    return cited(established(ruling, "whole").detail, SpotCheck(sides, detail))
