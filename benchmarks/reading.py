"""Time `lowdim.read` against `pandas.read_csv` on clean CSV files, one long and one wide."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from lowdim.io import read


def write_file(path, size, n_columns, labelled):
    """About ``size`` bytes of random numbers with six decimals, in a block that repeats."""
    block = np.random.default_rng(0).normal(size=(101, n_columns))
    lines = [",".join(f"{value:.6f}" for value in row) + "\n" for row in block]
    with path.open("w") as file:
        file.write("name," * labelled + ",".join(f"x{j}" for j in range(n_columns)) + "\n")
        for i in range(size // len(lines[0])):
            file.write(f"row{i}," * labelled + lines[i % len(lines)])


def pandas_to_array(path):
    """pandas up to what `read` gives: one row-major array."""
    return np.ascontiguousarray(pd.read_csv(path).select_dtypes("number"))


def seconds(function, path):
    start = time.perf_counter()
    function(path)
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--toy", action="store_true", help="small files, to check that it runs")
    toy = parser.parse_args().toy
    print("| File | `read_csv` | `read_csv`, then to rows | `lowdim.read` | Ratio to `read_csv` |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "points.csv")
        for megabytes, n_columns, labelled in (500, 50, False), (500, 50, True), (100, 5000, True):
            megabytes = 1 if toy else megabytes
            write_file(path, megabytes * 10**6, n_columns, labelled)
            frame, array, ours = (
                min(seconds(reader, path) for _ in range(4))
                for reader in (pd.read_csv, pandas_to_array, read)
            )
            name = f"{megabytes} MB, {n_columns:,} columns" + ", labelled" * labelled
            print(f"| {name} | {frame:.2f} s | {array:.2f} s | {ours:.2f} s | {ours / frame:.2f} |")


if __name__ == "__main__":
    main()
