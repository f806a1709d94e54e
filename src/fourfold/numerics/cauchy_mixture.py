"""Bayes factors under a Cauchy prior on standardised effects, as one short sum.

A Cauchy is a normal whose variance g is inverse gamma, and given g the Bayes factor of a linear
model has a closed form (Zellner & Siow, 1980; Rouder et al., 2009). In log g the integrand is
analytic with a peak about one unit wide, so the trapezoid rule needs some 25 nodes.
"""

import math
from functools import lru_cache

import numpy as np

from fourfold.numerics.arrays import Array
from fourfold.numerics.tails import log_t_cdf

ERROR = 1e-7
"""A bound on the error of each log Bayes factor, apart from rounding."""

_VALUES_AT_ONCE = 25_000


def log_bayes_factor(
    explained: float | Array,
    df: float | Array,
    prior_variance: float | Array,
    rank: int = 1,
    sign: float | Array | None = None,
) -> Array:
    """Log BF10 for effects that explain ``explained`` times the residual sum of squares.

    For a t test ``explained`` is t²/df, and ``prior_variance`` is the effective sample size times
    the prior's squared scale. For a regression on ``rank`` predictors they are R²/(1 − R²) and
    twice the scale of g's inverse gamma, and ``df`` is the residual one. Arrays broadcast.

    ``sign`` makes a t test one-sided: +1 where t is on the side predicted, −1 where it is not.
    """
    reach = (1 + explained * df) / prior_variance
    if isinstance(reach, float):
        return _sum(explained, df, prior_variance, rank, sign, *_rule(reach, rank))
    columns = np.empty((4, *reach.shape))
    columns[0], columns[1], columns[2] = explained, df, prior_variance
    columns[3] = 1.0 if sign is None else sign
    logs = np.empty(reach.size)
    rows = _VALUES_AT_ONCE // 25
    for start in range(0, len(logs), rows):
        block = slice(start, start + rows)
        explained, df, prior_variance, signs = columns.reshape(4, -1)[:, block]
        multiples, weights = _rule(float(reach.ravel()[block].max()), rank)
        sides = None if sign is None else signs
        logs[block] = _sum(explained, df, prior_variance, rank, sides, multiples[:, None], weights)
    return logs.reshape(reach.shape)


def _sum(
    explained: float | Array,
    df: float | Array,
    prior_variance: float | Array,
    rank: int,
    sign: float | Array | None,
    multiples: Array,
    weights: Array,
) -> Array:
    """The nodes run along the first axis, so that each operation is one long loop."""
    g = multiples * prior_variance
    shrinkage = np.reciprocal(g + 1)
    power = 0.5 * (df + rank)
    # Each term is relative to the fit of an unshrunk effect, so none can overflow.
    log_terms = np.log1p(shrinkage * explained)
    log_terms *= -power
    log_fit = power * np.log1p(explained)
    if rank == 1 and sign is None:
        log_bf10: Array = log_fit + np.log(weights @ (np.exp(log_terms) * np.sqrt(shrinkage)))
        return log_bf10
    log_terms += 0.5 * rank * np.log(shrinkage)
    if sign is not None:
        t = np.sqrt((df + 1) * explained * g / (g + 1 + explained))
        log_terms += log_t_cdf(sign * t, df + 1) + math.log(2)
    top = log_terms.max(axis=0)
    log_average: Array = top + np.log(weights @ np.exp(log_terms - top))
    return log_fit + log_average


def _rule(reach: float, rank: int) -> tuple[Array, Array]:
    """Multiples of the prior variance, and their weights. The peak lies below ``1 + reach``."""
    return _nodes(math.ceil(2 * math.log1p(reach)), rank)


@lru_cache(maxsize=512)
def _nodes(twice_peak: int, rank: int) -> tuple[Array, Array]:
    step = 1 / math.sqrt(3.4 + 0.8 * rank)
    bend = twice_peak / 2 + 3
    even = np.arange(-3.4 - math.log(rank), bend + 2.9, step)
    # Past the peak the terms fall only exponentially, so the nodes spread out exponentially too.
    stretch = np.exp(even - bend)
    log_g = even + stretch
    density = np.exp(-0.5 * (log_g + np.exp(-log_g))) / math.sqrt(2 * math.pi)
    return np.exp(log_g), density * step * (1 + stretch)
