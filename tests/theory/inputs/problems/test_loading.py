import json
from dataclasses import replace

import numpy as np
import pytest
from sympy import Rational, Symbol, gamma, log, oo, sqrt

from theory.distributions import Categories, Density, MassFunction, j, z
from theory.errors import InputError
from theory.inputs.problems.kinds import L0Problem
from theory.inputs.problems.loading import load
from theory.inputs.problems.schema import json_schema

L0 = """\
name: double well
psi: -z^4 + a*z^2   # a comment
parameters: {a: 0.1}
c: 0.4
d: [1e20, 100,200, 1e6]
k: [010, d^(1/3)]
digits: 40
trials: 0
seed: 7
target_error: 1/5
"""
TEST = "problem: private-test\nalpha: 1\n"
FIT = "problem: private-fit\nalpha: 1\ndelta: 0.2\n"
GOOD = [
    L0.replace("100,200", "100"),
    "psi: -z^4",
    "coefficients: {4: -1, 2: b}\nparameters: {b: [0, 1/2]}",
    "density: exp(-a*z)\nsupport: [0, .inf]\nparameters: {a: positive}",
    TEST + "p0: [0.9, 0.1]\np1: [0.7, 0.3]\nepsilon: 0.05\nn: [100, 1000]\nrisk: 0.1",
    TEST + "p0: {family: normal}\np1: {family: normal, parameters: {loc: 1}}",
    FIT + "p0: {table: {red: 5, no: 3, 1.0: 2}}\nnorm: 2\nmethod: k-ary",
    FIT + "p0: {pmf: 3^j/j!, support: [0, inf]}",
    "psi: -z^4\nmu: 0.1\nd: 50",
    TEST + "p0: [0.9, 0.1]\np1: [0.7, 0.3]\nlevel: 0.01\npower: 0.9",
    FIT + "p0: {family: normal}\nedges: [-1, 0, 1/2]\nmethod: public-coins",
]


def test_one_line_is_a_whole_file(saved):
    problem = load(saved("psi: -z^4", "quartic.yaml"))
    assert replace(problem, given={}, file=None, lines={}) == L0Problem(
        name="quartic", density=Density(-(z**4))
    )
    assert "c" not in problem.given


def test_every_key_of_l0(saved):
    problem = load(saved(GOOD[0]))
    assert problem.density.psi == -(z**4) + z**2 / 10
    assert (problem.c, problem.target_error) == (Rational(2, 5), Rational(1, 5))
    assert problem.dimensions == (100, 10**6, 10**20)
    assert [budget.at(1000) for budget in problem.budgets] == [10, 10]
    assert (problem.name, problem.digits, problem.trials, problem.seed) == ("double well", 40, 0, 7)
    assert (problem.lines["psi"], problem.lines["k"]) == (2, 6)


@pytest.mark.parametrize("text", GOOD)
def test_given_is_plain_json_that_gives_the_same_problem(saved, text):
    problem = load(saved(text))
    again = load(json.loads(json.dumps(problem.given)))
    if hasattr(problem, "points"):
        problem = replace(problem, points=tuple((at, load(point.given)) for at, point in problem.points))
    assert again == replace(problem, file=None, lines={})


@pytest.mark.parametrize("text", GOOD)
def test_the_json_schema_takes_good_files_and_no_unknown_key(text):
    jsonschema = pytest.importorskip("jsonschema")
    from ruamel.yaml import YAML

    values = json.loads(json.dumps(YAML(typ="safe").load(text)))
    validator = jsonschema.Draft202012Validator(json_schema())
    assert validator.is_valid(values)
    assert not validator.is_valid(values | {"tirals": 3})


@pytest.mark.parametrize(
    "text", ["\ufeffpsi: -z^4\r\nd: [100,200]\r\n", '---\n"psi": >\n  -z^4\nd:\n- 100\n- 200\n...\n']
)
def test_files_as_editors_save_them(saved, text):
    problem = load(saved(text))
    assert (problem.density.psi, problem.dimensions) == (-(z**4), (100, 200))


