"""`private-test` as a survey, with real reports. The expected values come from SciPy's distributions."""

import json
import math
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from theory.errors import InputError
from theory.surveys.analysis import analyze_survey
from theory.surveys.answers import respond_all
from theory.surveys.client import MISSING, Client, respond
from theory.surveys.collected import Reports
from theory.surveys.protocol import read_protocol
from theory.surveys.protocol_planning import plan_survey

BASE = {"problem": "private-test", "alpha": 1}
YES_OR_NO = BASE | {"p0": {"table": {"no": 9, "yes": 1}}, "p1": {"table": {"no": 7, "yes": 3}}}
POISSON = [{"pmf": f"{mean}^j/j!", "support": [0, "inf"]} for mean in (3, 5)]
PROBLEMS = {
    "labels": YES_OR_NO | {"epsilon": 0.05},
    "integers": BASE | {"p0": POISSON[0], "p1": POISSON[1], "epsilon": 0.05, "power": 0.8},
    "density": BASE | {"p0": {"psi": "-z^2/2"}, "p1": {"psi": "-z^2/8"}, "epsilon": 0.05, "level": 0.1},
}
"""With each, below: the two laws, and a value that the worst outliers hold under each."""
LAWS = {
    "labels": ((stats.bernoulli(0.1), 1), (stats.bernoulli(0.3), 0)),
    "integers": ((stats.poisson(3), 50), (stats.poisson(5), 0)),
    "density": ((stats.norm(), -1e9), (stats.norm(scale=2), 0)),
}
FLIP = 1 / (1 + math.e)


@cache
def planned(name):
    return plan_survey(PROBLEMS[name])


def answers(name, hypothesis, size, rng):
    law, outlier = LAWS[name][hypothesis]
    values = np.where(rng.random(size) < 0.05, outlier, law.rvs(size, random_state=rng))
    return values == 1 if name == "labels" else values


def chance_of_one(name, hypothesis):
    """The chance that a report is 1, among the worst outliers."""
    law = LAWS[name][hypothesis][0]
    ends = [(1, 1)] if name == "labels" else planned(name).intervals
    mass = sum(
        law.cdf(math.inf if high is None else high) - law.cdf(-math.inf if low is None else low - 1e-12)
        for low, high in ends
    )
    return FLIP + (1 - 2 * FLIP) * (0.95 * mass + 0.05 * (hypothesis == 0))


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_plan_keeps_its_promise_and_real_reports_follow_it(name, repeatable):
    protocol, rng, repetitions = planned(name), np.random.default_rng(0), 60
    chances = [chance_of_one(name, hypothesis) for hypothesis in (0, 1)]
    size, power = stats.binom.sf(protocol.cutoff, protocol.users, chances)
    if protocol.risk:
        assert size + 1 - power <= protocol.risk
    else:
        assert size <= protocol.level and power >= protocol.power
    for hypothesis, rate in enumerate((size, power)):
        surveys = (answers(name, hypothesis, protocol.users, rng) for _ in range(repetitions))
        results = [analyze_survey(protocol, respond_all(protocol, people)) for people in surveys]
        ones, rejected = sum(r.count.ones for r in results), sum(r.reject for r in results)
        assert stats.binomtest(ones, repetitions * protocol.users, chances[hypothesis]).pvalue > 0.001
        assert stats.binomtest(rejected, repetitions, rate).pvalue > 0.001
    assert results[0].count[1:] == pytest.approx((protocol.cutoff, size, 1 - power), rel=1e-6)


@pytest.mark.parametrize("users", [1, 7, 60, 5000])
@pytest.mark.parametrize("name", ["labels", "density"])
def test_the_cutoff_suits_the_reports_that_came(name, users):
    protocol, counts = planned(name), np.arange(-1, users + 1)
    size, power = (stats.binom.sf(counts, users, chance_of_one(name, hypothesis)) for hypothesis in (0, 1))
    risks = size + stats.binom.cdf(counts, users, chance_of_one(name, 1))
    cutoff = (
        counts[np.argmin(np.where(size <= protocol.risk, risks, 2))]
        if protocol.risk
        else counts[size <= protocol.level][0]
    )
    for ones in {cutoff, min(cutoff + 1, users)}:
        result = analyze_survey(protocol, Reports.received(protocol, [1] * ones + [0] * (users - ones)))
        assert (result.count.cutoff, result.reject) == (cutoff, ones > cutoff)
        assert result.p_value == pytest.approx(size[ones], rel=1e-6)
        assert result.count.type_2_error == pytest.approx(1 - power[cutoff + 1], abs=1e-7)


