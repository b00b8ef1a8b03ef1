"""Assumption 1: a smooth, positive density with finite Fisher information.

Setting: q = exp(psi)/A.
Method:  compare one-sided limits wherever the formula is not analytic, and bound psi' and psi'' in the tails.
Claim:   q > 0, q is C^3, q' and q'' integrate to 0, and I is finite.
Check:   exact; for a polynomial exponent the two integrals are enclosed as well.

For psi = -z^4 both forms of I are 12 Gamma(3/4)/Gamma(1/4) = 4.05587.
"""

from reports.record import Lesson, Step
from theory.claims.findings import Finding
from theory.claims.numbers import cell
from theory.claims.verdicts import SpotCheck, cited
from theory.distributions import z
from theory.kernel.enclosure import Enclosure
from theory.l0.claims.hypotheses import decided, equation, established, evidence
from theory.l0.exercises.on_assumptions import on_assumption_1
from theory.l0.exhibits.assumption_figures import derivatives
from theory.l0.noise_model import differentiated
from theory.l0.study import Study

ID = "assumption-1"


def check(study: Study) -> Finding:
    ruling, fisher, mean = study.regularity.rulings[ID], study.fisher, study.constant("mean")
    steps = (
        Step(
            title="Positive and smooth at every point",
            text=(
                r"Since $q = e^{\psi}/A$, it is enough that $\psi$ is finite on the whole line, and has "
                "three continuous derivatives. A formula has derivatives of every order, except where it "
                "changes from one piece to another, or where the inside of an absolute value, a logarithm, "
                r"a root or a denominator is 0. At each such point, $\psi$, $\psi'$, $\psi''$ and $\psi'''$ "
                "must have the same finite limits from the left and from the right."
            ),
            specific=equation(r"\psi'(z)", differentiated(study.density.psi, 1)),
            check=established(ruling, "points"),
        ),
        Step(
            title="The tails are integrable",
            text=(
                r"Differentiating $q = e^{\psi}/A$ gives the formulas below. So $I$ is finite, and $q'$ and "
                r"$q''$ are integrable, as soon as $\psi'^2 q$ and $\psi'' q$ are integrable. After the "
                "first step, only the tails can prevent that."
            ),
            general=r"q' = \psi' q, \quad q'' = (\psi'' + \psi'^2)\, q, \quad I = \int \psi'^2 q",
            check=established(ruling, "tails"),
        ),
        Step(
            title="The two integrals vanish",
            text=(
                "If a function and its derivative are both integrable, then the function has a limit at each "
                "end, and that limit must be 0. So the derivative integrates to 0. Apply this to $q$ and to "
                r"$q'$. By the formulas of the previous step, $\int q' = 0$ and $\int q'' = 0$ are the two "
                "equations below, which Theorem 2 uses."
            ),
            general=r"\mathbb{E}\,s(Z) = 0, \qquad -\mathbb{E}\,\psi''(Z) = \mathbb{E}\,\psi'(Z)^2 = I",
            check=cited(
                "The fundamental theorem of calculus, once the two steps above hold.", _spot_check(study)
            ),
        ),
    )
    figures = derivatives(study.given, ruling)
    lesson = Lesson(
        claim=ID,
        title="The density is smooth",
        statement=(
            r"The density $q$ is positive and three times continuously differentiable, "
            r"$\int q' = \int q'' = 0$, and the Fisher information $I = \int q'^2/q$ is finite."
        ),
        idea=(
            r"The label moves each reading by only $\mu = c/\sqrt{d}$, so the proofs expand $\psi$ by "
            "Taylor's formula. That needs derivatives. The first term of the expansion is a multiple of the "
            r"score $s = -\psi'$. This assumption gives the score the mean 0 and the finite variance $I$, "
            "which is what the central limit theorem needs."
        ),
        steps=steps,
        exercises=on_assumption_1(study),
        evidence=evidence(ruling, figures, *remarks_on_mean(study)),
        failure=(
            r"The Laplace density, $\psi = -|z|$, has a score that jumps at 0. Away from 0, $\psi'' = 0$, "
            r"which would make $-\mathbb{E}\,\psi'' = 0$ although $I = 1$: "
            "all the information is in the kink."
        ),
    )
    return decided(study, lesson, figures, {"fisher": fisher, "mean": mean})


def remarks_on_mean(study: Study) -> list[str]:
    """The paper asks for noise of mean 0, and never uses it."""
    if study.regularity.moments[1] is False:
        found, why = "This noise has no mean", "no step of the proofs uses it"
    elif mean := study.nonzero_mean:
        found, why = f"This noise has the mean {cell(mean)}", "moving the noise changes no error"
    else:
        return []
    return [f"{found}, where the paper asks for 0. That is harmless: {why}."]


def _spot_check(study: Study) -> SpotCheck | None:
    """Enclosures cannot prove the two identities, but each must meet the value that it is said to have."""
    if not (study.integrals and study.polynomial):
        return None
    slope = study.density.psi.diff(z)
    # Adding 1 spares the enclosure from chasing significant digits of an exact 0.
    found = (
        study.integrals.expectation(1 + slope),
        study.integrals.expectation(-slope.diff(z)),
        study.fisher,
    )
    bounded = [each for each in found if isinstance(each, Enclosure) and each.is_finite]
    if len(bounded) < len(found):
        return None
    one, curvature, square = bounded
    distance = 2 * max(abs(one.upper - 1), abs(one.lower - 1))
    return SpotCheck(
        [(one.lower, 1), (1, one.upper), (curvature.lower, square.upper), (square.lower, curvature.upper)],
        rf"$\mathbb{{E}}\,\psi'$ is within {float(distance):.0e} of 0; $-\mathbb{{E}}\,\psi''$ = "
        rf"{cell(curvature, 12)} and $\mathbb{{E}}\,\psi'^2$ = {cell(square, 12)}.",
    )
