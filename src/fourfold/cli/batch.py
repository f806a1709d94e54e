"""The subcommand for a file of reported statistics."""

import sys
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import fourfold as ff
from fourfold.cli.analysis import Analysis
from fourfold.cli.arguments import File, Words
from fourfold.cli.output import print_json
from fourfold.cli.reading import READING, Reading, locate
from fourfold.errors import InputError
from fourfold.files.cells import listed
from fourfold.files.table import ReadOptions, Table, naming_the_file, open_table
from fourfold.files.totals import closing_rows
from fourfold.files.writing import table_text, write_table
from fourfold.present.export import FORMAT

_MOST_NAMED = 20


def batch(
    file: str,
    /,
    *,
    t: str = "t",
    n: str | None = None,
    n1: str | None = None,
    n2: str | None = None,
    df: str | None = None,
    posterior: bool = False,
    prior: Words = (),
    alternative: Words = (),
    prior_prob_null: float = 0.5,
    level: float = 0.95,
    table: File = None,
    json: bool = False,
    reading: Reading = READING,
) -> None:
    """A file of reported t values in, a CSV table of p, BF10 and P(null) out.

    Each row needs t, and n or both n1 and n2. Other columns are copied. A bad
    row is named and keeps its place, with the cause under "problem".

    printf 'study,t,n\\nA,2.5,30\\nB,0.4,80\\n' | fourfold batch - --posterior

    Args:
        file: A table; - is standard input.
        t: The column of t values.
        n: The column of sizes, for one group or pairs, if it is not called n.
        n1: The column of the first group's size, if it is not called n1.
        n2: The column of the second group's size, if it is not called n2.
        df: The column of reported degrees of freedom, if it is not called df.
        posterior: Add the mode and HDI of d.
        prior: The prior on d.
        alternative: two-sided, greater, less, or what a theory predicts.
        prior_prob_null: The probability of the null before the data.
        level: The level of the HDI.
        table: Save the table as .csv or .tsv, and do not print it.
        json: Print JSON in place of CSV.
    """
    options = Analysis(
        prior=prior, alternative=alternative, prior_prob_null=prior_prob_null, level=level
    ).keywords()
    given = {"t": t, "n": n, "n1": n1, "n2": n2, "df": df}
    with naming_the_file(file):
        # A study may be called Total, so only the sum of the t values is taken for a total.
        how = replace(ReadOptions(**reading.keywords()), keep_totals=True)
        source = open_table(locate(file), how, [*filter(None, given.values())], verbatim=True)
        passed_over = ["n"] if n1 or n2 else ["n1", "n2"] if n else []
        names = {
            key: name or key
            for key, name in given.items()
            if name or (key not in passed_over and source.header.holds([key]))
        }
        if "n" not in names and not {"n1", "n2"} <= set(names):
            raise InputError(
                "There is no column n, nor n1 and n2. Name the sizes with --n, or --n1 and --n2. "
                f"The columns are {listed(source.names())}."
            )
        totals = {} if reading.keep_totals else closing_rows([source.column(t)])
        results, problems = _analyse(source, names, totals, posterior=posterior, **options)
        rows = pd.concat([_copied(source, [*results]), results], axis=1)
    if table:
        write_table(rows, table)
        print(f"Wrote {table}", file=sys.stderr)
    if json:
        records = rows.astype(object).where(rows.notna(), None).to_dict("records")
        print_json({"format": FORMAT, "rows": records, "left_out": source.left_out})
    elif not table:
        print(table_text(rows), end="")
    counts = [f"{count} left out ({reason})" for reason, count in source.left_out.items()]
    counts += [f"{len(problems)} not analysed"] if problems else []
    if counts:
        summary = f"Rows: {len(rows) - len(problems)} analysed, {', '.join(counts)}."
        print(summary, *problems[:_MOST_NAMED], sep="\n", file=sys.stderr)


def _analyse(
    source: Table, names: dict[str, str], totals: dict[int, str], **options: Any
) -> tuple[pd.DataFrame, list[str]]:
    """The results of each row, and the problem of each bad one."""
    lines = source.column(names["t"]).cells.index
    statistics: dict[str, Any] = {}
    unreadable = {line: f"not a study, since {sign}." for line, sign in totals.items()}
    for key, name in names.items():
        statistics[key], faults = source.column(name).parsed
        for line, fault in faults.items():
            unreadable[line] = f"{listed([fault.text])} in column {name!r} {fault.reason}."
    statistics["t"] = np.where(lines.isin(unreadable), np.nan, statistics["t"])
    if {"n", "n1", "n2"} <= set(statistics):
        is_total_size = statistics["n"] == statistics["n1"] + statistics["n2"]
        statistics["n"] = np.where(is_total_size, np.nan, statistics["n"])
    results = ff.batch.from_t(**statistics, **options)
    causes = results.pop("problem").dropna()
    problems = {
        row: f"Line {lines[row]}: {unreadable.get(lines[row]) or cause.partition(': ')[2]}"
        for row, cause in zip(causes.index, causes, strict=True)
    }
    results.insert(3, "bf10", np.exp(results["log_bf10"].where(results["log_bf10"] < 709)))
    results["problem"] = pd.Series(problems, dtype=object)
    return results, list(problems.values())


def _copied(source: Table, taken: list[str]) -> pd.DataFrame:
    """Every column of the file. A reported p stays beside the recomputed one, as reported_p."""
    copied: dict[str, pd.Series[Any]] = {}
    for place, (name, column) in enumerate(zip(source.header.names, source.columns, strict=True)):
        if not name and column.cells.isna().all():
            continue
        name = f"reported_{name}" if name in taken else name or f"column_{place + 1}"
        while name in copied:
            name = f"{name}_{place + 1}"
        copied[name] = column.rows(source.keep).as_written()
    return pd.DataFrame(copied)
