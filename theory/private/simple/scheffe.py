"""The Scheffé test: the bit says whether p1 >= p0 at the user's value, and the cutoff lies midway.

For (0.9, 0.1) against (0.7, 0.3), alpha = 1 and epsilon = 0.05, the midpoint cutoff with 1,000 users is 368,
and the risk 0.0338.

The test is that of Li, Berrett and Yu, "On robustness and local differential privacy", Annals of Statistics,
2023 (not consulted), which the slides present.
"""

from dataclasses import dataclass

from theory.kernel.enclosure import Enclosure
from theory.private.simple.one_bit import BitTest, total
from theory.private.simple.separation import Separation


@dataclass(frozen=True, eq=False)
class Scheffe(BitTest):
    """Its bit keeps the whole distance, so once it breaks down, so does every test."""

    pair: Separation

    def risk(self, n: int, digits: int | None = None) -> Enclosure:
        """Return the risk at the midpoint. Past the breakdown point it is 1, as is every test's."""
        if self.possible is False:
            return self.best_risk(n, digits)
        low, high = self.midpoint(n)
        at = {cutoff: self.errors(n, cutoff, digits) for cutoff in (low, high)}
        # Between cutoffs that are further apart, one error falls as the other rises.
        crossed = [(at[low][0], at[high][1]), (at[high][0], at[low][1])]
        risks = [total(*errors) for errors in (at.values() if high - low <= 1 else crossed)]
        return self.labelled(min(r.lower for r in risks), max(r.upper for r in risks), digits)
