"""Users' files in, and files they can keep out.

`formats` turns each kind of file into grids of cells or arrays, `tables` finds the table in a grid,
and `points` and `dissimilarities` say what it holds. `reading` joins the three.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lowdim.io.options import ReadOptions

if TYPE_CHECKING:
    from lowdim.io.data import Data, Preparation
    from lowdim.io.outputs import check_outputs, replacing
    from lowdim.io.reading import read, read_like
    from lowdim.io.writing import (
        check_coordinates_path,
        check_matrix_path,
        write_coordinates,
        write_matrix,
    )

__all__ = [
    "Data",
    "Preparation",
    "ReadOptions",
    "check_coordinates_path",
    "check_matrix_path",
    "check_outputs",
    "read",
    "read_like",
    "replacing",
    "write_coordinates",
    "write_matrix",
]


def __getattr__(name: str) -> Any:
    """Import on first use, so that ``lowdim --help`` does not wait for pandas."""
    if name in __all__:
        for home in ("outputs", "data", "writing", "reading"):
            if hasattr(module := import_module(f"{__name__}.{home}"), name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
