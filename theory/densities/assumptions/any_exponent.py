"""Decide Assumptions 1-4 for any formula.

On a compact part of a cell psi is analytic, so every derivative is bounded and nothing can fail. What is left
is finitely many ends: the two tails, and the sides of the breakpoints. Each assumption is a list of facts
about those ends, and holds exactly when they all do.

For psi = -|z|^3 the tails pass every test. At 0 the third derivative jumps, which refutes Assumption 1. It is
bounded there all the same, so Assumptions 2 and 3 hold, and so does Assumption 4, with gamma = 2/3.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

from sympy import Abs, Dummy, Expr, Integer, Piecewise, Rational, oo

from theory.densities.analysis.breakpoints import Breakpoint, Singularity
from theory.densities.analysis.ends import End, Growth
from theory.densities.analysis.growth import integrable
from theory.densities.analysis.parameter_signs import compare
from theory.densities.assumptions.rulings import (
    DERIVATIVES,
    WINDOWS,
    Fact,
    Regularity,
    Ruling,
    Topic,
    window_term,
)
from theory.densities.assumptions.shape import Shape, is_dominated, tail_name
from theory.distributions import Density, z
from theory.kernel.signs import Unknown

SOME_CONSTANT = Dummy("K", positive=True)
NEARBY = Integer(7)
"""Just over 2 pi, so that a whole period of a sine is examined on each side of the origin."""
ABOVE_GAMMA = Rational(11, 10)
"""Where every exponent above the least works, the witness is this round multiple of it."""

_SINGULARITIES = {
    "zero": "q vanishes at z = {{point}}.",
    "pole": "q is unbounded at z = {{point}}.",
    "jump": "{name} jumps at z = {{point}}.",
    "unbounded": "{name} is unbounded at z = {{point}}.",
    "oscillation": "{name} oscillates without a finite limit at z = {{point}}.",
}


def decide_general(density: Density) -> Regularity:
    """Return what can be proved, or raise `NotADensity`, or `Unknown` if that much cannot be told."""
    try:
        shape = Shape(density)
        shape.require_finite_mass()
    except Unknown as obstacle:
        return _refutations_only(density, obstacle)
    rulings = {"assumption-1": _smoothness(shape)}
    if shape.gap:
        wording = "q vanishes {where}, so log q and its derivatives are not defined on the whole line."
        ill_posed = Ruling(Fact("gap", "whole", "not-applicable", wording, shape.gap.values))
        rulings |= dict.fromkeys((*WINDOWS, "assumption-4"), ill_posed)
    else:
        rulings |= {id: _windows(shape, *WINDOWS[id]) for id in WINDOWS}
        rulings["assumption-4"] = _largest_score(shape)
    return Regularity(rulings, True, {k: shape.has_moment(k) for k in (1, 2)}, shape.has_finite_fisher())


def _refutations_only(density: Density, obstacle: Unknown) -> Regularity:
    """Where psi cannot be followed to infinity, a singularity near the origin may still refute."""
    if density.support != (-oo, oo) or not is_dominated(density):
        raise obstacle
    # That this much of q is positive is also what keeps its integral from being 0.
    near = Shape(Density(density.psi, (-NEARBY, NEARBY)))
    wording = "Not decided: {why}. A simpler form of the formula may decide."
    rest = Fact("unknown tails", "tails", "undecided", wording, {"why": str(obstacle)})
    facts = {
        "assumption-1": _local_smoothness(near),
        **{id: _local_windows(near, order) for id, (order, _) in WINDOWS.items()},
        "assumption-4": [_attempt(_score, end, []) for end in near.inner],
    }
    refuting = {id: [fact for fact in found if fact.verdict == "refuted"] for id, found in facts.items()}
    return Regularity({id: Ruling.weigh([*found, rest], None) for id, found in refuting.items()}, True)


def _smoothness(shape: Shape) -> Ruling:
    facts = ([shape.gap] if shape.gap else []) + _local_smoothness(shape)
    if not facts:
        facts.append(Fact("analytic", "points", "proved", "ψ is real-analytic on the whole line."))
    facts += [_attempt(_tail_integrals, end) for end in shape.tails]
    return Ruling.weigh(facts, Fact.smooth("C³"))


def _local_smoothness(shape: Shape) -> list[Fact]:
    facts = [_attempt(_smooth_across, join) for join in shape.breakpoints]
    return facts + [_singular(kink) if kink else _UNLISTED for kink in shape.unlisted_kinks]


def _smooth_across(join: Breakpoint) -> Fact:
    if join.singularity:
        return _singular(join.singularity)
    wording = "At z = {point}, ψ and its first three derivatives have the same limits from both sides."
    return Fact("smooth join", "points", "proved", wording, {"point": join.point})


def _tail_integrals(end: End) -> Fact:
    if not end.has_expectation(end.derivative(1), 2):
        wording = "The Fisher information is infinite: the integral of ψ′² q diverges at {point}."
        return _refuted("infinite information", wording, end.point, 1)
    if not end.has_expectation(end.derivative(2)):
        raise Unknown("q″ is not absolutely integrable, and the paper does not say if its integral must be")
    first, second = (end.envelope(end.derivative(k)).at(Abs(z)) for k in (1, 2))
    wording = (
        f"As z → {tail_name(end)}, ψ′ = O({{first}}), ψ″ = O({{second}}) and q = O({{mass}}), "
        "so ψ′² q and ψ″ q are integrable."
    )
    values = {"first": first, "second": second, "mass": _mass(end)}
    return Fact("integrable tail", "tails", "proved", wording, values)


def _windows(shape: Shape, order: int, power: int) -> Ruling:
    facts = _local_windows(shape, order)
    if not facts:
        wording = f"{DERIVATIVES[order]} is continuous on the whole line."
        facts.append(Fact("continuous", "points", "proved", wording))
    tails = [_attempt(_tail_window, end, order, power) for end in shape.tails]
    if any(fact.verdict != "proved" for fact in tails):
        return Ruling.weigh(facts + tails, None)
    left, right = (fact.values["envelope"] for fact in tails)
    both = all("mirrored window" in fact.values for fact in tails)
    values = {
        "zeta": Integer(1),
        "dominating": SOME_CONSTANT * (left if left == right else Piecewise((right, z > 0), (left, True))),
        "expectation": "finite",
        "mirrored window": "proved" if both else "undecided",
    }
    wording = (
        f"With ζ = 1 the supremum of {window_term(order, power)} over an interval is locally "
        "bounded, and in the tails at most {dominating}, which has a finite expectation. "
        + ("The same holds to the left of Z." if both else "The interval to the left of Z is not decided.")
    )
    return Ruling.weigh(facts + tails, Fact("envelope", "whole", "proved", wording, values))


def _local_windows(shape: Shape, order: int) -> list[Fact]:
    facts = [_attempt(_local_window, join, order) for join in shape.breakpoints]
    return facts + [
        _point_mass(kink, order) if kink and kink.order < order else _UNLISTED
        for kink in shape.unlisted_kinks
    ]


def _local_window(join: Breakpoint, order: int) -> Fact:
    """A window that starts just left of a point holds both its sides, and does so with positive chance."""
    name = DERIVATIVES[order]
    if not all(end.is_bounded(end.derivative(order)) for end in join.sides):
        wording = (
            "is unbounded at z = {point}, so its supremum over an interval is infinite with positive chance."
        )
        return _refuted("infinite supremum", f"{name} {wording}", join.point, order)
    if join.singularity and join.singularity.order < order:
        return _point_mass(join.singularity, order)
    wording = f"{name} is bounded near z = {{point}}."
    if join.singularity and join.singularity.order == order:
        wording += " It does not exist there, so the supremum is the essential one."
    return Fact("bounded", "points", "proved", wording, {"point": join.point, "derivative": Integer(order)})


def _tail_window(end: End, order: int, power: int) -> Fact:
    """The window [Z, Z + 1] reaches outwards in the right tail, and its mirror image in the left."""
    name, most = window_term(order, power), end.mass[1]
    inward = end.envelope(end.derivative(order)) ** power
    outward = end.window_envelope(inward)
    both = integrable(outward * most)
    if both or (end.point == -oo and integrable(inward * most)):
        values = {"envelope": (outward if both else inward).at(Abs(z)), "mass": _mass(end)}
        wording = f"As z → {tail_name(end)}, the supremum of {name} is O({{envelope}}) and q = O({{mass}})."
        mirrored = {"mirrored window": "proved"} if both else {}
        return Fact("tail envelope", "tails", "proved", wording, values | mirrored)
    if end.has_expectation(end.derivative(order), power):
        raise Unknown(f"{name} has a finite expectation, but the envelope of its supremum has not")
    wording = (
        f"{name} has an infinite expectation, let alone its supremum: the integral diverges at {{point}}."
    )
    return _refuted("infinite expectation", wording, end.point, order)


def _largest_score(shape: Shape) -> Ruling:
    growths: list[Growth] = []
    facts = [_attempt(_continuity, join) for join in shape.breakpoints]
    if not facts:
        wording = "The score is bounded on every bounded interval."
        facts.append(Fact("locally bounded", "points", "proved", wording))
    facts += [_attempt(_score, end, growths) for end in (*shape.inner, *shape.tails)]
    return Ruling.weigh(facts, _constants(reduce(Growth.faster, growths)) if growths else None)


def _continuity(join: Breakpoint) -> Fact:
    left, right = (end.limit(end.derivative(0)) for end in join.sides)
    if left is not None and right is not None and compare(left, right):
        return _point_mass(Singularity(join.point, 0, "jump"), 1)
    return Fact("no jump", "points", "proved", "ψ has no jump at z = {point}.", {"point": join.point})


def _score(end: End, growths: list[Growth]) -> Fact:
    """Return the fact about one end, and add its growth to the list if it is a power."""
    growth = end.score_growth()
    if growth is None:
        wording = "The score outgrows every power of −log(mass beyond z) as z → {point}."
        return _refuted("fast score", wording, end.point, 1)
    growths.append(growth)
    side = "Right" if end.side > 0 else "Left"
    place = f"As z → {tail_name(end)}" if end.is_tail else f"{side} of z = {{point}}"
    topic, values = _topic(end.point), {"point": end.point}
    if growth.gamma == 0 and growth.constant == 0:
        return Fact("bounded score", topic, "proved", f"{place}, the score is bounded.", values)
    size = "smaller than every power of T" if growth.gamma == 0 else "at most T^({gamma} + o(1))"
    if growth.gamma != 0 and growth.constant != oo:
        size = "at most ({constant} + o(1)) T^({gamma})"
    wording = f"{place}, the score is {size}, where exp(−T) is the mass beyond z."
    values |= {"gamma": growth.gamma, "constant": growth.constant}
    return Fact("growing score", topic, "proved", wording, values)


def _constants(growth: Growth) -> Fact:
    one = Integer(1)
    if growth.gamma == 0:
        score = "bounded" if growth.constant == 0 else "slower than every power of log d"
        wording = "The largest score is {score}, so every γ > 0 and C4 > 0 work, such as γ = 1 and C4 = 1."
        return Fact("any exponent", "whole", "proved", wording, {"gamma": one, "C4": one, "score": score})
    if growth.constant not in (0, oo):
        return Fact.power_law(*growth)
    gamma = growth.gamma * (ABOVE_GAMMA if growth.constant == oo else 1)
    wording = "The largest of d scores stays below C4 (log d)^γ with γ = {gamma} and any C4 > 0, such as 1."
    beyond = " Every γ above {gamma above} works."
    values = {"gamma": gamma, "C4": one, "gamma above": growth.gamma}
    return Fact("any constant", "whole", "proved", wording + beyond, values)


_UNLISTED = Fact(
    "unlisted",
    "points",
    "undecided",
    "The points where an abs, min or max changes branch could not be listed.",
)


def _refuted(kind: str, wording: str, point: Expr, order: int) -> Fact:
    """A refutation names the point, and the order of the derivative that fails there."""
    return Fact(kind, _topic(point), "refuted", wording, {"point": point, "derivative": Integer(order)})


def _singular(singularity: Singularity) -> Fact:
    wording = _SINGULARITIES[singularity.kind].format(name=DERIVATIVES[singularity.order])
    return _refuted(singularity.kind, wording, singularity.point, singularity.order)


def _point_mass(singularity: Singularity, order: int) -> Fact:
    fact = _singular(singularity)
    consequence = f" So {DERIVATIVES[order]} is not a function there, and the assumption has no meaning."
    return replace(fact, verdict="not-applicable", wording=fact.wording + consequence)


def _attempt(establish: Callable[..., Fact], place: End | Breakpoint, *arguments: object) -> Fact:
    """Return the fact about one place, or the fact that it could not be decided."""
    try:
        return establish(place, *arguments)
    except Unknown as obstacle:
        wording = "Not decided near z = {near}: {why}. A simpler form of the formula may decide."
        values = {"near": place.point, "why": str(obstacle)}
        return Fact("unknown", _topic(place.point), "undecided", wording, values)


def _topic(point: Expr) -> Topic:
    return "tails" if point in (oo, -oo) else "points"


def _mass(end: End) -> Expr:
    return end.mass[1].at(Abs(z))
