"""pdist, pdist2, squareform and knnsearch.

``distance`` is one of MATLAB's names, or a function of one row and a matrix of rows that returns a
vector. ``parameter`` is Minkowski's exponent, the standard deviations for "seuclidean", or the
covariance matrix for "mahalanobis".
"""

from typing import Any

import numpy as np
from scipy.spatial import distance as scipy_distance

from lowdim.arrays import Floats, Indices
from lowdim.config import check_fits
from lowdim.distances.containers import as_numbers, check_points
from lowdim.distances.conversions import whole_matrix
from lowdim.distances.metrics import Metric, dense, fit_metric
from lowdim.distances.pairs import CompleteDistances, PointDistances, TableDistances
from lowdim.errors import InputError, check_count
from lowdim.graph.search import nearest
from lowdim.runners import current_runner, running, spans

_PARAMETERS = {"minkowski": "p", "seuclidean": "V", "mahalanobis": "V"}


def pdist(X: Any, distance: Any = "euclidean", parameter: Any = None) -> Floats:
    """Distances between the rows of X, in the order (1, 0), (2, 0), ..., (2, 1), ..."""
    with running():
        distances = _distances(X, X, distance, parameter, scales_from=X)
        n = distances.shape[0]
        size = n * (n - 1) // 2
        check_fits(8 * size, "The vector of distances", "Use fewer rows.", budgeted=False)
        vector, parts = np.empty(size), spans(n, max(2**17 // n, 32))
        for _ in current_runner().map(_fill_rows, parts, distances, vector):
            pass
    return vector


def _fill_rows(rows: slice, distances: CompleteDistances, vector: Floats) -> None:
    n, tile = distances.shape[0], distances.tile(rows, slice(rows.start, None))
    start, above = rows.start * (2 * n - rows.start - 1) // 2, enumerate(tile, 1)
    pieces = [row[first:] for first, row in above]
    np.concatenate(pieces, out=vector[start : start + sum(map(len, pieces))])


def pdist2(X: Any, Y: Any, distance: Any = "euclidean", parameter: Any = None) -> Floats:
    """Distances from each row of X to each row of Y. Default scales come from X."""
    with running():
        return whole_matrix(_distances(X, Y, distance, parameter, scales_from=X))


def knnsearch(
    X: Any, Y: Any, k: int = 1, distance: Any = "euclidean", parameter: Any = None
) -> tuple[Indices, Floats]:
    """``(idx, D)``: for each row of Y, its k nearest rows of X and their distances, rising."""
    check_count("k", k)
    with running():
        distances = _distances(Y, X, distance, parameter, scales_from=X)
        values, indices = nearest(distances, min(k, distances.shape[1]))
    return indices, values


def squareform(D: Any, direction: str | None = None) -> Floats:
    """A `pdist` vector as a matrix, or the reverse. ``direction`` is "tovector" or "tomatrix"."""
    table = np.asarray(D, np.float64)
    is_vector = table.ndim < 2 or (1 in table.shape and direction != "tovector")
    if direction not in (None, "tomatrix" if is_vector else "tovector"):
        raise InputError(f"An array of shape {table.shape} cannot be converted {direction!r}.")
    if not is_vector and table.diagonal().any():
        raise InputError("The matrix must have zeros on its diagonal.")
    try:  # MATLAB reads a matrix's lower triangle
        return scipy_distance.squareform(table.ravel() if is_vector else table.T, checks=False)
    except ValueError as error:
        raise InputError(str(error)) from None


def _distances(
    X: Any, Y: Any, distance: Any, parameter: Any, scales_from: Any
) -> CompleteDistances:
    left = _points(X)
    right = left if Y is X else _points(Y)
    if left.shape[1] != right.shape[1]:
        raise InputError(f"X and Y differ in columns: {left.shape[1]} and {right.shape[1]}.")
    if callable(distance):
        table = np.array([np.ravel(distance(row, right)) for row in left], np.float64)
        return TableDistances.whole(table, symmetric=False)
    metric = _metric(str(distance).lower(), parameter, left if scales_from is X else right)
    prepared = metric.prepare(left)
    return PointDistances(metric, prepared, prepared if right is left else metric.prepare(right))


def _points(X: Any) -> Floats:
    points = dense(as_numbers(X), "lowdim.matlab")
    check_points(points, allow_nan=False)
    return points


def _metric(name: str, parameter: Any, points: Floats) -> Metric:
    if parameter is not None and name not in _PARAMETERS:
        raise InputError(f"The distance {name!r} takes no parameter.")
    if name == "jaccard":
        return Metric("unequal_nonzeros", {})
    if name == "seuclidean" and parameter is not None:
        parameter = np.square(np.ravel(parameter))
    return fit_metric(name, 2, {} if parameter is None else {_PARAMETERS[name]: parameter}, points)
