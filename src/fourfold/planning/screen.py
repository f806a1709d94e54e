"""Deciding many studies with few analyses.

Where an analysis depends on a few statistics, a goal's margins are smooth functions of them. So
the analysis is run at some dozens of points in a box, and polynomials through those settle every
study whose margins are several times the polynomials' worst errors. The studies left in doubt lie
near a threshold: they get a smaller box, and in the end the analysis itself.
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fourfold.numerics.arrays import Array, Index

_SAFETY = 4.0
# In a wider box, a narrow feature could lie unseen between the nodes.
_WIDEST = 4.5
_NODES_PER_TERM = 1.6
_PADDING = 0.03
_MOST_PATCHES = 100
_POINTS_AT_ONCE = 4096
_PRIMES = np.array([2.0, 3.0, 5.0, 7.0, 11.0, 13.0])


@dataclass(frozen=True)
class Axes:
    """How a margin varies along each coordinate of a study."""

    scales: Array
    """The distance over which it bends. Infinite if it does not depend on the coordinate."""
    snap: Callable[[Array], Array]
    """Moves points to the nearest that are possible, with whole counts and sizes."""
    far: float = math.inf
    """Past this distance from zero, the first coordinate's scale grows in proportion."""

    def extents(self, low: Array, high: Array) -> Array:
        """A box's sides, in scales."""
        extents = (high - low) / self.scales
        extents[0] /= max(low[0] / self.far, -high[0] / self.far, 1)
        return extents


class Box(NamedTuple):
    low: Array
    high: Array
    degrees: tuple[int, ...]
    """Of the polynomial along each coordinate: 0 where the margins cannot vary."""

    @classmethod
    def around(cls, points: Array, axes: Axes) -> "Box":
        low, high = points.min(axis=1), points.max(axis=1)
        padding = _PADDING * (high - low)
        extents = axes.extents(low - padding, high + padding).tolist()
        degrees = (min(max(round(4 + math.log2(e)), 2), 6) if e else 0 for e in extents)
        return cls(low - padding, high + padding, tuple(degrees))

    @property
    def nodes(self) -> Array:
        low, high = self.low[:, None], self.high[:, None]
        return (low + high + _cube(self.degrees) * (high - low)) / 2

    def basis(self, points: Array) -> Array:
        local = {
            axis: (points[axis] - self.low[axis]) * (2 / (self.high[axis] - self.low[axis])) - 1
            for axis, degree in enumerate(self.degrees)
            if degree
        }
        steps = _terms(self.degrees)
        basis = np.empty((len(steps) + 1, points.shape[1]))
        basis[0] = 1
        for row, (parent, axis) in enumerate(steps, 1):
            np.multiply(basis[parent], local[axis], out=basis[row])
        return basis


class Patch(NamedTuple):
    box: Box
    coefficients: Array
    errors: Array


