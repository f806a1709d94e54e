"""The table in a file: its rows selected, its columns ready to be taken as numbers or labels."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fourfold.errors import InputError
from fourfold.files.blocks import block_refusal, filled_down, heads_blocks
from fourfold.files.cells import listed, name_key, several, tidy
from fourfold.files.columns import Column, LabelCase
from fourfold.files.headers import Header, find_header
from fourfold.files.margins import notes_below, repeated_headers
from fourfold.files.selection import parse_conditions
from fourfold.files.sources import open_grids
from fourfold.files.totals import total_rows
from fourfold.files.writing import FilePath

Names = str | Sequence[str]
Codes = str | float | Collection[str | float]

_CODES_RUN_TOGETHER = re.compile(r"-?[\d.]+(?:[,; ]+-?[\d.]+)+[,;]?|-?[\d.]+[,;]")


@dataclass(frozen=True)
class ReadOptions:
    """The options of `read` that do not depend on the analysis."""

    sheet: str | None = None
    where: Names = ()
    skip: int | Collection[int] = ()
    missing: Codes | Mapping[str, Codes] = ()
    not_missing: Names = ()
    fill_down: Names = ()
    decimal: str | None = None
    label_case: LabelCase | None = None
    keep_totals: bool = False
    header: int | None = None
    rename: Mapping[int, str] = field(default_factory=dict)
    delimiter: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f'decimal={self.decimal!r} must be "." or ",".')
        if self.label_case not in (None, "merge", "keep"):
            raise InputError(f'label_case={self.label_case!r} must be "merge" or "keep".')
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise InputError(
                f'Unknown encoding {self.encoding!r}. Try encoding="cp1251".'
            ) from None

    def missing_in(self, name: str) -> list[str]:
        """The codes for a missing value in one column. The key ``"*"`` stands for every column."""
        by_column = self.missing if isinstance(self.missing, Mapping) else {"*": self.missing}
        found = [
            tidy(code)
            for column, codes in by_column.items()
            if column == "*" or name_key(column) == name_key(name)
            for code in several(codes)
        ]
        for code in filter(_CODES_RUN_TOGETHER.fullmatch, found):
            raise InputError(
                f"The missing code {code!r} could be one number or several. Give each on its own, "
                "as in missing=[99, -999], and any decimals after a point."
            )
        return found


@dataclass(frozen=True)
class Table:
    """The selected rows of a file, before their cells are taken as numbers or labels."""

    header: Header
    columns: list[Column]
    keep: NDArray[np.bool_]
    left_out: dict[str, int]
    named: Collection[int] = ()
    """The columns that the user asked for by name."""

    def names(self, spelled: Sequence[str] = ()) -> list[str]:
        """Every column that has a name, in the given spelling where there is one."""
        spellings = {self.header.place(name): name for name in spelled}
        return [spellings.get(place, name) for place, name in enumerate(self.header.names) if name]

    def column(self, name: str) -> Column:
        return self.columns[self.header.place(name)].rows(self.keep)

    def frame(
        self, numbers: Sequence[str], labels: Sequence[str], others: Sequence[str]
    ) -> pd.DataFrame:
        if both := set(numbers) & set(labels):
            raise InputError(f"Column {listed(both)} cannot be both the numbers and the labels.")
        readers = dict.fromkeys(others, Column.inferred)
        readers |= dict.fromkeys(numbers, Column.numbers) | dict.fromkeys(labels, Column.labels)
        taken = {name: take(self.column(name)) for name, take in readers.items()}
        for name, values in taken.items():
            if values.dtype.kind == "O":
                self._refuse_blocks(name)
        frame = pd.DataFrame(taken, copy=False)
        frame.attrs["left_out"] = self.left_out
        return frame

    def _refuse_blocks(self, name: str) -> None:
        place = self.header.place(name)
        whole = self.columns[place]
        is_named = place in self.named
        if heads_blocks(whole, place, is_named=is_named) and self.column(name).cells.hasnans:
            raise block_refusal(whole)


@contextmanager
def naming_the_file(path: FilePath) -> Iterator[None]:
    """Start any refusal with the name of the file."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f'path must name a file, or be "-"; got {type(path).__name__}.')
    try:
        yield
    except InputError as error:
        is_input = str(path) == "-"
        name = "Standard input" if is_input else Path(path).name if Path(path).is_file() else path
        raise InputError(f"{name}: {error}") from None


