"""Tanh-sinh quadrature of several functions at once, with an error estimate that errs on the large side.

mpmath.quad extrapolates its error and measures it absolutely. Here the error of an interval is the whole
change from the previous level, which is about the square root of the true one; an interval whose levels do
not yet agree to six digits is doubted in full. The worst interval is refined, or halved, until the work runs
out.

The rule is Takahasi and Mori's (Double exponential formulas for numerical integration, Publ. RIMS 9, 1974;
not consulted). Its nodes crowd towards the ends, so a singularity there does no harm: asked for 60 bits, it
finds that 1/sqrt(x) has the integral 2 over (0, 1), and estimates an error below 1e-17.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import count, pairwise
from typing import TypeAlias

import mpmath
from mpmath import libmp, mpf

from theory.densities.crosscheck.mpmath_formulas import Raw

Integrand: TypeAlias = Callable[[mpf], Sequence[mpf]]

FIRST_LEVEL, LAST_LEVEL = 2, 6
"""Level k has the step 2^-k. Coarser levels can agree by chance.

After the last an interval is halved, unless one more is likely to settle it.
"""

FARTHEST_NODE = 8
"""The node at t = 8 lies 3e-2034 from its end, where only a tail on the edge of diverging has mass."""

LASTING = 4
"""The node at t = 4 lies 1e-37 from its end."""

EVALUATIONS = 12_000
"""The work for one set of integrals. It was only found to work."""

_MOST_OCTAVES = 2**40
"""An exponent of mpmath's can itself be too large for a float."""


@cache
def _node(t: float, bits: int, infinite: int) -> tuple[mpf, mpf]:
    """Return a node's distance from an end of an interval of unit length, and its weight.

    `infinite` is 1 if the nearer end is infinite, -1 if the farther is, and else 0. A half-line is mapped to
    (0, 1) by x = 1/s - 1. The distance is from its finite end, or else from the nearer one.
    """
    with mpmath.workprec(bits + 32):
        odds, speed = mpmath.exp(mpmath.pi * mpmath.sinh(t)), mpmath.pi * mpmath.cosh(t)
        if infinite:
            return odds**infinite, speed * odds**infinite
        return 1 / (1 + odds), speed * odds / (1 + odds) ** 2


