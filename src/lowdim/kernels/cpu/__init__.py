"""The CPU device. Its modules also hold the kernels that always run on the host."""

from lowdim.kernels.cpu.distances import distance_tile
from lowdim.kernels.cpu.memory import (
    block_entries,
    buffers,
    contiguous,
    hold,
    room,
    stored,
    to_device,
    to_host,
    working,
)
from lowdim.kernels.cpu.paths import shortest_paths
from lowdim.kernels.cpu.products import distance_moments, inner_products, squared_product
from lowdim.kernels.cpu.selection import smallest
from lowdim.kernels.cpu.stress import stress_rows, stress_sums

IS_HOST = True

__all__ = [
    "IS_HOST",
    "block_entries",
    "buffers",
    "contiguous",
    "distance_moments",
    "distance_tile",
    "hold",
    "inner_products",
    "room",
    "shortest_paths",
    "smallest",
    "squared_product",
    "stored",
    "stress_rows",
    "stress_sums",
    "to_device",
    "to_host",
    "working",
]
