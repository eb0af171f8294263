"""Isomap past the size that an n x n matrix allows: exact, and with landmarks."""

import time
from functools import partial
from importlib.util import find_spec

import inputs
import numpy as np
from graph_rows import our_isomap, sklearn_isomap
from harness import Row, Timed, Unavailable
from scipy.sparse.csgraph import dijkstra
from sklearn.neighbors import kneighbors_graph

_SAMPLED_SOURCES = 200


def scipy_paths(points):
    """Dijkstra's algorithm alone, scaled up from a sample of the sources."""
    graph = kneighbors_graph(points, 12, mode="distance")
    graph = graph.maximum(graph.T)
    started = time.perf_counter()
    rows = dijkstra(graph, indices=np.arange(_SAMPLED_SOURCES))
    return Timed(rows, (time.perf_counter() - started) * len(points) / _SAMPLED_SOURCES)


def eigenvector_error(_, ours, rows):
    """An exact map reproduces itself when its points are placed from their own geodesics."""
    placed = -0.5 * rows**2 @ ours / (ours**2).sum(axis=0)
    errors = np.std(placed - ours[: len(rows)], axis=0) / ours.std(axis=0)
    return f"worst axis differs by {errors.max():.0e} on those rows"


def tapkee_landmarks(points, n_landmarks):
    if not find_spec("tapkee"):
        raise Unavailable("needs tapkee")
    import tapkee

    share = min(n_landmarks / len(points), 1)
    options = {"num_neighbors": 12, "landmark_ratio": share, "check_connectivity": False}
    return tapkee.embed(points.T, "l-isomap", **options)


def sklearn_hundredth(points):
    return sklearn_isomap(points[: max(len(points) // 100, 100)], n_neighbors=12)


def roll_fit(points, ours, theirs):
    def r_squared(mapped):
        x, y, z = points[: len(mapped)].T
        turn = np.hypot(x, z)
        truth = np.c_[(turn * np.hypot(1, turn) + np.arcsinh(turn)) / 2, y]
        residuals = np.linalg.lstsq(np.c_[mapped, np.ones(len(y))], truth)[1]
        return (1 - residuals / truth.var(axis=0) / len(y)).min()

    return f"R² of the worse true coordinate {r_squared(ours):.5f}, theirs {r_squared(theirs):.5f}"


def with_landmarks(count, n_neighbors=12):
    return partial(our_isomap, n_neighbors=n_neighbors, n_landmarks=count)


_TEN_THOUSAND = {"scikit-learn on a hundredth": sklearn_hundredth}
ROWS = {
    "large-exact": Row(
        inputs.roll,
        100_000,
        partial(our_isomap, n_neighbors=12),
        {"SciPy's paths": scipy_paths},
        eigenvector_error,
        warm_up=10_000,
    ),
    "large-landmarks": Row(
        inputs.roll,
        50_000,
        with_landmarks(500),
        {"tapkee": partial(tapkee_landmarks, n_landmarks=500)},
        roll_fit,
    ),
    "large-million": Row(
        inputs.roll, 1_000_000, with_landmarks(200), _TEN_THOUSAND, roll_fit, warm_up=10_000
    ),
    "large-million-default-k": Row(
        inputs.roll, 1_000_000, with_landmarks(200, None), warm_up=10_000
    ),
}
