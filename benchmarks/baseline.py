"""What a careful NumPy and SciPy user would write to simulate truncated sums: the yardstick for speed.

SciPy's polynomial inversion draws the noise, Horner's rule gives the LLRs in place and in cache, and one
partition serves every budget. It handles one label and polynomial exponents, and loses well-separated modes.
"""

import math
import time
from collections.abc import Callable, Sequence

import numpy as np
from numpy.polynomial import Polynomial

from numerics.arrays import Floats

FAMILIES = {
    "normal": Polynomial([0, 0, -1 / 2]),
    "quartic": Polynomial([0, 0, 0, 0, -1]),
    "double_well": Polynomial([0, 1 / 2, 2, 0, -1]),
}
IN_CACHE = 1 << 15


def make_sampler(psi: Polynomial, rng: np.random.Generator) -> Callable[[int], Floats]:
    """Return a function that draws that many values from exp(psi)."""
    from scipy.stats.sampling import NumericalInversePolynomial

    if psi == FAMILIES["normal"]:
        return rng.standard_normal
    turns = psi.deriv().roots().real
    mode = turns[psi(turns).argmax()]

    class Law:
        def logpdf(self, z: float) -> float:
            return float(psi(z) - psi(mode)) if math.isfinite(z) else -math.inf

    return NumericalInversePolynomial(Law(), center=mode, random_state=rng).rvs


def simulate(
    psi: Polynomial, draw: Callable[[int], Floats], c: float, d: int, ks: Sequence[int], trials: int
) -> Floats:
    """Return, for each trial and budget k, the sum of the LLRs under the label +1 less the 2k largest."""
    constant, *middle, leading = (psi - psi(Polynomial([2 * c / math.sqrt(d), 1]))).coef.tolist()
    dropped = 2 * np.array(ks)
    most, rows = max(dropped.max(), 1), max(IN_CACHE // d, 1)
    store, sums = np.empty((rows, d)), np.empty((trials, len(ks)))
    largest = np.zeros((rows, most + 1))
    for first in range(0, trials, rows):
        llr = store[: trials - first]
        for start in range(0, llr.size, IN_CACHE):
            part = llr.reshape(-1)[start : start + IN_CACHE]
            z = draw(part.size)
            np.multiply(z, leading, out=part)
            for coefficient in reversed(middle):
                part += coefficient
                part *= z
            part += constant
        total = llr.sum(axis=1, keepdims=True)
        llr.partition(d - most, axis=1)
        np.cumsum(np.sort(llr[:, -most:])[:, ::-1], axis=1, out=largest[: len(llr), 1:])
        sums[first : first + rows] = total - largest[: len(llr), dropped]
    return sums


def seconds_per_trial(psi: Polynomial, c: float, d: int, ks: Sequence[int]) -> float:
    """Return the processor time of one trial, the best of three runs and without the sampler's set-up."""
    draw, trials = make_sampler(psi, np.random.Generator(np.random.SFC64(0))), max(5 * 10**6 // d, 1)
    times = []
    for _ in range(3):
        start = time.process_time()
        simulate(psi, draw, c, d, ks, trials)
        times.append(time.process_time() - start)
    return min(times) / trials