def open_table(
    path: FilePath,
    options: ReadOptions,
    wanted: Sequence[str],
    labels: Sequence[str] = (),
    *,
    verbatim: bool = False,
) -> Table:
    """Find the table that has the wanted columns, and select its rows.

    With `verbatim`, an id such as ``007`` keeps its zeros, for a caller that copies columns.
    """
    conditions = [c for text in several(options.where) for c in parse_conditions(text)]
    coded = [*options.missing] if isinstance(options.missing, Mapping) else []
    carried = several(options.fill_down)
    wanted = [*wanted, *carried, *(c.column for c in conditions), *(n for n in coded if n != "*")]
    header = _header(path, options, wanted)
    text_columns = header.word_columns | set(map(header.place, [*labels, *carried]))
    if verbatim:
        text_columns |= header.padded_columns
    if options.not_missing:
        text_columns |= set(range(len(header.names)))
    grid = header.grid
    cells = grid.body(header.start, text_columns, options.decimal or grid.decimal)
    cells, left_out = _data_rows(cells, header, several(options.skip))
    columns = [
        Column(
            name or f"number {place + 1}",
            cells[place],
            decimal=options.decimal,
            likely_decimal=grid.decimal,
            missing=options.missing_in(name),
            not_missing=several(options.not_missing),
            value_labels=grid.value_labels(place),
            label_case=options.label_case,
        )
        for place, name in enumerate(header.names)
    ]
    # Totals are known by their empty cells too, so they are looked for before any is filled.
    own = columns[: _own_width(header, wanted)]
    for place in map(header.place, carried):
        columns[place] = filled_down(columns[place])
    keep = np.ones(len(cells), dtype=bool)
    for condition in conditions:
        place = header.place(condition.column)
        picks_labels = condition.values and place in text_columns
        if picks_labels and heads_blocks(columns[place], place, is_named=True):
            raise block_refusal(columns[place])
        met = condition.met_by(columns[place].rows(keep))
        if not met.any():
            raise InputError(f"No row is left by where={condition.text!r}. Check the condition.")
        keep[keep.copy()] = met
        left_out.setdefault(f"not {condition.text}", int((~met).sum()))
    if not options.keep_totals:
        _refuse_totals(own, keep, several(options.skip))
    left_out = {why: count for why, count in left_out.items() if count}
    return Table(header, columns, keep, left_out, set(map(header.place, wanted)))


def _header(path: FilePath, options: ReadOptions, wanted: Sequence[str]) -> Header:
    grids = open_grids(path, options.sheet, options.delimiter, options.encoding)
    new_names = set(map(name_key, options.rename.values()))
    header = find_header(grids, [n for n in wanted if name_key(n) not in new_names], options.header)
    width = len(header.names)
    if beyond := set(options.rename).difference(range(1, width + 1)):
        raise InputError(f"rename: the columns run from 1 to {width}, not to {listed(beyond)}.")
    header = replace(header, renamed=options.rename)
    for name in wanted:
        header.place(name)
    return header


def _own_width(header: Header, wanted: Sequence[str]) -> int:
    """Where the table ends. A summary to the right of it, past a nameless column, is no row's."""
    named = [place for place, name in enumerate(header.names) if name]
    last = max(map(header.place, wanted), default=named[-1])
    return [*header.names, ""].index("", last)


def _data_rows(
    cells: pd.DataFrame, header: Header, skip: Sequence[int]
) -> tuple[pd.DataFrame, dict[str, int]]:
    """The cells without skipped lines and notes, and how many of each there were."""
    if unknown := [line for line in skip if line not in cells.index]:
        raise InputError(f"skip={unknown}: no row of data starts on such a line.")
    cells = cells.drop(index=list(skip)) if skip else cells
    notes = notes_below(cells, sum(map(bool, header.names)))
    cells = cells.iloc[: len(cells) - len(notes)]
    repeats = repeated_headers(cells, header.names)
    cells = cells.drop(index=repeats) if repeats else cells
    if cells.empty:
        raise InputError(f"There are no rows of data below the header on line {header.line}.")
    _refuse_uneven_rows(cells, header)
    # Comments and rules cannot be taken for data, so they are not counted.
    worded = sum(bool(re.search(r"\w", note)) and not note.startswith("#") for note in notes)
    left_out = {
        "skipped by line": len(set(skip)),
        "repeated header": len(repeats),
        "notes below the table": worded,
    }
    return cells.reindex(columns=range(len(header.names))), left_out


def _refuse_uneven_rows(cells: pd.DataFrame, header: Header) -> None:
    width = len(header.names)
    for place in cells.columns[width:]:
        if (filled := cells[place].notna()).any():
            line = cells.index[filled][0]
            raise InputError(
                f"Line {line} has more cells than the header has names, such as "
                f"{listed([tidy(cells[place][line])])}. Put quotation marks around a value that "
                "holds the delimiter, give a column of notes a name, or leave the line out with "
                f"skip=[{line}]."
            )
    for line in cells.index.intersection(header.grid.slipped_lines(header.start, width)):
        raise InputError(
            f"Line {line} does not have the header's {width} cells, so its values may stand in the "
            "wrong columns. Write NA for a missing value, put quotation marks around one that "
            f"holds the delimiter, or leave the line out with skip=[{line}]."
        )


def _refuse_totals(columns: list[Column], keep: NDArray[np.bool_], skip: Sequence[int]) -> None:
    lines = columns[0].cells.index
    totals = {line: sign for line, sign in total_rows(columns).items() if keep[lines.get_loc(line)]}
    if totals:
        signs = "; ".join(f"line {line}, where {sign}" for line, sign in list(totals.items())[:3])
        every = sorted(map(int, {*skip, *totals}))
        raise InputError(
            f"Totals or pooled rows would be counted as data: {signs}. Leave them out with "
            f"skip={every}, or say keep_totals=True if they are data."
        )
