"""What a cluster's worker does with a batch. Each function also says whether it kept blocks."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from weakref import WeakSet

import numpy as np

from lowdim.config import config_context
from lowdim.config.resources import available_memory
from lowdim.kernels import aligned_zeros
from lowdim.runners.blas import limit_this_thread, single_threaded_blas
from lowdim.runners.folding import fold
from lowdim.runners.parcels import Parcel
from lowdim.runners.threads import LocalBlocks, ThreadRunner

_lock = threading.Lock()
_shelves: "WeakSet[Shelf]" = WeakSet()


class Shelf:
    """The blocks of one matrix that one worker keeps.

    Dask owns it, and so frees it when the fit ends or its client dies. It pickles empty: a worker
    short of memory drops the blocks instead of writing them to disk.
    """

    def __init__(self, recipe: Parcel, memory_limit: int | None) -> None:
        self._recipe, self._memory_limit = recipe, memory_limit
        self._kept: dict[int, LocalBlocks] = {}
        self.size = 0
        with _lock:
            _shelves.add(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Shelf, (self._recipe, self._memory_limit)

    def blocks(self, number: int, parts: Sequence[Any]) -> tuple[LocalBlocks, bool]:
        """The blocks of a batch, and whether any of them stay here."""
        if number in self._kept:
            return self._kept[number], True
        make, block_bytes, budget = self._recipe.contents
        with _lock:
            room = min(self._room(), budget - self.size)
            n_kept = int(np.clip(room // block_bytes, 0, len(parts))) if block_bytes else 0
            self.size += n_kept * block_bytes
        buffers = aligned_zeros(n_kept, block_bytes, np.uint8)
        blocks = LocalBlocks(ThreadRunner(1), make, parts, buffers, 1)
        if n_kept:
            self._kept[number] = blocks
        return blocks, n_kept > 0

    def _room(self) -> int:
        """All fits together get half of the worker's limit, as Dask spills from 60% on."""
        held, free = sum(shelf.size for shelf in _shelves), available_memory()
        return min(self._memory_limit or free + held, free + held) // 2 - held


def on_items(job: Parcel, number: int, items: Parcel) -> tuple[list[Any], bool]:
    device, task, combine, shared = job.contents
    with _as_one_thread(device):
        return _gathered((task(item, *shared) for item in items.contents), combine), False


def on_blocks(job: Parcel, number: int, parts: Parcel, shelf: Shelf) -> tuple[list[Any], bool]:
    device, task, combine, shared = job.contents
    with _as_one_thread(device):
        blocks, is_kept = shelf.blocks(number, parts.contents)
        results = _gathered(blocks.map(task, *shared, stage=""), combine)
    blocks.drop_spares()
    return results, is_kept


def _gathered(results: Iterable[Any], combine: Any) -> list[Any]:
    return [fold(combine, results)] if combine else list(results)


@contextmanager
def _as_one_thread(device: str) -> Iterator[None]:
    """Dask gives each of a worker's threads a batch of its own."""
    limit_this_thread()
    with (
        single_threaded_blas(),
        config_context(n_threads=1, device=device, client=None, progress=False),
    ):
        yield
