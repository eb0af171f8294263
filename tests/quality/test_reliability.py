import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import squareform
from truth import FLAT, PLANE, ROLL, TABLE, rng, table

import lowdim
from lowdim import (
    INDSCAL,
    MDS,
    ClassicalMDS,
    InputError,
    Isomap,
    LocalityPreservingProjection,
    LocallyLinearEmbedding,
    Sammon,
    SpectralEmbedding,
    config_context,
    datasets,
    graph,
    quality,
)

ON_TABLES = [
    MDS(metric="precomputed", metric_mds=False),
    Sammon(metric="precomputed"),
    ClassicalMDS(metric="precomputed"),
]


def judgements(n_subjects, seed):
    """Each subject's noisy table of the same twelve objects."""
    return [table(PLANE[:12] + noise) for noise in rng(seed).normal(0, 0.2, (n_subjects, 12, 2))]


@pytest.mark.parametrize("estimator", ON_TABLES)
def test_ekmans_colours_pass_the_permutation_test_and_random_tables_fail(estimator, ekman):
    assert quality.permutation_test(estimator, ekman, n_permutations=19).passed
    assert not quality.permutation_test(estimator, rng().random(91), n_permutations=19).passed


def test_p_values_of_random_tables_are_uniform():
    tests = [
        quality.permutation_test(ON_TABLES[2], rng(seed).random(45), n_permutations=19)
        for seed in range(20)
    ]
    assert stats.kstest([test.p_value for test in tests], "uniform").pvalue > 0.01


def test_points_and_stacks_can_be_permuted():
    test = quality.permutation_test(MDS(), PLANE, n_permutations=19, max_rows=15)
    assert (test.passed, test.sampled, len(test.null)) == (True, True, 19)
    assert quality.permutation_test(INDSCAL(), judgements(3, 0), n_permutations=19).passed


def test_p_values_of_unrelated_columns_are_uniform():
    tests = [
        quality.permutation_test(ClassicalMDS(), rng(seed).normal(size=(15, 8)), n_permutations=19)
        for seed in range(20)
    ]
    assert stats.kstest([test.p_value for test in tests], "uniform").pvalue > 0.01


def test_sparse_counts_along_a_gradient_pass():
    places = np.linspace(0, 1, 20)
    counts = np.maximum(3 - np.abs(places[:, None] - places[::3]) * 12, 0).round()
    test = quality.permutation_test(MDS(metric="braycurtis"), counts, n_permutations=19)
    assert (test.passed, test.shuffled) == (True, "columns")


def test_the_jackknifes_score_does_not_grow_with_the_number_of_groups():
    points = rng().normal(size=(200, 6)) * [3, 2, 1.5, 1, 1, 1]
    few, many = (
        1 - quality.stability(ClassicalMDS(), points, n_resamples=count).score for count in (10, 80)
    )
    assert 0.5 < many / few < 2


@pytest.mark.parametrize("over", ["objects", "subjects"])
def test_refits_keep_the_subjects_weights(over):
    stack = np.r_[judgements(6, 0), [squareform(rng(seed).random(66)) for seed in range(3)]]
    weights, how = [1] * 6 + [1e-6] * 3, {"over": over, "n_resamples": 6}
    model = INDSCAL(n_init=1).fit(stack, subject_weights=weights)
    weighted = quality.stability(model, stack, subject_weights=weights, **how)
    assert 1 - weighted.score < 0.5 * (1 - quality.stability(model, stack, **how).score)


def test_a_fitted_models_pair_weights_are_kept():
    spoiled, weights = TABLE[:12, :12].copy(), np.ones((12, 12))
    spoiled[[0, 1], [1, 0]], weights[[0, 1], [1, 0]] = 99, 0
    model = MDS(metric="precomputed", n_init=8).fit(spoiled, pair_weights=weights)
    assert quality.dimension_curve(model, spoiled, 2).values[1] < 1e-6


@pytest.mark.parametrize("over", ["objects", "restarts"])
def test_structure_is_more_stable_than_noise(over):
    model = MDS(metric="precomputed", n_init=4)
    exact = quality.stability(model, TABLE[:15, :15], over=over, n_resamples=8)
    noise = quality.stability(model, rng().random(105), over=over, n_resamples=8)
    assert exact.score > 0.9 > noise.score
    with config_context(n_threads=1):
        again = quality.stability(model, rng().random(105), over=over, n_resamples=8)
    assert (again.covariances == noise.covariances).all()


def test_bootstrap_ellipses_cover_the_true_points_about_as_often_as_they_claim():
    inside = []
    for seed in range(10):
        result = quality.stability(ON_TABLES[2], judgements(30, seed), n_resamples=30)
        ellipses = result.ellipses(0.8)
        gaps = quality.procrustes(result.embedding, PLANE[:12]).aligned - ellipses.centers
        turned = (gaps @ [1, 1j]) * np.exp(-1j * np.radians(ellipses.angles))
        inside += [np.hypot(turned.real / ellipses.widths, turned.imag / ellipses.heights) < 0.5]
    assert result.over == "subjects"
    assert 0.65 < np.mean(inside) < 0.9


