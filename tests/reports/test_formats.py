import csv
import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree.ElementTree import fromstring

import pytest
from markdown_it import MarkdownIt

from reports.formats import FORMATS, read_report, render
from reports.record import FigureRef, Paragraph, Section, Table
from reports.spreadsheet import safe_cell
from reports.text import printable
from tests.reports.specimen import AWKWARD, THIRTY_DIGITS, specimen


def bare(text="plain", **changes):
    """A report without figures, which renders in milliseconds."""
    return specimen(text).model_copy(update={"figures": (), **changes})


def test_a_stored_report_gives_the_same_bytes_in_another_process(awkward_files, tmp_path):
    (tmp_path / "stored.json").write_bytes(awkward_files["report.json"])
    (tmp_path / "matplotlibrc").write_text("lines.linewidth: 9\nfont.size: 30\ntext.usetex: True\n")
    script = (
        "import sys; from pathlib import Path; from reports.formats import *;"
        "from tests.reports.specimen import write; folder = Path(sys.argv[1]);"
        "write(render(read_report((folder / 'stored.json').read_bytes()), FORMATS), folder)"
    )
    elsewhere = os.environ | {"PYTHONHASHSEED": "7", "MATPLOTLIBRC": str(tmp_path), "SOURCE_DATE_EPOCH": "1"}
    root = Path(__file__).parents[2]
    run = subprocess.run(
        [sys.executable, "-c", script, tmp_path], env=elsewhere, cwd=root, capture_output=True
    )
    assert (run.returncode, run.stderr) == (0, b"")
    assert [name for name, data in awkward_files.items() if (tmp_path / name).read_bytes() != data] == []


def test_json_keeps_every_field_of_a_quantity_on_one_line(awkward_report, awkward_files):
    data = awkward_files["report.json"]
    assert read_report(data) == awkward_report
    assert json.loads(data)["schema"] == 1
    (line,) = [line for line in data.decode("ascii").splitlines() if '"id":"mean"' in line]
    mean = json.loads(line.rstrip(","))
    assert [mean[field] for field in ("value", "lower", "upper")] == [None] * 3


def edited(change):
    stored = json.loads(render(specimen(), ["json"])["report.json"])
    change(stored)
    return json.dumps(stored).encode()


def first_layer(stored):
    return stored["figures"][0]["frames"][0]["layers"][0]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "not whole JSON"),
        (b'{"schema": 1, "name": "cut sh', "not whole JSON"),
        (b"\x89PNG\xff", "not whole JSON"),
        (b"[" * 100_000, "not whole JSON"),
        (b"[1]", "not a report"),
        (b'{"name": "a package"}', "not a report"),
        (b'{"schema": 2}', "newer"),
        (edited(lambda s: s.pop("claims")), "damaged at claims"),
        (edited(lambda s: s["claims"][0].update(verdict="true")), r"damaged at claims\.0\.verdict"),
        (edited(lambda s: first_layer(s).update(x=["one"])), "list of numbers"),
        (edited(lambda s: first_layer(s)["x"].pop()), "differ in length"),
        (edited(lambda s: s["figures"][0].update(rest=3)), "one of its frames"),
        (edited(lambda s: s["sections"][-1]["blocks"][0]["rows"][0].pop()), "cell under each heading"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_foreign_damaged_or_newer_file_is_named_as_such(data, message):
    with pytest.raises(ValueError, match=message):
        read_report(data)


@pytest.mark.parametrize("id", ["../../x", "/etc/x", 'a" onclick="x', r"}\input{x}", "\ud800", ""])
def test_an_id_becomes_neither_a_path_nor_markup(id):
    report = specimen()
    figure = report.figures[1].model_copy(update={"id": id})
    section = Section(id=id, title="t", blocks=(FigureRef(figure=id),))
    files = render(bare(figures=(figure,), sections=(section,)), ["html", "md", "tex"])
    drawn = [name for name in files if not name.startswith(("report", "tables/"))]
    assert len(drawn) == 2
    assert all(re.fullmatch(r"figures/figure-[0-9a-f]{12}\.(svg|pdf)", name) for name in drawn)
    assert not id or not any(id in data.decode() for name, data in files.items() if name not in drawn)


def test_the_points_of_a_sweep_have_folders_and_links():
    files = render(bare(points=(bare("a = 1"), bare("a = 2"))), FORMATS)
    assert read_report(files["points/2/report.json"]).name == "a = 2"
    assert b'<a href="points/2/report.html">a = 2</a>' in files["report.html"]
    assert b"[a = 2](points/2/report.md)" in files["report.md"]
    assert {"points/2/report.html", "points/2/report.md"} <= files.keys()
    for name in ("report.html", "report.md", "handout.html"):
        assert f"../../{name}".encode() in files[f"points/2/{name}"]
        assert b"../../" not in files[name]


def test_a_page_with_ten_thousand_rows_stays_small_and_says_so():
    table = Table(
        caption="", header=("k", "error"), rows=[(str(k), THIRTY_DIGITS * 8) for k in range(10_000)]
    )
    page = render(bare(sections=(Section(id="s", title="s", blocks=(table,)),)), ["html"])["report.html"]
    assert len(page) < 500_000
    assert b"of 10000 rows" in page


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "\r\n=1", "-4*z**3"])
def test_a_formula_in_a_cell_is_defused(text):
    assert safe_cell(text) == "'" + printable(text)


