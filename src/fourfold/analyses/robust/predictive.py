"""Data simulated from the fitted Student-t model, and the features that show its tails."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from fourfold.analyses.robust.analysis import Analysis
from fourfold.analyses.robust.group import middle
from fourfold.inference.check import Predictive, Statistic
from fourfold.numerics.arrays import Array


def with_tails(analysis: Analysis, observed: Mapping[str, Array]) -> Predictive:
    """A check by quantiles, since heavy tails may have no mean or SD."""
    statistics: dict[str, Statistic] = {
        "median": partial(np.median, axis=-1),
        "IQR": _spread,
        "lowest value, in IQRs": partial(_tail, 0.0),
        "highest value, in IQRs": partial(_tail, 1.0),
        "skew of the deciles": _skew,
    }
    return Predictive(observed, partial(_replicate, analysis, tuple(observed)), statistics)


def _spread(values: Array) -> Array:
    low, high = np.quantile(values, [0.25, 0.75], axis=-1)
    return np.asarray(high - low)


def _tail(end: float, values: Array) -> Array:
    extreme, median, low, high = np.quantile(values, [end, 0.5, 0.25, 0.75], axis=-1)
    return np.asarray((extreme - median) / (high - low))


def _skew(values: Array) -> Array:
    low, median, high = np.quantile(values, [0.1, 0.5, 0.9], axis=-1)
    return np.asarray((high + low - 2 * median) / (high - low))


def _replicate(
    analysis: Analysis, labels: tuple[str, ...], runs: int, rng: np.random.Generator
) -> dict[str, Array]:
    point, order = analysis.sampler.draw(runs, rng), slice(None, None, analysis.sign)
    parts = zip(labels, analysis.groups, point.offsets[order], point.variances[order], strict=True)
    return {
        label: middle(values)
        + analysis.unit
        * (offset + np.sqrt(variance) * rng.standard_t(point.nu, (runs, len(values))))
        for label, values, offset, variance in parts
    }
