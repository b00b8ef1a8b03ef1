"""What a report says of the enclosed errors."""

import mpmath
import pytest
from sympy import Rational

import theory
from numerics.estimates import Estimate
from numerics.l0 import laws, planning
from theory.claims.numbers import enclosed
from theory.kernel.absence import NotReached
from theory.l0.enclosures.robust_errors import RobustErrors
from theory.l0.enclosures.tolerable_budget import vouched

NORMAL = {"psi": "-z^2/2", "d": 10**4, "k": 20, "trials": 0}


def test_a_wide_enclosure_keeps_the_digits_of_the_estimate():
    report = theory.verify(NORMAL, only="truncated_error,optimal_error_lower")
    for id, value in (("truncated_error", "0.57445063"), ("optimal_error_lower", "0.3321")):
        best, estimate = [row for row in report.quantities if row.id == id]
        assert best == report.quantity(id, d=10**4, k=20)
        assert (best.basis, estimate.basis) == ("enclosed", "computed")
        assert best.value == estimate.value and best.value.startswith(value)
        assert 0.3 < float(best.lower) < float(best.value) < float(best.upper) < float(best.lower) + 0.02


def test_a_tiny_error_is_not_zero():
    row = theory.verify(NORMAL | {"c": 10}, only="bayes_error").quantity("bayes_error", d=10**4)
    assert row.value.startswith("7.61985") and float(row.lower) <= mpmath.ncdf(-10) <= float(row.upper)


def test_an_error_that_is_not_enclosed_says_why(monkeypatch):
    monkeypatch.setattr(RobustErrors, "_enclosed", lambda *_: NotReached("Too hard."))
    row = theory.verify(NORMAL, only="clipped_error").quantity("clipped_error", d=10**4, k=20)
    assert (row.basis, row.reason, row.value[:8]) == ("computed", "Not enclosed. Too hard.", "0.335359")


def test_the_self_check_holds_the_floats_to_the_enclosures(monkeypatch):
    def shifted(*arguments):
        found = honest(*arguments)
        return Estimate(found.value + 1e-8, found.lower + 1e-8, found.upper + 1e-8)

    assert theory.verify(NORMAL, only="clipped_error").claim("self-check").verdict == "confirmed"
    honest = laws.robust_error
    monkeypatch.setattr(laws, "robust_error", shifted)
    claim = theory.verify(NORMAL, only="clipped_error").claim("self-check")
    assert claim.verdict == "contradicted" and "enclosures" in claim.reason


def test_the_largest_budget_is_proved():
    """The truncated error is 0.196 at k = 2 and 0.215 at k = 3, by the separate program."""
    report = theory.verify(NORMAL | {"target_error": "0.2"}, only="largest_budget")
    row = report.quantity("largest_budget", d=10**4, classifier="truncated")
    assert (row.basis, row.lower, row.value, row.upper) == ("enclosed", "2", "2", "2")


@pytest.mark.parametrize("k", [1, 5])
def test_a_wrong_search_does_not_make_a_wrong_budget(setting_of, k):
    found = planning.Budget(k, Estimate(0.19, 0.19, 0.19), k + 1)
    proved = vouched(
        setting_of("-z^2/2", 1).enclosures(10**4), "truncated", 10**4, enclosed(Rational(1, 5)), found
    )
    assert proved.lower <= 2 <= proved.upper < 10 and proved.error.upper <= 0.2
