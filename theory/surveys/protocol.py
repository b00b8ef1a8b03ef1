"""protocol.json: all that a client and the analysis need to know, fixed before anyone answers."""

import hashlib
import json
import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from reports.text import printable
from theory.errors import InputError
from theory.files import replacing
from theory.inputs.messages import quoted

VERSION = 2
"""The version that is written. Clients answer both alike. They differ in the statistic for k-ary reports."""
VERSIONS = (1, 2)
MOST_CELLS = 2**16
"""A round bound, far above any list of answers. Reading reports keeps a count for each possible cell."""
MOST_BYTES = 2**24
"""256 bytes for each of the most cells. A larger file is refused before it is parsed."""

Probability = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=0)]


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, strict=True)


class FirstRound(_Stored):
    """What the first round found. `weights` holds u/tau for each cell; the client clips it to [-1, 1].

    `protocol` is the first round's fingerprint. It deals people into rounds, so no edit can deal them anew.
    """

    protocol: str
    users: Annotated[int, Field(ge=1)]
    totals: tuple[Count, ...]
    weights: tuple[float, ...]


class Protocol(_Stored):
    """One round of a survey. The cells are `labels`, or the bins between `edges`, and then the tail cell.

    `alpha` stands for its shortest decimal, so 0.1 is 1/10. `first_round` is set in a second round only.
    `smoothness` and `lipschitz` say which changes of a density the power holds against.
    """

    format: Literal["theory-check-protocol"]
    version: Literal[1, 2]
    name: str
    method: Literal["unary", "k-ary", "interactive-unary"]
    alpha: Annotated[float, Field(ge=1e-6, le=1e6)]
    level: Annotated[float, Field(gt=0, lt=1)]
    power: Probability
    delta: Annotated[float, Field(gt=0)]
    norm: Literal[1, 2]
    users: Count
    blind_spot: Annotated[float, Field(ge=0)]
    smoothness: Annotated[float, Field(gt=0, le=1)] | None = None
    lipschitz: Annotated[float, Field(gt=0)] | None = None
    labels: tuple[str, ...] = ()
    edges: tuple[float, ...] = ()
    missing: tuple[str, ...]
    p0: Annotated[tuple[Probability, ...], Field(min_length=2, max_length=MOST_CELLS)]
    first_round: FirstRound | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        first = self.first_round
        demands = {
            "it needs either labels or edges": bool(self.labels) != bool(self.edges),
            "p0 needs a number for each cell": self.cells == (len(self.edges) or len(self.labels) + 1),
            "p0 must sum to 1": abs(math.fsum(self.p0) - 1) < 1e-9,
            "the labels must differ": len({*self.labels}) == len(self.labels),
            "the edges must ascend": all(a < b for a, b in pairwise(self.edges)),
            "smoothness and lipschitz go together": (self.smoothness is None) == (self.lipschitz is None),
            "lipschitz needs edges, and version 2": not self.lipschitz or (self.edges and self.version > 1),
            "one round cannot resolve a level below 1e-6": self.rounds == 2 or self.level >= 1e-6,
            "only an interactive method has a second round": not first or self.rounds == 2,
            "the first round needs a total and a weight for each cell": not first
            or (len(first.totals) == len(first.weights) == self.cells and max(first.totals) <= first.users),
            "it has been changed since its first round": not first
            or first.protocol
            == _fingerprint(self.model_dump(exclude={"first_round"}, exclude_defaults=True)),
        }
        if broken := [demand for demand, met in demands.items() if not met]:
            raise ValueError(broken[0])
        return self

    @property
    def cells(self) -> int:
        return len(self.p0)

    @property
    def cell_names(self) -> tuple[str, ...]:
        """The name of each cell but the tail."""
        if self.labels:
            return self.labels
        places = 3 - math.floor(math.log10(min(upper - lower for lower, upper in pairwise(self.edges))))
        ends = [f"{round(edge, places) + 0.0:.15g}" for edge in self.edges]
        return (*(f"[{a}, {b})" for a, b in pairwise(ends[:-1])), f"[{ends[-2]}, {ends[-1]}]")

    @property
    def rounds(self) -> int:
        return 2 if self.method == "interactive-unary" else 1

    @property
    def round(self) -> int:
        return 2 if self.first_round else 1

    @property
    def bits(self) -> int | None:
        """How many bits a report has, one for each cell, or None if it is a single integer."""
        return self.cells if self.method.endswith("unary") and self.round == 1 else None

    @property
    def values(self) -> int:
        """How many values that integer, or each bit, can take."""
        return self.cells if self.method == "k-ary" else 2

    @property
    def promise(self) -> str:
        """What the power holds against, in a sentence. It is true of a plan of version 2."""
        far = f"at distance {self.delta:g} or more"
        if self.lipschitz is None:
            return f"The power holds against every distribution {far}."
        return (
            f"The power holds against every density {far} whose difference from p0 has smoothness "
            f"{self.smoothness:g} and lipschitz {self.lipschitz:g}. A rougher change can hide in the bins."
        )

    def with_first_round(self, first_round: FirstRound | None) -> "Protocol":
        """Return the second round's protocol, or with None the first's."""
        return Protocol.model_validate(self.model_dump() | {"first_round": first_round})

    @cached_property
    def fingerprint(self) -> str:
        return _fingerprint(self.model_dump(exclude_defaults=True))

    def to_bytes(self) -> bytes:
        return (self.model_dump_json(indent=2, exclude_defaults=True) + "\n").encode()

    @staticmethod
    def load(path: str | PathLike[str]) -> "Protocol":
        """Return the protocol in a file that `save` or a command wrote."""
        return read_protocol(path)

    def save(self, path: str | PathLike[str]) -> None:
        """Write protocol.json. No other protocol is replaced, nor any other file."""
        path = Path(path)
        if path.exists() and path.stat().st_size:
            if not is_protocol(path):
                raise InputError(f"{path} holds something else, which would be lost.", "Name another file.")
            if read_protocol(path).fingerprint != self.fingerprint:
                cause = f"{path} holds another protocol, and its reports cannot be analysed without it."
                raise InputError(cause, "Delete it if nobody has answered it, or name another file.")
        with replacing(path) as file:
            file.write(self.to_bytes())

    def lines(self) -> Iterator[str]:
        """Describe the survey."""
        names = self.cell_names
        few = names if len(names) < 5 or len("".join(names)) < 50 else (*names[:2], "…", names[-1])
        shown = ", ".join(map(short, few))
        rounds = "two rounds, each of about half the users" if self.rounds == 2 else "one round"
        goal = f"power {self.power:g} at distance {self.delta:g} in L{self.norm}"
        yield self.name
        yield f"method      {self.method}, in {rounds}" + ": this is the second" * (self.round == 2)
        yield f"cells       {self.cells:,}: {shown}, and the tail cell (p0 = {self.p0[-1]:.3g})"
        yield f"alpha       {self.alpha:.15g}"
        yield f"users       {self.users:,}, for {goal}, at level {self.level:g}"
        yield f"blind spot  {self.unseen}"

    @property
    def unseen(self) -> str:
        """The blind spot, in words."""
        inside = ", and nothing within one bin is seen" if self.edges else ""
        if not self.blind_spot:
            return f"0: the cells cover all of p0{inside}"
        return f"{self.blind_spot:.3g} in L{self.norm}: so large a change can hide in the tail cell{inside}"

    def __repr__(self) -> str:
        return "\n".join(map(printable, self.lines()))

    __str__ = __repr__


