from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from truth import FLAT, PLANE, ROLL, rng

from lowdim import InputError, Isomap, graph, plot, quality


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_thumbnails_sit_on_their_own_points_without_overlap(ax):
    points = rng().random((400, 2))
    images = np.arange(400.0)[:, None] * np.ones(6 * 9)
    plot.thumbnails(points, images, image_shape=(6, 9), ax=ax).figure.draw_without_rendering()
    assert len(ax.artists) > 50
    for box in ax.artists:
        assert_array_equal(box.xy, points[round(399 * box.offsetbox.get_data()[0, 0])])
    extents = [box.get_window_extent() for box in ax.artists]
    assert not any(a.overlaps(b) for a, b in combinations(extents, 2))


def test_the_thumbnails_of_the_faces_turn_from_one_side_to_the_other(ax, reference):
    faces = np.load(reference / "isomap_faces_32x32.npz")
    points = Isomap().fit_transform(faces["images"].reshape(698, -1))
    plot.thumbnails(points, faces["images"], ax=ax)
    rows = [np.flatnonzero((points == box.xy).all(axis=1))[0] for box in ax.artists]
    assert abs(np.corrcoef(points[rows, 0], faces["pan"].ravel()[rows])[0, 1]) > 0.95


def test_basis_images_are_centred_on_zero(ax):
    components = rng().normal(size=(3, 12))
    plot.basis_images(components, (3, 4), ax=ax)
    assert_array_equal([image.get_array().ravel() for image in ax.images], components)
    assert all(sum(image.get_clim()) == 0 for image in ax.images)


def test_the_geodesic_is_set_against_the_straight_line(ax):
    edges = graph.neighbors(ROLL, 7)
    plot.neighbor_graph(FLAT, edges, ends=(3, 8), marked=[[0, 1]], ax=ax)
    everything, marked, straight, geodesic = (line.get_xydata() for line in ax.lines)
    assert len(everything) == 3 * (edges + edges.T).nnz // 2
    assert_array_equal(marked[:2], FLAT[:2])
    assert_array_equal(straight, FLAT[[3, 8]])
    assert_array_equal(geodesic, FLAT[graph.shortest_path(edges, 3, 8).rows])


def test_the_elbow_is_ringed(ax):
    curve = SimpleNamespace(values=[0.5, 0.1, 0.09], elbow=2)
    plot.dimension_curves({"_a $": curve, "PCA": [0.6, 0.4, 0.3]}, ax=ax)
    assert_array_equal(ax.lines[1].get_xydata(), [[2, 0.1]])
    assert legend_of(ax) == ["_a $", "PCA", "Elbow"]


def test_a_long_scree_keeps_its_negative_end(ax):
    spectrum = np.r_[np.arange(97, 0, -1), -1, -2, -30]
    plot.scree(spectrum, kept=2, ax=ax)
    assert [bar.get_height() for bar in ax.patches] == [*spectrum[:20], -1, -2, -30]
    assert ax.get_xticklabels()[-1].get_text() == "100"
    assert legend_of(ax) == ["On the map", "Left out", "Negative"]


def test_the_shepard_diagram_leaves_out_missing_pairs(ax):
    table = np.array([[0, 3, np.nan], [3, 0, 1], [np.nan, 1, 0]])
    plot.shepard(table, [2.5, 9, 1.5], 2 * table, ax=ax)
    assert_array_equal(ax.collections[0].get_offsets(), [[3, 2.5], [1, 1.5]])
    assert_array_equal(ax.lines[0].get_xydata(), [[1, 2], [3, 6]])


def test_the_worst_points_come_first(ax):
    plot.point_stress([1, 6, 3], ["a", r"$\b$", "c"], most=2, ax=ax).figure.draw_without_rendering()
    assert [bar.get_width() for bar in ax.patches] == [60, 30]
    assert [text.get_text() for text in ax.get_yticklabels()] == [r"$\b$", "c"]


def test_an_ellipse_holds_its_share_of_a_normal_distribution(ax):
    covariance = np.array([[4, -1.5], [-1.5, 1]])
    fits = quality.Stability(
        "objects", 1, np.array([[1.0, 2]]), None, covariance[None], False, None
    )
    plot.ellipses(fits.ellipses(0.9), ax=ax)
    draws = rng().multivariate_normal([1, 2], covariance, 20_000)
    inside = ax.patches[0].get_patch_transform().inverted().transform(draws)
    assert np.mean(np.hypot(*inside.T) < 1) == pytest.approx(0.9, abs=0.01)


def test_hulls_match_their_points_in_colour_even_on_a_line(ax):
    points = [[0, 0], [2, 0], [0, 2], [0.5, 0.5], [5, 5], [6, 6], [7, 7], [9, 0]]
    plot.hulls(points, [*"bbbbaaa", None], ax=ax)
    line, triangle = ax.patches
    assert set(map(tuple, triangle.get_xy())) == {(0, 0), (2, 0), (0, 2)}
    assert set(map(tuple, line.get_xy())) == {(5, 5), (7, 7)}
    assert to_hex(triangle.get_edgecolor()) == to_hex(ax.collections[1].get_facecolors()[0])


def test_arrows_keep_their_directions_and_ratios(ax):
    plot.biplot(PLANE, [[2, 0], [0, -1]], ["long", "short"], ax=ax)
    long, short = (np.array(text.xy) - PLANE.mean(axis=0) for text in ax.texts)
    assert_allclose(short, [0, -long[0] / 2], atol=1e-12)


def test_subjects_are_drawn_at_their_weights(ax):
    plot.subject_weights([np.diag([1, 2]), [[3, 4], [0, 1]]], ["a", "b"], ax=ax)
    assert_array_equal(ax.collections[0].get_offsets(), [[1, 2], [5, 1]])


@pytest.mark.parametrize(
    ("draw", "arguments", "message"),
    [
        (plot.thumbnails, (PLANE, np.zeros((100, 8))), "give image_shape"),
        (plot.basis_images, (np.zeros((2, 8)), (3, 3)), "do not make images"),
        (plot.neighbor_graph, (PLANE, np.eye(100)), "sparse matrix"),
        (plot.ellipses, (PLANE,), "Expected the result of"),
        (plot.shepard, ([1, 2, 3], [1, 2]), "each of the 3 pairs"),
        (plot.biplot, (PLANE, np.eye(2), ["one"]), "each of the 2 arrows"),
    ],
)
def test_bad_input_is_explained(ax, draw, arguments, message):
    with pytest.raises(InputError, match=message):
        draw(*arguments, ax=ax)


def test_thumbnails_are_framed_in_their_classes_colours(ax):
    plot.thumbnails([[0, 0], [1, 1]], np.ones((2, 3, 3)), color=["b", "a"], ax=ax)
    frames = [to_hex(box.patch.get_edgecolor()) for box in ax.artists]
    assert frames == [handle.get_color() for handle in ax.get_legend().legend_handles][::-1]


@pytest.mark.parametrize("scale", [0.002, 0.011, 0.02, 0.11, 3e4])
def test_the_ticks_of_a_small_map_do_not_touch(scale):
    ax = Figure((3.6, 3), layout="constrained").add_subplot()
    plot.embedding(scale * rng().uniform(-1, 1, (50, 2)) * [1, 0.3], ax=ax)
    ax.figure.draw_without_rendering()
    boxes = [label.get_window_extent().padded(2) for label in ax.get_xticklabels()]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
