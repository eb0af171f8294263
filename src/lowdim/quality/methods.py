"""An estimator and its input, to be examined and refitted without changing the user's own.

Estimators lie above this package, so they are told apart by their keywords. That serves
scikit-learn's as well.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from lowdim.arrays import Floats, Indices
from lowdim.distances.containers import as_numbers, column_order
from lowdim.distances.inputs import Dataset, dataset
from lowdim.distances.pairs import ALL
from lowdim.errors import InputError, LowdimWarning
from lowdim.graph.building import choose_neighbors
from lowdim.graph.neighborhoods import neighborhoods
from lowdim.graph.search import Pairs
from lowdim.quality.spaces import MetricName, MetricParams, Space
from lowdim.runners import running


@dataclass(frozen=True)
class Method:
    estimator: Any
    X: Any
    """Points, a square table, a sparse matrix or a stack of tables, as plain numbers."""
    y: Any = None
    pair_weights: Floats | None = None
    subject_weights: Floats | None = None

    @classmethod
    def of(cls, estimator: Any, X: Any, y: Any = None) -> "Method":
        if isinstance(estimator, type) or "n_components" not in _keywords(estimator):
            raise InputError(
                f"Expected an estimator with n_components, such as Isomap(); got {estimator!r:.80}."
            )
        method = cls(estimator, X, None if y is None else np.asarray(y))
        affinity = method.keywords.get("affinity")
        if callable(affinity) or affinity == "precomputed":
            raise InputError("Affinities hold no distances to judge a map by. Pass the points.")
        if method.metric != "precomputed":
            numbers = as_numbers(X, min_rows=2)
        elif method.takes_stack or _is_stack(X):
            numbers = _stack(X, method.metric_params)
        else:
            numbers = X.tocsr() if sparse.issparse(X) else _table(X, method.metric_params)[0]
        method = replace(method, X=numbers)
        weights = getattr(estimator, "_weights", None) if method.minimizes_stress else None
        is_theirs = weights is not None and len(weights) == method.n
        return replace(method, pair_weights=weights) if is_theirs else method

    @cached_property
    def keywords(self) -> dict[str, Any]:
        return _keywords(self.estimator)

    @property
    def uses_graph(self) -> bool:
        return "n_neighbors" in self.keywords

    @property
    def minimizes_stress(self) -> bool:
        return {"n_init", "eps"} <= self.keywords.keys()

    @property
    def takes_stack(self) -> bool:
        return self.minimizes_stress and "model" in self.keywords

    @property
    def has_stack(self) -> bool:
        return bool(self.X.ndim == 3)

    @property
    def has_graph(self) -> bool:
        """Whether X is a neighbour graph, which would fall apart if it were sampled."""
        return self.uses_graph and self.metric == "precomputed" and sparse.issparse(self.X)

    @property
    def fitted_map(self) -> Floats | None:
        """The map of an estimator that is already fitted, which must then be that of X."""
        embedding: Any = getattr(self.estimator, "embedding_", None)
        return embedding if np.shape(embedding) == (self.n, self.keywords["n_components"]) else None

    @property
    def counts_self(self) -> bool:
        """Whether ``n_neighbors`` includes the point itself, as that of eigenmaps does."""
        return "affinity" in self.keywords

    @property
    def metric(self) -> MetricName:
        if self.takes_stack or self.keywords.get("affinity") == "precomputed_nearest_neighbors":
            return "precomputed"
        return self.keywords.get("metric", "euclidean")

    @property
    def metric_params(self) -> MetricParams:
        params = self.keywords.get("metric_params")
        if self.metric == "minkowski":
            return {"p": self.keywords.get("p", 2), **(params or {})}
        return params

    @property
    def n(self) -> int:
        return self.X.shape[-2]

    @contextmanager
    def running(self) -> Iterator[None]:
        """Workers for the refits, whose warnings would only repeat those of the user's own fit."""
        with running(self.keywords.get("n_jobs")), warnings.catch_warnings():
            warnings.simplefilter("ignore", LowdimWarning)
            warnings.simplefilter("ignore", ConvergenceWarning)
            yield

    def take(self, rows: Indices) -> "Method":
        """The same on some of the objects."""
        if len(rows) == self.n:
            return self
        if self.metric != "precomputed":
            X = self.X[rows]
        elif sparse.issparse(self.X):
            X = self.X[rows][:, rows]
        else:
            X = self.X[..., rows[:, None], rows]
        weights = None if self.pair_weights is None else self.pair_weights[np.ix_(rows, rows)]
        return replace(self, X=X, y=None if self.y is None else self.y[rows], pair_weights=weights)

    def with_keywords(self, **changes: Any) -> "Method":
        """The same with an unfitted copy of the estimator, given those keywords that it has."""
        if not isinstance(self.keywords.get("init"), str | None):
            changes = {"init": None} | changes  # a given start suits no other rows or axes
        if self.keywords.get("random_state", 0) is None:
            changes = {"random_state": 0} | changes
        known = {name: value for name, value in changes.items() if name in self.keywords}
        return replace(self, estimator=clone(self.estimator).set_params(**known))

    def on_tables(self, tables: Floats) -> "Method":
        return replace(self.with_keywords(metric="precomputed", metric_params=None), X=tables)

    def fit(self, **changes: Any) -> tuple[Any, Floats]:
        """A fitted copy of the estimator, and its map."""
        model = self.with_keywords(**changes).estimator
        weights = {"pair_weights": self.pair_weights, "subject_weights": self.subject_weights}
        extras = {name: value for name, value in weights.items() if value is not None}
        X = self.X if self.takes_stack else self._one_input
        return model, np.asarray(model.fit_transform(X, self.y, **extras), np.float64)

    @cached_property
    def space(self) -> Space:
        """The distances between the rows. What a sparse table does not store is missing."""
        read = dataset(
            self._one_input, self.metric, 2, self.metric_params, needs="known", merge=False
        )
        return read.complete

    def check_uses_graph(self) -> None:
        if not self.uses_graph:
            raise InputError(
                f"{type(self.estimator).__name__} builds no neighbour graph. Pass a method that "
                "does, such as Isomap()."
            )

    def neighbors(self) -> tuple[Dataset, Pairs]:
        """The distinct points, and the neighbours that the estimator gives each."""
        self.check_uses_graph()
        data = dataset(self._one_input, self.metric, 2, self.metric_params)
        k, radius = self.keywords["n_neighbors"], self.keywords.get("radius")
        if self._was_fitted_on(data):
            k = getattr(self.estimator, "n_neighbors_", k)
            if not self.keywords.get("conformal") and hasattr(type(self.estimator), "graph_"):
                # A point's neighbours are the nearest of its edges, which saves the search.
                edges = dataset(self.estimator.graph_, "precomputed")
                if edges.distances.shape == data.distances.shape:
                    return data, neighborhoods(edges.distances, k, radius, among_themselves=True)
        k = k and max(k - self.counts_self, 1)
        algorithm = self.keywords.get("neighbors_algorithm", "auto")
        return data, choose_neighbors(data, k, radius, algorithm=algorithm)[0]

    def _was_fitted_on(self, data: Dataset) -> bool:
        training = getattr(self.estimator, "_training", None)
        return training is not None and np.array_equal(training.prints, data.training.prints)

    @property
    def _one_input(self) -> Any:
        if not self.has_stack:
            return self.X
        return np.ma.masked_invalid(self.X).mean(axis=0).filled(np.nan)


def _keywords(estimator: Any) -> dict[str, Any]:
    return estimator.get_params(deep=False) if hasattr(estimator, "get_params") else {}


def _is_stack(X: Any) -> bool:
    if isinstance(X, list | tuple):
        return bool(X) and np.ndim(X[0]) == 2
    return getattr(X, "ndim", 0) == 3


def _table(X: Any, params: MetricParams) -> tuple[Floats, list[str] | None]:
    data = dataset(X, "precomputed", 2, params, needs="known", merge=False)
    return data.complete.tile(ALL, ALL), data.labels


def _stack(tables: Any, params: MetricParams) -> Floats:
    """Everyone's table with the objects in the order of the first."""
    if not len(tables) or getattr(tables, "shape", None) == (len(tables), len(tables)):
        raise InputError("Expected a stack of tables, one for each subject.")
    read = [_table(table, params) for table in tables]
    if len({len(table) for table, _ in read}) > 1:
        raise InputError("The subjects' tables differ in size. Give each the same objects.")
    orders = [column_order(labels, read[0][1]) or range(len(table)) for table, labels in read]
    return np.array(
        [table[np.ix_(order, order)] for (table, _), order in zip(read, orders, strict=True)],
        np.float64,
    )
