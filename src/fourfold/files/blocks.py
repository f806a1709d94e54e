"""Labels that are written only on the first row of their block, as in tables typed by hand."""

from __future__ import annotations

import json
from dataclasses import replace

import numpy as np

from fourfold.errors import InputError
from fourfold.files.cells import listed, tidy
from fourfold.files.columns import Column

_LEADING_COLUMNS = 2


def filled_down(column: Column) -> Column:
    """The column with each empty cell given the nearest value above it."""
    cells = column.cells
    source = np.maximum.accumulate(np.where(cells.notna(), np.arange(len(cells)), 0))
    return replace(column, cells=cells.iloc[source].set_axis(cells.index))


def heads_blocks(column: Column, place: int, *, is_named: bool) -> bool:
    """Whether the column starts with a value, and nearly every value has an empty cell below it.

    Remarks and optional answers can look the same. So a column that nobody named must also lead
    the table, or have blocks of one length.
    """
    # Most columns are ruled out by their first rows.
    if "" in column.missing or column.cells.iloc[:1].hasnans or not column.cells.iloc[:200].hasnans:
        return False
    starts = np.flatnonzero(column.cells.notna())
    lengths = np.diff(starts, append=len(column.cells))
    if len(starts) < 2 or (lengths > 1).mean() < 0.8:
        return False
    return is_named or place < _LEADING_COLUMNS or lengths.min() == lengths.max()


def block_refusal(column: Column) -> InputError:
    cells, name = column.cells, json.dumps(column.name, ensure_ascii=False)
    first = int(cells.isna().argmax())
    return InputError(
        f"Line {cells.index[first]}, column {column.name!r}: the cell is empty, and "
        f"{listed([tidy(str(cells.iloc[first - 1]))])} above it looks like the label of a whole "
        f"block. To carry each label down, say fill_down=[{name}]; if the empty cells are missing "
        f'values, missing={{{name}: ""}}.'
    )
