"""The true I is a textbook value, or for the double well and the mixture a sum over a fine grid."""

import math

import numpy as np
import pytest
from scipy import stats

from numerics.fitting.goodness_of_fit import goodness
from numerics.fitting.grouping import Grouped
from numerics.fitting.likelihood import information_interval, rounded
from numerics.fitting.named_models import NAMED_MODELS
from numerics.fitting.selection import fit_noise

GRID = np.linspace(-9, 9, 100_001)
WELL = 2 * GRID**2 - GRID**4
MIXTURE = np.logaddexp(-(GRID**2) / 2, -2 * (GRID - 3) ** 2)


def from_grid(psi):
    masses = np.exp(psi) / np.exp(psi).sum()
    draws = np.interp(np.random.default_rng(1).random(50_000), np.cumsum(masses), GRID)
    return draws, np.sum(masses * np.gradient(psi, GRID) ** 2)


def from_scipy(law, fisher):
    return law.rvs(size=50_000, random_state=2), fisher


@pytest.mark.parametrize(
    ("name", "drawn", "centre", "scale"),
    [
        ("normal", from_scipy(stats.norm, 1), 1, 1e-9),
        ("student-t", from_scipy(stats.t(5), 3 / 4), -1e15, 1e9),
        ("polynomial of degree 4", from_grid(WELL), 1e9, 1e-3),
        ("two normals", from_grid(MIXTURE), 0, 1),
    ],
)
def test_the_model_and_its_information_at_any_centre_and_scale(name, drawn, centre, scale):
    draws, fisher = drawn
    fit = fit_noise(centre + scale * draws)
    assert fit.chosen.name == name and fit.chosen.goodness.passed
    assert fit.fisher.value * scale**2 == pytest.approx(fisher, rel=0.05)
    assert 0.9 * fisher < fit.fisher.lower * scale**2 < fisher < fit.fisher.upper * scale**2 < 1.1 * fisher


def test_rounded_samples_with_a_cusp_keep_their_model():
    draws, _ = from_scipy(stats.laplace, 1)
    fit = fit_noise(np.round(5 * draws) / 5)
    assert fit.chosen.name == "laplace" and fit.chosen.goodness.passed
    assert fit.fisher.lower < 1 < fit.fisher.upper


def test_wild_values_are_named_and_do_not_move_the_fit():
    draws, fisher = from_grid(WELL)
    fit = fit_noise(np.append(draws, [1e308, -9999]))
    assert fit.fisher.value == pytest.approx(fisher, rel=0.05)
    assert fit.chosen.goodness.of_outliers < 1e-6 < 0.01 < fit.chosen.goodness.of_cells


def test_few_samples_get_the_simple_model_and_a_wide_interval():
    draws = stats.t(15).rvs(150, random_state=3)
    fit = fit_noise(draws)
    plausible = [model for model in fit.models if model.is_plausible]
    assert len(fit.chosen.parameters) == 2 and len(plausible) > 3
    assert fit.fisher.upper == max(model.fisher.upper for model in plausible) > fit.chosen.fisher.upper
    assert fit_noise(draws[::-1]).models == fit.models


def test_the_parameters_keep_the_digits_that_the_samples_support():
    draws = stats.norm(1234.56789, 0.0123456).rvs(40_000, random_state=4)
    samples, normal = Grouped.of(draws), NAMED_MODELS[0]
    decimals, _ = rounded(normal, samples, normal.fit(samples))
    error = draws.std() / 200
    assert abs(float(decimals["loc"]) - draws.mean()) < 0.6 * error
    assert abs(float(decimals["scale"]) - draws.std()) < 0.6 * error
    assert min(number.as_tuple().exponent for number in decimals.values()) >= -5


def test_the_interval_covers_and_the_test_keeps_its_level():
    """Of 150 trials at 1%, more than 5 fail once in 240 runs."""
    model, missed, alarms, widths = next(m for m in NAMED_MODELS if m.name == "logistic"), 0, 0, []
    for seed in range(150):
        samples = Grouped.of(stats.logistic.rvs(size=300, random_state=seed))
        theta = model.fit(samples)
        interval = information_interval(model, samples, theta)
        missed += not interval.lower < samples.unit**2 / 3 < interval.upper
        alarms += not goodness(model, samples, theta).passed
        widths.append(math.log(interval.upper / interval.lower))
    assert missed <= 5 and alarms <= 5
    # The information on the logarithm of a logistic's scale is (3 + pi^2)/9.
    assert np.median(widths) == pytest.approx(4 * 2.576 / math.sqrt(300 * (3 + math.pi**2) / 9), rel=0.05)
