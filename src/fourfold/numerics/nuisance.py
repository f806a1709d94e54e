"""Integrating out, or sampling, a smooth nuisance parameter for many rows at once.

On an analytic peak the trapezoid rule converges faster than any power of the step, with about
25 nodes. Kinks and jumps need the panels of ``integrals`` instead.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fourfold.errors import AccuracyError
from fourfold.numerics.arrays import Array, LogDensity

ERROR = 2e-8
"""A bound on the error of each log integral."""
MOST_NODES = 2**20

_NEGLIGIBLE_END = 3e-9
_RESOLVED = 6e-4


class Grid(NamedTuple):
    """A settled rule: its nodes, each row's values relative to its largest, and the integrals."""

    nodes: Array
    heights: Array
    log_integral: Array


def settle(
    log_density: LogDensity,
    low: float | Array,
    high: float | Array,
    step: float,
    most: int = MOST_NODES,
) -> Grid:
    """Integrate along the last axis, widening and refining the grid until every row holds.

    ``low`` and ``high`` are numbers, or one value for each row, and should enclose every peak.
    ``log_density`` maps the nodes to an array of rows × nodes.
    """
    while True:
        span = np.subtract(high, low)
        count = max(math.ceil(span.max() / step), 8) + 1
        if count > most:
            raise AccuracyError("A nuisance parameter could not be integrated out.")
        fractions, probes = _rule(count)
        nodes = np.asarray(low)[..., None] + span[..., None] * fractions
        log_values = log_density(nodes)
        top = np.maximum(log_values.max(axis=-1), -1e300)
        heights = np.exp(log_values - top[..., None])
        sums = heights @ probes
        total, cosine, sine = sums[..., 0], sums[..., 1], sums[..., 2]
        # What is left at 0.4 cycles a step, to the power 2.5, bounds the aliasing error.
        noise = 1e-14 * np.abs(top)
        coarse = (np.hypot(cosine, sine) > (_RESOLVED + noise) * total).any()
        short_below = heights[..., 0].max() > _NEGLIGIBLE_END
        short_above = heights[..., -1].max() > _NEGLIGIBLE_END
        if short_below or short_above:
            low, high = low - 0.4 * span * short_below, high + 0.4 * span * short_above
        elif coarse:
            step = min(step, span.max() / (count - 1)) / 1.6
        else:
            return Grid(nodes, heights, top + np.log(total * (span / (count - 1)) + 1e-320))


def draw(grid: Grid, rng: np.random.Generator) -> Array:
    """One value from each row, taking its density as constant around each node.

    That adds a twelfth of the squared step to the variance, so settle on a fine step.
    """
    cumulative = grid.heights.cumsum(axis=-1)
    target = rng.random(len(cumulative)) * cumulative[:, -1]
    chosen = (cumulative < target[:, None]).sum(axis=-1)
    first, step = grid.nodes[..., 0], grid.nodes[..., 1] - grid.nodes[..., 0]
    values: Array = first + step * (chosen + rng.random(len(chosen)) - 0.5)
    return values


@lru_cache(maxsize=64)
def _rule(count: int) -> tuple[Array, Array]:
    angle = 0.8 * np.pi * np.arange(count)
    return np.linspace(0, 1, count), np.stack([np.ones(count), np.cos(angle), np.sin(angle)], 1)
