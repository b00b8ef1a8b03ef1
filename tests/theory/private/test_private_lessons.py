"""The private lessons define what they use, and the answers to their exercises are right."""

import math
import re
from functools import cache

import numpy as np
import pytest
from scipy import special, stats

import theory
from reports import notation
from reports.formats import render
from reports.formulas import is_harmless, mathml
from reports.prose import spans
from theory.private.fit.catalogue import CATALOGUE as FIT
from theory.private.simple.catalogue import CATALOGUE as SIMPLE

PAIR = {"problem": "private-test", "p0": [0.9, 0.1], "p1": [0.7, 0.3], "alpha": 1, "trials": 0}
GOAL = {"problem": "private-fit", "alpha": 1, "delta": 0.2, "trials": 0}
PROBLEMS = {
    "survey": PAIR | {"epsilon": 0.05},
    "past breakdown": PAIR | {"epsilon": 0.2},
    "equal": PAIR | {"p1": [0.9, 0.1]},
    "rare answer": PAIR | {"p0": [0, 0.5, 0.5], "p1": [0.02, 0.48, 0.5], "alpha": 3, "power": 0.8},
    "densities": PAIR | {"p0": {"psi": "-z^2/2"}, "p1": {"psi": "-(z-1)^2/2"}},
    "counts": PAIR | {"p0": {"pmf": "2^(-j)"}, "p1": {"pmf": "3^(-j)"}, "alpha": 12},
    "categories": GOAL | {"p0": [0.5, 0.3, 0.2]},
    "zipf": GOAL | {"p0": {"pmf": "j^(-2)", "support": [1, "inf"]}, "method": "unary"},
    "bins": GOAL | {"p0": {"psi": "-z^2/2"}, "method": "public-coins", "delta": 0.4},
    "symbolic": GOAL | {"p0": {"pmf": "j^(-1 - theta)", "parameters": {"theta": "positive"}}},
}
RHO, KAPPA = 1 / (1 + math.e), math.tanh(1 / 2)


@cache
def report_on(name):
    catalogue = SIMPLE if PROBLEMS[name]["problem"] == "private-test" else FIT
    return theory.verify(PROBLEMS[name], only=list(catalogue.claims), jobs=1)


def lessons(name):
    return {lesson.claim: lesson for lesson in report_on(name).lessons if lesson.claim != "self-check"}


def formulas(texts):
    return [span.content for text in texts for span in spans(text) if span.kind == "math"]


@pytest.mark.parametrize("name", PROBLEMS)
def test_every_symbol_is_defined_and_every_formula_is_typeset(name):
    report = report_on(name)
    for claim, lesson in lessons(name).items():
        assert not notation.undefined(report, lesson), claim
        asides = [lesson.failure, *(each.answer for each in lesson.exercises)]
        asides += [step.text for step in lesson.steps]
        asides += [f"${step.specific}$" for step in lesson.steps if step.specific]
        known = notation.defined((*report.glossary, *lesson.terms)) | notation.STANDARD
        assert notation.symbols_in(asides) <= known, claim
        for tex in formulas([*notation.argument(lesson), *asides]):
            assert is_harmless(tex) and mathml(tex, False), tex
    meanings = [term.meaning for term in report.glossary]
    assert notation.symbols_in(meanings) <= notation.defined(report.glossary) | notation.STANDARD


@pytest.mark.parametrize("kind", ["private_test_report", "private_fit_report"])
def test_a_handout_has_the_problem_the_proofs_and_the_answers_and_no_checks(request, kind):
    report = request.getfixturevalue(kind)
    page = render(report, ["handout"])["handout.html"].decode()
    assert (
        page.index("The problem") < page.index("Berrett") < page.index("The argument") < page.index("Answers")
    )
    assert not re.search(r" \*[a-z][a-z -]*\*", page), "the markup has no italics"
    assert "Spot check" not in page and "How the verdicts" not in page
    assert [section.id for section in report.sections].count("rule") == 1
    for lesson in (lesson for lesson in report.lessons if lesson.claim != "self-check"):
        roles = [step.role for step in lesson.steps]
        assert roles[0] == "proof" and roles == sorted(roles, reverse=True)
        assert not any(step.check.kind == "simulation" for step in lesson.steps if step.role == "proof")
        assert not notation.undefined(report, lesson) and 2 <= len(lesson.exercises) <= 3


