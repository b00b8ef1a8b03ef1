"""The argument that Assumptions 2 and 3 share: a supremum over an interval has a finite expectation.

They differ only in the derivative of psi, and in the power to which it is raised.
"""

from flint import ctx
from sympy import Abs, Integer

from reports.record import Check, Exercise, Lesson, Step
from theory.claims.findings import Finding
from theory.claims.numbers import cell
from theory.claims.terms import term
from theory.claims.verdicts import Proof, SpotCheck, cited
from theory.densities.assumptions.polynomial_exponent import Exponent, multiplied_out
from theory.densities.assumptions.rulings import WINDOWS, Ruling
from theory.densities.integrals.single import integrate
from theory.distributions import Density, z
from theory.kernel.absence import Missing
from theory.kernel.balls import ball
from theory.kernel.enclosure import Enclosure
from theory.kernel.precision import bits_for
from theory.l0.claims.hypotheses import decided, equation, established, evidence
from theory.l0.exhibits.assumption_figures import window_supremum
from theory.l0.noise_model import differentiated
from theory.l0.study import Study

MIRROR = (
    r"The paper's interval $[Z, Z + \zeta]$ serves the label $+1$. The same argument for $-1$ would need "
    r"$[Z - \zeta, Z]$, which does not follow from it, so the run examines both. The verdict is on the "
    "paper's interval, and Theorems 2 and 3 are proved from that alone."
)
TERMS = (
    term("interval", r"\zeta; t", r"It has the fixed length $\zeta$, and $t$ is a point in it."),
    term("dominating function", "G", "$G(z)$ is at least the supremum over the interval that starts at $z$."),
)
_COEFFICIENTS = term(
    "coefficients", "b_j; j; z_0", "Those of the derivative, in the powers $j$ of the distance from $z_0$."
)
_CONSTANT = term("constant", "K", "A finite number, whose value does not matter.")


def check_supremum(
    study: Study,
    id: str,
    *,
    title: str,
    statement: str,
    idea: str,
    exercises: tuple[Exercise, ...],
    failure: str,
) -> Finding:
    ruling, polynomial = study.regularity.rulings[id], study.polynomial
    order, power = WINDOWS[id]
    name = r"\psi" + "'" * order
    size = rf"|{name}(t)|{'^2' * (power - 1)}"
    expectation = polynomial and _expectation(study, polynomial, order, power)
    steps = (
        Step(
            title="Bounded near every point",
            text=(
                rf"If ${name}$ were unbounded near a point, every interval that starts a little to its left "
                "would have an infinite supremum, and $Z$ falls there with positive probability. If a lower "
                f"derivative jumps, ${name}$ is not a function there, and the assumption has no meaning."
            ),
            specific=equation(f"{name}(z)", differentiated(study.density.psi, order)),
            uses=("assumption-1",),
            check=established(ruling, "points"),
        ),
        _dominate(ruling, size, power, spot_check(polynomial, order, power) if polynomial else None),
        Step(
            title="The bound has a finite expectation",
            text=(
                "The supremum is bounded on bounded sets, by the first step, so only the tails can make its "
                "expectation infinite. There $q$ must fall fast enough against $G$, as the exponential of a "
                "polynomial does against every polynomial."
            ),
            general=r"\mathbb{E}\,G(Z) = \int G(z)\, q(z)\, dz < \infty",
            check=Proof(
                kind="enclosure",
                passed=expectation.is_finite or None,
                detail=rf"$\mathbb{{E}}\,G(Z)$ = {cell(expectation, 12)}.",
            )
            if isinstance(expectation, Enclosure)
            else established(ruling, "whole"),
        ),
    )
    figures = window_supremum(study.given, id, ruling)
    lesson = Lesson(
        claim=id,
        title=title,
        statement=statement,
        idea=idea,
        terms=(*TERMS, _COEFFICIENTS if "degree" in ruling.conclusion.values else _CONSTANT),
        steps=steps,
        exercises=exercises,
        evidence=evidence(ruling, figures, MIRROR),
        failure=failure,
    )
    return decided(study, lesson, figures, {"expectation": expectation})


def _dominate(ruling: Ruling, size: str, power: int, check: Check | None) -> Step:
    values = ruling.conclusion.values
    interval = (
        r"z \le t \le z + \zeta" if values.get("mirrored window") == "undecided" else r"|t - z| \le \zeta"
    )
    if "degree" in values:
        text = (
            r"Write the derivative as $\sum_j b_j (t - z_0)^j$ about a convenient point $z_0$, and take "
            r"$\zeta = 1$. If $t$ is within 1 of $z$, then $|t - z_0| \le |z - z_0| + 1$. So the derivative "
            r"is at most $\sum_j |b_j|\, (|z - z_0| + 1)^j$ in size. "
        ) + ("That is $G$." if power == 1 else "The square of that is $G$.")
    else:
        text = (
            "Far out in each tail, bound the derivative by a constant $K$ times the leading term of its "
            "expansion, with every sine and cosine replaced by its largest value. If that term does not "
            r"grow, $K$ alone will do. The bound is monotone, so over an interval of length $\zeta = 1$ it "
            "is greatest at one end. This gives a $G$ for large $|z|$, and the first step covers the rest."
        )
    return Step(
        title="One function bounds the supremum",
        text=text,
        general=rf"\sup_{{{interval}}} {size} \le G(z)",
        specific=equation("G(z)", values.get("dominating")),
        check=check or established(ruling, "tails"),
    )


def spot_check(polynomial: Exponent, order: int, power: int) -> Check:
    """Evaluate both sides at the outer ends of the intervals that start one unit from the centre."""
    function = polynomial.centred.diff(z, order) ** power
    with ctx.workprec(bits_for(16)):
        left, right = (abs(ball(function.xreplace({z: Integer(t)}))) for t in (-2, 2))
        reached, bound = left.max(right), ball(polynomial.dominating(order, power, Integer(1)))
    detail = (
        f"at $|z - z_0| = 1$ the interval's outer end reaches {cell(Enclosure.of(reached))}, and $G$ is "
        f"{cell(Enclosure.of(bound))}."
    )
    return cited("The triangle inequality.", SpotCheck([(reached, bound)], detail))


def _expectation(study: Study, polynomial: Exponent, order: int, power: int) -> Enclosure | Missing:
    bound = multiplied_out(polynomial.dominating(order, power, z)).xreplace({z: Abs(z)})
    density = Density(polynomial.centred) if polynomial.centre else study.density
    return integrate(density, study.problem.digits).expectation(bound)
