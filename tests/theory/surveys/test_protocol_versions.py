"""A protocol fixes its test, so each version keeps its own statistic, and clients answer all of them."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import theory
from theory.errors import InputError
from theory.surveys.analysis import analyze_survey, one_round
from theory.surveys.protocol import read_protocol

HERE = Path(__file__).parent
SKEWED = {"name": "skewed", "alpha": 4, "users": 200, "labels": ["a", "b", "c"], "missing": []} | {
    "p0": [0.65, 0.3, 0.04, 0.01]
}


def analysed(survey, folder):
    return json.loads(survey("analyze", HERE / folder / "k-ary.json", HERE / folder / "k-ary.csv", "--json"))


@pytest.mark.parametrize(
    ("method", "totals", "fingerprint", "p_value"),
    [
        ("k-ary", [120, 52, 14, 14], "p45398954cffc3f9b", 0.00205),
        ("k-ary", [135, 60, 4, 1], "p45398954cffc3f9b", 0.03275),
        ("unary", [120, 70, 20, 18], "pd8d2004e16900646", 0.2834),
    ],
)
def test_version_1_gives_the_analysis_that_it_gave(protocol, method, totals, fingerprint, p_value):
    """The values are those that release 0.1.0 gives."""
    old = read_protocol(protocol(method=method, **SKEWED))
    assert (old.fingerprint, one_round(old, np.array(totals), 200).p_value) == (fingerprint, p_value)


def test_the_stored_reports_of_version_1_keep_their_p_value(survey):
    assert analysed(survey, "version_1")["p_value"] == 0.46065


@pytest.mark.parametrize(
    ("files", "p_value"),
    [
        ("version_1/round2", 0.5180976069982943),
        ("version_2/k-ary", 0.43935),
        ("version_2/bins", 0.4924),
        ("version_2/round2", 0.0006177163947959548),
    ],
)
def test_stored_reports_keep_the_p_value_that_their_release_gave(files, p_value):
    result = analyze_survey(HERE / f"{files}.json", HERE / f"{files}.csv")
    assert result.p_value == pytest.approx(p_value, rel=1e-12)


def test_a_first_round_of_version_2_gives_the_second_that_it_gave():
    result = analyze_survey(HERE / "version_2" / "round1.json", HERE / "version_2" / "round1.csv")
    assert result.next_protocol.to_bytes() == (HERE / "version_2" / "round2.json").read_bytes()


def test_version_2_ranks_the_pairs_of_equal_reports(survey, protocol):
    """Zelterman's statistic rises with the sum of N (N - 1)/q0, which is simulated here."""

    def p_value(p0, counts):
        q0 = (1 + np.expm1(4) * np.array(p0)) / (np.expm1(4) + len(p0))
        null = np.random.default_rng(0).multinomial(counts.sum(), q0, 200_000)
        return np.mean((null * (null - 1)) @ (1 / q0) >= (counts * (counts - 1)) @ (1 / q0) - 1e-6)

    emptied = np.array([135, 60, 4, 1])
    new = one_round(read_protocol(protocol(version=2, **SKEWED)), emptied, 200)
    assert new.p_value == pytest.approx(p_value(SKEWED["p0"], emptied), abs=0.003)
    with (HERE / "version_2" / "k-ary.csv").open() as file:
        counts = np.bincount([int(row["report"]) for row in csv.DictReader(file)], minlength=4)
    stored = read_protocol(HERE / "version_2" / "k-ary.json")
    assert analysed(survey, "version_2")["p_value"] == pytest.approx(p_value(stored.p0, counts), abs=0.012)


@pytest.mark.parametrize(
    ("file", "answer"), [("version_1/k-ary", "red"), ("version_2/k-ary", "a"), ("version_2/bins", 0.01)]
)
def test_a_client_answers_each_version(repeatable, file, answer):
    stored = read_protocol(HERE / f"{file}.json")
    reports = np.array([theory.respond(stored, answer) for _ in range(300)])
    assert np.argmax(reports.sum(axis=0) if stored.bits else np.bincount(reports)) == 0
    assert stored.to_bytes() == (HERE / f"{file}.json").read_bytes()


def kept(name):
    """Return a protocol of version 3 as JSON, its reports as rows of integers, and their analysis."""
    files = [HERE / "version_3" / f"{name}.{suffix}" for suffix in ("json", "csv")]
    assert read_protocol(files[0]).to_bytes() == files[0].read_bytes()
    rows = [line.split(",")[3:] for line in files[1].read_text().splitlines()[1:]]
    return json.loads(files[0].read_text()), np.array(rows, int), analyze_survey(*files)


@pytest.mark.parametrize(
    ("name", "inside", "outside"),
    [("labels", "Blue", "red"), ("integers", 4, 3), ("density", -1.54, 1.5)],
)
def test_stored_surveys_of_one_bit(name, inside, outside):
    stored, bits, result = kept(f"one-bit-{name}")
    chance = (1 + np.expm1(2) * float(stored["null"])) / (1 + np.exp(2))
    assert result.p_value == pytest.approx(stats.binomtest(bits.sum(), 60, chance, "greater").pvalue)
    assert result.reject
    clear = stored | {"alpha": 60}
    assert [theory.respond(clear, answer, max_alpha=60) for answer in (inside, outside)] == [1, 0]


def test_a_stored_survey_by_optimised_unary_encoding():
    """The p-value is that of the release that wrote the files."""
    stored, bits, result = kept("optimised-unary")
    own, other = expit(2 * stored["own_share"]), expit(-2 * (1 - stored["own_share"]))
    estimates = [row.estimate for row in result.frequencies.values()]
    assert estimates == pytest.approx((bits.mean(axis=0) - other) / (own - other))
    assert result.p_value == 0.8739


def test_a_stored_survey_on_given_bins():
    """The p-value is that of the release that wrote the files."""
    stored, _, result = kept("given-bins")
    assert stored["p0"][:2] == pytest.approx(np.diff(stats.expon.cdf([0.5, 1, 2])), abs=1e-9)
    assert (list(result.frequencies), result.p_value) == (["[0.5, 1)", "[1, 2]", None], 0.18435)


def test_a_stored_survey_by_public_coins():
    """The p-value is that of the release that wrote the files."""
    stored, reports, result = kept("public-coins")
    groups, bits = np.divmod(reports[:, 0], 2)
    for group, coins in enumerate(stored["coins"]):
        half = result.frequencies[f"half {group}"]
        assert half.p0 == pytest.approx(np.dot(list(map(int, coins)), stored["p0"]))
        assert half.estimate == pytest.approx((bits[groups == group].mean() - expit(-2)) / np.tanh(1))
    assert result.p_value == pytest.approx(0.10349673089695224)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 4}, "version '4', and this release reads 1 to 3"),
        ({"version": 2, "smoothness": 1}, "go together"),
        ({"version": 2, "smoothness": 1, "lipschitz": 2}, "needs edges"),
        ({"labels": [], "edges": [0, 1, 2, 3], "smoothness": 1, "lipschitz": 2}, "version 2"),
    ],
)
def test_what_no_version_holds_is_refused(protocol, changes, message):
    with pytest.raises(InputError, match=message):
        read_protocol(protocol(**changes))
