"""The page in a real browser, opened as a file."""

import re
import shutil
from contextlib import contextmanager

import pytest

from reports.excerpts import excerpt
from reports.formats import render
from reports.html.index import render_index
from reports.html.notebook import summary_html
from reports.text import printable
from tests.reports.specimen import AWKWARD, LONG, specimen, write

OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
UNFOLD = "document.querySelectorAll('details').forEach((folded) => { folded.open = true })"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("there is no chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@contextmanager
def opened(browser, path, width=1280, **options):
    """Open a page, and fail afterwards if it logged anything or asked for anything."""
    page = browser.new_page(viewport={"width": width, "height": 900}, **options)
    page.set_default_timeout(120_000)
    noise = []
    page.on("console", lambda message: noise.append(message.text))
    page.on("pageerror", lambda error: noise.append(str(error)))
    page.on("request", lambda request: noise.append(request.url))
    page.goto(path.as_uri())
    yield page
    page.close()
    assert {item for item in noise if not item.startswith("data:")} == {path.as_uri()}


@pytest.fixture(scope="module")
def awkward_page(awkward_files, tmp_path_factory):
    return write(awkward_files, tmp_path_factory.mktemp("awkward")) / "report.html"


def test_a_report_is_whole_typeset_and_fits_a_phone(browser, any_report, tmp_path):
    path = write(render(any_report, ["html"]), tmp_path) / "report.html"
    assert path.stat().st_size < 2_000_000
    with opened(browser, path, width=390) as page:
        page.evaluate(UNFOLD)
        assert page.evaluate(OVERFLOW) == 0
        assert page.locator("code.unset").all_inner_texts() == []
        assert not re.search(r"\\[a-zA-Z]{2}", re.sub(r"\\input|\\u202e", "", page.inner_text("body")))
        fonts = "document.fonts.ready.then((all) => [...all].map((font) => font.status))"
        assert page.evaluate(fonts)[:3] == ["loaded"] * 3

        ids = page.eval_on_selector_all("[id]", "all => all.map((element) => element.id)")
        links = page.eval_on_selector_all("a", "all => all.map((link) => link.getAttribute('href'))")
        assert len(ids) == len(set(ids))
        assert {link[1:] for link in links} <= set(ids)
        assert page.locator(".map .claim").count() == len(any_report.claims)

        titles = page.locator("figure .figure-title").all_text_contents()
        assert len(set(titles)) == len(any_report.figures)
        for slider in page.locator(".slider input").all():
            slider.fill("0")
            frames = slider.locator("xpath=ancestor::figure").locator(".frame")
            assert [frame.is_visible() for frame in frames.all()] == [True] + [False] * (frames.count() - 1)


def test_the_slider_and_the_copy_button_work(browser, awkward_page):
    with opened(browser, awkward_page, permissions=["clipboard-read", "clipboard-write"]) as page:
        assert page.inner_text("header .position") == "μ = 0.4"
        page.press("header .slider input", "ArrowRight")
        assert page.inner_text("header .position") == "μ = 0.1"

        step = page.locator("#step-theorem-2-2")
        step.locator(".display button").first.click()
        step.locator(".copied").wait_for()
        assert page.evaluate("navigator.clipboard.readText()") == LONG
        step.locator(".copied").wait_for(state="detached")


def test_a_selection_copies_as_latex(browser, awkward_page):
    def copied(start, end):
        page.evaluate(f"getSelection().setBaseAndExtent({start}, {end})")
        page.keyboard.press("Control+C")
        return page.evaluate("navigator.clipboard.readText()").strip()

    with opened(browser, awkward_page, permissions=["clipboard-read", "clipboard-write"]) as page:
        statement = "document.querySelector('.statement')"
        whole = r"If $k = o(\sqrt d)$, the error tends to $\bar\Phi(c\sqrt I)$."
        assert copied(f"{statement}, 0", f"{statement}, {statement}.childNodes.length") == whole
        assert copied(f"{statement}, 0", f"{statement}.querySelector('mi'), 1") == r"If $k = o(\sqrt d)$,"
        piece = "document.querySelector('.proof .display math:last-of-type')"
        assert copied(f"{piece}, 0", f"{piece}, 1") == rf"\[ {LONG} \]"
        lesson = copied(
            "document.querySelector('.lesson'), 0", "document.querySelector('#claim-assumption-2'), 0"
        )
        assert whole in lesson.splitlines() and "Lindeberg" not in lesson


def test_a_reload_keeps_the_readers_place(browser, awkward_page):
    with opened(browser, awkward_page) as page:
        page.click(".contents a[href='#claim-theorem-1']")
        page.press("header .slider input", "ArrowRight")
        page.evaluate(UNFOLD)
        top = "document.querySelector('#step-theorem-3-2').getBoundingClientRect().top"
        page.evaluate(f"scrollBy(0, {top})")
        page.reload()
        page.wait_for_function(f"Math.abs({top}) < 2", timeout=30_000)
        assert page.locator("details:not([open])").count() == 0
        assert page.inner_text("header .position") == "μ = 0.1"


def test_every_figure_and_control_has_a_name(browser, awkward_page):
    with opened(browser, awkward_page) as page:
        nodes = page.context.new_cdp_session(page).send("Accessibility.getFullAXTree")["nodes"]
        names = {}
        for node in (node for node in nodes if not node["ignored"]):
            names.setdefault(node["role"]["value"], []).append(node.get("name", {}).get("value", "").strip())
        for role in ("figure", "image", "slider", "button", "link", "DisclosureTriangle", "navigation"):
            assert all(names[role]), role
        assert len(names["figure"]) == len(names["image"]) == page.locator("figure").count()
        assert names["figure"][0].startswith("Figure 1. ") and names["slider"][0].startswith("μ, in Figure 1")
        assert "Plot of log k / log d against d" in names["image"]
        assert page.get_attribute("header .slider input", "aria-valuetext") == "μ = 0.4"


def test_a_phone_has_the_contents_and_the_whole_planning_table_and_print_splits_no_number(
    browser, l0_report, tmp_path
):
    report = l0_report.model_copy(update={"figures": (), "lessons": ()})
    with opened(browser, write(render(report, ["html"]), tmp_path) / "report.html", width=390) as page:
        page.click(".to-contents")
        page.click(".contents a[href='#section-planning']")
        cut = "all => all.map((table) => table.scrollWidth - table.clientWidth)"
        assert set(page.eval_on_selector_all("#section-planning .scroll", cut)) == {0}

        page.set_viewport_size({"width": 665, "height": 900})
        page.emulate_media(media="print")
        page.evaluate(UNFOLD)
        lines = """all => all.map((cell) => {
            const range = new Range();
            range.selectNodeContents(cell);
            return [cell.textContent, range.getClientRects().length];
        })"""
        cells = page.eval_on_selector_all("td", lines)
        assert {count for text, count in cells if re.fullmatch(r"[-\d.,e]{2,40}", text)} == {1}
        assert page.evaluate(OVERFLOW) == 0


def test_the_handout_on_theorems_2_to_4_prints_to_at_most_12_pages(browser, l0_report, tmp_path):
    report = excerpt(l0_report, ["theorem-2", "theorem-3", "theorem-4"])
    with opened(browser, write(render(report, ["handout"]), tmp_path) / "handout.html", width=390) as page:
        assert page.evaluate(OVERFLOW) == 0
        assert page.locator(".lesson").count() == 3
        for paper in ("A4", "Letter"):
            assert 3 <= len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) <= 12


