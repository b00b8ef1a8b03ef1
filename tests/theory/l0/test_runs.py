"""Whole l0 runs, read as a user would read report.json."""

import math

import mpmath
import pytest
import sympy
from scipy.special import ndtr

import theory
from numerics.estimates import Estimate
from theory.inputs.problems.loading import load
from theory.l0 import limit_rule
from theory.l0.ladder import TOP_TWO, power_budget
from theory.l0.study import Study

THEOREMS = ("theorem-1", "theorem-2", "theorem-3", "theorem-4", "window")


def test_a_polynomial_gets_every_verdict(l0_report):
    verdicts = {claim.id: claim.verdict for claim in l0_report.claims}
    proved = [*(f"assumption-{n}" for n in range(1, 5)), *(f"theorem-{n}" for n in range(1, 6))]
    assert verdicts == dict.fromkeys(proved, "proved") | dict.fromkeys(("window", "self-check"), "confirmed")
    assert l0_report.exit_status == 0


def test_its_constants_and_its_mean_are_reported(l0_report):
    # From an independent multiprecision quadrature.
    assert l0_report.quantity("fisher").value.startswith("7.8829832847622")
    assert l0_report.quantity("mean").value.startswith("0.70225398667155")
    assert {row.route for row in l0_report.quantities if row.id == "fisher"} == {"arb", "mpmath"}
    assert any("mean" in line for line in l0_report.summary.answers)


def test_every_value_lies_between_its_bounds(l0_report):
    rows = [row for row in l0_report.quantities if row.value is not None]
    with mpmath.workdps(60):
        assert all(mpmath.mpf(row.lower) <= mpmath.mpf(row.value) <= mpmath.mpf(row.upper) for row in rows)
    assert all(row.formula or row.reason for row in l0_report.quantities if row.value is None)


def test_the_lessons_refer_only_to_what_is_there(l0_report):
    claims, figures = {claim.id for claim in l0_report.claims}, {figure.id for figure in l0_report.figures}
    for lesson in l0_report.lessons:
        assert {used for step in lesson.steps for used in step.uses} <= claims
        assert {block.figure for block in lesson.evidence if block.kind == "figure"} <= figures


def test_the_normal_against_its_textbook_values():
    ids = "tv,kl,hellinger2,pinsker_budget,coupling_error,bayes_error,limit_error,critical_kappa,window_error"
    report = theory.verify(
        {"psi": "-z^2/2", "c": 2, "d": 100, "k": [15, "0.3*sqrt(d)"], "trials": 0}, only=ids
    )
    tv = 2 * ndtr(0.2) - 1
    binomial = sum(math.comb(100, i) * tv**i * (1 - tv) ** (100 - i) for i in range(16))
    expected = {
        "tv": tv,
        "kl": 0.08,
        "hellinger2": -math.expm1(-0.02),
        "pinsker_budget": 20,
        "bayes_error": ndtr(-2),
    }
    for id, value in expected.items():
        assert float(report.quantity(id, d=100).value) == pytest.approx(
            value, rel=1e-12 if id != "bayes_error" else 1e-4
        )
    assert float(report.quantity("coupling_error", d=100, k=15).value) == pytest.approx(
        binomial / 2, rel=1e-12
    )
    assert float(report.quantity("limit_error").value) == pytest.approx(ndtr(-2), rel=1e-13)
    assert float(report.quantity("critical_kappa").value) == pytest.approx(math.sqrt(2 / math.pi), rel=1e-13)
    assert ndtr(-2) < float(report.quantity("window_error", kappa="0.3").value) < 0.5


def test_derived_formulas_are_sympys_text():
    report = theory.verify({"psi": "-z^4 + 2*z^2"}, only="score,psi3,taylor_terms,kl_polynomial")
    z, mu, m2 = sympy.symbols("z mu m2")
    assert sympy.sympify(report.quantity("score").formula) == 4 * z**3 - 4 * z
    assert sympy.sympify(report.quantity("taylor_terms", order=3).formula) == 32 * mu**3 * z
    kl = sympy.sympify(report.quantity("kl_polynomial").formula)
    assert sympy.expand(kl - 2 * (12 * m2 - 4) * mu**2 - 16 * mu**4) == 0


def test_a_limit_next_to_zero_is_checked_at_a_telling_signal():
    claim = theory.verify({"psi": "-10^12*z^2/2", "trials": 0}, only="theorem-2").claim("theorem-2")
    assert claim.verdict == "proved" and float(claim.witness["c"]) == pytest.approx(1e-6)
    assert claim.witness["proved at c"] == "1" and float(claim.witness["d0"]) == 1e13


def test_a_budget_out_of_reach_gets_a_reason():
    report = theory.verify(
        {"psi": "-z^4", "d": 20, "k": [10, 30], "trials": 100}, only="truncated_error,clipped_error"
    )
    assert all(report.quantity("truncated_error", d=20, k=k).reason for k in (10, 30))
    assert float(report.quantity("clipped_error", d=20, k=10).value) == 0.5


