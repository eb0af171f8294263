"""A progress bar on standard error."""

import time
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
    from rich.progress import TextColumn

    console = Console(stderr=True)
    columns = *Bar.get_default_columns(), TextColumn("left")
    bar = Bar(*columns, console=console, transient=True, redirect_stdout=False)
    task = bar.add_task("")
    shown_from = time.monotonic() + _QUIET_SECONDS

    def report(stage: str, done: int, total: int) -> None:
        if done == 0:
            bar.reset(task, description=stage, total=total)
        bar.update(task, completed=done)
        if (console.is_terminal or console.is_jupyter) and time.monotonic() > shown_from:
            bar.start()

    try:
        yield report
    finally:
        if bar.live.is_started:
            bar.stop()
