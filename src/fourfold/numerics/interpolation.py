"""Evaluating a costly smooth function at many points for the price of a few."""

import numpy as np
from numpy.polynomial import chebyshev

from fourfold.numerics.arrays import Array, LogDensity

_ORDER = 20
_NODES = chebyshev.chebpts2(_ORDER)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_NODES, _ORDER - 1))
_TOLERANCE = 2e-9


def evaluate_smooth(function: LogDensity, points: Array) -> Array:
    """The function at each point, from Chebyshev interpolants wherever their last terms vanish.

    A stretch that fails is halved, and one with few points is evaluated directly, so a kink
    costs time and not accuracy.
    """
    ordered, position = np.unique(points, return_inverse=True)
    values = np.empty(len(ordered))
    stretches = [(0, len(ordered))]
    while stretches:
        probes = [_probes(ordered[start:stop]) for start, stop in stretches]
        found = np.split(function(np.concatenate(probes)), np.cumsum([len(p) for p in probes[:-1]]))
        unfinished = []
        for (start, stop), known in zip(stretches, found, strict=True):
            if len(known) == stop - start:
                values[start:stop] = known
            elif (filled := _interpolated(known, ordered[start:stop])) is not None:
                values[start:stop] = filled
            else:
                unfinished += [(start, (start + stop) // 2), ((start + stop) // 2, stop)]
        stretches = unfinished
    return values[position].reshape(points.shape)


def _probes(points: Array) -> Array:
    if len(points) <= 3 * _ORDER:
        return points
    nodes: Array = points[0] + (points[-1] - points[0]) * (_NODES + 1) / 2
    return nodes


def _interpolated(known: Array, points: Array) -> Array | None:
    if not np.isfinite(known).all():
        return None
    series = _TO_SERIES @ known
    if np.abs(series[-3:]).max() > _TOLERANCE * max(1, 1e-5 * np.abs(known).min()):
        return None
    values: Array = chebyshev.chebval(
        2 * (points - points[0]) / (points[-1] - points[0]) - 1, series
    )
    return values
