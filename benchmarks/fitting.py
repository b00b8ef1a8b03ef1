"""How well the noise is fitted to samples: the error of I, its interval's coverage, and false alarms.

The draws and the true I come from a fine grid, and not from the product. The arguments are the number of
samples and the number of repeats.
"""

import sys
import time
from collections import Counter

import numpy as np
from scipy import stats

from numerics.arrays import Function
from numerics.fitting.selection import fit_noise

GRID = np.sinh(np.linspace(-12, 12, 400_001))
NOISES: dict[str, Function] = {
    "normal": stats.norm.logpdf,
    "logistic": stats.logistic.logpdf,
    "t, 3": stats.t(3).logpdf,
    "t, 5": stats.t(5).logpdf,
    "t, 10": stats.t(10).logpdf,
    "Cauchy": stats.cauchy.logpdf,
    "Laplace": lambda z: -abs(z),
    "Gumbel": lambda z: -z - np.exp(-z.clip(-50)),
    "quartic": lambda z: -(z**4),
    "double well": lambda z: 2 * z**2 - z**4,
    "two normals": lambda z: np.logaddexp(-(z**2) / 2, -2 * (z - 3) ** 2),
    "skew normal": lambda z: stats.norm.logpdf(z) + stats.norm.logcdf(2 * z),
}
"""The skew normal is none of the models."""


def measure(psi: Function, size: int, repeats: int, random: np.random.Generator) -> str:
    masses = np.exp(psi(GRID)) * np.gradient(GRID)
    masses /= masses.sum()
    fisher, below = np.sum(masses * np.gradient(psi(GRID), GRID) ** 2), np.cumsum(masses)
    errors, missed, alarms, chosen = [], 0, 0, Counter[str]()
    for _ in range(repeats):
        scale = 10 ** random.uniform(-9, 9)
        draws = np.interp(random.random(size), below, GRID)
        fit, true = fit_noise(scale * (draws + random.normal(scale=1e6))), fisher / scale**2
        errors.append(abs(fit.fisher.value / true - 1))
        missed += not fit.fisher.lower <= true <= fit.fisher.upper
        alarms += not fit.chosen.goodness.passed
        chosen[fit.chosen.name] += 1
    return f"{np.median(errors):7.1%} {max(errors):7.1%} {missed:7} {alarms:7}  {dict(chosen.most_common(3))}"


def main(size: int = 50_000, repeats: int = 6) -> None:
    random = np.random.default_rng(size)
    print(f"{repeats} fits to {size:,} samples each, at random centres and scales")
    print(f"{'error of I:':12}  median largest  missed  no fit  chosen")
    for name, psi in NOISES.items():
        print(f"{name:12} {measure(psi, size, repeats, random)}", flush=True)
    samples, start = random.standard_t(5, 10**6), time.process_time()
    fit_noise(samples)
    print(f"A million samples: {time.process_time() - start:.1f} s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
