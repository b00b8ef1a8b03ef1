"""The paper's coupling adversary, run on samples.

Given a reading x of label y, flag it with probability (1 - exp(-y LLR(x)))+. Then the number of flags is
Binomial(d, TV) and an unflagged reading has density min(p+, p-)/(1 - TV), under either label. If there are at
most k flags the adversary sets those readings to 0, and what is left is independent of the label.

That is tested on the statistic that tells the labels apart best, a trial's sum of LLRs. The test is
Kolmogorov and Smirnov's for two samples, with a p-value that is valid at any size and with ties.

The attack is in the proof of Theorem 4 of Delgosha, Hassani and Pedarsani (arXiv:2203.04855, 2022), and the
p-value is from Gnedenko and Korolyuk (Doklady Akademii Nauk SSSR, 1951; not consulted). For standard normal
noise with c = 1 and d = 100, TV is 0.0797. A budget of 9 is then enough in 73% of the trials, so every
classifier errs in at least 36%.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from numerics.arrays import Bools, Floats
from numerics.chunks import run_chunks
from numerics.estimates import OutOfReach, Tally
from numerics.l0.attacks import ratios_after
from numerics.l0.classifiers import saturated, tsum
from numerics.l0.direct import LABELS, LARGEST_D
from numerics.l0.sums import KEPT
from numerics.noise import Noise
from numerics.sampling import Sampler


@dataclass(frozen=True, eq=False)
class Comparison:
    """Sums of LLRs under each label, and a test that both have one law. With no sums, the p-value is 1."""

    sums: Mapping[int, Floats]
    distance: float
    p_value: float


@dataclass(frozen=True)
class Coupling:
    """`before` compares clean trials, and `after` what the attack left of those that were within budget.

    Any classifier errs on half of the trials within budget, so `within_budget` estimates twice the error
    that the attack forces.
    """

    within_budget: Tally
    before: Comparison
    after: Comparison


def flags(llr: Floats, label: int, rng: np.random.Generator) -> Bools:
    """Mark the readings on which the maximal coupling of the two labels disagrees."""
    return rng.standard_exponential(llr.shape) < label * llr


def coupling_attack(x: Floats, flagged: Bools, k: int) -> Floats:
    """Set the flagged readings to 0 in the rows that have at most k, and leave the other rows alone."""
    return np.where(flagged & (flagged.sum(axis=-1, keepdims=True) <= k), 0.0, x)


def run_coupling(
    noise: Noise, c: float, d: int, k: int, *, trials: int, seed: int, sampler: Sampler | None = None
) -> Coupling:
    """Attack `trials` trials, half of each label. The origin of the readings is the noise's centre."""
    if d > LARGEST_D:
        raise OutOfReach(f"drawing every coordinate is limited to d = {LARGEST_D:,}")
    table, mu, each = (sampler or Sampler(noise)).table, c / math.sqrt(d), -(-trials // 2)
    secant = noise.secant(2 * mu)

    def log_ratio(x: Floats) -> Floats:
        return saturated(2 * mu * secant(x - mu))

    def attack(rng: np.random.Generator, size: int) -> Floats:
        """Return, for each label and trial, the flags and the sums before and after."""
        found = []
        for label in LABELS:
            x = label * mu + table.overwrite(rng.random((size, d)))
            llr = log_ratio(x)
            flagged = flags(llr, label, rng)
            left = ratios_after(log_ratio, x, llr, coupling_attack(x, flagged, k))
            found.append([flagged.sum(axis=1), tsum(llr, 0), tsum(left, 0)])
        return np.array(found)

    within = 0
    before, after = ({label: np.empty(0) for label in LABELS} for _ in range(2))
    name, size = f"coupling {d} {c!r}", max((1 << 17) // d, 1)
    for chunk in run_chunks(attack, seed=seed, name=name, trials=each, chunk=size):
        for label, (counts, clean, left) in zip(LABELS, chunk, strict=True):
            within += int((counts <= k).sum())
            before[label] = np.concatenate([before[label], clean])[:KEPT]
            after[label] = np.concatenate([after[label], left[counts <= k]])[:KEPT]
    return Coupling(Tally(within, 2 * each), compare(before), compare(after))


def compare(sums: Mapping[int, Floats]) -> Comparison:
    """Test the first n sums of each label, n being as many as both have.

    The chance that one count of sums gets j ahead of the other is C(2n, n - j)/C(2n, n), by reflection.
    """
    n = min(len(sums[label]) for label in LABELS)
    plus, minus = (np.sort(sums[label][:n]) for label in LABELS)
    both = np.concatenate([plus, minus])
    leads = np.searchsorted(plus, both, "right") - np.searchsorted(minus, both, "right")
    lead = int(abs(leads).max(initial=0))
    chance = math.comb(2 * n, n - lead) / math.comb(2 * n, n)
    return Comparison(sums, lead / max(n, 1), min(1.0, 2 * chance))
