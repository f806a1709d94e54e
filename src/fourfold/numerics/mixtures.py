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
        squares = np.square((x.reshape(-1, 1)[start : start + step] - centres) / widths)
        falls = squares / 2 if math.isinf(df) else (df + 1) / 2 * np.log1p(squares / df)
        logs[start : start + step] = log_sum(heights - falls, axis=1)
    return logs.reshape(x.shape)
