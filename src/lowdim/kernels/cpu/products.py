"""Small results from one block of distances, whose column l holds row l of the matrix."""

import numpy as np

from lowdim.arrays import Array, Floats
from lowdim.kernels.cpu.compiling import kernel
from lowdim.kernels.cpu.lanes import (
    FLOAT_LANES,
    has_wide_registers,
    in_lanes,
    load,
    load_padded,
    multiply_add,
    prefetch,
    repeat,
    root,
    store,
)
from lowdim.kernels.layouts import aligned_zeros

_DEPTH = 8
"""Points taken at a time: few enough that reading the next ones overlaps the arithmetic."""


def inner_products(left: Array, right: Array) -> Array:
    """Of all pairs of rows, in at least the precision that they have."""
    return left @ right.T


def squared_product(block: Array, vectors: Floats) -> Floats:
    """The block's rows, squared entry by entry, times ``vectors``; all in float64."""
    product = aligned_zeros(vectors.shape[1], in_lanes(block.shape[1]))
    _add_product(block, vectors, product, aligned_zeros(_DEPTH, FLOAT_LANES))
    return product[:, : block.shape[1]].T


@kernel
def _add_product(block: Array, vectors: Floats, product: Floats, squares: Floats) -> None:
    n_vectors = vectors.shape[1]
    # Four sums at once share each load, but take twice as long where they spill to memory.
    in_fours = n_vectors - n_vectors % 4 if has_wide_registers() else 0
    for first in range(0, len(block), _DEPTH):
        depth = min(_DEPTH, len(block) - first)
        for lane in range(0, block.shape[1], FLOAT_LANES):
            for i in range(depth):
                prefetch(block, first + i + _DEPTH, lane)
                values = load_padded(block, first + i, lane, squares, i)
                store(squares, i, 0, values * values)
            for v in range(0, in_fours, 4):
                a, b = load(product, v, lane), load(product, v + 1, lane)
                c, d = load(product, v + 2, lane), load(product, v + 3, lane)
                for i in range(depth):
                    values, point = load(squares, i, 0), np.uintp(first + i)
                    a = multiply_add(values, vectors[point, v], a)
                    b = multiply_add(values, vectors[point, v + 1], b)
                    c = multiply_add(values, vectors[point, v + 2], c)
                    d = multiply_add(values, vectors[point, v + 3], d)
                store(product, v, lane, a)
                store(product, v + 1, lane, b)
                store(product, v + 2, lane, c)
                store(product, v + 3, lane, d)
            for v in range(in_fours, n_vectors):
                a = load(product, v, lane)
                for i in range(depth):
                    a = multiply_add(load(squares, i, 0), vectors[np.uintp(first + i), v], a)
                store(product, v, lane, a)


def distance_moments(block: Array, counts: Floats, row_points: Floats, points: Floats) -> Floats:
    """The sums that correlate a block with distances on the first 1, 2, ... axes of a map.

    With g from the block and d on the map, ``[axis, :, l]`` holds the sums of g, g², d, d² and
    g·d along row l, weighted by ``counts``.
    """
    n_rows, n_axes = row_points.shape
    by_axis = np.zeros((n_axes, in_lanes(n_rows)))
    by_axis[:, :n_rows] = row_points.T
    moments = aligned_zeros(5 * n_axes, in_lanes(n_rows))
    _add_moments(block, counts, by_axis, points, moments)
    return moments[:, :n_rows].reshape(n_axes, 5, n_rows)


@kernel
def _add_moments(
    block: Array, counts: Floats, by_axis: Floats, points: Floats, moments: Floats
) -> None:
    scratch = np.zeros((1, FLOAT_LANES))
    for point in range(len(points)):
        for lane in range(0, block.shape[1], FLOAT_LANES):
            given, squares = load_padded(block, point, lane, scratch, 0), repeat(0.0)
            for axis in range(len(by_axis)):
                gaps = load(by_axis, axis, lane) - points[point, axis]
                squares = squares + gaps * gaps
                mapped = root(squares)
                terms = given, given * given, mapped, squares, given * mapped
                for term in range(5):
                    total = load(moments, 5 * axis + term, lane)
                    total = multiply_add(terms[term], counts[point], total)
                    store(moments, 5 * axis + term, lane, total)
