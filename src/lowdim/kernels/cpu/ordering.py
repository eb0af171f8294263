"""An order of elimination that keeps a sparse factor sparse: approximate minimum degree.

After Amestoy, Davis and Duff (1996). Eliminating a vertex joins all its neighbours. That clique is
kept as one list, so the graph never grows; vertices with the same neighbours go as one.
"""

from typing import NamedTuple

import numpy as np

from lowdim.arrays import Array
from lowdim.kernels.cpu.compiling import kernel, step

# The columns of the table of vertices. A vertex's list holds its cliques, then plain neighbours.
_START, _LENGTH, _CLIQUES, _WEIGHT, _DEGREE, _NEXT, _PREVIOUS, _MARK = range(8)
# An eliminated vertex names its clique, and some columns take on new meanings.
_OUTSIDE, _SIZE = _CLIQUES, _DEGREE
_NONE = -1


class Elimination(NamedTuple):
    """A forest of pivots: vertices that were eliminated, each with those merged into it."""

    pivots: Array
    """In the order of elimination. Empty if it was given up as too large."""
    parents: Array
    """For a pivot, the one that absorbed its clique; for another vertex, the one it joined."""
    widths: Array
    """For a pivot, the vertices eliminated with it; otherwise 0."""
    borders: Array
    """For a pivot, the size of its clique."""


def minimum_degree(starts: Array, targets: Array, most_entries: float) -> Elimination:
    """Order a symmetric graph without loops, unless its triangular factor passes the limit."""
    n = len(starts) - 1
    table = np.zeros((n, 8), np.int32)
    table[:, _START], table[:, _WEIGHT] = starts[:-1], 1
    table[:, _LENGTH] = table[:, _DEGREE] = np.diff(starts)
    pool = np.empty(3 * len(targets) + 2 * n, np.int32)
    pool[: len(targets)] = targets
    forest = Elimination(*(np.full(n, value, np.int32) for value in (0, _NONE, 0, 0)))
    count = _eliminate(table, pool, len(targets), *forest, most_entries)
    return forest._replace(pivots=forest.pivots[:count])


@kernel
def _eliminate(
    table: Array,
    pool: Array,
    base: int,
    pivots: Array,
    parents: Array,
    widths: Array,
    borders: Array,
    most_entries: float,
) -> int:
    n = len(table)
    by_degree, by_hash = np.full(n + 1, _NONE, np.int32), np.full(4096, _NONE, np.int32)
    seen = np.full(n, _NONE, np.int32)
    for vertex in range(n):
        _link(table, by_degree, vertex, table[vertex, _DEGREE])
    top, left, count, least, entries = base, n, 0, 0, 0.0
    while left:
        while by_degree[least] == _NONE:
            least += 1
        pivot = by_degree[least]
        _unlink(table, by_degree, pivot)
        if top + n > len(pool):
            top = _compact(table, pool, base, pivots[:count], parents)
        pivots[count] = pivot
        count += 1
        widths[pivot], table[pivot, _WEIGHT] = table[pivot, _WEIGHT], 0

        clique = pool[top : _gather(table, pool, parents, pivot, top, count)]
        for vertex in clique:
            _unlink(table, by_degree, vertex)
            _count_outside(table, pool, vertex, count)
        border = 0
        for vertex in clique:
            if _prune(table, pool, parents, by_hash, vertex, pivot, count):
                border += table[vertex, _WEIGHT]
            else:  # all its neighbours are in the clique, so it goes too at no cost
                widths[pivot] += table[vertex, _WEIGHT]
                parents[vertex], table[vertex, _WEIGHT] = pivot, 0
        for vertex in clique:
            if table[vertex, _WEIGHT]:
                _merge_twins(table, pool, parents, by_hash, seen, table[vertex, _PREVIOUS])

        left -= widths[pivot]
        table[pivot, _START] = top
        for vertex in clique:
            if table[vertex, _WEIGHT]:
                degree = min(table[vertex, _DEGREE] + border, left) - table[vertex, _WEIGHT]
                _link(table, by_degree, vertex, degree)
                least = min(least, degree)
                pool[top] = vertex
                top += 1
        table[pivot, _LENGTH] = top - table[pivot, _START]
        table[pivot, _SIZE] = borders[pivot] = border

        entries += widths[pivot] * (border + widths[pivot] / 2)
        if entries + border**2.0 / 2 > most_entries:
            return 0
    return count


@step
def _link(table: Array, by_degree: Array, vertex: int, degree: int) -> None:
    following = by_degree[degree]
    table[vertex, _DEGREE], table[vertex, _NEXT] = degree, following
    table[vertex, _PREVIOUS], by_degree[degree] = _NONE, vertex
    if following != _NONE:
        table[following, _PREVIOUS] = vertex


