from pathlib import Path

import mpmath
import pytest
from sympy import Rational

from numerics.private.response import RandomisedResponse
from theory.private.simple import best_bit, bounds, pairs
from theory.private.simple.exhibits.corrections import cutoff_at
from theory.private.simple.scheffe import Scheffe
from theory.private.simple.study import REGIMES
from theory.running.verification import verify

EXAMPLES = Path(__file__).parents[4] / "examples"
SURVEY = {"problem": "private-test", "p0": [0.9, 0.1], "p1": [0.7, 0.3], "alpha": 1, "trials": 2000}


def verdicts(report):
    return [claim.verdict for claim in report.claims]


def by_regime(report, id):
    return [report.quantity(id, regime=regime).value for regime in REGIMES]


def test_the_survey_example():
    report = verify(EXAMPLES / "yes-no-survey.yaml")
    assert verdicts(report) == ["proved", "proved", "proved", "confirmed"]
    assert by_regime(report, "sample_size") == ["40", "91", "291", "600"]
    assert by_regime(report, "sample_size_lower") == ["25", "49", "105", "214"]
    assert [(n.label, n.value) for n in report.summary.numbers] == [
        ("Least n, no constraint", "40"),
        ("Least n, outliers only", "91"),
        ("Least n, privacy only", "291"),
        ("Least n, privacy and outliers", "600"),
    ]
    assert report.quantity("cutoff", regime="both").value == "220"
    assert report.quantity("likelihood_sample_size").value == "69"
    assert report.quantity("breakdown").formula == "1/6"
    for route in ("counts", "direct"):
        simulated = report.quantity("risk", n=1000, route=route)
        assert float(simulated.lower) < 0.03379748212496669 < float(simulated.upper)
    corrections = " ".join(block.text for block in report.sections[-1].blocks)
    for figure in ("1.000", "0.00233", "3.47e-11", "0.9999999", "0.800", "0.00499", "0.000381"):
        assert figure in corrections


def test_a_normal_shift_keeps_its_digits_at_a_tie():
    densities = {"p0": {"psi": "-z^2/2"}, "p1": {"psi": "-(z-1)^2/2"}, "n": 100}
    report = verify(SURVEY | densities)
    assert verdicts(report) == ["proved", "proved", "proved", "confirmed"]
    with mpmath.workdps(50):
        q0 = 1 / (1 + mpmath.e) + mpmath.tanh(0.5) * mpmath.ncdf(-0.5)
        risk = sum(mpmath.betainc(k, 101 - k, 0, q0, regularized=True) for k in (50, 51))
        assert abs(mpmath.mpf(report.quantity("risk", n=100).value) / risk - 1) < 1e-28


def test_an_unbounded_density_is_enclosed_though_it_cannot_be_drawn():
    densities = {"p0": {"density": "z^(-1/2)", "support": [0, 1]}, "p1": {"family": "uniform"}}
    report = verify(SURVEY | densities, only="upper-bound,tv")
    assert report.claim("upper-bound").verdict == "proved"
    assert float(report.quantity("tv").value) == 0.25


@pytest.mark.parametrize("change", [{"epsilon": 0.2}, {"epsilon": "1/6"}, {"p1": [0.9, 0.1]}])
def test_no_n_is_enough_past_the_breakdown_point(change):
    report = verify(SURVEY | change | {"n": 500})
    assert report.summary.sentence.startswith("No n is enough")
    assert report.quantity("sample_size", regime="both").value is None
    assert (
        float(report.quantity("best_risk", n=500).value)
        == float(report.quantity("risk_lower", n=500).value)
        == 1
    )
    simulated = report.quantity("risk", n=500, route="counts")
    assert float(simulated.lower) < 1 < float(simulated.upper)
    assert report.exit_status == 0


def test_the_bounds_are_proved_for_a_gap_that_cannot_be_told_from_zero():
    # TV is 1/4, so this epsilon is the breakdown point, but the densities give only an enclosure of it.
    densities = {"p0": {"family": "uniform"}, "p1": {"density": "2*z", "support": [0, 1]}}
    report = verify(SURVEY | densities | {"epsilon": 0.2, "trials": 0}, only="upper-bound,lower-bound")
    assert verdicts(report)[:2] == ["proved", "proved"]
    # As the gap closes the constant tends to (e - 1) tanh(1/2) (1 - epsilon)^2/2 = 0.25410.
    assert "0.2541 can replace 16" in report.claim("lower-bound").reason


def test_the_likelihood_ratio_can_need_a_hundred_times_fewer():
    report = verify(
        SURVEY | {"p0": [0.5, 0.499, 0.001, 0], "p1": [0.499, 0.5, 0, 0.001], "trials": 0},
        only="sample_size,likelihood_sample_size",
    )
    likelihood = int(report.quantity("likelihood_sample_size").value)
    assert int(report.quantity("sample_size", regime="classical").value) > 100 * likelihood


