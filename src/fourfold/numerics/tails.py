"""Log tail probabilities that stay exact after the probability itself has underflowed."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from fourfold.numerics.arrays import Array

_UNDERFLOW = 1e-270
_LAGUERRE_NODES, _LAGUERRE_WEIGHTS = np.polynomial.laguerre.laggauss(8)


def log_t_cdf(t: ArrayLike, df: ArrayLike) -> Array:
    """Log P(T ≤ t) for Student's t, or for the normal if ``df`` is infinite."""
    if isinstance(df, float) and math.isinf(df):
        return np.asarray(special.log_ndtr(np.asarray(t, dtype=float)))

    def far(t: Array, df: Array) -> Array:
        log_x = -np.logaddexp(0, 2 * np.log(-t) - np.log(df))
        return _far_beta(df / 2, np.full_like(df, 0.5), log_x) - math.log(2)

    return _log_or(special.stdtr(np.asarray(df), np.asarray(t)), far, t, df)


def log_t_tails(t: ArrayLike, df: ArrayLike) -> tuple[Array, Array]:
    """Log P(T ≤ t) and log P(T ≥ t), for the cost of one."""
    small = log_t_cdf(-np.abs(t), df)
    large, negative = np.log1p(-np.exp(small)), np.less(t, 0)
    return np.where(negative, small, large), np.where(negative, large, small)


def log_beta_cdf(a: ArrayLike, b: ArrayLike, x: ArrayLike) -> Array:
    """Log P(X ≤ x) for X ~ Beta(a, b)."""
    near = special.betainc(np.asarray(a), np.asarray(b), np.asarray(x))
    return _log_or(near, lambda a, b, x: _far_beta(a, b, np.log(x)), a, b, x)


def log_beta_sf(a: ArrayLike, b: ArrayLike, x: ArrayLike) -> Array:
    """Log P(X ≥ x) for X ~ Beta(a, b)."""
    near = special.betaincc(np.asarray(a), np.asarray(b), np.asarray(x))
    return _log_or(near, lambda a, b, x: _far_beta(b, a, np.log1p(-x)), a, b, x)


def log_f_sf(f: ArrayLike, df1: ArrayLike, df2: ArrayLike) -> Array:
    """Log P(F ≥ f). The lower tail is ``log_f_sf(1 / f, df2, df1)``."""

    def far(f: Array, df1: Array, df2: Array) -> Array:
        return _far_beta(df2 / 2, df1 / 2, -np.log1p(f * df1 / df2))

    return _log_or(special.fdtrc(np.asarray(df1), np.asarray(df2), np.asarray(f)), far, f, df1, df2)


def log_chi2_cdf(x: ArrayLike, df: ArrayLike) -> Array:
    """Log P(χ² ≤ x)."""
    return _log_or(special.chdtr(np.asarray(df), np.asarray(x)), _far_chi2, x, df)


def log_chi2_sf(x: ArrayLike, df: ArrayLike) -> Array:
    """Log P(χ² ≥ x)."""
    return _log_or(special.chdtrc(np.asarray(df), np.asarray(x)), _far_chi2, x, df)


def _log_or(probability: Array, far: Callable[..., Array], *arguments: ArrayLike) -> Array:
    tiny = probability < _UNDERFLOW
    if not tiny.any():
        return np.log(probability)
    with np.errstate(all="ignore"):
        logs = np.array(np.log(probability))
        chosen = [np.broadcast_to(np.asarray(a, float), logs.shape)[tiny] for a in arguments]
        # At the very end of the support the tail is empty, and the formula undefined.
        logs[tiny] = np.fmax(far(*(column[:, None] for column in chosen)), -np.inf)
    return logs


def _far_tail(log_height: Array, slope: Array, log_fall: Callable[[Array], Array]) -> Array:
    """A remote tail is almost exponential, so a short Gauss–Laguerre rule is exact."""
    correction = np.exp(log_fall(_LAGUERRE_NODES / slope) + _LAGUERRE_NODES) @ _LAGUERRE_WEIGHTS
    logs: Array = (log_height - np.log(np.abs(slope)))[:, 0] + np.log(correction)
    return logs


def _far_beta(a: Array, b: Array, log_x: Array) -> Array:
    odds = 1 / np.expm1(-log_x)
    log_height = a * log_x - (b - 1) * np.log1p(odds) - special.betaln(a, b)
    return _far_tail(
        log_height, a - (b - 1) * odds, lambda s: (b - 1) * np.log1p(-odds * np.expm1(-s)) - a * s
    )


def _far_chi2(x: Array, df: Array) -> Array:
    shape, half = df / 2, x / 2
    log_height = shape * np.log(half) - half - special.gammaln(shape)
    return _far_tail(log_height, shape - half, lambda s: -shape * s - half * np.expm1(-s))
