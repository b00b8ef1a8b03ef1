"""Expected exponents are from balancing each tail by hand, and supports from bisection on exact tail sums."""

import mpmath
import pytest
from sympy import Abs, Min, Piecewise, Rational, S, Symbol, cancel, exp, gamma, log, oo, sin, sqrt

from theory.claims.verdicts import judge
from theory.distributions import Density, MassFunction, j, z
from theory.inputs.problems.kinds import PrivateFitProblem
from theory.kernel.absence import Missing
from theory.private.fit.claims import rate_derivation
from theory.private.rates.derivation import Derivation, Rate, derive
from theory.private.rates.supports import effective_support

k, s = (Symbol(name, positive=True) for name in ("k", "s"))


def pmf(weight, lower=1, upper=oo):
    return MassFunction(S(weight), (S(lower), S(upper)))


def problem(p0, **keys):
    return PrivateFitProblem(p0=p0, alpha=S.One, delta=Rational(1, 5), **keys)


@pytest.mark.parametrize(
    ("p0", "noninteractive", "interactive"),
    [
        (pmf(1 / (j * (j + 1))), ("2/7", 0), ("1/3", 0)),
        (pmf(log(j) ** 2 / j**3), ("4/11", "6/11"), ("2/5", "2/5")),
        (pmf(j**2 * exp(-3 * sqrt(j))), ("1/2", "3/2"), ("1/2", 1)),
        (pmf(3**j / gamma(j + 1), 0), ("1/2", "3/4"), ("1/2", "1/2")),
        (pmf(gamma(j) / gamma(j + 3)), ("4/11", 0), ("2/5", 0)),
        (pmf(Min(1, 100 / j**2)), ("2/7", 0), ("1/3", 0)),
        (pmf(1 / (j * log(j) ** 2), 2), (0, -1), (0, -1)),
        (Density(-Abs(z - 3)), ("2/7", "6/7"), ("1/3", "2/3")),
        (Density(-z - exp(-z)), ("2/7", "6/7"), ("1/3", "2/3")),
        (Density(-log(z) - log(z) ** 2 / 2, (S.Zero, oo)), ("2/7", 0), ("1/3", 0)),
        (Density(Piecewise((-3 * log(1 - z), z < 0), (-(z**2), True))), ("1/5", 0), ("1/4", 0)),
        (Density(log(exp(-(z**2)) + 1 / (1 + z**2))), ("2/13", 0), ("1/5", 0)),
    ],
)
def test_tails_that_are_in_neither_table(p0, noninteractive, interactive):
    for setting, expected in (("noninteractive", noninteractive), ("interactive", interactive)):
        rate = derive(p0).rate(setting, 1)
        assert (rate.exponent, rate.log_power) == tuple(map(Rational, expected))
    assert judge(rate_derivation.derivation_steps(problem(p0), "interactive")) == "confirmed"


def test_symbolic_tail_and_smoothness():
    student = derive(Density(-(k + 1) / 2 * log(1 + z**2 / k)), s)
    assert (
        cancel(student.rate("noninteractive", 1).exponent - 2 * k * s / (4 * k * s + 3 * k + 3 * s + 3)) == 0
    )
    assert cancel(student.rate("interactive", 1).exponent - k * s / (2 * k * s + k + s + 1)) == 0
    nonprivate = student.rate("nonprivate", 1).exponent.subs(s, 1)
    assert [nonprivate.subs(k, value) for value in (S.Half, 1, 3)] == [Rational(2, 7), *[Rational(2, 5)] * 2]


def test_an_oscillating_tail_is_undecided_and_still_has_a_support():
    p0 = pmf((2 + sin(j)) / j**2)
    assert isinstance(derive(p0).rate("interactive", 1), Missing)
    assert judge(rate_derivation.derivation_steps(problem(p0), "interactive")) == "undecided"
    assert effective_support(p0, "noninteractive", 1, 1e4) == 9


def test_a_wrong_balance_fails_its_step(monkeypatch):
    monkeypatch.setattr(
        Derivation, "rate", lambda *_: Rate(Rational(1, 3), support=rate_derivation.NU ** Rational(2, 7))
    )
    assert False in [
        step.check.passed for step in rate_derivation.derivation_steps(problem(pmf(j**-2)), "noninteractive")
    ]


@pytest.mark.parametrize(
    ("p0", "scale", "supports"),
    [
        (pmf(1, 1, 100), 1e4, [75, 97, 91]),
        (pmf(j**-2), 1e8, [145, 1064, 333]),
        (pmf(j ** -Rational(3, 2)), 1e8, [1280, 150890, 7656]),
        (pmf(2**-j), 1e8, [11, 13, 12]),
    ],
)
def test_effective_supports(p0, scale, supports):
    cases = (("noninteractive", 1), ("noninteractive", 2), ("interactive", 1))
    assert [effective_support(p0, *case, scale) for case in cases] == supports


def test_the_support_of_a_density_solves_its_equation():
    length = mpmath.findroot(lambda r: r ** (2 / 3) / 100 - 2 * mpmath.acot(r / 2) / mpmath.pi, 20)
    found = effective_support(Density(-log(1 + z**2)), "interactive", 1, 1e6)
    assert found.lower < length < found.upper < 1.01 * found.lower
