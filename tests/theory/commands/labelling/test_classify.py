import csv
import io
import math
import re
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from scipy.special import ndtr
from typer.testing import CliRunner

from numerics.l0.rules import Rule
from tests.numerics.formula_noise import noise_of
from theory.classify import app
from theory.commands.labelling.choice import Setting
from theory.commands.labelling.labels_file import write_labels
from theory.commands.labelling.screening import Screening
from theory.inputs.tables.observations import read_readings

EXAMPLES = Path(__file__).parents[4] / "examples"
NORMAL = "psi: -z^2/2\n"
ROWS = "1.5,0.5,2.25,-0.25,1\n-1,-2.5,0.5,-0.75,-3\n"


@pytest.fixture
def classify(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(options, readings=ROWS, family=NORMAL, name="readings.csv", piped=None):
        Path("family.yaml").write_text(family)
        if readings is not None:
            Path(name).write_bytes(readings.encode())
        return CliRunner().invoke(app, ["family.yaml", name, *options.split()], piped, catch_exceptions=False)

    return run


def column(result, name, kind=float, status=0):
    assert result.exit_code == status, result.stderr
    return [kind(row[name]) for row in csv.DictReader(io.StringIO(result.stdout))]


def test_the_truncated_statistic_and_radius_by_hand(classify):
    """The normal LLR is 2 mu x."""
    result = classify("--k 1 --mu 2 --method truncated")
    assert column(result, "label") == [1, -1]
    assert column(result, "statistic") == [4 * 3, 4 * -4.25]
    assert column(result, "radius") == [1, 1]
    assert "d = 5" in result.stderr
    assert "simulated" in result.stderr


def test_mu_comes_from_a_written_c_and_never_from_the_default(classify):
    assert column(classify("--k 0", family=NORMAL + "c: sqrt(5)"), "statistic") == pytest.approx([10, -13.5])
    assert column(classify("--k 0 --mu 1/2", family=NORMAL + "c: 9"), "statistic") == [5, -6.75]
    result = classify("--k 0")
    assert result.exit_code == 2
    assert "d = 5" in result.stderr
    assert "--mu" in result.stderr


def test_the_mu_of_a_file_holds_at_any_d(classify):
    assert column(classify("--k 0", family=NORMAL + "mu: 1/2\nd: 100"), "statistic") == [5, -6.75]


def test_noise_from_samples_is_said_to_be_fitted_and_they_are_kept(classify):
    np.savetxt("residuals.csv", np.random.default_rng(0).normal(size=500))
    family = "data: residuals.csv\nmu: 1"
    result = classify("--k 0", family=family)
    assert re.search(r"psi = .*z.*\d\.\d+.*, mu = 1 \(from the file\)", result.stderr)
    assert column(result, "label") == [1, -1] and "fitted to 500 samples" in result.stderr
    assert "is an input" in classify("--k 0 --out residuals.csv", family=family).stderr


def test_a_far_location_costs_no_digits(classify):
    result = classify("--k 0 --mu 1", "1000000000.5,999999999.75\n", "psi: -(z - 10^9)^2/2")
    assert column(result, "statistic") == [0.5]


@pytest.mark.parametrize("method", ["auto", "clipped", "truncated", "likelihood"])
@pytest.mark.parametrize("family", [NORMAL, "psi: -z^6", "family: logistic", "family: gumbel"])
@pytest.mark.filterwarnings("error")
def test_a_corrupted_sensor_may_send_anything(classify, method, family):
    junk = ["1.25", "1e308", "-1e308", "inf", "-inf", "NaN", "", "ERR", "1e999"]
    readings = (
        "".join(f"2.5,{cell},1.5,2,3,2.75,1.75\n" for cell in junk) + "1e308,-1e308,1e308,1e308,1,2,1\n"
    )
    result = classify(f"--k 1 --mu 2 --method {method}", readings, family)
    # The last row has four wild readings, which is more than k.
    statistics, missing, labels = (
        column(result, name, status=1) for name in ("statistic", "missing", "label")
    )
    assert all(map(math.isfinite, statistics))
    assert missing == [0, 0, 0, 1, 1, 1, 1, 1, 1, 0]
    assert len(set(statistics[3:9])) == 1
    if method != "likelihood":
        assert labels[:9] == [1] * 9


def test_readings_that_are_no_number_add_nothing_and_count_against_the_label(classify):
    readings = "1,2,0.5,3,1.5\n1,2,,3,1.5\n1,,,3,1.5\n,,,,\n"
    result = classify("--k 1 --mu 1 --method truncated", readings)
    assert column(result, "statistic")[:3] == [9, 9, 5]
    assert column(result, "radius")[:3] == [1, 0, -1]
    assert "Missing" in result.stderr


def test_auto_takes_the_least_error_and_the_error_is_met(classify):
    """The errors at d = 100 come from an independent program: 0.3349 clipped at ±0.0981, for k = 2."""
    x = 0.1 + np.random.default_rng(0).standard_normal((4000, 100))
    np.save("readings.npy", x)
    result = classify("--k 2 --mu 0.1", None, name="readings.npy")
    assert "clipped to [-0.0980966, 0.0980966]" in result.stderr
    assert "0.3349 (computed)" in result.stderr
    assert column(result, "statistic") == pytest.approx(
        (0.2 * x).clip(-0.09809661, 0.09809661).sum(1), abs=1e-6
    )
    lost = (np.array(column(result, "label")) < 0) | (np.array(column(result, "radius")) < 2)
    assert lost.mean() == pytest.approx(0.3349, abs=0.025)


def test_where_the_clipped_classifier_is_constant_the_median_can_still_win(classify):
    """The median of three withstands one change if and only if all three are right."""
    setting = Setting(noise_of("-z^2/2"), 0.9, 3, seed=0)
    (only,) = setting.contenders(1)
    assert only.method == "truncated"
    assert only.estimate.lower < 1 - ndtr(0.9) ** 3 < only.estimate.upper
    result = classify("--k 1 --mu 0.9 --method clipped", "0.5,1.5,-2\n")
    assert result.exit_code == 2
    assert "--method truncated" in result.stderr


def test_where_nothing_beats_a_coin(classify):
    """Here d TV/2 is 3.98."""
    np.save("readings.npy", np.zeros((2, 100)))
    result = classify("--k 10 --mu 0.1 --out labels.csv", None, name="readings.npy")
    assert result.exit_code == 2
    assert all(part in result.stderr for part in ("d = 100", "beats a coin", "[0.4999, 0.5]", "is k = 3."))
    assert not Path("labels.csv").exists()


def test_a_method_asked_for_by_name_runs_with_a_caution(classify):
    result = classify("--k 1 --mu 2 --method likelihood")
    assert column(result, "radius") == [0, 0]
    assert "no better than a coin" in result.stderr


def test_a_file_as_a_spreadsheet_saves_it(classify):
    saved = "\ufeffNight shift\r\n\r\na;b;c;d;e\r\n" + ROWS.translate({44: ";", 46: ",", 10: "\r\n"})
    assert column(classify("--k 0 --mu 1", saved), "statistic") == [10, -13.5]


@pytest.mark.parametrize(
    ("readings", "option"),
    [("0,1,2,3,4\n" + ROWS, "--header"), ("1,0.5,2.5\n2,1.5,0.5\n3,0.25,-1.5\n", "--id-column 1")],
)
def test_what_could_be_taken_for_readings_is_asked_about(classify, readings, option):
    refused = classify("--k 0 --mu 1", readings)
    assert refused.exit_code == 2
    assert option in refused.stderr
    assert classify(f"--k 0 --mu 1 {option}", readings).exit_code == 0


def test_several_columns_are_carried_along(classify):
    readings = "when,a,truth,b\nmon;=1,0.5,1,1.5\ntue,-1.5,-1,\n"
    result = classify("--k 0 --mu 1 --id-column truth --id-column when", readings)
    assert result.stdout.splitlines()[:2] == [
        "truth,when,label,statistic,radius,missing",
        '1,"mon;=1",1,4,0,0',
    ]
    assert column(result, "statistic") == [4, -3]


def test_a_row_with_no_number_is_kept_and_counted_apart(classify):
    result = classify("--k 0 --mu 1", (ROWS + ",,,,\n" + ROWS).replace(",", "\t"))
    assert column(result, "missing") == [0, 0, 5, 0, 0]
    assert "1 row with no number at all" in result.stderr


def test_ids_stay_text(classify):
    readings = 'label,a,b\n=1+1,0.5,1.5\n"x, ""y""",1.5,0.25\n007,2.5,1.25\n'
    assert column(classify("--k 0 --mu 1 --id-column label", readings), "input_label", str) == [
        "'=1+1",
        'x, "y"',
        "007",
    ]


@pytest.mark.parametrize(
    ("options", "family", "message"),
    [
        ("--k -1 --mu 1", NORMAL, "--k"),
        ("--k 0 --mu 0", NORMAL, "positive"),
        ("--k 0 --mu big", NORMAL, "--mu"),
        ("--k 99 --mu 2", NORMAL, "[0.5, 0.5]"),
        ("--k 0 --mu 1 --out readings.csv", NORMAL, "is an input"),
        ("--k 0 --mu 1 --out ./family.yaml", NORMAL, "is an input"),
        ("--k 0 --mu 1 --out nowhere/labels.csv", NORMAL, "no folder"),
        ("--k 0 --mu 1 --out .", NORMAL, "not a file"),
        ("--k 0 --mu 1", "psi: z^2", "family.yaml, line 1"),
        ("--k 0 --mu 1", "psi: -a*z^2\nparameters: {a: positive}", "many densities"),
        ("--k 0 --mu 1", "psi: -a*z^2\nparameters: {a: [1, 2]}", "many densities"),
        ("--k 0 --mu 1", "problem: private-test\np0: [0.9, 0.1]\np1: [0.7, 0.3]\nalpha: 1", "private-test"),
    ],
)
def test_bad_input_gets_one_message(classify, options, family, message):
    result = classify(options, family=family)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
    assert Path("readings.csv").read_text() == ROWS


def test_a_fault_late_in_the_file_leaves_earlier_labels_whole(classify):
    assert "d = 5" in classify("--k 0 --mu 1 --out labels.csv").stdout
    before = Path("labels.csv").read_bytes()
    result = classify("--k 0 --mu 1 --out labels.csv", ROWS * 30_000 + "1,2\n")
    assert result.exit_code == 2
    assert "line 60001" in result.stderr
    assert Path("labels.csv").read_bytes() == before
    assert len(list(Path().iterdir())) == 3


def as_csv(x):
    return "".join(",".join(f"{value:.2f}" for value in row) + "\n" for row in x)


def test_readings_that_contradict_the_model_get_labels_and_no_error(classify):
    result = classify(
        "--k 2 --mu 1 --out labels.csv", as_csv(np.random.default_rng(0).normal(1000, 100, (5, 24)))
    )
    assert result.exit_code == 1
    assert "120 of the 120 readings lie" in result.stdout
    assert "Error    not given" in result.stdout
    assert "computed" not in result.stdout
    assert np.loadtxt("labels.csv", delimiter=",", skiprows=1)[:, 0].tolist() == [1] * 5


def test_the_example_moved_or_transposed(classify):
    x = np.genfromtxt(EXAMPLES / "readings.csv", delimiter=",", skip_header=1)[:, 1:]
    family = (EXAMPLES / "sensors.yaml").read_text()
    assert classify("--k 2", as_csv(x[[0, 1, 6]] + 20), family).exit_code == 1
    assert classify("--k 1", as_csv(x.T), family).exit_code == 1
    turned = classify("--k 2", as_csv(x.T), family)
    assert turned.exit_code == 1 and len(turned.stdout.splitlines()) == 25
    assert "looks transposed" in turned.stderr and "Error    not given" in turned.stderr


def test_a_broken_sensor_is_named_and_the_error_still_given(classify):
    x = np.random.default_rng(0).normal(1, 1, (200, 12))
    x[:, 4] = 0
    result = classify("--k 1 --mu 1", as_csv(x))
    assert result.exit_code == 0
    assert all(part in result.stderr for part in ("independent", "readings: column 5.", "(computed)"))


def test_a_question_comes_before_a_refusal_that_rests_on_d(classify):
    result = classify(
        "--k 1 --mu 0.1", "t,a,b,c\n0.5,-0.3,-0.5,-0.2\n1.5,-0.4,-0.1,-0.6\n2.5,-0.5,-0.3,-0.7\n"
    )
    assert result.exit_code == 2
    assert "--id-column 't'" in result.stderr


def test_readings_on_standard_input(classify):
    assert column(classify("--k 0 --mu 1", None, name="-", piped=ROWS), "statistic") == [10, -13.5]
    assert "standard input, line 3" in classify("--k 0 --mu 1", None, name="-", piped=ROWS + "1,2\n").stderr


@pytest.mark.parametrize("encoding", ["utf-16", "windows-1252"])
def test_another_encoding(classify, encoding):
    Path("readings.csv").write_text("site,a,b\nZürich,0.5,1.5\n", encoding=encoding)
    assert "--encoding" in classify("--k 0 --mu 1 --id-column site", None).stderr
    assert column(classify(f"--k 0 --mu 1 --id-column site --encoding {encoding}", None), "site", str) == [
        "Zürich"
    ]


@pytest.mark.parametrize(
    "kept",
    [b"id,report\n1,0110\n", b"\xff\xfe\x00", b"label,statistic,radius,missing,checked\n1,2,0,0,yes\n"],
)
def test_only_labels_are_replaced(classify, kept):
    Path("out.csv").write_bytes(kept)
    assert classify("--k 0 --mu 1 --out out.csv").exit_code == 2
    assert Path("out.csv").read_bytes() == kept
    Path("out.csv").write_text('"a,b",label,statistic,radius,missing\nx,1,2,0,0\n')
    assert classify("--k 0 --mu 1 --out out.csv").exit_code == 0


def test_memory_does_not_grow_with_rows(tmp_path):
    setting = Setting(noise_of("-z^4"), 1, 200, seed=0)

    def peak(rows):
        np.save(tmp_path / "readings.npy", np.ones((rows, 200)))
        with (tmp_path / "labels.csv").open("wb") as file:
            screening = Screening(read_readings(tmp_path / "readings.npy"), setting, 1)
            tracemalloc.start()
            write_labels((), screening.blocks(), Rule(setting.noise, 1, (-1, 1)), 1, file)
            _, most = tracemalloc.get_traced_memory()
            tracemalloc.stop()
        return most

    assert peak(20_000) < 1.1 * peak(2000)


def test_the_example_as_a_process():
    """The rows were drawn with these labels, and then corrupted."""
    files = EXAMPLES / "sensors.yaml", EXAMPLES / "readings.csv"
    command = [sys.executable, "-m", "theory.classify", *files, "--k", "2", "--id-column", "event"]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=EXAMPLES.parent)
    assert [int(row["label"]) for row in csv.DictReader(io.StringIO(done.stdout))] == [
        1,
        -1,
        1,
        1,
        -1,
        -1,
        1,
        -1,
    ]
    assert "Warning" not in done.stderr


