"""Excel and OpenDocument workbooks."""

from __future__ import annotations

import io
import re
import zipfile
import zlib
from collections.abc import Collection

import numpy as np
import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from fourfold.errors import InputError
from fourfold.files.cells import Cell, listed, name_key, tidy
from fourfold.files.grid import HEAD_ROWS, MAX_BYTES, Grid, head_of

# A sheet is held as a full rectangle, at 32 bytes a cell and as much again in Python.
MAX_SHEET_CELLS = 50_000_000
_DIMENSION = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,7})"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>/]*><[vif]')


def workbook_grids(data: bytes, sheet: str | int | None) -> list[Grid]:
    """The sheet that was asked for, or else every visible one."""
    try:
        if data.startswith(b"PK"):
            _check_size(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        if sheet is None:
            names = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible]
        else:
            names = [_find_sheet([s.name for s in sheets], sheet)]
        merges = b"opendocument" not in data[:200]
        return [
            SheetGrid(book.get_sheet_by_name(name, load_merged_cells=merges), merges)
            for name in names
        ]
    except PasswordError:
        raise InputError("The workbook has a password. Save a copy without one.") from None
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"This is not a workbook that can be read ({error}). Save it again as .xlsx or CSV."
        ) from None


def _find_sheet(names: list[str], sheet: str | int) -> str:
    if sheet in names:
        return str(sheet)
    for name in names:
        if isinstance(sheet, str) and name_key(name) == name_key(sheet):
            return name
    raise InputError(f"There is no sheet named {sheet!r}. The sheets are {listed(names)}.")


def _check_size(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
            raise InputError(f"The workbook unpacks to over {MAX_BYTES:,} bytes. Save it as CSV.")
        for part in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", part):
                continue
            with archive.open(part) as stream:
                declared = _DIMENSION.findall(stream.read(4000))
            # Formatting alone stretches the declared size, so a large one is checked.
            if _area(declared) > MAX_SHEET_CELLS < _area(_FILLED_CELL.findall(archive.read(part))):
                raise InputError(
                    f"A sheet spans more than {MAX_SHEET_CELLS:,} cells. Delete any stray cells "
                    "far from the table, or save it as CSV."
                )


def _area(references: list[tuple[bytes, bytes]]) -> int:
    widths = (
        sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))
        for letters in {letters for letters, _ in references}
    )
    return max(widths, default=0) * max((int(row) for _, row in references), default=0)


class SheetGrid(Grid):
    """One sheet. Its lines are the row numbers that the spreadsheet shows."""

    def __init__(self, sheet: CalamineSheet, merges: bool) -> None:
        self.sheet, self._cells = sheet.name, sheet
        self._merged = (sheet.merged_cell_ranges if merges else None) or []
        self._top, self._left = sheet.start or (0, 0)
        rows = sheet.to_python(nrows=HEAD_ROWS, preserve_errors=True)
        self.head = head_of([_plain(cell) for cell in row] for row in rows)
        self.head_lines = [self._top + 1 + row for row in range(len(self.head))]
        # A name merged down over two rows of headers belongs to both.
        for (top, left), (bottom, _) in self._merged:
            column = left - self._left
            if top >= self._top and 0 <= column < sheet.width:
                for row in self.head[top - self._top + 1 : bottom - self._top + 1]:
                    row[column] = self.head[top - self._top][column]

    def body(self, start: int, text_columns: Collection[int], decimal: str | None) -> pd.DataFrame:
        rows = self._cells.to_python(preserve_errors=True)[start:]
        if not rows:
            return pd.DataFrame()
        cells = np.array([[_plain(cell) for cell in row] for row in rows], dtype=object)
        filled = (cells != "").any(axis=1)
        first = self._top + start
        # A label merged down over several rows belongs to each of them.
        for (top, left), (bottom, _) in self._merged:
            if first <= top < first + len(cells) and left - self._left in text_columns:
                column = cells[top - first : bottom - first + 1, left - self._left :][:, :1]
                column[:] = column[0]
        cells[cells == ""] = np.nan
        lines = first + 1 + np.arange(len(cells))
        return pd.DataFrame(cells[filled], index=lines[filled]).infer_objects()


def _plain(cell: object) -> Cell:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float | int):
        return cell
    return tidy(cell.value if isinstance(cell, CellError) else str(cell))
