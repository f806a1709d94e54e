"""Matching the rows of several columns, and picking the rows of two groups."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fourfold.analyses.columns import (
    Factor,
    column,
    column_name,
    dimensions,
    factor,
    listed,
    name_of,
    numbers,
)
from fourfold.analyses.formula import parse_formula
from fourfold.errors import InputError
from fourfold.numerics.arrays import Array


def by_label(columns: list[Any], names: list[str]) -> list[Any]:
    """The columns with any Series among them brought to one index."""
    series = {i: values for i, values in enumerate(columns) if hasattr(values, "reindex")}
    indexes = [values.index for values in series.values()]
    if all(index.equals(indexes[0]) for index in indexes[1:]):
        return columns
    labelled, joined = [names[i] for i in series], indexes[0]
    if plain := [n for i, n in enumerate(names) if i not in series and dimensions(columns[i])]:
        raise InputError(
            f"The Series {listed(labelled)} differ in their labels, and {plain[0]} has none, so "
            "the rows cannot be matched. Put all the columns in one DataFrame."
        )
    for index, name in zip(indexes, labelled, strict=True):
        if not index.is_unique:
            raise InputError(
                f"Series are paired by label, but {name} repeats the label "
                f"{index[index.duplicated()][0]!r}. Index each by its unit's id."
            )
        joined = joined.union(index, sort=False)
    if not indexes[0].isin(indexes[-1]).any():
        raise InputError(
            f"Series are paired by label, but {labelled[0]} and {labelled[-1]} share no label. "
            "Index each by its unit's id or, to pair by position, pass .to_numpy()."
        )
    return [values.reindex(joined) if i in series else values for i, values in enumerate(columns)]


def matched(data: Any, *names: str) -> Any:
    """A table in which the named columns' rows correspond. Only a dict's Series may not."""
    if not isinstance(data, Mapping):
        return data
    keys = [column_name(data, name) for name in names]
    return {**data, **dict(zip(keys, by_label([data[k] for k in keys], list(names)), strict=True))}


def aligned(*columns: tuple[Any, str]) -> list[Array]:
    """Named columns as arrays whose rows correspond. Labelled Series are matched by label."""
    given = [values for values, _ in columns]
    names = [name_of(values, name) for values, name in columns]
    given = by_label(given, names)
    arrays = [numbers(values, name) for values, name in zip(given, names, strict=True)]
    for array, name in zip(arrays, names, strict=True):
        if len(array) != len(arrays[0]):
            raise InputError(
                f"{names[0]} has {len(arrays[0])} values but {name} has {len(array)}, so they "
                "cannot be paired. Give one value of each for every unit, with NaN if missing."
            )
    return arrays


def two_levels(
    formula: str, data: Any, levels: Sequence[object] | None
) -> tuple[Any, Factor, dict[str, int]]:
    """For "y ~ group": the outcome's column, each row's group (0, 1 or −1), and who is left out."""
    parsed = parse_formula(formula)
    if [len(term) for term in parsed.terms] != [1]:
        raise InputError(
            f'The formula needs one grouping column, as in "score ~ group"; got {formula!r}. '
            "For more, use anova or regression."
        )
    name = parsed.predictors[0]
    data = matched(data, parsed.outcome, name)
    outcome, groups = column(data, parsed.outcome), factor(column(data, name), name)
    if len(outcome) != len(groups.codes):
        raise InputError(
            f"{parsed.outcome} has {len(outcome)} rows; {name} has {len(groups.codes)}."
        )
    if levels is None and len(groups.labels) != 2:
        raise InputError(
            f"{name} must have two groups, but has {len(groups.labels)}: {listed(groups.labels)}."
            + (" Pick two with levels=, or use anova." if len(groups.labels) > 2 else "")
        )
    wanted = groups.labels if levels is None else [levels] if isinstance(levels, str) else levels
    chosen = [groups.index(level, name) for level in wanted]
    if len(chosen) != 2 or chosen[0] == chosen[1]:
        raise InputError(f"levels must name two different groups of {name}; got {levels!r}.")
    codes = np.select([groups.codes == code for code in chosen], [0, 1], -1)
    missing = int(np.count_nonzero(groups.codes < 0))
    unused = {"missing": missing, "in_another_group": int(np.count_nonzero(codes < 0)) - missing}
    return outcome, Factor(codes, tuple(groups.labels[code] for code in chosen)), unused
