"""Names for the array types, and the blocks in which a large array is worked through."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Complexes: TypeAlias = NDArray[np.complex128]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Function: TypeAlias = Callable[[Floats], Floats]


def row_blocks(rows: int, width: int, cells: int) -> list[slice]:
    """Cut rows of this width into blocks of at most so many cells. A block has one row at least."""
    size = max(cells // width, 1)
    return [slice(start, start + size) for start in range(0, rows, size)]
