"""From paths to tables and arrays, by extension."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from lowdim.errors import InputError, LowdimError
from lowdim.io.data import Preparation
from lowdim.io.formats import Stored, arrays, images
from lowdim.io.formats.parquet import parquet_table
from lowdim.io.formats.text import TextGrid
from lowdim.io.formats.workbooks import sheet_grids
from lowdim.io.options import ReadOptions
from lowdim.io.tables.finder import find_table
from lowdim.io.tables.table import Table

Source: TypeAlias = Table | Stored

_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}


def load(
    paths: Sequence[Path], options: ReadOptions, training: Preparation | None = None
) -> list[tuple[Path, Source]]:
    """Every table and array in the files. Images make one array together."""
    if all(path.suffix.lower() in images.SUFFIXES and path.is_file() for path in paths):
        return [(paths[0].parent, images.load_images(paths, *_image_format(options, training)))]
    sources = []
    for path in paths:
        with naming(path):
            sources += [(path, source) for source in _sources_in(path, options, training)]
    return sources


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Start each message with the file that it is about."""
    name = "Standard input" if str(path) == "-" else path
    try:
        yield
    except LowdimError as error:
        raise type(error)(f"{name}: {error}") from error.__cause__
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}.") from None


def _sources_in(path: Path, options: ReadOptions, training: Preparation | None) -> Sequence[Source]:
    if str(path) != "-":
        path.stat()  # a missing file is reported alike for every format
    suffix = path.suffix.lower()
    if suffix in (".parquet", ".pq"):
        return _tables([parquet_table(path)])
    if path.is_dir():
        return [images.load_folder(path, *_image_format(options, training))]
    if suffix in (".npy", ".npz"):
        return [arrays.load_numpy(path, options.variable)]
    if suffix == ".mat":
        return [arrays.load_matlab(path, options.variable)]
    if path.name.lower().endswith((".mtx", ".mtx.gz")):
        return [arrays.load_matrix_market(path)]
    grids = (
        sheet_grids(path, options.sheet)
        if suffix in _WORKBOOKS
        else [TextGrid(_text_source(path), options)]
    )
    names = training.columns if training and not options.transpose else None
    return _tables([find_table(grid, options, names or ()) for grid in grids])


def _text_source(path: Path) -> Path | bytes:
    """A file stays on disk. A pipe can be read only once, so it is held in memory."""
    if str(path) == "-":
        return sys.stdin.buffer.read()
    return path if path.is_file() else path.read_bytes()


def _image_format(
    options: ReadOptions, training: Preparation | None
) -> tuple[tuple[int, int] | None, bool | None]:
    """The size to bring images to, and whether to colour; None where the images decide."""
    shape = training.image_shape if training else None
    return options.image_size, len(shape) == 3 if shape else None


def _tables(found: list[Table | None]) -> list[Table]:
    tables = [
        table
        for table in found
        if table
        and any(table.numeric[j] and not table.is_empty(j) for j in range(len(table.columns)))
    ]
    if not tables:
        advice = " If cells were split wrongly, pass --sep." if any(found) else ""
        raise InputError(f"It holds no rows of numbers.{advice}")
    return tables
