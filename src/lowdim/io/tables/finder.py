"""The table in a grid, without the titles above it, blank rows in it and totals below it."""

import re
from collections.abc import Collection, Sequence
from itertools import islice
from typing import Protocol

import numpy as np

from lowdim.arrays import Array
from lowdim.errors import InputError
from lowdim.io.options import ReadOptions
from lowdim.io.tables.cells import Cell, decimal_mark, is_blank, number_in, text_of
from lowdim.io.tables.header import Row, split_header
from lowdim.io.tables.table import Table, names_identifier

_SUMMARY = re.compile(r"(?i)((grand )?totals?|sum|mean|average|summe|gesamt|合计|总计|平均值?):?")
_MOST_SUMMARIES = 6
_FOOTNOTE = re.compile(r"(?i)[#*`]|(sources?|notes?)\b|注|资料来源")


class Grid(Protocol):
    name: str
    separator: str
    """Empty for a sheet."""
    notes: list[str]
    width: int

    @property
    def top(self) -> Sequence[Sequence[Cell]]:
        """The first rows, enough to judge the layout by."""

    def columns(self, start: int, decimal: str, as_text: Collection[int]) -> list[Array]:
        """The cells from row ``start`` down. Only columns ``as_text`` must keep their spelling."""


def top_rows(width: int) -> int:
    """How many rows `Grid.top` should hold."""
    return min(max(40_000 // max(width, 1), 12), 300)


def find_table(grid: Grid, options: ReadOptions, known_names: Collection[str] = ()) -> Table | None:
    """The grid's table, or None if it has no rows of data. A header may hold ``known_names``."""
    rows = [Row(i, cells) for i, cells in enumerate(grid.top) if not all(map(is_blank, cells))]
    top, body = split_header(rows, options.header, known_names) if rows else (None, [])
    if not body:
        return None
    header = _column_names(top, body, grid) if top else None
    samples = [row.cells[j] for row in body for j in islice(row.numbers, 200)]
    decimal = options.decimal or decimal_mark(samples, grid.separator)

    start = body[0].index
    columns = grid.columns(start, decimal, _spelled_columns(header, body, options))
    lines = np.arange(start + 1, start + 1 + len(columns[0]))
    table = Table(header, columns, lines, grid.name, decimal, list(grid.notes))
    if decimal == ",":
        table.notes.append("decimal commas")
    elif any("," in text_of(cell) for cell in samples):
        table.notes.append("commas read as thousands separators")
    if skipped := [row.index + 1 for row in rows if row.index < start and row is not top]:
        table.notes.append(_rows_skipped(skipped, "above"))

    table = _without_footer(_without_blank_rows(table))
    _check_overhang(table, body)
    return table if len(table.lines) else None


def _column_names(top: Row, body: list[Row], grid: Grid) -> list[str]:
    names = [text_of(cell) for cell in top.cells]
    if names[0].startswith("#") and len(names) > 1:  # as NumPy writes a header
        if names[0] == "#" and grid.separator == " ":
            del names[0]
        elif names[0].startswith("# "):
            names[0] = names[0][2:]
    # R, and anyone who aligns a table with spaces, gives the row labels no name.
    labels = [row.text(0) for row in body[:3]]
    opens_square = len(labels) > 1 and names[0] and names[: len(labels)] == labels
    opens_triangle = names[0] and names[1:3] == labels[:2] and len(names) == grid.width - 1
    if opens_square or opens_triangle or np.median([row.extent for row in body]) == len(names) + 1:
        names.insert(0, "")
    grid.width = max(grid.width, len(names))
    return names + [""] * (grid.width - len(names))


def _spelled_columns(header: list[str] | None, body: list[Row], options: ReadOptions) -> set[int]:
    """Columns that may hold names, in which 007 is not 7 and 1.10 is not 1.1."""
    chosen = {str(name).casefold() for name in (options.label, options.subject) if name}
    spelled = {int(name) - 1 for name in chosen if name.isdecimal()}
    for j, name in enumerate(header or []):
        if names_identifier(name) or name.casefold() in chosen or (j == 0 and not name):
            spelled.add(j)
    for row in body:
        padded = (
            j
            for j in row.numbers
            if str(row.cells[j]).isdecimal() and re.match(r"0\d", row.text(j))
        )
        spelled.update(row.words, padded)
    return spelled


def _without_blank_rows(table: Table) -> Table:
    fastest_first = sorted(
        range(len(table.columns)), key=lambda j: table.columns[j].dtype == object
    )
    blank = np.arange(len(table.lines))
    for column in fastest_first:
        if not (blank := blank[table.blanks(column, blank)]).size:
            return table
    return table.rows(np.delete(np.arange(len(table.lines)), blank))


def _without_footer(table: Table) -> Table:
    last_rows = range(max(len(table.lines) - _MOST_SUMMARIES, 3), len(table.lines))
    end = next((index for index in last_rows if _sums_up(table, index)), len(table.lines))
    while end > 2 and _is_footer(table, end - 1):
        end -= 1
    if end == len(table.lines):
        return table
    table.notes.append(_rows_skipped(table.lines[end:].tolist(), "below"))
    return table.rows(np.arange(end))


def _sums_up(table: Table, index: int) -> bool:
    """Whether the numbers prove a row to be a summary, so that any below it are summaries too."""
    row = Row(index, [cells[index] for cells in table.columns])
    if not row.words or not row.numbers or row.text(row.filled[0]) in (table.header or ()):
        return False
    if any(_SUMMARY.fullmatch(row.text(j)) for j in row.words):
        return any(
            all(_is_sum(table, index, j, mean) for j in row.numbers) for mean in (False, True)
        )
    # Small counts add up by chance, so a row of another name needs more evidence.
    large = [j for j in row.numbers if abs(number_in(row.cells[j], table.decimal) or 0) > 9]
    return index > 4 and len(large) > 2 and all(_is_sum(table, index, j) for j in row.numbers)


def _is_footer(table: Table, index: int) -> bool:
    row = Row(index, [cells[index] for cells in table.columns])
    opening = row.text(row.filled[0])
    if table.header and opening in table.header:  # an object of a square table
        return False
    if len(row.filled) == 1 and row.words:
        return bool(_FOOTNOTE.match(opening)) or table.lines[index] > table.lines[index - 1] + 1
    if row.words:
        return any(
            _SUMMARY.fullmatch(row.text(j)) and _is_alone(table, index, j) for j in row.words
        )
    is_unlabelled = any(
        isinstance(cells[index - 1], str) and is_blank(cells[index]) for cells in table.columns
    )
    return (
        is_unlabelled and bool(row.numbers) and all(_is_sum(table, index, j) for j in row.numbers)
    )


def _is_alone(table: Table, index: int, column: int) -> bool:
    return bool(table.columns[column][index] not in table.columns[column][:index])


def _is_sum(table: Table, index: int, column: int, mean: bool = False) -> bool:
    cells = table.columns[column][: index + 1]
    if cells.dtype == object:
        cells = np.array([number_in(cell, table.decimal) or 0 for cell in cells.tolist()])
    with np.errstate(all="ignore"):
        total, last = np.nansum(cells[:-1], dtype=float), float(cells[-1])
        if mean:  # which is usually rounded
            return bool(abs(total / index - last) <= 0.05 + 0.01 * abs(last))
        return bool(abs(total - last) <= 1e-6 * abs(last))


def _check_overhang(table: Table, body: list[Row]) -> None:
    """A stray separator moves every later cell of its row into the wrong column."""
    last = max(row.extent for row in body) - 1
    is_short = 2 * sum(len(row.cells) == last for row in body) > len(body)
    is_unnamed = table.header and table.header[last - 1] and not table.header[last]
    if not (is_unnamed if table.header else is_short):
        return
    filled = np.flatnonzero(~table.blanks(last))
    if 0 < 2 * len(filled) < len(table.lines) and table.text(0)[-1] not in (table.header or []):
        raise InputError(
            f"{table.place(filled[0], last)} lies beyond the last column of the other rows. Look "
            "for a stray separator in that row, or give the column a name."
        )


def _rows_skipped(lines: list[int], side: str) -> str:
    which = f"row {lines[0]}" if len(lines) == 1 else f"{len(lines)} rows"
    return f"skipped {which} {side} the data"
