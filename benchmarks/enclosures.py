"""The enclosures beside plain mpmath.quad, and how their cost grows with the degree and the digits.

Each method finds I, and TV and KL at d = 1e4 and 1e20, to 30 digits, on the tests' families and some more.
Times are CPU seconds. They leave out the search for a formula's kinks, which reading a density has done.
Run from the checkout: python -m benchmarks.enclosures
"""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import mpmath
from sympy import Expr, Poly, Rational, lambdify, log, sqrt

from tests.theory.densities.families import FAMILIES, FIXED, SHIFTED, density
from theory.densities.analysis.pieces import pieces
from theory.densities.crosscheck.definitions import from_definitions
from theory.densities.integrals.single import Integrals
from theory.distributions import Density, z
from theory.kernel.enclosure import Enclosure
from theory.kernel.special.nodes import erfc

Outcome = TypeVar("Outcome")

MUS = [Rational(1, 10**2), Rational(1, 10**10)]
FOUR_MUS = [Rational(1, 10), *MUS, Rational(1, 10**50)]
FURTHER = {
    "skew_normal": Density(-(z**2) / 2 + log(erfc(-3 * z / sqrt(2)))),
    "student_t7": density("-4*log(1 + z**2/7)"),
    "pearson_4": density("-3*log(1 + z**2) + 2*atan(z)"),
    "johnson_su": density("-log(1 + z**2)/2 - (1 + asinh(z))**2/2"),
    "skew_logistic": density("-z - 4*log(1 + exp(-z))"),
    "skew_hyperbolic": density("-2*sqrt(1 + z**2) + z"),
    "quartic_tails": density("-log(1 + z**4)"),
    "contaminated_normal": density("log(9*exp(-z**2/2) + exp(-z**2/18)/3)"),
    "tilted_by_tanh": density("-z**2/2 + tanh(2*z)"),
}
"""Exponents that are no polynomials, beyond those of the tests."""
DOUBLY_EXPONENTIAL = ("gumbel", "exp_cosh")
"""Plain mpmath.quad stalls on these tails, so they are left out of its comparison."""


def timed(work: Callable[..., Outcome], *arguments: object) -> tuple[float, Outcome]:
    start = time.process_time()
    outcome = work(*arguments)
    return time.process_time() - start, outcome


def enclosed_five(noise: Density, digits: int = 30) -> list[Enclosure]:
    integrals = Integrals(noise, digits)
    results = [integrals.fisher, *(quantity(mu) for mu in MUS for quantity in (integrals.tv, integrals.kl))]
    assert all(
        isinstance(result, Enclosure) and result.ball.rel_accuracy_bits() > 3.32 * digits
        for result in results
    )
    return [result for result in results if isinstance(result, Enclosure)]


def plain_function(formula: Expr) -> Callable[[mpmath.mpf], mpmath.mpf]:
    if not formula.is_polynomial(z):
        return lambdify(z, formula, "mpmath")
    return partial(mpmath.polyval, [mpmath.mpf(c.p) / c.q for c in Poly(formula, z).all_coeffs()])


def plain_five(psi: Expr) -> list[mpmath.mpf]:
    """Integrate the definitions over the whole line, as a first attempt with mpmath would."""

    def quad(f: Callable[[mpmath.mpf], mpmath.mpf]) -> mpmath.mpf:
        return mpmath.quad(f, [-mpmath.inf, mpmath.inf])

    def divergences(mu: mpmath.mpf) -> list[mpmath.mpf]:
        return [
            quad(lambda x: abs(mpmath.exp(p(x - mu)) - mpmath.exp(p(x + mu)))) / 2,
            quad(lambda x: mpmath.exp(plus := p(x - mu)) * (plus - p(x + mu))),
        ]

    with mpmath.workdps(30):
        p, slope = plain_function(psi), plain_function(psi.diff(z))
        fisher = quad(lambda x: slope(x) ** 2 * mpmath.exp(p(x)))
        mass = quad(lambda x: mpmath.exp(p(x)))
        return [
            value / mass for value in (fisher, *(v for mu in MUS for v in divergences(mpmath.mpf(1) / mu.q)))
        ]


def everything(noise: Density) -> list[object]:
    integrals = Integrals(noise, 30)
    fixed = [getattr(integrals, name) for name in FIXED]
    return fixed + [getattr(integrals, name)(mu) for name in SHIFTED for mu in FOUR_MUS]


def against_mpmath(noises: list[Density], kind: str, target: int) -> None:
    rows, wrong = [], 0
    for noise in noises:
        pieces(noise)
        (ours, truths), (plain, values) = timed(enclosed_five, noise), timed(plain_five, noise.psi)
        check, _ = timed(from_definitions, noise, ("fisher", "tv", "kl"), MUS)
        wrong += any(
            abs(value / truth.midpoint - 1) > 1e-6 for value, truth in zip(values, truths, strict=True)
        )
        rows.append((ours, plain, check, plain / ours, plain / (ours + check)))
    ours, plain, check, ratio, checked_ratio = map(statistics.median, zip(*rows, strict=True))
    print(f"Medians over {len(rows)} {kind} families")
    print(f"  plain mpmath.quad      {plain:6.3f} s, under 6 right digits somewhere in {wrong} families")
    print(f"  enclosed               {ours:6.3f} s, {ratio:.1f}x faster (target {target}x)")
    print(f"    at worst             {min(row[3] for row in rows):.1f}x")
    print(f"  the cross-check        {check:6.3f} s, and both routes together {checked_ratio:.1f}x")


def growth() -> None:
    def family(degree: int) -> Density:
        return Density(-(z**degree) + 2 * z**2 + z)

    print("Ten times the degree, then ten times the digits")
    for small, large in (
        ((4, 30), (40, 30)),
        ((10, 30), (100, 30)),
        ((4, 30), (4, 300)),
        ((4, 100), (4, 1000)),
    ):
        first, second = (timed(enclosed_five, family(degree), digits)[0] for degree, digits in (small, large))
        print(
            f"  (degree, digits) {small} to {large}: {first:.3f} s to {second:.3f} s, {second / first:.0f}x"
        )


def main() -> None:
    noises = [density(family["psi"]) for family in FAMILIES.values()]
    against_mpmath([noise for noise in noises if noise.is_polynomial], "polynomial", 10)
    timely = [noise for name, noise in zip(FAMILIES, noises, strict=True) if name not in DOUBLY_EXPONENTIAL]
    against_mpmath([*(noise for noise in timely if not noise.is_polynomial), *FURTHER.values()], "other", 2)
    others = [timed(everything, noise)[0] for noise in noises if not noise.is_polynomial]
    print(f"All quantities at four d, {len(others)} other families: ", end="")
    print(f"median {statistics.median(others):.2f} s, worst {max(others):.2f} s")
    growth()


if __name__ == "__main__":
    main()
