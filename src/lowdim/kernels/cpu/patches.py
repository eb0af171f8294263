"""The small dense problems of a patch: one point and its k neighbours."""

import numpy as np

from lowdim.arrays import Array, Floats, Indices
from lowdim.kernels.cpu.compiling import kernel, step


@kernel
def offset_products(centers: Floats, rows: Indices, points: Floats, columns: Indices) -> Floats:
    """For each patch, the inner products of its neighbours' offsets. A missing value gives 0."""
    n_patches, k = columns.shape
    grams, offsets = np.empty((n_patches, k, k)), np.empty((k, points.shape[1]))
    for patch in range(n_patches):
        for j in range(k):
            center, point = centers[rows[patch]], points[columns[patch, j]]
            for feature in range(len(point)):
                gap = point[feature] - center[feature]
                offsets[j, feature] = 0.0 if np.isnan(gap) else gap
        np.dot(offsets, offsets.T, grams[patch])
    return grams


@kernel
def sparse_offset_products(
    values: Floats, features: Array, starts: Array, n_features: int, k: int
) -> Floats:
    """The same, given the offsets themselves as CSR arrays, k rows for each patch."""
    grams, spread = np.empty(((len(starts) - 1) // k, k, k)), np.zeros(n_features)
    for row in range(len(starts) - 1):
        patch, j = divmod(row, k)
        for entry in range(starts[row], starts[row + 1]):
            spread[features[entry]] = values[entry]
        for i in range(j + 1):
            total = 0.0
            for entry in range(starts[patch * k + i], starts[patch * k + i + 1]):
                total += values[entry] * spread[features[entry]]
            grams[patch, i, j] = grams[patch, j, i] = total
        for entry in range(starts[row], starts[row + 1]):
            spread[features[entry]] = 0
    return grams


@kernel
def ridge_weights(grams: Floats, reg: float) -> Floats:
    """The w that minimise wᵀGw + reg·trace(G)·wᵀw and sum to 1."""
    n_patches, k, _ = grams.shape
    weights, square = np.ones((n_patches, k)), np.empty((k, k))
    for patch in range(n_patches):
        _regularize(grams[patch], reg, square)
        _factor(square, k)
        _solve(square, weights[patch], k)
        total = weights[patch].sum()
        for j in range(k):
            weights[patch, j] /= total
    return weights


@kernel
def lasso_weights(grams: Floats, reg: float, alphas: Floats) -> Floats:
    """As `ridge_weights` with α‖w‖₁ added, by an active-set method, which ends exactly."""
    n_patches, k, _ = grams.shape
    weights, gram, square = np.zeros((n_patches, k)), np.empty((k, k)), np.empty((k, k))
    signs, active, flat, pull = np.empty(k), np.empty(k, np.intp), np.empty(k), np.empty(k)
    for patch in range(n_patches):
        w = weights[patch]
        # Past 2 no weight is negative, and the penalty is constant.
        penalty = min(alphas[patch] / _regularize(grams[patch], reg, gram) / 2, 2 + reg)
        w[0], signs[0], active[0], size = 1.0, 1.0, 0, 1
        for _ in range(20 * k):
            # With the signs fixed the optimum is level·flat - pull, for one level.
            for i in range(size):
                flat[i], pull[i] = 1.0, penalty * (signs[active[i]] - 1)
                for j in range(size):
                    square[i, j] = gram[active[i], active[j]]
            _factor(square, size)
            _solve(square, flat, size)
            _solve(square, pull, size)
            level = (1 + pull[:size].sum()) / flat[:size].sum()

            share, leaving = 1.0, -1
            for i in range(size):
                flat[i], now = level * flat[i] - pull[i], w[active[i]]
                if flat[i] * signs[active[i]] < 0 and now / (now - flat[i]) < share:
                    share, leaving = now / (now - flat[i]), i
            for i in range(size):
                w[active[i]] += share * (flat[i] - w[active[i]])
            if leaving >= 0:
                size -= 1
                w[active[leaving]], active[leaving] = 0.0, active[size]
                continue

            joining, steepest = -1, penalty + 1e-13
            for j in range(k):
                slope = -level - penalty
                for i in range(size):
                    slope += gram[j, active[i]] * w[active[i]]
                if w[j] == 0 and abs(slope) > steepest:
                    joining, steepest, signs[j] = j, abs(slope), -np.sign(slope)
            if joining < 0 or size == k:
                break
            active[size] = joining
            size += 1
        total = w.sum()
        for j in range(k):
            w[j] /= total
    return weights


@step
def _regularize(gram: Floats, reg: float, square: Floats) -> float:
    """Fill ``square`` with G / trace(G) + reg·I, and return the trace."""
    trace = 0.0
    for i in range(len(gram)):
        trace += gram[i, i]
    trace = trace if trace > 0 else 1.0
    for i in range(len(gram)):
        for j in range(len(gram)):
            square[i, j] = gram[i, j] / trace
        square[i, i] += reg
    return trace


@step
def _factor(square: Floats, size: int) -> None:
    """Cholesky's factor in the lower triangle, with its diagonal inverted."""
    last = size - 1
    for j in range(size):
        for i in range(j, size, 4):
            # Four rows at once, or each sum would wait for its last term. The last row may repeat.
            rows = i, min(i + 1, last), min(i + 2, last), min(i + 3, last)
            first, second = square[rows[0]], square[rows[1]]
            third, fourth = square[rows[2]], square[rows[3]]
            a, b, c, d, own = first[j], second[j], third[j], fourth[j], square[j]
            for m in range(np.uintp(j)):
                a, b = a - first[m] * own[m], b - second[m] * own[m]
                c, d = c - third[m] * own[m], d - fourth[m] * own[m]
            first[j], second[j], third[j], fourth[j] = a, b, c, d
        scale = square[j, j] = 1 / np.sqrt(max(square[j, j], 1e-16))
        for i in range(j + 1, size):
            square[i, j] *= scale


@step
def _solve(factor: Floats, vector: Floats, size: int) -> None:
    for i in range(size):
        total = vector[i]
        for j in range(i):
            total -= factor[i, j] * vector[j]
        vector[i] = total * factor[i, i]
    for i in range(size - 1, -1, -1):
        vector[i] *= factor[i, i]
        for j in range(i):
            vector[j] -= factor[i, j] * vector[i]
