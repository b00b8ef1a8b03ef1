"""protocol.json: all that a client and the analysis need to know, fixed before anyone answers.

A protocol sorts answers into cells, the last of which is the tail cell, and names a channel. It holds no
probability of a flip: a client derives those from alpha, so no edit can make it less private than it says.
"""

import json
import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import cached_property
from itertools import chain, pairwise
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from reports.text import printable
from theory.errors import InputError
from theory.files import replacing
from theory.inputs.messages import quoted
from theory.surveys.cell_names import bin_names, few, interval_name
from theory.surveys.protocol_json import digest, parsed

VERSION = 3
"""The version that is written. Version 2 has fewer methods, and version 1 also another k-ary statistic."""
VERSIONS = (1, 2, 3)
ALPHA_RANGE = (1e-6, 1e6)
"""Far wider than any survey needs."""
MOST_CELLS = 2**16
"""A round bound, far above any list of answers. Reading reports keeps a count for each possible cell."""
_RECORD_FINELY = "Record the answers finely: rounding that moves them across an edge can reject a true p0."

Probability = Annotated[float, Field(ge=0, le=1)]
Level = Annotated[float, Field(gt=0, lt=1)]
Count = Annotated[int, Field(ge=0)]
Masses = Annotated[tuple[Probability, ...], Field(min_length=2, max_length=MOST_CELLS)]
ExactProbability = Annotated[str, Field(pattern=r"^(0(\.[0-9]{1,100})?|1)$")]
Interval: TypeAlias = tuple[float | None, float | None]
"""Closed. None is an infinite end, for which JSON has no number."""


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, strict=True)


class Protocol(_Stored):
    """One round of a survey: its `method`, its `alpha`, and the `users` that it needs.

    `alpha` stands for its shortest decimal, so 0.1 is 1/10.
    """

    format: Literal["theory-check-protocol"]
    version: Literal[1, 2, 3]
    name: str
    method: str
    alpha: Annotated[float, Field(ge=ALPHA_RANGE[0], le=ALPHA_RANGE[1])]

    if TYPE_CHECKING:
        # Each kind declares these itself, at their place in its file.
        level: float | None
        power: float | None
        users: int
        labels: tuple[str, ...]
        missing: tuple[str, ...]
        p0: tuple[float, ...]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        demands = {
            "p0 needs a number for each cell": self.cells == self._described_cells() + 1,
            "p0 must sum to 1": abs(math.fsum(self.p0) - 1) < 1e-9,
            "the labels must differ": len({*self.labels}) == len(self.labels),
        }
        if broken := [demand for demand, met in {**demands, **self._demands()}.items() if not met]:
            raise ValueError(broken[0])
        return self

    @abstractmethod
    def _described_cells(self) -> int:
        """The number of cells but the tail, by their description."""

    @abstractmethod
    def _demands(self) -> Mapping[str, object]:
        """What else must hold, and whether it does."""

    @abstractmethod
    def lines(self) -> Iterator[str]:
        """Describe the survey."""

    @property
    def cells(self) -> int:
        return len(self.p0)

    @property
    def is_of_a_density(self) -> bool:
        return not self.labels

    @property
    def rounds(self) -> int:
        return 2 if self.method == "interactive-unary" else 1

    @property
    def round(self) -> int:
        return 1

    @property
    def bits(self) -> int | None:
        """How many bits a report has, one for each cell, or None if it is a single integer."""
        return None

    @property
    def values(self) -> int:
        """How many values that integer, or each bit, can take."""
        return 2

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.model_dump(exclude_defaults=True))

    def to_bytes(self) -> bytes:
        return (self.model_dump_json(indent=2, exclude_defaults=True) + "\n").encode()

    @staticmethod
    def load(path: str | PathLike[str]) -> "Protocol":
        """Return the protocol in a file that `save` or a command wrote."""
        return read_protocol(path)

    def save(self, path: str | PathLike[str]) -> None:
        """Write protocol.json. No other protocol is replaced, nor any other file."""
        path = Path(path)
        if path.exists() and (path.stat().st_size or not path.is_file()):
            if not is_protocol(path):
                raise InputError(f"{path} holds something else, which would be lost.", "Name another file.")
            if read_protocol(path).fingerprint != self.fingerprint:
                cause = f"{path} holds another protocol, and its reports cannot be analysed without it."
                raise InputError(cause, "Delete it if nobody has answered it, or name another file.")
        with replacing(path) as file:
            file.write(self.to_bytes())

    def __repr__(self) -> str:
        return "\n".join(map(printable, self.lines()))

    __str__ = __repr__