def test_without_javascript_it_reads_and_prints_its_answers(browser, awkward_page, awkward_report):
    with opened(browser, awkward_page, java_script_enabled=False) as page:
        assert page.inner_text("h1") == printable(awkward_report.name)
        assert page.locator("header .frame:visible").get_attribute("data-name") == "μ = 0.4"
        assert page.locator(".slider input:visible").count() == 0
        assert not re.search("Lindeberg|about four", page.inner_text("main"))
        assert page.locator(".proof msqrt").first.is_visible()
        page.click(".checks summary")
        assert "Lindeberg" in page.inner_text("main")
        page.emulate_media(media="print")
        assert page.inner_text("main").count("about four") == len(awkward_report.lessons)


def test_text_makes_no_element(browser, awkward_page, tmp_path):
    def tags(path):
        with opened(browser, path) as page:
            return page.eval_on_selector_all("body *", "all => all.map((element) => element.tagName)")

    assert tags(awkward_page) == tags(write(render(specimen(), ["html"]), tmp_path) / "report.html")


def test_figures_follow_the_dark_theme_but_print_is_light(browser, awkward_page):
    def brightness(selector, property):
        colour = page.eval_on_selector(selector, f"(element) => getComputedStyle(element).{property}")
        return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3

    with opened(browser, awkward_page, color_scheme="dark") as page:
        assert brightness("html", "backgroundColor") < 40 < 150 < brightness(".plot text", "fill")
        page.emulate_media(media="print")
        assert brightness(".plot text", "fill") < 120 < 250 < brightness("html", "backgroundColor")


def test_the_index_lists_reports_and_failures(browser, awkward_report, tmp_path):
    entries = [("a #1.yaml", "a #1-report/report.html", awkward_report), (AWKWARD[0], None, AWKWARD[0] * 9)]
    write({"index.html": render_index(entries)}, tmp_path)
    with opened(browser, tmp_path / "index.html", width=390) as page:
        assert page.inner_text("h1") == "2 problems, of which 1 could not be checked"
        assert page.evaluate("document.links[0].href") == (tmp_path / entries[0][1]).as_uri()
        assert page.inner_text("li > :first-child") == printable(awkward_report.name)
        assert page.locator("li").nth(1).locator("p").inner_text() == AWKWARD[0] * 9
        assert page.evaluate(OVERFLOW) == 0


def test_the_notebook_summary_is_a_small_inert_fragment():
    fragment = summary_html(specimen(AWKWARD[0]))
    assert not re.search("</?script|<style|<b>bold", fragment)
    assert all(word in fragment for word in ("4.055869", "theorem-3", "≠ contradicted", "&lt;/script&gt;"))
    assert len(fragment) < 10_000
