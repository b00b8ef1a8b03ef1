"""What a survey found, and how that is written for a person and as JSON."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context
from typing import Any, NamedTuple

from numerics.estimates import CONFIDENCE
from reports.text import printable
from theory.surveys.cell_names import short
from theory.surveys.protocol import FitProtocol, Protocol

MOST_ROWS = 20
"""The table of frequencies stays within a screen."""
TAIL = "(anything else)"
_ROUNDED_UP = Context(prec=3, rounding=ROUND_CEILING)
_MISSING = "Missing answers pull them towards p0."
SMALLEST_P = 1e-300
"""A round number just above where floats start to lose digits. A p-value may be rounded up, but not to 0."""


class Frequency(NamedTuple):
    """A cell's share under p0, its unbiased estimate, and its own 99% interval. The tail cell is None."""

    cell: str | None
    p0: float
    estimate: float
    lower: float
    upper: float


class Count(NamedTuple):
    """A test of one bit rejects if `ones` is above `cutoff`. The errors are its worst, with these users."""

    ones: int
    cutoff: int
    type_1_error: float
    type_2_error: float


@dataclass(frozen=True, repr=False)
class Analysis:
    """The result of a survey. `p_value` and `reject` are None between two rounds.

    `protocol` is that of the last round, or of the round to come. `frequencies` are from the first.
    `count` is set for a test of p0 against p1.
    """

    protocol: Protocol
    users_by_round: tuple[int, ...]
    p_value: float | None
    reject: bool | None
    frequencies: Mapping[str | None, Frequency]
    count: Count | None = None

    @property
    def users(self) -> int:
        return sum(self.users_by_round)

    @property
    def next_protocol(self) -> Protocol | None:
        """The protocol of the second round, if that is still to be run."""
        return self.protocol if self.p_value is None else None

    @property
    def cautions(self) -> list[str]:
        planned = self.protocol.users
        if self.reject is False and self.users < planned:
            kept = "the level holds" if self.protocol.level else "the error under p0 stays within the risk"
            lost = "the power" if self.protocol.level else "the sum of the two"
            return [f"The plan asks for {planned:,} users. With fewer {kept}, but not {lost}."]
        power = self.protocol.power
        if self.reject is False and self.count and power and self.count.type_2_error > 1 - power + 1e-9:
            return [
                f"With {self.users:,} reports the power is below {power:g}, which {planned:,} would give: "
                "the cutoff is a whole number, so the power does not rise with every report."
            ]
        return []

    def as_json(self, next_file: str | None = None) -> dict[str, Any]:
        """Return what `analyze --json` prints. `next_file` is where `next_protocol` has been saved."""
        protocol = self.protocol
        return {
            "version": 1,
            "name": protocol.name,
            "method": protocol.method,
            "users": self.users,
            "users_by_round": list(self.users_by_round),
            "users_planned": protocol.users,
            "level": protocol.level,
            "p_value": self.p_value,
            "reject": self.reject,
            **(self.count._asdict() if self.count else {}),
            "privacy_spent": protocol.alpha,
            "blind_spot": protocol.blind_spot if isinstance(protocol, FitProtocol) else None,
            "confidence": CONFIDENCE,
            "frequencies": [frequency._asdict() for frequency in self.frequencies.values()],
            "next_protocol": next_file,
            "cautions": self.cautions,
        }

    def lines(self, next_file: str | None = None) -> Iterator[str]:
        """Describe the result. Without `next_file`, it speaks to a user of Python."""
        protocol = self.protocol
        yield protocol.name
        yield f"reports     {' + '.join(f'{users:,}' for users in self.users_by_round)} ({protocol.method})"
        if self.p_value is not None:
            verdict = "yes: p0 is rejected" if self.reject else "no: p0 is not rejected"
            yield f"p_value     {self.p_value:.3g}"
            rule = f"level {protocol.level:g}" if protocol.level else "the cutoff below"
            yield f"reject      {verdict} at {rule}"
        if self.count:
            ones, cutoff, *errors = self.count
            first, second = (_ROUNDED_UP.create_decimal(repr(error)) for error in errors)
            yield f"ones        {ones:,}, against a cutoff of {cutoff:,}"
            yield f"errors      at most {first:g} under p0 and {second:g} under p1"
        yield f"privacy     alpha = {protocol.alpha:.15g} spent by each person, if each answered once"
        if isinstance(protocol, FitProtocol):
            yield f"blind spot  {protocol.unseen}"
        yield ""
        yield from self._frequency_lines()
        yield from self.cautions
        if self.p_value is None:
            where = next_file or "`next_protocol`"
            yield f"There is no p-value yet. The second round, for new users, is in {where}."

    def _frequency_lines(self) -> Iterator[str]:
        every = list(self.frequencies.values())
        shown = every if len(every) <= MOST_ROWS else [*every[: MOST_ROWS - 1], every[-1]]
        names = [TAIL if row.cell is None else short(row.cell) for row in shown]
        width = max(map(len, ["cell", *names]))
        yield f"{'cell':{width}}      p0  estimate  {CONFIDENCE:.0%} interval"
        for name, row in zip(names, shown, strict=True):
            interval = f"[{math.floor(row.lower * 1e4) / 1e4:.4f}, {math.ceil(row.upper * 1e4) / 1e4:.4f}]"
            yield f"{name:{width}}  {row.p0:.4f}  {row.estimate:8.4f}  {interval}"
        if len(shown) < len(every):
            yield f"`frequencies`, in --json or in Python, lists all {len(every):,} cells."
        if self.protocol.method == "public-coins":
            yield "Each row is the random half of the cells that one group was asked about."
        source = " from the first round" if self.protocol.rounds == 2 else ""
        yield f"The estimates{source} are unbiased, so may leave [0, 1]. {_MISSING}"

    def __repr__(self) -> str:
        return "\n".join(map(printable, self.lines()))
