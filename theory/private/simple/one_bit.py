"""The exact errors of a test that counts one bit from each user, with or without privacy and contamination.

A user's report misleads with probability e0 under p0 (it says 1) and e1 under p1 (it says 0). Contamination
and randomised response each move these towards 1/2:

    e_i = rho + kappa ((1 - epsilon) miss_i + epsilon),    rho = 1/(1 + e^alpha),    kappa = 1 - 2 rho.

The number K of ones is binomial, so the risk of "reject if K > cutoff" is a sum of two binomial tails. It
grows with e0 and e1, so outliers who always mislead are the worst. Every risk here is an enclosure.

For (0.9, 0.1) against (0.7, 0.3), alpha = 1 and epsilon = 0.05, e0 = 0.3359 and e1 = 0.5994.
"""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property

import mpmath
from flint import arb, ctx
from sympy import Expr, exp, oo

from theory.kernel.balls import ball
from theory.kernel.binomial import binomial_sf
from theory.kernel.enclosure import Enclosure
from theory.kernel.precision import bits_for
from theory.kernel.signs import try_sign
from theory.private.simple.separation import Bit, as_ball

MOST_USERS = 10**100
"""Where searches stop, so that one working precision serves every n. No survey comes near it."""


def floor(number: arb) -> int:
    """Return the floor of an exact ball."""
    return int(number.floor().unique_fmpz())


@dataclass(frozen=True, eq=False)
class BitTest:
    """The test in one regime: alpha = oo is no privacy. Its balls need the working precision `precise()`."""

    pair: Bit
    alpha: Expr
    epsilon: Expr
    digits: int = 30

    def precise(self) -> AbstractContextManager[None]:
        # Products with n, and the cancellation in a gap of 1/sqrt(n), each use up as many bits as n has.
        return ctx.workprec(bits_for(self.digits, 3 * MOST_USERS.bit_length()))

    @cached_property
    def flip(self) -> Expr:
        return exp(-self.alpha) / (1 + exp(-self.alpha))

    @cached_property
    def kappa(self) -> arb:
        with self.precise():
            return arb(1) if self.alpha == oo else ball(self.alpha / 2).tanh()

    @cached_property
    def shares(self) -> tuple[arb, arb]:
        """a0 and a1: the chance that an honest user's bit is 1, under each hypothesis."""
        with self.precise():
            return as_ball(self.pair.misses[0]), 1 - as_ball(self.pair.misses[1])

    @cached_property
    def gap(self) -> arb:
        """g = (1 - epsilon) TV - epsilon, the distance that contamination leaves, or 0."""
        with self.precise():
            if self.pair.is_exact:
                return ball((1 - self.epsilon) * self.pair.tv - self.epsilon).nonnegative_part()
            return (ball(1 - self.epsilon) * as_ball(self.pair.tv) - ball(self.epsilon)).nonnegative_part()

    @cached_property
    def possible(self) -> bool | None:
        """Whether any distance is left; None if epsilon cannot be told from the breakdown point."""
        if self.pair.is_exact and try_sign((1 - self.epsilon) * self.pair.tv - self.epsilon) == 0:
            return False
        return True if self.gap > 0 else False if self.gap.is_zero() else None

    @cached_property
    def outlier_error(self) -> arb:
        """The chance that an outlier misleads: 1, or past the breakdown point enough to erase the gap."""
        with self.precise():
            if self.possible is not False or self.epsilon == 0:
                return arb(1)
            return (1 + ball(1 / self.epsilon - 1) * as_ball(self.pair.tv)) / 2

    @cached_property
    def error_rates(self) -> tuple[arb, ...]:
        """e0 and e1: the chance that one report misleads, under each hypothesis."""
        with self.precise():
            held = (
                ball(1 - self.epsilon) * as_ball(m) + ball(self.epsilon) * self.outlier_error
                for m in self.pair.misses
            )
            return tuple(ball(self.flip) + self.kappa * share for share in held)

    @cached_property
    def exact_error_rates(self) -> tuple[Expr, ...]:
        """e0 and e1 of an exact pair, with the flip in one place so that a tie cancels."""
        held = [(1 - self.epsilon) * miss + self.epsilon for miss in self.pair.misses]
        return tuple(share + self.flip * (1 - 2 * share) for share in held)

    def midpoint(self, n: int) -> tuple[int, int]:
        """Return the cutoff floor(n (q0 + q1)/2) twice, or its bounds if a tie cannot be decided."""
        with self.precise():
            middle = n * (1 + self.error_rates[0] - self.error_rates[1]) / 2
            low, high = floor(middle.lower()), floor(middle.upper())
        if low < high and self.pair.is_exact:
            side = try_sign(n * (1 + self.exact_error_rates[0] - self.exact_error_rates[1]) / 2 - high)
            if side is not None:
                return (low, low) if side < 0 else (high, high)
        return low, high

    def errors(self, n: int, cutoff: int, digits: int | None = None) -> tuple[Enclosure, Enclosure]:
        """Return the errors of type I and type II."""
        return _errors(n, cutoff, self.error_rates, digits or self.digits)

    def risk_at(self, n: int, cutoff: int, digits: int | None = None) -> Enclosure:
        risk = total(*self.errors(n, cutoff, digits))
        return self.labelled(risk.lower, risk.upper, digits)

    def best_cutoff(self, n: int) -> int:
        """Return the cutoff at which the likelihood ratio of the reports passes 1."""
        with self.precise():
            cutoffs = _likelihood_cutoffs(n, *(e.mid().max(0) for e in self.error_rates))
            return (cutoffs or self.midpoint(n))[-1]

    def best_risk(self, n: int, digits: int | None = None) -> Enclosure:
        """Return the risk at the best cutoff. It grows with e0 and e1, so their ends bound it."""
        if self.possible is False:
            return self.labelled(mpmath.mpf(1), mpmath.mpf(1), digits)
        with self.precise():
            low, high = ([end(e).max(0).min(1) for e in self.error_rates] for end in (arb.lower, arb.upper))
            least, most = (_best_risk(n, e0, e1, digits or self.digits) for e0, e1 in (low, high))
        return self.labelled(least.lower, most.upper, digits)

    def labelled(self, lower: mpmath.mpf, upper: mpmath.mpf, digits: int | None = None) -> Enclosure:
        """Return bounds that were derived from the pair's distances, and are as sure as those."""
        return Enclosure(lower, upper, self.pair.basis, digits or self.digits)


