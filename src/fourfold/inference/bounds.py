"""The most evidence against the null that any prior in a class can give (Berger & Sellke, 1987)."""

import math
from collections.abc import Callable

import numpy as np

from fourfold.inference.variation import Variations
from fourfold.numerics.arrays import Array
from fourfold.priors.base import Prior
from fourfold.priors.families import Beta, Normal


def best_value(variations: Variations) -> tuple[float, float]:
    """The best-fitting value under H1, on the link scale, and its log ratio to the null."""
    points = np.unique(np.clip(variations.landmarks, *variations.allowed))
    if variations.log_ratio(points).argmax() in (0, len(points) - 1):
        # The likelihood may rise all the way to a bound, as it does for a count of zero.
        reach = np.ptp(variations.landmarks) * np.array([0.2, 1, 5, 30])
        beyond = np.concatenate([points[0] - reach, points[-1] + reach])
        points = np.union1d(points, np.clip(beyond, *variations.allowed))
    return _maximum(variations.log_ratio, points, 8)


def class_bounds(variations: Variations) -> dict[str, float]:
    """The largest log BF10 in each class of prior, from the widest class to the narrowest."""
    origin = variations.origin
    best, highest = best_value(variations)
    distance = max(abs(best - origin), 1e-3 * float(np.ptp(variations.landmarks)))
    log_widths = np.linspace(-5, 3, 9)

    def two_points(log_width: Array) -> Array:
        points = origin + np.multiply.outer([-distance, distance], np.exp(log_width))
        logs: Array = np.logaddexp(*variations.log_ratio(points)) - math.log(2)
        return logs

    def widest(shape: Prior) -> float:
        def log_bf10(log_width: Array) -> Array:
            return variations.stretched(shape, origin, np.exp(log_width))

        return _maximum(log_bf10, log_widths, 4)[1]

    whole_line = variations.allowed == (-math.inf, math.inf)
    # Every symmetric prior mixes pairs of points, and every unimodal one mixes uniforms.
    found = {
        "any": highest,
        "symmetric": _maximum(two_points, log_widths, 8)[1] if whole_line else highest,
        "unimodal symmetric": widest(Beta(1, 1, origin - distance, origin + distance)),
        "normal": widest(Normal(origin, distance)),
    }
    return {name: max(bound, 0.0) for name, bound in found.items()}


def _maximum(function: Callable[[Array], Array], points: Array, zooms: int) -> tuple[float, float]:
    """Zoom in on the best of some sorted points, a batch at a time, since batches are cheap."""
    best, highest = math.nan, -math.inf
    for _ in range(zooms + 1):
        values = function(points)
        index = int(values.argmax())
        if values[index] >= highest:
            best, highest = float(points[index]), float(values[index])
        points = np.linspace(points[max(index - 1, 0)], points[min(index + 1, len(points) - 1)], 15)
    return best, highest
