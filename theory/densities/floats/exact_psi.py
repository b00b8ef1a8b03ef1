"""psi and its differences at the few points that floats cannot settle.

A float is an exact number. So psi is evaluated there in ball arithmetic, and the precision is doubled until
the ball is narrower than a float can show. What `_MOST_BITS` cannot settle is NaN.

Raising the precision until the rounding is certain is Ziv's strategy (Fast evaluation of elementary
mathematical functions with correctly rounded last bit, 1991; not consulted). At z = 1e20 floats make
z (sqrt(1 + z^2) - z) zero. Here it is 0.5.
"""

import math
import threading
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq
from sympy import Expr

from numerics.arrays import Floats
from theory.densities.analysis.cancellation import tail_form
from theory.densities.analysis.smooth_cells import Cell
from theory.densities.floats.point_balls import PointFormula
from theory.densities.floats.polynomials import rational
from theory.locks import EXACT_ARITHMETIC

_RIGHT_BITS = 56
"""A float has 53."""

_MOST_BITS = 1 << 14
"""Enough to lose all the digits of the fourteenth power of the largest float."""

_LIMIT_BITS = 1 << 12
"""A removable singularity cancels as many digits as its order times those of the step towards it."""

_BEYOND_FLOATS = arb(2**1024)
"""The first power of two that overflows a float."""

_TAKING_TURNS = threading.RLock()


@contextmanager
def _exact_arithmetic() -> Iterator[None]:
    """Hold Arb's precision.

    A simulation's threads cannot wait for the lock, because `verify` holds it while it waits for them. They
    act under that hold, and take turns among themselves.
    """
    from joblib.parallel import get_active_backend

    backend, _ = get_active_backend()
    # Inside a task joblib's backend is a nested one, or Dask's, whose workers may be threads of this process.
    in_a_task = backend.nesting_level or hasattr(backend, "client")
    with ExitStack() as held:
        if not in_a_task:
            held.enter_context(EXACT_ARITHMETIC)
        held.enter_context(_TAKING_TURNS)
        if EXACT_ARITHMETIC.acquire(blocking=False):
            held.callback(EXACT_ARITHMETIC.release)
        with ctx.workprec(ctx.prec):
            yield


