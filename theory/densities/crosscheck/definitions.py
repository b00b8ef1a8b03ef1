"""The defining integrands, and where to cut the line so that quadrature sees every peak and kink."""

from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from typing import TypeAlias

import mpmath
from mpmath import mpf
from sympy import Expr, Rational, erf

from numerics.estimates import OutOfReach
from theory.densities.analysis.cancellation import tail_form
from theory.densities.crosscheck.mpmath_formulas import Function, compiled, exp, number
from theory.densities.crosscheck.tanh_sinh import EVALUATIONS, Integrand, integrals
from theory.densities.integrals.charts import smooth_pieces
from theory.densities.integrals.single import integrate
from theory.distributions import Density, z
from theory.kernel.absence import Missing, NotReached
from theory.kernel.enclosure import Enclosure
from theory.kernel.precision import SPARE_BITS, bits_for
from theory.kernel.special.nodes import erfc

Key: TypeAlias = tuple[str, Expr | None]
Sum: TypeAlias = tuple[mpf, mpf]
"""A value and its error."""

CONSTANTS = ("log_normalizer", "mean", "variance", "fisher", "mean_abs_score")
DIVERGENCES = ("tv", "kl", "kl_reverse", "hellinger2")
MOST_DIGITS = 40
"""Enough to expose a wrong formula. More would make the cross-check the slowest part of a run."""
LEAST_BITS = 160
"""Tells from a cut the nodes that lie 1e-37 from it. With fewer, each cut leaves out a share of 1e-13."""
MOST_PEAKS = 24
"""The most peaks, and details, that get cuts of their own. More would use up the work before any settled."""
NARROW = 16
"""Tanh-sinh finds by itself a detail that is at most this many of its lengths from a cut."""
RUNG_OCTAVES = 16
"""Over this many octaves towards an end, the first levels of tanh-sinh have a node in every two or three."""
LONG_FORMULA = 100
"""A formula with more operations than this gets fewer evaluations, in proportion."""
ATTEMPTS = 3
"""For a formula whose terms cancel in a tail. It is evaluated as written, with up to 16 times the bits."""
MOST_LOCATION_BITS = 900
"""A mode that lies 1e270 of its widths from 0 takes mpmath many times as long as the rest of a run."""
_ZERO, _HALF = mpf(0), mpf(0.5)


def from_definitions(
    density: Density, ids: Collection[str], mus: Sequence[Expr], digits: int = 30
) -> dict[Key, Enclosure | Missing]:
    """Return the quantities among `ids`, keyed by (id, mu) or (id, None), to at most 40 digits."""
    keys: list[Key] = [(name, None) for name in CONSTANTS if name in ids]
    keys += [(name, mu) for mu in mus for name in DIVERGENCES if name in ids]
    bits = 10 * min(digits, MOST_DIGITS) // 3 + 2
    try:
        sums = _sums(density, list(dict.fromkeys(mu for _, mu in keys if mu is not None)), bits)
    except OutOfReach as obstacle:
        return dict.fromkeys(keys, NotReached(str(obstacle)))
    return {key: _result(*sums[key], digits) for key in keys}


def _sums(density: Density, mus: list[Expr], bits: int) -> dict[Key, Sum]:
    precision = _precision(density, bits)
    with mpmath.workprec(precision):
        q = _Unnormalised(density, bits)
        mass, *fixed = q.fixed()
        sums: dict[Key, Sum] = {(name, None): value for name, value in zip(CONSTANTS, fixed, strict=True)}
    for mu in mus:
        # The integrands are differences of order mu, or mu^2, between numbers of order 1.
        with mpmath.workprec(precision + 2 * abs(mpmath.mag(number(mu) / q.width))):
            shifted = _Unnormalised(density, bits, q.peak).shifted(number(mu))
            sums |= {
                (name, mu): _ratio(value, mass) for name, value in zip(DIVERGENCES, shifted, strict=True)
            }
    return sums


