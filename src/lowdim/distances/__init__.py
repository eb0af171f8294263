"""Distances from points or from the user's table, and row blocks of an n x n matrix."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lowdim.distances.similarities import from_similarities

if TYPE_CHECKING:
    from lowdim.distances.conversions import between_variables, from_ratings

__all__ = ["between_variables", "from_ratings", "from_similarities"]


def __getattr__(name: str) -> Any:
    """Reading a file needs this package, but not yet scikit-learn or Numba."""
    if name in __all__:
        return getattr(import_module("lowdim.distances.conversions"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
