"""The lessons define what they use, and the answers to their exercises are right."""

import math
import re
from functools import cache

import pytest
from scipy import integrate, optimize, stats

import theory
from reports import notation
from reports.formulas import is_harmless, mathml
from reports.prose import spans
from theory.l0.catalogue import CATALOGUE

SMALL = {"d": 100, "k": 2, "trials": 0}
PROBLEMS = {
    "polynomial": {"psi": "-z^2/2", "c": "3/2"} | SMALL,
    "heavy tail": {"family": "student-t", "parameters": {"df": 3}} | SMALL,
    "uniform": {"family": "uniform"} | SMALL,
    "laplace": {"family": "laplace"} | SMALL,
    "in cases": {"psi": "-abs(z)^p", "parameters": {"p": "positive"}},
    "symbolic": {"psi": "-a*z^4 + b*z^2", "parameters": {"a": "positive", "b": "real"}},
    "undecided": {"psi": "-z^2*(1 + sin(z))"} | SMALL,
}
MARKED = re.compile(r"(?:\\(?!int)[a-z]+|\b[A-Za-z])(?:_\d|\^\*)")
"""A digit or a star makes a symbol of its own, as d_0 is not d."""


@cache
def report_on(name):
    return theory.verify(PROBLEMS[name], only=() if "d" not in PROBLEMS[name] else list(CATALOGUE.claims))


def lessons(report):
    return [lesson for lesson in report.lessons if lesson.claim != "self-check"]


def formulas(texts):
    return [span.content for text in texts for span in spans(text) if span.kind == "math"]


@pytest.mark.parametrize("name", PROBLEMS)
def test_every_symbol_of_a_lesson_is_defined(name):
    report = report_on(name)
    for lesson in lessons(report):
        assert not notation.undefined(report, lesson), lesson.claim
        terms = (*report.glossary, *lesson.terms)
        checks = [step for step in lesson.steps if step.role == "check"]
        asides = [
            lesson.failure,
            *(step.text for step in checks),
            *(f"${s.general}$" for s in checks if s.general),
        ]
        assert notation.symbols_in(asides) <= notation.defined(terms) | notation.STANDARD, lesson.claim
        known = set(MARKED.findall(" ".join(symbol for term in terms for symbol in term.symbols)))
        assert set(MARKED.findall(" ".join(formulas(notation.argument(lesson))))) <= known, lesson.claim


def test_a_word_of_the_checks_is_linked_to_its_definition():
    report = report_on("polynomial")
    (lesson,) = (lesson for lesson in report.lessons if lesson.claim == "theorem-3")
    assert {"ladder", "truncated classifier"} <= {term.name for term in notation.shared_terms(report, lesson)}


def test_the_opening_and_the_glossary_define_their_symbols():
    report = report_on("polynomial")
    texts = [term.meaning for term in report.glossary]
    for block in (block for section in report.sections for block in section.blocks):
        texts.append(block.text if block.kind == "paragraph" else f"${block.tex}$")
    assert notation.symbols_in(texts) <= notation.defined(report.glossary) | notation.STANDARD
    assert any(r"$c = \frac{3}{2}$" in text for text in texts)


def test_a_family_is_shown_with_the_ranges_of_its_parameters():
    (opening,) = (section for section in report_on("symbolic").sections if section.place == "opening")
    shown = [block.tex for block in opening.blocks if block.kind == "equation"]
    assert shown[-1].endswith(r"a > 0, \quad b \in \mathbb{R}")
    assert report_on("symbolic").summary.sentence.endswith("for a > 0 and b real.")


@pytest.mark.parametrize("name", PROBLEMS)
def test_every_formula_is_typeset(name):
    for lesson in lessons(report_on(name)):
        others = [*(each.answer for each in lesson.exercises), *(step.check.detail for step in lesson.steps)]
        for tex in formulas([*notation.argument(lesson), *others]):
            assert is_harmless(tex) and mathml(tex, False), tex


def test_the_proof_comes_before_the_checks_and_the_rule_is_stated_once(l0_report):
    for lesson in lessons(l0_report):
        roles = [step.role for step in lesson.steps]
        assert roles[0] == "proof" and roles == sorted(roles, reverse=True)
        assert not any(step.check.kind == "simulation" for step in lesson.steps if step.role == "proof")
        assert 2 <= len(lesson.exercises) <= 3
    assert l0_report.model_dump_json().count("within 0.1% of it") == 1


def answers(name, claim):
    """The number that ends each formula of each answer."""
    (lesson,) = (lesson for lesson in report_on(name).lessons if lesson.claim == claim)
    last = re.compile(r"(?:^|= )(-?[\d.]+)(?: \\cdot 10\^\{(-?\d+)\})?$")
    return [
        [float(f"{m[1]}e{m[2] or 0}") for tex in formulas([each.answer]) if (m := last.search(tex))]
        for each in lesson.exercises
    ]


def near(*values):
    return pytest.approx(list(values), rel=4e-3)


