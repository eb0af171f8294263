"""Checks of a table of dissimilarities, and the repairs that leave no room for doubt."""

import math
from collections.abc import Sequence

import numpy as np

from lowdim.arrays import Array
from lowdim.errors import InputError
from lowdim.runners import current_runner, spans

_ROUNDING = 1e-6
"""Differences up to this share of the largest entry are noise, as float32 leaves it."""

_AVERAGE = "To average the two halves, pass metric_params={'symmetrize': True} (--symmetrize)."
_CONVERT = (
    "If these are similarities, convert them with lowdim.distances.from_similarities "
    "(--kind similarities)."
)


def checked_table(
    table: Array,
    labels: Sequence[str] | None = None,
    symmetrize: bool = False,
    allow_missing: bool = False,
) -> Array:
    """The table as a full symmetric matrix with a zero diagonal. A clean one is not copied."""
    if table.ndim == 1:
        table = _from_condensed(table)
    if table.ndim != 2 or table.shape[0] != table.shape[1]:
        if table.ndim == 2:
            check_entries(table)
        raise InputError(
            f"A table of distances must be square or condensed; got shape {table.shape}. "
            "For points, leave out metric='precomputed' (or pass --kind points)."
        )
    if not table.diagonal().any() and _is_clean(table, allow_missing):
        return table

    is_single, table = table.dtype == np.float32, table.astype(np.float64)
    largest = np.max(np.abs(table), initial=0, where=np.isfinite(table))
    # As 1 - cosine, a float32 table has the rounding of 1, however small its entries.
    noise = _ROUNDING * (max(largest, 1) if is_single and largest > 1e-3 else largest)
    check_entries(np.where(np.isnan(table) | (np.abs(table) <= noise), 0, table), labels)
    if (filled := np.flatnonzero(table.diagonal() > noise)).size:
        row = filled[0]
        raise InputError(
            f"The diagonal must be zero, but {_cell(row, row, labels)} is {table[row, row]:g}. "
            + _CONVERT
        )
    table = _symmetric(table, labels, math.inf if symmetrize else noise, "The table", _AVERAGE)
    np.fill_diagonal(table, 0)
    np.maximum(table, 0, out=table)
    if not allow_missing:
        check_entries(table, labels)
    return table


def checked_weights(weights: Array, n: int, labels: Sequence[str] | None) -> Array:
    """Weights of pairs as a symmetric matrix, from any form of a table. NaN counts as 0."""
    if weights.shape not in ((n, n), (n * (n - 1) // 2,)):
        raise InputError(f"pair_weights must be {n} x {n}, or condensed; got {weights.shape}.")
    weights = (_from_condensed(weights) if weights.ndim == 1 else weights).astype(float, copy=False)
    if _is_clean(weights, allow_missing=False):
        return np.ascontiguousarray(weights)
    weights = np.where(np.isnan(weights) | np.eye(n, dtype=bool), 0, weights)
    if (faulty := (weights < 0) | np.isinf(weights)).any():
        row, column = np.argwhere(faulty)[0]
        raise InputError(
            f"pair_weights must be finite and not negative, but {_cell(row, column, labels)} is "
            f"{weights[row, column]:g}."
        )
    remedy = "Give each pair one weight."
    return _symmetric(weights, labels, _ROUNDING * weights.max(), "pair_weights", remedy)


def check_entries(table: Array, labels: Sequence[str] | None = None) -> None:
    """Refuse missing, infinite and negative distances, beyond rounding noise."""
    if not np.isfinite(table).all():
        row, column = np.argwhere(~np.isfinite(table))[0]
        raise InputError(
            f"The distance at {_cell(row, column, labels)} is "
            f"{'missing (NaN)' if np.isnan(table[row, column]) else 'infinite'}. Fill it in, pass "
            "the known distances as a sparse graph, or use MDS, which takes NaN for a missing pair."
        )
    if table.min() < -_ROUNDING * table.max():
        row, column = np.unravel_index(table.argmin(), table.shape)
        raise InputError(
            f"Negative values in data: the distance at {_cell(row, column, labels)} is "
            f"{table[row, column]:g}. " + _CONVERT
        )


def _from_condensed(pairs: Array) -> Array:
    from scipy.spatial.distance import squareform

    n = (1 + math.isqrt(1 + 8 * len(pairs))) // 2
    if n * (n - 1) // 2 != len(pairs):
        raise InputError(
            f"A condensed table has n(n-1)/2 entries, such as {n * (n - 1) // 2} or "
            f"{n * (n + 1) // 2}; got {len(pairs)}."
        )
    return squareform(pairs, checks=False)


def _is_clean(table: Array, allow_missing: bool) -> bool:
    if len(table) < 500:  # not worth loading a kernel
        return bool((table == table.T).all() and table.min() >= 0 and table.max() < np.inf)
    faults, gaps = np.sum(list(current_runner().map(_faults, spans(len(table), 256), table)), 0)
    return not faults and (allow_missing or not gaps)


def _faults(rows: slice, table: Array) -> tuple[int, int]:
    from lowdim.kernels.cpu.symmetry import count_faults

    return count_faults(table, rows.start, rows.stop)


def _symmetric(
    table: Array, labels: Sequence[str] | None, tolerance: float, name: str, remedy: str
) -> Array:
    above = np.triu(np.ones(table.shape, bool), 1)
    filled = np.nan_to_num(table) != 0
    for blank, other in (above, above.T), (above.T, above):
        if filled[other].any() and not filled[blank].any():
            return np.where(blank, table.T, table)
    table = np.where(np.isnan(table), table.T, table)
    gaps = np.nan_to_num(np.abs(table - table.T))
    if gaps.max() > tolerance:
        row, column = np.unravel_index(gaps.argmax(), gaps.shape)
        raise InputError(
            f"{name} is not symmetric: {_cell(row, column, labels)} is {table[row, column]:g} "
            f"but {_cell(column, row, labels)} is {table[column, row]:g}. {remedy}"
        )
    return table / 2 + table.T / 2


def _cell(row: int | np.intp, column: int | np.intp, labels: Sequence[str] | None) -> str:
    if labels is None:
        return f"row {row}, column {column}"
    return f"row {labels[int(row)]!r}, column {labels[int(column)]!r}"
