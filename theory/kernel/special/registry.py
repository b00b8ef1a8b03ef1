"""The one table of the special functions, from which every evaluator takes them.

To add a function, give it a row here and a name in `inputs.formulas.special_functions`. The cross-check alone
keeps its own list, since it is to share no evaluation with what it checks.
"""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple, TypeAlias

import sympy
from flint import arb
from sympy import Expr

from theory.kernel.special import asymptotics, nodes
from theory.kernel.special.asymptotics import Asymptotic
from theory.kernel.special.macdonald import LogOfMatern, RatioOfK, ScaledK
from theory.kernel.special.monotone import Monotone
from theory.kernel.special.normal_tail import HAZARD, LOG_ERFC
from theory.kernel.special.through_zero import Asinh, Atan, Erf, Expm1, Log1p

Encloser: TypeAlias = Callable[[Expr], arb]


class Special(NamedTuple):
    """A function of its last argument. Any argument before that is a constant.

    `bounds` takes a way to enclose constants, and those constants. It serves all the proved arithmetics.
    `chord` names its rule for floats, in `numerics.special_chords`. Without these two, the function is
    evaluated through `nodes.in_logarithms`. One with `bounds` alone arises only inside the proved routes.

    A function that a user can write is strictly monotone, and is expanded by `at_infinity`. It is analytic on
    the whole line or, if it has an expansion `at_zero`, on the right of 0. It is odd, or else positive.
    """

    bounds: Callable[..., Monotone] | None = None
    chord: str | None = None
    at_infinity: Callable[..., Asymptotic] | None = None
    at_zero: Callable[..., Asymptotic] | None = None
    is_odd: bool = False


@lru_cache(maxsize=64)
def _scaled_k(enclose: Encloser, order: Expr) -> ScaledK:
    """One for each order, so that all formulas share its polynomials."""
    return ScaledK(partial(enclose, order), partial(enclose, abs(order - 1)))


def _log_matern(enclose: Encloser, order: Expr) -> Monotone:
    return LogOfMatern(_scaled_k(enclose, order))


def _bessel_ratio(enclose: Encloser, order: Expr) -> Monotone:
    return RatioOfK(_scaled_k(enclose, order), _scaled_k(enclose, abs(order - 1)))


SPECIAL: dict[type, Special] = {
    sympy.erf: Special(lambda _: Erf(), "erf", asymptotics.of_erf, is_odd=True),
    sympy.atan: Special(lambda _: Atan(), "atan", asymptotics.of_atan, is_odd=True),
    sympy.asinh: Special(lambda _: Asinh(), "asinh", asymptotics.of_asinh, is_odd=True),
    nodes.erfc: Special(at_infinity=asymptotics.of_erfc),
    nodes.LogErfc: Special(lambda _: LOG_ERFC, "log_erfc"),
    nodes.Hazard: Special(lambda _: HAZARD, "hazard"),
    nodes.besselk: Special(at_infinity=asymptotics.of_besselk, at_zero=asymptotics.of_besselk_at_zero),
    nodes.LogMatern: Special(_log_matern, "log_matern"),
    nodes.BesselRatio: Special(_bessel_ratio),
    nodes.Expm1: Special(lambda _: Expm1(), "expm1"),
    nodes.Log1p: Special(lambda _: Log1p(), "log1p"),
}
