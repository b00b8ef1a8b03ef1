"""Plain summaries, which may hold a user's text."""

from collections.abc import Iterable
from typing import TextIO

from reports.text import printable


def show(lines: Iterable[str], file: TextIO) -> None:
    """Print lines, spelling out what the terminal would obey or cannot encode."""
    encoding = file.encoding or "utf-8"
    for line in lines:
        print(printable(line).encode(encoding, "backslashreplace").decode(encoding), file=file)
