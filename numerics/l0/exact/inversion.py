"""P(S <= 0) for sums of independent terms, from their characteristic functions.

If |S| < P, then sign(S) is a sawtooth's Fourier series plus S/P, and so

    P(S < 0) + P(S = 0)/2  =  1/2 - E S/P - sum over j >= 1 of Im phi(2 pi j/P)/(pi j).

Bernstein's inequality gives P, or settles the question at once. The series stops where an envelope of |phi|
shows that it cannot revive, as it does for a nearly lattice sum. Where that is too far, as for a few terms or
for heavy atoms, the all-atom outcomes are enumerated, the rest of the series is tapered, and its last octaves
measure what is missing.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from numerics.arrays import Bools, Floats, Ints
from numerics.l0.exact import chebyshev
from numerics.l0.exact.lattice import enumerate_atoms
from numerics.l0.exact.remainders import log_remainder
from numerics.l0.exact.terms import Sums
from numerics.l0.exact.transforms import Complexes, gridded_remainder, summed_remainder

_FEW_FREQUENCIES = 256
_MOST_ENTRIES = 2**19
_MOST_ATOMS = 6

_REVIVALS = 50
"""By this frequency, in units of a term's deviation, a lattice has shown itself many times."""


def chance_of_error(sums: Sums, importance: Floats, tolerance: float) -> tuple[Floats, Floats]:
    """Return P(S < 0) + tie P(S = 0) for each sum, and error estimates.

    The work stops once the errors, weighted by `importance`, add up to `tolerance`, or at a fixed limit.
    """
    neglect = np.minimum(1e-3 * tolerance / np.maximum(importance * importance.size, 1e-300), 0.1)
    neglect = np.minimum(neglect, 1e-3 * tolerance * 1e4)
    least, most = _range(sums, neglect)
    chances = np.where(most < 0, 1.0, np.where(least > 0, 0.0, sums.tie))
    errors = 2 * neglect
    if (live := (least <= 0) & (most >= 0) & (sums.deviations > 0)).any():
        period = 1.001 * np.maximum(most, -least)[live].max()
        series = _Series(sums, live, period, tolerance)
        chances[live], missing = series.summed(importance[live], neglect[live])
        errors[live] += missing
    return np.clip(chances, 0, 1), np.minimum(errors, 1)


def _range(sums: Sums, neglect: Floats) -> tuple[Floats, Floats]:
    """Return bounds that each sum passes with a probability under `neglect`."""
    terms, n, depth = sums.terms, sums.counts, -np.log(neglect)
    values, weights = terms.law.finite.rule
    rare = np.searchsorted(np.cumsum(weights), neglect * terms.masses / np.maximum(n, 1) / 10)
    bottom = np.minimum(values[np.maximum(rare - chebyshev.DEGREE, 0)], terms.means)
    rare = np.searchsorted(np.cumsum(weights[::-1]), neglect * terms.masses / np.maximum(n, 1) / 10)
    top = np.minimum(values[::-1][np.maximum(rare - chebyshev.DEGREE, 0)], terms.levels)

    def reach(step: Floats) -> Floats:
        bernstein = step * depth / 3 + np.sqrt((step * depth / 3) ** 2 + 2 * depth * sums.deviations**2)
        return np.where(sums.deviations > 0, np.minimum(bernstein, n * step), 0) + sums.slack

    return sums.centres - reach(terms.means - bottom), sums.centres + reach(np.maximum(top - terms.means, 0))


@dataclass(frozen=True, eq=False)
class _Lattice:
    """The outcomes in which every term is one of a few heavy atoms, given by their columns."""

    columns: Ints
    chances: Floats


