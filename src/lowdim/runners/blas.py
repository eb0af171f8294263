"""Hold BLAS to one thread while any fit runs.

Our own threads already fill the cores, and BLAS rounds differently for each thread count. The
setting belongs to the whole process, so the last of several concurrent fits restores it.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

_lock = threading.Lock()
_holders = 0
_limit = ExitStack()


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401  # SciPy has its own BLAS, which must be loaded to be found
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    global _holders
    with _lock:
        if _holders == 0:
            _limit.enter_context(_libraries().limit(limits=1))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if _holders == 0:
                _limit.close()


if hasattr(os, "register_at_fork"):  # a child must not inherit the lock while another thread has it
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )
