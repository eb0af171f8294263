"""The arithmetic of a sparse factorisation A = L Uᵀ, a dense panel at a time.

L and U have the same `Panels`, and are one array if A is positive definite. The square on top of
each panel is stored inverted, so that all the heavy work is matrix products.
"""

from typing import Any, TypeAlias

import numpy as np

from lowdim.arrays import Array, Floats, Indices
from lowdim.kernels.cpu.compiling import kernel, step

Updates: TypeAlias = tuple[Indices, Indices]
Entries: TypeAlias = tuple[tuple[Array, Array, Floats], ...]
"""The compressed arrays of A's columns and, unless it is symmetric, of its rows."""

SMALLEST_PIVOT = 1e-14
"""For a matrix whose entries are near 1. A smaller pivot is rounding noise, and is raised to it."""


@kernel
def _panel(panels: Any, values: Floats, panel: int) -> Floats:
    shape = (
        panels.bottoms[panel] - panels.tops[panel],
        panels.columns[panel + 1] - panels.columns[panel],
    )
    return values[panels.offsets[panel] : panels.offsets[panel + 1]].reshape(shape)


@kernel
def _product(left: Floats, right: Floats, scratch: Floats) -> Floats:
    shape = left.shape[0], right.shape[1]
    return np.dot(left, right, scratch[: shape[0] * shape[1]].reshape(shape))


@kernel
def factor_panels(
    chosen: Indices, panels: Any, updates: Updates, entries: Entries, factors: tuple[Floats, ...]
) -> None:
    """Compute some panels of ``factors``, (L,) or (L, U), in turn."""
    local, largest = np.empty(len(panels.order), np.uint32), 0
    for panel in chosen:
        largest = max(largest, panels.offsets[panel + 1] - panels.offsets[panel])
    scratch = np.empty(largest)
    for panel in chosen:
        height = panels.bottoms[panel] - panels.tops[panel]
        update_band(panel, 0, height, panels, updates, entries, factors, local, scratch)
        finish_panel(panel, panels, factors, scratch)


@kernel
def update_band(
    panel: int,
    start: int,
    stop: int,
    panels: Any,
    updates: Updates,
    entries: Entries,
    factors: tuple[Floats, ...],
    local: Array,
    scratch: Floats,
) -> None:
    """Fill some rows of a panel with A's entries, less what the earlier panels account for."""
    rows = panels.rows[panels.tops[panel] : panels.bottoms[panel]]
    for place in range(len(rows)):
        local[rows[place]] = place
    lowest, highest = rows[start], rows[stop - 1]
    for side in range(len(factors)):
        block = _panel(panels, factors[side], panel)
        _copy_entries(block, panels, panels.columns[panel], lowest, highest, entries[side], local)
        for update in range(updates[0][panel], updates[0][panel + 1]):
            source, first, end = updates[1][update]
            reached = panels.rows[first : panels.bottoms[source]]
            low, high = np.searchsorted(reached, lowest), np.searchsorted(reached, highest + 1)
            if low < high:
                skipped = first - panels.tops[source]
                below = _panel(panels, factors[side], source)[skipped + low : skipped + high]
                across = _panel(panels, factors[-1 - side], source)[skipped : skipped + end - first]
                _subtract(block, _product(below, across.T, scratch), reached[low:], reached, local)


@kernel
def finish_panel(panel: int, panels: Any, factors: tuple[Floats, ...], scratch: Floats) -> None:
    """Invert the factors of an updated panel's square, and apply them to the rows below."""
    lower, upper = _panel(panels, factors[0], panel), _panel(panels, factors[-1], panel)
    width = lower.shape[1]
    square = lower[:width].copy()
    if len(factors) == 1:
        _invert_cholesky(square, lower)
    else:
        _invert_lu(square, lower, upper)
    for side in range(len(factors) if len(lower) > width else 0):
        below = _panel(panels, factors[side], panel)[width:]
        inverse = _panel(panels, factors[-1 - side], panel)[:width]
        _copy(below.ravel(), _product(below, inverse.T, scratch).ravel())


@step
def _copy(target: Floats, source: Floats) -> None:
    for place in range(len(source)):
        target[place] = source[place]


@step
def _copy_entries(
    block: Floats, panels: Any, first: int, lowest: int, highest: int, entries: Any, local: Array
) -> None:
    starts, indices, values = entries
    for column in range(block.shape[1]):
        vertex = panels.order[first + column]
        for entry in range(starts[vertex], starts[vertex + 1]):
            row = panels.places[indices[entry]]
            if lowest <= row <= highest:
                block[local[row], column] += values[entry]


