"""The characteristic function phi of one term, and bounds on how slowly it can decay.

`inversion` needs both: the values for its series, and the bounds to know where it may stop. A term that is ±1
has phi = cos t, which is 0 at pi/2 and back at -1 by pi. So a small value says nothing of later ones, and
`envelope` counts only on the mass in panels, never on atoms.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from numerics import chebyshev
from numerics.arrays import Complexes, Floats, Ints
from numerics.l0.finite_d.measure import Panels
from numerics.l0.finite_d.remainders import log_remainder
from numerics.l0.finite_d.terms import Terms
from numerics.l0.finite_d.transforms import gridded_remainder, summed_remainder

_RADIANS = 10
"""How far exp(i frequency L) may turn across one panel. This leaves its 17 nodes about ten to a period."""


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Some rows of `Terms`, less the panels and atoms that are too light to matter. `error` counts those.

    `spans` is the range that each panel's values would cover at their steepest. `spreads` is of all the
    panels, since in a long sum even the lightest can smooth a lattice away.
    """

    panels: Panels
    weights: Floats
    atoms: Floats
    shares: Floats
    levels: Floats
    masses: Floats
    means: Floats
    deviations: Floats
    error: Floats
    spans: Floats
    spreads: tuple[Floats, Floats]

    @classmethod
    def of(cls, terms: Terms, rows: Ints, count: float, tolerance: float) -> Self:
        """Return the rows as far as a sum of `count` terms can tell, to well within `tolerance`."""
        panels, (atoms, shares) = terms.law.finite.panels, terms.atoms
        weights, shares = terms.panel_weights[rows], shares[rows]
        means, deviations = terms.means[rows], terms.deviations[rows]

        def sift(lows: Floats, highs: Floats, masses: Floats) -> tuple[Ints, Floats]:
            # In place, since an oscillating score has thousands of atoms in each row.
            influence = abs((lows + highs) / 2 - means[:, None])
            influence += (highs - lows) / 2
            influence /= deviations[:, None]
            influence *= influence
            influence += 1
            influence *= abs(masses)
            light = influence.max(axis=0) < 1e-4 * tolerance / max(lows.size, 10)
            return np.flatnonzero(~light), influence @ light

        kept, lost = sift(panels.lows, panels.highs, weights.sum(axis=2))
        heavy, lost_atoms = sift(atoms, atoms, shares)
        parts = panels[kept], weights[:, kept], atoms[heavy], shares[:, heavy]
        # A panel that the sum is unlikely to draw from need not be followed through its oscillations.
        masses = abs(weights[:, kept].sum(axis=2)).max(axis=0)
        order = np.argsort(masses)
        unlikely = order[count * np.cumsum(masses[order]) < tolerance / 100]
        spans = 2 * abs(chebyshev.derivative(panels.values[kept])).max(axis=1)
        spans[unlikely] = 0
        error = terms.shape_errors(count)[rows] + lost + lost_atoms + count * masses[unlikely].sum()
        laws = terms.levels[rows], terms.masses[rows], means, deviations
        return cls(*parts, *laws, error, spans, _spreads(panels, weights))

    @cached_property
    def origin(self) -> float:
        return float(np.median(self.means))

    def frequency_within(self, nodes: float) -> float:
        """Return the frequency up to which dividing the panels adds no more than this many nodes."""
        span = float(self.spans.sum())
        return nodes * _RADIANS / (chebyshev.DEGREE * span) if span else math.inf

    def envelope(self, frequency: float) -> Floats:
        """Bound log|phi| from this frequency on, giving each panel the slow decay of a value at a turn."""
        masses, variances = self.spreads
        lost = -(masses * np.expm1(-np.log1p(frequency**2 * variances) / 4)).sum(axis=1)
        return np.log1p(-np.minimum(lost, 1 - 1e-15))

    def curvature(self, limit: float) -> Floats:
        """Return a with log|phi| <= -a frequency^2 up to `limit`, from 1 - cos y >= 2 (y/pi)^2."""
        values = np.append(self.panels.values, self.atoms) - self.origin
        near = abs(values) < math.pi / (2 * limit)
        weights = np.hstack([self.weights.reshape(self.means.size, -1), self.shares])[:, near]
        mass, first, second = (weights @ values[near] ** power for power in range(3))
        return 2 / math.pi**2 * np.maximum(second - first**2 / np.maximum(mass, 1e-300), 0)

    def logarithm(self, step: float, count: int, gridded: bool, floor: float) -> tuple[Ints, Complexes]:
        """Return some j from 1 to `count`, and log phi of the centred term at the frequencies j step.

        At the other j, |phi| is under `floor` in every row.
        """
        panels, weights = self.panels, self.weights
        pieces = np.ceil(np.minimum(self.spans * step * count / _RADIANS, 1e4)).astype(int).clip(1)
        if pieces.max(initial=1) > 1:
            panels = panels.divided(pieces)
            weights = panels.weights_below(self.levels) / self.masses[:, None, None]
        # An atom does not fade, so it would alias on the grid.
        heavy = self.shares.max(axis=0) > 1e-2
        values = np.append(panels.values, self.atoms[~heavy]) - self.origin
        weights = np.hstack([weights.reshape(self.means.size, -1), self.shares[:, ~heavy]])
        rest = (gridded_remainder if gridded else summed_remainder)(values, weights, step, count)
        if heavy.any():
            rest += summed_remainder(self.atoms[heavy] - self.origin, self.shares[:, heavy], step, count)
        j = np.arange(1, count + 1)
        linear = np.outer(self.means - self.origin, step * j)
        faint = ((1 + rest.real) ** 2 + (rest.imag + linear) ** 2).max(axis=0) < floor**2
        if faint.any():
            j, rest, linear = j[~faint], rest[:, ~faint], linear[:, ~faint]
        return j, rest + log_remainder(rest + 1j * linear)


def _spreads(panels: Panels, weights: Floats) -> tuple[Floats, Floats]:
    """Return the mass of each panel in each row, and the variance within it."""
    values = panels.values - panels.lows[:, None]
    masses, first, second = (np.einsum("rpn,pn->rp", weights, values**power) for power in range(3))
    masses, span = np.maximum(masses, 1e-150), values[:, -1]
    return masses, np.maximum(np.minimum(second / masses, span**2) - np.clip(first / masses, 0, span) ** 2, 0)
