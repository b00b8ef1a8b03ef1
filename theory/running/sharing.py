"""Share a run with a second process, since Python's threads take turns on one core.

Work is *offered*: a function that can be imported by its name, and its arguments. The second process takes
the offers in order, once it has loaded what they need. Whoever wants a result that it has not begun on does
the work in person, so a short run never waits for it, and a run on one core needs no path of its own. The
same happens if the process dies. A result must therefore depend on the arguments alone.

There is one such process however many cores there are, because each takes about 200 MB.
"""

import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module
from typing import Any, Generic, TypeVar

from theory import timelimit
from theory.own_process import settle_in
from theory.running.workers import cores

Item = TypeVar("Item")
Result = TypeVar("Result")

_PRELOADED = "theory.l0.catalogue"
"""It imports most of what any work needs."""


class Offer(Generic[Result]):
    """Work that either process may do."""

    def __init__(self, function: Callable[..., Result], *args: object) -> None:
        self._function, self._args = function, args
        self._theirs: Future[bytes | None] = Future()
        self._ours: Future[Result] = Future()

    def publish(self) -> "Offer[Result]":
        """Let the second process take the work, if there is one."""
        if partner := _partner.get():
            partner.send(timelimit.request(self._function, self._args), self._theirs)
        return self

    @property
    def is_under_way(self) -> bool:
        return self._theirs.running()

    def take(self) -> None:
        """Do the work here, unless either process has begun on it."""
        if self._theirs.cancel() and not self._ours.done():
            try:
                self._ours.set_result(self._function(*self._args))
            except Exception as error:
                self._ours.set_exception(error)

    def result(self) -> Result:
        """Return the function's value, or raise what it raised."""
        self.take()
        if self._ours.done():
            return self._ours.result()
        # On Windows only a wait with a timeout lets Ctrl-C through.
        while wait([self._theirs], 0.2).not_done:
            pass
        answer = self._theirs.result()
        return self._function(*self._args) if answer is None else timelimit.opened(answer)


def shared(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Offer[Result]]:
    """Yield the offer of `work(item)` for each item, in order. Take its result before asking for the next."""
    offers = [Offer(work, item) for item in items]
    # The first is done here at once. So is an odd one out, whose own offers then keep the other process busy.
    for offer in offers[1 : len(offers) - len(offers) % 2]:
        offer.publish()
    while offers:
        for later in offers[1:]:
            if offers[0].is_under_way:
                later.take()
        yield offers.pop(0)


def shared_map(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    return (offer.result() for offer in shared(work, items))


class _Partner:
    """The second process, and the thread that feeds it.

    The thread handles only bytes, since unpickling a number would use the precision that the caller is using.
    """

    def __init__(self) -> None:
        self._offers: queue.SimpleQueue[tuple[object, Future[bytes | None]] | None] = queue.SimpleQueue()
        self._child: timelimit.Child | None = None
        self._lock = threading.Lock()
        self._is_busy = self._is_dismissed = False

    def send(self, request: object, answer: Future[bytes | None]) -> None:
        if self._child is None:
            self._child = timelimit.available(_kept)
            self._offers.put((timelimit.request(_load, ()), Future()))
            threading.Thread(target=self._feed, args=(self._child,), daemon=True).start()
        self._offers.put((request, answer))

    def dismiss(self) -> None:
        """End the process if it is at work, and else keep it for the next run."""
        with self._lock:
            self._is_dismissed = True
            self._offers.put(None)
            if self._child and self._is_busy:
                self._child.end()
            elif self._child:
                _kept.append(self._child)

    def _feed(self, child: timelimit.Child) -> None:
        for request, future in iter(self._offers.get, None):
            with self._lock:
                self._is_busy = not self._is_dismissed and future.set_running_or_notify_cancel()
            if self._is_busy:
                answer = child.ask(request)
                self._is_busy = answer is None
                future.set_result(answer)
                if answer is None:
                    return


_partner: ContextVar[Any] = ContextVar("partner", default=None)
_kept: list[timelimit.Child] = []
"""Apart from the children of short steps, which would otherwise all grow as large."""


@contextmanager
def second_process(jobs: int | None) -> Iterator[None]:
    """Within the block, share offers if `jobs` and the machine allow two cores. An outer block's serves."""
    if _partner.get() or timelimit.is_child() or cores(jobs) == 1:
        yield
        return
    token = _partner.set(partner := _Partner())
    try:
        yield
    finally:
        _partner.reset(token)
        partner.dismiss()


def _load() -> None:
    settle_in()
    import_module(_PRELOADED)
