import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from truth import ROLL, grid, nearest, rng, table

from lowdim import InputError, config_context, graph


def chosen(points, k, **options):
    return graph.neighbors(points, k, **options).indices.reshape(-1, k)


@given(
    seed=st.integers(0, 10**6),
    n=st.integers(20, 1300),
    n_features=st.sampled_from([1, 2, 3, 7, 40]),
    k=st.integers(1, 19),
    levels=st.sampled_from([3, 50, 2**30]),
)
def test_the_search_is_exact_and_the_earlier_row_wins_a_tie(seed, n, n_features, k, levels):
    points = rng(seed).permutation(
        np.unique(rng(seed).integers(levels, size=(n, n_features)), axis=0)
    )
    k = min(k, len(points) - 1)
    assert_array_equal(chosen(points, k), np.sort(nearest(table(points), k)))


@pytest.mark.parametrize("n_threads", [1, 3])
@pytest.mark.parametrize("route", ["tree", "products", "table"])
def test_ties_fall_alike_on_every_route(route, n_threads):
    points = rng().permutation(grid(50, 45))
    given = {"tree": points, "products": np.pad(points, [(0, 0), (0, 30)]), "table": table(points)}
    with config_context(n_threads=n_threads):
        found = chosen(given[route], 5, metric="precomputed" if route == "table" else "euclidean")
    assert_array_equal(found, np.sort(nearest(table(points), 5)))


@pytest.mark.parametrize("apart", [1e4, 1e9, 1e30])
def test_float32_screening_misses_nothing_in_tight_far_clusters(apart):
    points = rng().normal(size=(600, 30))
    points[::2, 0] += apart
    assert_array_equal(chosen(points, 6), np.sort(nearest(table(points), 6)))


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cityblock"])
@pytest.mark.parametrize("n_features", [2, 30])
def test_a_radius_includes_its_boundary(n_features, metric):
    points = np.pad(grid(20, 20), [(0, 0), (0, n_features - 2)])
    distances = table(points, metric)
    found = graph.neighbors(points, radius=2, metric=metric).toarray()
    assert_allclose(found, np.where(distances <= 2, distances, 0))


def test_k_and_radius_give_the_k_nearest_within_the_radius():
    by_count = graph.neighbors(ROLL, 8).toarray()
    both = graph.neighbors(ROLL, 8, radius=1.1).toarray()
    assert_array_equal(both, np.where(by_count <= 1.1, by_count, 0))
    assert 0 < np.count_nonzero(both) < np.count_nonzero(by_count)


def test_copies_do_not_use_up_neighbours():
    doubled = graph.neighbors(np.r_[ROLL, ROLL[:50]], 7)
    assert (doubled[:600, :600] != graph.neighbors(ROLL, 7)).nnz == 0
    assert_array_equal(doubled[600:].toarray(), doubled[:50].toarray())
    assert_array_equal(doubled[600:].indices[doubled[600:].data == 0], np.arange(50))


def test_too_many_neighbours_are_refused():
    with pytest.raises(InputError, match="n_neighbors=10 needs more rows than the 10 given"):
        graph.neighbors(ROLL[:10], 10)