def ending(text):
    """The number that ends each formula."""
    last = re.compile(r"(?:^|= )(-?[\d.]+)(?: \\cdot 10\^\{(-?\d+)\})?$")
    return [float(f"{m[1]}e{m[2] or 0}") for tex in formulas([text]) if (m := last.search(tex))]


def answers(name, claim):
    return [ending(each.answer) for each in lessons(name)[claim].exercises]


def words(name, claim, index):
    return lessons(name)[claim].exercises[index].answer


def near(*values):
    return pytest.approx(list(values), rel=5e-3)


def test_the_answers_for_a_survey():
    posterior = [0.1 * math.exp(k) / (0.1 * math.exp(k) + 0.9) for k in (1, 3)]
    assert answers("survey", "privacy") == [near(*posterior), near(RHO * (1 - RHO) / KAPPA**2, KAPPA**-2)]
    held = np.array([0.95 * 0.1 + 0.05, 0.95 * 0.3])
    chances, gap = held * (1 - RHO) + (1 - held) * RHO, held[1] - held[0]
    assert answers("survey", "upper-bound") == [near(1 / 6), [], near(*600 * chances)]
    enough = next(n for n in range(9999) if 2 * math.exp(-n * (KAPPA * gap) ** 2 / 2) <= 0.1)
    assert f"so {enough} users" in words("survey", "upper-bound", 1)
    h, hellinger2 = (math.e - 1) * KAPPA * gap**2 / 4, 1 - math.sqrt(0.63) - math.sqrt(0.03)
    four = h, KAPPA * gap, 1 - 1 / math.cosh(1 / 2), gap**2 * hellinger2 / (0.95 * 0.04)
    printed = math.log(5) / (16 * (0.2 - 0.05 / 0.95) ** 2)
    assert answers("survey", "lower-bound") == [near(*four, h), [], near(printed)]
    needed = next(n for n in range(999) if 1 - math.sqrt(1 - (1 - h) ** (2 * n)) <= 0.1)
    assert f"fewer than {needed}." in words("survey", "lower-bound", 1)


def test_past_breakdown_the_exercises_drop_the_outliers_and_with_no_distance_there_are_none():
    ((share,), *_) = answers("past breakdown", "lower-bound")
    assert (1 - 0.2 * share) * 0.1 + 0.2 * share == pytest.approx((1 - 0.2 * share) * 0.3, rel=1e-3)
    question = lessons("past breakdown")["upper-bound"].exercises[1].question
    assert ending(question) == near(0, KAPPA, 0.2)
    assert "291 will do" in words("past breakdown", "upper-bound", 1)
    assert answers("equal", "upper-bound") == answers("equal", "lower-bound") == []


def test_the_answers_for_densities_and_for_an_infinite_support():
    for name, tv in (("densities", 1 - 2 * stats.norm.sf(1 / 2)), ("counts", 1 / 6)):
        assert answers(name, "upper-bound")[0] == near(tv / (1 + tv))


def test_the_three_cases_behind_the_constant_16():
    alpha, g = np.meshgrid(np.linspace(0.01, 7.4, 300), np.geomspace(1e-6, 1, 300))
    kappa = np.tanh(alpha / 2)
    quotient = np.expm1(alpha) * kappa / (2 * alpha**2)
    assert (np.diff(quotient[0]) > 0).all() and round(quotient.max(), 1) == 14.9
    h = np.minimum.reduce([quotient * (alpha * g) ** 2 / 2, kappa * g, 1 - 1 / np.cosh(alpha / 2)])
    assert (-2 * np.log1p(-h) <= 16 * (alpha * g) ** 2).all()


