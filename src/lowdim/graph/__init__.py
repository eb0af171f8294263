"""Neighbour graphs and their geodesics."""

from lowdim.graph.stages import geodesic_rows, geodesics, neighbors, shortest_path

__all__ = ["geodesic_rows", "geodesics", "neighbors", "shortest_path"]
