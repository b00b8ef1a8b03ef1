"""What stands around a pasted density or mass function: `f(t) =`, `lambda x:`, `@(x)`, a closing `;`.

The heading is dropped, and only the name that it gives to the variable is kept.
"""

import re
from collections.abc import Collection

from theory.errors import InputError
from theory.inputs import limits
from theory.inputs.formulas.latex import name_of, unwrapped, without_spacing
from theory.inputs.messages import quoted

_NAME = r"\\?[^\W\d]\w*+(?:\{(?:[^{}]|\{[^{}]*\})*\}|(?<=_)\\[A-Za-z]+)?+"
_ARGUMENTS = r"\((?P<arguments>[^()]*)\)"
_HEADINGS = (
    rf"(?P<log>\\?(?:log|ln)\s+)?(?P<name>{_NAME})\s*+(?:{_ARGUMENTS}\s*+)?"
    r"(?::?=|∝|\\propto|<-(?=\s*function))",
    r"lambda\s++(?P<arguments>[\w\s,]++):",
    rf"(?:@|function)\s*+{_ARGUMENTS}",
    rf"def\s+\w+\s*+{_ARGUMENTS}\s*+:",
    r"return\s",
)
"""Each may follow those before it, as in f = lambda x:."""
_EQUALS = re.compile(r"(?<![<>=!])=(?!=)|∝|\\propto")


def without_heading(
    text: str, variables: Collection[str], parameters: Collection[str], functions: Collection[str], log: bool
) -> tuple[str, list[str]]:
    """Return the formula itself, and the names of its variable. `log` says that it is a log-density."""
    limits.FORMULA_LENGTH.check(len(text), "The formula", "Shorten it.")
    body, named = without_spacing(unwrapped(text)).strip(), list(variables)
    for pattern in _HEADINGS:
        if not (heading := re.match(pattern, body)):
            continue
        parts = heading.groupdict()
        arguments = _arguments(parts.get("arguments") or "", parameters)
        # x = 1 and exp(x) = 1 are equations.
        taken = functions if arguments else (*variables, *parameters)
        if arguments is None or (parts.get("name") or "").lstrip("\\") in taken:
            break
        if parts.get("log") and not log:
            cause = f"{quoted(heading[0])} starts a logarithm."
            raise InputError(cause, "Give a log-density as psi, or in Python with log=True.")
        named = [name for name in arguments if name not in parameters][:1] or named
        body = body[heading.end() :].strip()
    if _EQUALS.search(body) and "\\begin" not in body:
        raise InputError(
            f"{quoted(body)} holds an = that follows no heading such as f(x).",
            "Write the formula alone. Arguments go by position, and conditions compare with <, <=, > or >=.",
        )
    return body.removesuffix(";"), named


def _arguments(text: str, parameters: Collection[str]) -> list[str] | None:
    """Return the names in `x; a, b` or in `X = k`, or None if one of them is more than a name."""
    if not text.strip():
        return []
    names = [name_of(part.split("=")[-1].strip(), parameters) for part in re.split(r"[,;|]|\\mid", text)]
    return names if all(name.isidentifier() for name in names) else None
