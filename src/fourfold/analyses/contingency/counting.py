"""A checked table of counts, from a table or from two columns."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fourfold.analyses.columns import Factor, dimensions, factor, folded, label_of, numbers
from fourfold.analyses.rows import by_label
from fourfold.errors import InputError
from fourfold.numerics.arrays import Array

MOST_CELLS = 2500
LARGEST_TOTAL = 10**9
_FEWEST_CASES, _MOST_CODES = 10, 10
_TOTALS = {"all", "total", "totals", "sum"}


class Crosstab(NamedTuple):
    counts: Array
    rows: tuple[str, ...]
    columns: tuple[str, ...]
    names: tuple[str, str] = ("rows", "columns")


class Observations(NamedTuple):
    """Two factors without missing values, and how many cases each entry stands for."""

    rows: Factor
    columns: Factor
    names: tuple[str, str]
    weights: Array | None

    def crosstab(self, first: int | None = None) -> Crosstab:
        shape = len(self.rows.labels), len(self.columns.labels)
        _check_shape(shape, self.names)
        cells = (self.rows.codes * shape[1] + self.columns.codes)[:first]
        counts = np.bincount(cells, self.weights, shape[0] * shape[1]).reshape(shape)
        table = Crosstab(counts.astype(float), self.rows.labels, self.columns.labels, self.names)
        return _checked(table)


def observations(
    rows: Any, columns: Any, names: tuple[str, str], counts: Any = None
) -> tuple[Observations, int]:
    """Two columns as factors, and how many of their rows lack a value. Series pair by label."""
    given = [rows, columns] if counts is None else [rows, columns, counts]
    for values, name in zip(given, (*names, "counts"), strict=False):
        if dimensions(values) != 1:
            raise InputError(
                f"{name} must be one column, or its name with data=; got {values!r:.40}."
            )
    given = by_label(given, [*names, "counts"][: len(given)])
    if len({len(values) for values in given}) > 1:
        lengths = " and ".join(str(len(values)) for values in given)
        raise InputError(f"{names[0]} and {names[1]} must be of one length; got {lengths}.")
    first, second = factor(given[0], names[0]), factor(given[1], names[1])
    present = (first.codes >= 0) & (second.codes >= 0)
    weights = None if counts is None else _whole(numbers(given[2], "counts")[present])
    found = Observations(_used(first, present), _used(second, present), names, weights)
    return found, int(np.count_nonzero(~present))


def from_table(table: Any) -> Crosstab:
    try:
        counts = np.array(table, dtype=float)
    except (TypeError, ValueError):
        counts = np.empty(0)
    if counts.ndim != 2:
        raise InputError(
            "table must be rows of counts, all of one length, such as [[12, 4], [5, 11]]; got "
            f"{table!r:.60}. For observations, give two columns."
        )
    _refuse_observations(table, counts)
    _check_shape(counts.shape, ("the rows", "the columns"))
    labels, names = [], []
    for kind, axis, size in zip(("row", "column"), ("index", "columns"), counts.shape, strict=True):
        given = getattr(table, axis, None)
        unlabelled = given is None or callable(given) or type(given).__name__ == "RangeIndex"
        labels.append(
            tuple(f"{kind} {i + 1}" for i in range(size)) if unlabelled else _labels(given)
        )
        names.append(label_of(getattr(given, "name", None) or f"{kind}s"))
    _refuse_totals(_whole(counts), labels[0], labels[1])
    return _checked(Crosstab(counts, labels[0], labels[1], (names[0], names[1])))


def _refuse_observations(table: Any, counts: Array) -> None:
    """Two columns of codes, one row a case, would pass for a long table of small counts."""
    index = table.index if hasattr(table, "iloc") else None
    is_labelled = index is not None and (index.name or index.dtype.kind not in "iu")
    if is_labelled or counts.shape[1] != 2 or len(counts) < _FEWEST_CASES:
        return
    if len(np.unique(counts)) <= min(len(counts) // 2, _MOST_CODES):
        raise InputError(
            f"table has {len(counts)} unlabelled rows with few different values, like two columns "
            "of observations. Give those separately, as in contingency(first, second). If they "
            "are counts, give a DataFrame whose index names the rows."
        )


def _labels(given: Any) -> tuple[str, ...]:
    return tuple(map(label_of, given))


def _used(found: Factor, present: Any) -> Factor:
    used = np.bincount(found.codes[present], minlength=len(found.labels)) > 0
    labels = tuple(label for label, kept in zip(found.labels, used, strict=True) if kept)
    return Factor((used.cumsum() - 1)[found.codes[present]], labels)


def _whole(counts: Array) -> Array:
    wrong = ~((counts >= 0) & (counts == np.floor(counts)) & (counts <= LARGEST_TOTAL))
    if wrong.any():
        raise InputError(
            f"Every count must be a whole number from 0 to 1e9; got {counts[wrong][0]:g}. Give "
            "counts, not percentages, and 0 for an empty cell."
        )
    return counts


def _check_shape(shape: tuple[int, ...], names: tuple[str, str]) -> None:
    for size, name in zip(shape, names, strict=True):
        if size < 2:
            raise InputError(f"A table needs at least 2 categories in {name}; there are {size}.")
    if shape[0] * shape[1] > MOST_CELLS:
        raise InputError(
            f"A table of {shape[0]} × {shape[1]} is past the limit of {MOST_CELLS} cells. Check "
            f"that {names[0]} and {names[1]} hold categories, and merge the rare ones."
        )


def _refuse_totals(counts: Array, rows: Sequence[str], columns: Sequence[str]) -> None:
    """A last row or column that sums the others would count every case twice."""
    sums = [len(c) > 2 and (c[-1] == c[:-1].sum(axis=0)).all() for c in (counts, counts.T)]
    for kind, labels, is_sum in zip(("row", "column"), (rows, columns), sums, strict=True):
        if is_sum and counts[-1, -1] and (all(sums) or folded(labels[-1]) in _TOTALS):
            raise InputError(f"The last {kind}, {labels[-1]!r}, holds totals. Leave totals out.")


def _checked(table: Crosstab) -> Crosstab:
    for kind, labels, axis in (("row", table.rows, 1), ("column", table.columns, 0)):
        totals = table.counts.sum(axis=axis)
        if not totals.all():
            raise InputError(
                f"The {kind} {labels[int(totals.argmin())]!r} is empty. It says nothing about "
                f"association, yet would change the Bayes factor: remove that {kind}."
            )
    if table.counts.sum() > LARGEST_TOTAL:
        raise InputError(f"The table's total, {table.counts.sum():.0f}, is past the limit of 1e9.")
    table.counts.flags.writeable = False
    return table
