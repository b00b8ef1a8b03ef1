r"""The markup of a report's sentences, small enough that every renderer supports all of it.

`$...$` is LaTeX mathematics, `**...**` is strong and `` `...` `` is code. Outside mathematics a backslash
makes the next of ``\ $ * ` `` an ordinary character. Nothing else is special.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

PROPOSITION = "**Proposition**"
"""In a lesson's statement it opens a bound that the run proved, which LaTeX numbers and labels."""

_SPECIAL = r"[\\$*`]"
_SPAN = re.compile(
    rf"\\{_SPECIAL}"
    r"|\$(?P<math>(?:\\.|[^\\$])+)\$"
    r"|\*\*(?P<strong>(?:\\.|\$(?:\\.|[^\\$])+\$|[^\\*$])+)\*\*"
    r"|`(?P<code>(?:\\.|[^\\`])+)`",
    re.DOTALL,
)


class Span(NamedTuple):
    kind: Literal["text", "math", "strong", "code"]
    content: str


def literal(text: str) -> str:
    """Return prose that reads as `text` does. Everything a user wrote enters prose through here."""
    return re.sub(_SPECIAL, r"\\\g<0>", text)


def spans(prose: str) -> Iterator[Span]:
    """Split prose into its spans, with the escapes removed from all but mathematics."""
    start = 0
    for match in _SPAN.finditer(prose):
        if match.lastgroup is None:
            continue
        if match.start() > start:
            yield Span("text", _unescape(prose[start : match.start()]))
        if match["math"]:
            yield Span("math", match["math"])
        elif match["strong"]:
            for span in spans(match["strong"]):
                yield Span("strong", span.content) if span.kind == "text" else span
        else:
            yield Span("code", _unescape(match["code"]))
        start = match.end()
    if start < len(prose):
        yield Span("text", _unescape(prose[start:]))


def written(parts: Iterable[Span]) -> str:
    """Join spans into prose again."""
    marks = {"text": "", "math": "$", "strong": "**", "code": "`"}
    return "".join(
        marks[kind] + (content if kind == "math" else literal(content)) + marks[kind]
        for kind, content in parts
    )


def _unescape(text: str) -> str:
    return re.sub(rf"\\({_SPECIAL})", r"\1", text)
