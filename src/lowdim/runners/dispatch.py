"""One pass over a cluster: hand out batches, and give their results back in order.

Each batch is pinned to a worker. Left to itself, Dask would move work away from the blocks that
it needs, or to a worker that has not been checked. So recovering from a loss is our job too.
"""

import asyncio
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from dataclasses import dataclass
from typing import Any

from distributed import KilledWorker

from lowdim.errors import ClusterError
from lowdim.runners.parcels import Parcel
from lowdim.runners.remote import on_blocks, on_items
from lowdim.runners.team import ROLL_CALL, Team, WorkerLost

_IN_HAND = 2
"""Batches for each thread: one to work on, and one to hide the time that messages take."""
_AHEAD = 16
"""Batches for each thread that may be out, or wait here for an earlier one."""
_MOST_LOSSES = 3


@dataclass
class _Batch:
    number: int
    items: list[Any]
    worker: str = ""
    outcome: Future[tuple[list[Any], bool]] | None = None


class Dispatcher:
    def __init__(self, team: Team) -> None:
        self.team = team

    def results(
        self, job: Parcel, batches: Iterator[list[Any]], recipe: Parcel | None
    ) -> Iterator[tuple[int, list[Any]]]:
        """Each batch's length and results. With a ``recipe``, the items are parts of blocks."""
        coming = (_Batch(*numbered) for numbered in enumerate(batches))
        window: list[_Batch] = []
        losses = 0
        try:
            while True:
                try:
                    self._advance(job, recipe, window, coming)
                    if not window:
                        return
                    if not _is_done(window[0]):
                        continue
                    results, is_kept = window[0].outcome.result()  # type: ignore[union-attr]
                except WorkerLost:
                    losses += 1
                    self._regroup(window, losses)
                    continue
                batch, losses = window.pop(0), 0
                if recipe and is_kept:
                    self.team.keepers(recipe)[batch.number] = batch.worker
                yield len(batch.items), results
        finally:
            _recall(window)

    def _advance(
        self, job: Parcel, recipe: Parcel | None, window: list[_Batch], coming: Iterator[_Batch]
    ) -> None:
        """Hand out what the workers have room for, and wait a while for any result."""
        team = self.team
        team.refresh()
        if any(batch.outcome and batch.worker not in team.threads for batch in window):
            raise WorkerLost  # another pass noticed first
        keepers = team.keepers(recipe) if recipe else {}
        loads = Counter(batch.worker for batch in window if batch.outcome and not _is_done(batch))
        for batch in _unsent(window, coming, _AHEAD * team.n_threads):
            idlest = min(team.threads, key=lambda worker: loads[worker] / team.threads[worker])
            if batch.number not in keepers and loads[idlest] >= _IN_HAND * team.threads[idlest]:
                break
            batch.worker = keepers.get(batch.number, idlest)
            loads[batch.worker] += 1
            arguments = team.sent(job), batch.number, Parcel.of(*batch.items)
            if recipe:
                shelf = team.shelf(recipe, batch.worker)
                remote = team.submit(batch.worker, on_blocks, *arguments, shelf)
            else:
                remote = team.submit(batch.worker, on_items, *arguments)
            # Fetched on the client's own loop: a blocking fetch from a dead worker never returns.
            loop = team.client.loop.asyncio_loop
            batch.outcome = asyncio.run_coroutine_threadsafe(_fetched(remote), loop)
        if window and not _is_done(window[0]):
            out = [b.outcome for b in window if b.outcome and (b is window[0] or not _is_done(b))]
            wait(out, ROLL_CALL, FIRST_COMPLETED)

    def _regroup(self, window: list[_Batch], losses: int) -> None:
        """Begin again with the workers that are left, from the first result not yet given."""
        if losses > _MOST_LOSSES:
            raise ClusterError(
                f"Workers were lost {losses} times over the same rows. See their logs; if they "
                "ran out of memory, raise their --memory-limit."
            )
        _recall(window)
        self.team.dismiss()
        self.team = Team(self.team.client)


def _is_done(batch: _Batch) -> bool:
    return batch.outcome is not None and batch.outcome.done()


def _unsent(window: list[_Batch], coming: Iterator[_Batch], most: int) -> Iterator[_Batch]:
    yield from [batch for batch in window if batch.outcome is None]
    while len(window) < most and (batch := next(coming, None)):
        window.append(batch)
        yield batch


def _recall(window: list[_Batch]) -> None:
    for batch in window:
        if batch.outcome:
            batch.outcome.cancel()
        batch.outcome = None


async def _fetched(remote: Any) -> Any:
    try:
        return await remote
    except (CancelledError, KilledWorker):
        raise WorkerLost from None
    finally:
        remote.release()