ProtocolSource: TypeAlias = Protocol | Mapping[str, Any] | str | PathLike[str]
"""A protocol, its parsed JSON, or the path of its file."""


def short(name: str) -> str:
    """Return a cell's name on one line, and cut to fit a table."""
    return " ".join(name.split()) if len(name) <= 40 else " ".join(name[:39].split()) + "…"


def _fingerprint(content: Mapping[str, Any]) -> str:
    """A digest of what the file holds, whatever its layout. The letter keeps it text in a spreadsheet.

    Keys that are left out do not count, so a later release that knows more of them finds the same digest.
    """
    canonical = json.dumps(content, sort_keys=True, separators=(",", ":"))
    return "p" + hashlib.sha256(canonical.encode()).hexdigest()[:16]


def is_protocol(path: Path) -> bool:
    try:
        return path.is_file() and read_protocol(path) is not None
    except InputError:
        return False


def read_protocol(source: ProtocolSource) -> Protocol:
    """Return the protocol in a file or in parsed JSON, checked."""
    if isinstance(source, Protocol):
        return source
    if not isinstance(source, Mapping | str | PathLike):
        raise TypeError(
            f"`protocol` is a protocol, its parsed JSON or its path, not a {type(source).__name__}."
        )
    file = None if isinstance(source, Mapping) else str(Path(source))
    remedy = "Use the file that `plan` or `analyze` wrote, unchanged."
    try:
        content = source if isinstance(source, Mapping) else _parsed(Path(source))
        if not isinstance(content, Mapping) or content.get("format") != "theory-check-protocol":
            raise InputError("This is not a survey's protocol.", remedy, file)
        if (version := content.get("version")) not in VERSIONS:
            cause = f"The protocol has version {quoted(str(version))}, and this release reads 1 and 2."
            raise InputError(cause, "Use the release that wrote it.", file)
        return Protocol.model_validate_json(json.dumps(dict(content)))
    except ValidationError as invalid:
        fault = invalid.errors()[0]
        where = f" at {quoted('.'.join(map(str, fault['loc'])))}" if fault["loc"] else ""
        cause = f"The protocol is faulty{where}: {fault['msg'].removeprefix('Value error, ')}."
        raise InputError(cause, remedy, file) from None


def _parsed(path: Path) -> object:
    with path.open("rb") as file:
        data = file.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise InputError("The file is past the limit of 16 MB for a protocol.", "Check its path.", str(path))
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        remedy = "Give the protocol that `plan` or `analyze` wrote."
        raise InputError("The file is not JSON.", remedy, str(path), getattr(error, "lineno", None)) from None
