"""Whether a stress is lower than that of the same dissimilarities in a random arrangement."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lowdim.arrays import Floats
from lowdim.errors import InputError, check_count
from lowdim.quality.dimensions import least_stress
from lowdim.quality.methods import Method
from lowdim.quality.spaces import sample_rows, whole_table
from lowdim.runners import current_runner

_LEVEL = 0.05
_FEWEST = 19
"""With fewer permutations, no p-value can reach `_LEVEL`."""


@dataclass(frozen=True)
class PermutationTest:
    """The stress of the data, set against that of shuffled tables."""

    stress: float
    """From the same short search as the shuffled tables get, so a full fit may end lower."""
    null: Floats
    """The stress of each shuffled table."""
    p_value: float
    passed: bool
    """Whether the p-value is at most 0.05: the data has more structure than chance."""
    sampled: bool


def permutation_test(
    estimator: Any, X: Any, *, n_permutations: int = 99, max_rows: int | None = 100
) -> PermutationTest:
    """Refit to the dissimilarities shuffled among the pairs, and compare the stresses.

    Parameters
    ----------
    estimator
        `lowdim.MDS`, `Sammon`, `INDSCAL` or `ClassicalMDS`. Each subject's table is shuffled by
        itself, and missing pairs stay missing.
    X
        What its ``fit`` takes.
    n_permutations : int, default 99
        At least 19. The least possible p-value is 1 / (n_permutations + 1).
    max_rows : int or None, default 100
        Test a sample of this many objects. More would only make a pass surer.
    """
    check_count("n_permutations", n_permutations)
    if n_permutations < _FEWEST:
        raise InputError(
            f"No test can pass with under {_FEWEST} permutations; got {n_permutations}."
        )
    method = Method.of(estimator, X)
    if method.uses_graph or not (method.takes_stack or "metric" in method.keywords):
        raise InputError(
            f"The test is for methods that scale a table of dissimilarities, such as MDS(); got "
            f"{type(estimator).__name__}."
        )
    with method.running():
        sample = method.take(sample_rows(method.n, max_rows))
        tables = sample.X if method.takes_stack else whole_table(sample.space)
        on_tables = sample.on_tables(tables)
        stresses = current_runner().map(
            _stress, range(n_permutations + 1), on_tables, stage="Permuting"
        )
        observed, *null = stresses
    # Stresses that differ only by the optimiser's tolerance are ties, which count against the data.
    p_value = (1 + sum(value <= observed + 1e-6 for value in null)) / (n_permutations + 1)
    return PermutationTest(
        float(observed),
        np.array(null),
        float(p_value),
        bool(p_value <= _LEVEL),
        sample.n < method.n,
    )


def _stress(number: int, method: Method) -> float:
    """Number 0 is the data as it is."""
    if number:
        method = replace(method, X=_shuffled(method.X, method.pair_weights, number))
    return least_stress(method, init="classical_mds", n_init=1, eps=1e-6, verbose=0)


def _shuffled(tables: Floats, weights: Floats | None, seed: int) -> Floats:
    random, shuffled = np.random.default_rng([seed, 1]), tables.copy()
    for table in shuffled.reshape(-1, *tables.shape[-2:]):
        counts = ~np.isnan(table) if weights is None else ~np.isnan(table) & (weights > 0)
        rows, columns = np.nonzero(np.triu(counts, 1))
        table[rows, columns] = table[columns, rows] = random.permutation(table[rows, columns])
    return shuffled
