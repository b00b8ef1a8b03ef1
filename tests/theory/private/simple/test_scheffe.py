"""Expected risks and sizes are from SciPy's binomial CDF and a scan over every n."""

import math
from fractions import Fraction

import mpmath
import pytest
from sympy import Rational, S, log, oo

from theory.private.simple import bounds
from theory.private.simple.exhibits.corrections import coins, cutoff_at
from theory.private.simple.targets import Target
from theory.private.simple.users import Users, least_users

TENTH = Rational(1, 10)
TARGET = Target(TENTH)


def pair(a0, a1, alpha, epsilon=0):
    return coins(
        Rational(str(a0)),
        Rational(str(a1)),
        S(alpha) if alpha is oo else Rational(str(alpha)),
        Rational(str(epsilon)),
    )


@pytest.mark.parametrize(
    ("case", "n", "risk"),
    [
        ((0.3, 0.7, 1), 100, 0.06289746916289679),
        ((0.3, 0.7, 1), 101, 0.06031081843021908),
        ((0.1, 0.3, 1), 1000, 0.0023297709057172526),
        ((0.1, 0.3, 0.5), 1000, 0.11702604862712834),
        ((0.1, 0.3, 1, 0.05), 1000, 0.03379748212496669),
        ((0.1, 0.3, 1, 0.13), 100_000, 3.474970311101379e-11),
    ],
)
def test_midpoint_risk(case, n, risk):
    assert float(pair(*case).risk(n)) == pytest.approx(risk, rel=1e-9)


def test_best_and_faulty_thresholds():
    assert float(pair(0.1, 0.3, 1).best_risk(1000)) == pytest.approx(0.0022795916633893496, rel=1e-10)
    assert float(pair(0, 0.0001, 12).best_risk(200_000)) == pytest.approx(0.0003805735016537991, rel=1e-9)
    test = pair(0.1, 0.3, 1, 0.05)
    unshifted = test.risk_at(1000, cutoff_at(test, 1000, Rational(1, 5)))
    assert float(unshifted) == pytest.approx(0.049742232317555424, rel=1e-10)


@pytest.mark.parametrize(
    ("case", "size", "hoeffding", "needed"),
    [
        ((0.4, 0.6, 1), 315, 702, 105),
        ((0.1, 0.3, 0.5), 1102, 2498, 523),
        ((0.1, 0.3, 0.1), 27075, 60015, 15804),
        ((0.1, 0.3, 1, 0.13), 6162, 14492, 2161),
        ((0.45, 0.55, 1), 1267, 2806, 418),
    ],
)
def test_sample_sizes(case, size, hoeffding, needed):
    test = pair(*case)
    assert least_users(test, TARGET) == Users(size, size)
    assert (bounds.hoeffding_users(test, TARGET), bounds.users_needed(test, TARGET)) == (hoeffding, needed)


def risks_by_cutoff(q0, q1, n):
    gaps = [
        math.comb(n, k) * (q1**k * (1 - q1) ** (n - k) - q0**k * (1 - q0) ** (n - k)) for k in range(n + 1)
    ]
    return [1 + sum(gaps[: cutoff + 1]) for cutoff in range(n + 1)]


@pytest.mark.parametrize("n", [1, 7, 20, 40])
def test_a_tie_at_the_threshold_is_decided_exactly(n):
    # At alpha = log 3 the reports have the means 3/10 and 2/5, so the midpoint is an integer at n = 20.
    test = coins(TENTH, 3 * TENTH, log(3))
    risks = risks_by_cutoff(Fraction(3, 10), Fraction(2, 5), n)
    assert test.midpoint(n) == (7 * n // 20,) * 2
    assert float(test.risk(n)) == pytest.approx(risks[7 * n // 20], rel=1e-14)
    assert float(test.best_risk(n)) == pytest.approx(min(risks), rel=1e-14)


def test_a_flip_far_below_any_float_still_breaks_a_tie():
    assert pair(0.7, 0.9, 10**5).midpoint(100) == (79, 79)
    assert pair(0.1, 0.3, 10**5).midpoint(100) == (20, 20)


def test_a_risk_equal_to_the_target_is_enough():
    assert least_users(pair(0.05, 0.95, oo), TARGET) == Users(1, 1)


@pytest.mark.parametrize("power", [6, 30])
def test_a_tiny_distance_needs_the_normal_limit_of_users(power):
    step = Rational(1, 10**power)
    test = coins(S.Half - step, S.Half + step, oo)
    users = least_users(test, TARGET)
    with mpmath.workdps(90):
        limit = (mpmath.erfinv(mpmath.mpf(9) / 10) * 10**power) ** 2 / 2
        assert users.least == users.enough
        assert abs(users.enough - limit) < 10


@pytest.mark.parametrize("alpha", [0.01, 1, 4, 7.4])
@pytest.mark.parametrize("tv", [1e-6, 0.002, 0.0023, 0.01, 0.09, 0.5, 1])
def test_the_constant_16_is_proved_throughout_its_range(alpha, tv):
    test = pair(0, f"{tv:f}", alpha)
    with test.precise():
        assert -2 * (-bounds.channel_distance(test, test.gap)).log1p() < bounds.printed_exponent(
            test, test.gap
        )
