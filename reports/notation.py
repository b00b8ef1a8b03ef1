r"""Which symbols and words a lesson uses, so that it can show their definitions, and none goes undefined.

A symbol is a letter, Latin or Greek, with its font or accent, or a name set upright. So
`\|u' - u\|_0 \le \mathrm{TV}(\hat p_j)` has the symbols `u`, `\mathrm{TV}`, `\hat{p}` and `j`, and the norm
`\|`. Scripts and primes are not part of a symbol: the term that defines `u` says what `u'` is.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from reports import outline
from reports.prose import spans
from reports.record import Lesson, Prose, Report, Term, Tex

_GREEK = (
    "alpha|beta|gamma|delta|epsilon|varepsilon|zeta|eta|theta|iota|kappa|lambda|mu|nu|xi|pi|rho|sigma|tau|"
    "phi|varphi|chi|psi|omega|Gamma|Delta|Theta|Lambda|Xi|Pi|Sigma|Phi|Psi|Omega|ell"
)
_STYLES = "mathrm|operatorname|mathbb|mathcal|mathbf|mathsf|hat|widehat|bar|tilde|overline"
_TOKEN = re.compile(
    r"\\(?:text|begin|end)\s*\{[^{}]*\}"
    rf"|\\(?P<style>{_STYLES})(?![A-Za-z])\s*(?:\{{(?P<name>[^{{}}]*)\}}|(?P<single>\\[A-Za-z]+|\w))"
    rf"|(?P<plain>\\(?:{_GREEK})(?![A-Za-z])|\\\||[A-Za-z])"
    r"|\\(?:[A-Za-z]+|.)"
)
STANDARD = frozenset(
    (r"\mathbb{E}", r"\mathbb{P}", r"\mathbb{R}", r"\mathrm{d}", r"\mathrm{Var}", r"\pi", "e")
)
"""What a reader who knows statistics needs no definition of."""


def symbols(tex: Tex) -> Iterator[Tex]:
    """Yield the symbols of a formula, each in one spelling."""
    for token in _TOKEN.finditer(tex):
        if token["style"]:
            style = token["style"].replace("operatorname", "mathrm")
            yield rf"\{style}{{{(token['name'] or token['single'] or '').strip()}}}"
        elif token["plain"]:
            yield token["plain"]


def symbols_in(texts: Iterable[Prose]) -> set[Tex]:
    formulas = (span.content for text in texts for span in spans(text) if span.kind == "math")
    return {symbol for formula in formulas for symbol in symbols(formula)}


def defined(terms: Iterable[Term]) -> set[Tex]:
    """Return the symbols that these terms define: the first of each of their formulas, as `L` of `L(k)`."""
    return {symbol for term in terms for tex in term.symbols for symbol in [*symbols(tex)][:1]}


def argument(lesson: Lesson) -> list[Prose]:
    """Return all that a lesson says in general. What it says of one density is in that density's letters."""
    steps = outline.proof(lesson)
    return [
        lesson.statement,
        lesson.idea,
        *(step.text for step in steps),
        *(f"${step.general}$" for step in steps if step.general),
        *(term.meaning for term in lesson.terms),
        *(exercise.question for exercise in lesson.exercises),
    ]


def shared_terms(report: Report, lesson: Lesson) -> list[Term]:
    """Return the terms of the glossary that a lesson uses, by symbol or by name, and does not define anew."""
    checks = [step.text for step in lesson.steps if step.role == "check"]
    return terms_in(report.glossary, [*argument(lesson), *checks], but=defined(lesson.terms))


def terms_in(glossary: Iterable[Term], texts: Sequence[Prose], but: Iterable[Tex] = ()) -> list[Term]:
    """Return the terms that these texts use, by name or by a symbol that is not among `but`."""
    used, words = symbols_in(texts) - set(but), " ".join(texts).lower()
    return [
        term
        for term in glossary
        if defined([term]) & used or re.search(rf"\b{re.escape(term.name.lower())}", words)
    ]


def undefined(report: Report, lesson: Lesson) -> set[Tex]:
    """Return the symbols of a lesson that neither it nor the glossary defines."""
    return symbols_in(argument(lesson)) - defined((*report.glossary, *lesson.terms)) - STANDARD
