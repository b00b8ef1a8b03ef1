"""Theorem 2: with no adversary the optimal error tends to Q(c sqrt(I)).

Setting: d independent readings y mu + Z with mu = c/sqrt(d), under Assumptions 1 and 2.
Method:  expand each log-likelihood ratio, and apply the central limit theorem; a change of measure gives the
         other label. For the rate, bound the remainder in the 3-norm, and apply Berry-Esseen.
Claim:   given the label y, the law of the summed ratio S is within C/sqrt(d) of N(2 y c^2 I, 4 c^2 I).
Check:   the mean, variance and error of S along the ladder against these closed forms and that bound, and
         the shape of S in samples that draw every coordinate.

For normal noise with c = 1, S is N(2y, 4) at every d, and the error is Q(1) = 0.1587.
"""

from dataclasses import replace

from sympy import Dummy, Rational, sqrt

from numerics.l0 import laws
from reports.record import Lesson, Step
from theory.claims.findings import Finding
from theory.claims.numbers import as_tex, cell, phrase
from theory.claims.terms import term
from theory.claims.verdicts import Proof, cited
from theory.densities.derivatives import derivative, mu
from theory.kernel.absence import DoesNotExist, Missing, NotReached
from theory.l0 import taylor_terms as taylor
from theory.l0.claims.conclusions import conclude
from theory.l0.claims.propositions import Proposition, Wording, bayes_sides, enclosed, held, normal_wording
from theory.l0.claims.theorem_2_checks import checks
from theory.l0.exercises.on_theorems import on_theorem_2
from theory.l0.exhibits.lesson_tables import ladder_table
from theory.l0.exhibits.ratio_figures import sum_histograms, taylor_terms
from theory.l0.explicit_bounds import NormalBound, normal_bound
from theory.l0.ladder import LADDER, TOP
from theory.l0.limit_rule import TOLERANCE
from theory.l0.study import Study
from theory.typeset import tex

TERMS = (
    term(
        "Taylor terms",
        r"T_1; T_2; T_3; \xi_i",
        r"The parts of $S$ of order $\mu$, $\mu^2$ and $\mu^3$. The last takes $\psi$'s third derivative at "
        r"a point $\xi_i$ near $Z_i$.",
    ),
    term("test function", "g; t", "A continuous function of $t$ that is 0 outside a bounded interval."),
    term(
        "shift",
        r"\delta; \delta_0; d_0; h; \zeta",
        r"The labels are $\delta = 2\mu$ apart, which is at most $\delta_0 = 2c/\sqrt{d_0}$ once "
        r"$d \ge d_0$. We write $h$ for any such shift, and $\zeta$ for the length in Assumption 2.",
    ),
    term("3-norm", r"\|X\|_3; X", r"For a random variable $X$, $\|X\|_3 = (\mathbb{E}|X|^3)^{1/3}$."),
    term(
        "scaled ratio",
        r"V; m; \sigma; R",
        r"One ratio divided by $\delta$ is $V$. It has the mean $m$, the standard deviation $\sigma$ and the "
        "Taylor remainder $R$.",
    ),
    term(
        "constants of the rate",
        r"n; a; \sigma_0; C",
        r"$n$ and $a$ bound the 3-norms of $s$ and of $s' - I$, $\sigma_0$ bounds $\sigma$ from below, and "
        r"$C/\sqrt{d}$ is the rate.",
    ),
)


def check(study: Study) -> Finding:
    setting = study.ladder
    errors = {d: setting.error("truncated", d, 0) for d in LADDER}
    argument = (_best_rule(), _expansion(study), _three_limits(), _other_label(), _limit_of_the_error())
    found = f"At d = 1e100 the Bayes error is {cell(errors[TOP])}"
    if isinstance(setting.limit, DoesNotExist):
        found += ", and without a finite Fisher information there is no limit Q(c√I) to compare it with."
    else:
        found += f", and Q(c√I) is {phrase(setting.limit)}."
    witness = {"limit": cell(setting.limit, 12), "error at 1e100": cell(errors[TOP], 12)}
    figures = (*taylor_terms(setting), *sum_histograms(setting))
    table = ladder_table(
        "The Bayes error as $d$ grows, computed without simulation.",
        {"Bayes error": errors, "limit": dict.fromkeys(LADDER, setting.limit)},
    )
    lesson = Lesson(
        claim="theorem-2",
        title="The error with no adversary",
        statement=(
            r"Under Assumptions 1 and 2, the Bayes error $L^*(0)$ tends to $Q(c\sqrt{I})$ as $d$ grows. "
            r"Under the label $y$, the sum $S$ of the log-likelihood ratios tends in distribution to "
            r"$\mathcal{N}(2yc^2I,\ 4c^2I)$."
        ),
        idea=(
            "One reading says almost nothing, since its two densities differ by a tiny shift. Its "
            "log-likelihood ratio is then close to a multiple of the score, and a sum of many such terms is "
            "nearly normal. All that matters about the noise is the variance of the score, the Fisher "
            "information $I$: for large $d$, every smooth noise is as good as normal noise of variance $1/I$."
        ),
        terms=TERMS,
        steps=(*argument, *checks(setting, errors)),
        exercises=on_theorem_2(study),
        evidence=(table,),
        failure=(
            "For uniform noise the expansion fails at the two edges. A reading that falls beyond the other "
            r"label's edge reveals the label, about $\sqrt{d}$ readings do, and the error tends to 0."
        ),
    )
    holds = "The Bayes error settles on Q(c√I)."
    return conclude(study, lesson, figures, holds, found, witness, _proposition(study))


