"""Lay a connected graph out for many path searches."""

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, dijkstra

from lowdim.arrays import Array, Indices, Sparse
from lowdim.kernels import BATCH_BYTES, Hierarchy
from lowdim.kernels.cpu.contraction import MAX_DEGREE, EdgeLists, contract
from lowdim.kernels.cpu.paths import cluster_order
from lowdim.runners import current_runner, spans

_WORTH_CONTRACTING = 4000
_ROUND_SHARE = 0.2


def locality_order(graph: Sparse) -> Indices:
    """A numbering in which neighbours are close in memory, and a batch of sources in the graph."""
    size = BATCH_BYTES // 4
    if graph.shape[0] <= size:
        return np.arange(graph.shape[0])
    rim = breadth_first_order(graph, 0, return_predecessors=False)[-1]
    seeds = breadth_first_order(graph, rim, return_predecessors=False)
    return cluster_order(graph.indptr, graph.indices, seeds, size)


def build_hierarchy(graph: Sparse) -> Hierarchy:
    """Contract curves and surfaces; leave other graphs whole.

    Paths on a surface take about √n edges, which makes sweeps slow to settle, and few shortcuts
    are needed there. In more dimensions the paths are short and the shortcuts many.
    """
    n = graph.shape[0]
    if n < _WORTH_CONTRACTING or dijkstra(graph, indices=0, unweighted=True).max() ** 2 < n / 5:
        return Hierarchy.flat(graph.indptr, graph.indices, graph.data)

    current_runner().announce("Contracting the graph")
    lists = _edge_lists(graph.indptr[:-1], np.diff(graph.indptr), graph.indices, graph.data)
    is_left, failures = np.ones(n, bool), np.zeros(n, np.uint8)
    open_vertices, rounds = np.arange(n), [np.empty(0, np.intp)]
    while (open_vertices := open_vertices[is_left[open_vertices]]).size:
        degrees = lists.degrees[open_vertices]
        limit = min(np.quantile(degrees, _ROUND_SHARE), MAX_DEGREE)
        if not (chosen := open_vertices[degrees <= limit]).size:
            break
        if lists.used[0] > 0.75 * len(lists.targets):
            lists = _edge_lists(lists.starts, lists.degrees, lists.targets, lists.lengths)
        blocked = np.zeros(n, bool)
        for span in spans(len(chosen), 8192):  # short calls, so that Ctrl-C is seen
            rounds.append(contract(lists, chosen[span], blocked, failures))
            is_left[rounds[-1]] = False
        open_vertices = open_vertices[failures[open_vertices] < 2]

    order = np.concatenate([*rounds, np.flatnonzero(is_left)])
    starts, edges = _gathered(lists.starts[order], lists.degrees[order])
    flat = Hierarchy.flat(starts, lists.targets[edges], lists.lengths[edges])
    return flat._replace(order=order.astype(np.uint32), n_contracted=n - int(is_left.sum()))


def _edge_lists(starts: Array, degrees: Array, targets: Array, lengths: Array) -> EdgeLists:
    """The lists, packed at the start of a new pool with room to grow."""
    new_starts, edges = _gathered(starts, degrees)
    size = 10 * len(edges) + 10**6
    pool = np.empty(size, np.uint32), np.empty(size)
    pool[0][: len(edges)], pool[1][: len(edges)] = targets[edges], lengths[edges]
    degrees = degrees.astype(np.intp)
    return EdgeLists(new_starts[:-1], degrees, degrees.copy(), *pool, new_starts[-1:])


def _gathered(starts: Array, sizes: Array) -> tuple[Indices, Indices]:
    """Where the given runs begin when laid end to end, and where each of their entries is now."""
    packed = np.concatenate([[0], np.cumsum(sizes)])
    return packed, np.arange(packed[-1]) + np.repeat(starts - packed[:-1], sizes)
