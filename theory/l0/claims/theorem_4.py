"""Theorem 4: above d^(1/2) no classifier beats a coin.

Setting: Theorem 2's, with k > d^(1/2 + epsilon) readings rewritten, under Assumptions 1 to 4.
Method:  couple the two labels maximally. Samples that differ in at most 2k places can be made the same.
Claim:   past k = kappa sqrt(d), with kappa = c E|score|/2, the optimal error is exponentially near 1/2.
Check:   the paper's attack, which erases the readings on which the coupling disagrees: the error that it
         forces, enclosed along the ladder at k = d^(3/5) and d^(3/4), and the attack itself, run on samples.

For normal noise with c = 1 and d = 10,000, TV = 2 Phi(0.01) - 1, so the samples differ in 79.8 places on
average, and kappa sqrt(d) is 39.9.
"""

import math

from numerics.estimates import Estimate
from numerics.l0 import coupling
from reports.record import Lesson, Step
from theory.claims.findings import Finding
from theory.claims.numbers import as_tex, cell
from theory.claims.terms import term
from theory.claims.verdicts import FALSE_ALARM, Simulated, agreement, cited
from theory.kernel.absence import Missing
from theory.kernel.enclosure import Enclosure
from theory.l0.claims.conclusions import conclude
from theory.l0.claims.propositions import (
    Proposition,
    budget_sides,
    converse_sides,
    converse_wording,
    enclosed,
    held,
)
from theory.l0.exercises.on_theorems import on_theorem_4
from theory.l0.exhibits.density_figures import overlap
from theory.l0.exhibits.lesson_tables import ladder_table
from theory.l0.exhibits.ratio_figures import erased_label
from theory.l0.explicit_bounds import ConverseBound, converse_bound
from theory.l0.ladder import LADDER, LARGE_EXPONENTS, TOP, TOP_TWO, power_budget
from theory.l0.limit_rule import limit_check
from theory.l0.setting import Setting
from theory.l0.study import Study

ATTACKED_DIMENSION = 1000
"""Large enough for tens of flags, and small enough to draw every reading cheaply."""
MOST_TRIALS = 4000
"""Enough to show a Kolmogorov-Smirnov distance of about 0.07 between the labels, at little cost."""

TERMS = (
    term("margin", r"\varepsilon", "Any fixed positive number: how far the exponent of $k$ stays above 1/2."),
    term(
        "telling readings",
        "N",
        "Those drawn from the part of their density that the other label lacks. There are $N$ of them.",
    ),
    term("constant of the rate", r"\kappa", r"Here $\kappa$ is $\kappa^*$, rounded up."),
    term("deviation", "t", "An amount by which $N$ may pass its mean."),
)


def check(study: Study) -> Finding:
    setting = study.ladder
    forced = {
        exponent: {d: setting.coupling_error(d, power_budget(d, exponent)) for d in LADDER}
        for exponent in LARGE_EXPONENTS
    }
    k, run = _run_attack(setting)
    series = {f"the forced error at $k = d^{{{exponent}}}$": values for exponent, values in forced.items()}
    checks = (
        _erasure(run, k),
        _count(setting, run, k),
        Step(
            title="The forced error reaches 1/2",
            role="check",
            text="The error that blanking forces is enclosed along the ladder.",
            check=limit_check(series, 0.5, setting),
        ),
    )
    found = "At d = 1e100 the coupling attack forces an error of " + " and ".join(
        f"{cell(values[TOP])} with k = d^({exponent})" for exponent, values in forced.items()
    )
    figures = (*overlap(setting), *(erased_label(run, ATTACKED_DIMENSION, k) if run else ()))
    table = ladder_table(
        "The mean number of telling readings, and the error that blanking forces on every classifier.",
        {r"$d\,\mathrm{TV}$": {d: setting.total("tv", d) for d in LADDER}}
        | {f"$k = d^{{{exponent}}}$": values for exponent, values in forced.items()},
    )
    lesson = Lesson(
        claim="theorem-4",
        title="A large adversary erases the label",
        statement=(
            r"Under Assumptions 1 to 4, let the budget be $k > d^{1/2 + \varepsilon}$ for some "
            r"$\varepsilon > 0$. Then the optimal error $L^*(k)$ tends to $1/2$: no classifier beats a coin."
        ),
        idea=(
            "The densities of one reading under the two labels overlap almost wholly. Think of each reading "
            "as drawn either from the overlap, which is the same for both labels, or from the small excess, "
            r"which is not. Only about $\sqrt{d}$ readings come from the excess. Blank those, and nothing is "
            r"left to learn."
        ),
        terms=TERMS,
        steps=(*_argument(study), *checks),
        exercises=on_theorem_4(study),
        evidence=(table,),
        failure=(
            r"For uniform noise the density jumps and has no score. The conclusion survives, because "
            r"$\mathrm{TV}$ is still of order $1/\sqrt{d}$."
        ),
    )
    witness = {
        f"forced error at 1e100, k = d^({exponent})": cell(values[TOP], 12)
        for exponent, values in forced.items()
    }
    holds = "Above √d, the coupling forces an error of 1/2."
    return conclude(study, lesson, figures, holds, f"{found}.", witness, _proposition(study))


