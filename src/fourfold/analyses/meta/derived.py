"""Posteriors of quantities that follow from μ and τ."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property, partial

import numpy as np
from scipy import special

from fourfold.inference.posterior import DensityPosterior
from fourfold.numerics.arrays import Array
from fourfold.numerics.grids import interpolate
from fourfold.numerics.integrals import around
from fourfold.numerics.mixtures import log_mixture
from fourfold.numerics.scales import Scale

Moments = Callable[[], tuple[float | None, float | None]]
"""Gives a mean and an SD, each ``None`` if it does not exist."""

_SCORES = np.linspace(-4, 4, 321)
_MISFIT = 3e-4
_STIFFNESSES = 10.0 ** np.arange(7, -1, -1)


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
