"""The definitions and the exercise that the lessons of both private problems share."""

from sympy import Expr

from reports import notation
from reports.record import Equation, Exercise, Lesson, Paragraph
from theory.claims.answers import number, require
from theory.claims.terms import term
from theory.kernel.balls import ball

LARGEST_ALPHA = 30
"""Past it a flip is so rare that an exercise on the noise has nothing to show."""

PRIVACY = (
    Paragraph(
        text="**Privacy.** The analyst never sees a value. A user with the value $x$ sends a "
        r"random report $z$, which has the probability or density $Q(z \mid x)$. This rule $Q$ is "
        r"public, and is called a channel. It is $\alpha$-private if, for all values $x$ and $x'$ and "
        "every report $z$,"
    ),
    Equation(tex=r"Q(z \mid x) \le e^\alpha\, Q(z \mid x')"),
    Paragraph(
        text=r"So any report could have come from any value, and a smaller $\alpha$ hides more. "
        "This is **local** differential privacy: the noise is added by each user, and nobody else has to "
        "be trusted."
    ),
)
PRIVACY_TERMS = (
    term(
        "channel",
        "Q; x; z",
        "A user with the value $x$ sends the report $z$ with the probability, or density, "
        r"$Q(z \mid x)$.",
    ),
    term(
        "privacy level",
        r"\alpha",
        r"A channel is $\alpha$-private if $Q(z \mid x) \le e^\alpha Q(z \mid x')$ for all "
        r"values $x$, $x'$ and reports $z$. Its privacy level is the least such $\alpha$.",
    ),
    term(
        "randomised response",
        r"\rho; \kappa",
        r"The channel that sends one bit, flipped with probability $\rho = 1/(1 + e^\alpha)$. "
        r"It shrinks a difference of probabilities by the factor $\kappa = 1 - 2\rho = \tanh(\alpha/2)$.",
    ),
)


def without_unused_terms(lesson: Lesson) -> Lesson:
    """Drop the terms that belong to the steps of methods which this run leaves out."""
    texts = notation.argument(lesson.model_copy(update={"terms": ()}))
    texts += [lesson.failure or "", *(exercise.answer for exercise in lesson.exercises)]
    return lesson.model_copy(update={"terms": tuple(notation.terms_in(lesson.terms, texts))})


def observer(alpha: Expr) -> Exercise:
    require(alpha <= LARGEST_ALPHA)
    once, thrice = (1 / (1 + 9 * ball(-times * alpha).exp()) for times in (1, 3))
    return Exercise(
        question="An observer gives the probability 0.1 to some fact about your value. How high can "
        r"one $\alpha$-private report raise that, at this $\alpha$? And three reports of the same "
        "value, each with fresh noise?",
        answer=r"The odds start at 1 to 9, and each report multiplies them by at most $e^\alpha$. "
        rf"That gives $e^\alpha/(9 + e^\alpha) = {number(once)}$, and $e^{{3\alpha}}/(9 + e^{{3\alpha}}) "
        f"= {number(thrice)}$. Privacy levels add up, so each user is asked only once.",
    )
