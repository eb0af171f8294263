"""The cost of a whole map, as a sparse matrix summed from its patches or its edges."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from lowdim.arrays import Floats, Sparse
from lowdim.graph.search import Pairs
from lowdim.runners import current_runner
from lowdim.spectral.local import thickness
from lowdim.spectral.patches import Geometry, Patches, batches

_LOOSE = 0.05
"""A point is loose if moving it alone costs less than this share of what it does for most."""


class Cost(NamedTuple):
    """A good axis y has a small yᵀMy, given that Σ masses·y² = 1. Constants cost nothing."""

    matrix: Sparse
    masses: Floats
    root: bool = False
    """Whether M is matrixᵀ matrix, and not the matrix itself."""


def reconstruction_cost(weights: Sparse, counts: Floats) -> Cost:
    """Σ (yᵢ - Σ wᵢⱼ yⱼ)², over the rows that have weights."""
    has_weights = np.diff(weights.indptr) > 0
    errors = sparse.diags_array(has_weights.astype(np.float64), format="csr") - weights
    errors.data *= np.repeat(np.sqrt(counts), np.diff(errors.indptr))
    return Cost(errors, counts, root=True)


def laplacian_cost(affinity: Sparse) -> Cost:
    """½ Σ aᵢⱼ (yᵢ - yⱼ)², with the degrees as masses."""
    degrees = affinity.sum(axis=1)
    return Cost(sparse.diags_array(degrees, format="csr") - affinity, degrees)


def patch_cost(
    pairs: Pairs, geometry: Geometry, counts: Floats, local: Callable[..., Floats], *options: Any
) -> Cost:
    """The sum of ``local(grams, *options)`` over all patches."""
    n, parts = len(counts), batches(pairs)
    if not parts:
        return Cost(sparse.csr_array((n, n)), counts)
    blocks = current_runner().map(
        _blocks, parts, geometry, counts, local, options, stage="Fitting patches"
    )
    points, columns, values, sizes = map(np.concatenate, zip(*blocks, strict=True))
    # Stack the blocks' rows, then add up those that belong to the same point.
    stacked = sparse.csr_array((values, columns, np.append(0, np.cumsum(sizes))), (len(points), n))
    owners = sparse.csc_array(
        (np.ones(len(points)), points, np.arange(len(points) + 1)), (n, len(points))
    )
    return Cost(owners.tocsr() @ stacked, counts)


def _blocks(
    patches: Patches,
    geometry: Geometry,
    counts: Floats,
    local: Callable[..., Floats],
    options: tuple[Any, ...],
) -> tuple[Any, ...]:
    blocks = local(geometry.grams(patches), *options) * counts[patches.rows, None, None]
    points = np.column_stack([patches.rows, patches.columns]).astype(np.int32)
    size = points.shape[1]
    return (
        points.ravel(),
        points.repeat(size, 0).ravel(),
        blocks.ravel(),
        np.full(points.size, size),
    )


def typical_thickness(pairs: Pairs, geometry: Geometry, n_components: int) -> float:
    found = list(current_runner().map(_thickness, batches(pairs), geometry, n_components))
    return float(np.median(np.concatenate(found))) if found else 0.0


def _thickness(patches: Patches, geometry: Geometry, n_components: int) -> Floats:
    return thickness(geometry.grams(patches), n_components)


def anchored(cost: Cost, weights: Sparse) -> Cost:
    """Tie loose points to their neighbours by standard LLE's weights.

    A point that is in no patch, or so far out that it defines its patch's tangent, can move
    freely. The cheapest axis would then be that one point against all the others.
    """
    stiffness = cost.matrix.diagonal() / cost.masses
    loose = np.flatnonzero(stiffness <= max(_LOOSE * np.median(stiffness), 1e-9))
    if not loose.size:
        return cost
    errors = reconstruction_cost(weights, cost.masses).matrix[loose]
    return cost._replace(matrix=(cost.matrix + errors.T @ errors).tocsr())
