"""Roots of monotone functions."""

import math
from collections.abc import Callable

from fourfold.numerics.integrals import REAL_LINE, Range


def newton(
    rising: Callable[[float], tuple[float, float]],
    start: float,
    low: float,
    high: float,
    tolerance: float,
) -> float:
    """Newton's method on a function that returns its value and slope, kept inside a bracket.

    SciPy's solvers cost more per call than a whole HDI may.
    """
    x = start
    for _ in range(200):
        value, slope = rising(x)
        if value > 0:
            high = x
        else:
            low = x
        step = value / slope if slope > 0 else math.inf
        if abs(step) <= tolerance:
            return min(max(x - step, low), high)
        if high - low <= tolerance:
            break
        x = x - step if low < x - step < high else (low + high) / 2
    return x


def crossing(
    rising: Callable[[float], float], start: float, step: float, support: Range = REAL_LINE
) -> float:
    """Where a rising function passes zero, or the end of the support if it never does."""
    from scipy.optimize import brentq

    direction = -1 if rising(start) > 0 else 1
    end = support[direction > 0]
    near, reach = start, step
    for _ in range(300):
        far = near + direction * reach
        if direction * (far - end) >= 0:
            far = (near + end) / 2
        if far in (near, end):
            break
        if direction * rising(far) >= 0:
            return brentq(rising, near, far, xtol=1e-12 * min(step, abs(far - near)))
        near, reach = far, 2 * reach
    return end