def _proposition(study: Study) -> Proposition:
    bound = normal_bound(study)
    wording = normal_wording(study, bound)
    if isinstance(wording, Wording):
        law = r" The same bound holds between the distribution function of $S$ and that of its limit."
        wording = replace(wording, statement=wording.statement + law)
    return Proposition(
        (_constants(bound), _mean_slope(), _remainder(), *_berry_esseen(study, bound)),
        wording,
        "The limit and its proof under the label $+1$ are the paper's (Theorem 2 and Appendix A). The "
        "passage to the other label and the rate are derived here. The rate uses Shevtsova's constant in the "
        "Berry–Esseen inequality (arXiv:1111.6554, 2011; not consulted).",
    )


def _best_rule() -> Step:
    return Step(
        title="The best classifier takes the sign of S",
        text=(
            "The labels are equally likely, so the error is least if we pick the one under which the "
            r"readings are more likely. By independence their likelihood ratio is $e^S$. So we answer $+1$ "
            "if $S > 0$, and need the law of $S$ under each label."
        ),
        general=r"L^*(0) = \tfrac12 \mathbb{P}_+(S \le 0) + \tfrac12 \mathbb{P}_-(S > 0)",
        check=cited("The Bayes rule."),
    )


def _expansion(study: Study) -> Step:
    c, d = Dummy("c", positive=True), Dummy("d", positive=True)
    printed = (-2 * c / sqrt(d), -2 * c * mu / sqrt(d), -Rational(4, 3) * c * mu**2 / sqrt(d))
    same = all((taylor.weight(r) - factor).subs(mu, c / sqrt(d)) == 0 for r, factor in enumerate(printed, 1))
    points = {1: "Z_i", 2: "Z_i", 3: r"\xi_i"}

    def terms(summands: dict[int, str]) -> str:
        lines = (rf"T_{r} &= {tex(taylor.weight(r))} \sum_i {summands[r]}" for r in points)
        return r"\begin{aligned}" + r" \\ ".join(lines) + r"\end{aligned}"

    own = {r: rf"\left[{tex(derivative(study.density, r))}\right]_{{z = {at}}}" for r, at in points.items()}
    return Step(
        title="Expand each log-likelihood ratio",
        text=(
            r"Take $y = +1$. Then $x_i = \mu + Z_i$, so $\ell(x_i) = \psi(Z_i) - \psi(Z_i + 2\mu)$. Expand "
            r"$\psi(Z_i + 2\mu)$ about $Z_i$ by Taylor's theorem, whose remainder is taken at some $\xi_i$ "
            r"between $Z_i$ and $Z_i + 2\mu$. Summing over $i$ gives $S = T_1 + T_2 + T_3$, with"
        ),
        general=terms({r: r"\psi" + "'" * r + f"({at})" for r, at in points.items()}),
        specific=terms(own) if sum(map(len, own.values())) < 600 else None,
        uses=("assumption-1",),
        check=Proof(
            kind="identity",
            passed=same,
            detail=r"SymPy derived the three factors for an unknown $\psi$, and they are the paper's.",
        ),
    )


