"""A Parquet file as a table."""

from pathlib import Path

import numpy as np
import pandas as pd

from lowdim.arrays import Array
from lowdim.errors import optional_module
from lowdim.io.formats import parsing
from lowdim.io.tables.table import Table


def parquet_table(path: Path) -> Table:
    parquet = optional_module("pyarrow.parquet", "parquet", "Parquet files")
    with parsing("a Parquet file"):
        frame = parquet.read_table(path).to_pandas()
        header, columns = [], []
        if frame.index.name or not isinstance(frame.index, pd.RangeIndex):
            for level, name in enumerate(frame.index.names):
                header.append(str(name or ""))
                columns.append(_cells(pd.Series(frame.index.get_level_values(level))))
        for name, column in frame.items():
            if len(column) and isinstance(column.iloc[0], np.ndarray):  # a vector in each cell
                vectors = np.stack(column.to_list()).astype(float)
                header += [f"{name}_{j + 1}" for j in range(vectors.shape[1])]
                columns += list(vectors.T)
            else:
                header.append(str(name))
                columns.append(_cells(column))
    return Table(header, columns, np.arange(1, len(frame) + 1))


def _cells(column: "pd.Series[float]") -> Array:
    if column.dtype.kind in "iuf":
        return column.to_numpy(float, na_value=np.nan) if column.hasnans else column.to_numpy()
    return np.where(column.isna(), "", column.astype(str).to_numpy(object))
