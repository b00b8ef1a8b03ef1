"""The worst that k changed readings can do.

Every classifier here is nondecreasing in each LLR and blind to their order. So against the label +1 nothing
beats overwriting the k readings of largest LLR with a reading of least LLR, and against -1 the reverse. One
attack is thus the worst for all three classifiers. It ranks by LLR and never by x, because the LLR of a
multimodal or heavy-tailed density is not monotone. Where the coordinates of a plain sum have unequal ranges,
it ranks by how far each LLR is from its own extreme.

The adversary is that of Delgosha, Hassani and Pedarsani (arXiv:2203.04855, 2022); its worst attack is derived
here. Against the label +1 with k = 1, the LLRs -1, 1, 2, 3, 4 become -1, 1, 2, 3, -1, and TSum_1 falls from 6
to 2.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Generic, TypeVar

import numpy as np

from numerics.arrays import Bools, Floats, Function, Ints
from numerics.l0.classifiers import CERTAIN, saturated
from numerics.noise import Noise

Value = TypeVar("Value", float, Floats)

_LAST_FLOAT = float(np.finfo(float).max)
_FAR = 1e6
"""In widths. Farther out an oscillating LLR may differ at random between neighbouring floats."""

_NEAR_DIPS, _FAR_DIPS = 32, 3
"""How many local extremes are zoomed in on: working values, not derived. Far ones may need ball arithmetic,
which is slow.
"""

_LEVEL = 1e-12
"""LLRs that differ by less than this share of their size may differ by rounding alone."""


@dataclass(frozen=True)
class Extreme(Generic[Value]):
    """A reading and its LLR: one for all coordinates, or one for each."""

    reading: Value
    llr: Value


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
        if extreme is not None and np.ndim(extreme.llr):
            places = _largest(support - label * extreme.llr, k)
            forged = extreme.reading[places]
        else:
            places, forged = _largest(support, k), _common_forgery(attacked, support, label, extreme)
        np.put_along_axis(attacked, places, forged, axis=-1)
    return attacked


def ratios_after(log_ratio: Function, x: Floats, llr: Floats, attacked: Floats) -> Floats:
    """Return the LLRs of the attacked readings, computing only those that are not among x's `llr` already."""
    changed, after = attacked != x, llr.copy()
    after[changed] = log_ratio(attacked[changed])
    return after


def _largest(values: Floats, k: int) -> Ints:
    return np.argpartition(values, -k, axis=-1)[..., -k:]


def _common_forgery(x: Floats, support: Floats, label: int, extreme: Extreme[float] | None) -> Floats:
    worst = support.argmin(axis=-1, keepdims=True)
    own = np.take_along_axis(x, worst, axis=-1)
    if extreme is None:
        return own
    return np.where(np.take_along_axis(support, worst, axis=-1) > label * extreme.llr, extreme.reading, own)


@lru_cache(maxsize=64)
def extremes(noise: Noise, mu: float) -> dict[int, Extreme[float]]:
    """Return, for each label, the reading that speaks most against it, among all floats.

    This is a search: a grid that is fine at every mark of the noise and reaches the last float, then a zoom
    on each of its best local extremes. At a zero of the density the LLR is infinite, whether or not a float
    lies exactly there, and it is taken to be so wherever it is undecided.
    """
    marks = np.unique(noise.marks() + np.array([[-mu], [0], [mu]]))
    grid = _grid(noise, marks, mu)
    ratios = noise.log_ratio(grid, mu)

    def against(label: int) -> Extreme[float]:
        def support(x: Floats) -> Floats:
            return label * saturated(noise.log_ratio(x, mu))

        values = label * saturated(ratios)
        if np.nanmin(values) == -CERTAIN or np.isnan(values).any():
            return Extreme(float(grid[np.nanargmin(values)]), -label * CERTAIN)
        bottoms = _bottoms(support, grid, values, _is_near(noise, marks, grid))
        depths = support(bottoms)
        suspects = np.concatenate([bottoms[_is_near(noise, marks, bottoms)], noise.centre + marks])
        bottomless = _falls_without_end(support, suspects, np.spacing(abs(suspects) + abs(mu)))
        least = -CERTAIN if bottomless.any() or np.isnan(depths).any() else depths.min()
        return Extreme(float(bottoms[np.nanargmin(depths)]), label * float(least))

    return {label: against(label) for label in (1, -1)}


