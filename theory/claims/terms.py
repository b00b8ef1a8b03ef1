"""How a lesson defines a symbol or a word."""

from reports.record import Term


def term(name: str, symbols: str, meaning: str) -> Term:
    """Return a definition. `symbols` are formulas with semicolons between them, and none for a word."""
    return Term(name=name, symbols=tuple(filter(None, symbols.split("; "))), meaning=meaning)


ENCLOSURE = term(
    "enclosure",
    "",
    "Two numbers between which a value is proved to lie, by arithmetic that accounts for every rounding.",
)
