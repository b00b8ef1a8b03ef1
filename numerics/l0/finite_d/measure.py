"""A measure on the line, as monotone polynomial panels and atoms.

On a panel, the value and the mass per unit of x are both polynomials in x in [-1, 1], and the value rises.
The part of a panel on either side of a level is then an interval in x, so tails and truncated moments are
integrals of polynomials, however often the function behind the measure turns.

For example, 1 - (x - 0.3)^2 for a uniform x is cut at 0.3 into two rising panels. A mass u up to 0.7 lies
above the level 1 - u^2, and the integral of the excess over that level is 2 u^3/3.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from numerics import chebyshev
from numerics.arrays import Bools, Floats, Ints
from numerics.chebyshev import NODES, WEIGHTS

MET = 1e-12
"""The relative miss at which a level is taken to meet its target: the accuracy that a table aims at."""

NODE_ERROR = 2e-3
"""Keeping only a panel's nodes moves its excess over any level by less than this share of its range."""

_SAME = 1e-13
"""Atoms this close, relative to their size, are one atom seen through rounding."""


@dataclass(frozen=True, eq=False)
class Panels:
    """One row for each panel, holding its `values` and its `density` at the Chebyshev points."""

    values: Floats
    density: Floats

    def __getitem__(self, index: Bools | Ints) -> "Panels":
        return Panels(self.values[index], self.density[index])

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def weights(self) -> Floats:
        return self.density * WEIGHTS

    @cached_property
    def masses(self) -> Floats:
        return self.weights.sum(axis=1)

    @cached_property
    def lows(self) -> Floats:
        return self.values[:, 0].copy()

    @cached_property
    def highs(self) -> Floats:
        return self.values[:, -1].copy()

    def part(self, lower: Floats, upper: Floats) -> "Panels":
        """Return each panel from x = lower to x = upper."""
        if not len(self):
            return self
        x = chebyshev.points(lower, upper)
        values, density = chebyshev.evaluate(np.array([self.values, self.density]), x)
        return Panels(values, np.maximum(density, 0) * abs(upper - lower)[:, None] / 2)

    def divided(self, pieces: Ints) -> "Panels":
        """Return the same measure with panel i cut into `pieces[i]` equal parts."""
        if pieces.max(initial=1) == 1:
            return self
        index = np.repeat(np.arange(len(self)), pieces)
        place = np.arange(index.size) - (np.cumsum(pieces) - pieces)[index]
        return self[index].part(2 * place / pieces[index] - 1, 2 * (place + 1) / pieces[index] - 1)

    def crossings(self, levels: Floats) -> tuple[Ints, Ints, Floats]:
        """Return the index of the level, the index of the panel, and x, wherever a panel passes a level."""
        # A search for levels is followed by several integrals up to them.
        key, (known, found) = levels.tobytes(), self._last_crossings[0]
        if key != known or found is None:
            rows, columns = ((self.lows < levels[:, None]) & (levels[:, None] < self.highs)).nonzero()
            x = chebyshev.reach(self.values[columns], levels[rows]) if rows.size else np.empty(0)
            found = rows, columns, x
            self._last_crossings[0] = key, found
        return found

    @cached_property
    def _last_crossings(self) -> list[tuple[bytes, tuple[Ints, Ints, Floats] | None]]:
        return [(b"", None)]

    def weights_below(self, levels: Floats) -> Floats:
        """Return, for each level, weights on all the nodes that integrate over the values below it."""
        weights = (self.highs <= levels[:, None])[:, :, None] * self.weights
        rows, columns, x = self.crossings(levels)
        if rows.size:
            weights[rows, columns] = chebyshev.integration(x) * self.density[columns]
        return weights


