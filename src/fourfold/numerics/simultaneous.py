"""The largest of several correlated t statistics: Tukey's and Dunnett's distributions.

Each is its Bonferroni bound times a smooth ratio, which tends to 1 in the tail. The ratio is
tabulated once for normal statistics, and then averaged over the estimated SD.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from numpy.polynomial import Chebyshev
from scipy import special

from fourfold.numerics.arrays import Array

LARGEST_LOADING = 0.99

_REACH = 24.0  # beyond this the ratio is constant to within rounding
_DEGREE = 160
_STEP = 0.05
_Z = np.arange(-_REACH - 8, _REACH + 8, _STEP)
_WEIGHTS = _STEP * np.exp(-(_Z**2) / 2) / math.sqrt(2 * math.pi)


@dataclass(frozen=True)
class Largest:
    """The distribution of the largest statistic in a family."""

    log_ratio: Chebyshev
    """Of the chance that the largest normal statistic exceeds x, to the chance that one does."""

    def log_sf(self, t: float, df: float) -> float:
        """Log P(largest ≥ t), when all share one estimate of the SD."""
        # The trapezoid rule, over the log of the estimated SD, which has a long left tail.
        width, peak = 1 / math.sqrt(2 * df), -0.5 * math.log1p(max(t, 0) ** 2 / df)
        offsets = np.arange(-30 / df - 10 * width, min(12 * width, 4), min(width / 2, _STEP))
        x = t * np.exp(peak + offsets)
        terms = _log_sd_density(peak + offsets, df) + special.log_ndtr(-x) + self._ratio_at(x)
        total = np.logaddexp.reduce(_log_sd_density(offsets, df))
        return min(float(np.logaddexp.reduce(terms) - total), 0.0)

    def _ratio_at(self, x: Array) -> Array:
        """As a sum of cosines, which is several times quicker than NumPy's recurrence."""
        low, high = self.log_ratio.domain
        angles = np.arccos(np.clip((2 * x - low - high) / (high - low), -1, 1))
        return np.asarray(np.cos(np.outer(angles, np.arange(_DEGREE + 1))) @ self.log_ratio.coef)


def _log_sd_density(log_sd: Array, df: float) -> Array:
    growth: Array = np.expm1(2 * log_sd)
    return df * (log_sd - growth / 2)


@lru_cache(maxsize=64)
def tukey(means: int) -> Largest:
    """Of the absolute t statistics of all pairs among independent means."""

    def exceedance(x: Array) -> Array:
        top = special.ndtr(_Z)
        far_below = special.ndtr(_Z - math.sqrt(2) * x[:, None]) / top
        some = -np.expm1(special.xlog1py(means - 1, -far_below))
        return np.asarray(some @ (means * top ** (means - 1) * _WEIGHTS))

    return _tabulated(exceedance, 0.0)


def dunnett(loadings: Array, two_sided: bool) -> Largest:
    """Of statistics whose correlations are the products of their loadings."""
    loadings = np.clip(loadings, -LARGEST_LOADING, LARGEST_LOADING)

    def exceedance(x: Array) -> Array:
        log_none = np.zeros((len(x), len(_Z)))
        for loading in loadings:
            spread = math.sqrt(1 - loading**2)
            beyond = special.ndtr((loading * _Z - x[:, None]) / spread)
            both = beyond + special.ndtr((-loading * _Z - x[:, None]) / spread) * two_sided
            log_none += special.xlog1py(1, -np.minimum(both, 1))
        return np.asarray(-np.expm1(log_none) @ _WEIGHTS)

    return _tabulated(exceedance, 0.0 if two_sided else -8.0)


def one_factor(correlations: Array) -> Array:
    """Loadings whose products fit the correlations by least squares."""
    others = correlations - np.diag(np.diag(correlations))
    values, vectors = np.linalg.eigh(others)
    loadings = vectors[:, -1] * math.sqrt(max(values[-1], 0))
    for _ in range(200):
        for i, row in enumerate(others):
            rest = loadings @ loadings - loadings[i] ** 2
            loadings[i] = np.clip(row @ loadings / max(rest, 1e-12), -1, 1)
    return np.asarray(loadings)


def _tabulated(exceedance: Callable[[Array], Array], lowest: float) -> Largest:
    return Largest(
        Chebyshev.interpolate(partial(_log_ratio, exceedance), _DEGREE, (lowest, _REACH))
    )


def _log_ratio(exceedance: Callable[[Array], Array], x: Array) -> Array:
    return np.asarray(np.log(exceedance(x)) - special.log_ndtr(-x))
