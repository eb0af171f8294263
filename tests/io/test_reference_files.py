"""The published tables read as they are, against a plain reading by pandas."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from lowdim import InputError
from lowdim.io import read


def plain(path):
    return pd.read_csv(path, index_col="label", dtype={"label": str})


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("eurodist", "distances"),
        ("eurodist_missing", "distances"),
        ("kinship", "distances"),
        ("kinship_missing", "distances"),
        ("swiss", "points"),
        ("dune", "points"),
    ],
)
def test_tables_as_stored(reference, name, kind):
    data, truth = read(reference / f"{name}.csv"), plain(reference / f"{name}.csv")
    assert (data.kind, data.labels) == (kind, list(truth.index))
    assert_array_equal(data.values, truth)


def test_ekmans_similarities(reference, saved):
    truth = plain(reference / "ekman_similarity.csv")
    assert_array_equal(read(reference / "ekman_similarity.csv").values, (1 - truth).round(12))
    with pytest.raises(InputError, match="looks like similarities"):
        read(saved((truth - np.eye(14)).to_csv()))


def test_morse_confusions_need_averaging(reference):
    path = reference / "morse_confusion.csv"
    with pytest.raises(InputError, match="--symmetrize"):
        read(path)
    same = plain(path).to_numpy()
    truth = (1 - (same + same.T) / 2).round(12) * (1 - np.eye(36))
    data = read(path, symmetrize=True)
    assert_array_equal(data.values, truth)
    assert data.labels == list(plain(path).index)


def test_helms_subjects(reference):
    data, truth = read(reference / "helm.csv"), plain(reference / "helm.csv")
    assert data.subjects == list(truth.pop("subject").unique())
    assert_array_equal(data.values, truth.to_numpy().reshape(16, 10, 10))


def test_faces_come_with_their_poses(reference):
    path = reference / "isomap_faces_32x32.npz"
    data = read(path)
    with np.load(path) as truth:
        assert_array_equal(data.values.reshape(-1, *data.image_shape), truth["images"])
        assert_array_equal(data.column("pan"), truth["pan"])
