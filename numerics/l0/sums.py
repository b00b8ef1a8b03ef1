"""The law of a simulated sum of LLRs, summarised in memory that does not grow with the trials."""

from dataclasses import dataclass

import numpy as np

from numerics.arrays import Floats
from numerics.l0.classifiers import CERTAIN

KEPT = 4096
"""Enough for a histogram, and for a Kolmogorov-Smirnov test to see a gap of a few percent."""


@dataclass(frozen=True, eq=False)
class Sums:
    """Moments of `count` independent sums, of which `sample` holds the first `KEPT`.

    `variance` is unbiased, and `kurtosis` is the excess over the normal's. If a sum was infinite, as it is
    when a reading rules a label out, then so is the mean, and the other moments are NaN.
    """

    count: int
    mean: float
    variance: float
    skewness: float
    kurtosis: float
    sample: Floats


class Accumulator:
    """Power sums about the mean of the first batch, so that they do not cancel."""

    def __init__(self) -> None:
        self._powers, self._sample = np.zeros(5), np.empty(0)
        self._origin, self._unit = 0.0, 1.0

    def add(self, sums: Floats) -> None:
        sums = np.where(abs(sums) < CERTAIN / 2, sums, np.copysign(np.inf, sums))
        if not self._sample.size and np.isfinite(sums).all():
            self._origin, self._unit = float(sums.mean()), float(abs(sums).max()) or 1.0
        self._sample = np.concatenate([self._sample, sums[: KEPT - self._sample.size]])
        with np.errstate(all="ignore"):
            x = (sums - self._origin) / self._unit
            square = x * x
            self._powers += [x.size, x.sum(), square.sum(), (square * x).sum(), (square * square).sum()]

    def result(self) -> Sums:
        count = self._powers[0]
        _, m1, m2, m3, m4 = self._powers / count
        with np.errstate(all="ignore"):
            second = m2 - m1**2
            third = m3 - 3 * m1 * m2 + 2 * m1**3
            fourth = m4 - 4 * m1 * m3 + 6 * m1**2 * m2 - 3 * m1**4
            return Sums(
                count=int(count),
                mean=float(self._origin + self._unit * m1),
                variance=float(self._unit * self._unit * second * count / (count - 1)),
                skewness=float(third / second**1.5),
                kurtosis=float(fourth / second**2 - 3),
                sample=self._sample,
            )
