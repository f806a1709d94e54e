"""Samples of measurements: from arrays, summaries, pairs, or the groups of a table."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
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
from fourfold.inference.options import checked_count, checked_number
from fourfold.numerics.arrays import Array
from fourfold.numerics.panels import EPSILON

_VALUES_AT_ONCE = 1 << 16
_LARGEST = 1e100


@dataclass(frozen=True, kw_only=True)
class Summary:
    """A sample known only by its size, mean and SD (with n − 1 in the denominator)."""

    n: int
    mean: float
    sd: float


@dataclass(frozen=True, eq=False)
class Sample:
    label: str
    n: int
    mean: float
    sd: float
    values: Array | None = None
    """A read-only copy without missing values, or ``None`` for a summary."""
    missing: int = 0

    def first(self, count: int) -> "Sample":
        assert self.values is not None
        return _summarised(self.values[:count], self.label, 0, constant=self.sd == 0)


def sample(given: Any, default_label: str, constant: bool = False) -> Sample:
    """A checked sample from an array-like or a ``Summary``. ``constant`` allows an SD of 0."""
    label = name_of(given, default_label)
    if isinstance(given, Summary):
        if given.sd == 0 and not constant:
            raise InputError(f"{label} has no variance: its sd is 0. It must be above 0.")
        return Sample(
            label,
            checked_count(f"n of {label}", given.n, least=2),
            checked_number(f"mean of {label}", given.mean, (-_LARGEST, _LARGEST)),
            0.0
            if given.sd == 0
            else checked_number(f"sd of {label}", given.sd, (1 / _LARGEST, _LARGEST)),
        )
    values = numbers(given, label)
    absent = np.isnan(values)
    missing = int(np.count_nonzero(absent))
    if missing or values.flags.writeable or not values.flags.owndata:
        values = values[~absent] if missing else values.copy()
    return _summarised(values, label, missing, constant=constant)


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


def differences(first: Array, second: Array, label: str) -> Sample:
    """The sample of paired differences, without the pairs that lack a value."""
    # Rounding in the originals, not in the differences, sets what counts as no variance.
    size = max(_magnitude(first), _magnitude(second))
    if size > _LARGEST:
        raise _too_extreme(label)
    values = first - second
    absent = np.isnan(values)
    missing = int(np.count_nonzero(absent))
    if missing:
        # Packed in place, a block at a time, so that no second copy is needed.
        end = 0
        for start in range(0, len(values), _VALUES_AT_ONCE):
            block = slice(start, start + _VALUES_AT_ONCE)
            present = values[block][~absent[block]]
            values[end : end + len(present)], end = present, end + len(present)
        values = values[:end]
    return _summarised(values, label, missing, size)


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


def _magnitude(values: Array) -> float:
    return float(max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0)))


def _too_extreme(label: str) -> InputError:
    return InputError(f"{label} is on a scale beyond 1e-100 to 1e100. Change its units.")


def _summarised(
    values: Array, label: str, missing: int, size: float = 0.0, constant: bool = False
) -> Sample:
    n = len(values)
    if n < 2:
        dropped = f" once {missing} missing are dropped" if missing else ""
        raise InputError(f"{label} has too few values: {n}{dropped}. At least 2 are needed.")
    drift = squares = 0.0
    with np.errstate(all="ignore"):
        mean = float(values.sum()) / n
        for start in range(0, n, _VALUES_AT_ONCE):
            deviations = values[start : start + _VALUES_AT_ONCE] - mean
            drift += float(deviations.sum())
            squares += float(deviations @ deviations)
    sd = math.sqrt(max(squares - drift * drift / n, 0) / (n - 1))
    if not 1 / _LARGEST < abs(mean) + sd < _LARGEST and values.any():
        raise _too_extreme(label)
    sd = sd if sd > 4 * EPSILON * max(size, abs(mean)) else 0.0
    if sd == 0 and not constant:
        raise InputError(
            f"{label} has no variance: all {n} values are {mean:.6g}. Nothing can be estimated "
            "about noise from values that do not vary."
        )
    values.flags.writeable = False
    return Sample(label, n, mean + drift / n, sd, values, missing)
