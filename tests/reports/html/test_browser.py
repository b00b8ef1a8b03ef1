"""The page in a real browser, opened as a file."""

import re
import shutil
from contextlib import contextmanager

import pytest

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
    assert [item for item in noise if not item.startswith("data:")] == [path.as_uri()]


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


def test_without_javascript_it_reads_and_prints_its_answers(browser, awkward_page, awkward_report):
    with opened(browser, awkward_page, java_script_enabled=False) as page:
        assert page.inner_text("h1") == printable(awkward_report.name)
        assert page.locator("header .frame:visible").get_attribute("data-name") == "μ = 0.4"
        assert page.locator(".slider input:visible").count() == 0
        assert not re.search("Lindeberg|about four", page.inner_text("main"))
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
        assert page.locator("li").nth(1).locator("p").inner_text() == AWKWARD[0] * 9
        assert page.evaluate(OVERFLOW) == 0


def test_the_notebook_summary_is_a_small_inert_fragment():
    fragment = summary_html(specimen(AWKWARD[0]))
    assert not re.search("</?script|<style|<b>bold", fragment)
    assert all(word in fragment for word in ("4.055869", "theorem-3", "≠ contradicted", "&lt;/script&gt;"))
    assert len(fragment) < 10_000
