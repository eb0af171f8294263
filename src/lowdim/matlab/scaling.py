"""cmdscale and mdscale."""

from typing import Any

import numpy as np
from scipy.spatial.distance import squareform

from lowdim.arrays import Floats
from lowdim.distances import from_similarities
from lowdim.distances.containers import as_numbers
from lowdim.distances.tables import checked_table
from lowdim.eigen import axis_signs
from lowdim.errors import InputError, check_choice, check_count
from lowdim.estimators.classical import ClassicalMDS
from lowdim.estimators.mds import MDS
from lowdim.scaling.classical import ZERO, double_centered

# Each criterion's loss, and whether it fits the dissimilarities themselves.
_CRITERIA = {
    "stress": ("stress", False),
    "sstress": ("sstress", False),
    "metricstress": ("stress", True),
    "metricsstress": ("sstress", True),
    "sammon": ("sammon", True),
    "strain": ("strain", True),
}


def cmdscale(D: Any, p: int | None = None) -> tuple[Floats, Floats]:
    """``(Y, e)``: classical scaling. Y has a column for each positive eigenvalue, up to ``p``.

    D is a table of distances, a `pdist` vector, or similarities with ones on the diagonal, which
    become √(1 - s). ``e`` holds all n eigenvalues or, given ``p``, the largest p.
    """
    check_count("p", p, optional=True)
    table = np.asarray(checked_table(_dissimilarities(D)), np.float64)
    if p is not None and 20 * p < len(table):
        model = ClassicalMDS(p, metric="precomputed").fit(table)
        return model.embedding_[:, model.eigenvalues_ > 0], model.eigenvalues_
    values, vectors = np.linalg.eigh(double_centered(table**2))
    values, vectors = values[::-1][:p], vectors[:, ::-1][:, :p]
    positive = values > ZERO * values[0]
    points = vectors[:, positive] * np.sqrt(values[positive])
    return points * axis_signs(points), values


def mdscale(
    D: Any,
    p: int | None = None,
    *,
    criterion: str = "stress",
    weights: Any = None,
    start: Any = None,
    replicates: int | None = None,
) -> tuple[Floats, float, Floats]:
    """``(Y, stress, disparities)``: non-metric scaling, unless ``criterion`` is a metric one.

    Parameters
    ----------
    D
        As for `cmdscale`, with NaN for missing pairs. The disparities come in the same form.
    p
        Dimensions of the map; may be left out if ``start`` is an array.
    criterion : {"stress", "sstress", "metricstress", "metricsstress", "sammon", "strain"}
    weights
        A weight for each pair, as a matrix or a vector.
    start : "cmdscale", "random", or an array of shape (n, p) or (n, p, replicates)
        By default the classical start and, for few objects, random ones, as in `lowdim.MDS`.
    replicates
        The number of starts.
    """
    check_choice("criterion", criterion := str(criterion).lower(), _CRITERIA)
    starts: list[Any]
    if start is None or isinstance(start, str):
        check_choice("start", start, [None, "cmdscale", "random"])
        starts = [{"cmdscale": "classical_mds"}.get(start or "", start)]
    else:
        starts = list(np.moveaxis(np.atleast_3d(start), 2, 0))
        p = starts[0].shape[1] if p is None else p
    if p is None:
        raise InputError("Give p, the number of dimensions, or an array as start.")
    loss, is_metric = _CRITERIA[criterion]
    table, weights = _dissimilarities(D), None if weights is None else _flattened(weights)
    options: dict[str, Any] = {
        "loss": loss,
        "metric_mds": is_metric,
        "metric": "precomputed",
        "n_init": replicates,
    }
    fits = [MDS(p, init=init, **options).fit(table, pair_weights=weights) for init in starts]
    model = min(fits, key=lambda fit: fit.start_stresses_.min())

    disparities = model.disparities_
    stress = model.relative_stress_ if criterion.startswith("metric") else model.stress_
    return (
        model.embedding_,
        stress,
        squareform(disparities, checks=False) if table.ndim == 1 else disparities,
    )


def _dissimilarities(D: Any) -> Floats:
    table = _flattened(D)
    if table.ndim == 2 and np.allclose(table.diagonal(), 1, rtol=0, atol=1e-9):
        return from_similarities(table, "sqrt(1-s)")
    return table


def _flattened(table: Any) -> Floats:
    """MATLAB's vectors are matrices with one row."""
    numbers = as_numbers(table, table=True)
    return numbers.ravel() if 1 in numbers.shape else numbers
