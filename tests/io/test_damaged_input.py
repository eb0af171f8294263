"""Whatever the bytes, reading gives a sound result or one of lowdim's errors."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lowdim import LowdimError
from lowdim.io import read, write_coordinates

SAMPLES = [
    b"Trees\n\nname,x,y,soil\na,1.5,2,clay\nb,3,4.25,sand\nc,5,-6,clay\nd,7,1e3,sand\n",
    b",a,b,c,d\na,0,3,4,9\nb,3,0,5,6\nc,4,5,0,7\nd,9,6,7,0\n",
    b"a\nb 3\nc 4 5\nd 9 6 7\n",
    b"who;a;b;d\n1;x;y;1,5\n1;x;z;2\n1;y;z;3\n2;x;y;1\n2;x;z;2,5\n2;y;z;3\n",
]
CELLS = ["", "", "0", "0", "1", "2", "3", "-1", "0.5", "1,5", "1,234", "NA", "a", "b", "c", "id"]
CELLS += ["inf", "1e308", "9" * 25, "007", "5%", "Total", "True", "# x", " ", "\0", "北"]
OPTIONS = st.sampled_from(
    [
        {},
        {"kind": "points", "standardize": True},
        {"kind": "distances", "symmetrize": True},
        {"kind": "similarities"},
        {"transpose": True, "missing": False},
        {"header": True, "label": "1"},
        {"header": False, "drop": ["2"]},
        {"subject": "1"},
        {"columns": ["1-3"]},
    ]
)
EDITS = st.lists(
    st.tuples(
        st.floats(0, 1),
        st.integers(0, 9),
        st.binary(max_size=3) | st.sampled_from([b",", b"\n", b'"', b"\r", b" ", b";", b"0"]),
    ),
    min_size=1,
    max_size=4,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged")


def edited(content, edits):
    for where, length, replacement in edits:
        start = int(where * len(content))
        content = content[:start] + replacement + content[start + length :]
    return content


def check_reading(path, content, options):
    path.write_bytes(content)
    try:
        data = read(path, **options)
    except LowdimError:
        return
    n = data.values.shape[-2]
    assert len(data.annotations) == n
    assert data.labels is None or len(data.labels) == n
    assert not np.isinf(data.values).any()
    if data.kind == "distances":
        assert np.array_equal(data.values, data.values.mT, equal_nan=True)


@settings(max_examples=300)
@given(st.sampled_from(SAMPLES), EDITS, OPTIONS)
def test_damaged_text(folder, sample, edits, options):
    check_reading(folder / "a.csv", edited(sample, edits), options)


@settings(max_examples=300)
@given(
    st.lists(st.lists(st.sampled_from(CELLS), max_size=5), max_size=6),
    st.sampled_from(",; "),
    OPTIONS,
)
def test_any_grid(folder, rows, separator, options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    check_reading(folder / "a.csv", text.getvalue().encode(), options)


@pytest.mark.parametrize("suffix", [".xlsx", ".npy", ".npz", ".mat", ".parquet"])
@given(EDITS)
def test_damaged_binary_files(folder, suffix, edits):
    path = folder / f"a{suffix}"
    write_coordinates(path, np.arange(12.0).reshape(6, 2) ** 2)
    check_reading(path, edited(path.read_bytes(), edits), {})
