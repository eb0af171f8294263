"""Figures. Each function draws on the matplotlib axes given as ``ax``, and returns them."""

from lowdim.plot.curves import dimension_curves, neighborhood_curves, scree
from lowdim.plot.fit import permutations, point_stress, shepard, subject_weights
from lowdim.plot.graphs import neighbor_graph
from lowdim.plot.images import basis_images, thumbnails
from lowdim.plot.maps import data_and_map, embedding
from lowdim.plot.overlays import biplot, ellipses, hulls

__all__ = [
    "basis_images",
    "biplot",
    "data_and_map",
    "dimension_curves",
    "ellipses",
    "embedding",
    "hulls",
    "neighbor_graph",
    "neighborhood_curves",
    "permutations",
    "point_stress",
    "scree",
    "shepard",
    "subject_weights",
    "thumbnails",
]