class _Interval:
    """The sums over one interval. If it is infinite, `reach` stands in for its length."""

    def __init__(self, f: Integrand, lower: mpf, upper: mpf, reach: mpf, bits: int) -> None:
        self.f, self.lower, self.upper, self.reach, self.bits = f, lower, upper, reach, bits
        self.level, self.evaluations = 0, 1
        self._length = upper - lower if mpmath.isfinite(upper - lower) else reach
        self._frames = {side: self._frame(side) for side in (-1, 1)}
        self._sums = self._terms(0, 1)
        self._sizes = [abs(term) for term in self._sums]
        self.cut_offs = [mpf(0) for _ in self._sums]
        self._extent = {side: self._explore(side) for side in (-1, 1)}
        self.values = [total * self._length for total in self._sums]
        for _ in range(FIRST_LEVEL):
            self.refine()

    def refine(self) -> None:
        self.level += 1
        step = 2.0**-self.level
        nodes = [(k * step, side) for side, end in self._extent.items() for k in range(1, int(end / step), 2)]
        self._include([self._products(*node) for node in nodes])
        previous, self.values = self.values, [total * step * self._length for total in self._sums]
        self.sizes = [size * step * self._length for size in self._sizes]
        changes = [abs(a - b) for a, b in zip(self.values, previous, strict=True)]
        self.errors = [
            4 * (change if change * 10**6 < size else size + change) + 100 * cut_off
            for change, size, cut_off in zip(changes, self.sizes, self.cut_offs, strict=True)
        ]
        # Refining cannot reduce the error of an integral that diverges.
        self.open_errors = [
            (index, _log2(error))
            for index, (error, cut_off) in enumerate(zip(self.errors, self.cut_offs, strict=True))
            if 200 * cut_off < error < mpmath.inf
        ]

    def is_nearly_settled(self) -> bool:
        """Whether half the digits agree. A level doubles them, and costs less than starting on two halves."""
        return _share(self, list(map(_log2, self.sizes))) < 2.0 ** (-self.bits / 2)

    def halves(self) -> Iterator["_Interval"]:
        if mpmath.isinf(self.lower) or mpmath.isinf(self.upper):
            middle = self.upper - self.reach if mpmath.isinf(self.lower) else self.lower + self.reach
        else:
            middle = (self.lower + self.upper) / 2
        for ends in pairwise([self.lower, middle, self.upper]):
            yield _Interval(self.f, *ends, 2 * self.reach, self.bits)

    def _explore(self, side: int) -> float:
        """Sum level 0 towards one end, and return the t at which the terms, or the digits, die out."""
        last = self._sums
        for t in count(1):
            terms = self._terms(t, side) if t <= FARTHEST_NODE and self._is_resolved(t, side) else None
            # A tail that has lasted so long does not end at a stroke: its formula has run out of digits.
            if terms is None or (t > LASTING and not any(terms)):
                t -= 1
                break
            last = terms
            self._include([[term._mpf_ for term in terms]])
            if t >= 3 and all(
                abs(a) <= mpmath.ldexp(b, -self.bits) for a, b in zip(last, self._sizes, strict=True)
            ):
                break
        self.cut_offs = [a + abs(term) * self._length for a, term in zip(self.cut_offs, last, strict=True)]
        return t

    def _is_resolved(self, t: float, side: int) -> bool:
        end, x = self.upper if side > 0 else self.lower, self._place(t, side)[0]
        return bool(mpmath.isinf(end) or abs(x - end) > mpmath.ldexp(abs(end), 16 - mpmath.mp.prec))

    def _frame(self, side: int) -> tuple[int, mpf, mpf]:
        """Return the kind of `_node` on this side, the end it is measured from, and the signed length."""
        near, far = (self.upper, self.lower)[::side]
        if mpmath.isinf(near):
            return 1, far, side * self._length
        return -mpmath.isinf(far), near, -side * self._length

    def _place(self, t: float, side: int) -> tuple[mpf, mpf]:
        infinite, end, length = self._frames[side]
        distance, weight = _node(t, self.bits, infinite)
        return end + length * distance, weight

    def _products(self, t: float, side: int) -> list[Raw]:
        """Return the values at a node times its weight. They are exact, and are rounded once summed."""
        self.evaluations += 1
        x, weight = self._place(t, side)
        return [libmp.mpf_mul(value._mpf_, weight._mpf_) for value in self.f(x)]

    def _terms(self, t: float, side: int) -> list[mpf]:
        return list(map(mpmath.make_mpf, self._products(t, side)))

    def _include(self, rows: list[list[Raw]]) -> None:
        for index, column in enumerate(zip(*rows, strict=True)):
            for totals, absolute in ((self._sums, False), (self._sizes, True)):
                totals[index] += mpmath.make_mpf(libmp.mpf_sum(column, mpmath.mp.prec, "n", absolute))


def integrals(
    f: Integrand, cuts: Sequence[mpf], reach: mpf, bits: int, evaluations: int = EVALUATIONS
) -> list[tuple[mpf, mpf]]:
    """Return each integral from the first cut to the last, with its error. The tails have scale `reach`."""
    intervals = [_Interval(f, *ends, reach, bits) for ends in pairwise(cuts)]
    spent = sum(interval.evaluations for interval in intervals)
    while spent < evaluations:
        scales = list(map(_log2, _totals([interval.sizes for interval in intervals])))
        shares = [_share(interval, scales) for interval in intervals]
        if sum(shares) < 2.0**-bits:
            break
        worst = intervals[shares.index(max(shares))]
        if worst.level < LAST_LEVEL + worst.is_nearly_settled():
            spent -= worst.evaluations
            worst.refine()
            spent += worst.evaluations + 1
        else:
            intervals.remove(worst)
            intervals += worst.halves()
            spent += intervals[-1].evaluations + intervals[-2].evaluations
    values, errors, scales = (
        _totals([getattr(i, name) for i in intervals]) for name in ("values", "errors", "sizes")
    )
    return [(v, e + mpmath.ldexp(s, -bits)) for v, e, s in zip(values, errors, scales, strict=True)]


def _totals(rows: list[list[mpf]]) -> list[mpf]:
    return [mpmath.fsum(column) for column in zip(*rows, strict=True)]


def _share(interval: _Interval, scales: list[float]) -> float:
    """Return the largest relative error that refining can reduce, given the logarithms of the scales."""
    return max((2.0 ** min(error - scales[index], 64) for index, error in interval.open_errors), default=0.0)


def _log2(x: mpf) -> float:
    """Return log2 x for a sum of sizes, which may lie far outside the range of floats."""
    if not x.man:
        return math.inf if x else -math.inf
    return max(min(x.exp, _MOST_OCTAVES), -_MOST_OCTAVES) + math.log2(x.man)
