import numpy as np
import pytest
from scipy.spatial.distance import squareform
from sklearn.decomposition import PCA
from sklearn.manifold import Isomap as SklearnIsomap
from truth import ROLL, classical, geodesics, grid, rng, table

from lowdim import MDS, ClassicalMDS, InputError, Isomap, SpectralEmbedding, datasets, quality


def test_the_faces_have_three_dimensions_and_isomap_lies_below_pca(faces):
    curve = quality.dimension_curve(Isomap(), faces)
    assert curve.elbow == 3
    assert (curve.values < quality.dimension_curve(ClassicalMDS(), faces).values).all()


def test_the_handwritten_twos_have_no_clear_elbow(twos):
    assert quality.dimension_curve(Isomap(), twos).elbow is None


@pytest.mark.parametrize(("n", "seed"), [(600, 0), (1000, 1), (2500, 2)])
def test_the_roll_has_two_dimensions(n, seed):
    curve = quality.dimension_curve(Isomap(), datasets.swiss_roll(n, random_state=seed).points, 4)
    assert (curve.elbow, curve.sampled) == (2, n > 2000)


@pytest.mark.parametrize(
    "estimator",
    [
        Isomap(n_neighbors=8),
        Isomap(n_neighbors=8).fit(ROLL[:300]),
        Isomap(n_neighbors=8).fit(ROLL[300:]),
        SklearnIsomap(n_neighbors=8),
        SpectralEmbedding(n_neighbors=9),
    ],
)
def test_a_graph_method_gives_the_residual_variance_of_its_geodesics(estimator):
    along = geodesics(table(ROLL[:300]), 8)
    mapped = classical(along, 3)
    truth = [
        np.corrcoef(squareform(along, checks=False), squareform(table(mapped[:, :p])))[0, 1]
        for p in (1, 2, 3)
    ]
    curve = quality.dimension_curve(estimator, ROLL[:300], 3)
    assert curve.values == pytest.approx(1 - np.square(truth))


def test_the_curve_is_the_fits_with_duplicates_and_conformal_edges():
    points, model = np.r_[ROLL[:300], ROLL[:40]], Isomap(n_components=3, conformal=True)
    curve = quality.dimension_curve(model.fit(points), points, 3)
    assert curve.values == pytest.approx(model.residual_variance_)


def test_pca_and_classical_scaling_share_a_curve():
    curves = [quality.dimension_curve(method, ROLL, 5) for method in (PCA(), ClassicalMDS())]
    assert curves[0].values == pytest.approx(curves[1].values, abs=1e-9)
    assert curves[0].elbow == 3


def test_ekmans_colours_lie_on_a_plane_and_random_tables_nowhere(ekman):
    model = MDS(metric="precomputed", metric_mds=False, n_init=4)
    curve = quality.dimension_curve(model, ekman, 4)
    assert (curve.measure, curve.elbow) == ("stress", 2)
    for seed in range(3):
        assert quality.dimension_curve(model, rng(seed).random(190), 6).elbow is None


@pytest.mark.parametrize("dimension", [1, 2, 4])
def test_intrinsic_dimension_is_that_of_a_torus(dimension):
    angles = rng(dimension).uniform(0, 2 * np.pi, (4000, dimension))
    points = np.c_[np.cos(angles), np.sin(angles)]
    estimate = quality.intrinsic_dimension(np.r_[points, points[:500]], max_rows=2000)
    assert estimate.sampled
    assert [estimate.likelihood, estimate.two_neighbors] == pytest.approx([dimension] * 2, rel=0.1)


def test_equally_far_neighbours_give_no_estimate():
    assert np.isnan(quality.intrinsic_dimension(grid(9, 9)).two_neighbors)
    assert np.isnan(quality.intrinsic_dimension(np.ones((9, 2))).likelihood)


@pytest.mark.parametrize("estimator", [Isomap, "isomap", None])
def test_only_an_estimator_will_do(estimator):
    with pytest.raises(InputError, match="Expected an estimator"):
        quality.dimension_curve(estimator, ROLL)


def noisy_cube(n, dimension, noise):
    axes = np.linalg.qr(rng().normal(size=(20, dimension)))[0]
    return rng(1).uniform(size=(n, dimension)) @ axes.T + noise * rng(2).normal(size=(n, 20))


@pytest.mark.parametrize("dimension", [1, 2, 3])
@pytest.mark.parametrize(
    ("model", "n", "noise"), [(ClassicalMDS(), 400, 0.06), (MDS(n_init=2), 30, 0.025)]
)
def test_noise_does_not_move_the_elbow(model, n, noise, dimension):
    assert quality.dimension_curve(model, noisy_cube(n, dimension, noise), 6).elbow == dimension


@pytest.mark.parametrize(("model", "n"), [(ClassicalMDS(), 400), (MDS(n_init=2), 40)])
@pytest.mark.parametrize("power", [0.5, 0.75])
def test_a_spectrum_that_falls_smoothly_has_no_elbow(model, n, power):
    points = rng().normal(size=(n, 50)) / np.arange(1, 51) ** power
    assert quality.dimension_curve(model, points).elbow is None


def test_five_points_do_not_show_four_dimensions():
    assert quality.dimension_curve(ClassicalMDS(), rng().normal(size=(5, 100))).elbow is None
