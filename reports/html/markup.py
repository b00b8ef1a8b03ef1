"""Prose and formulas as HTML, and the template environment that escapes everything else."""

import re
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

from reports import formulas, notation, outline, typed
from reports.prose import literal, spans
from reports.record import Prose, Tex
from reports.text import printable

_CLOSING = ".,;:!?)]’”"
_PRIME = re.compile(r"<mo(?=[^>]*>[′″‴⁗]</mo>)")
_LOW_BRACKETS = re.compile(
    r"\\left([(\[|])((?:(?!\\(?:left|right|middle|sum|prod|int|begin|.?frac|.?binom)).)*)\\right([)\]|])"
)


@cache
def environment() -> Environment:
    templates = Environment(
        loader=PackageLoader("reports"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(outline=outline, notation=notation)
    templates.filters.update(
        prose=prose, plain=plain, display=display, slug=outline.slug, heading=outline.title
    )
    return templates


@pass_context
def plain(context: Context, text: str) -> Markup:
    """Return plain text, with the formulas in it typeset."""
    return prose(context, literal(text))


@pass_context
def prose(context: Context, text: Prose, as_typed: bool = False) -> Markup:
    """Return prose. A page gives its template the user's `own` words, which are never read as formulas."""
    parts = list(spans(text) if as_typed else typed.spans(text, context["own"]))
    written, closing = [], ""
    for (kind, content), after in zip(parts, [*parts[1:], None], strict=False):
        content, closing = printable(content.removeprefix(closing)), ""
        if kind == "math":
            # A line may break on either side of a formula, so its punctuation is tied to it.
            if after and after.kind == "text":
                closing = after.content.removesuffix(after.content.lstrip(_CLOSING))
            written.append(_formula(content, display=False, closing=closing))
        elif kind == "text":
            written.append(escape(content))
        else:
            written.append(Markup(f"<{kind}>{{}}</{kind}>").format(content))
    return Markup().join(written)


def display(tex: Tex) -> Markup:
    """Return a displayed formula, which wraps where it can and scrolls where it cannot."""
    return Markup('<div class="display">{}</div>').format(_formula(printable(tex), display=True))


def _formula(tex: Tex, display: bool, closing: str = "") -> Markup:
    if not formulas.is_harmless(tex):
        return Markup('<code class="unset">{}</code>{}').format(tex, closing)
    *cut, rest = formulas.pieces(tex)
    first, last = [_math(piece, display, goes_on=True) for piece in cut], _math(rest, display)
    if closing:
        last = Markup('<span class="tied">{}{}</span>').format(last, closing)
    return Markup('<span class="formula">{}</span>').format(Markup("<wbr>").join([*first, last]))


def _snug(tex: Tex) -> Tex:
    """Fix the size of brackets around nothing tall: Chromium leaves room for a stretchy one's largest."""

    def fixed(match: re.Match[str]) -> str:
        return "{" + match[1].replace("|", r"\lvert ") + match[2] + match[3].replace("|", r"\rvert ") + "}"

    count = 1
    while count:
        tex, count = _LOW_BRACKETS.subn(fixed, tex)
    return tex


def _math(tex: Tex, display: bool, goes_on: bool = False) -> Markup:
    element = formulas.mathml(_snug(tex), display) or formulas.mathml(tex, display) or ""
    body = _PRIME.sub('<mo class="prime"', element.partition(">")[2].removesuffix("</math>"))
    if goes_on:
        # An operator gets its spaces only between two operands.
        body = re.sub(r"<mo [^>]*>([=+−≤≥≈∼≍→⋅×]|&[lg]t;)</mo>$", r"<mo>\1</mo><mi></mi>", body)
    source = Markup('<annotation encoding="application/x-tex">{}</annotation>').format(tex)
    style = ' displaystyle="true"' * display
    return Markup(f"<math{style}><semantics><mrow>{body}</mrow>{source}</semantics></math>")
