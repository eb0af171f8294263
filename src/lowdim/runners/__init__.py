"""Runners: where a block of rows is computed.

A stage asks `current_runner` to map a plain module-level function over blocks, and gets small
results back in order. It never learns how many workers there are, so its result cannot depend on
that.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from lowdim.config import get_config, thread_count
from lowdim.runners.blas import single_threaded_blas
from lowdim.runners.progress import reporting
from lowdim.runners.threads import ACTIVE, ThreadRunner

__all__ = ["Blocks", "Runner", "current_runner", "running", "spans"]

Result = TypeVar("Result")


class Blocks(Protocol):
    """Blocks that stay where they were made, as far as memory allows."""

    def map(self, task: Callable[..., Result], *shared: Any, stage: str) -> Iterator[Result]:
        """``task(block, part, *shared)`` for each block, in order."""


class Runner(Protocol):
    def map(
        self,
        task: Callable[..., Result],
        items: Iterable[Any],
        *shared: Any,
        stage: str = "",
        total: int | None = None,
        group: int = 1,
    ) -> Iterator[Result]:
        """``task(item, *shared)`` for each item, in order.

        Items are drawn only a little ahead of the results, ``group`` of them for each hand-over
        to a worker. A named ``stage`` reports progress; ``total`` counts a generator's items.
        """

    def announce(self, stage: str) -> None:
        """Report a stage whose length is not known."""

    def blocks(
        self,
        make: Callable[[Any, Any], Any],
        parts: Sequence[Any],
        block_bytes: int,
        budget: int,
        group: int = 1,
    ) -> Blocks:
        """Blocks that ``make(part, buffer)`` computes, kept within ``budget`` bytes."""


def current_runner() -> Runner:
    """The runner of the enclosing `running` block; outside one, the calling thread."""
    return ACTIVE.get(None) or ThreadRunner(1)


@contextmanager
def running(n_jobs: int | None = None) -> Iterator[None]:
    """Provide workers for one public call. Calls within it share them."""
    if ACTIVE.get(None) is not None:
        yield
        return
    with (
        single_threaded_blas(),
        reporting(get_config().progress) as report,
        ThreadRunner(thread_count(n_jobs), report) as runner,
    ):
        token = ACTIVE.set(runner)
        try:
            yield
        finally:
            ACTIVE.reset(token)


def spans(n: int, size: int) -> list[slice]:
    """``range(n)`` in consecutive slices of at most ``size``."""
    return [slice(first, min(first + size, n)) for first in range(0, n, size)]