def test_a_crest_far_out_in_an_oscillating_tail_counts(classify):
    # By mpmath, ten readings of -1 and one of 15552.2 have the sum 0.27555; so one change flips eleven -1s.
    family = "psi: -abs(z) + log(1.001 + sin(z)*sin(z/100))"
    rows = as_csv(np.array([[-1.0] * 10 + [15552.2], [-1.0] * 11]))
    result = classify("--k 1 --mu 0.25 --method likelihood --no-header --id-column none", rows, family)
    forged, clean = np.loadtxt(result.stdout.splitlines()[1:], delimiter=",")
    assert forged[:2].tolist() == [1, pytest.approx(0.27555, abs=1e-5)]
    assert (clean[0], clean[2]) == (-1, 0)


@pytest.mark.parametrize("decimals", [1, 8])
def test_the_error_is_that_of_the_readings_as_they_were_stored(classify, decimals):
    rng = np.random.default_rng(0)
    labels = rng.choice([-1, 1], 2000)
    x = (rng.exponential(size=(2000, 100)) + 0.03 * labels[:, None]).round(decimals)
    result = classify("--k 0 --mu 0.03", as_csv(x), "density: exp(-z)\nsupport: [0, inf]")
    observed = np.mean(np.loadtxt(result.stdout.splitlines()[1:], delimiter=",")[:, 0] != labels)
    quoted = float(result.stderr.split("Error ")[1].split()[0])
    assert result.exit_code == 0 and abs(observed - quoted) < 4 * np.sqrt(quoted / 2000)
