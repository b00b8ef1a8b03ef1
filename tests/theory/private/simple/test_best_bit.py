"""Expected sizes are from a scan of every n and every cutoff, with binomial laws built by convolution."""

from decimal import Decimal
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy import stats

from numerics.sampling import Sampler
from theory.inputs.problems.loading import load
from theory.kernel.absence import DoesNotExist
from theory.private.simple import users
from theory.private.simple.bit_plan import plan_bit
from theory.private.simple.decision import Decision
from theory.private.simple.study import REGIMES, Study
from theory.private.simple.users import Users

RISK, POWER = {"risk": 0.1}, {"level": 0.05, "power": 0.8}
NORMAL = {"psi": "-z^2/2"}
INFINITY = Decimal("inf")


def problem(p0, p1, alpha, **keys):
    return load({"problem": "private-test", "p0": p0, "p1": p1, "alpha": alpha, **keys})


def scan(shares, alpha, epsilon, target):
    """Return the least n at which any of the sets, with these chances under p0 and p1, meets the target."""
    flip = 1 / (1 + np.exp(alpha))
    held = (1 - epsilon) * np.reshape(shares, (2, -1, 1)) + np.reshape([epsilon, 0], (2, 1, 1))
    ones = flip + (1 - 2 * flip) * held
    laws, none = np.ones_like(ones), np.zeros_like(ones)
    for n in range(1, 2000):
        laws = np.dstack([laws * (1 - ones), none]) + np.dstack([none, laws * ones])
        first, second = 1 - laws[0].cumsum(axis=1) - 1e-13, laws[1].cumsum(axis=1) - 1e-13
        if "risk" in target:
            met = first + second <= target["risk"]
        else:
            met = (first <= target["level"]) & (second <= 1 - target["power"])
        if met.any():
            return n
    raise AssertionError("The scan is too short.")


@pytest.mark.parametrize(
    ("p0", "p1", "alpha", "scheffe", "best"),
    [
        ([0, 0.5, 0.5], [0.02, 0.48, 0.5], 3, 8252, 1750),
        ([0.02, 0.48, 0.5], [0, 0.5, 0.5], 3, 1750, 1750),
        ([0.5, 0.49, 0.01, 0], [0.49, 0.5, 0, 0.01], 5, 6947, 1212),
    ],
)
def test_a_rare_cell_is_asked_about_alone(p0, p1, alpha, scheffe, best):
    study = Study(problem(p0, p1, alpha))
    assert (study.users("both"), study.best_users("both")) == (Users(scheffe, scheffe), Users(best, best))


@pytest.mark.parametrize("target", [RISK, POWER, {"level": 0.25, "power": 0.99}])
@pytest.mark.parametrize(
    "weights",
    [
        ([0, 5, 3, 2], [2, 3, 3, 2]),
        ([1, 2, 4, 6, 7], [6, 6, 4, 3, 1]),
        ([1, 2, 17, 0], [3, 6, 11, 0]),
    ],
)
def test_no_subset_of_a_few_cells_does_better(weights, target):
    masses = np.array(weights) / np.sum(weights, axis=1, keepdims=True)
    study = Study(problem(*masses.tolist(), 3, epsilon=0.02, **target))
    subsets = masses @ np.array([*product((0, 1), repeat=masses.shape[1])]).T
    for regime, (alpha, epsilon) in zip(REGIMES, product((np.inf, 3), (0, 0.02)), strict=True):
        best, scheffe = (
            scan(sets, alpha, epsilon, target) for sets in (subsets, masses @ (masses[1] >= masses[0]))
        )
        assert (study.best_users(regime), study.users(regime)) == (Users(best, best), Users(scheffe, scheffe))
        assert study.needed(regime) <= best


def test_outliers_drive_the_best_bit_back_to_the_widest_gap():
    # The last cell alone has the gap 0.01, which 1% of outliers erase. Scheffé's 0.02 lasts up to 1/51.
    pair = [0.5, 0.49, 0.01, 0], [0.49, 0.5, 0, 0.01]
    study = Study(problem(*pair, 5, epsilon=0.01))
    assert study.best("private").choice.answers.labels == ("4",)
    assert study.best("both").choice.answers.labels == ("2", "4")
    assert isinstance(Study(problem(*pair, 5, epsilon="1/51")).best("both"), DoesNotExist)


