"""Squared Euclidean distances between sparse rows, as a dense tile."""

import numpy as np

from lowdim.arrays import Array, Floats, Sparse
from lowdim.kernels.cpu.compiling import kernel
from lowdim.kernels.cpu.lanes import FLOAT_LANES, in_lanes, load, maximum, repeat, store

_Rows = tuple[Floats, Array, Array]


def sparse_squares(left: Sparse, right: Sparse) -> Floats:
    """|a|² + |b|² - 2a·b for all pairs. Rows must have their columns in rising order."""
    tile = np.empty((left.shape[0], in_lanes(right.shape[0])))
    _fill(_rows(left), _rows(right), np.zeros(left.shape[1], np.uint32), tile)
    return np.ascontiguousarray(tile[:, : right.shape[0]])


def _rows(points: Sparse) -> _Rows:
    return points.data, points.indices, points.indptr


@kernel
def _fill(left: _Rows, right: _Rows, slots: Array, tile: Floats) -> None:
    """Unpack a vector's worth of right rows, giving a slot from 1 to each column that they use."""
    (values, columns, starts), (other_values, other_columns, other_starts) = left, right
    n_others, most = len(other_starts) - 1, 0
    for first in range(0, n_others, FLOAT_LANES):
        most = max(most, other_starts[min(first + FLOAT_LANES, n_others)] - other_starts[first])
    panel, norms = np.zeros((min(most, len(slots)) + 1, FLOAT_LANES)), np.zeros((1, FLOAT_LANES))
    for first in range(0, n_others, FLOAT_LANES):
        last, used = min(first + FLOAT_LANES, n_others), 0
        store(norms, 0, 0, repeat(0.0))
        for other in range(first, last):
            for entry in range(other_starts[other], other_starts[other + 1]):
                if slots[other_columns[entry]] == 0:
                    used += 1
                    slots[other_columns[entry]] = used
                    store(panel, used, 0, repeat(0.0))
                panel[slots[other_columns[entry]], other - first] = other_values[entry]
                norms[0, other - first] += other_values[entry] * other_values[entry]
        for row in range(len(tile)):
            products, norm = repeat(0.0), 0.0
            for entry in range(starts[row], starts[row + 1]):
                products = products + load(panel, slots[columns[entry]], 0) * values[entry]
                norm += values[entry] * values[entry]
            store(tile, row, first, maximum(load(norms, 0, 0) + norm - 2.0 * products, 0.0))
        for entry in range(other_starts[first], other_starts[last]):
            slots[other_columns[entry]] = 0
