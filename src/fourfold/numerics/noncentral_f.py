"""The noncentral F distribution in logs, as a Poisson mixture of central ones.

The terms of the mixture are log-concave in the Poisson count, with a peak known in closed form.
A wide peak is sampled at every few counts, so the cost does not grow with the noncentrality.
"""

import math

import numpy as np
from scipy import special

from fourfold.numerics import tails
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import POSITIVE, Range
from fourfold.numerics.roots import crossing

_NODES = np.arange(96)
_STEADY = 1e15  # beyond this noncentrality the numerator is constant, and counts are not exact


def log_ratio(noncentrality: Array, f: float, df1: float, df2: float) -> Array:
    """The log density of ``f`` under each noncentrality, less that under none."""
    explained, unexplained = _shares(f, df1, df2)
    counts, log_step = _window(noncentrality, f, df1, df2)
    terms = _log_poisson(counts, noncentrality[..., None] * explained / 2)
    terms += _log_rising(df1 / 2 + counts, df2 / 2) - _log_rising(np.array(df1 / 2), df2 / 2)
    return np.asarray(
        special.logsumexp(terms, axis=-1) + log_step - noncentrality * unexplained / 2
    )


def log_tails(noncentrality: float, f: float, df1: float, df2: float) -> tuple[float, float]:
    """The log probabilities of an F at most, and at least, ``f``."""
    if f == 0:
        return -math.inf, 0.0
    if noncentrality > _STEADY:
        squares = df2 * (noncentrality + df1) / (f * df1)
        return float(tails.log_chi2_sf(squares, df2)), float(tails.log_chi2_cdf(squares, df2))
    explained, unexplained = _shares(f, df1, df2)
    counts, log_step = _window(np.array(noncentrality), f, df1, df2)
    above = f * df1 > df1 + noncentrality
    if above:
        central = tails.log_beta_cdf(df2 / 2, df1 / 2 + counts, unexplained)
    elif unexplained < 1e-3:
        # Its complement would have lost its digits.
        central = tails.log_beta_sf(df2 / 2, df1 / 2 + counts, unexplained)
    else:
        central = tails.log_beta_cdf(df1 / 2 + counts, df2 / 2, explained)
    terms = _log_poisson(counts, np.array(noncentrality / 2)) + central
    small = min(float(np.logaddexp.reduce(terms) + log_step), -1e-300)
    large = math.log(-math.expm1(small))
    return (large, small) if above else (small, large)


def interval(f: float, df1: float, df2: float, tail: float) -> Range:
    """The noncentralities under which neither tail is below ``tail``. Either end may be 0.

    For a share of variance (R², η²) divide each end by itself plus df1 + df2 + 1.

    >>> [round(end, 3) for end in interval(6.0, 3, 40, 0.025)]
    [2.744, 38.454]
    """
    centre, target = f * df1, math.log(tail)
    step = math.sqrt(2 * df1 + 4 * centre + 2 * centre**2 / df2)

    def limit(sign: int) -> float:
        def excess(noncentrality: float) -> float:
            return sign * (max(log_tails(noncentrality, f, df1, df2)[sign > 0], -1e3) - target)

        return 0.0 if excess(0.0) >= 0 else crossing(excess, centre, step, POSITIVE)

    return limit(1), limit(-1)


def _shares(f: float, df1: float, df2: float) -> tuple[float, float]:
    return f * df1 / (f * df1 + df2), df2 / (f * df1 + df2)


def _window(noncentrality: Array, f: float, df1: float, df2: float) -> tuple[Array, Array]:
    """Poisson counts around the peak of the density's terms, and the log of their spacing."""
    rate = noncentrality * _shares(f, df1, df2)[0] / 2
    gap = (rate - df1 / 2) / 2
    peak = np.maximum(gap + np.hypot(gap, np.sqrt(rate * (df1 + df2) / 2)), 0)
    step = np.maximum(np.floor(np.sqrt(peak) / 2.5), 1)
    first = np.maximum(np.round(peak - 44 * step), 0)
    return first[..., None] + step[..., None] * _NODES, np.log(step)


def _stirling_error(x: Array) -> Array:
    """log Γ(x) less (x − 1/2) log x − x + log √(2π)."""
    small, inverse = np.minimum(x, 30), 1 / np.maximum(x, 30)
    direct = special.gammaln(small) - (small - 0.5) * np.log(small) + small
    series = inverse * (1 / 12 - inverse**2 * (1 / 360 - inverse**2 / 1260))
    return np.where(x < 30, direct - 0.5 * math.log(2 * math.pi), series)


def _log_poisson(counts: Array, rate: Array) -> Array:
    """Written as a deviance, since log Γ would cancel away its digits at large counts."""
    positive = np.maximum(counts, 1)
    with np.errstate(divide="ignore"):
        excess = (rate - positive) / positive
        log_share = np.where(excess < -0.5, np.log(rate / positive), np.log1p(excess))
    log = positive * (log_share - excess) - 0.5 * np.log(2 * math.pi * positive)
    return np.where(counts > 0, log - _stirling_error(positive), -rate)


def _log_rising(x: Array, by: float) -> Array:
    """log Γ(x + by) − log Γ(x), less the part that does not depend on x."""
    growth: Array = (x - 0.5) * np.log1p(by / x) + by * np.log1p(x / by)
    return growth + _stirling_error(x + by) - _stirling_error(x)
