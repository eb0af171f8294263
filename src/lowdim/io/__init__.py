"""Users' files in, and files they can keep out.

`formats` turns each kind of file into grids of cells or arrays, `tables` finds the table in a grid,
and `points` and `pairwise` say what it holds. `reading` joins the three.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lowdim.io.options import ReadOptions

if TYPE_CHECKING:
    from lowdim.io.data import Data, Preparation
    from lowdim.io.models import load, save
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
    "load",
    "read",
    "read_like",
    "replacing",
    "save",
    "write_coordinates",
    "write_matrix",
]

_HOMES = {
    "data": ["Data", "Preparation"],
    "models": ["load", "save"],
    "outputs": ["check_outputs", "replacing"],
    "reading": ["read", "read_like"],
    "writing": ["check_coordinates_path", "check_matrix_path", "write_coordinates", "write_matrix"],
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that ``lowdim --help`` does not wait for pandas."""
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
