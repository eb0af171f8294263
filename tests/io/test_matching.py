"""New data is matched by name, and treated as the training data was."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.spatial.distance import cdist

import lowdim
from lowdim import InputError
from lowdim.io import read, read_like

X = np.random.default_rng(0).normal(size=(12, 3)).round(3)
FRAME = pd.DataFrame(X, index=list("abcdefghijkl"), columns=["x", "y", "z"])
TRAIN, NEW = FRAME[:10], FRAME[10:]


@pytest.mark.parametrize("rows", [1, 2])
def test_columns_are_matched_by_name_and_scaled_alike(saved, rows):
    training = read(saved(TRAIN.to_csv()), standardize=True, drop=["y"])
    data = read_like(saved(NEW[["z", "y", "x"]][:rows].to_csv()), training.preparation)
    assert_allclose(data.values, ((NEW - TRAIN.mean()) / TRAIN.std())[["x", "z"]][:rows])
    assert (data.labels, list(data.annotations)) == (["k", "l"][:rows], ["y"])


def test_what_does_not_match_is_named(saved):
    preparation = read(saved(TRAIN.to_csv())).preparation
    with pytest.raises(InputError, match="needs the columns 'y'"):
        read_like(saved(NEW[["x", "z"]].to_csv()), preparation)
    with pytest.raises(InputError, match="3 features, but here are 2"):
        read_like(saved("1.5,2\n3,4\n"), preparation)


def test_columns_without_names_are_matched_by_position(saved):
    preparation = read(saved(TRAIN.to_csv())).preparation
    assert_array_equal(read_like(saved(NEW.to_csv(header=False)), preparation).values, NEW)


def test_numbers_as_names_neither_add_nor_lose_a_row(saved):
    train, new = (part.set_axis([450, 500, 620], axis=1) for part in (TRAIN, NEW))
    preparation = read(saved(train.to_csv(index=False)), header=True).preparation
    for header in True, False:
        data = read_like(saved(new.to_csv(index=False, header=header)), preparation)
        assert_array_equal(data.values, NEW)


def test_transposed_data(saved):
    preparation = read(saved(TRAIN.T.to_csv()), transpose=True).preparation
    assert_array_equal(read_like(saved(NEW.T[::-1].to_csv()), preparation).values, NEW)


def test_similarities_to_the_training_objects_use_the_training_constant(saved):
    alike = pd.DataFrame(9 - cdist(X, X[:10]), index=FRAME.index, columns=TRAIN.index)
    preparation = read(saved(alike[:10].to_csv())).preparation
    data = read_like(saved(alike.iloc[10:, ::-1].to_csv()), preparation)
    assert (data.kind, data.labels) == ("distances", ["k", "l"])
    assert_allclose(data.values, cdist(NEW, TRAIN))


def test_images_take_the_training_size_and_mode(tmp_path):
    Image.new("L", (4, 3), 7).save(tmp_path / "a.png")
    preparation = read(tmp_path).preparation
    Image.new("RGB", (9, 9), (50, 50, 50)).save(tmp_path / "new.png")
    assert_allclose(read_like(tmp_path / "new.png", preparation).values, np.full((1, 12), 50))


def test_data_read_for_a_loaded_model_is_standardised_once(saved, tmp_path):
    data = read(path := saved(TRAIN.to_csv()), standardize=True)
    lowdim.save(fitted := lowdim.ClassicalMDS().fit(data.values), tmp_path / "m.lowdim", data)
    model = lowdim.load(tmp_path / "m.lowdim")
    assert_allclose(model.transform(read_like(path, model).values), fitted.embedding_, atol=1e-9)


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_an_estimator_given_what_read_returned_asks_for_its_values(saved, metric):
    with pytest.raises(InputError, match=r"Pass the \.values"):
        lowdim.MDS(metric=metric).fit(read(saved(TRAIN.to_csv())))
