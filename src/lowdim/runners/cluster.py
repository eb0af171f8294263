"""The runner for a Dask cluster: local threads, and workers for what is worth sending."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice
from operator import length_hint
from typing import Any, TypeVar

from lowdim.config import Progress, get_config
from lowdim.runners.dispatch import Pass
from lowdim.runners.folding import fold
from lowdim.runners.parcels import Parcel, array_bytes
from lowdim.runners.team import Team
from lowdim.runners.threads import LocalBlocks, ThreadRunner

Result = TypeVar("Result")

WORTH_SENDING = 2**25
"""Entries. One machine visits fewer in about the time that a pass over a cluster takes."""
_MOST_IN_BATCH = 2**30
_BATCHES_PER_THREAD = 8
_ENOUGH_BATCHES = 1024
"""Each costs this process and the scheduler some milliseconds, however many workers there are."""


def is_worth_sending(entries: int, *data: Any) -> bool:
    """Not a small job, nor one such as a table's, whose data is as large as its work."""
    return entries >= WORTH_SENDING and array_bytes(*data) <= entries


class ClusterRunner(ThreadRunner):
    def __init__(self, client: Any, n_threads: int, report: Progress | None) -> None:
        self._team = Team(client)
        super().__init__(n_threads, report)

    def __exit__(self, error: object, *_: object) -> None:
        self._team.dismiss()
        super().__exit__(error)

    def spread(
        self,
        task: Callable[..., Result],
        items: Iterable[Any],
        *shared: Any,
        entries: int,
        stage: str = "",
        total: int | None = None,
        group: int = 1,
    ) -> Iterator[Result]:
        total = length_hint(items) if total is None else total
        if not is_worth_sending(entries, task, shared):
            return self.map(task, items, *shared, stage=stage, total=total, group=group)
        size = self.batch_size(entries, total)
        return self.on_workers((task, None, shared), items, total, size, stage)

    def blocks(
        self,
        make: Callable[[Any, Any], Any],
        parts: Sequence[Any],
        block_bytes: int,
        budget: int,
        group: int = 1,
        entries: int = 0,
    ) -> Any:
        local = partial(super().blocks, make, parts, block_bytes, budget, group)
        if not is_worth_sending(entries, make):
            return local()
        # A budget that was only found from this machine's memory says nothing of a worker's.
        room = math.inf if budget and get_config().memory is None else budget * 2 // 3
        return ClusterBlocks(self, (make, block_bytes, room), parts, entries, local)

    def batch_size(self, entries: int, total: int) -> int:
        """A power of 2, as `fold` needs."""
        share = entries / min(_BATCHES_PER_THREAD * self._team.n_threads, _ENOUGH_BATCHES)
        share = min(max(share, WORTH_SENDING / 2), _MOST_IN_BATCH)
        return 1 << max(int(total * share / entries).bit_length() - 1, 0)

    def on_workers(
        self,
        job: tuple[Any, ...],
        items: Iterable[Any],
        total: int,
        size: int,
        stage: str,
        recipe: Parcel | None = None,
    ) -> Iterator[Any]:
        """``job`` is a task, what combines the results of a batch if anything does, and data."""
        remaining, done = iter(items), 0
        batches = iter(lambda: list(islice(remaining, size)), [])
        report = self._report if stage else None
        if report:
            report(stage, 0, total)
        parcel = Parcel.of(get_config().device, *job)
        for count, results in Pass(self._team, parcel, recipe, batches):
            done += count
            if report:
                report(stage, done, total)
            yield from results


class ClusterBlocks:
    """Each batch of blocks stays with the worker that made it, as far as its memory allows."""

    def __init__(
        self,
        runner: ClusterRunner,
        recipe: tuple[Any, ...],
        parts: Sequence[Any],
        entries: int,
        local: Callable[[], LocalBlocks],
    ) -> None:
        self._runner, self._unpacked, self._parts, self._entries = runner, recipe, parts, entries
        self._make_local, self._size = local, runner.batch_size(entries, len(parts))

    @cached_property
    def _local(self) -> LocalBlocks:
        return self._make_local()

    @cached_property
    def _recipe(self) -> Parcel:
        return Parcel.of(*self._unpacked)

    def map(self, task: Callable[..., Result], *shared: Any, stage: str) -> Iterator[Result]:
        return self._local.map(task, *shared, stage=stage)

    def spread(self, task: Callable[..., Result], *shared: Any, stage: str) -> Iterator[Result]:
        return self._results(task, None, shared, stage)

    def fold(
        self,
        task: Callable[..., Result],
        combine: Callable[[Result, Result], Result],
        *shared: Any,
        stage: str,
    ) -> Result:
        return fold(combine, self._results(task, combine, shared, stage))

    def _results(
        self, task: Callable[..., Result], combine: Any, shared: tuple[Any, ...], stage: str
    ) -> Iterator[Result]:
        if not is_worth_sending(self._entries, task, shared):
            return self.map(task, *shared, stage=stage)
        return self._runner.on_workers(
            (task, combine, shared), self._parts, len(self._parts), self._size, stage, self._recipe
        )
