"""Fixed values come from the double sum, a binomial sum, and quadrature of the characteristic function."""

import numpy as np
import pytest

from numerics.private.channels import Laplace, Unary
from numerics.private.fit import statistics
from numerics.private.response import RandomisedResponse

P0, P = np.array([0.4, 0.3, 0.2, 0.1]), np.array([0.25, 0.35, 0.2, 0.2])


def test_s_b_on_fixed_reports():
    reports = np.array([[1.5, -0.5], [-2.0, 3.0], [0.25, 1.0], [4.0, -1.0]])
    assert statistics.s_b(reports, np.array([0.5, 0.25])) == pytest.approx(-2.0416666666666665)


def test_d_b_and_its_exact_p_value_on_fixed_reports():
    w, channel = np.array([1, -0.4, -1, 0]), RandomisedResponse.at_level(1)
    assert statistics.d_b(np.arange(100) < 62, w, P0, 0.1, channel) == pytest.approx(0.043934881929727665)
    assert statistics.d_b_p_value(62, 100, w, P0, channel) == pytest.approx(0.02621825308762516)
    assert statistics.d_b_p_value(0, 100, w, P0, channel) == 1


@pytest.mark.parametrize("own_share", [0, 0.25, 0.5])
def test_column_counts_determine_s_b_under_unary_encoding(own_share):
    rng, channel = np.random.default_rng(0), Unary.at_level(1, own_share)
    bits = channel.respond(rng, rng.choice(4, 25, p=P), 4)
    from_counts = statistics.s_b_from_frequencies(channel.frequencies(bits.sum(0), 25), 25, P0, channel)
    assert from_counts == pytest.approx(statistics.s_b(channel.frequencies(1.0 * bits, 1), P0))


def test_s_b_and_t_b_have_their_means_and_variances():
    rng, channel, trials = np.random.default_rng(1), Laplace.at_level(1), 3000
    surveys = [channel.respond(rng, rng.choice(4, 500, p=P), 4) for _ in range(trials)]
    slow = [statistics.s_b(reports[:, :3], P0[:3]) for reports in surveys]
    frequencies = channel.draw_totals(rng, P, 500, trials)[:, :3] / 500
    fast = statistics.s_b_from_frequencies(frequencies, 500, P0[:3], channel)
    tails = [statistics.t_b(reports[:, 3], P0[3]) for reports in surveys]
    for values, mean, variance in ((slow, 0.025, 0.0032628), (fast, 0.025, 0.0032628), (tails, 0.1, 0.01632)):
        assert np.mean(values) == pytest.approx(mean, abs=4 * np.sqrt(variance / trials))
        assert np.var(values) == pytest.approx(variance, rel=0.15)


def test_d_b_has_its_mean():
    rng, first, second = np.random.default_rng(2), Laplace.at_level(1), RandomisedResponse.at_level(1)
    tau = statistics.clipping_level(500, 1)

    def survey():
        reports = first.respond(rng, rng.choice(4, 500, p=P), 4)
        w = np.append(statistics.weights(reports[:, :3].mean(0), P0[:3], tau), 0)
        return statistics.d_b(
            statistics.second_round(rng, rng.choice(4, 500, p=P), w, second), w, P0, tau, second
        )

    assert np.mean([survey() for _ in range(2000)]) == pytest.approx(0.005694003935659327, abs=5e-4)
