"""Run a step that might never return in a child process that really ends.

Signals reach only the main thread and threads cannot be stopped, while `multiprocessing` runs the user's
script again and is barred from daemonic workers. So the child is this file, run by the same interpreter,
and the two speak pickle over pipes. It keeps its own time with faulthandler's watchdog, a C thread that ends
the process even while a C library holds the interpreter lock. It also ends when its parent does, however
that happens, because its input closes. A child that answered in time is kept for the next call.

A child has no children. It does its own limited steps, and ends if one of them runs out of time.
"""

import atexit
import contextlib
import faulthandler
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, Generic, TypeVar

Result = TypeVar("Result")

IMPORT_SECONDS = 120
"""Allowed for importing the function's module, which does not count against the step."""


class TimeUp(Exception):
    """The step ran out of time, or was cancelled."""


class Crashed(RuntimeError):
    """The step took its process down before its time was up. That is a bug, and nobody should catch it."""


class Child:
    """One child process, which serves one request at a time."""

    def __init__(self) -> None:
        self.errors = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `end`)
        # A fixed hash seed makes SymPy take the same path, and so the same time, in every run.
        self.process: Any = subprocess.Popen(
            [sys.executable, "-P", __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.errors,
            env=os.environ | {"PYTHONHASHSEED": "0"},
        )
        _living.add(self)

    def ask(self, request: object) -> bytes | None:
        """Return the pickled answer, or None if the child ended first."""
        try:
            pickle.dump(request, self.process.stdin)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            return None

    def last_words(self) -> str:
        """Return how a child that stopped answering has ended."""
        self.process.kill()
        status = self.process.wait()
        self.errors.seek(0)
        return f"The child process ended with status {status}.\n{self.errors.read().decode(errors='replace')}"

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        for pipe in (self.process.stdin, self.process.stdout, self.errors):
            with contextlib.suppress(OSError):
                pipe.close()
        _living.discard(self)


_living: set[Child] = set()
_idle: list[Child] = []


class Job(Generic[Result]):
    """A step that runs beside its caller."""

    def __init__(self, function: Callable[..., Result], args: tuple[object, ...], seconds: float) -> None:
        asked = request(function, args, seconds)
        self._seconds = seconds
        self._answer: bytes | None = None
        self._crash: str | None = None
        self._lock = threading.Lock()
        self._finished = threading.Event()
        self._child: Child | None = available(_idle)
        threading.Thread(target=self._exchange, args=(self._child, asked), daemon=True).start()

    def result(self) -> Result:
        """Wait for the function's value. Raise what it raised, `TimeUp` or `Crashed`."""
        try:
            # On Windows only a wait with a timeout lets Ctrl-C through.
            while not self._finished.wait(0.2):
                pass
        finally:
            self.cancel()
        if self._crash:
            raise Crashed(self._crash)
        if self._answer is None:
            raise TimeUp(f"no answer within {self._seconds:g} seconds")
        return opened(self._answer)

    def cancel(self) -> None:
        """End the step now, unless it has already answered."""
        if child := self._release():
            child.end()

    def _release(self) -> Child | None:
        """Hand the child to the first who asks, so that a late `cancel` cannot end another job's step."""
        with self._lock:
            child, self._child = self._child, None
        return child

    def _exchange(self, child: Child, request: object) -> None:
        deadline = time.monotonic() + self._seconds
        try:
            self._answer = child.ask(request)
            if not self._release():
                return
            if self._answer is not None:
                _idle.append(child)
                return
            if time.monotonic() < deadline:
                self._crash = child.last_words()
            child.end()
        finally:
            self._finished.set()


def started(function: Callable[..., Result], *args: object, seconds: float) -> Job[Result]:
    """Start `function(*args)` in a child process. The function must be importable by its name."""
    return Job(function, args, seconds)


def limited(function: Callable[..., Result], *args: object, seconds: float) -> Result:
    """Return `function(*args)`, computed in a child process, or raise `TimeUp` after `seconds`."""
    if is_child():
        with sys.modules["__main__"].watchdog(seconds):
            return function(*args)
    return started(function, *args, seconds=seconds).result()


def is_child() -> bool:
    return getattr(sys.modules["__main__"], "__file__", None) == __file__


def request(
    function: Callable[..., object], args: tuple[object, ...], seconds: float | None = None
) -> object:
    """Return what to ask a child for `function(*args)`, by default with no limit."""
    return list(sys.path), pickle.dumps(function), pickle.dumps(args), seconds


def opened(answer: bytes) -> Any:
    """Return the value in a child's answer, or raise the error in it."""
    error, value = pickle.loads(answer)
    if error is not None:
        raise error
    return value


def available(idle: list[Child]) -> Child:
    """Take from the list a child that is alive and this process's own, or else start one."""
    with contextlib.suppress(IndexError):
        while True:
            if (child := idle.pop()) not in _living:
                continue
            if child.process.poll() is None:
                return child
            child.end()
    return Child()


def end_idle_children() -> None:
    """Give up their memory, at the price of a quarter of a second for the next step."""
    with contextlib.suppress(IndexError):
        while True:
            if (child := _idle.pop()) in _living:
                child.end()


@atexit.register
def _end_children() -> None:
    for child in list(_living):
        child.end()


def _disown_children() -> None:
    """A forked copy of the parent must neither talk to the parent's children nor end them."""
    _living.clear()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown_children)


def _serve() -> None:
    """The child: answer requests until the parent goes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    faulthandler.enable()
    # The pipes move to private descriptors, so that nothing a step prints can corrupt an answer.
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for descriptor in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(source, requests), daemon=True).start()
    while True:
        pickle.dump(_answer(*requests.get()), sink)
        sink.flush()


def _listen(source: BinaryIO, requests: queue.SimpleQueue[Any]) -> None:
    try:
        while True:
            requests.put(pickle.load(source))
    finally:
        os._exit(0)


_watching = threading.Lock()


@contextlib.contextmanager
def watchdog(seconds: float | None) -> Iterator[None]:
    """End this process if the block takes longer. Inside another such block, only that one's limit runs."""
    with contextlib.ExitStack() as undo:
        if seconds is not None and _watching.acquire(blocking=False):
            undo.callback(_watching.release)
            undo.callback(faulthandler.cancel_dump_traceback_later)
            faulthandler.dump_traceback_later(seconds, exit=True)
        yield


def _answer(path: list[str], function: bytes, args: bytes, seconds: float | None) -> bytes:
    sys.path[:] = path
    try:
        with watchdog(IMPORT_SECONDS):
            step = pickle.loads(function)
        with watchdog(seconds):
            return pickle.dumps((None, step(*pickle.loads(args))))
    except Exception as error:
        error.add_note(f"In the child process:\n{traceback.format_exc()}")
        return pickle.dumps((error, None))


if __name__ == "__main__":
    _serve()
