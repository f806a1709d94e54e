"""The noncentral t distribution in log space, for any df, t and noncentrality.

Everything rests on H(a) = ∫ y^(m−1) exp(−(y − a)²/2) dy over y > 0. In log y the integrand has
one peak, known in closed form, so Laplace's approximation is explicit. What it misses depends on
``a`` only through one number between 0 and 1, and is tabulated for each m as a Chebyshev series.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.polynomial import chebyshev

from fourfold.numerics.arrays import Array

ERROR = 1e-9
"""A bound on the error of each log density, apart from rounding."""


def log_tilt(shift: Array, power: float) -> Array:
    """Log H(shift) − log H(0), where ``power`` is m."""
    angle = peak_angle(shift, power)
    growth = np.expm1(-2 * angle)
    share = (growth + 1) / (growth + 2)
    series = _laplace_residual(power)
    # ½ log(2·share), written so that it survives the underflow of the share.
    log_width = -angle - 0.5 * np.log1p(0.5 * growth)
    tilt: Array = power * (angle - 0.5 * growth) + log_width
    corrected: Array = tilt + chebyshev.chebval(2 * share - 1, series)
    return corrected


def peak_angle(shift: Array, power: float) -> Array:
    """The log of the integrand's peak position, less the log of its position at shift 0."""
    angle: Array = np.maximum(np.arcsinh(shift * (0.5 / math.sqrt(power))), -300)
    return angle


def log_ratio(noncentrality: Array, t: float | Array, df: float) -> Array:
    """The log density of ``t`` at this noncentrality, less its log density at zero."""
    return _log_ratio(noncentrality, t, df, df + 1)


def log_confidence_density(noncentrality: Array, t: float, df: float) -> Array:
    """The unnormalised density whose upper tail at λ is P(T ≤ t) under noncentrality λ."""
    return _log_ratio(noncentrality, t, df, df)


def _log_ratio(noncentrality: Array, t: float | Array, df: float, power: float) -> Array:
    total = df + t * t
    tilt = log_tilt(noncentrality * (t / np.sqrt(total)), power)
    return tilt - noncentrality * noncentrality * (0.5 * df / total)


@lru_cache(maxsize=1024)
def _laplace_residual(power: float) -> Array:
    step, degree = (0.25, 72) if power < 6 else (0.3, 36) if power < 40 else (0.6, 16)
    z = np.arange(-9.5 - 200 / power, 9, step)

    def residual(position: Array) -> Array:
        share = (position[:, None] + 1) / 2
        log_step = z * np.sqrt(share / power)
        grown = np.expm1(log_step)
        log_heights = power * (log_step - grown - (1 / share - 1) * grown * grown / 2)
        logs: Array = np.log(np.exp(log_heights).sum(axis=1))
        return logs

    nodes = chebyshev.chebpts1(degree + 1)
    series = np.linalg.solve(chebyshev.chebvander(nodes, degree), residual(nodes))
    series[0] -= chebyshev.chebval(0.0, series)
    return np.asarray(chebyshev.chebtrim(series, 2e-12), dtype=float)
