"""Whole surveys through the real client. benchmarks/survey.py runs more of them."""

import numpy as np
import pytest
from scipy.stats import binom

from benchmarks.survey import planned, rejections

REPETITIONS = {"k-ary": 200, "unary": 120, "interactive-unary": 1000}


@pytest.mark.parametrize(("method", "repetitions"), REPETITIONS.items())
def test_the_level_holds_with_blanks_and_the_planned_power_is_met(method, repetitions, repeatable):
    protocol, hardest = planned(method)
    false_alarms = rejections(protocol, np.array(protocol.p0), repetitions, blanks=0.1).hits
    assert binom.ppf(0.001, repetitions, 0.04) <= false_alarms <= binom.ppf(0.999, repetitions, 0.05)
    assert rejections(protocol, hardest, repetitions).hits >= binom.ppf(0.001, repetitions, 0.8)
