"""Memory-mapped input gives the result of the same numbers in memory, and is never copied."""

import pickle
import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist, squareform

import lowdim
from lowdim import InputError, quality
from lowdim.cli import main
from lowdim.distances import inputs, views

FLAT = np.random.default_rng(0).random((10_000, 2)) * [3, 1.5]
WAVES = np.random.default_rng(1).normal(size=(2, 800)) / 2


def wide(flat, width=800):
    return np.cos(flat @ WAVES[:, :width] + np.arange(width))


@pytest.fixture
def mapped(tmp_path):
    def mapped(array, name="data.npy"):
        np.save(tmp_path / name, array)
        return np.load(tmp_path / name, mmap_mode="r")

    return mapped


@pytest.fixture
def small_bands(monkeypatch):
    monkeypatch.setattr(views, "_ENTRIES_PER_BAND", 500)


def peak_of(action):
    """Bytes, on one thread and with no blocks kept. The first run loads modules and kernels."""
    with lowdim.config_context(n_threads=1, memory="8MB"):
        action()
        tracemalloc.start()
        try:
            action()
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()


def assert_same(ours, theirs):
    np.testing.assert_allclose(ours, theirs, atol=1e-7 * np.abs(theirs).max())


POINT_MODELS = [
    lowdim.Isomap(),
    lowdim.Isomap(metric="cosine"),
    lowdim.Isomap(metric="seuclidean", radius=4.5),
    lowdim.Isomap(metric="cityblock"),
    lowdim.Isomap(metric="mahalanobis", n_neighbors=30),
    lowdim.LocallyLinearEmbedding(),
    lowdim.SpectralEmbedding(metric="correlation"),
    lowdim.LocalityPreservingProjection(),
    lowdim.NeighborhoodPreservingEmbedding(metric="cosine"),
    lowdim.ClassicalMDS(),
    lowdim.ClassicalMDS(metric="cityblock"),
    lowdim.MDS(init="classical_mds"),
]


@pytest.mark.usefixtures("small_bands")
@pytest.mark.parametrize("model", POINT_MODELS, ids=repr)
@pytest.mark.parametrize(("dtype", "order"), [("f8", "C"), ("f4", "F")])
def test_mapped_points_give_the_same_model(model, dtype, order, mapped, tmp_path):
    points = wide(FLAT[:300], 30) + np.random.default_rng(0).normal(0, 0.01, (300, 30))
    points = np.array(points[np.r_[:250, 3, 3, 250:300]], dtype, order=order)
    expected = model.fit_transform(points[:270]), model.transform(points[260:])
    file = mapped(points)
    assert_same(model.fit_transform(file[:270]), expected[0])
    lowdim.save(model, tmp_path / "model.lowdim")
    for fitted in model, lowdim.load(tmp_path / "model.lowdim"), pickle.loads(pickle.dumps(model)):
        assert_same(fitted.transform(file[260:]), expected[1])
    if hasattr(model, "inverse_transform"):
        assert_same(model.inverse_transform(model.embedding_[:5]), points[:5])


@pytest.mark.parametrize(
    "model",
    [
        lowdim.Isomap(n_neighbors=8, metric="cosine", n_landmarks=30),
        lowdim.LocallyLinearEmbedding(n_neighbors=8),
        lowdim.ClassicalMDS(),
    ],
    ids=repr,
)
def test_mapped_points_are_not_copied(model, mapped, tmp_path):
    file = mapped(wide(FLAT[np.r_[:10_000, 7]]).astype(np.float32))
    assert peak_of(lambda: lowdim.save(model.fit(file), tmp_path / "model")) < 0.75 * file.nbytes


def test_a_projection_does_not_copy_mapped_points(mapped):
    file = mapped(wide(FLAT, 400))
    model = lowdim.LocalityPreservingProjection(n_neighbors=5)
    assert peak_of(lambda: model.fit(file).transform(file)) < 0.75 * file.nbytes


def in_form(table, form):
    noise = np.random.default_rng(0).normal(0, 1e-9, table.shape)
    return {
        "square": lambda: table,
        "float32": lambda: table.astype(np.float32),
        "rounded": lambda: table + noise,
        "lower": lambda: np.tril(table),
        "upper": lambda: np.where(np.tri(len(table)), np.nan, table),
        "condensed": lambda: squareform(table),
    }[form]()


