"""The peaks of many smooth log densities in a few dimensions, found together."""

from collections.abc import Callable
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from fourfold.numerics.arrays import Array, Index

Flags = np.typing.NDArray[np.bool_]
SliceDensity = Callable[[Array, Index], Array]
"""Maps points (rows × dimensions × points), and the density each row is of, to log values."""

_MOST_STEPS = 120
_CLOSE_ENOUGH = 0.25
_PROBE = 0.03
_LEAST_CURVATURE = 0.1
_SAME_PEAK = 1.5
_REACH = 4.0
_NEGLIGIBLE = 12.0
_MOST_PEAKS = 6


class Peaks(NamedTuple):
    """Normal approximations, sorted by the density they belong to and then by falling mass."""

    owner: Index
    centre: Array
    root: Array
    """Lower triangular, with root @ root.T the covariance."""
    log_mass: Array

    def select(self, which: Index | Flags) -> "Peaks":
        return Peaks._make(column[which] for column in self)

    def copy(self) -> "Peaks":
        return Peaks._make(column.copy() for column in self)

    @property
    def highest(self) -> "Peaks":
        return self.select(np.diff(self.owner, prepend=-1) > 0)

    @property
    def major(self) -> "Peaks":
        """Without the peaks that add nothing to their density's integral."""
        rank = np.arange(len(self.owner)) - self.owner.searchsorted(self.owner)
        heavy = self.log_mass >= self.highest.log_mass[self.owner] - _NEGLIGIBLE
        return self.select(heavy & (rank < _MOST_PEAKS))

    @property
    def ruggedness(self) -> Array:
        """For each density, its number of lesser peaks times their share of its mass."""
        relative = np.exp(np.fmin(self.log_mass - self.highest.log_mass[self.owner], 0))
        return (np.bincount(self.owner) - 1) * (1 - 1 / np.bincount(self.owner, relative))

    def improved(self, log_density: SliceDensity, others: "Peaks") -> "Peaks":
        """Peaks of a smooth stand-in for a density, with the density's own where they differ.

        The stand-in's are kept, since Newton's method misjudges a peak on a kink or a cliff.
        """
        heights = log_density(self.centre[:, :, None], self.owner)[:, 0]
        own = self._replace(log_mass=np.maximum(heights, -1e300) + log_volume(self.root))
        return _distinct(Peaks._make(map(np.concatenate, zip(own, others, strict=True))))

    def with_shoulders(self, count: int) -> "Peaks":
        """The peaks of ``count`` densities, given that later owners stand for their shoulders.

        A shoulder is kept if it has mass and lies beyond the reach of every true peak's rule.
        """
        shoulder, owner = np.divmod(self.owner, count)
        own, peak = ((owner[:, None] == owner) & (shoulder[:, None] > shoulder)).nonzero()
        slight = self.log_mass[own] < self.log_mass[peak] - _NEGLIGIBLE
        keep = np.ones(len(owner), dtype=bool)
        keep[own[slight | (self.distance(peak, own) < _REACH)]] = False
        kept = self._replace(owner=owner).select(keep)
        return kept.select(np.lexsort((-kept.log_mass, kept.owner)))

    def distance(self, first: Index, second: Index) -> Array:
        """From some peaks to others, in the former's SDs."""
        apart = (self.centre[second] - self.centre[first])[:, :, None]
        lengths: Array = np.linalg.norm(np.linalg.solve(self.root[first], apart), axis=(1, 2))
        return lengths

    def rivals(self) -> tuple[Index, Index]:
        """Every ordered pair of different peaks of one density."""
        same = self.owner[:, None] == self.owner
        np.fill_diagonal(same, False)
        first, second = same.nonzero()
        return first, second


