"""The law of one term of a sum: L clipped to two levels, with some mass added or taken away at points.

Its transform is split so that nothing of the first order is left to quadrature:

    E exp(r X) = 1 + r E(1 - exp(-X)) + E Growth_r(X).

The middle mean is the *defect*. For an LLR it is 0, and for each term here it follows from the excesses at
the two levels (see `ratio_law`), which are known exactly at Huber's levels and at those of erasure:

    E(1 - exp(-clip(L, a, b))) = other label's excess(-a) - exp(-b) excess(b).

Guarantee: every ball contains the true value, if `defect` and `mass` do.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from flint import acb, acb_poly, arb, ctx

from theory.kernel.intervals import ONE, Interval
from theory.l0.enclosures.cells import Sum
from theory.l0.enclosures.ratio_law import RatioLaw, atom, relatively
from theory.l0.enclosures.weights import Defect, Drift, Growth, Power, Waves, Weight


@dataclass(frozen=True, eq=False)
class Summand:
    """`atoms` are pairs of a place and a signed mass, and leave the total `mass`, by which all is divided.

    `clipped_defect` is that of the clipped L, before the atoms.
    """

    law: RatioLaw
    lower: arb
    upper: arb
    clipped_defect: arb
    atoms: tuple[tuple[arb, arb], ...] = ()
    mass: arb = field(default_factory=lambda: ONE)
    exact_defect: arb | None = None
    """The whole defect, where it is known better than from its parts."""

    @cached_property
    def defect(self) -> arb:
        if self.exact_defect is not None:
            return self.exact_defect
        places, masses = zip(*self.atoms, strict=True) if self.atoms else ((), ())
        return (self.clipped_defect + Defect().sum(masses, places)) / self.mass

    @cached_property
    def span(self) -> Interval:
        span = Interval(self.lower, self.upper)
        for place, _ in self.atoms:
            span |= Interval.of(place)
        return span

    @property
    def untouched(self) -> Interval:
        """The levels between which this law is at least L's own."""
        low, high = self.lower.upper(), self.upper.lower()
        # Mass is taken away only at the two ends.
        for place in (place for place, mass in self.atoms if not mass >= 0):
            if place.mid() - low < high - place.mid():
                low = max(low, place.upper())
            else:
                high = min(high, place.lower())
        return Interval(low, high)

    def mean_of(self, weight: Weight, tolerance: arb) -> Sum:
        clipped = self.law.clipped(weight, self.lower, self.upper, tolerance * self.mass.abs_upper())
        total = Sum.of([clipped, *(atom(weight, *each) for each in self.atoms)])
        return Sum(total.value * (1 / self.mass), total.error / self.mass)

    def moment(self, order: int, accuracy: float) -> arb:
        """Return an even moment about 0, to a relative accuracy."""
        guess = self.law.scale.min(self.span.abs_upper()) ** order
        return relatively(self._integral(Power(order)), accuracy, guess, guess * accuracy**2)

    def mean(self, tolerance: arb) -> arb:
        return self.defect + self.mean_of(Drift(), tolerance).ball

    def transform(self, rate: float, accuracy: float) -> arb:
        """Return E exp(rate X), to a relative accuracy."""
        growth, floor = self._integral(Growth(rate)), arb(2) ** -ctx.prec
        return relatively(lambda tolerance: 1 + rate * self.defect + growth(tolerance), accuracy, ONE, floor)

    def spectrum(self, waves: Waves, tolerance: arb) -> list[acb]:
        """Return E exp(rate X) at each rate of the waves."""
        value, error = self.mean_of(waves, tolerance)
        sums, one = acb_poly([0]) + value, acb(1 + arb(0, error), arb(0, error))
        return [one + rate * self.defect + sums[j] for j, rate in enumerate(waves.rates())]

    def _integral(self, weight: Weight) -> Callable[[arb], arb]:
        return lambda tolerance: self.mean_of(weight, tolerance).ball
