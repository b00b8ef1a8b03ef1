"""Formulas that stand in plain text as one would type them, such as `k = d^(1/4)` or `sqrt(d)/5`.

A verdict's reason, a witness and a legend are plain text, which programs and terminals show as it is. For a
page, this module finds the formulas in such text and writes them in LaTeX. Every sign keeps its place: only
powers, roots, absolute values and `*` change their form. A formula that has none of these, or that could be
read in two ways, stays text. So do the words that a user chose.
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from pydantic import JsonValue

from reports import formulas, prose
from reports.prose import Span
from reports.record import Prose, Report, Tex

_GREEK = {
    letter: unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA").lower()
    for letter in "αβγδεζηθκλμνξπρστφχψω"
}
_GREEK |= {letter: _GREEK[letter.lower()].capitalize() for letter in "ΓΔΘΛΣΦΨΩ"}
_NAMES = {name: rf"\{name} " for name in _GREEK.values()}
_NAMES |= {letter: _NAMES[name] for letter, name in _GREEK.items()}
_NAMES |= {"ε": r"\varepsilon ", "φ": r"\varphi ", "inf": r"\infty ", "∞": r"\infty "}
_FUNCTIONS = ("exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh", "min", "max")
_SIGNS = {"−": "-", "≤": r"\le ", "≥": r"\ge ", "<=": r"\le ", ">=": r"\ge ", "≈": r"\approx "}
_SIGNS |= {"≪": r"\ll ", "≫": r"\gg ", "≠": r"\ne "}
_DIGITS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉", "0123456789" * 2)

_LETTER = f"[A-Za-z{''.join(_GREEK)}]"
_TYPED = re.compile(r"[\^*√]|sqrt\(|abs\(")
_START = re.compile(rf"(?<![\w.\^/*√)\]|])(?<![\^/*√] )(?:[-−(√\d]|{_LETTER})")
_NUMBER = re.compile(r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?:e[-+]?\d+)?", re.ASCII)
_NAME = re.compile(rf"([A-Za-z]{{2,}}|{_LETTER}|∞)(_?[0-9]+|[₀-₉]+)?([′″‴]?)(\*(?=[√ ,;:)]|\.?$|\. ))?")
_RAISED = re.compile("[⁰¹²³⁴-⁹]+")
_POWER = re.compile(r"(?:\^|\*\*)([-−]?)")
_TIMES = re.compile(r"[*/]| (?=\S)|")
_SPACED = re.compile(r" (<=|>=|[-−+=<>≤≥≈≪≫≠]) ")
_INSIDE = re.compile(r" ?(<=|>=|[-−+=<>≤≥≈≪≫≠,]) ?")
_DEEPEST = 20
"""Levels of brackets and powers. A deeper formula stays text."""
_LONGEST = 2000
"""Characters of text in which formulas are sought. The search takes time that is quadratic in this."""


def own_words(report: Report) -> frozenset[str]:
    """Return the user's name for the problem and labels for its categories, where they look like formulas."""

    def keys(value: JsonValue) -> Iterator[str]:
        for key, inner in value.items() if isinstance(value, dict) else ():
            yield from (key, *keys(inner))

    words = (report.name, *keys(report.input), *(point.name for point in report.points))
    return frozenset(word for word in words if _TYPED.search(word))


def spans(text: Prose, own: frozenset[str]) -> Iterator[Span]:
    """Split prose into its spans, with the typed formulas as mathematics. The `own` words stay text."""
    for span in prose.spans(text):
        start = 0
        for begin, end, tex in _formulas(span.content, own) if span.kind in ("text", "strong") else ():
            yield from [Span(span.kind, span.content[start:begin])] if begin > start else []
            yield Span("math", tex)
            start = end
        if start < len(span.content):
            yield Span(span.kind, span.content[start:])


def _formulas(text: str, own: frozenset[str]) -> Iterator[tuple[int, int, Tex]]:
    if len(text) > _LONGEST or not _TYPED.search(text):
        return
    for word in sorted(own, key=lambda word: (-len(word), word)):
        text = text.replace(word, "_" * len(word))
    text = re.sub("“[^”]*”", lambda quoted: "_" * len(quoted[0]), text)
    place = 0
    while start := _START.search(text, place):
        place = start.end()
        read = _Reader(text).terms(start.start(), depth=0)
        if read and read.is_typed and not re.match(r"[\w^]|\*\*", text[read.end :]):
            tex = re.sub(r" (?![A-Za-z])", "", read.tex)
            if formulas.is_harmless(tex):
                yield start.start(), read.end, tex
                place = read.end


class _Read(NamedTuple):
    """A part of a formula that ends before `end`. A word has several letters, and may well be English."""

    tex: Tex
    end: int
    is_typed: bool = False
    is_word: bool = False


