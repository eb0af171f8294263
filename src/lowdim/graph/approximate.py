"""Approximate neighbour search, by faiss's inverted file.

k-means cuts the points into cells, and each point is compared only with those in the few cells
nearest it. How few is learned from a sample whose true neighbours are known. Where no number of
cells is both faithful and quicker than the exact search, that search runs instead.

Every call into faiss has one thread and a fixed batch, so the runner cannot change a result.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from lowdim.arrays import Array, Floats, Indices, Points
from lowdim.distances.narrowing import Narrowing
from lowdim.distances.pairs import ALL, Distances, PointDistances
from lowdim.errors import InputError, optional_module
from lowdim.graph.search import nearest
from lowdim.kernels.cpu.selection import empty_lists, merge
from lowdim.runners import current_runner, spans

_LEAST_RECALL = 0.99
_FEWEST_POINTS = 10_000
_FEWEST_FEATURES = 11
"""With fewer points or features than these, the exact search is as fast."""
_MOST_SCANNED = 1 / 20
"""Of all pairs. faiss takes 12 to 20 times as long over a pair as the exact search's products."""
_SAMPLE = 500
_SPARE = 3
"""Extra candidates, for those that float32 puts in the wrong order."""
_BATCH = 1024
_TRAINING_POINTS_PER_CELL = 20
_REMEDY = "Leave out neighbors_algorithm='approximate' (--approximate)"


def searchable(distances: Distances, k: int | None) -> PointDistances:
    """Refuse what an index cannot serve, at any size, so that a trial on a few rows is telling."""
    if not isinstance(distances, PointDistances):
        raise InputError(
            f"The approximate search needs points, not precomputed distances. {_REMEDY}."
        )
    if not distances.metric.is_euclidean:
        name = distances.metric.name
        raise InputError(
            f"The approximate search cannot use metric={getattr(name, '__name__', name)!r}. "
            f"{_REMEDY}, or use euclidean, sqeuclidean, seuclidean, mahalanobis, cosine, "
            "correlation or spearman."
        )
    if sparse.issparse(distances.left):
        raise InputError(
            f"The approximate search needs dense points. {_REMEDY}, or reduce the sparse matrix "
            "with TruncatedSVD first."
        )
    if k is None:
        raise InputError(
            "The approximate search finds a number of neighbours, not all within a radius or the "
            f"reach of an rbf affinity. {_REMEDY}, or give n_neighbors (-k)."
        )
    _faiss()
    return distances


def nearly_nearest(distances: PointDistances, k: int) -> tuple[Floats, Indices, float]:
    """As `nearest`, among one set of points; and the estimated share of true neighbours found."""
    n, n_features = distances.left.shape
    if n < _FEWEST_POINTS or n_features < _FEWEST_FEATURES:
        return *nearest(distances, k), 1.0
    current_runner().announce("Indexing points")
    # The effort is fitted to one sample, so an honest estimate needs another.
    sample = np.random.default_rng(0).choice(n, 2 * _SAMPLE, replace=False)
    reaches = nearest(distances.take(sample, ALL), k)[0][:, -1:]
    cells = _Cells.of(distances.left)
    n_probes = _enough_probes(cells, distances, sample[:_SAMPLE], reaches[:_SAMPLE], k)
    if n_probes is None:
        del cells
        return *nearest(distances, k), 1.0

    values, columns = np.empty((n, k)), np.empty((n, k), np.intp)
    batches = [cells.order[span] for span in spans(n, _BATCH)]
    found = current_runner().map(
        _search, batches, cells, distances, k, n_probes, stage="Finding neighbours"
    )
    for lists, rows in zip(found, batches, strict=True):
        values[rows], columns[rows] = lists
    if (short := np.flatnonzero(np.isinf(values[:, -1]))).size:  # their cells held too few points
        values[short], columns[short] = nearest(distances.take(short, ALL), k)
    return values, columns, float(_recalls(values[sample[_SAMPLE:]], reaches[_SAMPLE:]).mean())


