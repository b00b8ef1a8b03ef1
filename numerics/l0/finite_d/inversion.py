"""P(S <= 0) for sums of independent terms, from their characteristic functions.

If |S| < P, then sign(S) is a sawtooth's Fourier series plus S/P, and so

    P(S < 0) + P(S = 0)/2  =  1/2 - E S/P - sum over j >= 1 of Im phi(2 pi j/P)/(pi j).

Bernstein's inequality gives P, or settles the question at once. For a sum that is nearly a lattice, |phi|
falls and then rises again, so the series stops only where a bound shows that it stays small.

That can take too many frequencies, as for a sum of few terms or with heavy atoms. Then the outcomes made only
of atoms are enumerated, and the rest of the series is faded out smoothly. It is summed again at a half and a
quarter of the length, and the differences estimate what is missing.

This is the inversion formula of Gil-Pelaez (Biometrika, 1951), summed at equal steps as by Davies (Numerical
inversion of a characteristic function, Biometrika, 1973); neither was consulted. For a normal S of mean 2 and
variance 4, with P = 20, five terms give 0.15863, and twelve give the true 0.158655253931457.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from numerics import chebyshev
from numerics.arrays import Complexes, Floats, Ints
from numerics.l0.finite_d.error_budget import ROUNDING
from numerics.l0.finite_d.lattice import enumerate_atoms
from numerics.l0.finite_d.spectrum import Spectrum
from numerics.l0.finite_d.terms import Sums

_SHORT = 256
"""A series of this many terms is summed whole, since looking for a shortcut would cost about as much."""

_FAINT = 1e-22
"""Terms this small are left out. The longest series of them stays far below the rounding that is counted."""

_MOST_ENTRIES = 2**19
"""Sums times frequencies in one array: 8 MB of complex numbers."""
_MOST_ATOMS = 6
"""Each atom beyond two multiplies the outcomes to list, so more would seldom fit `lattice`'s limit."""
_TIE = 1e-6
"""A constant sum within its error of 0 is a tie only if that error is below this, and otherwise unknown. It
is a working value, far above rounding.
"""

_REVIVALS = 50
"""By this frequency, in units of a term's deviation, a lattice has shown itself many times: for two equal
atoms, |phi| returns to 1 at every multiple of pi.
"""


def chance_of_error(sums: Sums, importance: Floats, tolerance: float) -> tuple[Floats, Floats]:
    """Return P(S < 0) + tie P(S = 0) for each sum, and error estimates.

    The work stops once the errors, weighted by `importance`, add up to `tolerance`, or at a fixed limit.
    """
    neglect = 1e-3 * tolerance / np.maximum(importance * importance.size, 1e-4)
    least, most, stray = _range(sums, neglect)
    chances = np.where(most < 0, 1.0, np.where(least > 0, 0.0, sums.tie))
    errors, periods = 2 * neglect, 1.001 * np.maximum(most, -least)
    # A constant that is 0 to within rounding is a tie, but not one that is merely ill known.
    errors[(least <= 0) & (most >= 0) & (sums.deviations == 0) & ((sums.slack > _TIE) | sums.softened)] = 1
    live = np.flatnonzero((least <= 0) & (most >= 0) & (sums.deviations > 0))
    waiting = [(live, tolerance)] if live.size else []
    while waiting:
        rows, share = waiting.pop()
        series = _Series(sums, rows, periods[rows].max(), neglect[rows], share)
        wide = periods[rows] > series.period / 3
        if series.needed > _SHORT and not wide.all():
            # A narrow sum needs high frequencies and a wide one close ones, so they part company.
            waiting += [(rows[wide], share / 2), (rows[~wide], share / 2)]
        else:
            chances[rows], missing = series.summed(importance[rows])
            errors[rows] += missing + stray[rows] / series.period
    return np.clip(chances, 0, 1), np.minimum(errors, 1)


