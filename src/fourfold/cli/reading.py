"""The options for reading a file, which every subcommand with a file shares."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

from fourfold.cli.arguments import Count, Counts, Words
from fourfold.cli.notation import named
from fourfold.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


@Parameter(name="*", group=Group("Reading the file", sort_key=4))
@dataclass(frozen=True, kw_only=True)
class Reading:
    sheet: str | None = None
    "The workbook's sheet. By default, the one that has the columns."

    where: Words = ()
    'Use only the rows that meet a condition, such as "age >= 18" or "site in Leiden, Gent".'

    skip: Annotated[Counts, Parameter(metavar="LINE...")] = ()
    "Leave out these lines, such as a row of totals."

    missing: Words = ()
    "Codes for a missing value: 99 -999 in every column, or age=99 in one."

    not_missing: Words = ()
    "Labels, such as NA, that are not missing values here."

    fill_down: Words = ()
    "Columns whose labels stand only on the first row of each block."

    decimal: Annotated[Literal[".", ","] | None, Parameter(show_choices=False)] = None
    "The decimal mark, a point or a comma, where the file leaves doubt."

    label_case: Literal["merge", "keep"] | None = None
    "What to do with labels that differ only in case or spacing."

    keep_totals: bool = False
    "Take rows that look like totals as data."

    header: Count | None = None
    "The line that holds the names of the columns."

    rename: Words = ()
    "New names for columns, by number: 3=score_after."

    delimiter: str | None = None
    'The character between the cells of a text file, or "tab".'

    encoding: str | None = None
    "Of text that is not UTF-8, UTF-16 or Windows-1252."

    def read(
        self,
        file: str,
        *,
        numbers: Sequence[str] = (),
        labels: Sequence[str] = (),
        columns: Sequence[str] = (),
    ) -> "pd.DataFrame":
        """The named columns of a file, under the names given; with none named, all of them."""
        from fourfold.files import read

        wanted = [*numbers, *labels, *columns]
        return read(locate(file), columns=wanted, numbers=numbers, labels=labels, **self.keywords())

    def keywords(self) -> dict[str, Any]:
        """The options as `fourfold.read` takes them."""
        missing: dict[str, list[str]] = {}
        for column, code in map(named, self.missing):
            missing.setdefault(column or "*", []).append(code)
        rename = {}
        for place, name in map(named, self.rename):
            if place is None or not place.isdecimal():
                raise InputError(
                    "--rename takes a column's number and its new name: 3=score_after."
                )
            rename[int(place)] = name
        delimiter = "\t" if self.delimiter in ("tab", r"\t") else self.delimiter
        return vars(self) | {"missing": missing, "rename": rename, "delimiter": delimiter}

    def refuse_without_file(self) -> None:
        """For a command that was given counts or summaries, on which these options do nothing."""
        for option in dataclasses.fields(self):
            if getattr(self, option.name) != option.default:
                raise InputError(f"{option.name}= applies to a file, and none was given.")


READING = Reading()


def locate(file: str) -> str:
    """The path of a file, where ``@sleep`` stands for a bundled data set."""
    from fourfold import datasets

    return str(datasets.path(file[1:])) if file.startswith("@") else file
