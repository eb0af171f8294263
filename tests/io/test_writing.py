import errno
import os
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform

from lowdim import InputError
from lowdim.io import (
    check_coordinates_path,
    check_outputs,
    read,
    replacing,
    write_coordinates,
    write_matrix,
)

LABELS = ["=1+1", "-..", "北京", "007", 'a,"b"', "'=x", "@home", "http://a.b", "-5"]
Y = np.random.default_rng(0).normal(size=(len(LABELS), 2))


@pytest.fixture
def data(read_text):
    frame = pd.DataFrame({"name": "x", "soil": list("abcabcabc"), "u": Y[:, 0], "v": Y[:, 1]})
    data = read_text(frame.to_csv(index=False))
    data.labels = LABELS
    return data


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet", ".mat", ".NPZ"])
def test_coordinates_and_text_read_back_unchanged(tmp_path, data, suffix):
    write_coordinates(tmp_path / f"map{suffix}", Y, data)
    back = read(tmp_path / f"map{suffix}")
    assert_allclose(back.values, Y, rtol=1e-15)
    assert (back.labels, list(back.column("soil"))) == (LABELS, list("abcabcabc"))


def test_spreadsheets_get_no_formulas_and_know_the_encoding(tmp_path, data):
    write_coordinates(tmp_path / "map.csv", Y, data)
    text = (tmp_path / "map.csv").read_text("utf-8")
    assert text.startswith("\ufeffname,soil,dim1,dim2\n'=1+1,a,")
    write_coordinates(tmp_path / "map.xlsx", Y, data)
    with zipfile.ZipFile(tmp_path / "map.xlsx") as archive:
        assert b"<f>" not in archive.read("xl/worksheets/sheet1.xml")


def test_standard_output_is_plain_csv_with_every_digit(data, capsys):
    write_coordinates(None, Y, data, extra_columns={"piece": np.arange(9)})
    first_row = f"=1+1,a,{Y[0, 0]},{Y[0, 1]},0"
    assert capsys.readouterr().out.splitlines()[:2] == ["name,soil,dim1,dim2,piece", first_row]


def test_bare_numbers(tmp_path, data):
    write_coordinates(tmp_path / "map.out", Y, data, bare=True)
    assert_array_equal(np.loadtxt(tmp_path / "map.out", delimiter=","), Y)
    write_coordinates(tmp_path / "map.npy", Y, data)
    assert_array_equal(np.load(tmp_path / "map.npy"), Y)


def test_an_annotation_named_like_an_axis_is_kept(tmp_path, data):
    data.annotations["dim1"] = "old"
    write_coordinates(tmp_path / "map.csv", Y, data)
    assert list(pd.read_csv(tmp_path / "map.csv")) == ["name", "soil", "dim1_2", "dim1", "dim2"]


@pytest.mark.parametrize(("name", "labels"), [("d.npy", None), ("d.csv", LABELS)])
def test_a_matrix_is_written_from_blocks(tmp_path, name, labels):
    distances = squareform(pdist(Y))
    write_matrix(tmp_path / name, iter(np.array_split(distances, 4)), distances.shape, LABELS)
    back = read(tmp_path / name)
    assert_allclose(back.values, distances, rtol=4e-16)
    assert back.labels == labels


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "Disk full"), InputError)],
)
def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, failure, raised):
    def blocks():
        yield Y
        raise failure

    (tmp_path / "d.csv").write_text("old")
    with pytest.raises(raised):
        write_matrix(tmp_path / "d.csv", blocks(), (18, 2))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX links and permissions")
def test_replacing_keeps_links_and_permissions(tmp_path):
    (tmp_path / "file").touch(0o600)
    (tmp_path / "link").symlink_to("file")
    with replacing(tmp_path / "link") as draft:
        draft.write_text("new")
    assert (tmp_path / "file").read_text() == "new"
    assert (tmp_path / "file").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        (["sub/../in.csv"], "is an input"),
        (["sub/photo.png"], "among the input images"),
        (["a.csv", "./a.csv"], "two outputs"),
        (["absent/a.csv"], "no folder absent"),
        (["other"], "is a folder"),
        (["a" * 300 + ".csv"], "Cannot write"),
    ],
)
def test_bad_outputs_are_found_beforehand(tmp_path, monkeypatch, outputs, message):
    monkeypatch.chdir(tmp_path)
    for folder in "sub", "other":
        (tmp_path / folder).mkdir()
    for file in "in.csv", "sub/photo.png":
        (tmp_path / file).touch()
    with pytest.raises(InputError, match=message):
        check_outputs(outputs, ["in.csv", "sub"])


def test_checking_good_outputs_leaves_no_trace(tmp_path):
    check_outputs([tmp_path / "a.csv", None, "-"], ["-"])
    assert not list(tmp_path.iterdir())
    with pytest.raises(InputError, match=r"must end in \.csv"):
        check_coordinates_path("map.xls")