@step
def _subtract(block: Floats, change: Floats, rows: Array, columns: Array, local: Array) -> None:
    height, width = change.shape
    first = np.uintp(local[columns[0]])
    consecutive = columns[width - 1] - columns[0] == width - 1
    for i in range(height):
        row = local[rows[i]]
        if consecutive:
            for j in range(width):
                block[row, first + np.uintp(j)] -= change[i, j]
        else:
            for j in range(width):
                block[row, np.uintp(first + np.uintp(columns[j] - columns[0]))] -= change[i, j]


@step
def _subtract_row(rows: Floats, target: int, factor: float, source: int, span: Any) -> None:
    changed, taken = rows[target, span], rows[source, span]
    for place in range(len(changed)):
        changed[place] -= factor * taken[place]


@step
def _set_identity(block: Floats) -> None:
    for row in range(block.shape[1]):
        for column in range(block.shape[1]):
            block[row, column] = row == column


@step
def _invert_cholesky(square: Floats, inverse: Floats) -> None:
    """The inverse of L, for square = L Lᵀ."""
    width = len(square)
    _set_identity(inverse)
    for k in range(width):
        pivot = max(abs(square[k, k]), SMALLEST_PIVOT)
        for row in range(k + 1, width):
            factor = square[k, row] / pivot
            _subtract_row(square, row, factor, k, slice(row, width))
            _subtract_row(inverse, row, factor, k, slice(0, k + 1))
        scale = 1 / np.sqrt(pivot)
        for column in range(k + 1):
            inverse[k, column] *= scale


@step
def _invert_lu(square: Floats, lower: Floats, upper: Floats) -> None:
    """The inverses of L and U, for square = L Uᵀ. Rows are exchanged within the square."""
    width = len(square)
    _set_identity(lower)
    _set_identity(upper)
    for k in range(width):
        best = k
        for row in range(k + 1, width):
            if abs(square[row, k]) > abs(square[best, k]):
                best = row
        for column in range(width if best != k else 0):
            square[k, column], square[best, column] = square[best, column], square[k, column]
            lower[k, column], lower[best, column] = lower[best, column], lower[k, column]
        pivot = square[k, k] if abs(square[k, k]) > SMALLEST_PIVOT else SMALLEST_PIVOT
        for column in range(k + 1):
            upper[k, column] /= pivot
        for row in range(k + 1, width):
            factor = square[row, k] / pivot
            _subtract_row(square, row, factor, k, slice(k + 1, width))
            _subtract_row(lower, row, factor, k, slice(0, width))
            _subtract_row(upper, row, square[k, row], k, slice(0, k + 1))


@kernel
def substitute(panels: Any, lower: Floats, upper: Floats, vectors: Floats) -> None:
    """Overwrite reordered ``vectors`` with (L Uᵀ)⁻¹ times them."""
    n_panels, count = len(panels.tops), vectors.shape[1]
    tallest = 0
    for panel in range(n_panels):
        tallest = max(tallest, panels.bottoms[panel] - panels.tops[panel])
    scratch, spare = np.empty(tallest * count), np.empty((tallest, count))
    for panel in range(n_panels):
        block = _panel(panels, lower, panel)
        own = vectors[panels.columns[panel] : panels.columns[panel + 1]]
        _copy(own.ravel(), _product(block[: len(own)], own, scratch).ravel())
        if len(block) > len(own):
            change, first = _product(block[len(own) :], own, scratch), panels.tops[panel] + len(own)
            for i in range(len(change)):
                row = np.uintp(panels.rows[first + i])
                for j in range(count):
                    vectors[row, j] -= change[i, j]
    for panel in range(n_panels - 1, -1, -1):
        block = _panel(panels, upper, panel)
        own = vectors[panels.columns[panel] : panels.columns[panel + 1]]
        height = len(block) - len(own)
        if height:
            for i in range(height):
                row = np.uintp(panels.rows[panels.tops[panel] + len(own) + i])
                for j in range(count):
                    spare[i, j] = vectors[row, j]
            change = _product(block[len(own) :].T, spare[:height], scratch)
            for i in range(len(own)):
                for j in range(count):
                    own[i, j] -= change[i, j]
        _copy(own.ravel(), _product(block[: len(own)].T, own, scratch).ravel())
