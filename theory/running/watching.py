"""Hear of a run's verdicts as they are reached."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from reports.record import Claim

Watcher = Callable[[str, Claim], None]
"""Takes the problem's name, and the claim with its verdict."""

_watcher: ContextVar[Watcher] = ContextVar("watcher", default=lambda name, claim: None)


@contextmanager
def watched(watcher: Watcher) -> Iterator[None]:
    """Within the block, tell `watcher` of each verdict that this thread reaches."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def announce(name: str, claim: Claim) -> None:
    _watcher.get()(name, claim)
