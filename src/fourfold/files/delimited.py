"""Text files: CSV, and tables separated by tabs, semicolons, bars or spaces."""

from __future__ import annotations

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import islice, tee
from typing import Any

import numpy as np
import pandas as pd
from bs4 import UnicodeDammit

from fourfold.errors import InputError
from fourfold.files.cells import MISSING_LABELS, Cell, is_number, tidy
from fourfold.files.grid import MAX_CELLS, Grid, head_of

# On a tie the earlier wins: commas also turn up inside numbers and sentences.
_DELIMITERS = ("\t", ";", "|", ",", " ")
_SEP_LINE = re.compile(rb'"?sep=([ -~\t])"?[,;\t]*\r?\n', re.IGNORECASE)
_GAPS = [*MISSING_LABELS, "-", "?", "na", "n.a.", "null"]
_COMMENT = re.compile(rb"^#(?:[ \r].*)?$", re.MULTILINE)
_BARE_RETURN = re.compile(rb"\r(?!\n)")
_FIRST_COMMENTS = re.compile(rb"# .*\n(?:#.*\n)*")
# Rows slip in tables that were typed, and those are small.
_MOST_BYTES_TYPED = 500_000


def text_grids(data: bytes, delimiter: str | None, encoding: str | None) -> list[Grid]:
    """The file split at each delimiter that it may have, the likeliest first."""
    data = _as_utf8(data, encoding)
    if declared := _SEP_LINE.match(data):
        delimiter = delimiter or declared[1].decode()
        data = data[declared.end() - 1 :]
    # A file that opens with comments, as Stan's do, may have more of them among its rows.
    if (comments := _FIRST_COMMENTS.match(data)) and b"\n#" in data[comments.end() :]:
        data = comments[0] + _COMMENT.sub(b"", data[comments.end() :])
    if delimiter is not None:
        if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
            raise InputError(f'delimiter must be one character, as in delimiter=";": {delimiter!r}')
        return [TextGrid(data, delimiter)]
    grids = [TextGrid(data, candidate) for candidate in _DELIMITERS]
    grids.sort(key=TextGrid.regularity, reverse=True)
    return [*grids]


def _as_utf8(data: bytes, encoding: str | None) -> bytes:
    decoded = UnicodeDammit(data, user_encodings=[encoding or "utf-8", "utf-8", "windows-1252"])
    # pandas parses UTF-8, so a large file that already is that is not copied again.
    is_ready = decoded.original_encoding == "utf-8" and not decoded.contains_replacement_characters
    data = decoded.markup if is_ready else (decoded.unicode_markup or "").encode(errors="replace")
    if data.count(b"\0", 0, 4000) > 3:
        raise InputError(
            "This is not text, a workbook or an SPSS, Stata or SAS file. Save the table as CSV, "
            'or name its encoding, as in encoding="utf-16-le".'
        )
    # Lines are counted by their line feeds, and pandas would end a cell at a NUL.
    return (_BARE_RETURN.sub(b"\n", data) if b"\r" in data else data).replace(b"\0", b"")


def _is_one_column(rows: list[list[str]]) -> bool:
    """Whether the commas are decimal ones: they split only numbers, below a name that has none."""
    numbers = [is_number(",".join(row)) for row in rows]
    first = numbers.index(True) if any(numbers) else 0
    below_name = zip(rows[max(first - 1, 0) :], numbers[max(first - 1, 0) :], strict=True)
    return all(len(row) == 1 or is_whole for row, is_whole in below_name)


