"""Classical scaling, or principal coordinates: Torgerson (1952), Gower (1966)."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from lowdim.arrays import Array, Floats
from lowdim.config import check_fits
from lowdim.distances.conversions import table_of
from lowdim.distances.inputs import Dataset
from lowdim.distances.pairs import Distances, TableDistances, complete, is_euclidean
from lowdim.eigen import axis_signs
from lowdim.errors import check_choice
from lowdim.estimators.base import Embedder
from lowdim.scaling.classical import classical_map, place_new, place_rows
from lowdim.scaling.corrections import fit_correction, spectrum


class ClassicalMDS(Embedder):
    """The map whose inner products best match those that the distances imply.

    On points with the Euclidean metric it is PCA, and forms no distances.

    Parameters
    ----------
    n_components : int, default 2
        Dimensions of the map.
    correction : {None, "cailliez", "lingoes"}
        Remove negative eigenvalues by the least constant c that does so: Cailliez's uses δ + c,
        and Lingoes's √(δ² + 2c). Either holds the whole table and takes cubic time.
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
        Each eigenvalue over the sum of all n of them, negative ones included (the trace).
    additive_constant_ : float
        The correction's c; 0 without one.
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
        metric: str | Callable[..., float] = "euclidean",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.correction = correction
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def _read(self, X: Any, **how: Any) -> Dataset:
        check_choice("correction", self.correction, [None, "cailliez", "lingoes"])
        # A correction moves equal rows apart, like all others.
        return super()._read(X, needs="all", merge=self.correction is None)

    def _embed(self, data: Dataset) -> Floats:
        distances, counts, correction = data.complete, data.duplicates.counts, None
        if self.correction:
            check_fits(48 * data.n_rows**2, "A correction", "Fit without it.")
            table = table_of(data)
            correction = fit_correction(self.correction, table)
            distances = TableDistances.whole(correction.table(table), symmetric=True)
        fitted = classical_map(distances, counts, self.n_components)

        self._data, self._fitted, self._correction = data, fitted, correction
        self._signs = axis_signs(fitted.coordinates)
        self.eigenvalues_ = fitted.eigenvalues
        self.explained_variance_ratio_ = fitted.eigenvalues / (
            counts @ fitted.mean_squares / 2 or 1
        )
        self.additive_constant_ = correction.constant if correction else 0.0
        return fitted.coordinates * self._signs + 0.0

    def _place(self, distances: Distances) -> Floats:
        if self._correction:
            return place_rows(self._place_corrected, complete(distances)) * self._signs
        return (
            place_new(self._fitted, complete(distances), self._data.duplicates.counts) * self._signs
        )

    def _place_corrected(self, block: Array) -> Floats:
        return self._fitted.place(self._correction.apply(block) if self._correction else block)

    @property
    def dissimilarity_matrix_(self) -> Floats:
        check_is_fitted(self)
        with self._running():
            return table_of(self._data)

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
