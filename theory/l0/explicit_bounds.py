"""The constants that turn the limits of Theorems 2 to 4 into bounds at a finite d.

With Q = Q(c sqrt(I)), for every d >= d0 and 2k < d:

    Theorem 2   |L*(0) - Q| <= C/sqrt(d)
    Theorem 3   truncated error <= Q + (C + 1 + B k (1.5 log d + log M)^gamma)/sqrt(d)
    Theorem 4   L*(k) >= (1 - exp(-3 (k - kappa sqrt(d))^2/(k + 2 kappa sqrt(d))))/2,  if k > kappa sqrt(d)

The last holds at every d. The proofs are the lessons of those claims. For normal noise with c = 1, d0 is 10,
C is 0.835, gamma is 1/2 and kappa is 0.399.

Guarantee: each constant is a decimal string that is rounded up, and later ones are worked out from the
strings, so a reader can repeat the arithmetic. Only enclosures go into them. They are for the file's own c.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

from flint import arb, ctx
from sympy import Expr, Integer, Rational

from numerics.estimates import OutOfReach
from theory.claims.numbers import rounded
from theory.densities.integrals.score_moments import ScoreMoments
from theory.kernel.absence import Missing, NotReached
from theory.kernel.balls import ball
from theory.kernel.enclosure import Enclosure
from theory.kernel.intervals import INFINITY, ZERO
from theory.kernel.precision import bits_for
from theory.l0.enclosures.sum_law import BERRY_ESSEEN
from theory.l0.setting import Setting
from theory.l0.study import Study

T = TypeVar("T")

PRECISION = bits_for(30)
USEFUL = 2
"""d0 is the first power of ten at which C is within this factor of the least that any d0 would give."""
FURTHER_DECADES = (0, 1, 2, 4, 8)
"""Tried in turn beyond the first d0 that might do. Each costs an integral."""
ABSURD = arb(10) ** 100
"""A moment this far above its natural size says only that its sum has not settled."""
MARGIN = 1.5
"""How far the scale of the exponential moment starts above the least that could work."""
MODEST = 10
"""With log M, or the largest score over its 3-norm, under this, nothing else is tried."""
COMPARED_AT = 10**12
"""Of several bounds, the least at this d is kept. About there they begin to say something at k = d^(1/4)."""


@dataclass(frozen=True)
class NormalBound:
    """For d >= 10^decade. `n` bounds the 3-norm of s(Z), and `a` that of s'(Z + h) - I over the window."""

    c: Expr
    fisher: arb
    decade: int
    n: str
    a: str

    @property
    def d0(self) -> str:
        return str(10**self.decade) if self.decade < 16 else f"1e{self.decade}"

    @property
    def window(self) -> arb:
        """The largest shift between the labels, 2c/sqrt(d0)."""
        with ctx.workprec(PRECISION):
            return 2 * ball(self.c) / (arb(10) ** self.decade).sqrt()

    @property
    def constant(self) -> str:
        return _up(self.constant_at(self.c))

    def constant_at(self, c: Expr) -> arb:
        """Return C for any signal, at the dimensions that `covers` allows it."""
        return _constant(c, self.fisher, self.n, self.a, self.window)

    def berry_esseen(self, d: int) -> arb:
        """Return the part of C/sqrt(d) that bounds the distance from a normal law of the same moments."""
        return _parts(self.c, self.fisher, self.n, self.a, self.window)[0] / arb(d).sqrt()

    def covers(self, setting: Setting, d: int) -> bool:
        return bool(d * (self.c / setting.c) ** 2 >= Integer(10) ** self.decade)

    def gap(self, setting: Setting, d: int) -> arb:
        """Return C/sqrt(d)."""
        with ctx.workprec(PRECISION):
            return arb(_up(self.constant_at(setting.c))) / arb(d).sqrt()


@dataclass(frozen=True)
class TruncationBound:
    """E exp((W/scale)^(1/gamma)) <= M for the largest |s| in the window. If gamma is 0, |s| <= scale."""

    normal: NormalBound
    gamma: Rational
    scale: str
    log_moment: str = "0"

    @property
    def slope(self) -> str:
        """B."""
        with ctx.workprec(PRECISION):
            return _up(2 * arb(self.scale) / (2 * arb.pi() * self.normal.fisher).sqrt())

    def cost(self, d: int) -> arb:
        """Return what each unit of k adds to the bound, times sqrt(d)."""
        with ctx.workprec(PRECISION):
            return arb(self.slope) * (1.5 * arb(d).log() + arb(self.log_moment)) ** ball(self.gamma)

    def excess(self, setting: Setting, d: int, k: int) -> arb:
        """Bound the truncated classifier's error less the limit."""
        with ctx.workprec(PRECISION):
            rare = 0 if self.gamma == 0 else 1
            return self.normal.gap(setting, d) + (rare + k * self.cost(d)) / arb(d).sqrt()


@dataclass(frozen=True)
class ConverseBound:
    """`kappa` is at least c E|s|/2."""

    kappa: str

    def budget(self, d: int) -> arb:
        with ctx.workprec(PRECISION):
            return arb(self.kappa) * arb(d).sqrt()

    def least_error(self, d: int, k: int) -> arb:
        """Bound the optimal robust error from below."""
        with ctx.workprec(PRECISION):
            critical = self.budget(d)
            if not k > critical:
                return ZERO
            return -(-3 * (k - critical) ** 2 / (k + 2 * critical)).expm1() / 2


def _once(function: Callable[[Study], T]) -> Callable[[Study], T]:
    """Keep a result for as long as its study lives."""
    results: WeakKeyDictionary[Study, T] = WeakKeyDictionary()

    @wraps(function)
    def remembering(study: Study) -> T:
        if study not in results:
            with ctx.workprec(PRECISION):
                results[study] = function(study)
        return results[study]

    return remembering


