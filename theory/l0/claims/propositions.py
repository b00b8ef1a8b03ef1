"""The bounds of `explicit_bounds` as a paper would state them, and the computed errors held to them.

The floating-point laws know nothing of these constants, so a wrong constant can show as an error on the
wrong side of its bound. That is a spot check: it can withdraw a proof, and never adds to one.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from flint import arb, ctx

from numerics.l0 import laws
from numerics.noise import Noise
from reports.prose import PROPOSITION
from reports.record import Check, Step
from theory.claims.numbers import as_tex, cell, short
from theory.claims.verdicts import Proof, SpotCheck, cited
from theory.kernel.absence import Missing, NotReached
from theory.kernel.enclosure import Enclosure
from theory.l0.explicit_bounds import PRECISION, ConverseBound, NormalBound, TruncationBound, converse_bound
from theory.l0.ladder import TOP
from theory.l0.setting import Setting
from theory.l0.study import Study
from theory.typeset import plain, tex

FINEST = 1e-6
"""No floating-point error is held closer than this to a limit. The bounds go down to 1e-50."""

Sides = list[tuple[Any, Any]]


@dataclass(frozen=True)
class Wording:
    """One bound with this noise's numbers: for the lesson, for the claim's reason, and as its witness."""

    statement: str
    sentence: str
    witness: dict[str, str]


@dataclass(frozen=True)
class Proposition:
    """A proof, and what it shows for this noise or why it falls short. `credit` says whose each part is."""

    steps: tuple[Step, ...]
    wording: Wording | NotReached
    credit: str


def normal_wording(study: Study, bound: NormalBound | NotReached) -> Wording | NotReached:
    if isinstance(bound, NotReached):
        return bound
    return Wording(
        rf"For every $d \ge {as_tex(bound.d0)}$, "
        rf"$|L^*(0) - Q(c\sqrt{{I}})| \le {as_tex(bound.constant)}/\sqrt{{d}}$.",
        f"For d ≥ {bound.d0} the Bayes error is within {bound.constant}/√d of Q(c√I){_limit(study)}.",
        {"C": bound.constant, "d0": bound.d0},
    )


def truncation_wording(study: Study, bound: TruncationBound | NotReached) -> Wording | NotReached:
    if isinstance(bound, NotReached):
        return bound
    normal = bound.normal
    witness = {"C": normal.constant, "d0": normal.d0, "B": bound.slope, "gamma": str(bound.gamma)}
    text, typeset = (
        f"{normal.constant} + {bound.slope} k",
        rf"{as_tex(normal.constant)} + {as_tex(bound.slope)}\,k",
    )
    if bound.gamma > 0:
        witness["log M"] = bound.log_moment
        power = "" if bound.gamma == 1 else f"^({plain(bound.gamma)})"
        text = f"1 + {text} (1.5 log d + {bound.log_moment}){power}"
        power = "" if bound.gamma == 1 else f"^{{{bound.gamma}}}"
        typeset = rf"1 + {typeset}\,(1.5 \log d + {as_tex(bound.log_moment)}){power}"
    return Wording(
        rf"For every $d \ge {as_tex(normal.d0)}$ and $k < d/2$, the robust error of the truncated classifier "
        rf"is at most $Q(c\sqrt{{I}}) + ({typeset})/\sqrt{{d}}$.",
        f"For d ≥ {normal.d0} truncation errs by at most ({text})/√d above Q(c√I){_limit(study)}.",
        witness,
    )


def converse_wording(bound: ConverseBound | NotReached) -> Wording | NotReached:
    if isinstance(bound, NotReached):
        return bound
    return Wording(
        rf"With $\kappa = {as_tex(bound.kappa)}$, for every $d$ and $k > \kappa\sqrt{{d}}$, $L^*(k) \ge "
        r"\tfrac12 - \tfrac12 \exp(-3(k - \kappa\sqrt{d})^2/(k + 2\kappa\sqrt{d}))$.",
        f"For k > κ√d with κ = {bound.kappa}, every classifier errs with probability at least "
        "1/2 − exp(−3(k − κ√d)²/(k + 2κ√d))/2.",
        {"kappa": bound.kappa},
    )


def heading(study: Study) -> str:
    """Return the opening of a proposition: the noise and the signal that it is about."""
    numbers = f"this noise and $c = {tex(study.given.c)}$"
    if isinstance(study.fisher, Enclosure) and isinstance(limit := study.given.limit, Enclosure):
        numbers += rf", so that $I$ ≈ {short(study.fisher, 6)} and $Q(c\sqrt{{I}})$ ≈ {cell(limit)}"
    return f"{PROPOSITION} (the rate). Take {numbers}."


def enclosed(bound: object, detail: str) -> Check:
    """Return the evidence of the step that finds a bound's constants."""
    if isinstance(bound, NotReached):
        return Proof(kind="enclosure", passed=None, detail=bound.reason)
    return Proof(kind="enclosure", passed=True, detail=detail)


