"""TV, KL and the squared Hellinger distance between two discrete laws.

The cells that hold the mass are added on balls, by the sums of `integer_series`. The mass beyond them bounds
what is left of TV and Hellinger. KL has the factor log(p/q) as well, so it also needs a limit on how fast q
falls. If q(s + t + 1)/q(s + t) = A(t)/B(t), with no negative coefficient in A or B, then

    log(1/q(s + m)) <= log(1/q(s)) + m log(B(1)/A(0)) + m^2 deg B,

and this is summed against the geometric series that bounds p. For the Poisson laws with means 1 and 2, KL is
enclosed as 1 - log 2 = 0.30685.

Guarantee: an `enclosed` result contains the true value. Where a tail is not proved to be geometric, or the
mass lies on too many cells, the rest is summed in floating point and the result is `computed`.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, TypeAlias

import mpmath
import numpy as np
from flint import arb, ctx
from sympy import Abs, Dummy, Expr, Mul, Piecewise, Poly, fraction, hypersimp

from numerics.arrays import Floats
from numerics.estimates import OutOfReach
from numerics.private.blocks import block_sums
from theory.densities.integrals.pair import within
from theory.densities.integrals.value import SHORT
from theory.distributions import Categories, MassFunction, j
from theory.kernel.absence import Missing
from theory.kernel.balls import ball
from theory.kernel.enclosure import Enclosure
from theory.kernel.precision import bits_for
from theory.private.masses import TOLERANCE, Weight
from theory.private.simple import integer_series as series
from theory.private.simple.pairs import is_same, require_distribution, separate

Discrete: TypeAlias = Categories | MassFunction
Distance: TypeAlias = Literal["tv", "kl", "hellinger2"]

EXTRA_DIGITS = (10, 120, 1000)
"""Tried in turn. Two laws that are 1e-n apart lose 2n digits."""


def distance(name: Distance, p: Discrete, q: Discrete, digits: int) -> Enclosure | Missing:
    """Return one distance. Two tables have the same labels, in the same order."""
    require_distribution(p, "p0")
    require_distribution(q, "p1")
    if is_same(p, q):
        return Enclosure.of(arb(0), digits)
    best = None
    for extra in EXTRA_DIGITS:
        with ctx.workprec(bits_for(digits + extra, series.SPARE_BITS)):
            value = _proved(name, p, q, digits + extra)
        if value is None or not (value.is_finite() or value > 0):
            break
        if value == arb.pos_inf():
            return Enclosure(mpmath.inf, mpmath.inf, digits=digits)
        best = Enclosure.of(value, digits)
        if value.rel_accuracy_bits() >= bits_for(digits, 4):
            return within(best, math.inf if name == "kl" else 1)
    found = replace(best, note=SHORT) if best else _estimated(name, p, q, digits)
    return within(found, math.inf if name == "kl" else 1)


def _proved(name: Distance, p: Discrete, q: Discrete, digits: int) -> arb | None:
    if isinstance(p, Categories) and isinstance(q, Categories):
        pairs = zip(p.probabilities, q.probabilities, strict=True)
        return _over_cells(name, [(ball(first), ball(second)) for first, second in pairs])
    sums = _Sums(p, q, digits)
    if name == "kl" and sums.escapes():
        return arb.pos_inf()
    if not (sums.first.proved and sums.second.proved):
        return None
    rest = sums.kl_beyond() if name == "kl" else (sum(sums.rests, arb(0)) / 2).union(arb(0))
    return None if rest is None else _over_cells(name, sums.pairs) + rest


def _estimated(name: Distance, p: Discrete, q: Discrete, digits: int) -> Enclosure | Missing:
    if name == "kl":
        with ctx.workprec(bits_for(digits, series.SPARE_BITS)):
            return Enclosure.of(_Sums(p, q, digits).kl_estimate(), digits, "computed", series.IN_FLOATS)
    found = separate(p, q, digits)
    number = found if isinstance(found, Missing) else getattr(found, name)
    assert isinstance(number, Enclosure | Missing), "a sum that is exact is also proved"
    return number


def _over_cells(name: Distance, pairs: Sequence[tuple[arb, arb]]) -> arb:
    if name == "tv":
        return sum((abs(p - q) for p, q in pairs), arb(0)) / 2
    if name == "hellinger2":
        gaps = (p.nonnegative_part().sqrt() - q.nonnegative_part().sqrt() for p, q in pairs)
        return sum((gap * gap for gap in gaps), arb(0)) / 2
    if any(p > 0 and q.is_zero() for p, q in pairs):
        return arb.pos_inf()
    return sum((p * (p / q).log() for p, q in pairs if not p.is_zero()), arb(0))


class _Sums:
    """Two laws on the integers: the probabilities of the cells that are added, and the mass of the rest."""

    def __init__(self, p: Discrete, q: Discrete, digits: int) -> None:
        formula = next(law for law in (p, q) if isinstance(law, MassFunction))
        self._laws = laws = [
            Weight(law) if isinstance(law, MassFunction) else series.Table(law, formula) for law in (p, q)
        ]
        self._edges, _ = series.cut_into_blocks(laws)
        self._starts = starts = self._edges[:-1]
        self._added = series.added_blocks(laws, starts, np.diff(self._edges), digits)
        for law in laws:
            # The ratio test does not bound a tail that ends, such as the binomial's, so all of it is added.
            if law.upper - starts[0] < series.MOST_CELLS:
                self._added |= starts <= law.upper
        nowhere = np.zeros_like(self._added)
        self.first, self.second = (
            series.Summed(law, law.sums(self._edges), starts, self._added).split(nowhere, nowhere)
            for law in laws
        )
        self.pairs = list(zip(self.first.cells, self.second.cells, strict=True))
        self.rests = [split.rest[0] + split.rest[1] for split in (self.first, self.second)]

    def escapes(self) -> bool:
        """Whether p is shown to have mass on a cell where q has none. Floats only point at the cell."""
        p, q = self._laws
        suspect = (p(self._starts) > -np.inf) & (q(self._starts) == -np.inf)
        cells = [int(cell) for cell in self._starts[suspect][:3]]
        # Far out the floats look only at the start of each block, and would pass over a lone zero.
        cells += _lone_zeros(q.distribution.weight) if isinstance(q, Weight) else []
        weights = zip(series.weights_at(p, cells), series.weights_at(q, cells), strict=True)
        return any(first > 0 and second.is_zero() for first, second in weights)

    def kl_beyond(self) -> arb | None:
        """Enclose the sum of p log(p/q) over the cells that are left, where both tails are geometric."""
        if self.rests[0].is_zero():
            return arb(0)
        q, start = self._laws[1], int(self._starts[~self._added][0])
        if not (isinstance(q, Weight) and q.endless and all(law.lower <= start for law in self._laws)):
            return None
        steepest = _steepest_fall(q.distribution.weight, start)
        if steepest is None:
            return None
        (weight,) = series.weights_at(q, [start])
        depth = abs((weight * self.second.scale / arb(q.height).exp()).log())
        # Under the geometric series that bounds p, m and m^2 have means below 2/(1 - ratio)^2.
        most = self.rests[0] * (depth + 2 * steepest / ball(1 - series.RATIO) ** 2)
        # From below, p log(p/q) >= p - q.
        return most.union(-self.rests[1])

    def kl_estimate(self) -> arb:
        """Sum p log(p/q) - p + q, which is never negative, over the rest in floating point."""
        shifts = [float(split.scale.log()) for split in (self.first, self.second)]

        def log_term(cells: Floats) -> Floats:
            u, v = (law(cells) + shift for law, shift in zip(self._laws, shifts, strict=True))
            with np.errstate(all="ignore"):
                # Past a gap of 40 the term is q, to the last place.
                return np.where((u == -np.inf) | (v - u > 40), v, u + np.log(np.expm1(v - u) - (v - u)))

        sums = block_sums(log_term, self._edges, any(law.endless for law in self._laws))
        far = float(sums.blocks[~self._added].sum()) + sums.beyond
        near = _over_cells("kl", self.pairs) + sum(q - p for p, q in self.pairs)
        mass = self.rests[0] + self.rests[1]
        # The terms are as doubtful as the masses that they are made of.
        doubt = float(mass.rad()) * (1 + far / float(mass.abs_upper())) if not mass.is_zero() else 0.0
        error = float(sums.errors[~self._added].sum()) + sums.beyond_error
        if not (near.is_finite() and error <= TOLERANCE * (far + float(near.abs_upper())) < math.inf):
            raise OutOfReach("The sum for KL does not settle, and may be infinite.")
        return near + arb(far, error + doubt)


def _lone_zeros(weight: Expr) -> list[int]:
    """Return the integer roots of the weight's polynomial factors."""
    bases = (factor.as_base_exp()[0].replace(Abs, lambda inner: inner) for factor in Mul.make_args(weight))
    polynomials = [Poly(base, j) for base in bases if base.has(j) and base.is_polynomial(j)]
    rational = (each for each in polynomials if each.domain.is_ZZ or each.domain.is_QQ)
    return [int(root) for each in rational for root in each.ground_roots() if root.is_integer]


def _steepest_fall(weight: Expr, start: int) -> arb | None:
    """Return |log(B(1)/A(0))| + deg B for a weight that `falls_geometrically` from `start` on."""
    t = Dummy(integer=True)
    ratio = None if weight.has(Piecewise) else hypersimp(weight.xreplace({j: t}), t)
    if ratio is None:
        return None
    top, bottom = (Poly(part.xreplace({t: t + start}), t) for part in fraction(ratio))
    return abs(ball(bottom.eval(1) / top.eval(0)).log()) + bottom.degree()
