"""Conformal edges: each divided by √(Mi·Mj), M being a point's mean distance to neighbours."""

import numpy as np

from lowdim.arrays import Floats, Sparse
from lowdim.graph.building import NeighborGraph
from lowdim.graph.neighborhoods import mean_distances
from lowdim.graph.search import Pairs


def local_scales(graph: NeighborGraph) -> Floats:
    """M for each point. One that chose no neighbour takes it from the edges that reach it."""
    n, edges = len(graph.labels), graph.edges.tocoo()
    scales = mean_distances(graph.neighbors, n)
    scales = np.where(
        scales > 0, scales, mean_distances(Pairs(edges.row, edges.col, edges.data), n)
    )
    return np.where(scales > 0, scales, scales.mean() or 1)


def conformal_edges(edges: Sparse, scales: Floats) -> Sparse:
    scaled = edges.copy()
    scaled.data /= np.sqrt(np.repeat(scales, np.diff(edges.indptr)) * scales[edges.indices])
    return scaled


def conformal_links(links: Pairs, scales: Floats) -> Pairs:
    """The same for the edges from new points to training points."""
    own = mean_distances(links, links.rows[-1] + 1)[links.rows]
    divisors = np.sqrt(np.where(own > 0, own, 1) * scales[links.columns])
    return links._replace(distances=links.distances / divisors)
