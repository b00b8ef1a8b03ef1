"""Phrases that the error messages share."""

import difflib
import unicodedata
from collections.abc import Iterable, Sequence


def quoted(text: str) -> str:
    """Quote a user's text: briefly, on one line, and without the characters that steer a terminal."""
    shown = text if len(text) <= 60 else f"{text[:40]}…{text[-15:]}"
    return "'" + "".join(c if c.isprintable() else repr(c)[1:-1] for c in shown) + "'"


def first_few(items: Sequence[object], most: int) -> str:
    """List so many items at most, with dots for the rest."""
    return ", ".join(map(str, items[:most])) + ", …" * (len(items) > most)


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.0) -> str | None:
    """Return the choice most like `word`, whatever its case."""
    by_folded = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(word[:60].casefold(), by_folded, n=1, cutoff=cutoff)
    return by_folded[close[0]] if close else None


def one_of(word: str, choices: Iterable[str]) -> str:
    """Return the remedy for a word that is none of the choices."""
    choices = list(choices)
    close = nearest(word, choices, cutoff=0.45)
    return f"{f'Did you mean {close}? ' if close else ''}The choices are {', '.join(choices)}."


def folded(label: str) -> str:
    """Return a label without what people vary when they type it: case and spaces."""
    return unicodedata.normalize("NFKC", " ".join(label.split()).casefold())
