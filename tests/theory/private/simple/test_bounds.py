import itertools
import math

import numpy as np
import pytest
from scipy.optimize import linprog
from sympy import Rational, S

from theory.distributions import Categories
from theory.private.simple import bounds
from theory.private.simple.pairs import separate
from theory.private.simple.scheffe import Scheffe


def most_hellinger(r0, r1, alpha):
    """The best of all private channels has only outputs whose likelihoods are 1 or e^alpha, times a "
    "weight."""
    patterns = np.array(list(itertools.product((math.exp(-alpha), 1), repeat=len(r0))))
    gains = (np.sqrt(patterns @ r0) - np.sqrt(patterns @ r1)) ** 2 / 2
    weights = linprog(-gains / gains.max(), A_eq=patterns.T, b_eq=np.ones(len(r0))).x
    return gains @ weights


@pytest.mark.parametrize("alpha", [Rational(1, 10), S.One, S(3), S(8)])
@pytest.mark.parametrize("epsilon", [S.Zero, Rational(1, 50)])
def test_no_private_channel_beats_the_bound_on_one_report(alpha, epsilon):
    rng, closest = np.random.default_rng(0), 0
    for _ in range(12):
        counts = rng.multinomial(200, rng.dirichlet([0.4] * 4, 2))
        laws = (Categories(tuple("abcd"), tuple(Rational(int(c), 200) for c in row)) for row in counts)
        test = Scheffe(separate(*laws, 20), alpha, epsilon)
        if test.possible:
            p, share = counts / 200, float(epsilon)
            excess = np.maximum(p[::-1] - p, 0)
            r0, r1 = (1 - share) * p + share * excess / excess[0].sum()
            closest = max(closest, most_hellinger(r0, r1, float(alpha)) / float(bounds.distance(test)))
    assert 0.5 < closest <= 1 + 1e-6
