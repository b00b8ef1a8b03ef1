"""How a report writes its numbers: as rows, as table cells, in sentences and in LaTeX.

Guarantee: no digit is shown that is not right, and a bound is rounded towards the side on which it holds.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Literal, Protocol, TypeAlias

import mpmath
from flint import arb, ctx
from mpmath import mpf
from sympy import Expr, Integer, Rational

from numerics.estimates import Estimate, Tally
from reports.record import Basis, Quantity, Tex
from theory.kernel.absence import Missing
from theory.kernel.balls import ball
from theory.kernel.enclosure import Enclosure
from theory.kernel.precision import bits_for
from theory.typeset import count, sympy_text

Result: TypeAlias = Enclosure | Estimate | Tally | Missing | int
"""An `Estimate` counts as computed and a `Tally` as simulated, unless a row is told otherwise."""
ESTIMATED = "The bounds are proved. The value is a floating-point estimate within them."


class Counted(Protocol):
    def interval(self) -> Estimate: ...


def row(
    id: str,
    result: Result,
    at: Mapping[str, object] | None = None,
    *,
    route: str | None = None,
    formula: Expr | None = None,
    basis: Basis | None = None,
    reason: str | None = None,
) -> Quantity:
    """Return the row of one result."""
    value: str | None
    lower: str | None
    upper: str | None
    if isinstance(result, Missing):
        value = lower = upper = None
        basis, reason = basis or "computed", result.reason
    elif isinstance(result, int):
        value = lower = upper = str(result)
        basis = basis or "exact"
    elif isinstance(result, Enclosure):
        value, lower, upper = result.decimals()
        basis, reason = basis or result.basis, reason or result.note or None
    elif isinstance(result, Tally) or basis == "simulated":
        value, lower, upper = _sampled(result.interval() if isinstance(result, Tally) else result)
        basis = "simulated"
    else:
        value, lower, upper = _as_enclosure(result).decimals()
        basis = basis or "computed"
    return Quantity(
        id=id,
        at={name: decimal(where) for name, where in (at or {}).items()},
        basis=basis,
        route=route,
        value=value,
        lower=lower,
        upper=upper,
        formula=None if formula is None else sympy_text(formula),
        reason=reason,
    )


def bracketed_row(
    id: str, proved: Enclosure, estimate: Result, at: Mapping[str, object], route: str | None
) -> Quantity:
    """Return the row of an enclosure. Its value is the estimate's, if that is inside and has more digits."""
    found = row(id, proved, at, route=route)
    if not _is_sharper(estimate, proved):
        return found
    value = row(id, estimate).value
    assert value is not None
    lower, upper = bracket(proved)
    ends = {"lower": min(lower, value, key=Decimal), "upper": max(upper, value, key=Decimal)}
    return found.model_copy(update={"value": value, **ends, "reason": ESTIMATED})


def bracketed_cell(proved: Enclosure | Missing, estimate: Result, digits: int = 6) -> str:
    """Return the digits of an enclosure, or those of a sharper estimate with the proved bracket."""
    if isinstance(proved, Missing):
        return cell(estimate, digits) + ("" if isinstance(estimate, Missing) else " (computed)")
    if has_digits(proved, digits):
        return cell(proved, digits)
    ends = "[{}, {}]".format(*bracket(proved))
    if _is_sharper(estimate, proved):
        return f"{cell(estimate, digits)} {ends}"
    return ends if proved.lower else f"< {bracket(proved)[1]}"


def has_digits(proved: Enclosure, digits: int) -> bool:
    """Whether the bounds on a chance are so close that this many digits can stand without them."""
    return bool(proved.upper - proved.lower <= proved.lower / 10**digits)


def bracket(proved: Enclosure) -> tuple[str, str]:
    """Write the two ends, rounded outwards at the second digit of the width."""
    width = proved.upper - proved.lower
    digits = (
        min(max(int(mpmath.log10(proved.upper / width)), 0) + 3, proved.digits) if width else proved.digits
    )
    lower, upper = (Enclosure(end, end).decimals(digits) for end in (proved.lower, proved.upper))
    return lower[1], upper[2]


