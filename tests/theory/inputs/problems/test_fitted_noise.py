import math

import numpy as np
import pytest
from scipy import integrate, stats
from sympy import lambdify

import theory
from theory.distributions import z
from theory.errors import InputError
from theory.inputs.problems.fitted_noise import cautions, fitted, formula
from theory.inputs.problems.loading import load

NORMAL = stats.norm.rvs(size=5000, random_state=0)


def test_each_formula_is_the_model_that_was_fitted():
    """Its I, by differences and the trapezoidal rule, and for a skewed one the side of its long tail."""
    fit = fitted(-70 + 0.03 * stats.t(5).rvs(400, random_state=1))
    grid = -70 + 0.03 * np.sinh(np.linspace(-8, 8, 40_001))
    assert len(fit.models) >= 16
    for model in fit.models:
        with np.errstate(all="ignore"):
            q = np.exp(lambdify(z, load({"psi": formula(model, fit.centre)}).density.psi)(grid))
        q /= integrate.trapezoid(q, grid)
        if math.isfinite(model.fisher.value):
            fisher = 4 * integrate.trapezoid(np.gradient(np.sqrt(q), grid) ** 2, grid)
            assert fisher == pytest.approx(model.fisher.value, rel=2e-3), model.name
        if "gumbel" in model.name:
            assert (integrate.trapezoid(grid * q, grid) > grid[q.argmax()]) == (model.name == "gumbel")


@pytest.mark.parametrize(
    ("samples", "words"),
    [
        ([], "Too few"),
        ([*NORMAL[:99], np.nan], "this has 99"),
        (np.full(500, 2.5), "constant"),
        (np.round(NORMAL), "coarsely rounded"),
        (np.sign(NORMAL), "coarsely rounded"),
        (np.append(NORMAL, np.zeros(40)), "The value 0 occurs 40 times"),
        (NORMAL.clip(max=2), "saturated"),
        (1e200 * NORMAL, "another unit"),
    ],
)
def test_samples_that_show_no_density(samples, words):
    with pytest.raises(InputError, match=words):
        load({"data": samples})


@pytest.mark.parametrize(
    ("samples", "words"),
    [
        (abs(NORMAL), "no finite I"),
        (NORMAL + 8 * np.random.default_rng(0).integers(0, 8, 5000), "No model has the shape"),
        (NORMAL[1:] + NORMAL[:-1], "correlated"),
    ],
)
def test_doubts_are_said(samples, words):
    assert words in " ".join(cautions(fitted(samples)))


def test_a_one_liner_takes_samples_and_warns_of_an_outlier():
    with pytest.warns(UserWarning, match="outliers"):
        fisher = theory.fisher_information(np.append(2 * NORMAL, 1000))
    assert float(fisher) == pytest.approx(1 / 4, rel=0.06)
