import numpy as np
import pytest
from scipy.stats import ks_2samp

from numerics.private.channels import KAry, Laplace, Unary

P = np.array([0.5, 0.3, 0.2, 0.0])
CHANNELS = [Laplace.at_level(2), Unary.at_level(2), Unary.at_level(2, 0), KAry.at_level(2, 4)]


@pytest.mark.parametrize("channel", CHANNELS, ids=lambda channel: type(channel).__name__)
def test_drawn_totals_have_the_law_of_summed_reports(channel):
    rng, users = np.random.default_rng(1), 7
    slow = np.array([channel.totals(channel.respond(rng, rng.choice(4, users, p=P), 4)) for _ in range(4000)])
    fast = channel.draw_totals(rng, P, users, 40_000)
    # The last two directions would show a wrong correlation between cells.
    for direction in (*np.eye(4), np.array([1, -1, 0, 0]), np.array([1, 1, 1, 0])):
        assert ks_2samp(slow @ direction, fast @ direction, method="asymp").pvalue > 1e-4


@pytest.mark.parametrize("channel", CHANNELS, ids=lambda channel: type(channel).__name__)
def test_frequencies_are_unbiased(channel):
    totals = channel.draw_totals(np.random.default_rng(2), P, 10**12, 1)
    assert channel.frequencies(totals, 10**12)[0] == pytest.approx(P, abs=1e-5)


@pytest.mark.parametrize(
    ("alpha", "laplace", "unary"), [(0.5, 32, 15.916926438868652), (4, 0.5, 0.18101541524157766)]
)
def test_noise_variance_matches_its_closed_form(alpha, laplace, unary):
    # 8/alpha^2 and 1/(4 sinh^2(alpha/4)).
    assert (Laplace.at_level(alpha).noise, Unary.at_level(alpha).noise) == pytest.approx((laplace, unary))


@pytest.mark.parametrize("channel", CHANNELS[1:], ids=lambda channel: type(channel).__name__)
def test_intervals_cover_and_are_no_wider_than_needed(channel):
    totals = channel.draw_totals(np.random.default_rng(3), P, 2000, 1000)
    first = [channel.intervals(row, 2000, 0.9)[0] for row in totals]
    assert 0.87 <= np.mean([interval.lower <= 0.5 <= interval.upper for interval in first]) <= 0.94