def _is_sharper(estimate: Result, proved: Enclosure) -> bool:
    if not isinstance(estimate, Estimate):
        return False
    is_inside = proved.lower <= estimate.upper and estimate.lower <= proved.upper
    return bool(
        is_inside and estimate.lower > 0 and estimate.upper - estimate.lower < proved.upper - proved.lower
    )


def cell(result: Result, digits: int = 6) -> str:
    """Return a result as a table shows it: its right digits, or a frequency with its 99% interval."""
    if isinstance(result, Missing):
        return "—"
    if isinstance(result, int):
        return count(result)
    if isinstance(result, Tally):
        return frequency(result.interval())
    enclosure = result if isinstance(result, Enclosure) else _as_enclosure(result)
    value, lower, upper = enclosure.decimals(digits)
    if value == "0" and lower == "0" and upper != "0":
        return f"< {upper}"
    return enclosure.text(digits)


def phrase(result: Result | float) -> str:
    """Return a result for a sentence."""
    if isinstance(result, float):
        return "undefined" if math.isnan(result) else f"{result:.6g}"
    return "unknown" if isinstance(result, Missing) else cell(result)


def short(number: Expr | arb | Enclosure, digits: int = 4) -> str:
    """Write a number to a few right digits, with no trailing zeros."""
    text = cell(enclosed(number), digits)
    return text.rstrip("0").rstrip(".") if "." in text and text.replace(".", "").isdigit() else text


def short_tex(number: Expr | arb | Enclosure) -> Tex:
    return as_tex(short(number))


def rounded(number: arb, side: Literal["down", "up"]) -> str:
    """Write a constant to four digits, erring on the side on which a statement stays true."""
    _, below, above = Enclosure.of(number).decimals(4)
    return below if side == "down" else above


def distinct_ends(lower: float, upper: float, digits: int) -> tuple[str, str]:
    """Write an interval's ends to so many digits beyond those that they share, however far out they lie."""
    digits += len(str(int(max(abs(lower), abs(upper)) / (upper - lower))))
    return f"{lower:.{digits}g}", f"{upper:.{digits}g}"


def observed(rate: Counted | Missing) -> str:
    """Write a simulated rate with its 99% interval."""
    return "—" if isinstance(rate, Missing) else frequency(rate.interval())


def frequency(estimate: Estimate) -> str:
    """Write a simulated number with its interval."""
    return "{} [{}, {}]".format(*_sampled(estimate))


def as_tex(number: str | float) -> Tex:
    """Typeset a number as a table's cell has it, or a float to four digits."""
    text = number if isinstance(number, str) else f"{number:.4g}"
    if text[0] in "<[":
        return r"0 \text{ (nearly)}"
    mantissa, _, exponent = text.partition("e")
    return rf"{mantissa} \cdot 10^{{{int(exponent)}}}" if exponent else text


def decimal(where: object) -> str:
    """Write a coordinate of `at`: integers in full, short decimals exactly, other numbers to 15 digits."""
    if isinstance(where, Rational | float) and where == int(where):
        return str(int(where))
    if isinstance(where, float) or (isinstance(where, Expr) and not isinstance(where, Integer)):
        return f"{float(where):.15g}"
    return str(where)


def enclosed(number: Expr | arb | Enclosure, digits: int = 30) -> Enclosure:
    """Return an exact number, a ball or an enclosure, to be written with so many digits."""
    if isinstance(number, Expr):
        with ctx.workprec(bits_for(digits)):
            number = ball(number)
    return replace(number, digits=digits) if isinstance(number, Enclosure) else Enclosure.of(number, digits)


def _as_enclosure(estimate: Estimate) -> Enclosure:
    return Enclosure(mpf(estimate.lower), mpf(estimate.upper), "computed", digits=15)


def _sampled(estimate: Estimate) -> tuple[str, str, str]:
    """Write what was observed and its interval, to the place of the interval's second digit."""
    places = max(1 - math.floor(math.log10(estimate.error)), 0) if estimate.error else 6
    unit = 10**places
    lower, upper = math.floor(estimate.lower * unit) / unit, math.ceil(estimate.upper * unit) / unit
    return f"{estimate.value:.{places}f}", f"{lower:.{places}f}", f"{upper:.{places}f}"
