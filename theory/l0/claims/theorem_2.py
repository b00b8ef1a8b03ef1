"""Theorem 2: with no adversary the optimal error tends to Q(c sqrt(I)).

Setting: d independent readings y mu + Z with mu = c/sqrt(d), under Assumptions 1 and 2.
Method:  expand each log-likelihood ratio, bound the remainder in the 3-norm, and apply Berry-Esseen.
Claim:   given the label y, the law of the summed ratio S is within C/sqrt(d) of N(2 y c^2 I, 4 c^2 I).
Check:   the mean, variance and error of S along the ladder against these closed forms and that bound, and
         the shape of S in samples that draw every coordinate.

For normal noise with c = 1, S is N(2y, 4) at every d, and the error is Q(1) = 0.1587.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.special import ndtr
from sympy import Dummy, Rational, sqrt

from numerics.l0 import laws
from reports.record import Lesson, Step
from theory.claims.findings import Finding
from theory.claims.numbers import as_tex, cell, phrase
from theory.claims.verdicts import FALSE_ALARM, Computed, Proof, Simulated, cited
from theory.densities.derivatives import derivative, mu
from theory.kernel.absence import DoesNotExist, Missing, NotReached
from theory.l0 import taylor_terms as taylor
from theory.l0.claims.conclusions import conclude
from theory.l0.claims.propositions import Proposition, Wording, bayes_sides, enclosed, held, normal_wording
from theory.l0.exhibits.lesson_tables import ladder_table
from theory.l0.exhibits.ratio_figures import sum_histograms, taylor_terms
from theory.l0.explicit_bounds import NormalBound, normal_bound
from theory.l0.ladder import LADDER, TOP, TOP_TWO
from theory.l0.limit_rule import TOLERANCE, Value, limit_check, simulation_steps
from theory.l0.setting import FULL_DIRECT_DIMENSION, Setting
from theory.l0.study import Study
from theory.typeset import count, tex

NEARLY_NORMAL = 0.05
"""Samples are tested at the first d whose Berry-Esseen bound is under this. It was only found to work."""


def check(study: Study) -> Finding:
    setting = study.ladder
    errors = {d: setting.error("truncated", d, 0) for d in LADDER}
    steps = (
        _first_term(setting),
        _second_term(setting),
        _normal_shape(setting),
        *_sampled_law(setting),
        _error(setting, errors),
        *simulation_steps(setting, [(d, 0) for d in (LADDER[0], TOP)]),
    )
    found = f"At d = 1e100 the Bayes error is {cell(errors[TOP])}"
    if isinstance(setting.limit, DoesNotExist):
        found += ", and without a finite Fisher information there is no limit Q(c√I) to compare it with."
    else:
        found += f", and Q(c√I) is {phrase(setting.limit)}."
    witness = {"limit": cell(setting.limit, 12), "error at 1e100": cell(errors[TOP], 12)}
    figures = (*taylor_terms(setting), *sum_histograms(setting))
    table = ladder_table(
        "The Bayes error along the ladder, by the finite-$d$ law.",
        {"Bayes error": errors, "limit": dict.fromkeys(LADDER, setting.limit)},
    )
    lesson = Lesson(
        claim="theorem-2",
        title="The error with no adversary",
        statement=(
            r"Take $d$ readings that are independent given the label. "
            r"Under Assumptions 1 and 2, with $\mu = c/\sqrt{d}$, the least error $L^*(0)$ of any classifier "
            r"tends to $Q(c\sqrt{I})$, where $Q$ is the upper tail of the standard normal law. Given the "
            r"label $y$, the summed log-likelihood ratio $S$ tends in law to $N(2yc^2I,\ 4c^2I)$."
        ),
        idea=(
            "Each reading says almost nothing, since its two densities differ by a tiny shift. Its "
            "log-likelihood ratio is then close to a multiple of the score, and a sum of many such terms is "
            "normal. All that survives of the noise is the variance of the score, the Fisher information "
            "$I$: every smooth noise behaves like Gaussian noise of variance $1/I$."
        ),
        steps=steps,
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
        (_expansion(study), _constants(bound), _mean_slope(), _remainder(), *_berry_esseen(study, bound)),
        wording,
        "The limit and the expansion in the first step are the paper's (Theorem 2 and equation 16). The "
        "rate, its constants and the rest of the proof are derived here. They use Shevtsova's constant in "
        "the Berry–Esseen inequality (arXiv:1111.6554, 2011; not consulted).",
    )


def _expansion(study: Study) -> Step:
    c, d = Dummy("c", positive=True), Dummy("d", positive=True)
    printed = (-2 * c / sqrt(d), -2 * c * mu / sqrt(d), -Rational(4, 3) * c * mu**2 / sqrt(d))
    same = all((taylor.weight(r) - factor).subs(mu, c / sqrt(d)) == 0 for r, factor in enumerate(printed, 1))
    points = {1: "z_i", 2: "z_i", 3: r"\xi_i"}

    def terms(summands: dict[int, str]) -> str:
        lines = (rf"T_{r} &= {tex(taylor.weight(r))} \sum_i {summands[r]}" for r in points)
        return r"\begin{aligned}" + r" \\ ".join(lines) + r"\end{aligned}"

    own = {r: rf"\left[{tex(derivative(study.density, r))}\right]_{{z = {at}}}" for r, at in points.items()}
    return Step(
        title="Expand each log-likelihood ratio",
        text=(
            r"The best rule answers $+1$ when $S = \sum_i \ell(x_i)$ is positive, where "
            r"$\ell(x) = \psi(x - \mu) - \psi(x + \mu)$. Take $y = +1$; the other label is its mirror image. "
            r"Then $x_i = \mu + z_i$ and $\ell(x_i) = \psi(z_i) - \psi(z_i + 2\mu)$. Taylor's theorem splits "
            r"$S$ into $T_1 + T_2 + T_3$, with each $\xi_i$ between $z_i$ and $z_i + 2\mu$. The paper "
            r"shows that $T_1$ becomes normal, that $T_2$ becomes constant, and by Assumption 2 that $T_3$ "
            r"vanishes. The next steps bound $T_2 + T_3$ at a finite $d$."
        ),
        general=terms({r: r"\psi" + "'" * r + f"({at})" for r, at in points.items()}),
        specific=terms(own) if sum(map(len, own.values())) < 600 else None,
        uses=("assumption-1", "assumption-2"),
        check=Proof(
            kind="identity",
            passed=same,
            detail=r"SymPy derived the three factors for an unknown $\psi$, and compared them with equation "
            r"16.",
        ),
    )


def _constants(bound: NormalBound | NotReached) -> Step:
    return Step(
        title="Enclose two moments of the score",
        text=(
            r"Let $s = -\psi'$ be the score and $\|X\|_3 = (\mathbb{E}|X|^3)^{1/3}$. For $d \ge d_0$ the "
            r"shift $\delta = 2\mu$ between the labels is at most $\delta_0 = 2c/\sqrt{d_0}$. Find $n$ and "
            r"$a$ as below, with $\sigma_0 = \sqrt{I} - a\delta_0/2 > 0$. They serve $-Z$ as well as $Z$, "
            r"and so both labels."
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
        title="Integrate by parts",
        text=(
            r"The functions $q(z)$ and $s(z + h)\,q(z)$ are integrable and so are their derivatives, which "
            r"therefore integrate to 0. That gives $\mathbb{E}\,s(Z) = 0$ and $\mathbb{E}\,s'(Z + h) = "
            r"\mathbb{E}[s(Z)\,s(Z + h)]$. The second factor below is an integral of $s' - I$ over a length "
            r"$|h|$, and Cauchy–Schwarz applies."
        ),
        general=r"\left| \mathbb{E}\,s'(Z + h) - I \right| = \left| \mathbb{E}\left[ s(Z) \left( s(Z + h) - "
        r"s(Z) - hI \right) \right] \right| \le a\sqrt{I}\,|h|",
        uses=("assumption-1",),
        check=cited("The fundamental theorem of calculus, and the Cauchy–Schwarz inequality."),
    )


def _remainder() -> Step:
    return Step(
        title="Bound the remainder",
        text=(
            r"Write one ratio as $\delta V$, so that $V$ is the average of $s$ over $[Z, Z + \delta]$. By "
            r"Taylor's formula $V = s(Z) + \delta I/2 + R$, with $R = \int_0^{\delta} (1 - h/\delta)"
            r"(s'(Z + h) - I)\,dh$. Minkowski's inequality gives $\|R\|_3 \le a\delta/2$, and the last step "
            r"bounds $\mathbb{E} R$. So the mean $m$ and the deviation $\sigma$ of $V$ satisfy:"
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
            r"By the Berry–Esseen inequality, the distribution function of $S/2c$ is within $0.4748\,\|V - "
            r"m\|_3^3/(\sigma^3\sqrt{d})$ of that of $N(m\sqrt{d}, \sigma^2)$. Moving this mean to $cI$ "
            r"changes it by at most $|m\sqrt{d} - cI|/(\sigma_0\sqrt{2\pi})$, and moving the deviation to "
            r"$\sqrt{I}$ by at most $|\sigma - \sqrt{I}|/(\sigma_0\sqrt{2\pi e})$. The three add up to at "
            r"most $C/\sqrt{d}$."
        ),
        general=r"C = 0.4748 \left( \frac{n + a\delta_0/2 + a\sqrt{I}\,\delta_0^2/6}{\sigma_0} \right)^3 + "
        r"\frac{ac}{\sigma_0\sqrt{2\pi}} \left( \frac{2c\sqrt{I}}{3} + \frac{1}{\sqrt{e}} \right)",
        specific=f"C = {as_tex(bound.constant)}" if isinstance(bound, NormalBound) else None,
        uses=("assumption-1",),
        check=held("The Berry–Esseen inequality.", sides, "the first of the three, by floating point"),
    )
    error = Step(
        title="Read off the error",
        text=(
            r"The rule errs when $S$ has the wrong sign, and the mean of the limit law is $c\sqrt{I}$ "
            r"standard deviations from 0. That law has no atom, so the bound holds however a tie is broken."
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


def _moments(setting: Setting, name: str, signs: tuple[int, int]) -> dict[str, dict[int, float | Missing]]:
    """One moment of S at the top rungs under each label, by quadrature of the ratio itself."""
    series: dict[str, dict[int, float | Missing]] = {}
    for index, (label, sign) in enumerate(zip(("+1", "-1"), signs, strict=True)):
        found = {d: setting.numeric(laws.sum_moments, d) for d in TOP_TWO}
        series[f"{'minus ' * (sign < 0)}the {name} of $S$ under $y = {label}$"] = {
            d: both if isinstance(both, Missing) else sign * getattr(both[index], name)
            for d, both in found.items()
        }
    return series


def _times_squared_signal(setting: Setting, factor: int) -> float | Missing:
    return setting.signal if isinstance(setting.signal, Missing) else factor * float(setting.signal) ** 2


def _first_term(setting: Setting) -> Step:
    variance = _times_squared_signal(setting, 4)
    return Step(
        title="Check: T₁ carries the variance",
        text=r"The variance of $S$ is followed up the ladder, by quadrature of the ratio itself.",
        general=r"T_1 \to N(0,\ 4c^2 I)",
        specific=None if isinstance(variance, Missing) else rf"T_1 \to N(0,\ {variance:.6g})",
        uses=("assumption-1",),
        check=limit_check(_moments(setting, "variance", (1, 1)), variance, setting),
    )


def _second_term(setting: Setting) -> Step:
    mean = _times_squared_signal(setting, 2)
    exact = {r"$d\,\mathrm{KL}$": {d: setting.total("kl", d) for d in TOP_TWO}}
    return Step(
        title="Check: T₂ carries the mean",
        text=r"The mean of $S$, which is $d$ times the Kullback–Leibler divergence, is followed likewise.",
        general=r"T_2 \to -2c^2\, \mathbb{E}\,\psi''(Z) = 2c^2 I",
        specific=None if isinstance(mean, Missing) else rf"T_2 \to {mean:.6g}",
        uses=("assumption-1",),
        check=limit_check({**exact, **_moments(setting, "mean", (1, -1))}, mean, setting),
    )


def _distance_from_normal(setting: Setting, d: int) -> float:
    both = setting.numeric(laws.sum_moments, d)
    if isinstance(both, Missing) or not all(0 < moments.variance < math.inf for moments in both):
        return math.inf
    return float(np.max([moments.berry_esseen for moments in both]))


def _normal_shape(setting: Setting) -> Step:
    bound = _distance_from_normal(setting, TOP)
    return Step(
        title="Check: the shape is normal",
        text="The Berry–Esseen bound is worked out from the computed moments of one ratio.",
        check=Computed(
            kind="inequality",
            passed=True if bound <= TOLERANCE else None,
            detail=f"At $d = 10^{{100}}$ the bound is {bound:.2g} for both labels, and must be under 0.001.",
        ),
    )


def _sampled_law(setting: Setting) -> tuple[Step, ...]:
    """Test direct samples of S, if there is a d that can be drawn and at which S must be nearly normal."""
    dimensions = (FULL_DIRECT_DIMENSION * factor for factor in (1, 4, 20, 100, 1000))
    d = next((d for d in dimensions if _distance_from_normal(setting, d) <= NEARLY_NORMAL), None)
    run = setting.direct(d) if d else None
    if not d or not run or min(sums.count for sums in run.sums.values()) < 200:
        return ()
    passed, details = True, []
    for label, moments in zip((1, -1), setting.numeric(laws.sum_moments, d), strict=True):
        sums = run.sums[label]
        mean_score = (sums.mean - moments.mean) / math.sqrt(moments.variance / sums.count)
        variance_score = math.log(sums.variance / moments.variance) / math.sqrt(
            (max(sums.kurtosis, 0) + 2) / sums.count
        )
        fitted = ndtr((np.sort(sums.sample) - moments.mean) / math.sqrt(moments.variance))
        steps = np.arange(fitted.size + 1) / fitted.size
        distance = max((steps[1:] - fitted).max(), (fitted - steps[:-1]).max())
        # The Dvoretzky-Kiefer-Wolfowitz band, for an eighth of the false alarms on each label.
        allowed = math.sqrt(math.log(16 / FALSE_ALARM) / (2 * fitted.size)) + moments.berry_esseen
        passed &= bool(abs(mean_score) < 5 and abs(variance_score) < 5 and distance <= allowed)
        details.append(
            f"Under $y = {label:+d}$ the mean is {sums.mean:.3f} against {moments.mean:.3f}, the variance "
            f"{sums.variance:.3f} against {moments.variance:.3f}, and the distribution function is at most "
            f"{distance:.3f} from the normal one, where {allowed:.3f} is allowed."
        )
    step = Step(
        title="Check: samples of S have that law",
        text=(
            f"These samples draw all {count(d)} readings, so nothing normal is built into them. Their mean "
            f"and variance must be within 5 standard errors of the law's, and their shape within the "
            "Dvoretzky–Kiefer–Wolfowitz band, widened by the Berry–Esseen bound."
        ),
        check=Simulated(passed=passed, detail=" ".join(details)),
    )
    return (step,)


def _error(setting: Setting, errors: Mapping[int, Value]) -> Step:
    known = not isinstance(setting.limit, Missing)
    return Step(
        title="Check: the error reaches its limit",
        text="The Bayes error is followed up the ladder, by the finite-$d$ law.",
        specific=rf"Q({phrase(setting.signal)}) = {phrase(setting.limit)}" if known else None,
        check=limit_check({"the Bayes error": errors}, setting.limit, setting),
    )
