"""Many posteriors that are mixtures of normals, with their modes and HDIs found all at once."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from fourfold.analyses.meta.fit import Cloud
from fourfold.inference.cells import Interval
from fourfold.inference.posterior import DensityPosterior
from fourfold.numerics.arrays import Array, Index
from fourfold.numerics.integrals import around
from fourfold.numerics.mixtures import log_mixture

Components = Callable[[Index], tuple[Array, Array]]
"""Gives the means and variances of some studies' effects: study × point of the cloud."""

_CELLS_AT_ONCE = 12_000
_MOST_STEPS = 12


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Summarised(DensityPosterior):
    peak: float
    interval: Interval

    @cached_property
    def mode(self) -> float:
        return self.peak

    def _densest(self, level: float) -> Interval:
        return self.interval if level == self.level else super()._densest(level)


class _Mixtures(NamedTuple):
    means: Array
    sds: Array
    masses: Array

    def step(self, points: Array, level: float) -> Array:
        """Newton's step toward the low end of the HDI, the high end and the mode (rows)."""
        z = (points[:, :, None] - self.means) / self.sds
        terms = np.exp(-0.5 * z * z) / self.sds
        density = terms @ self.masses / np.sqrt(2 * np.pi)
        terms /= self.sds * np.sqrt(2 * np.pi)
        slope = -(terms * z) @ self.masses / density
        bend = (terms[2] * (z[2] ** 2 - 1) / self.sds) @ self.masses / density[2] - slope[2] ** 2
        below = special.ndtr(z[:2]) @ self.masses
        missing, tilt = level - below[1] + below[0], np.log(density[0] / density[1])
        determinant = density[1] * slope[0] - density[0] * slope[1]
        low = (missing * slope[1] - tilt * density[1]) / determinant
        high = (missing * slope[0] - tilt * density[0]) / determinant
        return np.stack([low, high, slope[2] / np.abs(bend)])

    def solve(
        self, points: Array, level: float, spread: Array, tolerance: float
    ) -> tuple[Array, NDArray[np.bool_]]:
        for _ in range(_MOST_STEPS):
            step = self.step(points, level)
            points = points + np.clip(step, -spread, spread)
            settled = np.asarray((np.abs(step) < tolerance * spread).all(axis=0))
            if settled.all():
                break
        return points, settled

    def highest(self) -> tuple[Array, NDArray[np.bool_]]:
        """The densest of the components' means, and whether the density peaks only once."""
        points = np.sort(self.means, axis=1)
        z = (points[:, :, None] - self.means[:, None]) / self.sds[:, None]
        density = (np.exp(-0.5 * z * z) / self.sds[:, None]) @ self.masses
        best, rise = density.argmax(axis=1)[:, None], np.diff(density)
        wrong_way = np.where(np.arange(rise.shape[1]) < best, -rise, rise)
        single = np.asarray((wrong_way <= 1e-9 * density[:, 1:]).all(axis=1))
        return np.take_along_axis(points, best, 1)[:, 0], single


def shrunken(
    components: Components, count: int, cloud: Cloud, level: float, regular: bool
) -> list[DensityPosterior]:
    """`regular` says that each layer of the cloud is a single smooth hump.

    One normal for each layer then shows whether a posterior has one peak, and starts the search.
    Any other posterior is left to tabulate itself.
    """
    starts = np.flatnonzero(np.diff(cloud.layer, prepend=-1))
    weights = np.add.reduceat(cloud.masses, starts)
    shares, score = cloud.masses / weights[cloud.layer], special.ndtri((1 + level) / 2)
    posteriors: list[DensityPosterior] = []
    for rows in np.array_split(np.arange(count), -(-count * len(shares) // _CELLS_AT_ONCE)):
        means, variances = components(rows)
        centres = np.add.reduceat(shares * means, starts, axis=1)
        squares = variances + (means - centres[:, cloud.layer]) ** 2
        rough = _Mixtures(centres, np.add.reduceat(shares * squares, starts, 1) ** 0.5, weights)
        middle = centres @ weights
        spread = np.exp(np.log(np.hypot(rough.sds, centres - middle[:, None])) @ weights)
        with np.errstate(all="ignore"):
            peak, single = rough.highest()
            points = np.stack([middle - score * spread, middle + score * spread, peak])
            points, _ = rough.solve(points, level, spread, 0.02)
            exact = _Mixtures(means, np.sqrt(variances), cloud.masses)
            points, settled = exact.solve(points, level, spread, 3e-4)
        sound = regular & single & settled & (points[0] < points[2]) & (points[2] < points[1])
        found = zip(rows.tolist(), around(middle, spread), sound, points.T.tolist(), strict=True)
        for row, landmarks, is_sound, (low, high, mode) in found:
            density = partial(_log_density, components, row, cloud.masses)
            summarised = partial(_Summarised, peak=mode, interval=Interval(low, high))
            kind = summarised if is_sound else DensityPosterior
            posteriors.append(kind(density, landmarks, name="effect", level=level))
    return posteriors


def _log_density(components: Components, row: int, masses: Array, values: Array) -> Array:
    (means,), (variances,) = components(np.array([row]))
    return log_mixture(means, np.sqrt(variances), np.log(masses), math.inf, values)
