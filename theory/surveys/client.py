"""The client: one answer in, one private report out.

It trusts nothing in the protocol but the level that it has checked against its own cap. Whatever the labels,
p0, weights, coins and intervals are, they only choose the input of a channel in `randomness`, so the report
is alpha-private. It shares no code with the seeded simulators, and takes no seed.
"""

import bisect
import hashlib
import math
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from enum import Enum
from fractions import Fraction
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from theory.errors import InputError
from theory.inputs.messages import folded
from theory.inputs.tables.layout import unquoted
from theory.inputs.tables.notation import any_number, has_two_readings
from theory.surveys import MAX_ALPHA, randomness
from theory.surveys.protocol import BitProtocol, FitProtocol, ProtocolSource, bounds, read_protocol

MISSING = -1
"""The cell of a person who gave no answer."""

_TYPOGRAPHY = str.maketrans("‘’“”‐–—−", "''\"\"----")
"""What a word processor or a phone makes of typed quotes and hyphens."""
_DECIMAL = re.compile(r"\+?(-?)([0-9]+)(?:\.([0-9]*))?")
_BOOLEANS = (("false", "true"), ("no", "yes"), ("n", "y"), ("0", "1"))
_NEVER = 1e-12
"""A probability below this is what rounding leaves of 0."""


def respond(
    protocol: ProtocolSource,
    value: object,
    *,
    person: object = None,
    max_alpha: float = MAX_ALPHA,
) -> int | tuple[int, ...] | None:
    """Return one person's private report: an integer, or a bit for each cell.

    `value` is a label, a number, a boolean, or None for no answer. A two-round protocol needs `person`, an
    id, and the result is None if they belong to the other round. Each call spends alpha: store the report and
    resend it.
    """
    client = Client(read_protocol(protocol), max_alpha)
    answer = answer_text(client, value)
    if "," in answer and client.is_ambiguous(answer):
        raise InputError("The comma in `value` may be a decimal or part thousands.", "Give it as a number.")
    if client.protocol.rounds == 2:
        if not (id := id_text(person)).strip():
            raise InputError("A two-round protocol asks each person in one round only.", "Give `person`.")
        if not client.asks(identity(id)):
            return None
    report = client.reports([client.cell(answer)])[0].tolist()
    return tuple(report) if client.protocol.bits else int(report[0])


