"""Theorem 3: below d^(1/2) the truncated classifier is as good as if there were no adversary.

Setting: Theorem 2's, with k < d^(1/2 - epsilon) readings rewritten, under Assumptions 1 to 4.
Method:  no attack moves the truncated sum by more than 2k times the largest clean ratio, which tends to 0.
Claim:   the robust error of the truncated classifier exceeds Q(c sqrt(I)) by O(k (log d)^gamma / sqrt(d)).
Check:   that error along the ladder at k = d^(1/4) and d^(2/5), against its limit and its bound; and the
         real attack on the real classifier.

For instance, with k = 1 the truncated sum of the ratios 1, 2, 3, 4 and 100 is 9.
"""

from collections.abc import Mapping, Sequence
from typing import TypeGuard

import numpy as np
from sympy import Rational

from numerics.l0 import classifiers
from reports.record import Check, Lesson, Step
from theory.claims.findings import Finding
from theory.claims.numbers import as_tex, cell
from theory.claims.terms import term
from theory.claims.verdicts import Simulated, SpotCheck, cited
from theory.kernel.absence import Missing, NotReached
from theory.l0.claims.conclusions import conclude
from theory.l0.claims.propositions import Proposition, enclosed, held, truncation_sides, truncation_wording
from theory.l0.exercises.on_theorems import on_theorem_3
from theory.l0.exhibits.error_figures import error_against_dimension
from theory.l0.exhibits.lesson_tables import ladder_table
from theory.l0.exhibits.ratio_figures import sorted_ratios
from theory.l0.explicit_bounds import TruncationBound, truncation_bound
from theory.l0.ladder import LADDER, SMALL_EXPONENTS, TOP, power_budget
from theory.l0.limit_rule import Value, limit_check, simulation_steps
from theory.l0.setting import Setting
from theory.l0.study import Study

TERMS = (
    term("margin", r"\varepsilon", "Any fixed positive number: how far the exponent of $k$ stays under 1/2."),
    term(
        "ratios before and after the attack",
        "u; u_{(i)}; u'",
        r"The list $u$ holds $u_i = \ell(x_i)$, and $u_{(i)}$ is the $i$-th smallest of them. After an "
        "attack the list is $u'$, which differs from $u$ in at most $k$ places.",
    ),
    term("damage", "D", r"$D = 2k \max_i |u_i|$, a bound on how far an attack moves the sum."),
    term(
        "curvature",
        r"H_i; H_1; \zeta",
        r"$H_i$ is the supremum of $|\psi''|$ over $[Z_i, Z_i + \zeta]$, as in Assumption 3.",
    ),
    term("levels", r"\eta; t", r"Positive numbers. Think of $\eta$ as small, and of $t$ as large."),
    term(
        "constants of the rate",
        r"C; d_0; W; w; \gamma; K; M; B",
        r"$C$ and $d_0$ are Theorem 2's. $W$ is the largest $|s|$ within $2c/\sqrt{d_0}$ of $Z$. It rarely "
        r"passes $w$, which is made from $\gamma$, $K$ and $M$. Last, $B = 2K/\sqrt{2\pi I}$.",
    ),
)


