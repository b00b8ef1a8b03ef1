"""What exact expansions say about the ends of an integral: the tails, and the sides of singular points.

Where interval arithmetic cannot bound a formula, a quadrature falls back on samples. But no sample shows
whether an integral is finite: that of 1e-9/(z log z) is infinite, though its part from 1e20 to 1e1000 is only
4e-9. So each end is first expanded in powers, logarithms and exponentials (see `analysis.ends`), and
compared with the integrals 1/(z^a log^b z ...), whose convergence is known.

Guarantee: an answer of True proves that the integrand is bounded between the ends, and that at each end what
is left of the integral falls like a power of the distance. `Divergent` is raised only on proof. False says
that neither was shown.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import pairwise, product
from typing import Literal, TypeAlias

from sympy import Expr, Rational, S, oo

from numerics.estimates import OutOfReach
from theory.densities.analysis.ends import End
from theory.densities.analysis.growth import X, integrable
from theory.densities.analysis.oscillation import definite_sign
from theory.densities.analysis.parameter_signs import compare
from theory.densities.analysis.pieces import try_analysis
from theory.densities.analysis.smooth_cells import Cell, cells, positive_cells
from theory.densities.integrals.value import Absent
from theory.distributions import Density, z
from theory.kernel.signs import Unknown
from theory.kernel.tail_bounds import Divergent

MARGIN = Rational(1, 100)
"""The least power at which an end must fall. `sampled` allows for a tail 250 times as long as this one."""

Decay: TypeAlias = Literal["fast", "unknown", "divergent"]
Weighted: TypeAlias = tuple[Cell, Expr, int]
"""The integral of |weight|^power exp(psi) over a cell of psi."""


def moment_converges(density: Density, order: int) -> bool:
    """Say whether the ends of E|Z|^order may be sampled. The order 0 is the normaliser."""
    return _converges(_moment, density, order)


def score_converges(density: Density, power: int) -> bool:
    """Say whether the ends of E|psi'|^power may be sampled."""
    return _converges(_score, density, power)


def weight_converges(density: Density, weight: Expr) -> bool:
    """Say whether the ends of E|weight(Z)| may be sampled."""
    return _converges(_weighted, density, weight)


def infinite_sign(density: Density, weight: Expr) -> int | None:
    """Return 1 if E weight(Z) is proved to be +oo, and -1 if -oo: only the part of that sign is infinite."""
    signs = try_analysis(_divergent_signs, density, weight) or set()
    return next(iter(signs)) if len(signs) == 1 else None


def kl_converges(first: Density, second: Density, h: Expr = S.Zero) -> bool:
    """Say whether the ends of KL(first || second(. + h)) may be sampled."""
    return _converges(_log_ratio, first, second, h) and moment_converges(second, 0)


def require_no_jump(density: Density) -> None:
    """Return only if the density is proved continuous on the whole line, however small a jump may be."""
    jumps = try_analysis(_first_jump, density)
    if jumps is None:
        raise OutOfReach(
            "It could not be decided whether the density jumps, and at a jump it would have no score."
        )
    if jumps:
        raise jump_at(*jumps)


def jump_at(point: Expr) -> Absent:
    return Absent(f"The density jumps at z = {float(point):.6g}, where it has no score.")


def _converges(integrand: Callable[..., Iterable[Weighted]], *arguments: object) -> bool:
    decay = try_analysis(_slowest_decay, integrand, *arguments)
    if decay == "divergent":
        raise Divergent
    return decay == "fast"


def _slowest_decay(integrand: Callable[..., Iterable[Weighted]], *arguments: object) -> Decay:
    found = {
        _decay_at(end, weight, power) for cell, weight, power in integrand(*arguments) for end in _ends(cell)
    }
    return "divergent" if "divergent" in found else "unknown" if "unknown" in found else "fast"


def _decay_at(end: End, weight: Expr, power: int) -> Decay:
    try:
        if integrable(end.envelope(weight) ** power * end.mass[1] * X**MARGIN):
            return "fast"
        return "unknown" if end.has_expectation(weight, power) else "divergent"
    except Unknown:
        return "unknown"


@lru_cache(maxsize=64)
def _ends(cell: Cell) -> tuple[End, End]:
    return End(cell.psi, cell.lower, 1), End(cell.psi, cell.upper, -1)


def _moment(density: Density, order: int) -> Iterator[Weighted]:
    return ((cell, z**order, 1) for cell in positive_cells(density))


def _weighted(density: Density, weight: Expr) -> Iterator[Weighted]:
    for cell in positive_cells(density):
        for lower, upper, value in cells(weight, cell.lower, cell.upper):
            if value != 0:
                yield Cell(lower, upper, cell.psi), value, 1


def _divergent_signs(density: Density, weight: Expr) -> set[int | None]:
    """Return the weight's sign at each end that has an infinite share of its mean; None if it oscillates."""
    ends = ((end, value) for cell, value, _ in _weighted(density, weight) for end in _ends(cell))
    return {definite_sign(end.leading(value)[1]) for end, value in ends if not end.has_expectation(value)}


def _score(density: Density, power: int) -> Iterator[Weighted]:
    return ((cell, cell.psi.diff(z), power) for cell in positive_cells(density))


def _log_ratio(first: Density, second: Density, h: Expr) -> Iterator[Weighted]:
    """The negative part of a log-ratio always has a finite mean, so KL is finite exactly if E|ratio| is."""
    for here, there in product(positive_cells(first), positive_cells(second)):
        lower = here.lower if compare(here.lower, there.lower - h) >= 0 else there.lower - h
        upper = here.upper if compare(here.upper, there.upper - h) <= 0 else there.upper - h
        if compare(lower, upper) < 0:
            yield Cell(lower, upper, here.psi), here.psi - there.psi.xreplace({z: z + h}), 1
    yield from _moment(first, 0)


def _first_jump(density: Density) -> list[Expr]:
    """Return the first point, if any, at which psi has no common limit from both sides.

    Off the support psi is -oo.
    """
    ends = [end for cell in positive_cells(density) for end in _ends(cell)]
    joined = {
        end: other
        for left, right in pairwise(ends)
        if left.side < 0 and not compare(left.point, right.point)
        for end, other in ((left, right), (right, left))
    }
    for end in (end for end in ends if not end.is_tail):
        inside, outside = _limit(end), _limit(joined[end]) if end in joined else -oo
        if inside is None or outside is None or compare(inside, outside):
            return [end.point]
    return []


def _limit(end: End) -> Expr | None:
    return end.limit(end.derivative(0))
