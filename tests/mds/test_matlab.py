import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import distance
from truth import ROLL, axis_errors, classical, inner_products, reference_csv, rng, table

from lowdim import InputError, matlab

X, Y = rng().normal(size=(30, 4)), rng(1).normal(size=(9, 4))
PAIRS = distance.pdist(X)


def test_every_metric_equals_octaves(reference, expected):
    points = reference_csv(reference, "pdist_input")
    for name, truth in expected["pdist"]["octave"].items():
        metric, _, power = name.partition("_p")
        ours = matlab.pdist(points, metric, float(power) if power else None)
        assert_allclose(ours, truth, atol=1e-12, err_msg=name)


def test_many_rows_come_in_matlabs_order():
    points = np.r_[ROLL, ROLL + 1]
    assert_allclose(matlab.pdist(points), distance.pdist(points))


def test_parameters_mean_what_they_do_in_matlab():
    scales, covariance = np.arange(1.0, 5), np.eye(4) + 0.3
    assert_allclose(matlab.pdist(X, "seuclidean", scales), distance.pdist(X / scales))
    theirs = distance.cdist(X, Y, "mahalanobis", VI=np.linalg.inv(covariance))
    assert_allclose(matlab.pdist2(X, Y, "mahalanobis", covariance), theirs)
    theirs = distance.cdist(X, Y, "seuclidean", V=X.var(0, ddof=1))
    assert_allclose(matlab.pdist2(X, Y, "seuclidean"), theirs)
    ours = matlab.pdist(X, lambda row, rows: abs(rows - row).sum(1))
    assert_allclose(ours, distance.pdist(X, "cityblock"))


def test_knnsearch_keeps_equal_rows_and_counts_from_zero():
    indices, distances = matlab.knnsearch(np.r_[X, X], Y, 4, "cityblock")
    all_pairs = distance.cdist(Y, np.r_[X, X], "cityblock")
    assert_array_equal(indices, np.argsort(all_pairs, kind="stable")[:, :4])
    assert_allclose(distances, np.sort(all_pairs)[:, :4])


def test_squareform_goes_both_ways():
    assert_array_equal(matlab.squareform(PAIRS[None]), table(X))
    assert_array_equal(matlab.squareform(np.tril(table(X))), PAIRS)
    with pytest.raises(InputError, match="diagonal"):
        matlab.squareform(np.eye(3))


def test_cmdscale_gives_every_positive_axis_and_all_eigenvalues():
    points, values = matlab.cmdscale(PAIRS)
    assert axis_errors(points, classical(table(X), 4)).max() < 1e-10
    assert_allclose(values, np.linalg.eigvalsh(inner_products(table(X)))[::-1], atol=1e-10)
    first, [value] = matlab.cmdscale(table(X), 1)
    assert_allclose(first, points[:, :1])
    assert value == pytest.approx(values[0])


def test_cmdscale_converts_similarities():
    similarities = np.corrcoef(X)
    points, _ = matlab.cmdscale(similarities)
    assert_allclose(table(points), np.sqrt(abs(1 - similarities)), atol=1e-6)


CRITERIA = {
    "stress": lambda w, d, fit: np.sqrt(w @ (d - fit) ** 2 / (w @ d**2)),
    "sstress": lambda w, d, fit: np.sqrt(w @ (d**2 - fit**2) ** 2 / (w @ d**4)),
    "metricstress": lambda w, d, _: np.sqrt(w @ (d - PAIRS) ** 2 / (w @ PAIRS**2)),
    "metricsstress": lambda w, d, _: np.sqrt(w @ (d**2 - PAIRS**2) ** 2 / (w @ PAIRS**4)),
    "sammon": lambda w, d, _: w @ ((d - PAIRS) ** 2 / PAIRS) / (w @ PAIRS),
}


@pytest.mark.parametrize("criterion", CRITERIA)
def test_mdscale_reports_and_minimises_each_criterion(criterion):
    weights, formula = rng().uniform(0.5, 2, len(PAIRS)), CRITERIA[criterion]
    points, stress, disparities = matlab.mdscale(PAIRS, 2, criterion=criterion, weights=weights)
    assert stress == pytest.approx(formula(weights, distance.pdist(points), disparities))
    assert (np.diff(disparities[np.argsort(PAIRS)]) >= 0).all()
    for nudge in 1e-3 * rng().normal(size=(10, 30, 2)):
        assert formula(weights, distance.pdist(points + nudge), disparities) > stress - 1e-5


def test_mdscale_is_nonmetric_by_default_and_takes_pages_of_starts():
    pages = np.dstack([rng().normal(size=(30, 2)), X[:, :2]])
    _, stress, disparities = matlab.mdscale(table(X[:, :2]) ** 3, start=pages)
    assert stress < 1e-8
    assert disparities.shape == (30, 30)


@pytest.mark.parametrize("name", ["euclidean", "seuclidean", "mahalanobis"])
def test_one_row_has_no_pairs(name):
    assert matlab.pdist(X[:1], name).shape == (0,)