def _run_attack(setting: Setting) -> tuple[int, coupling.Coupling | None]:
    """Attack with a budget that usually suffices and sometimes does not, so that both cases are tested."""
    model, d = setting.model, ATTACKED_DIMENSION
    mean = setting.total("tv", d)
    if not model.problem.trials or isinstance(mean, Missing) or not model.has_floats:
        return 0, None
    k = min(math.ceil(float(mean) + 1.5 * math.sqrt(float(mean))), d)
    trials = min(model.problem.trials, MOST_TRIALS)
    run = setting.numeric(
        coupling.run_coupling, d, k, trials=trials, seed=model.problem.seed, sampler=model.sampler
    )
    return k, None if isinstance(run, Missing) else run


def _erasure(run: coupling.Coupling | None, k: int) -> Step:
    check = cited("The maximal coupling; no simulation was run.")
    if run:
        check = Simulated(
            passed=run.after.p_value > FALSE_ALARM / 4,
            detail=f"With $d = {ATTACKED_DIMENSION}$ and $k = {k}$, the Kolmogorov–Smirnov distance between "
            f"the two labels' sums $S$ falls from {run.before.distance:.3f} before the attack to "
            f"{run.after.distance:.3f} after it (p = {run.after.p_value:.2g}; under {FALSE_ALARM / 4:g} "
            f"would fail).",
        )
    return Step(
        title="Blanking hides the label",
        role="check",
        text=(
            "The attack is run on samples. Given the label $y$, it flags a reading $x$ as telling with the "
            "probability below, and sets the flagged readings to 0 if there are at most $k$."
        ),
        general=r"\mathbb{P}(\text{flag} \mid x, y) = 1 - \frac{\min(p_+(x),\, p_-(x))}{p_y(x)}",
        check=check,
    )


def _count(setting: Setting, run: coupling.Coupling | None, k: int) -> Step:
    forced, tv = setting.coupling_error(ATTACKED_DIMENSION, k), setting.divergence("tv", ATTACKED_DIMENSION)
    check = cited("The readings are independent.")
    if run and isinstance(forced, Enclosure):
        expected = Estimate(*(2 * float(value) for value in (forced, forced.lower, forced.upper)))
        check = Simulated(
            passed=agreement([(run.within_budget, expected)]).passed,
            detail=f"The share of trials with at most {k} flags was {cell(run.within_budget)}, and the "
            f"binomial law gives {cell(expected, 4)}.",
        )
    return Step(
        title="Count the flags",
        role="check",
        text=r"Their number should have the law $\mathrm{Bin}(d, \mathrm{TV})$.",
        specific=rf"d = {ATTACKED_DIMENSION}: \quad \mathrm{{TV}} = {float(tv):.4f}"
        if isinstance(tv, Enclosure)
        else None,
        check=check,
    )


