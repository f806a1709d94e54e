"""Samples of measurements: from arrays, summaries or pairs."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from fourfold.analyses.columns import (
    name_of,
    numbers,
)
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
