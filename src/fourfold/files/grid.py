"""A grid of cells from any kind of file, before it is known where the table in it starts."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import islice, zip_longest

import pandas as pd

from fourfold.files.cells import Cell, is_number, proven_mark

HEAD_ROWS = 150
_FEWEST_HEAD_ROWS, _MOST_HEAD_CELLS = 12, 10_000
MAX_BYTES = 1_000_000_000
MAX_CELLS = 200_000_000

_GROUPED_BY_POINT = re.compile(r"[1-9]\d{0,2}\.\d{3}")


def head_of(rows: Iterable[Sequence[Cell]]) -> list[list[Cell]]:
    """The first rows. They are examined cell by cell, so a wide table has fewer of them."""
    head: list[list[Cell]] = []
    filled = 0
    for row in islice(rows, HEAD_ROWS):
        head.append(list(row))
        filled += len(row) - row.count("")
        if filled > _MOST_HEAD_CELLS and len(head) >= _FEWEST_HEAD_ROWS:
            break
    return head


class Grid(ABC):
    """One sheet of a workbook, or a text file split at one delimiter."""

    sheet: str | None = None
    delimiter: str | None = None
    head: list[list[Cell]]
    """The first rows, tidied. The header is looked for among them."""
    head_lines: list[int]
    """The line of the file on which each of those rows starts."""

    @abstractmethod
    def body(self, start: int, text_columns: Collection[int], decimal: str | None) -> pd.DataFrame:
        """The rows from ``head[start]`` on that are not empty, indexed by line.

        Columns are numbered from 0, and an empty cell is NaN. Cells in `text_columns` keep their
        spelling; in other columns, those that are plainly numbers may come as numbers.
        """

    def header(self, row: int) -> list[Cell]:
        """The name of each column, if this row of the head holds the names."""
        return self.head[row]

    def slipped_lines(self, start: int, width: int) -> list[int]:
        """The lines whose cells may have slipped into the wrong ones of `width` columns."""
        return []

    def value_labels(self, column: int) -> Mapping[Cell, str]:
        """The labels that the file gives to the codes in a column."""
        return {}

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark that the first rows leave no doubt about."""
        columns = [
            {cell for cell in column if isinstance(cell, str) and is_number(cell)}
            for column in zip_longest(*self.head, fillvalue="")
        ]
        marks = {proven_mark(cell) for column in columns for cell in column} - {None}
        if self.delimiter == ",":
            return None if marks == {","} else "."
        if marks:
            return marks.pop() if len(marks) == 1 else None
        # 38 beside 1.533 looks like counts with a point between the thousands.
        counts = any(
            any(map(str.isdigit, column)) and any(map(_GROUPED_BY_POINT.fullmatch, column))
            for column in columns
        )
        return None if counts or self.delimiter == ";" else "."
