import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from truth import FLAT, ROLL, table

from lowdim import LocalityPreservingProjection as LPP
from lowdim import LocallyLinearEmbedding as LLE
from lowdim import NeighborhoodPreservingEmbedding as NPE
from lowdim import SpectralEmbedding


@pytest.mark.parametrize(
    ("line", "model"),
    [
        ("lle", LLE()),
        ("lle -k 9 -d 1 --reg 0.01", LLE(n_neighbors=9, n_components=1, reg=0.01)),
        ("lle --method hessian --radius 2.5", LLE(method="hessian", radius=2.5)),
        ("lle --weights lasso --alpha 0.001", LLE(weights="lasso", alpha=0.001)),
        (
            "eigenmaps -k 3 --disconnected connect",
            SpectralEmbedding(n_neighbors=3, disconnected="connect"),
        ),
        ("eigenmaps --affinity rbf --gamma 2", SpectralEmbedding(affinity="rbf", gamma=2)),
        ("lpp --bandwidth 4 --metric cityblock", LPP(bandwidth=4, metric="cityblock")),
        ("lpp --weights binary --radius 2", LPP(weights="binary", radius=2)),
        ("npe -k 6 --reg 0.1", NPE(n_neighbors=6, reg=0.1)),
    ],
)
def test_each_flag_reaches_the_estimator(run, line, model):
    np.save("roll.npy", ROLL)
    assert run(f"{line} roll.npy -o map.npy -q") == ("", "")
    assert_allclose(np.load("map.npy"), model.fit_transform(ROLL), atol=1e-9)


@pytest.mark.parametrize(("command", "method"), [("lpp", LPP), ("npe", NPE)])
def test_a_column_of_classes_supervises_a_projection(run, command, method):
    kinds = np.where(FLAT[:, 1] > 5, "high", "low")
    pd.DataFrame(ROLL, columns=list("xyz")).assign(kind=kinds).to_csv("kinds.csv", index=False)
    run(f"{command} kinds.csv --classes kind -o map.npy")
    assert_allclose(
        np.load("map.npy"), method(supervised=True).fit_transform(ROLL, kinds), atol=1e-9
    )
    assert "--drop arc" in run(f"{command} roll.csv --classes arc", code=2).err


def test_a_table_is_mapped_by_lle_and_refused_by_lpp(run):
    np.save("table.npy", table(ROLL))
    summary = json.loads(run("lle table.npy -k 12 -o map.npy --json").out)
    assert summary["piece_sizes"] == [600]
    assert_allclose(np.load("map.npy"), LLE(n_neighbors=12).fit_transform(ROLL), atol=1e-7)
    assert "needs every feature" in run("lpp table.npy", code=2).err


def test_affinities_are_used_as_they_stand(run):
    kernel = np.exp(-(table(ROLL) ** 2))
    np.save("kernel.npy", kernel)
    run("eigenmaps kernel.npy --affinity precomputed --kind points -o map.npy")
    wanted = SpectralEmbedding(affinity="precomputed").fit_transform(kernel)
    assert_allclose(np.load("map.npy"), wanted, atol=1e-9)


def test_labelled_affinities_are_matched_by_name(run):
    kernel, names = np.exp(-table(ROLL[:30]) / 5), [f"o{i}" for i in range(30)]
    frame = pd.DataFrame(kernel, names, names)
    frame.iloc[:, ::-1].to_csv("reversed.csv")
    outputs = "-o map.npy --save-model m.lowdim"
    run(f"eigenmaps reversed.csv --affinity precomputed --kind points {outputs}")
    wanted = SpectralEmbedding(affinity="precomputed").fit(kernel)
    assert_allclose(np.load("map.npy"), wanted.embedding_, atol=1e-9)
    (frame.iloc[:5] ** 2).iloc[:, np.roll(range(30), 7)].to_csv("new.csv")
    run("transform m.lowdim new.csv -o new.npy")
    assert_allclose(np.load("new.npy"), wanted.transform(kernel[:5] ** 2), atol=1e-9)