def check(study: Study) -> Finding:
    setting = study.ladder
    errors = {
        exponent: {d: setting.error("truncated", d, power_budget(d, exponent)) for d in LADDER}
        for exponent in SMALL_EXPONENTS
    }
    cells = [(d, power_budget(d, exponent)) for exponent in SMALL_EXPONENTS for d in LADDER]
    argument = (_worst_attack(), _attack_is_bounded(setting), *_damage_vanishes(), _limit_of_the_error())
    checks = (*_replay(setting), _error(setting, errors), *simulation_steps(setting, cells))
    tops = {f"error at 1e100, k = d^({exponent})": cell(errors[exponent][TOP], 9) for exponent in errors}
    found = "At d = 1e100 the truncated classifier errs with probability " + " and ".join(
        f"{cell(errors[exponent][TOP])} for k = d^({exponent})" for exponent in errors
    )
    found += "." if isinstance(setting.limit, Missing) else f"; the limit is {cell(setting.limit)}."
    figures = (*sorted_ratios(setting), *error_against_dimension(setting, errors))
    table = ladder_table(
        "The robust error of the truncated classifier as $d$ grows, computed without simulation.",
        {f"$k = d^{{{exponent}}}$": values for exponent, values in errors.items()}
        | {"limit": dict.fromkeys(LADDER, setting.limit)},
    )
    lesson = Lesson(
        claim="theorem-3",
        title="Truncation neutralises a small adversary",
        statement=(
            r"Under Assumptions 1 to 4, let the budget be $k < d^{1/2 - \varepsilon}$ for some "
            r"$\varepsilon > 0$. Then the robust error $L(k)$ of the truncated classifier tends to "
            r"$Q(c\sqrt{I})$, as if there were no adversary."
        ),
        idea=(
            "One forged reading can ruin a plain sum. After truncation a forged ratio is either dropped or "
            "lies between two honest ones, so it does no more harm than an extreme honest ratio. Those are "
            r"of size about $1/\sqrt{d}$, and far fewer than $\sqrt{d}$ of them add up to almost nothing."
        ),
        terms=TERMS,
        steps=(*argument, *checks),
        exercises=on_theorem_3(study),
        evidence=(table,),
        failure=(
            r"For $\psi = \sin(z^2) - 3\log(1 + z^2)$ only Assumption 4 fails: the largest score grows like "
            r"$d^{1/5}$, so the damage need not vanish. For a budget such as $k = d^{0.45}$ the "
            r"$2k$ largest ratios outweigh the signal, and the conclusion is false."
        ),
    )
    witness = {"limit": cell(setting.limit, 9)} | tops
    holds = "Below √d, truncation reaches the same limit."
    bound = truncation_bound(study)
    proposition = Proposition(
        (_largest_ratio(bound), _excess(study, bound, cells)),
        truncation_wording(study, bound),
        "The classifier, the limit and the idea of bounding an attack by the largest ratio are the paper's "
        "(Theorem 3 and Appendix B). The exact worst attack, the rate and its constants are derived here.",
    )
    return conclude(study, lesson, figures, holds, found, witness, proposition)


def replay_check(setting: Setting, dimensions: tuple[int, ...]) -> Check:
    """Whether the real attack on the real classifier did what the formula for the worst case says."""
    runs = [run for d in dimensions if (run := setting.direct(d))]
    replayed, disagreed = sum(run.replayed for run in runs), sum(run.disagreed for run in runs)
    return Simulated(
        passed=not disagreed if replayed else None,
        detail=f"The readings were rewritten and classified afresh in {replayed} cases, and "
        f"{replayed - disagreed} of them matched the formula.",
    )


def _replay(setting: Setting) -> tuple[Step, ...]:
    replay = replay_check(setting, LADDER[:1])
    text = "The attack of the first step is carried out on samples, against the classifier itself."
    step = Step(title="The attack works", role="check", text=text, check=replay)
    return () if replay.passed is None else (step,)


def _worst_attack() -> Step:
    return Step(
        title="Find the worst attack",
        text=(
            r"Against the label $+1$ the adversary wants a small sum. Sort the honest ratios, $u_{(1)} \le "
            r"\dots \le u_{(d)}$. Fewer than $i - k$ of them are below $u_{(i-k)}$, and an attack adds at "
            "most $k$ more. So afterwards the $i$-th smallest is still at least $u_{(i-k)}$. Adding this "
            r"up for $i = k + 1, \dots, d - k$ gives the left inequality below. It is attained by "
            "overwriting the $k$ readings of largest ratio with copies of the one of smallest ratio. The "
            "right inequality, which matters against $-1$, follows in the same way with the order reversed."
        ),
        general=r"u_{(1)} + \dots + u_{(d-2k)} \le \mathrm{TSum}_k(u') \le u_{(2k+1)} + \dots + u_{(d)}",
        check=cited("The argument above."),
    )


