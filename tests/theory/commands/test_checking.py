"""The command, as a user runs it."""

import errno
import json
import math
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import unquote

import pytest
from typer.testing import CliRunner

from theory.check import app
from theory.commands import checking
from theory.commands.folders import MANIFEST

QUICK = ("--only", "fisher,assumption-4")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("well.yaml").write_text("psi: -z^4\nd: 100\nk: 2\ntrials: 3000\n")
    return lambda *arguments: CliRunner().invoke(app, list(arguments), catch_exceptions=False)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_default_run_writes_beside_its_input(run):
    Path("family.yaml").write_text("psi: -a*z^4\nparameters: {a: positive}\n")
    Path("family-report").mkdir()
    Path("family-report/notes.txt").write_text("mine")
    result = run("family.yaml")
    assert result.exit_code == 0 and "proved" in result.stdout and result.stderr == ""
    assert set(map(str, contents("family-report"))) == {"report.html", "report.json", "notes.txt", MANIFEST}


def test_a_report_never_replaces_the_samples(run):
    samples = "".join(f"{math.tan(1.5 * math.sin(i))}\n" for i in range(200))
    Path("report.csv").write_text(samples)
    Path("fit.yaml").write_text("data: report.csv")
    result = run("fit.yaml", "--only", "sample_size", "--format", "csv", "--out", ".")
    assert result.exit_code == 2 and "would be lost" in result.stderr
    assert Path("report.csv").read_text() == samples


def test_json_and_only_write_nothing_unless_asked(run):
    result = run("well.yaml", "--json", *QUICK)
    (fisher, _) = json.loads(result.stdout)["quantities"]
    assert fisher["value"].startswith("4.05586944040370") and fisher["formula"] == "12*gamma(3/4)/gamma(1/4)"
    assert "4.05586944040370" in run("well.yaml", *QUICK).stdout
    assert [path.name for path in Path().iterdir()] == ["well.yaml"]


def test_the_same_input_gives_the_same_bytes_on_any_cores_and_from_the_record(run):
    options = ("--only", "truncated_error,assumption-2", "--format", "html,json,md,tex,csv")
    for jobs in "13":
        assert run("well.yaml", *options, "--jobs", jobs, "--out", jobs).exit_code == 0
    assert run("1/report.json", *options[2:], "--out", "again").exit_code == 0
    assert contents("1") == contents("3") == contents("again")


def test_a_handout_states_the_assumptions_and_changes_nothing_else(run):
    Path("family.yaml").write_text("psi: -a*z^4\nparameters: {a: positive}\n")
    plain = run("family.yaml", "--only", "theorem-5", "--json")
    handed = run("family.yaml", "--only", "theorem-5", "--json", "--format", "handout,html")
    assert handed.exit_code == plain.exit_code == 0
    assert json.loads(handed.stdout) | {"premises": []} == json.loads(plain.stdout)
    assert set(map(str, contents("family-handout"))) == {"handout.html", MANIFEST}
    page = Path("family-handout/handout.html").read_text()
    assert '<h3 id="claim-assumption-4">' in page

    assert run("family.yaml", "--format", "json").exit_code == 0
    stored = Path("family-report/report.json").read_bytes()
    again = run("family-report/report.json", "--only", "theorem-5", "--format", "handout")
    assert again.exit_code == 0 and "handout.html" in again.stdout
    assert Path("family-report/handout.html").read_text() == page
    assert Path("family-report/report.json").read_bytes() == stored
    for file in ("family-report/report.json", "family.yaml"):
        refused = run(file, "--only", "fisher", "--format", "handout")
        assert refused.exit_code == 2 and "has none on 'fisher'" in refused.stderr


def test_a_sweep_shows_its_formula_and_each_page_links_back(run):
    Path("sweep.yaml").write_text("psi: -z^4 + b*z^2\nparameters: {b: [0, 1]}\n")
    assert run("sweep.yaml", "well.yaml", "--only", "fisher", "--out", "all #1").exit_code == 0
    summary = json.loads(Path("all #1/sweep-report/report.json").read_text())["summary"]
    assert summary["formula"] == r"\psi(z) = b z^{2} - z^{4}, \quad b \in \{0, 1\}"
    assert summary["read_as"] == "psi(z) = b*z^2 - z^4, c = 1, at b = 0 and 1"
    page = Path("all #1/sweep-report/points/2/report.html")
    for above in ("sweep-report/report.html", "index.html"):
        page = (page.parent / unquote(re.search('href="([^"]*)" rel="up"', page.read_text())[1])).resolve()
        assert page == Path("all #1", above).resolve()


