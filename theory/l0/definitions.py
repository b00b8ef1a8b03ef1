"""The second route to every integral: mpmath on its definition, in a process beside the run."""

from collections.abc import Sequence
from typing import Any

from sympy import Expr

from theory.densities.definitions import CONSTANTS, DIVERGENCES, from_definitions
from theory.distributions import Density
from theory.enclosure import Enclosure, Missing
from theory.timelimit import TimeUp, started

SECONDS = 120


class Definitions:
    def __init__(self, density: Density, digits: int) -> None:
        self._density, self._digits = density, digits
        self._job: Any = None
        self._values: dict[tuple[str, Expr | None], Enclosure | Missing] = {}
        self._absent = Missing("mpmath was not asked for this.")

    def start(self, ids: frozenset[str], shifts: Sequence[Expr]) -> None:
        """Begin on the integrals among `ids`."""
        wanted = tuple(id for id in (*CONSTANTS, *DIVERGENCES) if id in ids)
        arguments = self._density, wanted, tuple(shifts), self._digits
        if self._density.is_polynomial and set(wanted) <= set(CONSTANTS):
            # Done sooner than a process could start.
            self._values = from_definitions(*arguments) if wanted else {}
        elif wanted:
            self._job = started(from_definitions, *arguments, seconds=SECONDS)

    def value(self, id: str, shift: Expr | None = None) -> Enclosure | Missing:
        """Wait for one integral."""
        job, self._job = self._job, None
        if job:
            try:
                self._values = job.result()
            except TimeUp:
                self._absent = Missing(f"mpmath did not finish in {SECONDS} s.")
        return self._values.get((id, shift), self._absent)
