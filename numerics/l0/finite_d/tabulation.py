"""Tabulate a noise density and its log-likelihood ratio on panels in z.

Given the label +1, a reading is z + mu and its LLR is L(z) = psi(z) - psi(z + h), with h = 2 mu. Panels start
at every mode, kink and narrow detail, as seen from both labels, and are halved until q and L are polynomials
on them, as far as a sum of d terms can tell, even one that loses its extremes. The errors that remain are
recorded.

This is adaptive piecewise Chebyshev interpolation (see `numerics.chebyshev`). For standard normal noise with
mu = 0.01 and d = 10,000, it keeps 18 panels, from z = -11.3 to 11.3.
"""

import math
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Self

import numpy as np

from numerics import chebyshev
from numerics.arrays import Bools, Floats, Function
from numerics.details import detail_edges
from numerics.estimates import OutOfReach
from numerics.l0.finite_d.error_budget import ROUNDING, ErrorBudget
from numerics.l0.finite_d.measure import NODE_ERROR
from numerics.noise import Noise

_TOLERANCE = 1e-12
"""The error that one panel may add to a probability, so that a hundred stay within `tolerance_at`'s 1e-10."""
_MANY_PANELS, _USUAL_LIMIT, _MOST_PANELS = 300, 600, 1200
"""Limits on time, for a score that oscillates without end. They are working values, not derived. From the
first on only the worst panels are halved. A table stops at the second, or if it starts large at up to the
third.
"""
_JUDGED = 1e80
"""From this d on, errors are held against their limits, and a table may always grow to `_MOST_PANELS`."""

_NEGLIGIBLE = 1e-18
"""A panel of less influence is dropped. Thousands of them together stay far below `_TOLERANCE`."""
_FARTHEST = 1e150
"""No panel lies farther out, so that the square of a position is still a float."""
_CERTAIN = 1e120
"""An LLR this large counts as infinite: no 1e100 others can outweigh it."""

_DECISIVE = 100
"""Such an LLR means odds of 1e43, which all but settle the label. Only its relative accuracy matters."""

_THIN = 64
"""A panel of fewer floats than this is not halved, since its 17 nodes would no longer be distinct."""


@dataclass(frozen=True, eq=False)
class Cells:
    """One row for each panel from `lower` to `upper`: L and the density per unit of x at its nodes.

    `values` is 0 where L is `infinite`. `value_error` and `mass_error` say how far L and the mass may be off.
    """

    lower: Floats
    upper: Floats
    values: Floats
    density: Floats
    infinite: Bools
    value_error: Floats
    mass_error: Floats

    def __getitem__(self, index: np.ndarray) -> Self:
        return type(self)(*(getattr(self, field.name)[index] for field in fields(self)))

    def __add__(self, other: Self) -> Self:
        names = [field.name for field in fields(self)]
        return type(self)(*(np.concatenate([getattr(self, name), getattr(other, name)]) for name in names))

    @property
    def masses(self) -> Floats:
        return self.density @ chebyshev.WEIGHTS

    @property
    def thin(self) -> Bools:
        return self.upper - self.lower < _THIN * np.spacing(np.maximum(abs(self.lower), abs(self.upper)))

    @property
    def singular(self) -> Bools:
        """Whether a panel too thin to halve still hides something, as it does beside a singular point."""
        return self.thin & (self.value_error > 1e-6 * abs(self.values).max(axis=1))

    @property
    def error_budget(self) -> ErrorBudget:
        lows, highs = self.values.min(axis=1), self.values.max(axis=1)
        masses, singular, size = self.masses, self.singular, np.maximum(highs, -lows)
        value_error = self.value_error + ROUNDING * size
        lows, highs = lows - np.minimum(value_error, 1 + abs(lows)), highs + value_error
        # Inside a singular panel is a geometric series of further ones.
        mass_error = self.mass_error + np.where(singular, 5, ROUNDING) * masses
        return ErrorBudget(lows, highs, masses, value_error + 5 * size * singular, mass_error, singular)

    def scaled(self, factor: Floats | float) -> Self:
        return replace(self, density=(self.density.T * factor).T, mass_error=self.mass_error * factor)


