"""The claims `rate-noninteractive` and `rate-interactive`: the slides' two procedures attain their rates.

`theory.private.rates` derives a rate. Here the procedure is simulated on a ladder of distances, to measure
the exponent in n, and on uniform distributions of growing size, to measure the power of d. Either way this is
the rate of one procedure at its least favourable alternative: no simulation shows that another could not do
better.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from sympy import Dummy

from numerics.private.fit import ladders
from numerics.private.fit.ladders import Rung, slope
from reports.prose import literal
from reports.record import Block, Check, Claim, Figure, FigureRef, Lesson, Paragraph, Step, Verdict
from theory.claims.findings import Finding
from theory.claims.verdicts import Simulated, judge, shortfall
from theory.kernel.absence import Missing
from theory.private.fit import exercises
from theory.private.fit.claims.rate_derivation import LADDER, derivation_steps, terms
from theory.private.fit.evidence import strict
from theory.private.fit.exhibits import figures, tables
from theory.private.fit.study import LADDER_METHODS, Study, separations
from theory.private.rates.derivation import NU, Cost, Rate, cell_power, cost
from theory.private.rates.rate_notation import NAMES, rate_tex, scale
from theory.private.rates.supports import effective_support
from theory.typeset import plain, tex

TOLERANCE_IN_N = 0.03
"""Or a fifth of the exponent, if that is less. It is below 1/3 - 2/7, the two settings' gap for 1/j^2."""
TOLERANCE_IN_D = 0.07
"""It was found to cover the slope's bias on a finite ladder, and is far below the settings' gap of 1/4."""
NOT_OPTIMALITY = (
    "This is the rate of one procedure. Whether it is minimax optimal, so that no other test does better, "
    "is not checked."
)

_IDEAS = {
    "noninteractive": "Every user must answer for every cell, as nobody knows yet where $p$ differs from "
    "$p_0$, and each cell brings its own noise. So a larger $B$ costs more, while a smaller one "
    "leaves more mass in the tail cell, where a change can hide. The proof bounds each of the two, "
    "and picks the $B$ at which they are equal.",
    "interactive": "The first round shows roughly where $p$ differs from $p_0$, and the second spends "
    "all its privacy on that one question. More cells then add no noise; in $L_1$ they only spread "
    "the change thinner. The proof weighs that cost of a larger $B$ against the mass that a "
    "smaller one leaves in the tail cell, where a change can hide.",
}
_FAILURES = {
    "noninteractive": r"For $p_0(j)$ proportional to $1/(j \log^2 j)$, the mass outside $R$ cells falls like "
    r"$1/\log R$. No affordable number of cells leaves out less than about $1/\log n$, so the separation "
    "falls more slowly than every power of $n$.",
    "interactive": r"The rate needs $\alpha \le 1$. As $\alpha$ grows, $(n\alpha^2)^{-1/2}$ tends to 0, but "
    "a fair coin cannot be told from one with a bias much below $n^{-1/2}$ even with no privacy at all.",
}


@dataclass(frozen=True)
class _Measured:
    """One simulated step of the lesson, with what it adds to the evidence and to the witness."""

    step: Step
    witness: dict[str, str]
    blocks: tuple[Block, ...] = ()
    figures: tuple[Figure, ...] = ()


