"""Matrix products, all in float64: whatever the environment says, TF32 never applies to that."""

import cupy
import numpy as np

from lowdim.arrays import Block, Floats
from lowdim.kernels.cuda.memory import block_entries, to_device, to_host


def inner_products(left: Block, right: Block) -> Block:
    return to_device(left, np.float64) @ to_device(right, np.float64).T


def squared_product(block: Block, vectors: Block) -> Floats:
    block, vectors = to_device(block), to_device(vectors, np.float64)
    product = cupy.zeros((block.shape[1], vectors.shape[1]), np.float64)
    for slab in _slabs(block):
        product += cupy.square(block[slab], dtype=np.float64).T @ vectors[slab]
    return to_host(product)


def distance_moments(block: Block, counts: Floats, row_points: Floats, points: Floats) -> Floats:
    block, weights = to_device(block), to_device(counts, np.float64)
    by_axis, others = to_device(row_points.T, np.float64), to_device(points, np.float64)
    moments = cupy.zeros((len(by_axis), 5, block.shape[1]), np.float64)
    for slab in _slabs(block):
        given = block[slab].astype(np.float64)
        squares = cupy.zeros(given.shape, np.float64)
        for axis in range(len(by_axis)):
            squares += cupy.square(others[slab, axis, None] - by_axis[axis])
            mapped = cupy.sqrt(squares)
            for term, values in enumerate((given, given * given, mapped, squares, given * mapped)):
                moments[axis, term] += weights[slab] @ values
    return to_host(moments)


def _slabs(block: Block) -> list[slice]:
    """Runs of points so short that eight float64 copies take no more room than one block."""
    size = max(block_entries(0, 8 * 8) // block.shape[1], 1)
    return [slice(first, first + size) for first in range(0, len(block), size)]
