"""An exact density as the floating-point callables that `numerics` works with.

The origin moves to the main mode and the mode's height is taken off, both in exact arithmetic, so neither a
far location nor a huge constant costs a digit. No two values of psi are subtracted in floats: psi itself is
an exact height at the nearest mode plus a chord from there (see `numerics.divided_differences`).

Where a formula overflows or cancels all the same, a running error bound shows it (see `numerics.smooth`), and
ball arithmetic gives the value (see `exact_psi`).

What remains is the rounding of z. A mode too narrow for the floats at its distance from the main one raises
`OutOfReach`.
"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, reduce
from itertools import pairwise

import numpy as np
import sympy
from flint import arb, ctx, fmpq
from sympy import Expr, Rational

from numerics.arrays import Floats, Function
from numerics.divided_differences import Chord, Formula
from numerics.estimates import OutOfReach
from numerics.noise import Noise, Ratios
from numerics.piecewise import Branch, Piecewise
from numerics.running_error import Drawn
from numerics.smooth import TOLERANCE, Smooth
from theory.densities.analysis.cancellation import tail_form
from theory.densities.analysis.pieces import pieces
from theory.densities.analysis.smooth_cells import Cell
from theory.densities.floats.exact_psi import ExactPsi, to_nearest_float
from theory.densities.floats.known_features import features_of
from theory.densities.floats.point_balls import without_saturation
from theory.densities.floats.polynomials import DIGITS, Expansions, as_polynomial, rational, to_float
from theory.densities.floats.translation import Translator, by_side
from theory.densities.integrals.modes import Landscape
from theory.distributions import Density, z

_NO_MASS = -60
"""A mode whose psi is this far below the main one's need not be resolved: it is under 1e-26 as high."""


def to_function(expr: Expr) -> Function:
    """Return an expression in one variable as a function of arrays."""

    def variable(part: Expr) -> Formula | None:
        return (lambda x, h: Chord(x, x + h, 1.0, h)) if part.is_Symbol else None

    formula = Translator(variable).formula(expr)

    def function(x: Floats) -> Floats:
        points = np.asarray(x, dtype=float)
        with np.errstate(all="ignore"):
            return formula(points, np.float64(0)).start + np.zeros(points.shape)

    return function


def origin(noise: Noise, landscape: Landscape) -> Fraction:
    """Return the point that the noise is centred on, which `centre` only rounds if the mode is very far."""
    centre = Fraction(noise.centre)
    return centre if abs(centre - landscape.mode) < landscape.width / 2**16 else landscape.mode


def to_noise(density: Density, landscape: Landscape) -> Noise:
    """Return the density centred on its main mode."""
    constant, _ = density.psi.as_independent(z, as_Add=True)
    found = pieces(density) or [Cell(*density.support, density.psi)]
    frame = _Frame.around(landscape, [p._replace(psi=without_saturation(p.psi - constant)) for p in found])
    with ctx.workdps(DIGITS):
        whole = frame.assemble()
    ends = sorted({frame.place(end) for p in frame.pieces for end in (p.lower, p.upper)})
    centre = to_float(frame.centre)
    noise = Noise(
        psi=whole.psi,
        score=whole.secant(0.0),
        secant=whole.secant,
        turns=tuple(sorted({frame.place(turn) for turn in frame.turns})),
        width=float(landscape.width),
        kinks=tuple(ends[1:-1]),
        support=(ends[0], ends[-1]),
        centre=centre,
        features=features_of(density, landscape, frame.place),
        landmarks=frame.landmarks,
        ratios=Ratios(whole, frame.exact.centre / Fraction(centre) if centre else Fraction(1)),
    )
    _require_resolved(noise)
    return noise