def _grid(noise: Noise, marks: Floats, mu: float) -> Floats:
    near = np.geomspace(1e-12, 1, 40)
    shares = np.concatenate([np.linspace(0, 1, 33), near, 1 - near])
    between = marks[:-1, None] + np.diff(marks)[:, None] * shares
    close = noise.width * np.concatenate([near, np.linspace(0, 64, 2049)])
    far = _FAR * noise.width
    steps = np.concatenate([close, np.geomspace(close[-1], far, 150), np.geomspace(far, 1e308, 100)])
    # A mark that stands alone in a tail gets the grid that the outermost ones have, on both sides.
    alone = np.diff(marks) > 64 * noise.width
    onward, back = np.append(marks[:-1][alone], marks[-1]), np.append(marks[1:][alone], marks[0])
    parts = [between, onward[:, None] + close, back[:, None] - close, marks[0] - steps, marks[-1] + steps]
    details = np.array(noise.features.points)
    parts += [np.linspace(details[:-1], details[1:], 5) + shift for shift in (-mu, mu)]
    with np.errstate(over="ignore"):
        grid = noise.centre + np.concatenate([part.ravel() for part in parts])
    return np.unique(np.append(grid, [-np.inf, np.inf]).clip(-_LAST_FLOAT, _LAST_FLOAT))


def _is_near(noise: Noise, marks: Floats, x: Floats) -> Bools:
    lower, upper = noise.centre + marks[[0, -1]] + np.array([-_FAR, _FAR]) * noise.width
    return (lower < x) & (x < upper)


def _bottoms(function: Function, grid: Floats, values: Floats, near: Bools) -> Floats:
    """Return the grid's least point, and the bottom of each of its deepest dips."""
    before, here, after = values[:-2], values[1:-1], values[2:]
    rise = np.maximum(before, after) - here
    dips = 1 + np.flatnonzero((here <= before) & (here <= after) & (rise > _LEVEL * abs(here)))
    dips = dips[np.argsort(values[dips], kind="stable")]
    dips = np.concatenate([dips[near[dips]][:_NEAR_DIPS], dips[~near[dips]][:_FAR_DIPS]])
    best = grid[dips]
    reach = np.maximum(best - grid[dips - 1], grid[dips + 1] - best)
    zooming = np.arange(best.size)
    for _ in range(20):
        if not zooming.size:
            break
        with np.errstate(over="ignore"):
            tries = best[zooming] + reach[zooming] * np.linspace(-1, 1, 17)[:, None]
        found = function(tries := tries.clip(-_LAST_FLOAT, _LAST_FLOAT))
        best[zooming], reach = tries[found.argmin(axis=0), np.arange(zooming.size)], reach / 8
        zooming = zooming[np.ptp(found, axis=0) > _LEVEL * abs(found[0])]
    return np.append(best, grid[values.argmin()])


def _falls_without_end(function: Function, points: Floats, grain: Floats) -> Bools:
    """Say where a function falls at least as a logarithm does, on closing in from either side.

    A logarithm falls by the same amount each time that the distance shrinks 16-fold. Towards a finite limit
    the falls shrink too: by more than a quarter, for any power of the distance above 0.1.
    """
    distances = np.multiply.outer(16.0 ** np.arange(5, 0, -1), [-1, 1])[..., None] * grain
    values = function(points + distances)
    falls = -np.diff(values, axis=0)
    steady = (falls[0] > 0) & (falls[1:] > 0.75 * falls[:-1]).all(axis=0)
    return (steady & (falls[-1] > 1e-6 * abs(values[-1]))).any(axis=0)