def _narrow(points: Floats, narrowing: Narrowing) -> Array:
    return np.ascontiguousarray(narrowing.apply(points)[:, :-2])


@dataclass(frozen=True)
class _Cells:
    index: Any
    narrowing: Narrowing
    sizes: Indices
    order: Indices
    """The points cell by cell, so that each query finds the previous one's cells in the cache."""

    @classmethod
    def of(cls, points: Points) -> "_Cells":
        (n, n_features), narrowing = points.shape, Narrowing.of(points)
        n_cells = int(3 * np.sqrt(n))
        chosen = np.sort(
            np.random.default_rng(1).choice(n, _TRAINING_POINTS_PER_CELL * n_cells, False)
        )
        training = [_narrow(points[chosen[span]], narrowing) for span in spans(len(chosen), _BATCH)]
        with _one_thread() as faiss:
            index = faiss.index_factory(n_features, f"IVF{n_cells},Flat")
            index.cp.niter, index.cp.min_points_per_centroid = 4, 1
            index.train(np.concatenate(training))
        del training

        batches = spans(n, _BATCH)
        found = current_runner().map(
            _homes, batches, index.quantizer, narrowing, points, stage="Indexing points"
        )
        homes = np.concatenate(list(found))
        with _one_thread():
            from faiss.contrib.ivf_tools import add_preassigned

            for rows in batches:
                add_preassigned(index, _narrow(points[rows], narrowing), homes[rows])
        sizes = np.bincount(homes, minlength=n_cells)
        return cls(index, narrowing, sizes, np.argsort(homes, kind="stable"))


def _homes(rows: slice, centers: Any, narrowing: Narrowing, points: Points) -> Indices:
    with _one_thread():
        return centers.assign(_narrow(points[rows], narrowing), 1)[:, 0]


def _enough_probes(
    cells: _Cells, distances: PointDistances, rows: Indices, reaches: Floats, k: int
) -> int | None:
    """The number of cells to search for each point; None if the exact search would be quicker."""
    queries, n_probes = _narrow(distances.left[rows], cells.narrowing), 4
    while True:
        with _one_thread():
            probed = cells.index.quantizer.assign(queries, min(n_probes, len(cells.sizes)))
        if cells.sizes[probed].sum(axis=1).mean() > _MOST_SCANNED * distances.shape[1]:
            return None
        recalls = _recalls(_search(rows, cells, distances, k, n_probes)[0], reaches)
        # A good mean could hide a few points with the wrong neighbours, which bend a whole map.
        if recalls.mean() >= _LEAST_RECALL and np.quantile(recalls, 0.01) >= 0.75:
            return n_probes
        n_probes += -(-n_probes // 4)


def _search(
    rows: Indices, cells: _Cells, distances: PointDistances, k: int, n_probes: int
) -> tuple[Floats, Indices]:
    """The best k of faiss's candidates in float64; infinite where it has no more."""
    with _one_thread() as faiss:
        effort = faiss.SearchParametersIVF(nprobe=n_probes)
        queries = _narrow(distances.left[rows], cells.narrowing)
        candidates = cells.index.search(queries, k + _SPARE, params=effort)[1]
    lengths = distances.paired(rows.repeat(k + _SPARE), np.maximum(candidates, 0).ravel())
    best = empty_lists(np.full(len(rows), np.inf), k)
    merge(*best, np.where(candidates < 0, np.inf, lengths.reshape(len(rows), -1)), candidates, 0)
    return best


def _recalls(found: Floats, reaches: Floats) -> Floats:
    """By distance, so that either of two tied points will do. The first is the row itself."""
    return (found[:, 1:] <= reaches * (1 + 1e-12)).mean(axis=1)


def _faiss() -> Any:
    return optional_module("faiss", "approximate", "Approximate neighbours")


@contextmanager
def _one_thread() -> Iterator[Any]:
    faiss = _faiss()
    before = faiss.omp_get_max_threads()  # OpenMP has a limit for each thread
    faiss.omp_set_num_threads(1)
    try:
        yield faiss
    finally:
        faiss.omp_set_num_threads(before)
