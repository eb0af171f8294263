"""Many points in many dimensions: the approximate search, and memory-mapped files."""

import tempfile
import tracemalloc
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import inputs
import numpy as np
from harness import Row, Unavailable


def bent(dimensions, n):
    """A box of a few dimensions, bent into 50 and blurred a little."""
    random = np.random.default_rng(0)
    waves = random.normal(size=(dimensions, 50)) * 1.5 / np.sqrt(dimensions)
    flat = random.random((n, dimensions)) * np.linspace(3, 1.5, dimensions)
    return np.cos(flat @ waves + np.arange(50)) + random.normal(0, 0.01, (n, 50))


def approximate():
    if not find_spec("faiss"):
        raise Unavailable("needs lowdim[approximate]")
    return {"neighbors_algorithm": "approximate"}


def neighbors(points, exact=False):
    from lowdim import graph

    return graph.neighbors(points, 12, **({} if exact else approximate()))


def recall(_, ours, exact):
    return f"recall {ours.multiply(exact).nnz / exact.nnz:.4f}"


def search_row(data, n):
    return Row(data, n, neighbors, {"the exact search": partial(neighbors, exact=True)}, recall)


def fit(name, points, **options):
    import lowdim

    return getattr(lowdim, name)(**approximate(), **options).fit_transform(points)


def fit_row(name, **options):
    """With the default k."""
    return Row(partial(bent, 3), 500_000, partial(fit, name, **options))


def from_file(points, mmap_mode):
    """The most that a fit allocates. The process's own peak would count the file's pages too."""
    from lowdim import SpectralEmbedding

    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "points.npy"), points.astype(np.float32))
        tracemalloc.start()
        SpectralEmbedding(n_neighbors=12).fit(np.load(path, mmap_mode))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return peak


def allocations(_, mapped, loaded):
    return f"allocated {mapped / 1e6:,.0f} MB mapped, {loaded / 1e6:,.0f} MB loaded"


ROWS = {
    "wide-search-3d": search_row(partial(bent, 3), 100_000),
    "wide-search-10d": search_row(partial(bent, 10), 100_000),
    "wide-search-cloud": search_row(inputs.cloud, 100_000),
    "wide-search-images": search_row(inputs.images, 60_000),
    "wide-search-large": search_row(partial(bent, 3), 500_000),
    "wide-isomap": fit_row("Isomap", n_landmarks=200),
    "wide-eigenmaps": fit_row("SpectralEmbedding"),
    "wide-lpp": fit_row("LocalityPreservingProjection"),
    "wide-mapped": Row(
        inputs.images,
        30_000,
        partial(from_file, mmap_mode="r"),
        {"the file loaded": partial(from_file, mmap_mode=None)},
        allocations,
    ),
}
