"""A prior's density averaged over the uncertainty in σ, which links d to the raw difference.

Given the effect, y = √(residual)/σ has the density y^(power − 1)·exp(−(y − shift)²/2).
"""

import math
from functools import lru_cache

import numpy as np

from fourfold.numerics import noncentral_t, nuisance
from fourfold.numerics.arrays import Array, Index
from fourfold.numerics.integrals import around
from fourfold.priors.base import Prior


def log_average_cauchy(multiple: Array, power: float) -> Array:
    """``log_average_prior`` for a standard Cauchy, which is smooth enough for a fixed rule."""
    inverses, weights = _inverse_chi_squared_rule(power)
    terms = inverses + (multiple * multiple).ravel()
    return np.log(weights @ np.divide(1.0, terms, out=terms)).reshape(multiple.shape)


@lru_cache(maxsize=1024)
def _inverse_chi_squared_rule(df: float) -> tuple[Array, Array]:
    """Nodes 1/y² and weights for the mean of 1/(1 + m²y²), written as Σ weight/(node + m²)."""
    shape = df / 2
    lowest = -math.sqrt(32 / (shape - 1)) - 15 / (shape - 1)
    highest = math.log1p(math.sqrt(32 / shape) + 14 / shape)
    logs = np.arange(lowest, highest, 1 / math.sqrt(shape + 4.5))
    chances, inverses = np.exp(shape * (logs - np.expm1(logs))), np.exp(-logs) / df
    return inverses[:, None], inverses * chances / chances.sum()


def log_average_prior(prior: Prior, multiple: Array, power: float) -> Array:
    """The log mean of a prior's density at multiple·y, with no shift, up to a constant."""
    peak, width = math.sqrt(power), 1 / math.sqrt(2 * power)
    centre = np.where(multiple == 0, 1e-100, multiple) * peak
    logs = np.empty(len(centre))
    smooth = np.abs(centre) * width < prior.smoothness

    def on_grid(scores: Array) -> Array:
        value = centre[smooth, None] * np.exp(scores * width)
        return _log_fall(scores * width, peak, power) + prior.logpdf(value)

    if smooth.any():
        grid = nuisance.settle(on_grid, *_score_range(power), 0.5)
        logs[smooth] = grid.log_integral + math.log(width)

    # Otherwise integrate over the prior's own variable, so that its kinks fall on panel edges.
    rough = centre[~smooth, None]

    def on_panels(value: Array, row: Index) -> Array:
        fall = _log_fall(np.log(value / rough[row]), peak, power)
        return np.fmax(fall - np.log(np.abs(value)), -np.inf)

    logs[~smooth] = prior.log_averages(on_panels, rough * np.exp(around(0, width)))
    return logs


def draw_y(shift: Array, power: float, rng: np.random.Generator, finer: float) -> Array:
    peak, width = peak_and_width(shift, power)

    def log_density(scores: Array) -> Array:
        return _log_fall(scores * width[:, None], peak[:, None], power)

    grid = nuisance.settle(log_density, *_score_range(power), 0.6 / finer)
    return peak * np.exp(nuisance.draw(grid, rng) * width)


def peak_and_width(shift: Array, power: float) -> tuple[Array, Array]:
    """Where the density of log y peaks, as a value of y, and the peak's width in log y."""
    peak = math.sqrt(power) * np.exp(noncentral_t.peak_angle(shift, power))
    return peak, 1 / np.sqrt(peak**2 + power)


def _score_range(power: float) -> tuple[float, float]:
    return -7.5 - 30 / power, 7.5


def _log_fall(log_step: Array, peak: float | Array, power: float) -> Array:
    """The log density of log y at a distance from its peak, less that at the peak."""
    grown = np.expm1(log_step)
    return power * (log_step - grown) - 0.5 * (peak * grown) ** 2