class _Reader(NamedTuple):
    """Each method reads as much as it can from a place. At depth 0 it stands in a sentence."""

    text: str

    def terms(self, at: int, depth: int) -> _Read | None:
        read = self.product(at, depth)
        if read and read.is_word and not depth:
            return None
        while read and (sign := (_INSIDE if depth else _SPACED).match(self.text, read.end)):
            term = self.product(sign.end(), depth)
            if not term or (term.is_word and not depth):
                break
            read = _joined(read, _SIGNS.get(sign[1], sign[1]), term)
        return read

    def product(self, at: int, depth: int) -> _Read | None:
        minus = "-" * self.text.startswith(("-", "−"), at)
        read = last = self.power(at + len(minus), depth)
        divided = False
        while read and last and (times := _TIMES.match(self.text, read.end)):
            sign = times[0]
            factor = self.power(times.end(), depth) if depth or sign != " " else None
            if not factor or (sign in ("", " ") and (last.is_word or factor.is_word)):
                break
            # Side by side, 2*3 would read as 23, and a/b*c as a/(bc).
            is_wordy = last.is_word or factor.is_word or last.tex.startswith(r"\text")
            needs_dot = divided or is_wordy or self.text[times.end()].isdigit()
            gap = "" if last.tex.strip("\\ ") in _FUNCTIONS else r"\,"
            written = {"*": r"\cdot " * needs_dot, " ": gap}.get(sign, sign)
            read, last = _joined(read, written, factor, is_typed=sign == "*"), factor
            divided |= sign == "/"
        return read and read._replace(tex=minus + read.tex)

    def power(self, at: int, depth: int) -> _Read | None:
        base = self.atom(at, depth)
        if base and (raised := _RAISED.match(self.text, base.end)):
            return _Read(f"{base.tex}^{{{raised[0].translate(_DIGITS)}}}", raised.end(), base.is_typed)
        if base and (caret := _POWER.match(self.text, base.end)):
            exponent = self.operand(caret.end(), depth, negated=bool(caret[1]))
            return exponent and _Read(f"{base.tex}^{{{exponent.tex}}}", exponent.end, is_typed=True)
        return base

    def operand(self, at: int, depth: int, negated: bool = False) -> _Read | None:
        """Read what follows ^ or √, less its brackets. In z^2y or √n², where it ends is unclear."""
        inner = self.bracket(at, depth)
        # Reading a bad bracket again as an atom would double the time at each level.
        read = inner if self.text.startswith("(", at) else self.atom(at, depth + 1)
        if not read or re.match(r"\^|\*\*" if inner else r"[\w^]|\*\*", self.text[read.end :]):
            return None
        return read._replace(tex=f"-({read.tex})" if negated and inner else "-" * negated + read.tex)

    def bracket(self, at: int, depth: int) -> _Read | None:
        inner = self.terms(at + 1, depth + 1) if self.text.startswith("(", at) else None
        return inner._replace(end=inner.end + 1) if inner and self.text.startswith(")", inner.end) else None

    def atom(self, at: int, depth: int) -> _Read | None:
        if depth > _DEEPEST:
            return None
        if number := _NUMBER.match(self.text, at):
            written = rf"\text{{{number[0]}}}" if "e" in number[0] else number[0].replace(",", "{,}")
            return _Read(written, number.end())
        if self.text.startswith("√", at):
            root = self.operand(at + 1, depth)
            return root and _Read(rf"\sqrt{{{root.tex}}}", root.end, is_typed=True)
        if not (name := _NAME.match(self.text, at)):
            inner = self.bracket(at, depth)
            return inner and _Read(f"({inner.tex})", inner.end, inner.is_typed)
        symbol = _symbol(name)
        if len(name[1]) == 1 or not self.text.startswith("(", name.end()):
            return symbol
        if not (inner := self.bracket(symbol.end, depth)):
            return None
        if form := {"sqrt": r"\sqrt{{{}}}", "abs": r"\lvert {}\rvert "}.get(name[0]):
            return _Read(form.format(inner.tex), inner.end, is_typed=True)
        function = r"\Gamma " if name[0] == "gamma" else symbol.tex
        return _Read(f"{function}({inner.tex})", inner.end, inner.is_typed)


def _symbol(name: re.Match[str]) -> _Read:
    letters, index, prime, star = name.groups(default="")
    known = rf"\{letters} " if letters in _FUNCTIONS else _NAMES.get(letters)
    is_word = not known and len(letters) > 1
    tex = known or (rf"\mathrm{{{letters}}}" if is_word else letters)
    tex += f"_{{{index.lstrip('_').translate(_DIGITS)}}}" if index else ""
    tex += "'" * " ′″‴".index(prime or " ") + "^*" * len(star)
    return _Read(tex, name.end(), is_word=is_word)


def _joined(left: _Read, sign: Tex, right: _Read, is_typed: bool = False) -> _Read:
    return _Read(left.tex + sign + right.tex, right.end, is_typed or left.is_typed or right.is_typed)
