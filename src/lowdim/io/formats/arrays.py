"""NumPy, Matrix Market and MATLAB files."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from lowdim.config import check_fits
from lowdim.errors import InputError, optional_module
from lowdim.io import limits
from lowdim.io.formats import Stored, parsing
from lowdim.io.names import listed, position_of

_REMEDY = "Save a part of the data, or use a machine with more memory."
_MAPPED_FROM = 16 * 10**6
"""Bytes. A smaller file is read, which is a little faster and leaves it free to change."""


def load_numpy(path: Path, variable: str | None) -> Stored:
    with parsing("a NumPy file"), path.open("rb") as stream:
        is_archive = stream.read(2) == b"PK"
        size = limits.unpacked_size(path) if is_archive else path.stat().st_size
        if not is_archive and size >= _MAPPED_FROM:
            return Stored(np.load(path, mmap_mode="r", allow_pickle=False))
        check_fits(size, "Loading the file", _REMEDY, budgeted=False)
        stream.seek(0)
        content = np.load(stream, allow_pickle=False)
        if not is_archive:
            return Stored(content)
        if {"format", "shape", "data"} <= set(content):
            return Stored(_checked_sparse(sparse.load_npz(path)))
        return _main_array(dict(content), variable)


def load_matrix_market(path: Path) -> Stored:
    from scipy.io import mminfo, mmread

    with parsing("a Matrix Market file"):
        rows, _, entries, *_ = mminfo(path)
        check_fits(8 * rows + 16 * entries, "Loading the file", _REMEDY, budgeted=False)
        matrix = mmread(path, spmatrix=False)
        return Stored(_checked_sparse(matrix) if sparse.issparse(matrix) else matrix)


def load_matlab(path: Path, variable: str | None) -> Stored:
    from scipy.io import loadmat, matlab

    with parsing("a MATLAB file"), path.open("rb") as stream:
        if matlab.matfile_version(stream)[0] == 2:
            return _main_array(_hdf5_variables(path), variable)
        variables = _flattened(loadmat(stream, simplify_cells=True, spmatrix=False))
        return _main_array(variables, variable)


def _flattened(struct: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    variables: dict[str, Any] = {}
    for name, value in struct.items():
        if isinstance(value, dict):
            variables |= _flattened(value, f"{prefix}{name}.")
        elif sparse.issparse(value):
            variables[prefix + name] = _checked_sparse(value)
        elif isinstance(value, np.ndarray) and not name.startswith("__"):
            variables[prefix + name] = value
    return variables


def _hdf5_variables(path: Path) -> dict[str, Any]:
    """Version 7.3 is HDF5, with every array transposed and text as 16-bit numbers."""
    h5py = optional_module("h5py", "hdf5", "MATLAB 7.3 files")
    variables: dict[str, Any] = {}

    def text(codes: Any) -> str:
        return np.asarray(codes, "<u2").tobytes().decode("utf-16-le").strip("\0 ")

    def collect(name: str, node: Any) -> None:
        matlab_class = node.attrs.get("MATLAB_class", b"")
        if name.startswith("#") or "MATLAB_sparse" in node.parent.attrs:
            return
        name = name.replace("/", ".")
        if "MATLAB_sparse" in node.attrs:
            shape = int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1
            parts = node["data"][()], node["ir"][()].astype(int), node["jc"][()].astype(int)
            variables[name] = _checked_sparse(sparse.csc_array(parts, shape=shape))
        elif isinstance(node, h5py.Dataset) and "MATLAB_empty" not in node.attrs:
            check_fits(node.nbytes, f"The variable {name!r}", _REMEDY, budgeted=False)
            values = node[()].T
            if matlab_class == b"char":
                variables[name] = np.array([text(row) for row in values])
            elif matlab_class != b"cell":
                variables[name] = values.squeeze()
            elif all(file[cell].attrs.get("MATLAB_class") == b"char" for cell in values.flat):
                variables[name] = np.array([text(file[cell][()]) for cell in values.flat])

    with h5py.File(path, "r") as file:
        file.visititems(collect)
    return variables


def _checked_sparse(matrix: Any) -> Any:
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)  # compiled code trusts these indices
    check_fits(8 * matrix.shape[0], "Loading the file", _REMEDY, budgeted=False)
    return sparse.csr_array(matrix)


def _main_array(variables: dict[str, Any], choice: str | None) -> Stored:
    """The chosen array, or the only one that could be the data."""
    numeric = [name for name, value in variables.items() if value.dtype.kind in "biufc"]
    if choice is not None:
        name = numeric[position_of(choice, numeric, "numeric variable", by_number=False)]
    else:
        matrices = [name for name in numeric if sum(n > 1 for n in variables[name].shape) > 1]
        candidates = matrices or [name for name in numeric if variables[name].size > 1]
        if not candidates:
            raise InputError("It holds no array of numbers.")
        if len(candidates) > 1:
            shapes = (
                f"{name} ({' x '.join(map(str, variables[name].shape))})" for name in candidates
            )
            raise InputError(
                f"It holds several arrays: {listed(shapes, 20)}. Choose one with --variable."
            )
        (name,) = candidates
    values = variables.pop(name)
    vectors = {
        other: vector.ravel()
        for other, vector in variables.items()
        if isinstance(vector, np.ndarray)
        and math.prod(vector.shape) == max(vector.shape, default=0)
    }
    return Stored(values, vectors, [f"variable {name!r}"])
