"""Remove vertices from a graph without changing any distance between those that remain.

When a vertex goes, two of its neighbours get a shortcut unless a path nearby, a witness, is as
short. A witness that is missed costs only a needless edge, so the search for them is local.
"""

from typing import NamedTuple

import numpy as np

from lowdim.arrays import Array, Floats, Indices
from lowdim.kernels.cpu.compiling import kernel, step
from lowdim.kernels.cpu.lanes import FLOAT_LANES, load, minimum, repeat, store

MAX_DEGREE = 128
_MAX_NEARBY = 4096
_SHORTCUTS_PER_EDGE = 3


class EdgeLists(NamedTuple):
    """Each vertex's edges, in a pool where a list that outgrows its room moves to the end."""

    starts: Indices
    degrees: Indices
    rooms: Indices
    targets: Array
    lengths: Floats
    used: Indices
    """One number: how much of the pool is taken."""


@kernel
def contract(graph: EdgeLists, vertices: Indices, blocked: Array, failures: Array) -> Indices:
    """Contract those of ``vertices`` that need few shortcuts, and return them.

    Neighbours of a contracted vertex become ``blocked``, which spreads the contraction evenly.
    """
    slots = np.zeros(len(graph.starts), np.uint32)
    nearby = np.empty(_MAX_NEARBY, np.uint32)
    direct, witness = np.empty((_MAX_NEARBY, MAX_DEGREE)), np.empty((MAX_DEGREE, MAX_DEGREE))
    spokes = np.empty(MAX_DEGREE)
    contracted, n_contracted = np.empty_like(vertices), 0
    for vertex in vertices:
        if blocked[vertex]:
            continue
        first, degree = graph.starts[vertex], graph.degrees[vertex]
        n_nearby = _tabulate_edges(graph, vertex, slots, nearby, direct)
        _find_witnesses(graph, vertex, slots, direct, witness)

        # An edge that some detour beats is on no shortest path: it becomes infinite, then goes.
        for i in range(degree):
            spokes[i] = graph.lengths[first + i]
            for j in range(degree):
                if graph.lengths[first + j] + witness[i, j] < graph.lengths[first + i]:
                    spokes[i] = np.inf
        n_shortcuts = room = 0
        for i in range(degree):
            room += 2 * (graph.degrees[nearby[i + 1]] + degree)
            for j in range(i):
                n_shortcuts += (spokes[i] + spokes[j] < witness[i, j]) & (
                    direct[i + 1, j] == np.inf
                )

        if n_shortcuts > _SHORTCUTS_PER_EDGE * degree or graph.used[0] + room > len(graph.targets):
            failures[vertex] += 1
        else:
            graph.degrees[vertex] = 0
            for i in range(degree):
                _reconnect(graph, vertex, i, degree, slots, nearby, spokes, witness)
                blocked[nearby[i + 1]] = True
                if spokes[i] < np.inf:
                    _append(graph, vertex, nearby[i + 1], spokes[i])
            contracted[n_contracted] = vertex
            n_contracted += 1
        for slot in range(1, n_nearby):
            slots[nearby[slot]] = 0
    return contracted[:n_contracted]


@step
def _tabulate_edges(
    graph: EdgeLists, vertex: int, slots: Array, nearby: Array, direct: Floats
) -> int:
    """Give slots from 1 to the neighbours, then to theirs; slot 0 stands for all other vertices.

    ``direct[slot, i]`` becomes the length of the edge from that vertex to neighbour i.
    """
    first, degree = graph.starts[vertex], graph.degrees[vertex]
    for slot in range(degree + 1):
        _clear(direct, slot, degree)
    for i in range(degree):
        slots[graph.targets[first + i]], nearby[i + 1] = i + 1, graph.targets[first + i]
        direct[i + 1, i] = 0.0
    n_nearby = degree + 1
    for i in range(degree):
        start = graph.starts[nearby[i + 1]]
        for edge in range(start, start + graph.degrees[nearby[i + 1]]):
            target = graph.targets[edge]
            if slots[target] == 0:
                if target == vertex or n_nearby == _MAX_NEARBY:
                    continue
                slots[target], nearby[n_nearby] = n_nearby, target
                _clear(direct, n_nearby, degree)
                n_nearby += 1
            direct[slots[target], i] = graph.lengths[edge]
    return n_nearby


@step
def _clear(table: Floats, row: int, width: int) -> None:
    for column in range(0, width, FLOAT_LANES):
        store(table, row, column, repeat(np.inf))


@step
def _find_witnesses(
    graph: EdgeLists, vertex: int, slots: Array, direct: Floats, witness: Floats
) -> None:
    """Distances among the neighbours that avoid ``vertex``: chains of steps of up to two edges."""
    first, degree = graph.starts[vertex], graph.degrees[vertex]
    for column in range(0, degree, FLOAT_LANES):
        for i in range(degree):
            start = graph.starts[graph.targets[first + i]]
            best = load(direct, i + 1, column)
            for edge in range(start, start + graph.degrees[graph.targets[first + i]]):
                onward = load(direct, slots[graph.targets[edge]], column)
                best = minimum(best, onward + graph.lengths[edge])
            store(witness, i, column, best)
    for via in range(degree):
        for column in range(0, degree, FLOAT_LANES):
            onward = load(witness, via, column)
            for i in range(degree):
                best = minimum(load(witness, i, column), onward + witness[i, via])
                store(witness, i, column, best)


@step
def _reconnect(
    graph: EdgeLists,
    vertex: int,
    i: int,
    degree: int,
    slots: Array,
    nearby: Array,
    spokes: Floats,
    witness: Floats,
) -> None:
    """Rewrite neighbour i's list: without ``vertex`` and beaten edges, with the shortcuts."""
    neighbor = nearby[i + 1]
    start, count = graph.starts[neighbor], graph.degrees[neighbor]
    if count + degree > graph.rooms[neighbor]:
        graph.starts[neighbor], graph.rooms[neighbor] = graph.used[0], 2 * (count + degree)
        graph.used[0] += graph.rooms[neighbor]
    graph.degrees[neighbor] = 0
    # Both ends of an edge must judge it alike, so they read the same triangle of the witnesses.
    for edge in range(start, start + count):
        target, length = graph.targets[edge], graph.lengths[edge]
        j: int = slots[target] - 1
        if 0 <= j < degree and min(witness[max(i, j), min(i, j)], spokes[i] + spokes[j]) < length:
            continue
        if target != vertex:
            _append(graph, neighbor, target, length)
    for j in range(degree):
        if spokes[i] + spokes[j] < witness[max(i, j), min(i, j)]:
            _append(graph, neighbor, nearby[j + 1], spokes[i] + spokes[j])


@step
def _append(graph: EdgeLists, vertex: int, target: int, length: float) -> None:
    edge = graph.starts[vertex] + graph.degrees[vertex]
    graph.targets[edge], graph.lengths[edge] = target, length
    graph.degrees[vertex] += 1