def test_outside_their_range_the_bounds_do_not_apply():
    report = verify(SURVEY | {"p0": [1, 0], "p1": [0.9999, 0.0001], "alpha": 12, "n": 200_000})
    assert verdicts(report) == ["proved", "not-applicable", "not-applicable", "confirmed"]
    assert "Here it is false" in report.claim("lower-bound").reason


@pytest.mark.parametrize(
    "change",
    [
        {"p0": [1, 0], "p1": [0, 1], "alpha": "1e500"},
        {"alpha": "1e-200"},
        {"p0": [0.5, 0.5], "p1": [0.499999, 0.500001]},
        {"n": "1e100", "trials": 0},
    ],
)
def test_extreme_problems_pass_their_own_checks(change):
    report = verify(SURVEY | change)
    assert report.exit_status == 0
    assert report.claim("self-check").verdict == "confirmed"
    assert any(row.basis == "simulated" for row in report.quantities) == ("trials" not in change)


def test_the_same_seed_gives_the_same_report_on_any_cores():
    problem = SURVEY | {"n": 300}
    assert verify(problem, only="risk", jobs=1) == verify(problem, only="risk", jobs=2)


@pytest.mark.parametrize(
    ("epsilon", "threshold"),
    [(0, "4/5"), (0.05, "1/5"), (0.01, "1/5")],
    ids=["printed", "unshifted", "nearly right"],
)
def test_a_planted_threshold_refutes_the_upper_bound(monkeypatch, epsilon, threshold):
    monkeypatch.setattr(Scheffe, "midpoint", lambda test, n: (cutoff_at(test, n, Rational(threshold)),) * 2)
    report = verify(SURVEY | {"epsilon": epsilon}, only="upper-bound")
    assert report.claim("upper-bound").verdict == "refuted"
    hoeffding = next(step for step in report.lessons[0].steps if "concentrate" in step.title)
    assert hoeffding.check.passed == (epsilon == 0.01)


def test_half_the_noise_refutes_privacy_and_contradicts_the_exact_risk(monkeypatch):
    honest = RandomisedResponse.at_level
    monkeypatch.setattr(
        RandomisedResponse, "at_level", lambda alpha: RandomisedResponse(honest(alpha).flip / 2)
    )
    report = verify(SURVEY, only="privacy,risk")
    assert verdicts(report) == ["refuted", "contradicted"]


def test_a_mechanism_that_forgets_to_flip_is_caught(monkeypatch):
    monkeypatch.setattr(RandomisedResponse, "respond", lambda channel, rng, bits: bits)
    assert verify(SURVEY, only="risk").claim("self-check").verdict == "contradicted"


def test_the_summary_leads_with_the_best_bit():
    report = verify(EXAMPLES / "rare-answer.yaml")
    assert report.claim("self-check").verdict == "confirmed"
    assert "a power of 0.8 at level 0.05 at n = 994" in report.summary.sentence
    assert "if the answer is “always”. Reject p0 if more than 58 of the 994" in report.summary.answers[0]
    # Without flips a single 1 rejects, and 0.98^80 is the first power below 0.2. The rest are from a scan.
    assert by_regime(report, "best_sample_size") == ["80", "80", "994", "994"]
    assert by_regime(report, "best_cutoff") == ["0", "0", "58", "58"]
    assert by_regime(report, "sample_size") == ["3886", "3886", "4718", "4718"]
    assert float(report.quantity("best_power", regime="classical").value) == pytest.approx(1 - 0.98**80)


@pytest.mark.parametrize(
    ("owner", "name", "factor"),
    [(bounds, "users_needed", 3), (best_bit, "cutoff_for", 2), (pairs, "_weigh", None)],
    ids=["too high a lower bound", "a wrong cutoff", "the masses of another set"],
)
def test_a_fault_in_the_best_bit_is_caught(monkeypatch, owner, name, factor):
    problem, honest = SURVEY | {"p0": [0, 0.5, 0.5], "p1": [0.2, 0.3, 0.5]}, getattr(owner, name)
    if factor:
        monkeypatch.setattr(owner, name, lambda *given: factor * honest(*given))
    else:
        monkeypatch.setattr(owner, name, lambda cells, bits: honest(cells, [True, False, True]))
    assert verify(problem, only="best_sample_size").claim("self-check").verdict == "contradicted"


def test_draws_far_from_the_origin_keep_their_bits():
    far = {"p0": {"psi": "-(z - 1e20)^2/2"}, "p1": {"psi": "-(z - 1e20 - 1)^2/2"}}
    assert verify(SURVEY | far, only="best_sample_size").claim("self-check").verdict == "confirmed"
