"""Devices: what computes a block of rows. Nothing outside this package imports Numba."""

from importlib import import_module
from typing import Protocol

from lowdim.arrays import Array, Floats, Indices
from lowdim.config import get_config
from lowdim.kernels.layouts import BATCH_BYTES, Band, Hierarchy, Loss, Rule, Seeds, aligned_zeros

__all__ = [
    "BATCH_BYTES",
    "Band",
    "Device",
    "Hierarchy",
    "Loss",
    "Rule",
    "Seeds",
    "aligned_zeros",
    "device",
]


class Device(Protocol):
    """The quadratic work. A device is a module with these functions; `cpu` documents each."""

    def distance_tile(self, rule: Rule, left: Floats, right: Floats) -> Floats: ...

    def smallest(
        self, tile: Array, row_bounds: Floats, column_bounds: Floats, count: int
    ) -> tuple[tuple[Floats, Indices], tuple[Floats, Indices]]: ...

    def shortest_paths(
        self, graph: Hierarchy, seeds: Seeds, buffer: Array | None = None
    ) -> Array: ...

    def squared_product(self, block: Array, vectors: Floats) -> Floats: ...

    def distance_moments(
        self, block: Array, counts: Floats, row_points: Floats, points: Floats
    ) -> Floats: ...

    def stress_rows(
        self, band: Band, row_maps: Floats, column_maps: Floats, loss: Loss, p: float
    ) -> tuple[Floats, Floats, Floats]: ...

    def stress_sums(
        self, band: Band, row_map: Floats, column_map: Floats, loss: Loss, p: float
    ) -> tuple[Floats, Floats]: ...


def device() -> Device:
    """The device chosen in the settings, imported on first use."""
    return import_module(f"lowdim.kernels.{get_config().device}")
