"""reports.csv: one row for each report, which says by itself what it answers.

A row holds the format's version, the protocol's fingerprint, a serial and the report. Serials count up from a
random start, so they say nothing of the person, and show a report that is counted twice even after files
have been copied, split or joined.

Files are written and read a block at a time. Lines that are laid out as we write them are checked as one
array of bytes. From the first block with any other line on, the CSV reader takes over, and it alone refuses.
"""

import re
import secrets
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from theory.errors import InputError
from theory.inputs.messages import quoted
from theory.inputs.tables.layout import NoColumn, Row, Table, named_table
from theory.surveys.protocol import MOST_CELLS, Protocol

VERSION = "1"
USE_UNCHANGED = "Use the file that `respond` wrote, unchanged."
_LEADING = ["version", "protocol", "serial"]
_SERIAL_DIGITS = 16
"""A serial is 64 bits, in hexadecimal."""
_SERIAL = re.compile("s[0-9a-f]{16}")
_MOST_DIGITS = len(str(MOST_CELLS))
_BLOCK_CHARACTERS = 2**19
"""Enough text to hide the cost of a block, and little enough to stay in the processor's cache."""


@dataclass(frozen=True, eq=False)
class Block:
    """Some reports under one protocol. `bits` is how many each has, or None if it is a single integer."""

    fingerprint: str
    serials: NDArray[np.uint64]
    bits: int | None
    packed: NDArray[np.uint8] | NDArray[np.uint16]

    @classmethod
    def of(cls, fingerprint: str, serials: NDArray[np.uint64], bits: int | None, rows: ArrayLike) -> Self:
        packed = np.packbits(np.asarray(rows), axis=1) if bits else np.array(rows, np.uint16).reshape(-1, 1)
        return cls(fingerprint, serials, bits, packed)

    @property
    def rows(self) -> NDArray[np.uint8] | NDArray[np.uint16]:
        """A row for each report: its bits, or its one integer."""
        return np.unpackbits(self.packed.view(np.uint8), 1, self.bits) if self.bits else self.packed


def numbered(protocol: Protocol, blocks: Iterable[ArrayLike]) -> Iterator[Block]:
    """Check reports as `respond` or `Client.reports` returns them, and give each its serial."""
    serial = secrets.randbits(63)
    for block in blocks:
        rows = _as_sent(block, protocol.bits or 1, protocol.values)
        serials = np.arange(len(rows), dtype=np.uint64) + np.uint64(serial)
        serial += len(rows)
        if len(rows):
            yield Block.of(protocol.fingerprint, serials, protocol.bits, rows)


def _as_sent(block: ArrayLike, width: int, values: int) -> NDArray[np.integer]:
    """Return the reports as rows. A server gets them from clients that it cannot trust."""
    remedy = f"Keep only reports of {width} integer{'s' * (width > 1)} from 0 to {values - 1}."
    refusal = InputError("No client of this protocol sends such a report.", remedy)
    try:
        reports = np.asarray(block)
        reports = reports.reshape(len(reports), width)
    except (TypeError, ValueError):
        raise refusal from None
    if reports.size and (reports.dtype.kind not in "iu" or reports.min() < 0 or reports.max() >= values):
        raise refusal
    return reports


def write_reports(file: BinaryIO, protocol: Protocol, blocks: Iterable[ArrayLike]) -> None:
    """Write reports as `respond` or `Client.reports` returns them, a block at a time."""
    write_blocks(file, protocol.bits, numbered(protocol, blocks))


def write_blocks(file: BinaryIO, bits: int | None, blocks: Iterable[Block]) -> None:
    file.write(",".join(_header(bits)).encode() + b"\n")
    # Each value as ",7", padded with NULs to the length of the longest, so that rows form an array.
    texts = np.array([b",0", b",1"])
    for block in blocks:
        rows, opening = block.rows, f"{VERSION},{block.fingerprint},s".encode()
        if (largest := int(rows.max())) >= len(texts):
            texts = np.array([f",{value}".encode() for value in range(largest + 1)])
        serials = block.serials.astype(">u8").tobytes().hex().encode()
        fields = (
            np.tile(np.frombuffer(opening, np.uint8), (len(rows), 1)),
            np.frombuffer(serials, np.uint8).reshape(-1, _SERIAL_DIGITS),
            texts.take(rows).view(np.uint8),
            np.full((len(rows), 1), ord("\n"), np.uint8),
        )
        file.write(np.hstack(fields).tobytes().replace(b"\0", b""))


def _header(bits: int | None) -> list[str]:
    return _LEADING + (["report"] if bits is None else [f"bit_{cell}" for cell in range(bits)])


def read_blocks(path: Path, encoding: str = "utf-8") -> Iterator[Block]:
    """Yield the reports of a file, checked. There is at least one."""
    file = _ReportsFile.at(path, encoding)
    line = file.first.line
    if file.may_be_plain:
        for line, lines in file.table.lines(file.first.line, _BLOCK_CHARACTERS):  # noqa: B007 (used below)
            if (block := file.plain_block(lines)) is None:
                break
            yield block
        else:
            return
    yield from file.blocks_from(line)


