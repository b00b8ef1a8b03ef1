"""A noise density q, proportional to exp(psi), as floating-point callables."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, partial

import numpy as np

from numerics.arrays import Floats, Function
from numerics.features import Features
from numerics.piecewise import Piecewise


@dataclass(frozen=True)
class Ratios:
    """The LLRs of readings, which are exact numbers and may be anywhere among the floats.

    `whole` is psi, or for `side` = -1 its mirror image. The exact centre is the float one times `stretch`, so
    a noise whose `centre` is set to 0 takes centred readings.
    """

    whole: Piecewise
    stretch: Fraction
    side: int = 1

    def each(self, x: Floats, centre: float, mu: float) -> Floats:
        return self.side * self.whole.log_ratio(self.side * x, self._exact(centre), mu)

    def tsum(self, x: Floats, centre: float, mu: float, k: int) -> float:
        """Return TSum_k of one row's LLRs in exact arithmetic, for LLRs too large to be added in floats."""
        return self.side * self.whole.exact.tsum(self.side * x, self._exact(centre), mu, k)

    def _exact(self, centre: float) -> Fraction:
        return self.side * Fraction(centre) * self.stretch


@dataclass(frozen=True, eq=False)
class Noise:
    """The law of Z - centre, where `centre` is the main mode, so that a far location costs no digits.

    psi:        the log-density, 0 at the main mode and -inf outside the support
    score:      -psi'
    secant:     h -> the function z -> (psi(z) - psi(z + h))/h, free of cancellation for any h, of either sign
    turns:      every local maximum and minimum of psi that carries mass or separates it, ascending
    kinks:      the points inside the support where psi is not analytic, ascending
    width:      the length over which psi falls by about 1 from the main mode
    landmarks:  the places that the formula names, as exp(-(z - 90)^2) names 90, whether or not they have mass
    ratios:     the LLRs of readings; without it they are taken from `secant`
    """

    psi: Function
    score: Function
    secant: Callable[[float], Function]
    turns: tuple[float, ...]
    width: float
    kinks: tuple[float, ...] = ()
    support: tuple[float, float] = (-math.inf, math.inf)
    centre: float = 0.0
    features: Features = field(default_factory=Features)
    landmarks: tuple[float, ...] = ()
    ratios: Ratios | None = None

    def mirrored(self) -> "Noise":
        """Return the law of -Z. The label -1 under this noise is the label +1 under its mirror image."""
        return Noise(
            psi=partial(_reflected, self.psi, 1),
            score=partial(_reflected, self.score, -1),
            secant=partial(_reflected_secant, self.secant),
            turns=_flipped(self.turns),
            width=self.width,
            kinks=_flipped(self.kinks),
            support=(-self.support[1], -self.support[0]),
            centre=-self.centre,
            features=replace(self.features, points=_flipped(self.features.points)),
            landmarks=_flipped(self.landmarks),
            ratios=self.ratios and replace(self.ratios, side=-self.ratios.side),
        )

    @cached_property
    def centred(self) -> "Noise":
        """The same noise, for readings from which the centre has been taken."""
        return replace(self, centre=0.0)

    def log_ratio(self, x: Floats, mu: float) -> Floats:
        """Return log q(x - mu)/q(x + mu) for readings x, which are not centred."""
        x, mu = np.asarray(x, dtype=float), float(mu)
        if self.ratios is None:
            return 2 * mu * self.secant(2 * mu)(x - self.centre - mu)
        return self.ratios.each(x, self.centre, mu)

    def breaks(self) -> Floats:
        """Return the kinks and the support's finite ends, centred."""
        return np.array([z for z in (*self.kinks, *self.support) if math.isfinite(z)])

    def marks(self, *, landmarks: bool = True) -> Floats:
        """Return the turns, the breaks and, if asked for, the landmarks, centred and ascending."""
        marks = np.unique([0.0, *self.turns, *self.breaks(), *(self.landmarks if landmarks else ())])
        return marks[np.isfinite(marks)]


def _flipped(points: tuple[float, ...]) -> tuple[float, ...]:
    return tuple(-z for z in reversed(points))


def _reflected(function: Function, sign: int, z: Floats) -> Floats:
    return sign * function(-z)


def _reflected_secant(secant: Callable[[float], Function], h: float) -> Function:
    return partial(_reflected, secant(-h), -1)


def require_noise(noise: object) -> None:
    """Refuse a formula or a SciPy distribution, which only `theory` can read."""
    if not isinstance(noise, Noise):
        raise TypeError(f"A {type(noise).__name__} is not a Noise. Pass theory.noise(density) in its place.")