def test_a_mapping_may_hold_python_numpy_and_sympy_values():
    problem = load({"psi": -(Symbol("x") ** 4), "c": 0.1, "d": np.array([10, 100]), "k": range(2)})
    assert (problem.density.psi, problem.c, problem.dimensions) == (-(z**4), Rational(1, 10), (10, 100))
    with pytest.raises(InputError, match="trials: A bool"):
        load({"psi": "-z^4", "trials": True})


def test_a_parameter_counts_only_in_the_density(saved, refusal):
    problem = load(saved("psi: -d*z^2\nparameters: {d: 2}\nk: sqrt(d)"))
    assert (problem.density.psi, problem.budgets[0].at(100)) == (-2 * z**2, 10)
    assert refusal("psi: -a*z^2\nparameters: {a: 2}\nc: a").line == 3


def test_symbolic_parameters_carry_their_assumptions():
    a, b = Symbol("a", positive=True), Symbol("b", real=True)
    problem = load({"psi": "-a*z^4 + b*z^2", "parameters": {"a": "positive", "b": "real"}})
    assert problem.density.psi == -a * z**4 + b * z**2


def test_mu_with_one_d_stands_for_c():
    assert load({"psi": "-z^4", "mu": 0.1, "d": 400}).c == 2
    sweep = load({"psi": "-a*z^4", "parameters": {"a": [1, 2]}, "mu": 3, "d": [2]})
    assert [point.c for _, point in sweep.points] == [3 * sqrt(2)] * 2


@pytest.mark.parametrize(
    ("keys", "level", "power"),
    [
        ("", None, None),
        ("level: 0.01", Rational(1, 100), Rational(4, 5)),
        ("power: 0.9", Rational(1, 20), Rational(9, 10)),
    ],
)
def test_level_and_power_of_a_private_test_come_together(saved, keys, level, power):
    problem = load(saved(f"{TEST}p0: [0.9, 0.1]\np1: [0.7, 0.3]\n{keys}"))
    assert (problem.level, problem.power) == (level, power)


@pytest.mark.parametrize("method", ["optimised-unary", "public-coins"])
def test_edges_and_method_of_a_private_fit(saved, method):
    problem = load(saved(f"{FIT}p0: {{family: normal}}\nedges: [-1, 0.1, sqrt(2)]\nmethod: {method}"))
    assert (problem.edges, problem.method) == ((-1, Rational(1, 10), sqrt(2)), method)


def test_a_sweep_has_every_combination():
    sweep = load({"name": "w", "psi": "-a*z^4 + b*z^2", "parameters": {"a": [1, 2], "b": [0, "1/2"]}, "c": 2})
    half = Rational(1, 2)
    assert [at for at, _ in sweep.points] == [{"a": a, "b": b} for a in (1, 2) for b in (0, half)]
    _, last = sweep.points[-1]
    assert (last.name, last.density.psi, last.c) == ("w (a = 2, b = 1/2)", -2 * z**4 + half * z**2, 2)


def test_the_distributions_of_private_problems(saved):
    def p0(text):
        return load(saved(f"{FIT}p0: {text}")).p0

    assert p0("[1/3, 2/3]") == Categories(("1", "2"), (Rational(1, 3), Rational(2, 3)))
    assert p0(f"[{1 / 3}, {1 / 3}, {1 / 3}]").probabilities == (Rational(1, 3),) * 3
    assert p0("{table: {yes: 1, null: 0, 010: 1}}").labels == ("yes", "null", "010")
    assert p0("{pmf: j^-2}") == MassFunction(j**-2, (1, oo))
    assert p0("{pmf: 1/factorial(j), support: [0, 9]}") == MassFunction(1 / gamma(j + 1), (0, 9))
    assert p0("{pmf: exp(-|j|), support: [-3, 3]}").weight.subs(j, -2) < 1
    assert p0("{density: sqrt(z), support: [0, sqrt(2)]}") == Density(log(z) / 2, (0, sqrt(2)))


def test_two_tables_are_put_on_the_same_labels(saved):
    problem = load(saved(TEST + "p0: {table: {a: 1, b: 3}}\np1: {table: {c: 1, a: 1}}"))
    assert problem.p0 == Categories(("a", "b", "c"), (Rational(1, 4), Rational(3, 4), 0))
    assert problem.p1 == Categories(("a", "b", "c"), (Rational(1, 2), 0, Rational(1, 2)))


