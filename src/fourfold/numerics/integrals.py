"""Log integrals over a range, guided by landmarks."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from fourfold.numerics.arrays import Array, Index, LogDensity
from fourfold.numerics.panels import Covering, RowLogDensity, cover

Range = tuple[float, float]
REAL_LINE: Range = (-math.inf, math.inf)
POSITIVE: Range = (0.0, math.inf)

_STEPS = np.array([-22, -13.5, -8.3, -5.2, -2.6, 0, 2.6, 5.2, 8.3, 13.5, 22])
_ROWS_AT_ONCE = 2000


class Integral(NamedTuple):
    """The log of an integral, and a bound on the error of that log."""

    log: float
    error: float


def around(centre: float | Array, width: float | Array, df: float = math.inf) -> Array:
    """Landmarks for a peak shaped roughly like a t density. Arrays give one row for each peak.

    A poor guess costs time, not accuracy, so long as the centre is on the peak's slopes.
    """
    skip = 2 if df > 80 else 1 if df > 20 else 0
    landmarks: Array = np.asarray(centre)[..., None] + np.multiply.outer(
        width, _STEPS[skip : 11 - skip]
    )
    return landmarks


def intersect(first: Range, second: Range) -> Range:
    return max(first[0], second[0]), min(first[1], second[1])


def integrate(log_density: LogDensity, landmarks: Array, support: Range = REAL_LINE) -> Integral:
    """The integral of ``exp(log_density)``, which must accept a one-dimensional array."""
    if support[0] >= support[1]:
        return Integral(-math.inf, 0.0)
    covering = cover_one(log_density, landmarks, support)
    return Integral(float(covering.log_total[0]), float(covering.error[0]))


def integrate_rows(
    log_density: RowLogDensity, landmarks: Array, support: Range = REAL_LINE
) -> tuple[Array, Array]:
    """One integral for each row of ``landmarks``: their logs, and the errors of the logs."""
    logs, errors = np.full(len(landmarks), -np.inf), np.zeros(len(landmarks))
    for start in range(0, len(landmarks) if support[0] < support[1] else 0, _ROWS_AT_ONCE):
        block = slice(start, start + _ROWS_AT_ONCE)
        _, logs[block], errors[block] = cover_rows(
            partial(_from_row, log_density, start), landmarks[block], support
        )
    return logs, errors


def cover_rows(log_density: RowLogDensity, landmarks: Array, support: Range) -> Covering:
    return cover(log_density, _edges(landmarks, support), support)


def cover_one(log_density: LogDensity, landmarks: Array, support: Range) -> Covering:
    return cover_rows(
        lambda x, _: log_density(x.ravel()).reshape(x.shape), landmarks[None, :], support
    )


def _from_row(log_density: RowLogDensity, first: int, x: Array, row: Index) -> Array:
    return log_density(x, row + first)


def _edges(landmarks: Array, support: Range) -> Array:
    low, high = support
    if not np.isfinite(landmarks).all():
        largest = np.where(np.isfinite(landmarks), landmarks, -np.inf).max(axis=1, keepdims=True)
        landmarks = np.where(np.isfinite(landmarks), landmarks, largest)
    if support == REAL_LINE:
        return np.sort(landmarks, axis=1)
    edges = np.clip(landmarks, low, high)
    columns = [edges]
    for end, other, inward in ((low, high, 1), (high, low, -1)):
        if math.isfinite(end):
            # A sliver beside an end would hide a pole there from the rule that closes it.
            edges[np.abs(edges - end) <= max(2.0**-31 * abs(end), 1e-270)] = end
            columns.append(np.full((len(edges), 1), end))
            if math.isinf(other):
                # Even a range that holds no landmark needs a first panel.
                gaps = np.diff(np.sort(landmarks, axis=1), axis=1)
                step = gaps.min(axis=1, where=gaps > 0, initial=1e300, keepdims=True)
                step = np.maximum(np.where(step < 1e300, step, 1.0), 1e-8 * abs(end))
                columns.append(end + inward * step)
    return np.sort(np.concatenate(columns, axis=1), axis=1)