def check(study: Study, setting: str) -> Finding:
    problem = study.problem
    derivation, nu = study.derivation, scale(problem.p0, setting)
    rate = derivation.rate(setting, problem.norm)
    stated = isinstance(cost(setting, problem.norm, derivation.smoothness), Cost)
    simulated = stated and problem.trials > 0 and not study.symbolic
    measured = [_in_n(study, setting, rate), _in_d(study, setting)] if simulated else []
    steps = (*derivation_steps(problem, setting), *(part.step for part in measured))
    verdict = judge(steps, hypotheses=stated)
    witness = {key: value for part in measured for key, value in part.witness.items()}
    if isinstance(rate, Missing):
        reason, bound, caveat = rate.reason, "a function of $n$ that was not derived here", ""
    else:
        formula = plain(rate.formula.xreplace({NU: nu}))
        shown_rate = plain(rate.formula.xreplace({NU: Dummy("(nα²)")})).replace("((nα²))", "(nα²)")
        reason = _reason(shown_rate, rate, verdict, steps, witness)
        bound = rf"a constant times ${rate_tex(rate, tex(nu))}$, where ${tex(nu)} = n\alpha^2$"
        bound += " and $d$ is the number of cells" * bool(rate.size_power)
        caveat = f" {literal(rate.caveat)}" * bool(rate.caveat)
        witness = {"rate": formula, "exponent": plain(rate.exponent), **witness}
    lesson = Lesson(
        claim=f"rate-{setting}",
        title=f"The {NAMES[setting]} rate",
        statement=r"Let $\alpha \le 1$. With $n$ users and the best choice of cells, the "
        f"{NAMES[setting]} test `{LADDER_METHODS[setting]}` has a separation in $L_{problem.norm}$ of "
        f"at most {bound}.{caveat} {NOT_OPTIMALITY}",
        idea=_IDEAS[setting],
        steps=steps,
        evidence=tuple(block for part in measured for block in part.blocks) or (_NOT_SIMULATED,),
        failure=_FAILURES[setting],
        terms=terms(problem, setting),
        exercises=exercises.on_a_rate(study, setting),
    )
    claim = Claim(id=f"rate-{setting}", verdict=verdict, reason=reason, witness=witness)
    return Finding(claim, lesson, tuple(figure for part in measured for figure in part.figures))


def _reason(
    written: str, rate: Rate, verdict: Verdict, steps: Sequence[Step], witness: dict[str, str]
) -> str:
    if verdict == "contradicted":
        return f"The numbers contradict {written}. {shortfall(steps)}"
    if verdict == "undecided":
        return f"{written} is derived, but the numbers within reach do not settle on it. {shortfall(steps)}"
    found = "It is derived, and not simulated."
    if witness:
        in_n, in_d = witness["exponent in n"], witness["power of d"]
        early = abs(float(in_n) - float(rate.exponent)) > TOLERANCE_IN_N
        why = " (not yet the limit, but what p₀ predicts at these n)" * early
        found = f"Simulation gives n^-{in_n}{why}, and for uniform distributions d^{in_d} in L1."
    caution = "It is the procedure's rate; optimality is not checked."
    return " ".join(filter(None, (f"The separation is {written}.", rate.caveat, found, caution)))


def _in_n(study: Study, setting: str, rate: Rate | Missing) -> _Measured:
    title = "The exponent in n, by simulation"
    text = (
        "For a ladder of distances, the cells are chosen anew and the test is simulated at its least "
        r"favourable alternative, with $\alpha = 1$, to find the users that give power 0.8 at level 0.05."
    )
    rungs = study.distance_ladder(setting, float(rate.exponent if isinstance(rate, Rate) else 0) or 1 / 4)
    if isinstance(rungs, Missing):
        check: Check = Simulated(passed=None, detail=f"Not run. {rungs.reason}")
        return _Measured(Step(title=title, role="check", text=text, check=check), {})
    users, distances = [rung.users for rung in rungs], [rung.plan.goal.delta for rung in rungs]
    exponent = -slope(users, distances)
    passed, detail = None, "There is no derived exponent to compare it with."
    if isinstance(rate, Rate):
        passed, detail = _compare(study, setting, rate, users, exponent)
    check = _with_brackets(rungs, passed, f"The distance falls with the exponent {exponent:.3f}. {detail}")
    figure = figures.separation_in_n(study, setting, rate, users, distances)
    table = tables.ladder(rungs, "The ladder of distances.")
    step = Step(title=title, role="check", text=text, uses=("level", "power"), check=check)
    return _Measured(
        step, {"exponent in n": f"{exponent:.3f}"}, (table, FigureRef(figure=figure.id)), (figure,)
    )