def test_the_answers_for_normal_noise():
    c, tail = 1.5, stats.norm.sf
    kappa, tv = c / math.sqrt(2 * math.pi), 1 - 2 * tail(c / 100)
    assert answers("polynomial", "theorem-1") == [
        near(*(math.log(kappa * math.sqrt(d), d) for d in (1e4, 1e100))),
        near((100 * kappa) ** 2),
    ]
    assert answers("polynomial", "theorem-2") == [
        near(2 * c**2, 4 * c**2, tail(c)),
        near(stats.norm.isf(0.01)),
        near(tail(c), tail(c)),
    ]
    flags, k = stats.binom(10**4, tv), math.ceil(0.6e4 * tv)
    assert answers("polynomial", "theorem-4") == [
        near(kappa, 1000 * kappa, 2000 * kappa),
        near(flags.mean(), flags.std()),
        near(flags.cdf(k) / 2, flags.cdf(2 * k) / 2),
    ]
    level = optimize.brentq(lambda b: c * (stats.norm.pdf(b) - b * tail(b)) - kappa / 2, 0, 5)
    square = integrate.quad(lambda z: z * z * stats.norm.pdf(z), -level, level)[0] + 2 * level**2 * tail(
        level
    )
    assert answers("polynomial", "window")[1] == near(square, tail(c * math.sqrt(square)))


def test_the_answers_for_a_heavy_tail():
    psi = stats.t(3).logpdf
    assert answers("heavy tail", "assumption-1")[1:] == [near(2 / 3, math.sqrt(3 / 2)), near(3, 2)]
    # At z = 1 the score 4z/(3 + z^2) is 1, and its slope is 1/2.
    expected = [x for mu in (0.05, 0.005) for x in (mu, psi(1) - psi(1 + 2 * mu), 2 * mu + mu**2)]
    assert answers("heavy tail", "assumption-2")[1] == pytest.approx(expected, rel=1e-6)


def test_the_attack_by_hand_is_the_worst_of_all():
    (lesson,) = (lesson for lesson in report_on("heavy tail").lessons if lesson.claim == "theorem-3")
    ratios = [float(tex) for tex in formulas([lesson.exercises[0].question]) if "." in tex]
    attacked = [[*ratios[:i], forged, *ratios[i + 1 :]] for i in range(7) for forged in (-1e9, 0, 1e9)]
    sums = [sum(sorted(each)[1:-1]) for each in (ratios, *attacked)]
    assert answers("heavy tail", "theorem-3")[0] == pytest.approx([sums[0], min(sums)])


@pytest.mark.parametrize("name", PROBLEMS)
def test_every_lesson_ends_with_two_or_three_different_exercises(name):
    for lesson in lessons(report_on(name)):
        questions = [each.question for each in lesson.exercises]
        assert 2 <= len(set(questions)) == len(questions) <= 3, lesson.claim


def test_the_answers_for_the_uniform():
    # The two labels share all but a length 2 mu, so TV and 1 - affinity are both 2/sqrt(d).
    def forced(d, k):
        return stats.binom.cdf(2 * k, d, 2 / math.sqrt(d)) / 2

    assert answers("uniform", "assumption-1")[0] == near(200, 2000)
    assert answers("uniform", "theorem-1") == [
        near(0.5, 0.5),
        near(forced(10**4, 100), forced(10**6, 10**4)),
    ]
    assert answers("uniform", "theorem-2")[1] == pytest.approx([0.98**10**4 / 2], rel=4e-3, abs=0)
    assert answers("uniform", "theorem-4")[0] == near(200, 14)
    assert answers("uniform", "window") == [near(1, 1), near(forced(10**6, 900), forced(10**6, 1100))]
    report = report_on("uniform")
    assert "critical budget" not in report.claim("window").reason + report.lessons[-2].failure


def test_the_answers_for_a_kink():
    # A step of 2 mu across the kink leaves psi as it was, where its slope predicts a change of 2 mu.
    across, mean = answers("laplace", "assumption-3")
    assert across == near(0.1, 0.01, 10, 100)
    shifts = {d: 2 / math.sqrt(d) for d in (10**4, 10**6)}
    assert mean == pytest.approx([*(d * (h + math.expm1(-h)) for d, h in shifts.items()), 2], abs=6e-4)


def test_a_stand_in_is_named_and_is_the_last_resort():
    def borrowed(name):
        found = (each for lesson in lessons(report_on(name)) for each in lesson.exercises)
        return {each.question.startswith(r"Take another noise, with $\psi(z) = - z^{4}$") for each in found}

    assert borrowed("polynomial") == borrowed("symbolic") == {False}
    assert True in borrowed("undecided")
    fisher = 12 * math.gamma(3 / 4) / math.gamma(1 / 4)
    assert answers("undecided", "theorem-2")[0] == near(fisher / 2, fisher, stats.norm.sf(fisher**0.5 / 2))


@pytest.mark.parametrize(
    ("psi", "claim", "title"),
    [
        ("-abs(z)", "assumption-3", "Bounded near every point"),
        ("sin(z^2) - 3*log(1 + z^2)", "assumption-4", "The score against the tail's mass"),
        ("-z^4", "assumption-3", None),
    ],
)
def test_the_argument_says_where_this_noise_leaves_it(psi, claim, title):
    (lesson,) = (each for each in theory.verify({"psi": psi}, only=[claim]).lessons if each.claim == claim)
    assert [step.title for step in lesson.steps if "stops here" in step.text] == [title] * bool(title)
    assert ("only where $q$ is positive and smooth" in lesson.steps[0].text) == (psi == "-abs(z)")


def test_a_lesson_says_when_its_numbers_are_for_another_signal():
    def remarks(report):
        (lesson,) = (lesson for lesson in report.lessons if lesson.claim == "theorem-4")
        return " ".join(block.text for block in lesson.evidence if block.kind == "paragraph")

    loud = theory.verify({"psi": "-z^2/8", "c": 1000} | SMALL, only=["theorem-4"])
    assert r"are for $c = 1/\sqrt{I}$ = 2." in remarks(loud)
    assert r"1/\sqrt{I}" not in remarks(report_on("polynomial"))
