"""A survey from Python. At alpha = 60 a report is its cell, so the tests can see where each answer went."""

import json
import math
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from theory import InputError, Protocol, Reports, analyze_survey, plan_survey, respond, respond_all
from theory.surveys.protocol import read_protocol

FIT = {"problem": "private-fit", "p0": {"table": {"red": 5, "green": 3, "blue": 2}}, "alpha": 1, "delta": 0.3}


@pytest.fixture
def pd():
    return pytest.importorskip("pandas")


@pytest.fixture
def cells(protocol):
    """Return the sorted cells of some answers. A missing answer is drawn from p0, and so has the cell 0."""

    def find(answers, labels=("x", "1", "0.1"), **options):
        clear = protocol(alpha=60, labels=list(labels), p0=[1, 0, 0, 0])
        return sorted(respond_all(clear, answers, max_alpha=60, **options))

    return find


@pytest.mark.parametrize(
    "answers",
    [
        ["1", " 0.1", "", "NA"],
        (1, 0.1, None, math.nan),
        iter([1.0, "0,1", None, np.float32("nan")]),
        np.array([1, 0.1, np.nan, np.nan]),
        np.array([1, 0.1, np.nan, np.nan], np.float32),
        np.ma.masked_equal([1, 0.1, 9, 9], 9),
        np.ma.masked_equal([1, 0.1, 9, 9], 9).astype(np.float32),
        np.array(["1", "0.1", "", "na"]),
    ],
)
def test_any_sequence_is_answered(cells, answers):
    assert cells(answers) == [0, 0, 1, 2]


@pytest.mark.parametrize(
    "dtype", ["float64", "float32", "Float64", "Float32", "object", "string", "category"]
)
@pytest.mark.parametrize(
    "index", [None, [7, 7, 2, 0], list("dcba"), [("a", 1), ("a", 2), ("b", 1), ("b", 2)]]
)
def test_a_series_is_answered_whatever_its_type_and_index(cells, pd, dtype, index):
    answers = pd.Series([1, None, 0.1, None], pd.Index(index or range(4))).astype(dtype)
    assert cells(answers) == cells(answers.array) == [0, 0, 1, 2]


def test_booleans_find_yes_and_no_and_differ_from_numbers(cells, pd):
    for answers in ([True, False, None], pd.Series([True, False, pd.NA], dtype="boolean")):
        assert cells(answers, ["<NA>", "no", "Yes"][::-1]) == [0, 0, 1]
    assert cells(np.array([True, True, False]), ["x", "False", "True"]) == [1, 2, 2]
    assert cells([1, True, 1.0], ["x", "1", "true"]) == [1, 1, 2]


def test_a_number_has_one_reading_and_a_text_may_have_two(cells):
    labels = ["x", "1.2340", "1234"]
    assert cells([1.234, "1.234"], labels, decimal="comma") == [1, 2]
    with pytest.raises(InputError, match="decimal='point' or decimal='comma'"):
        cells(["1,234"], labels)


@pytest.mark.parametrize(
    "answers", ["x", {"x": 3}, {"x", "1"}, np.ones((2, 2)), np.array(1), 1, [["x"]], [True]]
)
def test_what_is_not_an_answer_for_each_person_is_refused(cells, answers):
    with pytest.raises(TypeError):
        cells(answers)


def test_impossible_answers_stop_the_run_as_they_do_the_command(cells):
    answers = ["x", "secret", 1, -99]
    with pytest.raises(InputError, match=r"positions 1, 3.*impossible='missing'") as refusal:
        cells(answers)
    assert "secret" not in str(refusal.value)
    assert cells(answers, impossible="real", missing=-99) == [0, 0, 1, 3]
    assert cells(answers, missing=["secret", -99]) == cells(answers, impossible="missing") == [0, 0, 0, 1]
    with pytest.raises(InputError, match="'missing' or 'real'"):
        cells(answers, impossible="drop")
    with pytest.warns(UserWarning, match="Most answers are missing"):
        cells([None] * 20)


def test_the_order_of_the_answers_does_not_reach_the_reports(protocol, repeatable):
    reports = np.asarray(
        respond_all(protocol(alpha=60), ["red"] * 20_000 + ["dark green"] * 20_000, max_alpha=60)
    )
    assert reports.reshape(10, -1).mean(axis=1) == pytest.approx(0.5, abs=0.03)


def test_no_seed_steers_the_reports_and_alpha_has_a_cap(protocol):
    def reports():
        np.random.seed(0)  # noqa: NPY002
        return list(respond_all(protocol(), ["red"] * 100))

    assert reports() != reports()
    with pytest.raises(InputError, match="cap of 5"):
        respond_all(protocol(alpha=6), ["red"])


@pytest.mark.parametrize(
    ("ids", "words"),
    [
        ([7, 7.0], "Position 1: The id differs from that of position 0"),
        (["aB", "Ab"], "exact_ids=True"),
        (["a", "a"], "repeated"),
        (["a", math.nan], "no id"),
        (["a"], "2 answers and 1 ids"),
    ],
)
def test_nobody_answers_twice(cells, ids, words):
    with pytest.raises(InputError, match=words):
        cells(["x", "x"], ids=ids)