@step
def _unlink(table: Array, by_degree: Array, vertex: int) -> None:
    previous, following = table[vertex, _PREVIOUS], table[vertex, _NEXT]
    if following != _NONE:
        table[following, _PREVIOUS] = previous
    if previous != _NONE:
        table[previous, _NEXT] = following
    else:
        by_degree[table[vertex, _DEGREE]] = following


@step
def _compact(table: Array, pool: Array, top: int, pivots: Array, parents: Array) -> int:
    """Reclaim the lists of absorbed cliques."""
    for pivot in pivots:
        if parents[pivot] == _NONE:
            start, table[pivot, _START] = table[pivot, _START], top
            for place in range(start, start + table[pivot, _LENGTH]):
                pool[top] = pool[place]
                top += 1
    return top


@step
def _gather(table: Array, pool: Array, parents: Array, pivot: int, top: int, mark: int) -> int:
    """List and mark the pivot's neighbours from ``top`` on, absorbing its cliques."""
    start, n_cliques = table[pivot, _START], table[pivot, _CLIQUES]
    for turn in range(n_cliques + 1):
        first, last = start + n_cliques, start + table[pivot, _LENGTH]
        if turn < n_cliques:
            clique = pool[start + turn]
            parents[clique], table[clique, _SIZE] = pivot, 0
            first, last = table[clique, _START], table[clique, _START] + table[clique, _LENGTH]
        for place in range(first, last):
            vertex = np.uint32(pool[np.uintp(place)])
            if table[vertex, _WEIGHT] and table[vertex, _MARK] != mark:
                table[vertex, _MARK], pool[top] = mark, vertex
                top += 1
    return top


@step
def _count_outside(table: Array, pool: Array, vertex: int, mark: int) -> None:
    """Over all the new clique's vertices, this leaves how much of each old one lies outside it."""
    start, weight = table[vertex, _START], table[vertex, _WEIGHT]
    for place in range(start, start + table[vertex, _CLIQUES]):
        clique = np.uint32(pool[np.uintp(place)])
        outside = table[clique, _OUTSIDE] if table[clique, _MARK] == mark else table[clique, _SIZE]
        table[clique, _MARK], table[clique, _OUTSIDE] = mark, outside - weight


@step
def _prune(
    table: Array, pool: Array, parents: Array, by_hash: Array, vertex: int, pivot: int, mark: int
) -> bool:
    """Replace what the new clique covers in a vertex's list. Returns whether more is left."""
    start = end = table[vertex, _START]
    degree, total = np.intp(0), np.intp(0)
    for place in range(start, start + table[vertex, _CLIQUES]):
        clique = np.uint32(pool[np.uintp(place)])
        if table[clique, _OUTSIDE] > 0:
            degree, total = degree + table[clique, _OUTSIDE], total + np.intp(clique)
            pool[np.uintp(end)] = clique
            end += 1
        elif table[clique, _SIZE]:
            parents[clique], table[clique, _SIZE] = pivot, 0
    middle = end
    for place in range(start + table[vertex, _CLIQUES], start + table[vertex, _LENGTH]):
        other = np.uint32(pool[np.uintp(place)])
        kept = (table[other, _WEIGHT] > 0) & (table[other, _MARK] != mark)  # a branch is slower
        degree, total = degree + kept * table[other, _WEIGHT], total + kept * np.intp(other)
        pool[np.uintp(end)] = other
        end += kept
    if degree == 0:
        return False
    pool[end], pool[middle] = pool[middle], pivot
    table[vertex, _CLIQUES], table[vertex, _LENGTH] = middle + 1 - start, end + 1 - start
    table[vertex, _DEGREE] = min(table[vertex, _DEGREE], degree)
    bucket = total & (len(by_hash) - 1)
    table[vertex, _PREVIOUS], table[vertex, _NEXT] = bucket, by_hash[bucket]
    by_hash[bucket] = vertex
    return True


@step
def _merge_twins(
    table: Array, pool: Array, parents: Array, by_hash: Array, seen: Array, bucket: int
) -> None:
    """Empty a bucket, merging those of its vertices whose lists are equal."""
    vertex, by_hash[bucket] = by_hash[bucket], _NONE
    while vertex != _NONE and table[vertex, _NEXT] != _NONE:
        other = table[vertex, _NEXT]
        start, length = table[vertex, _START], table[vertex, _LENGTH]
        for place in range(start, start + length):
            seen[pool[place]] = vertex
        while other != _NONE and table[vertex, _WEIGHT]:
            same = table[other, _WEIGHT] > 0 and table[other, _LENGTH] == length
            for place in range(table[other, _START], table[other, _START] + same * length):
                same &= seen[pool[place]] == vertex
            if same:
                table[vertex, _WEIGHT] += table[other, _WEIGHT]
                parents[other], table[other, _WEIGHT] = vertex, 0
            other = table[other, _NEXT]
        for place in range(start, start + length):
            seen[pool[place]] = _NONE
        vertex = table[vertex, _NEXT]
