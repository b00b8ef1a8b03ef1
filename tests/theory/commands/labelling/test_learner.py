import csv
import io
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest
from typer.testing import CliRunner

import theory
from numerics.l0.fitted.training import train
from theory.classify import app

SIGNS = np.repeat([-1, 1], [36, 24])
X = (np.random.default_rng(0).normal(size=(60, 5)) + np.outer(SIGNS, [1, 1.5, 2, 1, 0])).round(2)
X[:, 4], X[::11, 1] = X[:, 4] + SIGNS > 0, np.nan
FEATURES = {
    name: ["" if np.isnan(v) else v for v in column] for name, column in zip("abcde", X.T, strict=True)
}
LABELS = np.where(SIGNS > 0, "yes", "no")
TABLE = {**FEATURES, "y": LABELS}
EXPECTED = train(X, SIGNS, 1).decide(X)


def as_csv(columns, header=True):
    text = io.StringIO()
    csv.writer(text).writerows([*[columns] * header, *zip(*columns.values(), strict=True)])
    return text.getvalue()


@pytest.fixture
def classify(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(training=TABLE, readings=FEATURES, options="--label-column y", model="train.csv"):
        for name, table in (model, training), ("readings.csv", readings):
            Path(name).write_text(table if isinstance(table, str) else as_csv(table), "utf-8", newline="")
        arguments = [model, "readings.csv", "--k", "1", *options.split()]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    return run


def column(result, name):
    assert result.exit_code == 0, result.stderr
    return [row[name] for row in csv.DictReader(io.StringIO(result.stdout))]


def assert_as_expected(result):
    assert list(map(float, column(result, "statistic"))) == pytest.approx(EXPECTED.statistic, rel=1e-11)
    assert list(map(int, column(result, "radius"))) == EXPECTED.radius.tolist()


def figures(result, lead):
    (line,) = (line for line in result.stderr.splitlines() if line.startswith(lead))
    return [tuple(map(float, found)) for found in re.findall(r"([\d.]+) \[([\d.]+), ([\d.]+)\]", line)]


def test_the_labels_and_radii_are_the_estimators(classify):
    pytest.importorskip("sklearn")
    model, result = theory.RobustClassifier(1).fit(X, LABELS), classify()
    assert column(result, "label") == model.predict(X).tolist()
    assert list(map(int, column(result, "radius"))) == model.radius(X).tolist()
    assert len(set(model.radius(X))) > 1 and "Measured" not in result.stderr


def test_columns_are_matched_by_name_and_the_others_copied(classify):
    readings = {"site": ["=1+1"] * 60, **{name.upper(): FEATURES[name] for name in "ecabd"}, "extra": X[:, 0]}
    result = classify(readings=readings)
    assert_as_expected(result)
    assert column(result, "site") == ["'=1+1"] * 60


def test_without_names_columns_are_matched_by_position(classify):
    assert_as_expected(classify(readings=as_csv(FEATURES, header=False)))
    numbered = as_csv({"y": SIGNS, **FEATURES}, header=False)
    result = classify(numbered, numbered, "--label-column 1")
    assert_as_expected(result)
    assert "by position" in result.stderr and "Measured" in result.stderr


def test_a_frame_as_pandas_saves_it(classify):
    """It has an index with no name, numbers for names, and truth values."""
    table = {"": range(60), **dict(enumerate(FEATURES.values())), 4: X[:, 4] > 0}
    result = classify({**table, "y": SIGNS > 0}, table)
    assert_as_expected(result)
    assert set(column(result, "label")) == {"False", "True"}


@pytest.mark.parametrize("name", ["Unnamed: 0", "index", "ID", "patient_id", "SampleId"])
def test_a_column_named_as_an_id_is_no_feature(classify, name):
    result = classify({name: range(60), **TABLE}, options="--label-column y --id-column none")
    assert_as_expected(result)
    assert f"not used as features: '{name}'" in result.stderr


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("t", np.arange(60) / 7),
        ("run", np.arange(60) % 36),
        ("serial", 1000 + np.random.default_rng(0).permutation(60)),
        ("target", SIGNS),
        ("site", [f"site {number}" for number in range(60)]),
    ],
)
def test_a_column_that_acts_as_an_id_is_asked_about(classify, name, values):
    asked = classify({name: values, **TABLE})
    assert asked.exit_code == 2 and f"--id-column '{name}'" in asked.stderr
    assert_as_expected(classify({name: values, **TABLE}, options=f"--label-column y --id-column {name}"))


