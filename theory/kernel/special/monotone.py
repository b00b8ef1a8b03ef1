"""What a special function must supply, and the bounds that follow from its being monotone.

A `Formula` calls the function with a ball, `Points`, an `Interval`, a `Box`, a `Germ` or a Taylor series, and
gets one of the same kind back. The range over an interval comes from the two ends, and so does a tail bound
wherever the function knows no better one.

Guarantee: each result keeps the guarantee of its own arithmetic.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from flint import arb, arb_series

from theory.kernel.complex_boxes import Box
from theory.kernel.intervals import Interval, Unbounded
from theory.kernel.points import Points
from theory.kernel.tail_bounds import Germ


class Monotone(ABC):
    """A function that is analytic and monotone on its real domain. `direction` is 1 if it rises, else -1."""

    direction: int

    @abstractmethod
    def values(self) -> Interval:
        """Return bounds on all its values. They stand in at an end where `at` is not finite."""

    @abstractmethod
    def at(self, x: arb) -> arb: ...

    @abstractmethod
    def on_series(self, x: arb_series) -> arb_series: ...

    @abstractmethod
    def on_box(self, x: Box) -> Box:
        """Raise `Unbounded` unless the function is shown analytic on the box."""

    @abstractmethod
    def on_germ(self, x: Germ, span: Interval) -> Germ | None:
        """Return a bound that follows x towards 0 or infinity, or None if the range says as much."""

    def on_interval(self, x: Interval) -> Interval:
        ends = (self.at(end) if end.is_finite() else arb.nan() for end in (x.low, x.high)[:: self.direction])
        return Interval(*ends) & self.values()

    def __call__(self, x: Any) -> Any:
        if isinstance(x, arb):
            return self.at(x)
        if isinstance(x, Points):
            return x.each(self.at)
        if isinstance(x, Interval):
            return self.on_interval(x)
        if isinstance(x, Box):
            return self.on_box(x)
        if isinstance(x, Germ):
            span = x.span()
            return self.on_germ(x, span) or x.constant(self.on_interval(span))
        return x.composed(self.on_series)


def narrowest(x: Box, *methods: Callable[[Box], Box]) -> Box:
    """Return the best of the bounds that apply. Each method raises `Unbounded` where it does not."""
    found = []
    for method in methods:
        with suppress(Unbounded):
            found.append(method(x))
    if not (finite := [box for box in found if box.plain.is_finite()]):
        raise Unbounded
    best = min(finite, key=lambda box: box.plain.rad())
    return Box(best.plain, best.polar or next((box.polar for box in finite if box.polar), None))


def positive(series: arb_series) -> arb_series:
    if not series[0] > 0:
        raise Unbounded
    return series


def least_real_part(x: Box | Germ) -> arb:
    """Return a lower bound on Re x. Over many octaves only the polar form shows that it is positive."""
    if isinstance(x, Germ):
        return x.span().low
    least = x.plain.real.lower() if x.plain.is_finite() else arb.neg_inf()
    if x.polar and x.polar.sign > 0 and x.polar.log.is_finite() and x.polar.angle < 1.5:
        return max(least, (x.polar.low * x.polar.angle.cos()).lower())
    return least