@_once
def normal_bound(study: Study) -> NormalBound | NotReached:
    """Return the constants of Theorem 2, or what is missing."""
    if isinstance(moments := _moments(study), NotReached):
        return moments
    assert isinstance(study.fisher, Enclosure)
    c, fisher = study.given.c, study.fisher.ball
    if not (third := moments.score_norm()) < ABSURD * fisher.sqrt():
        return NotReached("No bound was found on the third moment of ψ′.")
    no_slope = NotReached("No bound was found on the third moment of ψ″.")
    if not (slope := moments.slope_norm(ZERO)) < ABSURD * fisher:
        return no_slope
    n, a = _up(third), _up(slope)
    useful = USEFUL * _constant(c, fisher, n, a, ZERO)
    # The search starts where the window is under 1/sqrt(I), the width of the density.
    first = max(math.ceil(float((4 * ball(c) ** 2 * fisher).log() / arb(10).log())), 1)
    while not NormalBound(c, fisher, first, n, a).constant_at(c) < useful:
        first += 1
    found: NormalBound | NotReached = no_slope
    for decade in (first + further for further in FURTHER_DECADES):
        slope = moments.slope_norm(NormalBound(c, fisher, decade, n, a).window)
        if not slope < ABSURD * fisher:
            continue
        bound = NormalBound(c, fisher, decade, n, _up(slope))
        if bound.constant_at(c) < useful:
            return bound
        found = bound if bound.constant_at(c).is_finite() else found
    return found


@_once
def truncation_bound(study: Study) -> TruncationBound | NotReached:
    """Return the constants of Theorem 3. The ruling on Assumption 4 only suggests which to try."""
    normal, moments = normal_bound(study), _moments(study)
    if isinstance(normal, NotReached):
        return normal
    assert isinstance(moments, ScoreMoments)
    ruling = study.regularity.rulings["assumption-4"]
    if ruling.verdict == "refuted":
        return NotReached("The largest score outgrows every power of log d.")
    growth, found = ruling.conclusion, []
    if growth.kind == "any exponent" and (largest := moments.largest_score()) < ABSURD * arb(normal.n):
        found.append(TruncationBound(normal, Integer(0), _up(largest)))
        if largest < MODEST * arb(normal.n):
            return found[0]
    gamma = growth.values.get("gamma", Integer(1))
    gamma = gamma if isinstance(gamma, Rational) else Rational(math.ceil(100 * float(gamma)), 100)
    least = ball(growth.values["C4"]) / 2 if growth.kind == "power law" else ZERO
    scale = MARGIN * least.max(arb(normal.n))
    for power, size in ((gamma, _up(scale)), (gamma, _up(4 * scale)), (2 * gamma, _up(scale))):
        log_moment = moments.exponential_moment(arb(size), power, normal.window).log()
        if log_moment < ABSURD:
            found.append(TruncationBound(normal, power, size, _up(log_moment)))
        if log_moment < MODEST:
            break
    if not found:
        return NotReached("No bound was found on an exponential moment of ψ′.")
    return min(found, key=lambda bound: bound.cost(COMPARED_AT).mid())


def converse_bound(setting: Setting) -> ConverseBound | NotReached:
    """Return the constant of Theorem 4. E|s| is enclosed as the rises and falls of a continuous density."""
    kappa = _enclosed(setting.critical_kappa, "E|ψ′|")
    return kappa if isinstance(kappa, NotReached) else ConverseBound(_up(kappa.ball))


@_once
def _moments(study: Study) -> ScoreMoments | NotReached:
    if study.regularity.verdicts["assumption-1"] != "proved" or study.integrals is None:
        return NotReached("The proof needs Assumption 1.")
    fisher = _enclosed(study.fisher, "The Fisher information")
    log_normalizer = _enclosed(study.constant("log_normalizer"), "The normaliser")
    if isinstance(fisher, NotReached):
        return fisher
    if isinstance(log_normalizer, NotReached):
        return log_normalizer
    if not fisher.ball > 0:
        return NotReached("The Fisher information is not known to one digit.")
    try:
        return ScoreMoments(study.integrals, fisher, log_normalizer)
    except OutOfReach as obstacle:
        return NotReached.because(obstacle)


def _enclosed(number: Enclosure | Missing, name: str) -> Enclosure | NotReached:
    if isinstance(number, Enclosure) and number.basis == "enclosed" and number.is_finite:
        return number
    return NotReached(f"{name} was not enclosed.")


def _constant(c: Expr, fisher: arb, n: str, a: str, window: arb) -> arb:
    """Return C, or infinity if the window is too wide for the proof."""
    shape, drift = _parts(c, fisher, n, a, window)
    with ctx.workprec(PRECISION):
        return shape + drift


def _parts(c: Expr, fisher: arb, n: str, a: str, window: arb) -> tuple[arb, arb]:
    """Return what Berry-Esseen costs, and what the move to the limit's own mean and variance does."""
    with ctx.workprec(PRECISION):
        root, slope = fisher.sqrt(), arb(a)
        sigma = root - slope * window / 2
        if not sigma > 0:
            return INFINITY, INFINITY
        spread = arb(n) + slope * window / 2 + slope * root * window**2 / 6
        drift = slope * ball(c) * (2 * ball(c) * root / 3 + arb(-0.5).exp())
        return arb(BERRY_ESSEEN) * (spread / sigma) ** 3, drift / (sigma * (2 * arb.pi()).sqrt())


def _up(number: arb) -> str:
    return rounded(number.upper(), "up")
