"""The classical map of one connected graph's geodesics, and new points placed on it."""

from dataclasses import dataclass, replace

import numpy as np

from lowdim.arrays import Array, Floats, Indices
from lowdim.distances.blocks import SMALL, RowBlocks
from lowdim.distances.pairs import TableDistances
from lowdim.graph.paths import Piece
from lowdim.graph.search import Pairs
from lowdim.kernels import Seeds, device
from lowdim.runners import current_runner
from lowdim.scaling.classical import ClassicalMap, classical_scaling
from lowdim.scaling.least_stress import least_stress
from lowdim.scaling.starts import Search
from lowdim.scaling.stress import Criterion, Stress
from lowdim.scaling.stress_map import StressMap, finish

_RESOLVED_BY_32_BITS = 5e-4
"""An axis whose eigenvalue is a smaller share of the first needs geodesics in float64.

Rounding the edges moves an axis by up to 2e-9 divided by that share, and 1e-5 is promised.
"""


@dataclass(frozen=True)
class GeodesicMap:
    piece: Piece
    classical: ClassicalMap
    ordinal: StressMap | None = None

    @property
    def fitted(self) -> ClassicalMap | StressMap:
        return self.ordinal or self.classical

    def place(self, links: Pairs) -> tuple[Indices, Floats]:
        """The new rows that have ``links`` to this piece's vertices, and their coordinates."""
        rows, firsts, owners = np.unique(links.rows, return_index=True, return_inverse=True)
        # Sources that lie close together make a faster batch.
        order = np.argsort(links.columns[firsts], kind="stable")
        turns = np.argsort(order)[owners]
        by_turn = np.argsort(turns, kind="stable")
        size = self.piece.hierarchy.batch_size
        batches = [
            Seeds(turns[part] % size, links.columns[part], links.distances[part])
            for part in np.split(
                by_turn, np.searchsorted(turns[by_turn], range(size, len(rows), size))
            )
        ]
        group = max(2**14 // len(self.piece.vertices), 1)
        placed = current_runner().map(_place, batches, self, stage="Placing points", group=group)
        return rows[order], np.concatenate(list(placed))


def _place(seeds: Seeds, onto: GeodesicMap) -> Floats:
    return onto.fitted.place(device().shortest_paths(onto.piece.hierarchy, seeds))


def map_geodesics(
    piece: Piece, counts: Floats, n_components: int, path_method: str
) -> tuple[GeodesicMap, RowBlocks]:
    """The map, and the geodesics for whoever wants to score it."""
    if path_method == "auto" and len(counts) > SMALL:
        matrix = RowBlocks(piece.rounded_rows(), "Geodesics")
        fitted = classical_scaling(matrix, counts, n_components, zero=_RESOLVED_BY_32_BITS)
        if fitted.eigenvalues.all():
            return GeodesicMap(piece, fitted), matrix
        del matrix
    matrix = RowBlocks(piece.rows(path_method), "Geodesics")
    return GeodesicMap(piece, classical_scaling(matrix, counts, n_components)), matrix


def refit_to_ranks(mapped: GeodesicMap, matrix: RowBlocks, counts: Floats) -> GeodesicMap:
    """The map that best keeps the order of the geodesics, starting from the classical one."""
    table = np.concatenate(list(matrix.map(_as_rows, matrix.source.unit)))
    stress = Stress(TableDistances.whole(table, True), counts, None, Criterion(scaling="ordinal"))
    n_components = len(mapped.classical.eigenvalues)
    best = least_stress(stress, None, Search(init="classical_mds"), n_components)
    return replace(mapped, ordinal=finish(stress, best.point)[0])


def _as_rows(block: Array, rows: Indices, unit: float) -> Floats:
    return np.multiply(block.T, unit, order="C")
