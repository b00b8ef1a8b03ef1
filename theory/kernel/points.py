"""A formula's values at many points at once, such as the nodes of a Gauss rule.

An operation of Arb costs less than the Python around it. Here that Python runs once for all the points, and
`map` makes the calls.

Guarantee: each ball contains the value at its own point, and is not finite where that is undefined.
"""

import operator
from collections.abc import Callable, Iterable
from itertools import repeat

from flint import arb, arb_poly

from theory.kernel.intervals import Arithmetic


class Points(Arithmetic):
    __slots__ = ("balls",)

    def __init__(self, balls: Iterable[arb]) -> None:
        self.balls = list(balls)

    def each(self, function: Callable[[arb], arb]) -> "Points":
        return Points(map(function, self.balls))

    def abs_upper(self) -> arb:
        return sum(map(abs, self.balls), arb(0)).upper()

    def constant(self, value: arb) -> "Points":
        return Points([value] * len(self.balls))

    def paired(self, operation: Callable[[arb, arb], arb], other: "arb | Points") -> "Points":
        return Points(map(operation, self.balls, repeat(other) if isinstance(other, arb) else other.balls))

    def __add__(self, other: "arb | Points") -> "Points":
        return self.paired(operator.add, other)

    def __sub__(self, other: "arb | Points") -> "Points":
        return self.paired(operator.sub, other)

    def __mul__(self, other: "arb | Points") -> "Points":
        return self.paired(operator.mul, other)

    def __pow__(self, exponent: int) -> "Points":
        if exponent < 0:
            return self.constant(arb(1)).paired(operator.truediv, self**-exponent)
        return self.by_squaring(exponent)

    def exp(self) -> "Points":
        return self.each(arb.exp)

    def log(self) -> "Points":
        return self.each(arb.log)

    def sin(self) -> "Points":
        return self.each(arb.sin)

    def cos(self) -> "Points":
        return self.each(arb.cos)

    def sinh(self) -> "Points":
        return self.each(arb.sinh)

    def cosh(self) -> "Points":
        return self.each(arb.cosh)

    def tanh(self) -> "Points":
        return self.each(arb.tanh)

    def sgn(self) -> "Points":
        return self.each(arb.sgn)

    def polynomial(self, p: arb_poly) -> "Points":
        return self.each(p)
