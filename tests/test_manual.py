"""What the manual shows is true: its notebook and its code run, and its links lead somewhere."""

import dataclasses
import re
import runpy
import textwrap
from pathlib import Path

import pytest

import theory
from reports import notation
from theory.l0 import catalogue

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_notebook_runs(monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    notebook = nbformat.read(ROOT / "examples" / "tutorial.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, timeout=300).execute()
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    pages = "".join(data.get("text/html", "") for data in shown)
    assert "4.05586944040370837397268610802" in pages and "truncation errs by at most" in pages
    assert any("image/png" in data for data in shown)
    assert "k = 0': 1.0" in shown[-1]["text/plain"]


def test_the_theorem_of_the_guide_can_be_added(tmp_path, monkeypatch):
    (code,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/how-to/extending.md").read_text("utf-8"), re.DOTALL
    )
    (tmp_path / "le_cam.py").write_text(textwrap.dedent(code), "utf-8")
    claims = {**catalogue.CATALOGUE.claims, "le-cam": runpy.run_path(tmp_path / "le_cam.py")["check"]}
    monkeypatch.setattr(catalogue, "CATALOGUE", dataclasses.replace(catalogue.CATALOGUE, claims=claims))
    report = theory.verify({"psi": "-z^6"}, only="le-cam")
    assert report.claim("le-cam").verdict == "proved"
    assert not notation.undefined(report, report.lessons[0])


def anchors(page):
    """The anchors that GitHub gives to the headings of a page."""
    prose = re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))
    headings = re.findall(r"(?m)^#+ (.*)", prose)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_examples_exist(page):
    text = page.read_text("utf-8")
    for name, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)", text):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"
    assert [name for name in re.findall(r"\bexamples/[\w-]+\.\w+", text) if not (ROOT / name).exists()] == []


def test_the_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()})" not in readme] == []


def test_every_l0_id_is_documented():
    manual = (ROOT / "docs/reference/results.md").read_text("utf-8")
    assert [id for id in catalogue.CATALOGUE.quantities if f"`{id}`" not in manual] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_files_that_a_page_names_exist(page):
    named = re.findall(r"`((?:theory|numerics|reports|tests)/[\w./]*)`", page.read_text("utf-8"))
    assert [name for name in named if not (ROOT / name).exists()] == []