def held(source: str, sides: Sides, what: str) -> Check:
    """Return the evidence of a cited step, with a spot check if any pair of sides could be computed."""
    known = [pair for pair in sides if not any(isinstance(side, Missing) for side in pair)]
    return cited(source, SpotCheck(known, f"{what}, in {len(known)} comparisons.") if known else None)


def bayes_sides(study: Study, bound: NormalBound | NotReached, rungs: Iterable[int]) -> Sides:
    """Set the computed Bayes error against both ends of its bound, at the file's d and on these rungs."""
    sides: Sides = []
    for setting, d, _ in _places(study, [(d, 0) for d in study.problem.dimensions], [(d, 0) for d in rungs]):
        if isinstance(bound, NormalBound) and bound.covers(setting, d):
            error, (below, above) = _error(setting, d, 0), _band(setting, bound.gap(setting, d))
            sides += [(below, error), (error, above)]
    return sides


def truncation_sides(
    study: Study, bound: TruncationBound | NotReached, rungs: Iterable[tuple[int, int]]
) -> Sides:
    """Set the truncated classifier's computed error against its bound, where that is under 1."""
    if isinstance(bound, NotReached):
        return []
    return [
        (_error(setting, d, k), _band(setting, excess)[1])
        for setting, d, k in _places(study, study.given.cells, rungs)
        if 2 * k < d and bound.normal.covers(setting, d) and (excess := bound.excess(setting, d, k)) < 1
    ]


def budget_sides(study: Study, rungs: Iterable[int]) -> Sides:
    """Set the enclosed d TV against 2 kappa sqrt(d)."""
    places = _places(study, [(d, 0) for d in study.problem.dimensions], [(d, 0) for d in rungs])
    return [
        (setting.total("tv", d), 2 * bound.budget(d))
        for setting, d, _ in places
        if isinstance(bound := converse_bound(setting), ConverseBound)
    ]


def converse_sides(study: Study, rungs: Iterable[int]) -> Sides:
    """Set the lower bound against the clipped error in the file, and the binomial law just past the edge."""
    given, ladder = converse_bound(study.given), converse_bound(study.ladder)
    if isinstance(given, NotReached) or isinstance(ladder, NotReached):
        return []
    sides: Sides = [
        (given.least_error(d, k) - FINEST, study.given.error("clipped", d, k))
        for d, k in study.given.cells
        if k > given.budget(d)
    ]
    for d in rungs:
        k = math.ceil(float(ladder.budget(d) + ladder.budget(d).sqrt()))
        sides.append((ladder.least_error(d, k), study.ladder.coupling_error(d, 2 * k)))
    return sides


def _places(
    study: Study, own: Iterable[tuple[int, int]], rungs: Iterable[tuple[int, int]]
) -> Iterator[tuple[Setting, int, int]]:
    places = [*((study.given, *each) for each in own), *((study.ladder, *each) for each in rungs)]
    return iter(dict.fromkeys(places))


def _band(setting: Setting, width: arb) -> tuple[arb | Missing, arb | Missing]:
    if isinstance(limit := setting.limit, Missing):
        return limit, limit
    with ctx.workprec(PRECISION):
        return limit.ball - width.max(arb(FINEST)), limit.ball + width.max(arb(FINEST))


def _error(setting: Setting, d: int, k: int) -> object:
    """Return the computed error. At the top rung a NaN is kept, since it is a fault and not a limit."""
    error = setting.error("truncated", d, k)
    is_nan = isinstance(error, Missing) and d == TOP and setting.numeric(_is_nan, d, k) is True
    return math.nan if is_nan else error


def _is_nan(noise: Noise, c: float, d: int, k: int) -> bool:
    return math.isnan(laws.robust_error(noise, c, d, k, "truncated").upper)


def _limit(study: Study) -> str:
    limit = study.given.limit
    return f" ≈ {cell(limit)}" if isinstance(limit, Enclosure) and limit.lower > 0 else ""
