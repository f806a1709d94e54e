"""Finding the table: its sheet or delimiter, its header, and the columns that the user named."""

from __future__ import annotations

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from fourfold.errors import InputError
from fourfold.files.cells import (
    MISSING_LABELS,
    Cell,
    is_long_id,
    is_missing_number,
    is_number,
    is_padded,
    listed,
    name_key,
    tidy,
)
from fourfold.files.grid import HEAD_ROWS, Grid

# Surveys give every response an id or a date under these names, and their second header none.
_SURVEY_STAMPS = {"StartDate", "ResponseId", "Respondent ID", "RespondentID"}


@dataclass(frozen=True)
class Header:
    """The row of a grid's head that names the columns."""

    grid: Grid
    row: int
    renamed: Mapping[int, str] = field(default_factory=dict)

    @cached_property
    def names(self) -> list[str]:
        cells = enumerate(self.grid.header(self.row), start=1)
        return [tidy(self.renamed.get(number, cell)) for number, cell in cells]

    @property
    def line(self) -> int:
        return self.grid.head_lines[self.row]

    @cached_property
    def start(self) -> int:
        """The row of the head at which the data start."""
        below = self.grid.head[self.row + 1 : self.row + 3]
        # Qualtrics puts the questions, and then their ids, under the names.
        for count, row in enumerate(below, start=1):
            if _holds_import_ids(row):
                return self.row + 1 + count
        # Its workbooks and older files have the questions alone, and SurveyMonkey the choices.
        if len(below) == 2 and self._is_second_header(*below):
            return self.row + 2
        # A row of dashes only underlines the names.
        cells = [str(cell) for row in below[:1] for cell in row if cell != ""]
        underlined = len(self.names) > 1 and bool(cells) and not "".join(cells).strip("-=:")
        # Single dashes may also be the answers "negative".
        is_wide = any(len(cell) > 1 for cell in cells)
        return self.row + 1 + (underlined and (is_wide or bool(+self._balance(self.row + 2))))

    def _is_second_header(self, row: list[Cell], after: list[Cell]) -> bool:
        columns = list(zip(self.names, row, after, strict=False))
        return not any(map(is_number, row)) and any(
            (name in _SURVEY_STAMPS and not _has_digit(cell) and _has_digit(next_cell))
            or (name, cell) == ("V1", "ResponseID")
            for name, cell, next_cell in columns
        )

    def _balance(self, start: int) -> Counter[int]:
        return _number_balance(self.grid.head[start:])

    @cached_property
    def word_columns(self) -> set[int]:
        """The columns whose first cells are mostly words, or ids too long for a number."""
        first = [cell for row in self.grid.head[self.start :][:3] for cell in enumerate(row)]
        ids = {column for column, cell in first if is_long_id(str(cell))}
        balance = self._balance(self.start)
        # In a sorted table, a label such as "-" or "null" may fill all of the first rows.
        unproven = {
            column
            for row in self.grid.head[self.start :]
            for column, cell in enumerate(row)
            if column not in balance and cell not in MISSING_LABELS
        }
        return ids | unproven | set(-balance)

    @property
    def padded_columns(self) -> set[int]:
        rows = self.grid.head[self.start :]
        return {column for row in rows for column, cell in enumerate(row) if is_padded(str(cell))}

    @property
    def looks_like_data(self) -> bool:
        """Whether the names are all numbers, or numbers and labels that come again below."""
        below = {cell for row in self.grid.head[self.start :] for cell in enumerate(row)}
        cells = [cell for cell in enumerate(self.grid.head[self.row]) if cell[1] != ""]
        numbers = [is_number(name) for _, name in cells]
        return any(numbers) and all(n or c in below for n, c in zip(numbers, cells, strict=True))

    @property
    def has_numbers(self) -> bool:
        return any(excess > 1 for excess in self._balance(self.start).values())

    def holds(self, wanted: Sequence[str]) -> bool:
        return all(name_key(name) in self._places for name in wanted)

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, name in enumerate(self.names):
            places[name_key(name)].append(place)
        return dict(places)

    def place(self, name: str) -> int:
        """The number of the column with this name: as spelled, or else in any case."""
        alike = self._places.get(name_key(name), [])
        places = [place for place in alike if self.names[place] == tidy(name)] or alike
        if not places:
            raise self.lacks([name])
        if len(places) > 1:
            raise InputError(
                f"Line {self.line}: the name {name!r} is repeated, in columns "
                f"{listed(place + 1 for place in places)}. Rename all but one of them, or choose "
                f"one by its number, as in rename={{{places[0] + 1}: {name + '_1'!r}}}."
            )
        return places[0]

    def lacks(self, wanted: Sequence[str]) -> InputError:
        absent = [name for name in dict.fromkeys(wanted) if not self.holds([name])]
        names = [name for name in self.names if name]
        close = difflib.get_close_matches(absent[0], names, n=1)
        sheet = f" of sheet {self.grid.sheet!r}" if self.grid.sheet else ""
        return InputError(
            f"There is no column {listed(absent)}. "
            + (f"Did you mean {listed(close)}? " if close else "")
            + f"The columns{sheet} are {listed(names, most=40)}."
            + (" If those are data, add a row of names." if self.looks_like_data else "")
        )