def test_redundant_variables_give_a_stabler_map_than_unrelated_ones():
    redundant, unrelated = PLANE @ rng().normal(size=(2, 30)), rng().normal(size=(100, 30))
    assert quality.stability(ClassicalMDS(), redundant, over="variables").score > 0.95
    assert quality.stability(ClassicalMDS(), unrelated, over="variables").score < 0.6


@pytest.mark.parametrize(
    ("model", "data"),
    [
        (Isomap(), ROLL),
        (Isomap(metric="precomputed"), graph.neighbors(ROLL, 10)),
        (SpectralEmbedding(), PLANE),
        (LocalityPreservingProjection(), PLANE),
        (INDSCAL(n_init=1), judgements(4, 0)),
    ],
)
def test_ellipses_are_centred_on_a_fitted_map(model, data):
    result = quality.stability(model.fit(data), data, n_resamples=4)
    assert (result.ellipses().centers == model.embedding_).all()
    assert (result.spread > 0).all()


def test_a_sample_is_laid_onto_the_fitted_map():
    model = Isomap().fit(ROLL)
    result = quality.stability(model, ROLL, n_resamples=3, max_rows=300)
    assert result.sampled
    assert np.abs(result.embedding - model.embedding_[result.rows]).mean() < 0.5


def test_variables_are_fitted_by_least_squares():
    noisy = PLANE[:, 0] + rng(1).normal(0, 9, 100)
    noisy[:10] = np.nan
    frame = pd.DataFrame({"exact": PLANE @ [3, -4], "noisy": noisy, "constant": 1})
    fits = quality.fit_variables(PLANE, frame)
    assert fits.names == list(frame)
    assert fits.directions[[0, 2]] == pytest.approx(np.array([[0.6, -0.8], [0, 0]]))
    line, fit = (
        stats.linregress(PLANE[10:, 0], noisy[10:]),
        quality.fit_variables(PLANE[:, 0], noisy),
    )
    assert [*fit.r_squared, *fit.p_values] == pytest.approx([line.rvalue**2, line.pvalue])


def test_a_noise_image_is_off_the_faces_manifold_and_unseen_faces_are_on_it(faces):
    model = Isomap().fit(faces[:600])
    assert (quality.off_manifold(model, rng().integers(0, 256, (5, 1024))) > 1).all()
    assert (quality.off_manifold(model, faces[600:]) < 1).all()


@pytest.mark.parametrize("method", [Isomap, LocalityPreservingProjection, ClassicalMDS])
def test_points_between_the_folds_are_off_the_roll(method):
    model = method().fit(datasets.swiss_roll(3000).points if method is not Isomap else ROLL)
    unseen = datasets.swiss_roll(500, random_state=1).points
    unseen = unseen if method is not Isomap else (ROLL + rng().normal(0, 0.2, ROLL.shape))
    scores = quality.off_manifold(model, np.r_[unseen, [[0, 5, 0]]])
    assert (scores[:-1] > 1).mean() < 0.02
    assert scores[-1] > 1
    assert quality.off_manifold(model, unseen[:1])[0] == pytest.approx(scores[0])


@pytest.mark.parametrize("method", [Isomap, ClassicalMDS, LocallyLinearEmbedding])
def test_a_table_gives_the_scores_of_its_points(method):
    points = np.r_[ROLL[:300], ROLL[:3], ROLL[:1], ROLL[300:310] + 1]
    known, new = table(points)[:303, :303], table(points)[303:, :303]
    truth = quality.off_manifold(method().fit(points[:303]), points[303:])
    model = method(metric="precomputed").fit(known)
    scores = quality.off_manifold(model, new, X=known if method is LocallyLinearEmbedding else None)
    assert scores == pytest.approx(truth)
    assert scores[0] == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: quality.stability(Isomap(), ROLL, over="restarts"), "no random start"),
        (lambda: quality.stability(ON_TABLES[0], TABLE, over="variables"), "needs points"),
        (lambda: quality.stability(MDS(), PLANE, over="subjects"), "needs a stack"),
        (lambda: quality.stability(ClassicalMDS(1), PLANE).ellipses(), "axes must be two"),
        (lambda: quality.permutation_test(Isomap(), ROLL), "such as MDS"),
        (lambda: quality.permutation_test(MDS(), PLANE, n_permutations=5), "under 19"),
        (lambda: quality.fit_variables(PLANE, {"name": ["a"] * 100}), "'name' is not numeric"),
        (lambda: quality.fit_variables(PLANE, FLAT), "100 rows"),
        (lambda: quality.off_manifold(INDSCAL(n_init=1).fit([TABLE]), TABLE), "has transform"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_the_catholic_and_the_protestant_provinces_are_two_clusters(reference):
    provinces = lowdim.read(reference / "swiss.csv")
    clusters = quality.map_clusters(MDS().fit_transform(provinces.values))
    assert clusters.n_clusters == 2
    assert np.mean((clusters.labels == 1) == (provinces.column("Catholic") > 50)) > 0.95