@pytest.mark.usefixtures("small_bands")
@pytest.mark.parametrize("form", ["square", "float32", "rounded", "lower", "upper", "condensed"])
@pytest.mark.parametrize(
    "method", [lowdim.Isomap, lowdim.LocallyLinearEmbedding, lowdim.ClassicalMDS, lowdim.MDS]
)
def test_mapped_tables_give_the_same_model(method, form, mapped, tmp_path):
    points = wide(FLAT[np.r_[:110, 4]], 10)
    table, new = in_form(cdist(points, points), form), cdist(wide(FLAT[105:115], 10), points)
    model = method(metric="precomputed")
    expected = model.fit_transform(table), model.transform(new)
    assert_same(model.fit_transform(mapped(table)), expected[0])
    lowdim.save(model, tmp_path / "model.lowdim")
    for fitted in model, lowdim.load(tmp_path / "model.lowdim"):
        assert_same(fitted.transform(mapped(new, "new.npy")), expected[1])


@pytest.mark.parametrize(
    ("command", "form"),
    [
        ("cmds", "square"),
        ("isomap", "float32"),
        ("eigenmaps", "rounded"),
        ("eigenmaps", "condensed"),
    ],
)
def test_commands_make_no_square_array_of_a_table(command, form, mapped, tmp_path):
    n, output = 4000, tmp_path / "map.npy"
    flat = np.random.default_rng(0).random((n, 2)) * [3, 1.5]
    file = mapped(in_form(squareform(pdist(flat)), form))
    line = [command, str(file.filename), "-o", str(output), "--memory", "8MB", "--threads", "1"]
    assert peak_of(lambda: main(line)) < (1 if command == "cmds" else 2) * n * n
    assert abs(np.corrcoef(np.load(output)[:, 0], flat[:, 0])[0, 1]) > 0.98


def test_commands_do_not_copy_points(mapped, tmp_path):
    file, model = mapped(wide(FLAT).astype(np.float32)), str(tmp_path / "model.lowdim")
    line = ["eigenmaps", str(file.filename), "-o", str(tmp_path / "map.csv"), "--threads", "1"]
    assert peak_of(lambda: main([*line, "-k", "8", "--save-model", model])) < 0.75 * file.nbytes
    assert lowdim.load(model).embedding_.shape == (10_000, 2)


@pytest.mark.usefixtures("small_bands")
def test_a_fault_in_a_late_band_is_named_by_its_row_in_the_file(mapped, monkeypatch):
    monkeypatch.setattr(inputs, "_MOST_IN_BATCH", 64)
    points = wide(FLAT[:300], 30)
    model = lowdim.Isomap(metric="cosine").fit(points)
    for value, message in (np.nan, "Row 271, column 0"), (0, "Row 271 .* all zero"):
        points[271] = value
        for action in lowdim.Isomap(metric="cosine").fit, model.transform:
            with pytest.raises(InputError, match=message):
                action(mapped(points, f"{value}.npy"))
    table = squareform(pdist(FLAT[:300]))
    table[200, 271] += 1
    with pytest.raises(InputError, match="row 200, column 271"):
        lowdim.Isomap(metric="precomputed").fit(mapped(table))


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
@pytest.mark.parametrize(
    "method",
    [lowdim.Isomap, lowdim.LocallyLinearEmbedding, lowdim.SpectralEmbedding, lowdim.ClassicalMDS],
)
def test_batches_do_not_change_where_rows_are_placed(method, metric, monkeypatch):
    old, new = wide(FLAT[:300], 10), wide(FLAT[250:500], 10)
    if metric == "precomputed":
        old, new = cdist(old, old), cdist(new, old)
    model = method(metric=metric).fit(old)
    whole = model.transform(new), quality.off_manifold(model, new, X=old)
    monkeypatch.setattr(inputs, "_MOST_IN_BATCH", 37)
    np.testing.assert_allclose(model.transform(new), whole[0], atol=1e-11)
    np.testing.assert_allclose(quality.off_manifold(model, new, X=old), whole[1])


def test_transform_needs_little_more_memory_than_its_result(mapped, tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "_MOST_IN_BATCH", 1000)
    model = lowdim.LocallyLinearEmbedding().fit(wide(FLAT[:200], 80))
    lowdim.save(model, tmp_path / "model.lowdim")
    file = mapped(wide(np.random.default_rng(2).random((52_000, 2)) * [3, 1.5], 80).astype("f4"))
    assert peak_of(lambda: model.transform(file)) < file.nbytes / 3
    line = ["transform", str(tmp_path / "model.lowdim"), str(file.filename), "--threads", "1"]
    assert peak_of(lambda: main([*line, "-o", str(tmp_path / "new.npy")])) < file.nbytes / 2
    np.testing.assert_allclose(np.load(tmp_path / "new.npy")[-50:], model.transform(file[-50:]))
