"""Classical scaling, or principal coordinates: Torgerson (1952), Gower (1966)."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from lowdim.arrays import Array, Floats
from lowdim.config import check_fits
from lowdim.distances.conversions import whole_matrix
from lowdim.distances.inputs import Dataset
from lowdim.distances.pairs import CompleteDistances, TableDistances, is_euclidean
from lowdim.eigen import axis_signs
from lowdim.errors import check_choice
from lowdim.estimators.scaled import Scaled
from lowdim.scaling.classical import classical_map, place_new, place_rows
from lowdim.scaling.corrections import correction_bytes, fit_correction, spectrum


class ClassicalMDS(Scaled):
    """The map whose inner products best match those that the distances imply.

    On points with the Euclidean metric it is PCA, and forms no distances.

    Parameters
    ----------
    n_components : int, default 2
        Dimensions of the map.
    correction : {None, "cailliez", "lingoes"}
        Remove negative eigenvalues by the least constant c that does so: Cailliez's uses δ + c,
        and Lingoes's √(δ² + 2c). Either holds the whole table and takes cubic time.
    n_landmarks : int, optional
        Map only this many well-spread points, and place the rest from their distances to those.
        Time and memory then grow with n instead of n². A few hundred is usual.
    metric : str or callable, default "euclidean"
        Any of SciPy's names, "spearman", a function of two rows, or "precomputed".
    metric_params : dict, optional
        Options of the metric. For a table, ``{"symmetrize": True}`` averages its two halves.
    n_jobs : int, optional
        Threads, overriding the ``n_threads`` setting. By default all cores.

    Attributes
    ----------
    embedding_ : ndarray of shape (n, n_components)
    eigenvalues_ : ndarray of shape (n_components,)
        The largest by value; zero where no more are positive.
    explained_variance_ratio_ : ndarray of shape (n_components,)
        Each eigenvalue over the sum of all n of them, negative ones included (the trace). With
        landmarks, that of their own table.
    additive_constant_ : float
        The correction's c; 0 without one.
    landmarks_ : ndarray or None
        The rows that served as landmarks.
    spectrum_ : ndarray of shape (n,)
        Every eigenvalue, falling, after any correction. Computed each time it is read.
    dissimilarity_matrix_ : ndarray of shape (n, n)
        The distances before any correction. Computed each time it is read.

    Examples
    --------
    >>> from lowdim import ClassicalMDS
    >>> model = ClassicalMDS(1, metric="precomputed").fit([[0, 1, 3], [1, 0, 1], [3, 1, 0]])
    >>> model.spectrum_.round(2) + 0
    array([ 4.5 ,  0.  , -0.83])
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        correction: str | None = None,
        n_landmarks: int | None = None,
        metric: str | Callable[..., float] = "euclidean",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.correction = correction
        self.n_landmarks = n_landmarks
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def _read(self, X: Any, **how: Any) -> Dataset:
        check_choice("correction", self.correction, [None, "cailliez", "lingoes"])
        # A correction moves equal rows apart, like all others.
        return super()._read(X, needs="all", merge=self.correction is None)

    def _check_size(self, n: int) -> None:
        if self.correction:
            remedy = "Fit without it, or with a few hundred n_landmarks (--landmarks)."
            check_fits(correction_bytes(n), f"A correction of {n:,} objects", remedy)

    def _embed(self, data: Dataset) -> Floats:
        chosen, correction = self._choose(data, self._check_size), None
        distances, counts = data.complete.take(chosen, chosen), data.duplicates.counts[chosen]
        if self.correction:
            table = whole_matrix(distances)
            correction = fit_correction(self.correction, table)
            distances = TableDistances.whole(correction.table(table), symmetric=True)
        fitted = classical_map(distances, counts, self.n_components)

        self._fitted, self._counts, self._correction = fitted, counts, correction
        self._signs = axis_signs(fitted.coordinates)
        coordinates = self._extend(data, chosen, fitted.coordinates * self._signs + 0.0)
        self.eigenvalues_ = data.duplicates.counts @ coordinates**2
        trace = counts @ fitted.mean_squares / 2
        self.explained_variance_ratio_ = fitted.eigenvalues / (trace or 1)
        self.additive_constant_ = correction.constant if correction else 0.0
        return coordinates

    def _place_among(self, distances: CompleteDistances) -> Floats:
        if self._correction:
            return place_rows(self._place_corrected, distances) * self._signs
        return place_new(self._fitted, distances, self._counts) * self._signs

    def _place_corrected(self, block: Array) -> Floats:
        return self._fitted.place(self._correction.apply(block) if self._correction else block)

    @property
    def spectrum_(self) -> Floats:
        check_is_fitted(self)
        n = self._data.n_rows
        distances = self._data.distances
        if is_euclidean(distances) and isinstance(distances.left, np.ndarray):
            points = distances.left[self._data.duplicates.point_of_row]
            variances = np.linalg.svd(points - points.mean(axis=0), compute_uv=False) ** 2
            return np.pad(variances, (0, n - len(variances)))
        check_fits(40 * n**2, "The whole spectrum", "Read eigenvalues_ instead.", budgeted=False)
        table = self.dissimilarity_matrix_
        return spectrum(self._correction.table(table) if self._correction else table)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.metric != "precomputed"  # a sparse table has gaps
        return tags
