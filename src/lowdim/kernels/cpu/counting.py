"""How many entries of each column of a tile lie below each of a few limits: ranks, unsorted."""

import numpy as np

from lowdim.arrays import Array, Floats, Indices
from lowdim.kernels.cpu.compiling import kernel
from lowdim.kernels.cpu.lanes import differs, less_bits, load, lowest_bit, minimum, store
from lowdim.kernels.layouts import BATCH_BYTES


def count_below(tile: Array, lower: Array, upper: Array) -> tuple[Indices, Indices, Indices]:
    """``[l, c]`` counts the entries of column c below ``lower[l, c]``. NaN is below nothing.

    Then come the rows and columns of the entries that lie from some ``lower`` up to its ``upper``.
    """
    lower, upper = (np.ascontiguousarray(limits, tile.dtype) for limits in (lower, upper))
    counts, places = np.zeros_like(lower), np.empty(tile.size, np.intp)
    highest = np.fmax.reduce(upper, axis=0, keepdims=True)
    found = _count(np.ascontiguousarray(tile), lower, upper, highest, counts, places)
    return counts.astype(np.intp), *np.divmod(places[:found], tile.shape[1])


@kernel
def _count(
    tile: Array, lower: Array, upper: Array, highest: Array, counts: Array, places: Indices
) -> int:
    n_rows, n_columns = tile.shape
    width, found = BATCH_BYTES // tile.itemsize, 0
    in_lanes = n_columns - n_columns % width
    for first in range(0, in_lanes, width):
        ceiling = load(highest, 0, first)
        for row in range(n_rows):
            values, between = load(tile, row, first), np.uint64(0)
            if not less_bits(values, ceiling):  # on a good map, nearly always
                continue
            for level in range(len(lower)):
                limits = load(lower, level, first)
                below = differs(minimum(values, limits), limits)
                store(counts, level, first, load(counts, level, first) + below)
                between |= less_bits(values, load(upper, level, first)) & ~less_bits(values, limits)
            while between:
                places[found] = row * n_columns + first + lowest_bit(between)
                between &= between - np.uint64(1)
                found += 1
    for row in range(n_rows):
        for column in range(in_lanes, n_columns):
            value, is_between = tile[row, column], False
            for level in range(len(lower) if value < highest[0, column] else 0):
                counts[level, column] += value < lower[level, column]
                is_between |= lower[level, column] <= value < upper[level, column]
            if is_between:
                places[found] = row * n_columns + column
                found += 1
    return found


@kernel
def count_missed(
    owners: Indices, bounds: Array, lower: Array, exact: Floats, limits: Floats
) -> Indices:
    """``[c, l]`` counts c's pairs that are below its limit l, though their bounds are not."""
    counts = np.zeros(limits.shape, np.intp)
    for pair in range(len(owners)):
        owner, bound, distance = np.uintp(owners[pair]), bounds[pair], exact[pair]
        for level in range(limits.shape[1]):
            counts[owner, level] += (distance < limits[owner, level]) & (
                bound >= lower[owner, level]
            )
    return counts
