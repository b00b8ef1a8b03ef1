"""Tanh-sinh quadrature of several functions at once, with an error estimate that errs on the large side.

mpmath.quad extrapolates its error and measures it absolutely. Here the error of an interval is the whole
change from the previous level, which is about the square root of the true one; an interval whose levels do
not yet agree to six digits is doubted in full. The worst interval is refined, or halved, until the work runs
out.

The rule is Takahasi and Mori's (Double exponential formulas for numerical integration, Publ. RIMS 9, 1974;
not consulted). Its nodes crowd towards the ends, so a singularity there does no harm: asked for 60 bits, it
finds that 1/sqrt(x) has the integral 2 over (0, 1), and estimates an error below 1e-17.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import count, pairwise
from typing import TypeAlias

import mpmath
from mpmath import mpf

Integrand: TypeAlias = Callable[[mpf], Sequence[mpf]]

FIRST_LEVEL, LAST_LEVEL = 2, 6
"""Level k has the step 2^-k. Coarser levels can agree by chance. After the last, an interval is halved."""

FARTHEST_NODE = 8
"""The node at t = 8 lies 3e-2034 from its end, where only a tail on the edge of diverging has mass."""

LASTING = 4
"""The node at t = 4 lies 1e-37 from its end."""

EVALUATIONS = 12_000
"""The work for one set of integrals. It was only found to work."""


@cache
def _node(t: float, bits: int) -> tuple[mpf, mpf]:
    """Return a node's distance from the nearer end of [0, 1], and its weight."""
    with mpmath.workprec(bits + 32):
        gap = 1 / (1 + mpmath.exp(mpmath.pi * mpmath.sinh(t)))
        return gap, mpmath.pi * mpmath.cosh(t) * gap * (1 - gap)


class _Interval:
    """An infinite interval is mapped to a finite one by x = end ± reach (1/s - 1)."""

    def __init__(self, f: Integrand, lower: mpf, upper: mpf, reach: mpf, bits: int) -> None:
        self.f, self.lower, self.upper, self.reach, self.bits = f, lower, upper, reach, bits
        self.level, self.evaluations = 0, 1
        self._sums = self._term(0, 1)
        self._sizes = [abs(term) for term in self._sums]
        self.cut_offs = [mpf(0) for _ in self._sums]
        self._extent = {side: self._explore(side) for side in (-1, 1)}
        self.values = list(self._sums)
        for _ in range(FIRST_LEVEL):
            self.refine()

    def refine(self) -> None:
        self.level += 1
        step = 2.0**-self.level
        for side, extent in self._extent.items():
            for index in range(1, int(extent / step), 2):
                self._include(self._term(index * step, side))
        previous, self.values = self.values, [total * step for total in self._sums]
        self.sizes = [size * step for size in self._sizes]
        changes = [abs(a - b) for a, b in zip(self.values, previous, strict=True)]
        self.errors = [
            4 * (change if change * 10**6 < size else size + change) + 100 * cut_off
            for change, size, cut_off in zip(changes, self.sizes, self.cut_offs, strict=True)
        ]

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
            terms = self._term(t, side) if t <= FARTHEST_NODE and self._is_resolved(t, side) else None
            # A tail that has lasted so long does not end at a stroke: its formula has run out of digits.
            if terms is None or (t > LASTING and not any(terms)):
                t -= 1
                break
            last = self._include(terms)
            if t >= 3 and all(
                abs(a) <= mpmath.ldexp(b, -self.bits) for a, b in zip(last, self._sizes, strict=True)
            ):
                break
        self.cut_offs = [total + abs(term) for total, term in zip(self.cut_offs, last, strict=True)]
        return t

    def _is_resolved(self, t: float, side: int) -> bool:
        end, x = self.upper if side > 0 else self.lower, self._place(t, side)[0]
        return bool(mpmath.isinf(end) or abs(x - end) > mpmath.ldexp(abs(end), 16 - mpmath.mp.prec))

    def _place(self, t: float, side: int) -> tuple[mpf, mpf]:
        gap, weight = _node(t, self.bits)
        near, far = (self.upper, self.lower) if side > 0 else (self.lower, self.upper)
        if mpmath.isinf(near):
            return far + side * self.reach * (1 - gap) / gap, self.reach * weight / gap**2
        if mpmath.isinf(far):
            return near - side * self.reach * gap / (1 - gap), self.reach * weight / (1 - gap) ** 2
        return near + (far - near) * gap, weight * (self.upper - self.lower)

    def _term(self, t: float, side: int) -> list[mpf]:
        self.evaluations += 1
        x, weight = self._place(t, side)
        return [value * weight for value in self.f(x)]

    def _include(self, terms: list[mpf]) -> list[mpf]:
        self._sums = [total + term for total, term in zip(self._sums, terms, strict=True)]
        self._sizes = [size + abs(term) for size, term in zip(self._sizes, terms, strict=True)]
        return terms


def integrals(
    f: Integrand, cuts: Sequence[mpf], reach: mpf, bits: int, evaluations: int = EVALUATIONS
) -> list[tuple[mpf, mpf]]:
    """Return each integral from the first cut to the last, with its error. The tails have scale `reach`."""
    intervals = [_Interval(f, *ends, reach, bits) for ends in pairwise(cuts)]
    spent = sum(interval.evaluations for interval in intervals)
    while spent < evaluations:
        scales = _totals([interval.sizes for interval in intervals])
        shares = [_share(interval, scales) for interval in intervals]
        if sum(shares) < mpmath.ldexp(1, -bits):
            break
        worst = intervals[shares.index(max(shares))]
        if worst.level < LAST_LEVEL:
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


def _share(interval: _Interval, scales: list[mpf]) -> mpf:
    """Return the largest relative error that refining can reduce: not that of an integral which diverges."""
    rows = zip(interval.errors, interval.cut_offs, scales, strict=True)
    return max((error / scale for error, cut_off, scale in rows if error > 200 * cut_off), default=mpf(0))
