"""Distances from points or from the user's table, and row blocks of an n x n matrix."""

from lowdim.distances.similarities import from_similarities

__all__ = ["from_similarities"]
