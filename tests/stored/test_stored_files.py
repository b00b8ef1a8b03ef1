"""What users stored with a release opens whole. The files of a released version never change."""

import json
from pathlib import Path

import pytest
from sympy import Rational, oo

from reports.formats import FORMATS, read_report, render
from reports.record import Report
from theory.distributions import z
from theory.inputs.problems.loading import load

VERSION_1 = Path(__file__).parent / "version_1"
RELEASE_0_2 = Path(__file__).parent / "release_0_2"
SCHEMA = Path(__file__).parents[2] / "docs" / "report.schema.json"


def holds(part, whole):
    if isinstance(part, dict):
        return all(key in whole and holds(value, whole[key]) for key, value in part.items())
    if isinstance(part, list):
        return len(part) == len(whole) and all(map(holds, part, whole))
    return part == whole


def test_a_stored_report_loses_nothing_and_renders():
    stored = (VERSION_1 / "report.json").read_bytes()
    files = render(read_report(stored), FORMATS)
    assert holds(json.loads(stored), json.loads(files["report.json"]))
    assert b"tilted wells" in files["report.html"] and b"<svg" in files["points/2/report.html"]


def test_the_fields_and_keys_that_release_0_2_added():
    stored = (RELEASE_0_2 / "report.json").read_bytes()
    report = read_report(stored)
    files = render(report, FORMATS)
    assert holds(json.loads(stored), json.loads(files["report.json"]))
    assert report.glossary and b"Exercises" in files["handout.html"]
    problem = load(RELEASE_0_2 / "l0.yaml")
    assert problem.c == 1 and load(report.input).density == problem.density


def test_a_stored_l0_problem():
    sweep = load(VERSION_1 / "l0.yaml")
    _, problem = sweep.points[1]
    assert problem.density.psi == -(z**4) + 2 * z**2 + z / 2 and problem.c == Rational(2, 5)
    assert [budget.at(problem.dimensions[1]) for budget in problem.budgets] == [10, 10**5, 2 * 10**9]
    assert (problem.digits, problem.trials, problem.seed, problem.target_error) == (
        20,
        500,
        7,
        Rational(1, 5),
    )
    assert (
        load(read_report((VERSION_1 / "report.json").read_bytes()).input).points[1][1].density
        == problem.density
    )


def test_stored_private_problems():
    test, fit = load(VERSION_1 / "private-test.yaml"), load(VERSION_1 / "private-fit.yaml")
    assert (test.p0.psi, test.p0.support, test.p1.psi.subs(z, 5)) == (-z, (0, oo), -2)
    assert (test.alpha, test.epsilon, test.n) == (Rational(1, 2), Rational(1, 20), (100, 1000))
    assert (fit.p0.labels, fit.p0.probabilities[0]) == (("red", "green", "blue"), Rational(1, 2))
    assert (fit.norm, fit.level, fit.power, fit.method) == (2, Rational(1, 100), Rational(9, 10), "unary")


def test_the_published_schema_is_that_of_the_record():
    published, current = json.loads(SCHEMA.read_bytes())["$defs"], Report.model_json_schema()["$defs"]
    assert {name: list(part["properties"]) for name, part in published.items() if "properties" in part} == {
        name: list(part["properties"]) for name, part in current.items() if "properties" in part
    }
    jsonschema = pytest.importorskip("jsonschema")
    jsonschema.validate(json.loads((VERSION_1 / "report.json").read_bytes()), json.loads(SCHEMA.read_bytes()))