def test_a_csv_table_is_found_beside_the_file_and_written_in(saved):
    saved("label;weight\nred;0,5\ngreen;1,5\n", "weights.csv")
    assert load(saved(FIT + "p0: {table: weights.csv}")).given["p0"] == {
        "table": {"red": "0.5", "green": "1.5"}
    }


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("", 1, "no keys"),
        ("c: 1", 1, "No distribution"),
        ("psi: -z^4\ndensity: 1", 2, "also given by psi"),
        ("psi: -z^4\ntrails: 3", 2, "Did you mean trials?"),
        ("psi: -z^4\nc: 1\nc: 2", 3, "repeated: it is also on line 2"),
        ("psi: -z^4\nalpha: 1", 2, "problem: private-test"),
        ("problem: private", 1, "private-fit"),
        ("c: 1\npsi: - z^4", 2, "Quote the formula, or drop the space"),
        ("psi:\n  - z^4", 1, "Quote the formula, or drop the space"),
        ("psi: |z|^2", 1, "quotes"),
        ("psi:-z^4", 1, "space"),
        ("psi = -z^4", 1, "key: value"),
        ("psi: -z^4\n\tc: 1", 2, "tab"),
        ("psi: -z^4\nd: [1, 2\nc: 3", 2, "not YAML"),
        ("psi: -z^4\n---\npsi: -z^2", 2, "second document"),
        ("psi: !!python/name:len z", 1, "tag"),
        (b"psi: -z^4\nname: caf\xe9", 2, "UTF-8"),
        ("psi: -z^4\nname: \x07", 2, "control character"),
        ("psi: -z^4\nd: [1,000]", 2, "the number 1000, and the separate numbers 1, 0"),
        ("psi: -z^4\nd: [1,500, 2,500]", 2, "the number 1500"),
        ("psi: -z^4\nd: 10,000", 2, "the number 10000"),
        ("psi: -z^4\nd: 10.000", 2, "10000 and the decimal 10"),
        ("psi: -z^4\nd: 10, 20", 2, "A list needs brackets"),
        ("%YAML 1.3\n---\npsi: -z^4", 1, "%YAML"),
        ('psi: -z^4\nname: "\\ud800"', 2, "escape"),
        ("psi: -z^2*(-1)^z", 1, "negative number"),
        ("psi: -z^4\nk: [0, min(d, 3)]", 2, "quotes"),
        ("psi: -a*z^4\nparameters: {a: 0,5}", 2, "with a point"),
        ("psi: -a*z^4\nparameters: {a:2}", 2, "space after the colon"),
        ("psi: -a*z^4\nparameters: {a: postive}", 2, "positive"),
        ("psi: -z^4/a\nparameters: {a: [1, 0]}", 1, "(at a = 0)"),
        ("psi: -a*z^4 + b*z\nparameters: {a: positive, b: [1, 2]}", 2, "symbolic"),
        ("psi: -z^4\nmu: 1", 2, "single d"),
        ("psi: -z^4\nd: [4, 9]\nmu: 1", 3, "single d"),
        ("psi: -z^4\nd: 4\nc: 1\nmu: 1", 4, "also given by c"),
        ("psi: -z^4\nd: 4\nmu: -1", 3, "above 0"),
        ("psi: -z^4\ncolumn: a", 2, "Only a problem with data"),
        ("data: [1, 2]\npsi: -z^4", 2, "fitted to data"),
        ("data: [1, 2]\nsupport: [0, 1]", 2, "fitted to data"),
        ("c: 1\ndata: nowhere.csv", 2, "no file"),
        ("data: {file: a.csv}", 1, "keys beside it"),
        ("c: 1\ndata: [1, 2]", 2, "Too few"),
        ("psi: -z^4\nc:", 2, "no value"),
        ("psi: -z^4\nc: 0", 2, "above 0"),
        ("psi: -z^4\nseed: [1, 2]", 2, "one number"),
        ("psi: -z^4\nd:\n  - 10\n  - 2.5", 4, "whole number"),
        ("psi: -z^4\nd: []", 2, "a list"),
        ("psi: -z^4\nk: -1", 2, "negative"),
        ("psi: -z^4\nseed: -1", 2, "at least 0"),
        ("psi: -z^4\nsupport: [1, 0]", 2, "order"),
        ("coefficients: [1, 0, -1]", 1, "a mapping"),
        ("coefficients: {2: -1, 02: 1}", 1, "repeated"),
        ("family: student", 1, "Did you mean student-t?"),
        ("family: student-t", 1, "needs its parameter df"),
        ("family: normal\nparameters: {scale: -1}", 2, "must be positive"),
        ("family: normal\nparameters: {sigma: 1}", 2, "loc, scale"),
        (TEST + "p0: [0.9, 0.1]", 1, "p1: The key is missing"),
        (TEST + "p0: [0.9, 0.2]\np1: [1, 0]", 3, "sum to 1.1, not 1"),
        (TEST + "p0: [1.1, -0.1]\np1: [1, 0]", 3, "'-0.1' is negative"),
        (TEST + "p0: [1, 0]\np1: [1, 0, 0]", 4, "2 probabilities and p1 3"),
        (TEST + "p0: [1, 0]\np1: {family: normal}", 4, "discrete and the other continuous"),
        (TEST + "p0: [1, 0]\np1: {table: {a: 1, b: 1}}", 4, "both as tables"),
        (TEST + "p0: {table: {a: 1, b: 1}}\np1: {table: {A: 1, b: 2}}", 4, "'a' and 'A' differ only by case"),
        (TEST + "p0: {table: {a: 1, b: 1}}\np1: {table: {'a ': 1, b: 2}}", 4, "case or spaces"),
        (TEST + "p0: [1, 0]\np1: [0, 1]\nepsilon: 1", 5, "below 1"),
        (FIT.replace("alpha: 1", "alpha: 0") + "p0: [1, 0]", 2, "alpha: '0' is out of range"),
        (FIT.replace("0.2", "2.5") + "p0: [1, 0]", 3, "at most 2"),
        (FIT + "p0: {red: 1, green: 2}", 4, "under table"),
        (FIT + "p0:\n  table:\n    red: 1\n    green: -2", 7, "p0.table.green"),
        (FIT + "p0: {table: {a: 0, b: 0}}", 4, "No weight"),
        (FIT + "p0: {table: nowhere.csv}", 4, "no file"),
        (FIT + "p0: {pmf: 1, support: [0.5, 3]}", 4, "integer"),
        (FIT + "p0: {pmf: j^-a, parameters: {a: [2, 3]}}", 4, "sweep"),
        (FIT + "p0: [1, 0]\nmethod: unry", 5, "Did you mean unary?"),
        (FIT + "p0: [1, 0]\nnorm: 3", 5, "1 or 2"),
        (FIT + "p0: [1, 0]\npower: 0.01", 5, "level"),
        (FIT + "p0: [1, 0]\nsmoothness: 1", 5, "Only a density"),
        (FIT + "p0: [1, 0]\nedges: [0, 1]", 5, "Only a density"),
        (FIT + "p0: {family: normal}\nedges: 1", 5, "two or more rising"),
        (FIT + "p0: {family: normal}\nedges: [1, 0]", 5, "two or more rising"),
        (FIT + "p0: {family: normal}\nedges: [0, 1, 1]", 5, "two or more rising"),
        (TEST + "p0: [1, 0]\np1: [0, 1]\nlevel: 0.1\nrisk: 0.1", 6, "given twice"),
        (TEST + "p0: [1, 0]\np1: [0, 1]\nlevel: 0.9", 5, "a coin would do"),
        (TEST + "p0: [1, 0]\np1: [0, 1]\npower: 1", 5, "below 1"),
    ],
)
def test_one_message_with_file_line_cause_and_remedy(refusal, text, line, words):
    error = refusal(text)
    assert error.file.endswith("problem.yaml")
    assert error.line == line
    assert words in str(error)
    assert error.remedy


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"absent\.yaml: The file cannot be read"):
        load(tmp_path / "absent.yaml")
