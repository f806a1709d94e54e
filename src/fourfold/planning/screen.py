"""Deciding many studies with few analyses.

Where an analysis depends on a few statistics, a goal's margin is a smooth function of them. So
the analysis is run at some dozens of points in a box, and a polynomial through those settles
every study whose margin is several times the polynomial's worst error. The studies left in doubt
lie near the threshold: they get a smaller box, and in the end the analysis itself.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from fourfold.numerics.arrays import Array, Index

_SAFETY = 4.0
_NODES_PER_TERM = 1.6
_PADDING = 0.03
_MOST_PATCHES = 60
_POINTS_AT_ONCE = 4096
_PRIMES = np.array([2.0, 3.0, 5.0, 7.0, 11.0, 13.0])


@dataclass(frozen=True)
class Axes:
    """How a margin varies along each coordinate of a study."""

    scales: Array
    """The distance over which it bends. Infinite if it does not depend on the coordinate."""
    reach: Array
    """How far beyond the studies at hand a box extends, in the hope of later ones."""
    snap: Callable[[Array], Array]
    """Moves points to the nearest that are possible, with whole counts and sizes."""


@dataclass(frozen=True)
class Patch:
    axes: Index
    low: Array
    high: Array
    degrees: tuple[int, ...]
    coefficients: Array
    error: float

    def holds(self, points: Array) -> np.typing.NDArray[np.bool_]:
        inside = np.ones(points.shape[1], dtype=bool)
        for axis, low, high in zip(self.axes, self.low, self.high, strict=True):
            inside &= (points[axis] >= low) & (points[axis] <= high)
        return inside

    def __call__(self, points: Array) -> Array:
        blocks = np.split(points, range(_POINTS_AT_ONCE, points.shape[1], _POINTS_AT_ONCE), axis=1)
        return np.concatenate(
            [
                self.coefficients @ _basis(b[self.axes], self.low, self.high, self.degrees)
                for b in blocks
            ]
        )


@dataclass
class Screen:
    """Points are columns. ``margin`` runs the analysis, and is NaN where that fails."""

    margin: Callable[[Array], float]
    axes: Axes
    patches: list[Patch] = field(default_factory=list)
    backlog: list[Array] = field(default_factory=list)
    """Points analysed one by one. Once they have cost as much as a patch, one is fitted."""

    def __call__(self, points: Array) -> Array:
        """Numbers with the same signs as the margins."""
        margins = np.full(points.shape[1], np.nan)
        doubtful = np.flatnonzero(np.isfinite(points).all(axis=0))
        for patch in tuple(self.patches):
            doubtful = _apply(patch, points, doubtful, margins)
        self._settle(points, doubtful, margins, self.backlog)
        return margins

    def _settle(self, points: Array, doubtful: Index, margins: Array, earlier: list[Array]) -> None:
        if not len(doubtful):
            return
        chosen = points[:, doubtful]
        wanted = np.concatenate([chosen, *earlier], axis=1)
        low, high = wanted.min(axis=1), wanted.max(axis=1)
        padding = self.axes.reach + _PADDING * (high - low)
        low, high = low - padding, high + padding
        extents = (high - low) / self.axes.scales
        cost = _nodes(_degrees(extents[extents > 0])).shape[1]
        # Counts repeat, and each distinct point costs one analysis however often it comes.
        if np.unique(wanted[:, :: wanted.shape[1] // (20 * cost) + 1], axis=1).shape[1] <= cost:
            distinct, position = np.unique(chosen, axis=1, return_inverse=True)
            margins[doubtful] = np.array([self.margin(point) for point in distinct.T])[position]
            self.backlog = [*self.backlog[-200:], distinct]
            return
        if earlier:
            self.backlog = []
        if patch := self._fit(low, high, extents):
            self.patches = [*self.patches[: _MOST_PATCHES - 1], patch]
            doubtful = _apply(patch, points, doubtful, margins)
        if not len(doubtful):
            return
        spans = np.ptp(points[:, doubtful], axis=1)
        axis = int(np.argmax(spans / self.axes.scales))
        values = points[axis, doubtful]
        lower = values <= values.min() + spans[axis] / 2
        for half in (doubtful[lower], doubtful[~lower]):
            if len(half) < len(doubtful):
                self._settle(points, half, margins, [])
            else:
                margins[half] = self.margin(points[:, half[0]])

    def _fit(self, low: Array, high: Array, extents: Array) -> Patch | None:
        varying = extents > 0
        degrees = _degrees(extents[varying])
        cube = _nodes(degrees)
        nodes = np.repeat(((low + high) / 2)[:, None], cube.shape[1], axis=1)
        nodes[varying] += cube * (high - low)[varying, None] / 2
        nodes = np.unique(self.axes.snap(nodes), axis=1)
        axes = np.flatnonzero(np.isfinite(self.axes.scales))
        everywhere = tuple(
            np.bincount(np.flatnonzero(varying[axes]), degrees, len(axes)).astype(int)
        )
        basis = _basis(nodes[axes], low[axes], high[axes], everywhere).T
        inverse = np.linalg.pinv(basis, rcond=1e-10)
        freedom = 1 - np.einsum("ij,ji->i", basis, inverse)
        if freedom.min() < 1e-6:
            return None
        values = np.array([self.margin(node) for node in nodes.T])
        if not np.isfinite(values).all():
            return None
        coefficients = inverse @ values
        # Each node's error, had it been left out of the fit.
        worst = float(np.abs((values - basis @ coefficients) / freedom).max())
        return Patch(axes, low[axes], high[axes], everywhere, coefficients, _SAFETY * worst + 1e-6)


def _apply(patch: Patch, points: Array, doubtful: Index, margins: Array) -> Index:
    chosen = points[:, doubtful] if len(doubtful) < points.shape[1] else points
    inside = np.flatnonzero(patch.holds(chosen))
    if not len(inside):
        return doubtful
    predicted = patch(chosen[:, inside] if len(inside) < len(doubtful) else chosen)
    clear = np.abs(predicted) > patch.error
    margins[doubtful[inside[clear]]] = predicted[clear]
    return np.delete(doubtful, inside[clear])


def _degrees(extents: Array) -> tuple[int, ...]:
    return tuple(np.clip(np.rint(4 + np.log2(extents)), 2, 6).astype(int).tolist())


@lru_cache(maxsize=256)
def _powers(degrees: tuple[int, ...]) -> Index:
    """The terms whose powers, each as a share of its axis's degree, sum to at most one."""
    every = np.array(list(itertools.product(*(range(degree + 1) for degree in degrees))), np.intp)
    return every[(every / np.maximum(degrees, 1)).sum(axis=1) <= 1 + 1e-9]


@lru_cache(maxsize=256)
def _nodes(degrees: tuple[int, ...]) -> Array:
    """The corners of a cube, and evenly scattered points that crowd its faces as Chebyshev's do."""
    count = int(_NODES_PER_TERM * len(_powers(degrees))) + 4
    turns = np.outer(np.sqrt(_PRIMES[: len(degrees)]), np.arange(1, count + 1)) % 1
    corners = np.array(list(itertools.product((-1.0, 1.0), repeat=len(degrees)))).T
    return np.concatenate([np.cos(np.pi * turns), corners], axis=1)


def _basis(points: Array, low: Array, high: Array, degrees: tuple[int, ...]) -> Array:
    powers = _powers(degrees)
    basis = np.ones((len(powers), points.shape[1]))
    for axis, degree in enumerate(degrees):
        if degree:
            local = (2 * points[axis] - low[axis] - high[axis]) / (high[axis] - low[axis])
            rows = np.ones((degree + 1, len(local)))
            for power in range(degree):
                np.multiply(rows[power], local, out=rows[power + 1])
            basis *= rows[powers[:, axis]]
    return basis
