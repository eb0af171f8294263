"""The way back from a map to the data."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from lowdim.arrays import Floats
from lowdim.distances.containers import as_numbers, as_points, check_points
from lowdim.distances.inputs import Dataset, TrainingPoints
from lowdim.distances.metrics import Metric
from lowdim.distances.pairs import PointDistances
from lowdim.distances.views import subset, weighted_sums
from lowdim.errors import InputError
from lowdim.estimators.base import Embedder
from lowdim.graph.neighborhoods import neighborhoods, ranks
from lowdim.spectral.patches import Coordinates
from lowdim.spectral.weights import WeightRule


class Invertible(Embedder):
    """Gives a method `inverse_transform`."""

    def _read(self, X: Any, **how: Any) -> Dataset:
        data = super()._read(X, **how)
        self._originals = None
        if isinstance(data.training, TrainingPoints) and data.training.metric.changes_points:
            self._originals = subset(as_points(X), data.duplicates.first_rows)
        return data

    def inverse_transform(self, X: Any) -> Floats:
        """Points in the data's space for places on the map.

        The weights that rebuild a place from its neighbours on the map are applied to their rows.
        A training row's own place gives that row.

        Parameters
        ----------
        X : array of shape (m, n_components)
        """
        check_is_fitted(self)
        if not isinstance(self._training, TrainingPoints):
            raise InputError(
                "inverse_transform needs a model fitted to points; a table has no features to "
                "return."
            )
        places, known = as_numbers(X), np.ascontiguousarray(self._coordinates)
        places = places.toarray() if sparse.issparse(places) else places
        check_points(places, allow_nan=False)
        if places.shape[1] != known.shape[1]:
            raise InputError(
                f"X has {places.shape[1]} columns, but the map has {known.shape[1]}. Pass places "
                "on the map, as transform returns them."
            )
        with self._running():
            distances = PointDistances(Metric("euclidean", {}), places, known)
            k = max(12, 2 * known.shape[1])
            links = neighborhoods(distances, k, None, among_themselves=False)
            nearest = links.distances[np.searchsorted(links.rows, links.rows)]
            links = links.where((nearest > 0) | (ranks(links) == 0))
            weights = WeightRule().matrix(links, Coordinates(places, known), distances.shape)
        originals = self._training.points if self._originals is None else self._originals
        rows = weighted_sums(weights, originals)
        rows = rows.toarray() if sparse.issparse(rows) else rows
        return self._preparation.restored(rows) if self._preparation else rows