def find_header(grids: Sequence[Grid], wanted: Sequence[str], line: int | None) -> Header:
    """The header that holds the wanted columns, or the likeliest one if none are named."""
    grids = [grid for grid in grids if _filled_rows(grid)]
    if not grids:
        raise InputError("No table starts in the first rows. Check that the file holds the data.")
    if line is not None:
        likely = [Header(g, g.head_lines.index(line)) for g in grids if line in g.head_lines]
        likely = [header for header in likely if any(header.names)]
        if not likely:
            raise InputError(
                f"header={line} must be a line with names, among the first {HEAD_ROWS}."
            )
        return _choose([h for h in likely if h.holds(wanted)] or likely[:1], wanted)
    # Sheets are all compared. Delimiters come best first, so later ones are seldom looked at.
    likely = []
    found: list[Header] = []
    for grid in grids:
        likely.append(Header(grid, _likeliest_row(grid)))
        rows = [likely[-1], *(Header(grid, row) for row in range(len(grid.head)))]
        found += islice((header for header in rows if header.holds(wanted)), 1)
        if found and grid.sheet is None:
            break
    if not found:
        overlap = [sum(header.holds([name]) for name in wanted) for header in likely]
        best = [h for h, count in zip(likely, overlap, strict=True) if count == max(overlap)]
        raise next((h for h in best if h.grid.sheet and h.has_numbers), best[0]).lacks(wanted)
    header = _choose(found, wanted)
    if not wanted and header.looks_like_data:
        raise InputError(
            f"Line {header.line} holds data, not the names of columns: {listed(header.names)}. "
            f"Add a row of names, or take these as names with header={header.line}."
        )
    return header


def _choose(headers: list[Header], wanted: Sequence[str]) -> Header:
    if headers[0].grid.sheet is None:
        return headers[0]
    # A sheet of notes, or a codebook, may well mention the names.
    tables = [header for header in headers if header.has_numbers] or headers
    if not wanted:
        largest = max(tables, key=lambda header: len(header.grid.head) - header.start)
        tables = [header for header in tables if header.holds(largest.names)]
    if len(tables) > 1:
        sheets = [header.grid.sheet for header in tables]
        raise InputError(
            f"The sheets {listed(sheets)} all have these columns. Choose one, as in "
            f"sheet={sheets[0]!r}."
        )
    return tables[0]


def _filled_rows(grid: Grid) -> dict[int, list[Cell]]:
    return {place: row for place, row in enumerate(grid.head) if any(cell != "" for cell in row)}


def _number_balance(rows: Sequence[Sequence[Cell]]) -> Counter[int]:
    """For each column, by how many its numbers outnumber its words."""
    balance: Counter[int] = Counter()
    for row in rows:
        for column, cell in enumerate(row):
            if is_number(cell):
                balance[column] += 1
            elif not is_missing_number(str(cell)):
                balance[column] -= 1
    return balance


def _likeliest_row(grid: Grid) -> int:
    """The row above the data that names most of the table's columns."""
    rows = _filled_rows(grid)
    notes = {place for place, row in rows.items() if re.search("^# |:$", str(row[0]))}
    used = Counter(column for row in rows.values() for column, c in enumerate(row) if c != "")
    columns = sorted(c for c, count in used.items() if 2 * count >= max(used.values()))
    # The first column does not count: a title fills it, and row names leave its header empty.
    columns = columns[1:] or columns

    def coverage(place: int) -> int:
        names = grid.header(place) if place == min(rows) else rows[place]
        return sum(column < len(names) and names[column] != "" for column in columns)

    wide = [place for place in rows if 2 * coverage(place) >= len(columns)] or list(rows)
    numeric = +_number_balance([rows[place] for place in wide[1:]])

    def has_number(place: int) -> bool:
        return any(c < len(rows[place]) and is_number(rows[place][c]) for c in numeric)

    # One row with a number may be a note ("Version, 2"); two running are data.
    pairs = zip(wide, [*wide[1:], wide[-1]], strict=True)
    data = next((row for row, after in pairs if has_number(row) and has_number(after)), 0)
    above = [place for place in wide if place < data and not has_number(place)]
    # A row whose labels come again further down is data, even with its numbers missing.
    below = {cell for place in wide if place >= data for cell in enumerate(rows[place]) if cell[1]}
    above = [place for place in above if below.isdisjoint(enumerate(rows[place]))]
    above = [place for place in above if place not in notes] or above[-1:]
    if not above or (len(used) == 1 and any(has_number(p) for p in wide if p < data)):
        return next((place for place in wide if place not in notes), wide[0])
    widest = [place for place in above if coverage(place) == max(map(coverage, above))]
    # An empty line sets notes apart from the table.
    set_apart = [
        place
        for place in widest
        if place
        and not any(grid.head[place - 1])
        and not any(cell and is_missing_number(str(cell)) for cell in rows[place])
    ]
    # One row of words under the names is a row of units. Several are notes, and the names follow.
    is_last = len(widest) > 2 and not any(_holds_import_ids(rows[place]) for place in above)
    return widest[-1] if is_last else (set_apart or widest[:1])[-1]


def _has_digit(cell: Cell) -> bool:
    return any(map(str.isdigit, str(cell)))


def _holds_import_ids(row: Sequence[Cell]) -> bool:
    return any(str(cell).startswith(('{"ImportId"', "{'ImportId'")) for cell in row)
