"""Run work on whatever joblib is configured with: one core, several, or a cluster.

Trials are cut into chunks of a fixed size, and each chunk has a random stream that depends only on the
seed, the experiment's name and the chunk's index. The numbers are therefore the same however the chunks are
shared out, and whichever other experiments run.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")


def stream(seed: int, name: str, index: int = 0) -> np.random.Generator:
    """Return the generator of one chunk of the experiment `name`."""
    key = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8])
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=(key, index))))


def spread(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Yield `work(item)` for each item, in order. Both must survive cloudpickle."""
    from joblib import Parallel, delayed

    results = Parallel(return_as="generator")(delayed(work)(item) for item in items)
    for result in results:
        try:
            yield result
        except GeneratorExit:
            # If it were merely closed, as after Ctrl-C, joblib would print a warning about the work left.
            with suppress(CancelledError):
                results.throw(CancelledError())
            raise


def run_chunks(
    work: Callable[[np.random.Generator, int], Result], *, seed: int, name: str, trials: int, chunk: int
) -> Iterator[Result]:
    """Yield `work(generator, size)` for each chunk, in order. Reduce as they come, to keep memory flat."""

    def one(start: int) -> Result:
        return work(stream(seed, name, start // chunk), min(chunk, trials - start))

    return spread(one, range(0, trials, chunk))