def _attack_is_bounded(setting: Setting) -> Step:
    d, k, spot_check = 1000, 10, None
    if setting.model.has_floats and np.isfinite(clean := setting.ratios(d, "bound")).all():
        forged = np.concatenate([np.sort(clean)[:-k], np.full(k, -1e300)])
        moved, bound = abs(float(classifiers.tsum(forged, k)) - clean.sum()), 2 * k * np.abs(clean).max()
        detail = (
            f"on one sample with $d = {d}$, replacing the $k = {k}$ largest ratios by $-10^{{300}}$ "
            f"moved the sum by {moved:.4g}, and the bound is {bound:.4g}."
        )
        spot_check = SpotCheck([(moved, bound * (1 + 1e-9))], detail)
    return Step(
        title="Bound its effect",
        text="Both of those bounds are $S$ with $2k$ terms left out. So for every attack,",
        general=r"\left| \mathrm{TSum}_k(u') - S \right| \le D = 2k \max_i |u_i|",
        check=cited("The previous step.", spot_check),
    )


def _damage_vanishes() -> tuple[Step, ...]:
    curvature = Step(
        title="The largest curvature is o(√d)",
        text=(
            r"To bound the ratios we need the largest $H_i$, the supremum of $|\psi''|$ over $[Z_i, Z_i + "
            r"\zeta]$. Fix $\eta > 0$. Apply the union bound, and then Markov's inequality to $H_1^2$ on "
            r"the event $H_1 > \eta\sqrt{d}$. (The semicolon below restricts the expectation to that "
            r"event.) By Assumption 3, $\mathbb{E} H_1^2$ is finite, so by dominated convergence its part "
            r"on that shrinking event tends to 0. Hence $\max_i H_i/\sqrt{d} \to 0$ in probability."
        ),
        general=r"\mathbb{P}\left( \max_i H_i > \eta\sqrt{d} \right) \le d\,\mathbb{P}(H_1 > \eta\sqrt{d}) "
        r"\le \frac{\mathbb{E}\left[ H_1^2;\ H_1 > \eta\sqrt{d} \right]}{\eta^2} \to 0",
        uses=("assumption-3",),
        check=cited("Markov's inequality, and dominated convergence."),
    )
    plus = Step(
        title="The damage vanishes under the label +1",
        text=(
            r"Here $u_i = \psi(Z_i) - \psi(Z_i + 2\mu)$. Once $2\mu \le \zeta$, Taylor's theorem gives "
            r"$|u_i| \le 2\mu\,|s(Z_i)| + 2\mu^2 H_i$. With $\mu = c/\sqrt{d}$ and $k < d^{1/2 - "
            r"\varepsilon} \le \sqrt{d}$, that gives the bound below. By Assumption 4 its first maximum is "
            r"at most a constant times a power of $\log d$, with a probability that tends to 1, and "
            r"$d^{-\varepsilon}$ beats every such power. The second term vanishes by the previous step. So "
            r"$D \to 0$ in probability."
        ),
        general=r"D \le 4c\,d^{-\varepsilon} \max_i |s(Z_i)| + 4c^2\, \frac{\max_i H_i}{\sqrt{d}}",
        uses=("assumption-3", "assumption-4"),
        check=cited("Taylor's theorem."),
    )
    minus = Step(
        title="It vanishes under −1 too",
        text=(
            "The joint density under $-1$ is $e^{-S}$ times that under $+1$, and so at most $e^t$ times it "
            r"where $S \ge -t$. That gives the bound below. By Theorem 2, a large $t$ makes the first term "
            "as small as we like for all large $d$. With that $t$ fixed, the second tends to 0 by the "
            "previous step."
        ),
        general=r"\mathbb{P}_-(D > \eta) \le \mathbb{P}_-(S < -t) + e^t\, \mathbb{P}_+(D > \eta)",
        uses=("theorem-2", "assumption-3", "assumption-4"),
        check=cited("A change of measure."),
    )
    return curvature, plus, minus


def _limit_of_the_error() -> Step:
    return Step(
        title="Fall back on Theorem 2",
        text=(
            r"Under the label $y$, the classifier errs only if $y\,\mathrm{TSum}_k(u') \le 0$. By the "
            r"second step, an attack can bring that about only if $yS \le D$. By Theorem 2 and Slutsky's "
            r"lemma, $yS - D$ tends in distribution to $\mathcal{N}(2c^2I,\ 4c^2I)$, so the right side "
            r"below tends to $Q(c\sqrt{I})$. So does the left, by Theorem 2, and the theorem is proved."
        ),
        general=r"L^*(0) \le L(k) \le \tfrac12 \mathbb{P}_+(S - D \le 0) + "
        r"\tfrac12 \mathbb{P}_-(-S - D \le 0)",
        uses=("theorem-2", "assumption-3", "assumption-4"),
        check=cited("Slutsky's lemma."),
    )


