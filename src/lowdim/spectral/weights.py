"""The weights, summing to 1, that best rebuild each point from its neighbours."""

from dataclasses import dataclass

import numpy as np

from lowdim.arrays import Floats, Sparse
from lowdim.errors import check_choice, check_positive
from lowdim.graph.neighborhoods import directed
from lowdim.graph.search import Pairs
from lowdim.kernels.cpu.patches import lasso_weights, ridge_weights
from lowdim.runners import current_runner
from lowdim.spectral.patches import Geometry, Patches, batches

_LEAST_RIDGE = 1e-10
"""Of several equally good sets of weights, this picks the most even."""
_DEFAULT_ALPHA = 0.01


@dataclass(frozen=True)
class WeightRule:
    kind: str = "ridge"
    reg: float = 1e-3
    alpha: float | None = None

    def __post_init__(self) -> None:
        check_choice("weights", self.kind, ["ridge", "lasso"])
        check_positive("reg", self.reg, or_zero=True)
        if self.alpha is not None:
            check_positive("alpha", self.alpha, or_zero=True)

    def solve(self, grams: Floats) -> Floats:
        if self.kind == "ridge":
            return ridge_weights(grams, max(float(self.reg), _LEAST_RIDGE))
        if self.alpha is None:
            alphas = _DEFAULT_ALPHA * np.einsum("bii->b", grams) / grams.shape[1]
        else:
            alphas = np.full(len(grams), float(self.alpha))
        return lasso_weights(grams, _LEAST_RIDGE, alphas)

    def matrix(self, pairs: Pairs, geometry: Geometry, shape: tuple[int, int]) -> Sparse:
        """W, with a row of zeros for a point that has no neighbour."""
        weights, parts = np.empty(len(pairs.rows)), batches(pairs)
        solved = current_runner().map(_weights, parts, geometry, self, stage="Fitting patches")
        for values, patches in zip(solved, parts, strict=True):
            weights[patches.places] = values
        matrix = directed(pairs, weights, shape)
        matrix.eliminate_zeros()
        return matrix


def _weights(patches: Patches, geometry: Geometry, rule: WeightRule) -> Floats:
    return rule.solve(geometry.grams(patches))
