"""All that the Scheffé test needs to know of two distributions.

A = {p0 > p1} is the set on which the two differ most: P0(A) - P1(A) = TV. Each user holds one bit, whether
their value lies outside A, so only two numbers matter: the chance that the bit misleads under each
hypothesis.

For (0.9, 0.1) against (0.7, 0.3), A is the first cell. The two chances are 0.1 and 0.7, and TV = 0.2. The
identity is Scheffé's: "A useful convergence theorem for probability distributions", 1947 (not consulted).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from flint import arb
from sympy import Expr, Rational

from numerics.arrays import Bools, Floats
from numerics.private.simple import Source, cell_source, density_source
from numerics.sampling import Sampler
from theory.densities.floats.conversion import origin, to_noise
from theory.densities.integrals.single import integrate
from theory.distributions import Density
from theory.kernel.absence import Missing
from theory.kernel.balls import ball
from theory.kernel.enclosure import Enclosure
from theory.private.simple.bit_sets import stretch
from theory.typeset import listed

Number: TypeAlias = Expr | Enclosure


@dataclass(frozen=True, eq=False)
class Bit:
    """The two laws of the bit "my value lies in S": `misses` are P0(S) and P1(not S), and `tv` P1(S) - P0(S).

    A number is exact where it can be.
    """

    misses: tuple[Number, Number]
    tv: Number

    @classmethod
    def exact(cls, first: Expr, second: Expr) -> "Bit":
        return Bit((first, second), 1 - first - second)

    @property
    def is_exact(self) -> bool:
        return all(isinstance(number, Expr) for number in (*self.misses, self.tv))

    @property
    def is_proved(self) -> bool:
        return not any(map(_is_computed, (*self.misses, self.tv)))

    @property
    def basis(self) -> Literal["enclosed", "computed"]:
        return "enclosed" if self.is_proved else "computed"


@dataclass(frozen=True, eq=False)
class Cells:
    """Two discrete laws in floating point: cells or blocks of them, at `positions`, and the bit of each.

    `log_ratios` are log(p1/p0), and NaN outside both supports. `differences` are p1 - p0. `weigh` gives the
    exact or enclosed laws of any other choice of bits. If `endless`, the last block goes on for ever.
    """

    positions: Floats
    sizes: Floats
    masses: tuple[Floats, Floats]
    bits: Bools
    text: str
    log_ratios: Floats
    differences: Floats
    weigh: Callable[[Bools], Bit]
    labels: tuple[str, ...] = ()
    endless: bool = False

    def source(self, hypothesis: int) -> Source:
        return cell_source(self.masses[hypothesis], self.bits)


@dataclass(frozen=True)
class Intervals:
    """Two densities, and the intervals of A."""

    densities: tuple[Density, Density]
    scheffe: tuple[tuple[Expr, Expr], ...]

    @cached_property
    def samplers(self) -> tuple[Sampler, ...]:
        """Raises `OutOfReach` where floating point cannot follow a density."""
        return tuple(Sampler(to_noise(q, integrate(q).landscape)) for q in self.densities)

    @cached_property
    def centres(self) -> tuple[Fraction, ...]:
        """The points from which the samplers measure, exactly."""
        pairs = zip(self.samplers, self.densities, strict=True)
        return tuple(origin(sampler.noise, integrate(q).landscape) for sampler, q in pairs)

    @property
    def text(self) -> str:
        first, last = (pick(q.support[i] for q in self.densities) for i, pick in enumerate((min, max)))
        ends = [first, *(end for interval in self.scheffe for end in interval), last]
        pairs = [(low, high) for low, high in zip(ends[::2], ends[1::2], strict=True) if low < high]
        return listed([stretch("z", float(low), float(high), "{:.10g}") for low, high in pairs], "or")

    def source(self, hypothesis: int, zeros: Sequence[Expr] | None = None) -> Source:
        """Draw the bit that is 0 on A, or on the intervals whose ends are `zeros`."""
        centre = Rational(self.centres[hypothesis])
        ends = [end for interval in self.scheffe for end in interval] if zeros is None else zeros
        return density_source(self.samplers[hypothesis], np.array([float(end - centre) for end in ends]))


@dataclass(frozen=True, eq=False)
class Separation(Bit):
    """The Scheffé bit, whose S is not-A and is named by `region.text`. Its `tv` is that of p0 and p1."""

    hellinger2: Enclosure | Missing
    region: Cells | Intervals

    @property
    def is_proved(self) -> bool:
        return super().is_proved and not _is_computed(self.hellinger2)


def _is_computed(number: Number | Missing) -> bool:
    return isinstance(number, Enclosure) and number.basis == "computed"


def as_ball(number: Number) -> arb:
    return number.ball if isinstance(number, Enclosure) else ball(number)
