"""Integrals of polynomials against exp(p), for a polynomial p that falls to -oo on both sides.

Between its turns p is monotone. From each peak, panels march downhill in steps that p's Taylor coefficients
dictate, so no location, height or width is special. Once exp(p) is negligible they stride on without nodes,
and beyond all roots of p' an exponential bounds the tail. The nodes are kept, and serve any weight.

Each panel takes a Gauss-Legendre rule, with the error bound of `kernel.gauss`. For p = -z^2/2 the weight 1
gives sqrt(2 pi) = 2.5066, and the same nodes give three times that for the weight z^4.

Guarantee: `Mesh.integral` contains the integral over the whole range, tails included.
"""

import math
from dataclasses import dataclass
from itertools import pairwise
from operator import mul

from flint import arb, arb_poly, ctx

from theory.kernel import gauss
from theory.kernel.intervals import shifted
from theory.kernel.polynomial_roots import majorant, root_bound, sign_changes

GUARD = 48
"""Spare bits for the rounding in a sum over all nodes. The value was only found to work."""


def reach(p: arb_poly) -> arb:
    """Return a power of two beyond every root of p', and no smaller than the density's scale."""
    scale = abs(p[p.degree()]).root(p.degree()) ** -1
    return arb(2) ** (math.floor(float(root_bound(p.derivative()).max(scale).log_base(2))) + 2)


@dataclass(frozen=True)
class Exponent:
    """p with its turns, between which it is monotone wherever |p'| exceeds 2^-bits / reach."""

    p: arb_poly
    bits: int
    reach: arb
    turns: list[arb]

    @classmethod
    def of(cls, p: arb_poly, bits: int) -> "Exponent":
        bound = reach(p)
        return cls(p, bits, bound, sign_changes(p.derivative(), bound, arb(2) ** -bits / bound))


@dataclass(frozen=True)
class _Panel:
    """Gives sum(masses * w(origin + offsets)), within `error` times max |w| on a disc about the origin."""

    origin: arb
    radius: arb
    error: arb
    offsets: tuple[arb, ...] = ()
    masses: tuple[arb, ...] = ()


@dataclass(frozen=True)
class _Tail:
    """At distance s beyond the origin the integrand is at most height * exp(-rate * s)."""

    origin: arb
    height: arb
    rate: arb


class Mesh:
    """The measure exp(p - top) dz on an interval, where `top` is about the largest value of p there."""

    def __init__(self, exponent: Exponent, lower: arb | None = None, upper: arb | None = None) -> None:
        self._p, self._bits, self._reach = exponent.p, exponent.bits, exponent.reach
        self._panels: list[_Panel] = []
        self._tails: list[_Tail] = []
        inside = [t for t in exponent.turns if (lower is None or lower < t) and (upper is None or t < upper)]
        knots = [end for end in (lower, *inside, upper) if end is not None]
        summit = max(knots, key=lambda knot: self._p(knot).mid())
        self.top = self._p(summit).mid()
        width = self._step(shifted(self._p, summit))
        if lower is not None and upper is not None:
            width = width.min(upper - lower)
        self._tolerance = (width * arb(2) ** -self._bits).mid()
        for left, right in pairwise(knots):
            if self._p(left).mid() > self._p(right).mid():
                self._descend(left, right, 1)
            else:
                self._descend(right, left, -1)
        if lower is None:
            self._descend(knots[0], None, -1)
        if upper is None:
            self._descend(knots[-1], None, 1)

    def integral(self, weight: arb_poly | None = None, power: int = 1) -> arb:
        """Return the integral of a power of a polynomial, by default 1.

        The power is taken panel by panel. Far from 0, one that was multiplied out first would cancel.
        """
        weight = arb_poly([1]) if weight is None else weight
        total = arb(0)
        for panel in self._panels:
            local = shifted(weight, panel.origin) ** power
            with ctx.workprec(self._bits + GUARD):
                total += sum(map(mul, panel.masses, map(local, panel.offsets)))
                total += arb(0, panel.error * majorant(local, panel.radius))
        for tail in self._tails:
            terms = enumerate((shifted(weight, tail.origin) ** power).coeffs())
            total += arb(
                0, tail.height * sum(abs(c) * arb.fac_ui(k) / tail.rate ** (k + 1) for k, c in terms)
            )
        return total

    def _descend(self, start: arb, end: arb | None, direction: int) -> None:
        """Cover a stretch on which p falls from `start` to `end`."""
        x = start
        while True:
            local = shifted(self._p, x) - self.top
            height, step = local[0].exp().upper(), self._step(local)
            if end is None and direction * x >= self._reach and height < self._tolerance * abs(local[1]):
                self._tails.append(_Tail(x, height, abs(local[1])))
                return
            room = (self._tolerance / (height * step)).lower()
            # The stride grows slowly with the room, to leave half of it for a weight such as p'^2.
            length = (step * room.root(4 * self._p.length())).mid() if room > 1 else step
            target = (x + direction * length.min(4 * self._reach + abs(x))).mid()
            last = end is not None and not direction * (end - target) > 0
            length = direction * ((end if last else target) - x)
            if room > 1:
                # Twice the height allows for the drift that `Exponent` tolerates.
                self._panels.append(_Panel(x, length.abs_upper(), 2 * height * length))
            else:
                self._panels.append(self._gauss_panel(local, x, direction, length, 2 * step))
            if last:
                return
            x = target

    def _step(self, local: arb_poly) -> arb:
        """Return half the radius on which no Taylor term exceeds a share of the accuracy asked for."""
        with ctx.workprec(30):
            terms = [(k, c.abs_upper()) for k, c in enumerate(local.coeffs()) if k and not c.is_zero()]
            return (min((self._bits / (4 * size)).root(k).mid() for k, size in terms) / 2).mid()

    def _gauss_panel(self, local: arb_poly, x: arb, direction: int, length: arb, radius: arb) -> _Panel:
        with ctx.workprec(self._bits + GUARD):
            half = length / 2
            # The ellipse about the panel stays inside the disc on which exp(p) is bounded.
            major = (radius / half.abs_upper() - 1).min(arb(2) ** 64).lower()
            rho = (major + (major * major - 1).sqrt()).lower()
            bound = (local[0] + majorant(local - local[0].mid(), radius)).exp() * half.abs_upper()
            count = int(min(gauss.nodes_needed(bound / self._tolerance, rho), 4 * self._bits))
            rule = gauss.rule(count, ctx.prec)
            offsets = tuple(direction * half * (1 + node) for node, _ in rule)
            masses = tuple(half * w * local(s).exp() for s, (_, w) in zip(offsets, rule, strict=True))
            return _Panel(x, radius, bound * gauss.error_factor(count, rho), offsets, masses)
