"""The reports of a survey: whole, as a user holds them, and summed, as the analysis needs them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from reports.text import printable
from theory.errors import InputError
from theory.files import replacing
from theory.surveys.protocol import MOST_CELLS, ProtocolSource, read_protocol
from theory.surveys.stored import Block, numbered, read_blocks, write_blocks


class Reports:
    """Private reports under one protocol. Each is an integer or a tuple of bits, as `respond` returns it."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        self._blocks = tuple(blocks)
        if not self._blocks:
            raise InputError("There is no report.", "Give at least one.")

    @classmethod
    def received(cls, protocol: ProtocolSource, reports: Iterable[ArrayLike | None]) -> Self:
        """Return what clients sent, checked. None, from a person of the other round, is left out."""
        sent: Any = [report for report in reports if report is not None]
        return cls(numbered(read_protocol(protocol), [sent]))

    @classmethod
    def load(cls, path: str | PathLike[str], *, encoding: str = "utf-8") -> Self:
        """Return the reports in a file that `save` or the command `respond` wrote."""
        return cls(read_blocks(Path(path), encoding))

    def save(self, path: str | PathLike[str]) -> None:
        """Write reports.csv. No file is replaced."""
        save_blocks(Path(path), self._blocks[0].bits, self._blocks)

    def summed(self) -> "Batch":
        return Batch.of(self._blocks, None)

    def __len__(self) -> int:
        return sum(len(block.serials) for block in self._blocks)

    def __iter__(self) -> Iterator[int | tuple[int, ...]]:
        for block in self._blocks:
            yield from map(tuple, block.rows.tolist()) if block.bits else block.rows[:, 0].tolist()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        rows = np.concatenate([block.rows for block in self._blocks])
        return rows.astype(dtype or np.int8) if self._blocks[0].bits else rows[:, 0].astype(dtype or np.int64)

    def __repr__(self) -> str:
        first = self._blocks[0]
        each = f"{first.bits:,} bits" if first.bits else "one integer"
        return f"<{len(self):,} private reports of {each}, under the protocol {printable(first.fingerprint)}>"


def save_blocks(path: Path, bits: int | None, blocks: Iterable[Block]) -> None:
    """Write a new file, whole or not at all."""
    refuse_overwriting(path)
    with replacing(path) as file:
        write_blocks(file, bits, blocks)
        refuse_overwriting(path)


def refuse_overwriting(path: Path) -> None:
    if path.exists():
        cause = f"{path} exists. Reports are never replaced, since answering again spends alpha again."
        raise InputError(cause, "Analyse those, or name another file if these are other people.")


@dataclass(frozen=True, eq=False)
class Batch:
    """Reports, summed. `totals` counts the ones in each bit, or else how often each integer came.

    The serials are kept as runs, from each of `firsts` to its `lasts`. A file in the order in which it was
    written has one run for each block.
    """

    file: str | None
    fingerprint: str
    bits: int | None
    totals: NDArray[np.int64]
    users: int
    firsts: list[NDArray[np.uint64]]
    lasts: list[NDArray[np.uint64]]

    @classmethod
    def of(cls, blocks: Iterable[Block], file: str | None) -> Self:
        rest = iter(blocks)
        opening = next(rest)
        totals, users, firsts, lasts = np.zeros(opening.bits or MOST_CELLS, np.int64), 0, [], []
        for block in chain([opening], rest):
            counts = block.rows.sum(axis=0, dtype=np.int64) if block.bits else np.bincount(block.rows[:, 0])
            totals[: len(counts)] += counts
            users += len(serials := np.sort(block.serials, kind="stable"))
            gaps = np.diff(serials) != 1
            firsts.append(serials[np.append(True, gaps)])
            lasts.append(serials[np.append(gaps, True)])
        return cls(file, opening.fingerprint, opening.bits, totals, users, firsts, lasts)

    def holds(self, serial: np.uint64) -> bool:
        runs = zip(self.firsts, self.lasts, strict=True)
        return any(((firsts <= serial) & (serial <= lasts)).any() for firsts, lasts in runs)


def refuse_repeats(batches: Sequence[Batch]) -> None:
    """Refuse a report that comes twice, in one batch or in two.

    With the runs' two ends sorted apart, a serial that lies in k runs lies k - 1 times between one run's
    start and the end before it.
    """
    firsts = np.concatenate([part for batch in batches for part in batch.firsts])
    lasts = np.concatenate([part for batch in batches for part in batch.lasts])
    firsts.sort()
    lasts.sort()
    if len(overlaps := np.flatnonzero(firsts[1:] <= lasts[:-1])):
        count = int((lasts[overlaps] - firsts[overlaps + 1] + 1).sum())
        first, *others = (batch.file for batch in batches if batch.holds(firsts[overlaps[0] + 1]))
        file = others[0] if others else first
        where = "" if not (first and file) else f", here and in {first}" if others else ", in this file"
        cause = f"The same reports come twice{where} ({count:,} of them)."
        raise InputError(cause, "Give each report once.", file)
