"""The two labels' laws of the LLR at one d, and the window outside which the LLR is left out of account.

A sum of unbounded terms has no bounded transform, so L is clipped to a window so wide that none of the d
readings is likely to leave it. The chance that one does is added to the error. For standard normal noise at
d = 100 the window is about nine deviations on either side.

The bottom of one label's window is the top of the other's, since the LLRs are signed oppositely.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from flint import arb, ctx
from sympy import Expr, Rational

from theory.densities.integrals.charts import smooth_pieces
from theory.densities.integrals.divergences import against_shift
from theory.densities.integrals.general_route import planned
from theory.densities.integrals.modes import Landscape
from theory.distributions import Density
from theory.kernel.balls import ball, magnitude, power
from theory.kernel.binomial import binomial_cdf
from theory.kernel.enclosure import Enclosure
from theory.kernel.intervals import ONE, ZERO, Interval
from theory.l0.enclosures.ratio_law import RatioLaw
from theory.l0.enclosures.summands import Summand

BITS = 96
"""The precision before what d and the density's own numbers cost. Half of it goes to the digits asked for."""
NEGLIGIBLE = 1e-12
"""The chance allowed for leaving the window, where the errors are not small."""
SMALLEST = 1e-108
"""An error is not followed below this, which leaves 1e-100 its digits."""


class Window(NamedTuple):
    """`summand` is the finite L, clipped to the window. `lost` bounds the chance that any of d is.

    `other_excess` is the other label's excess at the window's bottom, and `infinite` the mass that the
    summand leaves out.
    """

    summand: Summand
    lost: arb
    other_excess: arb
    infinite: arb


class Label(NamedTuple):
    """`tie` is the part of a tie that is an error. It is 1/2 where one label stands for both."""

    law: RatioLaw
    other: RatioLaw
    tie: float


class Labels:
    """The labels shift the density by ±mu. Use it only inside `question`."""

    def __init__(
        self, density: Density, landscape: Landscape, log_normalizer: Enclosure, mu: Expr, d: int
    ) -> None:
        self.d, pieces, width = d, smooth_pieces(density), Rational(landscape.width)
        effort, bits = planned(pieces, BITS, lambda: True)
        lost = max(d.bit_length(), 2 * abs(magnitude(ball(mu / width))))
        self._bits = bits + lost + max(magnitude(ball(landscape.mode) / ball(width)), 0)
        with ctx.workprec(self._bits):
            laws = [
                RatioLaw(
                    against_shift(pieces, shift, _anchors(landscape, shift)),
                    ball(shift),
                    log_normalizer.ball,
                    effort.work,
                )
                for shift in ([2 * mu] if density.is_even else [2 * mu, -2 * mu])
            ]
        plus, minus = laws[0], laws[-1]
        # Ties go to the label -1.
        self.each = (
            [Label(plus, plus, 0.5)] if plus is minus else [Label(plus, minus, 1.0), Label(minus, plus, 0.0)]
        )

    @contextmanager
    def question(self) -> Iterator[None]:
        """Open one question: at the precision that d needs, and with its own allowance of work."""
        for label in self.each:
            label.law.renew()
        with ctx.workprec(self._bits):
            yield

    def window(self, label: Label, negligible: float = NEGLIGIBLE) -> Window:
        """Return a window that is left with a negligible chance, which is scaled down with the errors."""
        return self._window(label, max(negligible * self.smallness, SMALLEST / 1e3))

    def _window(self, label: Label, rare: float) -> Window:
        rare /= self.d
        harmless = float(label.law.scale) * math.sqrt(self.d) / 4
        (top, above), (other_top, below) = (law.reach(rare, harmless) for law in label[:2])
        bottom, infinite = min(-other_top, top), label.law.infinite
        other_excess = label.other.infinite + Interval(ZERO, below).ball
        defect = other_excess - (-top).exp() * (infinite + Interval(ZERO, above).ball)
        summand = Summand(label.law, bottom, top, defect, ((top, -infinite),), 1 - infinite)
        return Window(summand, self.d * (above + below * bottom.exp().max(ONE)), other_excess, infinite)

    @cached_property
    def smallness(self) -> float:
        """About how small the errors can be: a hundred times a bound on the Bayes error, or 1."""
        summand = self._window(self.each[0], 1e-6).summand
        if not summand.mass > 0:
            return 0.0
        # The Bayes error is at most half the affinity of the whole sample, and seldom a hundred times less.
        affinity = (summand.transform(-0.5, 0.05 / self.d) * summand.mass).abs_upper().min(ONE)
        return min(100 * float(power(affinity, self.d).upper()), 1.0)


def average(bounds: list[Interval]) -> Interval:
    """Return the mean of the labels' chances."""
    return (sum(bounds[1:], bounds[0]) * (ONE / len(bounds))) & Interval(ZERO, ONE)


def at_most(count: int, d: int, chance: arb, digits: int = 12) -> Interval:
    """Return P(Bin(d, chance) <= count)."""
    found = binomial_cdf(count, d, chance, digits)
    return Interval(Enclosure(found.lower, found.lower).ball, Enclosure(found.upper, found.upper).ball)


def _anchors(landscape: Landscape, shift: Expr) -> list[Expr]:
    """Return points near the two modes, where they are too far from 0 or each other to be found quickly."""
    unit = Rational(2) ** math.floor(math.log2(landscape.width))
    mode = unit * round(Rational(landscape.mode) / unit)
    anchors = [mode] if abs(mode) > 16 * unit else []
    return anchors + ([mode - shift] if abs(ball(shift / unit)) > 256 else [])
