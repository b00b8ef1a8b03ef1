import math
from pathlib import Path

import pytest
from sympy import Rational

from numerics.private import channels
from numerics.private.fit import planning, procedures
from numerics.private.response import RandomisedResponse
from reports.formats import render
from theory.errors import InputError
from theory.inputs.problems.loading import load
from theory.private.fit import study
from theory.private.fit.claims import rates
from theory.private.fit.exhibits.summary import summary
from theory.private.fit.plans import plan
from theory.private.rates.derivation import Rate
from theory.running.verification import verify

EXAMPLES = Path(__file__).parents[4] / "examples"
BASE = {"problem": "private-fit", "p0": [0.5, 0.3, 0.2], "alpha": 1, "delta": 0.1, "trials": 4000}


def run(only=(), **keys):
    return verify(BASE | keys, only=only, jobs=1)


def verdicts(report):
    return {claim.id: claim.verdict for claim in report.claims}


def text_of(report, section):
    return next(part for part in report.sections if part.id == section).model_dump_json()


@pytest.fixture(scope="module")
def whole():
    labels = {"</script><b>": 50, "50%_&$x": 30, "=1+1": 19, "rare": 0.6, "rarer": 0.3, "rarest": 0.1}
    return run(p0={"table": labels}, delta=0.2, n=[1, 3000])


def test_a_whole_run_has_every_claim_and_quantity(whole):
    others = ["level", "power", "rate-noninteractive", "rate-interactive", "self-check"]
    assert verdicts(whole) == {"privacy": "proved"} | dict.fromkeys(others, "confirmed")
    assert {row.id for row in whole.quantities} == {"users", "rate_exponent", "effective_support"}
    users = {method: int(whole.quantity("users", method=method).value) for method in procedures.METHODS}
    assert f"{min(users.values())} users" in whole.summary.sentence
    assert users["unary"] < users["laplace"] and users["interactive-unary"] < users["interactive-laplace"]


def test_the_report_says_what_it_does_not_show(whole):
    assert "exact arithmetic only" in whole.claim("privacy").reason
    assert "is no proof" in whole.claim("power").reason
    assert "optimality is not checked" in whole.claim("rate-interactive").reason
    assert any("can hide outside" in answer for answer in whole.summary.answers)
    assert b"</script><b>" not in render(whole, ["html"])["report.html"]


def test_the_report_shows_the_least_favourable_alternative():
    report = run(p0={"table": {"a": 96, "b": 2, "c": 2}}, delta=0.06, method="k-ary", trials=0)
    table = next(part for part in report.sections if part.id == "cells").blocks[2]
    assert [row[0] for row in table.rows] == ["a", "b", "c"]
    assert sum(abs(float(p) - float(p0)) for _, p0, p, _ in table.rows) == pytest.approx(0.06, abs=2e-4)
    assert "every distribution at distance 0.06 or more" in report.summary.answers[-1]


def test_a_plan_for_a_density_names_the_changes_that_it_covers():
    report = run(p0={"psi": "-z^2/2"}, delta=0.3, lipschitz=2, method="unary", trials=0)
    assert "smoothness 1 and lipschitz 2. A rougher change can hide" in report.summary.answers[-1]


def test_simulation_shows_the_gap_in_d(whole):
    assert float(whole.claim("rate-noninteractive").witness["power of d"]) == pytest.approx(0.73, abs=0.03)
    assert float(whole.claim("rate-interactive").witness["power of d"]) == pytest.approx(0.5, abs=0.03)


def test_the_corrections_are_computed(whole):
    corrections = text_of(whole, "corrections")
    for value in (0.5 + math.log((math.e + 1) / 2), math.sqrt(2)):
        assert f"{value:.5f}" in corrections
    table = next(part for part in whole.sections if part.id == "corrections").blocks[-1]
    slides, coins = (float(entry.split()[0]) for entry in table.rows[-1][2:])
    assert slides < 0.2 and coins > 0.75


@pytest.mark.parametrize("name", ["colours", "uniform-100", "zipf", "cauchy-fit"])
def test_the_examples_have_plans(name):
    assert plan(load(EXAMPLES / f"{name}.yaml"), "unary").users > 1000


@pytest.mark.parametrize(
    "keys",
    [
        {"p0": {"density": "exp(-z)", "support": [0, "inf"]}, "delta": 0.4, "method": "interactive-unary"},
        {"p0": {"psi": "-(z - 1000)^2/2"}, "norm": 2, "method": "unary"},
        {"p0": [1, 0], "alpha": 1000, "norm": 2, "method": "k-ary"},
        {"p0": [0.5, 0.5], "delta": 1, "method": "laplace"},
    ],
    ids=["half line", "density in L2", "no noise", "largest delta"],
)
def test_claims_hold_at_the_edges(keys):
    report = run("privacy,level,power,users", **keys)
    assert report.exit_status == 0 and report.claim("self-check").verdict == "confirmed"
    assert [row.at for row in report.quantities] == [{"method": keys["method"]}]


def test_the_lipschitz_constant_in_use_is_echoed():
    flat = {"density": 1, "support": [0, 2]}
    assert "lipschitz 0.484 (twice p0's own)" in run("privacy", p0={"psi": "-z^2/2"}).summary.read_as
    assert "lipschitz 0.5 (from p0's width" in run("privacy", p0=flat).summary.read_as
    rough, smooth = (plan(load(BASE | {"p0": flat, "lipschitz": value}), "unary") for value in (20, 2))
    assert rough.cells.size > 5 * smooth.cells.size


