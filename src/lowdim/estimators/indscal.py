"""Individual differences scaling: Carroll and Chang (1970), fitted by least stress."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from lowdim.arrays import Floats
from lowdim.distances.containers import column_order
from lowdim.distances.gaps import check_connected, known_pairs
from lowdim.distances.inputs import Dataset, dataset
from lowdim.distances.pairs import CompleteDistances
from lowdim.errors import InputError, check_choice, check_count, check_flag
from lowdim.estimators.mds import StressSearch
from lowdim.runners import running
from lowdim.scaling.individual import fit_group_space
from lowdim.scaling.stress import Criterion, Stress


class INDSCAL(StressSearch, BaseEstimator):
    """One map for several subjects' tables, which each subject stretches in their own way.

    Each table is scaled to the same size, so only its shape matters.

    Parameters
    ----------
    n_components : int, default 2
        Dimensions of the map.
    model : {"indscal", "idioscal", "identity"}, default "indscal"
        Each subject weights the shared axes; weights axes of their own; or sees the map as it is.
    metric_mds, scaling, ties, init, n_init, random_state, max_iter, eps, n_jobs
        As in `MDS`. Each subject has their own disparities.

    Attributes
    ----------
    embedding_ : ndarray of shape (n, n_components)
        The group space. Its axes have mean square 1 and fall in mean weight. For "identity" it
        is on its principal axes, in the mean units of the tables.
    dimension_weights_ : ndarray of shape (subjects, n_components)
        Subject k's map is ``embedding_ * dimension_weights_[k]``, so these are the square roots of
        Carroll and Chang's weights. For "idioscal", symmetric matrices of shape (subjects,
        n_components, n_components), and the map is ``embedding_ @ dimension_weights_[k]``.
    subject_stress_ : ndarray of shape (subjects,)
        Each subject's √(Σ(d - d̂)² / Σd̂²).
    stress1_ : float
        The root of the weighted mean of their squares.
    n_iter_, converged_, stop_reason_, start_stresses_, n_best_
        As in `MDS`.

    Examples
    --------
    >>> import numpy as np
    >>> from lowdim import INDSCAL, distances
    >>> ratings = np.random.default_rng(0).normal(size=(1, 9, 2)).repeat(2, axis=0)
    >>> model = INDSCAL().fit(distances.from_ratings(ratings, [[1, 1], [1, 4]]))
    >>> round(model.stress1_, 6)
    0.0
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        model: str = "indscal",
        metric_mds: bool = True,
        scaling: str = "ratio",
        ties: str = "primary",
        init: Any = None,
        n_init: int | None = None,
        random_state: Any = None,
        max_iter: int = 3000,
        eps: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.model = model
        self.metric_mds = metric_mds
        self.scaling = scaling
        self.ties = ties
        self.init = init
        self.n_init = n_init
        self.random_state = random_state
        self.max_iter = max_iter
        self.eps = eps
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, subject_weights: Any = None) -> Self:
        """Compute the group space.

        Parameters
        ----------
        X : array of shape (subjects, n, n), or a sequence of tables
            Each in any form that `MDS` takes, with NaN for missing pairs.
        y : ignored
        subject_weights : array of shape (subjects,), optional
            How much each subject counts. By default equally.
        """
        check_count("n_components", self.n_components)
        check_choice("model", self.model, ["indscal", "idioscal", "identity"])
        check_flag("metric_mds", self.metric_mds)
        criterion = Criterion.checked("stress", self.metric_mds, self.scaling, self.ties, 2)
        with running(self.n_jobs):
            first, tables = _tables(X)
            shares = _shares(subject_weights, len(tables))
            subjects = [Stress(table, np.ones(first.n_rows), None, criterion) for table in tables]
            for number, subject in enumerate(subjects):
                if subject.is_empty:
                    raise InputError(
                        f"Subject {number} has no dissimilarity above 0. Leave them out."
                    )
            search = self._search("auto", None, first, self.n_components)
            space = fit_group_space(subjects, shares, self.model, search, self.n_components)

        self._record(space.search)
        self.embedding_, self.subject_stress_ = space.coordinates, space.stresses
        self.stress1_ = float(np.sqrt(shares @ space.stresses**2))
        is_full = self.model == "idioscal"
        self.dimension_weights_ = space.views if is_full else space.views.diagonal(0, 1, 2).copy()
        return self

    def fit_transform(self, X: Any, y: Any = None, subject_weights: Any = None) -> Floats:
        """Compute the group space and return it. The arguments are those of `fit`."""
        return self.fit(X, y, subject_weights).embedding_.copy()


def _tables(stack: Any) -> tuple[Dataset, list[CompleteDistances]]:
    """The first subject's data, and everyone's table with the objects in that order."""
    shape = getattr(stack, "shape", ())
    is_one_table = len(shape) == 2 and len(set(shape)) == 1
    if is_one_table or not isinstance(stack, Iterable) or not (stack := list(stack)):
        raise InputError("INDSCAL takes a stack of tables, one for each subject. For one, use MDS.")
    subjects, tables = [], []
    for number, table in enumerate(stack):
        try:
            subjects.append(data := dataset(table, "precomputed", needs="known", merge=False))
            if data.n_rows != subjects[0].n_rows:
                raise InputError(
                    f"It has {data.n_rows} objects, but the first has {subjects[0].n_rows}."
                )
            order = np.array(column_order(data.labels, subjects[0].labels) or range(data.n_rows))
        except InputError as error:
            raise InputError(f"Subject {number} (counting from 0): {error}") from None
        tables.append(data.complete.take(order, order))
    known = [known_pairs(table, None) for table in tables]
    if all(pairs is not None for pairs in known):
        check_connected(np.any(np.array(known), axis=0), subjects[0].names)
    return subjects[0], tables


def _shares(subject_weights: Any, n_subjects: int) -> Floats:
    weights = np.asarray(np.ones(n_subjects) if subject_weights is None else subject_weights, float)
    if weights.shape != (n_subjects,) or not ((weights > 0) & (weights < np.inf)).all():
        raise InputError(
            f"subject_weights must be {n_subjects} finite numbers above 0; got {subject_weights}. "
            "To give a subject no weight, leave their table out."
        )
    return weights / weights.sum()
