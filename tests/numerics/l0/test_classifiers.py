import math

import numpy as np
import pytest

from numerics.l0.classifiers import clipped, clipped_sum, likelihood, truncated, tsum

pytestmark = pytest.mark.filterwarnings("error")


def test_tsum_never_adds_what_it_drops():
    assert tsum([1e20, 1, 2, 3, -5], 1) == 6
    assert tsum([math.inf, 1, 2, 3, -math.inf], 1) == 6


def test_rows_are_classified_apart_and_left_as_they_were():
    llr = np.array([[9.0, -1, -1, -2, 1], [-9, 1, 1, 2, -1]])
    before = llr.copy()
    assert likelihood(llr).tolist() == [1, -1]
    assert truncated(llr, 1).tolist() == [-1, 1]
    assert clipped_sum(llr, (-1.5, 2)).tolist() == [-0.5, 1.5]
    assert clipped(llr, None).tolist() == [-1, -1]
    assert (llr == before).all()


def test_a_tie_goes_to_minus_one_whichever_way_it_rounds():
    orders = np.random.default_rng(0).permuted(np.tile(np.repeat([0.1, -0.1], 50), (200, 1)), axis=1)
    assert (orders.sum(axis=1) > 0).any()
    assert (likelihood(orders) == -1).all()
    assert (clipped(orders * 7, (-0.3, 0.3)) == -1).all()


def test_huge_ratios_do_not_overflow():
    assert likelihood([1e308, 1e308, math.inf, -math.inf]) == 1
    assert likelihood([math.inf, -math.inf]) == -1


@pytest.mark.parametrize(("u", "k"), [([1, 2], 1), ([1, 2, 3], -1), ([1, math.nan, 3], 1)])
def test_a_sum_without_meaning_is_refused(u, k):
    with pytest.raises(ValueError):
        tsum(u, k)
