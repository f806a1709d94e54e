"""Columns of users' data, as numbers or as factors. Any array-like will do; pandas is optional."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from fourfold.errors import InputError
from fourfold.numerics.arrays import Array, Index

MISSING = "with a missing value"
_MOST_LISTED = 12
_YES_AND_NO = {"1": "0", "true": "false", "yes": "no"}
_NOT_EVALUATED = (
    " A formula holds only columns joined by +, * and :. Compute any other column first, and name "
    "factors and subjects with their own options."
)


@dataclass(frozen=True)
class Factor:
    """Each row's level as an index into ``labels``, or −1 where it is missing."""

    codes: Index
    labels: tuple[str, ...]

    def index(self, level: object, name: str) -> int:
        """The code of a level that the user named."""
        wanted = label_of(level)
        if wanted in self.labels:
            return self.labels.index(wanted)
        matches = [i for i, label in enumerate(self.labels) if folded(label) == folded(wanted)]
        if not matches:
            raise InputError(f"{name} has no level {wanted!r}. It has {listed(self.labels)}.")
        return matches[0]


def is_table(data: Any) -> bool:
    """A dict of columns, or a DataFrame of any library."""
    return isinstance(data, Mapping) or hasattr(data, "columns")


def column_names(table: Any) -> list[Any]:
    return list(table if isinstance(table, Mapping) else table.columns)


def as_names(names: str | Iterable[str] | None) -> list[str]:
    """An option that takes several names may be given just one."""
    return [] if names is None else [names] if isinstance(names, str) else list(names)


def column_name(data: Any, name: str) -> Any:
    """The column that a name means: itself, or the only one that differs in case or spacing."""
    if not is_table(data):
        raise InputError(
            f"{name!r} names a column, so data must be a DataFrame or a dict of columns; got "
            f"{type(data).__name__}."
        )
    names = column_names(data)
    matches = [n for n in names if n == name] or [n for n in names if folded(n) == folded(name)]
    if len(matches) > 1:
        raise InputError(f"More than one column is called {name!r}. Rename all but one.")
    if not matches:
        hint = _NOT_EVALUATED if re.search(r"\w\(.*\)|^\.$|\|| - ", str(name)) else ""
        raise InputError(f"There is no column {name!r}. The columns are {listed(names)}.{hint}")
    return matches[0]


def column(data: Any, name: str) -> Any:
    found = column_name(data, name)
    return data[found]


def numbers(values: Any, name: str) -> Array:
    """A one-dimensional float array, with NaN where a value is missing. It may be a view."""
    if isinstance(values, str):
        raise InputError(f"{name} is the text {values!r:.40}. If that names a column, give data=.")
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(float), np.nan)
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must be one column of numbers; its rows are lists.") from None
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1 or array.dtype.kind in "cmMV":
        got = f"shape {array.shape} of {array.dtype}" if array.ndim else f"{values!r:.40}"
        raise InputError(f"{name} must be one column of numbers; got {got}.")
    if array.dtype.kind not in "fiub":
        array = np.array([_number(value, name, row) for row, value in enumerate(array.tolist(), 1)])
    array = array.astype(float, copy=False)
    if np.isinf(array).any():
        row = int(np.isinf(array).argmax())
        raise InputError(
            f"{name} holds {array[row]} at position {row + 1}. Infinite values cannot be "
            "analysed: correct it, or make it missing (NaN)."
        )
    return array


def dimensions(values: Any) -> int:
    """As ``np.ndim``, but rows of unequal length count as a table."""
    try:
        return int(np.ndim(values))
    except ValueError:
        return 2


def is_categorical(values: Any) -> bool:
    """Whether a pandas or Polars column was declared to hold categories."""
    return str(getattr(values, "dtype", "")).lower().startswith(("categor", "enum"))


