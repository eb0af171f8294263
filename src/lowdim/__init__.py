"""Fast, faithful manifold learning and multidimensional scaling."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lowdim.config import config_context, get_config, set_config
from lowdim.errors import InputError, LowdimError, LowdimWarning, TooLargeError

if TYPE_CHECKING:
    from lowdim import datasets, distances, graph, plot
    from lowdim.estimators import Isomap
    from lowdim.io import read

__all__ = [
    "InputError",
    "Isomap",
    "LowdimError",
    "LowdimWarning",
    "TooLargeError",
    "config_context",
    "datasets",
    "distances",
    "get_config",
    "graph",
    "plot",
    "read",
    "set_config",
]

_SUBMODULES = {"datasets", "distances", "graph", "plot"}
_FILE_FUNCTIONS = {"read"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that ``lowdim --help`` does not wait for the numerical libraries."""
    if name == "__version__":
        return import_module("importlib.metadata").version("lowdim")
    if name in _SUBMODULES:
        return import_module(f"lowdim.{name}")
    if name in __all__:
        home = "io" if name in _FILE_FUNCTIONS else "estimators"
        return getattr(import_module(f"lowdim.{home}"), name)
    raise AttributeError(f"module 'lowdim' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
