"""A list of pairs, one ``a, b, value`` a row, as a square table."""

import re

import numpy as np
import pandas as pd

from lowdim.arrays import Array, Indices
from lowdim.config import check_fits
from lowdim.errors import InputError
from lowdim.io.pairwise.square import Square
from lowdim.io.tables.table import Table

_ENDS = re.compile(
    r"(?i)from,to|source,target|origin,destination"
    r"|(id|item|object|node|stim|stimulus|site|sample)[._ ]?[1a],\1[._ ]?[2b]"
)


def from_pairs(table: Table, columns: list[int], is_declared: bool) -> Square | None:
    """The three columns as a square, or None if two of them do not name the same objects."""
    *ends, value = sorted(columns, key=lambda j: table.numeric[j])
    is_named = bool(_ENDS.fullmatch(",".join(table.names[j] for j in ends)))
    is_text = not any(table.numeric[j] for j in ends)
    if not table.numeric[value] or not (is_text or all(_is_whole(table, j) for j in ends)):
        return None
    codes, labels = pd.factorize(np.array([table.text(j) for j in ends], object).T.ravel())
    first, second = codes.reshape(-1, 2).T
    n, shared = len(labels), len(np.intersect1d(first, second))
    if 2 * shared < n - 2 or not shared:
        return None
    numbers = table.numbers(value)
    if not (is_text or is_named or is_declared or _lists_each_pair(first, second, numbers, n)):
        return None

    check_fits(8 * n * n, f"A table of {n:,} objects", "List fewer objects.", budgeted=False)
    values = np.full((n, n), np.nan)
    values[first, second] = numbers
    if (clashes := np.flatnonzero((values[first, second] != numbers) & ~np.isnan(numbers))).size:
        row = clashes[0]
        raise InputError(
            f"{table.place(row, value)} gives the pair {labels[first[row]]!r}, "
            f"{labels[second[row]]!r} a value, and a later row another. Keep one or, if they "
            "are different subjects', name that column with --subject."
        )
    values = np.where(np.isnan(values), values.T, values)
    return Square(values, list(labels), True, heading=table.names[value], notes=["list of pairs"])


def _is_whole(table: Table, column: int) -> bool:
    cells = table.columns[column][:1000]
    return table.numeric[column] and all(str(cell).removesuffix(".0").isdecimal() for cell in cells)


def _lists_each_pair(first: Indices, second: Indices, numbers: Array, n: int) -> bool:
    """Numbered objects could be coordinates, unless nearly every pair of them comes just once."""
    apart = first != second
    low, high = np.sort([first[apart], second[apart]], axis=0)
    pairs = len(np.unique(low * n + high))
    if n < 4 or pairs < 0.8 * n * (n - 1) / 2:
        return False
    # Both orders of a pair may be listed. A grid of heights does that too, but with two values.
    distinct = len(np.unique(np.array([low, high, np.nan_to_num(numbers[apart])]), axis=1).T)
    is_once = distinct == pairs and len(np.unique(first * n + second)) == len(first)
    return is_once and len(np.unique(numbers[~apart])) <= 1