@pytest.mark.parametrize("target", [RISK, POWER])
@pytest.mark.parametrize(
    ("p0", "p1", "laws"),
    [
        (NORMAL, {"psi": "-z^2/4"}, (stats.norm(), stats.norm(scale=2**0.5))),
        (
            {"density": "z^(-1/2)", "support": [0, 1]},
            {"family": "uniform"},
            (stats.beta(0.5, 1), stats.uniform()),
        ),
    ],
    ids=["two tails", "a pole"],
)
def test_the_errors_are_those_of_the_decimal_set(p0, p1, laws, target):
    best = Study(problem(p0, p1, 3, epsilon=0.01, **target)).best("both")
    ends = np.array(best.choice.answers.intervals, dtype=float)
    shares = [np.diff(law.cdf(ends)).sum() for law in laws]
    assert best.users.enough == scan(shares, 3, 0.01, target)
    assert [*map(float, best.choice.bit.misses)] == pytest.approx([shares[0], 1 - shares[1]], rel=1e-12)
    # In both pairs the likelihood ratio grows with |z|.
    cuts = np.linspace(0, 3, 601)
    assert best.users.enough <= scan([law.sf(cuts) + law.cdf(-cuts) for law in laws], 3, 0.01, target)


def test_a_pmf_is_cut_at_the_best_integer():
    poisson = [{"pmf": f"{mean}^j/j!", "support": [0, "inf"]} for mean in (20, 22)]
    study = Study(problem(*poisson, 6))
    ((start, end),) = study.best("both").choice.answers.intervals
    tails = np.array([stats.poisson.sf(np.arange(60) - 1, mean) for mean in (20, 22)])
    assert end == INFINITY
    assert (
        study.best_users("both").enough == scan(tails, 6, 0, RISK) == scan(tails[:, int(start)], 6, 0, RISK)
    )


def test_answers_outside_both_supports_are_not_in_the_set():
    apart = [{"density": "1", "support": ends} for ends in ([0, 1], [2, 3])]
    assert Study(problem(*apart, 1)).best("both").choice.answers.intervals == ((2, 3),)
    assert Study(problem([0.9, 0.1, 0], [0.7, 0.3, 0], 1)).best("both").choice.answers.labels == ("2",)


def test_a_shift_too_small_for_floats_takes_the_scheffe_set_in_decimals():
    study = Study(problem(NORMAL, {"psi": "-(z - 1e-7)^2/2"}, 1))
    assert study.best("both").choice.answers.intervals == ((Decimal("5e-8"), INFINITY),)
    assert study.best_users("both") == study.users("both")


def test_the_last_bits_of_floating_point_do_not_move_the_plan(monkeypatch):
    pairs = [(NORMAL, {"psi": "-z^2/4"}), ({"family": "uniform"}, {"density": "z", "support": [0, 1]})]
    plans = [plan_bit(problem(*pair, 1, **POWER), Fraction(27, 100)) for pair in pairs]
    rng = np.random.default_rng(0)
    for name in ("cdf", "quantile"):
        honest = getattr(Sampler, name)
        monkeypatch.setattr(Sampler, name, lambda s, x, f=honest: f(s, x) + rng.normal(0, 1e-14, x.shape))
    assert [plan_bit(problem(*pair, 1, **POWER), Fraction(27, 100)) for pair in pairs] == plans


def test_sizes_that_were_not_ruled_out_are_reported(monkeypatch):
    monkeypatch.setattr(users, "_MOST_STAIRS", 0)
    found = Study(problem([0.5, 0.5], [0.4, 0.6], 1, **POWER)).users("both")
    assert found.least < scan([0.5, 0.6], 1, 0, POWER) <= found.enough


def test_an_error_that_equals_the_level_keeps_it():
    assert Study(problem([0.95, 0.05], [0.2, 0.8], 1, **POWER)).best_users("classical") == Users(1, 1)


@pytest.mark.parametrize("target", [RISK, POWER])
def test_a_plan_holds_for_the_flips_of_its_client(target):
    # The client flips more often than alpha = 1.2 asks, as for alpha = log 3.
    plan = plan_bit(problem([0.9, 0.1], [0.7, 0.3], 1.2, epsilon=0.05, **target), Fraction(1, 4))
    assert (plan.decision.null, plan.decision.alternative) == (Decimal("0.145"), Decimal("0.285"))
    assert plan.users == scan([0.1, 0.3], np.log(3), 0.05, target)


@pytest.mark.parametrize("n", [1, 3, 40, 1001])
def test_the_decision_at_any_number_of_reports(n):
    stored = Fraction(1, 4), Decimal("0.1"), Decimal("0.3")
    counts = np.arange(n + 1)
    first, second = stats.binom.sf(counts, n, 0.3), stats.binom.cdf(counts, n, 0.4)
    assert Decision(*stored).cutoff(n) == np.argmin(first + second)
    decision = Decision(*stored, Decimal("0.05"))
    cutoff = np.argmax(first <= 0.05)
    assert decision.cutoff(n) == cutoff
    assert decision.errors(n) == pytest.approx((first[cutoff], second[cutoff]), rel=1e-10)
    assert decision.p_value(n, 0) == 1
    assert decision.p_value(n, n // 2 + 1) == pytest.approx(first[n // 2], rel=1e-10)
