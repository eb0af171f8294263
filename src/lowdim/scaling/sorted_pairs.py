"""Every known pair, in rising order of dissimilarity."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lowdim.arrays import Array, Block, Floats
from lowdim.config import check_fits
from lowdim.kernels import device
from lowdim.runners import Blocks

_CHUNK = 2**17
_BYTES_PER_PAIR = 80


@dataclass(frozen=True)
class SortedPairs:
    n: int
    rows: Array
    columns: Array
    """Never after the row. A point is paired with itself where it stands for several rows."""
    values: Floats
    weights: Floats | None
    chunks: list[slice]
    """Parts to work on separately; none splits a run of ties."""


def sorting_bytes(n: int) -> int:
    return _BYTES_PER_PAIR * n * (n - 1) // 2


def check_sortable(n: int, remedy: str) -> None:
    what = f"A fit of {n:,} objects that sorts all their pairs"
    check_fits(sorting_bytes(n), what, remedy)


def sorted_pairs(triangle: Blocks, counts: Floats, pair_weights: Floats | None) -> SortedPairs:
    parts = triangle.map(_known_pairs, counts, pair_weights, stage="")
    values, places = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(values)
    values, places = values[order], places[order]
    rows, columns = places // np.uint32(len(counts)), places % np.uint32(len(counts))

    weights = None
    if pair_weights is not None:
        weights = pair_weights.ravel()[places]
    elif counts.max() > 1:
        weights = counts[rows] * np.where(rows == columns, (counts[rows] - 1) / 2, counts[columns])
    n_chunks = -(-len(values) // _CHUNK)
    marks = values[np.arange(n_chunks) * len(values) // n_chunks]
    edges = [*np.unique(np.searchsorted(values, marks)).tolist(), len(values)]
    chunks = [slice(first, stop) for first, stop in pairwise(edges)]
    return SortedPairs(len(counts), rows, columns, values, weights, chunks)


def _known_pairs(
    block: Block, rows: slice, counts: Floats, pair_weights: Floats | None
) -> tuple[Floats, Array]:
    band = device().to_host(block)
    known = np.tri(len(band), rows.stop, rows.start - 1, np.bool_) & ~np.isnan(band)
    if pair_weights is not None:
        known &= pair_weights[rows, : rows.stop] > 0
    numbers = np.arange(rows.stop, dtype=np.uint32)
    places = numbers[rows, None] * np.uint32(len(counts)) + numbers
    repeated = places.diagonal(rows.start)[counts[rows] > 1]
    values = np.concatenate([band[known], np.zeros(len(repeated))], dtype=np.float64)
    return values, np.concatenate([places[known], repeated])
