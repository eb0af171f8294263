"""Multidimensional scaling by least stress: Kruskal (1964), Sammon (1969), de Leeuw (1977)."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from lowdim.arrays import Floats
from lowdim.distances.containers import as_numbers, column_order, labels_of
from lowdim.distances.gaps import check_connected, has_gaps, known_pairs
from lowdim.distances.inputs import Dataset
from lowdim.distances.pairs import ALL, CompleteDistances, Selection
from lowdim.distances.tables import checked_weights
from lowdim.errors import InputError, check_choice, check_flag
from lowdim.estimators.scaled import Scaled
from lowdim.scaling.classical import place_rows
from lowdim.scaling.landmark_scores import landmark_scores
from lowdim.scaling.least_stress import check_solver, least_stress
from lowdim.scaling.restarts import Best
from lowdim.scaling.starts import Search, checked_start
from lowdim.scaling.strain import check_strain_fits, least_strain
from lowdim.scaling.stress import Criterion, Stress
from lowdim.scaling.stress_map import finish, fitted_sums


class StressSearch:
    """The keywords and results of a search from several starts."""

    init: Any
    n_init: int | None
    random_state: Any
    max_iter: int
    eps: float | None

    def _search(
        self, solver: str, init: Any, data: Dataset, n_components: int, chosen: Selection = ALL
    ) -> Search:
        init = self.init if init is None else init
        if init is not None and not isinstance(init, str):
            init = checked_start(init, data.n_rows, n_components)[
                data.duplicates.first_rows[chosen]
            ]
        return Search(init, self.n_init, self.random_state, solver, self.max_iter, self.eps)

    def _record(self, best: Best) -> None:
        self.n_iter_, self.converged_, self.stop_reason_ = (
            best.n_iter,
            best.converged,
            best.stop_reason,
        )
        self.start_stresses_, self.n_best_ = best.start_stresses, best.n_best


class MDS(StressSearch, Scaled):
    """The map whose distances d best match the dissimilarities δ, or their disparities d̂.

    Parameters
    ----------
    n_components : int, default 2
        Dimensions of the map.
    metric_mds : bool, default True
        If False, keep only the order of the dissimilarities (ordinal, or non-metric, MDS).
    scaling : {"ratio", "interval", "spline"}, default "ratio"
        For a metric fit, d̂ is δ itself, a rising line a + bδ, or a monotone spline of δ.
    ties : {"primary", "secondary"}, default "primary"
        For an ordinal fit, whether equal δ may get different d̂, or must get the same.
    loss : {"stress", "sstress", "sammon", "strain"}, default "stress"
        Σw(d - d̂)², Σw(d² - d̂²)², Σw(d - δ)²/δ, or the loss of classical scaling.
    map_p : float, default 2
        The map's distances are Minkowski's with this power; 1 is city-block.
    n_landmarks : int, optional
        Map only this many well-spread points, and place the rest from their distances to those.
        Time and memory then grow with n instead of n². A few hundred is usual. The scores are
        estimated from each point's pairs with the landmarks.
    solver : {"auto", "lbfgs", "smacof"}, default "auto"
        Quasi-Newton, which "auto" means, or majorisation, under which stress never rises.
    init : {"classical_mds", "random"} or array of shape (n, n_components), optional
        One start. By default the classical start and 64 random ones up to 100 objects, falling to
        none at 500.
    n_init : int, optional
        The number of starts, if ``init`` is left out or is "random".
    random_state : int, RandomState or Generator, optional
        Seeds the random starts. The default is a fixed seed.
    max_iter : int, default 3000
        Iterations for each start.
    eps : float, optional
        Stop when an iteration lowers the loss by less than this share of it. By default 5e-6, or
        1e-13 up to 500 objects.
    normalized_stress : bool or "auto", default "auto"
        Whether ``stress_`` is √(loss / Σw d²), with d⁴ for sstress. "auto" means unless d̂ is δ.
    metric : str or callable, default "euclidean"
        Any of SciPy's names, "spearman", a function of two rows, or "precomputed". In a table,
        NaN, a masked entry or one that a sparse matrix does not store is a missing pair.
    metric_params : dict, optional
        Options of the metric. For a table, ``{"symmetrize": True}`` averages its two halves.
    n_jobs : int, optional
        Threads, overriding the ``n_threads`` setting. By default all cores.
    verbose : int, default 0
        Print the stress that each start reached.

    Attributes
    ----------
    embedding_ : ndarray of shape (n, n_components)
        The map, on its principal axes and in the units of δ.
    stress_ : float
        The loss, as ``normalized_stress`` says. Sammon's is always divided by Σw δ.
    stress1_ : float
        Kruskal's stress-1, √(Σw(d - d̂)² / Σw d²) with d̂ fitted to d, whatever the loss.
    relative_stress_ : float
        √(loss / Σw d̂²), with d̂⁴ for sstress: MATLAB's metricstress and metricsstress.
    r_squared_ : float
        The squared correlation of d and d̂.
    point_stress_ : ndarray of shape (n,)
        Each object's share of the loss. The shares sum to 1.
    n_iter_ : int
    converged_ : bool
    stop_reason_ : {"tolerance", "perfect fit", "max_iter"}
    start_stresses_ : ndarray
        The root of the normalised loss at the end of each start.
    n_best_ : int
        How many starts came within 1e-4 of the best.
    landmarks_ : ndarray or None
        The rows that served as landmarks.
    disparities_, dissimilarity_matrix_ : ndarray of shape (n, n)
        d̂ and δ, with NaN for missing pairs. Computed each time they are read.

    Examples
    --------
    >>> from lowdim import MDS
    >>> model = MDS(metric="precomputed").fit([[0, 3, 4], [3, 0, 5], [4, 5, 0]])
    >>> round(model.stress1_, 9), model.stop_reason_
    (0.0, 'perfect fit')
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        metric_mds: bool = True,
        scaling: str = "ratio",
        ties: str = "primary",
        loss: str = "stress",
        map_p: float = 2,
        n_landmarks: int | None = None,
        solver: str = "auto",
        init: Any = None,
        n_init: int | None = None,
        random_state: Any = None,
        max_iter: int = 3000,
        eps: float | None = None,
        normalized_stress: bool | str = "auto",
        metric: str | Callable[..., float] = "euclidean",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.metric_mds = metric_mds
        self.scaling = scaling
        self.ties = ties
        self.loss = loss
        self.map_p = map_p
        self.n_landmarks = n_landmarks
        self.solver = solver
        self.init = init
        self.n_init = n_init
        self.random_state = random_state
        self.max_iter = max_iter
        self.eps = eps
        self.normalized_stress = normalized_stress
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None, init: Any = None, pair_weights: Any = None) -> Self:
        """Compute the map.

        Parameters
        ----------
        X : array, data frame or sparse matrix
            One point a row or, with ``metric="precomputed"``, a table of dissimilarities.
        y : ignored
        init : array of shape (n, n_components), optional
            A start, overriding the keyword.
        pair_weights : array of shape (n, n) or condensed, optional
            The weight w of each pair; 0 makes it missing.
        """
        check_flag("metric_mds", self.metric_mds)
        check_choice("normalized_stress", self.normalized_stress, ["auto", True, False])
        criterion = Criterion.checked(
            self.loss, self.metric_mds, self.scaling, self.ties, self.map_p
        )
        check_solver(self.solver, criterion)
        merge = pair_weights is None and self.loss != "strain"
        return self._fit(
            X,
            partial(self._read, X, needs="known", merge=merge),
            partial(self._embed_by_stress, criterion, init, pair_weights),
        )

    def fit_transform(self, X: Any, y: Any = None, init: Any = None, **fit_params: Any) -> Floats:
        """Compute the map and return its coordinates. The arguments are those of `fit`."""
        return super().fit_transform(X, y, init=init, **fit_params)

    def _embed_by_stress(
        self, criterion: Criterion, init: Any, given: Any, data: Dataset
    ) -> Floats:
        if self.n_landmarks is not None:
            self._check_landmarks_apply(data, is_weighted=given is not None)
        is_strain = criterion.loss == "strain"
        chosen = self._choose(data, check_strain_fits if is_strain else criterion.check_size)
        distances, counts = data.complete.take(chosen, chosen), data.duplicates.counts
        search = self._search(self.solver, init, data, self.n_components, chosen)
        weights = None if given is None else _pair_weights(given, data)
        if (known := known_pairs(distances, weights)) is not None:
            check_connected(known, data.names)
        swept = replace(criterion, loss="stress") if is_strain else criterion
        stress = Stress(distances, counts[chosen], weights, swept)
        if is_strain:
            best, self._fitted, scores = least_strain(stress, known, search, self.n_components)
        else:
            best = least_stress(stress, known, search, self.n_components)
            self._fitted, scores = finish(stress, best.point)
        coordinates = self._extend(data, chosen, self._fitted.coordinates, rotate=criterion.p == 2)
        if self._landmarks:
            points = self._landmarks.points
            scores = landmark_scores(self._fitted, data.complete, points, coordinates, counts)

        self._weights = weights
        self._record(best)
        by_default = criterion.scaling != "ratio"
        normalized = by_default if self.normalized_stress == "auto" else self.normalized_stress
        self.stress_ = scores.normalized if normalized else scores.raw
        self.relative_stress_ = scores.relative
        self.stress1_, self.r_squared_ = scores.stress1, scores.r_squared
        self.point_stress_ = (scores.point_shares / counts)[data.duplicates.point_of_row]
        for start, reached in enumerate(best.start_stresses if self.verbose else ()):
            print(f"Start {start + 1}: {reached:.6f}")
        return coordinates

    def _check_landmarks_apply(self, data: Dataset, is_weighted: bool) -> None:
        if self.loss == "strain":
            raise InputError("For the least strain with landmarks, use ClassicalMDS (lowdim cmds).")
        if is_weighted or has_gaps(data.complete):
            raise InputError(
                "Landmarks need every object's distance to each of them, so they cannot be used "
                "with pair weights or missing pairs. Leave out n_landmarks (--landmarks)."
            )

    def _place_among(self, distances: CompleteDistances) -> Floats:
        return place_rows(self._fitted.place, distances)

    @property
    def disparities_(self) -> Floats:
        check_is_fitted(self)
        with self._running():
            counts = self._data.duplicates.counts
            stress = Stress(self._data.complete, counts, self._weights, self._fitted.criterion)
            targets = fitted_sums(stress, self._coordinates / stress.unit)[1]
        if targets is None:
            return self.dissimilarity_matrix_
        rows = self._data.duplicates.point_of_row
        table = (
            stress.unit * np.where(np.tri(stress.n), targets[0], targets[0].T)[np.ix_(rows, rows)]
        )
        np.fill_diagonal(table, 0)
        return table

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan |= self.metric == "precomputed"
        return tags


