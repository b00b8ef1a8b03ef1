"""The second route to every integral: mpmath on its definition, in a process beside the run."""

from collections.abc import Sequence
from typing import Any

from mpmath import mpf
from sympy import Expr

from theory.densities.crosscheck.definitions import CONSTANTS, DIVERGENCES, from_definitions
from theory.densities.integrals.single import integrate
from theory.distributions import Density
from theory.kernel.absence import Missing, NotReached
from theory.kernel.enclosure import Enclosure
from theory.timelimit import TimeUp, is_child, limited, started

SECONDS = 120
"""A last resort against a hang. The work is bounded by counts, and takes a small part of this."""
UNWEIGHED = 1e-35
"""A little above the mass that a detail may have and leave no cut in the landscape."""


class Definitions:
    """The integrals of one density, started early and waited for when first read."""

    def __init__(self, density: Density, digits: int) -> None:
        self._density, self._digits = density, digits
        self._job: Any = None
        self._values: dict[tuple[str, Expr | None], Enclosure | Missing] = {}
        self._absent = NotReached("mpmath was not asked for this.")

    def start(self, ids: frozenset[str], shifts: Sequence[Expr]) -> None:
        """Begin on the integrals among `ids`."""
        wanted = tuple(id for id in (*CONSTANTS, *DIVERGENCES) if id in ids)
        arguments = self._density, wanted, tuple(shifts), self._digits
        if self._density.is_polynomial and set(wanted) <= set(CONSTANTS):
            # Done sooner than a process could start.
            self._values = from_definitions(*arguments) if wanted else {}
        elif wanted and is_child():
            self._values = limited(from_definitions, *arguments, seconds=SECONDS)
        elif wanted:
            self._job = started(from_definitions, *arguments, seconds=SECONDS)

    def beside(self, first: Enclosure | Missing, id: str, shift: Expr | None = None) -> Enclosure | Missing:
        """Return the integral where it can be compared with the `first` route's.

        A sum over nodes is finite also where the integral is infinite or does not exist, so it is a second
        opinion only on an integral that is known to be finite. It may also fall short by what lies in
        details that have a huge score and next to no mass.
        """
        second = self._value(id, shift)
        if isinstance(first, Missing):
            return first
        if isinstance(second, Missing) or first.overlaps(second):
            return second
        if not first.is_finite:
            return NotReached("No sum over nodes can show that an integral is finite.")
        if 0 < first.lower - second.upper <= self._unseen(id, shift):
            return NotReached("Some of the integral lies in a detail too light for mpmath to find.")
        return second

    def _unseen(self, id: str, shift: Expr | None) -> mpf:
        """Return about the most that the details without mass can add to an integral."""
        integrals = integrate(self._density)
        if isinstance(integrals.fisher, Missing):
            return mpf(0)
        mu = mpf(0 if shift is None else shift.evalf())
        # Twice their information leaves room for rounding, and Cauchy and Schwarz bound their E|score|.
        fisher = 2 * integrals.fisher_beyond_cuts.upper
        score = (fisher * UNWEIGHED) ** 0.5
        kl = 2 * fisher * mu**2
        shares = {"fisher": fisher, "mean_abs_score": score, "tv": score * mu, "hellinger2": kl / 4}
        return kl if id in ("kl", "kl_reverse") else shares.get(id, mpf(0))

    def _value(self, id: str, shift: Expr | None) -> Enclosure | Missing:
        """Wait for one integral."""
        job, self._job = self._job, None
        if job:
            try:
                self._values = job.result()
            except TimeUp:
                self._absent = NotReached(f"mpmath did not finish in {SECONDS} s.")
        return self._values.get((id, shift), self._absent)
