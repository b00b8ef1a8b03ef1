"""Numbers with bounds, and their decimal form.

Between 1.23456 and 1.23458 the value is written 1.2346: one more digit would not be known to within a unit.

Guarantee: bounds are only ever rounded outwards, and a value is printed only to the last place at which it
is within one unit of every number between the bounds. Printing, comparing and pickling neither read nor set
a global precision, so they are exact in any thread or process.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, Self

import mpmath
from flint import arb, ctx, fmpz
from mpmath import mpf
from mpmath.libmp import MPZ, from_int, from_man_exp, mpf_abs, mpi_div, mpi_log, mpi_mul, mpi_pow_int, to_int

from theory.kernel.absence import DoesNotExist, Missing, NotReached
from theory.kernel.precision import SPARE_BITS, bits_for

_TEN = (from_int(10), from_int(10))

_DERIVED_SPARE_BITS = 400
"""For a function whose losses are not known here. It is evaluated once, so 120 spare digits cost little."""


@dataclass(frozen=True)
class Enclosure:
    """A real number between `lower` and `upper`: proved if `enclosed`, an error estimate if `computed`.

    `float()` and `mpmath.mpf()` give the midpoint. `digits` is the accuracy that was asked for, which the
    bounds may exceed or miss; `note` says what stood in the way of a proof.
    """

    lower: mpf
    upper: mpf
    basis: Literal["enclosed", "computed"] = "enclosed"
    digits: int = 30
    note: str = ""

    @classmethod
    def of(
        cls, ball: arb, digits: int = 30, basis: Literal["enclosed", "computed"] = "enclosed", note: str = ""
    ) -> Self:
        """Return the ends of an Arb ball, exactly."""
        if not ball.is_finite():
            return cls(-mpmath.inf, mpmath.inf, basis, digits, note)
        middle, radius = _to_mpf(ball.mid()), _to_mpf(ball.rad())
        bits = max(ball.bits() + SPARE_BITS, bits_for(digits))
        lower = mpmath.fsub(middle, radius, prec=bits, rounding="f")
        return cls(lower, mpmath.fadd(middle, radius, prec=bits, rounding="c"), basis, digits, note)

    @property
    def ball(self) -> arb:
        """An Arb ball that contains both ends, whatever the working precision."""
        if not self.is_finite:
            return arb(0, arb.pos_inf())
        with ctx.workprec(self._bits):
            return _to_arb(self.lower).union(_to_arb(self.upper))

    @property
    def is_finite(self) -> bool:
        return bool(mpmath.isfinite(self.lower) and mpmath.isfinite(self.upper))

    @property
    def midpoint(self) -> mpf:
        return mpmath.ldexp(mpmath.fadd(self.lower, self.upper, prec=self._bits), -1)

    @property
    def _bits(self) -> int:
        return max(self.lower.bc + SPARE_BITS, self.upper.bc + SPARE_BITS, bits_for(self.digits))

    def overlaps(self, other: "Enclosure") -> bool:
        return bool(self.lower <= other.upper and other.lower <= self.upper)

    def decimals(self, digits: int | None = None) -> tuple[str | None, str, str]:
        """Return value, lower and upper as decimal strings of at most `digits` significant digits.

        The value is "0" when the bounds straddle zero, and None when one of them is infinite.
        """
        digits = digits or self.digits
        if mpmath.isnan(self.lower) or mpmath.isnan(self.upper):
            return None, "-inf", "inf"
        if not self.is_finite:
            lower, upper = (_end(self.lower, digits, 1), _end(self.upper, digits, 2))
            return (lower if self.lower == self.upper else None), lower, upper
        if self.lower <= 0 <= self.upper:
            return "0", _end(self.lower, 2, 1), _end(self.upper, 2, 2)
        bits = bits_for(digits, spare=self._bits + 2 * abs(int(mpmath.mag(self.upper))).bit_length())
        low, high, middle = self.lower, self.upper, self.midpoint
        finest = _decade(middle, bits) - digits + 1
        # Half a unit for the interval and half for rounding the midpoint.
        width = mpmath.fsub(high, low, prec=bits, rounding="c")
        place = finest if low == high else max(finest, _decade(width, bits) + 1)
        value = (_units(mpmath.ldexp(middle, 1), place, bits)[0] + 1) // 2
        fine = max(finest, place - 2)
        scaled = value * 10 ** (place - fine)
        below, above = min(_units(low, fine, bits)[0], scaled), max(_units(high, fine, bits)[1], scaled)
        return _written(value, place), _written(below, fine), _written(above, fine)

    def text(self, digits: int | None = None) -> str:
        """Return the value to at most `digits` right digits, or the bounds if there is no such digit."""
        value, lower, upper = self.decimals(digits)
        if value is None or (value == "0" and self.lower != self.upper):
            return f"[{lower}, {upper}]"
        return value

    def __contains__(self, number: Any) -> bool:
        own = mpmath.mp.clone()
        own.prec = self._bits
        return bool(self.lower <= own.convert(number) <= self.upper)

    def __reduce__(self) -> tuple[Any, ...]:
        # mpmath 1.4 rounds a number to the current precision as it unpickles or copies it.
        ends = (tuple(map(int, end._mpf_)) for end in (self.lower, self.upper))
        return _restored, (*ends, self.basis, self.digits, self.note)

    def __float__(self) -> float:
        return float(self.midpoint)

    def _mpmath_(self, prec: int, rounding: str) -> mpf:
        return self.midpoint

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<{self.basis} {self.text()}>"

    def _repr_html_(self) -> str:
        _, lower, upper = self.decimals()
        return f"<code>{self.text()}</code> <small>{self.basis} in [{lower}, {upper}]</small>"


def derived(
    function: Callable[[arb], arb],
    source: Enclosure | Missing,
    digits: int | None = None,
    *,
    infinite: bool = False,
) -> Enclosure | Missing:
    """Apply a function in ball arithmetic. The result keeps the source's basis and note, or its absence.

    `digits` is by default the source's. `infinite` says that the function takes infinity to infinity.
    """
    if isinstance(source, Missing):
        return source
    if source.lower == mpmath.inf:
        return source if infinite else DoesNotExist("It is infinite for this density.")
    if not source.is_finite:
        return NotReached("It depends on a number that could not be bounded.")
    with ctx.workprec(bits_for(source.digits, _DERIVED_SPARE_BITS)):
        return Enclosure.of(function(source.ball), digits or source.digits, source.basis, source.note)


def _to_mpf(exact: arb) -> mpf:
    mantissa, exponent = exact.man_exp()
    return mpmath.mp.make_mpf(from_man_exp(int(mantissa), int(exponent)))


def _to_arb(number: mpf) -> arb:
    sign, mantissa, exponent, _ = number._mpf_
    return arb((fmpz(int(-mantissa if sign else mantissa)), fmpz(int(exponent))))


def _restored(lower: tuple[int, ...], upper: tuple[int, ...], *rest: Any) -> Enclosure:
    low, high = (mpmath.mp.make_mpf((sign, MPZ(man), exp, bc)) for sign, man, exp, bc in (lower, upper))
    return Enclosure(low, high, *rest)


def _decade(number: mpf, bits: int) -> int:
    """Return floor(log10 |number|), taking the larger where it is too near a power of ten to tell."""
    size = mpf_abs(number._mpf_)
    return int(to_int(mpi_div(mpi_log((size, size), bits), mpi_log(_TEN, bits), bits)[1], "f"))


def _units(number: mpf, place: int, bits: int) -> tuple[int, int]:
    """Return an integer that is at most number/10^place, and one that is at least that."""
    # Dividing or multiplying by an integer power keeps short decimals such as 0.5 exact.
    shift = mpi_div if place > 0 else mpi_mul
    low, high = shift((number._mpf_,) * 2, _power_of_ten(abs(place), bits), bits)
    return int(to_int(low, "f")), int(to_int(high, "c"))


@lru_cache(maxsize=256)
def _power_of_ten(exponent: int, bits: int) -> Any:
    """For a number such as exp(-1e500) this takes thousands of products."""
    return mpi_pow_int(_TEN, exponent, bits)


def _end(bound: mpf, digits: int, side: int) -> str:
    """Round one bound outwards: side 1 is the lower and 2 the upper."""
    if bound == 0 or mpmath.isinf(bound):
        return "0" if bound == 0 else "inf" if bound > 0 else "-inf"
    return str(Enclosure(bound, bound).decimals(digits)[side])


def _written(units: int, place: int) -> str:
    """Write units * 10^place, with an exponent where zeros would hide the size or pass for digits."""
    if units == 0:
        return "0"
    sign, figures = "-" * (units < 0), str(abs(units))
    decade = place + len(figures) - 1
    if place > 0 or decade < -5:
        return f"{sign}{figures[0]}{'.' * (len(figures) > 1)}{figures[1:]}e{decade}"
    figures = figures.rjust(1 - place, "0")
    return f"{sign}{figures[:place]}.{figures[place:]}" if place else sign + figures
