"""A plan is the same on every supported version of the libraries."""

import hashlib

import numpy as np
import pytest

from numerics.private.fit import power
from theory.inputs.problems.loading import load
from theory.private.fit.plans import plan

BASE = {"problem": "private-fit", "alpha": 1, "delta": 0.4}
PLANS = {
    "by formula": (BASE | {"p0": {"density": "1/(1 + z^2)"}}, "k-ary", (6434100, "bf40982e")),
    "by pilot": (BASE | {"p0": [0.5, 0.5]}, "optimised-unary", (791, "d662325b")),
    "a pmf": (
        BASE | {"p0": {"pmf": "4^j/j!", "support": [0, "inf"]}, "alpha": 3},
        "public-coins",
        (2206, "d0ab37a5"),
    ),
}
"""These agreed under NumPy 2.4.2, 2.4.6 and 2.5.4, with SciPy 1.16, 1.17 and 1.18."""


def digest(problem, method):
    found = plan(load(problem), method, tail=True)
    cells = found.cells
    stored = cells.p0.tolist(), cells.labels or cells.edges.tolist(), cells.blind_spot
    return found.users, hashlib.sha256(repr(stored).encode()).hexdigest()[:8]


@pytest.mark.parametrize(("problem", "method", "expected"), PLANS.values(), ids=PLANS)
def test_noise_in_the_last_digits_changes_no_plan(monkeypatch, problem, method, expected):
    rng, exact = np.random.default_rng(0), power.chndtr
    assert digest(problem, method) == expected
    monkeypatch.setattr(power, "chndtr", lambda *x: exact(*x) * rng.normal(1, 1e-14, np.shape(exact(*x))))
    assert digest(problem, method) == expected
