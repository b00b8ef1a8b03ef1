"""Taylor polynomials of psi and of the LLR on a panel, which stand in for the formulas in every bound.

A panel is mapped onto [-1, 1]. One evaluation on a complex box shows that a function is analytic, and at most
M, on the disc of radius R about 0. By Cauchy's estimate, the terms of its series from the order n on then add
at most M (r/R)^n/(1 - r/R) on the disc of radius r. All later bounds are on polynomials, so they are sharp
and cost the same for any formula.

Guarantee: the bounds hold for the formulas themselves, remainders included.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from flint import acb, arb, arb_poly, ctx

from theory.densities.integrals.divergences import NoOverlap, Overlap, constant
from theory.densities.integrals.panels import Function, Panel
from theory.kernel.complex_boxes import Box
from theory.kernel.intervals import EVERYTHING, ONE, ZERO, Interval, Unbounded, shifted
from theory.kernel.points import Points
from theory.kernel.polynomial_roots import majorant, sign_changes
from theory.kernel.taylor import RADIUS, taylor_polynomial
from theory.l0.enclosures.allowance import Allowance
from theory.l0.enclosures.weights import Region

SHARPNESS = 2.0**-50
"""The relative error of the LLR's polynomial. It limits an error's enclosure to about 1e-12."""
ORDER = 40
"""3^-40 is 1e-4 of `SHARPNESS`, so the bound M may be that much too large."""
SEARCH_BITS = 80
"""Enough to place a cut to `SHARPNESS`, whatever the precision of the sums."""
REACH = arb(2)
"""The polynomials are used up to this radius, where the remainder is still under 3e-7 M."""

_SQUARE = Box(acb(arb(0, RADIUS), arb(0, RADIUS)))
_FAR_REMAINDER = ((REACH / RADIUS) ** ORDER / (1 - REACH / RADIUS)).upper()


@dataclass(frozen=True)
class Formulas:
    """The density and L on one chart. `cells` and `rules` limit how many of each are made.

    Where the other label has no density, L is infinite and is never asked for. It counts as 0 here.
    """

    part: Overlap | NoOverlap
    shift: arb
    log_mass: arb
    cells: Allowance
    rules: Allowance

    def exponent(self, t: Any) -> Any:
        psi = self.part.u if isinstance(self.part, Overlap) else self.part.exponent
        assert psi
        return psi(t) - self.log_mass

    def density(self, t: Any) -> Any:
        return self.exponent(t).exp()

    def ratios(self, t: Points, exponent: Points) -> list[arb]:
        """Return L at points, given the exponent there."""
        assert isinstance(self.part, Overlap)
        return (exponent + self.log_mass - self.part.v(t)).balls

    def span(self, panel: Panel) -> Interval:
        """Return the range of L."""
        span = EVERYTHING
        for form in self._opposites:
            span &= -panel.span(form)
            if self._will_do(panel, span.abs_upper()):
                break
        return span

    def size(self, panel: Panel) -> arb:
        """Return a bound on |L| over the disc about a panel. It is infinite unless L is analytic there."""
        size = arb.pos_inf()
        for form in self._opposites:
            size = min(size, _size(form, panel))
            if self._will_do(panel, size):
                break
        return size

    @property
    def _opposites(self) -> tuple[Function, ...]:
        """The ways to bound -L, the one for a small shift first."""
        return (*self.part.forms, self.part.delta) if isinstance(self.part, Overlap) else (constant(0),)

    def _will_do(self, panel: Panel, size: arb) -> bool:
        """The bound for a small shift spans the whole shift, which is too much on a short panel."""
        return size < 1 and not panel.high - panel.low < 2 * self.shift


class Taylor(NamedTuple):
    """The errors are on [-1, 1], but for `far_error`, which is on the disc of radius `REACH`."""

    polynomial: arb_poly
    error: arb
    far_error: arb
    slope: arb_poly
    slope_error: arb

    @staticmethod
    def of(series: arb_poly, size: arb) -> "Taylor":
        """`series` starts that of a function which is at most `size` on the disc of radius `RADIUS`."""
        balls = series.coeffs()
        polynomial, rounding = arb_poly([c.mid() for c in balls]), arb_poly([c.rad() for c in balls])
        error = (size * RADIUS ** (1 - ORDER) / (RADIUS - 1) + rounding(ONE)).upper()
        # The terms left out fall geometrically, so their mean order is under ORDER + 1.
        slope_error = error * (ORDER + 1)
        return Taylor(
            polynomial, error, size * _FAR_REMAINDER + rounding(REACH), polynomial.derivative(), slope_error
        )


class Disc(NamedTuple):
    """A complex disc in a patch. `exponent` is psi about its centre, with the remainder in the constant.

    On the disc, the mass on a unit of length is at most `height`, or `growth` times that at the centre, and L
    lies in `ratios`.
    """

    centre: arb
    radius: arb
    exponent: arb_poly
    height: arb
    growth: arb
    ratios: Region

    def height_on(self, x: arb) -> arb:
        """Bound the density on a real ball."""
        return self.exponent(x - self.centre).upper().exp()


@dataclass(frozen=True)
class Patch:
    """A panel as [-1, 1], with the polynomials of the density's exponent and of L."""

    formulas: Formulas
    panel: Panel
    exponent: Taylor
    ratio: Taylor

    @staticmethod
    def on(formulas: Formulas, panel: Panel) -> "Patch | None":
        """Return the patch, if its polynomials are shown to be sharp."""
        if not (panel.high.is_finite() and (height := _size(formulas.exponent, panel)) * _FAR_REMAINDER < 1):
            return None
        if not (size := formulas.size(panel)).is_finite():
            return None
        exponent = taylor_polynomial(lambda x: formulas.exponent(panel.point(x)), ORDER)
        series = arb_poly([])
        if isinstance(part := formulas.part, Overlap) and not size.is_zero():
            series = exponent + formulas.log_mass - taylor_polynomial(lambda x: part.v(panel.point(x)), ORDER)
        ratio = Taylor.of(series, size)
        if not ratio.error <= SHARPNESS * majorant(ratio.polynomial, ONE):
            return None
        return Patch(formulas, panel, Taylor.of(exponent, height), ratio)

    @cached_property
    def jacobian(self) -> Function:
        """dt/dx. It is constant or exponential, so on a disc its modulus is largest at the right end."""
        return self.panel.pulled_back(constant(1))

    @cached_property
    def margin(self) -> arb:
        """How far L may stray from the range of its polynomial's two ends, where that does not turn."""
        return self.ratio.error + 2 * self._drift

    @cached_property
    def _drift(self) -> arb:
        """The slope under which a turn is passed over."""
        return (SHARPNESS / 4 * majorant(self.ratio.polynomial, ONE)).upper()

    def turns(self) -> list[arb]:
        slope = self.ratio.slope
        if slope.length() == 0 or majorant(slope, ONE) < 2 * abs(slope[0]):
            return []
        with ctx.workprec(SEARCH_BITS):
            return sign_changes(slope, ONE, self._drift)

    def disc(self, low: arb, high: arb) -> Disc:
        """Return a disc about the arc from `low` to `high`."""
        centre = ((low + high) / 2).mid()
        radius = min((REACH - abs(centre)).lower(), (2 * (high - low)).upper())
        with ctx.workprec(SEARCH_BITS):
            exponent, ratio = (shifted(taylor.polynomial, centre) for taylor in (self.exponent, self.ratio))
            rise = _variation(exponent, radius) + self.exponent.far_error
            spread = (_variation(ratio, radius) + self.ratio.far_error).upper()
            height = (exponent[0] + rise).upper().exp() * self.jacobian(centre + radius)
            ratios = Region((ratio[0] - spread).lower(), (ratio[0] + spread).upper(), spread)
            return Disc(centre, radius, exponent + arb(0, self.exponent.error), height, rise.exp(), ratios)


def _variation(polynomial: arb_poly, radius: arb) -> arb:
    return majorant(polynomial.right_shift(1), radius) * radius if polynomial.length() > 1 else ZERO


def _size(f: Function, panel: Panel) -> arb:
    with suppress(Unbounded):
        if (box := f(panel.point(_SQUARE)).plain).is_finite():
            return box.abs_upper()
    return arb.pos_inf()
