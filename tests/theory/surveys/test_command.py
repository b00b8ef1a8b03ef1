import csv
import importlib.util
import json
import math
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from theory.surveys.answers import Options, answer_cells
from theory.surveys.client import Client
from theory.surveys.protocol import read_protocol

STORED = Path(__file__).parent / "version_1"
PLANNED = Path(__file__).parent / "planned"
EXAMPLES = Path(__file__).parents[3] / "examples"
FIT = "problem: private-fit\np0: {table: {red: 5, green: 3, blue: 2}}\nalpha: 1\ndelta: 0.3\n"
RESPOND = ("respond", "protocol.json", "answers.csv", "--column", "colour")


def save(name, content):
    Path(name).write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())


def rows(path):
    with Path(path).open() as file:
        return list(csv.DictReader(file))


def people(count, colours=("red", "green", "blue")):
    return "id,colour\n" + "".join(f"person {i},{colours[i % len(colours)]}\n" for i in range(count))


def test_auto_takes_the_best_single_round_and_prices_two(survey):
    save("fit.yaml", FIT.replace("alpha: 1", "alpha: log(3)"))
    assert "Two rounds" in survey("plan", "fit.yaml", "--out", "auto.json")
    auto = json.loads(Path("auto.json").read_text())
    assert (auto["labels"], auto["p0"]) == (["red", "green", "blue"], [0.5, 0.3, 0.2, 0])
    assert 0 < math.log(3) - auto["alpha"] < 1e-14
    users = {}
    for method in ("optimised-unary", "k-ary", "public-coins"):
        save("fit.yaml", FIT.replace("alpha: 1", f"alpha: log(3)\nmethod: {method}"))
        survey("plan", "fit.yaml", "--out", f"{method}.json")
        users[method] = json.loads(Path(f"{method}.json").read_text())["users"]
    assert users[auto["method"]] == auto["users"] == min(users.values())


@pytest.mark.parametrize("kept", sorted(PLANNED.glob("*.json")), ids=lambda path: path.stem)
def test_the_same_problem_gives_the_same_protocol_with_any_libraries(survey, kept):
    """After a change to a planner, delete the protocol and run `plan` on its problem again."""
    problem = kept.with_suffix(".yaml")
    survey("plan", problem if problem.exists() else EXAMPLES / problem.name)
    assert Path("protocol.json").read_bytes() == kept.read_bytes()


@pytest.mark.parametrize(
    ("text", "out", "words"),
    [
        (FIT + "method: laplace", "protocol.json", "fit.yaml, line 5: A survey cannot use laplace"),
        (FIT + "method: interactive-laplace", "protocol.json", "Use interactive-unary"),
        ("psi: -z^4", "protocol.json", "private-fit"),
        (FIT, "fit.yaml", "an input"),
        (FIT.replace("{red: 5, green: 3, blue: 2}", "weights.csv"), "weights.csv", "an input"),
        (FIT, "weights.csv", "would be lost"),
    ],
)
def test_plan_refuses_and_loses_nothing(survey, text, out, words):
    save("fit.yaml", text)
    save("weights.csv", "a,1\nb,2\n")
    assert words in survey("plan", "fit.yaml", "--out", out, status=2)
    assert {path.name: path.read_text() for path in Path().iterdir()} == {
        "fit.yaml": text,
        "weights.csv": "a,1\nb,2\n",
    }


def test_plan_replaces_no_other_protocol(survey):
    save("fit.yaml", FIT)
    survey("plan", "fit.yaml")
    before = Path("protocol.json").read_bytes()
    survey("plan", "fit.yaml")
    save("fit.yaml", FIT + "name: second wave")
    assert "another protocol" in survey("plan", "fit.yaml", status=2)
    assert Path("protocol.json").read_bytes() == before


def test_one_report_for_each_row_and_nothing_else(survey, protocol):
    save("protocol.json", protocol(alpha=60, p0=[0, 0, 1, 0]))
    Path("answers.csv").write_text("id,colour\n1,red\n2,-\n3,dark green\n4,rosé\n", "utf-16")
    survey(*RESPOND, "--max-alpha", "60", "--impossible", "real", "--missing", "-", "--encoding", "utf-16")
    reports = rows("reports.csv")
    assert sorted(row["report"] for row in reports) == ["0", "1", "2", "3"]
    assert list(reports[0]) == ["version", "protocol", "serial", "report"]


def test_the_order_of_the_rows_does_not_reach_the_reports(survey, protocol, repeatable):
    save("protocol.json", protocol(alpha=60))
    save("answers.csv", "colour\n" + "red\n" * 20_000 + "dark green\n" * 20_000)
    survey(*RESPOND, "--max-alpha", "60")
    reports = np.array([int(row["report"]) for row in rows("reports.csv")])
    assert reports.sum() == 20_000
    assert reports.reshape(10, -1).mean(axis=1) == pytest.approx(0.5, abs=0.03)


