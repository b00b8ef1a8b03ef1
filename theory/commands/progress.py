"""What a terminal shows while a file is checked: a spinner, and each verdict as it is reached.

It goes to standard error, and is wiped before the summary is printed.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, Group
from rich.text import Text

from reports import terminal
from reports.record import Claim
from reports.text import printable
from theory.running.watching import watched


@contextmanager
def progress(message: str) -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from rich.live import Live
    from rich.spinner import Spinner

    spinner = Spinner("dots", Text(printable(message)), style="status.spinner")
    live = Live(spinner, console=Console(stderr=True), transient=True, refresh_per_second=10)
    shown: list[Claim] = []

    def show(name: str, claim: Claim) -> None:
        # A claim comes again with the next point of a sweep, or the next file.
        if any(claim.id == earlier.id for earlier in shown):
            shown.clear()
        shown.append(claim)
        live.update(Group(Text(printable(name), "bold"), terminal.verdicts(shown), spinner), refresh=True)

    with live, watched(show):
        yield