def _errors(n: int, cutoff: int, rates: tuple[arb, ...], digits: int) -> tuple[Enclosure, Enclosure]:
    return binomial_sf(cutoff, n, rates[0], digits), binomial_sf(n - cutoff - 1, n, rates[1], digits)


def total(first: Enclosure, second: Enclosure) -> Enclosure:
    bits = bits_for(first.digits)
    lower = mpmath.fadd(first.lower, second.lower, prec=bits, rounding="f")
    return Enclosure(
        lower, mpmath.fadd(first.upper, second.upper, prec=bits, rounding="c"), digits=first.digits
    )


def _likelihood_cutoffs(n: int, e0: arb, e1: arb) -> list[int]:
    """Return the one or two integers that can be the best cutoff, for exact e0 and e1."""
    if e0 == 0 or e1 == 0:
        return [0 if e0 == 0 else n - 1]
    gap = 1 - e0 - e1
    against, towards = (gap / e1).log1p(), (gap / e0).log1p()
    crossing = n * against / (against + towards)
    if not (gap > 0 and crossing.rad() < 0.5):
        return []
    return sorted({min(max(floor(end), 0), n - 1) for end in (crossing.lower(), crossing.upper())})


def _best_risk(n: int, e0: arb, e1: arb, digits: int) -> Enclosure:
    risks = [total(*_errors(n, cutoff, (e0, e1), digits)) for cutoff in _likelihood_cutoffs(n, e0, e1)]
    if not risks:
        # The reports are as good as noise: each of the n adds at most the gap to the total variation.
        return Enclosure(Enclosure.of(1 - n * (1 - e0 - e1).nonnegative_part()).lower, mpmath.mpf(1))
    return Enclosure(min(risk.lower for risk in risks), min(risk.upper for risk in risks))