@dataclass(frozen=True, eq=False)
class Measure:
    """`panels`, and the masses `shares` at the ascending values `atoms`."""

    panels: Panels
    atoms: Floats
    shares: Floats

    @classmethod
    def of(cls, panels: Panels, atoms: Floats, shares: Floats) -> Self:
        """Return the measure of rising panels and any atoms. Panels that rounding left flat become atoms."""
        flat = panels.highs - panels.lows <= _SAME * abs(panels.highs)
        rising = ~flat & (panels.masses > 0)
        if not rising.all():
            atoms = np.concatenate([atoms, panels.highs[flat]])
            shares = np.concatenate([shares, panels.masses[flat]])
            panels = panels[rising]
        order = atoms.argsort(kind="stable")
        order = order[shares[order] > 0]
        atoms, shares = atoms[order], shares[order]
        apart = atoms[1:] - atoms[:-1] > _SAME * abs(atoms[1:])
        if apart.all():
            return cls(panels, atoms, shares)
        leads = np.append(True, apart)
        group, first = np.cumsum(leads) - 1, atoms[leads]
        masses = np.bincount(group, shares).astype(float)
        return cls(panels, first + np.bincount(group, shares * (atoms - first[group])) / masses, masses)

    @cached_property
    def rule(self) -> tuple[Floats, Floats]:
        """Ascending nodes, and their weights."""
        values = np.concatenate([self.panels.values.ravel(), self.atoms])
        order = np.argsort(values, kind="stable")
        return values[order], np.concatenate([self.panels.weights.ravel(), self.shares])[order]

    @cached_property
    def mass(self) -> float:
        return float(self.rule[1].sum())

    @property
    def total(self) -> float:
        """The integral of the values."""
        return self.integral(lambda value: value)

    @cached_property
    def bottom(self) -> float:
        return float(np.concatenate([self.panels.lows, self.atoms]).min(initial=np.inf))

    @cached_property
    def top(self) -> float:
        return float(np.concatenate([self.panels.highs, self.atoms]).max(initial=-np.inf))

    @cached_property
    def reflected(self) -> "Measure":
        panels = Panels(-self.panels.values[:, ::-1], self.panels.density[:, ::-1])
        return Measure(panels, -self.atoms[::-1], self.shares[::-1])

    @cached_property
    def areas(self) -> tuple[Floats, Floats]:
        """Roughly the integral of the excess over each node, from the top down, and those nodes."""
        values, passed, _ = self._passed
        return np.append(0, np.cumsum(passed[:-1] * -np.diff(values))), values

    def discrete(self) -> "Measure":
        """Return the nodes alone, as atoms."""
        return Measure.of(self.panels[np.arange(0)], *self.rule)

    def integral(self, function: Callable[[Floats], Floats]) -> float:
        values, weights = self.rule
        return float(weights @ function(values))

    def split(self, lower: float, upper: float) -> tuple[float, "Measure", float]:
        """Return the mass up to `lower`, the part strictly between the levels, and the mass from `upper` on.

        Each mass is accurate relative to itself.
        """
        panels = self.panels
        rows, columns, x = panels.crossings(np.array([lower, upper]))
        ends = np.repeat([[-1.0], [1.0]], len(panels), axis=1)
        ends[rows, columns] = x
        cut = np.unique(columns)
        first, last = ends[:, cut]
        ones = np.ones(cut.size)
        parts = panels[np.tile(cut, 3)].part(
            np.concatenate([-ones, first, last]), np.concatenate([first, last, ones])
        )
        below, _, above = parts.masses.reshape(3, -1).sum(axis=1)
        below += panels.masses @ (panels.highs <= lower) + self.shares @ (self.atoms <= lower)
        above += panels.masses @ (panels.lows >= upper) + self.shares @ (self.atoms >= upper)
        values, density = panels.values.copy(), panels.density.copy()
        values[cut], density[cut] = (
            parts.values[cut.size : 2 * cut.size],
            parts.density[cut.size : 2 * cut.size],
        )
        within = (panels.highs > lower) & (panels.lows < upper)
        inside = (lower < self.atoms) & (self.atoms < upper)
        middle = Panels(values[within].clip(lower, upper), density[within])
        return float(below), Measure.of(middle, self.atoms[inside], self.shares[inside]), float(above)

    def beyond(self, levels: Floats, *functions: Callable[[Floats], Floats]) -> list[Floats]:
        """Integrate functions of (value - level) over the values from each level on.

        The accuracy is relative to the mass that is there, however small a part of its panel that is.
        """
        level = levels[:, None]
        rows, columns, x = self.panels.crossings(levels)
        parts = self.panels[columns].part(x, np.ones(x.size))
        first = self._by_start[0].searchsorted(levels.min())
        starts, values, weights = self._by_start[:, first:]
        reached = starts >= level
        gaps, near = np.maximum(values - level, 0), np.maximum(parts.values - level[rows], 0)
        return [
            (reached * f(gaps)) @ weights + np.bincount(rows, np.vecdot(parts.weights, f(near)), levels.size)
            for f in functions
        ]

    @cached_property
    def _by_start(self) -> Floats:
        """Rows for the lowest value of each node's panel, ascending, the node, and its weight. Atoms too."""
        panels = self.panels
        nodes = np.array([panels.lows.repeat(NODES.size), panels.values.ravel(), panels.weights.ravel()])
        nodes = np.hstack([nodes, [self.atoms, self.atoms, self.shares]])
        return nodes.take(np.argsort(nodes[0], kind="stable"), axis=1)

    def level_under(self, masses: Floats, slack: float) -> Floats:
        """Return the levels that have these masses above them, with the `slack` of `descend`."""
        values, passed, halfway = self._passed
        start = values[np.minimum(np.searchsorted(passed, masses), values.size - 1)]
        # Among atoms the level is one of them. Among a panel's nodes it lies between two.
        on_atom = np.searchsorted(self.atoms, start, "right") > np.searchsorted(self.atoms, start)
        start = np.where(on_atom, start, np.interp(masses, halfway, values))
        if not self.atoms.size:
            return descend(lambda t, _: self._panels_above(t), masses, self.bottom, self.top, start, slack)
        atoms_above = np.append(np.cumsum(self.shares[::-1])[::-1], 0)

        def mass_above(levels: Floats, wanted: Floats) -> tuple[Floats, Floats]:
            mass, density = self._panels_above(levels)
            least, most = (atoms_above[np.searchsorted(self.atoms, levels, s)] for s in ("right", "left"))
            return np.clip(wanted, mass + least, mass + most), density

        levels = descend(mass_above, masses, self.bottom, self.top, start, slack)
        # A search that closed in on an atom has stopped a float or two above it.
        atoms = self.atoms[np.maximum(np.searchsorted(self.atoms, levels, "right") - 1, 0)]
        return np.where(mass_above(atoms, masses)[0] == masses, atoms, levels)

    @cached_property
    def _passed(self) -> tuple[Floats, Floats, Floats]:
        """The nodes from the top down, and the mass passed at each: with its own weight, and with half."""
        values, weights = (array[::-1] for array in self.rule)
        passed = np.cumsum(weights)
        return values.copy(), passed, passed - weights / 2

    def _panels_above(self, levels: Floats) -> tuple[Floats, Floats]:
        panels = self.panels
        rows, columns, x = panels.crossings(levels)
        mass = (panels.lows >= levels[:, None]) @ panels.masses
        if not rows.size:
            return mass, np.zeros(levels.size)
        density, here = panels.density[columns], chebyshev.interpolation(x)
        part = (chebyshev.integration(-x) * density[:, ::-1]).sum(axis=1)
        slope = (here * chebyshev.derivative(panels.values[columns])).sum(axis=1)
        with np.errstate(all="ignore"):
            rate = (here * density).sum(axis=1) / abs(slope)
        return mass + np.bincount(rows, part, levels.size), np.bincount(rows, rate, levels.size).astype(float)