@dataclass(frozen=True, eq=False)
class _Frame:
    """The coordinates z - `centre`, with lengths near `unit`, a power of two."""

    pieces: list[Cell]
    turns: list[Expr]
    centre: fmpq
    unit: float

    @classmethod
    def around(cls, landscape: Landscape, pieces: list[Cell]) -> "_Frame":
        if not 1e-90 < landscape.width < 1e90:
            raise OutOfReach("the density's width is beyond the range of floating point")
        unit = math.ldexp(1, math.frexp(landscape.width)[1] - 1)
        ends = [end for p in pieces for end in (p.lower, p.upper) if end.is_finite]

        def snapped(point: Expr) -> Expr:
            """A turn at a kink is the kink itself, so that the shortest chords see it in its place."""
            return next((end for end in ends if abs((end - point).evalf(30)) < unit * 1e-9), point)

        mode = snapped(Rational(landscape.mode))
        centre = rational(mode)
        if mode not in ends:
            # A float as the centre lets readings be centred without an error.
            grain = rational(unit) / 2**60
            short = rational(to_float((centre / grain).round() * grain))
            centre = short if abs(short - centre) < rational(unit) / 2**16 else centre
        turns = [snapped(Rational(turn)) for turn in (*landscape.turns, landscape.mode)]
        return cls(pieces, list(dict.fromkeys(turns)), centre, unit)

    def place(self, point: Expr) -> float:
        if not point.is_finite:
            return float(point)
        offset = to_float(rational(point) - self.centre)
        return offset if abs(offset) > self.unit * 1e-17 else 0.0

    @cached_property
    def exact(self) -> ExactPsi:
        return ExactPsi(tuple(self.pieces), _as_fraction(self.centre), self.unit)

    @cached_property
    def landmarks(self) -> tuple[float, ...]:
        """The root of each linear part of the formula, and the vertex of each quadratic part."""
        parts = {part for piece in self.pieces for part in sympy.preorder_traversal(piece.psi)}
        sums = (as_polynomial(part, self.centre) for part in parts if part == z or part.is_Add)
        places = [
            -p[p.degree() - 1] / (p.degree() * p[p.degree()]) for p in sums if p and p.degree() in (1, 2)
        ]
        return tuple(sorted({to_float(place) for place in places if abs(place) < 10**300}))

    def assemble(self) -> Piecewise:
        touching = [p for p in self.pieces if self.place(p.lower) <= 0 <= self.place(p.upper)]
        top = max((self._height(p, self._point(0.0)) for p in touching), default=arb.pos_inf())
        if not top.is_finite():
            raise OutOfReach("the density is unbounded, and the simulators need it to have a highest point")
        edges, jumps = [], []
        branches: list[Branch | None] = []
        for before, after in pairwise([None, *self.pieces, None]):
            if before and after and self.place(before.upper) == self.place(after.lower):
                jump = float(self._height(after, after.lower) - self._height(before, before.upper))
                edges.append(self.place(after.lower))
                jumps.append(math.nan if not math.isfinite(jump) else jump if abs(jump) > 1e-25 else 0.0)
            else:
                # The ends of the support belong to it.
                gap = [np.nextafter(self.place(before.upper), np.inf)] if before else []
                gap += [self.place(after.lower)] if after else []
                if gap := [edge for edge in gap if math.isfinite(edge)]:
                    edges += gap
                    jumps += [math.nan] * len(gap)
                    branches.append(None)
            if after:
                branches.append(self._branch(after, top))
        exact = replace(self.exact, top=_as_fraction(_rounded(top)))
        return Piecewise(np.array(edges), tuple(branches), np.array(jumps), self.unit, exact)

    def _point(self, place: float) -> Expr:
        return Rational(_as_fraction(self.centre + rational(float(place))))

    def _height(self, piece: Cell, point: Expr) -> arb:
        """Return the limit of psi at a point of a piece, from inside. It may be infinite."""
        ends = (end for end in (piece.lower, piece.upper) if self.place(end) == self.place(point))
        point = next(ends, point)
        inwards = -1 if point == piece.upper else 1
        height = self.exact.limit(self.pieces.index(piece), rational(point), inwards)
        return arb.neg_inf() if height.is_nan() else height

    def _marks(self, piece: Cell) -> Floats:
        """Return the turns and the finite ends of a piece, between which psi is monotone."""
        lower, upper = self.place(piece.lower), self.place(piece.upper)
        marks = np.unique([lower, upper, *map(self.place, self.turns)])
        return marks[np.isfinite(marks) & (marks >= lower) & (marks <= upper)]

    def _probes(self, marks: Floats) -> Floats:
        """Return the marks, and points that close in on each from as far as there is mass."""
        reach = 64 * self.unit
        ends = np.concatenate([marks[:1] - reach, marks, marks[-1:] + reach])
        shares = np.concatenate([np.arange(1, 64) / 128, 2.0 ** -np.arange(8, 28, 2)])
        steps = np.diff(ends)[:, None] * shares
        return np.concatenate([marks, (ends[:-1, None] + steps).ravel(), (ends[1:, None] - steps).ravel()])

    def _branch(self, piece: Cell, top: arb) -> Branch:
        marks = self._marks(piece)
        probes = self._probes(marks)
        if (polynomial := as_polynomial(piece.psi, self.centre)) is not None:
            level = _rounded(top) if len(self.pieces) > 1 else polynomial(0)
            psi = Expansions.fitted(polynomial - level, probes, self.unit, floor=1.0)
            return Branch(psi, psi.fall, psi.secant)

        def leaf(expr: Expr) -> Formula | None:
            part = as_polynomial(expr, self.centre)
            return None if part is None else Expansions.fitted(part, probes, self.unit, floor=0.0).chord

        forms = dict.fromkeys(tail_form(piece.psi, side) or piece.psi for side in (-1, 1))
        formula = reduce(by_side, map(Translator(leaf).formula, forms))
        bases = self._bases(piece, formula, marks)
        heights = [to_nearest_float(self._height(piece, self._point(base)) - top) for base in bases]
        smooth = Smooth(formula, bases, np.array(heights), self.unit).surveyed(self._survey(probes, marks))
        return Branch(smooth.psi, smooth.fall, smooth.secant)

    def _bases(self, piece: Cell, formula: Formula, marks: Floats) -> Floats:
        """Return the marks, each moved well inwards if the formula fails there, as z/sinh(z) does at 0."""
        with np.errstate(all="ignore"):
            value = Drawn(np.zeros_like(marks)) + formula(Drawn(marks), np.float64(0)).start
            singular = np.isnan(value.within(TOLERANCE / 16, 1))
        gaps = np.diff(marks, prepend=-np.inf, append=np.inf)
        inwards = np.where(
            marks == self.place(piece.upper),
            -np.minimum(gaps[:-1], self.unit),
            np.minimum(gaps[1:], self.unit),
        )
        return marks + singular * inwards / 4

    def _survey(self, probes: Floats, marks: Floats) -> Floats:
        """Return the probes, the landmarks, and points of each tail, as far as draws are common."""
        steps = self.unit * np.geomspace(1.1, 1e6, 100)
        points = np.concatenate([probes, self.landmarks, marks[0] - steps, marks[-1] + steps])
        return points.clip(marks[0] - steps[-1], marks[-1] + steps[-1])


def _as_fraction(number: fmpq) -> Fraction:
    return Fraction(int(number.p), int(number.q))


def _rounded(height: arb) -> fmpq:
    """Round a height to 2^-100, which takes off what the step inwards added to it."""
    return fmpq((height * 2**100 + 0.5).mid().floor().unique_fmpz(), 2**100)


def _require_resolved(noise: Noise) -> None:
    """Refuse a mode across which psi moves visibly from one float to the next."""
    turns = np.array([turn for turn in noise.turns if noise.support[0] < turn < noise.support[1]])
    heights, grain = noise.psi(turns), 1e4 * np.spacing(abs(turns))
    beside = np.maximum(noise.psi(turns - grain), noise.psi(turns + grain))
    if np.any((heights > _NO_MASS) & (beside < heights - 0.01)):
        raise OutOfReach("one mode is too narrow, for its distance from the highest, for floating point")