@pytest.mark.parametrize(
    ("problem", "only"),
    [
        ({"psi": "-(z - 1e30)^4 + (z - 1e30)"}, "bayes_error"),
        ({"density": "exp(-z^2/2) + 1e-3*exp(-1e8*(z - 500)^2)", "digits": 15}, "tv,kl"),
    ],
    ids=["a mode beyond the floats", "a far spike narrower than the shift"],
)
def test_the_self_check_raises_no_false_alarm(problem, only):
    report = theory.verify(problem | {"d": 100, "k": 0, "trials": 200}, only=only)
    assert report.claim("self-check").verdict == "confirmed"


def test_a_scale_beyond_floating_point_blocks_no_proof():
    report = theory.verify({"psi": "-z^4/1e900"}, only=THEOREMS)
    assert [report.claim(id).verdict for id in THEOREMS] == ["proved"] * 4 + ["undecided"]
    assert report.exit_status == 3 and "floating point" in report.claim("window").reason


def test_when_an_assumption_fails_the_numbers_still_show():
    laplace = theory.verify({"family": "laplace", "trials": 0}, only="theorem-2").claim("theorem-2")
    assert laplace.verdict == "not-applicable" and "conclusion holds" in laplace.reason
    uniform = theory.verify({"family": "uniform", "d": 100, "trials": 0}, only="theorem-2,bayes_error")
    assert uniform.claim("theorem-2").verdict == "not-applicable"
    assert "conclusion holds" not in uniform.claim("theorem-2").reason
    # The label stays hidden only if every reading falls in the overlap, of mass 1 - 2 mu.
    bayes = uniform.quantity("bayes_error", d=100)
    assert float(bayes.lower) <= 0.8**100 / 2 <= float(bayes.upper)


@pytest.mark.parametrize("psi", ["-abs(z)^(1/4)", "piecewise(-z, z > 0, -inf)"])
def test_noise_with_no_finite_information_is_reported(psi):
    report = theory.verify({"psi": psi, "trials": 500}, only="theorem-2,fisher")
    assert report.claim("theorem-2").verdict == "not-applicable" and report.quantity("fisher").reason


@pytest.mark.parametrize(("family", "words"), [("laplace", "holds anyway"), ("uniform", "does not describe")])
def test_the_first_screen_says_what_becomes_of_the_limit(family, words):
    report = theory.verify({"family": family, "d": 1000, "k": 1, "trials": 0})
    assert report.exit_status == 1 and words in report.summary.answers[0]


def test_symbolic_parameters_leave_out_what_needs_numbers():
    report = theory.verify({"psi": "-a*z^4 + b*z^2", "parameters": {"a": "positive", "b": "real"}})
    assert not {claim.id for claim in report.claims} & set(THEOREMS)
    assert (
        report.claim("assumption-4").verdict == "proved" and report.claim("self-check").verdict == "confirmed"
    )
    assert "besselk" in report.quantity("fisher").formula
    assert any("left out" in line for line in report.summary.answers)


def test_a_sweep_compares_its_points():
    report = theory.verify({"psi": "-a*z^2/2", "parameters": {"a": [1, 4, 9]}}, only="fisher,assumption-1")
    assert [float(report.quantity("fisher", a=a).value) for a in (1, 4, 9)] == [1, 4, 9]
    assert len(report.points) == 3 and report.claim("assumption-1").verdict == "proved"
    assert [row[1] for row in report.sections[-1].blocks[0].rows] == ["1.00000", "4.00000", "9.00000"]


@pytest.mark.parametrize(
    ("before", "top", "outcome"),
    [(0.3, 0.2001, True), (0.21, 0.21, False), (0.3, 0.21, None), (0.2, None, None)],
)
def test_the_rule_tells_slow_from_wrong(before, top, outcome):
    values = [Estimate.probability(before, 1e-9), Estimate.probability(top or 0.2, 1e-9 if top else 0.1)]
    setting = Study(load({"psi": "-z^2/2"})).given
    assert limit_rule.reaches(dict(zip(TOP_TWO, values, strict=True)), 0.2, setting) is outcome


def test_ladder_budgets_round_down_exactly():
    assert power_budget(10**100, sympy.Rational(2, 5)) == 10**40
    assert power_budget(10**100 - 1, sympy.Rational(2, 5)) == 10**40 - 1


def test_a_step_whose_hypothesis_fails_never_passes():
    report = theory.verify({"psi": "-abs(z)", "d": 100, "trials": 0}, only="theorem-2,theorem-3")
    resting = [step for lesson in report.lessons for step in lesson.steps if step.uses]
    marked = [step for step in resting if step.title.endswith("(hypothesis fails)")]
    assert "T₂ carries the mean (hypothesis fails)" in [step.title for step in marked]
    assert all(step in marked for step in resting if {"assumption-1", "theorem-2"} & set(step.uses))
    assert not any(step.check.passed or step.specific for step in marked)


@pytest.mark.parametrize("psi", ["-z^2 - exp(-200)/abs(z-12)", "-z^2 - exp(-200)/abs(z-1)"])
def test_what_no_node_can_see_raises_no_alarm(psi):
    # Beside the pole lie an infinite KL and nearly all of I. At z = 1, so does much of E|score|.
    problem = {"psi": psi, "d": ["1e100"], "trials": 0, "digits": 10}
    report = theory.verify(problem, only=["kl", "self-check"])
    assert [(row.route, row.value) for row in report.quantities if row.id == "kl"] == [("arb", "inf")]
    assert report.exit_status == 0
