"""A condensed or slightly faulty table, seen as the full and clean one that it stands for."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from lowdim.arrays import Array, Floats, Indices
from lowdim.distances.views import View, bands

Half: TypeAlias = Literal["upper", "lower", "both"]


class _TableView(View):
    dtype: Any = np.dtype(np.float64)

    @property
    def T(self) -> "_TableView":
        return self

    def diagonal(self) -> Floats:
        return np.zeros(len(self))

    def _cells(self, key: Any) -> tuple[Indices, Indices]:
        """The row and the column of each entry that ``key`` picks."""
        columns = np.broadcast_to(np.arange(len(self)), self.shape)
        return columns.T[key], columns[key]


@dataclass(frozen=True, eq=False)
class CondensedTable(_TableView):
    pairs: Array
    n: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.n, self.n

    def __getitem__(self, key: Any) -> Floats:
        rows, columns = self._cells(key)
        places = np.minimum(rows, columns)
        places *= 2 * self.n - 3 - places
        places //= 2
        places += np.maximum(rows, columns) - 1
        return np.where(rows == columns, np.float64(0), self.pairs[places])


@dataclass(frozen=True, eq=False)
class MirroredTable(_TableView):
    """One half of a table, or the mean of both; zero on the diagonal and nowhere below zero."""

    table: Any
    half: Half

    @property
    def shape(self) -> tuple[int, int]:
        return self.table.shape

    def __getitem__(self, key: Any) -> Floats:
        rows, columns = self._cells(key)
        entries, mirrors = (np.array(side[key], np.float64) for side in (self.table, self.table.T))
        if self.half == "both":
            np.copyto(entries, mirrors, where=np.isnan(entries))
            np.copyto(mirrors, entries, where=np.isnan(mirrors))
            entries /= 2
            entries += np.divide(mirrors, 2, out=mirrors)
        else:
            np.copyto(entries, mirrors, where=(rows > columns) == (self.half == "upper"))
        np.copyto(entries, 0, where=(rows == columns) | (entries < 0))
        return entries


def filled_half(table: Any) -> Half:
    """The half that holds numbers, if the other has only zeros and NaN."""
    has_lower = has_upper = False
    for rows in bands(table):
        filled = np.abs(table[rows]) > 0
        has_lower |= bool(np.tril(filled, rows.start - 1).any())
        has_upper |= bool(np.triu(filled, rows.start + 1).any())
        if has_lower and has_upper:
            break
    return "both" if has_lower == has_upper else "lower" if has_lower else "upper"
