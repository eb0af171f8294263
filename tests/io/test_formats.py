"""Workbooks, arrays and images."""

import datetime
import gzip
import sys
import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
import xlsxwriter
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

from lowdim import InputError, TooLargeError
from lowdim.io import limits, read

X = np.random.default_rng(0).normal(size=(9, 3)).round(3)
D = squareform(pdist(X[:, :2])).round(3)
LABELS = ["北京", *"bcdefghi"]
ROWS = [["site", "x", "y", "z"], *([name, *row] for name, row in zip(LABELS, X, strict=True))]


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for i, row in enumerate(rows):
                sheet.write_row(i + 2, 1, row)
    return path


def square(values):
    return [["", *LABELS], *([name, *row] for name, row in zip(LABELS, values, strict=True))]


def test_a_sheet_with_margins_a_title_and_dates(tmp_path):
    days = ["seen", *(datetime.date(2024, 1, day) for day in range(1, 10))]
    rows = [["Survey"], [], *([*row, day] for row, day in zip(ROWS, days, strict=True))]
    data = read(workbook(tmp_path / "a.xlsx", notes=[["Read me"], ["first"]], data=rows))
    assert_array_equal(data.values, X)
    assert (data.labels, data.column("seen")[0]) == (LABELS, "2024-01-01")


def test_a_bad_cell_is_named_with_its_sheet(tmp_path):
    with pytest.raises(InputError, match="Sheet 'data', row 13, column 'y' holds '1o'"):
        read(workbook(tmp_path / "a.xlsx", data=[*ROWS, ["j", 1, "1o", 2]]))


def test_several_sheets_are_subjects_or_need_a_choice(tmp_path):
    data = read(workbook(tmp_path / "a.xlsx", ann=square(D), bob=square(2 * D)))
    assert (data.subjects, data.labels) == (["ann", "bob"], LABELS)
    assert_array_equal(data.values, [D, 2 * D])
    mixed = workbook(tmp_path / "b.xlsx", far=square(D), where=ROWS)
    with pytest.raises(InputError, match=r"'far', 'where'.*--sheet"):
        read(mixed)
    assert_array_equal(read(mixed, sheet="where").values, X)
    assert_array_equal(read(mixed, sheet=1).values, D)


def test_ods(tmp_path):
    def cell(value):
        kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
        text = f"<text:p>{value}</text:p>"
        return f"<table:table-cell office:value-type={kind}>{text}</table:table-cell>"

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in ROWS)
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="a">{rows}</table:table>')
    assert_array_equal(read(tmp_path / "a.ods").values, X)


def test_parquet_with_an_index_and_vectors(tmp_path):
    pd.DataFrame({"x": X[:, 0], "rest": list(X[:, 1:])}, index=LABELS).to_parquet(
        tmp_path / "a.parquet"
    )
    data = read(tmp_path / "a.parquet")
    assert_array_equal(data.values, X)
    assert data.labels == LABELS