def test_numeric_labels_match_with_a_decimal_comma(survey, protocol):
    save("protocol.json", protocol(alpha=60, labels=["1.5", "2", "1,5-2"]))
    save("answers.csv", "id;colour\na;1,5\nb;2,0\nc;1,50\nd;1,5-2\ne;15\n")
    survey(*RESPOND, "--max-alpha", "60", "--impossible", "real")
    assert sorted(row["report"] for row in rows("reports.csv")) == ["0", "0", "1", "2", "3"]


@pytest.mark.parametrize(
    ("changes", "text", "options", "words"),
    [
        ({"alpha": 9}, people(3), [], "cap of 5"),
        ({"method": "interactive-unary"}, people(3), [], "--id-column"),
        (
            {},
            people(3) + "Person 1 ,red\n",
            ["--id-column", "id"],
            "line 5: The id differs from that of line 3",
        ),
        ({}, people(3) + ",red\n", ["--id-column", "id"], "no id"),
        ({}, people(3) + "Total,\n", ["--id-column", "id"], "a total"),
        ({}, people(3000) + '"two\nlines",red\n9\n', [], "line 3004: The row has 1"),
        ({}, people(3), ["--id-column", "colour"], "same column"),
        ({}, people(3) + "9,red,blue\n", [], "line 5: The row has 3 cells"),
        ({}, people(3) + people(3), [], "header is repeated"),
        ({}, people(3) + '9,"red\n10,red\n', [], "not closed"),
        ({}, "id,color\n1,red\n", [], "line 1: No column is called 'colour'. Cell 2"),
        ({}, people(0), [], "no row"),
        ({}, people(3), ["--out", "answers.csv"], "an input"),
        ({}, people(3), ["--seed", "1"], "No such option"),
    ],
)
def test_respond_refuses_and_writes_nothing(survey, protocol, changes, text, options, words):
    save("protocol.json", protocol(**changes))
    save("answers.csv", text)
    assert words in survey(*RESPOND, *options, status=2)
    assert sorted(path.name for path in Path().iterdir()) == ["answers.csv", "protocol.json"]


def test_reports_are_never_replaced_counted_twice_or_read_under_another_protocol(survey, protocol):
    save("protocol.json", protocol(method="unary"))
    save("answers.csv", people(50, ["red", "7"]))
    survey(*RESPOND)
    before = Path("reports.csv").read_text()
    assert "spends alpha again" in survey(*RESPOND, status=2)
    assert Path("reports.csv").read_text() == before
    lines = before.splitlines(keepends=True)
    save("first.csv", "".join(lines[:21]))
    save("rest.csv", (lines[0] + "".join(lines[21:])).replace(",", ";").replace("\n", "\r\n"))
    whole = survey("analyze", "protocol.json", "reports.csv")
    assert survey("analyze", "protocol.json", "rest.csv", "first.csv") == whole
    table = [line.strip().split(",") for line in lines]
    moved = "".join(f"{i or ''},{','.join(reversed(cells))}\n" for i, cells in enumerate(table))
    Path("moved.csv").write_text(moved.replace("bit", "Bit"), "utf-16")
    assert survey("analyze", "protocol.json", "moved.csv", "--encoding", "utf-16") == whole
    save("joined.csv", before * 2)
    for files in (["reports.csv"] * 2, ["reports.csv", "first.csv"], ["joined.csv"]):
        assert "twice" in survey("analyze", "protocol.json", *files, status=2)
    save("other.json", protocol(method="unary", alpha=1.5))
    assert "another protocol" in survey("analyze", "other.json", "reports.csv", status=2)
    save("forged.csv", before[:-2] + "7\n")
    assert "line 51: No client" in survey("analyze", "protocol.json", "forged.csv", status=2)
    assert "no file of reports" in survey("analyze", "protocol.json", "answers.csv", status=2)


def test_two_rounds_on_one_file_ask_everybody_once(survey, repeatable):
    save("fit.yaml", FIT + "method: interactive-unary")
    save("answers.csv", people(6000, ["red", "blue", "blue"]))
    survey("plan", "fit.yaml")
    survey(*RESPOND, "--id-column", "id", "--out", "1.csv")
    between = json.loads(survey("analyze", "protocol.json", "1.csv", "--json"))
    assert (between["p_value"], between["next_protocol"]) == (None, "protocol-round2.json")
    survey("respond", "protocol-round2.json", *RESPOND[2:], "--id-column", "id", "--out", "2.csv")
    assert len(rows("1.csv")) + len(rows("2.csv")) == 6000
    result = survey("analyze", "protocol-round2.json", "2.csv", "--json")
    assert (json.loads(result)["reject"], json.loads(result)["privacy_spent"]) == (True, 1)
    for protocol in ("protocol.json", "protocol-round2.json"):
        assert survey("analyze", protocol, "2.csv", "1.csv", "--json") == result
    assert "another protocol" in survey("analyze", "protocol.json", "2.csv", status=2)
    save("fewer.csv", "".join(Path("1.csv").read_text().splitlines(keepends=True)[:-1]))
    assert "is not the second round" in survey("analyze", "protocol.json", "fewer.csv", status=2)
    assert "built on" in survey("analyze", "protocol-round2.json", "fewer.csv", "2.csv", status=2)