def factor(values: Any, name: str) -> Factor:
    """Levels in a categorical's own order, or else sorted, so that row order does not matter."""
    import pandas as pd

    series = (
        values if isinstance(values, pd.Series) else pd.Series(np.asarray(values, dtype=object))
    )
    codes, uniques = pd.factorize(series)
    levels = list(uniques)
    if isinstance(series.dtype, pd.CategoricalDtype):
        order = list(np.argsort(series.cat.categories.get_indexer(pd.Index(levels))))
    elif all(isinstance(level, Real) for level in levels):
        order = sorted(range(len(levels)), key=levels.__getitem__)
    else:
        order = sorted(range(len(levels)), key=lambda i: folded(levels[i]))
    order = [i for i in order if label_of(levels[i]).strip()]
    labels = tuple(label_of(levels[i]) for i in order)
    keys = Counter(map(folded, labels))
    clashes = [label for label in labels if keys[folded(label)] > 1]
    # Categories that were declared, such as the genotypes AA and Aa, differ on purpose.
    if clashes and not isinstance(series.dtype, pd.CategoricalDtype):
        raise InputError(
            f"{name} has labels that differ only in case or spacing: {listed(clashes)}. Spell "
            "each level one way or, if they do differ, make the column categorical."
        )
    recode = np.full(len(levels) + 1, -1)
    recode[order] = np.arange(len(order))
    return Factor(recode[codes], labels)


def binary_outcomes(values: Any, name: str, success: object = None) -> tuple[Array, str]:
    """A column as 1, 0 and NaN, with the label of the outcome that counts as 1."""
    outcomes = factor(values, name)
    labels = outcomes.labels
    if not 1 <= len(labels) <= 2:
        raise InputError(
            f"{name} must hold one or two different outcomes, but holds {len(labels)}: "
            f"{listed(labels)}. Recode it, or mark the others as missing."
        )
    present = {label.strip().casefold() for label in labels}
    obvious = next((yes for yes, no in _YES_AND_NO.items() if present <= {yes, no}), None)
    if success is None and obvious is None:
        raise InputError(f"{name} holds {listed(labels)}. Name the one to count with success=.")
    if success is None and obvious not in present:
        return np.where(outcomes.codes < 0, np.nan, 0.0), str(obvious)
    code = outcomes.index(obvious if success is None else success, name)
    return np.where(outcomes.codes < 0, np.nan, outcomes.codes == code), labels[code]


def left_out(data: Any = None, **counts: int) -> dict[str, int]:
    """What a file's reader left out, with the analysis's own counts: ``missing=`` and the like."""
    found = dict(getattr(data, "attrs", {}).get("left_out", {}))
    for key, count in counts.items():
        reason = MISSING if key == "missing" else key.replace("_", " ")
        found[reason] = found.get(reason, 0) + int(count)
    return {reason: count for reason, count in found.items() if count}


def label_of(level: object) -> str:
    """A level as text. A whole number reads the same whether it is stored as 1 or 1.0."""
    if isinstance(level, float | np.floating) and float(level).is_integer():
        return str(int(level))
    return str(level)


def name_of(values: Any, default: str) -> str:
    """A Series' own name, if it has one."""
    name = getattr(values, "name", None)
    return default if name is None or name == "" else label_of(name)


def folded(label: object) -> str:
    return " ".join(label_of(label).split()).casefold()


def listed(labels: Sequence[object]) -> str:
    shown = ", ".join(repr(label_of(label)) for label in labels[:_MOST_LISTED]) or "none"
    return shown + (f" and {len(labels) - _MOST_LISTED} more" if len(labels) > _MOST_LISTED else "")


def _number(value: Any, name: str, row: int) -> float:
    if value is None or type(value).__name__ == "NAType":
        return math.nan
    try:
        return float(value)
    except (TypeError, ValueError):
        raise InputError(
            f"{name} holds {value!r:.40} at position {row}, which is not a number. Correct it, "
            "or make it missing (NaN)."
        ) from None
