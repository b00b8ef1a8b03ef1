"""The worst that k changed readings can do.

Every classifier here is nondecreasing in each LLR and blind to their order. So against the label +1 nothing
beats overwriting the k readings of largest LLR with a reading of least LLR, and against -1 the reverse. One
attack is thus the worst for all three classifiers. It ranks by LLR and never by x, because the LLR of a
multimodal or heavy-tailed density is not monotone.
"""

from dataclasses import dataclass

import numpy as np

from numerics.arrays import Floats, Function
from numerics.l0.classifiers import saturated
from numerics.noise import Noise


@dataclass(frozen=True)
class Extreme:
    """A reading, and its LLR."""

    reading: float
    llr: float


def worst_attack(x: Floats, llr: Floats, label: int, k: int, extreme: Extreme | None = None) -> Floats:
    """Return the readings after the worst attack on the true `label`.

    `extreme` is the reading that speaks most against the label. Without it the attack copies each row's own
    worst reading, which is already the worst case for a classifier that truncates k or more.
    """
    d = x.shape[-1]
    if not 0 <= k <= d:
        raise ValueError(f"an attack changes from 0 to d = {d} readings, not {k}")
    attacked, support = np.array(x, dtype=float), label * llr
    if k:
        worst = support.argmin(axis=-1, keepdims=True)
        forged = np.take_along_axis(attacked, worst, axis=-1)
        if extreme is not None:
            milder = np.take_along_axis(support, worst, axis=-1) > label * extreme.llr
            forged = np.where(milder, extreme.reading, forged)
        np.put_along_axis(attacked, np.argpartition(support, d - k, axis=-1)[..., d - k :], forged, axis=-1)
    return attacked


def extremes(noise: Noise, mu: float) -> dict[int, Extreme]:
    """Return, for each label, the reading that speaks most against it, among all floats.

    This is a search: a grid that is fine at every turn and kink and reaches 1e308, then a zoom on each of its
    best local extremes.
    """
    grid = _grid(noise, mu)

    def log_ratio(x: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return saturated(noise.log_ratio(x, mu))

    lowest = _least(log_ratio, grid)
    highest = _least(lambda x: -log_ratio(x), grid)
    return {label: Extreme(x, float(log_ratio(np.array(x)))) for label, x in ((1, lowest), (-1, highest))}


def _grid(noise: Noise, mu: float) -> Floats:
    features = np.array([0.0, *noise.turns, *noise.kinks, *noise.support])
    marks = np.unique(features[np.isfinite(features)] + np.array([[-mu], [0], [mu]]))
    near = np.geomspace(1e-12, 1, 40)
    shares = np.concatenate([np.linspace(0, 1, 33), near, 1 - near])
    between = marks[:-1, None] + np.diff(marks)[:, None] * shares
    close = noise.width * np.concatenate([near, np.linspace(0, 64, 2049)])
    steps = np.concatenate([close, np.geomspace(close[-1], 1e308, 4000)])
    return np.unique(noise.centre + np.concatenate([between.ravel(), marks[0] - steps, marks[-1] + steps]))


def _least(function: Function, grid: Floats) -> float:
    """Return the point at which a function is least."""
    values = np.pad(function(grid), 1, constant_values=np.inf)
    dips = np.flatnonzero((values[1:-1] <= values[:-2]) & (values[1:-1] <= values[2:]))
    dips = dips[np.argsort(values[1:-1][dips], kind="stable")[:32]]
    best = grid[dips]
    reach = np.maximum(best - grid[np.maximum(dips - 1, 0)], grid[np.minimum(dips + 1, len(grid) - 1)] - best)
    for _ in range(9):
        tries = best + reach * np.linspace(-1, 1, 65)[:, None]
        best, reach = tries[function(tries).argmin(axis=0), np.arange(len(best))], reach / 32
    return float(best[function(best).argmin()])