class Sammon(MDS):
    """Sammon's mapping: `MDS` that weights each pair by 1/δ, and so favours short distances.

    ``stress_`` is Sammon's E, Σw(d - δ)²/δ over Σw δ. Objects at distance 0 share one place. The
    parameters and the other attributes are those of `MDS`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from lowdim import Sammon
    >>> round(Sammon().fit(load_iris().data).stress_, 3)
    0.004
    """

    metric_mds, scaling, ties, loss, normalized_stress = True, "ratio", "primary", "sammon", "auto"

    def __init__(
        self,
        n_components: int = 2,
        *,
        map_p: float = 2,
        n_landmarks: int | None = None,
        solver: str = "auto",
        init: Any = None,
        n_init: int | None = None,
        random_state: Any = None,
        max_iter: int = 3000,
        eps: float | None = None,
        metric: str | Callable[..., float] = "euclidean",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.map_p = map_p
        self.n_landmarks = n_landmarks
        self.solver = solver
        self.init = init
        self.n_init = n_init
        self.random_state = random_state
        self.max_iter = max_iter
        self.eps = eps
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.verbose = verbose


def _pair_weights(given: Any, data: Dataset) -> Floats:
    weights = as_numbers(given, table=True)
    weights = weights.toarray() if hasattr(weights, "toarray") else weights
    objects = data.labels or labels_of(given, "index")
    for axis, side in enumerate(["index", "columns"]):
        if order := column_order(labels_of(given, side), objects):
            weights = weights.take(order, axis)
    return checked_weights(weights, data.n_rows, objects)
