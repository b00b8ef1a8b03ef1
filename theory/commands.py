"""What the three commands share: how they start, and how they end on bad input or an interrupt."""

import io
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TextIO

import typer

from reports.text import printable
from theory.errors import InputError

BAD_INPUT = 2


def application() -> typer.Typer:
    # Plain help, because loading Rich takes longer than all else that --help does.
    return typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def show(lines: Iterable[str], file: TextIO) -> None:
    """Print lines, which may hold a user's text."""
    for line in lines:
        print(printable(line), file=file)


def explain(error: InputError | OSError) -> str:
    """Return the one message for an error."""
    if isinstance(error, OSError) and error.filename:
        return printable(f"{error.filename}: {error.strerror}.")
    return printable(str(error))


@contextmanager
def clean_exit() -> Iterator[None]:
    """End with one message and status 2 on bad input, and unwind on SIGTERM as on Ctrl-C."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A narrow encoding, as of a pipe on Windows, must not fail a finished run over a symbol.
        sys.stdout.reconfigure(errors="backslashreplace")
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except BrokenPipeError:
        raise
    except (InputError, OSError) as error:
        print(f"error: {explain(error)}", file=sys.stderr)
        raise typer.Exit(BAD_INPUT) from None
    finally:
        signal.signal(signal.SIGTERM, previous)
