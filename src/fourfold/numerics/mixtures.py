"""Sums and mixtures in log space."""

import math

import numpy as np

from fourfold.numerics.arrays import Array

_VALUES_AT_ONCE = 2**16


def log_sum(values: Array, axis: int | tuple[int, ...] | None = None) -> Array:
    """The log of a sum of exponentials, several times quicker than SciPy's on small arrays."""
    top = np.maximum(values.max(axis=axis, keepdims=True), -1e300)
    with np.errstate(divide="ignore"):
        total: Array = np.log(np.exp(values - top).sum(axis=axis)) + np.squeeze(top, axis=axis)
    return total


def log_mixture(centres: Array, widths: Array, log_weights: Array, df: float, x: Array) -> Array:
    """The log density of a mixture of t distributions, up to a constant. Infinite df is normal."""
    heights = log_weights - np.log(widths)
    logs, step = np.empty(x.size), max(_VALUES_AT_ONCE // len(centres), 1)
    for start in range(0, x.size, step):
        # In place, since allocating arrays of this size costs as much as filling them.
        terms = x.reshape(-1, 1)[start : start + step] - centres
        terms /= widths
        terms *= terms
        if math.isinf(df):
            terms *= -0.5
        else:
            terms /= df
            np.log1p(terms, out=terms)
            terms *= -(df + 1) / 2
        terms += heights
        logs[start : start + step] = log_sum(terms, axis=1)
    return logs.reshape(x.shape)
