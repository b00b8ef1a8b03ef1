import itertools

import numpy as np
import pytest
from scipy.optimize import brentq

from numerics.private.fit.categories import Ranked
from numerics.private.fit.cells import dense


def ranked(p, norm, **options):
    return Ranked(tuple(map(str, range(len(p)))), p, 0.0, True, norm, **options)


def random_masses(rng, size):
    return np.sort(rng.dirichlet(np.full(size, rng.choice([0.2, 1, 10]))))[::-1]


@pytest.mark.parametrize("norm", [1, 2])
def test_every_alternative_is_a_distribution_at_distance_delta(norm):
    rng, names = np.random.default_rng(norm), set()
    for _ in range(150):
        p0 = random_masses(rng, 9)
        layout, size = ranked(p0, norm), int(rng.choice([2, 4, 6, 9]))
        delta = layout.farthest * rng.choice([0.05, 0.3, 0.7, 1])
        cells = layout.cells(size, delta)
        assert cells is not None or size < 9
        for other in cells.alternatives if cells else ():
            p = np.append(other.p[:size], p0[size:])
            if other.name in ("hidden", "hidden-dense", "tail"):
                p[size:], p[-1] = 0, other.p[-1]
            assert p.min() >= 0 and p.sum() == pytest.approx(1)
            assert np.linalg.norm(p - p0, norm) == pytest.approx(delta)
            names.add(other.name)
    assert {"dense", "spike", "peak", "dip", "proportional", "hidden", "tail"} <= names


def test_the_dense_change_is_the_shortest_over_all_sets_of_losers():
    rng = np.random.default_rng(0)
    for _ in range(30):
        p0 = rng.permutation(random_masses(rng, 6))
        moved, lengths = rng.uniform(0.02, 0.95) * (1 - p0.min()), []
        for count in range(1, 6):
            for losers in map(np.array, itertools.combinations(p0, count)):
                if losers.sum() >= moved:
                    loss = brentq(lambda t, a=losers, m=moved: np.minimum(a, t).sum() - m, 0, 1)
                    lengths.append(np.sum(np.minimum(losers, loss) ** 2) + moved**2 / (6 - count))
        assert np.sum(dense(p0, 2 * moved, 1) ** 2) == pytest.approx(min(lengths))


def test_the_blind_spot_is_twice_the_tail_when_unknown_values_can_occur():
    p0 = np.array([0.6, 0.3, 0.06, 0.04])
    assert ranked(p0, 1).cells(2, 0.5).blind_spot == pytest.approx(0.12)
    assert ranked(p0, 1, open_ended=True).cells(2, 0.5).blind_spot == pytest.approx(0.2)
    assert ranked(p0, 1, open_ended=True).cells(2, 0.2 - 1e-9) is None
    assert list(ranked(p0, 1, open_ended=True).cells(4, 0.5).p0) == pytest.approx([*p0, 0])
