"""Linear maps that keep neighbourhoods: eigenmaps and LLE, held to Y = (X - mean) A.

LPP: He and Niyogi (2003), and with classes He, Yan, Hu, Niyogi and Zhang (2005). NPE: He, Cai, Yan
and Zhang (2005).
"""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from lowdim.arrays import Floats, Indices, Points, Sparse
from lowdim.config import check_fits
from lowdim.distances.containers import as_points, check_points
from lowdim.distances.inputs import Dataset
from lowdim.eigen import axis_signs
from lowdim.errors import InputError, check_choice, check_flag, check_positive
from lowdim.estimators.inverse import Invertible
from lowdim.graph.building import choose_neighbors, neighbors_within_classes
from lowdim.graph.neighborhoods import undirected
from lowdim.graph.search import Pairs
from lowdim.spectral import affinities
from lowdim.spectral.costs import Cost, laplacian_cost, reconstruction_cost
from lowdim.spectral.linear import cheapest_projection, project
from lowdim.spectral.patches import geometry_of
from lowdim.spectral.weights import WeightRule


class _Projector(Invertible):
    """A method gives `_cost`, and gets the linear map for which that is least."""

    n_neighbors: int | None
    radius: float | None
    supervised: bool
    neighbors_algorithm: str

    def _cost(self, data: Dataset, neighbors: Pairs) -> Cost:
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None) -> Self:
        """Compute the projection.

        Parameters
        ----------
        X : array, data frame or sparse matrix
            One point a row.
        y : array of shape (n,), optional
            The class of each row. Used only with ``supervised=True``.
        """
        check_flag("supervised", self.supervised)
        if self.metric in ("precomputed", "nan_euclidean"):
            raise InputError(
                f"A projection needs every feature, so metric={self.metric!r} cannot be used. "
                "SpectralEmbedding and LocallyLinearEmbedding (eigenmaps, lle) take it."
            )
        points = as_points(X, min_rows=2)
        classes = _numbered(y, points.shape[0]) if self.supervised else None
        self._fit(
            X,
            lambda: self._read(X, classes=classes),
            lambda data: self._learn(data, points, classes),
        )
        # Rows that the metric takes for copies, such as multiples under "cosine", may differ here.
        self.embedding_ = self._projected
        del self._projected
        return self

    def _learn(self, data: Dataset, points: Points, classes: Indices | None) -> Floats:
        k, radius, algorithm = self.n_neighbors, self.radius, self.neighbors_algorithm
        if classes is None:
            neighbors, rule = choose_neighbors(data, k, radius, algorithm=algorithm)
        else:
            neighbors, rule = neighbors_within_classes(data, classes, k, radius, algorithm)
        if not len(neighbors.rows) and data.distances.shape[0] > 1:
            raise InputError(
                "No row has a neighbour. Raise radius or, with classes, give each several rows."
            )
        if sparse.issparse(points):
            size = 24 * points.shape[0] * points.shape[1]
            check_fits(size, "A projection of this matrix", "Reduce it with TruncatedSVD first.")
            points = points.toarray()
        cost = self._cost(data, neighbors)
        self.mean_, components, self.eigenvalues_ = cheapest_projection(
            points, data.duplicates, cost, self.n_components
        )
        projected = project(points, self.mean_, components)
        signs = axis_signs(projected)
        self.components_, self._projected = components * signs[:, None], projected * signs + 0.0
        self.n_neighbors_, self.neighbor_recall_ = rule.k, rule.recall
        return self._projected[data.duplicates.first_rows]

    def transform(self, X: Any) -> Floats:
        """Project points: ``(X - mean_) @ components_.T``.

        Parameters
        ----------
        X : array, data frame or sparse matrix
            One point a row.
        """
        check_is_fitted(self)
        points = self._new_points(X)
        check_points(points, allow_nan=False)
        with self._running():
            return project(points, self.mean_, self.components_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = bool(self.supervised)
        return tags


class LocalityPreservingProjection(_Projector):
    """The linear map that keeps neighbours closest: XᵀLX a = λ XᵀDX a.

    With fewer than ten rows for each direction in which the data varies, XᵀLX gets a ridge, so that
    the map holds for new rows.

    Parameters
    ----------
    n_components : int, default 2
        Dimensions of the map.
    n_neighbors : int, optional
        Neighbours of each point. If neither this nor ``radius`` is given: the largest number up to
        12 that does not jump between folds; within classes, 12.
    radius : float, optional
        Join points no farther apart than this. With ``n_neighbors``, the nearest within it.
    weights : {"heat", "binary"}, default "heat"
        An edge of length d weighs exp(-d² / bandwidth), or 1.
    bandwidth : float, optional
        By default the mean squared distance to a neighbour.
    supervised : bool, default False
        Choose neighbours within the classes given to ``fit`` (Laplacianfaces).
    metric : str or callable, default "euclidean"
        Chooses and weighs the neighbours: any of SciPy's names, "spearman" or a function.
    metric_params : dict, optional
        Options of the metric, such as ``p``, ``w``, ``V`` or ``VI``.
    neighbors_algorithm : {"auto", "approximate"}, default "auto"
        The exact search, or one that is faster for many points in many dimensions and finds about
        99% of the true neighbours. That needs the extra ``lowdim[approximate]``.
    n_jobs : int, optional
        Threads, overriding the ``n_threads`` setting. By default all cores.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The directions, the best first.
    mean_ : ndarray of shape (n_features,)
        The mean of the rows, weighted by degree.
    embedding_ : ndarray of shape (n, n_components)
        The training rows, projected. Weighted by degree, the axes are centred and orthonormal.
    eigenvalues_ : ndarray of shape (n_components,)
        Rising; small where neighbours stay close.
    affinity_matrix_ : scipy.sparse.csr_array of shape (n, n)
        The weights of the edges.
    bandwidth_ : float or None
        The bandwidth used.
    n_neighbors_ : int or None
        The number of neighbours used; None if a radius alone decided.
    neighbor_recall_ : float or None
        The share of true neighbours that an approximate search found, estimated from a sample.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from lowdim import LocalityPreservingProjection
    >>> digits = load_digits()
    >>> model = LocalityPreservingProjection(9, supervised=True).fit(digits.data, digits.target)
    >>> model.components_.shape
    (9, 64)
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_neighbors: int | None = None,
        radius: float | None = None,
        weights: str = "heat",
        bandwidth: float | None = None,
        supervised: bool = False,
        metric: str | Callable[..., float] = "euclidean",
        metric_params: dict[str, Any] | None = None,
        neighbors_algorithm: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.weights = weights
        self.bandwidth = bandwidth
        self.supervised = supervised
        self.metric = metric
        self.metric_params = metric_params
        self.neighbors_algorithm = neighbors_algorithm
        self.n_jobs = n_jobs

    def _cost(self, data: Dataset, neighbors: Pairs) -> Cost:
        check_choice("weights", self.weights, ["heat", "binary"])
        if self.bandwidth is not None:
            check_positive("bandwidth", self.bandwidth)
        typical = (neighbors.distances**2).sum() / max(len(neighbors.rows), 1) or 1.0
        self.bandwidth_ = float(self.bandwidth or typical) if self.weights == "heat" else None
        edges = undirected(neighbors, data.distances.shape[0])
        affinity = affinities.heat(edges, self.bandwidth_ or np.inf)
        self._affinities = affinities.with_copies(affinity, data.duplicates)
        self._duplicates = data.duplicates
        return laplacian_cost(self._affinities)

    @property
    def affinity_matrix_(self) -> Sparse:
        check_is_fitted(self)
        return affinities.among_rows(self._affinities, self._duplicates)


class NeighborhoodPreservingEmbedding(_Projector):
    """The linear map that best keeps LLE's weights: Xᵀ(I - W)ᵀ(I - W)X a = λ XᵀX a.

    Parameters
    ----------
    n_components, n_neighbors, radius, supervised, metric, metric_params, n_jobs
        As in `LocalityPreservingProjection`.
    neighbors_algorithm
        As in `LocalityPreservingProjection`.
    weights, reg, alpha
        As in `LocallyLinearEmbedding`.

    Attributes
    ----------
    components_, mean_, embedding_, eigenvalues_, n_neighbors_, neighbor_recall_
        As in `LocalityPreservingProjection`, with every row weighing the same.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from lowdim import NeighborhoodPreservingEmbedding
    >>> NeighborhoodPreservingEmbedding().fit(load_digits().data).components_.shape
    (2, 64)
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_neighbors: int | None = None,
        radius: float | None = None,
        weights: str = "ridge",
        reg: float = 1e-3,
        alpha: float | None = None,
        supervised: bool = False,
        metric: str | Callable[..., float] = "euclidean",
        metric_params: dict[str, Any] | None = None,
        neighbors_algorithm: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.weights = weights
        self.reg = reg
        self.alpha = alpha
        self.supervised = supervised
        self.metric = metric
        self.metric_params = metric_params
        self.neighbors_algorithm = neighbors_algorithm
        self.n_jobs = n_jobs

    def _cost(self, data: Dataset, neighbors: Pairs) -> Cost:
        rule = WeightRule(self.weights, self.reg, self.alpha)
        geometry = geometry_of(data.distances, neighbors)
        weights = rule.matrix(neighbors, geometry, data.distances.shape)
        return reconstruction_cost(weights, data.duplicates.counts)


def _numbered(y: Any, n_rows: int) -> Indices:
    import pandas as pd

    if y is None:
        raise InputError("supervised=True requires y to be passed, but the target y is None.")
    labels = np.asarray(y)
    if labels.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(f"y must hold one class for each of {n_rows} rows; got {labels.shape}.")
    classes = pd.factorize(labels.ravel())[0]
    if classes.min() < 0:
        raise InputError(f"Row {classes.argmin()} (counting from 0) has no class. Give it one.")
    return classes