def test_the_recorded_input_is_a_whole_problem(run):
    first = json.loads(run("well.yaml", "--json", *QUICK).stdout)
    Path("again.json").write_text(json.dumps(first["input"]))
    assert json.loads(run("again.json", "--json", *QUICK).stdout)["quantities"] == first["quantities"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("c: 1\npsi: z^4\n", "line 2"),
        ("psi: -z^3\n", "odd"),
        ("psi: 3\n", "constant"),
        ("pis: -z^2\n", "psi"),
    ],
)
def test_bad_input_gets_one_message_and_spares_the_earlier_report(run, text, words):
    run("well.yaml", *QUICK, "--out", "kept")
    before = contents("kept")
    Path("well.yaml").write_text(text)
    result = run("well.yaml", "--out", "kept")
    assert result.exit_code == 2 and words in result.stderr and "well.yaml" in result.stderr
    assert result.stderr.count("error:") == 1 and contents("kept") == before


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((), "No file"),
        (("absent.yaml",), "absent.yaml"),
        (("well.yaml", "--only", "fischer"), "Did you mean fisher"),
        (("well.yaml", "--format", "pdf"), "html"),
        (("well.yaml", "--jobs", "0"), "--jobs"),
        (("well.yaml", "--out", "well.yaml"), "folder"),
        (("well.yaml", "--explain", "fisher"), "no lesson"),
    ],
)
def test_bad_arguments_are_explained(run, arguments, words):
    result = run(*arguments)
    assert result.exit_code == 2 and words in result.stderr


def test_a_refuted_assumption_exits_with_1(run):
    Path("laplace.yaml").write_text("psi: -abs(z)\n")
    assert run("laplace.yaml", "--only", "assumption-1").exit_code == 1


def test_explain_prints_the_lesson(run):
    result = run("well.yaml", "--explain", "theorem-4")
    assert "Meet in the middle" in result.stdout and "\\frac" not in result.stdout
    assert not Path("well-report").exists()


def test_a_narrow_encoding_does_not_fail_the_run(run):
    result = CliRunner(charset="ascii").invoke(app, ["well.yaml", *QUICK], catch_exceptions=False)
    assert result.exit_code == 0 and "proved" in result.stdout


def test_one_bad_file_does_not_stop_the_others(run):
    Path("other").mkdir()
    Path("other/well.yaml").write_text("psi: -z^2\n")
    Path("bad.yaml").write_text("psi: z^2\n")
    assert run("well.yaml", "bad.yaml", "other/well.yaml", *QUICK, "--out", "all").exit_code == 2
    index = Path("all/index.html").read_text(encoding="utf-8")
    assert "bad.yaml" in index
    for folder in ("well-report", "well-2-report"):
        assert f"{folder}/report.html" in index and Path("all", folder, "report.html").exists()


def test_a_failed_write_leaves_every_earlier_file(run, monkeypatch):
    run("well.yaml", *QUICK, "--out", "kept")
    before = contents("kept")
    monkeypatch.setattr(
        checking, "render", lambda *_: {"report.html": b"new", "report.json/x": b"no such folder"}
    )
    assert run("well.yaml", *QUICK, "--out", "kept").exit_code == 2
    assert contents("kept") == before


@pytest.mark.parametrize("name", ["report.tex", "report-body.tex", "report.md", "report.html", "index.html"])
def test_a_file_that_we_did_not_write_is_kept(run, name):
    Path("paper").mkdir()
    Path("paper", name).write_text("mine")
    files = ["well.yaml"] * (2 if name == "index.html" else 1)
    result = run(*files, *QUICK, "--format", "html,md,tex", "--out", "paper")
    assert result.exit_code == 2 and name in result.stderr and contents("paper") == {Path(name): b"mine"}


def test_a_file_that_the_user_has_edited_is_theirs(run):
    run("well.yaml", *QUICK, "--format", "json,md", "--out", "paper")
    Path("paper/report.md").write_text(edited := Path("paper/report.md").read_text() + "A remark.")
    assert run("well.yaml", *QUICK, "--format", "md", "--out", "paper").exit_code == 2
    assert run("well.yaml", *QUICK, "--out", "paper").exit_code == 0
    assert Path("paper/report.md").read_text() == edited


@pytest.mark.parametrize("has_manifest", [True, False])
def test_a_folder_holds_one_run(run, has_manifest):
    Path("sweep.yaml").write_text("psi: -a*z^2\nparameters: {a: [1, 2]}\n")
    run("sweep.yaml", *QUICK, "--format", "html,json,md,csv", "--out", "used")
    assert run("used/points/2/report.json", "--format", "tex").exit_code == 0
    if not has_manifest:
        Path("used", MANIFEST).unlink()
    for folder in ("used", "new"):
        assert run("well.yaml", *QUICK, "--out", folder).exit_code == 0
    assert contents("used") == contents("new") and not Path("used/points").exists()


def test_rendering_again_adds_to_the_folder(run):
    run("well.yaml", *QUICK, "--out", "kept")
    before = Path("kept/report.html").read_bytes(), Path("kept/report.json").read_bytes()
    assert run("kept/report.json", "--format", "csv,json").exit_code == 0
    assert (Path("kept/report.html").read_bytes(), Path("kept/report.json").read_bytes()) == before
    assert Path("kept/report.csv").exists()