class _Series:
    """The series for the sums in `live`, at frequencies that they share."""

    def __init__(self, sums: Sums, live: Bools, period: float, tolerance: float) -> None:
        terms = sums.terms
        self.terms, self.tie, self.period, self.tolerance = terms, sums.tie, period, tolerance
        self.counts, self.centres, self.slack = sums.counts[live], sums.centres[live], sums.slack[live]
        self.berry_esseen = sums.berry_esseen[live]
        self.rows = rows = np.flatnonzero(live) if terms.levels.size > 1 else np.zeros(1, dtype=int)
        self.means, self.deviations = terms.means[rows], terms.deviations[rows]
        self.origin, self.step = float(np.median(self.means)), 2 * math.pi / period

        panels, (atoms, shares) = terms.law.finite.panels, terms.atoms
        weights, shares = terms.panel_weights[rows], shares[rows]
        panel_say = self._say(panels.lows, panels.highs, abs(weights.sum(axis=2)))
        atom_say = self._say(atoms, atoms, abs(shares))
        kept, heavy = (
            say.max(axis=0) > 1e-4 * tolerance / max(say.shape[1], 10) for say in (panel_say, atom_say)
        )
        self.panels, self.weights = panels[kept], weights[:, kept]
        self.atoms, self.shares = atoms[heavy], shares[:, heavy]
        self.doubt = (
            terms.shape_doubts[rows] + panel_say[:, ~kept].sum(axis=1) + atom_say[:, ~heavy].sum(axis=1)
        )

    def _say(self, lows: Floats, highs: Floats, masses: Floats) -> Floats:
        reach = np.maximum(abs(lows - self.means[:, None]), abs(highs - self.means[:, None]))
        return masses * (1 + (reach / self.deviations[:, None]) ** 2)

    def summed(self, importance: Floats, neglect: Floats) -> tuple[Floats, Floats]:
        most = self._most_frequencies()
        needed = self._frequencies_needed(neglect, most)
        if needed <= _FEW_FREQUENCIES:
            return self._partial_sum(needed, None, taper=False)
        lattice = self._lattice(neglect)
        atomic = self.shares[:, lattice.columns].sum(axis=1) if lattice else 0.0
        if lattice and np.all(self.counts * (1 - atomic) < 1e-14 * self.counts + neglect):
            return lattice.chances, self.doubt + 1e-12
        revealing = _REVIVALS / (self.step * np.median(self.deviations))
        count = int(min(max(revealing, _FEW_FREQUENCIES), most))
        while needed > count:
            chances, errors = self._partial_sum(count, lattice, taper=True)
            if count < revealing / 4:
                unseen = self._envelope(count * self.step) - np.power(atomic, self.counts)
                errors += 2 * np.maximum(unseen, 0) * self.berry_esseen
            if count == most or importance @ errors <= max(
                self.tolerance, 3 * (importance * self.doubt).sum()
            ):
                return chances, errors
            count = min(4 * count, most)
        return self._partial_sum(needed, lattice, taper=False)

    def _most_frequencies(self) -> int:
        """Return the length of series that fits a fixed amount of memory."""
        nodes = self.panels.values.size + self.atoms.size
        if not self._can_grid:
            return max(_MOST_ENTRIES * 4 // max(nodes, self.counts.size, 128), 64)
        # Panels are divided to follow the highest frequency, which costs nodes in every row.
        growth = 2 * self._slopes.sum() * self.step * self.rows.size
        return max(int(min(2**16, _MOST_ENTRIES / self.counts.size, 8 * _MOST_ENTRIES / (growth + 16))), 64)

    @property
    def _can_grid(self) -> bool:
        return bool(self.counts.max() < 1e6)

    @cached_property
    def _slopes(self) -> Floats:
        return 2 * abs(chebyshev.derivative(self.panels.values)).max(axis=1)

    @cached_property
    def _spreads(self) -> tuple[Floats, Floats]:
        """The mass of each panel in each row, and the variance within it."""
        values = self.panels.values - self.panels.lows[:, None]
        masses, first, second = (np.einsum("rpn,pn->rp", self.weights, values**power) for power in range(3))
        masses = np.maximum(masses, 1e-300)
        return masses, np.maximum(
            np.minimum(second / masses, values[:, -1] ** 2) - np.clip(first / masses, 0, values[:, -1]) ** 2,
            0,
        )

    def _envelope(self, frequency: float) -> Floats:
        """Bound |phi| from this frequency on, giving each panel the slow decay of a value at a turn."""
        masses, variances = self._spreads
        lost = (masses * -np.expm1(-np.log1p(frequency**2 * variances) / 4)).sum(axis=1)
        return np.exp(self.counts * np.log1p(-np.minimum(lost, 1 - 1e-16)))

    def _frequencies_needed(self, neglect: Floats, most: int) -> int:
        """Return how many terms of the series can matter, or more than `most`."""
        frequency = 0.5 / self.deviations.max()
        if np.all(self._envelope(frequency) < neglect):
            frequency = min(frequency, self._first_decay(frequency, neglect))
        else:
            while frequency < most * self.step and not np.all(self._envelope(frequency) < neglect):
                frequency *= 1.5
        return math.ceil(min(frequency / self.step, most + _FEW_FREQUENCIES))

    def _first_decay(self, limit: float, neglect: Floats) -> float:
        """Return the frequency from which |phi| < neglect, up to `limit`, by 1 - cos y >= 2 (y/pi)^2."""
        values = np.concatenate([self.panels.values.ravel(), self.atoms]) - self.origin
        near = abs(values) < math.pi / (2 * limit)
        weights, values = (
            np.hstack([self.weights.reshape(self.rows.size, -1), self.shares])[:, near],
            values[near],
        )
        spread = weights @ values**2 - (weights @ values) ** 2 / np.maximum(weights.sum(axis=1), 1e-300)
        with np.errstate(divide="ignore", over="ignore"):
            return math.pi * math.sqrt(np.max(-np.log(neglect) / (2 * self.counts * np.maximum(spread, 0))))

    def _lattice(self, neglect: Floats) -> _Lattice | None:
        heights = self.shares.max(axis=0)
        columns = np.argsort(-heights, kind="stable")[: min(np.sum(heights > 1e-9), _MOST_ATOMS)]
        while columns.size:
            atoms, shares = self.atoms[columns], np.maximum(self.shares[:, columns], 0)
            total = np.clip(shares.sum(axis=1), 1e-300, 1)
            blurred = atoms.size > 1 and self.slack.max() > 1e-3 * abs(atoms[1] - atoms[0])
            if blurred or np.all(total**self.counts < neglect):
                break
            each = np.broadcast_to(shares / total[:, None], (self.counts.size, atoms.size))
            offsets = self.centres - self.counts * self.means
            below = enumerate_atoms(atoms, each, self.counts, offsets, self.slack, self.tie)
            if below is not None:
                return _Lattice(columns, below * total**self.counts)
            columns = columns[:-1]
        return None

    def _partial_sum(self, count: int, lattice: _Lattice | None, taper: bool) -> tuple[Floats, Floats]:
        j = np.arange(1, count + 1)
        phi, rounding = self._transform(count)
        chances = 0.5 - self.centres / self.period
        if lattice:
            atoms, shares = self.atoms[lattice.columns], self.shares[:, lattice.columns]
            total, offsets = np.maximum(shares.sum(axis=1), 1e-300), self.centres - self.counts * self.means
            single = shares @ np.exp(1j * self.step * np.outer(atoms, j))
            phi -= single ** self.counts[:, None] * np.exp(1j * self.step * np.outer(offsets, j))
            centres = offsets + self.counts * (shares @ atoms) / total
            chances += lattice.chances - total**self.counts * (0.5 - centres / self.period)
        series = phi / (np.pi * j)
        density = (1 + 2 * abs(phi).sum(axis=1)) / self.period
        errors = self.doubt + rounding + self.slack * density
        if not taper:
            return chances - series.imag.sum(axis=1), errors
        fine, half, quarter = (series @ np.exp(-30 * (j * scale / count) ** 8) for scale in (1, 2, 4))
        # The real parts count too: they see a feature that sits exactly at 0 and is too narrow to resolve.
        return chances - fine.imag, errors + np.maximum(3 * abs(fine - half), abs(half - quarter) / 4)

    def _transform(self, count: int) -> tuple[Complexes, float]:
        """Return phi at the first `count` frequencies, and the rounding that it brings."""
        frequencies = self.step * np.arange(1, count + 1)
        panels, weights = self.panels, self.weights
        pieces = np.ceil(np.minimum(self._slopes * frequencies[-1] / 10, 1e4)).astype(int).clip(1)
        if pieces.max(initial=1) > 1:
            panels = panels.divided(pieces)
            weights = panels.weights_below(self.terms.levels[self.rows])
            weights /= self.terms.masses[self.rows, None, None]
        heavy = self.shares.max(axis=0) > 1e-2
        values = np.concatenate([panels.values.ravel(), self.atoms[~heavy]]) - self.origin
        weights = np.hstack([weights.reshape(self.rows.size, -1), self.shares[:, ~heavy]])
        gridded = self._can_grid and count > 64 and values.size * count > 40_000
        rest = (gridded_remainder if gridded else summed_remainder)(values, weights, self.step, count)
        rest += summed_remainder(self.atoms[heavy] - self.origin, self.shares[:, heavy], self.step, count)
        logs = rest + log_remainder(rest + 1j * np.outer(self.means - self.origin, frequencies))
        exponent = self.counts[:, None] * np.maximum(logs.real, -700) + 1j * (
            self.counts[:, None] * logs.imag + np.outer(self.centres, frequencies)
        )
        return np.exp(exponent), 1e-14 + gridded * 1e-14 * self.counts.max()
