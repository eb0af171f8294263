"""The sheets of an xlsx, xls or ods workbook as grids."""

import re
import zipfile
from collections.abc import Collection
from pathlib import Path

import numpy as np
from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from lowdim.arrays import Array
from lowdim.errors import TooLargeError
from lowdim.io import limits
from lowdim.io.formats import parsing
from lowdim.io.names import position_of
from lowdim.io.tables.cells import Cell, is_blank
from lowdim.io.tables.finder import top_rows


class SheetGrid:
    separator = ""

    def __init__(self, name: str, rows: list[list[Cell]]) -> None:
        self.name, self._rows = name, rows
        self.notes = [f"sheet {name!r}"]
        self.width = max(map(len, rows), default=0)
        self.top = rows[: top_rows(self.width)]

    def columns(self, start: int, decimal: str, as_text: Collection[int]) -> list[Array]:
        padded = (row + [np.nan] * (self.width - len(row)) for row in self._rows[start:])
        return [_column(cells) for cells in zip(*padded, strict=True)]


def sheet_grids(path: Path, choice: str | None) -> list[SheetGrid]:
    """The chosen sheet, or every visible one."""
    with parsing("a workbook"):
        if zipfile.is_zipfile(path):
            _check_size(path)
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            names = [
                sheet.name
                for sheet in book.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet
                and sheet.visible == SheetVisibleEnum.Visible
            ]
            if choice is not None:
                names = [book.sheet_names[position_of(choice, book.sheet_names, "sheet")]]
            grids = []
            for name in names:
                rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    False, preserve_errors=True
                )
                grids.append(SheetGrid(name, [[_cell(value) for value in row] for row in rows]))
            return grids


def _column(cells: tuple[Cell, ...]) -> Array:
    if str not in map(type, cells):
        return np.array(cells)
    return np.array(["" if is_blank(cell) else cell for cell in cells], object)


def _cell(value: object) -> Cell:
    if type(value) in (float, int):
        return value  # type: ignore[return-value]
    return np.nan if value == "" else value.value if isinstance(value, CellError) else str(value)


def _check_size(path: Path) -> None:
    limits.check_unpacked(limits.unpacked_size(path), limits.WORKBOOK_BYTES, "Save it as CSV.")
    # One stray cell far from the table makes the parser allocate the whole rectangle.
    with zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            with archive.open(member) as stream:
                used = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', stream.read(4096))
            if used:
                width = sum((letter - 64) * 26**i for i, letter in enumerate(reversed(used[1])))
                if width * int(used[2]) > limits.SHEET_CELLS:
                    raise TooLargeError(
                        f"A sheet reaches to cell {(used[1] + used[2]).decode()}, beyond the limit "
                        f"of {limits.SHEET_CELLS:,} cells. Delete stray cells, or save it as CSV."
                    )
