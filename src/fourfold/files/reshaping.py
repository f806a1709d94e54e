"""From one row a subject to one row a measurement."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from fourfold.errors import InputError
from fourfold.files.cells import listed, several, tidy

Levels = str | float | Sequence[str | float]


def to_long(
    data: Any,
    columns: Sequence[str] | Mapping[str, Levels],
    *,
    within: str | Sequence[str],
    value: str = "value",
    subject: str = "subject",
    separator: str | None = None,
) -> pd.DataFrame:
    """Turn wide data, with a column for each repeated measurement, into long data.

    Args:
        data: A DataFrame or a dict of columns, with one row a subject. Columns that are not
            measurements are repeated on each row.
        columns: The measurements. With one factor, the names are its levels, less any stem that
            they share (``score_pre`` and ``score_post`` give ``pre`` and ``post``). With several,
            each name spells one level of each, as ``att_high`` does. A dict gives the levels of
            each column outright: ``{"LDHF": ("low", "high"), ...}``.
        within: The name of each within-subject factor, in the order that the columns spell them.
        value: The name of the outcome.
        subject: The column of ids. If the data have none of this name, the rows are numbered.
        separator: What stands between the levels in a name. By default ``_``, ``.``, ``-`` or a
            space.

    >>> wide = pd.DataFrame({"id": [7], "a_pre": 1, "a_post": 2, "b_pre": 3, "b_post": 4})
    >>> to_long(wide, wide.columns[1:], within=["task", "time"], value="y", subject="id")
       id task  time  y
    0   7    a   pre  1
    1   7    a  post  2
    2   7    b   pre  3
    3   7    b  post  4
    """
    factors = [within] if isinstance(within, str) else list(within)
    names = [columns] if isinstance(columns, str) else list(columns)
    wide = _as_frame(data)
    _check_columns(wide, names, [*factors, value], subject)
    if isinstance(columns, Mapping):
        cells = [tuple(map(tidy, several(levels))) for levels in columns.values()]
    else:
        cells = _spelled_levels([str(name) for name in names], len(factors), separator)
    _check_design(names, cells, factors)
    kept = wide.drop(columns=names).reset_index(drop=True)
    if subject not in kept:
        kept.insert(0, subject, np.arange(1, len(kept) + 1))
    long = kept.take(np.repeat(np.arange(len(kept)), len(names))).reset_index(drop=True)
    for factor, levels in zip(factors, zip(*cells, strict=True), strict=True):
        order = list(dict.fromkeys(levels))
        codes = np.tile([order.index(level) for level in levels], len(kept))
        long[factor] = pd.Categorical.from_codes(codes, pd.Index(order))
    stacked = pd.concat([wide[name] for name in names], ignore_index=True)
    long[value] = stacked.array.take(np.arange(len(stacked)).reshape(len(names), -1).T.ravel())
    return long


def _as_frame(data: Any) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        # Ids and groups often stand in the index, as after a pivot.
        named = [name for name in data.index.names if name is not None and name not in data]
        return data.reset_index(named) if named else data
    if not (isinstance(data, Mapping) or hasattr(data, "columns")):
        raise InputError(
            f"data must be a DataFrame or a dict of columns, not {type(data).__name__}."
        )
    names = data if isinstance(data, Mapping) else data.columns
    try:
        return pd.DataFrame(
            {name: np.asarray(data[name], object) for name in names}
        ).infer_objects()
    except ValueError:
        raise InputError("The columns of data must each be one column, of one length.") from None


def _check_columns(data: pd.DataFrame, names: list[str], new: list[str], subject: str) -> None:
    if absent := [name for name in names if name not in data]:
        raise InputError(f"columns: the data have no {listed(absent)}, only {listed(data, 40)}.")
    if len(set(names)) < max(len(names), 2) or subject in names or len(new) < 2:
        raise InputError(
            f"columns must be two or more different measurements, and within must name their "
            f"factor. The columns given are {listed(names)}."
        )
    if data.columns.has_duplicates:
        repeated = data.columns[data.columns.duplicated()]
        raise InputError(f"The column name {listed(repeated)} is repeated. Rename one of them.")
    after = Counter([*(name for name in data if name not in (*names, subject)), subject, *new])
    if taken := [name for name, count in after.items() if count > 1]:
        raise InputError(
            f"The long data would have two columns named {listed(taken)}. Choose another name for "
            "the factor or the outcome."
        )


def _spelled_levels(names: list[str], count: int, separator: str | None) -> list[tuple[str, ...]]:
    # A point between digits is a decimal point, and a hyphen after a separator is a minus.
    pattern = re.escape(separator) if separator else r"[_\s]+|(?<![_\s])-|(?<!\d)\.|\.(?!\d)"
    if count == 1:
        ends = [cut.end() for cut in re.finditer(pattern, names[0])]
        stem = max((end for end in ends if len({name[:end] for name in names}) == 1), default=0)
        return [(name[stem:] or name,) for name in names]
    parts = [re.split(pattern, name) for name in names]
    if len(set(map(len, parts))) > 1:
        return [tuple(levels) for levels in parts]
    # A part that every name shares, such as the outcome's name, is no factor.
    varying = [place for place, seen in enumerate(zip(*parts, strict=True)) if len(set(seen)) > 1]
    return [tuple(levels[place] for place in varying) for levels in parts]


def _check_design(names: list[str], cells: list[tuple[str, ...]], factors: list[str]) -> None:
    for name, levels in zip(names, cells, strict=True):
        if len(levels) != len(factors):
            example = {name: tuple(f"{factor} level" for factor in factors)}
            raise InputError(
                f"Column {name!r} gives the levels {listed(levels)}, but there must be one for "
                f"each of {listed(factors)}. Name the separator, or give the levels of every "
                f"column, as in columns={example}."
            )
    counts = Counter(cells)
    for cell in product(*(dict.fromkeys(levels) for levels in zip(*cells, strict=True))):
        if counts[cell] != 1:
            raise InputError(
                f"{counts[cell]} columns hold {dict(zip(factors, cell, strict=True))}. Each "
                f"combination of levels needs exactly one, among {listed(names, 40)}."
            )
