"""Choose the number of neighbours: as many as possible without jumping between folds.

An edge between two folds shortens a large share of all geodesics at once, so we follow sampled
geodesics as k falls from 12 and note each abrupt change. An edge across a gap in the sample changes
them just as abruptly, but does good. The two differ in that a short circuit bends the geodesics
far from any flat arrangement, and closing a gap does not.
"""

import numpy as np
from scipy.sparse.csgraph import reverse_cuthill_mckee

from lowdim.arrays import Array, Floats, Indices, Sparse
from lowdim.graph.neighborhoods import ranks, undirected
from lowdim.graph.search import Pairs
from lowdim.kernels import BATCH_BYTES, Hierarchy, Seeds, device
from lowdim.runners import current_runner

MOST = 12
_FEWEST = 4
_ABRUPT = 1.8
"""One more neighbour seldom shortens the worst 1% of geodesics by this factor, but for a jump."""
_STRAIGHTER = 0.65
"""Losing a short circuit leaves under half of the bend; opening a gap, most of it."""


def safe_k(pairs: Pairs, n: int) -> int:
    """The k to use, given each point's `MOST` nearest neighbours."""
    if n <= MOST + 1:
        return max(n - 1, 1)
    # Sweeps settle far sooner when the vertices are numbered along the data.
    places = np.argsort(reverse_cuthill_mckee(undirected(pairs, n), symmetric_mode=True))
    levels = ranks(pairs).astype(np.float64) + 1
    pairs = Pairs(places[pairs.rows], places[pairs.columns], pairs.distances)
    graph = undirected(pairs, n)
    first_k = undirected(pairs._replace(distances=levels), n).data
    random = np.random.default_rng(0)
    targets = places[random.choice(n, min(n, 2000), replace=False)]
    sources = targets[: BATCH_BYTES // 8]
    sizes = range(MOST, _FEWEST - 1, -1)
    sampled = current_runner().map(
        _geodesics,
        sizes,
        graph,
        first_k,
        sources,
        targets,
        stage="Choosing k",
        group=max(4000 // n, 1),
    )

    best, above = MOST, next(sampled)
    best_geodesics = above
    for k, geodesics in zip(sizes[1:], sampled, strict=True):
        if np.isfinite(geodesics).sum() < np.isfinite(above).sum():
            break
        if _is_abrupt(geodesics, above):
            bend, best_bend = bend_of(geodesics), bend_of(best_geodesics)
            if bend < 0.25 * best_bend and ends_were_joined(geodesics, above):
                break  # a ring has been cut open
            if bend < _STRAIGHTER * best_bend:
                best, best_geodesics = k, geodesics
        above = geodesics
    return best


def _geodesics(k: int, graph: Sparse, first_k: Array, sources: Indices, targets: Indices) -> Floats:
    kept = np.flatnonzero(first_k <= k)
    flat = Hierarchy.flat(
        np.searchsorted(kept, graph.indptr), graph.indices[kept], graph.data[kept]
    )
    return device().shortest_paths(flat, Seeds.at(sources))[targets]


def _is_abrupt(longer: Floats, shorter: Floats) -> bool:
    return bool(np.count_nonzero(longer > _ABRUPT * shorter) > 0.01 * np.isfinite(shorter).sum())


def ends_were_joined(longer: Floats, shorter: Floats) -> bool:
    reached = np.isfinite(shorter)
    return bool((longer[reached] - shorter[reached]).max() > 0.8 * longer[reached].max())


def bend_of(geodesics: Floats) -> float:
    """How far the sources are from fitting a flat space: negative over positive eigenvalue."""
    among = geodesics[: geodesics.shape[1]]
    extremes = np.zeros(2)
    for piece in np.unique(np.isfinite(among), axis=0):
        squares = among[np.ix_(piece, piece)] ** 2
        centering = np.eye(len(squares)) - 1 / len(squares)
        extremes += np.linalg.eigvalsh(-centering @ squares @ centering)[[0, -1]]
    return -extremes[0] / (extremes[1] or 1)
