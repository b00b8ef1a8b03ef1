"""What the process itself costs: its threads, its searches for garbage, and the memory that it holds."""

import atexit
import ctypes
import gc
import os
import sys

YOUNG_OBJECTS = 20_000
"""How many new objects start a search for garbage. With Python's 700, that takes a fifth of a short run."""


def settle_in() -> None:
    """Set up a process that is wholly ours, before NumPy is imported. Never a user's own program."""
    # OpenBLAS's threads spin while they wait, from the import on, and our matrices are too small for them.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    gc.set_threshold(YOUNG_OBJECTS)
    # Python's last search, as it ends, would go through all of SymPy.
    atexit.register(gc.freeze)


def return_free_memory() -> None:
    """The GNU C library keeps some 25 MB that earlier runs have freed, unless it is asked for them."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
