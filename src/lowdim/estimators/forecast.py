"""The time and memory that a fit will take, from the size of its input alone.

Each stage's cost is its count of operations times a rate that `benchmarks/scale.py` measured. How
hard the data is shows only during the fit, so a time is a range: from a curved sheet to a cloud
that fills many dimensions.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse

from lowdim.config import available_memory, check_fits, memory_budget, thread_count
from lowdim.distances.blocks import SMALL
from lowdim.distances.metrics import Metric
from lowdim.distances.pairs import Distances, GraphDistances, PointDistances, TableDistances
from lowdim.graph.default_k import MOST
from lowdim.kernels import BATCH_BYTES
from lowdim.scaling.corrections import correction_bytes
from lowdim.scaling.sorted_pairs import sorting_bytes
from lowdim.scaling.strain import strain_bytes

_NANO, _MICRO = 1e-9, 1e-6
_WORTH_CHECKING = 2**26


@dataclass(frozen=True)
class Forecast:
    fastest: float = 0
    slowest: float = 0
    """Seconds."""
    needed: float = 0
    """Bytes beyond the input, without which the fit cannot run."""
    tables: float = 0
    """Bytes of whole matrices. The method refuses, with its own remedy, those beyond the budget."""
    blocks: float = 0
    """Bytes of row blocks, which are kept only if the budget allows."""

    def __add__(self, other: "Forecast") -> "Forecast":
        return Forecast(
            *(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    @property
    def peak(self) -> float:
        room = memory_budget() * 2 / 3
        kept = min(self.blocks, room) if 4 * room >= self.blocks else 0
        return self.needed + self.tables + kept

    @property
    def fits(self) -> bool:
        return self.tables <= memory_budget() and self.needed <= available_memory()


@dataclass(frozen=True)
class _Job:
    n: int
    width: float
    """Values in a row; 0 for a table."""
    options: Mapping[str, Any]
    threads: int

    def __getitem__(self, option: str) -> Any:
        return self.options.get(option)

    def count(self, option: str, default: int) -> int:
        """The fit itself will refuse an option that is no count."""
        return int(self[option]) if isinstance(self[option], Integral) else default

    def stage(self, work: float, rates: tuple[float, float], **sizes: float) -> Forecast:
        """Work that all threads share, at so many seconds for each unit."""
        return Forecast(work * rates[0] / self.threads, work * rates[1] / self.threads, **sizes)

    @property
    def n_mapped(self) -> int:
        return min(self.count("n_landmarks", self.n), self.n)

    @property
    def is_euclidean(self) -> bool:
        is_default = self["metric"] == "minkowski" and self["p"] in (2, None)
        return bool(self.width) and (is_default or Metric(self["metric"], {}).is_euclidean)

    @property
    def pair_seconds(self) -> float:
        return (0.5 + 0.08 * self.width) * _NANO


def forecast(model: Any, X: Any) -> Forecast:
    """For an estimator and an array or sparse matrix."""
    options, n = model.get_params(), X.shape[0]
    width = X.nnz / n * 4 if sparse.issparse(X) else X.shape[-1]
    is_table = "precomputed" in (options.get("metric"), options.get("affinity"))
    job = _Job(n, 0 if is_table else width, options, thread_count(options.get("n_jobs")))
    checks = job.stage(n * job.width, (8 * _NANO,) * 2, needed=100 * n)
    if "n_neighbors" not in options:
        return checks + (_classical(job) if "correction" in options else _least_stress(job))
    graph = checks + _graph(job, is_given=is_table and sparse.issparse(X))
    if "path_method" in options:
        return graph + _geodesics(job)
    return graph + (_eigenvectors(job) if "disconnected" in options else _projection(job))


def check_room(model: Any, distances: Distances) -> None:
    """Refuse at once a fit that the system would kill later."""
    if distances.shape[0] <= SMALL:
        return
    match distances:
        case PointDistances(left=X) | TableDistances(table=X) | GraphDistances(graph=X):
            needed = forecast(model, X).needed
    if needed > _WORTH_CHECKING:
        what = f"{type(model).__name__} of {X.shape[0]:,} points"
        remedy = "Fit a sample and place the other points with transform, or free some memory."
        check_fits(int(needed), what, remedy, budgeted=False)


def _graph(job: _Job, is_given: bool) -> Forecast:
    n, edges = job.n, job.n * job.count("n_neighbors", MOST)
    assembly = Forecast(0.15 * _MICRO * edges, 0.3 * _MICRO * edges, needed=90 * edges)
    if is_given:
        return assembly
    if not (job["n_neighbors"] or job["radius"]):
        assembly += job.stage(n, (6 * _MICRO, 20 * _MICRO), needed=job.threads * BATCH_BYTES * n)
    if 0 < job.width <= max(np.log2(n) - 8, 4):
        return assembly + job.stage(
            edges, (0.3 * _MICRO, 0.3 * _MICRO * 1.6 ** max(job.width - 3, 0))
        )
    if job["neighbors_algorithm"] == "approximate" and job.is_euclidean:
        return assembly + job.stage(
            n, (40 * _MICRO, 600 * _MICRO), needed=n * (300 + 8 * job.width)
        )
    rate = (0.35 + 0.016 * job.width) * _NANO if job.is_euclidean else job.pair_seconds
    return assembly + job.stage(n * n / 2, (rate, 1.5 * rate), needed=4 * n * job.width)


def _geodesics(job: _Job) -> Forecast:
    n, m = job.n, job.n_mapped
    ranks = Forecast() if job["metric_mds"] else _least_stress(job)
    if m < n:
        return ranks + job.stage(n * m, (25 * _NANO, 60 * _NANO), tables=4 * n * m)
    rates = (
        (5 * _NANO, 40 * _NANO) if job["path_method"] == "auto" else (0.3 * _MICRO, 1.5 * _MICRO)
    )
    matrix = 8 * n * n * (job["path_method"] == "FW")
    in_hand = n * (job.threads * BATCH_BYTES + 4000)
    return ranks + job.stage(n * n, rates, needed=in_hand, tables=matrix, blocks=4 * n * n)


def _classical(job: _Job) -> Forecast:
    n, m = job.n, job.n_mapped
    corrected = Forecast()
    if job["correction"]:
        corrected = job.stage(m**3, (0.2 * _NANO, 1.2 * _NANO), tables=correction_bytes(m))
    if job.is_euclidean and not job["correction"]:
        vectors = min(job.width, 24)
        work, needed = n * (job.width + 4 * vectors), 80 * m * vectors + 8 * n * job.width
        return job.stage(work, (10 * _NANO, 150 * _NANO), needed=needed)
    rates = 4 * _NANO + job.pair_seconds, 20 * _NANO + 6 * job.pair_seconds
    return corrected + job.stage(n * m, rates, needed=m * 2000, blocks=8 * m * m * (job.width > 0))


def _least_stress(job: _Job) -> Forecast:
    n, m = job.n, job.n_mapped
    placing = job.stage((n - m) * m, (80 * _NANO, 400 * _NANO))
    starts = job.count("n_init", 1)
    if job["metric_mds"] is False or job["scaling"] not in (None, "ratio"):
        return placing + job.stage(
            starts * m * m / 2, (0.3 * _MICRO, 2 * _MICRO), tables=sorting_bytes(m)
        )
    rates = 20 * _NANO, 60 * (_NANO + job.pair_seconds)
    sizes = {"needed": m * 2000, "tables": strain_bytes(m) * (job["loss"] == "strain")}
    return placing + job.stage(starts * m * m / 2, rates, blocks=2 * m * m, **sizes)


def _eigenvectors(job: _Job) -> Forecast:
    edges = job.n * job.count("n_neighbors", MOST)
    is_local = "reg" in job.options
    rates = (0.6 * _MICRO, (30 if is_local else 10) * _MICRO)
    return Forecast(edges * rates[0], edges * rates[1], needed=(200 if is_local else 120) * edges)


def _projection(job: _Job) -> Forecast:
    rank = min(job.n, job.width)
    work = job.n * job.width * (rank + 300)
    return job.stage(work, (0.05 * _NANO, 0.1 * _NANO), needed=8 * job.width * (job.n + 4 * rank))