@dataclass(frozen=True)
class _ReportsFile:
    """`places` says where our columns are, if they have been moved."""

    table: Table
    bits: int | None
    places: list[int] | None

    @classmethod
    def at(cls, path: Path, encoding: str) -> Self:
        try:
            table = named_table(path, "serial", encoding=encoding)
        except NoColumn as error:
            cause = f"This is no file of reports. {error.cause}"
            raise InputError(cause, USE_UNCHANGED, error.file) from None
        names = [name.lower() for name in table.sample[0].cells]
        bits = None if "report" in names else sum(name.startswith("bit_") for name in names)
        if names[0] == "version" and len(table.sample) > 1 and table.sample[1].cells:
            _check_version(table, table.sample[1])
        wanted = _header(bits)
        if bits == 0 or not {*wanted} <= {*names} or any(names.count(name) > 1 for name in wanted[:4]):
            raise table.error("The header is not that of reports.", USE_UNCHANGED, table.start)
        # A database moves columns, and pandas adds its index.
        places = {name: place for place, name in enumerate(names)}
        return cls(table, bits, None if names == wanted else [places[name] for name in wanted])

    @cached_property
    def first(self) -> Row:
        if (first := next(self._rows(self.table.start), None)) is None:
            raise self.table.error("The file holds no report.", "Leave it out.", self.table.start)
        if len(first.cells) < len(_LEADING):
            raise self.table.ragged(first, len(_header(self.bits)))
        return first

    @property
    def fingerprint(self) -> str:
        return self.first.cells[1]

    @property
    def may_be_plain(self) -> bool:
        return self.places is None and self.fingerprint.isalnum()

    def plain_block(self, lines: list[str]) -> Block | None:
        """Return the reports if each line is one as we write it, or the header that a joined file repeats."""
        mark = self.table.delimiter
        header, opening = mark.join(_header(self.bits)) + "\n", mark.join([VERSION, self.fingerprint, "s"])
        text = "".join(filter(header.__ne__, lines) if header in lines else lines).removesuffix("\n") + "\n"
        start = len(opening.encode())
        end = start + _SERIAL_DIGITS
        widest = end + (2 * self.bits if self.bits else 1 + _MOST_DIGITS)
        data = np.frombuffer(text.encode(errors="replace") + bytes(widest), np.uint8)
        breaks = np.flatnonzero(data == ord("\n"))
        starts = np.append(0, breaks[:-1] + 1)
        if (lengths := breaks - starts).min() < (widest if self.bits else end + 2) or lengths.max() > widest:
            return None
        rows = sliding_window_view(data, widest)[starts]
        digits, marks = rows[:, start:end].tobytes(), rows[:, end :: 2 if self.bits else widest]
        if rows[:, :start].tobytes() != opening.encode() * len(rows) or (marks != ord(mark)).any():
            return None
        values = (
            _bits(rows[:, end + 1 :: 2]) if self.bits else _integers(rows[:, end + 1 :], lengths - end - 1)
        )
        if values is None or digits.translate(None, b"0123456789abcdef"):
            return None
        return Block.of(self.fingerprint, _serials(digits.decode()), self.bits, values)

    def blocks_from(self, line: int) -> Iterator[Block]:
        """Yield the reports from a line on, however they are laid out."""
        checked, width = map(self._checked, self._rows(line)), self.bits or 1
        while block := list(islice(checked, max(2**18 // (width + _SERIAL_DIGITS), 1))):
            serials, reports = zip(*block, strict=True)
            if self.bits:
                values = np.frombuffer("".join(reports).encode(), np.uint8).reshape(-1, width) == ord("1")
            else:
                values = np.array(list(map(int, reports)))
            yield Block.of(self.fingerprint, _serials("".join(serials)), self.bits, values)

    def _rows(self, line: int) -> Iterator[Row]:
        table, header = self.table, self.table.sample[0].cells
        rows = replace(table, start=line, row_names=table.row_names and line == table.start).rows()
        rows = (row for row in rows if any(row.cells) and row.cells != header)
        return rows if self.places is None else table.picked(rows, self.places)

    def _checked(self, row: Row) -> tuple[str, str]:
        """Return the serial's digits and the report, its bits joined."""
        table, cells, width = self.table, row.cells, self.bits or 1
        if len(cells) < width + 3 or any(cells[width + 3 :]):
            raise table.ragged(row, width + 3)
        _check_version(table, row)
        if cells[1] != self.first.cells[1]:
            cause = f"The report was made under another protocol than that on line {self.first.line}."
            raise table.error(cause, "Keep each protocol's reports in their own file.", row.line)
        report = "".join(cells[3:])
        if self.bits:
            valid = len(report) == width and not report.strip("01") and all(cells[3 : width + 3])
        else:
            valid = report.isdecimal() and len(report) <= _MOST_DIGITS and int(report) < MOST_CELLS
        if not valid or cells[0] != VERSION or not _SERIAL.fullmatch(cells[2]):
            raise table.error("No client sends this report.", USE_UNCHANGED, row.line)
        return cells[2][1:], report


def _check_version(table: Table, row: Row) -> None:
    if row.cells[0] != VERSION and row.cells[0].isdecimal():
        cause = f"The reports have version {quoted(row.cells[0])}, and this release reads {VERSION}."
        raise table.error(cause, "Use the release that wrote them.", row.line)


def _serials(digits: str) -> NDArray[np.uint64]:
    return np.frombuffer(bytes.fromhex(digits), ">u8").astype(np.uint64)


def _bits(characters: NDArray[np.uint8]) -> NDArray[np.integer] | None:
    """A byte below that of 0 wraps round, so one comparison finds all that are no bit."""
    bits = characters - np.uint8(ord("0"))
    return bits if bits.max() <= 1 else None


def _integers(characters: NDArray[np.uint8], lengths: NDArray[np.intp]) -> NDArray[np.integer] | None:
    """Return the number that each row starts with, given its length, or None unless all are reports."""
    values = np.zeros(len(characters), np.int32)
    for place in range(lengths.max()):
        digit, within = characters[:, place] - np.uint8(ord("0")), place < lengths
        if (within & (digit > 9)).any():
            return None
        values = np.where(within, 10 * values + digit, values)
    return values if values.max() < MOST_CELLS else None
