"""Single passes over the user's array, to check it and to find its repeated rows."""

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


@kernel
def row_hashes(rows: Array, keys: Array) -> Array:
    """A 64-bit hash of each row's values, given one random odd key for each column."""
    hashes = np.empty(len(rows), np.uint64)
    for row in range(len(rows)):
        total = np.uint64(0)
        for column in range(rows.shape[1]):
            bits = np.float64(rows[row, column] + 0.0).view(np.uint64)  # + 0.0 turns -0 into 0
            total += (bits ^ (bits >> np.uint64(32))) * keys[column]
        hashes[row] = total
    return hashes
