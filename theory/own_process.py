"""Settings for a process that is wholly ours: a command, or a child. A user's program is left as it is."""

import atexit
import gc
import os

YOUNG_OBJECTS = 20_000
"""How many new objects start a search for garbage. With Python's 700, that takes a fifth of a short run."""


def settle_in() -> None:
    """Call this before NumPy is imported."""
    # OpenBLAS's threads spin while they wait, from the import on, and our matrices are too small for them.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    gc.set_threshold(YOUNG_OBJECTS)
    # Python's last search, as it ends, would go through all of SymPy.
    atexit.register(gc.freeze)
