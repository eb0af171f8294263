"""One pass over a large table, to see that it needs no repair."""

import numpy as np

from lowdim.arrays import Array
from lowdim.kernels.cpu.compiling import kernel

_SQUARE = 64


@kernel
def count_faults(table: Array, first: int, stop: int) -> tuple[int, int]:
    """In some rows, from the diagonal on: entries unmirrored, negative or infinite; and NaNs."""
    mirror = np.empty((_SQUARE, _SQUARE), table.dtype)
    faults = gaps = 0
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
                    is_gap = np.isnan(above[j]) & np.isnan(mirror[i, j])
                    is_fault = (above[j] != mirror[i, j]) | (above[j] < 0) | (above[j] == np.inf)
                    faults += is_fault & ~is_gap
                    gaps += is_gap
    return faults, gaps
