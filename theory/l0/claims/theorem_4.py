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


def check(study: Study) -> Finding:
    setting = study.ladder
    forced = {
        exponent: {d: setting.coupling_error(d, power_budget(d, exponent)) for d in LADDER}
        for exponent in LARGE_EXPONENTS
    }
    k, run = _run_attack(setting)
    series = {f"the forced error at $k = d^{{{exponent}}}$": values for exponent, values in forced.items()}
    steps = (
        _erasure(run, k),
        _count(setting, run, k),
        Step(
            title="Check: the forced error reaches 1/2",
            text="The error that this attack forces is followed up the ladder.",
            check=limit_check(series, 0.5, setting),
        ),
    )
    found = "At d = 1e100 the coupling attack forces an error of " + " and ".join(
        f"{cell(values[TOP])} with k = d^({exponent})" for exponent, values in forced.items()
    )
    figures = (*overlap(setting), *(erased_label(run, ATTACKED_DIMENSION, k) if run else ()))
    table = ladder_table(
        "The mean number of changes that the attack needs, and the error that it forces on every classifier.",
        {r"$d\,\mathrm{TV}$": {d: setting.total("tv", d) for d in LADDER}}
        | {f"$k = d^{{{exponent}}}$": values for exponent, values in forced.items()},
    )
    lesson = Lesson(
        claim="theorem-4",
        title="A large adversary erases the label",
        statement=(
            r"Under Assumptions 1 to 4, if an adversary may rewrite $k > d^{1/2 + \varepsilon}$ readings, "
            r"the least robust error $L^*(k)$ of any classifier tends to $1/2$."
        ),
        idea=(
            "The densities of one reading under the two labels overlap almost wholly. Think of each reading "
            "as drawn either from the overlap, which is the same for both labels, or from the small excess, "
            r"which is not. Only about $\sqrt{d}$ readings come from the excess. Blank those, and nothing is "
            r"left to learn."
        ),
        steps=steps,
        evidence=(table,),
        failure=(
            r"For uniform noise the density jumps and has no score. The conclusion survives, because TV is "
            r"still of order $1/\sqrt{d}$."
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
        title="Check: the paper's attack blanks the readings that tell",
        text=(
            "Let $p_+$ and $p_-$ be the densities of a reading. Given the label $y$, flag each reading $x$ "
            r"with the probability below. An unflagged reading then has a density proportional to "
            r"$\min(p_+, p_-)$, whichever the label. If there are at most $k$ flags, set the flagged "
            r"readings to 0: the result is independent of $y$, and every classifier errs on it half the time."
        ),
        general=r"P(\text{flag} \mid x, y) = 1 - \frac{\min(p_+(x),\, p_-(x))}{p_y(x)}",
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
        title="Check: count the flags",
        text=r"A reading is flagged with probability $\mathrm{TV} = 1 - \int \min(p_+, p_-)$.",
        general=r"L^*(k) \ge \tfrac12 P\left(\mathrm{Bin}(d, \mathrm{TV}) \le k\right)",
        specific=rf"d = {ATTACKED_DIMENSION}: \quad \mathrm{{TV}} = {float(tv):.4f}"
        if isinstance(tv, Enclosure)
        else None,
        check=check,
    )


def _proposition(study: Study) -> Proposition:
    bound = converse_bound(study.given)
    meet = Step(
        title="Meet in the middle",
        text=(
            r"Let TV be the total variation distance between one reading under $+1$ and under $-1$. Draw a "
            r"sample for each label so that each pair of readings differs with probability TV, "
            r"independently. If the samples differ in $N \le 2k$ places, then $k$ changes to each move both "
            r"to one point, and any classifier is wrong there for one of the labels."
        ),
        general=r"L^*(k) \ge \tfrac12 P(N \le 2k), \qquad N \sim \mathrm{Bin}(d, \mathrm{TV})",
        check=cited("The maximal coupling, and the argument above."),
    )
    constant = Step(
        title="Enclose the mean size of the score",
        text=(
            r"For an absolutely continuous density with the score $s = -\psi'$, the integral of $|q'|$ is "
            r"$\mathbb{E}|s|$. That it is finite is all that this proof asks of the noise."
        ),
        general=r"\tfrac12 c\,\mathbb{E}|s| \le \kappa",
        specific=rf"\kappa = {as_tex(bound.kappa)}" if isinstance(bound, ConverseBound) else None,
        check=enclosed(bound, "The rises and falls of $q$ were added up in interval arithmetic."),
    )
    count = Step(
        title="The samples differ in about √d places",
        text=r"Write $q(x - \mu) - q(x + \mu)$ as an integral of $q'$ over a length $2\mu$. Then integrate "
        r"its size over $x$.",
        general=r"\mathbb{E} N = d\,\mathrm{TV} \le d\mu\,\mathbb{E}|s| \le 2\kappa\sqrt{d}",
        check=held("Fubini's theorem.", budget_sides(study, TOP_TWO), r"$d\,\mathrm{TV}$ against its bound"),
    )
    tail = Step(
        title="A larger budget almost always suffices",
        text=(
            r"The variance of $N$ is at most its mean, so for $k > \kappa\sqrt{d}$ Bernstein's inequality "
            r"gives the bound below. It tends to 0 for $k > d^{1/2 + \varepsilon}$. A constant answer errs "
            r"half the time, so the limit is exactly 1/2."
        ),
        general=r"P(N > 2k) \le \exp\left( -\frac{3(k - \kappa\sqrt{d})^2}{k + 2\kappa\sqrt{d}} \right)",
        check=held(
            "Bernstein's inequality.",
            converse_sides(study, LADDER[:3]),
            "the lower bound against the binomial law, and against the file's clipped errors past it",
        ),
    )
    return Proposition(
        (meet, constant, count, tail),
        converse_wording(bound),
        "The limit and the use of a maximal coupling are the paper's (Theorem 4 and Appendix C), and so is "
        "the attack in the checks. Meeting in the middle, which halves the budget, the constant and the rate "
        "are derived here.",
    )
