"""A smooth density through draws, for pictures, modes and the shape of an HDI."""

from dataclasses import dataclass

import numpy as np

from fourfold.numerics.arrays import Array

_BINS_PER_BANDWIDTH = 4
_MOST_BINS = 2000
_REACH = 6


@dataclass(frozen=True, eq=False)
class Smoothed:
    """A kernel estimate, on a scale that pulls in long tails, reflected at the extreme draws.

    A second pass smooths the ratio of the draws to the first, which removes most of the blur.
    Calling it gives the log density, up to a constant.
    """

    centre: float
    unit: float
    bandwidth: float
    bins: Array
    masses: Array
    """Two columns, one for each pass, with a row for each bin and for its mirror images."""
    support: tuple[float, float]
    grid: Array
    """Values close enough together to show every feature."""

    @classmethod
    def of(cls, ordered: Array, weights: Array, effective_size: float) -> "Smoothed":
        """From sorted values and weights that sum to one."""
        low, centre, high = np.interp([0.25, 0.5, 0.75], weights.cumsum(), ordered).tolist()
        unit = 2 * ((high - low) or float(np.ptp(ordered)))
        position = np.arcsinh((ordered - centre) / unit)
        first, last = position[[0, -1]]
        # The quartiles do not show a narrow peak beside a far one, or one that is close to a bound.
        marks = np.interp(np.linspace(0, 1, 41), weights.cumsum(), position)
        fifths = marks[8:] - marks[:-8]
        peak = marks[fifths.argmin() + 4]
        room = max(min(peak - first, last - peak), 0.1)
        spread = min(0.5, 4 * fifths.min(), 1.5 * room)
        bandwidth = max(
            spread * effective_size**-0.2, _BINS_PER_BANDWIDTH * (last - first) / _MOST_BINS
        )
        bandwidth = min(bandwidth, (last - first) / _REACH)
        count = int((last - first) / bandwidth * _BINS_PER_BANDWIDTH) + 1
        step = (last - first) / count
        cell, fraction = np.divmod((position - first) / step, 1)
        masses = np.zeros(count + 1)
        for side, share in enumerate((1 - fraction, fraction)):
            places = np.minimum(cell.astype(int) + side, count)
            masses += np.bincount(places, weights * share, count + 1)
        masses[[0, -1]] *= 2
        margin = _REACH * _BINS_PER_BANDWIDTH
        kernel = np.exp(-0.5 * (np.arange(-margin, margin + 1) * step / bandwidth) ** 2)
        pilot = np.convolve(np.pad(masses, margin, "reflect"), kernel, "valid")
        both = np.stack([masses, masses / np.maximum(pilot, 1e-300)], axis=1)
        bins = first + step * np.arange(-margin, count + 1 + margin)
        mirrored = np.pad(both, ((margin, margin), (0, 0)), "reflect")
        support = float(ordered[0]), float(ordered[-1])
        grid = np.clip(centre + unit * np.sinh(bins[margin:-margin]), *support)
        return cls(centre, unit, bandwidth, bins, mirrored, support, grid)

    def __call__(self, x: Array) -> Array:
        position = np.arcsinh((x - self.centre) / self.unit)
        kernels = np.exp(-0.5 * ((position[:, None] - self.bins) / self.bandwidth) ** 2)
        passes: Array = np.log(kernels @ self.masses + 1e-100).sum(axis=1)
        return passes - np.log(np.cosh(position))

    @property
    def landmarks(self) -> Array:
        return self.grid[:: 4 * _BINS_PER_BANDWIDTH]