def influence(cells: Cells, d: float) -> tuple[Floats, Floats]:
    """Return how far each panel can move an error probability at dimension d, and how far its errors can.

    These are orders of magnitude, which choose the panels to halve and to drop. With sigma the root mean
    square of L, a panel of mass m whose values reach `size` times sigma has the influence gain * m * size.
    For its errors, the value error takes the place of the values, and the mass error that of m.
    """
    total, budget = cells.masses.sum(), cells.error_budget
    masses, mass_error = cells.masses / total, cells.mass_error / total
    values = np.minimum(cells.values, _DECISIVE)
    value_error = cells.value_error * _DECISIVE / np.maximum(budget.lows, _DECISIVE)
    sigma = math.sqrt((cells.density * values**2 @ chebyshev.WEIGHTS).sum() / total) or 1.0
    largest = abs(values).max(axis=1)
    size = np.maximum(largest / sigma, 1)
    # A change in the mean of one term moves the standardised sum sqrt(d) times as far. Where the sum's
    # own deviation, sigma sqrt(d), passes 1, the lever is made more cautious by that factor.
    lever = max(math.sqrt(d), d * sigma)
    gain = _gains(_tail_masses(budget, masses * ~cells.infinite), size, lever, d)
    # Of the infinite LLRs only the number matters, so such a panel's influence is its share of their mass.
    gain[cells.infinite] = 1 / (masses[cells.infinite].sum() + 1 / d)
    # Rare large values, as at a jump of psi, must not excuse an error in the rest.
    scale = np.clip(largest, min(masses @ largest, sigma) or 1.0, sigma)
    errors = gain * (masses * value_error / scale + mass_error * size)
    if d > 1e3 and sigma < 0.1:
        # The mean then comes from exp(-L) (see `ratio`), which is large where only the other label has mass.
        lows, highs = values.min(axis=1), values.max(axis=1)
        capped = ErrorBudget(lows, highs, masses, value_error, mass_error, budget.singular)
        errors += capped.in_divergence() * lever / sigma * (lows < -1)
    return gain * masses * size, errors


def _gains(tails: Floats, size: Floats, lever: float, d: float) -> Floats:
    """Return the factor by which a sum of d terms magnifies a finite panel's m * size, by its stronger route.

    variance:  the panel holds m size^2 of it, so the gain is `size`.
    extremes:  a dropped panel shifts the mean, so the gain is `lever`. But it is dropped only with the whole
               tail that it lies in, and once that shifts the sum by many deviations the outcome is settled.
               So the influence is at most the panel's share of the tail's mass, or of 1/d if that is more.
    """
    return np.maximum(size, np.minimum(lever, 1 / (size * (tails + 1 / d))))


def _tail_masses(budget: ErrorBudget, masses: Floats) -> Floats:
    """Return the mass of the lighter tail, upper or lower, that each panel lies in."""
    # A panel may start among a valley's values and end far beyond. Only a small table can follow it that far.
    few = masses.size < _MANY_PANELS
    sides = budget, budget.reflected()
    return np.minimum(*(_reaching(side.highs, side.highs if few else side.lows, masses) for side in sides))


def _reaching(highs: Floats, levels: Floats, masses: Floats) -> Floats:
    """Return the mass of the panels that reach each level."""
    order = np.argsort(-highs)
    return np.cumsum(masses[order])[np.searchsorted(-highs[order], -levels, "right") - 1]


def tolerance_at(d: float) -> float:
    """Return the error aimed at: few terms leave a rough law, on which digits are dear."""
    return 10 ** float(np.interp(math.log10(d), [1, 2, 3], [-4.7, -7, -10]))


def tabulate(noise: Noise, h: float, d: float) -> Cells:
    """Return the panels that matter to a sum of d LLRs, with masses that add up to 1."""
    with np.errstate(all="ignore"):
        edges = _first_edges(noise, h)
        heights = np.exp(noise.psi(edges))
        reach = np.maximum(heights[:-1], heights[1:]) * np.diff(edges) / noise.width
        near_kink = np.isin(edges, noise.breaks())
        kept = (reach > 1e-24 / d) | near_kink[:-1] | near_kink[1:]
        cells = _sample(noise, h, edges[:-1][kept], edges[1:][kept])
        cells = _with_slabs(_refined(noise, h, d, _with_far_tails(cells)), noise, h)
        cells = cells.scaled(1 / cells.masses.sum())
        influences, errors = influence(cells, d)
    if not np.isfinite(errors).all():
        raise OutOfReach("the density or its likelihood ratio overflows floating point")
    squares = cells.density * np.minimum(cells.values, _DECISIVE) ** 2 @ chebyshev.WEIGHTS
    if squares[cells.singular].sum() > 1e-3 * squares.sum():
        raise OutOfReach("the likelihood ratio changes between neighbouring floats, beside a singular point")
    if influences.size > _MANY_PANELS:
        # Following a panel between its nodes is wasted where the whole table has a greater error.
        order = np.argsort(influences)
        slight = order[NODE_ERROR * np.cumsum(influences[order]) < influence(cells, 1)[1].sum()]
        spans = np.ptp(cells.values[slight], axis=1)
        cells.value_error[slight] = np.maximum(cells.value_error[slight], NODE_ERROR * spans)
    return cells[(influences + errors > _NEGLIGIBLE) | cells.singular | cells.infinite]


