"""The CPU device. Its modules also hold the kernels that always run on the host."""

from lowdim.kernels.cpu.distances import distance_tile
from lowdim.kernels.cpu.paths import shortest_paths
from lowdim.kernels.cpu.products import distance_moments, squared_product
from lowdim.kernels.cpu.selection import smallest
from lowdim.kernels.cpu.stress import stress_rows, stress_sums

__all__ = [
    "distance_moments",
    "distance_tile",
    "shortest_paths",
    "smallest",
    "squared_product",
    "stress_rows",
    "stress_sums",
]
