import itertools

import numpy as np
import pytest
from scipy.linalg import null_space
from scipy.stats import binom, chi2, multinomial

from numerics.estimates import OutOfReach
from numerics.private.fit import public_coins
from numerics.private.fit.categories import uniform
from numerics.private.fit.planning import Goal, plan
from numerics.private.fit.procedures import procedure


@pytest.mark.parametrize("chance", [1e-300, 1e-4, 0.03, 0.27, 0.5, 0.9])
@pytest.mark.parametrize("users", [0, 1, 2, 7, 50, 1001])
def test_a_deviance_is_stochastically_no_larger_than_a_chi_square(users, chance):
    ones = np.arange(users + 1)
    deviances = public_coins.deviances(np.column_stack((users - ones, ones)), np.array([1 - chance, chance]))
    tails = (deviances >= deviances[:, None]) @ binom(users, chance).pmf(ones)
    assert np.all(tails <= chi2(1).sf(deviances) * (1 + 1e-9) + 1e-290)


def test_the_deviance_keeps_its_digits_among_very_many_users():
    counts = np.array([5 * 10**12 - 3 * 10**6 - 1, 5 * 10**12 + 3 * 10**6 + 1])
    assert public_coins.deviances(counts, np.full(2, 0.5)) == pytest.approx(3.6, rel=1e-6)


@pytest.mark.parametrize("rows", [["100", "011"], ["000", "111"], ["010", "010"]])
def test_the_level_holds_exactly_whatever_the_coins_are(rows):
    coins, p0, users = np.array([[c == "1" for c in row] for row in rows]), np.array([0.9, 0.1, 0]), 25
    yes = (1 + (np.exp(2) - 1) * (coins @ p0)) / (1 + np.exp(2))
    law = multinomial(users, np.column_stack((1 - yes, yes)).ravel() / 2)
    firsts = [c for c in itertools.product(range(users + 1), repeat=3) if sum(c) <= users]
    totals = np.array([(*c, users - sum(c)) for c in firsts])
    found = procedure("public-coins", p0, 2, True).p_values(
        totals, np.broadcast_to(coins, (len(totals), 2, 3))
    )
    assert found.min() < 1e-6
    assert all(law.pmf(totals) @ (found <= level) <= level for level in (1e-4, 0.01, 0.05, 0.5))


def rejections(users, p, seeds):
    """Return how often surveys reject the uniform law at alpha = 1, with each report made here."""
    rng, test, found = np.random.default_rng(0), procedure("public-coins", np.full(40, 1 / 40), 1, False), []
    for seed in seeds:
        coins, groups = public_coins.toss(seed, 40), rng.integers(12, size=users)
        bits = coins[groups, rng.choice(40, users, p=p)] ^ (rng.random(users) < 1 / (1 + np.e))
        found.append(test.p_values(np.bincount(2 * groups + bits, minlength=24), coins))
    return np.mean(np.array(found) <= 0.05)


def test_the_power_is_an_average_over_the_coins_and_a_change_that_suits_them_hides():
    users = plan(uniform(40), "public-coins", Goal(1, 0.5)).users
    blind = null_space(np.vstack((public_coins.toss(0, 40), np.ones(40))))[:, 0]
    dense = (1 + 0.5 * (-1) ** np.arange(40)) / 40
    assert 0.76 <= rejections(users, dense, range(800)) <= 0.87
    assert rejections(users, (1 + blind / -blind.min()) / 40, [0] * 200) < 0.1


def test_the_coins_are_those_of_shake_256():
    # The parities of: printf 'public coins 0 4' | openssl dgst -shake256 -xoflen 8
    assert "".join(map(str, public_coins.toss(0, 4)[:2].ravel().astype(int))) == "11110100"


def test_each_half_has_an_interval_unless_nobody_joined_its_group():
    test = procedure("public-coins", np.full(2, 0.5), np.log(3), False)
    half, nobody = test.intervals(np.array([600, 400, 0, 0]), 0.99)
    assert nobody is None and half.value == pytest.approx(0.3)
    assert (half.lower, half.upper) == pytest.approx((0.22, 0.38), abs=0.005)


def test_a_power_that_the_coins_cannot_give_has_no_plan():
    with pytest.raises(OutOfReach, match=r"power above 0\.99"):
        plan(uniform(40), "public-coins", Goal(1, 0.5, power=0.999))