def descend(
    function: Callable[[Floats, Floats], tuple[Floats, Floats]],
    targets: Floats,
    bottom: float,
    top: float,
    start: Floats,
    slack: float = 0.0,
) -> Floats:
    """Return the levels at which a falling function meets its targets, or else the float just beyond.

    `function(levels, targets)` gives its values and the rates at which they fall. Newton's method runs on the
    logarithms of the value and of the distance from `top`, so that a tail of 1e-100 is reached in a few steps
    whether it fades exponentially or ends in a power. Where what follows is stationary in the level, it is
    enough that the relative miss times the relative width of the bracket is under `slack`.
    """
    levels, live = np.full(targets.size, top), np.flatnonzero(targets > 0)
    t, target = start[live].clip(bottom, top), targets[live]
    low, high = np.full(live.size, bottom), levels[live]
    for attempt in range(200):
        if not live.size:
            break
        value, rate = function(t, target)
        with np.errstate(all="ignore"):
            miss = np.log(value / target)
            low, high = np.where(value > target, t, low), np.where(value > target, high, t)
            met = abs(miss) < MET
            if slack:
                met |= abs(value - target) * (high - low) < slack * target * abs(t)
            if met.all():
                levels[live] = t
                break
            guess = t - (top - t) * np.expm1(-miss * value / (rate * (top - t)))
        grain = np.spacing(np.maximum(abs(low), abs(high)))
        trusted = (low <= guess) & (guess <= high + grain) & (attempt < 12 or attempt % 2 == 1)
        levels[live], done = np.where(met, t, high), met | (high - low <= 2 * grain)
        t = np.where(trusted, np.minimum(np.maximum(guess, low + grain), high - grain), (low + high) / 2)
        if done.any():
            live, t, target, low, high = (each[~done] for each in (live, t, target, low, high))
    return levels


def from_panels(panels: Panels, value_error: Floats) -> Measure:
    """Return the measure of panels that may turn, and whose values are uncertain by `value_error`.

    A panel so uncertain that its nodes say all that is known of it is kept as atoms there.
    """
    rough = NODE_ERROR * np.ptp(panels.values, axis=1) <= value_error
    rising = _rising(panels[~rough], value_error[~rough])
    return Measure.of(rising, panels.values[rough].ravel(), panels.weights[rough].ravel())


def _rising(panels: Panels, value_error: Floats) -> Panels:
    """Cut the panels where they turn, and run the falling parts backwards."""
    slopes = chebyshev.derivative(panels.values)
    before, after = slopes[:, :-1], slopes[:, 1:]
    rows, gaps = np.nonzero(((before < 0) != (after < 0)) & (abs(after - before) > 10 * value_error[:, None]))
    upwards = slopes[rows] * np.where(before[rows, gaps] < 0, 1, -1)[:, None]
    left, right = NODES[gaps], NODES[gaps + 1]
    turns = chebyshev.solve(upwards, np.zeros(rows.size), left, right, (left + right) / 2)
    inner = abs(turns) < 1 - 1e-7
    index = np.concatenate([np.arange(len(panels)), rows[inner]])
    lower = np.concatenate([np.full(len(panels), -1.0), turns[inner]])
    order = np.lexsort((lower, index))
    index, lower = index[order], lower[order]
    upper = np.where(np.diff(index, append=-1) == 0, np.roll(lower, -1), 1.0)
    parts = panels[index].part(lower, upper)
    falling = (parts.lows > parts.highs)[:, None]
    return Panels(*(np.where(falling, array[:, ::-1], array) for array in (parts.values, parts.density)))
