"""The expected users come from a separate Monte Carlo study of the same tests, good to about 3%."""

import numpy as np
import pytest

from numerics.estimates import OutOfReach
from numerics.private.fit import ladders
from numerics.private.fit.categories import Ranked, uniform
from numerics.private.fit.planning import Goal, plan, separation
from numerics.private.fit.procedures import METHODS
from numerics.private.fit.simulation import Experiment


def zipf(exponent, total):
    p = np.arange(1.0, 2**14 + 1) ** -exponent / total
    return Ranked(tuple(map(str, range(1, len(p) + 1))), p, 1 - p.sum(), False, 1)


def listed(p, norm):
    return Ranked(tuple(map(str, p)), np.array(p), 0.0, True, norm)


def least_power(found, trials=4000):
    experiment = Experiment.prepare(found.procedure, found.users, found.goal.level, 4 * trials, 7, "check")
    powers = [experiment.rejections(p, trials, str(rank)) for rank, p in enumerate(found.alternatives)]
    return min(powers, key=lambda power: power.rate).interval(0.999)


@pytest.mark.parametrize(
    ("size", "scaled_users"),
    [
        (8, (120.2, 60.3, 57.1, 58.6, 38.4)),
        (64, (268.5, 132.8, 763.7, 58.0, 36.9)),
        (1024, (947.5, 462.8, 40867, 56.6, 37.2)),
    ],
)
def test_users_for_the_uniform(size, scaled_users):
    for method, scaled in zip(METHODS[:5], scaled_users, strict=True):
        found = plan(uniform(size), method, Goal(1, 0.02))
        assert found.cells.size == size
        assert 0.99 <= found.users * 0.02**2 / size / scaled <= 1.06


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("layout", "goal"),
    [
        (listed([0.999, 0.001], 1), Goal(8, 0.01)),
        (listed([0.5, 0.3, 0.2, 0.0], 2), Goal(30, 0.2)),
        (listed([0.3, 0.3, 0.2, 0.2], 1), Goal(0.05, 0.3, level=0.01, power=0.95)),
        (zipf(2, np.pi**2 / 6), Goal(1, 0.3)),
    ],
    ids=["skewed", "hardly private", "very private", "zipf"],
)
def test_the_planned_users_give_the_power_and_not_much_more(layout, goal, method):
    power = least_power(plan(layout, method, goal))
    assert power.lower - 0.06 <= goal.power <= power.upper


@pytest.mark.parametrize(("method", "alpha", "users"), [("unary", 1, 10**6), ("k-ary", 50, 40)])
def test_the_separation_is_detected_with_the_target_power(method, alpha, users):
    found = separation(zipf(2, np.pi**2 / 6), method, Goal(alpha, 0.2), users)
    assert found.users == users
    assert least_power(found, 2000).value == pytest.approx(0.82, abs=0.05)


def test_a_tail_too_heavy_for_any_cells_has_no_plan():
    with pytest.raises(OutOfReach, match="can hide"):
        plan(zipf(1.1, 10.5844), "unary", Goal(1, 0.2))


def test_a_change_that_floats_cannot_hold_has_no_plan():
    with pytest.raises(OutOfReach, match="lost in rounding"):
        plan(uniform(4), "unary", Goal(1, 1e-17))


def test_a_tiny_level_is_left_to_the_exact_p_value():
    with pytest.raises(OutOfReach, match="null draws"):
        plan(uniform(4), "unary", Goal(1, 0.1, level=1e-9))
    assert least_power(plan(uniform(4), "interactive-unary", Goal(1, 0.1, level=1e-9))).upper >= 0.8


@pytest.mark.parametrize(("method", "exponent"), [("laplace", 2 / 7), ("interactive-laplace", 1 / 3)])
def test_the_ladder_measures_the_exponent_whatever_its_spacing(method, exponent):
    rungs = ladders.in_distance(zipf(2, np.pi**2 / 6), method, 0.45, seed=0)
    measured = -ladders.slope([rung.users for rung in rungs], [rung.plan.goal.delta for rung in rungs])
    assert measured == pytest.approx(exponent, abs=0.015)


@pytest.mark.parametrize(
    ("size", "alpha", "method", "share"),
    [
        (100, 1, "public-coins", 0.65),
        (1000, 1, "public-coins", 0.5),
        (100, 3, "optimised-unary", 0.65),
        (1000, 4, "optimised-unary", 0.5),
    ],
)
def test_among_many_cells_a_method_needs_far_fewer_users_than_unary_and_k_ary(size, alpha, method, share):
    users = {name: plan(uniform(size), name, Goal(alpha, 0.2)).users for name in (method, "unary", "k-ary")}
    assert users[method] <= share * min(users["unary"], users["k-ary"])
