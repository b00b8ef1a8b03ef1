"""The window k = kappa sqrt(d), about which the paper says nothing.

Setting: Theorem 2's, with a budget of the critical order, under Assumption 1.
Method:  from above, the sum of clipped scores; from below, an attack that leaves only the clipped score.
Claim:   L*(k) tends to Q(c sqrt(E f^2)), where f is the score clipped at levels that kappa fixes, and to 1/2
         from kappa* = c E|score|/2 on.
Check:   the finite-d bracket on L*(k), from Huber's clipped likelihood ratio and from erasure couplings,
         closes on that curve, at kappa below and above kappa*.

The clipped test is Huber's ("A robust version of the probability ratio test", 1965), and the limit has the
form of Rieder's for shrinking neighbourhoods ("A robust asymptotic testing model", 1978); neither was
consulted. Its transfer to a hard budget is derived here, with no claim of novelty.

For normal noise with c = 1, kappa* = 1/sqrt(2 pi) = 0.3989, and the curve climbs from Q(1) = 0.1587 to 1/2.
"""

import math
from collections.abc import Iterator
from fractions import Fraction

from numerics.estimates import Estimate
from numerics.l0 import window
from reports.record import Check, Lesson, Paragraph, Step
from theory.claims.findings import Finding
from theory.claims.numbers import cell, phrase
from theory.claims.terms import term
from theory.claims.verdicts import Computed, cited, every
from theory.kernel.absence import DoesNotExist, Missing
from theory.l0.claims.conclusions import conclude
from theory.l0.exercises.on_theorems import on_the_window
from theory.l0.exhibits.error_figures import window_curve
from theory.l0.exhibits.lesson_tables import brackets_table
from theory.l0.ladder import SHOWN_RUNGS, TOP, TOP_TWO, Bracket
from theory.l0.limit_rule import reaches, spot_checked
from theory.l0.setting import Setting
from theory.l0.study import Study

SHARES = (Fraction(1, 4), Fraction(1, 2), Fraction(3, 4), Fraction(5, 4))
"""The values of kappa/kappa* at which the bracket is followed: three on the curve, and one past its end."""
RUNGS = sorted({*SHOWN_RUNGS, *TOP_TWO})

_CREDIT = (
    "**Whose result this is.** The paper treats only budgets of smaller or larger order than $\\sqrt{d}$. "
    "The clipped test and the attack on it are classical (Huber, 1965), and so is this limit for "
    "neighbourhoods that shrink like $1/\\sqrt{d}$ (Rieder, 1978); we did not consult the originals. The "
    "transfer to a budget that may never be exceeded is derived here, with no claim of novelty."
)

TERMS = (
    term("positive part", "(x)_+", r"We write $(x)_+$ for $\max(x, 0)$."),
    term(
        "clipped score",
        "f; a; b",
        r"The score held between two levels $a < 0 < b$: $f = \min(\max(s, a), b)$. Inside an expectation, "
        "$f$ stands for $f(Z)$.",
    ),
    term("clipped sum", "T", r"$T = \sum_i f(x_i)/\sqrt{d}$."),
    term("forged densities", "r_y", r"$r_y = (1 + y\mu f)\,q$, to which the adversary moves $p_y$."),
    term("changes", "N", "How many readings the adversary needs to rewrite."),
)


def check(study: Study) -> Finding:
    setting, critical = study.ladder, study.ladder.critical_kappa
    brackets: list[Bracket] = []
    remarks: list[Paragraph] = []
    if isinstance(critical, Missing):
        state = "has no κ*, and so no curve" if isinstance(critical, DoesNotExist) else "has an unknown κ*"
        found, half = f"This noise {state}. {critical.reason}", None
    else:
        brackets = [_bracket(setting, float(share) * float(critical)) for share in SHARES]
        half = brackets[SHARES.index(Fraction(1, 2))]
        truncated = setting.numeric(window.truncated_window_error, half.kappa)
        remarks = list(_truncation(truncated, half.limit))
        found = (
            f"At half of κ* = {cell(critical, 4)} the optimal error at d = 1e100 lies in "
            f"[{cell(half.lower[TOP])}, {cell(half.upper[TOP])}]"
        )
        curve = f"; its limit is {cell(half.limit)}, and the truncated classifier's is {cell(truncated, 4)}."
        found += "." if isinstance(half.limit, Missing) else curve
    steps = (
        *_argument(),
        _attained(brackets, half, setting),
        _unbeaten(brackets, half, setting),
        _ordered(brackets),
    )
    lesson = Lesson(
        claim="window",
        title="Between the two regimes: k = κ√d",
        statement=(
            r"Under Assumption 1, let the budget be $k = \kappa\sqrt{d}$. For $0 < \kappa < \kappa^*$, "
            r"choose $a < 0 < b$ with $c\,\mathbb{E}(s - b)_+ = \kappa = c\,\mathbb{E}(a - s)_+$, and let "
            r"$f$ be the score clipped to $[a, b]$. Then the optimal error $L^*(k)$ tends to "
            r"$Q(c\sqrt{\mathbb{E} f^2})$. For $\kappa \ge \kappa^*$ it tends to $1/2$."
        ),
        idea=(
            "Theorem 1 leaves out the window, where the adversary matters but need not win. A reading that "
            "may count for much is a reading worth forging, so a good classifier caps what each one counts "
            "for. The adversary's best reply is to remove the evidence beyond that same cap. The first gives "
            "an upper bound on the optimal error and the second a lower one, and the two meet: it is "
            "Theorem 2 with the clipped score in place of the score."
        ),
        terms=TERMS,
        steps=steps,
        exercises=on_the_window(study),
        evidence=(*brackets_table(brackets), *remarks, Paragraph(text=_CREDIT)),
        failure=(
            r"Uniform noise has no score to clip, and the formula for $\kappa^*$ does not apply. A reading "
            r"either reveals the label or says nothing. On an interval of length 1, about $2c\sqrt{d}$ "
            r"reveal it, and the limit of the optimal error jumps from 0 to 1/2 as $\kappa$ passes $c$."
        ),
    )
    witness = {"critical kappa": cell(critical, 12)}
    holds = "At k = κ√d the upper and lower bounds close on the predicted curve."
    return conclude(study, lesson, window_curve(setting, brackets), holds, found, witness)