def test_an_index_that_names_people_is_checked_too(cells, pd):
    table = pd.DataFrame({"respondent_id": [1, 2, 1], "answer": "x"})
    answers = table.set_index("respondent_id").answer
    with pytest.raises(InputError, match=r"index level 'respondent_id' seems to name people.*no_ids=True"):
        cells(answers)
    assert cells(answers, no_ids=True) == [0, 0, 0]
    with pytest.raises(InputError, match="different indexes"):
        cells(table.answer, ids=pd.Series(["a", "b", "c"])[::-1])
    with pytest.raises(TypeError, match="one column"):
        cells(table)


def test_p0_may_be_a_series(pd):
    answers = pd.Series(["green"] * 3 + ["red"] * 5 + [None] + ["blue"] * 2)
    fit = FIT | {"method": "k-ary"}
    counts = (answers.value_counts(), answers.astype("category").value_counts(normalize=True))
    for p0 in (*counts, {"table": counts[0]}, answers.to_frame().value_counts()):
        assert plan_survey(fit | {"p0": p0}) == plan_survey(fit)
    for p0 in (answers.value_counts(dropna=False), {"table": {"red": 1, math.nan: 1}}):
        with pytest.raises(InputError, match="A label is missing"):
            plan_survey(fit | {"p0": p0})
    with pytest.raises(InputError, match="'a' is repeated"):
        plan_survey(fit | {"p0": pd.Series([1, 2], ["a", "a"])})


@pytest.mark.parametrize("method", ["k-ary", "unary"])
def test_python_and_the_commands_share_their_files(survey, method, repeatable):
    Path("problem.yaml").write_text(json.dumps(FIT | {"method": method}))
    survey("plan", "problem.yaml")
    protocol = plan_survey(FIT | {"method": method})
    assert protocol == plan_survey("problem.yaml") == Protocol.load("protocol.json")
    reports = respond_all("protocol.json", ["blue"] * protocol.users)
    reports.save("reports.csv")
    result = analyze_survey(protocol, reports)
    assert (result.reject, result.users, len(reports)) == (True, protocol.users, protocol.users)
    assert result.frequencies["blue"].lower > 0.7 and result.frequencies[None].p0 == 0
    assert result.as_json() == json.loads(survey("analyze", "protocol.json", "reports.csv", "--json"))
    assert f"{result!r}\n" == survey("analyze", "protocol.json", "reports.csv")
    loaded = Reports.load("reports.csv")
    assert list(loaded) == list(reports) == list(pickle.loads(pickle.dumps(reports)))
    assert (
        analyze_survey("protocol.json", Path("reports.csv")) == analyze_survey(protocol, [loaded]) == result
    )
    loaded.save("copy.csv")
    assert Path("copy.csv").read_bytes() == Path("reports.csv").read_bytes()
    for twice in ([reports, reports], [reports, "copy.csv"]):
        with pytest.raises(InputError, match=f"twice.*{protocol.users:,} of them"):
            analyze_survey(protocol, twice)


def test_saving_loses_no_file(tmp_path, protocol):
    first, second = (read_protocol(protocol(name=name)) for name in "ab")
    reports = respond_all(first, ["red"])
    first.save(tmp_path / "protocol")
    first.save(tmp_path / "protocol")
    reports.save(tmp_path / "reports")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for path in before:
        for saved in (second, reports):
            with pytest.raises(InputError, match="another file"):
                saved.save(path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_two_rounds_ask_everybody_once(repeatable):
    protocol, answers = plan_survey(FIT | {"method": "interactive-unary"}), ["red", "blue", "blue"] * 2000
    with pytest.raises(InputError, match="Give `ids`"):
        respond_all(protocol, answers)
    first = respond_all(protocol, answers, ids=range(6000))
    between = analyze_survey(protocol, first)
    assert (between.p_value, between.reject) == (None, None)
    second = respond_all(between.next_protocol, answers, ids=np.arange(6000.0))
    result = analyze_survey(between.next_protocol, second)
    assert (result.users, result.reject, result.next_protocol) == (6000, True, None)
    assert analyze_survey(protocol, [first, second]) == result


def test_a_server_analyses_what_clients_sent_and_never_bare_values(protocol):
    sent = [respond(protocol(method="unary"), "red") for _ in range(30)]
    assert list(Reports.received(protocol(method="unary"), [None, *sent])) == sent
    with pytest.raises(TypeError, match=r"Reports\.received"):
        analyze_survey(protocol(), [0, 1, 2])
    with pytest.raises(InputError, match="another protocol"):
        analyze_survey(protocol(), Reports.received(protocol(name="other"), [0, 1, 2]))


def test_printing_is_short_and_obeys_no_label(protocol):
    labels = ["\x1b[2J", *map(str, range(299))]
    stored = protocol(method="unary", labels=labels, p0=[1 / 300] * 300 + [0])
    result = analyze_survey(stored, reports := respond_all(stored, range(200)))
    for text in (repr(result), str(result.protocol), repr(reports)):
        assert "\x1b" not in text and len(text) < 2000


def test_responding_loads_neither_pandas_nor_a_simulator():
    code = "import sys, theory; theory.respond_all; print({'numerics', 'sympy', 'pandas'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
