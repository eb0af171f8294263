"""The cheapest axes of each piece of a graph, in one frame; and new points placed on them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from lowdim.arrays import Floats, Indices, Sparse
from lowdim.distances.inputs import Dataset
from lowdim.eigen import smallest
from lowdim.graph.building import NeighborGraph
from lowdim.graph.search import Pairs
from lowdim.kernels.cpu.edges import breadth_first, renumbered
from lowdim.scaling.alignment import Placement, arrange_shapes
from lowdim.spectral.costs import Cost

_ROUNDING = 1e-14


@dataclass(frozen=True)
class PieceMaps:
    labels: Indices
    own: Floats
    """Each point's coordinates in the map of its piece alone."""
    eigenvalues: Floats
    """A row for each piece."""
    placements: list[Placement]

    def within_nearest(self, links: Pairs) -> Pairs:
        """New points' links to the piece of their nearest neighbour."""
        pieces = self.labels[links.columns]
        return links.where(pieces == pieces[np.searchsorted(links.rows, links.rows)])

    def place(self, weights: Sparse, stretches: Floats | None = None) -> Floats:
        """Weighted means within a piece, with each axis stretched by a factor for that piece."""
        coordinates = weights @ self.own
        homes = self.labels[weights.indices[weights.indptr[:-1]]]
        if stretches is not None:
            coordinates *= stretches[homes]
        for label in np.unique(homes):
            coordinates[homes == label] = self.placements[label].apply(coordinates[homes == label])
        return coordinates


def cheapest_axes(
    data: Dataset, graph: NeighborGraph, cost: Cost, n_components: int
) -> tuple[Floats, PieceMaps]:
    """Solve M y = λ masses·y in each piece, leaving out the constant."""
    # In this order each piece is consecutive, and neighbours are close in memory.
    order = breadth_first(graph.edges.indptr, graph.edges.indices)
    order = order[np.argsort(graph.labels[order], kind="stable")]
    masses = np.where(cost.masses > 0, cost.masses, 1)
    roots = np.sqrt(masses[order])
    values, columns, starts = renumbered(
        cost.matrix.data,
        cost.matrix.indices.astype(np.int32, copy=False),
        cost.matrix.indptr.astype(np.int32, copy=False),
        order,
    )
    values /= roots[columns] if cost.root else roots[columns] * np.repeat(roots, np.diff(starts))

    free = 0 if cost.root else _ROUNDING * values.max(initial=0)
    own, eigenvalues, first = np.empty((len(order), n_components)), [], 0
    pieces: list[tuple[Indices, Floats]] = []
    for end in np.cumsum(np.bincount(graph.labels)).tolist():
        entries, size = slice(starts[first], starts[end]), end - first
        block = values[entries], columns[entries] - first, starts[first : end + 1] - starts[first]
        costs, vectors = smallest(
            sparse.csr_array(block, (size, size)), roots[first:end], n_components, root=cost.root
        )
        points = order[first:end]
        own[points] = vectors / roots[first:end, None]
        is_free = (costs < free) & vectors.any(axis=0)
        if is_free.sum() > 1:
            own[np.ix_(points, is_free)] = _longest_first(
                own[points][:, is_free], graph.edges[points][:, points]
            )
        eigenvalues.append(costs)
        pieces.append((points, own[points]))
        first = end
    coordinates, placements = arrange_shapes(data, pieces, masses)
    return coordinates, PieceMaps(graph.labels, own, np.array(eigenvalues), placements)


def _longest_first(axes: Floats, edges: Sparse) -> Floats:
    """Turn axes that all cost nothing, as on a flat sheet, or rounding would choose among them."""
    ends = edges.tocoo()
    steps = axes[ends.row] - axes[ends.col]
    return axes @ np.linalg.eigh(steps.T @ steps)[1]