def _bracket(setting: Setting, kappa: float) -> Bracket:
    budgets = {d: int(Fraction(kappa) * math.isqrt(d)) for d in RUNGS}
    lower = {d: setting.lower_bound(d, k)[0] for d, k in budgets.items()}
    upper = {d: setting.error("clipped", d, k) for d, k in budgets.items()}
    return Bracket(kappa, setting.numeric(window.window_error, kappa), lower, upper)


def _argument() -> tuple[Step, ...]:
    levels = Step(
        title="The levels exist",
        text=(
            r"Since $\mathbb{E}\,s = 0$, both $c\,\mathbb{E}(s - b)_+$ and $c\,\mathbb{E}(a - s)_+$ equal "
            r"$\kappa^*$ at the level 0. They fall continuously to 0 as the levels move out, and strictly "
            r"until they get there, so each passes $\kappa$ once. Clipping takes as much from one side as "
            r"from the other, so $\mathbb{E} f = 0$. Where $s$ and $f$ differ, $f$ is $b$ or $a$, which "
            "gives the second equation."
        ),
        general=r"c\,\mathbb{E}|s - f| = 2\kappa, \qquad c\,\mathbb{E}[f\,(s - f)] = \kappa\,(b - a)",
        uses=("assumption-1",),
        check=cited("The intermediate value theorem."),
    )
    linear = Step(
        title="A small shift tilts the density by the score",
        text=(
            r"The difference $p_y(x) - q(x)$ is $-y\mu$ times the average of $q'$ between $x$ and "
            r"$x - y\mu$. Now $q' = -sq$ is integrable, and such averages of an integrable function tend to "
            r"it in the mean as $\mu \to 0$. So"
        ),
        general=r"\int \left| p_y - (1 + y\mu s)\,q \right| = o(\mu)",
        uses=("assumption-1",),
        check=cited("The continuity of shifts of an integrable function."),
    )
    upper = Step(
        title="The clipped sum attains the limit",
        text=(
            r"Classify by the sign of $T = \sum_i f(x_i)/\sqrt{d}$. As $f$ is bounded with mean 0, under "
            r"the label $y$ the previous step gives $f(x_i)$ the mean $y\mu\,\mathbb{E}[fs] + o(\mu)$ and "
            r"the variance $\mathbb{E} f^2 + o(1)$. By the central limit theorem for bounded terms, $yT$ "
            r"tends in distribution to $\mathcal{N}(c\,\mathbb{E}[fs],\ \mathbb{E} f^2)$. An attack moves "
            r"$T$ by at most $k(b - a)/\sqrt{d} = \kappa(b - a)$. By the first step this is "
            r"$c\,\mathbb{E}[fs] - c\,\mathbb{E} f^2$, which leaves $c\,\mathbb{E} f^2$ of the mean. So"
        ),
        general=r"\limsup L^*(k) \le Q\left( \frac{c\,\mathbb{E}[fs] - \kappa(b - a)}{\sqrt{\mathbb{E} f^2}} "
        r"\right) = Q\left( c\sqrt{\mathbb{E} f^2} \right)",
        uses=("assumption-1",),
        check=cited("Lindeberg's central limit theorem."),
    )
    attack = Step(
        title="The adversary can clip the score",
        text=(
            r"For small $\mu$, $r_y = (1 + y\mu f)\,q$ is a density, since $f$ is bounded with mean 0. By "
            "the maximal coupling of Theorem 4, the adversary can turn a reading from $p_y$ into one from "
            "$r_y$, and changes it only with the probability below. So the number $N$ of changes is "
            r"binomial, and by Chebyshev's inequality $N/\sqrt{d} \to \kappa$ in probability. That is just "
            r"too many. So let the adversary use the levels of some $\kappa' < \kappa$, and then "
            r"$\mathbb{P}(N > k) \to 0$."
        ),
        general=r"\tfrac12 \int |p_y - r_y| = \tfrac12 \mu\,\mathbb{E}|s - f| + o(\mu) = "
        r"\frac{\kappa + o(1)}{\sqrt{d}}",
        uses=("assumption-1",),
        check=cited("The maximal coupling, and Chebyshev's inequality."),
    )
    lower = Step(
        title="So no classifier does better",
        text=(
            r"Up to $\mathbb{P}(N > k)$, every classifier now errs at least as often as the Bayes rule for "
            "$r_+$ against $r_-$. That rule takes the sign of the sum below. Under $r_y$ a term $f(x_i)$ "
            r"has the mean $y\mu\,\mathbb{E} f^2$, so $yT$ tends in distribution to "
            r"$\mathcal{N}(c\,\mathbb{E} f^2,\ \mathbb{E} f^2)$, and the rule's error tends to "
            r"$Q(c\sqrt{\mathbb{E} f^2})$. Here $f$ has the levels of $\kappa'$. The limit is continuous in "
            r"$\kappa'$, so we may let $\kappa'$ rise to $\kappa$. Last, as $\kappa$ rises to $\kappa^*$ "
            "both levels tend to 0, and the limit to $Q(0) = 1/2$. A larger budget cannot lower the error, "
            "and a constant answer attains 1/2."
        ),
        general=r"\sum_i \log \frac{1 + \mu f(x_i)}{1 - \mu f(x_i)} = 2c\,T + O(d\mu^3) = 2c\,T + o(1)",
        uses=("assumption-1",),
        check=cited("The Bayes rule, and Lindeberg's central limit theorem."),
    )
    return levels, linear, upper, attack, lower


