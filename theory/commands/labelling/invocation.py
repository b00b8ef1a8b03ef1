"""What the command was asked, and its input and output: the same for a problem file and a training table."""

import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from theory.commands.exits import show
from theory.commands.labelling.labels_file import holds_labels
from theory.errors import InputError
from theory.files import check_output, replacing

STANDARD_INPUT = Path("-")


@dataclass(frozen=True)
class Request:
    model: Path
    readings: Path
    k: int
    mu: str | None
    method: str
    header: bool | None
    label_column: str | None
    id_columns: Sequence[str]
    encoding: str
    out: Path | None

    @property
    def trains(self) -> bool:
        """Whether the model is a table to train on, and not a problem file."""
        suffix = self.model.suffix.lower()
        if self.label_column is None:
            return suffix in (".csv", ".tsv", ".npy")
        return suffix not in (".yaml", ".yml", ".json")

    def check(self, *other_inputs: Path) -> None:
        if self.k < 0:
            raise InputError(f"--k is {self.k}, but it counts readings.", "Give 0 or more.")
        if self.model == self.readings == STANDARD_INPUT:
            raise InputError("Standard input can hold only one of the two files.", "Name the other.")
        if self.out:
            check_output(self.out, (self.model, self.readings, *other_inputs), holds_labels)

    def summarise(self, lines: Iterable[tuple[str, str]]) -> None:
        lines = [*lines, *([("Wrote", str(self.out))] if self.out else [])]
        show((f"{name:<9}{text}" for name, text in lines), sys.stdout if self.out else sys.stderr)


@contextmanager
def rereadable(path: Path) -> Iterator[Path]:
    """Yield a file that can be read more than once: the given one, or a private copy of what a pipe sends."""
    piped = path == STANDARD_INPUT
    if not piped and not path.is_fifo():
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, f"readings{path.suffix}")
        with copy.open("wb") as file, nullcontext(sys.stdin.buffer) if piped else path.open("rb") as pipe:
            shutil.copyfileobj(pipe, file)
        try:
            yield copy
        except InputError as error:
            if error.file == str(copy):
                error.file = "standard input" if piped else str(path)
            raise


@contextmanager
def output(out: Path | None) -> Iterator[IO[bytes]]:
    """Yield a file whose content appears only once it is whole, on standard output too."""
    if out is not None:
        with replacing(out) as file:
            yield file
        return
    with tempfile.TemporaryFile() as spool:
        yield spool
        spool.seek(0)
        shutil.copyfileobj(spool, sys.stdout.buffer)
        sys.stdout.flush()
