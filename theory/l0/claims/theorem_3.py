"""Theorem 3: below d^(1/2) the truncated classifier is as good as if there were no adversary.

Setting: Theorem 2's, with k < d^(1/2 - epsilon) readings rewritten, under Assumptions 1 to 4.
Method:  no attack moves the truncated sum by more than 2k times the largest clean ratio, which tends to 0.
Claim:   the robust error of the truncated classifier exceeds Q(c sqrt(I)) by O(k (log d)^gamma / sqrt(d)).
Check:   that error along the ladder at k = d^(1/4) and d^(2/5), against its limit and its bound; and the
         real attack on the real classifier.

For instance, with k = 1 the truncated sum of the ratios 1, 2, 3, 4 and 100 is 9.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from sympy import Rational

from numerics.l0 import classifiers
from reports.record import Check, Lesson, Step
from theory.claims.findings import Finding
from theory.claims.numbers import as_tex, cell
from theory.claims.verdicts import Simulated, SpotCheck, cited
from theory.kernel.absence import Missing, NotReached
from theory.l0.claims.conclusions import conclude
from theory.l0.claims.propositions import Proposition, enclosed, held, truncation_sides, truncation_wording
from theory.l0.exhibits.error_figures import error_against_dimension
from theory.l0.exhibits.lesson_tables import ladder_table
from theory.l0.exhibits.ratio_figures import sorted_ratios
from theory.l0.explicit_bounds import TruncationBound, truncation_bound
from theory.l0.ladder import LADDER, SMALL_EXPONENTS, TOP, power_budget
from theory.l0.limit_rule import Value, limit_check, simulation_steps
from theory.l0.setting import Setting
from theory.l0.study import Study


def check(study: Study) -> Finding:
    setting = study.ladder
    errors = {
        exponent: {d: setting.error("truncated", d, power_budget(d, exponent)) for d in LADDER}
        for exponent in SMALL_EXPONENTS
    }
    cells = [(d, power_budget(d, exponent)) for exponent in SMALL_EXPONENTS for d in LADDER]
    steps = (*_replay(setting), _error(setting, errors), *simulation_steps(setting, cells))
    tops = {f"error at 1e100, k = d^({exponent})": cell(errors[exponent][TOP], 9) for exponent in errors}
    found = "At d = 1e100 the truncated classifier errs with probability " + " and ".join(
        f"{cell(errors[exponent][TOP])} for k = d^({exponent})" for exponent in errors
    )
    found += "." if isinstance(setting.limit, Missing) else f"; the limit is {cell(setting.limit)}."
    figures = (*sorted_ratios(setting), *error_against_dimension(setting, errors))
    table = ladder_table(
        "The truncated classifier under the worst attack, by the finite-$d$ law.",
        {f"$k = d^{{{exponent}}}$": values for exponent, values in errors.items()}
        | {"limit": dict.fromkeys(LADDER, setting.limit)},
    )
    lesson = Lesson(
        claim="theorem-3",
        title="Truncation neutralises a small adversary",
        statement=(
            r"Let $\mathrm{TSum}_k$ add up a vector without its $k$ largest and $k$ smallest entries. The "
            r"truncated classifier answers with the sign of $\mathrm{TSum}_k$ of the log-likelihood ratios. "
            r"Under Assumptions 1 to 4, if an adversary rewrites $k < d^{1/2 - \varepsilon}$ readings, its "
            r"error still tends to $Q(c\sqrt{I})$."
        ),
        idea=(
            "A plain sum is ruined by one forged reading. After truncation a forged value is either dropped "
            "or lies between two honest ones, so it can do no more harm than an extreme honest reading. "
            r"Those are of size about $1/\sqrt{d}$, and fewer than $\sqrt{d}$ of them add up to nothing."
        ),
        steps=steps,
        evidence=(table,),
        failure=(
            r"For $\psi = \sin(z^2) - 3\log(1 + z^2)$ only Assumption 4 fails: the largest score grows like "
            r"$d^{1/5}$, so the bound does not vanish. For $k = d^{\alpha}$ with $3/8 < \alpha < 1/2$ the "
            r"$2k$ largest ratios outweigh the signal, and the conclusion is false."
        ),
    )
    witness = {"limit": cell(setting.limit, 9)} | tops
    holds = "Below √d, truncation reaches the same limit."
    bound = truncation_bound(study)
    proposition = Proposition(
        (_worst_attack(), _attack_is_bounded(setting), _largest_ratio(bound), _excess(study, bound, cells)),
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
    return () if replay.passed is None else (Step(title="Check: the attack works", text=text, check=replay),)


def _worst_attack() -> Step:
    return Step(
        title="Find the worst attack",
        text=(
            r"Sort the clean ratios, $u_{(1)} \le \dots \le u_{(d)}$. After $k$ changes the $i$-th smallest "
            r"is still at least $u_{(i-k)}$, so the truncated sum is at least the sum of the $d - 2k$ "
            r"smallest. Against the label $+1$ the adversary attains this by overwriting the $k$ readings of "
            r"largest ratio with copies of the one of smallest ratio. Against $-1$ it does the opposite."
        ),
        general=r"\min_{\|u' - u\|_0 \le k} \mathrm{TSum}_k(u') = u_{(1)} + \dots + u_{(d-2k)}",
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
        text="So an attack costs the clean sum $S$ no more than its $2k$ most extreme terms.",
        general=r"\left| \mathrm{TSum}_k(u') - S \right| \le 2k \max_i |u_i|",
        check=cited("The previous step.", spot_check),
    )


def _largest_ratio(bound: TruncationBound | NotReached) -> Step:
    text = (
        r"As in Theorem 2, a ratio is $\delta = 2c/\sqrt{d}$ times an average of the score $s$ over a "
        r"window. So it is at most $\delta W$ in size, where $W$ is the largest $|s(Z + h)|$ for "
        r"$|h| \le \delta_0$. The paper bounds it by Assumptions 3 and 4. "
    )
    specific = None
    if isinstance(bound, TruncationBound) and bound.gamma == 0:
        text += r"Here the score is bounded: $W$ exceeds $t = K$ with probability $p = 0$."
        general, specific = r"\sup_z |s(z)| \le K", f"K = {as_tex(bound.scale)}"
    else:
        text += (
            r"Here, find constants as below. By Markov's inequality, $W$ exceeds $t = K (1.5 \log d + "
            r"\log M)^{\gamma}$ with probability at most $p = d^{-3/2}$."
        )
        general = r"\mathbb{E} \exp\left( (W/K)^{1/\gamma} \right) \le M"
        if isinstance(bound, TruncationBound):
            specific = (
                rf"\gamma = {bound.gamma}, \quad K = {as_tex(bound.scale)}, \quad "
                rf"\log M = {as_tex(bound.log_moment)}"
            )
    return Step(
        title="Bound the largest ratio",
        text=text,
        general=general,
        specific=specific,
        uses=("assumption-3", "assumption-4"),
        check=enclosed(bound, "The bound was found in interval arithmetic, tails included."),
    )


def _excess(study: Study, bound: TruncationBound | NotReached, cells: Sequence[tuple[int, int]]) -> Step:
    return Step(
        title="Fall back on Theorem 2",
        text=(
            r"Except with probability $dp$, no ratio exceeds $\delta t$ in size, and an error under the "
            r"label $y$ then needs $yS \le 2k\delta t$, ties included. The law of $yS$ is within "
            r"$C/\sqrt{d}$ of $N(2c^2I, 4c^2I)$, whose density is at most $1/(2c\sqrt{2\pi I})$. For "
            r"$k < d^{1/2 - \varepsilon}$ all that is added to the limit tends to 0, though slowly."
        ),
        general=r"L(\text{truncated}, k) \le Q(c\sqrt{I}) + \frac{C}{\sqrt{d}} + dp + "
        r"\frac{Bkt}{K\sqrt{d}}, \qquad B = \frac{2K}{\sqrt{2\pi I}}",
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
        title="Check: the error reaches its limit",
        text="The error under the worst attack is followed up the ladder, by the finite-$d$ law.",
        specific=None if isinstance(setting.limit, Missing) else rf"Q(c\sqrt{{I}}) = {cell(setting.limit)}",
        uses=("theorem-2",),
        check=limit_check(series, setting.limit, setting),
    )