def _precision(density: Density, bits: int) -> int:
    """Return a precision at which psi is right near every peak, however large its terms are there."""
    landscape = integrate(density).landscape
    pieces = smooth_pieces(density)
    terms = [term for piece in pieces for term in piece.psi.as_ordered_terms()]
    point = max(abs(Rational(peak)) for peak in landscape.turns[::2]) + Rational(landscape.width)
    with mpmath.workprec(64):
        sizes = [
            mpmath.mag(value) for term in terms if mpmath.isfinite(value := compiled(term)(number(point)))
        ]
        location = mpmath.mag(number(point) / landscape.width)
    if location > MOST_LOCATION_BITS:
        raise OutOfReach(
            "A mode is too narrow, for its distance from 0, for mpmath to weigh it in good time."
        )
    # A density may be unbounded at a cut, which the nodes must then approach very closely.
    near_cuts = 3 * bits * any(end.is_finite for piece in pieces for end in (piece.lower, piece.upper))
    return max(bits + SPARE_BITS, LEAST_BITS) + near_cuts + 2 * location + int(min(max([0, *sizes]), 20_000))


class _Unnormalised:
    """exp(psi - peak) at the working precision."""

    def __init__(self, density: Density, bits: int, peak: mpf | None = None) -> None:
        landscape, pieces = integrate(density).landscape, smooth_pieces(density)
        self._bits, self.width, self._mode = bits, mpf(landscape.width), number(Rational(landscape.mode))
        self._ends = [(number(piece.lower), number(piece.upper)) for piece in pieces]
        self._psi = [compiled(piece.psi, _attempts(piece.psi)) for piece in pieces]
        self._pieces, self._is_whole = pieces, self._ends == [(-mpmath.inf, mpmath.inf)]
        longest = max(LONG_FORMULA, *(piece.psi.count_ops() for piece in pieces))
        self._evaluations = EVALUATIONS * LONG_FORMULA // longest
        self._kinks = {end for ends in self._ends for end in ends if mpmath.isfinite(end)}
        self.peak = self._near(self._mode) if peak is None else peak
        turns = [number(Rational(turn)) for turn in landscape.turns]
        # A turn at a kink is the kink itself, rounded.
        turns = [
            next((k for k in self._kinks if abs(k - t) <= mpmath.ldexp(abs(k), -bits)), t) for t in turns
        ]
        tallest = sorted(range(0, len(turns), 2), key=lambda i: -self._near(turns[i]))[:MOST_PEAKS]
        self._turns = turns[max(min(tallest) - 1, 0) : max(tallest) + 2]
        self._reach = self.width + self._turns[-1] - self._turns[0]
        self._feet = [foot for i in tallest for way in (-1, 1) for foot in self._foot(turns, i, way)]
        cuts = [number(Rational(cut)) for cut in landscape.cuts]
        self._details = _details(cuts, turns, self._kinks, self.width)

    def fixed(self) -> list[Sum]:
        """Return the mass, then the quantities of CONSTANTS."""
        slopes = [compiled(piece.psi.diff(z), _attempts(piece.psi)) for piece in self._pieces]

        def integrand(x: mpf) -> list[mpf]:
            q, offset = exp(self._log(x)), x - self._mode
            score = abs(self._on_piece(slopes, x, _ZERO)) if q else _ZERO
            return [q, moment := q * offset, moment * offset, (rise := q * score) * score, rise]

        mass, *rest = self._integrals(integrand, [*self._turns, *self._kinks, *self._feet, *self._details])
        (first, error), (second, square_error), fisher, score = (_ratio(value, mass) for value in rest)
        log_mass = (mpmath.log(mass[0]) + self.peak, _ratio((mass[1], mpf(0)), mass)[0] * 2)
        variance = (second - first**2, square_error + error * (2 * abs(first) + error))
        # Moments whose sums have not settled may well be infinite.
        mean = (self._mode + first, error if error < self.width / 1000 else mpmath.inf)
        return [mass, log_mass, mean, *map(_settled, (variance, fisher, score))]

    def shifted(self, mu: mpf) -> list[Sum]:
        """Return the quantities of DIVERGENCES, times the mass."""
        lone = set()

        def integrand(x: mpf) -> list[mpf]:
            plus, minus = self._log(x - mu), self._log(x + mu)
            a, b = exp(plus * _HALF), exp(minus * _HALF)
            first, second, distance = a * a, b * b, a - b
            ratio, gap = plus - minus, first - second
            if not mpmath.isfinite(ratio):
                if self._is_inside(x - mu) != self._is_inside(x + mu):
                    lone.add(1 if self._is_inside(x - mu) else 2)
                ratio = 0
            # q+ - q- integrates to zero, and subtracting it leaves KL an integrand that is never negative.
            return [abs(gap), first * ratio - gap, gap - second * ratio, distance * distance]

        # Cut at each label's own copy of a peak once mu is comparable with the narrowest one.
        marks = self._turns + self._feet + self._details
        far = mu > min([self.width / 4, *((b - a) / 64 for a, b in pairwise(sorted(set(marks))))])
        cuts = [kink + way * mu for kink in self._kinks for way in (-1, 1)]
        cuts += [mark + way * mu for mark in marks for way in ((-1, 1) if far else (0,))]
        # Beside a singular point the integrand has features at every scale from mu up.
        rungs = [mpmath.ldexp(mu, k) for k in range(16, mpmath.mag(self.width / mu), RUNG_OCTAVES)]
        cuts += [kink + way * rung for kink in self._kinks for rung in rungs for way in (-1, 1)]
        # So it has, from the width up, in a heavy tail between peaks that lie far apart.
        rungs = [mpmath.ldexp(self.width, k) for k in range(8, mpmath.mag(mu / self.width), RUNG_OCTAVES)]
        cuts += [self._mode + a * mu + b * rung for rung in rungs for a in (-1, 1) for b in (-1, 1)]
        tv, kl, reverse, hellinger = self._integrals(integrand, [*cuts, *self._crossings(mu, cuts)], mu)
        sums = [(tv[0] / 2, tv[1] / 2), kl, reverse, (hellinger[0] / 2, hellinger[1] / 2)]
        return [
            (mpmath.inf, mpf(0)) if index in lone else _settled(value) for index, value in enumerate(sums)
        ]

    def _log(self, x: mpf) -> mpf:
        return self._on_piece(self._psi, x, mpmath.ninf) - self.peak

    def _is_inside(self, x: mpf) -> bool:
        return any(a <= x <= b for a, b in self._ends)

    def _on_piece(self, functions: list[Function], x: mpf, outside: mpf) -> mpf:
        if self._is_whole:
            return functions[0](x)
        return next((f(x) for f, (a, b) in zip(functions, self._ends, strict=True) if a < x < b), outside)

    def _near(self, point: mpf) -> mpf:
        """Return psi beside a point, at which it may be infinite or undefined."""
        return max(self._on_piece(self._psi, point + way * self.width / 1024, -mpmath.inf) for way in (-1, 1))

    def _foot(self, turns: list[mpf], index: int, way: int) -> list[mpf]:
        """Return the point, if there is one before the next valley, at which a peak has become negligible."""
        top, depth = turns[index], self._near(turns[index]) - self.peak - self._bits - 20
        valley = turns[index + way] if 0 <= index + way < len(turns) else top + way * self._reach * 2**10
        if depth < -4 * self._bits or not -mpmath.inf < self._log(valley) < depth:
            return []
        # Bisect on the logarithm of the distance, since a lesser peak may have any width.
        near, far = -4.0 * mpmath.mp.prec, 0.0
        while far - near > 0.05:
            middle = (near + far) / 2
            low = self._log(top + (valley - top) * mpf(2) ** middle) < depth
            near, far = (near, middle) if low else (middle, far)
        return [top + (valley - top) * mpf(2) ** far]

    def _crossings(self, mu: mpf, cuts: list[mpf]) -> Iterable[mpf]:
        """Yield the points where q+ = q-. Each lies within mu of a turn."""

        def ratio(x: mpf) -> mpf:
            return self._log(x - mu) - self._log(x + mu)

        grid = {turn + mu * k / 4 for turn in self._turns for k in range(-5, 6)}
        points = sorted(grid | set(cuts))
        for (a, first), (b, last) in pairwise([(x, ratio(x)) for x in points]):
            if first == 0 and last != 0:
                yield a
            elif first * last < 0 and mpmath.isfinite(first * last):
                # A cut that misses a kink by e costs e^2.
                for _ in range(self._bits // 2 + 16):
                    middle = (a + b) / 2
                    a, b = (middle, b) if ratio(middle) * first > 0 else (a, middle)
                yield a

    def _integrals(self, integrand: Integrand, cuts: list[mpf], mu: mpf = 0) -> list[Sum]:
        ends = [-mpmath.inf, *sorted(set(cuts)), mpmath.inf]
        return integrals(integrand, ends, self._reach + mu, self._bits, self._evaluations)


def _attempts(psi: Expr) -> int:
    """A normal tail has no mass left where it cancels, and erfc is slow with many bits."""
    cancels = any(tail_form(psi, side) is not None for side in (-1, 1))
    return ATTEMPTS if cancels and not psi.has(erf, erfc) else 0


def _details(cuts: list[mpf], turns: list[mpf], kinks: set[mpf], width: mpf) -> list[mpf]:
    """Return the places to cut so that every bump or step is seen, given the cuts of the proved quadrature.

    Nodes crowd towards the ends of an interval, so one cut serves all that lies around it. They thin out
    again on a logarithmic scale, so a very narrow detail also gets rungs that lead down to it.
    """
    centres, finest = [*sorted(kinks), *turns], dict[mpf, mpf]()
    for lower, upper in sorted(pairwise(cuts), key=lambda panel: panel[1] - panel[0]):
        middle, length = (lower + upper) / 2, upper - lower
        centre = next((x for x in centres if abs(middle - x) <= NARROW * length), middle)
        if length and centre not in finest and len(finest) < MOST_PEAKS:
            finest[centre] = length
            centres.append(centre)
    rungs = [
        centre + way * mpmath.ldexp(length, k)
        for centre, length in finest.items()
        # The proved panels stop short of a singular point, and there tanh-sinh is best left to itself.
        if centre not in kinks or any(abs(cut - centre) < mpmath.ldexp(length, -64) for cut in cuts)
        for k in range(8, mpmath.mag(width / length) - 8, RUNG_OCTAVES)
        for way in (-1, 1)
    ]
    return [*(centre for centre in finest if centre not in {*kinks, *turns}), *rungs]


def _settled(value: Sum) -> Sum:
    return value if value[1] * 1000 < abs(value[0]) else (value[0], mpmath.inf)


def _ratio(top: Sum, bottom: Sum) -> Sum:
    if not bottom[1] * 4 < bottom[0]:
        raise OutOfReach("The quadrature of the density did not settle.")
    ratio = top[0] / bottom[0]
    return ratio, (top[1] + abs(ratio) * bottom[1]) / (bottom[0] - bottom[1])


def _result(value: mpf, error: mpf, digits: int) -> Enclosure | Missing:
    if value == mpmath.inf:
        return Enclosure(value, value, "computed", digits)
    if not (mpmath.isfinite(value) and mpmath.isfinite(error)):
        return NotReached("The quadrature did not settle: the integral may be infinite.")
    bits = max(value.bc, bits_for(digits, spare=0))
    lower = mpmath.fsub(value, error, prec=bits, rounding="f")
    return Enclosure(lower, mpmath.fadd(value, error, prec=bits, rounding="c"), "computed", digits)