def climb(log_density: SliceDensity, starts: Array, owner: Index, probe: float) -> Peaks:
    """Newton's method in a trust region, from each start. Repeated peaks are dropped.

    The coordinates should each matter on a scale of about one. ``probe`` is a first step for
    finite differences. The peaks only guide an integration rule, so they need not be precise.
    """
    count, size = starts.shape
    offsets, to_gradient, to_curvature = _stencil(size)
    best, trial, height = starts.copy(), starts.copy(), np.full(count, -np.inf)
    steps, radius = np.zeros_like(starts), np.full(count, 0.75)
    probes, precision = np.full_like(starts, probe), np.tile(np.eye(size), (count, 1, 1))
    rows = np.arange(count)
    for _ in range(_MOST_STEPS):
        points = trial[rows, :, None] + probes[rows, :, None] * offsets
        values = log_density(points, owner[rows])
        rose = (values[:, 0] > height[rows]) & np.isfinite(values).all(axis=1)
        radius[rows] *= np.where(rose, 2, 0.25)
        moved, values = rows[rose], values[rose]
        best[moved], height[moved] = trial[moved], values[:, 0]
        values = values - values[:, :1]
        gradient = values @ to_gradient / probes[moved]
        curvature = (values @ to_curvature).reshape(-1, size, size)
        precision[moved] = _positive(curvature, probes[moved])
        steps[moved] = np.linalg.solve(precision[moved], gradient[:, :, None])[:, :, 0]
        probes[moved] = _PROBE / np.sqrt(precision[moved].diagonal(0, 1, 2))
        slack = np.minimum(1 + (height.max() - height[moved]) / 3, 6)
        arrived = moved[(gradient * steps[moved]).sum(axis=1) < _CLOSE_ENOUGH * slack]
        length = np.abs(steps[rows]).max(axis=1) + 1e-300
        radius[rows] = np.minimum(radius[rows], 2 * length)
        trial[rows] = best[rows] + steps[rows] * np.minimum(radius[rows] / length, 1)[:, None]
        best[arrived], radius[arrived] = trial[arrived], 0
        rows = rows[radius[rows] > 1e-3 * probes[rows].min(axis=1)]
        if not len(rows):
            break
    root = np.linalg.cholesky(np.linalg.inv(precision))
    return _distinct(Peaks(owner, best, root, height + log_volume(root)))


def log_volume(root: Array) -> Array:
    logs: Array = np.log(root.diagonal(0, 1, 2)).sum(axis=1)
    return logs


def _positive(curvature: Array, probes: Array) -> Array:
    """A precision matrix that points uphill even at a saddle or on a plateau."""
    values, vectors = np.linalg.eigh(curvature)
    values = np.abs(values)
    values += 1e-9 * values.max(axis=1, keepdims=True)
    vectors = vectors / probes[:, :, None]
    precision: Array = (vectors * values[:, None]) @ vectors.mT
    return precision + _LEAST_CURVATURE * np.eye(probes.shape[1])


def _distinct(peaks: Peaks) -> Peaks:
    peaks = peaks.select(np.lexsort((-peaks.log_mass, peaks.owner)))
    first, second = peaks.rivals()
    higher, lower = first[first < second], second[first < second]
    distance = peaks.distance(higher, lower)
    keep = np.ones(len(peaks.owner), dtype=bool)
    keep[lower[(distance < _SAME_PEAK) | (peaks.log_mass[lower] == -np.inf)]] = False
    return peaks.select(keep)


@cache
def _stencil(size: int) -> tuple[Array, Array, Array]:
    """Offsets (dimensions × points), and the maps from their values to slope and −Hessian."""
    axes = np.eye(size)
    diagonals = [axes[i] + axes[j] for i, j in combinations(range(size), 2)]
    offsets = np.array([np.zeros(size), *axes, *-axes, *diagonals])
    squares = -0.5 * (offsets[:, :, None] * offsets[:, None]).reshape(len(offsets), -1)
    fit = np.linalg.pinv(np.hstack([offsets, squares])).T
    return offsets.T, fit[:, :size], fit[:, size:]
