"""Randomised response is alpha-private, and the price is a factor tanh(alpha/2) in distance."""

from sympy import Dummy, E, exp, tanh

from reports.record import Claim, FigureRef, Lesson, Paragraph, Step
from theory.claims.findings import Finding
from theory.claims.numbers import cell, short, short_tex
from theory.claims.terms import term
from theory.claims.verdicts import Proof, cited, identity, judge, shortfall
from theory.kernel.absence import Missing
from theory.private.channel_levels import is_within, largest_ratio, level, response_channel
from theory.private.simple import exercises
from theory.private.simple.exhibits import figures
from theory.private.simple.separation import as_ball
from theory.private.simple.study import Study

_TERMS = (
    term("bit", "a", "A yes-or-no fact about a user's value, written 1 or 0. It is 1 with probability $a$."),
    term("report", "Z; q", "The bit as it is sent, perhaps flipped. It is 1 with probability $q$."),
)
_ODDS = Step(
    title="What an observer learns",
    text="Someone who sees the report $z$ wonders whether the value was $x$ or $x'$. By "
    "Bayes' rule, their odds are multiplied by the ratio of the last step. So whatever they knew "
    r"before, the odds move by a factor of at most $e^\alpha$, either way.",
    general=r"\frac{\mathbb{P}(x \mid z)}{\mathbb{P}(x' \mid z)} = \frac{Q(z \mid x)}{Q(z \mid "
    r"x')} \cdot \frac{\mathbb{P}(x)}{\mathbb{P}(x')}",
    check=cited("Bayes' rule."),
)


def check(study: Study) -> Finding:
    ratio = largest_ratio(response_channel(study.channel.flip))
    spent, alpha = cell(level(ratio), 17), short(study.problem.alpha, 10)
    steps = (
        _ideal(study),
        _ODDS,
        _price(study),
        _in_use(study, is_within(ratio, study.problem.alpha), spent, alpha),
    )
    reason = (
        f"Each report is α-private, with α = {alpha}. It is one bit, flipped with probability "
        f"{study.channel.flip:.4g}."
    )
    claim = Claim(
        id="privacy",
        verdict=judge(steps),
        reason=shortfall(steps) or reason,
        witness={"alpha": alpha, "flip": repr(study.channel.flip), "level": spent},
    )
    figure = figures.shrinking(study)
    # A fair coin in place of the flip halves the chance of a wrong report.
    careless = level(largest_ratio(response_channel(1 / (2 + 2 * E))))
    lesson = Lesson(
        claim="privacy",
        title="Randomised response is private",
        statement="Let a user turn their value into one bit, in any way, and send it flipped with "
        r"probability $\rho = 1/(1 + e^\alpha)$. This channel, randomised response, is "
        r"$\alpha$-private. It multiplies every difference between two probabilities of a 1 by $\kappa "
        r"= \tanh(\alpha/2)$.",
        idea="Nobody, the analyst included, sees a true answer, and anyone who reported a 1 can "
        "say that it was a flip. Over many users the flips average out, so the share of true ones can "
        "still be estimated. The price is that the flips pull both hypotheses towards a fair coin, "
        "where they are harder to tell apart.",
        steps=steps,
        evidence=(
            Paragraph(
                text=r"A program must round $\rho$. The channel that was run, with its rounded $\rho$, has "
                f"the privacy level {spent}."
            ),
            FigureRef(figure=figure.id),
        ),
        failure="The claim holds for every distribution, but a small slip in the channel breaks it. "
        r"Suppose that, with probability $\rho$, a user tosses a fair coin in place of flipping the "
        r"bit. The report is then wrong only half as often, and at $\alpha = 1$ the true privacy level "
        f"is {cell(careless, 3)}.",
        terms=_TERMS,
        exercises=exercises.on_privacy(study),
    )
    return Finding(claim, lesson, (figure,))


def _ideal(study: Study) -> Step:
    alpha = Dummy(positive=True)
    rho = 1 / (1 + exp(alpha))
    flip = exp(-study.problem.alpha) / (1 + exp(-study.problem.alpha))
    return Step(
        title="Compare any two values",
        text=r"A report $z$ is 0 or 1. It has the probability $1 - \rho$ if it equals the bit of the value "
        r"$x$, and $\rho$ if not. So the ratio of its probabilities under two values is 1, $\rho/(1 - "
        r"\rho)$ or $(1 - \rho)/\rho$. The last is the largest, because $\rho < 1/2$. If the bit is itself "
        r"drawn at random, each probability is an average of $\rho$ and $1 - \rho$, and the ratio is no "
        "larger.",
        general=r"\frac{Q(z \mid x)}{Q(z \mid x')} \le \frac{1 - \rho}{\rho} = e^\alpha",
        specific=rf"\alpha = {short_tex(study.problem.alpha)}, \qquad \rho = {short_tex(flip)}",
        check=identity([(1 - rho) / rho - exp(alpha)], r"SymPy verified it for every $\alpha$."),
    )


def _in_use(study: Study, holds: bool | None, spent: str, alpha: str) -> Step:
    return Step(
        title="The channel that was run",
        role="check",
        text=r"A program holds $\rho$ as a binary fraction. That is rounded up, towards more "
        "flips, and the ratio is taken again from the very fraction in use.",
        general=r"\log \frac{1 - \rho}{\rho} \le \alpha",
        check=Proof(
            kind="enclosure",
            passed=holds,
            detail=f"The flip probability {study.channel.flip!r} has the level {spent}, against α = {alpha}.",
        ),
    )


def _price(study: Study) -> Step:
    alpha, a = Dummy(positive=True), Dummy()
    rho = 1 / (1 + exp(alpha))
    specific = None
    if not isinstance(study.pair, Missing):
        with study.test.precise():
            left = study.test.kappa * as_ball(study.pair.tv)
        specific = (
            rf"\kappa\,\mathrm{{TV}} = {short_tex(study.test.kappa)} \times {short_tex(study.pair.tv)} "
            f"= {short_tex(left)}"
        )
    return Step(
        title="What it costs",
        text="A report is 1 if the bit is 1 and is kept, or is 0 and is flipped. So $q$ is a straight line "
        r"in $a$, of slope $\kappa$, and two hypotheses whose $a$ differ by $\mathrm{TV}$ have $q$ that "
        r"differ by $\kappa\,\mathrm{TV}$. The standard error of a mean falls like $1/\sqrt{n}$, so winning "
        r"that back takes about $1/\kappa^2$ times the users if $a$ is near 1/2. A bit that is nearly "
        r"always 0, or 1, loses more, since the flips also raise its variance. For small $\alpha$, $\kappa$ "
        r"is about $\alpha/2$.",
        general=r"q = a(1 - \rho) + (1 - a)\rho = \rho + \kappa a",
        specific=specific,
        check=identity(
            [(a * (1 - rho) + (1 - a) * rho - rho - tanh(alpha / 2) * a).rewrite(exp)],
            r"SymPy verified that $q = a(1 - \rho) + (1 - a)\rho$ has this form.",
        ),
    )
