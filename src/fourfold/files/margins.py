"""Rows inside a table's frame that hold no values: notes below it, and its header over again."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from fourfold.errors import InputError
from fourfold.files.cells import is_missing_number, is_number, tidy

_MOST_NOTES = 50
_PROSE = re.compile(r"^[#`*]|: | .* ")


def notes_below(cells: pd.DataFrame, width: int) -> list[str]:
    """The text of the last rows, as far up as they are notes and not data.

    A note holds no number, fills at most half of the table's width, and repeats no label. A lone
    word or two is taken for the id of a row without values, unless prose follows it.
    """
    notes: list[str] = []
    end = len(cells)
    for place in range(end - 1, max(end - _MOST_NOTES, 0), -1):
        row = {column: tidy(str(cell)) for column, cell in cells.iloc[place].dropna().items()}
        if not row or any(is_number(text) or is_missing_number(text) for text in row.values()):
            break
        text = " ".join(row.values())
        if 2 * len(row) > width and not (is_set_apart(cells.index, place) or text[0] in "#`*"):
            break
        above = cells.iloc[:place]
        if any((above[column] == cells[column].iloc[place]).any() for column in row):
            break
        notes.append(text)
    is_apart = width > 1 and notes and is_set_apart(cells.index, end - len(notes))
    return notes if is_apart or any(map(_PROSE.search, notes)) else []


def is_set_apart(lines: pd.Index[int], place: int) -> bool:
    """Whether an empty line stands above this row."""
    return place > 0 and lines[place] - lines[place - 1] > 1


def repeated_headers(cells: pd.DataFrame, names: Sequence[str]) -> list[int]:
    """The lines that repeat the header, as they do where files were joined end to end."""
    named = [place for place, name in enumerate(names) if name and place in cells]
    if len(named) < 2 or any(cells[place].dtype.kind in "fiu" for place in named):
        return []
    lines = []
    for row in np.flatnonzero(cells[named[-1]] == names[named[-1]]).tolist():
        if any(tidy(str(cells[place].iloc[row])) != names[place] for place in named):
            continue
        line = int(cells.index[row])
        if is_set_apart(cells.index, row) or (row and cells.iloc[row - 1].count() < 2):
            raise InputError(
                f"Line {line} starts a second table with the same columns. Save each table on its "
                f"own or, if they are one, leave the line out with skip=[{line}]."
            )
        lines.append(line)
    return lines