@pytest.mark.parametrize(
    ("no", "yes", "written"),
    [
        ("9", "10", "10"),
        ("none", "röt, ja", "röt, ja"),
        ("-", "=cmd\x1b", "'=cmd\\x1b"),
        ("0.5", "1.5", "1.5"),
    ],
)
def test_labels_stay_the_users_text(classify, no, yes, written):
    result = classify({**FEATURES, "y": np.where(SIGNS > 0, yes, no)})
    assert [label == written for label in column(result, "label")] == (EXPECTED.label > 0).tolist()
    assert "\x1b" not in result.stderr


def test_rows_without_a_label_are_left_out(classify):
    typed = [*LABELS[:-3], "Yes ", "YES", "yes", "", "NA"]
    result = classify({**{name: [*values, 9, -9] for name, values in FEATURES.items()}, "y": typed})
    assert_as_expected(result)
    assert "want of a label: 2 rows" in result.stderr


def test_a_feature_with_no_number_is_named(classify):
    table = {**TABLE, "colour": ["red", "blue"] * 30}
    assert "never a number: 'colour'" in classify(table, table, "--label-column y --id-column none").stderr


def test_training_readings_that_are_no_number_are_counted(classify):
    result = classify({**TABLE, "c": [*FEATURES["c"][:50], *["<0.5"] * 10]})
    assert "skipped: 16. The most are in 'c': 10." in result.stderr


def test_the_accuracy_is_measured_on_the_rows_with_a_label(classify):
    result = classify(readings={"y": ["", "?", *LABELS[2:]], **FEATURES})
    right = (EXPECTED.label == SIGNS)[2:]
    for shown, hits in zip(
        figures(result, "Measured"), (right, right & (EXPECTED.radius[2:] >= 1)), strict=True
    ):
        interval = binomtest(int(hits.sum()), 58).proportion_ci(0.99)
        assert shown == pytest.approx((hits.mean(), *interval), abs=0.01)


def test_the_error_of_features_that_say_nothing_is_not_understated(classify):
    noise = {f"s{i}": values for i, values in enumerate(np.random.default_rng(1).normal(size=(30, 60)))}
    fitted, constant = figures(classify({**noise, "y": LABELS}, noise), "Error")
    assert fitted[0] >= constant[0] == 0.4


@pytest.mark.parametrize("negative", ["-1", "0", "FALSE"])
def test_the_accuracy_is_measured_with_a_problem_file_too(classify, negative):
    """The median of three is right in three rows, and withstands a change in the two that are unanimous."""
    readings = f"a,y,b,c\n2.1,+1,1.7,2.4\n-1.8,{negative},-2.5,-2.2\n1.6,1.0,-0.2,2.3\n-2.2,1,-1.4,-2.6\n"
    options = "--label-column y --mu 2 --method truncated --id-column 2"
    result = classify("psi: -z^2/2", readings, options, "noise.yaml")
    assert [figure[0] for figure in figures(result, "Measured")] == [0.75, 0.5]
    refused = classify("psi: -z^2/2", readings.replace("+1", "2"), options, "noise.yaml")
    assert refused.exit_code == 2 and "holds '2'" in refused.stderr


@pytest.mark.parametrize(
    ("training", "readings", "options", "message"),
    [
        (TABLE, FEATURES, "", "--label-column"),
        (TABLE, FEATURES, "--label-column yy", "No column is called 'yy'"),
        (FEATURES, FEATURES, "--label-column a", "Two labels are needed"),
        (TABLE, FEATURES, "--label-column y --mu 1", "for a problem file"),
        (TABLE, FEATURES, "--label-column y --id-column z", "No column is called 'z'"),
        (TABLE, FEATURES, "--label-column y --out train.csv", "is an input"),
        (TABLE, FEATURES, "--label-column y --out readings.csv", "is an input"),
        ({**FEATURES, "y": ["no"] * 60}, FEATURES, "--label-column y", "has 1: 'no'"),
        (as_csv(TABLE).replace("a,b", "a,a"), FEATURES, "--label-column y", "Two columns"),
        (TABLE, {name: FEATURES[name] for name in "abde"}, "--label-column y", "No column is called 'c'"),
        (TABLE, "0.5,-1.5,0.25\n", "--label-column y", "has 3 columns"),
        (TABLE, {**FEATURES, "y": SIGNS}, "--label-column y", "holds '-1'"),
    ],
)
def test_bad_input_gets_one_message(classify, training, readings, options, message):
    result = classify(training, readings, options)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
