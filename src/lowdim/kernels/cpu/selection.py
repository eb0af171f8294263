"""The smallest entries of each row and column of a tile, kept as short sorted lists.

A list is in rising order of value and then of index, which is lowdim's one rule for ties.
"""

import numpy as np

from lowdim.arrays import Array, Floats, Indices
from lowdim.kernels.cpu.compiling import kernel, step
from lowdim.kernels.cpu.lanes import less_bits, load, lowest_bit, maximum
from lowdim.kernels.layouts import BATCH_BYTES

EMPTY = np.iinfo(np.intp).max
"""The index of an unfilled place in a list. It loses every tie."""


def empty_lists(bounds: Floats, count: int) -> tuple[Floats, Indices]:
    """Lists that will admit values up to ``bounds``."""
    return np.repeat(bounds[:, None], count, axis=1), np.full((len(bounds), count), EMPTY)


def smallest(
    tile: Array, row_bounds: Floats, column_bounds: Floats, count: int
) -> tuple[tuple[Floats, Indices], tuple[Floats, Indices]]:
    """For each row, and each column, up to ``count`` entries that do not exceed its bound."""
    by_row, by_column = empty_lists(row_bounds, count), empty_lists(column_bounds, count)
    row_limit = np.empty(1, tile.dtype)
    column_limits = column_bounds.astype(tile.dtype)[None]
    _scan(tile, *by_row, *by_column, row_limit, column_limits)
    return by_row, by_column


@kernel
def _scan(
    tile: Array,
    row_values: Floats,
    row_indices: Indices,
    column_values: Floats,
    column_indices: Indices,
    row_limit: Array,
    column_limits: Array,
) -> None:
    n_rows, n_columns = tile.shape
    width = BATCH_BYTES // tile.itemsize
    last = row_values.shape[1] - 1
    for row in range(n_rows):
        row_limit[0] = row_values[row, last]
        for first in range(0, n_columns, width):
            hits = ~np.uint64(0) >> np.uint64(64 - min(width, n_columns - first))
            if first + width <= n_columns:
                limits = maximum(load(column_limits, 0, first), row_limit[0])
                hits &= ~less_bits(limits, load(tile, row, first))
            while hits:
                column = first + lowest_bit(hits)
                hits &= hits - np.uint64(1)
                value = tile[row, column]
                if value <= row_limit[0]:
                    _insert(row_values, row_indices, row, value, column)
                    row_limit[0] = row_values[row, last]
                if value <= column_limits[0, column]:
                    _insert(column_values, column_indices, column, value, row)
                    column_limits[0, column] = column_values[column, last]


@kernel
def merge(
    values: Floats, indices: Indices, new_values: Floats, new_indices: Indices, offset: int
) -> None:
    """Take a tile's lists, whose indices count from ``offset``, into the running ones."""
    for row in range(len(values)):
        for place in range(new_values.shape[1]):
            if new_indices[row, place] == EMPTY:
                break
            _insert(values, indices, row, new_values[row, place], new_indices[row, place] + offset)


@step
def _insert(values: Floats, indices: Indices, row: int, value: float, index: int) -> None:
    count = place = values.shape[1]
    while place > 0 and (
        value < values[row, place - 1]
        or (value == values[row, place - 1] and index < indices[row, place - 1])
    ):
        if place < count:
            values[row, place] = values[row, place - 1]
            indices[row, place] = indices[row, place - 1]
        place -= 1
    if place < count:
        values[row, place] = value
        indices[row, place] = index
