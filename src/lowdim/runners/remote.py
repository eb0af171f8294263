"""What a cluster's worker does with a batch."""

import threading
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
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


class Answer(NamedTuple):
    results: list[Any]
    is_kept: bool
    """Whether the worker keeps blocks of this batch, and so should get it again."""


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


def work(job: Parcel, batches: Parcel, shelf: Shelf | None) -> dict[int, Answer]:
    """Some numbered batches, on one thread: Dask gives the worker's other threads their own."""
    limit_this_thread()
    device, *task = job.contents
    with (
        single_threaded_blas(),
        config_context(n_threads=1, device=device, client=None, progress=False),
    ):
        return {number: _answer(number, items, shelf, *task) for number, items in batches.contents}


def _answer(
    number: int, items: list[Any], shelf: Shelf | None, task: Any, combine: Any, shared: Any
) -> Answer:
    if shelf is None:
        return Answer(_gathered((task(item, *shared) for item in items), combine), False)
    blocks, is_kept = shelf.blocks(number, items)
    results = _gathered(blocks.map(task, *shared, stage=""), combine)
    blocks.drop_spares()
    return Answer(results, is_kept)


def _gathered(results: Iterable[Any], combine: Any) -> list[Any]:
    return [fold(combine, results)] if combine else list(results)
