"""The judge, on every mix of evidence."""

import itertools
import math

import mpmath
import pytest
from flint import arb

from numerics.estimates import Estimate
from reports.outline import outcome
from reports.record import Check, Step
from theory.claims.verdicts import (
    Computed,
    Proof,
    Simulated,
    SpotCheck,
    at_most,
    cited,
    judge,
    judge_proof,
    upheld,
)
from theory.kernel.enclosure import Enclosure


def steps(*checks):
    return [Step(title=str(number), text="", check=check) for number, check in enumerate(checks)]


def proof(passed=True):
    return Proof(kind="inequality", passed=passed, detail="")


def spot(*sides):
    return cited("A theorem.", SpotCheck(sides, "a few cases."))


@pytest.mark.parametrize(
    ("checks", "verdict"),
    [
        ([proof(), cited("A theorem.")], "proved"),
        ([proof(), spot((1, 2))], "proved"),
        ([proof(), spot((arb(1, 0.1), arb(1, 0.1)))], "proved"),
        ([proof(), spot((1, 2), (3, 2))], "refuted"),
        ([proof(), spot((1, 2), (math.nan, 2))], "undecided"),
        ([proof(), spot((arb("nan"), 2))], "undecided"),
        ([proof(), proof(None)], "undecided"),
        ([proof(None), proof(False)], "refuted"),
        ([proof(), Computed(passed=True, detail="")], "confirmed"),
        ([Simulated(passed=True, detail="")], "confirmed"),
        ([proof(), Simulated(passed=False, detail="")], "contradicted"),
        ([cited("A theorem.")], "undecided"),
        ([], "undecided"),
    ],
)
def test_the_verdict_follows_the_weakest_evidence(checks, verdict):
    assert {judge(steps(*order)) for order in itertools.permutations(checks)} == {verdict}


@pytest.mark.parametrize(
    ("passed", "hypotheses", "verdict"),
    [
        (True, False, "not-applicable"),
        (False, False, "not-applicable"),
        (True, None, "confirmed"),
        (False, None, "undecided"),
    ],
)
def test_nothing_is_proved_or_refuted_without_its_hypotheses(passed, hypotheses, verdict):
    assert judge(steps(proof(passed)), hypotheses) == verdict


@pytest.mark.parametrize(
    ("own", "check", "hypotheses", "verdict"),
    [
        (proof(), True, True, "proved"),
        (proof(), None, True, "proved"),
        (proof(), True, None, "proved"),
        (proof(), True, False, "not-applicable"),
        (proof(), False, True, "contradicted"),
        (proof(), False, None, "contradicted"),
        (spot((3, 2)), True, True, "contradicted"),
        (spot((math.nan, 2)), True, True, "undecided"),
        (Computed(passed=True, detail=""), True, True, "confirmed"),
        (proof(None), True, True, "confirmed"),
        (proof(None), None, True, "undecided"),
        (proof(None), False, True, "contradicted"),
        (proof(None), False, None, "undecided"),
    ],
)
def test_a_check_beside_a_proof_can_only_withdraw_it(own, check, hypotheses, verdict):
    assert judge_proof(steps(proof(), own), steps(Simulated(passed=check, detail="")), hypotheses) == verdict


def test_a_check_must_say_what_evidence_it_is():
    with pytest.raises(TypeError):
        judge(steps(Check(kind="identity", passed=True, detail="")))


def test_a_failed_check_withdraws_a_decision():
    assert upheld("proved", steps(spot((1, 2)))) == "proved"
    assert upheld("proved", steps(spot((2, 1)))) == "undecided"
    assert upheld("proved", steps(spot((math.nan, 1)))) == "undecided"


def test_a_spot_check_is_shown_as_one():
    assert outcome(spot((1, 2))).promise == "Cited, and a spot check passed"
    assert outcome(spot((2, 1))).tone == "bad"


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        (arb(1, 0.25), arb(2, 0.25), True),
        (arb(1), 1, True),
        (arb(1, 0.25), 1, None),
        (Estimate(3, 2.5, 3.5), Enclosure(mpmath.mpf(1), mpmath.mpf(2)), False),
        (1, Enclosure(mpmath.inf, mpmath.inf), True),
        (math.nan, math.inf, None),
        (arb("nan"), math.inf, None),
        (Estimate(math.nan, math.nan, math.nan), 1, None),
    ],
)
def test_a_comparison_is_true_false_or_unknown(left, right, expected):
    assert at_most(left, right) is expected
