r"""Text, prose and formulas as LaTeX that pdflatex compiles with its standard fonts.

Symbols and Greek become mathematics, and accents become commands. A character that those fonts lack becomes
`\tcchar{code}{character}`, which prints its code point unless the author defines it otherwise.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

from reports import formulas, unicode_math
from reports.latex import numerals
from reports.prose import spans
from reports.record import Prose, Tex
from reports.text import printable

_ESCAPES = {sign: f"\\{sign}" for sign in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\textquotedbl{}",
    "[": "{[}",  # or it might be read as the option of the command before it
    "\u2009": r"\,",
    "\u202f": r"\,",
}
_ESCAPES |= dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο‐‑", "ABEZHIKMNOPTXo--", strict=True))
_SYMBOLS = {"−": "-", "′": "'", "″": "''", "‴": "'''", "√": r"\surd", "✗": r"\times", "∆": r"\Delta"}
_SYMBOLS |= {"⋅": r"\cdot", "‖": r"\|"}
_SYMBOLS |= {letter: rf"\mathbb{{{unicodedata.normalize('NFKC', letter)}}}" for letter in "ℕℤℚℝℂℙ𝔼"}
_NATIVE = re.compile("[ -~\xa0-\xffıŁłŒœĐđ–—‘’‚“”„†•…‰‹›€]")
_MARKS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327\u0328"
_ACCENTS = dict(zip(_MARKS, "`'^~=u.\"rHvdck", strict=True))
_LETTER = re.compile(r".[\u0300-\u036f]*")
_LIGATURE = re.compile(r"(?<=[-,])(?=[-,])|(?<=')(?=')(?!'*\})")
_LONGEST_WORD = 40
"""About half a line, in digits. A longer word that could not break might run into the margin."""
_WIDER = {"text": 1.0, "math": 1.1, "code": 1.05, "strong": 1.17}
"""How much wider than text each kind of span is set. The values were only found to work."""


def text(words: str, longest: float = _LONGEST_WORD) -> str:
    """Return LaTeX that prints `words`. A word wider than `longest` characters may break anywhere."""
    written = []
    for word in printable(words).split(" "):
        letters = [_letter(letter) for letter in _LETTER.findall(re.sub(r"^'(?=\w)", "‘", word))]
        written.append(r"\tcbreak{}".join(letters) if _width(word) > longest + 1e-9 else "".join(letters))
    return _LIGATURE.sub("{}", " ".join(written))


def code(words: str, longest: float = _LONGEST_WORD) -> str:
    quoted = (text(part, longest) for part in words.split("'"))
    return r"\texttt{" + r"\textquotesingle{}".join(quoted) + "}"


def prose(markup: Prose, longest: float = _LONGEST_WORD, plain: Callable[[str, float], str] = text) -> str:
    setters = {"text": plain, "math": _inline, "code": code, "strong": _strong}
    return "".join(setters[kind](content, longest / _WIDER[kind]) for kind, content in spans(markup))


def cell(markup: Prose, longest: float = _LONGEST_WORD) -> str:
    """Return a table's cell or a finding as `prose` does, but with its numbers set as mathematics."""
    written = prose(markup, longest, _with_numbers)
    # A star would be read as part of the line break before it.
    return "{}" + written if written.startswith("*") else written


def without_macros(latex: str) -> str:
    """Rewrite what this module wrote with LaTeX's own commands alone."""
    spelled = re.sub(r"\\tcchar\{(\w+)\}\{.\}", r"{[}U+\1]", latex)
    return spelled.replace(r"\tcbreak", r"\allowbreak").replace(r"\tcfit", "")


def display(tex: Tex, lead: str = "") -> str:
    """Return a displayed formula that breaks between its pieces, and shrinks a piece that is too wide."""
    body = _fitted(formulas.pieces(tex), r"\displaystyle ") if formulas.is_harmless(tex) else code(tex)
    return rf"\tcdisplay{{{lead}{body}}}"


def word_widths(markup: Prose) -> list[float]:
    """Estimate how wide each word of a table's cell is set, in digits."""
    widths = [0.0]
    for kind, content in spans(markup):
        first, *others = (unicode_math.line(content) if kind == "math" else printable(content)).split(" ")
        measure = _width_with_numbers if kind == "text" else _width
        widths[-1] += _WIDER[kind] * measure(first)
        widths += [_WIDER[kind] * measure(word) for word in others]
    return widths


def _width(word: str) -> float:
    lacking = sum(_letter(letter).startswith(r"\tcchar") for letter in word if not letter.isascii())
    wide = sum(letter.isupper() or letter in "mw%&@=+<>≤≥≈−—→" for letter in word)
    broad = sum(letter in "bdhknpquvxy" for letter in word)
    return len(word) + 0.6 * wide + 0.12 * broad + 8 * lacking


def _width_with_numbers(word: str) -> float:
    return numerals.width(word) if numerals.is_number(word) else _width(word)


def _with_numbers(words: str, longest: float) -> str:
    def typeset(word: str) -> str:
        if numerals.is_number(word):
            return numerals.typeset(word, longest)
        return f"${word}$" if word in ("<", ">") else text(word, longest)

    return " ".join(map(typeset, printable(words).split(" ")))


def _strong(words: str, longest: float) -> str:
    return rf"\textbf{{{text(words, longest)}}}"


def _inline(tex: Tex, longest: float) -> str:
    if not formulas.is_harmless(tex):
        return code(tex, longest)
    parts = formulas.pieces(tex)
    narrow = all(len(unicode_math.line(part)) <= 0.6 * longest for part in parts)
    return f"${_formula(tex)}$" if narrow else _fitted(parts)


def _fitted(parts: list[Tex], style: str = "") -> str:
    # The empty group keeps the space after an operator that ends a piece.
    ends = ["{}"] * (len(parts) - 1) + [""]
    boxes = [rf"\tcfit{{${style}{_formula(part)}{end}$}}" for part, end in zip(parts, ends, strict=True)]
    return "\\allowbreak\n".join(boxes)


def _formula(tex: Tex) -> str:
    return re.sub(r"[^ -~]", lambda match: rf"\text{{{_letter(match[0])}}}", printable(tex))


@cache
def _letter(letter: str) -> str:
    """Set one character, with any combining marks after it."""
    if letter in _ESCAPES:
        return _ESCAPES[letter]
    if symbol := _SYMBOLS.get(letter) or _commands().get(letter):
        return rf"\ensuremath{{{symbol}}}"
    if _NATIVE.fullmatch(letter):
        return letter
    base, *marks = list(unicodedata.normalize("NFD", letter))
    if marks and marks[-1] in _ACCENTS and r"\tcchar" not in (under := _letter(base + "".join(marks[:-1]))):
        return rf"\{_ACCENTS[marks[-1]]}{{{under}}}"
    if len(letter) > 1:
        return "".join(map(_letter, letter))
    plainer = unicodedata.normalize("NFKC", letter)
    if plainer != letter:
        styles = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}
        style = styles.get(unicodedata.decomposition(letter).partition(" ")[0])
        return f"{style}{{{text(plainer)}}}" if style else text(plainer)
    return rf"\tcchar{{{ord(letter):04X}}}{{{letter}}}"


@cache
def _commands() -> dict[str, str]:
    """Map each symbol to the first command of the vocabulary that draws it."""
    drawn = [(unicode_math.line(command), command) for command in reversed(formulas.VOCABULARY)]
    return {symbol: command for symbol, command in drawn if len(symbol) == 1 and not symbol.isascii()}
