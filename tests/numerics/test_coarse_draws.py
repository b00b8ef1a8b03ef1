import numpy as np
import pytest
from scipy.stats import kstest

from numerics.chunks import stream
from numerics.coarse_draws import Strips
from numerics.cubic_table import Table


def strips_of(function):
    return Strips(Table(function, np.zeros_like, np.empty(0), 1e-7))


def exponential(u):
    return -np.log1p(-np.minimum(u, 1 - 2.0**-53))


def test_a_coarse_value_is_the_mean_over_its_strip():
    means = strips_of(lambda u: np.exp(3 * u)).means
    starts = np.arange(means.size) / means.size
    assert means == pytest.approx(np.exp(3 * starts) * np.expm1(3 / means.size) * means.size / 3, rel=1e-14)


@pytest.mark.parametrize("d", [1, 30, 20_000])
def test_completing_a_row_moves_it_by_less_than_the_error_and_not_far_less(d):
    strips, coarse = strips_of(exponential), np.empty((200_000 // d, d))
    uniforms = strips.draw(stream(0, ""), coarse).uniforms(np.arange(len(coarse)))
    moved = abs(exponential(uniforms) - coarse).sum(axis=1).max()
    assert moved <= strips.error(d) <= 20 * moved


def test_complete_draws_are_uniform_within_their_strips_too():
    uniforms = strips_of(exponential).draw(stream(0, ""), np.empty((99, 999))).uniforms(np.arange(99)).ravel()
    assert kstest(uniforms, "uniform").pvalue > 1e-3
    assert kstest(uniforms * 2**16 % 1, "uniform").pvalue > 1e-3


def test_a_row_is_completed_alike_whichever_others_are():
    draws = strips_of(exponential).draw(stream(0, ""), np.empty((50, 1000)))
    every = draws.uniforms(np.arange(50))
    for rows in ([0], [49], [3, 4, 17], range(1, 50)):
        assert np.array_equal(draws.uniforms(np.array(rows)), every[list(rows)])
        assert draws.completed(np.array(rows)) == pytest.approx(exponential(every[list(rows)]), abs=1e-8)