def edited(name, **changes):
    return json.loads(planned(name).to_bytes()) | changes


def test_intervals_are_closed_and_what_no_hypothesis_allows_holds_0():
    client = Client(read_protocol(edited("integers", intervals=[[2, 2], [4, 6], [9, None]])))
    found = map(client.cell, ["0", "2", "3", "4", "6.0", "7", "1e9", "4.5", "-1", "inf", "many", "NA"])
    assert list(found) == [0, 1, 0, 1, 1, 0, 1, 2, 2, 2, 2, MISSING]
    assert [respond(edited("integers", alpha=60), value, max_alpha=60) for value in (9, 9.5, 0)] == [1, 0, 0]
    with pytest.raises(InputError, match=r"impossible under p0 and p1.*as outliers"):
        respond_all(planned("integers"), [3, -99])


def test_an_answer_that_only_p1_allows_is_evidence_and_no_slip():
    protocol = plan_survey(BASE | {"p0": {"table": {"a": 1}}, "p1": {"table": {"a": 1, "b": 1}}})
    assert analyze_survey(protocol, respond_all(protocol, ["b"] * 2000)).reject


def test_the_bit_is_flipped_at_alpha_whatever_else_the_protocol_says(repeatable):
    client = Client(read_protocol(edited("labels", null="0", alternative="1", epsilon=1, p0=[0.5, 0.5, 0])))
    shares = [client.reports(np.full(200_000, cell)).mean() for cell in (0, 1, 2, MISSING)]
    assert shares == pytest.approx([FLIP, 1 - FLIP, FLIP, 0.5], abs=0.005)


@pytest.mark.parametrize(
    ("name", "changes", "words"),
    [
        ("labels", {"alpha": 6}, "cap of 5"),
        ("labels", {"version": 2}, "version"),
        ("labels", {"ones": ["maybe"]}, "some of the labels"),
        ("labels", {"null": "0.9"}, "below alternative"),
        ("labels", {"null": "1e-999999999"}, "null"),
        ("labels", {"level": 0.05}, "either risk"),
        ("labels", {"intervals": [[0, 1]]}, "either labels or intervals"),
        ("density", {"intervals": [[0, None], [1, 2]]}, "ascend"),
        ("density", {"p0": [0.5, 0.5]}, "each cell"),
    ],
)
def test_the_client_checks_the_protocol(name, changes, words):
    with pytest.raises(InputError, match=words):
        respond(edited(name, **changes), 1)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"epsilon": 0.3}, "contamination"),
        ({"p1": YES_OR_NO["p0"]}, "p0 equals p1"),
        ({"p0": POISSON[0], "p1": {"pmf": "1/j!"}}, "needs the support"),
        ({"alpha": 1e-7}, "outside the limits"),
    ],
)
def test_a_test_that_cannot_be_run_has_no_plan(changes, words):
    with pytest.raises(InputError, match=words):
        plan_survey(YES_OR_NO | changes)


def test_the_commands_run_a_yes_or_no_survey(survey, repeatable):
    Path("test.yaml").write_text(json.dumps(YES_OR_NO))
    Path("answers.csv").write_text(
        "id,answer\n" + "".join(f"{i},{'Yes' if i < 300 else 'no'}\n" for i in range(1000))
    )
    assert "users       291, for risk 0.1" in survey("plan", "test.yaml")
    survey("respond", "protocol.json", "answers.csv", "--column", "answer", "--id-column", "id")
    result = json.loads(survey("analyze", "protocol.json", "reports.csv", "--json"))
    assert result["reject"] and result["ones"] > result["cutoff"]
    yes, no = result["frequencies"]
    assert (yes["cell"], yes["p0"], no["cell"]) == ("yes", 0.1, "no")
    assert yes["estimate"] == pytest.approx((result["ones"] / 1000 - FLIP) / (1 - 2 * FLIP))
    assert yes["lower"] < 0.3 < yes["upper"] and no["lower"] < 0.7 < no["upper"]
