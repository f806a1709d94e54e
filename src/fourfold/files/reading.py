"""From a file to a table, with nothing guessed that could change a result."""

from __future__ import annotations

from collections.abc import Collection, Mapping

import pandas as pd

from fourfold.files.cells import several
from fourfold.files.columns import LabelCase
from fourfold.files.table import Codes, Names, ReadOptions, naming_the_file, open_table
from fourfold.files.writing import FilePath


def read(
    path: FilePath,
    sheet: str | None = None,
    *,
    columns: Names = (),
    numbers: Names = (),
    labels: Names = (),
    where: Names = (),
    skip: int | Collection[int] = (),
    missing: Codes | Mapping[str, Codes] = (),
    not_missing: Names = (),
    fill_down: Names = (),
    decimal: str | None = None,
    label_case: LabelCase | None = None,
    keep_totals: bool = False,
    header: int | None = None,
    rename: Mapping[int, str] | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a table from text, Excel, ODS, SPSS, Stata or SAS; ``"-"`` is standard input.

    Titles, notes and empty rows are passed over. Whatever could be read in two ways is refused,
    with its line, its column and the option that settles it. ``attrs["left_out"]`` of the table
    counts the rows left out, by reason, and results repeat it.

    Args:
        path: The file.
        sheet: The name of a workbook's sheet. By default, the one that has the columns.
        columns: Read only these (and `numbers` and `labels`), in any case. They find the header
            and the sheet, and faults in other columns then do not matter.
        numbers: Columns that must hold numbers. Labelled codes stay codes.
        labels: Columns to read as text, even if they hold numbers.
        where: Conditions that rows must meet, such as ``"age >= 18"``.
        skip: Lines to leave out, counted from 1 as an editor or a spreadsheet shows them.
        missing: Further codes for a missing value, such as ``[99, -999]``, or a dict by column.
        not_missing: Labels, such as ``"NA"``, that would otherwise be taken for missing values.
        fill_down: Columns whose labels stand only on the first row of each block.
        decimal: ``"."`` or ``","``.
        label_case: ``"merge"`` or ``"keep"`` labels that differ only in case or spacing.
        keep_totals: Take rows that look like totals as data.
        header: The line that holds the names of the columns.
        rename: New names for columns, by their number counted from 1.
        delimiter: The character between the cells of a text file.
        encoding: Of text that is not UTF-8, UTF-16 or Windows-1252.

    >>> import fourfold as ff
    >>> table = ff.read(ff.datasets.path("tooth_growth"), where="dose >= 1")
    >>> len(table), table.attrs["left_out"]
    (40, {'not dose >= 1': 20})
    """
    options = ReadOptions(
        sheet=sheet,
        where=where,
        skip=skip,
        missing=missing,
        not_missing=not_missing,
        fill_down=fill_down,
        decimal=decimal,
        label_case=label_case,
        keep_totals=keep_totals,
        header=header,
        rename=rename or {},
        delimiter=delimiter,
        encoding=encoding,
    )
    numbers, labels, columns = several(numbers), several(labels), several(columns)
    with naming_the_file(path):
        table = open_table(path, options, [*columns, *numbers, *labels], labels)
        return table.frame(numbers, labels, columns or table.names([*numbers, *labels]))
