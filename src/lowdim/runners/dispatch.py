"""One pass over a cluster: hand out batches, and give their results back in order.

Each batch is pinned to a worker. Left to itself, Dask would move work away from the blocks that
it needs, or to a worker that has not been checked. So recovering from a loss is our job too.
"""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from dataclasses import dataclass
from typing import Any

from distributed import KilledWorker

from lowdim.errors import ClusterError
from lowdim.runners.parcels import Parcel
from lowdim.runners.remote import Answer, work
from lowdim.runners.team import ROLL_CALL, Team, WorkerLost

_IN_HAND = 2
"""Tasks for each thread: one to work on, and one to hide the time that messages take."""
_AHEAD = 16
"""Batches for each thread that may be out, or wait here for an earlier one."""
_MOST_LOSSES = 3


@dataclass
class _Batch:
    number: int
    items: list[Any]
    worker: str = ""
    task: Future[dict[int, Answer]] | None = None


class Pass:
    """With a ``recipe``, the items of the batches are parts of the blocks that it makes."""

    def __init__(
        self, team: Team, job: Parcel, recipe: Parcel | None, batches: Iterator[list[Any]]
    ) -> None:
        self._team, self._job, self._recipe = team, job, recipe
        self._coming = (_Batch(*numbered) for numbered in enumerate(batches))
        self._window: list[_Batch] = []

    def __iter__(self) -> Iterator[tuple[int, list[Any]]]:
        """Each batch's length and results."""
        try:
            while answered := self._next():
                yield answered
        finally:
            self._recall()

    def _next(self) -> tuple[int, list[Any]] | None:
        for _ in range(_MOST_LOSSES + 1):
            try:
                return self._await_first()
            except WorkerLost:
                self._recall()
                self._team.regroup()
        raise ClusterError(
            "Workers keep dying over the same rows. See their logs; if they run out of memory, "
            "raise their --memory-limit."
        )

    def _await_first(self) -> tuple[int, list[Any]] | None:
        while True:
            self._team.refresh()
            self._hand_out()
            if not self._window:
                return None
            first = self._window[0]
            if first.task and first.task.done():
                results, is_kept = first.task.result().pop(first.number)
                if self._recipe and is_kept:
                    self._team.keepers(self._recipe)[first.number] = first.worker
                return len(self._window.pop(0).items), results
            awaited = {first.task, *self._running()} if first.task else self._running()
            wait(awaited, ROLL_CALL, FIRST_COMPLETED)

    def _running(self) -> dict[Future[Any], str]:
        return {b.task: b.worker for b in self._window if b.task and not b.task.done()}

    def _hand_out(self) -> None:
        threads, loads = self._team.threads, Counter(self._running().values())
        if not loads.keys() <= threads.keys():
            raise WorkerLost  # as another pass has already found
        keepers = self._team.keepers(self._recipe) if self._recipe else {}
        kept = defaultdict(list)
        for batch in self._unsent():
            if keepers.get(batch.number) in threads:
                kept[keepers[batch.number]].append(batch)
                continue
            idlest = min(threads, key=lambda worker: loads[worker] / threads[worker])
            if loads[idlest] >= _IN_HAND * threads[idlest]:
                break
            loads[idlest] += 1
            self._submit(idlest, [batch])
        # Kept blocks are visited so fast that a task for each batch would cost as much again.
        for worker, batches in kept.items():
            for thread in range(min(threads[worker], len(batches))):
                self._submit(worker, batches[thread :: threads[worker]])

    def _unsent(self) -> Iterator[_Batch]:
        yield from [batch for batch in self._window if batch.task is None]
        most = _AHEAD * self._team.n_threads
        while len(self._window) < most and (batch := next(self._coming, None)):
            self._window.append(batch)
            yield batch

    def _submit(self, worker: str, batches: list[_Batch]) -> None:
        team, items = self._team, Parcel.of(*((batch.number, batch.items) for batch in batches))
        shelf = self._recipe and team.shelf(self._recipe, worker)
        remote = team.submit(worker, work, team.sent(self._job), items, shelf)
        # Fetched on the client's own loop, as a blocking fetch from a dead worker never returns.
        task = asyncio.run_coroutine_threadsafe(_fetched(remote), team.client.loop.asyncio_loop)
        for batch in batches:
            batch.worker, batch.task = worker, task

    def _recall(self) -> None:
        for batch in self._window:
            if batch.task:
                batch.task.cancel()
            batch.task = None


async def _fetched(remote: Any) -> Any:
    try:
        return await remote
    except (CancelledError, KilledWorker):
        raise WorkerLost from None
    finally:
        remote.release()
