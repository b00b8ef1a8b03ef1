import re
import shutil
import subprocess

import pytest

from reports import formulas
from reports.formats import render
from reports.latex import escaping
from reports.record import Claim, Section, Table
from tests.reports.specimen import THIRTY_DIGITS, specimen, write

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
PREAMBLE = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{lmodern}"
PREAMBLE += r"\usepackage{amsmath,amssymb,array,booktabs,graphicx,longtable}"
TWO_COLUMNS = PREAMBLE.replace("{article}", "[twocolumn]{article}")


def faults(folder, name="report.tex"):
    """Compile once, and return the log's errors, lost characters and lines that run over by 2 pt or more."""
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", name]
    log = subprocess.run(command, cwd=folder, capture_output=True, timeout=300).stdout.decode("latin-1")
    assert "Output written" in log
    log = (folder / name).with_suffix(".log").read_text("latin-1")
    return re.findall(r"^(?:!|Missing character|Overfull \\hbox \((?![01]\.)).*\n.*", log, re.MULTILINE)


@needs_latex
def test_the_wrapper_compiles_and_everything_fits(any_report, tmp_path):
    assert faults(write(render(any_report, ["tex"]), tmp_path)) == []


@needs_latex
def test_two_fragments_go_into_one_paper(tmp_path):
    report = specimen()
    write(render(report.model_copy(update={"figures": report.figures[1:2]}), ["tex"]), tmp_path / "one")
    body = r"\def\tcfolder{one/}\appendix" + r"\input{one/report-body}" * 2
    (tmp_path / "paper.tex").write_text(rf"{PREAMBLE}\begin{{document}}{body}\end{{document}}")
    assert faults(tmp_path, "paper.tex") == []


@needs_latex
def test_the_fragment_goes_into_two_columns_and_its_labels_can_be_cited(l0_report, tmp_path):
    write(render(l0_report, ["tex"]), tmp_path)
    columns = r"\ifdim\columnwidth<\textwidth\else\errmessage{one column}\fi"
    body = rf"Before.\appendix\input{{report-body}}{columns} After."
    (tmp_path / "paper.tex").write_text(rf"{TWO_COLUMNS}\begin{{document}}{body}\end{{document}}")
    assert faults(tmp_path, "paper.tex") == []
    found = re.findall(
        r"\\newlabel\{(\w+):tilted-well:(.*?)\}\{\{(.*?)\}", (tmp_path / "paper.aux").read_text()
    )
    labels = {kind: {name: number for each, name, number in found if each == kind} for kind, *_ in found}
    assert set(labels["tab"]) == {path.stem for path in tmp_path.glob("tables/*")} >= {"budgets", "errors"}
    assert set(labels["fig"]) == {figure.id for figure in l0_report.figures}
    assert set(labels["prop"]) >= {"theorem-2", "theorem-3", "theorem-4"}
    for kind in ("tab", "fig", "prop"):
        assert list(labels[kind].values()) == [str(n + 1) for n in range(len(labels[kind]))]


@needs_latex
def test_each_table_fits_the_float_that_its_file_names_in_a_two_column_article(any_report, tmp_path):
    undrawn = any_report.model_copy(update={"figures": ()})
    files = {path: data for path, data in render(undrawn, ["tex"]).items() if path.startswith("tables/")}
    floats = []
    for data in files.values():
        assert rb"\tc" not in data
        advice = [line[2:] for line in data.decode().splitlines() if line.startswith("% ")]
        floats.append("\n".join([*advice[1:], r"\clearpage"]))
    preamble = TWO_COLUMNS.replace(",array,booktabs,graphicx,longtable", "")
    paper = rf"{preamble}\begin{{document}}{''.join(floats)}\end{{document}}"
    assert faults(write(files | {"paper.tex": paper.encode()}, tmp_path), "paper.tex") == []


def test_a_formula_in_a_reason_is_typeset_and_a_name_is_not():
    claims = (Claim(id="a", verdict="proved", reason="So k = d^(1/4) at 1e20 for x^2."),)
    report = specimen("x^2").model_copy(update={"claims": claims, "figures": ()})
    body = render(report, ["tex"])["report-body.tex"].decode()
    assert r"So $k=d^{1/4}$ at $10^{20}$ for x\textasciicircum{}2." in body


def test_tables_of_one_name_get_a_file_each_inside_the_folder():
    tables = [Table(id=id, caption="", header=("x",), rows=()) for id in ("a", "a-2", "a", "../../a", "漢")]
    section = Section(id="s", title="S", blocks=tables)
    report = specimen().model_copy(update={"sections": (section,), "figures": ()})
    names = [path for path in render(report, ["tex"]) if path.startswith("tables/")]
    assert {"tables/a.tex", "tables/a-2.tex", "tables/a-3.tex", "tables/a-4.tex"} <= set(names)
    assert all(re.fullmatch(r"tables/[a-z0-9-]+\.tex", name) for name in names)


@pytest.mark.parametrize(
    ("cell", "latex"),
    [
        ("-1.50e-07", r"$-1.50{\times}10^{-7}$"),
        ("from d = 1e20", "from d = $10^{20}$"),
        ("1.0e20", r"$1.0{\times}10^{20}$"),
        ("< 1e-30", "$<$ $10^{-30}$"),
        ("10,000", "$10{,}000$"),
        ("0.02 [-inf, 0.03]", r"$0.02$ {[}$-\infty$, $0.03$]"),
        ("18-24 A4 1,2", "18-24 A4 1,2"),
    ],
)
def test_the_numbers_of_a_table_are_mathematics(cell, latex):
    assert escaping.cell(cell, 40) == latex


@needs_latex
def test_pdflatex_knows_the_whole_vocabulary_and_every_character(tmp_path):
    names = [command[1:] for command in formulas.VOCABULARY if command[1:].isalpha()]
    known = "\n".join(rf"\ifcsname {name}\endcsname\else\errmessage{{no {name}}}\fi" for name in names)
    blocks = [range(0x500), range(0x1E00, 0x2400), range(0x2700, 0x2800), range(0x1D400, 0x1D800, 7)]
    letters = "\n\n".join(escaping.text(chr(code)) for block in blocks for code in block)
    body = rf"\def\tcchar#1#2{{#1}}{known}{letters}"
    (tmp_path / "all.tex").write_text(rf"{PREAMBLE}\begin{{document}}{body}\end{{document}}", "utf-8")
    assert faults(tmp_path, "all.tex") == []


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        (r"50%_&\input{x}", r"50\%\_\&\textbackslash{}input\{x\}"),
        ("--only", "-{}-only"),
        ("μ ≤ ψ′", r"\ensuremath{\mu} \ensuremath{\le} \ensuremath{\psi}\ensuremath{'}"),
        ("z⁴ Erdős", r"z\textsuperscript{4} Erd\H{o}s"),
        ("Ж", r"\tcchar{0416}{Ж}"),
        (THIRTY_DIGITS, THIRTY_DIGITS),
    ],
)
def test_text_is_spelled_for_latex(text, latex):
    assert escaping.text(text) == latex