@pytest.mark.parametrize("text", ["-1", "+1", "-1.5e-30", "-.5", "-inf", "a=b", "", "Ёж"])
def test_numbers_and_words_in_a_cell_are_untouched(text):
    assert safe_cell(text) == text


def test_csv_has_a_column_for_each_coordinate():
    fisher, mean, error = csv.DictReader(io.StringIO(render(bare("=1+1"), ["csv"])["report.csv"].decode()))
    assert (fisher["value"], fisher["d"]) == (THIRTY_DIGITS, "")
    assert (mean["value"], mean["reason"]) == ("", "'=1+1")
    assert (int(error["d"]), error["method"], error["value"]) == (10**100, "'=1+1", "-0.021")


@pytest.mark.parametrize("text", [*AWKWARD, "1. one", "- item", "# head", "![x](y) &amp; <!--", "a\n\n---"])
def test_text_stays_text_in_markdown(text):
    def parsed(words):
        source = render(bare(words), ["md"])["report.md"].decode().replace("<span>$</span>", "$")
        html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(source)
        return fromstring(f"<body>{html}</body>")

    page, plain = parsed(text), parsed("plain")
    assert [element.tag for element in page.iter()] == [element.tag for element in plain.iter()]
    assert page[0].text == printable(text)
    assert printable(text) in [cell.text for cell in page.iter("td")]


def test_markdown_avoids_what_github_refuses():
    block = Paragraph(text=r"$\operatorname{TV} < |x|$")
    source = render(bare(sections=(Section(id="s", title="s", blocks=(block,)),)), ["md"])["report.md"]
    assert rb"$`\mathop{\mathrm{TV}}\nolimits  \lt  \vert x\vert`$" in source


def test_markdown_figures_exist_and_keep_their_labels_as_text(awkward_files):
    paths = re.findall(r"\]\((figures/.*)\)$", awkward_files["report.md"].decode(), re.MULTILINE)
    assert len(set(paths)) == 3
    for path in set(paths):
        assert AWKWARD[0] in "".join(fromstring(awkward_files[path]).itertext())


def test_no_text_file_holds_a_control_code(awkward_files):
    texts = {name: data.decode() for name, data in awkward_files.items() if not name.endswith(".pdf")}
    assert [name for name, text in texts.items() if re.search("[\x1b\x07\u202e]", text)] == []


@pytest.mark.parametrize("format", ["html", "md"])
def test_the_problem_leads_and_a_lesson_defines_then_proves_then_checks_then_asks(format):
    report = bare(claims=specimen().claims[:1])
    text = render(report, [format])[f"report.{format}"].decode()
    order = ["Sensors.", "The limit shows", "Budgets", "How many readings", "The shift of", "the error tends"]
    order += ["Expand", "<details", "Both sides are", "Lindeberg", "Draw readings.", "What is", "about four"]
    places = [text.index(words) for words in order]
    assert places == sorted(places)
    assert text.rindex("Expand") < text.index("<details")
    assert "Step 2." in text
    assert "Step 3." not in text
    assert text.count("ladder") == 1
    assert ('<a href="#term-0">budget</a>' if format == "html" else "(#notation): budget") in text