def _single(value: object, name: str) -> object:
    """Return one person's value, with None for NaN. The text of a list would be an answer on no list."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = None if np.ma.is_masked(value) else value[()]
    if not isinstance(value, str | Enum) and (isinstance(value, Iterable) or callable(value)):
        raise TypeError(f"{name} is one person's text or number, not a {type(value).__name__}.")
    # NaN and pandas' NaT differ from themselves. Its NA compares to NA, which has no truth value.
    unequal = value != value
    return None if (unequal if isinstance(unequal, bool | np.bool_) else unequal is value) else value


def id_text(person: object) -> str:
    """Return an id as a table would hold it."""
    return "" if (person := _single(person, "An id")) is None else str(person)


def answer_text(client: "Client", value: object) -> str:
    """Return a value as a table would hold it, so that it falls in the same cell."""
    if type(value) is str:
        return value
    if type(value) is float:
        # Measurements are all distinct, so no cache saves them the questions below.
        return "" if math.isnan(value) else _one_reading(repr(value))
    value = _single(value, "A value")
    if isinstance(value, bool | np.bool_):
        listed = [pair for pair in _BOOLEANS if all(client.label(word, ".") is not None for word in pair)]
        if not listed and all(client.label(word, ".") is None for word in _BOOLEANS[0]):
            raise TypeError(
                "A value is a boolean, and the labels have no true and false, yes and no, or 1 and 0."
            )
        return (listed or _BOOLEANS)[0][bool(value)]
    if isinstance(value, Enum):
        spellings = (str(value), str(value.value), value.name)
        return next((text for text in spellings if client.label(text, ".") is not None), spellings[1])
    if isinstance(value, Fraction) and client.label(str(value), ".") is None:
        value = float(value)
    return "" if value is None else str(value) if isinstance(value, str) else _one_reading(str(value))


def _one_reading(number: str) -> str:
    """The point of the number 1.234 parts no thousands, and a fourth decimal shows that."""
    return number + "0" if number[-4:-3] == "." and has_two_readings(number) else number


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

    def __init__(self, protocol: FitProtocol | BitProtocol, max_alpha: float = MAX_ALPHA) -> None:
        if not protocol.alpha <= max_alpha:
            raise InputError(
                f"The protocol's alpha, {protocol.alpha:.15g}, is above this client's cap of {max_alpha:g}.",
                "Plan with a smaller alpha, or raise the cap (--max-alpha, or max_alpha in Python) if those "
                "who answer accept that.",
            )
        self.protocol = protocol
        self._alpha = Fraction(repr(protocol.alpha))
        self.label = label_finder(protocol.labels)
        self._bin = (
            partial(_bin, protocol.edges) if isinstance(protocol, FitProtocol) else _side_finder(protocol)
        )
        self.first_round = first = protocol.first_round if isinstance(protocol, FitProtocol) else None
        self._salt, self._parity = (first.protocol, 1) if first else (protocol.fingerprint, 0)

    def asks(self, person: str) -> bool:
        """Whether this round of two is that of the person with this `identity`."""
        return hashlib.sha256((self._salt + person).encode()).digest()[0] % 2 == self._parity

    def cell(self, answer: str, decimal: str = ".") -> int:
        """Return the cell of an answer: the last for one that is on no list, and `MISSING` for none.

        `decimal` only settles 1,234 and 1.234. Any other number shows its own mark.
        """
        protocol = self.protocol
        cell = self.label(answer, decimal) if protocol.labels else self._bin(any_number(answer, decimal))
        if cell is not None:
            return cell
        text = folded(unquoted(answer.strip()))
        return MISSING if not text or text in protocol.missing else protocol.cells - 1

    def is_ambiguous(self, answer: str) -> bool:
        """Whether the cell of an answer such as 1,234 depends on which mark is the decimal."""
        return has_two_readings(answer) and self.cell(answer, ".") != self.cell(answer, ",")

    def is_impossible(self, answer: str, decimal: str = ".") -> bool:
        """Whether p0 rules out an answer of the tail cell.

        A protocol does not list the labels of its tail, so they are taken to be of a kind with the others.
        """
        protocol, number, listed = self.protocol, any_number(answer, decimal), self._numbers
        if isinstance(protocol, BitProtocol) or protocol.p0[-1] < _NEVER:
            return True
        if protocol.edges:
            # Before version 3 there is no support, and bins start at 0 only where the density does.
            low, high = bounds(
                (0, None) if protocol.version < 3 and protocol.edges[0] == 0 else protocol.support
            )
            return not (math.isfinite(number) and low <= number <= high)
        if np.isnan(listed).any():
            return _letters(answer) in self._misspellings
        whole = (listed == np.floor(listed)).all()
        return bool(not math.isfinite(number) or number < 0 <= listed.min() or (whole and number % 1))

    @cached_property
    def _numbers(self) -> NDArray[np.float64]:
        return np.array([any_number(label, ".") for label in self.protocol.labels])

    @cached_property
    def _misspellings(self) -> set[str]:
        """What is left of a bare mark, such as - or ?, and of a label with a mark too many."""
        return {"", *map(_letters, self.protocol.labels)}

    def reports(self, cells: ArrayLike) -> NDArray[np.int64] | NDArray[np.uint8]:
        """Return a row for each person: their report's bits, or its one integer."""
        protocol, alpha = self.protocol, self._alpha
        truth = self._completed(np.asarray(cells, dtype=np.int64))
        if isinstance(protocol, BitProtocol):
            return self._sent(np.array(protocol.cell_bits)[truth])
        if protocol.method == "k-ary":
            return randomness.randomised(truth, protocol.cells, alpha)[:, None]
        if protocol.coins:
            # The group is drawn blind to the answer, so to send it costs no privacy.
            groups = randomness.integers(len(protocol.coins), len(truth))
            return 2 * groups[:, None] + self._sent(protocol.halves[groups, truth])
        if protocol.first_round:
            weights = np.clip(protocol.first_round.weights, -1, 1)
            return self._sent(randomness.uniform(len(truth)) < (1 + weights[truth]) / 2)
        own_share = Fraction(1, 2) if protocol.own_share is None else Fraction(protocol.own_share)
        return randomness.unary_encoded(truth, protocol.cells, alpha, own_share).view(np.uint8)

    def _sent(self, bits: NDArray[np.bool_]) -> NDArray[np.uint8]:
        """Return a column with each person's one bit, by randomised response."""
        return randomness.flipped(bits, self._alpha).view(np.uint8)[:, None]

    def _completed(self, cells: NDArray[np.int64]) -> NDArray[np.int64]:
        """Draw each missing answer from p0. In the tail cell, blanks would reject a true null."""
        cumulative = np.cumsum(self.protocol.p0)
        drawn = np.searchsorted(cumulative, randomness.uniform(len(cells)) * cumulative[-1], side="right")
        return np.where(cells == MISSING, np.minimum(drawn, self.protocol.cells - 1), cells)


def _bin(edges: Sequence[float], number: float) -> int | None:
    """A bin holds its lower edge, and the last one both."""
    return (
        min(bisect.bisect_right(edges, number), len(edges) - 1) - 1
        if edges[0] <= number <= edges[-1]
        else None
    )


def _side_finder(protocol: BitProtocol) -> Callable[[float], int | None]:
    """Return the way from a number to 1 inside the intervals, 0 in the rest of the support, and else None."""
    intervals, (first, last) = list(map(bounds, protocol.intervals)), bounds(protocol.support)
    lows = [low for low, _ in intervals]

    def find(number: float) -> int | None:
        if not math.isfinite(number) or (protocol.integers and number % 1):
            return None
        if (place := bisect.bisect_right(lows, number)) and number <= intervals[place - 1][1]:
            return 1
        return 0 if first <= number <= last else None

    return find


def label_finder(labels: Sequence[str]) -> Callable[[str, str], int | None]:
    """Return the way from an answer and its decimal mark to the place of its label, if it has one."""
    exact, caseless, loose = (_places(map(form, labels)) for form in (str.strip, folded, identity))
    numbers = _places(any_number(label, ".") for label in labels)

    def find(answer: str, decimal: str) -> int | None:
        for text in dict.fromkeys((answer.strip(), unquoted(answer.strip()))):
            found = exact.get(text, caseless.get(folded(text)))
            if found is None and not has_two_readings(text):
                found = loose.get(identity(text))
            if found is None:
                found = numbers.get(any_number(text, decimal))
            if found is not None:
                return found
        return None

    return find


def _places(spellings: Iterable[Hashable]) -> dict[Hashable, int]:
    """Return the place of each spelling, but for those that labels share, as AA and aa do in lower case."""
    forms = list(spellings)
    counts = Counter(forms)
    # NaN, which stands for no number, differs from itself.
    return {form: place for place, form in enumerate(forms) if counts[form] == 1 and form == form}


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, folded(text)))