def _is_bounded(bound: TruncationBound | NotReached) -> TypeGuard[TruncationBound]:
    return isinstance(bound, TruncationBound) and bound.gamma == 0


def _largest_ratio(bound: TruncationBound | NotReached) -> Step:
    text = (
        "The remaining two steps show how fast the limit comes. They need more than the assumptions "
        r"promise, so their constants are found for each noise. A ratio is $2\mu$ times an average of the "
        r"score within $2\mu$ of its noise $Z$. So for $d \ge d_0$, under either label, it is at most $2\mu "
        r"W$ in size, where $W$ is the largest $|s|$ within $2c/\sqrt{d_0}$ of $Z$. "
    )
    specific = None
    if _is_bounded(bound):
        text += r"This score is bounded, so no ratio exceeds $2\mu w$ in size, with $w = K$."
        general, specific = r"W \le \sup_z |s(z)| \le K", f"K = {as_tex(bound.scale)}"
    else:
        text += (
            r"Find any positive $\gamma$, $K$ and $M$ as below, and put $w = K (1.5 \log d + \log "
            r"M)^{\gamma}$. Markov's inequality, applied to the exponential, gives $\mathbb{P}(W > w) \le "
            r"d^{-3/2}$. By the union bound, the probability that any of the $d$ ratios exceeds $2\mu w$ in "
            r"size is at most $1/\sqrt{d}$."
        )
        general = r"\mathbb{E} \exp\left( (W/K)^{1/\gamma} \right) \le M"
        if isinstance(bound, TruncationBound):
            specific = (
                rf"\gamma = {bound.gamma}, \quad K = {as_tex(bound.scale)}, \quad "
                rf"\log M = {as_tex(bound.log_moment)}"
            )
    return Step(
        title="For a rate, bound the largest ratio",
        text=text,
        general=general,
        specific=specific,
        uses=("assumption-3", "assumption-4"),
        check=enclosed(bound, "The bound was found in interval arithmetic, tails included."),
    )


def _excess(study: Study, bound: TruncationBound | NotReached, cells: Sequence[tuple[int, int]]) -> Step:
    added = "C + Bk" if _is_bounded(bound) else r"1 + C + Bk\,(1.5 \log d + \log M)^{\gamma}"
    together = "Together," if _is_bounded(bound) else r"With the $1/\sqrt{d}$ for a larger ratio,"
    return Step(
        title="Add up the errors",
        text=(
            r"If no ratio exceeds $2\mu w$ in size, then $D \le 4k\mu w$, and an attack can succeed only if "
            r"$yS \le 4k\mu w$. By Theorem 2's rate, the probability of that is within $C/\sqrt{d}$ of its "
            r"value under $\mathcal{N}(2c^2I,\ 4c^2I)$. This law has the mass $Q(c\sqrt{I})$ below 0, and a "
            r"density of at most $1/(2c\sqrt{2\pi I})$ between 0 and $4k\mu w$. "
        )
        + together,
        general=rf"L(k) \le Q(c\sqrt{{I}}) + \frac{{{added}}}{{\sqrt{{d}}}}, \qquad "
        r"B = \frac{2K}{\sqrt{2\pi I}}",
        specific=f"B = {as_tex(bound.slope)}" if isinstance(bound, TruncationBound) else None,
        uses=("theorem-2",),
        check=held(
            "The steps above, and the proposition of Theorem 2.",
            truncation_sides(study, bound, cells),
            "the computed error against its bound",
        ),
    )


def _error(setting: Setting, errors: Mapping[Rational, Mapping[int, Value]]) -> Step:
    series = {f"the error at $k = d^{{{exponent}}}$": values for exponent, values in errors.items()}
    return Step(
        title="The error reaches its limit",
        role="check",
        text="The error under the worst attack is computed along the ladder.",
        specific=None if isinstance(setting.limit, Missing) else rf"Q(c\sqrt{{I}}) = {cell(setting.limit)}",
        uses=("theorem-2",),
        check=limit_check(series, setting.limit, setting),
    )