def _attained(brackets: list[Bracket], half: Bracket | None, setting: Setting) -> Step:
    outcomes = [reaches(each.upper, each.limit, setting) for each in brackets]
    return Step(
        title="A computed upper bound reaches the limit",
        role="check",
        text=(
            "It is the robust error of the classifier that adds up the log-likelihood ratios, clipped at "
            r"Huber's levels for that $d$ and $k$. Divided by $2\mu$, those tend to $a$ and $b$."
        ),
        specific=_at_half("L(k)", half),
        uses=("assumption-1",),
        check=_closing(outcomes, [each.upper[TOP] for each in brackets], brackets),
    )


def _unbeaten(brackets: list[Bracket], half: Bracket | None, setting: Setting) -> Step:
    def outcome(bracket: Bracket) -> bool | None:
        top, limit = bracket.lower[TOP], bracket.limit
        # A lower bound that stops short of the curve is weak, not wrong.
        short = isinstance(top, Estimate) and isinstance(limit, Estimate) and top.value < limit.value
        reached = reaches(bracket.lower, limit, setting)
        return None if short and not reached else reached

    return Step(
        title="A computed lower bound reaches it too",
        role="check",
        text=(
            "It erases the evidence beyond the levels, in at most $2k$ readings, and lets the two samples "
            "meet in the middle, as in Theorem 4."
        ),
        specific=_at_half("L^*(k)", half),
        uses=("assumption-1",),
        check=_closing(list(map(outcome, brackets)), [each.lower[TOP] for each in brackets], brackets),
    )


def _at_half(name: str, half: Bracket | None) -> str | None:
    if half and isinstance(half.limit, Estimate):
        return rf"\kappa = \kappa^*/2: \quad {name} \to {half.limit.value:.4f}"
    return None


def _closing(outcomes: list[bool | None], tops: list[Estimate | Missing], brackets: list[Bracket]) -> Check:
    if not brackets:
        return Computed(passed=None, detail="There is no curve to compare with.")
    shares, found = ", ".join(map(str, SHARES)), ", ".join(map(phrase, tops))
    curve = ", ".join(phrase(each.limit) for each in brackets)
    detail = rf"At $d = 10^{{100}}$ and $\kappa/\kappa^*$ = {shares} it is {found}, against {curve}."
    return Computed(passed=every(outcomes), detail=detail)


def _ordered(brackets: list[Bracket]) -> Step:
    pairs = [(each.lower[d], each.upper[d]) for each in brackets for d in RUNGS]
    detail = f"each bracket that could be computed, at {len(RUNGS)} values of $d$."
    return Step(
        title="The bounds are in order",
        role="check",
        text="Both bounds hold at every $d$, not only in the limit, so the lower can never exceed the upper.",
        check=spot_checked("The two checks above.", pairs, detail),
    )


def _truncation(truncated: object, optimal: object) -> Iterator[Paragraph]:
    if isinstance(truncated, Estimate) and isinstance(optimal, Estimate):
        own, best = cell(truncated, 4), cell(optimal, 4)
        errors = rf"At $\kappa^*/2$ its error tends to {own}, and the optimum to {best}."
        if truncated.lower <= optimal.upper + 1e-9:
            yield Paragraph(text=f"**For this noise truncation ties with the optimum.** {errors}")
        elif truncated.lower > optimal.upper:
            reason = "Dropping a reading throws away its sign, which clipping keeps."
            yield Paragraph(text=f"**Truncation is not optimal here.** {errors} {reason}")
