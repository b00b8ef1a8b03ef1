import mpmath
import numpy as np
import pytest

from numerics import chebyshev
from numerics.binomial import binomial_cdf
from numerics.l0.finite_d.counts import Rank, log_binomial_pmf
from numerics.l0.finite_d.measure import Measure, Panels, from_panels
from numerics.l0.finite_d.remainders import exp_remainder, log_remainder, sin_remainder
from numerics.l0.finite_d.transforms import gridded_remainder, summed_remainder


def test_remainders_keep_their_digits_on_both_sides_of_each_switch():
    x = np.array([1e-50, -1e-9, 0.0099, 0.0101, -0.19, 0.21, 0.29, 0.31, 3.0])
    with mpmath.workdps(200):
        for ours, exact in [
            (exp_remainder(x), lambda v: mpmath.expm1(v) - v),
            (sin_remainder(x), lambda v: mpmath.sin(v) - v),
            (log_remainder(1j * x), lambda v: mpmath.log(1 + 1j * v) - 1j * v),
        ]:
            assert ours == pytest.approx([complex(exact(mpmath.mpf(v))) for v in x], rel=1e-12, abs=0)


@pytest.mark.parametrize(("k", "n", "p"), [(0, 10, 0.3), (7, 7, 0.9), (120, 1000, 0.1), (3, 10**100, 2e-100)])
def test_binomial_probabilities(k, n, p):
    with mpmath.workdps(150):
        terms = [
            mpmath.binomial(n, j) * mpmath.mpf(p) ** j * (1 - mpmath.mpf(p)) ** (n - j) for j in range(k + 1)
        ]
        assert np.exp(log_binomial_pmf(k, float(n), p)) == pytest.approx(float(terms[-1]), rel=1e-12)
        assert binomial_cdf(k, float(n), p) == pytest.approx(float(sum(terms)), rel=1e-12)


@pytest.mark.parametrize(
    ("r", "d"), [(1, 6), (1, 10), (8, 10), (2, 10**100), (10**50, 10**100), (10**60 - 3, 10**60)]
)
def test_the_rank_has_the_mean_of_a_beta_variable(r, d):
    rank = Rank(r, d)
    scores, step = np.linspace(*rank.span(1e-15), 400, retstep=True)
    weights = step * np.exp(rank.log_density(scores))
    above, below = rank.masses(scores)
    means = 1, r / (d + 1), (d + 1 - r) / (d + 1)
    assert (weights.sum(), weights @ above, weights @ below) == pytest.approx(means, rel=1e-10, abs=0)


def test_the_grid_gives_the_characteristic_function_that_summing_does():
    rng = np.random.default_rng(0)
    values, weights = rng.normal(size=200), rng.dirichlet(np.ones(200), size=3)
    miss = abs(gridded_remainder(values, weights, 0.7, 400) - summed_remainder(values, weights, 0.7, 400))
    j = np.arange(1, 401)
    assert np.all(miss < 2 * (j / (1600 - j)) ** 10 + 1e-13)


def test_small_and_large_phases_keep_their_digits_in_one_sum():
    for values in ([1e-50, -3e-50], [0.33, -0.34, 2.0]):
        (found,) = summed_remainder(np.array(values), np.ones((1, len(values))), 1.0, 3)
        with mpmath.workdps(200):
            truth = [
                sum(mpmath.expj(j * y) - 1 - 1j * j * y for y in map(mpmath.mpf, values)) for j in (1, 2, 3)
            ]
        assert found.real == pytest.approx([float(each.real) for each in truth], rel=1e-14, abs=0)
        assert found.imag == pytest.approx([float(each.imag) for each in truth], rel=1e-14, abs=0)


def test_a_panel_that_turns_has_the_tails_of_its_function():
    # 1 - (x - 0.3)^2 for a uniform x: near the top, a mass u lies above 1 - u^2.
    values = 1 - (chebyshev.NODES[None] - 0.3) ** 2
    measure = from_panels(Panels(values, np.full_like(values, 0.5)), np.zeros(1))
    masses = np.array([1e-40, 1e-3, 0.5])
    levels = measure.level_under(masses, 0.0)
    assert levels == pytest.approx(1 - masses**2, abs=1e-12)
    (excess,) = measure.beyond(levels, lambda gap: gap)
    assert excess == pytest.approx(2 * masses**3 / 3, rel=1e-8, abs=1e-100)


@pytest.mark.parametrize("count", [1, 50, 500])
def test_a_polynomial_reaches_its_targets_to_rounding_alone_or_among_many(count):
    """The cosine is flat at both ends, where a root is known only to the root of the rounding."""
    x = np.linspace(-0.999, 0.99, count)
    for rising in (np.exp, lambda x: -np.cos(np.pi * (1 + x) / 2)):
        found = chebyshev.reach(np.tile(rising(chebyshev.NODES), (count, 1)), rising(x))
        assert rising(found) == pytest.approx(rising(x), abs=5e-15, rel=0)


def test_a_measure_is_split_with_atoms_at_the_levels_left_outside():
    # A uniform law on [-1, 1], and three atoms.
    panels = Panels(chebyshev.NODES[None], np.full((1, 17), 0.25))
    measure = Measure.of(panels, np.array([-0.5, 0.0, 0.25]), np.array([0.1, 0.15, 0.25]))
    below, middle, above = measure.split(-0.5, 0.25)
    assert (below, middle.mass, above) == pytest.approx((0.225, 0.3375, 0.4375), rel=1e-14)
    assert (middle.bottom, middle.top, middle.total) == pytest.approx((-0.5, 0.25, -3 / 128), rel=1e-14)
    assert measure.split(-2.0, 1 - 2.0**-20)[::2] == pytest.approx((0, 2.0**-22), rel=1e-8, abs=0)


@pytest.mark.parametrize("phi", [1e-9 + 1e-9j, -0.5 + 1e-3j, 0.6 + 0.8j, 0.9998 + 0.011j])
def test_the_complex_logarithm_is_accurate_all_over_the_unit_disc(phi):
    z = phi - 1
    with mpmath.workdps(40):
        truth = complex(mpmath.log(1 + mpmath.mpc(z)) - z)
    assert log_remainder(np.array([z]))[0] == pytest.approx(truth, rel=1e-13, abs=0)
