"""Whole surveys through the real client. benchmarks/survey.py runs more of them."""

import numpy as np
import pytest
from scipy.stats import binom

from benchmarks.survey import planned, rejections

REPETITIONS = {"k-ary": 200, "optimised-unary": 120, "public-coins": 300, "interactive-unary": 1000}
LEAST_LEVEL = {"public-coins": 0.01}
"""Its p-value is a bound. The others are exact, but for ties."""


@pytest.mark.parametrize(("method", "repetitions"), REPETITIONS.items())
def test_the_level_holds_with_blanks_and_the_planned_power_is_met(method, repetitions, repeatable):
    protocol, hardest = planned(method)
    false_alarms = rejections(protocol, np.array(protocol.p0), repetitions, blanks=0.1).hits
    least = binom.ppf(0.001, repetitions, LEAST_LEVEL.get(method, 0.04))
    assert least <= false_alarms <= binom.ppf(0.999, repetitions, 0.05)
    assert rejections(protocol, hardest, repetitions).hits >= binom.ppf(0.001, repetitions, 0.8)
