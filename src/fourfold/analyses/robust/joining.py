"""A curve through a few costly values, which may have a cliff or a corner far from its peak."""

from dataclasses import dataclass

import numpy as np

from fourfold.numerics.arrays import Array

WINDOW = 7
_SUSPECT = 0.3


@dataclass(frozen=True, eq=False)
class Joined:
    """One polynomial for each gap between nodes, and a straight line beyond the ends.

    A spline would ring along its whole length after one corner, and could raise a false peak. Here
    a gap leans on the nodes to its smoother side, or is bridged by a line if it has none.
    """

    nodes: Array
    stencils: Array
    """The nodes that each gap's polynomial goes through, as window × gaps."""
    coefficients: Array
    """Of Newton's form, as window × gaps."""
    end_slopes: tuple[float, float]
    doubt: Array
    """The likely error in the middle of each gap."""

    @classmethod
    def through(cls, nodes: Array, values: Array) -> "Joined":
        differences = [values]
        for order in range(1, WINDOW):
            differences.append(np.diff(differences[-1]) / (nodes[order:] - nodes[:-order]))
        gaps, last = np.arange(len(nodes) - 1), len(nodes) - WINDOW
        starts = np.clip(gaps[:, None] - np.array([2, 3, 1, 4, 0, 5]), 0, last)
        middles = (nodes[1:] + nodes[:-1]) / 2
        distances = np.abs(nodes[starts[..., None] + np.arange(WINDOW)] - middles[:, None, None])
        doubts = np.abs(differences[-1][starts]) * distances.prod(axis=2) / distances.max(axis=2)
        doubt = doubts[:, :2].max(axis=1)
        choice = np.where(doubt < _SUSPECT, doubts[:, :2].argmin(axis=1), doubts.argmin(axis=1))
        start = starts[gaps, choice]
        stencils = nodes[start + np.arange(WINDOW)[:, None]]
        coefficients = np.array([column[start] for column in differences])
        rise = np.abs(np.diff(values))
        bulge = _evaluate(stencils, coefficients, middles) - (values[1:] + values[:-1]) / 2
        bridged = (doubt >= _SUSPECT) & (np.abs(bulge) > _SUSPECT + rise / 4)
        stencils[0, bridged], coefficients[:, bridged] = nodes[:-1][bridged], 0
        coefficients[:2, bridged] = values[:-1][bridged], differences[1][bridged]
        slopes = max(differences[1][0], 0.0), min(differences[1][-1], 0.0)
        least = np.maximum(doubts[gaps, choice], np.minimum(doubt, _SUSPECT))
        return cls(nodes, stencils, coefficients, slopes, np.minimum(least, rise + _SUSPECT))

    def __call__(self, x: Array) -> Array:
        inside = np.clip(x, self.nodes[0], self.nodes[-1])
        gap = self.nodes[1:-1].searchsorted(inside)
        values = _evaluate(self.stencils[:, gap], self.coefficients[:, gap], inside)
        return values + (x - inside) * np.where(x < inside, *self.end_slopes)


def _evaluate(stencils: Array, coefficients: Array, x: Array) -> Array:
    value: Array = coefficients[-1]
    for node, coefficient in zip(stencils[-2::-1], coefficients[-2::-1], strict=True):
        value = value * (x - node) + coefficient
    return value
