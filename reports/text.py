"""Plain text that is safe to show."""

import re

_BREAKS = re.compile(r"[\t\n\r\u2028\u2029]+")
# Control codes, the marks that reorder a line, lone surrogates, and the two characters that XML forbids.
_HIDDEN = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    r"""Return `text` on one line, with each character that a display would obey spelled out, as `\x1b`."""
    return _HIDDEN.sub(lambda match: ascii(match[0])[1:-1], _BREAKS.sub(" ", text))
