"""From paths to tables and arrays, by extension."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from lowdim.errors import InputError, LowdimError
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
    paths: Sequence[Path], options: ReadOptions, colour: bool | None = None
) -> list[tuple[Path, Source]]:
    """Every table and array in the files. Images make one array together."""
    if all(path.suffix.lower() in images.SUFFIXES and path.is_file() for path in paths):
        return [(paths[0].parent, images.load_images(paths, options.image_size, colour))]
    sources = []
    for path in paths:
        with naming(path):
            sources += [(path, source) for source in _sources_in(path, options, colour)]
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


def _sources_in(path: Path, options: ReadOptions, colour: bool | None) -> Sequence[Source]:
    if str(path) == "-":
        return _tables([find_table(TextGrid(sys.stdin.buffer.read(), options), options)])
    path.stat()  # a missing file is reported alike for every format
    suffix = path.suffix.lower()
    if suffix in (".parquet", ".pq"):
        return _tables([parquet_table(path)])
    if path.is_dir():
        return [images.load_folder(path, options.image_size, colour)]
    if suffix in (".npy", ".npz"):
        return [arrays.load_numpy(path, options.variable)]
    if suffix == ".mat":
        return [arrays.load_matlab(path, options.variable)]
    if path.name.lower().endswith((".mtx", ".mtx.gz")):
        return [arrays.load_matrix_market(path)]
    if suffix in _WORKBOOKS:
        return _tables([find_table(grid, options) for grid in sheet_grids(path, options.sheet)])
    content = path if path.is_file() else path.read_bytes()  # a pipe can be read only once
    return _tables([find_table(TextGrid(content, options), options)])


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
