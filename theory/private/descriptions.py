"""A distribution in one line of plain text, so that a summary can echo how it was read."""

from sympy import oo

from theory.distributions import Categories, Density, Distribution
from theory.typeset import plain

MOST_LABELS = 6


def describe(distribution: Distribution) -> str:
    if isinstance(distribution, Categories):
        size = len(distribution.labels)
        pairs = zip(distribution.labels[:MOST_LABELS], distribution.probabilities, strict=False)
        more = f", … ({size:,} categories)" if size > MOST_LABELS else ""
        return f"{{{', '.join(f'{label}: {float(mass):.7g}' for label, mass in pairs)}{more}}}"
    lower, upper = distribution.support
    support = "" if (lower, upper) == (-oo, oo) else f" on [{plain(lower)}, {plain(upper)}]"
    if isinstance(distribution, Density):
        return f"density with psi(z) = {plain(distribution.psi)}{support}"
    return f"pmf proportional to {plain(distribution.weight)}{support}"
