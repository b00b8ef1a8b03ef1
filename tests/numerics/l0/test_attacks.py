"""Attacks and radii against the enumeration of every attack on small rows."""

import math
from itertools import combinations, product

import numpy as np
import pytest

import theory
from numerics.chunks import stream
from numerics.l0.attacks import extremes, worst_attack
from numerics.l0.classifiers import CERTAIN, clipped_sum, tsum
from numerics.l0.rules import Rule
from tests.numerics.formula_noise import noise_of

pytestmark = pytest.mark.filterwarnings("error")

MU = 0.5
NOISES = {
    "double well": ("-z^4 + 3*z^2 + z",),
    "cauchy": ("-log(1 + z^2)",),
    "laplace": ("-abs(z)",),
    "gumbel": ("-z - exp(-z)",),
    "uniform": ("0", -1, 1),
}
# The Cauchy's LLR is extreme at ±sqrt(1 + mu^2).
FORGERIES = np.array([-1e6, -math.hypot(1, MU), 0, math.hypot(1, MU), 1e6])


def attacked(row, places):
    """Return every way to forge the readings at these places."""
    rows = np.tile(row, (len(FORGERIES) ** len(places), 1))
    rows[:, list(places)] = list(product(FORGERIES, repeat=len(places)))
    return rows


@pytest.mark.parametrize("name", NOISES)
@pytest.mark.parametrize("label", [1, -1])
@pytest.mark.parametrize("k", [0, 1, 2])
def test_no_attack_beats_the_worst_and_one_equals_it(name, label, k):
    noise = noise_of(*NOISES[name])
    x = stream(k, name).uniform(-1.4, 1.4, (6, 6))
    llr, extreme = noise.log_ratio(x, MU), extremes(noise, MU)[label]
    every = np.array(
        [np.vstack([attacked(row, places) for places in combinations(range(6), k)]) for row in x]
    )
    for statistic, forgery in [
        (lambda u: tsum(u, k), None),
        (lambda u: tsum(u, k), extreme),
        (lambda u: clipped_sum(u, (-0.3, 0.7)), extreme),
    ]:
        worst = worst_attack(x, llr, label, k, forgery)
        assert ((worst != x).sum(axis=1) <= k).all()
        least = (label * statistic(noise.log_ratio(every, MU))).min(axis=1)
        with np.errstate(over="ignore"):
            assert label * statistic(noise.log_ratio(worst, MU)) == pytest.approx(least, abs=1e-12)


def test_the_range_of_the_llr():
    found = {name: extremes(noise_of(*NOISES[name]), MU) for name in NOISES}
    ranges = {name: (pair[1].llr, pair[-1].llr) for name, pair in found.items()}
    assert ranges["cauchy"] == pytest.approx((-2 * math.asinh(MU), 2 * math.asinh(MU)), rel=1e-14)
    assert ranges["laplace"] == (-2 * MU, 2 * MU)
    assert ranges["gumbel"][0] < -1e200
    assert ranges["gumbel"][1] == pytest.approx(2 * MU, rel=1e-14)
    assert ranges["uniform"] == ranges["double well"] == (-CERTAIN, CERTAIN)


def enumerated_radius(rule, row, label):
    """Change ever more readings, along with all that are no number, until the label can be flipped."""
    lost, sound = np.flatnonzero(~np.isfinite(row)), np.flatnonzero(np.isfinite(row))
    for changes in range(len(sound) + 1):
        rows = np.vstack([attacked(row, [*lost, *places]) for places in combinations(sound, changes)])
        llr = rule.noise.log_ratio(rows, MU).clip(*rule.levels)
        if ((tsum(llr, rule.truncation) > 0) != (label > 0)).any():
            return changes - 1
    return len(sound)


@pytest.mark.parametrize("name", NOISES)
@pytest.mark.parametrize("method", ["likelihood", "clipped", 1, 2])
def test_the_radius_is_that_of_enumeration(name, method):
    noise, rng = noise_of(*NOISES[name]), stream(0, name)
    against = extremes(noise, MU)
    levels = (-0.25, 0.75) if method == "clipped" else (against[1].llr, against[-1].llr)
    rule = Rule(noise, MU, levels, method if isinstance(method, int) else 0)
    x = rng.uniform(-0.8, 0.8, (24, 6)) + rng.choice([-1.3, -0.6, 0.6, 1.3], (24, 1))
    x[rng.random(x.shape) < 0.08] = np.nan
    x[0, 0] = np.inf
    found = rule.decide(x)
    assert len(set(found.radius)) > 1
    assert found.radius.tolist() == [
        enumerated_radius(rule, *pair) for pair in zip(x, found.label, strict=True)
    ]


def test_a_huge_reading_does_not_swamp_the_radius():
    rule = Rule(noise_of("-z^2/2"), MU, (-CERTAIN, CERTAIN), truncation=2)
    found = rule.decide(np.array([[1e308, -1e308, 3, 2, 2, 1, 1, 1, -1.5]]))
    assert (found.statistic[0], found.radius[0]) == (pytest.approx(7), 1)


def test_rounding_far_out_does_not_widen_the_range_of_an_oscillating_llr():
    # In the tails the LLR is 2 mu sign(x) - cos(3x) sin(3 mu).
    noise, mu = theory.noise("-abs(z) + sin(3*z)/2", log=True), 1.3
    assert extremes(noise, mu)[1].llr == pytest.approx(-2 * mu - abs(math.sin(3 * mu)), rel=1e-6)
