"""The subcommand for a posterior that another sampler drew."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

import fourfold as ff
from fourfold.analyses.draws.reading import chain_columns
from fourfold.cli.analysis import parse_rope
from fourfold.cli.arguments import RopeEnds, Words
from fourfold.cli.notation import number
from fourfold.cli.output import OUTPUT, Output
from fourfold.cli.reading import READING, Reading
from fourfold.errors import InputError


def from_draws(
    *files: str,
    parameters: Words = (),
    contrast: Words = (),
    rope: RopeEnds = (),
    null: float | None = None,
    level: float = 0.95,
    output: Output = OUTPUT,
    reading: Reading = READING,
) -> None:
    """The HDI and ROPE decision of a posterior that another sampler drew, if it has converged.

    fourfold from-draws @attitude_draws --rope complaints -0.1 0.1

    fourfold from-draws @attitude_draws --contrast complaints learning

    Args:
        files: A row for each draw: one file with a column chain, or one for each chain.
        parameters: What to report, the main one first. By default, every column.
        contrast: Two names, first minus second, or weights: a=1 b=-0.5 c=-0.5.
        rope: The region of practical equivalence. An end may be inf or -inf.
        null: A value to mark in plots.
        level: The mass of the HDI.
    """
    draws, region = _read(files, reading), parse_rope(rope)
    if not contrast:
        output.show(ff.from_draws(draws, parameters or None, null=null, rope=region, level=level))
        return
    if parameters:
        raise InputError("--contrast and --parameters each say what to report. Choose one.")
    weighted = _parse_contrast(contrast)
    result = ff.from_draws(draws, list(weighted), level=level)
    output.show(result.contrast(weighted, null=null or 0.0, rope=region))


def _parse_contrast(words: Sequence[str]) -> dict[str, float] | tuple[str, str]:
    pairs = [(name, number(weight)) for name, _, weight in (w.rpartition("=") for w in words)]
    weights = {name: weight for name, weight in pairs if name and weight is not None}
    if len(weights) == len(words):
        return weights
    if len(words) != 2 or weights:
        raise InputError(
            "--contrast takes two names, first minus second, or one weight for each name, as in "
            f"a=1 b=-0.5 c=-0.5; got {' '.join(words)!r:.200}."
        )
    return words[0], words[1]


def _read(files: Sequence[str], reading: Reading) -> pd.DataFrame:
    if not files:
        raise InputError("Give a file of draws, as in: fourfold from-draws draws.csv.")
    tables = [replace(reading, keep_totals=True).read(file).copy() for file in files]
    for place, (file, table) in enumerate(zip(files, tables, strict=True)):
        own = [table.pop(name).astype(str) for name in chain_columns(table)]
        table["chain"] = f"{place} " + own[0] if own else place
        if set(table.columns) != set(tables[0].columns):
            raise InputError(f"{file} has other columns than {files[0]}. Give chains of one model.")
    return pd.concat(tables)
