import pytest

from theory.errors import InputError
from theory.running.verification import verify
from theory.surveys.client import Client
from theory.surveys.protocol_planning import plan_survey

BASE = {"problem": "private-fit", "alpha": 1, "delta": 0.2, "method": "unary"}


def planned(p0):
    return plan_survey(BASE | {"p0": p0})


def test_a_pmf_needs_its_support_for_a_survey_but_not_for_a_check():
    with pytest.raises(InputError, match=r"needs the support(.|\n)*support: \[0, inf\]"):
        planned({"pmf": "1/j!"})
    assert verify(BASE | {"p0": {"pmf": "1/j!"}, "trials": 0}, only="users", jobs=1).exit_status == 0


@pytest.mark.parametrize("first", [0, 1])
def test_the_support_that_is_given_is_the_one_that_is_used(first):
    protocol = planned({"pmf": "1/j!", "support": [first, "inf"]})
    assert min(map(int, protocol.labels)) == first
    assert protocol.version == 3 and "every distribution at distance 0.2" in protocol.promise


def test_the_protocol_of_a_density_records_the_changes_that_its_power_covers():
    protocol = planned({"psi": "-z^2/2"})
    assert (protocol.smoothness, protocol.lipschitz) == (1, 0.484)
    assert "smoothness 1 and lipschitz 0.484" in protocol.promise


@pytest.mark.parametrize(
    ("p0", "edges", "impossible"),
    [
        ({"family": "normal"}, [0, 1, 2], ["tall"]),
        ({"density": "exp(-z)", "support": [0, "inf"]}, [1, 2, 3], ["-0.5", "tall"]),
        ({"density": "max(1 - z^2, 0)"}, [-0.25, 0, 1], ["3.5", "tall"]),
    ],
)
def test_outside_given_bins_only_what_p0_rules_out_is_impossible(p0, edges, impossible):
    protocol = plan_survey(BASE | {"p0": p0, "edges": edges})
    assert protocol.edges == tuple(edges) and "masses in the bins" in protocol.promise
    assert list(filter(Client(protocol).is_impossible, ["-0.5", "3.5", "tall"])) == impossible