def test_symbolic_parameters_leave_only_the_rates():
    report = run(p0={"pmf": "j^(-1 - b)", "parameters": {"b": "positive"}}, trials=0)
    assert set(verdicts(report)) == {"rate-noninteractive", "rate-interactive", "self-check"}
    assert report.claim("rate-interactive").witness["exponent"] == "b/(2*b + 1)"
    assert "only the rates" in report.summary.sentence and report.exit_status == 0


@pytest.mark.parametrize("trials", [0, 3])
def test_too_few_trials_confirm_nothing_and_change_no_plan(trials):
    report = run("level,power,users", trials=trials, seed=5, method="unary")
    assert report.claim("level").verdict == report.claim("power").verdict == "undecided"
    assert report.quantities == run("users", method="unary").quantities


def test_a_tail_too_heavy_to_plan_for_is_undecided():
    report = run("privacy,power,users", p0={"pmf": "j^(-1.1)"})
    assert report.claim("privacy").verdict == "proved" and report.claim("power").verdict == "undecided"
    assert all(row.value is None and "larger delta" in row.reason for row in report.quantities)
    assert report.claim("power").reason.endswith(
        ". A change of size 0.1 can hide from 16,384 cells; try a larger delta."
    )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"delta": 1.7}, "at most 1.6"),
        ({"delta": 1, "norm": 2}, "at most 0.989949"),
        ({"alpha": "1e-9"}, "outside the limits"),
    ],
)
def test_impossible_problems_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        run(**keys)


def test_the_number_of_cores_changes_nothing():
    one, two = (verify(BASE | {"method": "k-ary", "delta": 0.5}, only="power", jobs=jobs) for jobs in (1, 2))
    assert one == two


@pytest.mark.parametrize(
    ("method", "channel", "faulty"),
    [
        ("laplace", channels.Laplace, lambda alpha: channels.Laplace(1 / alpha)),
        ("unary", channels.Unary, lambda alpha: channels.Unary(*[RandomisedResponse.at_level(alpha)] * 2)),
        ("k-ary", channels.KAry, lambda alpha, cells: channels.KAry(1 / (1 + math.exp(alpha)), cells)),
    ],
)
def test_too_little_noise_refutes_privacy(monkeypatch, method, channel, faulty):
    monkeypatch.setattr(channel, "at_level", faulty)
    claim = run("privacy", method=method).claim("privacy")
    assert claim.verdict == "refuted" and float(claim.witness[method]) > 1.9


def test_half_the_noise_in_the_fast_simulator_is_caught(monkeypatch):
    draw = channels.Laplace.draw_totals
    monkeypatch.setattr(
        channels.Laplace, "draw_totals", lambda self, *rest: draw(type(self)(self.scale / 2), *rest)
    )
    assert verdicts(run("level", method="laplace")) == {"level": "contradicted", "self-check": "contradicted"}


def test_too_few_planned_users_contradict_the_power(monkeypatch):
    monkeypatch.setattr(planning, "MARGIN", 0.75)
    report = run("power", method="unary")
    assert report.claim("power").verdict == "contradicted"
    first_screen = summary(study.Study(load(BASE | {"method": "unary", "trials": 0})), report.claims)
    assert first_screen.sentence == "Trust no plan in this report: it fails power."


def test_a_one_round_test_does_not_pass_for_interactive(monkeypatch):
    monkeypatch.setitem(study.LADDER_METHODS, "interactive", "laplace")
    assert run("rate-interactive").claim("rate-interactive").verdict == "contradicted"


def test_the_statistics_are_defined_before_the_lessons_use_them(whole):
    assert all(name in text_of(whole, "tests") for name in ("S_B =", "D_B =", "T_B"))
    assert "Berrett" in text_of(whole, "problem")


def test_a_symbolic_rate_states_the_condition_that_it_needs():
    report = run(p0={"pmf": "j^(-b)", "parameters": {"b": "positive"}}, trials=0)
    assert "needs b - 1 > 0" in report.claim("rate-interactive").reason
    assert "needs b - 1 > 0" in report.summary.answers[0]
    assert "derivation alone" in report.lessons[0].evidence[0].text


@pytest.mark.parametrize(("level", "verdict"), [("1e-3", "confirmed"), ("1e-7", "undecided")])
def test_a_level_is_confirmed_only_by_trials_that_can_see_it(level, verdict):
    assert run("level", method="interactive-unary", level=level).claim("level").verdict == verdict


def test_a_fault_in_the_simulator_is_caught_at_a_small_level_too(monkeypatch):
    draw = channels.Laplace.draw_totals
    monkeypatch.setattr(
        channels.Laplace, "draw_totals", lambda self, *rest: draw(type(self)(self.scale * 0.9), *rest)
    )
    assert run("level", method="laplace", level="1e-3").claim("level").verdict == "contradicted"


def test_a_small_exponent_is_not_confirmed_by_half_of_it():
    heavy = study.Study(load(BASE))
    passed, _ = rates._compare(heavy, "interactive", Rate(Rational(1, 20)), [1e6, 1e8, 1e10], 0.025)
    assert not passed


def test_a_ladder_that_ends_before_the_limit_says_so(whole):
    early = run("rate-interactive", p0={"pmf": "j^(-2)", "support": [1, 5000]}).claim("rate-interactive")
    assert early.verdict == "confirmed" and "not yet the limit" in early.reason
    assert "not yet the limit" not in whole.claim("rate-interactive").reason
