"""What the lessons take for granted: the problem and its model, and the rule by which verdicts are given."""

from reports.prose import literal
from reports.record import Paragraph, Section
from theory.claims.findings import Exhibit
from theory.claims.numbers import short_tex
from theory.private.simple.study import Study
from theory.private.teaching import PRIVACY
from theory.private.wording import SOURCE, describe, how_to_read

_RULE = (
    Paragraph(
        text="Each step of a lesson is checked by exact algebra or by an enclosure, or else rests "
        "on a known theorem or on the argument in its text. No program checks those arguments. Most of "
        "them get a spot check, which can refute a step and cannot prove it: for instance, each bound "
        "is compared with the exact risk, a sum of two binomial tails, at every $n$ of the ladder."
    ),
    Paragraph(
        text="A claim is **proved** if every step stands, and then it holds for every $n$. It is "
        "**refuted** if a step or a spot check fails. Where the distances between $p_0$ and $p_1$ are "
        "only computed in floating point, the words are **confirmed** and **contradicted**. A bound is "
        r"**not applicable** if $\alpha$ is outside its range. The steps that hold for every $\alpha$ "
        "are still checked then, and the tables use only those."
    ),
)


def exhibit(study: Study) -> Exhibit:
    problem = study.problem
    blocks = (
        Paragraph(
            text="You ask $n$ people a sensitive question, to learn which of two known distributions "
            "their answers follow. Each of them blurs their answer before sending it, and a few may answer "
            f"nonsense. How many people do you need? The answer is in {SOURCE}: under strong privacy, one "
            "noisy bit from each is about as good as anything."
        ),
        Paragraph(
            text="**The model.** Each user holds one value, independently of the others. Honest "
            "values all follow $P_0$, or all follow $P_1$, and a test must say which. With probability "
            r"$\varepsilon$ a user is an outlier, whose value follows some unknown law instead. The **risk** "
            "of a test is the sum of its two chances of error, for the worst such laws."
        ),
        *PRIVACY,
        Paragraph(
            text=rf"**This run.** The privacy level is $\alpha = {short_tex(problem.alpha)}$, the share "
            rf"of outliers is $\varepsilon = {short_tex(problem.epsilon)}$, and the target is "
            f"{study.target.text}. The hypotheses are $P_0$: {literal(describe(problem.p0))}, and $P_1$: "
            f"{literal(describe(problem.p1))}.{how_to_read(problem.p0, problem.p1)}"
        ),
    )
    return Exhibit(
        (
            Section(id="problem", title="The problem", place="opening", blocks=blocks),
            Section(id="rule", title="How the verdicts are reached", place="notes", blocks=_RULE),
        )
    )
