"""Grids that are dense where a density lives, and interpolation between their nodes."""

from dataclasses import dataclass

import numpy as np

from fourfold.numerics.arrays import Array, Index


@dataclass(frozen=True)
class Axis:
    """Nodes from `low` to `high`, evenly spaced within `core` of `centre` and spreading beyond.

    The fields are numbers, or arrays that describe one axis each.
    """

    low: Array
    high: Array
    centre: Array
    core: Array

    def __getitem__(self, chosen: Index | int) -> "Axis":
        return Axis(self.low[chosen], self.high[chosen], self.centre[chosen], self.core[chosen])

    def count(self, step: Array) -> Array:
        """How many nodes it takes for those at the centre to be `step` apart."""
        length = self._stretch(self.high) - self._stretch(self.low)
        return np.ceil(length * self.core / step) + 1

    def nodes(self, count: int) -> tuple[Array, Array]:
        """The nodes, along a new last axis, and their log weights in the trapezoid rule."""
        first, last = self._stretch(self.low)[..., None], self._stretch(self.high)[..., None]
        even = first + (last - first) * (np.arange(count) / (count - 1))
        core = self.core[..., None]
        weights = core * np.cosh(even) * (last - first) / (count - 1)
        return self.centre[..., None] + core * np.sinh(even), np.log(weights)

    def _stretch(self, values: Array) -> Array:
        return np.arcsinh((values - self.centre) / self.core)


def interpolate(table: Array, position: Array, order: int = 8) -> Array:
    """Read rows of `table` at fractional indices, by a polynomial through the nearest nodes.

    `position` has one row for each row of `table`, or a single row for all of them.
    """
    count = table.shape[-1]
    order = min(order, count)
    start = np.clip(np.floor(position) - (order // 2 - 1), 0, count - order).astype(np.intp)
    offset = position - start
    flat = start + count * np.arange(table.size // count).reshape(*table.shape[:-1], 1)
    differences = [np.ravel(table)]
    for _ in range(order - 1):
        differences.append(differences[-1][1:] - differences[-1][:-1])
    value: Array = differences[-1][flat]
    for degree in range(order - 2, -1, -1):
        value *= (offset - degree) / (degree + 1)
        value += differences[degree][flat]
    return value


def _lower_end(nodes: Array, log_density: Array, drop: float) -> float:
    """How far toward `nodes[0]`, or past it, a grid must go for every column to fall by `drop`."""
    fallen = log_density.max(axis=0) - log_density
    first = int(np.argmax((fallen < drop).any(axis=1)))
    if first > 0:
        return float(nodes[first - 1])
    near, far = abs(nodes[1] - nodes[0]), abs(nodes[2] - nodes[1])
    outer, inner = (fallen[1] - fallen[0]) / near, (fallen[2] - fallen[1]) / far
    bend = np.maximum(2 * (inner - outer) / (near + far), 1e-9)
    rise = outer - bend * near / 2
    left = np.maximum(drop - fallen[0], 0)
    root = np.sqrt(np.minimum(rise, 0) ** 2 + 2 * bend * np.where(rise > 0, drop, left))
    distance = min(((rise + root) / bend).max() + near / 2, 1.5 * abs(nodes[-1] - nodes[0]))
    return float(nodes[0] + distance * np.sign(nodes[0] - nodes[1]))


def ends(nodes: Array, log_density: Array, drops: tuple[float, float]) -> tuple[float, float]:
    """The range over which every column of `log_density` falls by `drops`, below and above."""
    return (
        _lower_end(nodes, log_density, drops[0]),
        _lower_end(nodes[::-1], log_density[::-1], drops[1]),
    )


def gauss_rule(values: Array, masses: Array, count: int) -> tuple[Array, Array]:
    """A few points and weights with the same first 2 × `count` moments as many (Golub–Welsch)."""
    basis = np.zeros((count, len(values)))
    basis[0] = np.sqrt(masses / masses.sum())
    mean = values @ basis[0] ** 2
    for degree in range(1, count):
        vector = (values - mean) * basis[degree - 1]
        for _ in range(2):
            vector -= basis @ vector @ basis
        basis[degree] = vector / np.linalg.norm(vector)
    nodes, vectors = np.linalg.eigh(basis * (values - mean) @ basis.T)
    return mean + nodes, vectors[0] ** 2