class FirstRound(_Stored):
    """What the first round found. `weights` holds u/tau for each cell; the client clips it to [-1, 1].

    `protocol` is the first round's fingerprint. It deals people into rounds, so no edit can deal them anew.
    """

    protocol: str
    users: Annotated[int, Field(ge=1)]
    totals: tuple[Count, ...]
    weights: tuple[float, ...]


class FitProtocol(Protocol):
    """A test of fit. The cells are `labels`, or the bins between `edges`, and then the tail cell.

    A density has no mass outside `support`, and `smoothness` and `lipschitz` say which changes of it the
    power holds against. `own_share` is the part of alpha that the bit of a person's own cell gets. `coins`
    has, for each group, a 0 or 1 for each cell. `first_round` is set in a second round only.
    """

    method: Literal["unary", "k-ary", "interactive-unary", "optimised-unary", "public-coins"]
    level: Level
    power: Probability
    delta: Annotated[float, Field(gt=0)]
    norm: Literal[1, 2]
    users: Count
    blind_spot: Annotated[float, Field(ge=0)]
    smoothness: Annotated[float, Field(gt=0, le=1)] | None = None
    lipschitz: Annotated[float, Field(gt=0)] | None = None
    own_share: Probability | None = None
    labels: tuple[str, ...] = ()
    edges: tuple[float, ...] = ()
    support: Interval = (None, None)
    missing: tuple[str, ...]
    p0: Masses
    coins: Annotated[tuple[str, ...], Field(max_length=MOST_CELLS // 2)] = ()
    first_round: FirstRound | None = None

    def _described_cells(self) -> int:
        return len(self.edges) - 1 if self.edges else len(self.labels)

    def _demands(self) -> Mapping[str, object]:
        first, optimised = self.first_round, self.own_share is not None
        monte_carlo = self.rounds == 1 and not self.coins
        return {
            "it needs either labels or edges": bool(self.labels) != bool(self.edges),
            "the edges must ascend": all(a < b for a, b in pairwise(self.edges)),
            "smoothness and lipschitz go together": (self.smoothness is None) == (self.lipschitz is None),
            "lipschitz needs edges, and version 2": not self.lipschitz or (self.edges and self.version > 1),
            "support needs edges, and version 3": self.support == (None, None)
            or (self.edges and self.version > 2),
            "optimised-unary and own_share go together": optimised == (self.method == "optimised-unary"),
            "public-coins and coins go together": bool(self.coins) == (self.method == "public-coins"),
            "the method needs version 3": self.version > 2 or not (optimised or self.coins),
            "each group needs a coin, 0 or 1, for each cell": all(
                len(group) == self.cells and not group.strip("01") for group in self.coins
            ),
            "a Monte Carlo test cannot resolve a level below 1e-6": self.level >= 1e-6 or not monte_carlo,
            "only an interactive method has a second round": not first or self.rounds == 2,
            "the first round needs a total and a weight for each cell": not first
            or (len(first.totals) == len(first.weights) == self.cells and max(first.totals) <= first.users),
            "it has been changed since its first round": not first
            or first.protocol == digest(self.model_dump(exclude={"first_round"}, exclude_defaults=True)),
        }

    @property
    def round(self) -> int:
        return 2 if self.first_round else 1

    @property
    def bits(self) -> int | None:
        return self.cells if self.method.endswith("unary") and self.round == 1 else None

    @property
    def values(self) -> int:
        return self.cells if self.method == "k-ary" else 2 * (len(self.coins) or 1)

    @property
    def halves(self) -> NDArray[np.bool_]:
        """The coins as an array: a row for each group, true on its half of the cells."""
        return np.frombuffer("".join(self.coins).encode(), np.uint8).reshape(-1, self.cells) == ord("1")

    def with_first_round(self, first_round: FirstRound | None) -> "FitProtocol":
        """Return the second round's protocol, or with None the first's."""
        return FitProtocol.model_validate(self.model_dump() | {"first_round": first_round})

    @property
    def cell_names(self) -> tuple[str, ...]:
        """The name of each cell but the tail."""
        return self.labels or bin_names(self.edges)

    def lines(self) -> Iterator[str]:
        rounds = "two rounds, each of about half the users" if self.rounds == 2 else "one round"
        tail = f"the tail cell (p0 = {self.p0[-1]:.3g})"
        goal = f"power {self.power:g} at distance {self.delta:g} in L{self.norm}"
        yield self.name
        yield f"method      {self.method}, in {rounds}" + ": this is the second" * (self.round == 2)
        yield f"cells       {self.cells:,}: {few(self.cell_names)}, and {tail}"
        yield f"alpha       {self.alpha:.15g}"
        yield f"users       {self.users:,}, for {goal}, at level {self.level:g}"
        yield f"blind spot  {self.unseen}"
        yield ""
        yield self.promise
        if self.is_of_a_density:
            yield _RECORD_FINELY
        if self.coins:
            yield "That is an average over the public coins, which the problem's `seed` tosses."
            yield "With these coins some changes have less power, and one that is made to suit them can hide."
            yield "The reports give no frequency for a single cell. Those of optimised-unary and k-ary do."

    @property
    def _has_given_edges(self) -> bool:
        """Whether the user chose the bins, which then stand as categories."""
        return self.version > 2 and bool(self.edges) and self.lipschitz is None

    @property
    def unseen(self) -> str:
        """The blind spot, in words."""
        if self._has_given_edges:
            return "distance is that of the cells' masses, so nothing within a cell is seen or counted"
        inside = ", and nothing within one bin is seen" if self.edges else ""
        if not self.blind_spot:
            return f"0: the cells cover all of p0{inside}"
        return f"{self.blind_spot:.3g} in L{self.norm}: so large a change can hide in the tail cell{inside}"

    @property
    def promise(self) -> str:
        """What the power holds against, in a sentence."""
        far = f"at distance {self.delta:g} or more"
        if self.version == 1:
            return f"In version 1 the power holds against some distributions {far}, and not all."
        if self._has_given_edges:
            return (
                f"The power holds against every distribution whose masses in the bins, and outside them, are "
                f"{far}. A change within a bin, or outside them all, can hide."
            )
        if self.lipschitz is None:
            return f"The power holds against every distribution {far}."
        return (
            f"The power holds against every density {far} whose difference from p0 has smoothness "
            f"{self.smoothness:g} and lipschitz {self.lipschitz:g}. A rougher change can hide in the bins."
        )


class BitProtocol(Protocol):
    """A test of p0 against p1, by one bit: whether the answer is among `ones`, or lies in `intervals`.

    The cells are `labels`, or else the numbers of `support` outside and inside the intervals. The tail cell
    has the bit 0. With outliers, the chance of holding 1 is at most `null` under p0 and at least
    `alternative` under p1. `cutoff` is for exactly `users` reports.
    """

    version: Literal[3]
    method: Literal["one-bit"]
    risk: Level | None = None
    level: Level | None = None
    power: Probability | None = None
    epsilon: Probability
    users: Count
    cutoff: int
    null: ExactProbability
    alternative: ExactProbability
    labels: tuple[str, ...] = ()
    ones: tuple[str, ...] = ()
    intervals: tuple[Interval, ...] = ()
    support: Interval = (None, None)
    integers: bool = False
    missing: tuple[str, ...]
    p0: Masses

    def _described_cells(self) -> int:
        return len(self.labels) or 2

    def _demands(self) -> Mapping[str, object]:
        ends = list(chain.from_iterable(map(bounds, self.intervals)))
        return {
            "it needs either labels or intervals": bool(self.labels) != bool(self.intervals),
            "ones must be some of the labels": {*self.ones} <= {*self.labels},
            "labels and ones go together": bool(self.labels) == bool(self.ones),
            "the intervals must ascend": ends == sorted(ends),
            "it needs either risk or level": bool(self.risk) != bool(self.level),
            "level and power go together": (self.level is None) == (self.power is None),
            "null must be below alternative": Decimal(self.null) < Decimal(self.alternative),
        }

    @property
    def is_of_a_density(self) -> bool:
        return not (self.labels or self.integers)

    @property
    def cell_bits(self) -> tuple[bool, ...]:
        ones = {*self.ones}
        return (*(label in ones for label in self.labels), False) if self.labels else (False, True, False)

    def side(self, bit: bool) -> list[str]:
        """Return the labels or the intervals that hold this bit. What lies outside them has no name."""
        if self.labels:
            return [label for label, held in zip(self.labels, self.cell_bits, strict=False) if held == bit]
        return [interval_name(*bounds(interval)) for interval in self.intervals if bit]

    def lines(self) -> Iterator[str]:
        goal = f"power {self.power:g} at level {self.level:g}" if self.level else f"risk {self.risk:g}"
        yield self.name
        yield f"method      {self.method}, in one round"
        yield f"bit         1 for {few(self.side(True))}; 0 for any other answer"
        yield f"alpha       {self.alpha:.15g}"
        yield f"users       {self.users:,}, for {goal}"
        yield f"cutoff      {self.cutoff:,}: p0 is rejected if more of their reports are 1"
        if self.epsilon:
            yield f"outliers    each person may be one, and hold anything, with the chance {self.epsilon:g}"
        if self.is_of_a_density:
            yield _RECORD_FINELY


def bounds(interval: Interval) -> tuple[float, float]:
    low, high = interval
    return -math.inf if low is None else low, math.inf if high is None else high


ProtocolSource: TypeAlias = Protocol | Mapping[str, Any] | str | PathLike[str]
"""A protocol, its parsed JSON, or the path of its file."""


def is_protocol(path: Path) -> bool:
    try:
        return path.is_file() and read_protocol(path) is not None
    except InputError:
        return False


def read_protocol(source: ProtocolSource) -> FitProtocol | BitProtocol:
    """Return the protocol in a file or in parsed JSON, checked."""
    if isinstance(source, FitProtocol | BitProtocol):
        return source
    if not isinstance(source, Mapping | str | PathLike):
        raise TypeError(
            f"`protocol` is a protocol, its parsed JSON or its path, not a {type(source).__name__}."
        )
    file = None if isinstance(source, Mapping) else str(Path(source))
    remedy = "Use the file that `plan` or `analyze` wrote, unchanged."
    try:
        content = source if isinstance(source, Mapping) else parsed(Path(source))
        if not isinstance(content, Mapping) or content.get("format") != "theory-check-protocol":
            raise InputError("This is not a survey's protocol.", remedy, file)
        if (version := content.get("version")) not in VERSIONS:
            cause = f"The protocol has version {quoted(str(version))}, and this release reads 1 to {VERSION}."
            raise InputError(cause, "Use the release that wrote it.", file)
        kind = BitProtocol if content.get("method") == "one-bit" else FitProtocol
        return kind.model_validate_json(json.dumps(dict(content)))
    except ValidationError as invalid:
        fault = invalid.errors()[0]
        where = f" at {quoted('.'.join(map(str, fault['loc'])))}" if fault["loc"] else ""
        cause = f"The protocol is faulty{where}: {fault['msg'].removeprefix('Value error, ')}."
        raise InputError(cause, remedy, file) from None