def test_the_answers_for_a_fit_to_categories():
    flip = 1 / (1 + math.exp(1 / 2))
    noises = stats.laplace(scale=2).var(), stats.bernoulli(flip).var() / (1 - 2 * flip) ** 2
    assert answers("categories", "privacy")[1:] == [near(*noises), near(math.e / (math.e + 2))]
    assert answers("categories", "level") == [near(19, 49), near(0.5, 5000, 50)]
    assert answers("categories", "power")[0] == near(0.2 / math.sqrt(3))
    assert answers("categories", "rate-noninteractive") == [near(4, 4), near(1000)]
    assert answers("categories", "rate-interactive")[1] == near(100)


def test_the_answers_for_a_power_tail():
    def support(n):
        return next(j for j in range(1, 999) if j**0.75 / n**0.5 >= special.zeta(2, j + 1) / special.zeta(2))

    halving, _, supports = answers("zipf", "rate-noninteractive")
    assert halving == near(2**3.5, 4) and supports == [support(1e4), support(1e8)]
    ones = stats.binom(10**4, 6 / math.pi**2 * (1 - RHO) + (1 - 6 / math.pi**2) * RHO)
    assert answers("zipf", "level")[1] == near(ones.mean() / 10**4, ones.mean(), ones.std())


def test_the_answers_for_bins():
    hidden, coins, _ = lessons("bins")["power"].exercises
    h, lipschitz, _ = ending(hidden.question)
    # The steepest line through the middle of a bin attains the bound.
    assert ending(hidden.answer) == near(*(stats.uniform(0, lipschitz * w).std() for w in (h, h / 2)))
    factor = stats.chi2(12).isf(0.05) / stats.chi2(12).isf(0.8)
    users = 12 * (factor - 1) / (KAPPA**2 * ending(coins.question)[0])
    assert ending(coins.answer) == pytest.approx([users], rel=0.03)


def test_the_quotient_behind_the_constant_16_is_a_product_of_rising_factors():
    alpha = np.linspace(0.01, 7.4, 50)
    kappa = np.tanh(alpha / 2)
    product = (1 + kappa) * (np.sinh(alpha / 2) / alpha) ** 2
    assert product == pytest.approx(np.expm1(alpha) * kappa / (2 * alpha**2)) and product[-1] < 15


def test_the_example_in_which_the_constant_16_fails():
    users, flip, cutoffs = 200_000, 1 / (1 + math.exp(12)), np.arange(30)
    null, other = stats.binom(users, flip), stats.binom(users, flip + 1e-4 * (1 - 2 * flip))
    risk, bound = min(null.sf(cutoffs) + other.cdf(cutoffs)), math.exp(-16 * users * (12e-4) ** 2) / 2
    failure = lessons("survey")["lower-bound"].failure
    assert f"risk {risk:.4f}, where the bound claims at least {bound:.3f}." in failure


def test_the_null_variance_of_two_rounds_counts_the_users_of_both():
    users, alpha = 10**6, 0.01
    tau = (users / 2 * alpha**2) ** -0.5
    variance = (tau / math.tanh(alpha / 2)) ** 2 / (users / 2)
    shown = " ".join(step.specific or "" for step in lessons("categories")["rate-interactive"].steps)
    assert rf"D_B \approx \frac{{{variance * (users * alpha**2) ** 2:.0f}}}" in shown


def test_a_rate_that_drops_a_factor_says_so_in_its_statement():
    problem = GOAL | {"p0": {"pmf": "exp(-log(j)^2)", "support": [1, "inf"]}}
    report = theory.verify(problem, only=["rate-noninteractive"], jobs=1)
    assert "up to a factor below every power" in report.lessons[0].statement


@pytest.mark.parametrize("name", ["zipf", "bins"])
def test_no_symbol_has_two_definitions_in_a_lesson(name):
    for claim, lesson in lessons(name).items():
        shared = notation.defined(notation.shared_terms(report_on(name), lesson))
        # The norm L_1 and the Lipschitz constant L are told apart by the subscript.
        assert shared & notation.defined(lesson.terms) <= {"L"}, claim
