"""SciPy's factorisations, for small matrices.

They are about as fast there as our own, whose kernels take longer to compile than all the others
of a fit together.
"""

from contextlib import suppress

import numpy as np
from scipy.linalg import lapack
from scipy.sparse.linalg import splu

from lowdim.arrays import Floats, Sparse
from lowdim.config import memory_budget
from lowdim.eigen.factors import Inverse
from lowdim.kernels.cpu.elimination import SMALLEST_PIVOT

_MOST_ROWS = 2500
_FULL = 0.6
"""If entries lie this share of the rows from the diagonal, the factors will be nearly full."""


def is_small(n: int) -> bool:
    """Whether even full factors would do."""
    return n <= _MOST_ROWS and 8 * n * n <= memory_budget(8 * n * n)


def small_inverse(matrix: Sparse, definite: bool) -> Inverse:
    """Fastest if the rows come in the order of a breadth-first search."""
    n = matrix.shape[0]
    reach = (matrix.indices - np.repeat(np.arange(n), np.diff(matrix.indptr))).max()
    if reach < _FULL * n:
        with suppress(RuntimeError):  # a pivot of exactly zero, which the dense factors survive
            threshold, options = 0 if definite else 0.01, {"SymmetricMode": True}
            factors = splu(matrix.tocsc(), "MMD_AT_PLUS_A", threshold, options=options)
            return Inverse(factors.solve, lambda vectors: factors.solve(vectors, "T"))
    return _dense_inverse(matrix.toarray())


def _dense_inverse(matrix: Floats) -> Inverse:
    factors, swaps, _ = lapack.dgetrf(matrix.T, overwrite_a=True)  # LAPACK goes by columns
    noise = np.flatnonzero(np.abs(factors.diagonal()) < SMALLEST_PIVOT)
    factors[noise, noise] = SMALLEST_PIVOT
    return Inverse(
        lambda vectors: lapack.dgetrs(factors, swaps, vectors, trans=1)[0],
        lambda vectors: lapack.dgetrs(factors, swaps, vectors)[0],
    )
