"""What does not exist, and what was not reached, lead to different answers."""

import re

import pytest

import theory
from reports.record import Claim
from theory.densities.integrals.single import Integrals
from theory.inputs.problems.loading import load
from theory.kernel.absence import DoesNotExist, NotReached
from theory.l0.exhibits import planning_tables
from theory.l0.exhibits.summary import summary
from theory.l0.study import Study

NORMAL = {"psi": "-z^2/2", "d": 100, "k": 1, "trials": 0}


@pytest.mark.parametrize(("absence", "word"), [(DoesNotExist, "none"), (NotReached, "unknown")])
def test_only_what_does_not_exist_is_denied(monkeypatch, absence, word):
    monkeypatch.setattr(Integrals, "fisher", property(lambda _: absence("Planted.")))
    monkeypatch.setattr(Integrals, "mean_abs_score", property(lambda _: absence("Planted.")))
    study, is_denied = Study(load(NORMAL)), absence is DoesNotExist
    screen = summary(study, [Claim(id="theorem-2", verdict="not-applicable", reason="")])
    assert [number.value for number in screen.numbers] == [word] * 3
    assert ("does not describe" in screen.answers[0]) == is_denied
    assert (study.target_error == 0.05) == is_denied
    assert isinstance(study.largest_budget("truncated", 100), absence)
    assert planning_tables.exhibit(study).sections[0].blocks[0].kind == (
        "table" if is_denied else "paragraph"
    )
    for claim in theory.verify(NORMAL, only="theorem-2,window").claims[:2]:
        assert bool(re.search("[Tt]here is no |noise has no ", claim.reason)) == is_denied


def test_a_target_within_the_error_bar_is_not_said_to_be_missed():
    error = Study(load(NORMAL)).given.error("truncated", 100, 0)
    study = Study(load(NORMAL | {"target_error": repr(error.value)}))
    assert isinstance(study.largest_budget("truncated", 100), NotReached)
