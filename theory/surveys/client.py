"""The client: one answer in, one private report out.

It trusts nothing in the protocol but the level that it has checked against its own cap. Whatever the labels,
p0 and weights are, they only choose the input of a channel in `noise`, so the report is alpha-private. It
shares no code with the seeded simulators, and takes no seed.
"""

import bisect
import hashlib
import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from theory.errors import InputError
from theory.problems.wording import folded
from theory.surveys import MAX_ALPHA, noise
from theory.surveys.protocol import Protocol, read_protocol

MISSING = -1
"""The cell of a person who gave no answer."""

_TYPOGRAPHY = str.maketrans("‘’“”‐–—−", "''\"\"----")
"""What a word processor or a phone makes of typed quotes and hyphens."""
_DECIMAL = re.compile(r"\+?(-?)([0-9]+)(?:\.([0-9]*))?")


def respond(
    protocol: Protocol | Mapping[str, Any] | Path | str,
    value: object,
    *,
    person: object = None,
    max_alpha: float = MAX_ALPHA,
) -> int | tuple[int, ...] | None:
    """Return one person's private report: an integer, or a bit for each cell.

    `value` is a label, a number, or None for no answer. A two-round protocol needs `person`, an id, and the
    result is None if they belong to the other round. Each call spends alpha: store the report and resend it.
    """
    client = Client(read_protocol(protocol), max_alpha)
    if client.protocol.rounds == 2:
        if person is None or not str(person).strip():
            raise InputError("A two-round protocol asks each person in one round only.", "Give `person`.")
        if not client.asks(identity(str(person))):
            return None
    report = client.reports([client.cell("" if value is None else str(value))])[0].tolist()
    return tuple(report) if client.protocol.sends_bits else int(report[0])


def identity(text: str) -> str:
    """Return a label or an id without what a spreadsheet or a typist varies: case, spaces, 007 and 7.0."""
    # Most ids are plain, and folding them in full would take longer than all else that is done to a row.
    if text.isascii() and text.isdecimal():
        return text.lstrip("0") or "0"
    plain = text.isascii() and text.isprintable() and " " not in text
    text = text.lower() if plain else folded(text).translate(_TYPOGRAPHY)
    if number := _DECIMAL.fullmatch(text):
        sign, whole, fraction = number.groups("")
        return f"{sign}{identity(whole)}.{fraction.rstrip('0')}".rstrip(".")
    return text


class Client:
    """Answers one protocol, for any number of people."""

    def __init__(self, protocol: Protocol, max_alpha: float = MAX_ALPHA) -> None:
        if not protocol.alpha <= max_alpha:
            raise InputError(
                f"The protocol's alpha, {protocol.alpha:.15g}, is above this client's cap of {max_alpha:g}.",
                "Plan with a smaller alpha, or raise the cap (--max-alpha) if those who answer accept that.",
            )
        self.protocol = protocol
        self._alpha = Fraction(repr(protocol.alpha))
        forms: tuple[Callable[[str], str], ...] = (str.strip, folded, identity) if protocol.labels else ()
        self._spellings = [(form, _cells_by(form, protocol.labels)) for form in forms]
        first = protocol.first_round
        self._salt, self._parity = (first.protocol, 1) if first else (protocol.fingerprint, 0)

    def asks(self, person: str) -> bool:
        """Whether this round of two is that of the person with this `identity`."""
        return hashlib.sha256((self._salt + person).encode()).digest()[0] % 2 == self._parity

    def cell(self, answer: str) -> int:
        """Return the cell of an answer: the last for one that is on no list, and `MISSING` for none."""
        for form, cells in self._spellings:
            if (cell := cells.get(form(answer))) is not None:
                return cell
        if not answer.strip() or folded(answer) in self.protocol.missing:
            return MISSING
        edges, tail = self.protocol.edges, self.protocol.cells - 1
        number = _number(answer)
        if not edges or not edges[0] <= number <= edges[-1]:
            return tail
        return min(bisect.bisect_right(edges, number), tail) - 1

    def reports(self, cells: ArrayLike) -> NDArray[np.int64] | NDArray[np.uint8]:
        """Return a row for each person: their report's bits, or its one integer."""
        protocol = self.protocol
        truth = self._completed(np.asarray(cells, dtype=np.int64))
        if protocol.method == "k-ary":
            return noise.randomised(truth, protocol.cells, self._alpha)[:, None]
        if protocol.first_round is None:
            # Two answers differ in two bits, so each bit gets half of alpha.
            return noise.flipped(truth[:, None] == np.arange(protocol.cells), self._alpha / 2).view(np.uint8)
        weights = np.clip(protocol.first_round.weights, -1, 1)
        bits = noise.uniform(len(truth)) < (1 + weights[truth]) / 2
        return noise.flipped(bits, self._alpha).view(np.uint8)[:, None]

    def _completed(self, cells: NDArray[np.int64]) -> NDArray[np.int64]:
        """Draw each missing answer from p0. In the tail cell, blanks would reject a true null."""
        cumulative = np.cumsum(self.protocol.p0)
        drawn = np.searchsorted(cumulative, noise.uniform(len(cells)) * cumulative[-1], side="right")
        return np.where(cells == MISSING, np.minimum(drawn, self.protocol.cells - 1), cells)


def _cells_by(form: Callable[[str], str], labels: Sequence[str]) -> dict[str, int]:
    """Return the cell of each label in this form, but for labels that it confuses, such as AA and aa."""
    forms = [form(label) for label in labels]
    counts = Counter(forms)
    return {spelling: cell for cell, spelling in enumerate(forms) if counts[spelling] == 1}


def _number(answer: str) -> float:
    try:
        return float(answer)
    except ValueError:
        return math.nan
