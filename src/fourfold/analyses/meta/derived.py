"""Posteriors of quantities that follow from μ and τ."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from fourfold.inference.pivots import Pivot, Statistic
from fourfold.inference.posterior import DensityPosterior
from fourfold.numerics.arrays import Array
from fourfold.numerics.grids import interpolate
from fourfold.numerics.integrals import Range, around
from fourfold.numerics.mixtures import log_mixture
from fourfold.numerics.scales import Scale

Moments = Callable[[], tuple[float | None, float | None]]
"""Gives a mean and an SD, each ``None`` if it does not exist."""

_SCORES = np.linspace(-4, 4, 321)
_MISFIT = 3e-4
_STIFFNESSES = 10.0 ** np.arange(7, -1, -1)


@dataclass(frozen=True)
class ShareOfVariance(Scale):
    """I²: τ² as a share of τ² plus a typical study's sampling variance."""

    variance: float

    def working(self, natural: ArrayLike) -> Array:
        share = np.clip(np.asarray(natural, dtype=float), 0, 1)
        with np.errstate(divide="ignore"):
            return np.asarray(np.sqrt(self.variance * share / (1 - share)))

    def natural(self, working: ArrayLike) -> Array:
        return np.asarray(np.sin(np.arctan2(np.asarray(working), math.sqrt(self.variance))) ** 2)

    def log_slope(self, working: Array) -> Array:
        log_total: Array = np.log(self.variance + working**2)
        return np.log(working) + math.log(2 * self.variance) - 2 * log_total


@dataclass(frozen=True)
class Sinh(Scale):
    """Linear within `unit` of `origin`, and logarithmic beyond."""

    origin: float
    unit: float

    def working(self, natural: ArrayLike) -> Array:
        offset: Array = (np.asarray(natural, dtype=float) - self.origin) / self.unit
        return np.arcsinh(offset)

    def natural(self, working: ArrayLike) -> Array:
        offset: Array = np.sinh(np.asarray(working, dtype=float))
        return self.origin + self.unit * offset

    def log_slope(self, working: Array) -> Array:
        return np.logaddexp(working, -working) + math.log(self.unit / 2)


@dataclass(frozen=True)
class RescaledPivot(Pivot):
    """The same test and interval, stated in the natural values of a scale."""

    working: Pivot
    scale: Scale

    @property
    def support(self) -> Range:
        return self.scale.natural_range(self.working.support)

    @property
    def value(self) -> float:
        return float(self.scale.natural(self.working.value))

    def statistic(self, null: float) -> Statistic:
        return self.working.statistic(float(self.scale.working(null)))

    def log_tails(self, parameter: float) -> tuple[float, float]:
        return self.working.log_tails(float(self.scale.working(parameter)))

    def interval(self, tail: float) -> Range:
        return self.scale.natural_range(self.working.interval(tail))


def normal_mixture(
    means: Array, sds: Array, masses: Array, name: str, level: float
) -> DensityPosterior:
    """The posterior of a quantity that is normal given μ and τ."""
    middle = float(np.average(means, weights=masses))
    spread = math.exp(np.average(np.log(np.hypot(sds, means - middle)), weights=masses))
    density = partial(log_mixture, means, sds, np.log(masses), math.inf)
    return DensityPosterior(density, around(middle, spread), name=name, level=level)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _WithMoments(DensityPosterior):
    moments: Moments

    @cached_property
    def _both(self) -> tuple[float | None, float | None]:
        return self.moments()

    @cached_property
    def mean(self) -> float | None:
        return self._both[0]

    @cached_property
    def sd(self) -> float | None:
        return self._both[1]


def with_moments(posterior: DensityPosterior, moments: Moments) -> DensityPosterior:
    """Give a density that misses the farthest tails the mean and SD of the whole."""
    parts = {each.name: getattr(posterior, each.name) for each in fields(posterior)}
    return _WithMoments(**parts, moments=moments)


def from_even_draws(
    draws: Array, weights: Array, scale: Scale, name: str, level: float
) -> DensityPosterior:
    """The smoothest density that keeps to the quantiles of weighted quasi-random draws.

    It is smoothed as a function of the normal score, which gives the most detail where most of
    the mass is. `scale` only pulls in long tails: the mode and HDI are in natural values.
    """
    order, shares = draws.argsort(), special.ndtr(_SCORES)
    below = (weights[order].cumsum() - weights[order] / 2) / weights.sum()
    quantiles = np.interp(shares, below, draws[order])
    working = scale.working(quantiles)
    masses, widths = np.diff(shares[::2]), np.diff(working[::2])
    trust, rough = np.diag(masses**0.6), np.log(masses / widths)
    bends = np.diff(np.eye(len(masses)), 4, axis=0)
    for stiffness in _STIFFNESSES:
        smooth = np.linalg.solve(trust + stiffness * bends.T @ bends, trust @ rough)
        implied = np.exp(smooth) * widths
        if np.abs((implied / implied.sum() - masses).cumsum()).max() < _MISFIT:
            break
    density = partial(_log_between_quantiles, quantiles, smooth, scale)
    support = float(quantiles[0]), float(quantiles[-1])
    return DensityPosterior(density, quantiles, support, name=name, level=level)


def _log_between_quantiles(quantiles: Array, smooth: Array, scale: Scale, values: Array) -> Array:
    """`smooth` holds the log density of the working value at every second quantile."""
    position = np.interp(values, quantiles, np.arange(len(quantiles)) - 1) / 2
    inside = np.clip(values, quantiles[0], quantiles[-1])
    working = interpolate(smooth, np.ravel(position), 4).reshape(np.shape(values))
    return working - scale.log_slope(scale.working(inside))
