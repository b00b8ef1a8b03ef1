import math
from decimal import Decimal

import numpy as np
import pytest
from scipy import stats

from theory.errors import InputError
from theory.inputs.problems.loading import load
from theory.private.fit.plans import plan
from theory.running.verification import verify

NORMAL = {"problem": "private-fit", "p0": {"psi": "-z^2/2"}, "alpha": 1, "delta": 0.1}
UNIT = {"p0": {"density": "2*z", "support": [0, 1]}}


@pytest.mark.parametrize(
    ("keys", "law", "edges"),
    [
        ({}, stats.norm(), [-2, -0.1, 0, 1 / 3, 5]),
        ({}, stats.norm(), [0, 100]),
        (UNIT, stats.beta(2, 1), [-1, 0, 0.5, 2, 3]),
    ],
    ids=["uneven", "one bin", "past the support"],
)
def test_given_edges_are_kept_and_delta_is_measured_on_their_cells(keys, law, edges):
    found = plan(load(NORMAL | keys | {"edges": edges}), "k-ary", tail=True)
    inside = np.diff(law.cdf(edges))
    assert found.cells.edges.tolist() == edges
    assert found.cells.p0 == pytest.approx([*inside, 1 - inside.sum()], abs=2e-10)
    assert np.abs(found.alternatives - found.cells.p0).sum(axis=1) == pytest.approx(0.1)


def test_a_report_on_given_edges_says_what_it_covers():
    keys = {"edges": [-1, 0, 2], "method": "optimised-unary", "trials": 2000}
    report = verify(NORMAL | keys, only="level,power,users", jobs=1)
    assert {claim.verdict for claim in report.claims} == {"confirmed"}
    summary = verify(NORMAL | keys | {"trials": 0}, jobs=1).summary
    assert "whose masses in the bins" in summary.answers[-1] and "lipschitz" not in summary.read_as


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (UNIT | {"edges": [2, 3]}, "outside the edges"),
        (UNIT | {"edges": [0, 1]}, "in one bin"),
        ({"edges": [1, "1 + 1e-30"]}, "keep them apart"),
        ({"edges": [0, 1], "lipschitz": 2}, "lipschitz has no part"),
        ({"edges": [0, 100], "delta": 1.5}, "at most 1"),
    ],
)
def test_edges_that_cannot_serve_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        plan(load(NORMAL | keys), "k-ary")


@pytest.mark.parametrize(
    ("keys", "end"),
    [
        ({"p0": {"density": "1/(1 + z^2)"}, "delta": 0.4}, None),
        ({"p0": {"psi": "-(z - 170.3)^2/98"}}, None),
        ({"p0": {"psi": "-(1000*z)^2"}, "norm": 2, "delta": 2}, None),
        ({"p0": {"density": 1, "support": [0, "pi"]}}, math.pi),
    ],
)
def test_our_edges_are_round_numbers_or_an_end_of_the_support(keys, end):
    edges = plan(load(NORMAL | keys), "public-coins").cells.edges.tolist()
    assert end is None or edges.pop() == end
    (width,) = set(np.diff([Decimal(repr(edge)) for edge in edges]))
    assert len(width.normalize().as_tuple().digits) <= 2
    assert Decimal(repr(edges[0])) % width == 0
