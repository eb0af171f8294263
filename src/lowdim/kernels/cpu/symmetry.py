"""One pass over a large table, to see that it needs no repair."""

import numpy as np

from lowdim.arrays import Array
from lowdim.kernels.cpu.compiling import kernel

_SQUARE = 64


@kernel
def is_clean_table(table: Array, first: int, stop: int) -> bool:
    """Whether the given rows, from the diagonal on, are finite, not negative and mirrored."""
    mirror = np.empty((_SQUARE, _SQUARE), table.dtype)
    faults = 0
    for left in range(first, len(table), _SQUARE):
        width = min(_SQUARE, len(table) - left)
        for top in range(first, stop, _SQUARE):
            height = min(_SQUARE, stop - top)
            for j in range(width):
                below = table[left + j, top : top + height]
                for i in range(height):
                    mirror[i, j] = below[i]
            for i in range(height):
                above = table[top + i, left : left + width]
                for j in range(width):
                    faults += (above[j] != mirror[i, j]) | (above[j] < 0) | (above[j] == np.inf)
    return faults == 0
