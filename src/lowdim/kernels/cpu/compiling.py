"""How a kernel is compiled and cached."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_SOURCES = sorted(Path(__file__).parent.parent.rglob("*.py"))
_SOURCE_CHECKSUM = zlib.crc32(b"".join(path.read_bytes() for path in _SOURCES))


def kernel(function: Function) -> Function:
    """Compile on first call, to run without the GIL so that our own threads can share the work."""
    # Numba notices only edits to a kernel's own file, but names its cache after the function.
    function.__qualname__ += f"_{_SOURCE_CHECKSUM:08x}"
    try:
        return numba.njit(function, nogil=True, error_model="numpy", cache=True)
    except RuntimeError:  # no cache folder is writable, so each process compiles for itself
        return numba.njit(function, nogil=True, error_model="numpy")


def step(function: Function) -> Function:
    """A part of a kernel, compiled into its callers."""
    return numba.njit(function, inline="always", error_model="numpy")