@lru_cache(maxsize=16)
def _ladders(noise: Noise) -> tuple[Floats, Floats]:
    """Return the first edges, and for each the scale of what it is there to show.

    They lie at doubling distances from each mark, from its own width on, and about each detail that would
    fall between the nodes of those panels.
    """
    marks = noise.marks(landmarks=False)
    steps = noise.width * 2.0 ** np.arange(-60, min(500, math.log2(_FARTHEST / noise.width)))
    gaps = np.diff(marks, prepend=-np.inf, append=np.inf)
    edges, scales = [], []
    for side, room in ((-1, gaps[:-1]), (1, gaps[1:])):
        rows, columns = np.nonzero(steps < 0.75 * room[:, None])
        points = marks[rows] + side * steps[columns]
        beside = noise.psi(marks + side * 4 * np.spacing(abs(marks)))
        fallen = ~(abs(noise.psi(points) - beside[rows]) < 0.5) & (steps[columns] > 1e-13 * abs(points))
        # Beside a zero of the density psi falls at every scale, and the halving will see to that.
        fallen &= (beside[rows] > -20) | np.isin(marks[rows], noise.turns) | (steps[columns] >= noise.width)
        first = np.full(marks.size, np.inf)
        np.minimum.at(first, rows[fallen], steps[columns][fallen])
        used = steps[columns] >= first[rows]
        edges.append(points[used])
        scales.append(steps[columns][used])
    rungs = np.concatenate([marks, *edges])
    details, lengths = detail_edges(noise, np.unique(rungs))
    return np.append(rungs, details), np.concatenate([np.full(marks.size, noise.width), *scales, lengths])


def _first_edges(noise: Noise, h: float) -> Floats:
    ladders, scales = _ladders(noise)
    edges = np.unique(np.concatenate([ladders, ladders[scales < h] - h, noise.breaks() - h]))
    return edges[(edges >= noise.support[0]) & (edges <= noise.support[1])]


@lru_cache(maxsize=4)
def _secant(noise: Noise, h: float) -> Function:
    """Every round of halving needs it, and for a polynomial it takes exact arithmetic to set up."""
    return noise.secant(h)


def _sample(noise: Noise, h: float, lower: Floats, upper: Floats) -> Cells:
    length = upper - lower
    # The end nodes stand just inside, so that both z and z + h stay on their own side of a kink.
    first, last = (np.maximum(2 * np.spacing(abs(end) + h), 1e-16 * length) for end in (lower, upper))
    inner = lower + np.minimum(first, length / 4), upper - np.minimum(last, length / 4)
    z = np.clip(chebyshev.points(lower, upper), inner[0][:, None], inner[1][:, None])
    density = np.exp(noise.psi(z)) * (length / noise.width)[:, None]
    values = np.maximum(h * _secant(noise, h)(z), -1e3)
    infinite, unsure = values.max(axis=1) > _CERTAIN, values < _CERTAIN**0.5
    values[infinite] = 0
    mass_error = 2 * chebyshev.remainder(density) + (density * unsure @ chebyshev.WEIGHTS) * infinite
    return Cells(lower, upper, values, density, infinite, chebyshev.remainder(values), mass_error)


def _with_far_tails(cells: Cells) -> Cells:
    """Count the mass beyond the last panel as an error, taking it to go on falling as it has."""
    masses = cells.masses
    for last, before, end in ((0, 1, -cells.lower[0]), (-1, -2, cells.upper[-1])):
        if end > _FARTHEST / 4 and masses[last] > 0:
            cells.mass_error[last] += 3 * masses[last] / max(1 - masses[last] / masses[before], 1e-6)
    return cells


def _refined(noise: Noise, h: float, d: float, cells: Cells) -> Cells:
    """Halve the panels that add error, the worst first once they are many, until that no longer helps."""
    cells = cells[cells.masses > 0]
    settled = np.maximum(-cells.lower, cells.upper) > _FARTHEST / 4
    limit = _MOST_PANELS if d >= _JUDGED else 0
    for _ in range(400):
        influences, errors = influence(cells, d)
        # Panels that will be dropped cost nothing later, and a heavy tail has hundreds.
        size = int(np.count_nonzero(influences + errors > _NEGLIGIBLE))
        limit = limit or min(max(3 * size // 2, _USUAL_LIMIT), _MOST_PANELS)
        errors, room = errors * ~(settled | cells.thin), limit - size
        worst = np.argsort(-errors, kind="stable")[: max(room, 0)]
        enough = _TOLERANCE if errors.size < _MANY_PANELS else max(errors.max() / 1e3, tolerance_at(d) / 100)
        worst = worst[errors[worst] > enough]
        if not worst.size:
            break
        old = cells[worst]
        middle = (old.lower + old.upper) / 2
        new = _sample(noise, h, np.concatenate([old.lower, middle]), np.concatenate([middle, old.upper]))
        before, after = _roughness(old), _roughness(new).reshape(2, -1)
        steep = old.values.max(axis=1) > 10 * np.maximum(old.values.min(axis=1), _DECISIVE)
        rounding = np.tile((before < 1e-7) & (after.min(axis=0) > before / 4) & ~steep, 2)
        others, alive = np.delete(np.arange(errors.size), worst), new.masses > 0
        cells, settled = cells[others] + new[alive], np.concatenate([settled[others], rounding[alive]])
    return cells


def _roughness(cells: Cells) -> Floats:
    return cells.mass_error / cells.masses + cells.value_error / (abs(cells.values).max(axis=1) + 1e-300)


def _with_slabs(cells: Cells, noise: Noise, h: float) -> Cells:
    """Give the slab within h before each break its exact width, which its rounded ends do not have.

    Before a jump of psi the LLR is of order 1, so that slab matters even when no float lies inside it.
    """
    for point in noise.breaks():
        start, grain = point - h, np.spacing(abs(point))
        inside = (cells.lower >= start) & (cells.upper <= point)
        if h < _THIN * grain:
            cells = cells[~inside] + _jump(noise, h, point, 16 * _THIN * grain)
        elif h < 1e-3 * abs(point):
            cells = cells.scaled(np.where(inside, h / (point - start), 1))
    return cells


def _jump(noise: Noise, h: float, point: float, step: float) -> Cells:
    """Return the slab before `point` as one panel if psi jumps there, and otherwise no panel."""
    slab = _sample(noise, step, np.array([point - 0.6 * step]), np.array([point - 0.4 * step]))
    drift = step * abs(noise.score(point + np.array([-step, step])))
    jumps = slab.infinite | (abs(slab.values[:, 0]) > 1e3 * drift.max())
    slab = slab.scaled(h / (slab.upper - slab.lower))
    slab.value_error[:], slab.mass_error[:] = drift[0], drift[0] * slab.masses
    return slab[jumps & (drift[0] < 1e-6) & (slab.masses > 0)]


@lru_cache(maxsize=16)
def is_symmetric(noise: Noise) -> bool:
    """Say whether psi equals its mirror image to rounding, at points that close in on every mark."""
    marks = np.unique([*noise.turns, *noise.breaks()])
    with np.errstate(all="ignore"):
        edges = np.sort(_ladders(noise)[0])
        # Tails without mass decide nothing, and are the dearest to evaluate.
        has_mass = noise.psi(edges) > -300
        kept = has_mass[:-1] | has_mass[1:]
        z = chebyshev.points(edges[:-1][kept], edges[1:][kept])[:, 1:-1:3].ravel()
        here, there = noise.psi(z), noise.psi(marks[0] + marks[-1] - z if marks.size else -z)
        rounding = 1e-14 * (1 + abs(here)) + 1e-15 * abs(noise.score(z)) * (abs(z) + abs(marks).sum())
        equal = abs(here - there) <= np.minimum(rounding, 1e-9)
        return bool(np.all(equal | (np.maximum(here, there) < -300)))
