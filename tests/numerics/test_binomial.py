import math

import numpy as np
import pytest

from numerics.binomial import at_least


@pytest.mark.parametrize("users", [0, 1, 7])
@pytest.mark.parametrize("chance", [0.0, 0.3, 1.0])
def test_the_binomial_tail_at_and_beyond_its_ends(users, chance):
    masses = [math.comb(users, k) * chance**k * (1 - chance) ** (users - k) for k in range(users + 1)]
    ones = np.arange(-1, users + 3)
    assert at_least(ones, users, chance) == pytest.approx([sum(masses[max(k, 0) :]) for k in ones])