@dataclass
class Screen:
    """Points are columns. ``measure`` runs the analysis, and gives NaN where that fails."""

    measure: Callable[[Array], tuple[float, ...]]
    axes: Axes
    needs_all: bool = False
    """Whether the least of the margins decides, and not the greatest."""
    patches: list[Patch] = field(default_factory=list)
    backlog: list[Array] = field(default_factory=list)
    """Points analysed one by one. Once they have cost as much as a patch, one is fitted."""

    def __call__(self, points: Array) -> Array:
        """Numbers with the same signs as the deciding margins."""
        signs = np.full(points.shape[1], np.nan)
        doubtful = np.flatnonzero(np.isfinite(points[-1]))
        for patch in tuple(self.patches):
            doubtful = self._apply(patch, points, doubtful, signs)
        if len(doubtful):
            earlier, self.backlog = self.backlog, []
            self._settle(points, doubtful, signs, np.concatenate([points[:, :0], *earlier], axis=1))
        return signs

    def _settle(self, points: Array, doubtful: Index, signs: Array, earlier: Array) -> None:
        chosen = _columns(points, doubtful)
        wanted = np.concatenate([chosen, earlier], axis=1) if earlier.size else chosen
        box = Box.around(wanted, self.axes)
        cost = _cube(box.degrees).shape[1]
        # Counts repeat, and each distinct point costs one analysis however often it comes.
        if not len(doubtful) or not _more_distinct_than(wanted, cost):
            self._analyse(points, doubtful, signs)
            self.backlog = [*self.backlog[-200:], np.unique(wanted, axis=1)]
            return
        if self.axes.extents(box.low, box.high).max() <= _WIDEST and (patch := self._fit(box)):
            self.patches = [*self.patches[: _MOST_PATCHES - 1], patch]
            doubtful, earlier = self._apply(patch, points, doubtful, signs), points[:, :0]
            if not len(doubtful):
                return
            wanted = chosen = _columns(points, doubtful)
        low, high = wanted.min(axis=1), wanted.max(axis=1)
        extents = self.axes.extents(low, high)
        axis = int(np.argmax(extents))
        if not extents[axis] > 1e-9:
            self._analyse(points, doubtful, signs)
            return
        middle = (low[axis] + high[axis]) / 2
        for side in (True, False):
            half = doubtful[(chosen[axis] <= middle) == side]
            before = earlier[:, (earlier[axis] <= middle) == side]
            if len(half) or before.size:
                self._settle(points, half, signs, before)

    def _analyse(self, points: Array, indices: Index, signs: Array) -> None:
        deciding = min if self.needs_all else max
        signs[indices] = each(lambda point: deciding(self.measure(point)), points[:, indices])

    def _fit(self, box: Box) -> Patch | None:
        nodes = np.unique(self.axes.snap(box.nodes), axis=1)
        basis = box.basis(nodes).T
        inverse = np.linalg.pinv(basis, rcond=1e-10)
        freedom = 1 - np.einsum("ij,ji->i", basis, inverse)
        if freedom.min() < 1e-6:
            return None
        measured = [self.measure(node) for node in nodes.T]
        if not all(math.isfinite(sum(margins)) for margins in measured):
            return None
        coefficients = inverse @ measured
        # Each node's error, had it been left out of the fit.
        worst = np.abs((measured - basis @ coefficients) / freedom[:, None]).max(axis=0)
        return Patch(box, coefficients.T, _SAFETY * worst[:, None] + 1e-6)

    def _apply(self, patch: Patch, points: Array, doubtful: Index, signs: Array) -> Index:
        """Settle the points that a patch is sure of, and return the others."""
        deciding = np.min if self.needs_all else np.max
        box, axes, left = patch.box, np.isfinite(self.axes.scales), []
        for start in range(0, len(doubtful), _POINTS_AT_ONCE):
            indices = doubtful[start : start + _POINTS_AT_ONCE]
            block = _columns(points, indices)
            inside = ((block >= box.low[:, None]) & (block <= box.high[:, None]))[axes].all(axis=0)
            if inside.any():
                predicted = patch.coefficients @ box.basis(block)
                lowest, highest = (deciding(predicted + s * patch.errors, axis=0) for s in (-1, 1))
                clear = inside & (lowest * highest > 0)
                signs[indices[clear]] = lowest[clear]
                indices = indices[~clear]
            left.append(indices)
        return np.concatenate([doubtful[:0], *left])


def each(function: Callable[[Array], float], points: Array) -> Array:
    """A function of each point, worked out once for those that are the same."""
    distinct, position = np.unique(points, axis=1, return_inverse=True)
    return np.array([function(point) for point in distinct.T])[position]


def _columns(points: Array, indices: Index) -> Array:
    if len(indices) and indices[-1] - indices[0] == len(indices) - 1:
        return points[:, indices[0] : indices[-1] + 1]
    return points.take(indices, axis=1)


def _more_distinct_than(points: Array, count: int) -> bool:
    spaced = points[:, :: points.shape[1] // (20 * count) + 1]
    return len(np.unique(np.sqrt(_PRIMES[: len(points)]) @ spaced)) > count


@lru_cache(maxsize=256)
def _terms(degrees: tuple[int, ...]) -> list[tuple[int, int]]:
    """Each term but the constant, as an earlier one times a coordinate.

    A term's powers, each as a share of its axis's degree, sum to at most one.
    """
    every = itertools.product(*(range(degree + 1) for degree in degrees))
    kept = [p for p in every if sum(k / d for k, d in zip(p, degrees, strict=True) if d) < 1.001]
    steps = []
    for powers in kept[1:]:
        axis = next(axis for axis, power in enumerate(powers) if power)
        steps.append((kept.index((*powers[:axis], powers[axis] - 1, *powers[axis + 1 :])), axis))
    return steps


@lru_cache(maxsize=256)
def _cube(degrees: tuple[int, ...]) -> Array:
    """The corners of a cube, and evenly scattered points that crowd its faces as Chebyshev's do."""
    count = int(_NODES_PER_TERM * (len(_terms(degrees)) + 1)) + 4
    varying = np.array(degrees) > 0
    turns = np.outer(np.sqrt(_PRIMES[np.cumsum(varying) - 1]), np.arange(1, count + 1)) % 1
    corners = np.array(list(itertools.product(*([-1, 1] if d else [0] for d in degrees)))).T
    return np.concatenate([np.cos(np.pi * turns) * varying[:, None], corners], axis=1)
