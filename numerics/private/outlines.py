"""A density in floating point, well enough to cut it into cells of about equal mass.

A sampler gives that to many digits. A density that has none, such as z^(-1/2) with its pole at 0, is summed
by the midpoint rule on panels that narrow towards each of its breaks. On (0, 1) its median then comes out as
0.25, to four digits.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from numerics.arrays import Floats, Function
from numerics.estimates import OutOfReach
from numerics.sampling import Sampler

_OFFSETS = 2.0 ** np.arange(-200, 200, 1 / 64)
"""Each panel is 1% as wide as it is far from a break, at any scale from 1e-60 to 1e60."""
_MOST_MARKS = 8
"""Limits the memory: each mark adds 50,000 panels."""


@dataclass(frozen=True, eq=False)
class Outline:
    """The law of Z - centre. `psi` is its log-density plus a constant; `breaks` are its kinks and ends."""

    centre: Fraction
    width: float
    breaks: Floats
    psi: Function
    cdf: Function
    quantile: Function

    @classmethod
    def of(cls, sampler: Sampler, centre: Fraction) -> "Outline":
        noise = sampler.noise
        return cls(centre, noise.width, noise.breaks(), noise.psi, sampler.cdf, sampler.quantile)

    @classmethod
    def summed(
        cls, formula: Function, support: tuple[float, float], kinks: Sequence[float], marks: Sequence[float]
    ) -> "Outline":
        """Sum exp(formula). `marks` are further points near which the mass lies."""

        def psi(x: Floats) -> Floats:
            values = formula(x)
            return np.where((x > support[0]) & (x < support[1]) & (values < np.inf), values, -np.inf)

        breaks = np.array([x for x in (*support, *kinks) if np.isfinite(x)])
        origins = np.unique([0.0, *breaks, *filter(np.isfinite, marks[:_MOST_MARKS])])
        around = origins[:, None] + np.concatenate([-_OFFSETS, [0], _OFFSETS])
        edges = np.unique(around.clip(*support))
        heights = psi((edges[:-1] + edges[1:]) / 2) + np.log(np.diff(edges))
        if not np.isfinite(heights).any():
            raise OutOfReach("floating point finds none of the density's mass")
        below = np.append(0, np.cumsum(np.exp(heights - heights.max())))
        below /= below[-1]
        width = float(np.ptp(np.interp([0.25, 0.75], below, edges))) or 1.0
        return cls(
            Fraction(0),
            width,
            breaks,
            psi,
            lambda x: np.interp(x, edges, below),
            lambda u: np.interp(u, below, edges),
        )