def _argument(study: Study) -> tuple[Step, ...]:
    # Two steps ask less than Assumption 1: the Laplace density fails it, and still has them.
    smoothness = () if isinstance(converse_bound(study.given), ConverseBound) else ("assumption-1",)
    couple = Step(
        title="Draw a sample for each label at once",
        text=(
            "A sample is a list of $d$ readings. We draw two, one for each label, and make them as alike "
            r"as we can. Split each $p_y$ into the overlap $\min(p_+, p_-)$, of mass $1 - \mathrm{TV}$, and "
            r"an excess of mass $\mathrm{TV}$. For each sensor toss a coin. With probability $1 - "
            r"\mathrm{TV}$, draw one reading from the overlap and put it in both samples. Otherwise draw "
            "one for each sample from its own excess, and call them telling. Each sample then has the "
            "right law for its label, and the two differ only in the $N$ telling places. This is called "
            "the maximal coupling."
        ),
        general=r"N \sim \mathrm{Bin}(d, \mathrm{TV})",
        check=cited("The maximal coupling."),
    )
    count = Step(
        title="The samples differ in about √d places",
        text=(
            r"The difference $p_-(x) - p_+(x)$ is the integral of $q'$ over $[x - \mu, x + \mu]$. Integrate "
            r"its size over $x$, and swap the two integrals: $2\,\mathrm{TV} \le 2\mu \int |q'| = "
            r"2\mu\,\mathbb{E}|s|$. The proof needs only that $q$ is the integral of $q'$, and that "
            r"$\mathbb{E}|s|$ is finite. Assumption 1 gives both, since $\mathbb{E}|s| \le \sqrt{I}$."
        ),
        general=r"\mathbb{E} N = d\,\mathrm{TV} \le d\mu\,\mathbb{E}|s| = 2\kappa^*\sqrt{d}",
        uses=smoothness,
        check=held("Fubini's theorem.", budget_sides(study, TOP_TWO), r"$d\,\mathrm{TV}$ against its bound"),
    )
    blank = Step(
        title="Blank the telling readings",
        text=(
            r"If $N \le k$, the adversary can set the telling readings to 0. That turns both samples into "
            "the same list, on which any classifier is wrong for one of the two labels. So its robust "
            r"errors under the two labels add up to at least $\mathbb{P}(N \le k)$. (The adversary need not "
            "see the other sample, since the robust error asks only whether some rewriting succeeds.) By "
            r"Markov's inequality $\mathbb{P}(N > k) \le \mathbb{E} N/k$. That gives the bound below, which "
            r"tends to 1/2 for $k > d^{1/2 + \varepsilon}$. A constant answer errs just half the time, so "
            "the theorem is proved."
        ),
        general=r"L^*(k) \ge \tfrac12 \mathbb{P}(N \le k) \ge \tfrac12 - \frac{\kappa^*\sqrt{d}}{k}",
        uses=smoothness,
        check=cited("The argument above, and Markov's inequality."),
    )
    meet = Step(
        title="Meet in the middle, with half the budget",
        text=(
            r"Blanking changes all $N$ telling readings in each sample. The bound on $\mathbb{E} N$ is "
            "sharp for large $d$, because averages of $q'$ over shrinking intervals tend to $q'$. So "
            r"blanking takes a budget of about $2\kappa^*\sqrt{d}$, twice the critical one. But the samples "
            "can meet in the middle. In half of the telling places give the first sample the second's "
            "readings, and in the other half give the second the first's. They become the same list, and "
            r"if $N \le 2k$ neither has had more than $k$ changes. So, as before,"
        ),
        general=r"L^*(k) \ge \tfrac12 \mathbb{P}(N \le 2k)",
        check=cited("The argument above."),
    )
    return couple, count, blank, meet


def _proposition(study: Study) -> Proposition:
    bound = converse_bound(study.given)
    constant = Step(
        title="For a rate, bound the critical budget",
        text=(
            r"The integral $\int |q'| = \mathbb{E}|s|$ is the sum of the rises and falls of $q$. If $q$ has "
            r"one peak, that is twice its height. Rounding up gives a number $\kappa$ with"
        ),
        general=r"\kappa^* = \tfrac12 c\,\mathbb{E}|s| \le \kappa",
        specific=rf"\kappa = {as_tex(bound.kappa)}" if isinstance(bound, ConverseBound) else None,
        check=enclosed(bound, "They were added up in interval arithmetic."),
    )
    tail = Step(
        title="Past it, the error nears 1/2 exponentially fast",
        text=(
            r"The mean of $N$, and so its variance, is at most $2\kappa\sqrt{d}$. For $k > \kappa\sqrt{d}$, "
            r"$N > 2k$ means that it passes its mean by more than $t = 2(k - \kappa\sqrt{d})$. Bernstein's "
            r"inequality bounds the probability of that by $\exp(-t^2/(2\,\mathrm{Var}\,N + 2t/3))$. So "
            "meeting in the middle gives"
        ),
        general=r"L^*(k) \ge \tfrac12 - \tfrac12 \exp\left( -\frac{3(k - \kappa\sqrt{d})^2}"
        r"{k + 2\kappa\sqrt{d}} \right)",
        check=held(
            "Bernstein's inequality.",
            converse_sides(study, LADDER[:3]),
            "the lower bound against the binomial law, and against the file's clipped errors past it",
        ),
    )
    return Proposition(
        (constant, tail),
        converse_wording(bound),
        "The limit, the coupling and the attack that blanks are the paper's (Theorem 4 and Appendix C). "
        "Meeting in the middle, the critical budget and the rate are derived here.",
    )
