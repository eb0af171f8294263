"""Small results from one block of distances, whose column l holds row l of the matrix."""

import numpy as np

from lowdim.arrays import Array, Floats
from lowdim.kernels.cpu.compiling import kernel

_CACHED_ENTRIES = 2**15


def squared_product(block: Array, vectors: Floats) -> Floats:
    """The block's rows, squared entry by entry, times ``vectors``; all in float64."""
    product = np.zeros((block.shape[1], vectors.shape[1]))
    step = max(_CACHED_ENTRIES // block.shape[1], 1)
    for first in range(0, len(block), step):
        squares = np.square(block[first : first + step], dtype=np.float64)
        product += squares.T @ vectors[first : first + step]
    return product


@kernel
def distance_moments(block: Array, counts: Floats, row_points: Floats, points: Floats) -> Floats:
    """The sums that correlate a block with distances on the first 1, 2, ... axes of a map.

    With g from the block and d on the map, ``[axis, :, l]`` holds the sums of g, g², d, d² and
    g·d along row l, weighted by ``counts``.
    """
    n_rows, n_axes = row_points.shape
    moments = np.zeros((n_axes, 5, n_rows))
    by_axis, squares = row_points.T.copy(), np.empty(n_rows)
    for point in range(len(points)):
        count = counts[point]
        for row in range(n_rows):
            squares[row] = 0.0
        for axis in range(n_axes):
            coordinate = points[point, axis]
            for row in range(n_rows):
                squares[row] += (by_axis[axis, row] - coordinate) ** 2
                given, mapped = np.float64(block[point, row]), np.sqrt(squares[row])
                moments[axis, 0, row] += count * given
                moments[axis, 1, row] += count * given * given
                moments[axis, 2, row] += count * mapped
                moments[axis, 3, row] += count * squares[row]
                moments[axis, 4, row] += count * given * mapped
    return moments
