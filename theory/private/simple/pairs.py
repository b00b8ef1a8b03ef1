"""From p0 and p1, in any of their forms, to their `Separation`."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np
from flint import arb, ctx
from sympy import Add, Expr, S, oo

from numerics.estimates import OutOfReach
from theory.densities.assumptions.decide import examine
from theory.densities.integrals.pair import compare
from theory.distributions import Categories, Density, Distribution, MassFunction, j, z
from theory.errors import InputError
from theory.kernel.absence import Missing, NotReached
from theory.kernel.balls import ball
from theory.kernel.enclosure import Enclosure, derived
from theory.kernel.precision import bits_for
from theory.kernel.signs import Unknown, sign
from theory.private.masses import Weight
from theory.private.simple.integer_series import separate_series
from theory.private.simple.separation import Bit, Cells, Intervals, Separation
from theory.typeset import listed

_MOST_EXACT = 500
"""A formula with rational values on cells this near 0 is summed exactly. More would slow a run down."""


def require_distribution(distribution: Distribution, key: str) -> None:
    """Raise `InputError`, at this key, unless the formula describes one distribution."""
    if names := sorted(parameter.name for parameter in distribution.parameters):
        raise InputError(
            f"{key} has a parameter without a value: {', '.join(names)}.",
            "Give it one: the risk of a test is computed for two definite distributions.",
            key=key,
        )
    try:
        if isinstance(distribution, Density):
            examine(distribution)
        elif isinstance(distribution, MassFunction):
            Weight(distribution).require_summable()
    except InputError as error:
        raise type(error)(f"{key}: {error.cause}", error.remedy, key=key) from None
    except OutOfReach:
        pass  # `separate` says why, in the report.


def separate(p0: Distribution, p1: Distribution, digits: int) -> Separation | Missing:
    if same := is_same(p0, p1):
        p1 = p0
    try:
        if isinstance(p0, Density) and isinstance(p1, Density):
            found = _densities(p0, p1, digits)
        elif isinstance(p0, Categories) and isinstance(p1, Categories):
            found = _categories(p0, p1, digits)
        else:
            assert not isinstance(p0, Density) and not isinstance(p1, Density)
            found = _formulas(p0, p1, digits)
    except (OutOfReach, Unknown) as cause:
        return NotReached(f"The two distributions could not be compared: {cause}.")
    if same and isinstance(found, Separation):
        zero = Enclosure.of(arb(0), digits)
        return replace(found, misses=(S.One, S.Zero), tv=S.Zero, hellinger2=zero)
    return found


def is_same(p0: Distribution, p1: Distribution) -> bool:
    """Whether the two formulas differ only by the constant that normalising removes."""
    if isinstance(p0, Density) and isinstance(p1, Density):
        return p0.support == p1.support and (p0.psi == p1.psi or not (p0.psi - p1.psi).has(z, S.NaN))
    if isinstance(p0, MassFunction) and isinstance(p1, MassFunction):
        return p0.support == p1.support and not (p0.weight / p1.weight).has(j)
    return p0 == p1


def _categories(p0: Categories, p1: Categories, digits: int) -> Separation:
    pairs = list(zip(p0.probabilities, p1.probabilities, strict=True))
    bits = [sign(first - second) <= 0 for first, second in pairs]
    bit = _weigh(pairs, bits)
    with ctx.workprec(bits_for(digits)):
        # In this form nothing cancels, however close the two are.
        gaps = (ball(p - q) / (ball(p).sqrt() + ball(q).sqrt()) for p, q in pairs if p != q)
        hellinger2 = Enclosure.of(sum((gap * gap for gap in gaps), arb(0)) / 2, digits)
        log_ratios, differences = np.array([_contrast(*pair) for pair in pairs]).T
    names = [
        f"“{label}”" for label, one, pair in zip(p0.labels, bits, pairs, strict=True) if one and any(pair)
    ]
    first, second = (np.array([float(p) for p in law.probabilities]) for law in (p0, p1))
    size, text = len(pairs), f"the answer is {listed(names, 'or')}"
    cells = Cells(
        np.arange(1.0, size + 1),
        np.ones(size),
        (first, second),
        np.array(bits),
        text,
        log_ratios,
        differences,
        partial(_weigh, pairs),
        p0.labels,
    )
    return Separation(bit.misses, bit.tv, hellinger2, cells)


def _contrast(p: Expr, q: Expr) -> tuple[float, float]:
    """Return log(q/p) and q - p, to the last place however close the two are."""
    difference = ball(q - p)
    if p == 0 or q == 0:
        return (math.nan if p == q else math.inf if p == 0 else -math.inf), float(difference)
    size = (abs(difference) / ball(p).min(ball(q))).log1p()
    return math.copysign(float(size), float(difference)), float(difference)


def _weigh(pairs: list[tuple[Expr, Expr]], bits: Iterable[bool]) -> Bit:
    cells = list(zip(pairs, bits, strict=True))
    return Bit.exact(Add(*(p for (p, _), bit in cells if bit)), Add(*(q for (_, q), bit in cells if not bit)))


def _formulas(p0: Categories | MassFunction, p1: Categories | MassFunction, digits: int) -> Separation:
    """Sum on balls; then, where the masses are few and rational, exactly, so that ties are decided."""
    found = separate_series(p0, p1, digits)
    tables = [_rational_masses(law) for law in (p0, p1)]
    if tables[0] is None or tables[1] is None:
        return found
    cells, region = [*(tables[0] | tables[1])], found.region
    assert isinstance(region, Cells)
    pairs = [(tables[0].get(cell, S.Zero), tables[1].get(cell, S.Zero)) for cell in cells]
    blocks = np.searchsorted(region.positions, np.array(cells, dtype=float), side="right") - 1
    bit = _weigh(pairs, [bool(first <= second) for first, second in pairs])
    region = replace(region, weigh=lambda bits: _weigh(pairs, bits[blocks]))
    return replace(found, misses=bit.misses, tv=bit.tv, region=region)


def _rational_masses(law: Categories | MassFunction) -> dict[int, Expr] | None:
    if isinstance(law, Categories):
        weights = dict(zip(map(int, law.labels), law.probabilities, strict=True))
    else:
        lower, upper = law.support
        if upper == oo or max(abs(lower), abs(upper)) > _MOST_EXACT:
            return None
        weights = {cell: law.weight.xreplace({j: S(cell)}) for cell in range(lower, upper + 1)}
    if not all(weight.is_Rational and weight.q.bit_length() < 4000 for weight in weights.values()):
        return None
    total = Add(*weights.values())
    return {cell: weight / total for cell, weight in weights.items()}


def _densities(p0: Density, p1: Density, digits: int) -> Separation | Missing:
    pair = compare(p0, p1, digits)
    a0, inside, tv = pair.a0, derived(lambda a1: 1 - a1, pair.a1, digits), pair.tv
    if not (isinstance(a0, Enclosure) and isinstance(inside, Enclosure) and isinstance(tv, Enclosure)):
        return next(number for number in (tv, a0, inside) if isinstance(number, Missing))
    return Separation((a0, inside), tv, pair.hellinger2, Intervals((p0, p1), pair.scheffe))
