"""What the three commands share: how they start, and how they end on bad input, a bug or an interrupt."""

import io
import os
import signal
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

import typer

from reports.text import printable
from theory.errors import InputError
from theory.own_process import settle_in

BAD_INPUT = 2
"""As for a usage error in most commands."""
BUG = 70
"""EX_SOFTWARE of sysexits.h. Python's own status for a crash is 1, which here means "refuted"."""
CLOSED_PIPE = 141
"""What a shell reports for a program that SIGPIPE has ended."""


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


def complain(error: Exception) -> tuple[int, str]:
    """Tell the user of an error, and return its exit status and its message. A bug keeps its traceback."""
    if isinstance(error, OSError) and error.filename:
        status, message = BAD_INPUT, f"{error.filename}: {error.strerror}."
    elif isinstance(error, InputError | OSError):
        status, message = BAD_INPUT, str(error)
    else:
        status, message = (
            BUG,
            f"theory-check failed with {type(error).__name__}. This is a bug, and no verdict.",
        )
    with suppress(OSError):
        if status == BUG:
            show("".join(traceback.format_exception(error)).splitlines(), sys.stderr)
        show([f"error: {message}"], sys.stderr)
    return status, printable(message)


@contextmanager
def printing() -> Iterator[None]:
    """Print a summary. If its reader has gone, as `head` does, the work goes on without it."""
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        _discard_output()
        if not isinstance(error, BrokenPipeError):
            raise OSError(error.errno, error.strerror, "standard output") from None


def _discard_output() -> None:
    """Python flushes standard output once more as it ends, and must not fail there again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def clean_exit() -> Iterator[None]:
    """End with one message and a status other than 1 on any error, and unwind on SIGTERM as on Ctrl-C."""
    settle_in()
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w"))  # noqa: PTH123, SIM115 (open until the end)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A narrow encoding, as of a pipe on Windows, must not fail a finished run over a symbol.
        sys.stdout.reconfigure(errors="backslashreplace")
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        try:
            yield
        finally:
            with printing():
                signal.signal(signal.SIGTERM, previous)
    except typer.Exit:
        raise
    except BrokenPipeError:
        raise typer.Exit(CLOSED_PIPE) from None
    except Exception as error:
        raise typer.Exit(complain(error)[0]) from None