class TextGrid(Grid):
    """UTF-8 text whose lines end in a line feed, split at one delimiter."""

    delimiter: str

    def __init__(self, data: bytes, delimiter: str) -> None:
        self.data, self.delimiter = data, delimiter
        records, numbered = tee(self._records(1))
        self.head = head_of([tidy(cell) for cell in cells] for _, cells in records)
        self.head_lines = [line for line, _ in islice(numbered, len(self.head))]

    def regularity(self) -> float:
        """How many of the first rows this delimiter cuts into the same number of cells."""
        rows = [[str(cell) for cell in row] for row in self.head if any(row)]
        if self.delimiter == " ":
            widths = {sum(map(bool, row)) for row in rows[1:]}
            numbers = any(is_number(cell) for row in rows[1:2] for cell in row)
            names = sum(map(bool, rows[0])) if rows else 0
            return 0.5 if numbers and names > 1 and widths in ({names}, {names + 1}) else -1
        if self.delimiter == "," and _is_one_column(rows):
            return 0
        return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)

    def header(self, row: int) -> list[Cell]:
        names, below = self.head[row], [cells for cells in self.head[row + 1 :] if any(cells)]
        # R's write.table starts each row with a name of its own, and gives that column no header.
        has_row_names = (
            self.delimiter != ","
            and {len(cells) for cells in below} == {len(names) + 1}
            and len({cells[0] for cells in below}) == len(below)
            and all(cells[-1] for cells in below)
        )
        return ["", *names] if has_row_names else names

    def body(self, start: int, text_columns: Collection[int], decimal: str | None) -> pd.DataFrame:
        if start >= len(self.head):
            return pd.DataFrame()
        first = self.head_lines[start]
        width = max(map(len, self.head[max(start - 1, 0) :])) + 1
        cells = self._parse(first, width, text_columns, decimal)
        if len(cells) == self._last_line - first + 1:
            cells.index = pd.RangeIndex(first, first + len(cells))
        else:
            lines = [line for line, _ in self._records(first, strict=True)]
            if len(lines) != len(cells):
                raise InputError("A quotation mark joins several lines into one cell. Remove it.")
            cells.index = pd.Index(lines)
        return self._without_empty_rows(cells)

    def slipped_lines(self, start: int, width: int) -> list[int]:
        if len(self.data) > _MOST_BYTES_TYPED:
            return []
        rows = {line: row for line, row in self._records(self.head_lines[start]) if any(row)}
        if self.delimiter == " ":
            words = {line: "\t".join(row).split("\t") for line, row in rows.items()}
            return [line for line, row in words.items() if sum(map(bool, row)) < width]
        # A stray delimiter pushes a value into the last column, and that column's gap beyond it.
        if not any(len(row) == width and not row[-1] for row in rows.values()):
            return []
        return [line for line, row in rows.items() if len(row) > width and row[width - 1]]

    @cached_property
    def _last_line(self) -> int:
        # In blocks that fit the cache, NumPy counts several times faster than bytes.count.
        blocks = np.array_split(np.frombuffer(self.data, np.uint8), len(self.data) // 100_000 + 1)
        ends = sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)
        return ends + (not self.data.endswith(b"\n"))

    @cached_property
    def _has_padding(self) -> bool:
        """Whether a cell starts with a space. Skipping such spaces slows pandas by half."""
        after_delimiter = rb" (?<=[\n%b] )" % re.escape(self.delimiter.encode())
        return b" " in self.data and re.search(after_delimiter, self.data) is not None

    def _parse(
        self, first: int, width: int, text_columns: Collection[int], decimal: str | None
    ) -> pd.DataFrame:
        if (self._last_line - first) * (width - 1) > MAX_CELLS:
            raise InputError(f"The table has more than {MAX_CELLS:,} cells. Save fewer columns.")
        kinds = {}
        for column in text_columns:
            seen = [row[column] for row in self.head if column < len(row)]
            kinds[column] = "category" if 2 * len(set(seen)) < len(seen) else "object"
        gaps: dict[Any, list[str]] = {c: [""] if c in kinds else _GAPS for c in range(width)}
        try:
            with warnings.catch_warnings():
                # A column of numbers and words is sorted out later, cell by cell.
                warnings.simplefilter("ignore", pd.errors.DtypeWarning)
                return pd.read_csv(
                    self._stream(first),
                    sep=r"\s+" if self.delimiter == " " else self.delimiter,
                    names=list(range(width)),
                    dtype=kinds,
                    # With the mark in doubt, only whole numbers are converted here.
                    decimal=decimal if decimal and decimal != self.delimiter else "\x01",
                    na_values=gaps,
                    keep_default_na=False,
                    skip_blank_lines=False,
                    skipinitialspace=self._has_padding,
                )
        except pd.errors.ParserError as error:
            widest = max(len(row) for _, row in self._records(first, strict=True))
            if widest > width:
                return self._parse(first, widest, text_columns, decimal)
            raise InputError(f"The table cannot be read: {error}") from None

    def _without_empty_rows(self, cells: pd.DataFrame) -> pd.DataFrame:
        fastest_first = cells.columns[np.argsort(cells.dtypes.to_numpy() == "O", kind="stable")]
        empty = np.flatnonzero(cells[fastest_first[0]].isna())
        for column in fastest_first[1:]:
            if len(empty):
                empty = empty[cells[column].iloc[empty].isna()]
        if not len(empty):
            return cells
        # A row that says NA is a row of data; only the file's text tells it from an empty one.
        ends = np.r_[
            0, np.flatnonzero(np.frombuffer(self.data, np.uint8) == ord("\n")), len(self.data)
        ]
        blanks = b' \t"\r\n' + self.delimiter.encode()
        keep = np.ones(len(cells), dtype=bool)
        keep[empty] = [
            bool(self.data[ends[line - 1] : ends[line]].strip(blanks))
            for line in cells.index[empty]
        ]
        return cells.iloc[: keep.sum()] if keep[: keep.sum()].all() else cells[keep]

    def _stream(self, first: int) -> io.BytesIO:
        stream = io.BytesIO(self.data)
        for _ in range(first - 1):
            stream.readline()
        return stream

    def _records(self, first: int, *, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Each row from line `first` on, with the line on which it starts."""
        lines = map(bytes.decode, self._stream(first))
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=strict)
        while True:
            before = reader.line_num
            try:
                yield first + before, next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                # A stray quotation mark swallows the rows up to the next one.
                if strict and (reader.line_num > before + 1 or "end of data" in str(error)):
                    raise InputError(
                        f"Line {first + before}: a quotation mark opens a cell and does not close "
                        "it. Remove the mark, or close it."
                    ) from None
                yield first + before, []