@dataclass(frozen=True, eq=False)
class ExactPsi:
    """The psi of `pieces` at `centre` + z, less `top`. `unit` is about the density's width.

    The ends of the support belong to it, and a kink belongs to the piece on its right.
    """

    pieces: tuple[Cell, ...]
    centre: Fraction
    unit: float
    top: Fraction = Fraction(0)

    def psi(self, z: Floats) -> Floats:
        with _exact_arithmetic():
            centre, top = self._origin, _fmpq(self.top)
            values = (partial(self._less, centre + rational(point), top) for point in z.tolist())
            return np.array([_settled(value, 0, arb(1)) for value in values])

    def secant(self, h: float, z: Floats) -> Floats:
        with _exact_arithmetic():
            centre, steps = self._origin, (self._step(h, point) for point in z.tolist())
            starts = (centre + rational(point) for point in z.tolist())
            return np.array([self._fall(x, step, step) for x, step in zip(starts, steps, strict=True)])

    def log_ratio(self, x: Floats, centre: Fraction, mu: float) -> Floats:
        if not mu:
            return np.zeros_like(x)
        with _exact_arithmetic():
            step, one = 2 * rational(mu), fmpq(1)
            return np.array([self._fall(start, step, one) for start in self._starts(x, centre, mu)])

    def tsum(self, x: Floats, centre: Fraction, mu: float, k: int) -> float:
        """Readings that rule a label out are votes, and leave the sum undecided if they are evenly split."""

        def total() -> arb:
            ratios = [self._drop(start, 2 * rational(mu)) for start in starts]
            if any(ratio.is_nan() for ratio in ratios):
                return arb.nan()
            kept = sorted(ratios, key=arb.mid)[k : len(ratios) - k]
            if votes := [1 if ratio > 0 else -1 for ratio in kept if _is_infinite(ratio)]:
                return arb(math.copysign(math.inf, sum(votes))) if sum(votes) else arb.nan()
            return sum(kept, arb(0))

        with _exact_arithmetic():
            starts = self._starts(x, centre, mu)
            return _settled(total, max(map(_size, starts)), arb(min(abs(mu) / self.unit, 1)))

    def limit(self, index: int, point: fmpq, inwards: int) -> arb:
        """Return the one-sided limit of a piece's own formula at an uncentred point. It may be infinite."""
        with ctx.workprec(_LIMIT_BITS):
            step = inwards * rational(self.unit)
            near, nearer = (self._formulas[index](arb(point + step / 10**n)) for n in (50, 100))
            if abs(nearer - near) < 1e-3:
                return nearer.mid()
            return arb.pos_inf() if nearer > near else arb.neg_inf() if nearer < near else arb.nan()

    def _starts(self, x: Floats, centre: Fraction, mu: float) -> list[fmpq]:
        shift = _fmpq(self.centre - centre) - rational(mu)
        return [rational(reading) + shift for reading in x.tolist()]

    def _step(self, h: float, point: float) -> fmpq:
        """Return h, or for a derivative a step so short that even sin(z^2) is straight along it."""
        if h:
            return rational(h)
        step = self._unit / 2 ** (2 * _RIGHT_BITS + _size(rational(point) / self._unit))
        return step if self._piece(self._origin + rational(point) + step) is not None else -step

    def _fall(self, start: fmpq, step: fmpq, divisor: fmpq) -> float:
        """Return (psi(start) - psi(start + step))/divisor."""
        length = abs(start - self._origin) + abs(step) + self._unit
        # Where the difference passes through 0 it is held to those about it, as in `numerics.smooth`.
        floor = arb(abs(step)) / (arb(length) * abs(divisor))

        def fall() -> arb:
            drop = self._drop(start, step)
            return drop / divisor if not _is_infinite(drop) else drop if divisor > 0 else -drop

        return _settled(fall, _size(length / step), floor)

    def _drop(self, start: fmpq, step: fmpq) -> arb:
        here, there = self._value(start), self._value(start + step)
        if _is_infinite(here) or _is_infinite(there):
            return arb(0) if here == there else here if _is_infinite(here) else -there
        return here - there

    def _less(self, point: fmpq, top: fmpq) -> arb:
        value = self._value(point)
        return value if _is_infinite(value) else value - top

    def _value(self, point: fmpq) -> arb:
        if (index := self._piece(point)) is None:
            return arb.neg_inf()
        value = self._formulas[index](arb(point))
        side = 1 if point > self._origin else -1
        if not value.is_finite() and (far := _tail_formula(self.pieces[index].psi, side)):
            value = far(arb(point))
        if value.is_finite():
            return value
        at_an_end = point == self._lowers[index] or point == self._uppers[index]
        if at_an_end or ctx.prec >= _MOST_BITS:
            return self.limit(index, point, -1 if point == self._uppers[index] else 1)
        return value

    def _piece(self, point: fmpq) -> int | None:
        index = bisect_right(self._lowers, point, lo=int(self._lowers[0] is None)) - 1
        return (
            None if index < 0 or (self._uppers[index] is not None and point > self._uppers[index]) else index
        )

    @cached_property
    def _formulas(self) -> list[PointFormula]:
        return [PointFormula(piece.psi) for piece in self.pieces]

    @cached_property
    def _lowers(self) -> list[Any]:
        return [_end(piece.lower) for piece in self.pieces]

    @cached_property
    def _uppers(self) -> list[Any]:
        return [_end(piece.upper) for piece in self.pieces]

    @cached_property
    def _origin(self) -> fmpq:
        return _fmpq(self.centre)

    @cached_property
    def _unit(self) -> fmpq:
        return rational(self.unit)

    def __reduce__(self) -> tuple[Any, ...]:
        # What is cached holds FLINT's types, which do not pickle.
        return ExactPsi, (self.pieces, self.centre, self.unit, self.top)


@lru_cache(maxsize=64)
def _tail_formula(psi: Expr, side: int) -> PointFormula | None:
    return None if (form := tail_form(psi, side)) is None else PointFormula(form)


def to_nearest_float(value: arb) -> float:
    """python-flint's own conversion gives 0 for a number whose exponent is beyond a machine word."""
    if abs(value) > _BEYOND_FLOATS:
        return math.inf if value > 0 else -math.inf
    return float(value)


def _settled(compute: Callable[[], arb], lost_bits: int, floor: arb) -> float:
    """Return a number to the last bit of its own size, or of `floor`. `lost_bits` are expected to cancel."""
    # Few precisions are used, since a formula keeps its constants for each.
    bits = 128 * (2 + (lost_bits - 64) // 128)
    while True:
        ctx.prec = min(bits, _MOST_BITS)
        value = compute()
        if _is_infinite(value) or value.rel_accuracy_bits() >= _RIGHT_BITS or abs(value) > _BEYOND_FLOATS:
            return to_nearest_float(value)
        if value.rad() * 2**_RIGHT_BITS < floor:
            return 0.0 if value.contains(0) else float(value)
        if bits >= _MOST_BITS:
            return math.nan
        bits *= 2


def _is_infinite(value: arb) -> bool:
    return value.is_exact() and not value.is_finite()


def _size(number: fmpq) -> int:
    """Return about how many bits a number has before the point."""
    return max(number.p.bit_length() - number.q.bit_length(), 0)


def _fmpq(number: Fraction) -> fmpq:
    return fmpq(number.numerator, number.denominator)


def _end(end: Expr) -> fmpq | None:
    return rational(end) if end.is_finite else None
