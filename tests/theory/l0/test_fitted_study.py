"""A report on samples: 2,000 draws of 0.02 + 0.35 t with 4 degrees of freedom, for which I = (5/7)/0.35^2."""

from pathlib import Path

import numpy as np
import pytest

import theory
from reports.formats import render
from theory.inputs.problems.loading import load
from theory.l0.exhibits import noise_fit
from theory.l0.fitted_study import FittedStudy

EXAMPLE = Path(__file__).parents[3] / "examples" / "from-samples.yaml"


@pytest.fixture(scope="module")
def problem():
    return load(EXAMPLE)


def test_the_stored_problem_has_the_formula_and_gives_the_same_numbers(problem):
    report = theory.verify(problem, only="fisher,fisher_interval,model_fisher,model_p_value,model_bic")
    interval = report.quantity("fisher_interval")
    assert 5 < float(interval.lower) < 5 / 7 / 0.35**2 < float(interval.upper) < 6.7
    assert "data" not in report.input and report.input["psi"] in report.summary.read_as
    assert theory.verify(report.input, only="fisher").quantity("fisher") == report.quantity("fisher")
    assert report.quantity("model_p_value", model="normal").upper == "1e-6"
    assert len(render(report, ["json"])["report.json"]) < 20_000
    assert problem.tables == (EXAMPLE.with_name("residuals.csv"),)


def test_the_models_are_compared(problem):
    study = FittedStudy(problem)
    assert study.budgets["normal", "truncated"] < study.budgets["student-t", "truncated"]
    exhibit = noise_fit.exhibit(study)
    table = next(block for block in exhibit.sections[0].blocks if block.kind == "table")
    assert table.rows[0][0] == "**student-t**" and table.rows[-1][0] == "normal (implausible)"
    bars, fitted, _ = exhibit.figures[0].frames[0].layers
    assert np.trapezoid(bars.y, bars.x) == pytest.approx(1, abs=0.02)
    assert np.interp(bars.x, fitted.x, fitted.y) == pytest.approx(bars.y, abs=0.1)
    assert f"psi: {problem.given['psi']}" in noise_fit.summary(study, []).answers


def test_a_misfit_opens_the_summary():
    samples = np.append(np.random.default_rng(0).normal(size=60_000), 50)
    study = FittedStudy(load({"data": samples, "d": 100, "k": 0}))
    assert noise_fit.summary(study, []).sentence.startswith("No model fits")
    assert "does not fit" in noise_fit.read_as(study)


def test_a_misfit_sets_the_exit_status(problem):
    def verdict(source):
        report = theory.verify(source, only="fit")
        return report.claim("fit").verdict, report.exit_status

    random = np.random.default_rng(0)
    humps = random.normal(random.choice([-4, 0, 1.5, 6], 4000), 0.3)
    assert verdict(problem) == ("confirmed", 0)
    assert verdict({"data": humps}) == ("contradicted", 1)
    assert verdict({"data": np.sort(humps)}) == ("undecided", 3)
    # One of 2,000 normal draws is beyond 5 once in 1,700 times, which is p = 0.005 after all corrections.
    assert verdict({"data": np.append(random.normal(size=2000), 5)}) == ("undecided", 3)
