import numpy as np
import pytest
from scipy.optimize import minimize

from numerics.l0.fitted.common_width import huber_width, lower_levels
from numerics.l0.fitted.marginals import Marginals
from numerics.l0.levels import huber_levels
from tests.numerics.l0.staircase import Staircase


def test_equal_features_get_the_levels_of_one_density():
    stairs, d = Staircase([1, 3, 8, 20, 5]), 30
    # The two end letters rule a label out. A fitted law has no empty bin, so they get a trace of mass.
    plus, minus = (np.tile(law[:, None] + 1e-14, d) for law in (stairs.plus, stairs.minus))
    laws = Marginals(np.empty((0, d)), plus, minus)
    width = huber_width(laws, 3)
    lower, upper = huber_levels(stairs.noise, 0.5, 3 / d)
    assert lower_levels(laws, width) == pytest.approx([lower] * d, abs=1e-7)
    assert width == pytest.approx(upper - lower, abs=1e-7)


@pytest.mark.parametrize("seed", range(3))
def test_the_bands_solve_the_convex_programme(seed):
    rng, d = np.random.default_rng(seed), 5
    plus, minus = (rng.dirichlet(weights, d).T for weights in ([4, 1, 0.6], [0.6, 1, 4]))
    laws = Marginals(np.empty((0, d)), plus, minus)

    def loss(v):
        f = v[:-1].reshape(3, d)
        return (plus * np.logaddexp(0, -f) + minus * np.logaddexp(0, f)).sum() + v[-1]

    def slack(v):
        f = v[:-1].reshape(3, d)
        return (v[-1] - f[:, None] + f).ravel()

    best = minimize(loss, np.zeros(3 * d + 1), constraints={"type": "ineq", "fun": slack}, tol=1e-13)
    width = huber_width(laws, 1)
    lower = lower_levels(laws, width)
    assert width > 0
    assert loss(np.append(laws.llr[:-1].clip(lower, lower + width), width)) == pytest.approx(
        best.fun, abs=1e-8
    )


def test_the_bands_close_where_the_budget_can_make_the_laws_equal():
    """Each of the ten features has the total variation 0.6."""
    laws = Marginals(np.empty((0, 10)), np.tile([[0.8], [0.2]], 10), np.tile([[0.2], [0.8]], 10))
    assert huber_width(laws, 3.001) == 0
    assert huber_width(laws, 2) == pytest.approx(2 * np.log(0.6 / 0.4))
