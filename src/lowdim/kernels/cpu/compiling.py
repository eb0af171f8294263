"""How a kernel is compiled and cached."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# A kernel is built from its own file and these, and must take steps from no others.
_SHARED = [Path(__file__).parent / name for name in ("compiling.py", "lanes.py", "../layouts.py")]
_SOURCE_CHECKSUM = zlib.crc32(b"".join(path.read_bytes() for path in _SHARED))


def kernel(function: Function) -> Function:
    """Compile on first call, to run without the GIL so that our own threads can share the work."""
    # Numba notices only edits to a kernel's own file, but names its cache after the function.
    function.__qualname__ += f"_{_SOURCE_CHECKSUM:08x}"
    try:
        return numba.njit(function, nogil=True, error_model="numpy", cache=True)
    except RuntimeError:  # no cache folder is writable, so each process compiles for itself
        return numba.njit(function, nogil=True, error_model="numpy")


def step(function: Function) -> Function:
    """A part of a kernel, compiled into its callers. It cannot allocate or return an array."""
    # Without _nrt=False, each call counts references to its arrays, and inner loops run 3x slower.
    return numba.njit(function, forceinline=True, _nrt=False, error_model="numpy")
