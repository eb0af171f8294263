"""Isotonic regression over a sorted list of pairs, for a stack of maps at once.

The fit is the slope of the convex hull under the running sum of the values. Pooling adjacent
violators finds it, but mispredicts a branch at every other value. So we first take the hull of
every 32nd point, which lies above the true one, and pool only the few points beneath that.
"""

import numpy as np

from lowdim.arrays import Array, Floats, Indices
from lowdim.kernels.cpu.compiling import kernel, step

_COARSE = 32


@kernel
def pair_distances(by_axis: Floats, rows: Array, columns: Array, p: float) -> Floats:
    """The listed pairs' Minkowski distances in each map, given as maps x axes x points."""
    distances = np.zeros((len(by_axis), len(rows)))
    for which in range(len(by_axis)):
        totals = distances[which]
        for number in range(by_axis.shape[1]):
            axis = by_axis[which, number]
            if p == 2:
                for pair in range(len(rows)):
                    totals[pair] += (axis[rows[pair]] - axis[columns[pair]]) ** 2
            else:
                for pair in range(len(rows)):
                    gap = abs(axis[rows[pair]] - axis[columns[pair]])
                    totals[pair] += gap if p == 1 else gap**p
        if p == 2:
            for pair in range(len(rows)):
                totals[pair] = np.sqrt(totals[pair])
        elif p != 1:
            for pair in range(len(rows)):
                totals[pair] **= 1 / p
    return distances


@kernel
def sort_runs(values: Floats, weights: Floats, runs: Indices) -> None:
    """Shell-sort each short run of each row, and ``weights`` with them unless it is empty."""
    for which in range(len(values)):
        for run in range(len(runs)):
            first, stop = runs[run, 0], runs[run, 1]
            gap = 1
            while 3 * gap + 1 < (stop - first) // 2:
                gap = 3 * gap + 1
            while gap:
                for place in range(first + gap, stop):
                    while (
                        place - gap >= first and values[which, place - gap] > values[which, place]
                    ):
                        _swap(values, which, place, place - gap)
                        if weights.size:
                            _swap(weights, which, place, place - gap)
                        place -= gap
                gap //= 3


@step
def _swap(array: Floats, row: int, i: int, j: int) -> None:
    array[row, i], array[row, j] = array[row, j], array[row, i]


@kernel
def pool(values: Floats, weights: Floats, cuts: Array, offset: int) -> Floats:
    """Each row's blocks of equal fit, which may end only at ``cuts``.

    ``weights`` is empty, or has one row or one for each map. The result is maps x blocks x (end,
    sum, weight), with ends counted from ``offset``; unused blocks have no weight.
    """
    n_maps, n_pairs = values.shape
    sums, masses = np.zeros(n_pairs + 1), np.arange(n_pairs + 1.0)
    coarse, fine = np.empty(len(cuts) // _COARSE + 2, np.uint32), np.empty(len(cuts) + 1, np.uint32)
    blocks, most = np.empty((n_maps, len(cuts), 3)), 0
    counts = np.empty(n_maps, np.intp)
    for which in range(n_maps):
        total = mass = 0.0
        if weights.size:
            own = weights[min(which, len(weights) - 1)]
            for pair in range(n_pairs):
                total, mass = total + own[pair] * values[which, pair], mass + own[pair]
                sums[pair + 1], masses[pair + 1] = total, mass
        else:
            for pair in range(n_pairs):
                total += values[which, pair]
                sums[pair + 1] = total

        n_coarse: int = (len(cuts) + _COARSE - 2) // _COARSE + 1
        for i in range(n_coarse):
            coarse[i] = cuts[min(i * _COARSE, len(cuts) - 1)]
        n_coarse = _lower_hull(coarse, n_coarse, sums, masses)
        n_fine, next_cut = np.uint32(0), np.uint32(0)
        for i in range(n_coarse - 1):
            left, right = coarse[i], coarse[i + 1]
            base, start = sums[left], masses[left]
            slope = (sums[right] - base) / (masses[right] - start)
            while cuts[next_cut] < right:
                cut = cuts[next_cut]
                fine[n_fine] = cut
                n_fine += np.uint32(sums[cut] - base <= slope * (masses[cut] - start))
                next_cut += np.uint32(1)
        fine[n_fine] = n_pairs
        counts[which] = _lower_hull(fine, int(n_fine) + 1, sums, masses) - 1

        most = max(most, counts[which])
        for i in range(counts[which]):
            blocks[which, i, 0] = offset + fine[i + 1]
            blocks[which, i, 1] = sums[fine[i + 1]] - sums[fine[i]]
            blocks[which, i, 2] = masses[fine[i + 1]] - masses[fine[i]]
    for which in range(n_maps):
        for i in range(counts[which], most):
            blocks[which, i, 0], blocks[which, i, 1], blocks[which, i, 2] = offset + n_pairs, 0, 0
    return blocks[:, :most]


@step
def _lower_hull(points: Array, count: int, sums: Floats, masses: Floats) -> int:
    """Move the hull's corners to the front of ``points``, and count them."""
    top = 0
    for i in range(1, count):
        new = points[i]
        while top > 0:
            a, b = points[top - 1], points[top]
            rise, run = sums[b] - sums[a], masses[b] - masses[a]
            if rise * (masses[new] - masses[b]) < (sums[new] - sums[b]) * run:
                break
            top -= 1
        top += 1
        points[top] = new
    return top + 1


@kernel
def merge_blocks(blocks: Floats) -> Floats:
    """Pool, in place, the blocks of consecutive chunks. Returns each fit's sum of squares."""
    squares = np.zeros(len(blocks))
    for which in range(len(blocks)):
        own, count = blocks[which], 0
        for i in range(len(own)):
            end, total, mass = own[i, 0], own[i, 1], own[i, 2]
            while count and own[count - 1, 1] * mass >= total * own[count - 1, 2]:
                count -= 1
                total, mass = total + own[count, 1], mass + own[count, 2]
            own[count, 0], own[count, 1], own[count, 2] = end, total, mass
            count += 1
        for i in range(count):
            squares[which] += own[i, 1] ** 2 / own[i, 2]
    return squares


@kernel
def expand_blocks(blocks: Floats, offset: int, values: Floats, free_runs: Indices) -> Floats:
    """The fit at each of a chunk's pairs.

    A run of free ties was sorted for pooling, which can only have raised its lowest values to one
    level and lowered its highest to another. So its fit is its own values, clipped to those.
    """
    fitted = np.empty_like(values)
    for which in range(len(values)):
        block = first = 0
        while first < values.shape[1]:
            stop = min(int(blocks[which, block, 0]) - offset, values.shape[1])
            if stop > first:
                fitted[which, first:stop] = blocks[which, block, 1] / blocks[which, block, 2]
                first = stop
            block += 1
        for run in range(len(free_runs)):
            low, high = fitted[which, free_runs[run, 0]], fitted[which, free_runs[run, 1] - 1]
            for pair in range(free_runs[run, 0], free_runs[run, 1]):
                fitted[which, pair] = min(max(values[which, pair], low), high)
    return fitted


@kernel
def scatter(values: Floats, factors: Floats, rows: Array, columns: Array, tables: Floats) -> None:
    """Write each map's values, times its factor, to their places in its table."""
    for which in range(len(values)):
        table, factor = tables[which], factors[which]
        for pair in range(len(rows)):
            table[rows[pair], columns[pair]] = values[which, pair] * factor
