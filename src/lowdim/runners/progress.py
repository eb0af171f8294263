"""A progress bar on standard error."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from lowdim.config import Progress

_QUIET_SECONDS = 0.5


@contextmanager
def reporting(progress: bool | Progress) -> Iterator[Progress | None]:
    """The function to tell of each step, as the ``progress`` setting asks."""
    if callable(progress) or not progress:
        yield progress if callable(progress) else None
        return

    from rich.console import Console
    from rich.progress import Progress as Bar

    console = Console(stderr=True)
    if not (console.is_terminal or console.is_jupyter):
        yield None
        return
    bar = Bar(console=console, transient=True, redirect_stdout=False)
    task = bar.add_task("Checking the data", total=None)

    def report(stage: str, done: int, total: int) -> None:
        nonlocal task
        if done == 0:
            bar.remove_task(task)
            task = bar.add_task(stage, total=total or None)
        bar.update(task, completed=done)

    timer = threading.Timer(_QUIET_SECONDS, bar.start)
    timer.start()
    try:
        yield report
    finally:
        timer.cancel()
        timer.join()
        if bar.live.is_started:
            bar.stop()
