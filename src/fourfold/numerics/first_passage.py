"""The chance that an accumulating statistic first leaves its bounds at each look."""

import math

import numpy as np
from scipy import special

from fourfold.numerics.arrays import Array

_NEGLIGIBLE_SDS = 10.0


def normal_exits(sizes: Array, lower: Array, upper: Array) -> tuple[float, float]:
    """The probabilities that a z statistic first exits below, and above, its bounds.

    The statistic is standard normal at each of the cumulative ``sizes``. The density of the
    paths still inside is carried from look to look (Armitage, McPherson & Rowe, 1969).
    """
    totals, weights = np.zeros(1), np.ones(1)
    steps = np.sqrt(np.diff(sizes, prepend=0))
    below = above = 0.0
    for look, (root, step) in enumerate(zip(np.sqrt(sizes), steps, strict=True)):
        below += float(weights @ special.ndtr((lower[look] * root - totals) / step))
        above += float(weights @ special.ndtr((totals - upper[look] * root) / step))
        low, high = np.clip([lower[look], upper[look]], -_NEGLIGIBLE_SDS, _NEGLIGIBLE_SDS) * root
        if look == len(sizes) - 1 or low >= high:
            break
        count = 16 + math.ceil(2.5 * (high - low) / steps[look : look + 2].min())
        nodes, rule = special.roots_legendre(count)
        inside = low + (high - low) * (nodes + 1) / 2
        kernel = np.exp(-0.5 * ((inside[:, None] - totals) / step) ** 2) / (
            step * math.sqrt(2 * math.pi)
        )
        totals, weights = inside, kernel @ weights * rule * (high - low) / 2
    return below, above


def binomial_exits(
    sizes: list[int], lower: list[int], upper: list[int], chance: float
) -> tuple[float, float]:
    """The probabilities that a count is first at most ``lower``, and at least ``upper``."""
    weights, least, seen = np.ones(1), 0, 0
    below = above = 0.0
    for size, low, high in zip(sizes, lower, upper, strict=True):
        added = np.arange(size - seen + 1)
        log_choose = -np.log1p(size - seen) - special.betaln(added + 1, added[::-1] + 1)
        log_chances = special.xlogy(added, chance) + special.xlog1py(added[::-1], -chance)
        weights = np.convolve(weights, np.exp(log_choose + log_chances))
        counts = least + np.arange(len(weights))
        below += float(weights[counts <= low].sum())
        above += float(weights[counts >= high].sum())
        inside = (counts > low) & (counts < high)
        if not inside.any():
            break
        weights, least, seen = weights[inside], int(counts[inside][0]), size
    return below, above
