"""Fast, faithful manifold learning and multidimensional scaling."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lowdim.config import config_context, get_config, set_config
from lowdim.errors import ClusterError, InputError, LowdimError, LowdimWarning, TooLargeError

if TYPE_CHECKING:
    from lowdim import datasets, distances, graph, matlab, plot, quality
    from lowdim.estimators.classical import ClassicalMDS
    from lowdim.estimators.eigenmaps import SpectralEmbedding
    from lowdim.estimators.indscal import INDSCAL
    from lowdim.estimators.isomap import Isomap
    from lowdim.estimators.lle import LocallyLinearEmbedding
    from lowdim.estimators.mds import MDS, Sammon
    from lowdim.estimators.projections import (
        LocalityPreservingProjection,
        NeighborhoodPreservingEmbedding,
    )
    from lowdim.io import load, read, save
    from lowdim.reports import report

__all__ = [
    "INDSCAL",
    "MDS",
    "ClassicalMDS",
    "ClusterError",
    "InputError",
    "Isomap",
    "LocalityPreservingProjection",
    "LocallyLinearEmbedding",
    "LowdimError",
    "LowdimWarning",
    "NeighborhoodPreservingEmbedding",
    "Sammon",
    "SpectralEmbedding",
    "TooLargeError",
    "config_context",
    "datasets",
    "distances",
    "get_config",
    "graph",
    "load",
    "matlab",
    "plot",
    "quality",
    "read",
    "report",
    "save",
    "set_config",
]

_HOMES = {
    "ClassicalMDS": "estimators.classical",
    "INDSCAL": "estimators.indscal",
    "Isomap": "estimators.isomap",
    "LocalityPreservingProjection": "estimators.projections",
    "LocallyLinearEmbedding": "estimators.lle",
    "MDS": "estimators.mds",
    "NeighborhoodPreservingEmbedding": "estimators.projections",
    "Sammon": "estimators.mds",
    "SpectralEmbedding": "estimators.eigenmaps",
    "load": "io",
    "read": "io",
    "save": "io",
    "report": "reports",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that ``lowdim --help`` does not wait for the numerical libraries."""
    if name == "__version__":
        return import_module("importlib.metadata").version("lowdim")
    if name in _HOMES:
        return getattr(import_module(f"lowdim.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"lowdim.{name}")
    raise AttributeError(f"module 'lowdim' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