def _range(sums: Sums, neglect: Floats) -> tuple[Floats, Floats, Floats]:
    """Return bounds that each sum passes with a chance under `neglect`, and what rare terms add to E|S|."""
    terms, n, depth = sums.terms, sums.counts, -np.log(neglect)
    rare = neglect * terms.masses / np.maximum(n, 1) / 10

    def end(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
        index = np.maximum(np.searchsorted(np.cumsum(weights), rare) - chebyshev.DEGREE, 0)
        return values[index], np.append(0, np.cumsum(weights * abs(values)))[index] * n / terms.masses

    def reach(step: Floats) -> Floats:
        step = np.maximum(step, 0)
        bernstein = step * depth / 3 + np.hypot(step * depth / 3, np.sqrt(2 * depth) * sums.deviations)
        return np.where(sums.deviations > 0, np.minimum(bernstein, n * step), 0) + sums.slack

    values, weights = terms.law.finite.rule
    (bottom, under), (top, over) = end(values, weights), end(values[::-1], weights[::-1])
    least, most = -reach(terms.means - bottom), reach(np.minimum(top, terms.levels) - terms.means)
    least -= sums.softened * depth
    return sums.centres + least, sums.centres + most, under + over * (terms.levels > top)


@dataclass(frozen=True, eq=False)
class _Lattice:
    """The outcomes in which every term is one of a few `atoms`: their chance, and that of an error too."""

    atoms: Floats
    shares: Floats
    total: Floats
    chances: Floats
    rounding: Floats


class _Series:
    """The series for some of the sums, at frequencies that they share."""

    def __init__(self, sums: Sums, rows: Ints, period: float, neglect: Floats, tolerance: float) -> None:
        self.counts, self.centres, self.slack = sums.counts[rows], sums.centres[rows], sums.slack[rows]
        self.tie, self.period, self.step = sums.tie, period, 2 * math.pi / period
        self.sums, self.rows, self.neglect, self.tolerance = sums, rows, neglect, tolerance
        own = rows if sums.terms.levels.size > 1 else np.zeros(1, dtype=int)
        self.term = Spectrum.of(sums.terms, own, self.counts.max(), tolerance)
        self.offsets = self.centres - self.counts * self.term.means
        # The grid's rounding is absolute, and the number of terms multiplies it.
        self.can_grid = self.counts.max() < 1e6

    def summed(self, importance: Floats) -> tuple[Floats, Floats]:
        if self.needed <= _SHORT:
            return self._partial_sum(self.needed, None)
        lattice = None if self.sums.softened else self._lattice()
        if lattice and np.any(lattice.rounding > self.sums.berry_esseen[self.rows] + self.tolerance):
            # So long a sum is nearer to the normal law than rounding lets its counts be known.
            lattice = None
        if lattice and np.all(1 - lattice.total < self.neglect):
            return lattice.chances, self.term.error + 1 - lattice.total + lattice.rounding
        if not self.can_grid:
            # The lattice's transform has absolute rounding too.
            lattice = None
        enough = max(self.tolerance, 3 * (importance * self.term.error).sum())
        count = int(min(max(self.revealing, _SHORT), self.longest))
        while count < self.needed:
            chances, errors = self._partial_sum(count, lattice)
            if count == self.longest or importance @ errors <= enough:
                return chances, errors
            count = min(4 * count, self.longest)
        return self._partial_sum(self.needed, lattice)

    @cached_property
    def revealing(self) -> float:
        return float(_REVIVALS / (self.step * np.median(self.term.deviations)))

    @cached_property
    def longest(self) -> int:
        """The length of series that fits a fixed amount of memory."""
        term = self.term
        if self.can_grid:
            by_rows = _MOST_ENTRIES / max(self.counts.size, 8)
        else:
            by_rows = 4 * _MOST_ENTRIES / max(term.panels.values.size + term.atoms.size, self.counts.size, 32)
        nodes = 4 * _MOST_ENTRIES / (term.means.size + 10 if self.can_grid else by_rows)
        fitting = min(by_rows, term.frequency_within(nodes) / self.step)
        return int(max(fitting, _SHORT if self.can_grid else 64))

    @cached_property
    def needed(self) -> int:
        """How many terms of the series can matter, or some number that is too many."""
        floor, frequency = np.log(self.neglect), 0.5 / self.term.deviations.max()
        too_many = self.longest + _SHORT

        def faded(frequency: float) -> bool:
            return bool(np.all(self.counts * self.term.envelope(frequency) < floor))

        if faded(frequency):
            decay = np.maximum(self.counts * self.term.curvature(frequency), -floor / frequency**2)
            frequency = math.sqrt(np.max(-floor / decay))
        else:
            while frequency < too_many * self.step and not faded(frequency):
                frequency *= 1.5
        return math.ceil(min(frequency / self.step, too_many))

    def _lattice(self) -> _Lattice | None:
        heights = self.term.shares.max(axis=0)
        columns = np.argsort(-heights, kind="stable")[: min(np.sum(heights > 1e-9), _MOST_ATOMS)]
        while columns.size:
            atoms, shares = self.term.atoms[columns], np.maximum(self.term.shares[:, columns], 0)
            mass = np.clip(shares.sum(axis=1), 1e-300, 1)
            # The rest is added up, since 1 - mass would round away what many terms still draw.
            rest = self.term.spreads[0].sum(axis=1) + np.delete(self.term.shares, columns, axis=1).sum(axis=1)
            total = np.exp(self.counts * np.log1p(-np.clip(rest, 0, 1 - 1e-15)))
            indistinct = atoms.size > 1 and self.slack.max() > 1e-3 * abs(atoms[1] - atoms[0])
            if indistinct or np.all(total < self.neglect):
                break
            each = np.broadcast_to(shares / mass[:, None], (self.counts.size, atoms.size))
            below = enumerate_atoms(atoms, each, self.counts, self.offsets, self.slack, self.tie)
            if below is not None:
                spread = np.sqrt(1 + self.counts * each[:, 0] * (1 - each[:, 0]))
                rounding = ROUNDING * (500 + self.counts / spread) + self.term.error * spread
                return _Lattice(atoms, shares, total, below * total, rounding * total)
            columns = columns[:-1]
        return None

    def _partial_sum(self, count: int, lattice: _Lattice | None) -> tuple[Floats, Floats]:
        gridded = self.can_grid and (count > 64 or count * self.term.panels.values.size > 40_000)
        # A lattice's own transform is taken off, and may be large where the whole is not.
        floor = 0.0 if lattice else _FAINT ** (1 / max(self.counts.min(), 1)) - 1e-12
        j, logarithm = self.term.logarithm(self.step, count, gridded, max(floor, 0))
        phi = self._power(logarithm, self.centres, j)
        if self.sums.softened:
            phi /= 1 + 1j * self.step * j
        density = (1 + 2 * abs(phi).sum(axis=1)) / self.period
        chances = 0.5 - (self.centres - self.sums.softened) / self.period
        errors = self.term.error + self.slack * density + 1e-14 + gridded * 2e-15 * self.counts
        if lattice:
            errors += lattice.rounding
            single = lattice.shares @ np.exp(1j * self.step * np.outer(lattice.atoms, j))
            phi -= self._power(np.log(single + 1e-300), self.offsets, j)
            means = lattice.shares @ lattice.atoms / np.maximum(lattice.shares.sum(axis=1), 1e-300)
            centres = self.offsets + self.counts * means
            chances += lattice.chances - lattice.total * (0.5 - centres / self.period)
        series = phi / (np.pi * j)
        if count == self.needed:
            return chances - series.imag.sum(axis=1), errors
        fine, half, quarter = (series @ np.exp(-30 * (j * scale / count) ** 8) for scale in (1, 2, 4))
        # The real parts count too: they see a feature that sits exactly at 0 and is too narrow to resolve.
        errors += np.maximum(3 * abs(fine - half), abs(half - quarter) / 4)
        if count < self.revealing / 4:
            errors += self._unseen(count, density, lattice)
        return chances - fine.imag, errors

    def _unseen(self, count: int, density: Floats, lattice: _Lattice | None) -> Floats:
        """Bound the effect of a lattice that is too fine for `count` frequencies to show."""
        sharp = np.exp(self.counts * self.term.envelope(count * self.step))
        sharp = np.maximum(sharp - (lattice.total if lattice else 0), 0)
        return sharp * np.minimum(density * self.period / count, 2 * self.sums.berry_esseen[self.rows])

    def _power(self, logarithm: Complexes, shifts: Floats, j: Ints) -> Complexes:
        """Return the characteristic function of `counts` terms and a shift."""
        n, frequencies = self.counts[:, None], self.step * j
        phase = n * logarithm.imag + np.outer(shifts, frequencies)
        return np.exp(n * np.clip(logarithm.real, -700, 0) + 1j * phase)
