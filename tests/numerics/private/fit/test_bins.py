import numpy as np
import pytest
from scipy import stats
from sympy import Abs, Integer, log, oo

from numerics.private.fit.bins import Bins
from theory.distributions import Density, z
from theory.private.fit.plans import shape_of

NORMAL = Density(-((z - 5) ** 2) / 2)


@pytest.mark.parametrize(
    ("density", "law"),
    [
        (NORMAL, stats.norm(5)),
        (Density(-log(1 + z**2)), stats.cauchy()),
        (Density(-z, (Integer(0), oo)), stats.expon()),
        (Density(Integer(0), (Integer(2), Integer(3))), stats.uniform(2)),
    ],
)
def test_bins_hold_the_mass_that_scipy_gives_them(density, law):
    cells = Bins(shape_of(density), 1, 1, 1).cells(300, 0.6)
    assert cells.p0[:300] == pytest.approx(np.diff(law.cdf(cells.edges)), abs=1e-8)
    assert cells.blind_spot == pytest.approx(
        2 * (law.cdf(cells.edges[0]) + law.sf(cells.edges[-1])), abs=1e-7
    )


@pytest.mark.parametrize(
    ("density", "constant"),
    [
        (NORMAL, stats.norm.pdf(1)),
        (Density(-Abs(z)), 0.5),
        (Density(log(z) + 2 * log(1 - z), (Integer(0), Integer(1))), 12),
        (Density(log(z) / 2, (Integer(0), Integer(1))), np.inf),
    ],
)
def test_the_lipschitz_constant_is_the_steepest_slope(density, constant):
    assert shape_of(density).holder_constant(1) == pytest.approx(constant, rel=2e-3)


@pytest.mark.parametrize(("smoothness", "norm"), [(1, 1), (0.5, 1), (1, 2)])
def test_the_real_alternatives_are_holder_densities_at_distance_delta(smoothness, norm):
    found = Bins(shape_of(NORMAL), smoothness, 0.5, norm).densities(0.15)
    assert [mixture.name for mixture in found] == ["dense", "spike", "tail"]
    x, step = np.linspace(-7, 7, 1401, retstep=True)
    for mixture in found:
        g = mixture.change(x, 0.15) / step
        escaped = -g.sum() * step
        assert escaped > 0.05 if mixture.name == "tail" else abs(escaped) < 1e-6
        distance = (np.sum(np.abs(g) ** norm) * step) ** (1 / norm) + escaped * (norm == 1)
        assert distance == pytest.approx(0.15, rel=2e-3)
        assert np.all(np.diff(stats.norm.cdf(x)) + g * step >= -1e-9)
        assert max(np.abs(g[k:] - g[:-k]).max() / (k * step) ** smoothness for k in range(1, 600)) <= 0.51


@pytest.mark.parametrize("norm", [1, 2])
def test_no_lipschitz_change_shows_less_than_the_bound_and_one_shows_just_that(norm):
    rng, size, points = np.random.default_rng(0), 10, 200
    bins, step = Bins(shape_of(NORMAL), 1, 3, norm), 1 / (size * points)

    def shown_and_bound(slopes, offset):
        g = np.cumsum(slopes) * 3 * step
        g += offset - g.mean()
        delta = np.mean(np.abs(g) ** norm) ** (1 / norm)
        shown = np.linalg.norm(g.reshape(size, points).sum(1) * step)
        return shown, bins.shown(size, np.ones(1), np.zeros(1), delta)[0]

    for _ in range(200):
        shown, bound = shown_and_bound(np.repeat(rng.choice([-1, 1], 20), points // 2), rng.normal(0, 0.1))
        assert shown >= bound * (1 - 1e-3)
    shown, bound = shown_and_bound(np.repeat([1, -1] * 5, points), 0.08)
    assert shown == pytest.approx(bound, rel=1e-2)
