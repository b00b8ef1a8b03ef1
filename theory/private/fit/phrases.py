"""How claims and exhibits name a plan's cells, and the alternatives that it covers."""

from numerics.private.fit.bins import Bins
from numerics.private.fit.categories import GivenBins
from numerics.private.fit.planning import Plan
from theory.claims.numbers import distinct_ends
from theory.private.fit.study import Study

OVER_THE_COINS = (
    "The power of public-coins is an average over its coins: with any one toss some changes have less, and "
    "one that is made to suit it can hide."
)


def over_the_coins(*plans: Plan | None) -> str:
    """Return the sentence to append where the power of one of these plans is stated."""
    return f" {OVER_THE_COINS}" * any(plan and plan.method == "public-coins" for plan in plans)


def region(plan: Plan) -> str:
    """Say in plain text what B is."""
    cells = plan.cells
    if cells.edges is not None:
        lower, upper = distinct_ends(cells.edges[0], cells.edges[-1], 3)
        return f"{cells.size:,} bin{'s' * (cells.size > 1)} on [{lower}, {upper}]"
    if cells.size == 1:
        return "the largest category"
    return f"the {cells.size:,} largest categories" if cells.tail else f"all {cells.size:,} categories"


def covered(study: Study) -> str:
    """Name, in plain text, all that the power holds against."""
    far = f"at distance {study.goal.delta:g} or more"
    if isinstance(study.layout, GivenBins):
        return f"every distribution whose masses in the bins, and outside them, are {far}"
    if not isinstance(study.layout, Bins):
        return f"every distribution {far}"
    return (
        f"every density {far} whose difference from p0 has smoothness {study.layout.smoothness:g} and "
        f"lipschitz {study.layout.lipschitz:g}"
    )
