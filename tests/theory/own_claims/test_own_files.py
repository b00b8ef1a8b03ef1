"""A user's own claims on their way in and out: the file, the command and the formats."""

import csv
import json
import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

import theory
from theory.check import app

HOSTILE = ["<script>alert(1)</script>", r"\input{x} $y$ 100% #_", "=SUM(A1) it's", "[bold]../../up[/bold]"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def running(text, *arguments):
        Path("mine.yaml").write_text(text, "utf-8")
        return CliRunner().invoke(app, ["mine.yaml", *arguments], catch_exceptions=False)

    return running


@pytest.mark.parametrize(("name", "status"), [("true", 0), ("false", 1), ("tie", 3), ("tie,false", 1)])
def test_a_claim_counts_in_the_exit_status(run, name, status):
    text = "psi: -z^2/2\nclaims:\n  true: fisher < 2\n  false: fisher > 2\n  tie: fisher >= 1\n"
    assert run(text, "--only", name).exit_code == status


def test_a_whole_run_checks_the_claims_and_leaves_the_papers_sentence_alone(run):
    text = "psi: -a*z^4\nparameters: {a: positive}\nclaims:\n  theorem-9: k > d\n  open: fisher > a\n"
    result = run(text, "--json")
    sentence = json.loads(result.stdout)["summary"]["sentence"]
    assert result.exit_code == 1 and sentence.startswith("The paper applies")
    assert sentence.endswith("Your claims: theorem-9 is refuted; open is undecided.")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a: fischer > 1", "Did you mean fisher?"),
        ("a: tv", "compares nothing"),
        ("a: tv =< 1", "Compare with"),
        ("a: tv == (1", "'tv == (1' ends too soon"),
        ("a: tv(100) < 1", "takes no argument"),
        ("a: E[z^2] > 0", "expect(z^2)"),
        ("a: z > 0", "outside expect"),
        ("a: expect(floor(z)) > 0", "floor"),
        ("a: taylor_terms > 0", "not a number"),
        ("a: sqrt(tv < 1) > 0", "is a condition"),
        ("a: tv < 1 and kl", "is a value"),
        ("a: sqrt(tv, kl) < 1", "2 arguments"),
        ("a: d > 1", "parameter_d or problem_d"),
        ("a: __import__('os').getpid() > 0", "not known"),
        ("a: 9^9^9 > tv", "limit"),
        ("a: [tv < 1]", "one inequality"),
        ("a:", "no value"),
        ("- tv < 1", "a name for each claim"),
        ("Theorem 1: tv < 1", "its own claim theorem-1"),
        ("self-check: tv < 1", "its own claim"),
        ("fisher: fisher > 1", "its own quantity"),
        ("a, b: tv < 1", "no comma"),
        ('"a\\e[31m": tv < 1', "one line"),
    ],
)
def test_a_fault_is_named_with_its_line(run, line, message):
    result = run(f"psi: -d*z^2\nparameters: {{d: 1}}\nclaims:\n  {line}\n")
    said = " ".join(result.stderr.split())
    assert result.exit_code == 2 and message in said and "\x1b" not in said
    assert f"mine.yaml, line {3 if line.startswith('-') else 4}" in said


def test_a_private_problem_has_no_noise_to_take_a_mean_over():
    problem = {"problem": "private-fit", "p0": [0.5, 0.5], "alpha": 1, "delta": 0.2}
    with pytest.raises(theory.InputError, match="only an l0 problem"):
        theory.verify(problem | {"claims": {"a": "expect(z) > 0"}})


def test_names_stay_text_in_every_format_and_the_report_renders_again(run):
    problem = {"psi": "-z^4", "d": 100, "claims": dict.fromkeys(HOSTILE, "-tv ≤ 2*tv**2")}
    formats = ("--format", "html,json,md,tex,csv")
    result = run(json.dumps(problem), "--only", ",".join(HOSTILE), "--out", "first", *formats)
    assert result.exit_code == 0 and all(name in result.stdout for name in HOSTILE)
    files = {path.name: path.read_text("utf-8") for path in Path("first").glob("report.*")}
    outside_code = re.sub(r"(?s)```.*?```|`[^`\n]*`|\\<", "", files["report.md"])
    assert "<script>alert" not in files["report.html"] + outside_code
    assert "&lt;script&gt;alert" in files["report.html"] and r"\input{x}" not in files["report.tex"]
    rows = list(csv.DictReader(files["report.csv"].splitlines()))
    assert {"id": "'=SUM(A1) it's", "side": "'-tv", "reason": "Proved here."}.items() <= rows[-4].items()
    report = theory.Report.model_validate_json(files["report.json"])
    assert not report.is_whole and shlex.split(report.command)[-1] == ",".join(HOSTILE)
    assert theory.verify(report.input, only=HOSTILE).claims == report.claims
    again = CliRunner().invoke(
        app, ["first/report.json", "--out", "second", *formats], catch_exceptions=False
    )
    assert again.exit_code == 0
    assert {path.name: path.read_text("utf-8") for path in Path("second").glob("report.*")} == files
