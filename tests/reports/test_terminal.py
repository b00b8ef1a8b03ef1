import io

import pytest
from rich.console import Console

from reports import terminal
from reports.record import Summary
from reports.text import printable
from tests.reports.specimen import AWKWARD, THIRTY_DIGITS, specimen


def shown(show, *arguments, width=80):
    console = Console(file=io.StringIO(), width=width, color_system=None)
    show(*arguments, console)
    return console.file.getvalue()


@pytest.mark.parametrize("width", [60, 80, 120])
def test_the_summary_has_every_verdict_with_its_whole_reason_and_no_long_line(any_report, width):
    text = shown(terminal.summary, any_report, width=width)
    assert max(map(len, text.splitlines())) <= width
    for claim in any_report.claims:
        assert any(claim.id in line and claim.verdict in line for line in text.splitlines())
        assert "".join(printable(claim.reason).split()) in "".join(text.split())


def test_the_budgets_are_a_table_at_everyday_dimensions(l0_report):
    text = shown(terminal.summary, l0_report)
    rows = [line.split() for line in text.splitlines()]
    for d in (100, 1000, 10**4, 10**5, 10**6):
        found = [l0_report.quantity("largest_budget", d=d, classifier=c) for c in ("truncated", "clipped")]
        assert [f"{d:,}", *(row.lower for row in found)] in rows
    limit = float(l0_report.quantity("limit_error").value)
    origin = f"about {limit + 0.05:.3f}, is the limit error with no adversary, {limit:.3f}, plus"
    assert origin in " ".join(text.split())


def test_a_run_without_key_numbers_lists_every_digit():
    report = specimen().model_copy(update={"summary": Summary(read_as="", sentence="Only fisher.")})
    text = shown(terminal.summary, report, width=30)
    assert f"fisher = {THIRTY_DIGITS} = 12*gamma(3/4)/gamma(1/4)  (enclosed)" in text
    assert "= -0.021 in [-inf, 0.024]  (simulated, direct)" in text


def test_a_lesson_has_its_parts_in_order():
    text = shown(terminal.lesson, specimen(), "theorem-2", width=100)
    parts = ["Theorem 2", "confirmed", "k = o(√d)", "Step 1", "Γ(3/4)", "Step 2", "Identity passed", "Cited"]
    places = [text.index(part) for part in [*parts, "What this run found", "Where it fails"]]
    assert places == sorted(places)


def test_no_lesson_shows_raw_latex(any_report):
    report = specimen() if AWKWARD[0] in any_report.name else any_report
    for claim in report.claims:
        assert "\\" not in shown(terminal.lesson, report, claim.id)


@pytest.mark.parametrize("name", [*AWKWARD, ":smile:"])
def test_a_name_is_neither_markup_nor_an_escape_code(name):
    report = specimen(name)
    for text in (shown(terminal.summary, report), shown(terminal.lesson, report, "theorem-2")):
        assert printable(name) in text.splitlines()[0]
        assert "\x1b" not in text