def test_a_second_round_by_other_ids_is_refused(survey, protocol):
    save("protocol.json", protocol(method="interactive-unary"))
    save("answers.csv", "id,email,colour\n" + "".join(f"{i},p{i}@example.org,red\n" for i in range(500)))
    survey(*RESPOND, "--id-column", "id", "--out", "1.csv")
    survey("analyze", "protocol.json", "1.csv")
    second = ("respond", "protocol-round2.json", *RESPOND[2:], "--id-column")
    assert "Give --id-column 'id'" in survey(*second, "email", status=2)
    assert not Path("reports.csv").exists()


def test_a_density_is_binned_by_the_client(survey, repeatable):
    save("fit.yaml", "problem: private-fit\np0: {family: normal}\nalpha: 2\ndelta: 0.5\nmethod: k-ary")
    heights = np.random.default_rng(0).normal(0.6, 1, 5000)
    save("answers.csv", "colour\n" + "\n".join(f"{x:.4f}".replace(".", ",") for x in heights))
    survey("plan", "fit.yaml")
    survey(*RESPOND)
    result = json.loads(survey("analyze", "protocol.json", "reports.csv", "--json"))
    edges = json.loads(Path("protocol.json").read_text())["edges"]
    assert result["reject"]
    assert result["blind_spot"] == pytest.approx(2 - 2 * np.ptp(stats.norm.cdf(edges)))
    counts = np.histogram(heights, edges)[0]
    cells, _ = answer_cells(Client(read_protocol("protocol.json")), Path("answers.csv"), Options("colour"))
    assert np.bincount(cells)[:-1].tolist() == counts.tolist()
    # One of so many 99% intervals misses in some runs in a hundred, so each is given twice its width.
    for cell, count in zip(result["frequencies"], counts, strict=False):
        assert abs(cell["estimate"] - count / 5000) <= cell["upper"] - cell["lower"]


def test_stored_k_ary_reports_of_version_1(survey):
    result = json.loads(survey("analyze", STORED / "k-ary.json", STORED / "k-ary.csv", "--json"))
    counts = np.bincount([int(row["report"]) for row in rows(STORED / "k-ary.csv")])
    n, e = counts.sum(), math.e
    expected = n * (1 + (e - 1) * np.array([0.5, 0.3, 0.2, 0])) / (e + 3)
    assert result["p_value"] == pytest.approx(stats.chisquare(counts, expected).pvalue, abs=0.02)
    debiased = (counts / n * (e + 3) - 1) / (e - 1)
    assert [cell["estimate"] for cell in result["frequencies"]] == pytest.approx(debiased)


def test_stored_rounds_of_version_1(survey):
    result = json.loads(
        survey("analyze", STORED / "round2.json", STORED / "round1.csv", STORED / "round2.csv", "--json")
    )
    weights = json.loads((STORED / "round2.json").read_text())["first_round"]["weights"]
    bits = [int(row["report"]) for row in rows(STORED / "round2.csv")]
    plus = (1 + math.tanh(1 / 2) * np.dot(weights, [0.5, 0.3, 0.2, 0])) / 2
    assert result["p_value"] == pytest.approx(stats.binomtest(sum(bits), len(bits), plus, "greater").pvalue)
    save("answers.csv", people(60))
    survey("respond", STORED / "round2.json", *RESPOND[2:], "--id-column", "id")
    assert len(rows("reports.csv")) == len(bits)


def test_fairs_survey_of_1978(survey, repeatable):
    """R. C. Fair, "A Theory of Extramarital Affairs" (1978), as statsmodels ships it."""
    package = importlib.util.find_spec("statsmodels")
    if package is None:
        pytest.skip("statsmodels is not installed")
    data = Path(package.origin).parent / "datasets" / "fair" / "fair.csv"
    survey("plan", EXAMPLES / "religiousness.yaml")
    survey("respond", "protocol.json", data, "--column", "religious")
    result = json.loads(survey("analyze", "protocol.json", "reports.csv", "--json"))
    counts = Counter(row["religious"] for row in rows(data))
    assert (result["users"], result["reject"]) == (6366, True)
    for cell in result["frequencies"]:
        assert cell["lower"] <= counts[cell["cell"]] / 6366 <= cell["upper"]
