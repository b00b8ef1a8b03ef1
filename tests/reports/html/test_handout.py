import re

from reports.excerpts import excerpt
from reports.formats import render
from tests.reports.specimen import specimen


def handout(report):
    page = render(report.model_copy(update={"figures": ()}), ["handout"])["handout.html"].decode()
    return page[page.index("<main") : page.index("</main>")]


def lessons_and_premises(page):
    return [re.findall(rf'<{tag} id="claim-([\w-]+)"', page) for tag in ('section class="lesson"', "h3")]


def test_it_has_the_theorems_what_they_use_and_answers_but_no_checks():
    page = handout(specimen())
    assert lessons_and_premises(page) == [["theorem-1", "theorem-2", "theorem-3"], ["assumption-1"]]
    assert "not part of this run: Assumption 2." in page
    assert "Sensors." in page and "How many readings" in page and "contradicted" in page
    assert not re.search("<table|<details|Draw readings|Lindeberg|dimensions that were tried", page)
    assert page.partition('id="answers"')[2].count("about four") == page.count("about four") == 3


def test_an_excerpt_states_what_its_lessons_use_through_others():
    page = handout(excerpt(specimen(), ["theorem-3"]))
    assert lessons_and_premises(page) == [["theorem-3"], ["assumption-1", "theorem-2"]]


def test_it_states_the_hypotheses_that_no_step_uses(l0_report):
    assumptions = [f"assumption-{number}" for number in "1234"]
    assert lessons_and_premises(handout(excerpt(l0_report, ["theorem-4"]))) == [["theorem-4"], assumptions]


def test_it_passes_on_a_failed_self_check():
    report = specimen()
    failed = report.claims[-1].model_copy(update={"verdict": "contradicted"})
    doubted = report.model_copy(update={"claims": (*report.claims[:-1], failed)})
    assert "Trust no number" in handout(excerpt(doubted, ["theorem-2"]))
    assert "Trust no number" not in handout(report)


def test_a_private_problem_hands_out_its_claims(private_test_report):
    assert lessons_and_premises(handout(private_test_report)) == [
        ["privacy", "upper-bound", "lower-bound"],
        [],
    ]