def _three_limits() -> Step:
    return Step(
        title="Take the limit of each term",
        text=(
            r"Put in $\mu = c/\sqrt{d}$. By Assumption 1 the scores $s(Z_i)$ have mean 0 and variance $I$, "
            "so the central limit theorem applies to $T_1$. The same assumption gives "
            r"$\mathbb{E}\,\psi''(Z) = -I$, so the law of large numbers applies to $T_2$. Once $2\mu \le "
            r"\zeta$, the supremum in Assumption 2 bounds each $|\psi'''(\xi_i)|$. So $\mathbb{E}|T_3| = "
            r"O(d\mu^3) = O(1/\sqrt{d})$, and by Markov's inequality $T_3$ tends to 0 in probability. By "
            r"Slutsky's lemma the three limits add up: $S$ tends in distribution to $\mathcal{N}(2c^2I,\ "
            "4c^2I)$."
        ),
        general=r"\begin{aligned} T_1 &= \frac{2c}{\sqrt{d}} \sum_i s(Z_i) \to \mathcal{N}(0,\ 4c^2I) \quad "
        r"\text{in distribution} \\ T_2 &= -\frac{2c^2}{d} \sum_i \psi''(Z_i) \to 2c^2I \quad "
        r"\text{in probability} \\ T_3 &\to 0 \quad \text{in probability} \end{aligned}",
        uses=("assumption-1", "assumption-2"),
        check=cited("The central limit theorem, the law of large numbers, and Slutsky's lemma."),
    )


def _other_label() -> Step:
    return Step(
        title="Pass to the other label",
        text=(
            "The noise need not be symmetric, and Assumption 2 looks only to the right of $Z$, so we "
            "cannot just repeat this for $y = -1$. But the joint density under $-1$ is $e^{-S}$ times that "
            "under $+1$, which gives the equation below. If $g$ is continuous and 0 outside a bounded "
            r"interval, then $g(t)\,e^{-t}$ is bounded and continuous. So, by the previous step, the right "
            r"side tends to the integral of that function against the density of $\mathcal{N}(2c^2I,\ "
            "4c^2I)$. Completing the square, $e^{-t}$ times that density is the density of "
            r"$\mathcal{N}(-2c^2I,\ 4c^2I)$. Since this holds for every such $g$, $S$ tends in distribution "
            "to that law under $-1$."
        ),
        general=r"\mathbb{E}_-\, g(S) = \mathbb{E}_+ \left[ g(S)\, e^{-S} \right]",
        uses=("assumption-1", "assumption-2"),
        check=cited("A change of measure."),
    )


def _limit_of_the_error() -> Step:
    return Step(
        title="Read off the error",
        text=(
            r"Each limit law has its mean $2c^2I/(2c\sqrt{I}) = c\sqrt{I}$ standard deviations from 0, on "
            "the side of its label, and has no atom at 0. So both probabilities in the first step have the "
            "same limit, and the theorem is proved."
        ),
        general=r"L^*(0) \to Q(c\sqrt{I})",
        uses=("assumption-1", "assumption-2"),
        check=cited("The steps above."),
    )


def _constants(bound: NormalBound | NotReached) -> Step:
    return Step(
        title="For a rate, bound two third moments",
        text=(
            "The remaining steps show how fast the limit comes, and can wait for a second reading. They "
            "need finite third moments, which Assumptions 1 and 2 do not promise, so these are bounded for "
            r"each noise. Choose $d_0$. For $d \ge d_0$ the shift $\delta = 2\mu$ between the labels is at "
            r"most $\delta_0 = 2c/\sqrt{d_0}$. With $\|X\|_3 = (\mathbb{E}|X|^3)^{1/3}$, find $n$ and $a$ "
            r"as below, such that $\sigma_0 = \sqrt{I} - a\delta_0/2$ is positive. We take $y = +1$. The "
            "label $-1$ is the same problem for $-S$ and the noise $-Z$, which has the same constants, "
            "since $h$ may have either sign."
        ),
        general=r"\|s(Z)\|_3 \le n, \qquad \|s'(Z + h) - I\|_3 \le a \quad \text{for } |h| \le \delta_0",
        specific=rf"d_0 = {as_tex(bound.d0)}, \quad n = {as_tex(bound.n)}, \quad a = {as_tex(bound.a)}"
        if isinstance(bound, NormalBound)
        else None,
        uses=("assumption-1",),
        check=enclosed(bound, "Both integrals were bounded in interval arithmetic, tails included."),
    )


def _mean_slope() -> Step:
    return Step(
        title="The mean slope of the score is near I",
        text=(
            r"Since $q' = -sq$, integration by parts gives $\mathbb{E}\,s'(Z + h) = \mathbb{E}[s(Z)\,s(Z + "
            r"h)]$. No boundary term is left, since $s(z + h)\,q(z)$ and its derivative are both "
            r"integrable. With $\mathbb{E}\,s = 0$ and $\mathbb{E}\,s^2 = I$, that is the equality below. "
            "The inner bracket is the integral of $s' - I$ from $Z$ to $Z + h$. By Minkowski's inequality "
            "its 3-norm is at most $a|h|$, and so is its root mean square. The Cauchy–Schwarz inequality "
            "then gives the bound."
        ),
        general=r"\left| \mathbb{E}\,s'(Z + h) - I \right| = \left| \mathbb{E}\left[ s(Z) \left( s(Z + h) - "
        r"s(Z) - hI \right) \right] \right| \le a\sqrt{I}\,|h|",
        uses=("assumption-1",),
        check=cited("The fundamental theorem of calculus, and the Cauchy–Schwarz inequality."),
    )


