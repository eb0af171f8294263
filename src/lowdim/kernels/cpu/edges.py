"""Passes over the edges of a graph, or the entries of a sparse matrix."""

import numpy as np

from lowdim.arrays import Array, Floats, Indices
from lowdim.kernels.cpu.compiling import kernel

PRODUCT_WIDTH = 8
"""The vectors that `add_product` takes at once: a cache line for each vertex."""


@kernel
def both_ways(n: int, rows: Array, columns: Array, lengths: Floats) -> tuple[Floats, Array, Array]:
    """The CSR arrays of the symmetric graph, sorted, with the shortest of edges that repeat."""
    starts = np.zeros(n + 1, np.int32)
    for edge in range(len(rows)):
        starts[rows[edge] + 1] += 1
        starts[columns[edge] + 1] += 1
    for vertex in range(n):
        starts[vertex + 1] += starts[vertex]
    free, targets, values = starts.copy(), np.empty(starts[n], np.int32), np.empty(starts[n])
    for edge in range(len(rows)):
        ends = np.intp(rows[edge]), np.intp(columns[edge])
        for side in range(2):
            source, target = ends[side], ends[1 - side]
            targets[free[source]], values[free[source]] = target, lengths[edge]
            free[source] += 1

    # Drop the repeats, then transpose, which for a symmetric graph only sorts it.
    where, kept, first = np.full(n, -1, np.int32), 0, 0
    for vertex in range(n):
        for edge in range(first, free[vertex]):
            other, length = targets[edge], values[edge]
            if where[other] >= starts[vertex]:
                values[where[other]] = min(values[where[other]], length)
            else:
                where[other], targets[kept], values[kept] = kept, other, length
                kept += 1
        first, starts[vertex + 1] = free[vertex], kept
    free, sorted_targets, sorted_values = starts.copy(), np.empty(kept, np.int32), np.empty(kept)
    for vertex in range(n):
        for edge in range(starts[vertex], starts[vertex + 1]):
            place = free[targets[edge]]
            sorted_targets[place], sorted_values[place] = vertex, values[edge]
            free[targets[edge]] += 1
    return sorted_values, sorted_targets, starts


@kernel
def breadth_first(starts: Array, targets: Array) -> tuple[Indices, int]:
    """All vertices in the order of a search, and the most steps that it took to reach one."""
    n = len(starts) - 1
    order, depths, found = np.empty(n, np.intp), np.full(n, -1, np.int32), 0
    root = deepest = 0
    for turn in range(n):
        if turn == found:
            while depths[root] >= 0:
                root += 1
            order[found], depths[root] = root, 0
            found += 1
        vertex = order[turn]
        deepest = max(deepest, depths[vertex])
        for edge in range(starts[vertex], starts[vertex + 1]):
            if depths[targets[edge]] < 0:
                order[found], depths[targets[edge]] = targets[edge], depths[vertex] + 1
                found += 1
    return order, deepest


@kernel
def renumbered(
    values: Floats, targets: Array, starts: Array, order: Indices
) -> tuple[Floats, Array, Array]:
    """The CSR arrays of ``matrix[order][:, order]``, unsorted."""
    places = np.empty(len(order), np.int32)
    for place in range(len(order)):
        places[order[place]] = place
    new_values, new_targets = np.empty_like(values), np.empty(len(targets), np.int32)
    new_starts, size = np.zeros(len(starts), np.int32), 0
    for place in range(len(order)):
        for edge in range(starts[order[place]], starts[order[place] + 1]):
            new_values[size], new_targets[size] = values[edge], places[targets[edge]]
            size += 1
        new_starts[place + 1] = size
    return new_values, new_targets, new_starts


@kernel
def add_product(
    values: Floats,
    columns: Array,
    starts: Array,
    vectors: Floats,
    totals: Floats,
    offsets: Floats,
    factors: tuple[float, float, float],
) -> None:
    """Overwrite ``totals`` with a weighted sum of matrix @ vectors, ``offsets`` and itself."""
    for row in range(len(totals)):
        # Named sums stay in registers, where an array of them would not.
        a = b = c = d = e = f = g = h = 0.0
        for entry in range(np.uintp(starts[row]), np.uintp(starts[row + 1])):
            value, vector = values[entry], vectors[np.uintp(columns[entry])]
            a, b = a + value * vector[0], b + value * vector[1]
            c, d = c + value * vector[2], d + value * vector[3]
            e, f = e + value * vector[4], f + value * vector[5]
            g, h = g + value * vector[6], h + value * vector[7]
        sums = a, b, c, d, e, f, g, h
        for lane in range(PRODUCT_WIDTH):
            rest = factors[1] * offsets[row, lane] + factors[2] * totals[row, lane]
            totals[row, lane] = factors[0] * sums[lane] + rest
