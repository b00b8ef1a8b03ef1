"""One function, written in several ways, of which each cancels somewhere else.

erfc(z - 1) - erfc(z + 1) is good on the right, and erfc(-z - 1) - erfc(1 - z) on the left. The forms are
tried in turn until one gives a tight bound.

Guarantee: that of each arithmetic, if the forms are equal on the real range in question. Two analytic
continuations of one function agree, so a complex bound on any form serves for all.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

from flint import arb, ctx

from theory.kernel.complex_boxes import Box
from theory.kernel.intervals import INFINITY, ONE, Interval, Unbounded
from theory.kernel.points import Points
from theory.kernel.tail_bounds import Germ
from theory.kernel.taylor import TaylorSeries

_ROUNDING_BITS = 16
"""A value at a point that has lost no more than this has not cancelled."""


def sharpest(forms: Sequence[Callable[[Any], Any]]) -> Callable[[Any], Any]:
    """Return the function. The first form is the one for a tail bound, unless its terms cancel."""

    def value(x: Any) -> Any:
        if isinstance(x, Points):
            return x.each(value)
        found = []
        for form in forms:
            with suppress(Unbounded):
                result = form(x)
                found.append((_looseness(result), result))
                if found[-1][0] < 1:
                    break
        if not found:
            raise Unbounded
        if isinstance(x, Interval):
            return reduce(Interval.__and__, (result for _, result in found))
        return min(found, key=lambda pair: pair[0])[1]

    return value if len(forms) > 1 else forms[0]


def _looseness(value: Any) -> arb:
    """Return an exact number that orders the bounds on one function, and is under 1 for a tight one."""
    if isinstance(value, TaylorSeries):
        return _looseness(value.series[0])
    if isinstance(value, Germ):
        return ONE * (not all(term.c.is_finite() for term in value.terms))
    if isinstance(value, Interval):
        width = value.high - value.low
    elif isinstance(value, Box):
        width = value.plain.rad() if value.plain.is_finite() else INFINITY
    else:
        width = value.rad() * 2 ** (ctx.prec - _ROUNDING_BITS) / value.abs_upper() if value.rad() else arb(0)
    return width.upper() if width.is_finite() else INFINITY
