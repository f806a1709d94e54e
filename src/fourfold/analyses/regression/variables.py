"""The columns of a regression, each as numbers or as the codes of a factor."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fourfold.analyses.columns import dimensions, factor, is_categorical, numbers
from fourfold.errors import InputError
from fourfold.numerics.arrays import Array


class Variable(NamedTuple):
    name: str
    values: Array
    """Numbers, or indices into ``levels``. NaN is missing."""
    levels: tuple[str, ...] = ()
    """A factor's labels. The first is the reference."""


def read_variable(values: Any, name: str, is_factor: bool, reference: object = None) -> Variable:
    """A factor if the call says so, or if the column is categorical or words. Else numbers."""
    if not (is_factor or reference is not None or _holds_labels(values)):
        return Variable(name, numbers(values, name))
    found = factor(values, name)
    first = 0 if reference is None else found.index(reference, name)
    order = sorted(range(len(found.labels)), key=lambda code: code != first)
    recode = np.append(np.argsort(order), np.nan)
    return Variable(name, recode[found.codes], tuple(found.labels[code] for code in order))


def complete_rows(variables: Sequence[Variable]) -> tuple[list[Variable], int]:
    """Copies without the rows that lack any value, and how many those were."""
    first = variables[0]
    absent = np.zeros(len(first.values), dtype=bool)
    for variable in variables:
        if len(variable.values) != len(absent):
            raise InputError(
                f"{first.name} has {len(absent)} values but {variable.name} has "
                f"{len(variable.values)}, so they cannot be paired. Give every column the same "
                "length, with NaN where a value is missing."
            )
        absent |= np.isnan(variable.values)
    missing = int(np.count_nonzero(absent))
    present = ~absent if missing else slice(None)
    return [subset(variable, present) for variable in variables], missing


def subset(variable: Variable, rows: Any) -> Variable:
    """A copy of some rows of a variable. Levels that none of them has are dropped."""
    values, levels = np.require(variable.values[rows], requirements="O"), variable.levels
    if levels:
        codes = values.astype(np.intp)
        used = np.bincount(codes, minlength=len(levels)) > 0
        values = (used.cumsum() - 1.0)[codes]
        levels = tuple(level for level, kept in zip(levels, used, strict=True) if kept)
    values.flags.writeable = False
    return Variable(variable.name, values, levels)


def _holds_labels(values: Any) -> bool:
    if is_categorical(values):
        return True
    if dimensions(values) != 1 or np.asarray(values).dtype.kind not in "OUS":
        return False
    import pandas as pd

    # A stray word among numbers is a mistake to be refused, and must not make a factor.
    distinct = pd.Series(np.asarray(values, dtype=object).ravel()).dropna().drop_duplicates()
    parsed = pd.to_numeric(distinct.astype(str).str.replace(",", "."), errors="coerce")
    return bool(parsed.isna().mean() > 0.5)
