"""The expected values are closed forms, or direct sums in mpmath at 250 digits."""

from collections import Counter
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from scipy import stats

from numerics import OutOfReach
from theory import InputError, hellinger2, kl_divergence, total_variation

mp = mpmath.mp.clone()
mp.dps = 250
DISTANCES = (total_variation, kl_divergence, hellinger2)
GAP = mp.mpf(10) ** -40


def poisson(mean):
    return [mp.exp(-mean) * mp.mpf(mean) ** k / mp.factorial(k) for k in range(400)]


def direct(p, q):
    pairs = list(zip(p, q, strict=True))
    return (
        mp.fsum(abs(a - b) for a, b in pairs) / 2,
        mp.fsum(a * mp.log(a / b) if b else mp.inf for a, b in pairs if a),
        mp.fsum((mp.sqrt(a) - mp.sqrt(b)) ** 2 for a, b in pairs) / 2,
    )


def assert_encloses(found, truth):
    assert found.basis == "enclosed"
    assert found.lower <= truth <= found.upper
    assert truth == mp.inf or found.upper - found.lower < truth * 1e-30


TENTHS = [mp.mpf(k) / 10 for k in range(11)]
BINOMIAL = [mp.binomial(100, k) * 3**k * mp.mpf(97) ** (100 - k) / 100**100 for k in range(400)]
PAIRS = {
    "lists": ([0.9, 0.1], np.float32([0.7, 0.3]), TENTHS[9::-8], TENTHS[7::-4]),
    "labels": (
        Counter("aaaaabbbbb"),
        {"c": 1, "b": 3, "a": 6},
        [TENTHS[5]] * 2 + [0],
        [TENTHS[k] for k in (6, 3, 1)],
    ),
    "poisson": (stats.poisson(1), {"pmf": "2^j/j!", "support": [0, "inf"]}, poisson(1), poisson(2)),
    "le cam": (stats.binom(100, 0.03), stats.poisson(3), BINOMIAL, poisson(3)),
    "escaping": (stats.poisson(3), stats.binom(100, 0.03), poisson(3), BINOMIAL),
    "heavier": (
        stats.geom(0.5, loc=-1),
        stats.poisson(2),
        [mp.mpf(2) ** -k / 2 for k in range(400)],
        poisson(2),
    ),
    "table": ({0.0: 1, True: 1}, stats.poisson(1), [TENTHS[5]] * 2 + [0] * 398, poisson(1)),
    "near": (
        stats.poisson(1),
        {"family": "poisson", "parameters": {"mu": "1 + 1e-40"}},
        poisson(1),
        poisson(1 + GAP),
    ),
    "near lists": (
        ["1/2", "1/2"],
        [Fraction(1, 2) + sign * Fraction(1, 10**40) for sign in (1, -1)],
        [TENTHS[5]] * 2,
        [TENTHS[5] + GAP, TENTHS[5] - GAP],
    ),
}


@pytest.mark.parametrize("name", PAIRS)
def test_each_distance_has_its_digits(name):
    p, q, *masses = PAIRS[name]
    for distance, truth in zip(DISTANCES, direct(*masses), strict=True):
        assert_encloses(distance(p, q), truth)


def test_a_slow_tail_is_computed_and_says_so():
    found = kl_divergence(stats.zipf(2), stats.zipf(3))
    truth = mp.log(mp.zeta(3) / mp.zeta(2)) - mp.zeta(2, derivative=1) / mp.zeta(2)
    assert found.basis == "computed"
    assert found.lower <= truth <= found.upper < truth + 1e-9


def test_a_sum_that_diverges_gets_no_number():
    with pytest.raises(OutOfReach, match="may be infinite"):
        kl_divergence(stats.zipf(2), stats.geom(0.5))


@pytest.mark.parametrize("distance", DISTANCES)
def test_one_law_is_at_no_distance_from_itself(distance):
    for p, q in (([0.2, 0.8], ["1/5", "4/5"]), (stats.geom(0.5), {"pmf": "2^(-j)"})):
        found = distance(p, q)
        assert found.lower == 0 <= found.upper < 1e-100


def test_series_are_matched_by_label_and_long_lists_are_not_samples():
    pandas = pytest.importorskip("pandas")
    counts = pandas.Series([2.0, 2.0, 2.0, 1.0]).value_counts()
    assert 0.25 in total_variation(counts, {1: 1, 2: 1})
    assert 0.5 in total_variation(np.full(200, 0.005), pandas.Series([0.01] * 100 + [0] * 100))


@pytest.mark.parametrize(
    ("p", "q", "message"),
    [
        ([0.5, 0.4], [0.5, 0.5], "sum to 0.9"),
        ([1.5, -0.5], [0.5, 0.5], "negative"),
        ([0.5, 0.5], [0.2, 0.3, 0.5], "2 probabilities"),
        ([0.5, 0.5], stats.bernoulli(0.3), "counts from 1"),
        ([0.5, 0.5], "exp(-z^2)", "discrete and the other continuous"),
        (stats.norm(), stats.poisson(1), "discrete and the other continuous"),
        ({"pmf": "1/j"}, stats.geom(0.5), "infinite total mass"),
        (stats.binom(2.5, 0.5), stats.geom(0.5), "whole number"),
        (stats.skellam(1, 2), stats.geom(0.5), "skellam has no stored formula"),
    ],
)
def test_what_is_no_pair_of_discrete_laws_is_refused(p, q, message):
    with pytest.raises(InputError, match=message):
        total_variation(p, q)


@pytest.mark.parametrize("weight", ["abs(j - 1000003)/j!", "(j - 1000003)^2*(j + 1)/j!"])
def test_a_lone_zero_far_out_makes_kl_infinite(weight):
    q = {"pmf": weight, "support": [0, "inf"]}
    assert kl_divergence(stats.poisson(1), q).lower == mp.inf
    assert kl_divergence(stats.binom(5, 0.5), q).upper < 10
