"""What the lessons take for granted: the problem and its model, and the rule by which verdicts are given."""

from collections.abc import Iterable

from sympy import Symbol, oo

from reports.prose import literal
from reports.record import Block, Equation, Paragraph, Section, Tex
from theory.claims.findings import Exhibit
from theory.distributions import Density
from theory.inputs.problems import fitted_noise
from theory.l0.limit_rule import rule
from theory.l0.study import Study
from theory.typeset import listed, plain, tex

LONGEST_FORMULA = 900
"""In characters of LaTeX. A longer exponent would push the lessons off the page."""
_RANGES = {
    "positive": ("> 0", "> 0"),
    "negative": ("< 0", "< 0"),
    "nonnegative": ("≥ 0", r"\ge 0"),
    "nonpositive": ("≤ 0", r"\le 0"),
    "real": ("real", r"\in \mathbb{R}"),
}
"""What a file may declare of a parameter, narrowest first, in plain text and in LaTeX."""


def exhibit(study: Study) -> Exhibit:
    problem: tuple[Block, ...] = (
        Paragraph(
            text="You have $d$ noisy sensors, which all measure the same yes-or-no fact. An adversary "
            "controls $k$ of them. How large can $k$ be before no classifier can tell yes from no? The "
            "answer is in “Binary classification under $\\ell_0$ attacks for general noise distribution”, by "
            "Delgosha, Hassani and Pedarsani (arXiv:2203.04855), here called the paper: for smooth noise, "
            r"far fewer than $\sqrt{d}$ sensors do no harm, and far more leave only a guess. The assumptions "
            "and theorems below have the paper's numbers."
        ),
        Paragraph(
            text="**The model.** The fact is a label $y$, which is $+1$ or $-1$ with probability 1/2 each. "
            "Sensor $i$ gives the reading $x_i$, which is a small shift in the label's direction plus noise:"
        ),
        Equation(tex=r"x_i = y\mu + Z_i, \qquad \mu = \frac{c}{\sqrt{d}}, \qquad i = 1, \dots, d"),
        Paragraph(
            text=r"The noises $Z_i$ are independent of each other and of the label, and have a known density "
            r"$q = e^{\psi}/A$, where $A$ is the constant that makes it integrate to 1. The constant $c > 0$ "
            r"is the strength of the signal. Dividing it by $\sqrt{d}$ keeps the problem about equally hard "
            "at every $d$."
        ),
        *_this_run(study),
        Paragraph(
            text="**The attack.** The adversary sees the label and all the readings, knows the classifier, "
            r"and replaces up to $k$ readings by any numbers at all. This is an $\ell_0$ attack: it is "
            "limited in how many readings change, and not in how far. The classifier knows $k$, but not "
            "which readings were changed."
        ),
    )
    return Exhibit(
        (
            Section(id="problem", title="The problem", place="opening", blocks=problem),
            Section(id="rule", title="How the verdicts are reached", place="notes", blocks=rule(study)),
        )
    )


def exponent(study: Study) -> Tex:
    """Write psi, with its support and the ranges of its parameters."""
    ranges = (f"{tex(parameter)} {typeset}" for parameter, (_, typeset) in _declared(study).items())
    return exponent_of(study.density, ranges)


def exponent_of(density: Density, ranges: Iterable[Tex]) -> Tex:
    lower, upper = density.support
    support = [] if (lower, upper) == (-oo, oo) else [f"{tex(lower)} < z < {tex(upper)}"]
    return r", \quad ".join([rf"\psi(z) = {tex(density.psi)}", *support, *ranges])


def ranges_in_words(study: Study) -> str:
    return listed([f"{plain(parameter)} {words}" for parameter, (words, _) in _declared(study).items()])


def _declared(study: Study) -> dict[Symbol, tuple[str, Tex]]:
    return {
        parameter: next(written for name, written in _RANGES.items() if parameter.assumptions0.get(name))
        for parameter in sorted(study.density.parameters, key=str)
    }


def _this_run(study: Study) -> tuple[Block, ...]:
    signal = f"Here $c = {tex(study.problem.c)}$"
    if fit := study.problem.fit:
        # With its exact fractions, the typeset formula would hide the digits that were fitted.
        fitted = literal(fitted_noise.formula(fit.chosen, fit.centre))
        return (Paragraph(text=rf"{signal}, and the samples gave the exponent $\psi(z)$ = {fitted}."),)
    if len(formula := exponent(study)) > LONGEST_FORMULA:
        return (Paragraph(text=rf"{signal}. The formula for $\psi$ is too long to set here."),)
    outside = ", which has no mass outside the range shown," * (study.density.support != (-oo, oo))
    return Paragraph(text=f"{signal}, and the noise{outside} has the exponent"), Equation(tex=formula)