def _remainder() -> Step:
    return Step(
        title="Bound the moments of one ratio",
        text=(
            r"One ratio is $\delta V$, where $V$ is the average of $s$ over $[Z, Z + \delta]$. By Taylor's "
            r"formula $V = s(Z) + \delta I/2 + R$, with $R = \int_0^{\delta} (1 - h/\delta)(s'(Z + h) - "
            r"I)\,dh$. The weight $1 - h/\delta$ integrates to $\delta/2$, so Minkowski's inequality gives "
            r"$\|R\|_3 \le a\delta/2$. Integrating the previous step against that weight gives $|\mathbb{E} "
            r"R| \le a\sqrt{I}\,\delta^2/6$. Now $m - \delta I/2 = \mathbb{E} R$ and $V - m = s(Z) + R - "
            r"\mathbb{E} R$, where $m$ is the mean of $V$. With $\sigma$ its standard deviation, the "
            "triangle inequality gives"
        ),
        general=r"\begin{aligned} |m - \delta I/2| &\le a\sqrt{I}\,\delta^2/6 \\ |\sigma - \sqrt{I}| &\le "
        r"a\delta/2 \\ \|V - m\|_3 &\le n + a\delta/2 + a\sqrt{I}\,\delta^2/6 \end{aligned}",
        uses=("assumption-1",),
        check=cited("Taylor's formula, and Minkowski's inequality."),
    )


def _berry_esseen(study: Study, bound: NormalBound | NotReached) -> tuple[Step, Step]:
    setting, sides = study.ladder, []
    if isinstance(bound, NormalBound) and bound.covers(setting, TOP):
        both = setting.numeric(laws.sum_moments, TOP)
        allowed = bound.berry_esseen(TOP) * (1 + TOLERANCE)
        sides = [] if isinstance(both, Missing) else [(each.berry_esseen, allowed) for each in both]
    normal = Step(
        title="So S is nearly normal",
        text=(
            r"$S/(2c)$ is a sum of $d$ independent copies of $V/\sqrt{d}$. By the Berry–Esseen inequality, "
            r"its distribution function is within $0.4748\,\|V - m\|_3^3/(\sigma^3\sqrt{d})$ of that of "
            r"$\mathcal{N}(m\sqrt{d},\ \sigma^2)$. We want $\mathcal{N}(cI,\ I)$, and both $\sigma$ and "
            r"$\sqrt{I}$ are at least $\sigma_0$. Moving the mean to $cI$ changes the normal distribution "
            r"function by at most $|m\sqrt{d} - cI|/(\sigma_0\sqrt{2\pi})$. Moving the standard deviation "
            r"to $\sqrt{I}$ changes it by at most $|\sigma - \sqrt{I}|/(\sigma_0\sqrt{2\pi e})$. (Both come "
            r"from the mean value theorem.) By the previous step, with $\delta = 2c/\sqrt{d}$, the three "
            r"distances add up to at most $C/\sqrt{d}$, with"
        ),
        general=r"C = 0.4748 \left( \frac{n + a\delta_0/2 + a\sqrt{I}\,\delta_0^2/6}{\sigma_0} \right)^3 + "
        r"\frac{ac}{\sigma_0\sqrt{2\pi}} \left( \frac{2c\sqrt{I}}{3} + \frac{1}{\sqrt{e}} \right)",
        specific=f"C = {as_tex(bound.constant)}" if isinstance(bound, NormalBound) else None,
        uses=("assumption-1",),
        check=held("The Berry–Esseen inequality.", sides, "the first of the three, by floating point"),
    )
    error = Step(
        title="The error inherits the rate",
        text=(
            r"So under each label the distribution function of $S$ is everywhere within $C/\sqrt{d}$ of "
            r"that of $\mathcal{N}(2yc^2I,\ 4c^2I)$. Apply this at 0 to the two probabilities of the first "
            "step."
        ),
        general=r"\left| L^*(0) - Q(c\sqrt{I}) \right| \le \frac{C}{\sqrt{d}}",
        uses=("assumption-1",),
        check=held(
            "The previous step, under each label.",
            bayes_sides(study, bound, LADDER),
            "the computed Bayes error against both ends",
        ),
    )
    return normal, error
