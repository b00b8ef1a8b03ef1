"""Writing files so that a reader sees the old one or the new one, whole."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from theory.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` if the block succeeds, and vanishes if it does not."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def check_output(out: Path, inputs: Iterable[Path]) -> None:
    """Refuse, before any work is done, an output file that cannot be written or that is an input."""
    if not out.parent.is_dir():
        raise InputError(f"There is no folder {out.parent} for --out.", "Make it first.")
    if out.exists() and not out.is_file():
        raise InputError(f"--out {out} is not a file.", "Name a file.")
    if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise InputError(f"--out {out} is an input, and would be overwritten.", "Name another file.")
