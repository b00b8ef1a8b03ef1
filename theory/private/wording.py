"""The phrases that both kinds of private report share."""

from collections.abc import Sequence

from reports.record import Claim, Paragraph
from theory.distributions import Categories, Density, Distribution
from theory.typeset import brief, listed, on_support, plain

MOST_LABELS = 6
"""So many labels fit on one line of a summary."""
SOURCE = (
    "Tom Berrett's talk “Hypothesis testing under local differential privacy” (2022), called the slides here"
)
SCANNED = Paragraph(
    text="We read a scanned copy of the slides, so a slip below may be the scan's and not the author's. This "
    "report uses the corrected statements, and nothing here affects a verdict or the exit status."
)


def describe(distribution: Distribution) -> str:
    """Return a distribution in one line of plain text, so that a summary can echo how it was read."""
    if isinstance(distribution, Categories):
        size = len(distribution.labels)
        pairs = zip(distribution.labels[:MOST_LABELS], distribution.probabilities, strict=False)
        more = f", … ({size:,} categories)" if size > MOST_LABELS else ""
        return f"{{{', '.join(f'{label}: {float(mass):.7g}' for label, mass in pairs)}{more}}}"
    support = on_support(*distribution.support)
    if isinstance(distribution, Density):
        return f"density with psi(z) = {brief(plain(distribution.psi))}{support}"
    return f"pmf proportional to {plain(distribution.weight)}{support}"


def how_to_read(*distributions: Distribution) -> str:
    """Return the sentence to append where `describe` has shown these, if a density is among them."""
    sentence = (
        r" A density is given by $\psi$, its logarithm up to a constant. In that formula, and in a set of "
        "values, $z$ stands for a user's value and not for a report."
    )
    return sentence * any(isinstance(each, Density) for each in distributions)


def having(claims: Sequence[Claim], *verdicts: str) -> str:
    """Name the claims with any of these verdicts."""
    return listed([claim.id for claim in claims if claim.verdict in verdicts], "and")


def distrust(claims: Sequence[Claim]) -> str | None:
    """Return the sentence that takes the place of a plan, if one of these claims failed."""
    failed = having(claims, "refuted", "contradicted")
    return f"Trust no plan in this report: it fails {failed}." if failed else None
