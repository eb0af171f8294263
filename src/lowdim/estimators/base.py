"""What every estimator shares: scikit-learn's contract, and the way in and out of a fit."""

from collections.abc import Callable
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from lowdim.arrays import Floats, Indices, Points
from lowdim.distances.containers import as_view
from lowdim.distances.inputs import Dataset, TrainingPoints, dataset
from lowdim.distances.pairs import ALL, Distances
from lowdim.distances.views import PointView
from lowdim.errors import InputError, check_count, warn
from lowdim.estimators.forecast import check_room
from lowdim.runners import running


class Embedder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A method gives `_embed` and `_place`, and sees only checked, distinct points."""

    n_components: int
    n_jobs: int | None
    metric: Any
    metric_params: Any
    _preparation: Any
    """For a loaded model, how its data was read from a file: a `lowdim.io.Preparation`."""

    def _embed(self, data: Dataset) -> Floats:
        """Coordinates of the distinct points."""
        raise NotImplementedError

    def _place(self, distances: Distances) -> Floats:
        """Coordinates of new points, given their distances to the distinct training points."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None) -> Self:
        """Compute the map.

        Parameters
        ----------
        X : array, data frame or sparse matrix
            One point a row. With ``metric="precomputed"``, a table of distances (square,
            triangular, condensed or labelled) or a sparse neighbour graph.
        y : ignored
        """
        return self._fit(X, lambda: self._read(X), self._embed)

    def _read(self, X: Any, **how: Any) -> Dataset:
        return dataset(X, self.metric, getattr(self, "p", 2), self.metric_params, **how)

    def _fit(self, X: Any, read: Callable[[], Dataset], embed: Callable[[Dataset], Floats]) -> Self:
        """The body of ``fit``, for methods whose ``fit`` takes more than X."""
        check_count("n_components", self.n_components)
        with self._running():
            data = read()
            check_room(self, data.distances)
            coordinates = embed(data)
        self._training, self._preparation = data.training, None
        self._coordinates = coordinates
        self.embedding_ = coordinates[data.duplicates.point_of_row]
        validate_data(self, X, skip_check_array=True)
        self.n_features_in_ = data.training.n_features
        _warn_of_empty_axes(coordinates)
        return self

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Floats:
        """Compute the map and return its coordinates, one row for each row of X."""
        return self.fit(X, y, **fit_params).embedding_.copy()

    def transform(self, X: Any) -> Floats:
        """Place new points on the map. A row equal to a training row takes its coordinates.

        The rows are placed in batches, so any number of them needs little memory.

        Parameters
        ----------
        X : array, data frame or sparse matrix
            One point a row. With ``metric="precomputed"``, each row holds a new object's
            distances to the training objects.
        """
        check_is_fitted(self)
        if isinstance(self._training, TrainingPoints):  # a table's columns may come in any order
            X = self._new_points(X)
        with self._running():
            return np.concatenate([self._placed(*batch) for batch in self._training.measure(X)])

    def _placed(self, distances: Distances, equals: Indices) -> Floats:
        coordinates = self._coordinates[equals]
        if (new := np.flatnonzero(equals < 0)).size:
            coordinates[new] = self._place(distances.take(new, ALL))
        return coordinates

    def _new_points(self, X: Any) -> Points:
        if self._preparation:
            X = self._preparation.ordered(X)
        points = as_view(X)
        is_matched = self._preparation and not hasattr(self, "feature_names_in_")
        try:
            validate_data(self, points if is_matched else X, reset=False, skip_check_array=True)
        except ValueError as error:
            raise InputError(str(error)) from None
        if not self._preparation:
            return points
        standardize = self._preparation.standardized
        return points.then(standardize) if isinstance(points, PointView) else standardize(points)

    def _running(self) -> Any:
        if self.n_jobs is not None and not (isinstance(self.n_jobs, Integral) and self.n_jobs):
            raise InputError(f"n_jobs must be a whole number other than 0; got {self.n_jobs!r}.")
        return running(self.n_jobs)

    @property
    def _n_features_out(self) -> int:
        return self.embedding_.shape[1]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "embedding_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.allow_nan = self.metric == "nan_euclidean"
        return tags


def _warn_of_empty_axes(coordinates: Floats) -> None:
    filled, asked = int(coordinates.any(axis=0).sum()), coordinates.shape[1]
    if filled == 0:
        warn("All rows are equal, or at distance zero, so every coordinate is zero.")
    elif filled < asked:
        warn(
            f"The data fills only {filled} of the {asked} dimensions asked for; the rest are zero."
        )