@pytest.mark.parametrize("has_manifest", [True, False])
@pytest.mark.parametrize("part", [("--only", "fisher"), ("--explain", "assumption-1")])
def test_a_whole_report_is_not_lost_to_a_part(run, part, has_manifest):
    Path("family.yaml").write_text("psi: -a*z^2\nparameters: {a: positive}\n")
    run("family.yaml", "--out", "kept")
    if not has_manifest:
        Path("kept", MANIFEST).unlink()
    before = contents("kept")
    result = run("family.yaml", *part, "--out", "kept")
    assert result.exit_code == 2 and "whole report" in result.stderr and contents("kept") == before


def test_a_place_that_cannot_be_written_is_found_before_the_work(run, monkeypatch):
    def full(**_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    monkeypatch.setattr("theory.running.verification.verify", lambda *_, **__: pytest.fail("computed"))
    result = run("well.yaml", "--out", "there")
    assert result.exit_code == 2 and "Cannot write there: No space left" in result.stderr


@pytest.mark.parametrize(
    ("trials", "options", "told"),
    [("1e6", (), "minutes"), ("1e9", (), "days"), ("1e9", QUICK, None), ("20000", (), None)],
)
def test_a_long_run_is_announced_before_it_starts(run, monkeypatch, trials, options, told):
    def stop(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("theory.running.verification.verify", stop)
    monkeypatch.setattr("theory.running.durations._slowness", lambda: 1)
    Path("long.yaml").write_text(f"psi: -z^4\ntrials: {trials}\n")
    result = run("long.yaml", "--jobs", "1", *options)
    assert re.match(rf"This will take about \d+ {told}\.", result.stderr) if told else not result.stderr


def test_a_bug_is_shown_as_one_and_stops_no_other_file(run, monkeypatch):
    Path("broken.json").write_text('{"schema": 1}')
    monkeypatch.setattr(checking, "_saved", lambda *_: 1 / 0)
    result = run("broken.json", "well.yaml", *QUICK, "--out", "all")
    assert result.exit_code == 70 and "Traceback" in result.stderr and "This is a bug" in result.stderr
    assert Path("all/well-report/report.html").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file name that is not UTF-8")
@pytest.mark.parametrize("output", ["| true", ">&-"])
def test_odd_names_and_a_closed_output_cost_no_report(tmp_path, pytestconfig, output):
    names = ["a b", os.fsdecode(b"caf\xe9")]
    for name in names:
        (tmp_path / f"{name}.yaml").write_text("psi: -z^2\n")
    command = f"set -o pipefail; {sys.executable} -m theory.check *.yaml --only mean --out all {output}"
    environment = os.environ | {"PYTHONPATH": str(pytestconfig.rootpath)}
    done = subprocess.run(["bash", "-c", command], cwd=tmp_path, env=environment, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    links = re.findall(r'href="\./([^"]*)"', (tmp_path / "all/index.html").read_text(encoding="utf-8"))
    pages = [tmp_path / "all" / unquote(link, errors="surrogateescape") for link in links]
    assert [page.parent.name for page in pages if page.exists()] == [f"{name}-report" for name in names]


def test_a_table_that_the_problem_reads_is_not_overwritten(run):
    Path("report.csv").write_text("yes,1\nno,3\n")
    Path("survey.yaml").write_text(
        "problem: private-test\np0: {table: report.csv}\np1: {table: {yes: 1, no: 1}}\nalpha: 1\n"
    )
    assert run("survey.yaml", "--only", "tv", "--format", "csv", "--out", ".").exit_code == 2
    assert Path("report.csv").read_text() == "yes,1\nno,3\n"


def test_the_schema_describes_the_examples(run, pytestconfig):
    jsonschema = pytest.importorskip("jsonschema")
    from ruamel.yaml import YAML

    schema = json.loads(run("--schema").stdout)
    for example in (pytestconfig.rootpath / "examples").glob("*.yaml"):
        jsonschema.validate(YAML(typ="safe").load(example), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"pis": "-z^2"}, schema)


def test_help_loads_no_mathematics(pytestconfig):
    code = "import sys, theory.check; print({'sympy', 'numpy', 'pydantic', 'rich'} & set(sys.modules))"
    assert (
        subprocess.check_output([sys.executable, "-c", code], cwd=pytestconfig.rootpath).strip() == b"set()"
    )


@pytest.mark.skipif(sys.platform != "linux", reason="reads the process table from /proc")
def test_an_interrupt_leaves_no_process_and_no_file(tmp_path, pytestconfig):
    (tmp_path / "long.yaml").write_text("psi: -z^6 + z\nd: 1e4\ntrials: 1e9\n")
    command = [sys.executable, "-m", "theory.check", str(tmp_path / "long.yaml"), "--jobs", "2"]
    process = subprocess.Popen(
        command,
        cwd=pytestconfig.rootpath,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        while not (helpers := children.read_text().split()):
            assert process.poll() is None
            time.sleep(0.05)
        time.sleep(3)
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=30)[1].count(b"\n") == 1 and process.returncode == 130
    finally:
        process.kill()
    assert not any(Path(f"/proc/{pid}").exists() for pid in helpers)
    assert [path.name for path in tmp_path.iterdir()] == ["long.yaml"]