def test_a_missing_extra_is_named(saved, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(InputError, match=r"pip install 'lowdim\[parquet\]'"):
        read(saved("", ".parquet"))


@pytest.mark.parametrize(
    ("stored", "kind", "expected"),
    [
        (X, "points", X),
        (D, "distances", D),
        (squareform(D), "distances", D),
        (np.array([D, 2 * D]), "distances", [D, 2 * D]),
        (np.dstack([D, 2 * D]), "distances", [D, 2 * D]),
        (np.arange(48).reshape(3, 4, 4), "points", np.arange(48).reshape(3, 16)),
    ],
)
def test_npy(tmp_path, stored, kind, expected):
    np.save(tmp_path / "a.npy", stored)
    data = read(tmp_path / "a.npy")
    assert data.kind == kind
    assert_array_equal(data.values, expected)


@pytest.mark.parametrize(
    "stored", [X * 1j, np.array([{}], object), np.array(["a"]), np.empty((0, 3))]
)
def test_arrays_that_are_not_real_numbers_are_refused(tmp_path, stored):
    np.save(tmp_path / "a.npy", stored)
    with pytest.raises(InputError):
        read(tmp_path / "a.npy")


def save_matlab_73(path, variables):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            if value.dtype == object:
                texts = [
                    file.create_dataset(
                        f"#refs#/{i}", data=np.frombuffer(text.encode("utf-16-le"), "<u2")[:, None]
                    )
                    for i, text in enumerate(value)
                ]
                for text in texts:
                    text.attrs["MATLAB_class"] = np.bytes_("char")
                cells = file.create_dataset(
                    name, data=[[text.ref for text in texts]], dtype=h5py.ref_dtype
                )
                cells.attrs["MATLAB_class"] = np.bytes_("cell")
            else:
                file[name] = value.T
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


@pytest.mark.parametrize("save", [scipy.io.savemat, save_matlab_73])
def test_matlab(tmp_path, save):
    save(tmp_path / "a.mat", {"X": X, "D": D, "names": np.array(LABELS, object), "t": X[:, :1]})
    with pytest.raises(InputError, match=r"X \(9 x 3\).*--variable"):
        read(tmp_path / "a.mat")
    data = read(tmp_path / "a.mat", variable="X")
    assert_array_equal(data.values, X)
    assert_array_equal(data.column("t"), X[:, 0])
    assert data.labels == read(tmp_path / "a.mat", variable="D").labels == LABELS


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.npz", sparse.save_npz),
        ("a.mtx", scipy.io.mmwrite),
        ("a.mat", lambda path, matrix: scipy.io.savemat(path, {"X": matrix})),
    ],
)
def test_sparse_points_stay_sparse(tmp_path, name, save):
    dense = np.maximum(X, 0)
    save(tmp_path / name, sparse.csc_array(dense))
    assert_array_equal(read(tmp_path / name).values.toarray(), dense)
    scaled = read(tmp_path / name, standardize=True).values
    assert isinstance(scaled, sparse.csr_array)
    assert_allclose(scaled.toarray(), dense / dense.std(axis=0, ddof=1))


def test_a_sparse_table_lacks_the_pairs_it_does_not_store(tmp_path):
    sparse.save_npz(tmp_path / "a.npz", sparse.csr_array(D * (D < 2)))
    with pytest.raises(InputError, match="--kind"):
        read(tmp_path / "a.npz")
    assert_array_equal(
        read(tmp_path / "a.npz", kind="distances").values, np.where(D < 2, D, np.nan)
    )


def test_a_folder_of_images(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (3, 4, 6), np.uint8)
    names = ["cat/2.png", "cat/10.PNG", "dog/1.bmp"]
    for name, image in zip(names, pixels, strict=True):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(image).save(tmp_path / name)
    (tmp_path / "cat/._2.png").write_text("left by macOS")
    data = read(tmp_path)
    assert_array_equal(data.values.reshape(-1, *data.image_shape), pixels)
    assert (data.labels, list(data.column("class"))) == (names, ["cat", "cat", "dog"])


def test_images_of_mixed_sizes_and_modes(tmp_path):
    Image.new("L", (8, 6), 40).save(tmp_path / "a.png")
    Image.new("RGB", (5, 5), (10, 20, 30)).save(tmp_path / "b.png")
    Image.new("I;16", (8, 6), 257 * 100).save(tmp_path / "c.png")
    Image.new("RGBA", (8, 6), (0, 0, 0, 0)).save(tmp_path / "d.png")
    with pytest.raises(InputError, match=r"a\.png is 8x6 and b\.png is 5x5.*--resize"):
        read(tmp_path)
    data = read(tmp_path, resize="3x2")
    assert data.image_shape == (2, 3, 3)
    assert_allclose(data.values, np.tile([[40] * 3, [10, 20, 30], [100] * 3, [255] * 3], 6))


def test_limits(tmp_path, saved, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "stray.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1000000", 1)
    with pytest.raises(TooLargeError, match="XFD1000000"):
        read(tmp_path / "stray.xlsx")
    Image.new("L", (20, 20)).save(tmp_path / "a.png")
    for limit, path in [
        ("IMAGE_PIXELS", tmp_path),
        ("WORKBOOK_BYTES", workbook(tmp_path / "a.xlsx", data=ROWS)),
        ("GZIP_BYTES", saved(gzip.compress(b"1,2\n" * 100))),
    ]:
        monkeypatch.setattr(limits, limit, 100)
        with pytest.raises(TooLargeError, match="more than 100"):
            read(path)