def _compare(
    study: Study, setting: str, rate: Rate, users: Sequence[float], measured: float
) -> tuple[bool | None, str]:
    """Compare with the formula or, before p0 reaches its tail, with the balance that it stands for."""
    near, far = (_formula_exponent(rate, ladder) for ladder in (users, LADDER))
    tolerance = min(TOLERANCE_IN_N, abs(near) / 5)
    detail = f"Over the same users the formula, logarithms included, has {near:.3f}"
    if abs(measured - near) <= tolerance:
        return True, f"{detail}. They must agree within {tolerance:.2g}."
    here, limit = (_balance_exponent(study, setting, ladder) for ladder in (users, LADDER))
    if here is None or limit is None:
        return None, f"{detail}. The ladder may end before $p_0$ reaches its tail."
    detail += f", and the effective support, computed from the masses of $p_0$, gives {here:.3f}"
    if not abs(measured - here) <= tolerance:
        return None, f"{detail}. Neither is within {tolerance:.2g}: the ladder is too short to tell."
    detail += f". Near $n = 10^{{110}}$ that becomes {limit:.3f}, and the formula's {far:.3f}."
    if abs(limit - far) <= tolerance:
        return True, detail
    # The rate is an upper bound, so only a slower decay that has settled speaks against it.
    return (False if limit < far and abs(limit - here) <= tolerance else None), detail


def _formula_exponent(rate: Rate, users: Sequence[float]) -> float:
    return float(rate.exponent) - float(rate.log_power) * slope(users, [math.log(n) for n in users])


def _balance_exponent(study: Study, setting: str, users: Sequence[float]) -> float | None:
    problem = study.problem
    price = cost(setting, problem.norm, study.derivation.smoothness)
    supports = [effective_support(problem.p0, setting, problem.norm, n, problem.smoothness) for n in users]
    sizes = [float(size) for size in supports if not isinstance(size, Missing)]
    if isinstance(price, Missing) or len(sizes) < len(users):
        return None
    return float(price.Q) - float(price.P) * slope(users, sizes)


def _in_d(study: Study, setting: str) -> _Measured:
    rungs, derived = study.size_ladder(setting), cell_power(setting, 1)
    measured = slope(ladders.SIZES, separations(rungs))
    detail = f"The slope is {measured:.3f}, and must be within {TOLERANCE_IN_D} of ${tex(derived)}$."
    figure = figures.separation_in_d(study)
    step = Step(
        title="The power of d, by simulation",
        role="check",
        text=f"The same is done for the uniform distribution on {ladders.SIZES[0]} to {ladders.SIZES[-1]} "
        "cells, in $L_1$. With the cells fixed the distance falls like $n^{-1/2}$, which carries each rung "
        "to one $n$.",
        general=rf"\delta \asymp d^{{{plain(derived)}}}/\sqrt{{n\alpha^2}}",
        uses=("level", "power"),
        check=_with_brackets(rungs, abs(measured - float(derived)) <= TOLERANCE_IN_D, detail),
    )
    blocks = (
        tables.ladder(rungs, "The ladder of uniform distributions."),
        FigureRef(figure=figure.id),
    )
    return _Measured(step, {"power of d": f"{measured:.3f}"}, blocks, (figure,))


_NOT_SIMULATED = Paragraph(
    text="No test was simulated, which takes `trials` and a number for each parameter. The "
    "claim rests on the derivation alone, and is confirmed if each of its steps passes."
)


def _with_brackets(rungs: Sequence[Rung], passed: bool | None, detail: str) -> Check:
    # Two ladders of at most five rungs, each with two intervals, get half the chance of a false alarm.
    if not all(rung.brackets(strict(40)) for rung in rungs):
        passed = False
        detail += " On one rung the target power is not between the two simulated ones."
    return Simulated(passed=passed, detail=detail)
